//! One PCA from the statistics of many scenes.

use super::Input;
use super::fit::Goal;
use super::job::{Job, Setup};
use crate::analysis::moments::Moments;
use crate::analysis::pca;
use crate::analysis::statistics::{Statistics, rows_of};
use crate::error::{Error, Result, refuse};
use crate::model::{Fill, Method, Model, Run};
use crate::options::Options;
use crate::select::same_bands;
use crate::words::counted;

/// The count, mean and covariance of some bands. Summaries merge exactly, in any order, and are solved once.
///
/// ```
/// use pcimage::{Array, Options, Summary};
///
/// let options = Options::default();
/// let first = Summary::of(Array::matrix(&[1, 4, 2, 2], 2)?, &options)?;
/// let second = Summary::of(Array::matrix(&[7, 8, 8, 4], 2)?, &options)?;
/// let model = first.merge(second)?.solve(&options)?;
/// assert_eq!(model.mean(), [5.0, 4.0]);
/// # Ok::<(), pcimage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Summary(Model);

impl TryFrom<Model> for Summary {
    type Error = Error;

    fn try_from(model: Model) -> Result<Self> {
        if model.method.has_two_sets() {
            refuse!("models of {} cannot be merged; only those of one set of bands can", model.method.name());
        }
        if model.n.is_none() || model.bands.iter().any(|band| band.mean.is_none()) {
            refuse!("a model made from a matrix has no means, so it cannot be merged");
        }
        let run = Run { offered: model.n, used: model.n, ..Run::default() };
        Ok(Self(Model { components: Vec::new(), channels: Vec::new(), run, ..model }))
    }
}

impl Summary {
    /// Scans an input. A band that is constant here is kept, since it may vary elsewhere, and no pixel need be valid.
    pub fn of<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Self> {
        let options = Options { out: None, ..options.clone() };
        let job = Job::new("pca", vec![input.into()], &options)?;
        job.fit(job.listed(), Goal::Summarise, |fit| {
            let mut summary = Self::try_from(fit.outcome.model)?;
            // One file stands for the scene, so that a rerun over a changed list of scenes knows its own results.
            let origin = job.opened.files(&fit.used).0.swap_remove(0);
            summary.0.run.inputs = vec![origin.canonicalize().unwrap_or(origin).to_string_lossy().into()];
            Ok(summary)
        })
    }

    /// The summary as text, to send or to store for a while. Only a [`Model`] is promised to open in later releases.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// Reads what [`Self::to_json`] wrote.
    pub fn from_json(text: &str) -> Result<Self> {
        let model = serde_json::from_str::<Model>(text).ok().filter(|model| model.covariance_flaw().is_none());
        model.map(Self).ok_or_else(|| Error::Data("not a whole pcimage summary".into()))
    }

    /// How many observations it stands for.
    pub fn n(&self) -> u64 {
        self.0.n.unwrap_or(0)
    }

    /// The summary of both. Differing bands are refused.
    pub fn merge(self, other: Self) -> Result<Self> {
        if self.n() == 0 || other.n() == 0 {
            return Ok(if self.n() == 0 { other } else { self });
        }
        let (n, mut model) = (self.n().saturating_add(other.n()), self.0);
        let other = other.0.with_bands(&same_bands(&model.bands, &other.0.bands)?);
        let moments =
            |model: &Model| Moments::from_covariance(model.n.unwrap_or(0) as f64, model.mean(), &model.covariance);
        let pooled = moments(&model).merge(moments(&other));
        model.set_statistics(&pooled.into());
        (model.n, model.run.offered, model.run.used) = (Some(n), Some(n), Some(n));
        let new_fill: Vec<Fill> =
            other.reading.fill.into_iter().filter(|fill| !model.reading.fill.contains(fill)).collect();
        model.reading.fill.extend(new_fill);
        model.reading.alpha_mask |= other.reading.alpha_mask;
        model.standardized &= other.standardized;
        model.run.inputs.extend(other.run.inputs);
        Ok(Self(model))
    }

    /// Leaves out the bands that are constant everywhere, as [`pca`](crate::pca) does.
    #[must_use]
    pub fn without_constant_bands(self) -> Self {
        let (varying, constant): (Vec<usize>, Vec<usize>) =
            (0..self.0.bands.len()).partition(|&band| self.0.bands[band].variance > 0.0);
        let mut model = self.0.with_bands(&varying);
        model.skipped.extend(constant.into_iter().map(|band| self.0.bands[band].skipped("constant")));
        Self(model)
    }

    /// The principal components, with a stretch from normal quantiles. With [`Options::out`] it writes the model.
    pub fn solve(self, options: &Options) -> Result<Model> {
        let origins: Vec<_> = self.0.run.inputs.iter().map(Into::into).collect();
        self.solve_from(&origins, options)
    }

    fn solve_from(self, origins: &[std::path::PathBuf], options: &Options) -> Result<Model> {
        if self.n() < 2 || self.0.bands.is_empty() {
            refuse!(
                "at least two valid observations and a band that varies are needed, and there are {}",
                counted(self.n(), "observation")
            );
        }
        let (setup, statistics) = (Setup::new("merge", options)?, Statistics::from(&self.0));
        let mut model = Model {
            method: Method::Pca,
            standardized: self.0.standardized || options.standardize,
            source: None,
            ..self.0
        };
        model.set_statistics(&statistics);
        model.components = pca::components(&statistics, model.standardized)?;
        model.components.iter_mut().for_each(|component| {
            component.stretch = options.stretch.unwrap_or_default().of_normal(component.variance)
        });
        model.run.kept = setup.kept(&model);
        setup.finish(setup.outcome(model, origins, origins)?)
    }
}

impl Model {
    /// The statistics of some of the bands, in the order given.
    fn with_bands(&self, bands: &[usize]) -> Self {
        let mut model = Self { bands: bands.iter().map(|&band| self.bands[band].clone()).collect(), ..self.clone() };
        model.covariance = rows_of(Statistics::from(self).of_bands(bands).covariance.as_ref());
        for fill in &mut model.reading.fill {
            fill.bands = (0..bands.len()).filter(|&new| fill.bands.contains(&bands[new])).collect();
        }
        model.reading.fill.retain(|fill| !fill.bands.is_empty());
        model
    }
}

/// One PCA of everything that some models were made from. With [`Options::out`] it writes the model.
pub fn merge(models: impl IntoIterator<Item = Result<Model>>, options: &Options) -> Result<Model> {
    let (mut pooled, mut files): (Option<Summary>, Vec<_>) = (None, Vec::new());
    for (model, place) in models.into_iter().zip(1..) {
        let model = model?;
        let name = model.source.as_ref().map_or(format!("model {place}"), |file| file.display().to_string());
        files.extend(model.source.clone());
        let merged = Summary::try_from(model)
            .and_then(|summary| pooled.take().into_iter().try_fold(summary, |new, earlier| earlier.merge(new)));
        let summary = pooled.insert(merged.map_err(|cause| Error::file(name, cause.message()))?);
        summary.0.run.decisions = vec![format!("Pooled from {}", counted(place, "model"))];
    }
    pooled.ok_or(Error::Usage("no models were given".into()))?.solve_from(&files, options)
}
