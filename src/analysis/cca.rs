//! Canonical correlation.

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
    let (a, b) = (svd.U().transpose() * &white_x, svd.V().transpose() * &white_y);
    let loadings = (statistics.correlations(a.as_ref(), x.clone()), statistics.correlations(b.as_ref(), y.clone()));
    let (a, b, deviations) =
        (rows_of(a.as_ref()), rows_of(b.as_ref()), (statistics.deviations(x), statistics.deviations(y)));

    let times = |values: &[f64], by: &[f64]| values.iter().zip(by).map(|(value, by)| value * by).collect::<Vec<_>>();
    let mean_square = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64;
    let mut pairs: Vec<Pair> = (0..a.len())
        .map(|k| {
            let r = svd.S()[k].clamp(0.0, 1.0);
            let sign = orientation(&times(&a[k], &deviations.0), &loadings.0[k]);
            let (x_coefficients, y_coefficients) = (scaled(&a[k], sign), scaled(&b[k], sign));
            Pair {
                correlation: r,
                squared_correlation: r * r,
                x_standardized: times(&x_coefficients, &deviations.0),
                y_standardized: times(&y_coefficients, &deviations.1),
                x_coefficients,
                y_coefficients,
                x_correlations: scaled(&loadings.0[k], sign),
                y_correlations: scaled(&loadings.1[k], sign),
                x_cross_correlations: scaled(&loadings.0[k], sign * r),
                y_cross_correlations: scaled(&loadings.1[k], sign * r),
                x_redundancy: r * r * mean_square(&loadings.0[k]),
                y_redundancy: r * r * mean_square(&loadings.1[k]),
                x_stretch: Percentiles::default().of_normal(1.0),
                y_stretch: Percentiles::default().of_normal(1.0),
                df: (ranks.0 - k) * (ranks.1 - k),
                ..Pair::default()
            }
        })
        .collect();
    let mut wilks = 1.0;
    for pair in pairs.iter_mut().rev() {
        wilks *= 1.0 - pair.squared_correlation;
        pair.wilks = wilks;
    }
    Ok(Canonical { pairs, ranks })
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
