//! Solving for the pairs of combinations of two sets of bands that correlate most.

use std::ops::Range;

use faer::Mat;

use super::percentiles::Percentiles;
use super::statistics::{Statistics, no_convergence, orientation, rows_of, scaled};
use crate::error::{Result, refuse};
use crate::model::Pair;

pub struct Canonical {
    /// Strongest first, with no tests yet.
    pub pairs: Vec<Pair>,
    /// The ranks of the x and the y set.
    pub ranks: (usize, usize),
}

/// Relates the first `x_count` bands to the rest: one SVD of the covariance between the two whitened sets.
pub fn solve(statistics: &Statistics, x_count: usize) -> Result<Canonical> {
    let (x, y) = (0..x_count, x_count..statistics.bands());
    let (white_x, white_y) = (statistics.whitening(x.clone())?, statistics.whitening(y.clone())?);
    let ranks = (white_x.nrows(), white_y.nrows());
    if ranks.0.min(ranks.1) == 0 {
        refuse!("one of the two sets does not vary");
    }
    let svd = statistics.between(white_x.as_ref(), white_y.as_ref()).thin_svd().map_err(no_convergence)?;
    let us = Variate::all(statistics, x, svd.U().transpose() * &white_x);
    let vs = Variate::all(statistics, y, svd.V().transpose() * &white_y);

    let mut pairs = Vec::new();
    for (k, (u, v)) in us.into_iter().zip(vs).enumerate() {
        let df = (ranks.0 - k) * (ranks.1 - k);
        pairs.push(pair(&u, &v, svd.S()[k].clamp(0.0, 1.0), df));
    }
    let mut wilks = 1.0;
    for pair in pairs.iter_mut().rev() {
        wilks *= 1.0 - pair.squared_correlation;
        pair.wilks = wilks;
    }
    Ok(Canonical { pairs, ranks })
}

/// A combination of one set's bands that has variance 1. Its sign is still open.
struct Variate {
    coefficients: Vec<f64>,
    /// The coefficients of the bands once each has variance 1.
    standardized: Vec<f64>,
    /// With each of its own bands.
    correlations: Vec<f64>,
}

impl Variate {
    /// One for each row of `weights`.
    fn all(statistics: &Statistics, bands: Range<usize>, weights: Mat<f64>) -> Vec<Self> {
        let correlations = statistics.correlations(weights.as_ref(), bands.clone());
        let deviations = statistics.deviations(bands);
        let variate = |(coefficients, correlations): (Vec<f64>, Vec<f64>)| {
            let standardized =
                coefficients.iter().zip(&deviations).map(|(weight, deviation)| weight * deviation).collect();
            Self { coefficients, standardized, correlations }
        };
        rows_of(weights.as_ref()).into_iter().zip(correlations).map(variate).collect()
    }

    /// The share of its own set's standardised variance that it explains.
    fn explained(&self) -> f64 {
        self.correlations.iter().map(|r| r * r).sum::<f64>() / self.correlations.len() as f64
    }
}

/// The pair of two variates whose correlation is `r`.
fn pair(u: &Variate, v: &Variate, r: f64, df: usize) -> Pair {
    let sign = orientation(&u.standardized, &u.correlations);
    let stretch = Percentiles::default().of_normal(1.0);
    Pair {
        correlation: r,
        squared_correlation: r * r,
        x_coefficients: scaled(&u.coefficients, sign),
        y_coefficients: scaled(&v.coefficients, sign),
        x_standardized: scaled(&u.standardized, sign),
        y_standardized: scaled(&v.standardized, sign),
        x_correlations: scaled(&u.correlations, sign),
        y_correlations: scaled(&v.correlations, sign),
        x_cross_correlations: scaled(&u.correlations, sign * r),
        y_cross_correlations: scaled(&v.correlations, sign * r),
        x_redundancy: r * r * u.explained(),
        y_redundancy: r * r * v.explained(),
        x_stretch: stretch,
        y_stretch: stretch,
        df,
        ..Pair::default()
    }
}

/// Rows over all the bands that give U1..Uk and then V1..Vk.
pub fn variate_rows(pairs: &[Pair]) -> Vec<Vec<f64>> {
    let u = pairs.iter().map(|pair| combined(pair, 1.0, 0.0));
    u.chain(pairs.iter().map(|pair| combined(pair, 0.0, 1.0))).collect()
}

/// The row over all the bands that gives `u * U + v * V`.
pub fn combined(pair: &Pair, u: f64, v: f64) -> Vec<f64> {
    [scaled(&pair.x_coefficients, u), scaled(&pair.y_coefficients, v)].concat()
}
