//! Tests of canonical correlations: of each pair with all later ones, and of all pairs at once.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use super::cca::Canonical;
use crate::model::{OverallTest, Pair, Tests};

/// Past this many degrees of freedom in its denominator, F is a chi-square, which is summed more exactly.
const ENDLESS_DF: f64 = 1e6;
/// Enough halvings to narrow any range to a double's last digit.
const BISECTIONS: usize = 80;

/// Adding zero turns -0 into 0.
fn finite(value: f64) -> Option<f64> {
    Some(value + 0.0).filter(|value| value.is_finite())
}

/// The chance that a chi-square variable exceeds `value`.
pub fn chi_square_tail(value: f64, df: f64) -> f64 {
    ChiSquared::new(df).expect("at least one degree of freedom").sf(value)
}

/// The value whose [`chi_square_tail`] is `tail`. Bisection keeps its digits where `1 - tail` would lose them.
pub fn chi_square_limit(tail: f64, df: f64) -> f64 {
    // The tail beyond this upper end is smaller than any double.
    let (mut low, mut high) = (0.0, 3.0 * df + 2000.0);
    for _ in 0..BISECTIONS {
        let middle = 0.5 * (low + high);
        if chi_square_tail(middle, df) > tail {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

fn f_test(value: f64, f: f64, df: [f64; 2]) -> OverallTest {
    match FisherSnedecor::new(df[0], df[1]) {
        Ok(distribution) if f >= 0.0 => {
            let tail = if df[1] > ENDLESS_DF { chi_square_tail(f * df[0], df[0]) } else { distribution.sf(f) };
            OverallTest { value: finite(value), f: finite(f), df: Some(df), p_value: Some(tail) }
        }
        _ => OverallTest { value: finite(value), ..OverallTest::default() },
    }
}

/// Fills in each pair's tests for `n` independent observations, and returns the overall ones.
pub fn test(canonical: &mut Canonical, n: Option<f64>, significance: f64) -> Tests {
    let (p, q) = (canonical.ranks.0 as f64, canonical.ranks.1 as f64);
    // With no more observations than variables some correlation is 1 by construction. NaN leaves each test undefined.
    let n = n.filter(|&n| n > p + q).unwrap_or(f64::NAN);
    let squares = canonical.pairs.iter().map(|pair| pair.squared_correlation).collect();
    let problem = Problem { n, p, q, squares };

    for (k, pair) in canonical.pairs.iter_mut().enumerate() {
        problem.test_from(k, pair);
    }
    let is_significant = |pair: &&Pair| pair.p_value.is_some_and(|p_value| p_value < significance);
    let significant_pairs = canonical.pairs.iter().take_while(is_significant).count();
    Tests {
        wilks: problem.rao(0, &canonical.pairs[0]),
        pillai: problem.pillai(),
        hotelling_lawley: problem.hotelling_lawley(),
        roy: problem.roy(),
        significance,
        significant_pairs: (problem.bartlett_factor() > 0.0).then_some(significant_pairs),
    }
}

/// What the tests depend on, under the letters that textbooks use.
struct Problem {
    /// Independent observations.
    n: f64,
    /// The ranks of the two sets.
    p: f64,
    q: f64,
    /// The squared canonical correlations.
    squares: Vec<f64>,
}

impl Problem {
    /// Fills in the figures of pair `k`, counted from 0.
    fn test_from(&self, k: usize, pair: &mut Pair) {
        let chi_square = -self.bartlett_factor() * self.log_wilks(k);
        pair.chi_square = finite(chi_square);
        pair.p_value = (self.bartlett_factor() > 0.0).then(|| chi_square_tail(chi_square, pair.df as f64));

        let rao = self.rao(k, pair);
        pair.rao_f = rao.f;
        pair.rao_df = rao.df.map(|[_, denominator]| denominator);
        pair.rao_p_value = rao.p_value;

        // Lawley's expansion fails near ties and near zero.
        let adjusted = pair.correlation - self.lawley_bias(k, pair.correlation);
        pair.adjusted_correlation = finite(adjusted).filter(|adjusted| adjusted.abs() <= 1.0);
        pair.standard_error = finite((1.0 - self.squares[k]) / (self.n - 1.0).sqrt());
    }

    fn bartlett_factor(&self) -> f64 {
        self.n - (self.p + self.q + 3.0) / 2.0
    }

    /// The logarithm of Wilks' lambda for pair `k` and all later ones.
    fn log_wilks(&self, k: usize) -> f64 {
        self.squares[k..].iter().map(|square| (-square).ln_1p()).sum()
    }

    /// Rao's F approximation to Wilks' lambda.
    fn rao(&self, k: usize, pair: &Pair) -> OverallTest {
        let (p, q, df) = (self.p - k as f64, self.q - k as f64, pair.df as f64);
        let t = if p.min(q) == 1.0 { 1.0 } else { ((df * df - 4.0) / (p * p + q * q - 5.0)).sqrt() };
        let denominator_df = self.bartlett_factor() * t - df / 2.0 + 1.0;
        let f = (-self.log_wilks(k) / t).exp_m1() * denominator_df / df;
        f_test(pair.wilks, f, [df, denominator_df])
    }

    /// How much the sample's correlation `r` of pair `k` is expected to exceed the true one.
    fn lawley_bias(&self, k: usize, r: f64) -> f64 {
        let own = self.squares[k];
        let others = self.squares.iter().enumerate().filter(|(index, _)| *index != k);
        let pull: f64 = others.map(|(_, other)| other / (own - other)).sum();
        (1.0 - own) / (2.0 * (self.n - 1.0) * r) * (self.p + self.q - 2.0 - own + 2.0 * (1.0 - own) * pull)
    }

    fn pillai(&self) -> OverallTest {
        let Self { n, p, q, .. } = *self;
        let trace: f64 = self.squares.iter().sum();
        let df = p.min(q) * (n - 1.0 - p.max(q));
        f_test(trace, trace / (p.min(q) - trace) * df / (p * q), [p * q, df])
    }

    fn hotelling_lawley(&self) -> OverallTest {
        let Self { n, p, q, .. } = *self;
        let trace: f64 = self.squares.iter().map(|square| square / (1.0 - square)).sum();
        let df = p.min(q) * (n - p - q - 2.0) + 2.0;
        f_test(trace, trace * df / (p.min(q) * p * q), [p * q, df])
    }

    fn roy(&self) -> OverallTest {
        let (root, larger) = (self.squares[0] / (1.0 - self.squares[0]), self.p.max(self.q));
        let df = self.n - 1.0 - larger;
        f_test(root, root * df / larger, [larger, df])
    }
}
