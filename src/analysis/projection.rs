//! The one projection: a chunk of bands in, a chunk of output layers out.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::affine::{Affine, Workspace};
use super::change_map;
use super::layers::{Layer, Layers, Touch};
use crate::buffer::Buffer;
use crate::chunk::{Chunk, Format};
use crate::kernel::{self, Linear, Rows};
use crate::number::{Number, SampleType, Units, with_type};
use crate::window::Window;

/// [`Layers`] made ready for one source.
pub struct Projection {
    pub layers: Vec<Layer>,
    /// The bands of all the layers, in order.
    pub format: Format,
    pub margin: usize,
    float: SampleType,
    map: Affine,
    /// For each layer that is rebuilt.
    backs: Vec<Option<Linear>>,
}

/// One worker's room to project in.
pub struct Projector {
    workspace: Workspace,
    rebuilt: Option<Rows<f64>>,
    lengths: Vec<f64>,
    output: Buffer,
}

impl Projection {
    /// Layers that are not 8-bit come out as `float`.
    pub fn new(layers: Layers, units: &[Units], float: SampleType) -> Self {
        let sample_types =
            layers.layers.iter().flat_map(|layer| vec![layer.sample_type(float); layer.bands.len()]).collect();
        let back =
            |layer: &Layer| if let Touch::Rebuilt { back, .. } = &layer.touch { Some(Linear::new(back)) } else { None };
        Self {
            format: Format::plain(sample_types),
            margin: layers.margin(),
            float,
            map: Affine::new(&layers.centre, &layers.weights, units),
            backs: layers.layers.iter().map(back).collect(),
            layers: layers.layers,
        }
    }

    /// Each layer, with its planes in an output chunk.
    pub fn planes(&self) -> impl Iterator<Item = (&Layer, Range<usize>)> {
        self.layers.iter().scan(0, |next, layer| {
            *next += layer.bands.len();
            Some((layer, *next - layer.bands.len()..*next))
        })
    }

    pub fn projector(&self) -> Projector {
        Projector { workspace: self.map.workspace(), rebuilt: None, lengths: Vec::new(), output: Buffer::default() }
    }

    /// The output has the chunk's window and validity, and each layer's no-data value at the invalid pixels.
    pub fn project<'a>(&self, chunk: &Chunk, projector: &'a mut Projector) -> Chunk<'a> {
        let Projector { workspace, rebuilt, lengths, output } = projector;
        let mut out = self.format.lay_out_in(chunk.window, output);
        if chunk.valid_count < out.valid.len() {
            for (layer, planes) in self.planes() {
                for plane in &mut out.planes[planes] {
                    with_type!(layer.sample_type(self.float), T => cast_slice_mut(plane).fill(T::from_f64(layer.no_data())));
                }
            }
        }
        if chunk.valid_count == 0 {
            out.valid.fill(0)
        } else {
            out.valid.copy_from_slice(chunk.valid)
        }

        self.map.for_pieces(chunk, workspace, |piece, scores| {
            let valid = &chunk.valid[piece.clone()];
            let floats = |values: &[f64], offset: f64, plane: &mut [u8]| match self.float {
                SampleType::F32 => {
                    kernel::to_floats::<f32>(values, offset, valid, &mut cast_slice_mut(plane)[piece.clone()])
                }
                _ => kernel::to_floats::<f64>(values, offset, valid, &mut cast_slice_mut(plane)[piece.clone()]),
            };
            for ((layer, planes), back) in self.planes().zip(&self.backs) {
                let planes = out.planes[planes].iter_mut();
                match (&layer.touch, back) {
                    (Touch::Gray(stretches), _) => {
                        for ((plane, row), &[low, high]) in planes.zip(layer.rows.clone()).zip(stretches) {
                            let gain = if high > low { 254.0 / (high - low) } else { 0.0 };
                            let bias = 128.0 - gain * 0.5 * (low + high);
                            kernel::to_gray(scores.row(row), gain, bias, valid, &mut plane[piece.clone()]);
                        }
                    }
                    (Touch::Values(offsets), _) => {
                        for ((plane, row), &offset) in planes.zip(layer.rows.clone()).zip(offsets) {
                            floats(scores.row(row), offset, plane);
                        }
                    }
                    (Touch::Rebuilt { offsets, .. }, Some(back)) => {
                        let bands = rebuilt.get_or_insert_with(|| Rows::new(back.outputs(), scores.capacity()));
                        back.apply(scores, layer.rows.start, bands);
                        planes.enumerate().for_each(|(band, plane)| floats(bands.row(band), offsets[band], plane));
                    }
                    (Touch::SquaredLength, _) => {
                        lengths.resize(piece.len(), 0.0);
                        kernel::sum_squares(scores, layer.rows.clone(), lengths);
                        planes.for_each(|plane| floats(lengths, 0.0, plane));
                    }
                    _ => {}
                }
            }
        });

        for (layer, planes) in self.planes().filter(|_| chunk.valid_count > 0) {
            if let Touch::ChangeMap { limit, ref flat } = layer.touch {
                let (before, map) = out.planes.split_at_mut(planes.start);
                let statistic: &mut [f32] = cast_slice_mut(before[planes.start - 1]);
                if let Some(flat) = flat {
                    let differs =
                        kernel::differs_from(chunk.planes.iter().copied().zip(flat.iter().copied()), statistic.len());
                    statistic.iter_mut().zip(differs).for_each(|(z, differs)| *z *= f32::from(differs));
                }
                change_map::flag(statistic, chunk.valid, chunk.window.width, limit, map[0]);
            }
        }
        self.format.view(chunk.window, output.bytes())
    }

    /// How many pixels of `core` an output's change map flags.
    pub fn flagged(&self, output: &Chunk, core: Window) -> u64 {
        let maps = self
            .planes()
            .filter(|(layer, _)| matches!(layer.touch, Touch::ChangeMap { .. }))
            .map(|(_, planes)| output.planes[planes.start].bytes);
        let rows = maps.flat_map(|map| core.rows().map(move |y| &map[output.window.index(core.x, y)..][..core.width]));
        rows.map(|row| memchr::memchr_iter(1, row).count() as u64).sum()
    }
}
