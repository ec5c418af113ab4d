//! Nearest-neighbour and mean resampling between grids that differ only in origin and pixel size.
//! This is every multi-resolution product, and it runs an order of magnitude faster than a general warp.

use std::ops::Range;

use super::geometry::{NUDGE, Scaling};
use crate::chunk::Plane;
use crate::kernel;
use crate::number::Number;
use crate::window::Window;

/// Samples are converted in runs of this many, which stay in cache.
const RUN: usize = 4096;

/// Along one axis, the source pixels that each target pixel draws on.
pub struct Taps {
    pixels: Vec<Tap>,
    weights: Vec<f64>,
}

/// The source pixels of one target pixel.
struct Tap {
    first: usize,
    /// Its part of the weights, one for each source pixel. Empty outside the source.
    weights: Range<usize>,
}

impl Taps {
    /// Across and down, for a window of the target and the window of the source that was read for it.
    pub fn both_ways(Scaling { origin, step }: Scaling, average: bool, target: Window, source: Window) -> [Self; 2] {
        [
            Self::new(origin[0], step[0], average, target.columns(), source.columns()),
            Self::new(origin[1], step[1], average, target.rows(), source.rows()),
        ]
    }

    fn new(origin: f64, step: f64, average: bool, target: Range<usize>, source: Range<usize>) -> Self {
        let mut taps = Self { pixels: Vec::with_capacity(target.len()), weights: Vec::new() };
        let within = source.start as f64..source.end as f64;
        for at in target {
            let edge = origin + step * at as f64;
            let centre = origin + step * (at as f64 + 0.5) + NUDGE;
            if !within.contains(&centre) {
                taps.pixels.push(Tap { first: 0, weights: 0..0 });
                continue;
            }
            let covered = if average {
                edge.max(within.start)..(edge + step).min(within.end)
            } else {
                centre.floor()..centre.floor() + 1.0
            };
            let pixels = (covered.start + NUDGE) as usize..(covered.end - NUDGE).ceil() as usize;
            let earlier = taps.weights.len();
            taps.pixels.push(Tap { first: pixels.start - source.start, weights: earlier..earlier + pixels.len() });
            taps.weights
                .extend(pixels.map(|pixel| covered.end.min(pixel as f64 + 1.0) - covered.start.max(pixel as f64)));
        }
        taps
    }

    /// A target pixel's source pixels, with their weights.
    fn weighted(&self, tap: &Tap) -> impl Iterator<Item = (usize, f64)> {
        (tap.first..).zip(self.weights[tap.weights.clone()].iter().copied())
    }
}

impl Tap {
    /// Whether both take one and the same source pixel, as neighbours do when a band is enlarged.
    fn repeats(&self, other: &Self) -> bool {
        self.first == other.first && self.weights.len() == 1 && other.weights.len() == 1
    }
}

/// One worker's rows.
#[derive(Default)]
pub struct Resampler {
    row: Vec<f64>,
    /// For each source column, the weighted sum of the rows that a target row draws on, and the sum of those weights.
    sums: Vec<f64>,
    weights: Vec<f64>,
}

impl Resampler {
    /// Each target pixel is the weighted mean of its valid source pixels, or NaN if it has none.
    pub fn run<T: Number>(
        &mut self,
        source: Plane,
        valid: &[u8],
        width: usize,
        [across, down]: &[Taps; 2],
        target: &mut [T],
    ) {
        let target_width = across.pixels.len();
        self.row.resize(width, 0.0);
        for (y, rows) in down.pixels.iter().enumerate() {
            if y > 0 && rows.repeats(&down.pixels[y - 1]) {
                target.copy_within((y - 1) * target_width..y * target_width, y * target_width);
                continue;
            }
            for totals in [&mut self.sums, &mut self.weights] {
                totals.clear();
                totals.resize(width, 0.0);
            }
            for (row, weight) in down.weighted(rows) {
                let pixels = row * width..(row + 1) * width;
                self.add_row(source.part(pixels.clone()), &valid[pixels], weight);
            }
            for (out, columns) in target[y * target_width..].iter_mut().zip(&across.pixels) {
                let mut sum = 0.0;
                let mut total_weight = 0.0;
                for (x, weight) in across.weighted(columns) {
                    sum += weight * self.sums[x];
                    total_weight += weight * self.weights[x];
                }
                *out = T::from_f64(sum / total_weight);
            }
        }
    }

    fn add_row(&mut self, samples: Plane, valid: &[u8], weight: f64) {
        kernel::centre(samples, 0.0, valid, &mut self.row);
        kernel::vectorised!({
            for (sum, value) in self.sums.iter_mut().zip(&self.row) {
                *sum += weight * value;
            }
            for (total, &valid) in self.weights.iter_mut().zip(valid) {
                *total += weight * f64::from(valid);
            }
        });
    }

    /// A plane as floats, with NaN at the invalid pixels.
    pub fn floats<T: Number>(&mut self, source: Plane, valid: &[u8]) -> Vec<T> {
        let mut floats = vec![T::zeroed(); valid.len()];
        self.row.resize(RUN, 0.0);
        for start in (0..valid.len()).step_by(RUN) {
            let run = start..valid.len().min(start + RUN);
            kernel::centre(source.part(run.clone()), 0.0, &valid[run.clone()], &mut self.row);
            kernel::to_floats(&self.row, 0.0, &valid[run.clone()], &mut floats[run]);
        }
        floats
    }
}
