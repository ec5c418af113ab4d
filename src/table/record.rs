//! Cutting a block of text into rows and cells.

use super::dialect::Dialect;
use crate::kernel::{find_separators, vectorised};

/// One row's cells.
pub struct Cells<'a> {
    text: &'a [u8],
    /// Where the first cell starts, and where each ends. One byte lies between two cells.
    start: usize,
    ends: &'a [u32],
}

impl<'a> Cells<'a> {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The text from a cell on, and the cell's length. A cell past the row's end is empty.
    #[inline(always)]
    pub fn onwards(&self, column: usize) -> (&'a [u8], usize) {
        let Some(&end) = self.ends.get(column) else { return (&[], 0) };
        let start = column.checked_sub(1).map_or(self.start, |before| self.ends[before] as usize + 1);
        (&self.text[start..], end as usize - start)
    }

    #[inline(always)]
    pub fn get(&self, column: usize) -> &'a [u8] {
        let (text, length) = self.onwards(column);
        &text[..length]
    }

    #[inline(always)]
    fn is_blank(&self) -> bool {
        !self.get(0).first().is_some_and(u8::is_ascii_graphic) && self.filled(0).next().is_none()
    }

    /// The cells from `first` on that are not blank.
    #[inline(always)]
    pub fn filled(&self, first: usize) -> impl Iterator<Item = &'a [u8]> {
        (first..self.count()).map(|column| self.get(column)).filter(|cell| !cell.trim_ascii().is_empty())
    }
}

/// Calls `each` with every row that is not blank and the offset of its start, until it answers false.
#[inline(always)]
pub fn for_rows<E>(
    text: &[u8],
    dialect: Dialect,
    mut each: impl FnMut(&Cells, usize) -> Result<bool, E>,
) -> Result<(), E> {
    let mut ends = Vec::new();
    if memchr::memchr(b'"', text).is_some() {
        let (mut reader, mut record, mut joined) = (dialect.reader(text), csv::ByteRecord::new(), Vec::new());
        while reader.read_byte_record(&mut record).expect("bytes in memory are always some record") {
            joined.clear();
            ends.clear();
            for cell in &record {
                joined.extend_from_slice(cell);
                ends.push(joined.len() as u32);
                joined.push(b',');
            }
            joined.extend([0; 24]); // room to read numbers by the word
            let offset = record.position().map_or(0, |position| position.byte() as usize);
            let cells = Cells { text: &joined, start: 0, ends: &ends };
            if !cells.is_blank() && !each(&cells, offset)? {
                break;
            }
        }
        return Ok(());
    }
    // Without quotes every separator counts, and they can be found many at a time.
    find_separators(text, dialect.delimiter, &mut ends);
    ends.push(text.len() as u32);
    vectorised!({
        let mut start = 0;
        for row in ends.split_inclusive(|&end| text.get(end as usize) != Some(&dialect.delimiter)) {
            let cells = Cells { text, start, ends: row };
            if !cells.is_blank() && !each(&cells, start)? {
                break;
            }
            start = row[row.len() - 1] as usize + 1;
        }
        Ok(())
    })
}
