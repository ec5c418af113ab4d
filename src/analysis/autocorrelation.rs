//! The autocorrelation of a sampled image at every displacement, gaps and all.

use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

/// Points on a grid, padded so that no displacement up to `reach` wraps around.
pub struct Canvas {
    size: [usize; 2],
    cells: Vec<usize>,
    transforms: [Arc<dyn Fft<f32>>; 2],
    /// The displacements, one of each opposite two, as (across, down).
    pub lags: Vec<(isize, usize)>,
}

impl Canvas {
    pub fn new(points: &[[usize; 2]], reach: usize) -> Self {
        let first = [0, 1].map(|axis| points.iter().map(|point| point[axis]).min().unwrap_or(0));
        let last = [0, 1].map(|axis| points.iter().map(|point| point[axis] - first[axis]).max().unwrap_or(0));
        let reach = last.map(|last| reach.min(last / 2));
        let is_quick =
            |size: &usize| (1usize << 20).saturating_mul(27 * 25).is_multiple_of(*size) || size.is_power_of_two();
        let size = [0, 1].map(|axis| (last[axis] + reach[axis] + 1..).find(is_quick).unwrap_or(1));
        let (across, mut planner) = (reach[0] as isize, FftPlanner::new());
        let lags =
            (0..=reach[1]).flat_map(|y| (-across..=across).map(move |x| (x, y))).filter(|&(x, y)| y > 0 || x > 0);
        Self {
            cells: points.iter().map(|point| (point[1] - first[1]) * size[0] + point[0] - first[0]).collect(),
            transforms: size.map(|length| planner.plan_fft_forward(length)),
            lags: lags.collect(),
            size,
        }
    }

    /// Transforms along `axis`, which runs fastest, and then along the other, which runs fastest in the result.
    fn transformed(&self, mut values: Vec<Complex32>, axis: usize) -> Vec<Complex32> {
        self.transforms[axis].process(&mut values);
        let (length, values) = (self.size[axis], &values);
        let mut turned = Vec::with_capacity(values.len());
        (0..length).for_each(|at| turned.extend(values[at..].iter().step_by(length)));
        self.transforms[1 - axis].process(&mut turned);
        turned
    }

    /// For each lag, the sum over pairs of points of their values' product.
    pub fn products(&self, values: impl Iterator<Item = f64>) -> Vec<f32> {
        let mut grid = vec![Complex32::default(); self.size[0] * self.size[1]];
        self.cells.iter().zip(values).for_each(|(&cell, value)| grid[cell].re = value as f32);
        let mut power = self.transformed(grid, 0);
        power.iter_mut().for_each(|value| *value = value.norm_sqr().into());
        // The power is real and even, so the forward transform is also the way back.
        let sums = self.transformed(power, 1);
        let at = |&(x, y): &(isize, usize)| sums[y * self.size[0] + x.rem_euclid(self.size[0] as isize) as usize].re;
        self.lags.iter().map(|lag| at(lag) / sums.len() as f32).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn products_equal_the_plain_sums() {
        let points: Vec<[usize; 2]> =
            (0..13 * 9).filter(|at| at % 7 != 3).map(|at| [5 + at % 13, 2 + at / 13]).collect();
        let value = |point: &[usize; 2]| ((point[0] * 5 + point[1] * point[1]) % 11) as f64 - 4.0;
        let canvas = super::Canvas::new(&points, 4);
        for (&(x, y), found) in canvas.lags.iter().zip(canvas.products(points.iter().map(value))) {
            let partner = |a: &[usize; 2]| points.iter().find(|b| **b == [a[0].wrapping_add_signed(x), a[1] + y]);
            let expected: f64 = points.iter().filter_map(|a| Some(value(a) * value(partner(a)?))).sum();
            assert!((f64::from(found) - expected).abs() < 0.01, "{x}, {y}");
        }
        assert_eq!(canvas.lags.len(), 40);
    }
}
