//! Using a model that was saved.

use std::path::{Path, PathBuf};

use super::Input;
use super::data::Data;
use super::job::{Job, Outcome};
use crate::analysis::layers::Layers;
use crate::error::{Error, Result, refuse};
use crate::model::{Band, Method, Model, ReadSettings};
use crate::options::Options;
use crate::select::{Choice, Selection};
use crate::stream::{Needs, Stream};
use crate::words::listed;

impl Model {
    /// Reads a `model.json`, or the one in a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = Self::file_at(path.as_ref());
        let bytes = std::fs::read(&path).map_err(Error::io(path.display()))?;
        let model = Self::from_json(&String::from_utf8_lossy(&bytes))
            .map_err(|cause| Error::file(path.display(), cause.message()))?;
        Ok(Self { source: Some(path), ..model })
    }

    fn file_at(path: &Path) -> PathBuf {
        if path.is_dir() { path.join("model.json") } else { path.into() }
    }

    /// Writes the model as JSON. An earlier file is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = Self::file_at(path.as_ref());
        let partial = path.with_added_extension(format!("{}.partial", std::process::id()));
        let saved = std::fs::File::create(&partial)
            .and_then(|file| self.write_json(file))
            .and_then(|()| std::fs::rename(&partial, &path));
        saved.inspect_err(|_| _ = std::fs::remove_file(&partial)).map_err(Error::io(path.display()))
    }

    /// The bands that the model is applied to.
    pub(super) fn input_bands(&self) -> Result<&[Band]> {
        if self.bands.iter().any(|band| band.mean.is_none()) {
            refuse!("the model was made from a matrix, so it has no means to centre observations on");
        }
        Ok(if self.method == Method::Normalize { self.sets().0 } else { &self.bands })
    }
}

impl Job<'_> {
    /// The input's bands that stand for the model's.
    pub fn matched(&self, model: &Model) -> Result<Selection> {
        self.opened.available().choose(Choice::Like { bands: model.input_bands()?, reading: &model.reading })
    }

    /// The input's bands that are a model's scores, from the first on.
    pub fn scores(&self, model: &Model) -> Result<Selection> {
        if !matches!(model.method, Method::Pca | Method::Mnf) {
            refuse!("only pca and mnf can be inverted, and this is a model of {}", model.method.name());
        }
        model.input_bands()?;
        let available = self.opened.available();
        let named = |name: &String| available.candidates.iter().position(|candidate| &candidate.band.name == name);
        let by_name: Vec<usize> = model.components.iter().map_while(|component| named(&component.name)).collect();
        let is_score = |name: &str| {
            ["PC", "MNF", "U", "MAD"]
                .iter()
                .any(|prefix| name.strip_prefix(prefix).is_some_and(|rest| rest.parse::<usize>().is_ok()))
        };
        match available.candidates.iter().find(|candidate| is_score(&candidate.band.name)) {
            Some(other) if by_name.is_empty() => {
                refuse!("the scores hold {}, but the model's start with {}", other.band.name, model.components[0].name)
            }
            Some(_)
                if available.candidates.iter().filter(|candidate| is_score(&candidate.band.name)).count()
                    > by_name.len() =>
            {
                refuse!(
                    "the scores' bands are not the first components of this model, which has {}",
                    model.components.len()
                )
            }
            Some(_) => Ok(Selection { used: by_name, ..Selection::default() }),
            None if available.candidates.len() > model.components.len() => {
                refuse!(
                    "the scores have {} bands, and the model has only {} components",
                    available.candidates.len(),
                    model.components.len()
                )
            }
            None => available.choose(Choice::Listed { bands: &[], exclude: &[] }),
        }
    }

    /// Reads some bands as the model's own scene was read, and hands them to `work`.
    pub fn reading<T>(
        &self,
        used: &[usize],
        like: &ReadSettings,
        layers: Layers,
        work: impl FnOnce(Layers, &Data, &mut Stream) -> Result<T>,
    ) -> Result<T> {
        let data = self.opened.data(used, Some(like), self.setup.options, &self.setup.resources)?;
        let (format, has_margin) = (&data.source().layout().format, layers.margin() > 0);
        let outputs: usize = layers
            .layers
            .iter()
            .map(|layer| {
                layer.bands.len()
                    * if self.opened.is_image() { layer.sample_type(crate::SampleType::F32).size() } else { 32 }
            })
            .sum();
        let per_pixel = outputs + 6 + if has_margin { 2 * format.pixel_bytes() + 12 } else { 0 };
        let needs =
            Needs { per_pixel, per_worker: 4400 * (used.len() + layers.weights.len()), shared: 0, rereads: has_margin };
        work(layers, &data, &mut Stream::new(data.source(), &self.setup.resources, needs)?)
    }

    /// Draws layers from some bands in one pass, and accounts for the input in the model.
    pub fn project(&self, layers: Layers, used: &[usize], outcome: &mut Outcome) -> Result<()> {
        let is_inverse = self.setup.command == "inverse";
        let like = if is_inverse { ReadSettings::default() } else { outcome.model.reading.clone() };
        self.reading(used, &like, layers, |layers, data, stream| {
            if is_inverse && matches!(data, Data::Scene(_)) && stream.layout().format.sample_types.contains(&crate::SampleType::U8) {
                refuse!("these are 8-bit images, which are stretched and clipped; invert the scores.tif that --scores writes");
            }
            self.draw(layers, data, stream, outcome)?;
            let bands = self.opened.available().bands(&Selection { used: used.to_vec(), ..Selection::default() });
            outcome.model.run = self.account(data, stream.counts(), &bands);
            Ok(())
        })
    }

    fn with_saved(&self, model: &Model, used: &[usize], layers: Layers, kept: usize) -> Result<Model> {
        if self.setup.options.out.is_none() {
            refuse!(usage: "{} makes only files, so it needs --out", self.setup.command);
        }
        let (origins, mut read) = self.opened.files(used);
        read.extend(model.source.clone());
        let mut outcome = self.setup.outcome(model.clone(), &origins, &read)?;
        self.project(layers, used, &mut outcome)?;
        outcome.model.run.kept = kept;
        let offered = used.iter().map(|&index| &self.opened.available().candidates[index].band);
        let renamed = offered
            .zip(&model.bands)
            .filter(|(own, known)| !own.name.eq_ignore_ascii_case(&known.name) && self.setup.command == "apply");
        let renamed: Vec<String> = renamed
            .filter(|(own, known)| own.number.is_none() || known.number.is_none())
            .map(|(own, known)| format!("{} as {}", own.label(24), known.label(24)))
            .collect();
        outcome
            .model
            .run
            .decisions
            .extend((!renamed.is_empty()).then(|| format!("Matched by position: {}", listed(&renamed, 8))));
        self.setup.finish(outcome)
    }
}

/// Writes what the model's own command writes, for another scene or tile. Tiles join without seams.
///
/// A model of `normalize` takes only a target.
pub fn apply<'a>(model: &Model, input: impl Into<Input<'a>>, options: &Options) -> Result<Model> {
    apply_to_sets(model, vec![input.into()], options)
}

/// As [`apply`], for a model of `cca` or `change` and its two sets.
pub fn apply_pair<'a>(
    model: &Model,
    x: impl Into<Input<'a>>,
    y: impl Into<Input<'a>>,
    options: &Options,
) -> Result<Model> {
    apply_to_sets(model, vec![x.into(), y.into()], options)
}

fn apply_to_sets(model: &Model, sets: Vec<Input>, options: &Options) -> Result<Model> {
    let job = Job::new("apply", sets, options)?.suited_to(model.method)?;
    if options.denoise && !matches!(model.method, Method::Pca | Method::Mnf) {
        refuse!(usage: "--denoise applies only to models of pca and mnf");
    }
    let kept = job.setup.kept_again(model);
    job.with_saved(model, &job.matched(model)?.used, Layers::forward(model, job.wanted(kept))?, kept)
}

/// Rebuilds the bands from the scores of a `pca` or `mnf` model. It writes `restored.tif`.
pub fn inverse<'a>(model: &Model, scores: impl Into<Input<'a>>, options: &Options) -> Result<Model> {
    let job = Job::new("inverse", vec![scores.into()], options)?;
    let mut used = job.scores(model)?.used;
    used.truncate(options.components.map_or(usize::MAX, |_| job.setup.kept(model)));
    job.with_saved(model, &used, Layers::inverse(model, used.len()), used.len())
}
