//! Which values mean that a pixel is missing, whether or not the files say so.

use std::collections::BTreeMap;

use super::catalogue::Layer;
use super::input::{Input, Rule};

use crate::error::Result;
use crate::kernel::Invalid;
use crate::model::{Fill, ReadSettings};
use crate::options::NoData;
use crate::raster::{BandFacts, Mask, Scratch};
use crate::stream::Resources;

use crate::words::listed;

pub struct Missing {
    /// For each band.
    pub rules: Vec<Rule>,
    /// All the fill that no file declared.
    pub inferred: Vec<Fill>,
    /// A value that looks like fill, but was none in the scene that the model was made from.
    pub doubtful: Option<f64>,
}

impl Missing {
    pub fn decide(
        inputs: &[Input],
        layers: &[&Layer],
        product_fill: &[Vec<f64>],
        facts: &[&BandFacts],
        no_data: Option<NoData>,
        like: Option<&ReadSettings>,
        resources: &Resources,
    ) -> Result<Self> {
        let declared = |band: &&BandFacts| Rule {
            invalid: Invalid::of([no_data.map_or(band.no_data, NoData::value)]),
            shared_fill: None,
        };
        let mut missing = Self { rules: facts.iter().map(declared).collect(), inferred: Vec::new(), doubtful: None };
        if no_data.is_some() {
            return Ok(missing);
        }
        let zero_is_fill = |slot: &usize| product_fill[*slot].contains(&0.0);
        missing
            .inferred
            .extend((0..layers.len()).filter(zero_is_fill).map(|slot| Fill { bands: vec![slot], value: 0.0 }));
        let unmarked = |slot: usize| {
            let input = input_of(inputs, slot);
            let is_bare = facts[slot].no_data.is_none() && facts[slot].mask == Mask::None && !input.has_alpha;
            is_bare && !zero_is_fill(&slot) && input.pixels.raster.grid.is_georeferenced()
        };
        let mut in_corners = Vec::new();
        for bands in stacks(layers).into_iter().filter(|bands| bands.iter().all(|&slot| unmarked(slot))) {
            in_corners.extend(
                corner_values(inputs, &bands, resources)?.into_iter().map(|value| Fill { bands: bands.clone(), value }),
            );
        }
        // A tile's own corners say nothing about the scene that it was cut from.
        if let Some(reading) = like {
            let applies =
                |fill: &&Fill| fill.bands.iter().all(|&band| band < layers.len()) && !missing.inferred.contains(fill);
            missing.doubtful = in_corners
                .iter()
                .map(|fill| fill.value)
                .find(|&value| reading.fill.iter().all(|fill| fill.value != value));
            in_corners = reading.fill.iter().filter(applies).cloned().collect();
        }
        missing.inferred.extend(in_corners);
        for fill in &missing.inferred {
            match fill.bands[..] {
                [band] if missing.rules[band].invalid.insert(fill.value) => {}
                _ => fill.bands.iter().for_each(|&band| _ = missing.rules[band].shared_fill.get_or_insert(fill.value)),
            }
        }
        Ok(missing)
    }

    /// The fill that is not part of any one band's rule.
    pub fn shared(&self) -> impl Iterator<Item = &Fill> {
        self.inferred
            .iter()
            .filter(|fill| fill.bands.len() > 1 || !self.rules[fill.bands[0]].invalid.contains(fill.value))
    }

    pub fn decisions(&self, names: &[&str]) -> Vec<String> {
        let which = |bands: &[usize]| {
            if bands.len() == names.len() {
                "every band".into()
            } else {
                listed(bands.iter().map(|&band| names[band]), 8)
            }
        };
        let (own, shared): (Vec<&Fill>, Vec<&Fill>) = self.inferred.iter().partition(|fill| fill.bands.len() == 1);
        let shown = |value: f64| {
            if f64::from(value as f32) == value { format!("{:?}", value as f32) } else { format!("{value:?}") }
                .trim_end_matches(".0")
                .to_string()
        };
        let own = own.chunk_by(|a, b| a.value == b.value).map(|same| {
            format!(
                "{} is taken as fill in {}",
                shown(same[0].value),
                which(&same.iter().map(|fill| fill.bands[0]).collect::<Vec<_>>())
            )
        });
        let shared = shared.iter().map(|fill| {
            format!(
                "Pixels that hold {} in {} are taken as fill (--nodata none keeps them)",
                shown(fill.value),
                which(&fill.bands)
            )
        });
        own.chain(shared).collect()
    }
}

fn input_of<'a, 'b>(inputs: &'a [Input<'b>], slot: usize) -> &'a Input<'b> {
    inputs.iter().find(|input| input.slots.contains(&slot)).expect("every band has an input")
}

/// The groups of bands that share a footprint: each scene, since two dates have two footprints.
/// A band that is alone in its scene says too little by itself, and goes with all of its set.
fn stacks(layers: &[&Layer]) -> Vec<Vec<usize>> {
    let mut scenes: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    layers.iter().enumerate().for_each(|(slot, layer)| scenes.entry(&layer.scene).or_default().push(slot));
    let whole_set = |slot: usize| (0..layers.len()).filter(|&other| layers[other].set == layers[slot].set).collect();
    let mut stacks: Vec<Vec<usize>> =
        scenes.into_values().map(|bands| if bands.len() > 1 { bands } else { whole_set(bands[0]) }).collect();
    stacks.sort();
    stacks.dedup();
    stacks
}

/// The zero or negative values that a corner pixel holds in every one of the bands.
fn corner_values(inputs: &[Input], bands: &[usize], resources: &Resources) -> Result<Vec<f64>> {
    let inputs: Vec<&Input> =
        inputs.iter().filter(|input| input.slots.iter().any(|slot| bands.contains(slot))).collect();
    let block = inputs.iter().map(|input| input.pixels.block_bytes()).max().unwrap_or(1);
    let threads =
        if inputs.iter().any(|input| input.pixels.is_sequential()) { 1 } else { resources.memory / (4 * block) };
    let corners = resources.workers.map(threads, &[(0, 0), (1, 0), (0, 1), (1, 1)], |&(right, bottom)| {
        let (mut scratch, mut common) = (Scratch::default(), None);
        scratch.may_borrow_a_core = resources.workers.has_every_core;
        for input in &inputs {
            // A corner that is ground shows in the first file. One that is fill is quick to decode.
            let (grid, keep) = (&input.pixels.raster.grid, common.is_none() && bands.contains(&0));
            let values =
                input.pixels.peek((right * (grid.width - 1), bottom * (grid.height - 1)), keep, &mut scratch)?;
            for (value, _) in values.into_iter().zip(&input.slots).filter(|(_, slot)| bands.contains(slot)) {
                if !(value.is_finite() && value <= 0.0) || *common.get_or_insert(value) != value {
                    return Ok(None);
                }
            }
        }
        Ok(common)
    })?;
    let mut values: Vec<f64> = corners.into_iter().flatten().map(|value| value + 0.0).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    Ok(values)
}
