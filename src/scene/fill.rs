//! The values that mark a scene's pixel as missing as it is read, and the bands that share a footprint.
//!
//! Fill that nothing declares is judged later, from the values: see [`crate::analysis::fill`].

use std::collections::BTreeMap;

use super::aligned_file::{AlignedFile, FillRule};
use super::catalogue::{Catalogue, Layer};
use crate::analysis::fill::Stack;
use crate::kernel::Invalid;
use crate::model::Fill;
use crate::options::NoData;

/// The codes that the used layers' products write for no measurement, whatever their files declare.
pub fn of_products(catalogue: &Catalogue, used: &[usize]) -> Vec<Fill> {
    let of_band = |(band, &layer): (usize, &usize)| {
        catalogue.product_fill(layer).into_iter().map(move |value| Fill { bands: vec![band], value })
    };
    used.iter().enumerate().flat_map(of_band).collect()
}

/// Each band's rule: what its file `declared`, unless the user says otherwise, and its product's codes.
pub fn rules(
    declared: impl Iterator<Item = Option<f64>>,
    no_data: Option<NoData>,
    of_products: &[Fill],
) -> Vec<FillRule> {
    let rule =
        |declared| FillRule { invalid: Invalid::of([no_data.map_or(declared, NoData::value)]), shared_fill: None };
    let mut rules: Vec<FillRule> = declared.map(rule).collect();
    for fill in of_products {
        rules[fill.bands[0]].invalid.insert(fill.value);
    }
    rules
}

/// Inferred fill is left out of the finished chunks. But in a resampled band it has to be kept out of the blend first.
pub fn keep_out_of_blends(rules: &mut [FillRule], inputs: &[AlignedFile], inferred: &[Fill]) {
    let resampled = inputs.iter().filter(|input| input.is_resampled());
    for &band in resampled.flat_map(|input| &input.slots) {
        for fill in inferred.iter().filter(|fill| fill.bands.contains(&band)) {
            if fill.bands.len() > 1 || !rules[band].invalid.insert(fill.value) {
                rules[band].shared_fill.get_or_insert(fill.value);
            }
        }
    }
}

/// Each scene is a stack, since two dates have two footprints. A band that is alone in its scene says too little by
/// itself, and goes with all of its set.
pub fn stacks(layers: &[&Layer]) -> Vec<Stack> {
    let mut scenes: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (band, layer) in layers.iter().enumerate() {
        scenes.entry(&layer.scene).or_default().push(band);
    }
    let (whole, lone): (Vec<_>, Vec<_>) = scenes.into_values().partition(|bands| bands.len() > 1);
    let mut sets: Vec<usize> = lone.iter().map(|bands| layers[bands[0]].set).collect();
    sets.sort_unstable();
    sets.dedup();
    let whole_set = |set: usize| (0..layers.len()).filter(|&band| layers[band].set == set).collect();
    whole.into_iter().map(Stack::of_scene).chain(sets.into_iter().map(whole_set).map(Stack::of_loose_files)).collect()
}
