//! A walk along a table's rows, which judges each by its label and by whether it sums up the rows before it.
//!
//! "Before" and "first" mean the order of the walk, which may go up the table.

use std::collections::HashSet;

use super::body::{Body, RowPlace};
use super::cell::{Cell, rounding};
use super::figures::{Printed, RowFigures};
use super::split::Record;
use super::summaries::blocks_to_look_at;
use super::vocabulary::{SummaryHint, is_grade, is_remark, summary_hint};
use crate::error::Result;

/// A footer of statistics has no more rows than this.
const LONGEST_FOOTER: usize = 12;

/// Judging a row takes far longer than reading it, so each end of a long table is only this part of a block.
const ENDS_PER_BLOCK: usize = 8;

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
pub struct SetAside {
    pub place: RowPlace,
    pub label: String,
    kind: RowKind,
}

impl SetAside {
    pub fn is_proved(&self) -> bool {
        self.kind == RowKind::Summary
    }

    /// Whether it has numbers, under a label that an observation would hardly bear.
    pub fn is_labelled_as_summary(&self) -> bool {
        self.kind != RowKind::LikelyNote && names_only_summaries(&self.label)
    }
}

fn names_only_summaries(label: &str) -> bool {
    summary_hint(label) == SummaryHint::Plain && !is_grade(label)
}

/// What is known after some of a table's rows.
pub struct Walk {
    /// Of every observation.
    all: RowFigures,
    /// Of those since the last summary, which a subtotal covers.
    group: RowFigures,
    /// Of the group before that, of which further statistics may follow.
    closed_group: RowFigures,
    /// Of all but the first row, which may be their total.
    after_first: RowFigures,
    first: Option<JudgedRow>,
    /// The first row, if the rows right after it add up to it.
    pub opening_total: Option<RowPlace>,
    /// The rows since the last observation. At the end they are the footer.
    pub pending: Vec<SetAside>,
    /// Of those among them that may yet be observations.
    pending_figures: RowFigures,
    pub summaries: Vec<SetAside>,
    /// A row next to several summaries that may be one more, or an observation.
    pub doubt: Option<RowPlace>,
    /// The last summary, if it is one of all the observations before it.
    last_total: Option<RowPlace>,
    /// Labels such as `Average` that observations bear.
    categories: HashSet<String>,
    last_had_label: bool,
    /// How many rows ago one dwarfed those above it.
    rows_since_huge: Option<usize>,
}

impl Walk {
    fn new(columns: usize) -> Self {
        let nothing = RowFigures::new(columns);
        Self {
            all: nothing.clone(),
            group: nothing.clone(),
            after_first: nothing.clone(),
            closed_group: nothing.clone(),
            first: None,
            opening_total: None,
            doubt: None,
            pending: Vec::new(),
            pending_figures: nothing,
            summaries: Vec::new(),
            last_total: None,
            categories: HashSet::new(),
            last_had_label: false,
            rows_since_huge: None,
        }
    }

    /// Down the table, or down its first and last rows.
    pub fn down(body: &Body, numeric: &[usize], only_ends: bool) -> Result<Self> {
        let mut walk = Self::new(numeric.len());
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

    /// Up the whole table, past the summaries that are `known`, which are in order.
    pub fn up(body: &Body, numeric: &[usize], known: &[SetAside]) -> Result<Self> {
        let mut walk = Self::new(numeric.len());
        for block in (0..body.index.blocks()).rev() {
            let mut rows = Vec::new();
            body.each_line(block, |place, cells| {
                if !cells.is_blank() && known.binary_search_by_key(&place, |row| row.place).is_err() {
                    rows.push(JudgedRow::new(place, &Record::new(cells), body, numeric));
                }
                Ok(())
            })?;
            for row in rows.into_iter().rev().filter(JudgedRow::has_numbers) {
                walk.add(row);
            }
        }
        Ok(walk)
    }

    fn add(&mut self, row: JudgedRow) {
        let is_huge = self.all.are_dwarfed_by(&row.numbers);
        self.rows_since_huge = if is_huge { Some(0) } else { self.rows_since_huge.map(|rows| rows + 1) };
        let kind = self.kind_of(&row);
        match kind {
            RowKind::Observation => return self.add_observation(row),
            RowKind::Summary => self.close_group(&row),
            RowKind::LikelySummary | RowKind::LikelyNote => self.pending_figures.add(&row.numbers),
        }
        self.pending.push(SetAside { place: row.place, label: row.label, kind });
    }

    fn close_group(&mut self, summary: &JudgedRow) {
        let follows_total = self.group.rows == 0 && self.last_total.is_some();
        let is_total = follows_total || self.group.rows == self.all.rows || self.all.sum_to(&summary.numbers);
        self.last_total = is_total.then_some(summary.place);
        if self.group.rows > 0 {
            self.closed_group.clone_from(&self.group);
            self.group.clear();
        }
        // The summary does not cover the rows that were set aside before it, so they are no observations either.
        for row in self.pending.iter_mut().filter(|row| row.kind == RowKind::LikelySummary) {
            row.kind = RowKind::Summary;
        }
        self.pending_figures.clear();
    }

    fn add_observation(&mut self, row: JudgedRow) {
        self.return_pending();
        self.all.add(&row.numbers);
        self.group.add(&row.numbers);
        self.last_had_label = !row.label.is_empty();
        if row.hint != SummaryHint::None {
            self.categories.insert(row.label.clone());
        }
        if let Some(first) = &self.first {
            self.after_first.add(&row.numbers);
            if self.after_first.exactly_sum_to(&first.numbers) {
                self.opening_total = Some(first.place);
            }
        } else {
            self.first = Some(row);
        }
    }

    /// The rows that were set aside are no footer after all.
    pub fn return_pending(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        for figures in [&mut self.all, &mut self.group, &mut self.after_first] {
            figures.merge(&self.pending_figures);
        }
        self.pending_figures.clear();
        // After a single subtotal, `Q1` or `SD` is rather the start of the next group.
        let are_statistics = self.pending.iter().filter(|row| row.is_proved()).count() > 1;
        for row in self.pending.drain(..) {
            if are_statistics && row.kind == RowKind::LikelySummary {
                self.doubt.get_or_insert(row.place);
            }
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
        let group = if self.group.rows == 0 { &self.closed_group } else { &self.group };
        let is_proved_by = |before: &RowFigures| {
            before.plainly_sum_to(numbers)
                || (hint == SummaryHint::Plain && before.sum_to(numbers))
                || (hint == SummaryHint::Plain && before.average_to(numbers) && !is_grade(&row.label))
                || (row.hint != SummaryHint::None && before.plainly_average_to(numbers))
                || (row.hint != SummaryHint::None && before.plainly_deviate_by(numbers))
        };
        if is_proved_by(&self.all) || is_proved_by(group) || self.continues_statistics(row, hint, group) {
            return RowKind::Summary;
        }

        let follows_summary = self.pending.last().is_some_and(|last| last.kind != RowKind::LikelyNote);
        let has_lost_label = row.label.is_empty() && self.last_had_label;
        let is_likely = match hint {
            SummaryHint::Plain => true,
            SummaryHint::Possible => {
                follows_summary || self.all.are_described_by(numbers) || group.are_described_by(numbers)
            }
            SummaryHint::None if follows_summary => self.all.are_described_by(numbers),
            SummaryHint::None if has_lost_label => self.all.sum_to(numbers) || self.all.average_to(numbers),
            SummaryHint::None => self.all.plainly_average_to(numbers),
        };
        if is_likely { RowKind::LikelySummary } else { RowKind::Observation }
    }

    /// Whether a row adds a statistic to the one just before it, as `SD` does to `Mean`.
    fn continues_statistics(&self, row: &JudgedRow, hint: SummaryHint, group: &RowFigures) -> bool {
        let Some(last) = self.pending.last() else { return false };
        if hint == SummaryHint::None {
            return last.is_proved() && group.plainly_deviate_by(&row.numbers);
        }
        let is_borne_out = group.are_described_by(&row.numbers) || self.all.are_described_by(&row.numbers);
        if last.is_proved() {
            // Running figures cannot bear out a median.
            return is_borne_out || (hint == SummaryHint::Plain && names_only_summaries(&row.label));
        }
        is_borne_out && last.label != row.label && summary_hint(&last.label) == SummaryHint::Plain
    }

    /// Whether a walk through part of a table met what only the whole can prove.
    pub fn saw_sign_of_summary(&self) -> bool {
        !self.summaries.is_empty()
            || self.pending.iter().any(|row| row.kind != RowKind::LikelyNote)
            || self.rows_since_huge.is_some_and(|rows| rows < LONGEST_FOOTER)
    }

    /// Whether the first row may sum up those after it.
    pub fn first_stands_out(&self) -> bool {
        let Some(first) = &self.first else { return false };
        self.opening_total.is_some()
            || first.hint == SummaryHint::Plain
            || self.after_first.are_dwarfed_by(&first.numbers)
    }

    /// How many rows follow the last summary.
    pub fn rows_after_summary(&self) -> usize {
        self.group.rows + self.pending.len()
    }

    /// A summary of the whole table with a few rows after it, which may be statistics of an unknown kind.
    pub fn total_near_end(&self) -> Option<RowPlace> {
        let after = self.group.rows;
        // A last group without its subtotal is about as long as the others.
        let are_few = after > 0 && after < LONGEST_FOOTER && 4 * after < self.all.rows;
        self.last_total.filter(|_| are_few)
    }
}
