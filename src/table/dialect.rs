//! A table's separator and decimal mark, told from its first rows.

use super::cell::{Cell, Decimal};
use super::text::Text;
use crate::error::Result;

/// Stands for any run of spaces and tabs.
const SPACES: u8 = b' ';

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    decimal: Decimal,
}

/// A row that is not blank.
pub struct Record {
    /// Trimmed.
    pub cells: Vec<String>,
    /// How many line breaks come before it.
    pub line: usize,
}

impl Record {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The first whole lines: enough to tell the layout by, however wide the table is.
pub fn first_lines(text: &Text) -> Result<Vec<u8>> {
    let (start, mut length) = (text.span().start, 1 << 16);
    loop {
        let mut head = text.utf8(start..start + length)?;
        if start + length >= text.length() {
            return Ok(head);
        }
        if memchr::memchr2_iter(b'\n', b'\r', &head).count() >= 64 || length >= 1 << 24 {
            head.truncate(memchr::memrchr2(b'\n', b'\r', &head).map_or(head.len(), |end| end + 1));
            return Ok(head);
        }
        length *= 4;
    }
}

impl Dialect {
    /// The separator that yields the most numbers wins; then the one that leaves the least text.
    pub fn detect(text: &Text) -> Result<Self> {
        let head = first_lines(text)?;
        if head.contains(&0) {
            return Err(
                text.error("it is not a text table; save it as CSV in UTF-8, or in UTF-16 with a byte-order mark")
            );
        }
        let mut tried: Vec<_> = [SPACES, b',', b'|', b';', b'\t']
            .into_iter()
            .filter(|&delimiter| delimiter == b',' || head.contains(&delimiter))
            .map(|delimiter| Self { delimiter, decimal: Decimal::Either })
            .map(|dialect| (dialect, dialect.records(&head)))
            .collect();
        tried.sort_by_cached_key(|(dialect, records)| {
            let cells = records.iter().filter(|record| record.cells.len() > 1).flat_map(|record| &record.cells);
            cells.fold((0, 0), |(numbers, words): (i64, i64), cell| match dialect.read(cell.as_bytes()) {
                Cell::Number(_) => (numbers + 1, words),
                Cell::Text => (numbers, words - 1),
                Cell::Missing => (numbers, words),
            })
        });
        let (dialect, records) = tried.pop().expect("the comma is always tried");
        Ok(Self { decimal: dialect.decimal_mark(&records).map_err(|cause| text.error(cause))?, ..dialect })
    }

    fn decimal_mark(self, records: &[Record]) -> Result<Decimal, String> {
        let cells = || {
            records
                .iter()
                .filter(|record| record.filled() > 1)
                .flat_map(|record| record.cells.iter().enumerate().map(move |cell| (record, cell)))
        };
        let votes = |mark| cells().filter(|(_, cell)| Decimal::evidence(cell.1) == Some(Ok(mark))).count();
        let (points, commas) = (votes(Decimal::Point), votes(Decimal::Comma));
        if points + commas > 0 {
            return Ok(if commas > points { Decimal::Comma } else { Decimal::Point });
        }
        let unclear = |mark| cells().find(|(_, cell)| Decimal::evidence(cell.1) == Some(Err(mark)));
        let has_whole_numbers =
            |column| cells().any(|(_, cell)| cell.0 == column && cell.1.parse::<i64>().is_ok_and(|number| number != 0));
        let doubt = match (self.delimiter, unclear(','), unclear('.')) {
            (b',', ..) => return Ok(Decimal::Point),
            (b';', Some(_), _) => return Ok(Decimal::Comma),
            (b';', _, Some(point)) if has_whole_numbers(point.1.0) => point,
            (_, Some(comma), _) => comma,
            (_, _, Some(_)) => return Ok(Decimal::Point),
            _ => return Ok(Decimal::Either),
        };
        Err(format!(
            "line {}: {:?} could have a decimal mark or a thousands separator; save the table without thousands separators, and with decimal points",
            doubt.0.line + 1,
            doubt.1.1
        ))
    }

    pub fn read(self, cell: &[u8]) -> Cell {
        self.decimal.read(cell)
    }

    /// As [`Self::read`], for the first `length` bytes of a longer text, which lets plain numbers be read by the word.
    #[inline(always)]
    pub fn read_first(self, text: &[u8], length: usize) -> Cell {
        let mark = if self.decimal == Decimal::Comma { b',' } else { b'.' };
        match crate::kernel::short_decimal(text, length, mark) {
            Some(value) => Cell::Number(value),
            None => self.read(&text[..length]),
        }
    }

    /// Drops the spaces that a CSV reader would trip over: those before a quote, and runs that are one separator.
    pub fn normalised(self, text: Vec<u8>) -> Vec<u8> {
        if self.delimiter != SPACES && memchr::memmem::find(&text, b" \"").is_none() {
            return text;
        }
        let (mut clean, mut quoted, mut in_cell) = (Vec::with_capacity(text.len()), false, false);
        for byte in text {
            let byte = if self.delimiter == SPACES && byte == b'\t' && !quoted { SPACES } else { byte };
            if byte == b'"' && (quoted || !in_cell || clean.last() == Some(&b'"')) {
                quoted = !quoted;
            }
            if quoted || in_cell || byte != b' ' {
                in_cell = quoted || ![self.delimiter, b'\n', b'\r'].contains(&byte);
                clean.push(byte);
            }
        }
        clean
    }

    /// For text that is [`Self::normalised`].
    pub fn reader(self, text: &[u8]) -> csv::Reader<&[u8]> {
        csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(text)
    }

    pub fn records(self, text: &[u8]) -> Vec<Record> {
        let text = self.normalised(text.to_vec());
        let end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
        let (mut line, mut counted) = (0, 0);
        let record = |record: csv::ByteRecord| {
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let start = start + text[start..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            line += memchr::memchr_iter(end, &text[counted..start]).count();
            counted = start;
            let mut cells: Vec<String> =
                record.iter().map(|cell| String::from_utf8_lossy(cell).trim().into()).collect();
            cells.pop_if(|last| self.delimiter == SPACES && last.is_empty());
            Record { cells, line }
        };
        self.reader(&text).byte_records().flatten().map(record).filter(|record| record.filled() > 0).collect()
    }
}
