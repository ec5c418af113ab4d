//! Principal components, and the two methods that whiten with them.

use faer::Mat;

use super::percentiles::Percentiles;
use super::statistics::{Statistics, correlation, orientation, rows_of, scaled};
use crate::error::Result;
use crate::model::{Channel, Component};

fn scales(statistics: &Statistics, standardize: bool) -> Vec<f64> {
    if standardize { statistics.deviations(0..statistics.bands()) } else { vec![1.0; statistics.bands()] }
}

/// One component per band, null ones included.
pub fn components(statistics: &Statistics, standardize: bool) -> Result<Vec<Component>> {
    let (all, scales) = (0..statistics.bands(), scales(statistics, standardize));
    let (axes, deviations) = (statistics.axes(all.clone(), &scales)?, statistics.deviations(all.clone()));
    let axis = |(vector, &variance): (Vec<f64>, &f64)| {
        let correlations = all.clone().map(|i| correlation(vector[i] * variance.sqrt() * scales[i], deviations[i]));
        (variance, correlations.collect(), vector)
    };
    Ok(ranked("PC", rows_of(axes.vectors.transpose()).into_iter().zip(&axes.variances).map(axis).collect()))
}

/// Names, orients and shares out axes given as (variance, correlations, coefficients), largest first.
pub fn ranked(prefix: &str, axes: Vec<(f64, Vec<f64>, Vec<f64>)>) -> Vec<Component> {
    let total = axes.iter().map(|axis| axis.0).sum::<f64>().max(f64::MIN_POSITIVE);
    let mut so_far = 0.0;
    let component = |(index, (variance, correlations, coefficients)): (usize, (f64, Vec<f64>, Vec<f64>))| {
        let sign = orientation(&coefficients, &correlations);
        so_far += variance;
        Component {
            name: format!("{prefix}{}", index + 1),
            variance,
            variance_percent: 100.0 * (variance / total),
            cumulative_percent: 100.0 * (so_far / total),
            stretch: Percentiles::default().of_normal(variance),
            coefficients: scaled(&coefficients, sign),
            correlations: scaled(&correlations, sign),
            ..Component::default()
        }
    };
    axes.into_iter().enumerate().map(component).collect()
}

/// P D^(-1/2) P': of all whitenings, the one that keeps each channel closest to its band.
pub fn decorrelation(statistics: &Statistics, components: &[Component], standardize: bool) -> Vec<Channel> {
    let scales = scales(statistics, standardize);
    let live = || components.iter().filter(|component| component.variance > 0.0);
    let weight =
        |i: usize, j: usize| live().map(|c| c.coefficients[i] * c.coefficients[j] / c.variance.sqrt()).sum::<f64>();
    let channel = |i| Channel {
        coefficients: scales.iter().enumerate().map(|(j, scale)| weight(i, j) / scale).collect(),
        stretch: Percentiles::default().of_normal(1.0),
    };
    (0..scales.len()).map(channel).collect()
}

/// Rows whose sum of squares is the squared Mahalanobis distance. They are triangular, which halves the work.
pub fn mahalanobis(statistics: &Statistics) -> Result<Vec<Vec<f64>>> {
    let whitening = statistics.whitening(0..statistics.bands())?;
    let (rank, bands) = whitening.shape();
    let mut rows = crate::kernel::Rows::new(bands, rank);
    rows.set_length(rank);
    for band in 0..bands {
        rows.row_mut(band).iter_mut().zip(whitening.col(band).iter()).for_each(|(out, weight)| *out = *weight);
    }
    let mut triangle = vec![0.0; bands * bands];
    crate::kernel::qr_update(&mut rows, &mut triangle);
    Ok(rows_of(Mat::from_fn(bands, bands, |i, j| triangle[i * bands + j]).as_ref()))
}
