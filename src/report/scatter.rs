//! The plots of sampled observations.

use plotters::style::text_anchor::HPos;

use super::ReportData;
use super::chart::{Axis, COLOURS, Chart, Figure, INK, MUTED, Mark, Point, spanning};
use crate::analysis::layers::score_rows;
use crate::analysis::percentiles::Percentiles;
use crate::analysis::sample::Sample;
use crate::model::{Component, Method, Model};

const MOST_POINTS: usize = 900;
const MOST_LABELS: usize = 60;

/// Two linear combinations of the sample's pixels.
fn points(sample: &Sample, centre: &[f64], rows: [Vec<f64>; 2]) -> Vec<Point> {
    let scores = sample.scores(centre, &rows);
    scores[0].iter().copied().zip(scores[1].iter().copied()).collect()
}

/// The row that picks one band.
fn picking(model: &Model, band: usize, gain: f64) -> Vec<f64> {
    (0..model.bands.len()).map(|other| if other == band { gain } else { 0.0 }).collect()
}

/// A square chart with one scale on both axes, so that right angles look right. It holds `also`, and nearly all the points.
fn cloud(points: Vec<Point>, titles: [String; 2], also: &[Point]) -> Chart {
    let ends = if points.len() > 200 { Percentiles { low: 0.3, high: 99.7 } } else { Percentiles::MINMAX };
    let ranges = [|at: &Point| at.0, |at: &Point| at.1].map(|along: fn(&Point) -> f64| {
        spanning(
            ends.of_values(&mut points.iter().map(along).collect::<Vec<_>>()).into_iter().chain(also.iter().map(along)),
        )
    });
    let half = 0.55 * (ranges[0].end - ranges[0].start).max(ranges[1].end - ranges[1].start);
    let [x, y] = [0, 1].map(|axis| {
        let middle = 0.5 * (ranges[axis].start + ranges[axis].end);
        Axis::Numbers(titles[axis].clone(), middle - half..middle + half)
    });
    Chart { marks: vec![Mark::Dots(points, MUTED)], ..Chart::new(x, y).square() }
}

/// The sample, cut down to what a plot can show.
fn shown(evidence: &ReportData, most: usize) -> Option<Sample> {
    evidence.sample.as_ref().filter(|sample| !sample.places.is_empty()).map(|sample| sample.thinned(most))
}

/// The two bands that the first two components lean on most, with those components' axes.
pub fn axes(model: &Model, evidence: &ReportData) -> Option<Figure> {
    let (sample, leading) = (shown(evidence, MOST_POINTS)?, model.components.get(..2)?);
    let heaviest = |component: &Component, taken: Option<usize>| {
        let others = (0..model.bands.len()).filter(|&band| Some(band) != taken);
        others.max_by(|&a, &b| component.coefficients[a].abs().total_cmp(&component.coefficients[b].abs()))
    };
    let first = heaviest(&leading[0], None)?;
    let mut pair = [first, heaviest(&leading[1], Some(first))?];
    pair.sort_unstable();
    let deviation = |band: usize| model.bands[band].variance.sqrt();
    let gain = |band: usize| if model.standardized { deviation(band).recip() } else { 1.0 };
    let mean = model.mean();
    let origin = if model.standardized { [0.0; 2] } else { pair.map(|band| mean[band]) };
    let centred = points(&sample, &mean, pair.map(|band| picking(model, band, gain(band))));
    // Where a score of two standard deviations puts a pixel.
    let end = |component: &Component, sign: f64| {
        let [x, y] = [0, 1].map(|axis| {
            origin[axis] + sign * 2.0 * component.correlations[pair[axis]] * deviation(pair[axis]) * gain(pair[axis])
        });
        (x, y)
    };
    let ends: Vec<Point> = leading.iter().flat_map(|component| [end(component, -1.0), end(component, 1.0)]).collect();
    let titles = pair.map(|band| {
        format!("{}{}", model.bands[band].label(24), if model.standardized { ", standardised" } else { "" })
    });
    let mut chart = cloud(centred.iter().map(|at| (origin[0] + at.0, origin[1] + at.1)).collect(), titles, &ends);
    chart.marks.extend(ends.chunks(2).zip(COLOURS).map(|(ends, colour)| Mark::Line(ends.to_vec(), colour)));
    chart.legend = leading.iter().zip(COLOURS).map(|(component, colour)| (component.name.clone(), colour)).collect();
    let caption = match model.bands.len() {
        2 if model.method != Method::Mnf => {
            "The first axis is the orthogonal regression line. Each reaches two standard deviations."
        }
        _ => "The axes as seen in these two inputs. Each reaches two standard deviations.",
    };
    Some(chart.figure("The data and its axes", caption))
}

/// For a table: the observations' scores, and each variable as an arrow.
pub fn biplot(model: &Model, evidence: &ReportData) -> Option<Figure> {
    let (sample, leading) =
        (shown(evidence, MOST_POINTS).filter(|_| model.run.grid.is_none())?, model.components.get(..2)?);
    let scores = points(&sample, &model.mean(), score_rows(model, 2).try_into().ok()?);
    let reach = scores.iter().map(|at| at.0.hypot(at.1)).fold(0.0, f64::max);
    let mut arrows: Vec<(Point, &str)> = model
        .bands
        .iter()
        .enumerate()
        .map(|(i, band)| ((leading[0].coefficients[i], leading[1].coefficients[i]), band.name.as_str()))
        .collect();
    arrows.sort_by(|a, b| b.0.0.hypot(b.0.1).total_cmp(&a.0.0.hypot(a.0.1)));
    arrows.truncate(12);
    let gain = 0.75 * reach / arrows[0].0.0.hypot(arrows[0].0.1);
    let tips: Vec<Point> = arrows.iter().map(|(at, _)| (gain * at.0, gain * at.1)).collect();
    let titles = [0, 1].map(|k| format!("{} ({:.1}%)", leading[k].name, leading[k].variance_percent));
    let mut chart = cloud(scores.clone(), titles, &tips);
    chart.marks.extend(tips.iter().map(|&tip| Mark::Line(vec![(0.0, 0.0), tip], COLOURS[1])));

    let variables = tips.iter().zip(&arrows).map(|(&tip, arrow)| (tip, arrow.1, COLOURS[1]));
    let observations =
        scores.iter().zip(&sample.places).filter_map(|(&at, &row)| Some((at, evidence.labels.get(row)?.as_str(), INK)));
    let (Axis::Numbers(_, across), mut taken) = (&chart.x, Vec::<(f64, f64, f64)>::new()) else { return None };
    let (across, letter, line) =
        (across.clone(), (across.end - across.start) / 46.0, (across.end - across.start) / 26.0);
    // Each label takes the first free place around its point. One with no such place is left out.
    for (at, text, colour) in variables.chain(observations.filter(|_| scores.len() <= MOST_LABELS)) {
        let width = letter * text.chars().count().min(16) as f64;
        let places = [0.0, 1.0, -1.0].into_iter().flat_map(|lines| {
            [at.0 > 0.0, at.0 <= 0.0]
                .map(|right| if right { at.0 + letter } else { at.0 - letter - width })
                .map(|left| (left, left + width, at.1 + lines * line))
        });
        let clashes =
            |a: &(f64, f64, f64), b: &(f64, f64, f64)| a.0 < b.1 && b.0 < a.1 && (a.2 - b.2).abs() < 0.99 * line;
        let is_free = |place: &(f64, f64, f64)| {
            across.contains(&place.0) && across.contains(&place.1) && !taken.iter().any(|other| clashes(place, other))
        };
        let hides_a_point = |place: &(f64, f64, f64)| {
            scores.iter().any(|dot| (place.0..place.1).contains(&dot.0) && (dot.1 - place.2).abs() < 0.6 * line)
        };
        let free: Vec<_> = places.filter(is_free).collect();
        if let Some(&place) = free.iter().find(|place| !hides_a_point(place)).or(free.first().filter(|_| colour != INK))
        {
            let (x, side) = if place.0 > at.0 { (place.0, HPos::Left) } else { (place.1, HPos::Right) };
            chart.marks.push(Mark::Label((x, place.2), text.into(), colour, side));
            taken.push(place);
        }
    }
    chart.legend = vec![("Observations".into(), MUTED), ("Variables' weights".into(), COLOURS[1])];
    Some(chart.figure("Biplot", ""))
}

/// U against V, for the first pairs.
pub fn variates(model: &Model, evidence: &ReportData) -> Vec<Figure> {
    let Some(sample) = shown(evidence, MOST_POINTS) else { return Vec::new() };
    let count = model.run.kept.clamp(1, 2).min(model.pairs.len());
    let rows = score_rows(model, count);
    let one = |k: usize| {
        let (r, names) = (model.pairs[k].correlation, ['U', 'V'].map(|letter| format!("{letter}{}", k + 1)));
        let (title, line) = (format!("{} against {}", names[0], names[1]), vec![(-2.0, -2.0 * r), (2.0, 2.0 * r)]);
        let mut chart = cloud(points(&sample, &model.mean(), [rows[k].clone(), rows[count + k].clone()]), names, &line);
        chart.marks.push(Mark::Line(line, COLOURS[0]));
        chart.figure(title, format!("r = {r:.3}"))
    };
    (0..count).map(one).collect()
}

/// Each band of the target against the reference, with its line.
pub fn fits(model: &Model, evidence: &ReportData) -> Vec<Figure> {
    let (Some(sample), (target, reference)) = (shown(evidence, MOST_POINTS / 2), model.sets()) else {
        return Vec::new();
    };
    let one = |band: usize| {
        let (line, rows) = (&model.lines[band], [band, target.len() + band].map(|band| picking(model, band, 1.0)));
        let points = points(&sample, &vec![0.0; model.bands.len()], rows);
        let across = spanning(
            Percentiles { low: 0.5, high: 99.5 }.of_values(&mut points.iter().map(|at| at.0).collect::<Vec<_>>()),
        );
        let ends = [across.start, across.end].map(|x| (x, line.slope * x + line.intercept));
        let (x, y) = (format!("Target {}", target[band].label(24)), format!("Reference {}", reference[band].label(24)));
        let mut chart = Chart::new(Axis::Numbers(x, across), Axis::Numbers(y, spanning(ends.map(|end| end.1))));
        chart.marks = vec![Mark::Dots(points, MUTED), Mark::Line(ends.into(), COLOURS[0])];
        let title = format!("Fit of {}", target[band].label(24));
        chart.figure(
            title,
            format!(
                "Slope {:.4}; r = {:.3} on the unchanged pixels. The dots include changed ones.",
                line.slope, line.correlation
            ),
        )
    };
    (0..target.len()).step_by(target.len().div_ceil(15)).map(one).collect()
}
