//! How a TIFF encodes its blocks, and where they are.

use gdal::Metadata;
use gdal::raster::RasterBand;

use super::Direct;
use super::blocks::Blocks;
use super::codec::{Codec, Encoding, Predictor};
use super::raw::{Interleave, Raw};
use crate::error::Result;
use crate::raster::Raster;
use crate::raster::call::checked;
use crate::raster::open::open;
use crate::raster::tags::Directory;
use crate::raster::vsi::Bytes;
use crate::window::Tiling;

/// Beyond this many blocks, their index would be a large part of the memory in use.
const MOST_BLOCKS: usize = 1 << 21;

const BITS: u16 = 258;
const COMPRESSION: u16 = 259;
const PHOTOMETRIC: u16 = 262;
const FILL_ORDER: u16 = 266;
const PLANAR: u16 = 284;
const PREDICTOR: u16 = 317;

impl Directory {
    /// `None` where GDAL would do more to the samples than decompress them.
    fn encoding(&self, raster: &Raster, file: &Bytes) -> Option<Encoding> {
        // Each of these tags defaults to 1. One that cannot be read matches nothing below.
        let stored = |id| self.tag(id, file).and_then(|tag| tag.shorts().first().copied()).unwrap_or(u16::MAX);
        let (tag, sample_type) = (|id| if self.has(id) { stored(id) } else { 1 }, raster.bands[0].sample_type?);
        let codec = match tag(COMPRESSION) {
            1 => Codec::None,
            5 => Codec::Lzw,
            8 | 32946 => Codec::Deflate,
            50000 => Codec::Zstd,
            _ => return None,
        };
        let predictor = match tag(PREDICTOR) {
            _ if codec == Codec::None => Predictor::None,
            1 => Predictor::None,
            2 => Predictor::Differences,
            3 if sample_type.is_float() && !self.big_endian => Predictor::FloatDifferences,
            _ => return None,
        };
        let plain = tag(BITS) == 8 * sample_type.size() as u16
            && tag(PLANAR) <= 2
            && tag(FILL_ORDER) == 1
            && tag(PHOTOMETRIC) <= 3;
        let channels = if tag(PLANAR) == 1 { raster.bands.len() } else { 1 };
        plain.then_some(Encoding { codec, predictor, sample_type, channels, swapped: self.is_swapped() })
    }

    pub fn locate(&self, raster: &Raster, bands: &[usize]) -> Result<Option<Direct>> {
        let tiling = Tiling::new(raster.grid.width, raster.grid.height, raster.block);
        let bytes = Bytes::new(raster.address.clone());
        let Some(encoding) = self.encoding(raster, &bytes) else { return Ok(None) };
        let stored: &[usize] = if encoding.channels > 1 { &[0] } else { bands };
        if tiling.count().saturating_mul(stored.len()) > MOST_BLOCKS {
            return Ok(None);
        }
        let mut places = vec![Vec::new(); raster.bands.len() / encoding.channels];
        raster.handles.with(
            || open(&raster.address),
            |dataset| {
                let index = || {
                    stored.iter().try_for_each(|&band| {
                        dataset.rasterband(band + 1).ok().map(|own| places[band] = block_offsets(&own, tiling))
                    })
                };
                checked(index)
                    .map_err(|cause| raster.address.error(format!("the file is truncated or damaged ({cause})")))
            },
        )?;

        bytes.require_length(
            places.iter().flatten().map(|&(offset, length)| offset.saturating_add(length)).max().unwrap_or(0),
        )?;

        if let Some(&(offset, _)) =
            places.iter().flatten().find(|place| place.1 > 1).filter(|_| encoding.codec == Codec::Lzw)
        {
            let mut start = [0; 2];
            bytes.read(offset, &mut start)?;
            if start[0] == 0 && start[1] & 1 == 1 {
                return Ok(None); // the LZW of before 1992, with its bits in the other order
            }
        }
        let row_bytes = (raster.grid.width * encoding.channels * encoding.sample_type.size()) as u64;
        let in_one_run = |strips: &Vec<(u64, u64)>| {
            strips.iter().enumerate().all(|(index, &(offset, length))| {
                let strip = tiling.window(index);
                offset == strips[0].0 + strip.y as u64 * row_bytes && length >= strip.height as u64 * row_bytes
            })
        };
        if encoding.codec == Codec::None && raster.block.0 == raster.grid.width && places.iter().all(in_one_run) {
            let starts: Vec<u64> = places.iter().map(|strips| strips.first().map_or(0, |strip| strip.0)).collect();
            let interleave =
                if encoding.channels > 1 { Interleave::Pixel(starts[0]) } else { Interleave::Band(starts) };
            let (width, bands, sample_size) = (raster.grid.width, raster.bands.len(), encoding.sample_type.size());
            return Ok(Some(Direct::Raw(Raw {
                bytes,
                width,
                bands,
                sample_size,
                swapped: encoding.swapped,
                interleave,
            })));
        }
        let absent = raster.bands.iter().map(|band| band.no_data.unwrap_or(0.0)).collect();
        Ok(Some(Direct::Blocks(Blocks { bytes, tiling, encoding, places, absent })))
    }
}

/// The offset and length in bytes of each block; zeros for one that was never written.
pub fn block_offsets(band: &RasterBand, tiling: Tiling) -> Vec<(u64, u64)> {
    let item = |what: &str, index: usize| {
        let key = format!("BLOCK_{what}_{}_{}", index % tiling.across(), index / tiling.across());
        band.metadata_item(&key, "TIFF").and_then(|text| text.parse().ok()).unwrap_or(0)
    };
    (0..tiling.count()).map(|index| (item("OFFSET", index), item("SIZE", index))).collect()
}
