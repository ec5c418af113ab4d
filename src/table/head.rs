//! The top of a table: title rows, the header, and which columns hold numbers.

use super::cell::Cell;
use super::dialect::{Dialect, Record, first_lines};
use super::text::Text;
use crate::error::Result;

pub struct Head {
    /// One per column; empty where the table gives none.
    pub titles: Vec<String>,
    pub is_numeric: Vec<bool>,
    /// Where the first observation starts, in stored bytes.
    pub start: u64,
    /// Rows above the observations, besides the header.
    pub passed_over: usize,
    pub numbers_as_header: bool,
    pub has_header: bool,
}

struct Row<'a> {
    record: &'a Record,
    cells: Vec<Cell>,
}

impl Row<'_> {
    fn number(&self, column: usize) -> Option<f64> {
        if let Some(Cell::Number(value)) = self.cells.get(column) { Some(*value) } else { None }
    }

    fn is_text(&self, column: usize) -> bool {
        self.cells.get(column) == Some(&Cell::Text)
    }

    fn text(&self, column: usize) -> &str {
        self.record.cells.get(column).map_or("", String::as_str)
    }

    fn numbers(&self) -> usize {
        (0..self.cells.len()).filter_map(|column| self.number(column)).count()
    }
}

impl Head {
    pub fn read(text: &Text, dialect: Dialect) -> Result<Self> {
        let head = first_lines(text)?;
        let records = dialect.records(&head);
        let rows: Vec<Row> = records
            .iter()
            .map(|record| Row {
                record,
                cells: record.cells.iter().map(|cell| dialect.read(cell.as_bytes())).collect(),
            })
            .collect();
        let most = rows
            .iter()
            .map(Row::numbers)
            .max()
            .filter(|&most| most > 0)
            .ok_or_else(|| text.error("it holds no numbers"))?;
        let body = &rows[rows.iter().position(|row| 2 * row.numbers() > most).unwrap_or(0)..];
        let mut widths: Vec<usize> = body.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let usual_width = widths[widths.len() / 2];
        let tally = |column: usize| {
            (
                body.iter().filter_map(|row| row.number(column)).count(),
                body.iter().filter(|row| row.is_text(column)).count(),
            )
        };
        let numeric: Vec<usize> =
            (0..usual_width).filter(|&column| tally(column).0 > 0 && 2 * tally(column).0 >= tally(column).1).collect();

        let mut first = first_observation(&rows, &numeric);
        let numbers_as_header = rows.get(first).is_some_and(|row| {
            header_row(&rows[..first], &numeric).is_none() && is_numeric_header(row, &rows[first + 1..], &numeric)
        });
        first += usize::from(numbers_as_header);
        let header = header_row(&rows[..first], &numeric);
        let mut titles = header.map_or(Vec::new(), |row| row.record.cells.clone());
        if let Some(title) =
            titles.first_mut().filter(|title| title.starts_with("# ") || *title == "#" && dialect.delimiter == b' ')
        {
            *title = title[1..].trim().into(); // NumPy writes its header as a comment
            if title.is_empty() {
                titles.remove(0);
            }
        }
        // R leaves the row names' column out of the header.
        if !titles.is_empty() && titles.len() + 1 == usual_width && tally(usual_width - 1) != (0, 0) {
            titles.insert(0, String::new());
        }
        // pandas leaves its index columns unnamed, and calls them "Unnamed: 0" once it has read them back.
        let is_unnamed = |title: &String| title.is_empty() || title.starts_with("Unnamed: ");
        let among_labels =
            |column: usize| (0..column).all(|before| is_unnamed(&titles[before]) || !numeric.contains(&before));
        let indexes = (0..titles.len().saturating_sub(1))
            .rfind(|&column| is_unnamed(&titles[column]) && among_labels(column))
            .map_or(0, |last| last + 1);
        titles.resize(titles.len().max(usual_width), String::new());
        // A column that starts out blank may yet hold numbers, unless it has no name either.
        let is_blank = |column: usize| tally(column) == (0, 0);
        let width = (0..titles.len())
            .rfind(|&column| !is_blank(column) || !titles[column].is_empty())
            .map_or(0, |last| last + 1);
        titles.truncate(width);
        let holds_numbers = |column: usize| column >= indexes && (numeric.contains(&column) || tally(column).1 == 0);

        let line = rows.get(first).ok_or_else(|| text.error("it has no rows of numbers"))?.record.line;
        let end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let above =
            line.checked_sub(1).and_then(|before| memchr::memchr_iter(end, &head).nth(before)).map_or(0, |at| at + 1);
        Ok(Self {
            is_numeric: (0..width).map(holds_numbers).collect(),
            start: text.span().start + text.stored_length(&head[..above]),
            passed_over: first - usize::from(header.is_some()),
            titles,
            numbers_as_header,
            has_header: header.is_some(),
        })
    }
}

/// The first row of numbers. A row with a slip among its numbers counts, so that it is reported and not passed over.
fn first_observation(rows: &[Row], numeric: &[usize]) -> usize {
    let is_observation = |(index, row): (usize, &Row)| {
        let numbers = numeric.iter().filter_map(|&column| row.number(column)).count();
        let mut words = numeric.iter().filter(|&&column| row.is_text(column)).map(|&column| row.text(column));
        let is_slip = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        match header_row(&rows[..index], numeric) {
            Some(_) => numbers > 0 || words.next().is_none(),
            // A title may hold a year, but does not fill a row.
            None => {
                2 * numbers >= numeric.len() && words.all(is_slip) && (row.record.filled() > 1 || numeric.len() < 2)
            }
        }
    };
    let names_follow = |index: usize| {
        rows.get(index + 1).is_some_and(|next| numeric.len() > 1 && numeric.iter().all(|&column| next.is_text(column)))
    };
    (0..rows.len()).find(|&index| is_observation((index, &rows[index])) && !names_follow(index)).unwrap_or(rows.len())
}

/// The last row above the observations that names most columns of numbers, unless that is a row of units.
fn header_row<'a, 'b>(above: &'a [Row<'b>], numeric: &[usize]) -> Option<&'a Row<'b>> {
    let names = |row: &&Row| 2 * row.record.filled() > numeric.len() && (row.record.filled() > 1 || numeric.len() < 2);
    let mut candidates = above.iter().rev().filter(names);
    let (last, before) = (candidates.next()?, candidates.next());
    let is_units = |before: &&Row| {
        let bracketed = numeric.iter().any(|&column| last.text(column).starts_with(['(', '[']));
        before.record.line + 1 == last.record.line
            && before.cells.len() == last.cells.len()
            && (bracketed || before.record.filled() > last.record.filled())
    };
    before.filter(is_units).or(Some(last))
}

/// What the column of labels is commonly called.
const LABEL_TITLES: &str = "name names id label sample site station plot country region state city species class group \
    subject case item observation variable row index date year time band wavelength spectrum";

/// Whether a first row of numbers names the columns: years, wavelengths, or the 0, 1, 2 that pandas writes.
fn is_numeric_header(row: &Row, below: &[Row], numeric: &[usize]) -> bool {
    let under_blank_corner = row.text(0).is_empty() && below.iter().all(|row| !row.text(0).is_empty());
    let columns = &numeric[usize::from(under_blank_corner && numeric.first() == Some(&0))..];
    let Some(values) = columns.iter().map(|&column| row.number(column)).collect::<Option<Vec<f64>>>() else {
        return false;
    };
    if values.len() < 2 || below.len() < 2 || !values.is_sorted_by(|a, b| a < b) && !values.is_sorted_by(|a, b| a > b) {
        return false;
    }
    let column = |column: usize| below.iter().filter_map(move |row| row.number(column));
    let is_far_out = |(&value, &index): (&f64, &usize)| {
        let (low, high) = column(index)
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)));
        value > high + 10.0 * (high - low) || value < low - 10.0 * (high - low)
    };
    let is_whole = columns.iter().all(|&index| row.text(index).bytes().all(|c| c.is_ascii_digit()));
    let is_series = is_whole && values.windows(3).all(|three| three[1] - three[0] == three[2] - three[1]);
    let counts = is_series && values[1] - values[0] == 1.0 && values[0] <= 1.0;
    let is_large = values.len() > 2 && values.iter().all(|&value| value >= 300.0);
    let over_fractions = columns.iter().all(|&index| column(index).any(|value| value.fract() != 0.0));
    let is_titled = LABEL_TITLES.split_whitespace().any(|title| title.eq_ignore_ascii_case(row.text(0)));
    is_titled && below.iter().all(|other| other.text(0) != row.text(0))
        || under_blank_corner && (counts || values[0] >= 300.0 || numeric[0] > 0)
        || over_fractions && (counts && (values[0] == 0.0 || values.len() > 3) || is_series && is_large)
        || is_large && values.iter().zip(columns).all(is_far_out)
        || is_large && is_series && numeric[0] > 0 && (values[1] - values[0]).abs() <= 10.0
}
