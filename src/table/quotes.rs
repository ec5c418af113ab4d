//! The quoting of CSV, for all who read or write it.
//!
//! A quote opens a quoted cell only if it comes first in the cell, spaces aside. Inside, two quotes stand for one, and
//! delimiters and line breaks are text. Any other quote, such as an inch mark, is an ordinary character.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr;

use super::options::Delimiter;

/// A walk through the quoted cells of some whole rows.
pub struct QuotedCells<'a> {
    text: &'a [u8],
    delimiter: Delimiter,
    /// The next cell, with its quotes. One that is never closed ends at `usize::MAX`, and after the last it starts there.
    current: Range<usize>,
}

impl<'a> QuotedCells<'a> {
    pub fn new(text: &'a [u8], delimiter: Delimiter) -> Self {
        let mut cells = Self { text, delimiter, current: 0..0 };
        cells.advance();
        cells
    }

    /// Whether the text has no quoted cell at all.
    pub fn is_empty(&self) -> bool {
        self.current.start == usize::MAX
    }

    /// Whether a byte lies between quotes. Bytes have to be asked about in rising order.
    #[inline]
    pub fn contain(&mut self, at: usize) -> bool {
        while self.current.end <= at {
            self.advance();
        }
        self.current.start <= at
    }

    fn advance(&mut self) {
        let mut from = self.current.end;
        while let Some(quote) = self.next_quote(from) {
            if self.is_first_in_cell(quote) {
                self.current = quote..self.end_of_cell(quote);
                return;
            }
            from = quote + 1;
        }
        self.current = usize::MAX..usize::MAX;
    }

    fn next_quote(&self, from: usize) -> Option<usize> {
        Some(from + memchr(b'"', &self.text[from..])?)
    }

    fn end_of_cell(&self, opening: usize) -> usize {
        let mut from = opening + 1;
        while let Some(quote) = self.next_quote(from) {
            if self.text.get(quote + 1) != Some(&b'"') {
                return quote + 1;
            }
            from = quote + 2;
        }
        usize::MAX
    }

    fn is_first_in_cell(&self, at: usize) -> bool {
        self.only_spaces_until_cell_ends(self.text[..at].iter().rev())
    }

    fn is_last_in_cell(&self, at: usize) -> bool {
        self.only_spaces_until_cell_ends(self.text[at + 1..].iter())
    }

    fn only_spaces_until_cell_ends(&self, mut bytes: impl Iterator<Item = &'a u8>) -> bool {
        let first = bytes.find(|&&byte| byte != b' ' || self.delimiter.ends_cell(byte));
        first.is_none_or(|&byte| self.delimiter.ends_cell(byte))
    }

    /// Why the current cell, which runs over a line break, cannot be meant to.
    fn fault(&self) -> Option<QuoteFault> {
        let Range { start, end } = self.current;
        let cause = if end == usize::MAX {
            "a quote is opened and never closed; remove it, or if it is a ditto mark, write the value out"
        } else if !self.is_last_in_cell(end - 1) {
            "a stray quote would join this row to later ones; remove it, or if it is a ditto mark, write the value out"
        } else if self.is_last_in_cell(start)
            && self.is_first_in_cell(end - 1)
            && self.text[start..end].contains(&self.delimiter.byte())
        {
            DITTO_MARKS
        } else {
            return None;
        };
        Some(QuoteFault { at: start, cause, reaches_end: end >= self.text.len() })
    }
}

pub const DITTO_MARKS: &str = "a lone quote, as a ditto mark is, joins the cells up to the next; write the value out";

/// A quote that would swallow rows.
#[derive(Debug)]
pub struct QuoteFault {
    pub at: usize,
    pub cause: &'static str,
    /// The cell runs to the end of the text, so more text might mend it.
    pub reaches_end: bool,
}

/// The line breaks that end rows, which are those outside quotes.
pub fn row_ends(text: &[u8], delimiter: Delimiter) -> impl Iterator<Item = Result<usize, QuoteFault>> {
    let mut quoted = QuotedCells::new(text, delimiter);
    let mut last_checked = None;
    memchr::memchr2_iter(b'\n', b'\r', text).filter_map(move |at| {
        if !quoted.contain(at) {
            return Some(Ok(at));
        }
        if last_checked == Some(quoted.current.start) {
            return None;
        }
        last_checked = Some(quoted.current.start);
        quoted.fault().map(Err)
    })
}

/// What lies between a cell's quotes, or the whole cell if it has none. Spaces around either are trimmed.
#[inline]
pub fn inside(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside.trim_ascii(),
        bare => bare,
    }
}

/// The text that a cell stands for.
pub fn unquoted(cell: &[u8]) -> Cow<'_, [u8]> {
    let text = inside(cell);
    let was_quoted = text.len() < cell.trim_ascii().len();
    if !was_quoted || !text.contains(&b'"') {
        return text.into();
    }
    let mut single = text.to_vec();
    let mut follows_quote = false;
    single.retain(|&byte| {
        let is_second = follows_quote && byte == b'"';
        follows_quote = byte == b'"' && !is_second;
        !is_second
    });
    single.into()
}

/// Appends a cell, in quotes if any of the usual delimiters would split it.
pub fn push_cell(line: &mut Vec<u8>, text: &[u8]) {
    if !text.iter().any(|byte| b",;\t\"\n\r".contains(byte)) {
        line.extend(text);
        return;
    }
    line.push(b'"');
    for &byte in text {
        if byte == b'"' {
            line.push(b'"');
        }
        line.push(byte);
    }
    line.push(b'"');
}
