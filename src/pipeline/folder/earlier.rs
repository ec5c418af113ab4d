//! Whether the results in a folder are those of an earlier run of the same job, which a run may replace.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{MODEL, REPORT};
use crate::model::{Listing, Run};

/// Where a run's data comes from.
pub struct Origins {
    /// For each set of inputs, the files that tell it from another. An array has its hash in place of a file.
    pub sets: Vec<Vec<PathBuf>>,
    /// Every file that the run reads, none of which it may replace.
    pub read: Vec<PathBuf>,
}

impl Origins {
    /// Each set's files as paths from a folder, so that a scene and its results can be moved together.
    pub(super) fn seen_from(&self, folder: &Path) -> Vec<Vec<String>> {
        let relative = |origin: &PathBuf| {
            let from_folder = origin.canonicalize().ok().and_then(|file| pathdiff::diff_paths(file, folder));
            from_folder.as_ref().unwrap_or(origin).to_string_lossy().into_owned()
        };
        let of_set = |set: &Vec<PathBuf>| {
            let mut origins: Vec<&PathBuf> = set.iter().collect();
            origins.dedup();
            origins.into_iter().map(relative).collect()
        };
        self.sets.iter().map(of_set).collect()
    }
}

/// The results that a folder holds.
#[derive(Default)]
pub struct Earlier {
    /// The files that its model lists.
    pub outputs: Vec<String>,
    /// Those that a new run removes if it does not write them.
    pub removable: Vec<String>,
    is_same_job: bool,
}

impl Earlier {
    pub fn find(folder: &Path, command: &str, inputs: &[Vec<String>]) -> Self {
        let Some(listing) = Listing::of(folder) else { return Self::default() };
        let is_same_job = listing.run.command == command && has_same_inputs(&listing.run, inputs);
        let is_removable = |name: &&String| match folder.join(name).symlink_metadata() {
            Ok(file) if is_same_job && !file.is_dir() => *name == REPORT || listing.is_untouched(name, file.len()),
            _ => false,
        };
        let removable = listing.outputs.iter().filter(is_removable).cloned().collect();
        Self { outputs: listing.outputs, removable, is_same_job }
    }

    pub fn may_replace(&self, name: &str) -> bool {
        self.is_same_job && (name == MODEL || self.outputs.iter().any(|output| output == name))
    }
}

/// Whether, in each set of inputs, one run's files include all of the other's. A rerun may have more or fewer bands.
fn has_same_inputs(earlier: &Run, sets: &[Vec<String>]) -> bool {
    if earlier.input_sets.is_empty() {
        // Format 1 does not say where one set ends, nor which model was applied.
        let own = if earlier.applied.is_some() { &sets[..sets.len() - 1] } else { sets };
        return match own {
            [only] => are_nested(&earlier.inputs, only),
            _ => earlier.inputs == own.concat(),
        };
    }
    let mut rest = earlier.inputs.as_slice();
    let matches =
        |(&count, set): (&usize, &Vec<String>)| rest.split_off(..count).is_some_and(|own| are_nested(own, set));
    earlier.input_sets.len() == sets.len() && earlier.input_sets.iter().zip(sets).all(matches)
}

fn are_nested(a: &[String], b: &[String]) -> bool {
    let (a, b): (HashSet<&String>, HashSet<&String>) = (a.iter().collect(), b.iter().collect());
    a.is_subset(&b) || b.is_subset(&a)
}
