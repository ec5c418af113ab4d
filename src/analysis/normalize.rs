//! Relative radiometric normalisation.

use super::statistics::{Statistics, correlation};
use crate::error::{Result, refuse};
use crate::model::{Band, Line};

/// Below this, the two dates share less than half of a band's variance.
const LEAST_CORRELATION: f64 = std::f64::consts::FRAC_1_SQRT_2;

/// Each band's major-axis regression of the reference (second half of the bands) on the target (first half).
pub fn lines(unchanged: &Statistics, target: &[Band]) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for (x, band) in target.iter().enumerate() {
        let line = major_axis(unchanged, x, x + target.len());
        if line.correlation < LEAST_CORRELATION {
            let name = &band.name;
            let r = line.correlation;
            refuse!("the fit of {name} cannot be trusted: on the unchanged pixels the two dates correlate at only "
                "{r:.2}; check that the bands correspond, or leave it out with " [exclude]);
        }
        lines.push(line);
    }
    Ok(lines)
}

/// The line through the means of two bands from which the pixels lie least far, measured at right angles.
fn major_axis(statistics: &Statistics, x: usize, y: usize) -> Line {
    let sxx = statistics.variance(x);
    let syy = statistics.variance(y);
    let sxy = statistics.covariance[(x, y)];
    let gap = syy - sxx;
    let length = gap.hypot(2.0 * sxy);
    // Two forms of one root, each free of cancellation on its side.
    let slope = if gap >= 0.0 { (gap + length) / (2.0 * sxy) } else { 2.0 * sxy / (length - gap) };
    Line {
        slope,
        intercept: statistics.mean[y] - slope * statistics.mean[x],
        correlation: correlation(sxy, (sxx * syy).sqrt()),
        rmse: (syy - 2.0 * slope * sxy + slope * slope * sxx).max(0.0).sqrt(),
    }
}
