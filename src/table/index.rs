//! Where a table's blocks of rows start, so that workers can parse them side by side.

use std::ops::Range;

use super::dialect::Dialect;
use super::text::Text;
use crate::error::{Error, Result};
use crate::stream::Workers;

/// No row of 4,096 numbers is near this long, so a longer one has lost its closing quote.
const LONGEST_ROW: u64 = 16 << 20;

const SEGMENT: usize = 8 << 20;

pub struct Index {
    /// In stored bytes, with the end of the last block after them.
    starts: Vec<u64>,
    /// The most rows that a block holds.
    pub rows_per_block: usize,
}

impl Index {
    pub fn build(text: &Text, dialect: Dialect, start: u64, columns: usize, workers: &Workers) -> Result<Self> {
        let rows_per_block = ((1 << 16) / columns.max(1)).clamp(256, 8192);
        // Segments are indexed side by side from their first line break. If one ends inside quotes, that was no row's end.
        let segments = (start..text.length()).step_by(SEGMENT).skip(1).filter(|_| text.is_utf8());
        let break_after = |at: u64| Some(at + 1 + memchr::memchr(b'\n', &text.utf8(at..at + (1 << 16)).ok()?)? as u64);
        let cuts: Vec<u64> =
            [start].into_iter().chain(segments.filter_map(break_after)).chain([text.length()]).collect();
        let ends_in = |span: &&[u64]| block_ends(text, dialect, span[0]..span[1], rows_per_block);
        let ends = match workers.map(8, &cuts.windows(2).collect::<Vec<_>>(), ends_in) {
            Err(Error::File { .. }) => ends_in(&&[start, text.length()][..])?,
            segments => segments?.concat(),
        };
        let mut starts = [vec![start], ends].concat();
        // Blank rows at the end must not make a block of their own, or the last row would not be in the last block.
        while let [_, .., from, to] = starts[..]
            && dialect.records(&text.utf8(from..to.min(from + 4096))?).is_empty()
            && dialect.records(&text.utf8(from..to)?).is_empty()
        {
            starts.pop();
        }
        Ok(Self { starts, rows_per_block })
    }

    pub fn blocks(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn span(&self, block: usize) -> Range<u64> {
        self.starts[block]..self.starts[block + 1]
    }

    /// In stored bytes.
    pub fn longest_block(&self) -> usize {
        self.starts.windows(2).map(|ends| (ends[1] - ends[0]) as usize).max().unwrap_or(0)
    }
}

/// Where each block of a span of whole rows ends.
fn block_ends(text: &Text, dialect: Dialect, span: Range<u64>, rows_per_block: usize) -> Result<Vec<u64>> {
    let (mut starts, mut length) = (vec![span.start], 1 << 18);
    while let Some(&start) = starts.last().filter(|&&start| start < span.end) {
        let (utf8, is_last) = (text.utf8(start..span.end.min(start + length))?, start + length >= span.end);
        match block_end(&utf8, dialect.delimiter, rows_per_block) {
            Ok(end) => {
                let stored = text.stored_length(&utf8[..end]);
                starts.push(start + stored);
                length = (stored + stored / 8 + 256).next_multiple_of(2);
            }
            Err(Unfinished { open_quote: Some(at), .. }) if is_last || (utf8.len() - at) as u64 > LONGEST_ROW => {
                return Err(text.error_at(start, &utf8[..at], "a quote is opened and never closed"));
            }
            Err(_) if is_last => starts.push(span.end),
            Err(Unfinished { last_end, .. }) if length > LONGEST_ROW => match last_end {
                0 => return Err(text.error_at(start, &[], "the row is longer than 16 MiB")),
                end => starts.push(start + text.stored_length(&utf8[..end])),
            },
            Err(_) => length *= 2,
        }
    }
    Ok(starts.split_off(1))
}

struct Unfinished {
    open_quote: Option<usize>,
    /// Where the last whole row ends.
    last_end: usize,
}

/// The end of the first `rows` rows. A line break inside quotes ends none.
fn block_end(text: &[u8], delimiter: u8, mut rows: usize) -> Result<usize, Unfinished> {
    let (mut open_quote, mut closed_at, mut last_end) = (None, None, 0);
    for at in memchr::memchr3_iter(b'\n', b'\r', b'"', text) {
        if text[at] == b'"' {
            let before = text[..at].iter().rfind(|&&byte| byte != b' ' || delimiter == b' ');
            let starts_cell = before
                .is_none_or(|&byte| [delimiter, b'\n', b'\r'].contains(&byte) || delimiter == b' ' && byte == b'\t');
            if open_quote.take().is_some() {
                closed_at = Some(at + 1);
            } else if starts_cell || closed_at == Some(at) {
                open_quote = Some(at);
            }
        } else if open_quote.is_none() {
            rows -= usize::from(at > last_end);
            last_end = at + 1;
            if rows == 0 {
                return Ok(last_end);
            }
        }
    }
    Err(Unfinished { open_quote, last_end })
}
