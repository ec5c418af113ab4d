//! A map of what changed between two dates, and in what way.

mod areas;
mod report;
mod steps;

use serde::{Deserialize, Serialize};

pub use self::areas::ClassArea;
use self::steps::{Classifying, Flagging, PixelSet};
use super::unchanged;
use crate::analysis::affine::Affine;
use crate::analysis::change_kinds::{self, Classifier};
use crate::analysis::change_map::{CHANGED, Limits, NO_DATA};
use crate::analysis::sample::Sample;
use crate::analysis::significance::chi_square_limit;
use crate::analysis::steps::{Shifted, SumOfSquares};
use crate::analysis::{levels, mad};
use crate::error::{Result, refuse};
use crate::message::message;
use crate::model::{Band, Change, Model, ModelView, Pair};
use crate::number::Units;
use crate::options::common::*;
use crate::options::{Command, OptionSpec, Options, Scope, Takes, Topic, field};
use crate::pipeline::method::{Accepts, InputSet, Inputs, Method, Solved, Spec};
use crate::pipeline::outputs::{Output, OutputSelection, Outputs, Samples};
use crate::pipeline::{self, Fit, Input, Sets, Writer};
use crate::raster::ClassMap;
use crate::report::{Figure, ReportData, Section};
use crate::words::counted;

/// The most kinds of change that can be asked for.
const MOST_CLASSES: usize = 50;
/// The changed pixels that the kinds are found from, which is plenty for so few means.
const CLUSTERED_PIXELS: usize = 2048;
/// The numbers of the outputs.
const STATISTIC: usize = 0;
const MAP: usize = 1;
const CLASSES: usize = 2;

/// The options of [`change`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChangeParameters {
    /// How many kinds of change to tell apart; by default as many as are distinct, up to 6.
    pub classes: Option<usize>,
    /// Remove patches of change with fewer pixels than this.
    pub min_area: Option<usize>,
    /// Also write the patches as polygons, in `change.gpkg`.
    pub polygons: bool,
}

const LEVEL: OptionSpec = OptionSpec {
    help: "The most false alarms on noise, as a share of the pixels; lower flags less (default: 0.0001)",
    ..SIGNIFICANCE
};

const CLASS_COUNT: OptionSpec = OptionSpec {
    takes: Takes::Value("N"),
    valid: Some(("a number from 1 to 50", |options| {
        options.parameters.change.classes.is_none_or(|count| (1..=MOST_CLASSES).contains(&count))
    })),
    ..field!(classes in change, "How many kinds of change to tell apart (default: as many as are distinct, up to 6)")
};

const MIN_AREA: OptionSpec = OptionSpec {
    takes: Takes::Value("PIXELS"),
    topic: Topic::Output,
    scope: Scope::Images,
    valid: Some(("a number of pixels from 1 up", |options| options.parameters.change.min_area != Some(0))),
    ..field!(min_area in change, "Remove patches of change that have fewer pixels")
};

const POLYGONS: OptionSpec = OptionSpec {
    topic: Topic::Output,
    scope: Scope::Images,
    ..field!(polygons in change, "Also write the patches of change as polygons, in change.gpkg")
};

/// The options that also hold when a model is applied.
pub(crate) const PATCHES: &[&OptionSpec] = &[&MIN_AREA, &POLYGONS];

/// Change detection by a robust MAD. It writes `change.tif`, `classes.tif`, `chi2.tif` and `areas.csv`.
pub fn change<'a>(
    before: impl Into<Input<'a>>,
    after: impl Into<Input<'a>>,
    options: &Options,
) -> Result<Model<ChangeMap>> {
    pipeline::fit(Sets::Separate(before.into(), after.into()), options)
}

/// How two dates relate where nothing changed, and the kinds of change elsewhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangeMap {
    /// The canonical pairs of the unchanged ground.
    pub pairs: Vec<Pair>,
    /// The statistic and its limit, and what the map flags.
    pub change: Change,
    /// For each kind of change, the direction that its weighted MAD variates point in. With none, all change is of one kind.
    #[serde(default)]
    pub signatures: Vec<Vec<f64>>,
    /// The unchanged ground, and then each kind of change.
    #[serde(default)]
    pub areas: Vec<ClassArea>,
}

const COMMAND: Command = Command {
    name: "change",
    about: "A map of what changed between two dates, and in what way",
    examples: &[
        "change --before 2000/*.tif --after 2003/*.tif --out change/",
        "change --before june/ --after july/ --min-area 9 --polygons --out change/",
    ],
    shared_options: FITTING,
    more_options: &[&[&SCORES, &LEVEL, &CLASS_COUNT], PATCHES],
};

impl Method for ChangeMap {
    const SPEC: &'static Spec = &Spec {
        inputs: Inputs::Two([
            InputSet { name: "before", help: "The earlier scene", title: "Before" },
            InputSet { name: "after", help: "The later scene", title: "After" },
        ]),
        accepts: Accepts::Images,
        score_prefix: Some("MAD"),
        rereads: true,
        ..Spec::new("Change", COMMAND)
    };

    fn fit(fit: &mut Fit) -> Result<Self> {
        let ChangeParameters { classes, min_area, polygons } = fit.options.parameters.change;
        if fit.options.out.is_none() && (polygons || min_area.is_some()) {
            refuse!(usage: [min_area] " and " [polygons] " work on the maps that are written, so they need " [out]);
        }
        let (pairs, change) = unchanged::relate(fit)?;
        let mut solution = Self { pairs, change, signatures: Vec::new(), areas: Vec::new() };
        let sample = &fit.observations.as_ref().expect("two sets have pixels").sample;
        solution.signatures = change_kinds::centres(&solution.changes_in(sample, &fit.statistics.mean), classes);
        if classes.is_some_and(|wanted| solution.kinds() < wanted) {
            let kinds = counted(solution.kinds(), "kind");
            fit.note(
                message!("there is too little change to tell more than {kinds} apart, whatever " [classes] " asks"),
            );
        }
        Ok(solution)
    }

    fn upgrade(&mut self, format: u32) {
        const OVERWHELMING_IN_FORMAT_1: f64 = 2.5;
        // Format 1 counted all pairs the same, and held each pixel to the chi-square limit.
        let is_probability = self.change.significance > 0.0 && self.change.significance < 1.0;
        if format == 1 && is_probability && !self.pairs.is_empty() {
            self.change.weights = vec![1.0; self.pairs.len()];
            self.change.limit = chi_square_limit(self.change.significance, self.pairs.len() as f64);
            self.change.overwhelming = OVERWHELMING_IN_FORMAT_1;
        }
    }
}

impl ChangeMap {
    /// How many kinds of change `classes.tif` can hold.
    fn kinds(&self) -> usize {
        self.signatures.len().max(1)
    }

    fn statistic_rows(&self) -> Vec<Vec<f64>> {
        mad::statistic_rows(&self.pairs, &self.change.weights)
    }

    /// The signatures of some of a sample's pixels whose Z is over the limit.
    fn changes_in(&self, sample: &Sample, mean: &[f64]) -> Vec<Vec<f64>> {
        let rows = self.statistic_rows();
        let statistic = sample.sums_of_squares(mean, &rows);
        let mut changed: Vec<usize> = (0..statistic.len()).filter(|&at| statistic[at] > self.change.limit).collect();
        if let Some(flat) = &self.change.flat {
            let differs = levels::differs_from(&sample.chunk(), flat);
            changed.retain(|&pixel| differs[pixel] != 0);
        }
        if changed.is_empty() {
            return Vec::new();
        }
        let differences = sample.subset(&changed).thinned(CLUSTERED_PIXELS).scores(mean, &rows);
        let signature_of = |pixel: usize| {
            let mut signature: Vec<f64> = differences.iter().map(|values| values[pixel]).collect();
            change_kinds::to_signature(&mut signature, self.change.limit);
            signature
        };
        (0..differences[0].len()).map(signature_of).collect()
    }

    /// The statistic and the map. Where there is a set of `allowed` pixels, no others are flagged.
    fn map(&self, model: ModelView, allowed: Option<PixelSet>) -> Outputs {
        let mut outputs = Outputs::new(model.mean(), self.statistic_rows());
        outputs.add(Output::single("chi2", Samples::ShortFloats, SumOfSquares(0..self.pairs.len())));
        let limits = Limits { limit: self.change.limit, overwhelming: self.change.overwhelming };
        let flagging = Flagging { limits, flat: self.change.flat.clone(), allowed };
        outputs.add(Output::classes("change", report::map_colours(), flagging));
        outputs
    }

    /// Adds what only files and the report hold to [`Self::map`].
    fn add_classes(&self, outputs: &mut Outputs, model: ModelView, units: &[Units]) {
        let classifier = Classifier {
            differences: Affine::new(&model.mean(), &self.statistic_rows(), units),
            centres: self.signatures.clone(),
            limit: self.change.limit,
        };
        let step = Classifying { classifier, class_count: 1 + self.kinds() };
        outputs.add(Output::classes("classes", report::class_colours(self.kinds()), step));
    }

    fn add_scores(&self, outputs: &mut Outputs) {
        let count = self.pairs.len();
        outputs.weights.extend(mad::variate_rows(&self.pairs));
        let bands = (1..=count).map(|number| Band::named(format!("MAD{number}"))).collect();
        outputs.add(Output::new("scores", bands, Samples::Floats, Shifted::none(count..2 * count)));
    }

    /// The changed pixels that lie in patches of at least `fewest`. It takes a pass of its own to draw the patches.
    fn large_patches(&self, model: ModelView, writer: &mut Writer, fewest: usize) -> Result<PixelSet> {
        let image = writer.grid().expect("the input is an image").window();
        // The sieve merges a small patch into a large neighbour, so the unchanged ground has to count as one.
        if fewest > image.pixels() / 4 {
            let pixels = counted(image.pixels(), "pixel");
            refuse!(usage: [min_area = fewest] " is over a quarter of the scene's {pixels}");
        }
        let draft = writer.draft(self.map(model, None), MAP)?;
        let mut map = ClassMap::open(&draft, "change.tif", writer.watcher())?;
        writer.hold(PixelSet::bytes(image));
        writer.make_room(map.working_bytes()?)?;
        map.sieve(fewest)?;
        let mut large = PixelSet::new(image);
        map.for_rows(|row| large.add_row(row, CHANGED))?;
        Ok(large)
    }

    fn write_polygons(writer: &mut Writer) -> Result<()> {
        const FILE: &str = "change.gpkg";
        let classes = writer.plain_raster(CLASSES);
        let map = ClassMap::open(&classes, FILE, writer.watcher())?;
        writer.make_room(map.working_bytes()?)?;
        let grid = writer.grid().expect("the input is an image");
        map.write_polygons(&writer.stage(FILE)?, "change", grid, NO_DATA)
    }

    /// Records the areas that [`Classifying`] has added up.
    fn count(&mut self, totals: &[f64], model: ModelView, writer: &Writer) {
        let square_metres = writer.grid().and_then(|grid| grid.pixel_area());
        self.areas = areas::from_totals(totals, 1 + self.kinds(), model.sets().0.len(), writer.units(), square_metres);
        let changed: u64 = self.areas[1..].iter().map(|area| area.pixels).sum();
        self.change.changed_pixels = Some(changed);
        self.change.changed_percent = Some(100.0 * changed as f64 / writer.counts().used.max(1) as f64);
        self.change.changed_km2 = square_metres.map(|each| each * changed as f64 / 1e6);
    }
}

impl Solved for ChangeMap {
    fn flaw(&self, model: ModelView) -> Option<&'static str> {
        let (x, y) = model.sets();
        let change = &self.change;
        let has_statistic = change.weights.len() == self.pairs.len()
            && change.weights.iter().all(|&weight| weight > 0.0)
            && self.pairs.iter().all(|pair| pair.mad_variance > Some(0.0))
            && change.limit > 0.0
            && change.overwhelming >= 1.0
            && change.flat.as_ref().is_none_or(|flat| flat.len() == model.bands.len());
        let has_kinds = self.signatures.len() <= MOST_CLASSES
            && self.signatures.iter().all(|signature| signature.len() == self.pairs.len())
            && self.areas.iter().all(|area| area.fits(x.len(), y.len()));
        let out_of_range = (!has_statistic || !has_kinds).then_some("the change section is out of range");
        Pair::flaw(&self.pairs, x.len(), y.len()).or(out_of_range)
    }

    fn outputs(&self, model: ModelView, _: OutputSelection) -> Result<Outputs> {
        Ok(self.map(model, None))
    }

    /// The areas are a result even when nothing is written.
    fn write(&mut self, model: ModelView, writer: &mut Writer) -> Result<()> {
        let ChangeParameters { min_area, polygons, .. } = writer.options().parameters.change;
        let allowed = min_area.map(|fewest| self.large_patches(model, writer, fewest)).transpose()?;
        let mut outputs = self.map(model, allowed);
        self.add_classes(&mut outputs, model, writer.units());
        if writer.selection.scores {
            self.add_scores(&mut outputs);
        }
        outputs.pictures = report::pictures(writer.bands, model.sets().0.len(), self.kinds());
        let totals = writer.write(outputs)?;
        self.change.min_area = min_area;
        self.count(&totals, model, writer);
        writer.write_file("areas.csv", |file| areas::write_csv(file, &self.areas, model))?;
        if polygons {
            Self::write_polygons(writer)?;
        }
        Ok(())
    }

    fn headline(&self, _: ModelView) -> String {
        report::headline(&self.change)
    }

    fn tables(&self, model: ModelView, most_rows: usize) -> Vec<Section> {
        let mut sections = vec![report::pair_table(&self.pairs, &self.change, most_rows)];
        sections.extend(unchanged::support(&self.change).map(Section::line));
        sections.extend(self.applied_tables(model, most_rows));
        sections
    }

    fn figures(&self, model: ModelView, _: &ReportData) -> Vec<Figure> {
        report::figures(&self.pairs, &self.areas, model)
    }

    fn applied_tables(&self, model: ModelView, most_rows: usize) -> Vec<Section> {
        let mut sections = Vec::new();
        if self.areas.iter().skip(1).any(|area| area.pixels > 0) {
            sections.push(report::area_table(&self.areas, most_rows));
        }
        sections.push(Section::line(self.headline(model)));
        sections
    }
}
