//! Noticing that an input was changed while it was read, which would mix two scenes in one result.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// What any write to a file changes, and so does putting another in its place.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    /// Of the last change, in seconds and nanoseconds. Unlike the time of modification, no program can set it back.
    time: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        Some(Self { inode: file.ino(), size: file.size(), time: (file.ctime(), file.ctime_nsec()) })
    }
}

/// Some files as they were at one time.
pub struct Stamps(HashMap<PathBuf, Stamp>);

impl Stamps {
    pub fn of(files: Vec<PathBuf>) -> Self {
        Self(files.into_iter().filter_map(|file| Stamp::of(&file).map(|stamp| (file, stamp))).collect())
    }

    /// Refuses any of these files that has changed since.
    pub fn check(&self, files: &[PathBuf]) -> Result<()> {
        let has_changed =
            |file: &&PathBuf| self.0.get(*file).is_some_and(|then| Stamp::of(file).as_ref() != Some(then));
        match files.iter().find(has_changed) {
            Some(file) => {
                Err(Error::file(file.display(), "it changed while it was being read; run again once it is whole"))
            }
            None => Ok(()),
        }
    }
}
