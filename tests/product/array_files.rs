//! Writing files of named arrays through GDAL's multidimensional interface.

use std::collections::HashMap;
use std::ffi::CString;
use std::path::Path;
use std::ptr::{null, null_mut};

use gdal::cpl::CslStringList;
use gdal_sys::GDALDataType::{GDT_Float64, GDT_Int16};
use gdal_sys::*;

use crate::fixtures::Cube;

/// A variable, or with no values a group, and its attributes.
#[derive(Clone, Default)]
pub struct Array {
    pub path: String,
    /// Dimensions of one name and length are shared.
    pub dimensions: Vec<(String, usize)>,
    pub values: Vec<f64>,
    /// Otherwise they are stored as 16-bit integers.
    pub is_double: bool,
    pub options: &'static str,
    /// In place of the values.
    pub labels: Vec<&'static str>,
    pub numbers: Vec<(&'static str, Vec<f64>)>,
    pub texts: Vec<(&'static str, &'static str)>,
}

impl Array {
    pub fn group(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn text(path: &str, text: &'static str) -> Self {
        Self { labels: vec![text], ..Self::group(path) }
    }

    pub fn labels(path: &str, dimension: &str, labels: &[&'static str]) -> Self {
        Self { dimensions: vec![(dimension.into(), labels.len())], labels: labels.into(), ..Self::group(path) }
    }

    pub fn list(path: &str, dimension: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        Self { dimensions: vec![(dimension.into(), values.len())], values, is_double: true, ..Self::group(path) }
    }

    /// `order` lists the axes `b`, `y` and `x` from the slowest, and `names` are theirs in that usual order.
    pub fn cube(path: &str, cube: &Cube, order: &str, names: [&str; 3]) -> Self {
        let lengths = [cube.bands.len(), cube.height, cube.width];
        let axes: Vec<usize> = order.chars().map(|letter| "byx".find(letter).unwrap()).collect();
        let value = |mut index: usize| {
            let mut at = [0; 3];
            for &axis in axes.iter().rev() {
                at[axis] = index % lengths[axis];
                index /= lengths[axis];
            }
            cube.bands[at[0]][at[1] * cube.width + at[2]]
        };
        Self {
            dimensions: axes.iter().map(|&axis| (names[axis].into(), lengths[axis])).collect(),
            values: (0..lengths.iter().product()).map(value).collect(),
            ..Self::group(path)
        }
    }

    pub fn with(mut self, name: &'static str, numbers: &[f64]) -> Self {
        self.numbers.push((name, numbers.into()));
        self
    }

    pub fn with_text(mut self, name: &'static str, text: &'static str) -> Self {
        self.texts.push((name, text));
        self
    }

    pub fn shape(&self) -> Vec<usize> {
        self.dimensions.iter().map(|&(_, length)| length).collect()
    }
}

fn c(text: &str) -> CString {
    CString::new(text).unwrap()
}

/// netCDF is written as version 4, which is an HDF5 file too.
pub fn write_arrays(path: &Path, driver: &str, arrays: &[Array]) {
    // HDF5 locks what it writes, and a process that another test starts meanwhile inherits the lock. A copy has none.
    let written = if driver == "netCDF" { path.with_added_extension("locked") } else { path.into() };
    let driver = gdal::DriverManager::get_driver_by_name(driver).unwrap();
    // SAFETY: every pointer is to a live C string or buffer of the stated size, and each object is released once.
    unsafe {
        let name = c(written.to_str().unwrap());
        let dataset = GDALCreateMultiDimensional(driver.c_driver(), name.as_ptr(), null_mut(), null_mut());
        let root = GDALDatasetGetRootGroup(dataset);
        let mut file = ArrayFile { groups: HashMap::from([(String::new(), root)]), dimensions: HashMap::new() };
        for array in arrays {
            file.add(array);
        }
        file.dimensions.into_values().for_each(|dimension| GDALDimensionRelease(dimension));
        file.groups.into_values().for_each(|group| GDALGroupRelease(group));
        GDALClose(dataset);
    }
    if written != path {
        std::fs::copy(&written, path).unwrap();
        std::fs::remove_file(written).unwrap();
    }
}

struct ArrayFile {
    groups: HashMap<String, GDALGroupH>,
    dimensions: HashMap<(String, usize), GDALDimensionH>,
}

fn parent_and_name(path: &str) -> (&str, CString) {
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    (parent, c(name))
}

// SAFETY, throughout: as in `write_arrays`. The few types are left to the end of the process.
impl ArrayFile {
    fn group(&mut self, path: &str) -> GDALGroupH {
        if !self.groups.contains_key(path) {
            let (parent, name) = parent_and_name(path);
            let group = unsafe { GDALGroupCreateGroup(self.group(parent), name.as_ptr(), null_mut()) };
            self.groups.insert(path.into(), group);
        }
        self.groups[path]
    }

    fn dimension(&mut self, key: &(String, usize)) -> GDALDimensionH {
        let root = self.group("");
        let create =
            || unsafe { GDALGroupCreateDimension(root, c(&key.0).as_ptr(), null(), null(), key.1 as u64, null_mut()) };
        *self.dimensions.entry(key.clone()).or_insert_with(create)
    }

    fn add(&mut self, array: &Array) {
        let (double, string) =
            unsafe { (GDALExtendedDataTypeCreate(GDT_Float64), GDALExtendedDataTypeCreateString(0)) };
        if array.values.is_empty() && array.labels.is_empty() {
            let group = self.group(&array.path);
            return write_attributes(array, double, |name, count, size, data_type| unsafe {
                GDALGroupCreateAttribute(group, name.as_ptr(), count, size, data_type, null_mut())
            });
        }
        let (parent, name) = parent_and_name(&array.path);
        let mut dimensions: Vec<_> = array.dimensions.iter().map(|key| self.dimension(key)).collect();
        let options: CslStringList = array.options.split_whitespace().map(String::from).collect();
        let labels: Vec<CString> = array.labels.iter().map(|label| c(label)).collect();
        let pointers: Vec<_> = labels.iter().map(|label| label.as_ptr()).collect();
        unsafe {
            let number = if array.is_double { double } else { GDALExtendedDataTypeCreate(GDT_Int16) };
            let (stored, given, values) = if labels.is_empty() {
                (number, double, array.values.as_ptr().cast())
            } else {
                (string, string, pointers.as_ptr().cast())
            };
            let group = self.group(parent);
            let made = GDALGroupCreateMDArray(
                group,
                name.as_ptr(),
                dimensions.len(),
                dimensions.as_mut_ptr(),
                stored,
                options.as_ptr(),
            );
            write_attributes(array, number, |name, count, size, data_type| {
                GDALMDArrayCreateAttribute(made, name.as_ptr(), count, size, data_type, null_mut())
            });
            let start = vec![0; dimensions.len()];
            assert_ne!(
                GDALMDArrayWrite(
                    made,
                    start.as_ptr(),
                    array.shape().as_ptr(),
                    null(),
                    null(),
                    given,
                    values,
                    null(),
                    0
                ),
                0
            );
            GDALMDArrayRelease(made);
        }
    }
}

fn write_attributes(
    array: &Array,
    number: GDALExtendedDataTypeH,
    create: impl Fn(CString, usize, *const u64, GDALExtendedDataTypeH) -> GDALAttributeH,
) {
    // SAFETY: as in `write_arrays`.
    unsafe {
        for (name, values) in &array.numbers {
            let attribute = create(c(name), 1, &(values.len() as u64), number);
            assert_ne!(GDALAttributeWriteDoubleArray(attribute, values.as_ptr(), values.len()), 0);
            GDALAttributeRelease(attribute);
        }
        for (name, text) in &array.texts {
            let attribute = create(c(name), 0, null(), GDALExtendedDataTypeCreateString(0));
            assert_ne!(GDALAttributeWriteString(attribute, c(text).as_ptr()), 0);
            GDALAttributeRelease(attribute);
        }
    }
}
