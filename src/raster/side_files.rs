//! Reading the files around a raster as plain bytes, whether they are on disk, in an archive or behind a URL.

use super::Address;
use super::call::{listening, take_list};
use super::vsi::Bytes;
use crate::error::Result;

/// Files are compared in pieces of this many bytes.
const PIECE: usize = 1 << 20;

impl Address {
    /// The folder that holds it. On disk that is an absolute path, so that it has a name and a parent of its own.
    pub fn parent(&self) -> Option<Self> {
        let is_compressed_file = self.path.starts_with("/vsigzip");
        match self.container.as_deref() {
            Some(file) if self.as_file().is_some() || is_compressed_file => {
                Some(Self::local(std::path::absolute(file).ok()?.parent()?))
            }
            _ => {
                let mut folder = self.clone();
                folder.shown.truncate(self.shown.rfind('/')?);
                folder.path.pop().then_some(folder)
            }
        }
    }

    /// A file of this folder.
    pub fn child(&self, name: &str) -> Self {
        match self.as_file() {
            Some(folder) => Self::local(&folder.join(name)),
            None => self.member(name),
        }
    }

    /// The names in this folder, in order. A server is not asked, since few list their files.
    pub fn names_inside(&self) -> Vec<String> {
        if self.is_remote() {
            return Vec::new();
        }
        // SAFETY: the path is a C string, and the list is ours to free.
        let (mut names, _) = listening(&[], || unsafe { take_list(gdal_sys::VSIReadDir(self.c_path().as_ptr())) });
        names.sort();
        names
    }

    /// The whole of a text file. Bytes that are not UTF-8 are replaced.
    pub fn read_text(&self, most_bytes: u64) -> Result<String> {
        let file = Bytes::new(self.clone());
        let length = file.length()?;
        if length > most_bytes {
            return Err(self.error(format!("it is past the limit of {} MiB for metadata", most_bytes >> 20)));
        }
        let mut bytes = vec![0; length as usize];
        file.read(0, &mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Whether two files hold the very same bytes. It stops at the first difference.
    pub fn has_same_bytes(&self, other: &Self) -> Result<bool> {
        let files = [Bytes::new(self.clone()), Bytes::new(other.clone())];
        let length = files[0].length()?;
        if files[1].length()? != length {
            return Ok(false);
        }
        let mut pieces = [Vec::new(), Vec::new()];
        for offset in (0..length).step_by(PIECE) {
            for (file, piece) in files.iter().zip(&mut pieces) {
                piece.resize(PIECE.min((length - offset) as usize), 0);
                file.read(offset, piece)?;
            }
            if pieces[0] != pieces[1] {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
