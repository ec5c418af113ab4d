//! The plots that come from the model alone.

use plotters::style::text_anchor::HPos;
use plotters::style::{RGBColor, WHITE};

use super::chart::{Axis, COLOURS, Chart, Figure, INK, Mark, spanning};
use super::picture::data_uri;
use super::{ReportData, scatter};
use crate::analysis::statistics::correlation;
use crate::model::{Band, Method, Model};
use crate::words::fixed;

/// With more bands than this, bars become curves.
const MOST_BARS: usize = 16;

pub fn all(model: &Model, evidence: &ReportData) -> Vec<Figure> {
    let mut figures = match model.method {
        Method::Cca => {
            [strengths(model)].into_iter().chain(scatter::variates(model, evidence)).chain(loadings(model)).collect()
        }
        Method::Change => vec![strengths(model)],
        Method::Normalize => scatter::fits(model, evidence),
        _ => {
            let first = if model.method == Method::Mnf { signal_to_noise(model) } else { scree(model) };
            [first, weights(model), shares(model)]
                .into_iter()
                .chain(scatter::axes(model, evidence))
                .chain(scatter::biplot(model, evidence))
                .collect::<Vec<_>>()
        }
    };
    figures.push(heat_map(model));
    figures
}

/// Bars over 1, 2, 3 and so on.
fn columns(x: &str, y: &str, values: &[f64], top: f64) -> Chart {
    let mut chart =
        Chart::new(Axis::Counts(x.into(), 0.4..values.len() as f64 + 0.6), Axis::Numbers(y.into(), 0.0..top));
    chart.marks.extend(
        values
            .iter()
            .zip(1..)
            .map(|(&value, at)| Mark::Bar([(f64::from(at) - 0.35, 0.0), (f64::from(at) + 0.35, value)], COLOURS[0])),
    );
    chart
}

fn scree(model: &Model) -> Figure {
    let shown = &model.components[..model.components.len().min(20)];
    let mut chart = columns(
        "Component",
        "Share of the variance (%)",
        &shown.iter().map(|c| c.variance_percent).collect::<Vec<_>>(),
        104.0,
    );
    let cumulative: Vec<_> = shown.iter().zip(1..).map(|(c, at)| (f64::from(at), c.cumulative_percent)).collect();
    chart.marks.extend([Mark::Line(cumulative.clone(), COLOURS[1]), Mark::Dots(cumulative, COLOURS[1])]);
    chart.legend = vec![("Each".into(), COLOURS[0]), ("Cumulative".into(), COLOURS[1])];
    let cut = if shown.len() < model.components.len() {
        format!("The first {} of {} components.", shown.len(), model.components.len())
    } else {
        String::new()
    };
    chart.figure("Scree plot", cut)
}

fn signal_to_noise(model: &Model) -> Figure {
    let points: Vec<_> = model
        .components
        .iter()
        .take(60)
        .zip(1..)
        .map(|(c, at)| (f64::from(at), 10.0 * c.snr.unwrap_or(0.0).max(0.01).log10()))
        .collect();
    let end = points.len() as f64 + 0.6;
    let mut chart = Chart::new(
        Axis::Counts("Component".into(), 0.4..end),
        Axis::Numbers("Signal to noise (dB)".into(), spanning(points.iter().map(|at| at.1).chain([0.0]))),
    );
    chart.marks = vec![
        Mark::Line(vec![(0.4, 0.0), (end, 0.0)], COLOURS[1]),
        Mark::Line(points.clone(), COLOURS[0]),
        Mark::Dots(points, COLOURS[0]),
    ];
    chart.legend = vec![("Components".into(), COLOURS[0]), ("As much noise as signal".into(), COLOURS[1])];
    chart.figure("Signal to noise", "Components below the line are mostly noise. Ratios under -20 dB are drawn there.")
}

fn strengths(model: &Model) -> Figure {
    let values: Vec<f64> = model.pairs.iter().take(30).map(|pair| pair.correlation).collect();
    columns("Pair", "Correlation of U and V", &values, 1.04).figure("Canonical correlations", "")
}

/// Some values per band: bars for a few bands, else curves with gaps at the skipped ones.
fn per_band(bands: &[Band], title: &str, series: Vec<(String, &[f64])>) -> Chart {
    let values = Axis::Numbers(title.into(), spanning(series.iter().flat_map(|series| series.1).copied().chain([0.0])));
    let mut chart = if bands.len() <= MOST_BARS {
        let mut chart = Chart::new(values, Axis::Names(bands.iter().map(|band| band.label(14)).collect()));
        chart.height = (60 + bands.len() as u32 * (12 + 6 * series.len() as u32)).max(300);
        let thickness = 0.76 / series.len() as f64;
        for ((place, (_, values)), colour) in series.iter().enumerate().zip(COLOURS) {
            let top = |band: usize| 0.38 - band as f64 - place as f64 * thickness;
            chart.marks.extend(
                values
                    .iter()
                    .enumerate()
                    .map(|(band, &value)| Mark::Bar([(0.0, top(band)), (value, top(band) - thickness)], colour)),
            );
        }
        chart
    } else {
        let position = |band: usize| bands[band].position.unwrap_or(band + 1);
        let wavelengths: Option<Vec<f64>> = bands.iter().map(|band| band.description.wavelength).collect();
        let name = if wavelengths.is_some() { "Wavelength (nm)" } else { "Band" };
        let places = wavelengths.unwrap_or_else(|| (0..bands.len()).map(|band| position(band) as f64).collect());
        let mut steps: Vec<f64> = places.windows(2).map(|two| (two[1] - two[0]).abs()).collect();
        let usual = *steps.select_nth_unstable_by(bands.len() / 2, f64::total_cmp).1;
        let joined = |&a: &usize, &b: &usize| {
            position(a).abs_diff(position(b)) == 1 && (places[a] - places[b]).abs() <= 4.0 * usual
        };
        let mut chart = Chart::new(Axis::Numbers(name.into(), spanning(places.iter().copied())), values);
        for ((_, values), colour) in series.iter().zip(COLOURS) {
            let order: Vec<usize> = (0..bands.len()).collect();
            let runs = order
                .chunk_by(joined)
                .map(|run| run.iter().map(|&band| (places[band], values[band])).collect::<Vec<_>>());
            chart
                .marks
                .extend(runs.map(|run| if run.len() > 1 { Mark::Line(run, colour) } else { Mark::Dots(run, colour) }));
        }
        chart
    };
    chart.legend = series
        .iter()
        .zip(COLOURS)
        .filter(|_| series.len() > 1)
        .map(|(series, colour)| (series.0.clone(), colour))
        .collect();
    chart
}

fn weights(model: &Model) -> Figure {
    let shown = model.components.iter().take(model.run.kept.clamp(2, 3));
    match model.method {
        // Raw weights on neighbouring bands cancel each other, and say little.
        Method::Mnf => {
            per_band(&model.bands, "Correlation", shown.map(|c| (c.name.clone(), &c.correlations[..])).collect())
                .figure("Correlations with the bands", "")
        }
        _ => per_band(&model.bands, "Weight", shown.map(|c| (c.name.clone(), &c.coefficients[..])).collect())
            .figure("Weights", ""),
    }
}

fn shares(model: &Model) -> Figure {
    let shares: Vec<f64> = model.bands.iter().map(|band| band.variance_percent).collect();
    per_band(&model.bands, "Share of the variance (%)", vec![(String::new(), &shares)])
        .figure("Variance of the inputs", "")
}

fn loadings(model: &Model) -> [Figure; 2] {
    let ((x, y), shown) = (model.sets(), || model.pairs.iter().zip(1..=model.run.kept.clamp(1, 3)));
    [
        per_band(x, "Correlation", shown().map(|(pair, k)| (format!("U{k}"), &pair.x_correlations[..])).collect())
            .figure("Loadings of the x set", ""),
        per_band(y, "Correlation", shown().map(|(pair, k)| (format!("V{k}"), &pair.y_correlations[..])).collect())
            .figure("Loadings of the y set", ""),
    ]
}

/// From orange at -1 through white to blue at 1.
fn diverging(value: f64) -> RGBColor {
    let RGBColor(r, g, b) = COLOURS[usize::from(value < 0.0)];
    let [r, g, b] = [r, g, b].map(|full| (255.0 - value.abs() * f64::from(255 - full)) as u8);
    RGBColor(r, g, b)
}

fn heat_map(model: &Model) -> Figure {
    let (bands, count) = (&model.bands, model.bands.len());
    let r = |i: usize, j: usize| correlation(model.covariance[i][j], (bands[i].variance * bands[j].variance).sqrt());
    let label = |band: &Band| {
        band.description
            .wavelength
            .filter(|_| count > MOST_BARS)
            .map_or(band.label(14), |length| format!("{length:.0} nm"))
    };
    let mut chart =
        Chart::new(Axis::Names(bands.iter().map(label).collect()), Axis::Names(bands.iter().map(label).collect()))
            .square();
    let side = count.min(256);
    let cell = |at: usize| diverging(r(at / side * count / side, at % side * count / side));
    chart.marks.push(Mark::Backdrop(data_uri(
        &(0..side * side).map(cell).flat_map(|RGBColor(r, g, b)| [r, g, b]).collect::<Vec<_>>(),
        (side, side),
    )));
    let labelled = if count <= 8 { count } else { 0 };
    for (i, j) in (0..labelled).flat_map(|i| (0..labelled).map(move |j| (i, j))) {
        chart.marks.push(Mark::Label(
            (j as f64, -(i as f64)),
            fixed(r(i, j), 2),
            if r(i, j).abs() > 0.7 { WHITE } else { INK },
            HPos::Center,
        ));
    }
    chart.legend = [-1.0, -0.5, 0.0, 0.5, 1.0].map(|value: f64| (value.to_string(), diverging(value))).into();
    chart.figure("Correlation matrix", if model.change.is_some() { "On the unchanged ground." } else { "" })
}
