//! The length that a classic netCDF file must have. The netCDF library reads zeros past the end of one.

use std::io::Read;

use crate::error::Result;
use crate::raster::vsi::Bytes;

/// A longer header goes unchecked.
const LONGEST_HEADER: u64 = 4 << 20;
/// The bytes of a value of each of netCDF's types, which are numbered from 1.
const VALUE_SIZES: [u64; 11] = [1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8];
/// Names, attributes and the variables of a record are padded to a multiple of this many bytes.
const PADDING: u64 = 4;
/// A file that was written as a stream has this in place of its number of records.
const STREAMING: u64 = u32::MAX as u64;

pub fn check_netcdf(file: &Bytes) -> Result<()> {
    // The formats that are built on HDF5 notice truncation themselves.
    if file.read_vec(0, 3)? != b"CDF" {
        return Ok(());
    }
    let header = file.read_vec(0, file.length()?.min(LONGEST_HEADER) as usize)?;
    match described_length(&header) {
        Some(needed) => file.require_length(needed),
        None => Ok(()),
    }
}

/// Where a variable's values lie.
struct Extent {
    start: u64,
    /// Of all its values, or of one record's.
    bytes: u64,
    is_in_records: bool,
}

/// The end of the last variable.
fn described_length(header: &[u8]) -> Option<u64> {
    let (&version, rest) = header.strip_prefix(b"CDF")?.split_first()?;
    let mut reader = HeaderReader { rest, version };
    let records = reader.count()?;
    let dimensions = reader.list(HeaderReader::count)?;
    reader.skip_attributes()?;
    let variables = reader.list(|reader| reader.variable(&dimensions))?;

    let in_records: Vec<&Extent> = variables.iter().filter(|variable| variable.is_in_records).collect();
    let record_bytes = match in_records[..] {
        [only] => only.bytes,
        _ => in_records.iter().try_fold(0u64, |sum, variable| sum.checked_add(padded(variable.bytes)?))?,
    };
    let end = |variable: &Extent| {
        let first_end = variable.start.saturating_add(variable.bytes);
        match records {
            _ if !variable.is_in_records => Some(first_end),
            0 | STREAMING.. => None,
            _ => Some(first_end.saturating_add(record_bytes.saturating_mul(records - 1))),
        }
    };
    variables.iter().filter_map(end).max()
}

fn padded(bytes: u64) -> Option<u64> {
    bytes.checked_next_multiple_of(PADDING)
}

struct HeaderReader<'a> {
    rest: &'a [u8],
    /// 1 for the classic format, 2 for 64-bit offsets, 5 for 64-bit counts too.
    version: u8,
}

impl HeaderReader<'_> {
    fn number(&mut self, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        self.rest.read_exact(&mut bytes[8 - size..]).ok()?;
        Some(u64::from_be_bytes(bytes))
    }

    fn count(&mut self) -> Option<u64> {
        self.number(if self.version == 5 { 8 } else { 4 })
    }

    fn offset(&mut self) -> Option<u64> {
        self.number(if self.version == 1 { 4 } else { 8 })
    }

    /// Reads a type, and gives the size of its values.
    fn value_size(&mut self) -> Option<u64> {
        let code = self.number(4)? as usize;
        VALUE_SIZES.get(code.checked_sub(1)?).copied()
    }

    /// Passes over a count and that many values of this size.
    fn skip_values(&mut self, size: u64) -> Option<()> {
        let bytes = padded(self.count()?.checked_mul(size)?)?;
        self.rest = self.rest.get(usize::try_from(bytes).ok()?..)?;
        Some(())
    }

    /// A tag, a count, and that many items, each after its name.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.number(4)?;
        let mut items = Vec::new();
        for _ in 0..self.count()? {
            self.skip_values(1)?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn skip_attributes(&mut self) -> Option<()> {
        let skip_one = |reader: &mut Self| {
            let size = reader.value_size()?;
            reader.skip_values(size)
        };
        self.list(skip_one).map(drop)
    }

    fn variable(&mut self, dimensions: &[u64]) -> Option<Extent> {
        let mut shape = Vec::new();
        for _ in 0..self.count()? {
            shape.push(*dimensions.get(self.count()? as usize)?);
        }
        self.skip_attributes()?;
        // A length of 0 marks the dimension along which records are appended.
        let is_in_records = shape.first() == Some(&0);
        let bytes = shape.iter().fold(self.value_size()?, |bytes, &length| bytes.saturating_mul(length.max(1)));
        self.count()?; // the size again, which overflows for large variables
        Some(Extent { start: self.offset()?, bytes, is_in_records })
    }
}

#[cfg(test)]
mod tests {
    use super::described_length;
    use crate::raster::fuzz::damaged_copies;

    /// Three records of `short z(time, x)`, with five values of x, from byte 200.
    fn header() -> Vec<u8> {
        let name = |letter: u8| [1, u32::from(letter) << 24];
        let words = [
            &[u32::from_be_bytes(*b"CDF\x01"), 3][..],
            &[10, 2],
            &name(b't'),
            &[0],
            &name(b'x'),
            &[5],
            &[0, 0],
            &[11, 1],
            &name(b'z'),
            &[2, 0, 1, 0, 0, 3, 12, 200],
        ];
        words.concat().into_iter().flat_map(u32::to_be_bytes).collect()
    }

    #[test]
    fn records_follow_each_other() {
        assert_eq!(described_length(&header()), Some(200 + 3 * 10));
    }

    #[test]
    fn a_damaged_header_gives_a_length_or_none() {
        let understood = damaged_copies(&header()).filter(|copy| described_length(copy).is_some()).count();
        assert!(understood > 0);
    }
}
