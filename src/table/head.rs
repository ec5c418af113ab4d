//! The top of a table: title rows, the header, and which columns hold numbers.

use std::collections::HashSet;

use super::cell::{Cell, is_detection_limit, is_number_somewhere};
use super::file::TableFile;
use super::header::{self, HeaderRows, SampleRow};
use super::options::{Delimiter, HeaderLine};
use super::quotes::DITTO_MARKS;
use super::split::Record;
use super::text::line_starts;
use crate::error::Result;
use crate::message::{Message, message};
use crate::words::{counted, grouped};

/// Sixteen times the most variables of a job, so that some can be picked from a wider table.
pub const MAX_COLUMNS: usize = 1 << 16;

/// What the first rows of a column hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Numbers,
    Text,
    /// Numbers in an unnamed column at the left, as pandas and R write their row numbers.
    RowNames,
    /// Nothing, and it has no name either.
    Nothing,
}

pub struct Head {
    /// One per column; empty where the table gives none.
    pub titles: Vec<String>,
    pub contents: Vec<Content>,
    /// How many cells most rows have, blank ones included.
    pub usual_width: usize,
    /// Where the rows below the header start.
    pub start: u64,
    /// One line for each decision.
    pub decisions: Vec<Message>,
}

impl Head {
    pub fn read(file: &TableFile, given: Option<HeaderLine>) -> Result<Self> {
        let (records, sample) = file.first_records(given)?;
        if let Some(record) = records.iter().find(|record| record.width() > MAX_COLUMNS) {
            let cause = message!(
                "it has {}, and the limit is {}",
                counted(record.width(), "cell"),
                grouped(MAX_COLUMNS as u64)
            );
            return Err(file.error_in(record, cause));
        }
        let rows: Vec<SampleRow> = records.iter().map(|record| SampleRow::new(record, file.dialect)).collect();
        let given_row = match given {
            Some(HeaderLine::Number(line)) => Some(row_on_line(file, &records, &sample, line)?),
            _ => None,
        };

        let below = &rows[given_row.map_or(0, |row| row + 1)..];
        let Some(first_full) = header::first_full_row(below) else {
            return Err(file.text.error("it holds no numbers"));
        };
        let tallies = ColumnTally::of_each(&below[first_full..]);
        let numeric: Vec<usize> = (0..tallies.len()).filter(|&column| tallies[column].holds_numbers()).collect();
        let found = match given {
            None => {
                HeaderRows::find(&rows, &numeric).map_err(|doubt| file.error_in(doubt.record, doubt.cause(file)))?
            }
            Some(_) => HeaderRows::given(&rows, &numeric, given_row),
        };
        let body = &rows[found.first_observation..];
        if body.is_empty() || numeric.is_empty() {
            return Err(file.text.error("it has no rows of numbers"));
        }

        let header = found.names.map(|row| rows[row].record);
        let mut titles = header.map_or(Vec::new(), |record| titles_of(record, file.dialect.delimiter));
        if given.is_none() {
            check_widths(file, &titles, body)?;
        }
        let usual_width = usual_width(body);
        if lacks_row_names(&titles, body) {
            titles.insert(0, String::new());
        }
        let unnamed_labels = leading_unnamed_columns(&titles, &tallies);
        titles.resize(titles.len().max(usual_width), String::new());
        let mut contents = contents_of(&titles, &tallies, unnamed_labels);
        while contents.pop_if(|last| *last == Content::Nothing).is_some() {
            titles.pop();
        }

        // Blank rows under the header belong to the table, so that the scores line up with it.
        let start = match header {
            Some(_) => rows[found.first_observation - 1].record.span.end,
            None => body[0].record.span.start,
        };
        let decisions = decisions(file, &rows, &found, given);
        Ok(Self { titles, contents, usual_width, start: file.text.span().start + start as u64, decisions })
    }
}

/// The place among the records of the one that starts on a line.
fn row_on_line(file: &TableFile, records: &[Record], sample: &[u8], line: usize) -> Result<usize> {
    let start = std::iter::once(0).chain(line_starts(sample)).nth(line.saturating_sub(1));
    let row = records.iter().position(|record| Some(record.span.start) == start);
    let noun = file.text.line_noun;
    row.ok_or_else(|| file.text.error(message!([header = line] " names a {noun} that holds nothing")))
}

fn decisions(file: &TableFile, rows: &[SampleRow], found: &HeaderRows, given: Option<HeaderLine>) -> Vec<Message> {
    let noun = file.text.line_noun;
    let row_noun = if noun == "column" { noun } else { "row" };
    let passed_over = found.first_observation - usize::from(found.names.is_some());
    let holds_numbers = |row: &SampleRow| row.cells.iter().any(|cell| cell.number().is_some());
    let mut decisions = Vec::new();
    match found.names.map(|row| &rows[row]) {
        _ if given.is_some() => {}
        Some(header) if passed_over > 0 || holds_numbers(header) => {
            let line = file.text.line_at(file.offset_of(header.record));
            let aside = if holds_numbers(header) { ", though it holds numbers" } else { "" };
            decisions.push(message!("The header is {noun} {line}{aside} (" [header] " picks another, or none)"));
        }
        Some(_) => {}
        None => decisions.push(message!("There is no header, so the first {row_noun} of numbers is an observation")),
    }
    if passed_over > 0 {
        decisions.push(message!("Passed over {} before the observations", counted(passed_over, row_noun)));
    }
    decisions
}

/// The kinds of cell in the first rows of a column.
#[derive(Default)]
struct ColumnTally<'a> {
    /// With either decimal mark, so that the wrong one is reported.
    numbers: usize,
    has_fractions: bool,
    detection_limits: usize,
    words: usize,
    distinct_words: HashSet<&'a str>,
}

impl<'a> ColumnTally<'a> {
    fn of_each(rows: &[SampleRow<'a>]) -> Vec<Self> {
        let mut tallies: Vec<Self> = Vec::new();
        for row in rows {
            tallies.resize_with(tallies.len().max(row.cells.len()), Self::default);
            for (column, &cell) in row.cells.iter().enumerate() {
                tallies[column].add(cell, row.record.get(column));
            }
        }
        tallies
    }

    fn add(&mut self, cell: Cell, text: &'a str) {
        match cell {
            Cell::Missing => {}
            Cell::Number(value) => {
                self.numbers += 1;
                self.has_fractions |= value.fract() != 0.0;
            }
            Cell::Text if is_number_somewhere(text) => self.numbers += 1,
            Cell::Text if is_detection_limit(text) => self.detection_limits += 1,
            Cell::Text => {
                self.words += 1;
                self.distinct_words.insert(text);
            }
        }
    }

    /// Words among measurements do not make them labels, for then a variable would vanish without an error.
    fn holds_numbers(&self) -> bool {
        // One word such as `missing` may fill most of a column of measurements. Labels seldom have fractions.
        let words = if self.has_fractions { self.distinct_words.len() } else { self.words };
        self.numbers > 0 && 2 * (self.numbers + self.detection_limits) >= words
    }

    fn is_blank(&self) -> bool {
        self.numbers + self.detection_limits + self.words == 0
    }
}

fn contents_of(titles: &[String], tallies: &[ColumnTally], unnamed_labels: usize) -> Vec<Content> {
    let content = |(column, title): (usize, &String)| match tallies.get(column).filter(|tally| !tally.is_blank()) {
        None if title.is_empty() => Content::Nothing,
        // A column that starts out blank may yet hold numbers.
        None => Content::Numbers,
        Some(tally) if !tally.holds_numbers() => Content::Text,
        Some(_) if column < unnamed_labels => Content::RowNames,
        Some(_) => Content::Numbers,
    };
    titles.iter().enumerate().map(content).collect()
}

fn titles_of(header: &Record, delimiter: Delimiter) -> Vec<String> {
    let mut titles: Vec<String> = header.cells().map(String::from).collect();
    // NumPy writes its header as a comment.
    if let Some(title) = titles[0].strip_prefix("# ") {
        titles[0] = title.trim().into();
    } else if titles[0] == "#" && delimiter == Delimiter::SPACES {
        titles.remove(0);
    }
    titles
}

/// How many columns at the left are labels, up to the last unnamed one. pandas leaves its index columns unnamed, and
/// calls them `Unnamed: 0` once it has read them back.
fn leading_unnamed_columns(titles: &[String], tallies: &[ColumnTally]) -> usize {
    let mut count = 0;
    for (column, (title, tally)) in titles.iter().zip(tallies).enumerate().take(titles.len().saturating_sub(1)) {
        if title.is_empty() || title.starts_with("Unnamed: ") {
            count = column + 1;
        } else if tally.holds_numbers() {
            break;
        }
    }
    count
}

fn usual_width(body: &[SampleRow]) -> usize {
    let mut widths: Vec<usize> = body.iter().filter(|row| row.numbers() > 0).map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}

/// The rows with something in a cell past the first `width`.
fn rows_wider_than<'a>(width: usize, body: &'a [SampleRow]) -> impl Iterator<Item = &'a Record> {
    let rows = body.iter().filter(|row| row.numbers() > 0).map(|row| row.record);
    rows.filter(move |record| record.cells().skip(width).any(|cell| !cell.is_empty()))
}

/// R leaves the row names' column out of the header.
fn lacks_row_names(titles: &[String], body: &[SampleRow]) -> bool {
    !titles.is_empty() && titles.len() + 1 == usual_width(body) && rows_wider_than(titles.len(), body).next().is_some()
}

/// Refuses a table whose rows differ in width from its header, or from each other, in a way that shifts its columns.
fn check_widths(file: &TableFile, titles: &[String], body: &[SampleRow]) -> Result<()> {
    let mut short_rows = body.iter().map(|row| row.record).filter(|record| record.width() < titles.len());
    if let Some(record) = short_rows.find(|record| has_joined_dittos(record, file.dialect.delimiter)) {
        return Err(file.error_in(record, DITTO_MARKS));
    }

    let narrowest_row = body.iter().filter(|row| row.numbers() > 1).map(|row| row.cells.len()).min();
    let width = if titles.is_empty() { narrowest_row.unwrap_or(usize::MAX) } else { titles.len() };
    let Some(first_wider) = rows_wider_than(width, body).next() else { return Ok(()) };
    let counts_rows = body.iter().zip(1..).all(|(row, number)| row.number(0) == Some(f64::from(number)));
    let is_written_by_r = lacks_row_names(titles, body) && counts_rows;
    if file.dialect.delimiter == Delimiter::COMMA
        && !is_written_by_r
        && rows_wider_than(width, body).all(|record| split_thousands(record).is_some())
        && let Some(cause) = split_thousands(first_wider)
    {
        return Err(file.error_in(first_wider, cause.and(message!("; if it is two, give the header with "[header]))));
    }

    let mut names = HashSet::new();
    let has_row_names = body.iter().all(|row| names.insert(row.record.get(0)));
    if !titles.is_empty() && usual_width(body) > width && !(lacks_row_names(titles, body) && has_row_names) {
        let cells = first_wider.width();
        let cause = message!(
            "it has {cells} cells under a header of {width}; name every column, or say how the table is laid out with "
            [delimiter] " or " [header]
        );
        return Err(file.error_in(first_wider, cause));
    }
    Ok(())
}

/// For a row with too many cells: the first two that could be one number with a comma in it.
pub fn split_thousands(record: &Record) -> Option<Message> {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let could_be_one = |(before, after): &(&str, &str)| {
        let thousands = before.trim_start_matches(['-', '$', '€', '£']);
        let units = after.split('.').next().unwrap_or_default();
        let thousands_fit = (1..=3).contains(&thousands.len()) && !thousands.starts_with('0');
        thousands_fit && units.len() == 3 && is_digits(thousands) && is_digits(units)
    };
    let (before, after) = record.cells().zip(record.cells().skip(1)).find(could_be_one)?;
    Some(message!("the row has more cells than there are columns; if {before},{after} is one number, put it in quotes"))
}

/// For a row with too few cells: whether two ditto marks side by side have quoted the delimiter between them.
pub fn has_joined_dittos(record: &Record, delimiter: Delimiter) -> bool {
    record.cells().any(|cell| cell.as_bytes() == [delimiter.byte()])
}
