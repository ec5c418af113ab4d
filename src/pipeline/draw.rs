//! The last pass: from a model and the pixels to files.

use std::path::PathBuf;

use super::data::Data;
use super::fit::{Fit, Pixels};
use super::folder::Folder;
use super::job::{Job, Outcome};
use crate::analysis::affine::Affine;
use crate::analysis::layers::{self, Layer, Layers, Touch, Wanted};
use crate::analysis::projection::Projection;
use crate::buffer::Buffer;
use crate::chunk::{Chunk, Format};
use crate::error::Result;
use crate::model::{Method, Model};
use crate::number::SampleType;
use crate::options::Components;
use crate::raster::{CacheLimit, Canvas};
use crate::report::Previewer;
use crate::stream::{Needs, Stream};
use crate::table::ScoresFile;
use crate::window::Window;

/// Components that get measured percentiles even when they are not written. Later ones are noise, and near normal.
const ALWAYS_MEASURED: usize = 12;

enum Sink<'a> {
    Nowhere,
    Rasters(Vec<Canvas>),
    Scores(ScoresFile<'a>),
}

impl Fit<'_> {
    /// Sets the stretch, and writes what the model makes of the pixels.
    pub fn draw(mut self) -> Result<Outcome> {
        let (job, model) = (self.job, &mut self.outcome.model);
        model.run.kept = job.setup.kept(model);
        let Some(mut pixels) = self.pixels else { return Ok(self.outcome) };
        if matches!(model.method, Method::Pca | Method::Mnf | Method::Cca | Method::Stretch) {
            set_stretch(job, model, &mut pixels)?;
        }
        // The share of change is a result even when nothing is written.
        if self.outcome.folder.is_some() || model.method == Method::Change {
            let layers = Layers::forward(model, job.wanted(model.run.kept))?;
            job.draw(layers, pixels.data, &mut pixels.stream, &mut self.outcome)?;
        }
        self.outcome.evidence.sample = pixels.samples.into_iter().next();
        Ok(self.outcome)
    }
}

fn set_stretch(job: &Job, model: &mut Model, pixels: &mut Pixels) -> Result<()> {
    let (percentiles, all) =
        (job.setup.options.stretch.unwrap_or_default(), model.components.len().max(model.pairs.len()));
    let count = model.run.kept.max(ALWAYS_MEASURED).min(all);
    let (mean, rows, sample) = (model.mean(), layers::score_rows(model, count), &pixels.samples[0]);
    let (workers, per_group) = (&job.setup.resources.workers, if rows.len() > 4 { 4 } else { 2 });
    let groups: Vec<&[Vec<f64>]> = rows.chunks(per_group).collect();
    let measure = |rows: &&[Vec<f64>]| {
        Ok(sample.scores(&mean, rows).iter_mut().map(|scores| percentiles.of_values(scores)).collect::<Vec<_>>())
    };
    let mut ranges =
        if sample.places.is_empty() { vec![[0.0; 2]; rows.len()] } else { workers.map(8, &groups, measure)?.concat() };
    // The extremes are not in a sample. Nor are the few pixels that differ in an image that is nearly all alike.
    let is_flat =
        |(range, row): (&[f64; 2], &Vec<f64>)| range[0] >= range[1] && row.iter().any(|&weight| weight != 0.0);
    if percentiles.low == 0.0 || percentiles.high == 100.0 || ranges.iter().zip(&rows).any(is_flat) {
        let affine = Affine::new(&mean, &rows, &sample.format.units);
        let widest = |a: Vec<[f64; 2]>, b: Vec<[f64; 2]>| {
            a.iter().zip(b).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]).collect()
        };
        let extremes = pixels.stream.pass(
            "Finding extremes",
            || affine.workspace(),
            |workspace, chunk| Ok(affine.extremes(chunk, workspace)),
            widest,
        )?;
        for (range, [least, most]) in ranges.iter_mut().zip(extremes) {
            let flat = range[0] >= range[1];
            *range = [
                if flat || percentiles.low == 0.0 { least } else { range[0] },
                if flat || percentiles.high == 100.0 { most } else { range[1] },
            ];
        }
    }
    model.components.iter_mut().for_each(|component| component.stretch = percentiles.of_normal(component.variance));
    layers::stretches_mut(model, count).into_iter().zip(ranges).for_each(|(stretch, range)| *stretch = range);
    Ok(())
}

impl Job<'_> {
    pub fn wanted(&self, count: usize) -> Wanted {
        let (options, images) = (self.setup.options, self.opened.is_image());
        Wanted { count, images, scores: options.scores || !images, denoised: options.denoise }
    }

    /// The memory that drawing takes, before the model says how many components there will be.
    pub fn drawing_needs(&self, method: Method, format: &Format) -> Needs {
        let (options, bands) = (self.setup.options, format.bands());
        let count = match options.components.unwrap_or(Components::Count(3)) {
            Components::Count(count) => (count * if method.has_two_sets() { 2 } else { 1 }).min(bands),
            _ => bands,
        };
        let wanted = self.wanted(count.min(bands));
        let outputs = match method {
            // The chunk with its margin, and the smoothing.
            Method::Change => 2 * format.pixel_bytes() + 16 + 2 * bands * usize::from(wanted.scores),
            Method::Normalize => 4 * bands,
            // A table's scores are doubles, and then text.
            _ if !wanted.images => 32 * count,
            _ => count * (1 + 4 * usize::from(wanted.scores)) + 4 * bands * usize::from(wanted.denoised),
        };
        let margin = if method == Method::Mnf { 2 * format.pixel_bytes() } else { 0 };
        Needs { per_pixel: outputs + margin + 6, per_worker: 4400 * (bands + count), ..Needs::default() }
    }

    pub fn draw(&self, layers: Layers, data: &Data, stream: &mut Stream, outcome: &mut Outcome) -> Result<()> {
        let Outcome { model, folder, evidence } = outcome;
        let (layout, grid) = (stream.layout(), data.grid());
        let projection = Projection::new(
            layers,
            &layout.format.units,
            if grid.is_some() { SampleType::F32 } else { SampleType::F64 },
        );
        let sink = match (&*folder, grid) {
            (None, _) => Sink::Nowhere,
            (Some(folder), Some(grid)) => {
                let canvas = |layer: &Layer| {
                    let (paths, samples) =
                        (self.paths(layer, folder)?, (layer.sample_type(SampleType::F32), layer.no_data()));
                    Canvas::create(&paths.canvas, paths.shown, grid, layout.tiling, samples, &layer.bands)
                };
                Sink::Rasters(self.setup.resources.workers.map(usize::MAX, &projection.layers, canvas)?)
            }
            (Some(folder), None) => {
                let names: Vec<&str> =
                    projection.layers.iter().flat_map(|layer| &layer.bands).map(|band| band.name.as_str()).collect();
                let rows = if let Data::Table(rows) = data { Some(rows) } else { None };
                evidence.labels = rows.map_or(Ok(Vec::new()), |rows| rows.table.labels())?;
                let name = if self.setup.command == "inverse" { "restored.csv" } else { "scores.csv" };
                Sink::Scores(ScoresFile::create(&folder.stage(name)?, folder.shown(name), rows, &names)?)
            }
        };
        let previewer =
            grid.filter(|_| self.setup.wants_report()).map(|grid| Previewer::new(model, &projection, grid.window()));
        let start = || (projection.projector(), Buffer::default());
        let work = |(projector, scratch): &mut (_, Buffer), chunk: &Chunk, core: Window| {
            let output = projection.project(chunk, projector);
            match &sink {
                Sink::Nowhere => {}
                Sink::Scores(file) => file.write(layout.tiling.index_of(core), &output)?,
                Sink::Rasters(canvases) => {
                    // A canvas starts out as zeros.
                    for ((_, planes), canvas) in projection
                        .planes()
                        .zip(canvases)
                        .filter(|((layer, _), _)| output.valid_count > 0 || layer.no_data() != 0.0)
                    {
                        canvas.write(&output.planes[planes], output.window, core, scratch)?;
                    }
                }
            }
            previewer.iter().for_each(|previewer| previewer.take(chunk, &output, core));
            Ok(projection.flagged(&output, core))
        };
        let (stage, margin) =
            (if folder.is_some() { "Writing" } else { "Mapping" }, (projection.margin, projection.margin));
        let flagged = stream.pass_with_margin(stage, margin, start, work, |a, b| a + b)?;
        stream.release();
        drop(sink);

        if let Some(change) = model.change.as_mut().filter(|_| model.method == Method::Change) {
            change.changed_pixels = Some(flagged);
            change.changed_percent = Some(100.0 * flagged as f64 / stream.counts().used.max(1) as f64);
            change.changed_km2 = grid.and_then(|grid| grid.pixel_area()).map(|area| area * flagged as f64 / 1e6);
        }
        evidence.previews = previewer.map(Previewer::finish).unwrap_or_default();
        folder.iter().filter(|_| grid.is_some()).try_for_each(|folder| self.encode(&projection.layers, folder))
    }

    fn paths(&self, layer: &Layer, folder: &Folder) -> Result<Paths> {
        let extension = self.setup.encoder.extension(layer.sample_type(SampleType::F32) == SampleType::U8);
        let name = format!("{}.{}", layer.name, extension.unwrap_or("tif"));
        let (staged, shown) = (folder.stage(&name)?, folder.shown(&name));
        Ok(match extension {
            Some(_) => Paths { canvas: folder.temporary(&format!("{}.tif", layer.name)), encoded: Some(staged), shown },
            None => Paths { canvas: staged, encoded: None, shown },
        })
    }

    /// Turns the canvases into the format that was asked for.
    fn encode(&self, layers: &[Layer], folder: &Folder) -> Result<()> {
        let mut pending =
            layers.iter().map(|layer| Ok((layer, self.paths(layer, folder)?))).collect::<Result<Vec<_>>>()?;
        pending.retain(|(_, paths)| paths.encoded.is_some());
        if pending.is_empty() {
            return Ok(());
        }
        let (workers, memory) = (&self.setup.resources.workers, self.setup.resources.memory);
        let (_cache, at_once) =
            (CacheLimit::new((memory / 4).min(256 << 20)), (memory / (64 << 20)).clamp(1, workers.threads()));
        workers.watcher.begin("Encoding", pending.len() as u64);
        let encode = |(layer, paths): &(&Layer, Paths)| {
            let (classes, threads) =
                (matches!(layer.touch, Touch::ChangeMap { .. }), at_once.div_ceil(pending.len()).max(at_once.min(2)));
            paths.encoded.iter().try_for_each(|to| {
                self.setup.encoder.encode(&paths.canvas, (to, &paths.shown), classes, threads, workers.watcher)
            })?;
            let _ = std::fs::remove_file(&paths.canvas);
            workers.watcher.advance();
            Ok(())
        };
        workers.map(at_once, &pending, encode).map(drop)
    }
}

struct Paths {
    /// What the workers write into.
    canvas: PathBuf,
    /// What that becomes, unless it is the result itself.
    encoded: Option<PathBuf>,
    shown: String,
}
