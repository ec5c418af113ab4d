//! The methods on one set of bands.

use super::Input;
use super::fit::{Fit, Goal};
use super::job::Job;
use crate::analysis::noise::{Differencer, Differences};
use crate::analysis::{mnf, pca};
use crate::error::{Result, refuse};
use crate::model::{Method, Model};
use crate::options::Options;
use crate::words::counted;

fn run(method: Method, input: Input, options: &Options, solve: impl FnOnce(&mut Fit) -> Result<()>) -> Result<Model> {
    let job = Job::new(method.name(), vec![input], options)?.suited_to(method)?;
    let outcome = job.fit(job.listed(), Goal::Solve(method), |mut fit| {
        solve(&mut fit)?;
        let rank = fit.outcome.model.components.iter().filter(|component| component.variance > 0.0).count();
        fit.outcome.model.note_rank(rank);
        fit.draw()
    })?;
    job.setup.finish(outcome)
}

impl Model {
    /// Says why the bands span fewer directions than there are bands, if they do.
    pub(super) fn note_rank(&mut self, rank: usize) {
        let (bands, is_image) = (self.bands.len(), self.run.grid.is_some());
        let subject = format!("the {} have rank {rank}", counted(bands, if is_image { "band" } else { "variable" }));
        self.run.notes.push(match self.n {
            Some(n) if n < bands as u64 && !is_image => format!("there are {bands} variables and only {n} observations; if each column is an observation, use --transpose"),
            _ if rank == bands => return,
            Some(n) if n <= bands as u64 => format!("{subject}: there are only {}", counted(n, if is_image { "pixel" } else { "observation" })),
            _ => format!("{subject}: some are copies or combinations of others, to within rounding"),
        });
    }
}

fn principal_components(fit: &mut Fit) -> Result<()> {
    pca::components(&fit.statistics, fit.outcome.model.standardized)
        .map(|components| fit.outcome.model.components = components)
}

/// Principal components of a scene, a table, an array or a matrix.
///
/// With [`Options::out`] it writes `PC1.tif` and so on, or `scores.csv` for a table.
pub fn pca<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Model> {
    run(Method::Pca, input.into(), options, principal_components)
}

/// Minimum noise fraction: components in order of their signal-to-noise ratio. It writes `MNF1.tif` and so on.
pub fn mnf<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Model> {
    run(Method::Mnf, input.into(), options, |fit| {
        let stream = &mut fit.pixels.as_mut().expect("an image has pixels").stream;
        let format = &stream.layout().format;
        let start = || Differencer::new(format);
        let differences = stream.pass_with_margin(
            "Measuring noise",
            (0, 1),
            start,
            |differencer, chunk, core| Ok(differencer.differences(chunk, core)),
            Differences::merge,
        )?;
        let Some(noise) = differences.noise() else {
            refuse!("the noise cannot be measured, because too few valid pixels have a valid neighbour; use pca");
        };
        let model = &mut fit.outcome.model;
        model.components = mnf::components(&fit.statistics, noise.as_ref())?;
        Ok(())
    })
}

/// Decorrelation stretch of three bands. It writes `stretched.tif`.
pub fn stretch<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Model> {
    run(Method::Stretch, input.into(), options, |fit| {
        principal_components(fit)?;
        let model = &mut fit.outcome.model;
        model.channels = pca::decorrelation(&fit.statistics, &model.components, model.standardized);
        Ok(())
    })
}

/// RX anomaly detection. It writes `anomaly.tif`, each pixel's squared Mahalanobis distance from the mean.
pub fn anomaly<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Model> {
    run(Method::Anomaly, input.into(), options, principal_components)
}
