//! Cutting text into rows and cells. `benches/tables.rs` times this beside the csv crate.

use std::convert::Infallible;
use std::ops::Range;

use super::options::Delimiter;
use super::quotes::{self, QuotedCells};
use crate::kernel::{find_separators, vectorised};

/// One row's cells, as they are written.
pub struct Cells<'a> {
    text: &'a [u8],
    /// Where the first cell starts.
    start: usize,
    /// Where each cell ends. One byte lies between two cells.
    ends: &'a [u32],
}

impl<'a> Cells<'a> {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// A cell, with its quotes and spaces. One past the row's end is empty.
    #[inline(always)]
    pub fn get(&self, column: usize) -> &'a [u8] {
        let (text, length) = self.onwards(column);
        &text[..length]
    }

    /// The text from a cell on, and the cell's length.
    #[inline(always)]
    pub(super) fn onwards(&self, column: usize) -> (&'a [u8], usize) {
        let Some(&end) = self.ends.get(column) else { return (&[], 0) };
        let start = if column == 0 { self.start } else { self.ends[column - 1] as usize + 1 };
        (&self.text[start..], end as usize - start)
    }

    /// Where the row starts in its text.
    pub(super) fn start(&self) -> usize {
        self.start
    }

    /// Where the line after the row starts.
    pub(super) fn end(&self) -> usize {
        let line_break = self.ends[self.count() - 1] as usize;
        let returns = self.text[line_break..].iter().take_while(|&&byte| byte == b'\r').count();
        let has_feed = self.text.get(line_break + returns) == Some(&b'\n');
        line_break + returns + usize::from(has_feed)
    }

    /// Whether it has not even a delimiter. Such a line is no row of the table.
    #[inline(always)]
    pub(super) fn is_empty_line(&self) -> bool {
        self.count() == 1 && self.get(0).trim_ascii().is_empty()
    }

    /// What the cells from `first` on hold, without the blank ones.
    pub(super) fn filled(&self, first: usize) -> impl Iterator<Item = &'a [u8]> {
        (first..self.count()).map(|column| quotes::inside(self.get(column))).filter(|cell| !cell.is_empty())
    }

    pub(super) fn is_blank(&self) -> bool {
        self.filled(0).next().is_none()
    }
}

/// Calls `each` with every row and every empty line of a text of less than 4 GiB.
#[inline(always)]
pub fn for_each_row<E>(
    text: &[u8],
    delimiter: Delimiter,
    mut each: impl FnMut(&Cells) -> Result<(), E>,
) -> Result<(), E> {
    let ends = cell_ends(text, delimiter);
    let ends_row = |&end: &u32| matches!(text.get(end as usize), None | Some(b'\n' | b'\r'));
    vectorised!({
        let mut start = 0;
        for row in ends.split_inclusive(ends_row) {
            let end = row[row.len() - 1] as usize;
            // There is no line between \r and \n, nor after the last line break.
            let is_line = start < end || (end < text.len() && !text[..start].ends_with(b"\r"));
            if is_line {
                each(&Cells { text, start, ends: row })?;
            }
            start = end + 1;
        }
        Ok(())
    })
}

/// The delimiters and line breaks outside quotes, and then the end of the text.
fn cell_ends(text: &[u8], delimiter: Delimiter) -> Vec<u32> {
    let mut ends = match delimiter {
        Delimiter::SPACES => find_gaps(text),
        _ => find_separators(text, delimiter.byte()),
    };
    let mut quoted = QuotedCells::new(text, delimiter);
    if !quoted.is_empty() {
        ends.retain(|&at| !quoted.contain(at as usize));
    }
    ends.push(text.len() as u32);
    ends
}

/// The line breaks, and the first byte of each run of spaces and tabs between two words of a line.
fn find_gaps(text: &[u8]) -> Vec<u32> {
    let mut ends = Vec::new();
    let mut line_has_word = false;
    let mut gap = None;
    for (at, byte) in (0..).zip(text) {
        match byte {
            b'\n' | b'\r' => {
                ends.push(at);
                line_has_word = false;
                gap = None;
            }
            b' ' | b'\t' if line_has_word => gap = gap.or(Some(at)),
            b' ' | b'\t' => {}
            _ => {
                if let Some(start) = gap.take() {
                    ends.push(start);
                }
                line_has_word = true;
            }
        }
    }
    ends
}

/// A row that is not blank, with the text that its cells stand for.
pub struct Record {
    /// The cells, one after the other. A string each would take many times the file's size.
    joined: String,
    ends: Vec<u32>,
    /// From its first byte to the start of the next line, in the text that it was read from.
    pub span: Range<usize>,
}

impl Record {
    pub fn new(cells: &Cells) -> Self {
        let mut joined = String::new();
        let mut ends = Vec::with_capacity(cells.count());
        for column in 0..cells.count() {
            joined.push_str(String::from_utf8_lossy(&quotes::unquoted(cells.get(column))).trim());
            ends.push(joined.len() as u32);
        }
        Self { joined, ends, span: cells.start..cells.end() }
    }

    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// A cell past the row's end is empty.
    pub fn get(&self, column: usize) -> &str {
        let Some(&end) = self.ends.get(column) else { return "" };
        let start = if column == 0 { 0 } else { self.ends[column - 1] };
        &self.joined[start as usize..end as usize]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.get(column))
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }
}

/// The rows of a text that are not blank.
pub fn records(text: &[u8], delimiter: Delimiter) -> Vec<Record> {
    let mut records = Vec::new();
    let Ok(()) = for_each_row(text, delimiter, |cells| {
        let record = Record::new(cells);
        if !record.joined.is_empty() {
            records.push(record);
        }
        Ok::<(), Infallible>(())
    });
    records
}
