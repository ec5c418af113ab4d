//! Two dates: what changed, and how to make them alike where nothing did.

use super::Input;
use super::fit::{Fit, Goal};
use super::job::Job;
use crate::analysis::accumulate::Accumulator;
use crate::analysis::layers::Layers;
use crate::analysis::mad::{self, Weighting};
use crate::analysis::moments::Moments;
use crate::analysis::statistics::Statistics;
use crate::analysis::{cca, normalize};
use crate::error::Result;
use crate::model::{Change, Method, Model};
use crate::options::Options;
use crate::stream::Stream;

fn weighted_moments(stream: &mut Stream, stage: &str, weighting: &Weighting) -> Result<Moments> {
    let format = &stream.layout().format;
    let start = || (Accumulator::new(format), weighting.workspace());
    stream.pass(
        stage,
        start,
        |(accumulator, workspace), chunk| Ok(weighting.moments(chunk, accumulator, workspace)),
        Moments::merge,
    )
}

/// Reweights until the correlations settle. The fit is left with the statistics of the unchanged ground.
fn reweight(fit: &mut Fit) -> Result<()> {
    let (model, stream) = (&mut fit.outcome.model, &mut fit.pixels.as_mut().expect("two sets have pixels").stream);
    let (x_count, units) = (model.sets().0.len(), &stream.layout().format.units);
    let mut canonical = cca::solve(&fit.statistics, x_count)?;
    model.note_rank(canonical.ranks.0 + canonical.ranks.1);
    let significance = fit.job.setup.options.significance.unwrap_or(1e-4);
    let mut change = Change { iterations: 1, correction: 1.0, significance, ..Change::default() };
    while !change.converged && change.iterations < mad::MOST_ROUNDS {
        let weighting =
            Weighting::by_tail(&fit.statistics.mean, &mad::statistic_rows(&canonical.pairs, change.correction), units);
        let moments = weighted_moments(stream, &format!("Reweighting, round {}", change.iterations + 1), &weighting)?;
        // The weights can close in on a few pixels, or on ground with no variety. The round before is then the last.
        let statistics = (moments.weight > 2.0 * model.bands.len() as f64).then(|| Statistics::from(moments));
        let solved = statistics.and_then(|statistics| Some((cca::solve(&statistics, x_count).ok()?, statistics)));
        let Some((next, statistics)) = solved.filter(|solved| solved.0.ranks == canonical.ranks) else { break };
        change.converged = mad::has_converged(&canonical.pairs, &next.pairs);
        (change.iterations, change.correction) = (change.iterations + 1, mad::correction(next.pairs.len()));
        (canonical, fit.statistics) = (next, statistics);
    }
    if !change.converged {
        let rounds = crate::words::counted(change.iterations, "round");
        model.run.notes.push(format!("the reweighting did not converge, and stopped after {rounds}; check that the scenes are aligned and mostly unchanged"));
    }
    model.set_statistics(&fit.statistics);
    (model.pairs, model.change) = (canonical.pairs, Some(change));
    Ok(())
}

/// Change detection by iteratively reweighted MAD. It writes `change.tif` and `chi2.tif`.
pub fn change<'a>(before: impl Into<Input<'a>>, after: impl Into<Input<'a>>, options: &Options) -> Result<Model> {
    let job = Job::new("change", vec![before.into(), after.into()], options)?.suited_to(Method::Change)?;
    let outcome = job.fit(job.listed(), Goal::Solve(Method::Change), |mut fit| {
        reweight(&mut fit)?;
        fit.draw()
    })?;
    job.setup.finish(outcome)
}

/// Relative radiometric normalisation. It writes `normalized.tif`: all of the target, in the reference's units.
pub fn normalize<'a>(
    reference: impl Into<Input<'a>>,
    target: impl Into<Input<'a>>,
    options: &Options,
) -> Result<Model> {
    let job = Job::new("normalize", vec![target.into(), reference.into()], options)?;
    let (mut outcome, target) = job.fit(job.listed(), Goal::Solve(Method::Normalize), |mut fit| {
        reweight(&mut fit)?;
        let (model, mut pixels) = (&mut fit.outcome.model, fit.pixels.expect("two sets have pixels"));
        let change = model.change.get_or_insert_default();
        let (rows, units) =
            (mad::statistic_rows(&model.pairs, change.correction), &pixels.stream.layout().format.units);
        let weighting = Weighting::unchanged_only(&fit.statistics.mean, &rows, units, normalize::UNCHANGED_ABOVE);
        let unchanged = weighted_moments(&mut pixels.stream, "Fitting", &weighting)?;
        (change.unchanged_pixels, change.significance) = (Some(unchanged.weight as u64), normalize::UNCHANGED_ABOVE);
        normalize::check_support(unchanged.weight as u64, model.n.unwrap_or(0), model.bands.len() / 2)?;
        model.lines = normalize::lines(&unchanged.into(), model.sets().0)?;
        fit.used.truncate(model.lines.len());
        fit.outcome.evidence.sample = pixels.samples.pop();
        Ok((fit.outcome, fit.used))
    })?;
    if outcome.folder.is_some() {
        let (layers, run) = (Layers::forward(&outcome.model, job.wanted(0))?, outcome.model.run.clone());
        job.project(layers, &target, &mut outcome)?;
        outcome.model.run = run;
    }
    job.setup.finish(outcome)
}
