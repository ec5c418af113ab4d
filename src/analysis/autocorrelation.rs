//! The autocorrelation of a sampled image at every displacement, gaps and all.

use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

/// Displacements over half the extent have few pairs, and are left out. But an extent up to this is measured
/// whole, since across a narrow strip they are a large part of all that there are.
const NARROW: usize = 32;

/// A displacement, in cells.
#[derive(Clone, Copy, Debug)]
pub struct Lag {
    pub across: isize,
    pub down: usize,
}

/// Points on a grid, padded so that no displacement that is measured wraps around.
pub struct FftGrid {
    /// The width and the height.
    size: [usize; 2],
    /// Each point's row-major index.
    cells: Vec<usize>,
    transforms: [Arc<dyn Fft<f32>>; 2],
    /// The displacements, one of each opposite two.
    pub lags: Vec<Lag>,
}

/// The first length from `least` on with no prime factor over 5. Those are the quickest to transform.
fn quick_length(least: usize) -> usize {
    let is_quick = |&length: &usize| {
        let mut rest = length;
        for factor in [2, 3, 5] {
            while rest.is_multiple_of(factor) {
                rest /= factor;
            }
        }
        rest == 1
    };
    (least..).find(is_quick).expect("a power of two follows")
}

impl FftGrid {
    /// `points` are columns and rows. `reach` is the longest displacement wanted, across and down.
    pub fn new(points: &[[usize; 2]], reach: [usize; 2]) -> Self {
        let first = [0, 1].map(|axis| points.iter().map(|point| point[axis]).min().unwrap_or(0));
        let extent = [0, 1].map(|axis| points.iter().map(|point| point[axis] - first[axis]).max().unwrap_or(0));
        let reach = [0, 1].map(|axis| reach[axis].min(extent[axis]).min(NARROW.max(extent[axis] / 2)));
        let size = [0, 1].map(|axis| quick_length(extent[axis] + reach[axis] + 1));

        let mut lags = Vec::new();
        for down in 0..=reach[1] {
            let leftmost = if down == 0 { 1 } else { -(reach[0] as isize) };
            lags.extend((leftmost..=reach[0] as isize).map(|across| Lag { across, down }));
        }
        let cells = points.iter().map(|point| (point[1] - first[1]) * size[0] + point[0] - first[0]).collect();
        let mut planner = FftPlanner::new();
        Self { size, cells, transforms: size.map(|length| planner.plan_fft_forward(length)), lags }
    }

    /// Transforms along `axis`, which runs fastest, and then along the other, which runs fastest in the result.
    fn transformed(&self, mut values: Vec<Complex32>, axis: usize) -> Vec<Complex32> {
        self.transforms[axis].process(&mut values);
        let length = self.size[axis];
        let mut transposed = Vec::with_capacity(values.len());
        for start in 0..length {
            transposed.extend(values[start..].iter().step_by(length));
        }
        self.transforms[1 - axis].process(&mut transposed);
        transposed
    }

    /// For each lag, the sum over pairs of points of their values' product.
    pub fn products(&self, values: impl Iterator<Item = f64>) -> Vec<f32> {
        let [width, height] = self.size;
        let mut grid = vec![Complex32::default(); width * height];
        for (&cell, value) in self.cells.iter().zip(values) {
            grid[cell].re = value as f32;
        }
        let mut power = self.transformed(grid, 0);
        for value in &mut power {
            *value = value.norm_sqr().into();
        }
        // The power is real and even, so the forward transform is also the way back.
        let sums = self.transformed(power, 1);
        let sum_at = |lag: &Lag| sums[lag.down * width + lag.across.rem_euclid(width as isize) as usize].re;
        self.lags.iter().map(|lag| sum_at(lag) / sums.len() as f32).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn products_equal_the_plain_sums() {
        let points: Vec<[usize; 2]> =
            (0..13 * 9).filter(|at| at % 7 != 3).map(|at| [5 + at % 13, 2 + at / 13]).collect();
        let value = |point: &[usize; 2]| ((point[0] * 5 + point[1] * point[1]) % 11) as f64 - 4.0;
        let grid = super::FftGrid::new(&points, [4, 4]);
        for (lag, found) in grid.lags.iter().zip(grid.products(points.iter().map(value))) {
            let partner =
                |a: &[usize; 2]| points.iter().find(|b| **b == [a[0].wrapping_add_signed(lag.across), a[1] + lag.down]);
            let expected: f64 = points.iter().filter_map(|a| Some(value(a) * value(partner(a)?))).sum();
            assert!((f64::from(found) - expected).abs() < 0.01, "{lag:?}");
        }
        assert_eq!(grid.lags.len(), 40);
    }
}
