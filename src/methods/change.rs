//! A map of what changed between two dates.

use serde::{Deserialize, Serialize};

use super::unchanged::{self, Unchanged};
use crate::analysis::significance::chi_square_limit;
use crate::analysis::steps::{PixelStep, Shifted, SumOfSquares};
use crate::analysis::{change_map, mad};
use crate::chunk::Chunk;
use crate::error::Result;
use crate::kernel;
use crate::model::{Band, Change, Model, ModelView, Pair};
use crate::options::common::*;
use crate::options::{Command, OptionSpec, Options};
use crate::pipeline::method::{Accepts, InputSet, Inputs, Method, Solved, Spec};
use crate::pipeline::outputs::{Output, OutputSelection, Outputs, Samples};
use crate::pipeline::{self, Fit, Input, Sets, Writer};
use crate::report::tables::{Table, or_dash};
use crate::report::{Figure, PictureSpec, Plane, ReportData, Section, Style, figures};
use crate::window::Window;
use crate::words::{counted, figure, fixed};

const LEVEL: OptionSpec = OptionSpec { help: "The level of each pixel's test (default: 0.0001)", ..SIGNIFICANCE };
const UNCHANGED_COLOUR: [u8; 3] = [226, 229, 233];
const CHANGED_COLOUR: [u8; 3] = [213, 94, 0];

/// Change detection by iteratively reweighted MAD. It writes `change.tif` and `chi2.tif`.
pub fn change<'a>(
    before: impl Into<Input<'a>>,
    after: impl Into<Input<'a>>,
    options: &Options,
) -> Result<Model<ChangeMap>> {
    pipeline::fit(Sets::Separate(before.into(), after.into()), options)
}

/// How two dates relate where nothing changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangeMap {
    /// The canonical pairs of the unchanged ground.
    pub pairs: Vec<Pair>,
    /// How the fit ended, and what the map flags.
    pub change: Change,
}

impl Method for ChangeMap {
    const SPEC: &'static Spec = &Spec {
        inputs: Inputs::Two([
            InputSet { name: "before", help: "The earlier scene", title: "Before" },
            InputSet { name: "after", help: "The later scene", title: "After" },
        ]),
        accepts: Accepts::Images,
        score_prefix: Some("MAD"),
        rereads: true,
        ..Spec::new(
            "Change",
            Command {
                name: "change",
                about: "A map of what changed between two dates (IR-MAD)",
                examples: &["change --before 2000/*.tif --after 2003/*.tif --out change/"],
                shared_options: FITTING,
 more_options: &[&[&SCORES, &LEVEL]],
            },
        )
    };

    fn fit(fit: &mut Fit) -> Result<Self> {
        let Unchanged { pairs, change, .. } = unchanged::reweight(fit)?;
        Ok(Self { pairs, change })
    }
}

/// Flags where the output before it, the statistic, is significantly above `limit`.
struct Flagging {
    limit: f64,
    /// Where the bands hold these values, the statistic is set to 0.
    flat: Option<Vec<f64>>,
}

impl PixelStep for Flagging {
    fn finish(&self, input: &Chunk, earlier: &mut [&mut [u8]], own: &mut [&mut [u8]]) {
        let statistic: &mut [f32] = bytemuck::cast_slice_mut(earlier[0]);
        if let Some(flat) = &self.flat {
            let differs = kernel::differs_from(input.planes.iter().copied().zip(flat.iter().copied()), statistic.len());
            for (z, differs) in statistic.iter_mut().zip(differs) {
                *z *= f32::from(differs);
            }
        }
        change_map::flag(statistic, input.valid, input.window.width, self.limit, own[0]);
    }

    fn margin(&self) -> usize {
        change_map::RADIUS
    }

    fn working_bytes(&self) -> usize {
        2 * size_of::<f32>()
    }

    fn totals(&self, _: &Chunk, own: &Chunk, core: Window) -> Vec<f64> {
        let row = |y| &own.planes[0].bytes[own.window.index(core.x, y)..][..core.width];
        vec![core.rows().map(|y| memchr::memchr_iter(1, row(y)).count()).sum::<usize>() as f64]
    }
}

impl Solved for ChangeMap {
    fn flaw(&self, model: ModelView) -> Option<&'static str> {
        let (x, y) = model.sets();
        let Change { significance, flat, .. } = &self.change;
        let is_whole = flat.as_ref().is_none_or(|flat| flat.len() == model.bands.len())
            && *significance > 0.0
            && *significance < 1.0
            && self.pairs.iter().all(|pair| pair.mad_variance > Some(0.0));
        Pair::flaw(&self.pairs, x.len(), y.len()).or((!is_whole).then_some("the change section is out of range"))
    }

    fn outputs(&self, model: ModelView, selection: OutputSelection) -> Result<Outputs> {
        let count = self.pairs.len();
        let mut outputs = Outputs::new(model.mean(), mad::statistic_rows(&self.pairs));
        let statistic = outputs.add(Output::single("chi2", Samples::ShortFloats, SumOfSquares(0..count)));
        let limit = chi_square_limit(self.change.significance, count as f64);
        let map = outputs.add(Output::single("change", Samples::Classes, Flagging { limit, flat: self.change.flat.clone() }));
        if selection.scores {
            outputs.weights.extend(mad::variate_rows(&self.pairs));
            let bands = (1..=count).map(|number| Band::named(format!("MAD{number}"))).collect();
            outputs.add(Output::new("scores", bands, Samples::Floats, Shifted::none(count..2 * count)));
        }
        let (before, after) = model.sets();
        outputs.pictures = vec![
            PictureSpec::of_input("Before", 0, before),
            PictureSpec::of_input("After", before.len(), after),
            PictureSpec {
                title: "Change".into(),
                caption: "orange where the ground changed".into(),
                style: Style::Classes(vec![UNCHANGED_COLOUR, CHANGED_COLOUR]),
                planes: vec![Plane::Output { output: map, band: 0 }],
            },
            PictureSpec {
                title: "Chi2".into(),
                caption: "brighter is stronger change".into(),
                style: Style::Distances,
                planes: vec![Plane::Output { output: statistic, band: 0 }],
            },
        ];
        Ok(outputs)
    }

    /// The share of change is a result even when nothing is written.
    fn write(&mut self, model: ModelView, writer: &mut Writer) -> Result<()> {
        let totals = writer.write(self.outputs(model, writer.selection)?)?;
        let flagged = totals.first().copied().unwrap_or(0.0);
        self.change.changed_pixels = Some(flagged as u64);
        self.change.changed_percent = Some(100.0 * flagged / writer.counts().used.max(1) as f64);
        self.change.changed_km2 = writer.grid().and_then(|grid| grid.pixel_area()).map(|area| area * flagged / 1e6);
        Ok(())
    }

    fn headline(&self, _: ModelView) -> String {
        let change = &self.change;
        let area = change.changed_km2.map(|area| format!(", {} km\u{b2}", figure(area))).unwrap_or_default();
        let share = fixed(change.changed_percent.unwrap_or(0.0), 2);
        let pixels = counted(change.changed_pixels.unwrap_or(0), "pixel");
        format!("{share}% of the ground changed: {pixels}{area} (p < {}).", change.significance)
    }

    fn tables(&self, model: ModelView, most_rows: usize) -> Vec<Section> {
        let cells = |pair: &Pair| vec![fixed(pair.correlation, 6), or_dash(pair.mad_variance, figure)];
        let pairs = Table::new(["Pair", "r", "Variance of U - V"])
            .titled("On the unchanged ground")
            .numbered_rows(self.pairs.iter().map(cells), most_rows);
        vec![pairs, unchanged::rounds(&self.change), Section::line(self.headline(model))]
    }

    fn figures(&self, model: ModelView, _: &ReportData) -> Vec<Figure> {
        vec![figures::canonical_correlations(&self.pairs), figures::correlation_matrix(model, "On the unchanged ground.")]
    }

    fn applied_tables(&self, model: ModelView, _: usize) -> Vec<Section> {
        vec![Section::line(self.headline(model))]
    }
}
