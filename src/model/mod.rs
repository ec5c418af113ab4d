//! The result of a method: plain data, saved as `model.json`.

mod json;
mod pairs;
mod record;

use serde::{Deserialize, Serialize};

pub use crate::band::{Band, Description, Fact, Quantity, Role, Skipped};
pub use pairs::{Change, Line, OverallTest, Pair, Tests};
pub use record::{Fill, ReadSettings, Run};
pub(crate) use record::{is_output_name, results_in};

/// The version of `model.json` that this release writes, and the latest that it reads.
pub const FORMAT: u32 = 1;

/// The analysis that made a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Principal components.
    #[default]
    Pca,
    /// Minimum noise fraction.
    Mnf,
    /// Decorrelation stretch.
    Stretch,
    /// RX anomaly detection.
    Anomaly,
    /// Canonical correlation.
    Cca,
    /// Change detection by iteratively reweighted MAD.
    Change,
    /// Relative radiometric normalisation.
    Normalize,
}

impl Method {
    /// The command's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pca => "pca",
            Self::Mnf => "mnf",
            Self::Stretch => "stretch",
            Self::Anomaly => "anomaly",
            Self::Cca => "cca",
            Self::Change => "change",
            Self::Normalize => "normalize",
        }
    }

    /// Whether the method relates two sets of bands, and so has pairs in place of components.
    pub fn has_two_sets(self) -> bool {
        matches!(self, Self::Cca | Self::Change | Self::Normalize)
    }
}

/// Statistics of a set of bands, and what a method solved from them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// The version of the file format.
    pub format: u32,
    /// The analysis.
    pub method: Method,
    /// If true, coefficients apply to bands divided by their standard deviations.
    pub standardized: bool,
    /// The files written, by their names inside the output folder.
    pub outputs: Vec<String>,
    /// Observations used. `None` for a matrix that came without a count.
    pub n: Option<u64>,
    /// What `n` is worth in tests, given that neighbouring pixels are alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effective_n: Option<f64>,
    /// The bands analysed. With two sets, the x bands come first.
    pub bands: Vec<Band>,
    /// How many of the bands form the x set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub x_count: Option<usize>,
    /// What was given but not analysed.
    pub skipped: Vec<Skipped>,
    /// The covariance matrix, with divisor n - 1. In `change` and `normalize`, that of the unchanged ground.
    pub covariance: Vec<Vec<f64>>,
    /// Components by decreasing variance; empty with two sets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<Component>,
    /// The red, green and blue of a decorrelation stretch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<Channel>,
    /// Canonical pairs by decreasing correlation; empty with one set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pairs: Vec<Pair>,
    /// The overall tests of a canonical correlation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Tests>,
    /// How the reweighting of `change` and `normalize` ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// One line per band in `normalize`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Line>,
    /// What is needed to read another scene the same way.
    #[serde(default)]
    pub reading: ReadSettings,
    /// An account of the run that wrote this model.
    #[serde(default)]
    pub run: Run,
    /// The file that it was loaded from, which a job that uses it must not replace.
    #[serde(skip)]
    pub(crate) source: Option<std::path::PathBuf>,
}

/// One principal component or noise fraction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Component {
    /// `PC1`, `MNF1` and so on.
    pub name: String,
    /// The eigenvalue; 0 for a null component.
    pub variance: f64,
    /// Its share of the sum of the eigenvalues.
    pub variance_percent: f64,
    /// The share of this and all earlier components.
    pub cumulative_percent: f64,
    /// Signal-to-noise ratio, for a noise fraction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snr: Option<f64>,
    /// Correlation of neighbouring pixels, for a noise fraction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub autocorrelation: Option<f64>,
    /// The scores drawn as black and white.
    pub stretch: [f64; 2],
    /// One weight per band.
    pub coefficients: Vec<f64>,
    /// Its correlation with each band.
    pub correlations: Vec<f64>,
}

/// One colour of a decorrelation stretch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Channel {
    /// One weight per band, in the bands' own units.
    pub coefficients: Vec<f64>,
    /// The values drawn as darkest and brightest.
    pub stretch: [f64; 2],
}

impl Model {
    /// Each band's mean; zeros for a matrix.
    pub fn mean(&self) -> Vec<f64> {
        self.bands.iter().map(|band| band.mean.unwrap_or(0.0)).collect()
    }

    /// The x bands and the y bands. With one set, all are x.
    pub fn sets(&self) -> (&[Band], &[Band]) {
        self.bands.split_at(self.x_count.unwrap_or(self.bands.len()))
    }
}
