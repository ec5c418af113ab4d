//! Damage that GDAL would read past without a word.

use std::io::{BufReader, Read};

use super::Address;
use super::vsi::Bytes;
use crate::error::{Error, Result};

impl Address {
    /// Checks an archive or a compressed file as far as its format allows: its end, and the checksums of `members`.
    pub fn check_packing(&self, members: &[&str]) -> Result<()> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::file(self, format!("the archive is damaged or not fully downloaded ({cause})"))
        };
        let name = self.file_name().to_ascii_lowercase();
        if name.ends_with(".zip") {
            let Some(path) = self.as_file() else { return Ok(()) };
            let file = BufReader::with_capacity(1 << 18, std::fs::File::open(path).map_err(Error::io(self))?);
            let mut zip = zip::ZipArchive::new(file).map_err(|cause| damaged(&cause))?;
            // GDAL also reads methods and names that this library does not. Those go unchecked.
            let check = |name: &&str| {
                zip.by_name(name)
                    .map_or(Ok(0), |mut member| std::io::copy(&mut member, &mut std::io::sink()))
                    .map(drop)
                    .map_err(|cause| damaged(&format!("{name}: {cause}")))
            };
            return members.iter().try_for_each(check);
        }
        // Finding the length of a gzip stream decompresses it, and so verifies its checksum.
        let bytes = Bytes::new(if name.ends_with("gz") { self.through("/vsigzip/") } else { self.clone() });
        let (length, mut end) = (bytes.length()?, [1; 512]);
        if self.is_archive() && (length < 512 || bytes.read(length - 512, &mut end).is_err() || end != [0; 512]) {
            return Err(damaged(&"it has no end marker"));
        }
        Ok(())
    }
}

/// Classic netCDF reads as zeros past its end, so the file has to reach the end of its last variable.
pub fn check_netcdf(file: &Bytes) -> Result<()> {
    let mut header = vec![0; file.length()?.min(4 << 20) as usize];
    file.read(0, &mut header)?;
    netcdf_length(&header).map_or(Ok(()), |needed| file.require_length(needed))
}

/// `None` for the formats built on HDF5, which notices truncation itself.
fn netcdf_length(header: &[u8]) -> Option<u64> {
    let version = *header.strip_prefix(b"CDF")?.first()?;
    let mut header = Header { rest: &header[4..], count_size: if version == 5 { 8 } else { 4 } };
    let records = header.count()?;
    let dimensions = header.list(|header| header.count())?;
    header.skip_attributes()?;
    let variables = header.list(|header| {
        let shape: Vec<u64> =
            (0..header.count()?).map(|_| dimensions.get(header.count()? as usize).copied()).collect::<Option<_>>()?;
        header.skip_attributes()?;
        // A length of 0 marks the dimension along which records are appended.
        let bytes = shape.iter().fold(header.value_size()?, |bytes, &length| bytes.saturating_mul(length.max(1)));
        header.count()?;
        Some((shape.first() == Some(&0), bytes, header.number(if version == 1 { 4 } else { 8 })?))
    })?;
    let in_records: Vec<u64> = variables.iter().filter(|variable| variable.0).map(|variable| variable.1).collect();
    let record = if let [only] = in_records[..] {
        only
    } else {
        in_records.iter().fold(0, |sum: u64, bytes| sum.saturating_add(bytes.saturating_add(3) & !3))
    };
    let end = |&(per_record, bytes, start): &(bool, u64, u64)| {
        let earlier =
            if per_record { records.checked_sub(1).filter(|&earlier| earlier < u64::from(u32::MAX) - 1)? } else { 0 };
        Some(start.saturating_add(earlier.saturating_mul(record)).saturating_add(bytes))
    };
    variables.iter().filter_map(end).max()
}

struct Header<'a> {
    rest: &'a [u8],
    count_size: usize,
}

impl Header<'_> {
    fn number(&mut self, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        self.rest.read_exact(&mut bytes[8 - size..]).ok().map(|()| u64::from_be_bytes(bytes))
    }

    fn count(&mut self) -> Option<u64> {
        self.number(self.count_size)
    }

    /// Reads a type, and gives the size of its values.
    fn value_size(&mut self) -> Option<u64> {
        [1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8].get((self.number(4)? as usize).checked_sub(1)?).copied()
    }

    /// Passes over a count and that many values of this size.
    fn skip_values(&mut self, size: u64) -> Option<()> {
        let bytes = self.count()?.checked_mul(size)?.checked_next_multiple_of(4)?;
        self.rest.split_off(..bytes as usize).map(drop)
    }

    /// A tag, a count, and that many named items.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.number(4)?;
        (0..self.count()?).map(|_| self.skip_values(1).and_then(|()| item(self))).collect()
    }

    fn skip_attributes(&mut self) -> Option<()> {
        self.list(|header| header.value_size().and_then(|size| header.skip_values(size))).map(drop)
    }
}
