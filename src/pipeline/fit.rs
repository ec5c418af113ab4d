//! From opened inputs to statistics: choosing bands, scanning, and dropping those that turn out empty or constant.

use super::data::{Data, Opened};
use super::job::{Job, Outcome};
use super::scan::scan;
use crate::analysis::accumulate::working_bytes;
use crate::analysis::noise::Differencer;
use crate::analysis::sample::{self, Sample, Shape};
use crate::analysis::statistics::{Statistics, rows_of};
use crate::error::{Result, refuse};
use crate::model::{Band, Method, Model};
use crate::options::Solver;
use crate::select::{Choice, Selection, same_bands};
use crate::stream::{Needs, PixelCounts, Stream};
use crate::words::{counted, listed};

/// How far a fit goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Solve(Method),
    /// Statistics to be merged with others. Constant bands stay, and there may be no pixels.
    Summarise,
    /// Only finding out which bands would be used.
    Inspect,
}

/// The statistics, with a model that holds all but what the method adds.
pub struct Fit<'a> {
    pub job: &'a Job<'a>,
    pub statistics: Statistics,
    pub outcome: Outcome,
    pub used: Vec<usize>,
    /// `None` for a matrix.
    pub pixels: Option<Pixels<'a>>,
}

pub struct Pixels<'a> {
    pub data: &'a Data<'a>,
    pub stream: Stream<'a>,
    /// A scattered sample; for canonical correlation of images, then a lattice and patches.
    pub samples: Vec<Sample>,
}

impl Job<'_> {
    /// Scans the chosen bands and hands over to `solve`, which may go on to read them again.
    pub fn fit<T>(&self, choice: Choice, goal: Goal, solve: impl FnOnce(Fit) -> Result<T>) -> Result<T> {
        let (setup, available) = (&self.setup, self.opened.available());
        let mut selection = available.choose(choice)?;
        if let Opened::Rasters(catalogue) = &self.opened {
            catalogue.check_real(&selection.used)?;
        }
        self.check_bands(&mut selection, goal)?;
        let (origins, read) =
            setup.options.out.as_ref().map(|_| self.opened.files(&selection.used)).unwrap_or_default();
        let mut outcome = None;
        loop {
            let data = if let Opened::Matrix { .. } = self.opened {
                None
            } else {
                Some(self.opened.data(&selection.used, None, setup.options, &setup.resources)?)
            };
            let mut stream = data
                .as_ref()
                .map(|data| Stream::new(data.source(), &setup.resources, self.needs(data, goal)))
                .transpose()?;
            let mut held = outcome.take().map_or_else(|| setup.outcome(Model::default(), &origins, &read), Ok)?;
            let (statistics, samples) = match (&mut stream, &self.opened) {
                (Some(stream), _) => scan(stream, self.solver(goal), self.shapes(goal))?,
                (_, Opened::Matrix { matrix, n, .. }) => (
                    Some(Statistics::new(*n, matrix.clone(), vec![0.0; matrix.nrows()]).of_bands(&selection.used)),
                    Vec::new(),
                ),
                _ => unreachable!("all but a matrix have a stream"),
            };
            let (counts, mut bands) = (stream.as_ref().map(Stream::counts), available.bands(&selection));
            let dead = self.dead_bands(statistics.as_ref(), counts, &bands, goal)?;
            if dead.iter().any(Option::is_some) {
                let partner = |slot: usize| {
                    (goal == Goal::Solve(Method::Normalize) && dead[(slot + dead.len() / 2) % dead.len()].is_some())
                        .then_some("its partner is skipped")
                };
                selection.drop_bands(available, |slot| dead[slot].or(partner(slot)).map(String::from));
                self.check_bands(&mut selection, goal)?;
                outcome = Some(held);
                continue;
            }
            let statistics = statistics.unwrap_or_else(|| {
                Statistics::new(Some(0), faer::Mat::zeros(bands.len(), bands.len()), vec![0.0; bands.len()])
            });
            let model = &mut held.model;
            if let (Some(data), Some(counts)) = (&data, counts) {
                model.run = self.account(data, counts, &bands);
                bands.iter_mut().for_each(|band| band.mean = Some(0.0));
                if let Data::Scene(scene) = data {
                    model.reading = scene.reading.clone();
                }
            }
            (model.reading.layers, model.reading.nodata) =
                (available.sets.clone(), setup.options.nodata.map(|value| value.to_string()));
            (model.n, model.bands, model.x_count, model.skipped) =
                (statistics.n, bands, selection.x_count, selection.skipped);
            if let Goal::Solve(method) = goal {
                (model.method, model.standardized) =
                    (method, setup.options.standardize && matches!(method, Method::Pca | Method::Stretch));
            }
            model.set_statistics(&statistics);
            let pixels = data.as_ref().zip(stream).map(|(data, stream)| Pixels { data, stream, samples });
            return solve(Fit { job: self, statistics, outcome: held, used: selection.used, pixels });
        }
    }

    fn solver(&self, goal: Goal) -> Solver {
        if matches!(goal, Goal::Solve(Method::Pca | Method::Cca)) { self.setup.options.solver } else { Solver::Eigen }
    }

    fn shapes(&self, goal: Goal) -> &'static [Shape] {
        match goal {
            Goal::Solve(Method::Cca) if self.opened.is_image() => &[Shape::Scattered, Shape::Lattice, Shape::Patches],
            Goal::Solve(_) => &[Shape::Scattered],
            _ => &[],
        }
    }

    fn needs(&self, data: &Data, goal: Goal) -> Needs {
        let (layout, Goal::Solve(method)) = (data.source().layout(), goal) else {
            return Needs { per_worker: 2 * working_bytes(data.source().layout().format.bands()), ..Needs::default() };
        };
        let (format, bands) = (&layout.format, layout.format.bands());
        let partial = 4 * bands * bands * if method == Method::Mnf || self.solver(goal) == Solver::Svd { 2 } else { 1 };
        let samples = self.shapes(goal).len()
            * sample::wanted(format).min(layout.tiling.image.pixels())
            * (format.pixel_bytes() + 8);
        let drawing = self.drawing_needs(method, format);
        Needs {
            // Results wait at each level of the merge. The solver holds about eight square matrices, but only afterwards.
            shared: samples + (partial * layout.tiling.count().ilog2() as usize).max(64 * bands * bands),
            per_worker: working_bytes(bands)
                + partial
                + if method == Method::Mnf { Differencer::working_bytes(bands) } else { 0 },
            per_pixel: drawing.per_pixel,
            rereads: self.setup.options.out.is_some()
                || matches!(method, Method::Mnf | Method::Change | Method::Normalize)
                || self.setup.options.stretch.is_some(),
        }
    }

    /// Refuses too few bands, and for `normalize` pairs the two sets up.
    fn check_bands(&self, selection: &mut Selection, goal: Goal) -> Result<()> {
        let (count, noun, available) = (selection.used.len(), self.opened.nouns().0, self.opened.available());
        let (bands, fewest) = (available.bands(selection), if matches!(goal, Goal::Solve(_)) { 2 } else { 1 });
        let names = |bands: &[Band]| {
            listed(
                bands.iter().map(|band| {
                    band.file.as_ref().map_or(band.name.clone(), |file| format!("{} in {file}", band.name))
                }),
                4,
            )
        };
        let mut reasons: Vec<String> =
            selection.skipped.iter().rev().map(|skip| format!("{} ({})", skip.name, skip.reason)).collect();
        reasons.dedup();
        let skipped = if reasons.is_empty() { String::new() } else { format!("; skipped: {}", listed(&reasons, 5)) };
        let origin = || {
            let mut origins = self.opened.files(&Vec::from_iter(0..available.candidates.len())).0;
            origins.dedup();
            listed(origins.iter().map(|file| file.to_string_lossy()), 3)
        };
        match selection.x_count {
            Some(x) if x == 0 || x == count => refuse!("one of the two sets has no usable {noun}{skipped}"),
            _ if count == 0 => refuse!("there is no usable {noun} in {}{skipped}", origin()),
            _ if count < fewest => {
                refuse!("at least two usable {noun}s are needed, and there is only {}{skipped}", names(&bands))
            }
            _ if goal == Goal::Solve(Method::Stretch) && count != 3 => {
                refuse!(
                    "a decorrelation stretch takes three bands, and there are {count} ({}); pick three with --bands{skipped}",
                    listed(bands.iter().map(|band| &band.name), 14)
                )
            }
            Some(x) if goal == Goal::Solve(Method::Normalize) => {
                // The names as they were before the two sets' were made unique.
                let plain = |&index: &usize| {
                    let candidate = &available.candidates[index];
                    Band { date: None, name: candidate.given_name().into(), ..candidate.band.clone() }
                };
                let undated: Vec<Band> = selection.used.iter().map(plain).collect();
                if 2 * x != count {
                    refuse!(
                        "the target has {} and the reference {}; pair them up with --bands or --exclude{skipped}",
                        counted(x, noun),
                        count - x
                    );
                }
                // Two sensors number the same bands differently, so other numbers pair up in order.
                if let Ok(order) = same_bands(&undated[..x], &undated[x..])
                    && (0..x).all(|index| order.contains(&index))
                {
                    let reference: Vec<usize> = order.iter().map(|index| selection.used[x + index]).collect();
                    selection.used[x..].copy_from_slice(&reference);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// For each band, why it has to go. Refuses data that leaves nothing to analyse.
    fn dead_bands(
        &self,
        statistics: Option<&Statistics>,
        counts: Option<&PixelCounts>,
        bands: &[Band],
        goal: Goal,
    ) -> Result<Vec<Option<&'static str>>> {
        if let Some(counts) = counts {
            let empty: Vec<_> = counts.per_band.iter().map(|&valid| (valid == 0).then_some("no valid data")).collect();
            if counts.in_some_band > 0 && empty.iter().any(Option::is_some) {
                return Ok(empty);
            }
            if counts.used < 2 && matches!(goal, Goal::Solve(_)) {
                refuse!("{}", self.shortage(counts, bands));
            }
        }
        let Some(statistics) = statistics else { return Ok(Vec::new()) };
        if let Some(band) = (0..bands.len()).find(|&band| !statistics.variance(band).is_finite()) {
            refuse!(
                "{} holds values too large to square, which may be fill; name that value with --nodata",
                bands[band].name
            );
        }
        // Resampling can leave a constant with a last digit that varies.
        let is_constant = |band: usize| {
            goal != Goal::Summarise && statistics.variance(band) <= (4.0 * f64::EPSILON * statistics.mean[band]).powi(2)
        };
        Ok((0..bands.len()).map(|band| is_constant(band).then_some("constant")).collect())
    }
}

impl Model {
    /// Takes over the means (unless the bands have none), the variances and the covariance.
    pub(super) fn set_statistics(&mut self, statistics: &Statistics) {
        let analysed = |band: usize| {
            if self.standardized { f64::from(statistics.variance(band) > 0.0) } else { statistics.variance(band) }
        };
        let total = (0..statistics.bands()).map(analysed).sum::<f64>().max(f64::MIN_POSITIVE);
        for (index, band) in self.bands.iter_mut().enumerate() {
            band.mean = band.mean.and(Some(statistics.mean[index]));
            (band.variance, band.variance_percent) = (statistics.variance(index), 100.0 * (analysed(index) / total));
        }
        self.covariance = rows_of(statistics.covariance.as_ref());
    }
}
