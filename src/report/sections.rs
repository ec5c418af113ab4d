//! What is said about a model, before it is laid out as text or as HTML.

use super::pair_sections::{alterations, lines, pairs, rounds, tests, variates};
use crate::model::{Band, Component, Method, Model, Run, Skipped, Tests};
use crate::words::{counted, figure, fixed, grouped, listed, shortened};

/// A matrix, a formula or a table of weights with more columns than this is left to model.json.
pub const WIDEST: usize = 8;

pub enum Section {
    /// Each a topic and what there is to say on it.
    Facts(Vec<(&'static str, String)>),
    Table(Table),
    Lines(Vec<String>),
}

/// The first column names the rows, and the others are numbers.
pub struct Table {
    pub title: &'static str,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// Rows that were cut.
    pub more: usize,
    pub is_numeric: bool,
}

pub fn table(
    title: &'static str,
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    most: usize,
) -> Section {
    let more = rows.len().saturating_sub(most);
    Section::Table(Table {
        title,
        header: header.into_iter().map(Into::into).collect(),
        rows: rows.take(most).collect(),
        more,
        is_numeric: true,
    })
}

pub fn name(band: &Band) -> String {
    band.label(28)
}

fn percent(value: f64) -> String {
    format!("{value:.1}%")
}

pub fn or_dash(value: Option<f64>, format: impl Fn(f64) -> String) -> String {
    value.map_or("-".into(), format)
}

pub fn decimals(count: usize) -> impl Fn(f64) -> String {
    move |value| fixed(value, count)
}

/// Four decimals, as textbooks print weights, unless the units make that too few.
pub fn weight(value: f64) -> String {
    if value.abs() < 0.001 && value.abs() > 1e-14 || value.abs() >= 1e6 {
        format!("{value:.3e}")
    } else {
        fixed(value, 4)
    }
}

/// Everything that a terminal or a notebook shows.
pub fn printout(model: &Model) -> Vec<Section> {
    [account(&model.bands, model.x_count, &model.skipped, &model.run, 12)]
        .into_iter()
        .chain(results(model, 14))
        .collect()
}

/// What was used, what was skipped and why.
pub fn account(bands: &[Band], x_count: Option<usize>, skipped: &[Skipped], run: &Run, most: usize) -> Section {
    let is_image = run.grid.is_some() || bands.iter().any(|band| band.file.is_some());
    let names = |bands: &[Band]| {
        let fitting = bands
            .iter()
            .scan(0, |width, band| Some(std::mem::replace(width, *width + name(band).len() + 2)))
            .take_while(|&width| width < 6 * most)
            .count();
        format!("{}: {}", bands.len(), listed(bands.iter().map(name), fitting.max(3)))
    };
    let mut facts = match x_count.map(|count| bands.split_at(count)) {
        Some((x, y)) => vec![("X set", names(x)), ("Y set", names(y))],
        None => vec![(if is_image { "Bands" } else { "Variables" }, names(bands))],
    };
    let mut reasons: Vec<&str> = Vec::new();
    skipped.iter().for_each(|skip| reasons.extend((!reasons.contains(&&*skip.reason)).then_some(&*skip.reason)));
    for reason in reasons {
        let mut names: Vec<String> =
            skipped.iter().filter(|skip| skip.reason == reason).map(|skip| shortened(&skip.name, 28)).collect();
        names.dedup();
        let count = if names.len() > most { format!(", {} in all", names.len()) } else { String::new() };
        facts.push((
            "Skipped",
            format!("{} ({reason}{count})", listed(&names, if count.is_empty() { most } else { most / 3 })),
        ));
    }
    facts.extend(run.grid.clone().map(|grid| ("Grid", grid)));
    if let Some((used, offered)) = run.used.zip(run.offered) {
        let share = if used == offered {
            String::new()
        } else {
            format!(" of {} ({})", grouped(offered), percent(100.0 * used as f64 / offered as f64))
        };
        facts.push((if is_image { "Pixels" } else { "Rows" }, format!("{} used{share}", grouped(used))));
    }
    facts.extend(run.decisions.iter().map(|decision| ("", shortened(decision, 400))));
    Section::Facts(facts)
}

/// Which file each band came from.
pub fn files(model: &Model, most: usize) -> Section {
    let used = model.bands.iter().map(|band| (&band.name, &band.file, band.band, "used"));
    let all = used.chain(model.skipped.iter().map(|skip| (&skip.name, &skip.file, skip.band, skip.reason.as_str())));
    let row = |(name, file, band, fate): (&String, &Option<String>, Option<usize>, &str)| {
        let file = file.as_deref().unwrap_or_default().rsplit('/').next().unwrap_or_default();
        vec![
            shortened(name, 60),
            fate.into(),
            shortened(file, 100),
            band.map(|band| band.to_string()).unwrap_or_default(),
        ]
    };
    let mut rows: Vec<Vec<String>> = all.map(row).collect();
    let columns = if rows.iter().all(|row| row[2].is_empty()) { 2 } else { 4 };
    rows.iter_mut().for_each(|row| row.truncate(columns));
    let header = ["Layer", "Fate", "File", "Band"][..columns].iter().map(|&title| title.into()).collect();
    Section::Table(Table {
        title: "",
        header,
        more: rows.len().saturating_sub(most),
        rows: rows.into_iter().take(most).collect(),
        is_numeric: false,
    })
}

/// The result in one sentence.
pub fn headline(model: &Model) -> String {
    let change = model.change.clone().unwrap_or_default();
    match (model.method, &model.tests, model.components.first()) {
        (Method::Change, ..) => {
            let area = change.changed_km2.map(|area| format!(", {} km\u{b2}", figure(area))).unwrap_or_default();
            let share = fixed(change.changed_percent.unwrap_or(0.0), 2);
            format!(
                "{share}% of the ground changed: {}{area} (p < {}).",
                counted(change.changed_pixels.unwrap_or(0), "pixel"),
                change.significance
            )
        }
        (Method::Normalize, ..) => {
            format!("The lines were fitted to {}.", counted(change.unchanged_pixels.unwrap_or(0), "unchanged pixel"))
        }
        (_, Some(Tests { significant_pairs: Some(count), significance, .. }), _) => {
            let verb = if *count == 1 { "is" } else { "are" };
            format!("{count} of {} {verb} significant at the {significance} level.", counted(model.pairs.len(), "pair"))
        }
        (_, Some(_), _) if model.n.is_none() => "The tests need the number of observations: give it with --n.".into(),
        (Method::Mnf, _, Some(first)) => {
            let above = model.components.iter().filter(|component| component.snr > Some(1.0)).count();
            format!(
                "{above} of {} hold more signal than noise; {} has a ratio of {}.",
                counted(model.components.len(), "component"),
                first.name,
                or_dash(first.snr, figure)
            )
        }
        (_, _, Some(first)) => {
            let last = &model.components[model.run.kept.clamp(1, model.components.len()) - 1];
            let rest = if last.name == first.name {
                String::new()
            } else {
                format!(", and {} to {} hold {}", first.name, last.name, percent(last.cumulative_percent))
            };
            format!("{} holds {} of the variance{rest}.", first.name, percent(first.variance_percent))
        }
        _ => "There are too few observations for the tests.".into(),
    }
}

/// The method's tables, each cut to `most` rows.
pub fn results(model: &Model, most: usize) -> Vec<Section> {
    let summary = Section::Lines(vec![headline(model)]);
    match model.method {
        Method::Cca => [pairs(model, most)]
            .into_iter()
            .chain(tests(model, most))
            .chain(variates(model, most))
            .chain([summary])
            .collect(),
        Method::Change => vec![alterations(model, most), rounds(model), summary],
        Method::Normalize => vec![lines(model, most), rounds(model), summary],
        _ if model.run.grid.is_some() || model.bands[0].file.is_some() => {
            vec![components(model, most), weights(model, most)]
        }
        _ => by_hand(model)
            .into_iter()
            .chain([components(model, most), weights(model, most)])
            .chain(formulas(model))
            .collect(),
    }
}

fn components(model: &Model, most: usize) -> Section {
    let noise = if model.method == Method::Mnf { &["SNR", "Autocorrelation"][..] } else { &[] };
    let row = |c: &Component| {
        let shares = [c.name.clone(), figure(c.variance), percent(c.variance_percent), percent(c.cumulative_percent)];
        shares.into_iter().chain(c.snr.map(decimals(2))).chain(c.autocorrelation.map(decimals(4))).collect()
    };
    let header = ["Component", "Variance", "Percent", "Cumulative"].iter().chain(noise).copied();
    table("", header, model.components.iter().map(row), if model.components.len() > most { most * 3 / 4 } else { most })
}

fn weights(model: &Model, most: usize) -> Section {
    let shown = &model.components[..model.run.kept.clamp(1, 6).min(model.components.len())];
    let format = |value: f64| if model.method == Method::Mnf { weight(value) } else { fixed(value, 4) };
    let row = |(index, band): (usize, &Band)| {
        [name(band), figure(band.variance), percent(band.variance_percent)]
            .into_iter()
            .chain(shown.iter().map(|c| format(c.coefficients[index])))
            .collect()
    };
    let first = if model.run.grid.is_some() || model.bands[0].file.is_some() { "Band" } else { "Variable" };
    let header = [first, "Variance", "Share"].into_iter().chain(shown.iter().map(|c| c.name.as_str()));
    table(
        "",
        header,
        model.bands.iter().enumerate().map(row),
        if model.bands.len() > most { most * 3 / 4 } else { most },
    )
}

/// The mean, the matrix and its trace, as a student works them out.
fn by_hand(model: &Model) -> Vec<Section> {
    let (bands, mut sections) = (&model.bands, Vec::new());
    let entry = |i: usize, j: usize| {
        model.covariance[i][j]
            / if model.standardized {
                (bands[i].variance * bands[j].variance).sqrt().max(f64::MIN_POSITIVE)
            } else {
                1.0
            }
    };
    let (symbol, title) = if model.standardized { ("R", "Correlation matrix R") } else { ("S", "Covariance matrix S") };
    let is_correlation = (0..bands.len()).all(|i| (entry(i, i) - 1.0).abs() < 1e-9);
    if bands.len() <= WIDEST {
        let header = || [String::new()].into_iter().chain(bands.iter().map(|band| shortened(&band.name, 14)));
        let mean: Option<Vec<String>> =
            [Some("Mean".into())].into_iter().chain(bands.iter().map(|band| band.mean.map(figure))).collect();
        sections.extend(mean.map(|mean| table("", header(), [mean].into_iter(), 1)));
        let row = |i: usize| {
            [name(&bands[i])]
                .into_iter()
                .chain(
                    (0..bands.len()).map(|j| if is_correlation { fixed(entry(i, j), 4) } else { figure(entry(i, j)) }),
                )
                .collect()
        };
        sections.push(table(title, header(), (0..bands.len()).map(row), WIDEST));
    }
    sections.push(Section::Lines(vec![format!(
        "Total variance: trace({symbol}) = {}",
        figure((0..bands.len()).map(|i| entry(i, i)).sum())
    )]));
    sections
}

/// Such as `y1 = 0.54 x1 + 0.63 x2 + 0.56 x3`.
fn formulas(model: &Model) -> Option<Section> {
    let formula = |(component, number): (&Component, usize)| {
        let term = |(&weight, band): (&f64, &Band)| {
            format!("{} {:.2} {}", if weight <= -0.005 { '-' } else { '+' }, weight.abs(), name(band))
        };
        let terms = component.coefficients.iter().zip(&model.bands).map(term).collect::<Vec<_>>().join(" ");
        format!("y{number} = {}{}", if terms.starts_with('-') { "-" } else { "" }, &terms[2..])
    };
    let scale = if model.standardized { "with each variable standardised" } else { "with each variable less its mean" };
    let lines = model.components.iter().zip(1..=model.run.kept).map(formula).chain([scale.into()]);
    (model.bands.len() <= WIDEST).then(|| Section::Lines(lines.collect()))
}
