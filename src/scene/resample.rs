//! Nearest-neighbour and mean resampling between grids that differ only in origin and pixel size.
//! This is every multi-resolution product, and it runs an order of magnitude faster than a general warp.

use std::ops::Range;

use super::align::NUDGE;
use crate::chunk::Plane;
use crate::kernel;
use crate::number::Number;

/// Along one axis, the source pixels that each target pixel draws on.
pub struct Axis {
    /// For each target pixel, its first source pixel and its part of `weights`. That is empty outside the source.
    taps: Vec<(usize, Range<usize>)>,
    weights: Vec<f64>,
}

impl Axis {
    pub fn new(origin: f64, step: f64, average: bool, target: Range<usize>, source: Range<usize>) -> Self {
        let (mut taps, mut weights) = (Vec::with_capacity(target.len()), Vec::new());
        let (start, end) = (source.start as f64, source.end as f64);
        for at in target {
            let (low, centre) = (origin + step * at as f64, origin + step * (at as f64 + 0.5) + NUDGE);
            let (low, high) =
                if average { (low.max(start), (low + step).min(end)) } else { (centre.floor(), centre.floor() + 1.0) };
            let pixels = if (start..end).contains(&centre) {
                (low + NUDGE) as usize..(high - NUDGE).ceil() as usize
            } else {
                source.start..source.start
            };
            taps.push((pixels.start - source.start, weights.len()..weights.len() + pixels.len()));
            weights.extend(pixels.map(|pixel| high.min(pixel as f64 + 1.0) - low.max(pixel as f64)));
        }
        Self { taps, weights }
    }
}

/// One worker's rows.
#[derive(Default)]
pub struct Resampler {
    row: Vec<f64>,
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
        [across, down]: &[Axis; 2],
        target: &mut [T],
    ) {
        let target_width = across.taps.len();
        self.row.resize(width, 0.0);
        for (y, (first, taps)) in down.taps.iter().enumerate() {
            let earlier = y.checked_sub(1).map(|earlier| &down.taps[earlier]);
            if taps.len() == 1 && earlier.is_some_and(|earlier| earlier.0 == *first && earlier.1.len() == 1) {
                target.copy_within((y - 1) * target_width..y * target_width, y * target_width);
                continue;
            }
            for totals in [&mut self.sums, &mut self.weights] {
                totals.clear();
                totals.resize(width, 0.0);
            }
            for (row, &weight) in (*first..).zip(&down.weights[taps.clone()]) {
                let pixels = row * width..(row + 1) * width;
                kernel::centre(source.part(pixels.clone()), 0.0, &valid[pixels.clone()], &mut self.row);
                kernel::vectorised!({
                    for (((sum, total), value), &valid) in
                        self.sums.iter_mut().zip(&mut self.weights).zip(&self.row).zip(&valid[pixels])
                    {
                        *sum += weight * value;
                        *total += weight * f64::from(valid);
                    }
                });
            }
            for (out, (first, taps)) in target[y * target_width..].iter_mut().zip(&across.taps) {
                let (mut sum, mut total) = (0.0, 0.0);
                for (x, weight) in (*first..).zip(&across.weights[taps.clone()]) {
                    sum += weight * self.sums[x];
                    total += weight * self.weights[x];
                }
                *out = T::from_f64(sum / total);
            }
        }
    }

    /// A plane as floats, with NaN at the invalid pixels.
    pub fn floats<T: Number>(&mut self, source: Plane, valid: &[u8]) -> Vec<T> {
        let mut floats = vec![T::zeroed(); valid.len()];
        self.row.resize(4096, 0.0);
        for (start, (out, valid)) in (0..).step_by(4096).zip(floats.chunks_mut(4096).zip(valid.chunks(4096))) {
            kernel::centre(source.part(start..start + valid.len()), 0.0, valid, &mut self.row);
            kernel::to_floats(&self.row, 0.0, valid, out);
        }
        floats
    }
}
