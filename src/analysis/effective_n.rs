//! How many independent observations the pixels of two scenes are worth.
//!
//! Between unrelated fields, a correlation varies as if there were n / A observations, where A is the sum over all
//! displacements of the product of the two autocorrelations. They are measured along whole rows and columns, at
//! every scale, because real ground is neither Gaussian nor exponential in its texture.

use std::f64::consts::TAU;

use super::cca::{Canonical, variate_rows};
use super::sample::{Sample, Shape};

/// The pairs whose texture is measured. Chance correlations gather in the first.
const PAIRS: usize = 6;

/// `transects` are a sample of rows and a sample of columns.
pub fn effective_n(n: u64, canonical: &Canonical, mean: &[f64], transects: &[Sample]) -> f64 {
    let rows = variate_rows(&canonical.pairs[..canonical.pairs.len().min(PAIRS)]);
    let areas = transects.iter().map(|sample| Transects::new(sample, sample.scores(mean, &rows)).area());
    let fewest = (canonical.ranks.0 + canonical.ranks.1 + 2) as f64;
    (n as f64 / areas.product::<f64>().sqrt()).round().max(fewest).min(n as f64)
}

/// Variates laid out line by line, with NaN in the gaps.
struct Transects {
    length: usize,
    variates: Vec<Vec<f32>>,
}

impl Transects {
    fn new(sample: &Sample, scores: Vec<Vec<f64>>) -> Self {
        let (image, by_rows) = (sample.pattern.image, sample.pattern.shape == Shape::Rows);
        let (y, x) = (|place: usize| place / image.width, |place: usize| place % image.width);
        let at: Vec<_> = sample.places.iter().map(|&p| if by_rows { (y(p), x(p)) } else { (x(p), y(p)) }).collect();
        let mut lines: Vec<usize> = at.iter().map(|at| at.0).collect();
        lines.sort_unstable();
        lines.dedup();
        let first = at.iter().map(|at| at.1).min().unwrap_or(0);
        let length = at.iter().map(|at| at.1 - first + 1).max().unwrap_or(1);
        let cells: Vec<usize> =
            at.iter().map(|at| lines.partition_point(|&l| l < at.0) * length + at.1 - first).collect();
        let lay_out = |scores: Vec<f64>| {
            let mut variate = vec![f32::NAN; lines.len() * length];
            cells.iter().zip(scores).for_each(|(&cell, score)| variate[cell] = score as f32);
            variate
        };
        Self { length, variates: scores.into_iter().map(lay_out).collect() }
    }

    /// `None` where a mask leaves no two pixels this far apart.
    fn autocorrelation(&self, variate: &[f32], lag: usize) -> Option<f64> {
        let (mut products, mut squares) = (0.0, 0.0);
        for line in variate.chunks(self.length) {
            for (a, b) in line.iter().zip(&line[lag..]).filter(|(a, b)| !(*a + *b).is_nan()) {
                products += f64::from(a * b);
                squares += f64::from(a * a + b * b);
            }
        }
        (squares > 0.0).then(|| 2.0 * products / squares)
    }

    /// A, as if the texture along these lines held in every direction: the larger of that for the first pair
    /// and that for the average pair.
    fn area(&self) -> f64 {
        let (mut areas, mut alive) = ([1.0; 2], [true; 2]);
        let mut lag = 1;
        while lag <= self.length / 2 && alive.contains(&true) {
            // Longer lags are measured more sparsely; each stands for a ring of `width`.
            let width = (lag / 3).max(1);
            let middle = (lag + width / 2).min(self.length - 1);
            let all: Option<Vec<f64>> = self.variates.iter().map(|v| self.autocorrelation(v, middle)).collect();
            if let Some(all) = all {
                let (u, v) = all.split_at(all.len() / 2);
                let average = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
                for (which, (u, v)) in [(u[0], v[0]), (average(u), average(v))].into_iter().enumerate() {
                    alive[which] &= u > 0.0 && v > 0.0;
                    areas[which] += if alive[which] { TAU * (middle * width) as f64 * u * v } else { 0.0 };
                }
            }
            lag += width;
        }
        areas[0].max(areas[1])
    }
}
