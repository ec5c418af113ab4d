//! What a model records about its input and its run.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

/// Whether a plain file name is one that some command gives its results or their side files.
pub(crate) fn is_output_name(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let stems = r"(PC|MNF|U|V)\d+|scores|denoised|restored|stretched|anomaly|change|chi2|normalized|report";
        Regex::new(&format!(r"^({stems})(\.[A-Za-z0-9]+)+$")).expect("a valid pattern")
    });
    PATTERN.is_match(name)
}

/// The names of the files that a run left in a folder, by the model that is there.
pub(crate) fn results_in(folder: &std::path::Path) -> Vec<String> {
    #[derive(Deserialize)]
    struct Listing {
        outputs: Vec<String>,
    }
    let file = std::fs::File::open(folder.join("model.json")).ok().map(std::io::BufReader::new);
    let listing: Option<Listing> = file.and_then(|file| serde_json::from_reader(file).ok());
    listing.map(|listing| listing.outputs).unwrap_or_default()
}

/// The decisions about a scene that `apply` repeats on another, so that tiles join without seams.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReadSettings {
    /// How many layers each set of inputs had, before any was skipped.
    pub layers: Vec<usize>,
    /// The `--nodata` option, if it was given.
    pub nodata: Option<String>,
    /// Fill that the files did not declare.
    pub fill: Vec<Fill>,
    /// Whether an alpha band served as a mask.
    pub alpha_mask: bool,
}

/// A pixel is fill where all of these bands hold this value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fill {
    /// Indexes into the model's bands, from 0.
    pub bands: Vec<usize>,
    /// As stored, before any scale and offset.
    pub value: f64,
}

/// What one run read, decided and noticed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Run {
    /// `pca`, `apply` and so on.
    pub command: String,
    /// The release of pcimage.
    pub version: String,
    /// The files read, as seen from the output folder. A rerun knows its own results by them.
    pub inputs: Vec<String>,
    /// How many components or pairs were asked for.
    pub kept: usize,
    /// Pixels of the grid, or rows of the table.
    pub offered: Option<u64>,
    /// Those that counted.
    pub used: Option<u64>,
    /// The size, pixel size and coordinate system of a raster's grid.
    pub grid: Option<String>,
    /// The share of cloud and shadow, where a quality layer tells.
    pub cloud_percent: Option<f64>,
    /// One line for each decision about the input.
    pub decisions: Vec<String>,
    /// One line for each thing that deserves a second look.
    pub notes: Vec<String>,
}
