//! Noise, measured as the differences between neighbouring pixels.

use faer::Mat;

use super::accumulate::Accumulator;
use super::moments::Moments;
use crate::buffer::Buffer;
use crate::chunk::{Chunk, Format};
use crate::kernel;
use crate::number::SampleType;
use crate::window::Window;

/// The moments of the differences to the right and downwards.
#[derive(Default)]
pub struct Differences {
    right: Moments,
    down: Moments,
}

impl Differences {
    pub fn merge(self, other: Self) -> Self {
        Self { right: self.right.merge(other.right), down: self.down.merge(other.down) }
    }

    /// Half the covariance of the differences, averaged over the directions that have any.
    pub fn noise(&self) -> Option<Mat<f64>> {
        let measured: Vec<_> = [&self.right, &self.down]
            .into_iter()
            .filter(|moments| moments.weight >= 2.0)
            .map(Moments::covariance)
            .collect();
        let divisor = 2.0 * measured.len() as f64;
        measured.into_iter().reduce(|a, b| a + b).map(|sum| sum / divisor)
    }
}

/// One worker's means of taking differences.
pub struct Differencer {
    accumulator: Accumulator,
    shorts: Format,
    doubles: Format,
    storage: Buffer,
}

impl Differencer {
    /// Pixels whose differences are taken at a time.
    const RUN: usize = 1024;

    pub fn working_bytes(bands: usize) -> usize {
        size_of::<f64>() * Self::RUN * bands
    }

    pub fn new(format: &Format) -> Self {
        let of_type = |sample_type| Format::plain(vec![sample_type; format.bands()]);
        let accumulator = Accumulator::new(format);
        Self {
            accumulator,
            shorts: of_type(SampleType::I16),
            doubles: of_type(SampleType::F64),
            storage: Buffer::default(),
        }
    }

    /// Pairs each pixel of `core` with its neighbours, where both are valid. The chunk reaches one pixel further.
    pub fn differences(&mut self, chunk: &Chunk, core: Window) -> Differences {
        if chunk.valid_count == 0 {
            return Differences::default();
        }
        // The chunk's last column has no neighbour to its right.
        let right = self.moments(chunk, core.height, core.width.min(chunk.window.width - 1), 1);
        let down = self.moments(chunk, core.height, core.width, chunk.window.width);
        Differences { right, down }
    }

    /// The differences between the pixels of the first `rows` and `columns`, and those that lie `offset` further on.
    fn moments(&mut self, chunk: &Chunk, rows: usize, columns: usize, offset: usize) -> Moments {
        let window = chunk.window;
        let end = (rows * window.width).min(window.pixels() - offset);
        let mut paired = chunk.valid[..end].to_vec();
        kernel::and(&mut paired, &chunk.valid[offset..]);
        for row in paired.chunks_mut(window.width) {
            row.get_mut(columns..).unwrap_or_default().fill(0);
        }
        for (run, paired) in paired.chunks(Self::RUN).enumerate() {
            self.add(chunk, run * Self::RUN, offset, paired);
        }
        self.accumulator.take()
    }

    /// Adds one run's differences: as 16-bit integers if they all fit, which is faster, and else as doubles.
    fn add(&mut self, chunk: &Chunk, start: usize, offset: usize, paired: &[u8]) {
        let (run, end) = (Window::whole(paired.len(), 1), start + paired.len());
        let neighbours =
            || chunk.planes.iter().map(|plane| (plane.part(start + offset..end + offset), plane.part(start..end)));

        let mut shorts = self.shorts.lay_out_in(run, &mut self.storage);
        shorts.valid.copy_from_slice(paired);
        let fit_in_shorts = neighbours()
            .zip(&mut shorts.planes)
            .all(|((next, own), row)| kernel::integer_difference(next, own, paired, bytemuck::cast_slice_mut(row)));
        if fit_in_shorts {
            return self.accumulator.add(&self.shorts.view(run, self.storage.bytes()));
        }

        let mut doubles = self.doubles.lay_out_in(run, &mut self.storage);
        doubles.valid.copy_from_slice(paired);
        for ((next, own), row) in neighbours().zip(&mut doubles.planes) {
            kernel::difference(next, own, bytemuck::cast_slice_mut(row));
        }
        self.accumulator.add(&self.doubles.view(run, self.storage.bytes()));
    }
}
