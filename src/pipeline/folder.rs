//! The output folder. Results are staged inside it, and put in place only when all of them are whole.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::model::{Model, Run, is_output_name};
use crate::stream::Watcher;
use crate::words::listed;

const MODEL: &str = "model.json";
const STAGING: &str = ".pcimage-partial-";

pub struct Folder {
    path: PathBuf,
    staging: PathBuf,
    /// Folders that this run made, innermost first. They go again if it fails.
    created: Vec<PathBuf>,
    overwrite: bool,
    inputs: Vec<String>,
    /// The files that the run reads.
    protected: HashSet<(u64, u64)>,
    /// What an earlier run of the same command on the same scene wrote.
    earlier: Vec<String>,
    /// What the earlier run wrote, if it was of another command or scene.
    foreign: Vec<String>,
    _lock: File,
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Creates the folder and waits until no other run holds it. Also says whether the file system has locks.
fn lock(path: &Path, watcher: &dyn Watcher) -> Result<(File, bool)> {
    let mut waited = false;
    loop {
        let folder = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(Error::io(path.display()))?;
        match folder.try_lock() {
            // A run that fails removes the folder that it made.
            Ok(()) if folder.metadata().ok().map(|file| (file.dev(), file.ino())) == identity(path) => {
                return Ok((folder, true));
            }
            Err(TryLockError::Error(_)) => return Ok((folder, false)),
            _ if watcher.should_stop() => return Err(Error::Interrupted),
            _ if !std::mem::replace(&mut waited, true) => watcher.begin("Waiting for another run", 1),
            _ => std::thread::sleep(Duration::from_millis(20)),
        }
    }
}

impl Folder {
    pub fn open(
        path: &Path,
        command: &str,
        (origins, read): (&[PathBuf], &[PathBuf]),
        overwrite: bool,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        if path.is_file() {
            return Err(Error::file(path.display(), "--out takes a folder, and this is a file"));
        }
        let created = path
            .ancestors()
            .take_while(|folder| !folder.exists() && folder.file_name().is_some())
            .map(Path::to_owned)
            .collect();
        let (lock, exclusive) = lock(path, watcher)?;
        let here = path.canonicalize().map_err(Error::io(path.display()))?;
        let from_here = |origin: &PathBuf| {
            origin
                .canonicalize()
                .ok()
                .and_then(|file| pathdiff::diff_paths(file, &here))
                .unwrap_or_else(|| origin.clone())
        };
        let mut inputs: Vec<String> = origins.iter().map(|origin| from_here(origin).to_string_lossy().into()).collect();
        inputs.dedup();
        let (earlier, foreign) = earlier_outputs(&path.join(MODEL), command, &inputs);
        let folder = Self {
            earlier,
            foreign,
            staging: path.join(format!("{STAGING}{}", std::process::id())),
            protected: read.iter().filter_map(|file| identity(file)).collect(),
            path: path.into(),
            _lock: lock,
            created,
            overwrite,
            inputs,
        };
        folder.check(MODEL)?;
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            if exclusive && entry.file_name().to_string_lossy().starts_with(STAGING) {
                let _ = fs::remove_dir_all(entry.path()); // left by a run that was killed
            }
        }
        fs::create_dir(&folder.staging).map_err(Error::io(path.display()))?;
        Ok(folder)
    }

    /// A result's path once it is in place, for messages.
    pub fn shown(&self, name: &str) -> String {
        self.path.join(name).display().to_string()
    }

    fn is_read(&self, name: &str) -> bool {
        identity(&self.path.join(name)).is_some_and(|file| self.protected.contains(&file))
    }

    fn check(&self, name: &str) -> Result<()> {
        let cause = match self.path.join(name).symlink_metadata() {
            Err(_) => return Ok(()),
            Ok(_) if self.is_read(name) => "this run reads it; choose another --out",
            Ok(file) if file.is_dir() => "it is a folder; choose another --out",
            Ok(_) if self.overwrite || self.earlier.iter().any(|own| own == name) => return Ok(()),
            Ok(_) => "it is not from this command on this scene; replace it with --overwrite, or choose another --out",
        };
        Err(Error::InTheWay { file: self.shown(name), cause: cause.into() })
    }

    /// Where to write a result, if it may take that name.
    pub fn stage(&self, name: &str) -> Result<PathBuf> {
        self.check(name).map(|()| self.staging.join(name))
    }

    /// Where to write a file that is no result.
    pub fn temporary(&self, name: &str) -> PathBuf {
        self.staging.join(format!("temporary-{name}"))
    }

    pub fn write(&self, name: &str, write: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
        File::create(self.stage(name)?).and_then(write).map_err(Error::io(self.shown(name)))
    }

    /// Lists the staged files in the model, and puts them and it in place.
    pub fn commit(mut self, model: &mut Model, watcher: &dyn Watcher) -> Result<()> {
        let staged = fs::read_dir(&self.staging).map_err(Error::io(self.path.display()))?;
        let mut names: Vec<String> = staged.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
        names.retain(|name| is_output_name(name));
        names.sort_by_cached_key(|name| {
            (name.trim_start_matches(char::is_alphabetic).starts_with('.'), name.len(), name.clone())
        });
        names.iter().try_for_each(|name| self.check(name))?;
        (model.outputs, model.run.inputs) = (names.clone(), self.inputs.clone());
        model.run.notes.extend(self.leftovers(&names));
        self.write(MODEL, |file| model.write_json(file))?;
        if watcher.should_stop() {
            return Err(Error::Interrupted);
        }

        // In this order, whatever is in the folder at any instant is listed by the model that is there.
        let is_stale = |name: &&String| *name != MODEL && !names.contains(name) && !self.is_read(name);
        let is_present = |name: &&str| self.path.join(name).symlink_metadata().is_ok_and(|file| !file.is_dir());
        let stale = self.earlier.iter().filter(is_stale).map(String::as_str).filter(is_present);
        let (replaced, added): (Vec<&str>, Vec<&str>) = names.iter().map(String::as_str).partition(is_present);
        let order: Vec<&str> = stale.chain(replaced).chain([MODEL]).chain(added).collect();
        for (done, name) in order.iter().enumerate() {
            if let Err(cause) = self.trade(name) {
                order[..done].iter().rev().for_each(|name| _ = self.trade(name));
                return Err(Error::io(self.shown(name))(cause));
            }
        }
        self.created.clear();
        Ok(())
    }

    /// A note on files that stay in the folder, and could be taken for part of these results.
    fn leftovers(&self, names: &[String]) -> Option<String> {
        // Programs such as QGIS keep overviews and statistics beside an image, and would go on showing the old ones.
        let companions = names.iter().flat_map(|name| [format!("{name}.ovr"), format!("{name}.aux.xml")]);
        let stays = |name: &String| {
            name != MODEL && !names.contains(name) && !self.earlier.contains(name) && self.path.join(name).exists()
        };
        let left: Vec<String> = self.foreign.iter().cloned().chain(companions).filter(stays).collect();
        (!left.is_empty())
            .then(|| format!("these files belong to earlier results, and were left alone: {}", listed(&left, 8)))
    }

    /// Swaps the staged file of this name with the one in place; either may be absent. Doing it again undoes it.
    fn trade(&self, name: &str) -> io::Result<()> {
        let (staged, placed) = (self.staging.join(name), self.path.join(name));
        match [&staged, &placed].map(|path| path.symlink_metadata().is_ok()) {
            [true, false] => fs::rename(staged, placed),
            [false, _] => fs::rename(placed, staged),
            [true, true] => {
                use rustix::fs::{CWD, RenameFlags, renameat_with};
                renameat_with(CWD, &staged, CWD, &placed, RenameFlags::EXCHANGE).or_else(|_| fs::rename(staged, placed))
            }
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.staging);
        self.created.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// What the model in the folder lists: as the first if this is a rerun, else as the second.
/// Only names that pcimage writes count, whatever the model claims.
fn earlier_outputs(model: &Path, command: &str, inputs: &[String]) -> (Vec<String>, Vec<String>) {
    #[derive(Deserialize)]
    struct Earlier {
        outputs: Vec<String>,
        run: Run,
    }
    let earlier = model.is_file().then(|| serde_json::from_slice::<Earlier>(&fs::read(model).ok()?).ok()).flatten();
    let Some(Earlier { mut outputs, run }) = earlier else { return Default::default() };
    outputs.retain(|name| is_output_name(name));
    outputs.push(MODEL.into());
    let inputs: HashSet<&String> = inputs.iter().collect();
    if run.command == command && run.inputs.iter().any(|input| inputs.contains(input)) {
        (outputs, Vec::new())
    } else {
        (Vec::new(), outputs)
    }
}
