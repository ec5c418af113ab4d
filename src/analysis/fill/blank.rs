//! Blank ground in a georeferenced scene: 0, one negative value or the type's greatest, in several bands at once.
//!
//! Such a value can also be real, as 0 is among counts and -12 among decibels. Then the other pixels run down to it.

use std::collections::HashMap;

use super::pile::{LEAST_PILE, NEAR, Pile, least_step};
use super::{Context, Ground, PROBED_BANDS, Stack};
use crate::analysis::tails::{End, Tails};
use crate::model::Fill;
use crate::number::{Number, with_type};

/// The commonest values that are looked into in each round.
const CANDIDATES: usize = 4;

/// `known` is the fill that the pixels are already without, and `just_found` what only `ground` is without.
pub fn find(context: &Context, tails: &[Tails], ground: &mut Ground, known: &[Fill], just_found: &[Fill]) -> Vec<Fill> {
    let mut found: Vec<Fill> = Vec::new();
    for stack in &context.stacks {
        let is_settled = |value: f64, found: &[Fill]| {
            let is_here = |fill: &Fill| fill.value == value && fill.bands.iter().any(|band| stack.bands.contains(band));
            just_found.iter().chain(found).any(is_here)
        };
        for value in candidates(context, stack, ground) {
            // Two dates in one file have two collars. What is left of them is in only some of the bands.
            let is_fill_already =
                |found: &[Fill]| known.iter().chain(found).any(|fill| fill.value == value && fill.bands.len() > 1);
            loop {
                let fewest = if is_fill_already(&found) { stack.fewest.min(2) } else { stack.fewest };
                let Some(pile) = Pile::of(stack, fewest, value, ground).filter(|pile| pile.is_fill(context, ground))
                else {
                    break;
                };
                found.push(Fill { bands: pile.bands, value });
                ground.leave_out(&found[found.len() - 1..]);
            }
        }
        found.extend(unsampled_hole(stack, tails, ground).filter(|fill| !is_settled(fill.value, &found)));
    }
    found
}

/// The greatest value that a band can store; infinity for floats.
fn greatest(context: &Context, band: usize) -> f64 {
    with_type!(context.stored_types[band], T => T::from_f64(f64::INFINITY).to_f64())
}

/// The values that could be blank ground and that the most pixels hold in two neighbouring bands, or in the only one.
fn candidates(context: &Context, stack: &Stack, ground: &Ground) -> Vec<f64> {
    let mut counts: HashMap<u64, usize> = HashMap::new();
    let probed = stack.bands.iter().enumerate().step_by(stack.bands.len().div_ceil(PROBED_BANDS));
    for (place, &band) in probed {
        let (plane, greatest) = (ground.planes[band], greatest(context, band));
        let neighbour = ground.planes[stack.bands[(place + 1) % stack.bands.len()]];
        let beyond = ground.planes[stack.bands[(place + 2) % stack.bands.len()]];
        for &pixel in &ground.pixels {
            let value = plane.at(pixel);
            let is_shared = || neighbour.at(pixel) == value || stack.bands.len() > 2 && beyond.at(pixel) == value;
            if (value <= 0.0 || value == greatest) && is_shared() {
                *counts.entry((value + 0.0).to_bits()).or_default() += 1;
            }
        }
    }
    let mut counts: Vec<(u64, usize)> = counts.into_iter().filter(|(_, count)| *count >= LEAST_PILE).collect();
    counts.sort_unstable_by_key(|&(bits, count)| (std::cmp::Reverse(count), bits));
    counts.into_iter().take(CANDIDATES).map(|(bits, _)| f64::from_bits(bits)).collect()
}

/// A hole too small for the sample still shows in the tails: a least value that the bands share, with a gap above it.
fn unsampled_hole(stack: &Stack, tails: &[Tails], ground: &Ground) -> Option<Fill> {
    let least_of = |band: usize| match tails[band].at(End::Low) {
        [least, next, ..] if least.value <= 0.0 => Some((least.value, next.value)),
        _ => None,
    };
    let holders = |value: f64| {
        let is_least = move |band: &usize| least_of(*band).is_some_and(|(least, _)| least == value);
        stack.bands.iter().copied().filter(is_least).collect::<Vec<usize>>()
    };
    let values = stack
        .bands
        .iter()
        .step_by(stack.bands.len().div_ceil(PROBED_BANDS))
        .filter_map(|&band| Some(least_of(band)?.0));
    let (value, bands) =
        values.map(|value| (value, holders(value))).find(|(_, bands)| bands.len() >= stack.fewest.max(2))?;
    let has_gap = |band: &&usize| {
        let mut values = ground.values(**band);
        values.sort_unstable_by(f64::total_cmp);
        let (Some(step), Some((_, next))) = (least_step(&values), least_of(**band)) else { return false };
        let is_sampled = values.get(LEAST_PILE - 1) == Some(&value);
        !is_sampled && next - value > (1.5 * step).max(NEAR * (values[values.len() / 2] - value))
    };
    (2 * bands.iter().filter(has_gap).count() > bands.len()).then_some(Fill { bands, value })
}
