//! Reading pixels without GDAL, for the layouts where that pays. GDAL still opens the file and says where they are.

mod blocks;
mod codec;
mod envi;
mod raw;
mod tiff;

pub use blocks::{BlockPlace, damaged_block};
pub use codec::Decoder;
pub use envi::locate_envi;
pub use raw::RAW_STEP;
pub use tiff::{MOST_BLOCKS, block_places};

use super::Raster;
use crate::error::Result;
use crate::window::Window;

pub enum Direct {
    Raw(raw::Raw),
    Blocks(blocks::Blocks),
}

impl Direct {
    /// `None` for a layout that is left to GDAL. A file that is too short for its layout is an error.
    pub fn locate(raster: &Raster, bands: &[usize]) -> Result<Option<Self>> {
        if raster.as_colours || bands.is_empty() {
            return Ok(None);
        }
        match &raster.tiff {
            Some(directory) => tiff::locate_tiff(raster, directory, bands),
            None => Ok(locate_envi(raster)?.map(Self::Raw)),
        }
    }

    pub fn read(&self, bands: &[usize], window: Window, planes: &mut [&mut [u8]], decoder: &mut Decoder) -> Result<()> {
        match self {
            Self::Raw(raw) => raw.read(bands, window, planes, &mut decoder.decoded),
            Self::Blocks(blocks) => blocks.read(bands, window, planes, decoder),
        }
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self, Self::Blocks(blocks) if blocks.encoding.codec != codec::Codec::None)
    }
}

#[cfg(test)]
mod tests;
