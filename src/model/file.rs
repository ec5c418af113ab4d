//! `model.json` on disk. It is parsed as it is read, since that of a wide cube is hundreds of megabytes.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::migration::{self, is_format_1_output};
use super::{JsonSource, Model, Run};
use crate::error::{Error, Result};
use crate::methods::AnySolution;

pub const FILE_NAME: &str = "model.json";

/// A number takes about 21 bytes as text, and 8 in memory.
const TEXT_PER_BYTE: f64 = 21.0 / 8.0;

impl JsonSource for File {
    fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        let mut reader = BufReader::with_capacity(1 << 16, self);
        let start = reader.rewind().and_then(|()| reader.fill_buf()).map_err(serde_json::Error::io)?;
        if start.starts_with(MARK) {
            reader.consume(MARK.len());
        }
        serde_json::from_reader(reader)
    }
}

fn file_at(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(FILE_NAME) } else { path.into() }
}

impl Model {
    /// Reads a `model.json`, or the one in a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_within(path.as_ref(), usize::MAX)
    }

    /// As [`Self::load`], but refuses a model that would take more than `budget` bytes before reading any of it.
    pub(crate) fn load_within(path: &Path, budget: usize) -> Result<Self> {
        let path = file_at(path);
        let mut file = File::open(&path).map_err(Error::io(path.display()))?;
        let metadata = file.metadata().map_err(Error::io(path.display()))?;
        let needed = (metadata.len() as f64 / TEXT_PER_BYTE) as usize;
        if needed > budget {
            return Err(Error::Memory { needed: needed + needed / 2, budget });
        }
        let model = if metadata.is_file() {
            Self::read(&file)
        } else {
            // A pipe can be read only once.
            Self::from_json(&std::io::read_to_string(&mut file).map_err(Error::io(path.display()))?)
        };
        let model = model.map_err(|cause| Error::file(path.display(), cause.message()))?;
        Ok(Self { source: Some(path), ..model })
    }
}

impl<S: AnySolution> Model<S> {
    /// Writes the model as JSON. An earlier file is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = file_at(path.as_ref());
        let partial = path.with_added_extension(format!("{}.partial", std::process::id()));
        let written = File::create(&partial).and_then(|file| self.write_json(file));
        let saved = written.and_then(|()| std::fs::rename(&partial, &path));
        if saved.is_err() {
            let _ = std::fs::remove_file(&partial);
        }
        saved.map_err(Error::io(path.display()))
    }
}

/// What the model in a folder says of the run that wrote it.
#[derive(Deserialize)]
pub struct Listing {
    format: u64,
    pub outputs: Vec<String>,
    pub run: Run,
}

impl Listing {
    pub fn of(folder: &Path) -> Option<Self> {
        let path = folder.join(FILE_NAME);
        let mut listing: Self = File::open(path.is_file().then_some(path)?).ok()?.parse().ok()?;
        if listing.format == 1 && migration::applied_a_model(&listing.run) {
            listing.run.applied = Some(Default::default());
        }
        // Whatever the model claims, nothing outside the folder is a result.
        listing.outputs.retain(|name| Path::new(name).file_name().is_some_and(|plain| plain == name.as_str()));
        Some(listing)
    }

    /// Whether a file of this name and size is as the run left it, and so nobody's work but the run's.
    pub fn is_untouched(&self, name: &str, size: u64) -> bool {
        if self.format == 1 { is_format_1_output(name) } else { self.run.output_sizes.get(name) == Some(&size) }
    }
}

/// The names of the files that a run left in a folder.
pub fn results_in(folder: &Path) -> Vec<String> {
    Listing::of(folder).map(|listing| listing.outputs).unwrap_or_default()
}
