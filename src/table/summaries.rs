//! Finding the rows that are no observations: totals and means anywhere, and the statistics and notes of a footer.
//!
//! A row is judged by its label and by whether its numbers sum up the rows above it.

use std::collections::HashSet;

use super::body::{Body, RowPlace};
use super::cell::{Cell, rounding};
use super::figures::{Printed, RowFigures};
use super::split::Record;
use super::vocabulary::{SummaryHint, is_remark, summary_hint};
use crate::error::Result;
use crate::message::{Message, message};
use crate::words::{counted, listed, shortened};

/// A table of up to this many bytes is looked through whole. Of a longer one, the first and last rows show whether
/// that is needed.
const SHORT_TABLE: u64 = 1 << 20;

/// Judging a row takes far longer than reading it, so each end of a long table is only this part of a block.
const ENDS_PER_BLOCK: usize = 8;

/// A footer of statistics has no more rows than this.
const LONGEST_FOOTER: usize = 12;

/// How many labels a decision quotes, and how much of each.
const QUOTED_LABELS: usize = 4;
const QUOTED_LENGTH: usize = 30;

/// Leaves the footer out of the body, and returns the summaries that lie between observations.
/// `footer` is the number of rows that the user gave.
pub fn pass_over(
    body: &mut Body,
    numeric: &[usize],
    footer: Option<usize>,
    decisions: &mut Vec<Message>,
) -> Result<Vec<RowPlace>> {
    body.drop_last_rows(footer.unwrap_or(0))?;
    if footer == Some(0) {
        return Ok(Vec::new());
    }
    let is_long = blocks_to_look_at(body).len() < body.index.blocks();
    let mut walk = Walk::through(body, numeric, is_long)?;
    if is_long && walk.saw_sign_of_summary() {
        walk = Walk::through(body, numeric, false)?;
    }
    if footer.is_some() {
        walk.return_pending();
    } else if let Some(total) = walk.total_near_end() {
        let after = walk.group.rows + walk.pending.len();
        let cause = message!(
            "it sums up the rows above, but more follow; " [footer = after + 1] " leaves them out with it, and "
            [footer = 0] " keeps every row"
        );
        return Err(body.text.error_at(total.offset, cause));
    }
    walk.judge_first_row();

    if !walk.summaries.is_empty() {
        let (rows, labels) = (counted(walk.summaries.len(), "row"), quoted(&walk.summaries));
        decisions.push(message!("Passed over {rows} of totals or means: {labels} (" [footer = 0] " keeps every row)"));
    }
    if !walk.pending.is_empty() {
        let labels = quoted(&walk.pending);
        decisions.push(message!("Passed over below the table: {labels} (" [footer = 0] " keeps every row)"));
        body.drop_last_rows(walk.pending.len())?;
    }
    Ok(walk.summaries.into_iter().map(|row| row.place).collect())
}

/// Every block of a short table, and the ends of a long one.
pub fn blocks_to_look_at(body: &Body) -> Vec<usize> {
    let blocks = body.index.blocks();
    if body.index.length() <= SHORT_TABLE || blocks <= 3 {
        (0..blocks).collect()
    } else {
        vec![0, blocks - 2, blocks - 1]
    }
}

fn quoted(rows: &[SetAside]) -> String {
    let quote = |row: &SetAside| match row.label.as_str() {
        "" => "a row without a label".into(),
        label => format!("{:?}", shortened(label, QUOTED_LENGTH)),
    };
    listed(rows.iter().map(quote), QUOTED_LABELS)
}

/// A row that is not blank, as it is judged.
struct JudgedRow {
    place: RowPlace,
    /// The cell that gave the hint, or else its first text.
    label: String,
    hint: SummaryHint,
    /// One per column of numbers.
    numbers: Vec<Option<Printed>>,
    follows_blank: bool,
}

impl JudgedRow {
    fn new(place: RowPlace, record: &Record, body: &Body, numeric: &[usize]) -> Self {
        let number = |&column: &usize| {
            let cell = record.get(column);
            let value = body.dialect.read(cell).number()?;
            Some(Printed { value, rounding: rounding(cell, body.dialect.notation).unwrap_or(0.5) })
        };
        let numbers = numeric.iter().map(number).collect();
        let is_label = |(column, cell): &(usize, &str)| {
            !cell.is_empty() && (numeric.binary_search(column).is_err() || body.dialect.read(cell) == Cell::Text)
        };
        let mut labels = record.cells().enumerate().filter(is_label).map(|(_, cell)| cell);
        let mut label = labels.next().unwrap_or_default();
        let mut hint = summary_hint(label);
        // In a later column, `Average` is more likely to be a grade.
        if hint == SummaryHint::None
            && let Some(later) = labels.find(|cell| summary_hint(cell) == SummaryHint::Plain)
        {
            label = later;
            hint = SummaryHint::Possible;
        }
        Self { place, label: label.into(), hint, numbers, follows_blank: false }
    }

    fn has_numbers(&self) -> bool {
        self.numbers.iter().any(Option::is_some)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    Observation,
    /// Its numbers prove it, wherever it lies.
    Summary,
    /// A summary if no observation follows it.
    LikelySummary,
    /// A note if no observation follows it.
    LikelyNote,
}

/// A row that is not, or not yet, taken as an observation.
struct SetAside {
    place: RowPlace,
    label: String,
    kind: RowKind,
}

/// What is known after some of a table's rows.
struct Walk {
    /// Of every observation.
    all: RowFigures,
    /// Of those since the last summary, which a subtotal covers.
    group: RowFigures,
    /// Of all but the first row, which may be their total.
    after_first: RowFigures,
    first: Option<JudgedRow>,
    /// The rows since the last observation. At the end they are the footer.
    pending: Vec<SetAside>,
    /// Of those among them that may yet be observations.
    pending_figures: RowFigures,
    summaries: Vec<SetAside>,
    /// The last summary of all the observations above it.
    last_total: Option<RowPlace>,
    /// Labels such as `Average` that observations bear.
    categories: HashSet<String>,
    last_had_label: bool,
    /// How many rows ago one dwarfed those above it.
    rows_since_huge: Option<usize>,
}

impl Walk {
    fn through(body: &Body, numeric: &[usize], only_ends: bool) -> Result<Self> {
        let nothing = RowFigures::new(numeric.len());
        let mut walk = Self {
            all: nothing.clone(),
            group: nothing.clone(),
            after_first: nothing.clone(),
            first: None,
            pending: Vec::new(),
            pending_figures: nothing,
            summaries: Vec::new(),
            last_total: None,
            categories: HashSet::new(),
            last_had_label: false,
            rows_since_huge: None,
        };
        let last_block = body.index.blocks() - 1;
        let end_length = (body.index.longest_block() / ENDS_PER_BLOCK) as u64;
        let middle = body.index.span(0).start + end_length..body.index.span(last_block).end.saturating_sub(end_length);
        let blocks = if only_ends { blocks_to_look_at(body) } else { (0..=last_block).collect() };
        let mut follows_blank = false;
        for block in blocks {
            body.each_line(block, |place, cells| {
                if only_ends && middle.contains(&place.offset) {
                    return Ok(());
                }
                if !cells.is_blank() {
                    walk.add(JudgedRow { follows_blank, ..JudgedRow::new(place, &Record::new(cells), body, numeric) });
                }
                follows_blank = cells.is_blank();
                Ok(())
            })?;
        }
        Ok(walk)
    }

    fn add(&mut self, row: JudgedRow) {
        let is_huge = self.all.are_dwarfed_by(&row.numbers);
        self.rows_since_huge = if is_huge { Some(0) } else { self.rows_since_huge.map(|rows| rows + 1) };
        let kind = self.kind_of(&row);
        match kind {
            RowKind::Observation => return self.add_observation(row),
            RowKind::Summary => {
                if self.group.rows == self.all.rows || self.all.sum_to(&row.numbers) {
                    self.last_total = Some(row.place);
                }
                self.group.clear();
            }
            RowKind::LikelySummary | RowKind::LikelyNote => self.pending_figures.add(&row.numbers),
        }
        self.pending.push(SetAside { place: row.place, label: row.label, kind });
    }

    fn add_observation(&mut self, row: JudgedRow) {
        self.return_pending();
        self.all.add(&row.numbers);
        self.group.add(&row.numbers);
        self.last_had_label = !row.label.is_empty();
        if row.hint != SummaryHint::None {
            self.categories.insert(row.label.clone());
        }
        if self.first.is_some() {
            self.after_first.add(&row.numbers);
        } else {
            self.first = Some(row);
        }
    }

    /// The rows that were set aside are no footer after all.
    fn return_pending(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        for figures in [&mut self.all, &mut self.group, &mut self.after_first] {
            figures.merge(&self.pending_figures);
        }
        self.pending_figures.clear();
        for row in self.pending.drain(..) {
            if row.kind == RowKind::Summary {
                self.summaries.push(row);
            } else {
                self.categories.insert(row.label);
            }
        }
    }

    fn kind_of(&self, row: &JudgedRow) -> RowKind {
        if self.first.is_none() {
            return RowKind::Observation;
        }
        if !row.has_numbers() {
            let is_apart = row.follows_blank || !self.pending.is_empty();
            let is_note =
                is_remark(&row.label) || row.hint == SummaryHint::Plain || (is_apart && !row.label.is_empty());
            return if is_note { RowKind::LikelyNote } else { RowKind::Observation };
        }
        let numbers = &row.numbers[..];
        // A label that observations bear too proves nothing by itself.
        let hint = if self.categories.contains(&row.label) { SummaryHint::None } else { row.hint };
        let is_proved_by = |above: &RowFigures| {
            above.plainly_sum_to(numbers)
                || (hint == SummaryHint::Plain && above.sum_to(numbers))
                || (row.hint != SummaryHint::None && above.plainly_average_to(numbers))
        };
        if is_proved_by(&self.all) || is_proved_by(&self.group) {
            return RowKind::Summary;
        }

        let follows_summary = self.pending.last().is_some_and(|last| last.kind != RowKind::LikelyNote);
        let has_lost_label = row.label.is_empty() && self.last_had_label;
        let is_likely = match hint {
            SummaryHint::Plain => true,
            SummaryHint::Possible => follows_summary || self.all.are_described_by(numbers),
            SummaryHint::None if follows_summary => self.all.are_described_by(numbers),
            SummaryHint::None if has_lost_label => self.all.sum_to(numbers) || self.all.average_to(numbers),
            SummaryHint::None => self.all.plainly_average_to(numbers),
        };
        if is_likely { RowKind::LikelySummary } else { RowKind::Observation }
    }

    /// Whether a walk through part of a table met what only the whole can prove.
    fn saw_sign_of_summary(&self) -> bool {
        let first_stands_out =
            |first: &JudgedRow| first.hint == SummaryHint::Plain || self.after_first.are_dwarfed_by(&first.numbers);
        !self.summaries.is_empty()
            || self.pending.iter().any(|row| row.kind != RowKind::LikelyNote)
            || self.rows_since_huge.is_some_and(|rows| rows < LONGEST_FOOTER)
            || self.first.as_ref().is_some_and(first_stands_out)
    }

    /// A summary of the whole table with a few rows after it, which may be statistics of an unknown kind.
    fn total_near_end(&self) -> Option<RowPlace> {
        let is_last = self.summaries.last().map(|row| row.place) == self.last_total;
        let after = self.group.rows;
        // A last group without its subtotal is about as long as the others.
        let are_few = after > 0 && after < LONGEST_FOOTER && 4 * after < self.all.rows;
        self.last_total.filter(|_| is_last && are_few)
    }

    /// Some tables have their totals or means at the top.
    fn judge_first_row(&mut self) {
        let Some(first) = self.first.take() else { return };
        let below = &self.after_first;
        let is_labelled_so = first.hint == SummaryHint::Plain
            && (below.sum_to(&first.numbers) || below.plainly_average_to(&first.numbers));
        if is_labelled_so || below.plainly_sum_to(&first.numbers) {
            self.summaries.insert(0, SetAside { place: first.place, label: first.label, kind: RowKind::Summary });
        }
    }
}
