//! Pixels that are already in memory.

use xxhash_rust::xxh3::Xxh3;

use crate::buffer::Buffer;
use crate::chunk::{ChunkMut, Format, Plane};
use crate::error::{Result, refuse};
use crate::kernel::{self, Invalid, Strided};
use crate::number::{Number, SampleType};
use crate::options::NoData;
use crate::raster::{Crs, Grid, Transform};
use crate::select::{BandInfo, BandNumber};
use crate::stream::{Layout, PixelCounts, Reader, Source, ValidMaskBuilder};
use crate::window::{Tiling, Window};

/// A borrowed slice of samples, in its own type. NaN and infinity mark missing pixels.
///
/// ```
/// let weight_and_height = [120, 125, 125, 135, 145, 61, 60, 64, 68, 72];
/// let model = pcimage::pca(pcimage::Array::matrix(&weight_and_height, 2)?, &Default::default())?;
/// assert_eq!(model.covariance, [[100.0, 47.5], [47.5, 25.0]]);
/// # Ok::<(), pcimage::Error>(())
/// ```
#[derive(Clone)]
pub struct Array<'a> {
    bytes: &'a [u8],
    sample_type: SampleType,
    bands: usize,
    by_pixel: bool,
    /// Not zero where a sample is missing; laid out as the samples are.
    mask: Option<&'a [u8]>,
    no_data: Option<f64>,
    names: Vec<String>,
    /// One row long, unless `is_image`.
    pub(crate) grid: Grid,
    /// Whether neighbouring pixels are neighbours on the ground.
    pub(crate) is_image: bool,
}

impl<'a> Array<'a> {
    /// An image of `bands` x `height` x `width`: one band after the other, each row by row.
    pub fn image<T: Number>(values: &'a [T], bands: usize, height: usize, width: usize) -> Result<Self> {
        if values.is_empty() || bands.checked_mul(height).and_then(|size| size.checked_mul(width)) != Some(values.len())
        {
            refuse!(usage: "{} values do not make an array of {bands} x {height} x {width}", values.len());
        }
        let grid = Grid::new(width, height, None, Crs::default());
        Ok(Self {
            bytes: bytemuck::cast_slice(values),
            sample_type: T::TYPE,
            bands,
            by_pixel: false,
            mask: None,
            no_data: None,
            names: Vec::new(),
            grid,
            is_image: true,
        })
    }

    /// A `bands` x pixels matrix: one band after the other.
    pub fn matrix<T: Number>(values: &'a [T], bands: usize) -> Result<Self> {
        Ok(Self { is_image: false, ..Self::image(values, bands, 1, values.len() / bands.max(1))? })
    }

    /// The values run pixel by pixel, as in a table of samples by features or a photograph, and not band by band.
    #[must_use]
    pub fn interleaved(self) -> Self {
        Self { by_pixel: true, ..self }
    }

    /// Marks samples as missing where `mask`, which is laid out as they are, is not zero.
    pub fn masked(self, mask: &'a [u8]) -> Result<Self> {
        if mask.len() * self.sample_type.size() != self.bytes.len() {
            refuse!(usage: "the mask has {} entries, and the array {}", mask.len(), self.bytes.len() / self.sample_type.size());
        }
        Ok(Self { mask: Some(mask), ..self })
    }

    /// Marks samples that hold this value as missing.
    #[must_use]
    pub fn with_no_data(self, value: f64) -> Self {
        Self { no_data: Some(value), ..self }
    }

    /// Names the bands, which are otherwise x1, x2 and so on.
    pub fn named(self, names: Vec<String>) -> Result<Self> {
        if names.len() != self.bands {
            refuse!(usage: "there are {} names for {} bands", names.len(), self.bands);
        }
        Ok(Self { names, ..self })
    }

    /// Gives the images that are written a GDAL geotransform and, unless `wkt` is empty, a coordinate system.
    pub fn georeferenced(self, transform: [f64; 6], wkt: &str) -> Result<Self> {
        let Some(crs) = (if wkt.is_empty() { Some(Crs::default()) } else { Crs::from_wkt(wkt) }) else {
            refuse!(usage: "the array's coordinate system is not valid WKT");
        };
        Ok(Self { grid: Grid::new(self.grid.width, self.grid.height, Some(Transform(transform)), crs), ..self })
    }

    /// `letter` starts the names of unnamed bands, and `before` bands precede these.
    pub(crate) fn candidates(&self, letter: char, before: usize) -> Vec<BandInfo> {
        let candidate = |band: usize| {
            let name = self.names.get(band).cloned().unwrap_or_else(|| format!("{letter}{}", band + 1));
            let mut candidate = BandInfo {
                number: BandNumber::parse(&name).filter(|_| name.starts_with(['B', 'b'])),
                ..BandInfo::named(name)
            };
            candidate.band.position = Some(before + band + 1);
            candidate
        };
        (0..self.bands).map(candidate).collect()
    }

    /// Stands in for a file name, so that a rerun knows the same array from another. It reads every byte.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hasher = Xxh3::new();
        hasher.update(self.bytes);
        hasher.update(self.mask.unwrap_or_default());
        format!("array:{}x{}x{}:{:016x}", self.bands, self.grid.height, self.grid.width, hasher.digest())
    }

    /// Copies some bands of the samples or of the mask into planes.
    fn copy(&self, bytes: &[u8], sample_size: usize, bands: &[usize], window: Window, planes: &mut [&mut [u8]]) {
        let (image, pixel_stride) = (self.grid.window(), if self.by_pixel { self.bands } else { 1 });
        let offsets: Vec<usize> =
            bands.iter().map(|band| if self.by_pixel { *band } else { band * image.pixels() }).collect();
        Strided { bytes, sample_size, window: image, pixel_stride, line_stride: image.width * pixel_stride }
            .scatter(&offsets, window, planes);
    }
}

/// The chosen bands of one or two arrays, as one source.
pub struct Arrays<'a> {
    /// Each array, with its chosen bands.
    parts: Vec<(&'a Array<'a>, Vec<usize>)>,
    no_data: Option<NoData>,
    layout: Layout,
}

impl<'a> Arrays<'a> {
    /// `used` counts through the bands of all the arrays.
    pub fn new(arrays: &'a [Array<'a>], used: &[usize], no_data: Option<NoData>) -> Result<Self> {
        let image = arrays[0].grid.window();
        if let Some(other) = arrays.iter().map(|array| array.grid.window()).find(|&other| other != image) {
            refuse!(
                "the arrays differ in size: {} x {} against {} x {}",
                image.height,
                image.width,
                other.height,
                other.width
            );
        }
        let first = arrays[0].bands;
        let part = |run: &[usize]| {
            if run[0] < first {
                (&arrays[0], run.to_vec())
            } else {
                (&arrays[1], run.iter().map(|band| band - first).collect())
            }
        };
        let parts: Vec<(&Array, Vec<usize>)> = used.chunk_by(|a, b| (*a < first) == (*b < first)).map(part).collect();
        let format =
            Format::plain(parts.iter().flat_map(|(array, bands)| vec![array.sample_type; bands.len()]).collect());
        let tiling = Tiling::runs(image.width, image.height, format.chunk_pixels());
        let reader_bytes = (format.bands() + 2) * tiling.largest().0 * tiling.largest().1;
        let layout = Layout { tiling, format, cheap: true, sequential: false, shared_bytes: 0, reader_bytes };
        Ok(Self { parts, no_data, layout })
    }
}

impl Source for Arrays<'_> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(ArrayReader {
            source: self,
            valid_mask: ValidMaskBuilder::default(),
            masks: Buffer::default(),
            present: Vec::new(),
        })
    }
}

struct ArrayReader<'a> {
    source: &'a Arrays<'a>,
    valid_mask: ValidMaskBuilder,
    masks: Buffer,
    present: Vec<u8>,
}

impl Reader for ArrayReader<'_> {
    fn read(&mut self, chunk: &mut ChunkMut) -> Result<PixelCounts> {
        let (window, pixels, mut slot) = (chunk.window, chunk.window.pixels(), 0);
        self.valid_mask.begin(chunk.planes.len(), chunk.valid);
        for (array, bands) in &self.source.parts {
            let invalid = Invalid::of([self.source.no_data.map_or(array.no_data, NoData::value)]);
            let planes = &mut chunk.planes[slot..slot + bands.len()];
            array.copy(array.bytes, array.sample_type.size(), bands, window, planes);
            let mut masks: Vec<&mut [u8]> =
                self.masks.sized(array.mask.map_or(0, |_| pixels * bands.len())).chunks_mut(pixels).collect();
            if let Some(mask) = array.mask {
                array.copy(mask, 1, bands, window, &mut masks);
            }
            for (band, bytes) in planes.iter().enumerate() {
                let present = masks.get(band).map(|mask| {
                    self.present.clear();
                    kernel::vectorised!({ self.present.extend(mask.iter().map(|&missing| u8::from(missing == 0))) });
                    &self.present[..]
                });
                self.valid_mask.add(
                    slot + band,
                    Plane { sample_type: array.sample_type, bytes },
                    invalid,
                    &[present],
                    chunk.valid,
                );
            }
            slot += bands.len();
        }
        Ok(self.valid_mask.finish(chunk.valid))
    }
}
