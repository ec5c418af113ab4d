//! Iteratively reweighted multivariate alteration detection.

use statrs::function::beta::beta_reg;

use super::accumulate::Accumulator;
use super::affine::{Affine, Workspace};
use super::cca::combined;

use super::significance::{chi_square_limit, chi_square_tail};
use crate::chunk::Chunk;
use crate::kernel;
use crate::model::Pair;
use crate::number::Units;

/// Rounds after which the search ends, converged or not.
pub const MOST_ROUNDS: usize = 50;

/// Sets the variance of U - V on unchanged ground. It is no less than what rounding to the bands' `steps` adds,
/// or the weights would close in on the pixels that happen to round alike. Equal scenes divide by something too.
pub fn set_variances(pairs: &mut [Pair], correction: f64, steps: &[f64]) {
    for pair in pairs {
        let rounding: f64 =
            combined(pair, 1.0, 1.0).iter().zip(steps).map(|(weight, step)| (weight * step).powi(2) / 12.0).sum();
        pair.mad_variance = Some(((2.0 * (1.0 - pair.correlation)).max(1e-12) / correction).max(rounding));
    }
}

fn variance(pair: &Pair) -> f64 {
    pair.mad_variance.unwrap_or(f64::INFINITY)
}

/// The weights trim the tails, so the weighted variances are too small by E[Z w(Z)] / (p E[w(Z)]).
/// E[w] is a half, and E[Z w] / p is the chance that a chi-square on p degrees of freedom exceeds one on p + 2.
pub fn correction(pairs: usize) -> f64 {
    let half = pairs as f64 / 2.0;
    2.0 * beta_reg(half + 1.0, half, 0.5)
}

/// Rows that give the MAD variates U - V.
pub fn variate_rows(pairs: &[Pair]) -> Vec<Vec<f64>> {
    pairs.iter().map(|pair| combined(pair, 1.0, -1.0)).collect()
}

/// Rows whose sum of squares is the statistic Z.
pub fn statistic_rows(pairs: &[Pair]) -> Vec<Vec<f64>> {
    let row = |pair| {
        let gain = variance(pair).recip().sqrt();
        combined(pair, gain, -gain)
    };
    pairs.iter().map(row).collect()
}

/// No correlation has moved by 0.001. Near 1 that says little about the variance of U - V, which must hold to 5% too.
pub fn has_converged(before: &[Pair], after: &[Pair]) -> bool {
    let settled = |(a, b): (&Pair, &Pair)| {
        (a.correlation - b.correlation).abs() < 0.001 && (variance(a) - variance(b)).abs() < 0.05 * variance(b)
    };
    before.len() == after.len() && before.iter().zip(after).all(settled)
}

/// How a pixel's Z becomes its weight.
enum Rule {
    /// The chi-square tail. Its square root is tabulated against sqrt(Z), in which it is smooth.
    Tail { roots: Vec<f64>, steps_per_unit: f64 },
    /// 1 up to a limit, and 0 beyond.
    Below(f64),
}

/// Weighs pixels by how unchanged they look.
pub struct Weighting {
    statistic: Affine,
    rule: Rule,
}

impl Weighting {
    const STEPS: usize = 2048;

    /// `rows` are from [`statistic_rows`].
    pub fn by_tail(mean: &[f64], rows: &[Vec<f64>], units: &[Units]) -> Self {
        let steps_per_unit = Self::STEPS as f64 / chi_square_limit(1e-30, rows.len() as f64).sqrt();
        let root = |step| chi_square_tail((step as f64 / steps_per_unit).powi(2), rows.len() as f64).sqrt();
        let roots = (0..Self::STEPS).map(root).chain([0.0; 2]).collect();
        Self { statistic: Affine::new(mean, rows, units), rule: Rule::Tail { roots, steps_per_unit } }
    }

    /// Keeps the pixels whose tail is above `probability`.
    pub fn unchanged_only(mean: &[f64], rows: &[Vec<f64>], units: &[Units], probability: f64) -> Self {
        Self {
            statistic: Affine::new(mean, rows, units),
            rule: Rule::Below(chi_square_limit(probability, rows.len() as f64)),
        }
    }

    pub fn workspace(&self) -> Workspace {
        self.statistic.workspace()
    }

    pub fn add(&self, chunk: &Chunk, accumulator: &mut Accumulator, workspace: &mut Workspace) {
        accumulator.add_weighted(chunk, &self.statistic.shift, |centred, weights| {
            kernel::sum_squares(self.statistic.of_centred(centred, workspace), 0..self.statistic.outputs(), weights);
            match &self.rule {
                Rule::Below(limit) => weights.iter_mut().for_each(|z| *z = f64::from(*z < *limit)),
                Rule::Tail { roots, steps_per_unit } => kernel::interpolate_at_roots(weights, roots, *steps_per_unit),
            }
        });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn correction_matches_the_integral() {
        for (pairs, expected) in [(1, 0.3634), (2, 0.5), (3, 0.5756), (6, 0.6875)] {
            assert!((super::correction(pairs) - expected).abs() < 5e-5);
        }
    }
}
