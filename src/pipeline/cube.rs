//! Projecting into memory.

use std::sync::Mutex;

use super::Input;
use super::data::Data;
use super::job::Job;
use crate::analysis::layers::{Layers, Touch, Wanted};
use crate::analysis::projection::Projection;
use crate::error::{Error, Result, refuse};
use crate::kernel;
use crate::model::{Method, Model, ReadSettings};
use crate::number::{Number, SampleType};
use crate::options::Options;
use crate::window::Window;

/// `f32` or `f64`.
pub trait Float: Number {}
impl Float for f32 {}
impl Float for f64 {}

/// Bands in memory, one after the other, with NaN at the invalid pixels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cube<T> {
    /// The samples.
    pub values: Vec<T>,
    /// Bands, rows and columns. Anything but an image has one row.
    pub shape: [usize; 3],
    /// One per band.
    pub names: Vec<String>,
    /// How many pixels are valid.
    pub valid: u64,
}

impl Model {
    /// What the model makes of an input, unstretched and in memory: the scores of [`Options::components`] components
    /// or pairs (U, then V); the distance of `anomaly`; the statistic and the map of `change`; the normalised target.
    pub fn transform<'a, T: Float>(&self, input: impl Into<Input<'a>>, options: &Options) -> Result<Cube<T>> {
        self.transform_sets(vec![input.into()], options)
    }

    /// As [`Self::transform`], for a model of two sets.
    pub fn transform_pair<'a, T: Float>(
        &self,
        x: impl Into<Input<'a>>,
        y: impl Into<Input<'a>>,
        options: &Options,
    ) -> Result<Cube<T>> {
        self.transform_sets(vec![x.into(), y.into()], options)
    }

    fn transform_sets<T: Float>(&self, sets: Vec<Input>, options: &Options) -> Result<Cube<T>> {
        let job = Job::new("transform", sets, options)?;
        let job = if self.method == Method::Change { job.suited_to(self.method)? } else { job };
        let wanted = Wanted {
            count: job.setup.kept_again(self),
            images: false,
            scores: self.method != Method::Change,
            denoised: false,
        };
        let mut layers = Layers::forward(self, wanted)?;
        for layer in layers.layers.iter_mut().filter(|layer| matches!(layer.touch, Touch::Gray(_))) {
            layer.touch = Touch::Values(vec![0.0; layer.rows.len()]);
        }
        job.cube(layers, &job.matched(self)?.used, &self.reading)
    }

    /// The bands rebuilt from the first scores of a `pca` or `mnf` model.
    pub fn inverse_transform<'a, T: Float>(&self, scores: impl Into<Input<'a>>, options: &Options) -> Result<Cube<T>> {
        let job = Job::new("transform", vec![scores.into()], options)?;
        let used = job.scores(self)?.used;
        job.cube(Layers::inverse(self, used.len()), &used, &ReadSettings::default())
    }
}

impl Job<'_> {
    fn cube<T: Float>(&self, layers: Layers, used: &[usize], like: &ReadSettings) -> Result<Cube<T>> {
        self.reading(used, like, layers, |layers, data, stream| {
            let (tiling, has_map) = (stream.layout().tiling, layers.margin() > 0);
            if has_map && T::TYPE != SampleType::F32 {
                refuse!(usage: "a model of change transforms into 32-bit floats");
            }
            let projection = Projection::new(layers, &stream.layout().format.units, T::TYPE);
            let (bands, Window { width, height, .. }) = (projection.format.bands(), tiling.image);
            let too_large = || {
                Error::Data(
                    format!("{bands} x {height} x {width} values do not fit in memory; write them to files with apply")
                        .into(),
                )
            };
            let mut values = kernel::zeroed::<T>(bands * width * height).ok_or_else(too_large)?;

            // Each chunk gets its own pieces of the rows, band by band, so workers never wait for each other.
            let mut pieces: Vec<Mutex<Vec<&mut [T]>>> = (0..tiling.count()).map(|_| Mutex::default()).collect();
            for (mut row, y) in values.chunks_mut(width).zip((0..height).cycle()) {
                for index in tiling.touching(Window { x: 0, y, width, height: 1 }) {
                    pieces[index]
                        .get_mut()
                        .expect("not yet shared")
                        .extend(row.split_off_mut(..tiling.window(index).width));
                }
            }
            let work = |projector: &mut _, chunk: &crate::chunk::Chunk, core: Window| {
                let output = projection.project(chunk, projector);
                let rows = output.planes.iter().flat_map(|plane| {
                    core.rows()
                        .map(|y| output.window.index(core.x, y))
                        .map(|start| plane.part(start..start + core.width))
                });
                for (into, row) in
                    pieces[tiling.index_of(core)].lock().expect("one worker per chunk").iter_mut().zip(rows)
                {
                    match row.sample_type {
                        SampleType::U8 => into.iter_mut().zip(row.bytes).for_each(|(out, &class)| {
                            *out = T::from_f64(if class <= 1 { class.into() } else { f64::NAN })
                        }),
                        _ => into.copy_from_slice(row.samples()),
                    }
                }
                Ok(())
            };
            stream.pass_with_margin(
                "Transforming",
                (projection.margin, projection.margin),
                || projection.projector(),
                work,
                |(), ()| (),
            )?;
            drop(pieces);

            let mut shape = [bands, height, width];
            if let Data::Table(rows) = data {
                // A table's last block has more places than rows, and so has any with blank rows.
                let lengths: Vec<usize> = (0..tiling.count()).map(|block| rows.block_length(block)).collect();
                values = values
                    .chunks(tiling.tile.0)
                    .zip(lengths.iter().cycle())
                    .flat_map(|(block, &length)| &block[..length])
                    .copied()
                    .collect();
                shape[2] = lengths.iter().sum();
            }
            let names = projection.layers.iter().flat_map(|layer| &layer.bands).map(|band| band.name.clone()).collect();
            Ok(Cube { values, shape, names, valid: stream.counts().used })
        })
    }
}
