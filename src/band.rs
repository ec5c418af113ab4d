//! What is known of a band, whether it comes from a file, an array or a table.

use serde::{Deserialize, Serialize};

/// A band of a raster or a column of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Band {
    /// Unique within a model.
    pub name: String,
    /// The raster that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its place in that file, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub band: Option<usize>,
    /// The band number that it carries, such as `B8A`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<String>,
    /// Which of the stacked scenes with that band number it belongs to, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<usize>,
    /// Its place among all the layers given, from 1, before any was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
    /// In nanometres.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wavelength: Option<f64>,
    /// In a file of scores, tells which model's weights made them.
    #[serde(skip)]
    pub(crate) signature: Option<String>,
    /// `None` for a matrix.
    pub mean: Option<f64>,
    /// With divisor n - 1.
    pub variance: f64,
    /// Its share of the total variance that was analysed.
    pub variance_percent: f64,
}

impl Band {
    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// A name short enough for a table. ENVI's long descriptions differ only in their middle.
    pub(crate) fn label(&self, most: usize) -> String {
        match (self.band, self.wavelength) {
            (Some(band), Some(length)) if self.name.chars().count() > most => {
                format!("{}{band} ({length:.0} nm)", if most < 20 { "" } else { "band " })
            }
            _ => crate::words::shortened(&self.name, most),
        }
    }

    pub(crate) fn skipped(&self, reason: impl Into<String>) -> Skipped {
        Skipped { name: self.name.clone(), file: self.file.clone(), band: self.band, reason: reason.into() }
    }
}

/// A layer, file or column that was left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Its name.
    pub name: String,
    /// The raster that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its place in that file, from 1. `None` for a whole file that is no raster.
    #[serde(default)]
    pub band: Option<usize>,
    /// Why it was left out.
    pub reason: String,
}
