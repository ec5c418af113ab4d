//! Minimum noise fraction.

use faer::Mat;

use super::pca::{Direction, named};
use super::statistics::{PrincipalAxes, Statistics, rows_of, scaled};
use crate::error::Result;
use crate::model::Component;

/// A component with no noise at all is given this share of it, so that its variance stays finite.
const LEAST_NOISE_FRACTION: f64 = 1e-12;

/// Solves S v = l N v with v'N v = 1. It whitens S rather than N, so a band with no noise keeps its signal.
pub fn components(statistics: &Statistics, noise: Mat<f64>, prefix: &str) -> Result<Vec<Component>> {
    let all = 0..statistics.bands();
    let whitening = statistics.whitening(all.clone())?;
    let whitened_noise = &whitening * noise * whitening.transpose();
    let PrincipalAxes { variances: fractions, vectors } = PrincipalAxes::of(whitened_noise.as_ref())?;
    // The least noisy comes first. Each of these rows has variance 1.
    let weights = vectors.reverse_cols().transpose() * &whitening;
    drop((whitened_noise, vectors, whitening));

    let correlations = statistics.correlations(weights.as_ref(), all);
    let mut directions = Vec::new();
    for ((fraction, unit), correlations) in fractions.iter().rev().zip(rows_of(weights.as_ref())).zip(correlations) {
        let variance = fraction.max(LEAST_NOISE_FRACTION).recip();
        directions.push(Direction { variance, coefficients: scaled(&unit, variance.sqrt()), correlations });
    }
    let mut components = named(prefix, directions);
    for component in &mut components {
        component.snr = Some(component.variance - 1.0);
        component.autocorrelation = Some(1.0 - component.variance.recip());
    }
    Ok(components)
}
