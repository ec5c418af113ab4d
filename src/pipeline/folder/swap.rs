//! Putting staged files in place, so that a failure on the way leaves the earlier ones as they were.

use std::path::Path;
use std::{fs, io};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::error::{Error, Result};

/// Swaps two files in one step. Network and FAT file systems cannot.
type Exchange = fn(&Path, &Path) -> io::Result<()>;

/// Swaps the files of these names in `staging` with those in `folder`, in order. Either of a pair may be absent.
pub fn all_or_none(staging: &Path, folder: &Path, names: &[&str]) -> Result<()> {
    swap_all(staging, folder, names, |a, b| Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?))
}

fn swap_all(staging: &Path, folder: &Path, names: &[&str], exchange: Exchange) -> Result<()> {
    let swap = |name: &str| swap_into_place(&staging.join(name), &folder.join(name), exchange);
    for (done, name) in names.iter().enumerate() {
        if let Err(cause) = swap(name) {
            for name in names[..done].iter().rev() {
                let _ = swap(name);
            }
            return Err(Error::io(folder.join(name).display())(cause));
        }
    }
    Ok(())
}

/// Neither file is lost, so doing it again undoes it.
fn swap_into_place(staged: &Path, placed: &Path, exchange: Exchange) -> io::Result<()> {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    if !exists(staged) {
        return fs::rename(placed, staged);
    }
    if !exists(placed) {
        return fs::rename(staged, placed);
    }
    if exchange(staged, placed).is_ok() {
        return Ok(());
    }
    // A second link keeps the earlier file without its name ever being empty. Without links, it has to move.
    let earlier = staged.with_added_extension("earlier");
    let is_linked = fs::hard_link(placed, &earlier).is_ok();
    if !is_linked {
        fs::rename(placed, &earlier)?;
    }
    if let Err(cause) = fs::rename(staged, placed) {
        return if is_linked { Err(cause) } else { fs::rename(&earlier, placed).and(Err(cause)) };
    }
    fs::rename(&earlier, staged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_an_atomic_exchange_a_failure_restores_every_earlier_file() {
        let (staging, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (staging, folder) = (staging.path(), folder.path());
        for name in ["replaced", "stale"] {
            fs::write(folder.join(name), "old").unwrap();
        }
        for name in ["replaced", "added"] {
            fs::write(staging.join(name), "new").unwrap();
        }
        let contents =
            || ["stale", "replaced", "added"].map(|name| fs::read_to_string(folder.join(name)).unwrap_or_default());
        let unsupported: Exchange = |_, _| Err(io::ErrorKind::Unsupported.into());

        assert!(swap_all(staging, folder, &["stale", "replaced", "added", "vanished"], unsupported).is_err());
        assert_eq!(contents(), ["old", "old", ""]);
        swap_all(staging, folder, &["stale", "replaced", "added"], unsupported).unwrap();
        assert_eq!(contents(), ["", "new", "new"]);
    }
}
