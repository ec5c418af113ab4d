//! The tables of the methods with two sets.

use super::sections::{Section, WIDEST, decimals, name, or_dash, table, weight};
use crate::model::{Band, Model, OverallTest, Pair, Tests};
use crate::words::{counted, figure, fixed, grouped, probability};

fn numbered<'a>(
    pairs: &'a [Pair],
    cells: impl Fn(&Pair) -> Vec<String> + 'a,
) -> impl ExactSizeIterator<Item = Vec<String>> + 'a {
    pairs.iter().enumerate().map(move |(index, pair)| [vec![(index + 1).to_string()], cells(pair)].concat())
}

pub fn pairs(model: &Model, most: usize) -> Section {
    let cells = |pair: &Pair| {
        let figures =
            [Some(pair.correlation), Some(pair.squared_correlation), pair.adjusted_correlation, pair.standard_error];
        figures
            .map(|value| or_dash(value, decimals(6)))
            .into_iter()
            .chain([pair.x_redundancy, pair.y_redundancy].map(decimals(4)))
            .collect()
    };
    let header = ["Pair", "r", "r squared", "Adjusted r", "Std error", "Redundancy x", "Redundancy y"];
    table("Canonical correlations", header, numbered(&model.pairs, cells), most)
}

pub fn tests(model: &Model, most: usize) -> Vec<Section> {
    let df = |value: f64| fixed(value, if value.fract() == 0.0 { 0 } else { 2 });
    let cells = |pair: &Pair| {
        let bartlett = [
            fixed(pair.wilks, 6),
            or_dash(pair.chi_square, decimals(3)),
            pair.df.to_string(),
            or_dash(pair.p_value, probability),
        ];
        bartlett
            .into_iter()
            .chain([or_dash(pair.rao_f, decimals(2)), or_dash(pair.rao_df, df), or_dash(pair.rao_p_value, probability)])
            .collect()
    };
    let header = ["From pair", "Wilks", "Chi-square", "df", "p", "Rao F", "df2", "p"];
    let mut sections =
        vec![table("Tests that a pair and all later ones are zero", header, numbered(&model.pairs, cells), most)];
    if let Some(Tests { wilks, pillai, hotelling_lawley, roy, .. }) = &model.tests {
        let row = |(name, test): (&str, &OverallTest)| {
            let [first, second] = [0, 1].map(|which| or_dash(test.df.map(|both| both[which]), df));
            vec![
                name.into(),
                or_dash(test.value, decimals(6)),
                or_dash(test.f, decimals(2)),
                first,
                second,
                or_dash(test.p_value, probability),
            ]
        };
        let rows = [
            ("Wilks' lambda", wilks),
            ("Pillai's trace", pillai),
            ("Hotelling-Lawley trace", hotelling_lawley),
            ("Roy's greatest root", roy),
        ];
        sections.push(table(
            "Tests that all pairs are zero",
            ["Statistic", "Value", "F", "df1", "df2", "p"],
            rows.into_iter().map(row),
            most,
        ));
    }
    let effective = model.effective_n.zip(model.n).map(|(effective, n)| {
        format!(
            "Neighbouring pixels are alike, so the tests use an effective n of {} for the {}.",
            grouped(effective as u64),
            counted(n, "pixel")
        )
    });
    sections.extend(effective.map(|line| Section::Lines(vec![line])));
    sections
}

/// For each kept pair, every variable's coefficients and its correlations with both variates.
pub fn variates(model: &Model, most: usize) -> Vec<Section> {
    let (x, y) = model.sets();
    let one = |(pair, k): (&Pair, usize)| {
        let row = |band: &Band, variate: char, [raw, standardized, with_u, with_v]: [f64; 4]| {
            vec![
                name(band),
                format!("{variate}{k}"),
                weight(raw),
                fixed(standardized, 4),
                fixed(with_u, 4),
                fixed(with_v, 4),
            ]
        };
        let xs = x.iter().enumerate().map(|(i, band)| {
            row(
                band,
                'U',
                [pair.x_coefficients[i], pair.x_standardized[i], pair.x_correlations[i], pair.x_cross_correlations[i]],
            )
        });
        let ys = y.iter().enumerate().map(|(i, band)| {
            row(
                band,
                'V',
                [pair.y_coefficients[i], pair.y_standardized[i], pair.y_cross_correlations[i], pair.y_correlations[i]],
            )
        });
        let header = [
            format!("Pair {k}"),
            "In".into(),
            "Raw".into(),
            "Standardised".into(),
            format!("r with U{k}"),
            format!("r with V{k}"),
        ];
        table("", header, xs.chain(ys).collect::<Vec<_>>().into_iter(), most)
    };
    model
        .pairs
        .iter()
        .zip(1..=model.run.kept.min(if model.bands.len() > WIDEST && most < 20 { 1 } else { 3 }))
        .map(one)
        .collect()
}

pub fn alterations(model: &Model, most: usize) -> Section {
    let cells = |pair: &Pair| vec![fixed(pair.correlation, 6), or_dash(pair.mad_variance, figure)];
    table("On the unchanged ground", ["Pair", "r", "Variance of U - V"], numbered(&model.pairs, cells), most)
}

pub fn rounds(model: &Model) -> Section {
    let change = model.change.clone().unwrap_or_default();
    Section::Lines(vec![format!(
        "The reweighting {} after {}.",
        if change.converged { "converged" } else { "had not converged" },
        counted(change.iterations, "round")
    )])
}

pub fn lines(model: &Model, most: usize) -> Section {
    let (target, reference) = model.sets();
    let row = |(index, line): (usize, &crate::model::Line)| {
        vec![
            name(&target[index]),
            name(&reference[index]),
            weight(line.slope),
            figure(line.intercept),
            fixed(line.correlation, 4),
            figure(line.rmse),
        ]
    };
    table(
        "reference = slope * target + intercept",
        ["Target", "Reference", "Slope", "Intercept", "r", "RMSE"],
        model.lines.iter().enumerate().map(row),
        most,
    )
}
