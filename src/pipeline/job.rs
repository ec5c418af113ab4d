//! What every command starts and ends with.

use std::path::PathBuf;

use super::Input;
use super::data::Opened;
use super::folder::Folder;
use crate::error::{Result, refuse};
use crate::model::{FORMAT, Method, Model};
use crate::options::{Components, Options};
use crate::raster::Encoder;
use crate::report::{self, ReportData};
use crate::select::Choice;
use crate::stream::{Machine, Resources, Workers};

const MOST_THREADS: usize = 1024;

/// Checked options, and the means to carry them out.
pub struct Setup<'a> {
    pub command: &'static str,
    pub options: &'a Options,
    pub resources: Resources<'a>,
    pub encoder: Encoder,
}

/// A setup with its inputs.
pub struct Job<'a> {
    pub setup: Setup<'a>,
    pub opened: Opened<'a>,
}

/// A result on its way to the output folder.
pub struct Outcome {
    pub model: Model,
    pub folder: Option<Folder>,
    pub evidence: ReportData,
}

impl<'a> Setup<'a> {
    pub fn new(command: &'static str, options: &'a Options) -> Result<Self> {
        let threads = options.threads.unwrap_or_else(|| Machine::now().cores.min(MOST_THREADS));
        if !(1..=MOST_THREADS).contains(&threads) {
            refuse!(usage: "--threads takes a number from 1 to {MOST_THREADS}");
        }
        if options.significance.is_some_and(|level| !(level > 0.0 && level < 1.0)) {
            refuse!(usage: "--significance takes a probability between 0 and 1, such as 0.05");
        }
        if options.components == Some(Components::Count(0))
            || options.stretch.is_some_and(|stretch| !stretch.are_valid())
        {
            refuse!(usage: "-k has to be at least 1, and --stretch two rising percentiles");
        }
        let mut workers = Workers::new(threads, options.watcher.as_deref().unwrap_or(&()));
        workers.has_every_core = options.threads.is_none() && threads > 1;
        let resources = Resources { workers, memory: options.memory.unwrap_or_else(|| Machine::now().budget) };
        Ok(Self { command, options, resources, encoder: Encoder::new(options.format, &options.co)? })
    }

    /// Takes hold of the output folder, if there is one. `origins` identify the scene, and `read` must survive.
    pub fn outcome(&self, model: Model, origins: &[PathBuf], read: &[PathBuf]) -> Result<Outcome> {
        let open = |path: &PathBuf| {
            Folder::open(path, self.command, (origins, read), self.options.overwrite, self.resources.workers.watcher)
        };
        Ok(Outcome { model, folder: self.options.out.as_ref().map(open).transpose()?, evidence: ReportData::default() })
    }

    pub fn wants_report(&self) -> bool {
        self.options.out.is_some() && !self.options.no_report
    }

    /// How many of a model's components or pairs `-k` asks for.
    pub fn kept(&self, model: &Model) -> usize {
        let shares: Vec<f64> = model
            .components
            .iter()
            .map(|c| c.variance)
            .chain(model.pairs.iter().map(|pair| pair.squared_correlation))
            .collect();
        let total: f64 = shares.iter().sum();
        let short_of = |percent: f64| {
            shares
                .iter()
                .scan(0.0, |sum, share| Some(std::mem::replace(sum, *sum + share)))
                .take_while(|sum| 100.0 * (sum / total) < percent)
                .count()
        };
        match self.options.components.unwrap_or(Components::Count(3)) {
            Components::Count(count) => count.min(shares.len()),
            Components::All => shares.len(),
            Components::Percent(percent) => short_of(percent).max(1),
        }
    }

    /// As [`Self::kept`], but without `-k` as many as the model's own run kept.
    pub fn kept_again(&self, model: &Model) -> usize {
        let all = model.components.len().max(model.pairs.len());
        if self.options.components.is_none() && model.run.kept > 0 { model.run.kept.min(all) } else { self.kept(model) }
    }

    /// Adds the report and the model to what is staged, and puts it all in place.
    pub fn finish(&self, Outcome { mut model, folder, evidence }: Outcome) -> Result<Model> {
        (model.run.command, model.run.version) = (self.command.into(), env!("CARGO_PKG_VERSION").into());
        (model.format, model.outputs, model.run.inputs) = (FORMAT, Vec::new(), Vec::new());
        if let Some(folder) = folder {
            model.run.notes.extend(
                self.encoder
                    .is_lossy()
                    .then(|| "this compression changes values, and blurs the edge of the no-data area".into()),
            );
            if self.wants_report() {
                let page =
                    report::page(&model, &evidence, self.options.invocation.as_deref(), &self.resources.workers)?;
                folder.write("report.html", |mut file| std::io::Write::write_all(&mut file, page.as_bytes()))?;
            }
            folder.commit(&mut model, self.resources.workers.watcher)?;
        }
        Ok(model)
    }
}

impl<'a> Job<'a> {
    pub fn new(command: &'static str, sets: Vec<Input<'a>>, options: &'a Options) -> Result<Self> {
        let setup = Setup::new(command, options)?;
        Ok(Self { opened: Opened::new(sets, options, &setup.resources)?, setup })
    }

    /// Refuses a table for a method that looks at neighbouring pixels or makes a picture.
    pub fn suited_to(self, method: Method) -> Result<Self> {
        if matches!(method, Method::Mnf | Method::Stretch | Method::Change) && !self.opened.is_image() {
            refuse!(usage: "{} needs images, with rows and columns", method.name());
        }
        Ok(self)
    }

    /// The bands that `--bands` and `--exclude` leave.
    pub fn listed(&self) -> Choice<'a> {
        Choice::Listed { bands: &self.setup.options.bands, exclude: &self.setup.options.exclude }
    }
}
