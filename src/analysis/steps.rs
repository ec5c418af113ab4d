//! The last step of a projection: from a pixel's scores to its samples in one output.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use crate::chunk::Chunk;
use crate::kernel::{self, Linear, Rows};
use crate::number::SampleType;
use crate::window::Window;

/// How an output's samples are made. A method that needs a step of its own implements this in its module.
pub trait PixelStep: Sync {
    /// Makes the samples of a run of pixels from their scores.
    fn run(&self, _piece: &mut Piece) {}

    /// Makes or mends samples once every piece of a chunk is done, for a step that looks at neighbouring pixels.
    /// `earlier` are the planes of the outputs before this one.
    fn finish(&self, _input: &Chunk, _earlier: &mut [&mut [u8]], _own: &mut [&mut [u8]]) {}

    /// How many pixels [`Self::finish`] needs around a chunk.
    fn margin(&self) -> usize {
        0
    }

    /// The memory that it works in, for each pixel of a chunk.
    fn working_bytes(&self) -> usize {
        0
    }

    /// Figures of the part `core` of a chunk, which are summed over the image. `own` holds this output's planes.
    fn totals(&self, _input: &Chunk, _own: &Chunk, _core: Window) -> Vec<f64> {
        Vec::new()
    }
}

/// A run of pixels that fits the processor's cache, on its way into one output.
pub struct Piece<'a, 'b> {
    /// One row for each row of the projection's weights.
    pub scores: &'a Rows<f64>,
    pub valid: &'a [u8],
    /// Where the run lies in the planes.
    pub pixels: Range<usize>,
    pub planes: &'a mut [&'b mut [u8]],
    pub sample_type: SampleType,
    /// Rows that the step may use as it likes. They are the same from piece to piece.
    pub scratch: &'a mut Option<Rows<f64>>,
}

impl Piece<'_, '_> {
    /// Sets a band of floats to `values + offset`, and to NaN at the invalid pixels.
    pub fn set_floats(&mut self, band: usize, values: &[f64], offset: f64) {
        let (plane, pixels) = (&mut *self.planes[band], self.pixels.clone());
        if self.sample_type == SampleType::F32 {
            kernel::to_floats::<f32>(values, offset, self.valid, &mut cast_slice_mut(plane)[pixels]);
        } else {
            kernel::to_floats::<f64>(values, offset, self.valid, &mut cast_slice_mut(plane)[pixels]);
        }
    }

    /// Lends `work` some rows of the piece's length.
    fn with_rows(&mut self, count: usize, work: impl FnOnce(&mut Self, &mut Rows<f64>)) {
        let mut rows = self.scratch.take().unwrap_or_else(|| Rows::new(count, self.scores.capacity()));
        rows.set_length(self.pixels.len());
        work(self, &mut rows);
        *self.scratch = Some(rows);
    }
}

/// One 8-bit band for each row from `first_row` on.
pub struct Stretched {
    pub first_row: usize,
    /// For each band, the scores that become 1 and 255. The level 0 is kept for no data.
    pub ranges: Vec<[f64; 2]>,
}

impl PixelStep for Stretched {
    fn run(&self, piece: &mut Piece) {
        for (band, &[low, high]) in self.ranges.iter().enumerate() {
            let gain = if high > low { 254.0 / (high - low) } else { 0.0 };
            let bias = 128.0 - gain * 0.5 * (low + high);
            let gray = &mut piece.planes[band][piece.pixels.clone()];
            kernel::to_gray(piece.scores.row(self.first_row + band), gain, bias, piece.valid, gray);
        }
    }
}

/// One band of floats for each row from `first_row` on: the row plus its offset.
pub struct Shifted {
    pub first_row: usize,
    pub offsets: Vec<f64>,
}

impl Shifted {
    /// These rows as they are.
    pub fn none(rows: Range<usize>) -> Self {
        Self { first_row: rows.start, offsets: vec![0.0; rows.len()] }
    }
}

impl PixelStep for Shifted {
    fn run(&self, piece: &mut Piece) {
        for (band, &offset) in self.offsets.iter().enumerate() {
            piece.set_floats(band, piece.scores.row(self.first_row + band), offset);
        }
    }
}

/// `weights * rows + offsets`, from the first row on.
pub struct Rebuilt {
    weights: Linear,
    offsets: Vec<f64>,
}

impl Rebuilt {
    pub fn new(weights: &[Vec<f64>], offsets: Vec<f64>) -> Self {
        Self { weights: Linear::new(weights), offsets }
    }
}

impl PixelStep for Rebuilt {
    fn run(&self, piece: &mut Piece) {
        piece.with_rows(self.offsets.len(), |piece, bands| {
            self.weights.apply(piece.scores, 0, bands);
            for (band, &offset) in self.offsets.iter().enumerate() {
                piece.set_floats(band, bands.row(band), offset);
            }
        });
    }
}

/// The sum of the squares of some rows.
pub struct SumOfSquares(pub Range<usize>);

impl PixelStep for SumOfSquares {
    fn run(&self, piece: &mut Piece) {
        piece.with_rows(1, |piece, sums| {
            kernel::sum_squares(piece.scores, self.0.clone(), sums.row_mut(0));
            piece.set_floats(0, sums.row(0), 0.0);
        });
    }
}
