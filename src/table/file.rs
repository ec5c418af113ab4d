//! From a file of any kind of table to text with a known dialect.

use std::path::Path;

use super::cell::{Cell, Notation};
use super::dialect::{Dialect, find_delimiter, find_notation, find_quote_fault, open_number};
use super::index::{LONGEST_ROW, row_too_long};
use super::options::{Decimal, Delimiter, HeaderLine};
use super::split::{Record, records};
use super::spreadsheet;
use super::text::{Text, TextWriter, line_starts};
use crate::error::{Error, Result};
use crate::message::{Message, message};
use crate::options::Options;
use crate::stream::MAX_BANDS;
use crate::words::counted;

/// The layout is told from at least this many bytes and lines.
const SAMPLE_BYTES: u64 = 1 << 16;
const SAMPLE_LINES: usize = 64;
/// Of a very wide table, this many bytes have to do, unless they hold fewer than this many lines.
const WIDE_SAMPLE_BYTES: u64 = 4 << 20;
const WIDE_SAMPLE_LINES: usize = 8;

/// Bytes of memory for each byte of a table that is held whole: the text, a copy, and twice four for each short cell.
const MEMORY_WHEN_WHOLE: usize = 8;

/// What a file's extension says that it is.
#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Text,
    Spreadsheet,
    SpectralLibrary,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "csv" | "tsv" | "txt" => Some(Self::Text),
            "xlsx" | "xlsm" | "ods" => Some(Self::Spreadsheet),
            "sli" => Some(Self::SpectralLibrary),
            _ => None,
        }
    }
}

pub struct TableFile {
    pub text: Text,
    pub dialect: Dialect,
    /// One line for each decision.
    pub decisions: Vec<Message>,
}

impl TableFile {
    /// Opens a spreadsheet, or else text.
    pub fn open(path: &Path, options: &Options, memory: usize) -> Result<Self> {
        if FileKind::of(path) == Some(FileKind::Spreadsheet) {
            refuse_options(&[("delimiter", options.delimiter.is_some())], "a spreadsheet")?;
            return spreadsheet::read(path, options, memory);
        }
        refuse_options(&[("sheet", options.sheet.is_some())], "a text file")?;
        let text = Text::open(path)?;
        let sample = first_lines(&text, options.header)?;
        if sample.contains(&0) {
            let cause = "it is not a text table; save it as CSV in UTF-8, or in UTF-16 with a byte-order mark";
            return Err(text.error(cause));
        }
        let dialect = find_dialect(&text, &sample, options)?;
        let mut decisions = Vec::new();
        if options.delimiter.is_none() && dialect.delimiter != Delimiter::COMMA {
            decisions.push(message!("Cells are separated by {}", dialect.delimiter));
        }
        if options.decimal.is_none() && dialect.notation == Notation::Known(Decimal::Comma) {
            decisions.push("Numbers have decimal commas".into());
        }
        Ok(Self { text, dialect, decisions })
    }

    /// The rows of the sample that the layout is told from, and its text.
    pub fn first_records(&self, header: Option<HeaderLine>) -> Result<(Vec<Record>, Vec<u8>)> {
        let sample = first_lines(&self.text, header)?;
        Ok((self.records_of(&sample)?, sample))
    }

    pub fn all_records(&self, memory: usize) -> Result<Vec<Record>> {
        let needed = MEMORY_WHEN_WHOLE * self.text.span().end as usize;
        if needed > memory {
            return Err(Error::Memory { needed, budget: memory });
        }
        if self.text.span().end > u64::from(u32::MAX) {
            return Err(self.text.error("it has to be read whole, and the limit for that is 4 GiB"));
        }
        self.records_of(&self.text.read(self.text.span())?)
    }

    /// The rows of the start of the text.
    fn records_of(&self, start: &[u8]) -> Result<Vec<Record>> {
        let is_whole = self.text.span().start + start.len() as u64 == self.text.span().end;
        match find_quote_fault(start, self.dialect.delimiter, is_whole) {
            Some(fault) => Err(self.text.error_at(self.text.span().start + fault.at as u64, fault.cause)),
            None => Ok(records(start, self.dialect.delimiter)),
        }
    }

    /// An error on a record's line.
    pub fn error_in(&self, record: &Record, cause: impl Into<Message>) -> Error {
        self.text.error_at(self.offset_of(record), cause)
    }

    pub fn offset_of(&self, record: &Record) -> u64 {
        self.text.span().start + record.span.start as u64
    }

    /// The table with its rows as columns. It has to be held whole for that.
    pub fn transposed(mut self, memory: usize) -> Result<Self> {
        let records = self.all_records(memory)?;
        // A title fills one cell. A row of labels or of numbers fills more.
        let titles = records.iter().take_while(|record| record.filled().count() < 2).count();
        let rows = &records[titles..];
        if titles > 0 {
            self.decisions.push(message!("Passed over {} above the table", counted(titles, "row")));
        }
        if rows.len() > MAX_BANDS + 1 {
            let rows = counted(rows.len(), "row");
            let cause = message!("with " [transpose] " its {rows} would be variables, and the limit is {MAX_BANDS}");
            return Err(self.text.error(cause));
        }

        // R leaves the row names' column out of the header.
        let is_number = |cell| matches!(self.dialect.read(cell), Cell::Number(_));
        let lacks_corner =
            matches!(rows, [header, next, ..] if header.width() + 1 == next.width() && !header.cells().any(is_number));
        let mut copy = TextWriter::new(self.text.name().into(), "column");
        copy.has_byte_order_mark = self.text.has_byte_order_mark;
        for column in 0..rows.iter().map(Record::width).max().unwrap_or(0) {
            let mut cells: Vec<&str> = rows.iter().map(|row| row.get(column)).collect();
            if lacks_corner {
                cells[0] = if column == 0 { "" } else { rows[0].get(column - 1) };
            }
            copy.write_row(cells)?;
        }
        let dialect = Dialect { delimiter: Delimiter::TAB, ..self.dialect };
        Ok(Self { text: copy.finish()?, dialect, decisions: self.decisions })
    }
}

/// Refuses the first of these options that is set, since it would do nothing.
pub fn refuse_options(options: &[(&'static str, bool)], input: &str) -> Result<()> {
    match options.iter().find(|(_, is_set)| *is_set) {
        Some(&(option, _)) => Err(Error::NotApplicable { option, to: input.into() }),
        None => Ok(()),
    }
}

fn find_dialect(text: &Text, sample: &[u8], options: &Options) -> Result<Dialect> {
    let delimiter = options.delimiter.unwrap_or_else(|| find_delimiter(sample));
    let notation = match options.decimal {
        Some(decimal) => Notation::Known(decimal),
        None => find_notation(&records(sample, delimiter), delimiter)
            .map_err(|number| text.error_at(text.span().start + number.at as u64, open_number(number.cell)))?,
    };
    Ok(Dialect { delimiter, notation })
}

/// The first whole lines: enough to tell the layout by, however wide the table is.
fn first_lines(text: &Text, header: Option<HeaderLine>) -> Result<Vec<u8>> {
    let above = if let Some(HeaderLine::Number(line)) = header { line } else { 0 };
    let start = text.span().start;
    let mut length = SAMPLE_BYTES;
    loop {
        let mut sample = text.read(start..start + length)?;
        if start + length >= text.span().end {
            return Ok(sample);
        }
        let wanted = if length < WIDE_SAMPLE_BYTES { SAMPLE_LINES } else { WIDE_SAMPLE_LINES };
        if line_starts(&sample).count().saturating_sub(above) >= wanted || length >= LONGEST_ROW {
            let end = line_starts(&sample).last().ok_or_else(|| text.error_at(start, row_too_long()))?;
            sample.truncate(end);
            return Ok(sample);
        }
        length *= 2;
    }
}
