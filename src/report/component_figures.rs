//! The plots of a solution that has components.

use super::biplot::biplot;
use super::chart::{COLOURS, Chart, Figure, Mark, Point};
use super::tables::labels;
use super::{ReportData, figures, scatter};
use crate::model::{Component, ModelView};

const SCREE_COMPONENTS: usize = 20;
/// How far an axis is drawn to each side of the mean, in standard deviations.
const AXIS_REACH: f64 = 2.0;

pub const AXES_CAPTION: &str = "The axes as seen in these two inputs. Each reaches two standard deviations.";
const REGRESSION_CAPTION: &str =
    "The first axis is the orthogonal regression line. Each reaches two standard deviations.";

/// All the plots of components that are ranked by their variance.
pub fn of_variance(model: ModelView, components: &[Component], data: &ReportData) -> Vec<Figure> {
    let weights = per_band(model, components, "Weight", |component| &component.coefficients);
    let mut all = vec![scree(components), weights.figure("Weights", ""), figures::variance_shares(model)];
    all.extend(axes(model, components, data, if model.bands.len() == 2 { REGRESSION_CAPTION } else { AXES_CAPTION }));
    if !model.run.is_image {
        all.extend(biplot(model, components, data));
    }
    all.push(figures::correlation_matrix(model, ""));
    all
}

fn scree(components: &[Component]) -> Figure {
    let shown = &components[..components.len().min(SCREE_COMPONENTS)];
    let shares: Vec<f64> = shown.iter().map(|component| component.variance_percent).collect();
    let totals: Vec<f64> = shown.iter().map(|component| component.cumulative_percent).collect();
    let mut chart = figures::columns("Component", "Share of the variance (%)", &shares, 100.0);
    chart.marks.push(Mark::Line(figures::numbered(&totals), COLOURS[1]));
    chart.marks.push(Mark::Dots(figures::numbered(&totals), COLOURS[1]));
    chart.legend = vec![("Each".into(), COLOURS[0]), ("Cumulative".into(), COLOURS[1])];
    let is_cut = shown.len() < components.len();
    let caption =
        if is_cut { format!("The first {} of {} components.", shown.len(), components.len()) } else { String::new() };
    chart.figure("Scree plot", caption)
}

/// One of the lists that each component has, for the first two or three.
pub fn per_band(model: ModelView, components: &[Component], title: &str, list: fn(&Component) -> &[f64]) -> Chart {
    let shown = components.iter().take(model.run.kept.clamp(2, 3));
    figures::per_band(model.bands, title, shown.map(|component| (component.name.clone(), list(component))).collect())
}

/// The two bands that the first two components lean on most, in the bands' order.
fn heaviest_bands(leading: &[Component]) -> Option<[usize; 2]> {
    let heaviest = |component: &Component, taken: Option<usize>| {
        let weights = component.coefficients.iter().enumerate().filter(|(band, _)| Some(*band) != taken);
        weights.max_by(|(_, a), (_, b)| a.abs().total_cmp(&b.abs())).map(|(band, _)| band)
    };
    let first = heaviest(&leading[0], None)?;
    let second = heaviest(&leading[1], Some(first))?;
    Some([first.min(second), first.max(second)])
}

/// The sample in two bands, with the axes of the first two components.
pub fn axes(model: ModelView, components: &[Component], data: &ReportData, caption: &str) -> Option<Figure> {
    let sample = scatter::thinned_sample(data, scatter::MOST_POINTS)?;
    let leading = components.get(..2)?;
    let pair = heaviest_bands(leading)?;
    let (mean, gains) = (model.mean(), model.gains());

    // Standardised bands are drawn about zero, and others about their means.
    let origin = if model.standardized { [0.0; 2] } else { pair.map(|band| mean[band]) };
    let placed = |(x, y): Point| (origin[0] + x, origin[1] + y);
    let rows = pair.map(|band| scatter::picking(mean.len(), band, gains[band]));
    let points = scatter::points(&sample, &mean, &rows).into_iter().map(placed).collect();
    let end = |component: &Component, score: f64| {
        let [x, y] =
            pair.map(|band| score * component.correlations[band] * model.bands[band].variance.sqrt() * gains[band]);
        placed((x, y))
    };
    let ends: Vec<Point> =
        leading.iter().flat_map(|component| [end(component, -AXIS_REACH), end(component, AXIS_REACH)]).collect();

    let names = labels(model.bands);
    let suffix = if model.standardized { ", standardised" } else { "" };
    let mut chart = scatter::cloud(points, pair.map(|band| format!("{}{suffix}", names[band])), &ends);
    for ((component, ends), colour) in leading.iter().zip(ends.chunks(2)).zip(COLOURS) {
        chart.marks.push(Mark::Line(ends.to_vec(), colour));
        chart.legend.push((component.name.clone(), colour));
    }
    Some(chart.figure("The data and its axes", caption))
}
