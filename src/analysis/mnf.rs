//! Minimum noise fraction.

use faer::MatRef;

use super::pca::ranked;
use super::statistics::{Axes, Statistics, rows_of, scaled};
use crate::error::Result;
use crate::model::Component;

/// Solves S v = l N v with v'N v = 1. It whitens S rather than N, so a band with no noise keeps its signal.
pub fn components(statistics: &Statistics, noise: MatRef<f64>) -> Result<Vec<Component>> {
    let all = 0..statistics.bands();
    let whitening = statistics.whitening(all.clone())?;
    let fractions = Axes::of((&whitening * noise * whitening.transpose()).as_ref())?;
    let weights = fractions.vectors.reverse_cols().transpose() * &whitening;
    let variances = fractions.variances.iter().rev().map(|fraction| fraction.max(1e-12).recip());
    let axes = variances.zip(statistics.correlations(weights.as_ref(), all)).zip(rows_of(weights.as_ref()));
    let axes = axes.map(|((variance, correlations), unit)| (variance, correlations, scaled(&unit, variance.sqrt())));
    let mut components = ranked("MNF", axes.collect());
    for component in &mut components {
        component.snr = Some(component.variance - 1.0);
        component.autocorrelation = Some(1.0 - component.variance.recip());
    }
    Ok(components)
}
