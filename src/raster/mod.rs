//! All of GDAL: opening, describing, reading, warping and writing rasters.

mod address;
mod band_facts;
mod call;
mod canvas;
mod convert;
mod crs;
mod cube;
mod describe;
mod direct;
mod envi;
#[cfg(test)]
mod fuzz;
mod geo_keys;
mod grid;
mod hdf5;
mod integrity;
mod open;
mod pixels;
mod pool;
mod side_files;
mod slabs;
mod tags;
mod through_gdal;
mod time;
mod vrt;
mod vsi;
mod warp;
mod wavelength;

pub use address::{Address, redacted};
pub use band_facts::{BandFacts, Mask};
pub use call::CacheLimit;
pub use canvas::Canvas;
pub use convert::{Encoder, ImageFormat};
pub use crs::Crs;
pub use cube::{Attributes, Container, CubeChoice, Variable};
pub use describe::Raster;
pub use grid::{Grid, Transform};
pub use pixels::{Pixels, Scratch};
pub use time::iso_time;
pub use vsi::list_archive;
pub use warp::{Resampling, warp};

/// The software tag by which pcimage knows its own images.
const SOFTWARE: &str = "pcimage";
/// The tag that holds [`Band::signature`](crate::band::Band).
const SIGNATURE: &str = "PCIMAGE_MODEL";
