//! Where a table's blocks of rows start, so that workers can parse them side by side.

use std::ops::Range;

use super::options::Delimiter;
use super::quotes::{QuoteFault, row_ends};
use super::text::Text;
use crate::error::{Error, Result};
use crate::stream::Workers;

/// No row of numbers is near this long, so a longer one has lost its closing quote or its line breaks.
pub const LONGEST_ROW: u64 = 16 << 20;

/// A block of this many numbers stays in the processor's cache.
const CELLS_PER_BLOCK: usize = 1 << 16;
const ROWS_PER_BLOCK: Range<usize> = 256..8192;

/// A long text is indexed in segments of this size, side by side.
const SEGMENT: usize = 8 << 20;
/// More threads than this only wait for memory.
const MOST_THREADS: usize = 8;
/// How much is read to find a line break, or the end of the first block.
const FIRST_READ: u64 = 1 << 18;

pub struct Index {
    /// Where each block starts, and then where the last one ends.
    starts: Vec<u64>,
    /// The most rows that a block holds.
    pub rows_per_block: usize,
}

impl Index {
    /// Indexes the text from `start` on.
    pub fn build(text: &Text, delimiter: Delimiter, start: u64, columns: usize, workers: &Workers) -> Result<Self> {
        let rows_per_block = (CELLS_PER_BLOCK / columns.max(1)).clamp(ROWS_PER_BLOCK.start, ROWS_PER_BLOCK.end);
        let ends_in = |span: &Range<u64>| block_ends(text, delimiter, span.clone(), rows_per_block);
        let ends = match workers.map(MOST_THREADS, &segments(text, start)?, ends_in) {
            // A segment that ends inside quotes was not cut at a row's end. Only one walk from the start can tell.
            Err(Error::File { .. }) => ends_in(&(start..text.span().end))?,
            ends => ends?.concat(),
        };
        Ok(Self { starts: [vec![start], ends].concat(), rows_per_block })
    }

    pub fn blocks(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn span(&self, block: usize) -> Range<u64> {
        self.starts[block]..self.starts[block + 1]
    }

    /// In bytes.
    pub fn longest_block(&self) -> usize {
        self.starts.windows(2).map(|ends| (ends[1] - ends[0]) as usize).max().unwrap_or(0)
    }

    /// In bytes.
    pub fn length(&self) -> u64 {
        self.starts[self.blocks()] - self.starts[0]
    }

    /// Leaves out everything from `end` on, which lies in `block`.
    pub fn cut(&mut self, block: usize, end: u64) {
        self.starts.truncate(block + 1);
        self.starts.push(end);
    }
}

/// The text from `start` on, cut at a line break about every [`SEGMENT`] bytes.
fn segments(text: &Text, start: u64) -> Result<Vec<Range<u64>>> {
    let mut segments = Vec::new();
    let mut from = start;
    for near in (start..text.span().end).step_by(SEGMENT).skip(1) {
        if let Some(distance) = memchr::memchr(b'\n', &text.read(near..near + FIRST_READ)?) {
            let cut = near + distance as u64 + 1;
            segments.push(from..cut);
            from = cut;
        }
    }
    segments.push(from..text.span().end);
    Ok(segments)
}

/// Where each block of a span of whole rows ends.
fn block_ends(text: &Text, delimiter: Delimiter, span: Range<u64>, rows_per_block: usize) -> Result<Vec<u64>> {
    let mut ends = Vec::new();
    let mut start = span.start;
    let mut length = FIRST_READ;
    while start < span.end {
        let is_last = start + length >= span.end;
        let bytes = text.read(start..span.end.min(start + length))?;
        let rows = first_rows(&bytes, delimiter, rows_per_block);
        let can_read_more = !is_last && length <= LONGEST_ROW;
        let block_length = match rows.fault {
            Some(fault) if !fault.reaches_end || is_last || (!can_read_more && rows.end == 0) => {
                return Err(text.error_at(start + fault.at as u64, fault.cause));
            }
            _ if rows.count == rows_per_block && (rows.end < bytes.len() || !can_read_more) => rows.end,
            _ if is_last => bytes.len(),
            _ if can_read_more => {
                length *= 2;
                continue;
            }
            _ if rows.end == 0 => return Err(text.error_at(start, row_too_long())),
            _ => rows.end,
        };
        start += block_length as u64;
        ends.push(start);
        // The next block is probably as long as this one.
        length = (block_length + block_length / 8 + 1) as u64;
    }
    Ok(ends)
}

pub fn row_too_long() -> String {
    format!("the row is longer than {} MiB", LONGEST_ROW >> 20)
}

/// The whole rows at the start of a text.
struct FirstRows {
    count: usize,
    /// After the last one's line break, and any empty lines.
    end: usize,
    /// What stopped the count early.
    fault: Option<QuoteFault>,
}

fn first_rows(text: &[u8], delimiter: Delimiter, most: usize) -> FirstRows {
    let mut rows = FirstRows { count: 0, end: 0, fault: None };
    for line_break in row_ends(text, delimiter) {
        match line_break {
            Ok(at) if at == rows.end => rows.end += 1,
            _ if rows.count == most => break,
            Ok(at) => {
                rows.count += 1;
                rows.end = at + 1;
            }
            Err(fault) => {
                rows.fault = Some(fault);
                break;
            }
        }
    }
    rows
}
