//! Canonical correlation of rasters, a table or a matrix.

use super::Sets;
use super::fit::Goal;
use super::job::Job;
use crate::analysis::effective_n::effective_n;
use crate::analysis::{cca, significance};
use crate::error::{Result, refuse};
use crate::model::{Method, Model};
use crate::options::Options;
use crate::select::Choice;

/// Canonical correlation between two sets of variables, with its tests.
///
/// With [`Options::out`] it writes `U1.tif`, `V1.tif` and so on, or `scores.csv` for a table.
pub fn cca(sets: Sets, options: &Options) -> Result<Model> {
    let (inputs, groups) = match sets {
        Sets::Separate(x, y) => (vec![x, y], None),
        Sets::Groups { .. } if !options.bands.is_empty() => {
            refuse!(usage: "--x and --y already pick the bands, so leave --bands out")
        }
        Sets::Groups { input, x, y } => (vec![input], Some((x, y))),
    };
    let job = Job::new("cca", inputs, options)?;
    let choice = groups.as_ref().map_or(job.listed(), |(x, y)| Choice::Groups { x, y, exclude: &options.exclude });
    let outcome = job.fit(choice, Goal::Solve(Method::Cca), |mut fit| {
        let model = &mut fit.outcome.model;
        let mut canonical = cca::solve(&fit.statistics, model.sets().0.len())?;
        let spatial = fit.pixels.as_ref().map(|pixels| &pixels.samples[1..]).filter(|spatial| !spatial.is_empty());
        model.effective_n =
            model.n.zip(spatial).map(|(n, spatial)| effective_n(n, &canonical, &fit.statistics.mean, spatial));
        let n = model.effective_n.or(model.n.map(|n| n as f64));
        model.tests = Some(significance::test(&mut canonical, n, options.significance.unwrap_or(0.05)));
        let rank = canonical.ranks.0 + canonical.ranks.1;
        model.note_rank(rank);
        if let Some(n) = model.n.filter(|&n| n <= rank as u64) {
            model.run.notes.push(format!(
                "with only {n} observations, some correlations are 1 whatever the data, and no test applies"
            ));
        }
        model.pairs = canonical.pairs;
        fit.draw()
    })?;
    job.setup.finish(outcome)
}
