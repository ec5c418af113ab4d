//! Relative radiometric normalisation.

use super::statistics::{Statistics, correlation};
use crate::error::{Result, refuse};
use crate::model::{Band, Line};

/// A pixel is unchanged when the tail of its statistic is above this.
pub const UNCHANGED_ABOVE: f64 = 0.05;
/// Below this, the two dates share less than half of a band's variance.
const LEAST_CORRELATION: f64 = std::f64::consts::FRAC_1_SQRT_2;

/// Refuses a fit that would rest on a handful of pixels, which the reweighting can find between any two scenes.
pub fn check_support(unchanged: u64, valid: u64, bands: usize) -> Result<()> {
    let needed = (valid / 20).clamp(30, 100_000).max(10 * bands as u64);
    if unchanged < needed {
        refuse!(
            "only {unchanged} of {valid} pixels look unchanged, and a fit needs {needed}; \
             check that both scenes show the same ground, or pick stable ground with --mask"
        );
    }
    Ok(())
}

/// Each band's major-axis regression of the reference (second half of the bands) on the target (first half).
pub fn lines(unchanged: &Statistics, target: &[Band]) -> Result<Vec<Line>> {
    let line = |(x, band): (usize, &Band)| {
        let y = x + target.len();
        let (sxx, syy, sxy) = (unchanged.variance(x), unchanged.variance(y), unchanged.covariance[(x, y)]);
        let r = correlation(sxy, (sxx * syy).sqrt());
        if r < LEAST_CORRELATION {
            refuse!(
                "the fit of {} cannot be trusted: on the unchanged pixels the two dates correlate at only {r:.2}; \
                 check that the bands correspond, or leave it out with --exclude",
                band.name
            );
        }
        // Two forms of one root, each free of cancellation on its side.
        let (gap, length) = (syy - sxx, (syy - sxx).hypot(2.0 * sxy));
        let slope = if gap >= 0.0 { (gap + length) / (2.0 * sxy) } else { 2.0 * sxy / (length - gap) };
        let rmse = (syy - 2.0 * slope * sxy + slope * slope * sxx).max(0.0).sqrt();
        Ok(Line { slope, intercept: unchanged.mean[y] - slope * unchanged.mean[x], correlation: r, rmse })
    };
    target.iter().enumerate().map(line).collect()
}
