//! Uncompressed cubes, in any interleave.

use crate::buffer::Buffer;
use crate::error::Result;
use crate::kernel::{Strided, swap_bytes};
use crate::raster::vsi::Bytes;
use crate::window::Window;

/// Bytes read at a time where they have to be sorted into bands: few enough to stay in cache.
const STEP: usize = 256 << 10;

pub enum Interleave {
    /// Each band by itself, with the offset of each in bytes.
    Band(Vec<u64>),
    /// From this offset, a row of every band in turn.
    Line(u64),
    /// From this offset, every band of a pixel in turn.
    Pixel(u64),
}

pub struct Raw {
    pub bytes: Bytes,
    pub width: usize,
    pub bands: usize,
    pub sample_size: usize,
    pub swapped: bool,
    pub interleave: Interleave,
}

impl Raw {
    pub fn read(&self, bands: &[usize], window: Window, planes: &mut [&mut [u8]], scratch: &mut Buffer) -> Result<()> {
        let (size, line) = (self.sample_size, self.width * self.bands);
        let whole_rows = window.width == self.width;
        match self.interleave {
            Interleave::Band(ref starts) => {
                for (&band, plane) in bands.iter().zip(planes.iter_mut()) {
                    self.read_rows(starts[band], self.width, window, plane)?;
                }
            }
            // Reading the other bands or columns too would cost more than the calls that it saves.
            Interleave::Line(start) if 4 * bands.len() * (window.width + 512) < line => {
                for (&band, plane) in bands.iter().zip(planes.iter_mut()) {
                    self.read_rows(start + (band * self.width * size) as u64, line, window, plane)?;
                }
            }
            Interleave::Line(start) | Interleave::Pixel(start) => {
                let by_pixel = matches!(self.interleave, Interleave::Pixel(_));
                let offsets: Vec<usize> =
                    bands.iter().map(|&band| if by_pixel { band } else { band * self.width }).collect();
                let columns = if by_pixel { window.columns() } else { 0..self.width };
                let rows = if whole_rows { (STEP / (line * size)).max(1) } else { 1 };
                let run = if by_pixel && rows == 1 { (STEP / (self.bands * size)).max(1) } else { self.width };
                for (y, x) in
                    window.rows().step_by(rows).flat_map(|y| columns.clone().step_by(run).map(move |x| (y, x)))
                {
                    let part = Window::spanning(x..columns.end.min(x + run), y..window.rows().end.min(y + rows));
                    let bytes = scratch.sized(part.pixels() * self.bands * size);
                    self.bytes.read(start + ((y * line + x * self.bands) * size) as u64, bytes)?;
                    let pixel_stride = if by_pixel { self.bands } else { 1 };
                    Strided { bytes, sample_size: size, window: part, pixel_stride, line_stride: line }
                        .scatter(&offsets, window, planes);
                }
            }
        }
        planes.iter_mut().filter(|_| self.swapped).for_each(|plane| swap_bytes(plane, size));
        Ok(())
    }

    /// Reads one band straight into its plane. Its rows are `stride` samples apart.
    fn read_rows(&self, start: u64, stride: usize, window: Window, plane: &mut [u8]) -> Result<()> {
        let run = if window.width == stride { window.pixels() } else { window.width };
        let offset = |y: usize| start + ((y * stride + window.x) * self.sample_size) as u64;
        plane
            .chunks_mut(run * self.sample_size)
            .zip(window.rows())
            .try_for_each(|(run, y)| self.bytes.read(offset(y), run))
    }
}
