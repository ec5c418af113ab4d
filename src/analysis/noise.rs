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
pub struct Differences([Moments; 2]);

impl Differences {
    pub fn merge(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.0, other.0);
        Self([a.merge(c), b.merge(d)])
    }

    /// Half the covariance of the differences, averaged over the directions that have any.
    pub fn noise(&self) -> Option<Mat<f64>> {
        let measured: Vec<_> = self.0.iter().filter(|moments| moments.weight >= 2.0).map(Moments::covariance).collect();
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
        8 * Self::RUN * bands
    }

    pub fn new(format: &Format) -> Self {
        let of_kind = |sample_type| Format::plain(vec![sample_type; format.bands()]);
        let accumulator = Accumulator::new(format);
        Self {
            accumulator,
            shorts: of_kind(SampleType::I16),
            doubles: of_kind(SampleType::F64),
            storage: Buffer::default(),
        }
    }

    /// Pairs each pixel of `core` with its neighbours, where both are valid. The chunk reaches one pixel further.
    pub fn differences(&mut self, chunk: &Chunk, core: Window) -> Differences {
        if chunk.valid_count == 0 {
            return Differences::default();
        }
        let window = chunk.window;
        Differences([(1, window.width - 1), (window.width, window.width)].map(|(offset, columns)| {
            let end = (core.height * window.width).min(window.pixels() - offset);
            let mut paired = chunk.valid[..end].to_vec();
            kernel::and(&mut paired, &chunk.valid[offset..]);
            paired
                .chunks_mut(window.width)
                .for_each(|row| row.iter_mut().skip(columns.min(core.width)).for_each(|p| *p = 0));
            for (run, paired) in paired.chunks(Self::RUN).enumerate() {
                self.add(chunk, run * Self::RUN, offset, paired);
            }
            self.accumulator.take()
        }))
    }

    fn add(&mut self, chunk: &Chunk, start: usize, offset: usize, paired: &[u8]) {
        let (run, end) = (Window::whole(paired.len(), 1), start + paired.len());
        let neighbours =
            || chunk.planes.iter().map(|plane| (plane.part(start + offset..end + offset), plane.part(start..end)));
        let mut shorts = self.shorts.lay_out_in(run, &mut self.storage);
        shorts.valid.copy_from_slice(paired);
        let fits = neighbours()
            .zip(&mut shorts.planes)
            .all(|((a, b), row)| kernel::integer_difference(a, b, paired, bytemuck::cast_slice_mut(row)));
        if !fits {
            let mut doubles = self.doubles.lay_out_in(run, &mut self.storage);
            doubles.valid.copy_from_slice(paired);
            neighbours()
                .zip(&mut doubles.planes)
                .for_each(|((a, b), row)| kernel::difference(a, b, bytemuck::cast_slice_mut(row)));
        }
        self.accumulator.add(&if fits { &self.shorts } else { &self.doubles }.view(run, self.storage.bytes()));
    }
}
