//! Whether a first row of numbers is a header: years, wavelengths, or the 0, 1, 2 that pandas writes.

use super::header::SampleRow;
use super::vocabulary::{SummaryHint, names_labels, names_wavelengths, summary_hint};

/// Years and wavelengths in nanometres are at least this large.
const LEAST_YEAR_OR_WAVELENGTH: f64 = 300.0;
/// A value this many ranges beyond its column is no member of it.
const FAR: f64 = 10.0;
/// Columns of years are at most a decade apart.
const LONGEST_STEP_IN_YEARS: f64 = 10.0;
/// The share by which the steps between a spectrometer's wavelengths vary.
const STEP_TOLERANCE: f64 = 0.1;
/// The share by which a total may differ from the sum of rounded figures.
const TOTAL_TOLERANCE: f64 = 0.01;
/// This many values do not come in order by chance.
const LONG_RUN: usize = 16;
/// This many rows show a column's range.
const ENOUGH_ROWS: usize = 8;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Header,
    Observation,
    Unclear,
}

/// A row, beside the rows below it.
struct Comparison<'a> {
    below: &'a [SampleRow<'a>],
    /// The columns of numbers, and the row's values in them.
    columns: &'a [usize],
    values: Vec<f64>,
    /// The row's cell in the column of labels, if there is such a column.
    label: Option<&'a str>,
    /// It has no label, and every row below has one.
    has_blank_corner: bool,
    /// No row below has its label.
    has_own_label: bool,
}

/// `has_names` says whether a row above it names the columns already.
pub fn judge(row: &SampleRow, below: &[SampleRow], numeric: &[usize], has_names: bool) -> Verdict {
    let first_column_number = first_column_number(row).filter(|_| !has_names);
    let Some(row) = Comparison::new(row, below, numeric) else { return Verdict::Observation };
    let label = row.label.unwrap_or_default();
    let is_ordered = is_ordered(&row.values);
    if row.has_own_label && (names_wavelengths(label) || (is_ordered && names_labels(label))) {
        return Verdict::Header;
    }
    if row.holds_totals() || summary_hint(label) == SummaryHint::Plain {
        return Verdict::Observation;
    }
    if is_ordered && !has_names && row.is_usual_header() {
        return Verdict::Header;
    }

    if is_ordered && row.values.len() >= LONG_RUN && !row.others_are_ordered() {
        return if is_evenly_spaced(&row.values) || row.is_beyond(FAR) { Verdict::Header } else { Verdict::Unclear };
    }
    match (row.verdict_by_range(), first_column_number) {
        (Verdict::Header, _) => Verdict::Header,
        (verdict, Some(first)) if !row.others_are_evenly_spaced() => {
            row.verdict_on_column_numbers(first).unwrap_or(verdict)
        }
        (verdict, _) => verdict,
    }
}

/// The first cell of a row whose cells run 0, 1, 2 or 1, 2, 3 from end to end.
fn first_column_number(row: &SampleRow) -> Option<usize> {
    let runs_from = |&first: &usize| row.record.cells().zip(first..).all(|(cell, number)| cell == number.to_string());
    [0, 1].into_iter().find(runs_from)
}

impl<'a> Comparison<'a> {
    /// `None` unless the row has two numbers or more, and none is missing.
    fn new(row: &'a SampleRow, below: &'a [SampleRow], numeric: &'a [usize]) -> Option<Self> {
        // A spreadsheet's table need not start in column A.
        let is_used = |&column: &usize| below.iter().any(|other| !other.record.get(column).is_empty());
        let corner = (0..row.cells.len()).find(is_used)?;
        let text = row.record.get(corner);
        let has_blank_corner = text.is_empty() && below.iter().all(|other| !other.record.get(corner).is_empty());
        let is_labelled = has_blank_corner || row.number(corner).is_none();
        let columns = if is_labelled { numeric.strip_prefix(&[corner]).unwrap_or(numeric) } else { numeric };
        let values: Vec<f64> = columns.iter().map(|&column| row.number(column)).collect::<Option<_>>()?;
        let label = (is_labelled || numeric.first() != Some(&corner)).then_some(text);
        let has_own_label = below.iter().all(|other| other.record.get(corner) != text);
        (values.len() > 1 && below.len() > 1).then_some(Self {
            below,
            columns,
            values,
            label,
            has_blank_corner,
            has_own_label,
        })
    }

    /// For a row that only its distance from the others can tell from them.
    fn verdict_by_range(&self) -> Verdict {
        let is_unlabelled = self.label.is_none_or(str::is_empty);
        let is_series = is_ordered(&self.values) && self.values.len() > 2;
        // Markers of missing values are far out too, but they are all alike.
        let could_be_wavelengths = self.values.iter().all(|&value| value > 0.0) && self.values[0] != self.values[1];
        let is_far_out = could_be_wavelengths && self.is_beyond(FAR);
        if is_far_out && is_series && is_unlabelled && self.below.len() >= ENOUGH_ROWS / 2 {
            return Verdict::Header;
        }
        if self.below.len() < ENOUGH_ROWS {
            return Verdict::Observation;
        }
        if is_far_out && (is_series || is_unlabelled) {
            return Verdict::Unclear;
        }
        if !is_series || !is_unlabelled {
            return Verdict::Observation;
        }

        let is_telling = self.is_large() || (self.counts() && self.values.len() > 3);
        if self.has_blank_corner && (is_telling || self.is_beyond(0.0)) {
            return Verdict::Header;
        }
        let is_outside = could_be_wavelengths && self.is_beyond(1.0);
        let is_whole_over_fractions = is_telling && self.is_whole() && self.is_over_fractions();
        if is_outside || is_whole_over_fractions { Verdict::Unclear } else { Verdict::Observation }
    }

    /// For a row that could number the columns from `first`. A short one may do so by chance.
    fn verdict_on_column_numbers(&self, first: usize) -> Option<Verdict> {
        let is_outside = |(&value, &column): (&f64, &usize)| {
            self.column(column).all(|other| other > value) || self.column(column).all(|other| other < value)
        };
        match (first, self.values.len()) {
            (0, 2) if self.is_beyond(1.0) => Some(Verdict::Header),
            (0, 3..) if self.values.iter().zip(self.columns).any(is_outside) => Some(Verdict::Header),
            (0, 3..) => Some(Verdict::Unclear),
            (1, 4..) if self.below.len() >= ENOUGH_ROWS => Some(Verdict::Unclear),
            _ => None,
        }
    }

    /// As in a table that counts on from row to row. Any two values are evenly spaced.
    fn others_are_evenly_spaced(&self) -> bool {
        self.below.iter().all(|row| {
            let values = self.values_of(row);
            values.len() > 2 && is_evenly_spaced(&values)
        })
    }

    fn values_of(&self, row: &SampleRow) -> Vec<f64> {
        self.columns.iter().filter_map(|&column| row.number(column)).collect()
    }

    /// The forms in which an ordered row of numbers is commonly a table's only header.
    fn is_usual_header(&self) -> bool {
        let is_series = self.is_whole() && is_evenly_spaced(&self.values);
        let has_text_labels = self.columns[0] > 0 && self.below[0].number(self.columns[0] - 1).is_none();
        let is_telling = self.counts() || self.values.len() > 3 || self.values[0] >= LEAST_YEAR_OR_WAVELENGTH;
        if self.has_blank_corner && (is_telling || has_text_labels) {
            return true;
        }
        if self.is_over_fractions() && self.counts() && (self.values[0] == 0.0 || self.values.len() > 3) {
            return true;
        }
        let is_like_years =
            is_series && has_text_labels && (self.values[1] - self.values[0]).abs() <= LONGEST_STEP_IN_YEARS;
        self.is_large() && (self.is_beyond(FAR) || (is_series && self.is_over_fractions()) || is_like_years)
    }

    /// Totals at the top of a table are far out too.
    fn holds_totals(&self) -> bool {
        let is_sum = |(&value, &column): (&f64, &usize)| {
            (value / self.column(column).sum::<f64>() - 1.0).abs() < TOTAL_TOLERANCE
        };
        self.values.iter().zip(self.columns).all(is_sum)
    }

    fn is_whole(&self) -> bool {
        self.values.iter().all(|value| value.fract() == 0.0)
    }

    fn is_large(&self) -> bool {
        self.values.len() > 2 && self.values.iter().all(|&value| value >= LEAST_YEAR_OR_WAVELENGTH)
    }

    /// Whether it runs 0, 1, 2 or 1, 2, 3.
    fn counts(&self) -> bool {
        [0.0, 1.0].contains(&self.values[0]) && self.values.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
    }

    fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.below.iter().filter_map(move |row| row.number(column))
    }

    fn is_over_fractions(&self) -> bool {
        self.columns.iter().all(|&column| self.column(column).any(|value| value.fract() != 0.0))
    }

    /// Whether each value lies more than so many ranges outside its column.
    fn is_beyond(&self, ranges: f64) -> bool {
        self.values.iter().zip(self.columns).all(|(&value, &column)| {
            // Further rows of the header, such as the widths under the wavelengths, would hide the range.
            let skipped =
                self.below.iter().take_while(|row| row.record.filled().take(1).any(names_wavelengths)).count();
            let low = self.column(column).skip(skipped).fold(f64::INFINITY, f64::min);
            let high = self.column(column).skip(skipped).fold(f64::NEG_INFINITY, f64::max);
            let margin = ranges * (high - low);
            // Micrometres above counts are within one range of them, and yet a hundred times smaller.
            let is_tiny = value > 0.0 && value * FAR * FAR < low;
            low <= high && (value > high + margin || value < low - margin || is_tiny)
        })
    }

    /// Growth curves and the spectra of soils rise from end to end, as wavelengths do.
    fn others_are_ordered(&self) -> bool {
        let is_header = |row: &&SampleRow| row.record.filled().take(1).any(names_wavelengths);
        let mut others = self.below.iter().filter(|row| !is_header(row)).map(|row| self.values_of(row));
        let is_even = is_evenly_spaced(&self.values);
        others.any(|values: Vec<f64>| is_ordered(&values) && (!is_even || is_evenly_spaced(&values)))
    }
}

/// Whether values rise or fall throughout. A long row may step back now and then, where two detectors overlap.
fn is_ordered(values: &[f64]) -> bool {
    let steps = values.len().saturating_sub(1);
    let rises = values.windows(2).filter(|pair| pair[1] > pair[0]).count();
    let falls = values.windows(2).filter(|pair| pair[1] < pair[0]).count();
    steps > 0 && rises.max(falls) + steps / (2 * LONG_RUN) >= steps
}

/// Whether the steps are alike. In a long row they may vary by a tenth, and a few may jump a gap.
fn is_evenly_spaced(values: &[f64]) -> bool {
    let mut steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_by(f64::total_cmp);
    let usual = steps[steps.len() / 2];
    let tolerance = if values.len() >= LONG_RUN { STEP_TOLERANCE * usual.abs() } else { 0.0 };
    let uneven = steps.iter().filter(|&&step| (step - usual).abs() > tolerance).count();
    uneven <= steps.len() / LONG_RUN
}
