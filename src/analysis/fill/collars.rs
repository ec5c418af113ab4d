//! Collars that only some bands have, as in a stack of dates, or that hold another value in each band.

use super::pile::{Pile, Relation};
use super::{Ground, PROBED_BANDS, quantile};
use crate::analysis::tails::{End, MANY, Tails};
use crate::model::Fill;

/// A value is dark if under this share of a band's pixels is darker.
const DARK: f64 = 0.02;

/// A band's least value is a collar if it is not positive, reaches a corner, and the band's other values avoid it.
pub fn find(tails: &[Tails], ground: &Ground, known: &[Fill]) -> Vec<Fill> {
    let mut found = Vec::new();
    for (band, own) in tails.iter().enumerate() {
        let Some(least) = own.at(End::Low).first().filter(|least| least.value <= 0.0 && least.count == MANY) else {
            continue;
        };
        let Some(pile) = Pile::of_band(band, least.value, ground).filter(|pile| pile.reaches_a_corner(ground)) else {
            continue;
        };
        let is_apart = match pile.first_relation(ground) {
            Relation::Avoid => true,
            Relation::Unclear => known.iter().any(|fill| fill.value == least.value),
            Relation::Reach => false,
        };
        if is_apart && !is_dark_elsewhere(&pile, tails, ground) {
            found.push(Fill { bands: vec![band], value: least.value });
        }
    }
    found
}

/// Water that is clipped at 0 in one band is dark in the others. Under a collar, another date has ordinary ground.
fn is_dark_elsewhere(pile: &Pile, tails: &[Tails], ground: &Ground) -> bool {
    let is_dark = |band: usize| {
        let least = tails[band].at(End::Low).first()?.value;
        let values = |pixels: &[usize]| -> Vec<f64> {
            pixels.iter().map(|&pixel| ground.planes[band].at(pixel)).filter(|&value| value != least).collect()
        };
        let (mut inside, mut outside) = (values(&pile.pixels), values(&pile.others));
        let can_tell = !inside.is_empty() && !outside.is_empty();
        can_tell.then(|| quantile(&mut inside, 0.5) < quantile(&mut outside, DARK))
    };
    let verdicts: Vec<bool> =
        (0..tails.len()).step_by(tails.len().div_ceil(2 * PROBED_BANDS)).filter_map(is_dark).collect();
    2 * verdicts.iter().filter(|&&is_dark| is_dark).count() > verdicts.len()
}
