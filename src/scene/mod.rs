//! From paths to bands on one grid: layers, order, fill and alignment.

mod align;
mod alpha;
mod archives;
mod catalogue;
mod chunking;
mod clouds;
mod document;
mod files;
mod fill;
mod geometry;
mod input;
mod layers;
mod metadata;
mod names;
mod paths;
mod pattern;
mod placement;
mod products;
mod reader;
mod resample;
mod skips;
mod stac;
mod time;

pub use catalogue::Catalogue;
pub use paths::is_product_metadata;

use self::align::Frame;
use self::clouds::Clouds;
use self::fill::Missing;
use self::input::Input;
use crate::chunk::Format;
use crate::error::Result;
use crate::model::ReadSettings;
use crate::number::{SampleType, Units};
use crate::options::{Bounds, NoData, Options};
use crate::raster::{BandFacts, CacheLimit, Grid};
use crate::stream::{Layout, Reader, Resources, Source};
use crate::words::listed;

/// The chosen bands of a catalogue, as one source.
pub struct Scene<'a> {
    pub grid: Grid,
    /// What `apply` has to repeat.
    pub reading: ReadSettings,
    /// One line for each decision.
    pub decisions: Vec<crate::Message>,
    layout: Layout,
    inputs: Vec<Input<'a>>,
    missing: Missing,
    mask: Option<Input<'a>>,
    clouds: Clouds<'a>,
    mask_clouds: bool,
    /// On a rotated grid, the window around `--bounds` also holds pixels outside them.
    skew_bounds: Option<Bounds>,
    has_every_core: bool,
    _cache: CacheLimit,
}

impl<'a> Scene<'a> {
    /// `used` are indexes of the catalogue's layers. `like` holds the decisions of a model that is being applied.
    pub fn new(
        catalogue: &'a Catalogue,
        used: &[usize],
        (no_data, like): (Option<NoData>, Option<&ReadSettings>),
        options: &Options,
        resources: &Resources,
    ) -> Result<Self> {
        let layers: Vec<_> = used.iter().map(|&index| &catalogue.layers[index]).collect();
        let rasters: Vec<_> = layers.iter().map(|layer| &catalogue.rasters[layer.raster]).collect();
        let facts: Vec<_> = layers.iter().zip(&rasters).map(|(layer, raster)| &raster.bands[layer.band]).collect();
        let frame = Frame::choose(&rasters, options)?;

        let mut files: Vec<usize> = layers.iter().map(|layer| layer.raster).collect();
        files.sort_unstable();
        files.dedup();
        let mut inputs = resources.workers.map(usize::MAX, &files, |&file| {
            let members = layers.iter().enumerate().filter(|(_, layer)| layer.raster == file);
            let alpha = catalogue.alpha_mask(file, used, like.is_some_and(|reading| reading.alpha_mask));
            Input::new(
                &catalogue.rasters[file],
                members.map(|(slot, layer)| (slot, layer.band)),
                alpha,
                &frame,
                options.resampling,
            )
        })?;
        let mut mask = catalogue.mask.as_ref().map(|raster| Input::gate(raster, 0, &frame)).transpose()?;
        let mut clouds = Clouds::new(catalogue, used, &frame, options.mask_clouds)?;

        let mut format = Format {
            sample_types: vec![SampleType::U8; used.len()],
            units: facts.iter().map(|band| band.units).collect(),
        };
        for input in &inputs {
            input
                .slots
                .iter()
                .enumerate()
                .for_each(|(plane, &slot)| format.sample_types[slot] = input.sample_type(plane));
        }
        let mut all: Vec<_> = inputs.iter_mut().chain(&mut mask).chain(clouds.inputs_mut()).collect();
        let (layout, cache) = chunking::plan(&frame.grid, format, &mut all, resources)?;

        let missing = Missing::decide(
            &inputs,
            &layers,
            &used.iter().map(|&layer| catalogue.product_fill(layer)).collect::<Vec<_>>(),
            &facts,
            no_data,
            like,
            resources,
        )?;
        let names: Vec<&str> =
            used.iter().map(|&index| catalogue.available.candidates[index].band.name.as_str()).collect();
        let mut decisions = [missing.decisions(&names), account(&inputs, &facts, &names)].concat();
        decisions.extend(frame.cropped.then(|| "Cropped to the area that every band covers".into()));
        decisions.extend(catalogue.mask.as_ref().map(|mask| format!("Masked by {}", mask.address.file_name())));
        let reading = ReadSettings {
            fill: missing.inferred.clone(),
            alpha_mask: inputs.iter().any(|input| input.has_alpha),
            ..ReadSettings::default()
        };
        let mask_clouds = options.mask_clouds;
        let skew_bounds =
            options.bounds.filter(|_| frame.grid.placement.0[2] != 0.0 || frame.grid.placement.0[4] != 0.0);
        Ok(Self {
            grid: frame.grid,
            reading,
            decisions: catalogue.decisions.iter().cloned().chain(decisions.into_iter().map(Into::into)).collect(),
            layout,
            inputs,
            missing,
            mask,
            clouds,
            mask_clouds,
            skew_bounds,
            has_every_core: resources.workers.has_every_core,
            _cache: cache,
        })
    }

    pub fn doubtful_fill(&self) -> Option<f64> {
        self.missing.doubtful
    }

    pub fn knows_clouds(&self) -> bool {
        !self.clouds.is_empty()
    }
}

/// What is done to the bands on their way in.
fn account(inputs: &[Input], facts: &[&BandFacts], names: &[&str]) -> Vec<String> {
    let mut treated: Vec<(String, usize)> = Vec::new();
    for input in inputs {
        treated
            .extend(input.treatment().iter().flat_map(|way| input.slots.iter().map(move |&slot| (way.clone(), slot))));
    }
    treated.sort();
    let line =
        |same: &[(String, usize)]| format!("{}: {}", same[0].0, listed(same.iter().map(|band| names[band.1]), 8));
    let mut lines: Vec<String> = treated.chunk_by(|a, b| a.0 == b.0).map(line).collect();
    let mislabelled = facts.iter().zip(names).filter(|(band, _)| band.tagged_alpha);
    lines.extend(mislabelled.map(|(_, name)| format!("{name} is tagged as alpha, and is used as data")));
    lines.extend(
        facts
            .iter()
            .any(|band| band.mask != crate::raster::Mask::None)
            .then(|| "The mask stored with the bands is applied".into()),
    );
    lines.extend(
        facts.iter().any(|band| band.units != Units::PLAIN).then(|| "Scale and offset tags are applied".into()),
    );
    lines
}

impl Source for Scene<'_> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(reader::SceneReader::new(self))
    }
}
