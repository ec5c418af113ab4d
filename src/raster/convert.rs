//! From a finished canvas to a compressed GeoTIFF, a COG or a PNG.

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;

use gdal::cpl::CslStringList;

use super::Address;
use super::call::{checked, listening};
use super::open::{driver, open};
use crate::error::{Error, Result, refuse};
use crate::stream::Watcher;

/// The file format of the images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ImageFormat {
    /// GeoTIFF
    #[default]
    #[strum(to_string = "tif", serialize = "tiff", serialize = "gtiff", serialize = "geotiff")]
    Tif,
    /// Cloud-optimised GeoTIFF
    Cog,
    /// PNG with a side file for the georeferencing; rasters of floats stay GeoTIFF
    Png,
}

/// A format and creation options that GDAL has accepted.
pub struct Encoder {
    format: ImageFormat,
    options: Vec<String>,
}

impl Encoder {
    pub fn new(format: ImageFormat, options: &[String]) -> Result<Self> {
        let encoder = Self { format, options: options.to_vec() };
        for option in options {
            if !option.contains('=') || option.contains('\0') {
                refuse!(usage: "--co takes KEY=VALUE, not {option:?}");
            }
            let list: CslStringList = [option.clone()].into_iter().collect();
            // SAFETY: the driver and the list outlive the call.
            let validate = |driver: gdal::Driver| unsafe {
                gdal_sys::GDALValidateCreationOptions(driver.c_driver(), list.as_ptr())
            };
            // To GDAL a misspelt option is only a warning.
            let (accepted, messages) = listening(&[], || driver(encoder.driver()).map(validate));
            if accepted != Some(1) {
                refuse!(usage: "--co {option}: {}", messages.cause());
            }
        }
        Ok(encoder)
    }

    fn driver(&self) -> &'static str {
        match self.format {
            ImageFormat::Tif => "GTiff",
            ImageFormat::Cog => "COG",
            ImageFormat::Png => "PNG",
        }
    }

    /// The extension of a raster's file, if it is more than the canvas as it stands.
    pub fn extension(&self, eight_bit: bool) -> Option<&'static str> {
        match self.format {
            ImageFormat::Tif => (!self.options.is_empty()).then_some("tif"),
            ImageFormat::Cog => Some("tif"),
            ImageFormat::Png => eight_bit.then_some("png"),
        }
    }

    /// `classes` says that the values must not be averaged.
    pub fn encode(
        &self,
        canvas: &Path,
        (to, shown): (&Path, &str),
        classes: bool,
        threads: usize,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        let (source, failed) =
            (open(&Address::local(canvas))?, |cause| Error::file(shown, format!("cannot be written ({cause})")));
        if threads > 1 && !self.options.is_empty() {
            // What goes wrong on GDAL's own threads is never reported, so the options are first tried without them.
            let sample = checked(|| {
                let (memory, bands) = (driver("MEM")?, source.raster_count());
                let is_bytes = source.rasterband(1).ok()?.band_type() == gdal::raster::GdalDataType::UInt8;
                if is_bytes {
                    memory.create("", 16, 16, bands)
                } else {
                    memory.create_with_band_type::<f32, _>("", 16, 16, bands)
                }
                .ok()
            });
            sample.and_then(|sample| self.copy(&sample, to, self.all_options(classes, 1), watcher)).map_err(failed)?;
            std::fs::remove_file(to).map_err(Error::io(shown))?;
        }
        let copied = self.copy(&source, to, self.all_options(classes, threads), watcher);
        copied.map_err(|cause| if watcher.should_stop() { Error::Interrupted } else { failed(cause) })
    }

    /// Whether the options ask for a compression that changes values.
    pub fn is_lossy(&self) -> bool {
        self.options
            .iter()
            .any(|option| ["COMPRESS=JPEG", "COMPRESS=WEBP"].contains(&option.to_ascii_uppercase().as_str()))
    }

    fn all_options(&self, classes: bool, threads: usize) -> CslStringList {
        let threads = format!("NUM_THREADS={threads}");
        let chosen = |key: &str| self.options.iter().any(|option| option.to_ascii_uppercase().starts_with(key));
        let mut defaults = match self.format {
            ImageFormat::Tif => vec!["BIGTIFF=IF_SAFER", &threads],
            ImageFormat::Cog => {
                vec!["BIGTIFF=IF_SAFER", &threads, if classes { "RESAMPLING=NEAREST" } else { "RESAMPLING=AVERAGE" }]
            }
            ImageFormat::Png => vec!["ZLEVEL=1"],
        };
        if self.format == ImageFormat::Cog && !chosen("COMPRESS=") {
            defaults.extend(["COMPRESS=DEFLATE", "LEVEL=1", "PREDICTOR=YES"]);
        }
        // GDAL's strips are 8 KB, too small to compress well or on several threads.
        if self.format == ImageFormat::Tif && chosen("COMPRESS=") && !chosen("BLOCKYSIZE=") {
            defaults.push("TILED=YES");
        }
        defaults.retain(|default| !chosen(&default[..=default.find('=').unwrap_or(0)]));
        self.options.iter().cloned().chain(defaults.into_iter().map(String::from)).collect()
    }

    fn copy(
        &self,
        source: &gdal::Dataset,
        to: &Path,
        options: CslStringList,
        watcher: &dyn Watcher,
    ) -> Result<(), String> {
        unsafe extern "C" fn goes_on(_: f64, _: *const c_char, watcher: *mut c_void) -> c_int {
            // SAFETY: `copy` passes a pointer to its own reference.
            c_int::from(!unsafe { *watcher.cast::<&dyn Watcher>() }.should_stop())
        }
        // SAFETY: all that is pointed to outlives the call, and the new dataset is closed once.
        checked(|| unsafe {
            let (driver, path, context) =
                (driver(self.driver())?, Address::local(to).c_path(), (&raw const watcher).cast_mut().cast());
            let copy = gdal_sys::GDALCreateCopy(
                driver.c_driver(),
                path.as_ptr(),
                source.c_dataset(),
                0,
                options.as_ptr(),
                Some(goes_on),
                context,
            );
            (!copy.is_null()).then(|| drop(gdal::Dataset::from_c_dataset(copy)))
        })
    }
}
