//! Tests of canonical correlations.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use super::cca::Canonical;
use crate::model::{OverallTest, Tests};

fn finite(value: f64) -> Option<f64> {
    Some(value + 0.0).filter(|value| value.is_finite())
}

/// The chance that a chi-square variable exceeds `value`.
pub fn chi_square_tail(value: f64, df: f64) -> f64 {
    ChiSquared::new(df).expect("at least one degree of freedom").sf(value)
}

/// The value whose [`chi_square_tail`] is `tail`. Bisection keeps its digits where `1 - tail` would lose them.
pub fn chi_square_limit(tail: f64, df: f64) -> f64 {
    let (mut low, mut high) = (0.0, 3.0 * df + 2000.0);
    for _ in 0..80 {
        let middle = 0.5 * (low + high);
        *(if chi_square_tail(middle, df) > tail { &mut low } else { &mut high }) = middle;
    }
    high
}

fn f_test(value: f64, f: f64, df: [f64; 2]) -> OverallTest {
    match FisherSnedecor::new(df[0], df[1]) {
        Ok(distribution) if f >= 0.0 => {
            // With very many observations the F distribution is a chi-square, which is summed more exactly.
            let tail = if df[1] > 1e6 { chi_square_tail(f * df[0], df[0]) } else { distribution.sf(f) };
            OverallTest { value: finite(value), f: finite(f), df: Some(df), p_value: Some(tail) }
        }
        _ => OverallTest { value: finite(value), ..OverallTest::default() },
    }
}

/// Fills in each pair's tests for `n` independent observations, and returns the overall ones.
pub fn test(canonical: &mut Canonical, n: Option<f64>, significance: f64) -> Tests {
    let (p, q) = (canonical.ranks.0 as f64, canonical.ranks.1 as f64);
    let squares: Vec<f64> = canonical.pairs.iter().map(|pair| pair.squared_correlation).collect();
    // With no more observations than variables some correlation is 1 by construction. NaN leaves each test undefined.
    let n = n.filter(|&n| n > p + q).unwrap_or(f64::NAN);
    let w = n - (p + q + 3.0) / 2.0;
    let mut wilks = OverallTest::default();
    for (k, pair) in canonical.pairs.iter_mut().enumerate().rev() {
        let (r, r2, df) = (pair.correlation, squares[k], pair.df as f64);
        let log_wilks: f64 = squares[k..].iter().map(|r2| (-r2).ln_1p()).sum();
        pair.chi_square = finite(-w * log_wilks);
        pair.p_value = (w > 0.0).then(|| chi_square_tail(-w * log_wilks, df));

        let (rows, columns) = (p - k as f64, q - k as f64);
        let t = if rows.min(columns) == 1.0 {
            1.0
        } else {
            ((df * df - 4.0) / (rows * rows + columns * columns - 5.0)).sqrt()
        };
        let d = w * t - df / 2.0 + 1.0;
        wilks = f_test(pair.wilks, (-log_wilks / t).exp_m1() * d / df, [df, d]);
        (pair.rao_f, pair.rao_df, pair.rao_p_value) = (wilks.f, wilks.df.map(|df| df[1]), wilks.p_value);

        let others: f64 = squares.iter().enumerate().filter(|other| other.0 != k).map(|(_, s2)| s2 / (r2 - s2)).sum();
        let bias = (1.0 - r2) / (2.0 * (n - 1.0) * r) * (p + q - 2.0 - r2 + 2.0 * (1.0 - r2) * others);
        // Lawley's expansion fails near ties and near zero.
        pair.adjusted_correlation = finite(r - bias).filter(|adjusted| adjusted.abs() <= 1.0);
        pair.standard_error = finite((1.0 - r2) / (n - 1.0).sqrt());
    }

    let (s, larger) = (p.min(q), p.max(q));
    let pillai: f64 = squares.iter().sum();
    let roots: Vec<f64> = squares.iter().map(|r2| r2 / (1.0 - r2)).collect();
    let trace: f64 = roots.iter().sum();
    let (pillai_df, trace_df, roy_df) = (s * (n - 1.0 - larger), s * (n - p - q - 2.0) + 2.0, n - 1.0 - larger);
    let passes = canonical.pairs.iter().take_while(|pair| pair.p_value.is_some_and(|p| p < significance));
    Tests {
        wilks,
        pillai: f_test(pillai, pillai / (s - pillai) * pillai_df / (p * q), [p * q, pillai_df]),
        hotelling_lawley: f_test(trace, trace * trace_df / (s * p * q), [p * q, trace_df]),
        roy: f_test(roots[0], roots[0] * roy_df / larger, [larger, roy_df]),
        significance,
        significant_pairs: (w > 0.0).then(|| passes.count()),
    }
}
