//! Finding a model's bands in another scene, or in another model.

use super::{BandInfo, SkipReason};
use crate::error::{Result, refuse};
use crate::model::{Band, ReadSettings};
use crate::words::{counted, listed};

fn is_namesake(a: &Band, b: &Band) -> bool {
    if a.number.is_some() { (&a.number, a.date) == (&b.number, b.date) } else { a.name.eq_ignore_ascii_case(&b.name) }
}

fn names<'a>(bands: impl IntoIterator<Item = &'a Band>) -> String {
    listed(bands.into_iter().map(|band| band.name.as_str()), 14)
}

/// By name where both sides have band numbers or the very same names, else by position.
pub fn like(offered: &[BandInfo], bands: &[Band], reading: &ReadSettings) -> Result<Vec<usize>> {
    let live: Vec<usize> = (0..offered.len()).filter(|&index| offered[index].skip.is_none()).collect();
    let live = if live.is_empty() { super::by_default(offered) } else { live };
    let differ = || {
        format!(
            "the model has {} ({}), and the input has {} ({})",
            counted(bands.len(), "band"),
            names(bands),
            live.len(),
            names(live.iter().map(|&index| &offered[index].band))
        )
    };
    let among = |same: &dyn Fn(&Band) -> bool| {
        offered.iter().position(|c| same(&c.band) && c.skip_reason() != Some(SkipReason::Text))
    };
    let find = |band: &Band| {
        among(&|other| is_namesake(band, other) && other.name == band.name)
            .or_else(|| among(&|other| is_namesake(band, other)))
    };
    let by_name: Option<Vec<usize>> = bands.iter().map(find).collect();
    // The first set alone is what `normalize` is applied to.
    let layers_agree =
        offered.len() == reading.layers.iter().sum::<usize>() || reading.layers.first() == Some(&offered.len());

    let numbered = |band: &Band| band.number.is_some();
    if bands.iter().any(numbered) && offered.iter().any(|candidate| numbered(&candidate.band)) {
        if let Some(missing) = bands.iter().find(|band| numbered(band) && find(band).is_none()) {
            refuse!("the input has no band {}: {}", missing.name, differ());
        }
        let dates = |bands: &mut dyn Iterator<Item = &Band>| bands.filter_map(|band| band.date).max();
        if dates(&mut offered.iter().map(|c| &c.band)) > dates(&mut bands.iter()) && !layers_agree {
            refuse!("the input holds more scenes than the model was made from; give one at a time: {}", differ());
        }
    }
    let names_suffice =
        bands.iter().all(|band| numbered(band) || band.position.is_none()) || layers_agree || live.len() == bands.len();
    let by_position = || {
        let usable = |index: &usize| {
            offered
                .get(*index)
                .is_some_and(|c| matches!(c.skip_reason(), None | Some(SkipReason::Flag)) || live.contains(index))
        };
        bands
            .iter()
            .map(|band| band.position?.checked_sub(1).filter(usable))
            .collect::<Option<_>>()
            .filter(|_| layers_agree)
    };
    let in_order = || (live.len() == bands.len()).then(|| live.clone());
    let Some(found) = by_name.filter(|_| names_suffice).or_else(by_position).or_else(in_order) else {
        refuse!("the bands do not match: {}", differ());
    };
    bands.iter().zip(&found).try_for_each(|(band, &index)| check_wavelength(band, &offered[index].band))?;
    Ok(found)
}

fn check_wavelength(a: &Band, b: &Band) -> Result<()> {
    match a.description.wavelength.zip(b.description.wavelength) {
        Some((one, other)) if (one - other).abs() > 0.05 * one => {
            refuse!("the bands do not match: {} lies at {one:.0} nm, and {} at {other:.0} nm", a.name, b.name)
        }
        _ => Ok(()),
    }
}

/// Where each of `bands` is among `others`, which have to be the same bands and no more.
pub fn same_bands(bands: &[Band], others: &[Band]) -> Result<Vec<usize>> {
    let by_name: Option<Vec<usize>> = bands
        .iter()
        .map(|band| {
            others
                .iter()
                .position(|other| other.name == band.name && band.number.is_none())
                .or_else(|| others.iter().position(|other| is_namesake(band, other)))
        })
        .collect();
    let corresponds = |(a, b): (&Band, &Band)| match a.number.is_some() && b.number.is_some()
        || a.position.is_none() && b.position.is_none()
    {
        true => is_namesake(a, b),
        // Bands of their own files have only their order; those of one file have their places in it.
        false => a.band == b.band || a.position == b.position,
    };
    let in_order = || bands.iter().zip(others).all(corresponds).then(|| (0..bands.len()).collect());
    let Some(found) = by_name.or_else(in_order).filter(|_| bands.len() == others.len()) else {
        refuse!("the bands differ: {} against {}", names(others), names(bands));
    };
    bands.iter().zip(&found).try_for_each(|(band, &index)| check_wavelength(band, &others[index]))?;
    Ok(found)
}
