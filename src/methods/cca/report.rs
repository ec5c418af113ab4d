//! The tables and plots of a canonical correlation.

use super::Cca;
use crate::analysis::cca::variate_rows;
use crate::model::{Band, ModelView, OverallTest, Pair, Tests};
use crate::report::chart::{COLOURS, Mark};
use crate::report::tables::{Table, WIDEST, decimals, labels, or_dash, weight};
use crate::report::{Figure, ReportData, Section, figures, scatter};
use crate::words::{counted, fixed, grouped, probability};

/// The most pairs that get a table of their variables, a series in the plots of loadings, and a plot of their own.
const DETAILED_PAIRS: usize = 3;
const PLOTTED_PAIRS: usize = 2;
/// With no more rows than this to a table, there is no room for more than one long list of variables.
const FEW_ROWS: usize = 20;

pub fn tables(cca: &Cca, model: ModelView, most_rows: usize) -> Vec<Section> {
    let mut sections =
        vec![correlations(&cca.pairs, most_rows), sequential_tests(&cca.pairs, most_rows), overall_tests(&cca.tests)];
    if let Some((effective, n)) = cca.effective_n.zip(model.n) {
        sections.push(Section::line(format!(
            "Neighbouring pixels are alike, so the tests use an effective n of {} for the {}.",
            grouped(effective as u64),
            counted(n, "pixel")
        )));
    }
    let is_cramped = model.bands.len() > WIDEST && most_rows < FEW_ROWS;
    let detailed = model.run.kept.min(if is_cramped { 1 } else { DETAILED_PAIRS });
    sections.extend(cca.pairs.iter().zip(1..=detailed).map(|(pair, number)| variables(model, pair, number, most_rows)));
    sections
}

fn correlations(pairs: &[Pair], most_rows: usize) -> Section {
    let cells = |pair: &Pair| {
        vec![
            fixed(pair.correlation, 6),
            fixed(pair.squared_correlation, 6),
            or_dash(pair.adjusted_correlation, decimals(6)),
            or_dash(pair.standard_error, decimals(6)),
            fixed(pair.x_redundancy, 4),
            fixed(pair.y_redundancy, 4),
        ]
    };
    Table::new(["Pair", "r", "r squared", "Adjusted r", "Std error", "Redundancy x", "Redundancy y"])
        .titled("Canonical correlations")
        .numbered_rows(pairs.iter().map(cells), most_rows)
}

fn degrees_of_freedom(value: f64) -> String {
    fixed(value, if value.fract() == 0.0 { 0 } else { 2 })
}

fn sequential_tests(pairs: &[Pair], most_rows: usize) -> Section {
    let cells = |pair: &Pair| {
        vec![
            fixed(pair.wilks, 6),
            or_dash(pair.chi_square, decimals(3)),
            pair.df.to_string(),
            or_dash(pair.p_value, probability),
            or_dash(pair.rao_f, decimals(2)),
            or_dash(pair.rao_df, degrees_of_freedom),
            or_dash(pair.rao_p_value, probability),
        ]
    };
    Table::new(["From pair", "Wilks", "Chi-square", "df", "p", "Rao F", "df2", "p"])
        .titled("Tests that a pair and all later ones are zero")
        .numbered_rows(pairs.iter().map(cells), most_rows)
}

fn overall_tests(tests: &Tests) -> Section {
    let row = |name: &str, test: &OverallTest| {
        vec![
            name.into(),
            or_dash(test.value, decimals(6)),
            or_dash(test.f, decimals(2)),
            or_dash(test.df.map(|both| both[0]), degrees_of_freedom),
            or_dash(test.df.map(|both| both[1]), degrees_of_freedom),
            or_dash(test.p_value, probability),
        ]
    };
    let rows = [
        row("Wilks' lambda", &tests.wilks),
        row("Pillai's trace", &tests.pillai),
        row("Hotelling-Lawley trace", &tests.hotelling_lawley),
        row("Roy's greatest root", &tests.roy),
    ];
    Table::new(["Statistic", "Value", "F", "df1", "df2", "p"])
        .titled("Tests that all pairs are zero")
        .rows(rows, usize::MAX)
}

/// Every variable's coefficients in one pair, and its correlations with both variates.
fn variables(model: ModelView, pair: &Pair, number: usize, most_rows: usize) -> Section {
    let x_count = model.sets().0.len();
    let row = |(index, name): (usize, String)| {
        let (variate, raw, standardized, with_u, with_v) = match index.checked_sub(x_count) {
            None => {
                let i = index;
                (
                    'U',
                    pair.x_coefficients[i],
                    pair.x_standardized[i],
                    pair.x_correlations[i],
                    pair.x_cross_correlations[i],
                )
            }
            Some(i) => (
                'V',
                pair.y_coefficients[i],
                pair.y_standardized[i],
                pair.y_cross_correlations[i],
                pair.y_correlations[i],
            ),
        };
        vec![
            name,
            format!("{variate}{number}"),
            weight(raw),
            fixed(standardized, 4),
            fixed(with_u, 4),
            fixed(with_v, 4),
        ]
    };
    let (title, with_u, with_v) = (format!("Pair {number}"), format!("r with U{number}"), format!("r with V{number}"));
    Table::new([&title, "In", "Raw", "Standardised", &with_u, &with_v])
        .rows(labels(model.bands).into_iter().enumerate().map(row), most_rows)
}

pub fn figures(cca: &Cca, model: ModelView, data: &ReportData) -> Vec<Figure> {
    let (x, y) = model.sets();
    let loadings = |bands: &[Band], variate: char, of_pair: fn(&Pair) -> &[f64]| {
        let shown = cca.pairs.iter().zip(1..=model.run.kept.clamp(1, DETAILED_PAIRS));
        figures::per_band(
            bands,
            "Correlation",
            shown.map(|(pair, number)| (format!("{variate}{number}"), of_pair(pair))).collect(),
        )
    };
    let mut all = vec![figures::canonical_correlations(&cca.pairs)];
    all.extend(variate_plots(cca, model, data));
    all.push(loadings(x, 'U', |pair| &pair.x_correlations).figure("Loadings of the x set", ""));
    all.push(loadings(y, 'V', |pair| &pair.y_correlations).figure("Loadings of the y set", ""));
    all.push(figures::correlation_matrix(model, ""));
    all
}

/// U against V, for the first pairs.
fn variate_plots(cca: &Cca, model: ModelView, data: &ReportData) -> Vec<Figure> {
    let Some(sample) = scatter::thinned_sample(data, scatter::MOST_POINTS) else { return Vec::new() };
    let plot = |(pair, number): (&Pair, usize)| {
        let r = pair.correlation;
        let names = [format!("U{number}"), format!("V{number}")];
        let title = names.join(" against ");
        let line = vec![(-2.0, -2.0 * r), (2.0, 2.0 * r)];
        let points = scatter::points(&sample, &model.mean(), &variate_rows(std::slice::from_ref(pair)));
        let mut chart = scatter::cloud(points, names, &line);
        chart.marks.push(Mark::Line(line, COLOURS[0]));
        chart.figure(title, format!("r = {r:.3}"))
    };
    cca.pairs.iter().zip(1..=model.run.kept.clamp(1, PLOTTED_PAIRS)).map(plot).collect()
}
