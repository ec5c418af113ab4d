//! Checking archives and compressed files for damage.

use std::fmt::Display;
use std::io::BufReader;

use crate::error::{Error, Result};
use crate::raster::Address;
use crate::raster::vsi::Bytes;

/// A tar ends with blocks of this many zeros.
const TAR_BLOCK: usize = 512;
const READ_BUFFER_BYTES: usize = 256 << 10;

impl Address {
    /// Checks an archive or a compressed file as far as its format allows: its end, and the checksums of `members`.
    pub fn check_packing(&self, members: &[&str]) -> Result<()> {
        let name = self.file_name().to_ascii_lowercase();
        if name.ends_with(".zip") {
            return self.check_zip(members);
        }
        let bytes = Bytes::new(if name.ends_with("gz") { self.through("/vsigzip/") } else { self.clone() });
        // Finding the length of a gzip stream decompresses it, and so verifies its checksum.
        let length = bytes.length()?;
        if self.is_archive() && !ends_as_tar(&bytes, length) {
            return Err(self.damaged_archive("it has no end marker"));
        }
        Ok(())
    }

    fn check_zip(&self, members: &[&str]) -> Result<()> {
        let Some(path) = self.as_file() else { return Ok(()) };
        let file = std::fs::File::open(path).map_err(Error::io(self))?;
        let reader = BufReader::with_capacity(READ_BUFFER_BYTES, file);
        let mut zip = zip::ZipArchive::new(reader).map_err(|cause| self.damaged_archive(cause))?;
        for name in members {
            // GDAL also reads methods and names that this library does not. Those go unchecked.
            let Ok(mut member) = zip.by_name(name) else { continue };
            std::io::copy(&mut member, &mut std::io::sink())
                .map_err(|cause| self.damaged_archive(format!("{name}: {cause}")))?;
        }
        Ok(())
    }

    fn damaged_archive(&self, cause: impl Display) -> Error {
        Error::file(self, format!("the archive is damaged or not fully downloaded ({cause})"))
    }
}

fn ends_as_tar(bytes: &Bytes, length: u64) -> bool {
    let Some(start) = length.checked_sub(TAR_BLOCK as u64) else { return false };
    bytes.read_vec(start, TAR_BLOCK).is_ok_and(|block| block == [0; TAR_BLOCK])
}
