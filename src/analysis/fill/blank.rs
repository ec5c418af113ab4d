//! Blank ground in a georeferenced scene: 0, one negative value or the type's greatest, in several bands at once.
//!
//! Such a value can also be real, as 0 is among counts and -12 among decibels. Then the other pixels run down to it.

use std::collections::{BTreeMap, HashMap};

use super::{Context, Ground, Stack};
use crate::analysis::tails::{End, Tails};
use crate::model::Fill;
use crate::number::{Number, with_type};

/// The commonest values that are looked into in each round.
const CANDIDATES: usize = 4;
/// Fewer sampled pixels than this may hold a value by chance.
const LEAST_PILE: usize = 4;
/// A value is near if it lies within one step, or within this share of the median distance.
const NEAR: f64 = 0.1;
/// The others run down to a value if this share of them is near it. An even spread would put 5% there.
const DENSE: f64 = 0.04;
/// They avoid it if under this share is near it.
const SPARSE: f64 = 0.005;
/// The share of the bands that is enough to tell a pile from the ground.
const TELLING_BANDS: f64 = 0.1;
/// A band lies on both sides of a value if this share of it is on each.
const EACH_SIDE: f64 = 0.01;
/// A pile is one of a band's own values unless it is this many times as large as what the band holds there otherwise.
/// In a corner and in every band, being larger at all is enough.
const EXCESS: usize = 4;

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
    // Most bands have to agree, so a few of a cube's stand for all.
    let probed = stack.bands.iter().enumerate().step_by(stack.bands.len().div_ceil(8));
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

/// The sampled pixels that hold one value in the same bands.
struct Pile {
    value: f64,
    bands: Vec<usize>,
    /// Whether those are all the bands of its stack.
    is_whole: bool,
    pixels: Vec<usize>,
    /// How many pixels hold the value in most bands of the stack, but not in all.
    partly_blank: usize,
    /// The pixels that it is compared with.
    others: Vec<usize>,
}

/// How the other pixels of a band stand to a pile's value.
#[derive(PartialEq)]
enum Relation {
    /// They run down to it, or hold it themselves.
    Reach,
    Unclear,
    /// Hardly any of them comes near.
    Avoid,
}

impl Pile {
    /// The pile of `value` in all of a stack's bands, or else the largest in at least `fewest` of them.
    fn of(stack: &Stack, fewest: usize, value: f64, ground: &Ground) -> Option<Self> {
        let planes: Vec<_> = stack.bands.iter().map(|&band| (band, ground.planes[band])).collect();
        let mut piles: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &pixel in &ground.pixels {
            let holding = planes.iter().filter(|(_, plane)| plane.at(pixel) == value).map(|(band, _)| *band);
            piles.entry(holding.collect()).or_default().push(pixel);
        }
        let candidates = piles.iter().filter(|(bands, pixels)| bands.len() >= fewest && pixels.len() >= LEAST_PILE);
        let (bands, pixels) =
            candidates.max_by_key(|(bands, pixels)| (bands.len() == stack.bands.len(), pixels.len()))?;
        let is_whole = bands.len() == stack.bands.len();
        // Around a whole pile lies the ragged edge of a collar. Around any other may lie the rest of a dark lake.
        let is_other = |holding: &[usize]| {
            let holds_as_many = holding.len() >= bands.len() && bands.iter().all(|band| holding.contains(band));
            if is_whole { holding.len() < fewest } else { !holds_as_many }
        };
        let others = piles.iter().filter(|(holding, _)| is_other(holding)).flat_map(|(_, pixels)| pixels).copied();
        let is_partial = |held: usize| (fewest.min(stack.bands.len() - 1)..stack.bands.len()).contains(&held);
        let partly_blank =
            piles.iter().filter(|(held, _)| is_partial(held.len())).map(|(_, pixels)| pixels.len()).sum();
        let others = others.collect();
        Some(Self { value, bands: bands.clone(), is_whole, pixels: pixels.clone(), partly_blank, others })
    }

    fn is_fill(&self, context: &Context, ground: &Ground) -> bool {
        if self.others.is_empty() {
            return context.blank_image_is_fill;
        }
        // A collar lacks the same bands throughout. Water that is clipped at 0 lacks others in each pixel.
        if !self.is_whole && EXCESS * self.pixels.len() < self.partly_blank {
            return false;
        }
        // Bright cloud saturates too, but it is not what a collar is: the outside of the scene.
        let is_outside = self.reaches_a_corner(ground);
        if self.value > 0.0 && !is_outside {
            return false;
        }
        let excess = if is_outside && self.is_whole && self.bands.len() > 2 { 1 } else { EXCESS };
        let relations: Vec<Relation> = self.bands.iter().map(|&band| self.relation(band, excess, ground)).collect();
        let share =
            |which| relations.iter().filter(|&relation| *relation == which).count() as f64 / relations.len() as f64;
        // Water comes near 0 in all the infrared bands, so a few visible ones that avoid it have to be enough.
        share(Relation::Reach) < 0.5 || share(Relation::Avoid) >= TELLING_BANDS
    }

    fn reaches_a_corner(&self, ground: &Ground) -> bool {
        let (sample, image) = (ground.sample, ground.sample.pattern.image);
        let is_nearest_to = |(x, y): (usize, usize)| {
            let distance = |pixel: &&usize| {
                let place = sample.places[**pixel];
                (place % image.width).abs_diff(x) + (place / image.width).abs_diff(y)
            };
            ground.pixels.iter().min_by_key(distance).is_some_and(|nearest| self.pixels.contains(nearest))
        };
        [(0, 0), (image.width, 0), (0, image.height), (image.width, image.height)].into_iter().any(is_nearest_to)
    }

    fn relation(&self, band: usize, excess: usize, ground: &Ground) -> Relation {
        let plane = ground.planes[band];
        let offsets: Vec<f64> = self.others.iter().map(|&pixel| plane.at(pixel) - self.value).collect();
        let share = |count: usize| count as f64 / offsets.len() as f64;
        let mut distances: Vec<f64> =
            offsets.iter().map(|offset| offset.abs()).filter(|&distance| distance > 0.0).collect();
        distances.sort_unstable_by(f64::total_cmp);
        let holding = offsets.len() - distances.len();
        let Some(step) = least_step(&distances) else {
            return if holding > 0 || distances[0] <= 1.0 { Relation::Reach } else { Relation::Unclear };
        };
        let within = |reach: f64| distances.partition_point(|&distance| distance <= reach);
        // Half a step more keeps the next level in, however its distance was rounded.
        let adjacent = within(1.5 * step);
        let near = adjacent.max(within(NEAR * distances[distances.len() / 2]));

        // How many pixels show the value to be nothing special. A band alone has only its neighbouring levels to tell.
        let ordinary = match self.bands.len() {
            1 => adjacent,
            _ if self.is_whole => self.partly_blank,
            _ => holding,
        };
        let is_ordinary = excess * ordinary >= self.pixels.len() && EXCESS * near >= ordinary.min(self.pixels.len());
        let below = offsets.iter().filter(|&&offset| offset < 0.0).count();
        let lies_on_both_sides = share(below.min(distances.len() - below)) >= EACH_SIDE;
        let runs_down = share(near) >= DENSE || !self.is_whole && EXCESS * near >= self.pixels.len();
        let is_avoided = share(near) < SPARSE && EXCESS * EXCESS * near < self.pixels.len();
        if is_ordinary || runs_down && !lies_on_both_sides {
            Relation::Reach
        } else if is_avoided && (self.is_whole || EXCESS * holding < self.pixels.len()) {
            Relation::Avoid
        } else {
            Relation::Unclear
        }
    }
}

/// The least difference between some sorted values; `None` if they are all the same.
fn least_step(sorted: &[f64]) -> Option<f64> {
    sorted.windows(2).map(|two| two[1] - two[0]).filter(|&step| step > 0.0).reduce(f64::min)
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
    let values = stack.bands.iter().step_by(stack.bands.len().div_ceil(8)).filter_map(|&band| Some(least_of(band)?.0));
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
