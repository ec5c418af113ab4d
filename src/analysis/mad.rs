//! Multivariate alteration detection: the differences U - V of canonical variates, and the statistic Z made of them.

use super::cca::combined;
use super::significance::chi_square_limit;
use crate::model::Pair;

/// Equal scenes have to divide by something.
const LEAST_VARIANCE: f64 = 1e-12;
/// The weight of a pair that hardly correlates. Change there counts a quarter as much, so a stark one is still found.
const LEAST_WEIGHT: f64 = 1.0 / 16.0;
/// Smoothing averages at least this many independent pixels, even where resampling has blurred the noise by a pixel.
const INDEPENDENT_NEIGHBOURS: f64 = 2.0;
/// Unchanged real ground has far longer tails than Gaussian noise, and more bands do not shorten them.
/// So the limit never counts on more degrees of freedom than this.
const MOST_DEGREES_OF_FREEDOM: f64 = 5.0;

/// The variance that rounding to the bands' `steps` adds to a pair's U - V.
pub fn rounding_variance(pair: &Pair, steps: &[f64]) -> f64 {
    let weights = combined(pair, 1.0, 1.0);
    let variance: f64 = weights.iter().zip(steps).map(|(weight, step)| (weight * step).powi(2) / 12.0).sum();
    variance.max(LEAST_VARIANCE)
}

/// Sets the variance of U - V on unchanged ground, of which the pixels that were fitted show the share `shown`.
/// It is no less than what rounding adds, or the fit would close in on the pixels that happen to round alike.
pub fn set_variances(pairs: &mut [Pair], shown: f64, steps: &[f64]) {
    for pair in pairs {
        let variance = 2.0 * (1.0 - pair.correlation) / shown;
        pair.mad_variance = Some(variance.max(rounding_variance(pair, steps)));
    }
}

pub fn variance(pair: &Pair) -> f64 {
    pair.mad_variance.unwrap_or(f64::INFINITY)
}

/// How much each pair counts in Z. The weights have a mean of 1.
///
/// A pair that correlates weakly holds haze, season and noise more than ground. So each standardised difference is
/// multiplied by r squared, the share of its variates that the dates have in common.
pub fn weights(pairs: &[Pair]) -> Vec<f64> {
    let weight = |pair: &Pair| (pair.squared_correlation / pairs[0].squared_correlation).powi(2).max(LEAST_WEIGHT);
    let mean = pairs.iter().map(weight).sum::<f64>() / pairs.len() as f64;
    pairs.iter().map(|pair| weight(pair) / mean).collect()
}

/// The Z that unchanged ground, once smoothed, passes with a chance of at most `significance`.
pub fn limit(weights: &[f64], significance: f64) -> f64 {
    // A weighted sum of chi-squares is close to one scaled chi-square with the same mean and variance (Satterthwaite).
    let mean: f64 = weights.iter().sum();
    let of_one_pixel = mean * mean / weights.iter().map(|weight| weight * weight).sum::<f64>();
    let degrees = (INDEPENDENT_NEIGHBOURS * of_one_pixel).min(MOST_DEGREES_OF_FREEDOM);
    mean * chi_square_limit(significance, degrees) / degrees
}

/// Rows that give the MAD variates U - V.
pub fn variate_rows(pairs: &[Pair]) -> Vec<Vec<f64>> {
    pairs.iter().map(|pair| combined(pair, 1.0, -1.0)).collect()
}

/// Rows whose sum of squares is Z.
pub fn statistic_rows(pairs: &[Pair], weights: &[f64]) -> Vec<Vec<f64>> {
    let row = |(pair, weight): (&Pair, &f64)| {
        let gain = (variance(pair).recip() * weight).sqrt();
        combined(pair, gain, -gain)
    };
    pairs.iter().zip(weights).map(row).collect()
}
