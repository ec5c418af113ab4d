//! What plots of sampled observations are made of.

use super::ReportData;
use super::chart::{Axis, Chart, FEW_DOTS, MUTED, Mark, Point, spanning};
use crate::analysis::percentiles::Percentiles;
use crate::analysis::sample::Sample;

pub const MOST_POINTS: usize = 900;

/// The part of many points that a plot makes room for. The rest would squeeze it into a corner.
const BULK: Percentiles = Percentiles { low: 0.3, high: 99.7 };

/// The sample, cut down to what a plot can show.
pub fn thinned_sample(data: &ReportData, most: usize) -> Option<Sample> {
    data.sample.as_ref().filter(|sample| !sample.places.is_empty()).map(|sample| sample.thinned(most))
}

/// The row of weights that picks one of `count` bands, times `gain`.
pub fn picking(count: usize, band: usize, gain: f64) -> Vec<f64> {
    let mut row = vec![0.0; count];
    row[band] = gain;
    row
}

/// The sample's scores on two rows of weights.
pub fn points(sample: &Sample, centre: &[f64], rows: &[Vec<f64>]) -> Vec<Point> {
    let scores = sample.scores(centre, rows);
    scores[0].iter().copied().zip(scores[1].iter().copied()).collect()
}

/// A square chart of points, with one scale on both axes so that right angles look right. It also has room for `also`.
pub fn cloud(points: Vec<Point>, [x_title, y_title]: [String; 2], also: &[Point]) -> Chart {
    let shown = if points.len() > FEW_DOTS { BULK } else { Percentiles::MINMAX };
    let range = |coordinate: fn(&Point) -> f64| {
        let mut values: Vec<f64> = points.iter().map(coordinate).collect();
        spanning(shown.of_values(&mut values).into_iter().chain(also.iter().map(coordinate)))
    };
    let (x, y) = (range(|point| point.0), range(|point| point.1));
    let half_side = 0.55 * (x.end - x.start).max(y.end - y.start);
    let [x, y] =
        [x, y].map(|range| range.start.midpoint(range.end)).map(|middle| middle - half_side..middle + half_side);
    let chart = Chart::new(Axis::Numbers(x_title, x), Axis::Numbers(y_title, y)).square();
    Chart { marks: vec![Mark::Dots(points, MUTED)], ..chart }
}
