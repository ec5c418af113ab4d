//! The tiles or strips of a TIFF.

use super::codec::{Codec, Decoder, Encoding};
use crate::error::Result;
use crate::kernel::{Strided, swap_bytes};
use crate::number::{Number, with_type};
use crate::raster::vsi::Bytes;
use crate::window::{Tiling, Window};

pub struct Blocks {
    pub bytes: Bytes,
    pub tiling: Tiling,
    pub encoding: Encoding,
    /// For each band that is read (or for all together, if interleaved), each block's offset and length.
    pub places: Vec<Vec<(u64, u64)>>,
    /// What each band holds where a block was never written.
    pub absent: Vec<f64>,
}

impl Blocks {
    pub fn read(&self, bands: &[usize], window: Window, planes: &mut [&mut [u8]], decoder: &mut Decoder) -> Result<()> {
        let together = if self.encoding.channels > 1 { bands.len() } else { 1 };
        for (bands, planes) in bands.chunks(together).zip(planes.chunks_mut(together)) {
            self.tiling
                .touching(window)
                .try_for_each(|block| self.read_block(block, bands, window, planes, decoder))?;
        }
        Ok(())
    }

    /// Copies what one block has of the window into the planes of the bands that it holds.
    fn read_block(
        &self,
        index: usize,
        bands: &[usize],
        window: Window,
        planes: &mut [&mut [u8]],
        decoder: &mut Decoder,
    ) -> Result<()> {
        let (Encoding { channels, sample_type, codec, swapped, .. }, (width, height)) =
            (self.encoding, self.tiling.tile);
        let (offset, length) = self.places[if channels > 1 { 0 } else { bands[0] }][index];
        let mut block = self.tiling.window(index);
        if length == 0 {
            self.fill_absent(bands, block.overlap(window), window, planes);
            return Ok(());
        }
        let damaged = |cause| {
            self.bytes.address.error(format!("the block at column {}, row {} is damaged: {cause}", block.x, block.y))
        };
        let row_bytes = width * channels * sample_type.size();
        let samples = if codec == Codec::None {
            if length < (block.height * row_bytes) as u64 {
                return Err(damaged(format!("it holds only {length} bytes")));
            }
            let rows = block.overlap(window).rows();
            let samples = decoder.decoded.sized(rows.len() * row_bytes);
            self.bytes.read(offset + ((rows.start - block.y) * row_bytes) as u64, samples)?;
            if swapped {
                swap_bytes(samples, sample_type.size());
            }
            block = Window::spanning(block.columns(), rows);
            samples
        } else {
            // No codec doubles its input, so a longer claim only wastes memory.
            let packed = decoder.packed.sized((length as usize).min(2 * height * row_bytes + 4096));
            self.bytes.read(offset, packed)?;
            let room = height * row_bytes + self.encoding.slack();
            let in_place = channels == 1
                && block.overlap(window) == block
                && width == window.width
                && room == block.height * row_bytes;
            if in_place {
                let into = &mut planes[0][(block.y - window.y) * row_bytes..][..room];
                return self
                    .encoding
                    .decode(packed, into, width, block.height, &mut decoder.codecs)
                    .map(drop)
                    .map_err(damaged);
            }
            self.encoding
                .decode(packed, decoder.decoded.sized(room), width, block.height, &mut decoder.codecs)
                .map_err(damaged)?
        };
        let offsets = if channels > 1 { bands } else { &[0] };
        let bytes = &samples[..block.height * row_bytes];
        Strided {
            bytes,
            sample_size: sample_type.size(),
            window: block,
            pixel_stride: channels,
            line_stride: width * channels,
        }
        .scatter(offsets, window, planes);
        Ok(())
    }

    fn fill_absent(&self, bands: &[usize], part: Window, window: Window, planes: &mut [&mut [u8]]) {
        for (&band, plane) in bands.iter().zip(planes) {
            with_type!(self.encoding.sample_type, T => for y in part.rows() {
                bytemuck::cast_slice_mut(plane)[window.index(part.x, y)..][..part.width].fill(T::from_f64(self.absent[band]));
            });
        }
    }
}
