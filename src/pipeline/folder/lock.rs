//! Keeping two runs from writing into one folder at once.

use std::fs::{self, File, Metadata, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::stream::Watcher;

const RETRY_AFTER: Duration = Duration::from_millis(20);

/// A file's device and inode, which are the same under every name that it has.
pub type FileId = (u64, u64);

fn id_of(metadata: Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

pub fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(id_of)
}

/// A folder that no other run may take until this is dropped.
pub struct Lock {
    /// False on a file system that has no locks.
    pub is_exclusive: bool,
    _folder: File,
}

impl Lock {
    /// Creates the folder, and waits until no other run holds it.
    pub fn wait_for(path: &Path, watcher: &dyn Watcher) -> Result<Self> {
        let mut has_said_so = false;
        loop {
            let folder = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(Error::io(path.display()))?;
            match folder.try_lock() {
                // A run that fails removes the folder that it made, so the one that we locked may be gone.
                Ok(()) if folder.metadata().ok().map(id_of) == file_id(path) => {
                    return Ok(Self { is_exclusive: true, _folder: folder });
                }
                Err(TryLockError::Error(_)) => return Ok(Self { is_exclusive: false, _folder: folder }),
                _ if watcher.should_stop() => return Err(Error::Interrupted),
                _ => {}
            }
            if !has_said_so {
                watcher.begin("Waiting for another run", 1);
                has_said_so = true;
            }
            std::thread::sleep(RETRY_AFTER);
        }
    }
}
