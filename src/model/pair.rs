//! The parts that the solutions of two sets of bands are made of.

use serde::{Deserialize, Serialize};

/// A pair of canonical variates, U of the x set and V of the y set. Figures that need a count are `None` without one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pair {
    /// The correlation r of U and V.
    pub correlation: f64,
    /// r squared.
    pub squared_correlation: f64,
    /// Lawley's less biased estimate of r.
    pub adjusted_correlation: Option<f64>,
    /// The approximate standard error of r.
    pub standard_error: Option<f64>,
    /// U's weights in raw units; U has variance 1.
    pub x_coefficients: Vec<f64>,
    /// V's weights in raw units; V has variance 1.
    pub y_coefficients: Vec<f64>,
    /// U's weights on standardised variables.
    pub x_standardized: Vec<f64>,
    /// V's weights on standardised variables.
    pub y_standardized: Vec<f64>,
    /// Each x variable's correlation with U.
    pub x_correlations: Vec<f64>,
    /// Each y variable's correlation with V.
    pub y_correlations: Vec<f64>,
    /// Each x variable's correlation with V.
    pub x_cross_correlations: Vec<f64>,
    /// Each y variable's correlation with U.
    pub y_cross_correlations: Vec<f64>,
    /// The share of the standardised x variables' variance that V explains.
    pub x_redundancy: f64,
    /// The share of the standardised y variables' variance that U explains.
    pub y_redundancy: f64,
    /// The values of U drawn as black and white.
    pub x_stretch: [f64; 2],
    /// The values of V drawn as black and white.
    pub y_stretch: [f64; 2],
    /// In `change` and `normalize`, the variance of U - V on unchanged ground, which the statistic divides by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mad_variance: Option<f64>,
    /// Wilks' lambda, for the test that this pair and all later ones are zero.
    pub wilks: f64,
    /// Bartlett's chi-square for that test.
    pub chi_square: Option<f64>,
    /// Its degrees of freedom, and those of the numerator of Rao's F.
    pub df: usize,
    /// Its upper tail.
    pub p_value: Option<f64>,
    /// Rao's F for the same test.
    pub rao_f: Option<f64>,
    /// The degrees of freedom of its denominator.
    pub rao_df: Option<f64>,
    /// Its upper tail.
    pub rao_p_value: Option<f64>,
}

/// The tests that all canonical correlations are zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tests {
    /// Wilks' lambda.
    pub wilks: OverallTest,
    /// Pillai's trace.
    pub pillai: OverallTest,
    /// The Hotelling-Lawley trace.
    pub hotelling_lawley: OverallTest,
    /// Roy's greatest root. Its F is an upper bound.
    pub roy: OverallTest,
    /// The level of the sequential tests.
    pub significance: f64,
    /// How many leading pairs pass Bartlett's test at that level.
    pub significant_pairs: Option<usize>,
}

/// A multivariate statistic and its F approximation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OverallTest {
    /// The statistic; `None` where a correlation of 1 makes it infinite.
    pub value: Option<f64>,
    /// The approximate F.
    pub f: Option<f64>,
    /// Its two degrees of freedom.
    pub df: Option<[f64; 2]>,
    /// Its upper tail.
    pub p_value: Option<f64>,
}

/// How the unchanged ground of two dates was fitted, the statistic Z that follows, and what a map of it flags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The correlation of the first pair in one half of the unchanged ground, when it is fitted to the other half.
    #[serde(default)]
    pub agreement: Option<f64>,
    /// The pixels of that ground that the fit rests on.
    pub unchanged_pixels: Option<u64>,
    /// How much each pair's squared, standardised U - V counts in Z.
    #[serde(default)]
    pub weights: Vec<f64>,
    /// The most false alarms on Gaussian noise, as a share of the pixels.
    pub significance: f64,
    /// The smoothed Z above which a pixel is flagged.
    #[serde(default)]
    pub limit: f64,
    /// A pixel whose own sqrt(Z) is this many times the limit's is flagged whatever lies around it, and lends no more.
    #[serde(default)]
    pub overwhelming: f64,
    /// The stored values of an area that is flat and equal in both dates, such as saturation. Its statistic is 0.
    pub flat: Option<Vec<f64>>,
    /// The fewest pixels of a patch in the change map, if smaller ones were removed.
    #[serde(default)]
    pub min_area: Option<usize>,
    /// Pixels flagged in the change map.
    pub changed_pixels: Option<u64>,
    /// Their share of the valid pixels.
    pub changed_percent: Option<f64>,
    /// Their area in square kilometres, where the grid has a known scale.
    pub changed_km2: Option<f64>,
}

/// One band's normalisation: `reference = slope * target + intercept`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    /// The gain.
    pub slope: f64,
    /// The offset.
    pub intercept: f64,
    /// The correlation of the two dates on the unchanged pixels.
    pub correlation: f64,
    /// The root mean square difference that is left on them, in the reference's units.
    pub rmse: f64,
}

impl Pair {
    /// The first way in which some pairs do not fit sets of these sizes.
    pub(crate) fn flaw(pairs: &[Self], x_count: usize, y_count: usize) -> Option<&'static str> {
        if !(1..=x_count.min(y_count)).contains(&pairs.len()) {
            return Some("the pairs are missing");
        }
        for pair in pairs {
            let x = [&pair.x_coefficients, &pair.x_standardized, &pair.x_correlations, &pair.x_cross_correlations];
            let y = [&pair.y_coefficients, &pair.y_standardized, &pair.y_correlations, &pair.y_cross_correlations];
            if x.iter().any(|list| list.len() != x_count) || y.iter().any(|list| list.len() != y_count) {
                return Some("a pair does not have one coefficient per band");
            }
            if !(0.0..=1.0).contains(&pair.correlation) {
                return Some("a correlation is not within 0 to 1");
            }
            if pair.x_stretch[0] > pair.x_stretch[1] || pair.y_stretch[0] > pair.y_stretch[1] {
                return Some("a pair has a reversed stretch");
            }
        }
        None
    }
}
