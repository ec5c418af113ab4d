//! Two dates: what changed, and how to make them alike where nothing did.

use super::Input;
use super::fit::{Fit, Goal, Pixels};
use super::job::Job;
use crate::analysis::accumulate::Accumulator;
use crate::analysis::layers::Layers;
use crate::analysis::levels::Levels;
use crate::analysis::mad::{self, Weighting};
use crate::analysis::moments::Moments;
use crate::analysis::statistics::Statistics;
use crate::analysis::{cca, normalize};
use crate::chunk::Chunk;
use crate::error::Result;
use crate::model::{Change, Method, Model};
use crate::options::Options;
use crate::stream::Stream;
use crate::words::counted;

/// The moments of the informative pixels, weighted if there is a weighting.
fn moments(stream: &mut Stream, stage: &str, levels: &Levels, weighting: Option<&Weighting>) -> Result<Moments> {
    let format = &stream.layout().format;
    let start = || (Accumulator::new(format), weighting.map(Weighting::workspace), Vec::new());
    let work = |(accumulator, workspace, valid): &mut (Accumulator, Option<_>, _), chunk: &Chunk| {
        let chunk = levels.informative(chunk, valid);
        match weighting.zip(workspace.as_mut()) {
            Some((weighting, workspace)) => weighting.add(&chunk, accumulator, workspace),
            None => accumulator.add(&chunk),
        }
        Ok(accumulator.take())
    };
    stream.pass(stage, start, work, Moments::merge)
}

/// Reweights until the correlations settle. The fit is left with the statistics of the unchanged ground.
fn reweight(fit: &mut Fit) -> Result<Levels> {
    let (model, Pixels { stream, samples, .. }) =
        (&mut fit.outcome.model, fit.pixels.as_mut().expect("two sets have pixels"));
    let (x_count, units, levels) = (model.sets().0.len(), &stream.layout().format.units, Levels::of(&samples[0]));
    if levels.leaves_out_any() {
        let informative = moments(stream, "Leaving out flat pixels", &levels, None)?;
        let left_out = counted(model.n.unwrap_or(0) - informative.weight as u64, "pixel");
        model.run.decisions.push(format!("Saturated or flat, and left out of the fit: {left_out}"));
        fit.statistics = informative.into();
    }
    let mut canonical = cca::solve(&fit.statistics, x_count)?;
    mad::set_variances(&mut canonical.pairs, 1.0, &levels.steps);
    model.note_rank(canonical.ranks.0 + canonical.ranks.1);
    let significance = fit.job.setup.options.significance.unwrap_or(1e-4);
    let flat = levels.flat.clone().filter(|values| values[..x_count] == values[x_count..]);
    let mut change = Change { iterations: 1, correction: 1.0, significance, flat, ..Change::default() };
    while !change.converged && change.iterations < mad::MOST_ROUNDS {
        let weighting = Weighting::by_tail(&fit.statistics.mean, &mad::statistic_rows(&canonical.pairs), units);
        let weighted =
            moments(stream, &format!("Reweighting, round {}", change.iterations + 1), &levels, Some(&weighting))?;
        // The weights can close in on a few pixels, or on ground with no variety. The round before is then the last.
        let statistics = (weighted.weight > 2.0 * model.bands.len() as f64).then(|| Statistics::from(weighted));
        let solved = statistics.and_then(|statistics| Some((cca::solve(&statistics, x_count).ok()?, statistics)));
        let Some((mut next, statistics)) = solved.filter(|solved| solved.0.ranks == canonical.ranks) else { break };
        (change.iterations, change.correction) = (change.iterations + 1, mad::correction(next.pairs.len()));
        mad::set_variances(&mut next.pairs, change.correction, &levels.steps);
        change.converged = mad::has_converged(&canonical.pairs, &next.pairs);
        (canonical, fit.statistics) = (next, statistics);
    }
    if !change.converged {
        let rounds = counted(change.iterations, "round");
        model.run.notes.push(format!("the reweighting did not converge, and stopped after {rounds}; check that the scenes are aligned and mostly unchanged"));
    }
    model.set_statistics(&fit.statistics);
    (model.pairs, model.change) = (canonical.pairs, Some(change));
    Ok(levels)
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
        let levels = reweight(&mut fit)?;
        let (model, mut pixels) = (&mut fit.outcome.model, fit.pixels.expect("two sets have pixels"));
        let change = model.change.get_or_insert_default();
        let (rows, units) = (mad::statistic_rows(&model.pairs), &pixels.stream.layout().format.units);
        let weighting = Weighting::unchanged_only(&fit.statistics.mean, &rows, units, normalize::UNCHANGED_ABOVE);
        let unchanged = moments(&mut pixels.stream, "Fitting", &levels, Some(&weighting))?;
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
