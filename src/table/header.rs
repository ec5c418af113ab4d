//! Which of a table's first rows names the columns, and which is the first observation.

use std::collections::HashSet;

use super::cell::{Cell, is_detection_limit};
use super::dialect::Dialect;
use super::file::TableFile;
use super::numeric_header::{Verdict, judge};
use super::split::Record;
use super::vocabulary::is_unit;
use crate::message::{Message, message};

/// One of the first rows, with its cells read.
pub struct SampleRow<'a> {
    pub record: &'a Record,
    pub cells: Vec<Cell>,
}

impl<'a> SampleRow<'a> {
    pub fn new(record: &'a Record, dialect: Dialect) -> Self {
        Self { record, cells: record.cells().map(|cell| dialect.read(cell)).collect() }
    }

    pub fn number(&self, column: usize) -> Option<f64> {
        self.cells.get(column)?.number()
    }

    /// How many cells hold a number, or stand for one.
    pub fn numbers(&self) -> usize {
        self.numbers_in(0..self.cells.len())
    }

    fn numbers_in(&self, columns: impl Iterator<Item = usize>) -> usize {
        columns.filter(|&column| self.number(column).is_some() || is_detection_limit(self.record.get(column))).count()
    }

    fn word(&self, column: usize) -> Option<&str> {
        let text = self.record.get(column);
        (self.cells.get(column) == Some(&Cell::Text) && !is_detection_limit(text)).then_some(text)
    }

    /// Whether it fills enough cells to be a header. A title fills one.
    fn could_name(&self, numeric: &[usize]) -> bool {
        let filled = self.record.filled().count();
        // Unquoted decimal commas make exactly twice as many cells as there are names.
        let is_enough = 2 * filled > numeric.len() || (2 * filled == numeric.len() && filled == self.record.width());
        is_enough && (filled > 1 || numeric.len() < 2)
    }

    fn is_all_words(&self, numeric: &[usize]) -> bool {
        numeric.len() > 1 && numeric.iter().all(|&column| self.word(column).is_some())
    }

    fn is_units(&self, numeric: &[usize]) -> bool {
        let cells = numeric.iter().map(|&column| self.record.get(column)).filter(|cell| !cell.is_empty());
        2 * cells.clone().filter(|cell| is_unit(cell)).count() >= cells.count()
    }

    /// A row with a slip among its numbers counts, so that it is reported and not passed over.
    fn is_observation(&self, numeric: &[usize], is_under_names: bool) -> bool {
        let numbers = self.numbers_in(numeric.iter().copied());
        let mut words = numeric.iter().filter_map(|&column| self.word(column));
        if is_under_names {
            return numbers > 0 || words.next().is_none();
        }
        let is_slip = |word: &str| word.starts_with(|first: char| first.is_ascii_digit());
        // A title may hold a year, but does not fill a row.
        let is_title = self.record.filled().count() < 2 && numeric.len() > 1;
        2 * numbers >= numeric.len() && words.all(is_slip) && !is_title
    }
}

/// The first row with over half as many numbers as any.
pub fn first_full_row(rows: &[SampleRow]) -> Option<usize> {
    let most = rows.iter().map(SampleRow::numbers).max()?;
    rows.iter().position(|row| 2 * row.numbers() > most)
}

/// Places among the first rows.
pub struct HeaderRows {
    pub names: Option<usize>,
    pub first_observation: usize,
}

/// A row that can be read in two ways.
pub struct HeaderDoubt<'a> {
    pub record: &'a Record,
    /// The other row that could be the header.
    rival: Option<&'a Record>,
    holds_numbers: bool,
}

impl HeaderDoubt<'_> {
    pub fn cause(&self, file: &TableFile) -> Message {
        let line_of = |record| file.text.line_at(file.offset_of(record));
        let line = line_of(self.record);
        let rival = self.rival.map_or("none".into(), |record| line_of(record).to_string());
        if self.holds_numbers {
            message!(
                "its numbers could be wavelengths or other names of columns, or an observation; " [header = line]
                " takes them as names, and " [header = rival] " as an observation"
            )
        } else {
            let noun = file.text.line_noun;
            message!("it could be the header, and so could {noun} {rival}; pick " [header = rival] " or " [header = line])
        }
    }
}

impl HeaderRows {
    /// With the row of names that the user gave, or with none.
    pub fn given(rows: &[SampleRow], numeric: &[usize], names: Option<usize>) -> Self {
        let first_observation = match names {
            Some(header) => {
                let is_observation = |&row: &usize| rows[row].is_observation(numeric, true);
                (header + 1..rows.len()).find(is_observation).unwrap_or(rows.len())
            }
            None => first_row_of_numbers(rows, numeric),
        };
        Self { names, first_observation }
    }

    pub fn find<'a>(rows: &[SampleRow<'a>], numeric: &[usize]) -> Result<Self, HeaderDoubt<'a>> {
        let mut first = first_row_of_numbers(rows, numeric);
        let mut names = row_of_names(&rows[..first], numeric)?;
        while let Some((row, below)) = rows[first..].split_first() {
            match judge(row, below, numeric, names.is_some()) {
                Verdict::Observation => break,
                Verdict::Unclear => {
                    let rival = names.map(|header| rows[header].record);
                    return Err(HeaderDoubt { record: row.record, rival, holds_numbers: true });
                }
                Verdict::Header => {
                    let is_complete =
                        |header: usize| numeric.iter().all(|&column| !rows[header].record.get(column).is_empty());
                    names = names.filter(|&header| is_complete(header)).or(Some(first));
                    first += 1;
                }
            }
        }
        Ok(Self { names, first_observation: first })
    }
}

fn first_row_of_numbers(rows: &[SampleRow], numeric: &[usize]) -> usize {
    // Settings and counts above a row of names are no observations, though they hold numbers.
    let first_full = first_full_row(rows).unwrap_or(0);
    let is_names = |row: &SampleRow| row.is_all_words(numeric);
    let start = match rows[..first_full].iter().rposition(is_names) {
        Some(names) => names,
        None if rows.get(first_full + 1).is_some_and(is_names) => first_full + 1,
        None => 0,
    };
    let mut is_under_names = false;
    for (index, row) in rows.iter().enumerate().skip(start) {
        if row.is_observation(numeric, is_under_names) {
            return index;
        }
        is_under_names |= row.could_name(numeric);
    }
    rows.len()
}

/// Among the rows above the observations, the one that names the columns best.
fn row_of_names<'a>(above: &[SampleRow<'a>], numeric: &[usize]) -> Result<Option<usize>, HeaderDoubt<'a>> {
    let Some(last) = above.iter().rposition(|row| row.could_name(numeric)) else { return Ok(None) };
    // A header may take several lines that follow each other, for groups, names and units.
    let mut candidates = vec![last];
    for index in (0..last).rev() {
        let (row, next) = (above[index].record, above[index + 1].record);
        let is_comment = row.get(0).starts_with('#') && !above[last].is_units(numeric);
        let is_as_wide = row.width() == next.width() || above[index + 1].is_units(numeric);
        if row.span.end != next.span.start || !above[index].could_name(numeric) || is_comment || !is_as_wide {
            break;
        }
        candidates.insert(0, index);
    }

    let merit = |&index: &usize| {
        let row = &above[index];
        let is_in_line = row.record.width() == above[last].record.width();
        let distinct: HashSet<&str> = row.record.filled().collect();
        (!row.is_units(numeric), is_in_line, row.numbers() == 0, row.record.filled().count(), distinct.len())
    };
    // Of equals, the last one wins.
    let best = candidates.iter().copied().max_by_key(merit).unwrap_or(last);
    // Over two columns, a title with a comma in it looks like a header. Over more, that is no accident.
    if above[best].record.filled().count() > 2
        && let Some(&rival) = candidates.iter().rfind(|&&other| other != best && merit(&other) == merit(&best))
    {
        return Err(HeaderDoubt { record: above[best].record, rival: Some(above[rival].record), holds_numbers: false });
    }
    Ok(Some(best))
}
