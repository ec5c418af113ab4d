//! Opening a dataset, with only the drivers that its name allows.

use std::ffi::{CStr, CString};
use std::ptr::null;
use std::sync::LazyLock;

use gdal::{Dataset, Driver, DriverManager, GdalOpenFlags};

use super::Address;
use super::call::listening;
use crate::error::Result;

/// Drivers go by content, and these follow references to other files or the network. Each needs its own extension.
const INDIRECT: [(&str, &[&str]); 16] = [
    ("VRT", &["vrt"]),
    ("GTI", &["gti"]),
    ("GDALG", &[]),
    ("MRF", &["mrf"]),
    ("WMS", &["wms"]),
    ("WMTS", &["wmts"]),
    ("WCS", &["wcs"]),
    ("HTTP", &[]),
    ("OGCAPI", &[]),
    ("STACIT", &[]),
    ("STACTA", &[]),
    ("DERIVED", &[]),
    ("KMLSUPEROVERLAY", &[]),
    ("MAP", &[]),
    ("PRF", &[]),
    ("XYZ", &["xyz"]),
];

/// The names of all the other drivers.
static DIRECT: LazyLock<Vec<CString>> = LazyLock::new(|| {
    let drivers = listening(&[], || {
        // The gdal crate registers the drivers on its first lookup.
        let _ = DriverManager::get_driver_by_name("GTiff");
        DriverManager::all().map(|driver| driver.short_name()).collect::<Vec<_>>()
    });
    drivers.0.into_iter().filter(|name| !is_indirect(name)).filter_map(|name| CString::new(name).ok()).collect()
});

fn is_indirect(driver: &str) -> bool {
    INDIRECT.iter().any(|indirect| indirect.0.eq_ignore_ascii_case(driver))
}

/// The indirect driver that would claim a file, judged by its first bytes.
fn disguise(path: &CStr) -> Option<String> {
    // SAFETY: the path is a C string, and a driver that GDAL returns lives as long as the process.
    let driver = listening(&[], || unsafe {
        let driver = gdal_sys::GDALIdentifyDriver(path.as_ptr(), std::ptr::null_mut());
        (!driver.is_null()).then(|| Driver::from_c_driver(driver).short_name())
    });
    driver.0.filter(|name| is_indirect(name))
}

pub fn open(address: &Address) -> Result<Dataset> {
    open_with(address, GdalOpenFlags::GDAL_OF_READONLY, &[])
}

pub fn open_with(address: &Address, access: GdalOpenFlags, settings: &[&CStr]) -> Result<Dataset> {
    let extension = address.extension();
    let named = INDIRECT.iter().filter(|indirect| indirect.1.contains(&extension.as_str()));
    let named: Vec<CString> = named.filter_map(|indirect| CString::new(indirect.0).ok()).collect();
    let allowed: Vec<_> = DIRECT.iter().chain(&named).map(|name| name.as_ptr()).chain([null()]).collect();
    let flags = (access | GdalOpenFlags::GDAL_OF_RASTER | GdalOpenFlags::GDAL_OF_VERBOSE_ERROR).bits();
    let path = address.c_path();
    // SAFETY: the path and the null-terminated list outlive the call.
    let (handle, messages) =
        listening(settings, || unsafe { gdal_sys::GDALOpenEx(path.as_ptr(), flags, allowed.as_ptr(), null(), null()) });
    if !handle.is_null() {
        // SAFETY: the handle is open, and nothing else owns it.
        return Ok(unsafe { Dataset::from_c_dataset(handle) });
    }
    Err(match (address.as_file().map(std::fs::File::open), (!address.is_remote()).then(|| disguise(&path)).flatten()) {
        (Some(Err(cause)), _) => crate::Error::io(address)(cause),
        (Some(Ok(file)), _) if file.metadata().is_ok_and(|file| file.len() == 0) => address.error("the file is empty"),
        (_, Some(driver)) => address.error(format!("its content is {driver}, but its name does not say so")),
        _ => address.error(format!("cannot be opened as a raster ({})", messages.cause())),
    })
}

/// GDAL opens a raster's mask and overview files with any driver, so they could smuggle in what [`open`] refuses.
pub fn check_side_files(address: &Address) -> Result<()> {
    for suffix in [".msk", ".MSK", ".ovr", ".OVR"] {
        let path = CString::new([address.c_path().as_bytes(), suffix.as_bytes()].concat()).unwrap_or_default();
        let may_exist = address.as_file().is_none_or(|file| file.with_added_extension(&suffix[1..]).exists());
        if let Some(driver) = (may_exist && !address.is_remote()).then(|| disguise(&path)).flatten() {
            return Err(address.error(format!("its {suffix} file holds {driver} content in place of pixels")));
        }
    }
    Ok(())
}

pub fn driver(name: &str) -> Option<Driver> {
    DriverManager::get_driver_by_name(name).ok()
}
