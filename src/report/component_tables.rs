//! The tables of a solution that has components.

use super::tables::{Section, Table, WIDEST, labels, short_labels};
use crate::model::{Component, ModelView};
use crate::words::{figure, fixed, percent};

/// The most components that have a column in the table of weights.
const WEIGHT_COLUMNS: usize = 6;

/// A further column of the table of components: its title, and its cell.
pub type Column = (&'static str, fn(&Component) -> String);

/// The result in one sentence, for components that are ranked by their variance.
pub fn variance_headline(model: ModelView, components: &[Component]) -> String {
    let first = &components[0];
    let mut sentence = format!("{} holds {} of the variance", first.name, percent(first.variance_percent));
    if let Some(last) = components.iter().take(model.run.kept).skip(1).next_back() {
        sentence += &format!(", and {} to {} hold {}", first.name, last.name, percent(last.cumulative_percent));
    }
    sentence + "."
}

/// All the tables of such components. Anything but an image also gets the steps that a student works out by hand.
pub fn of_variance(model: ModelView, components: &[Component], most_rows: usize) -> Vec<Section> {
    let main =
        [variances(components, &[], most_rows), weights(model, components, |weight| fixed(weight, 4), most_rows)];
    if model.run.is_image {
        return main.into();
    }
    worked_statistics(model).into_iter().chain(main).chain(formulas(model, components)).collect()
}

/// A table that has to be cut is cut shorter, so that two of them fit a screen.
fn rows_to_show(rows: usize, most_rows: usize) -> usize {
    if rows > most_rows { most_rows * 3 / 4 } else { most_rows }
}

pub fn variances(components: &[Component], more: &[Column], most_rows: usize) -> Section {
    let row = |component: &Component| {
        let mut cells = vec![
            component.name.clone(),
            figure(component.variance),
            percent(component.variance_percent),
            percent(component.cumulative_percent),
        ];
        cells.extend(more.iter().map(|(_, cell)| cell(component)));
        cells
    };
    let header =
        ["Component", "Variance", "Percent", "Cumulative"].into_iter().chain(more.iter().map(|(title, _)| *title));
    Table::new(header).rows(components.iter().map(row), rows_to_show(components.len(), most_rows))
}

/// Each band's variance, and its weight in the leading components as `format` writes it.
pub fn weights(model: ModelView, components: &[Component], format: fn(f64) -> String, most_rows: usize) -> Section {
    let shown = &components[..model.run.kept.clamp(1, WEIGHT_COLUMNS).min(components.len())];
    let row = |(index, name): (usize, String)| {
        let band = &model.bands[index];
        let mut cells = vec![name, figure(band.variance), percent(band.variance_percent)];
        cells.extend(shown.iter().map(|component| format(component.coefficients[index])));
        cells
    };
    let first = if model.run.is_image { "Band" } else { "Variable" };
    let header = [first, "Variance", "Share"].into_iter().chain(shown.iter().map(|component| component.name.as_str()));
    let rows = labels(model.bands).into_iter().enumerate().map(row);
    Table::new(header).rows(rows, rows_to_show(model.bands.len(), most_rows))
}

/// The mean, the matrix and its trace.
fn worked_statistics(model: ModelView) -> Vec<Section> {
    let count = model.bands.len();
    let gains = model.gains();
    let entry = |i: usize, j: usize| model.covariance[i][j] * gains[i] * gains[j];
    let (symbol, title) = if model.standardized { ("R", "Correlation matrix R") } else { ("S", "Covariance matrix S") };
    let mut sections = Vec::new();
    if count <= WIDEST {
        let header = || Table::new([String::new()].into_iter().chain(short_labels(model.bands)));
        if model.has_means() {
            let means = ["Mean".to_string()].into_iter().chain(model.mean().into_iter().map(figure));
            sections.push(header().rows([means.collect()], 1));
        }
        let holds_correlations = (0..count).all(|i| (entry(i, i) - 1.0).abs() < 1e-9);
        let cell = |value: f64| if holds_correlations { fixed(value, 4) } else { figure(value) };
        let row =
            |(i, name): (usize, String)| [name].into_iter().chain((0..count).map(|j| cell(entry(i, j)))).collect();
        sections.push(header().titled(title).rows(labels(model.bands).into_iter().enumerate().map(row), WIDEST));
    }
    let trace: f64 = (0..count).map(|i| entry(i, i)).sum();
    sections.push(Section::line(format!("Total variance: trace({symbol}) = {}", figure(trace))));
    sections
}

/// Such as `y1 = 0.54 x1 + 0.63 x2 + 0.56 x3`.
fn formulas(model: ModelView, components: &[Component]) -> Option<Section> {
    if model.bands.len() > WIDEST {
        return None;
    }
    let names = labels(model.bands);
    let mut lines = Vec::new();
    for (component, number) in components.iter().zip(1..=model.run.kept) {
        let mut line = format!("y{number} =");
        for (index, (&weight, name)) in component.coefficients.iter().zip(&names).enumerate() {
            let sign = match (index, fixed(weight, 2).starts_with('-')) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => "+ ",
                (_, true) => "- ",
            };
            line += &format!(" {sign}{:.2} {name}", weight.abs());
        }
        lines.push(line);
    }
    lines.push(
        if model.standardized { "with each variable standardised" } else { "with each variable less its mean" }.into(),
    );
    Some(Section::Lines(lines))
}
