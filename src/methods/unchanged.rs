//! Finding the ground that two dates share, which `change` and `normalize` both start with.

use crate::analysis::accumulate::Accumulator;
use crate::analysis::cca;
use crate::analysis::levels::Levels;
use crate::analysis::mad::{self, Weighting};
use crate::analysis::moments::Moments;
use crate::analysis::statistics::Statistics;
use crate::chunk::Chunk;
use crate::error::Result;
use crate::model::{Change, Pair};
use crate::pipeline::Fit;
use crate::report::Section;
use crate::stream::Stream;
use crate::words::counted;

const DEFAULT_SIGNIFICANCE: f64 = 1e-4;

pub struct Unchanged {
    pub pairs: Vec<Pair>,
    pub change: Change,
    pub levels: Levels,
}

/// The moments of the informative pixels, weighted if there is a weighting.
pub fn moments(stream: &mut Stream, stage: &str, levels: &Levels, weighting: Option<&Weighting>) -> Result<Moments> {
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
pub fn reweight(fit: &mut Fit) -> Result<Unchanged> {
    let observations = fit.observations.as_mut().expect("two sets have pixels");
    let (model, stream) = (&mut fit.model, &mut observations.stream);
    let x_count = model.sets().0.len();
    let units = &stream.layout().format.units;
    let levels = Levels::of(&observations.sample);
    if levels.leaves_out_any() {
        let informative = moments(stream, "Leaving out flat pixels", &levels, None)?;
        let left_out = counted(model.n.unwrap_or(0) - informative.weight as u64, "pixel");
        model.run.decisions.push(format!("Saturated or flat, and left out of the fit: {left_out}"));
        fit.statistics = informative.into();
    }
    let mut canonical = cca::solve(&fit.statistics, x_count)?;
    mad::set_variances(&mut canonical.pairs, 1.0, &levels.steps);
    let significance = fit.options.significance.unwrap_or(DEFAULT_SIGNIFICANCE);
    let flat = levels.flat.clone().filter(|values| values[..x_count] == values[x_count..]);
    let mut change = Change { iterations: 1, correction: 1.0, significance, flat, ..Change::default() };
    while !change.converged && change.iterations < mad::MOST_ROUNDS {
        let weighting = Weighting::by_tail(&fit.statistics.mean, &mad::statistic_rows(&canonical.pairs), units);
        let stage = format!("Reweighting, round {}", change.iterations + 1);
        let weighted = moments(stream, &stage, &levels, Some(&weighting))?;
        // The weights can close in on a few pixels, or on ground with no variety. The round before is then the last.
        let statistics = (weighted.weight > 2.0 * model.bands.len() as f64).then(|| Statistics::from(weighted));
        let solved = statistics.and_then(|statistics| Some((cca::solve(&statistics, x_count).ok()?, statistics)));
        let Some((mut next, statistics)) = solved.filter(|solved| solved.0.ranks == canonical.ranks) else { break };
        change.iterations += 1;
        change.correction = mad::correction(next.pairs.len());
        mad::set_variances(&mut next.pairs, change.correction, &levels.steps);
        change.converged = mad::has_converged(&canonical.pairs, &next.pairs);
        canonical = next;
        fit.statistics = statistics;
    }
    model.set_statistics(&fit.statistics);
    fit.note_rank(canonical.ranks.0 + canonical.ranks.1);
    if !change.converged {
        let rounds = counted(change.iterations, "round");
        fit.note(format!(
            "the reweighting did not converge, and stopped after {rounds}; \
             check that the scenes are aligned and mostly unchanged"
        ));
    }
    Ok(Unchanged { pairs: canonical.pairs, change, levels })
}

/// How the reweighting ended.
pub fn rounds(change: &Change) -> Section {
    let ending = if change.converged { "converged" } else { "had not converged" };
    Section::line(format!("The reweighting {ending} after {}.", counted(change.iterations, "round")))
}
