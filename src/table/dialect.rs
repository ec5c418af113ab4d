//! A table's delimiter and decimal mark, as given or as told from its first rows.

use std::cmp::Reverse;
use std::convert::Infallible;

use super::cell::{Cell, MarkEvidence, Notation, is_number_somewhere, mark_evidence};
use super::options::{Decimal, Delimiter};
use super::quotes;
use super::split::{Record, for_each_row};
use crate::message::{Message, message};

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: Delimiter,
    pub notation: Notation,
}

impl Dialect {
    pub fn read(self, cell: &str) -> Cell {
        self.notation.read(cell.as_bytes())
    }
}

/// What a delimiter makes of a text. Only rows in which it finds a number count.
#[derive(Clone, Copy, Default)]
struct Yield {
    numbers: usize,
    /// The digits in those numbers. Splitting `1,234,567` at its commas makes more numbers, but no more digits.
    digits: usize,
    words: usize,
}

impl Yield {
    fn of(text: &[u8], delimiter: Delimiter) -> Self {
        let mut total = Self::default();
        if !text.contains(&delimiter.byte()) {
            return total;
        }
        let Ok(()) = for_each_row(text, delimiter, |cells| {
            let mut row = Self::default();
            for cell in cells.filled(0) {
                row.add(cell);
            }
            if row.numbers > 0 && cells.count() > 1 {
                total.numbers += row.numbers;
                total.digits += row.digits;
                total.words += row.words;
            }
            Ok::<(), Infallible>(())
        });
        total
    }

    fn add(&mut self, cell: &[u8]) {
        let is_number = match Notation::ProbablyPoint.read(cell) {
            Cell::Missing => return,
            Cell::Number(_) => !cell.ends_with(b","),
            Cell::Text => is_number_somewhere(&String::from_utf8_lossy(cell)),
        };
        if is_number {
            self.numbers += 1;
            self.digits += cell.iter().filter(|byte| byte.is_ascii_digit()).count();
        } else {
            self.words += 1;
        }
    }
}

/// The delimiter that reads the most digits as numbers, and then the one that leaves the least text.
pub fn find_delimiter(text: &[u8]) -> Delimiter {
    let marks = [Delimiter::TAB, Delimiter::SEMICOLON, Delimiter::BAR, Delimiter::COMMA];
    let tried = marks.into_iter().map(|mark| (mark, Yield::of(text, mark)));
    let useful = tried.filter(|(_, found)| found.numbers > 0);
    let best = useful.min_by_key(|(_, found)| (Reverse(found.digits), found.words));
    let (mark, by_mark) = best.unwrap_or((Delimiter::COMMA, Yield::default()));

    // Spaces also cut a number out of a label such as `Site 1`, so they have to do clearly better.
    let by_spaces = Yield::of(text, Delimiter::SPACES);
    let leave_less_text = by_spaces.words < by_mark.words && by_spaces.digits >= by_mark.digits;
    if by_spaces.numbers > 2 * by_mark.numbers || leave_less_text { Delimiter::SPACES } else { mark }
}

/// A number that could be read in two ways, and where its row starts.
pub struct OpenNumber<'a> {
    pub cell: &'a str,
    pub at: usize,
    column: usize,
}

/// The notation that most numbers prove. If none proves one, the delimiter may tell.
pub fn find_notation(records: &[Record], delimiter: Delimiter) -> Result<Notation, OpenNumber<'_>> {
    let is_single_column = records.iter().all(|record| record.width() == 1);
    let mut points = 0;
    let mut commas = 0;
    let mut open_points = Vec::new();
    let mut open_commas = Vec::new();
    for record in records.iter().filter(|record| is_single_column || record.filled().count() > 1) {
        for (column, cell) in record.cells().enumerate() {
            let number = OpenNumber { cell, at: record.span.start, column };
            match mark_evidence(cell) {
                Some(MarkEvidence::Proves(Decimal::Point)) => points += 1,
                Some(MarkEvidence::Proves(Decimal::Comma)) => commas += 1,
                Some(MarkEvidence::Open(Decimal::Point)) => open_points.push(number),
                Some(MarkEvidence::Open(Decimal::Comma)) => open_commas.push(number),
                None => {}
            }
        }
    }
    if commas > points {
        return Ok(Notation::Known(Decimal::Comma));
    }
    if points > 0 || delimiter == Delimiter::COMMA {
        return Ok(Notation::Known(Decimal::Point));
    }

    // Whoever writes three decimals in every cell does not write 950 beside 1.200.
    let whole_columns = columns_with_whole_numbers(records);
    let is_among_whole = |number: &OpenNumber| whole_columns[number.column];
    let has_semicolons = delimiter == Delimiter::SEMICOLON;
    if !open_commas.is_empty() {
        let is_decimal = has_semicolons && open_points.is_empty() && !open_commas.iter().any(is_among_whole);
        return if is_decimal { Ok(Notation::Known(Decimal::Comma)) } else { Err(open_commas.remove(0)) };
    }
    if open_points.is_empty() {
        return Ok(if has_semicolons { Notation::Unknown } else { Notation::ProbablyPoint });
    }
    // Semicolons come from countries where points group thousands. Elsewhere, programs do write 1.125 beside 2, but
    // they drop the zeros of 1.200.
    let may_group = |number: &OpenNumber| has_semicolons || (is_among_whole(number) && number.cell.ends_with('0'));
    open_points.into_iter().find(may_group).map_or(Ok(Notation::Known(Decimal::Point)), Err)
}

/// The first row is left out, since a header may hold years.
fn columns_with_whole_numbers(records: &[Record]) -> Vec<bool> {
    let mut found = vec![false; records.iter().map(Record::width).max().unwrap_or(0)];
    for record in records.iter().skip(1) {
        for (column, cell) in record.cells().enumerate() {
            found[column] |= cell.parse::<i64>().is_ok_and(|number| number != 0);
        }
    }
    found
}

/// The refusal of a number such as `1,200`.
pub fn open_number(cell: &str) -> Message {
    message!(
        "{cell:?} could have a decimal mark or a thousands separator; say which mark is the decimal one with "
        [decimal = "point"] " or " [decimal = "comma"]
    )
}

/// The first quote that would swallow rows. In a text that was cut short, one that is still open is no fault.
pub fn find_quote_fault(text: &[u8], delimiter: Delimiter, is_whole: bool) -> Option<quotes::QuoteFault> {
    let fault = quotes::row_ends(text, delimiter).find_map(Result::err)?;
    (is_whole || !fault.reaches_end).then_some(fault)
}
