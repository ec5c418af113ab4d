//! The part of a model that does not depend on its method.

use super::{Band, ReadSettings, Run};
use crate::analysis::statistics::{Statistics, matrix_of};

/// A model without its solution, which is given this to describe itself with. The fields are the model's.
#[derive(Clone, Copy)]
pub struct ModelView<'a> {
    pub n: Option<u64>,
    pub bands: &'a [Band],
    pub x_count: Option<usize>,
    pub standardized: bool,
    pub covariance: &'a [Vec<f64>],
    pub reading: &'a ReadSettings,
    pub run: &'a Run,
}

impl<'a> ModelView<'a> {
    pub fn mean(self) -> Vec<f64> {
        self.bands.iter().map(|band| band.mean.unwrap_or(0.0)).collect()
    }

    /// False for a model of a matrix.
    pub fn has_means(self) -> bool {
        self.bands.iter().all(|band| band.mean.is_some())
    }

    pub fn sets(self) -> (&'a [Band], &'a [Band]) {
        self.bands.split_at(self.x_count.unwrap_or(self.bands.len()))
    }

    pub fn statistics(self) -> Statistics {
        Statistics::new(self.n, matrix_of(self.covariance), self.mean())
    }

    /// What each band is multiplied by before coefficients apply to it.
    pub fn gains(self) -> Vec<f64> {
        let gain =
            |band: &Band| if self.standardized && band.variance > 0.0 { band.variance.sqrt().recip() } else { 1.0 };
        self.bands.iter().map(gain).collect()
    }
}
