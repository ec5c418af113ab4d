//! The one projection: a chunk of bands in, through a linear map and each output's step, and a chunk of outputs out.

use std::ops::Range;

use super::affine::{Affine, Workspace};
use super::steps::{Piece, PixelStep};
use crate::buffer::Buffer;
use crate::chunk::{Chunk, Format};
use crate::kernel::Rows;
use crate::number::{Number, SampleType, with_type};
use crate::window::Window;

/// What the projection has to know of an output.
pub struct Target<'a> {
    pub bands: usize,
    pub sample_type: SampleType,
    pub no_data: f64,
    pub step: &'a dyn PixelStep,
}

pub struct Projection<'a> {
    /// The bands of all the outputs, in order.
    pub format: Format,
    map: Affine,
    /// Each output, with its planes among those.
    targets: Vec<(Target<'a>, Range<usize>)>,
}

/// One worker's room to project in.
pub struct Projector {
    workspace: Workspace,
    /// One for each output.
    scratch: Vec<Option<Rows<f64>>>,
    output: Buffer,
}

impl<'a> Projection<'a> {
    pub fn new(map: Affine, targets: impl IntoIterator<Item = Target<'a>>) -> Self {
        let mut sample_types = Vec::new();
        let mut placed = Vec::new();
        for target in targets {
            let planes = sample_types.len()..sample_types.len() + target.bands;
            sample_types.resize(planes.end, target.sample_type);
            placed.push((target, planes));
        }
        Self { format: Format::plain(sample_types), map, targets: placed }
    }

    /// Where an output's planes lie in a projected chunk.
    pub fn planes(&self, output: usize) -> Range<usize> {
        self.targets[output].1.clone()
    }

    /// The pixels that a chunk needs around it.
    pub fn margin(&self) -> usize {
        self.targets.iter().map(|(target, _)| target.step.margin()).max().unwrap_or(0)
    }

    /// The memory that a worker takes for each pixel of a chunk.
    pub fn bytes_per_pixel(&self) -> usize {
        let working: usize = self.targets.iter().map(|(target, _)| target.step.working_bytes()).sum();
        1 + self.format.pixel_bytes() + working
    }

    /// The memory that a worker takes whatever the chunk: a piece of the bands, of the scores and of the outputs.
    pub fn bytes_per_worker(&self) -> usize {
        super::accumulate::PIECE_ROW_BYTES * (self.map.shift.len() + self.map.outputs() + self.format.bands())
    }

    pub fn projector(&self) -> Projector {
        let scratch = self.targets.iter().map(|_| None).collect();
        Projector { workspace: self.map.workspace(), scratch, output: Buffer::default() }
    }

    /// The result has the chunk's window and validity, and each output's no-data value at the invalid pixels.
    pub fn project<'p>(&self, chunk: &Chunk, projector: &'p mut Projector) -> Chunk<'p> {
        let Projector { workspace, scratch, output } = projector;
        let mut out = self.format.lay_out_in(chunk.window, output);
        if chunk.valid_count < out.valid.len() {
            for (target, planes) in &self.targets {
                for plane in &mut out.planes[planes.clone()] {
                    with_type!(target.sample_type, T => {
                        bytemuck::cast_slice_mut(plane).fill(T::from_f64(target.no_data))
                    });
                }
            }
        }
        if chunk.valid_count == 0 {
            out.valid.fill(0);
            return self.format.view(chunk.window, output.bytes());
        }
        out.valid.copy_from_slice(chunk.valid);
        self.map.for_pieces(chunk, workspace, |pixels, scores| {
            for ((target, planes), scratch) in self.targets.iter().zip(scratch.iter_mut()) {
                target.step.run(&mut Piece {
                    scores,
                    valid: &chunk.valid[pixels.clone()],
                    pixels: pixels.clone(),
                    planes: &mut out.planes[planes.clone()],
                    sample_type: target.sample_type,
                    scratch,
                });
            }
        });
        for (target, planes) in &self.targets {
            let (earlier, rest) = out.planes.split_at_mut(planes.start);
            target.step.finish(chunk, earlier, &mut rest[..planes.len()]);
        }
        self.format.view(chunk.window, output.bytes())
    }

    /// What the outputs' steps count in the part `core` of a chunk and its projection, one output after the other.
    pub fn totals(&self, input: &Chunk, projected: &Chunk, core: Window) -> Vec<f64> {
        if input.valid_count == 0 {
            return Vec::new();
        }
        let of_output = |(target, planes): &(Target, Range<usize>)| {
            let own = Chunk { planes: projected.planes[planes.clone()].to_vec(), ..*projected };
            target.step.totals(input, &own, core)
        };
        self.targets.iter().flat_map(of_output).collect()
    }
}

/// The sum of two lists from [`Projection::totals`]. That of a chunk with no valid pixel is empty.
pub fn add_totals(mut sums: Vec<f64>, more: Vec<f64>) -> Vec<f64> {
    sums.resize(sums.len().max(more.len()), 0.0);
    for (sum, value) in sums.iter_mut().zip(more) {
        *sum += value;
    }
    sums
}
