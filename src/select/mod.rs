//! Which of the layers or columns on offer become bands, and in what order.

mod list;
mod matching;
mod number;

use std::collections::HashMap;

pub use matching::same_bands;
pub use number::BandNumber;

use crate::error::{Result, refuse};
use crate::model::{Band, ReadSettings, Skipped};

/// What a default skip rests on, and so what can overrule it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SkipReason {
    /// Its name or origin. Waived if it is named singly, or if nothing else would be left.
    Name,
    /// It is thermal or panchromatic. Waived as a name is, and before any name.
    Spectrum,
    /// A flag in its file. Waived if it is named singly.
    Flag,
    /// A finer copy. Waived if its own file is named.
    Copy,
    /// It holds no numbers.
    Text,
}

/// A layer of a raster or a column of a table.
#[derive(Clone, Default)]
pub struct BandInfo {
    pub band: Band,
    pub number: Option<BandNumber>,
    /// Other names that pick it.
    pub aliases: Vec<String>,
    pub skip: Option<(SkipReason, String)>,
    /// Its name before that was made unique.
    pub shared_name: Option<String>,
}

impl BandInfo {
    pub fn named(name: impl Into<String>) -> Self {
        Self { band: Band::named(name), ..Self::default() }
    }

    pub fn given_name(&self) -> &str {
        self.shared_name.as_ref().unwrap_or(&self.band.name)
    }

    fn skip_reason(&self) -> Option<SkipReason> {
        self.skip.as_ref().map(|skip| skip.0)
    }
}

/// Everything on offer: one set of inputs, or an x set and a y set.
#[derive(Default)]
pub struct AvailableBands {
    pub candidates: Vec<BandInfo>,
    /// How many candidates each set has.
    pub sets: Vec<usize>,
    /// Files that hold no layers.
    pub side_files: Vec<Skipped>,
}

/// How to choose.
#[derive(Clone, Copy)]
pub enum Choice<'a> {
    /// By the default rules, or by `--bands`, in each set.
    Listed { bands: &'a [String], exclude: &'a [String] },
    /// Two groups from one set.
    Groups { x: &'a [String], y: &'a [String], exclude: &'a [String] },
    /// The bands that correspond to some of a model's.
    Like { bands: &'a [Band], reading: &'a ReadSettings },
}

#[derive(Clone, Default)]
pub struct Selection {
    /// Indexes of candidates.
    pub used: Vec<usize>,
    /// How many of those form the x set.
    pub x_count: Option<usize>,
    pub skipped: Vec<Skipped>,
}

impl AvailableBands {
    /// Joins the sets, numbers the dates, and makes the names unique.
    pub fn new(sets: Vec<Vec<BandInfo>>, side_files: Vec<Skipped>) -> Self {
        let sizes = sets.iter().map(Vec::len).collect();
        let mut candidates: Vec<BandInfo> = sets.into_iter().flatten().collect();
        let (mut dates, mut uses) = (HashMap::new(), HashMap::new());
        for candidate in &mut candidates {
            *uses.entry(candidate.band.name.clone()).or_insert(0) += 1;
            if let Some(number) = candidate.number.filter(|_| candidate.skip_reason() != Some(SkipReason::Copy)) {
                candidate.band.number = Some(number.to_string());
                candidate.band.date = Some(*dates.entry(number).and_modify(|date| *date += 1).or_insert(1));
            }
        }
        let mut last_suffix = HashMap::new();
        for candidate in &mut candidates {
            let name = candidate.band.name.clone();
            if uses[&name] > 1 {
                let last = last_suffix.entry(name.clone()).or_insert(0);
                while uses.contains_key(&candidate.band.name) {
                    *last += 1;
                    candidate.band.name = format!("{name}_{last}");
                }
                uses.insert(candidate.band.name.clone(), 1);
                candidate.aliases.push(name.clone());
                candidate.shared_name = Some(name);
            }
        }
        Self { candidates, sets: sizes, side_files }
    }

    pub fn choose(&self, choice: Choice) -> Result<Selection> {
        let all = &self.candidates[..];
        let (mut groups, mut left_out) = (Vec::new(), "not asked for");
        match choice {
            Choice::Like { bands, reading } => {
                groups.push(matching::like(all, bands, reading)?);
                left_out = "not in the model";
            }
            Choice::Groups { x, y, .. } => {
                groups = vec![list::pick(all, x, "--x")?, list::pick(all, y, "--y")?];
                if let Some(&both) = groups[0].iter().find(|index| groups[1].contains(index)) {
                    refuse!(usage: "{} is in both --x and --y", all[both].band.name);
                }
            }
            Choice::Listed { bands, .. } => {
                for (start, set) in self.each_set() {
                    let picked = if bands.is_empty() { by_default(set) } else { list::pick(set, bands, "--bands")? };
                    groups.push(picked.into_iter().map(|index| start + index).collect());
                }
            }
        }
        let excluded = match choice {
            Choice::Listed { exclude, .. } | Choice::Groups { exclude, .. } => self.excluded(exclude)?,
            _ => Vec::new(),
        };
        groups.iter_mut().for_each(|group| group.retain(|index| !excluded.contains(index)));
        let used = groups.concat();
        let skipped = all.iter().enumerate().filter(|(index, _)| !used.contains(index)).map(|(index, candidate)| {
            let otherwise = if excluded.contains(&index) { "excluded" } else { left_out };
            candidate.band.skipped(candidate.skip.as_ref().map_or(otherwise, |skip| &skip.1))
        });
        let skipped = skipped.chain(self.side_files.iter().cloned()).collect();
        Ok(Selection { x_count: (groups.len() == 2).then(|| groups[0].len()), used, skipped })
    }

    fn each_set(&self) -> impl Iterator<Item = (usize, &[BandInfo])> {
        self.sets.iter().scan(0, |end, &size| {
            *end += size;
            Some((*end - size, &self.candidates[*end - size..*end]))
        })
    }

    /// An item has to name something in at least one set.
    fn excluded(&self, items: &[String]) -> Result<Vec<usize>> {
        let mut excluded = Vec::new();
        for item in items {
            let found = self.each_set().map(|(start, set)| {
                Ok(list::resolve(set, item, "--exclude")?.indexes().map(move |index| start + index))
            });
            let (found, missing): (Vec<Result<_>>, Vec<_>) = found.partition(Result::is_ok);
            if found.is_empty() {
                missing.into_iter().try_for_each(|error| error.map(drop))?;
            }
            excluded.extend(found.into_iter().flatten().flatten());
        }
        Ok(excluded)
    }

    /// The bands of a selection, without statistics.
    pub fn bands(&self, selection: &Selection) -> Vec<Band> {
        selection.used.iter().map(|&index| self.candidates[index].band.clone()).collect()
    }
}

fn by_default(set: &[BandInfo]) -> Vec<usize> {
    let with = |ground: Option<SkipReason>| {
        (0..set.len()).filter(|&index| set[index].skip_reason() == ground).collect::<Vec<_>>()
    };
    let in_turn = [None, Some(SkipReason::Spectrum), Some(SkipReason::Name)];
    in_turn.into_iter().map(with).find(|kept| !kept.is_empty()).unwrap_or_default()
}

impl Selection {
    /// Skips the bands that `reason` gives one for, by their place among the used.
    pub fn drop_bands(&mut self, available: &AvailableBands, reason: impl Fn(usize) -> Option<String>) {
        for slot in (0..self.used.len()).filter(|&slot| reason(slot).is_some()) {
            self.skipped.push(available.candidates[self.used[slot]].band.skipped(reason(slot).unwrap_or_default()));
        }
        let kept = |slots: usize| (0..slots).filter(|&slot| reason(slot).is_none());
        self.x_count = self.x_count.map(|count| kept(count).count());
        self.used = kept(self.used.len()).map(|slot| self.used[slot]).collect();
    }
}
