//! Reading the files around a raster as plain bytes, whether they are on disk, in an archive or behind a URL.

use super::Address;
use super::vsi::Bytes;
use crate::error::Result;

/// Files are compared in pieces of this many bytes.
const PIECE: usize = 1 << 20;

impl Address {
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
