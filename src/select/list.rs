//! The names, numbers and ranges in `--bands`, `--exclude`, `--x` and `--y`.

use super::{BandInfo, BandNumber, SkipReason};
use crate::error::{Error, Result, refuse};
use crate::words::listed;

/// What one item stands for.
pub enum Found {
    /// Named singly, by a name or position.
    Named(Vec<usize>),
    /// Named singly, by a band number, and so in every scene.
    Numbered(Vec<usize>),
    Range(Vec<usize>),
}

impl Found {
    pub fn indexes(self) -> std::vec::IntoIter<usize> {
        let (Self::Named(indexes) | Self::Numbered(indexes) | Self::Range(indexes)) = self;
        indexes.into_iter()
    }
}

/// The bands that a list asks for, in its order. Several dates stay one after the other.
pub fn pick(set: &[BandInfo], items: &[String], option: &str) -> Result<Vec<usize>> {
    let mut picked: Vec<(usize, usize)> = Vec::new();
    for item in items {
        let found = resolve(set, item, option)?;
        let (by_date, in_range) = (!matches!(found, Found::Named(_)), matches!(found, Found::Range(_)));
        for index in found.indexes() {
            let candidate = &set[index];
            if !in_range && candidate.skip_reason() == Some(SkipReason::Text) {
                refuse!("{option} names {}, which holds text and not numbers", candidate.band.name);
            }
            if !(in_range && candidate.skip.is_some()) && picked.iter().all(|earlier| earlier.1 != index) {
                let first_date = set.iter().filter_map(|other| other.band.date).min();
                let date =
                    candidate.band.date.zip(first_date).filter(|_| by_date).map_or(0, |(date, first)| date - first);
                picked.push((date, index));
            }
        }
    }
    picked.sort_by_key(|pick| pick.0);
    Ok(picked.into_iter().map(|pick| pick.1).collect())
}

pub fn resolve(set: &[BandInfo], item: &str, option: &str) -> Result<Found> {
    let item = item.trim();
    let range = || item.match_indices('-').find_map(|(at, _)| range(set, item[..at].trim(), item[at + 1..].trim()));
    single(set, item).or_else(range).ok_or_else(|| {
        let names = listed(set.iter().map(|candidate| candidate.band.name.as_str()), 14);
        Error::Usage(format!("{option} {item} matches no band or column; there are {}: {names}", set.len()).into())
    })
}

fn all(set: &[BandInfo], test: impl Fn(&BandInfo) -> bool) -> Option<Vec<usize>> {
    Some((0..set.len()).filter(|&index| test(&set[index])).collect::<Vec<_>>()).filter(|found| !found.is_empty())
}

fn number_of(candidate: &BandInfo) -> Option<BandNumber> {
    candidate.number.filter(|_| candidate.skip_reason() != Some(SkipReason::Copy))
}

fn single(set: &[BandInfo], item: &str) -> Option<Found> {
    let by_number = || {
        let wanted = BandNumber::parse(item)?;
        let variants = |c: &BandInfo| wanted.is_plain() && number_of(c).is_some_and(|own| own.major == wanted.major);
        all(set, |c| number_of(c) == Some(wanted)).or_else(|| all(set, variants))
    };
    let by_name = |same: fn(&str, &str) -> bool| {
        all(set, |c| same(&c.band.name, item)).or_else(|| all(set, |c| c.aliases.iter().any(|alias| same(alias, item))))
    };
    let by_position = || {
        let index = item.parse::<usize>().ok()?.checked_sub(1)?;
        // Among numbered bands, a number that none carries must not land on a neighbour or a quality layer.
        let candidate = set.get(index)?;
        let numbered = set.iter().any(|other| other.number.is_some());
        (!numbered || candidate.number.is_none() && candidate.skip_reason() != Some(SkipReason::Name))
            .then(|| vec![index])
    };
    let named =
        || by_name(|a, b| a == b).or_else(|| by_name(|a, b| a.to_lowercase() == b.to_lowercase())).or_else(by_position);
    by_number().map(Found::Numbered).or_else(|| named().map(Found::Named))
}

fn range(set: &[BandInfo], from: &str, to: &str) -> Option<Found> {
    let by_number = || {
        let (from, to) = (BandNumber::parse(from)?, BandNumber::parse(to)?);
        let (low, high) = (from.min(to), from.max(to));
        // B6_VCID_1 is band 6, but B8A is a band of its own after B8.
        let is_last = |own: BandNumber| own.major == high.major && !set.iter().any(|c| c.number == Some(high));
        let mut found = all(set, |c| number_of(c).is_some_and(|own| own >= low && (own <= high || is_last(own))))?;
        found.sort_by_key(|&index| set[index].number);
        Some((found, from > to))
    };
    let by_position = || {
        let (from, to) = (single(set, from)?.indexes().next()?, single(set, to)?.indexes().next()?);
        Some(((from.min(to)..=from.max(to)).collect(), from > to))
    };
    let (mut found, falling) = by_number().or_else(by_position)?;
    if falling {
        found.reverse();
    }
    Some(Found::Range(found))
}
