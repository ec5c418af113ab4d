//! A covariance or correlation matrix as books print it: labelled or not, whole or one triangle.

use std::ops::Range;
use std::path::Path;

use faer::Mat;

use super::cell::{Cell, rounding};
use super::dialect::Dialect;
use super::file::TableFile;
use super::options::Delimiter;
use super::split::Record;
use crate::analysis::statistics::PrincipalAxes;
use crate::error::{Error, Result};
use crate::message::{Message, message};
use crate::options::Options;
use crate::select::{AvailableBands, BandInfo};
use crate::stream::MAX_BANDS;
use crate::words::{figure, listed};

/// Two mirrored entries may differ by rounding, but by no more than this as correlations. One digit's difference is
/// rounding in 2611.84, but not in 0.4.
const GREATEST_ASYMMETRY: f64 = 0.06;

/// What arithmetic in doubles may add to an entry, as a share of it.
const ARITHMETIC_ERROR: f64 = 1e-12;

/// Bytes for each entry of the whole matrix: as read, as doubles, and in the copies that test it.
const MEMORY_PER_ENTRY: usize = size_of::<Entry>() + 5 * size_of::<f64>();

#[derive(Clone, Copy)]
struct Entry {
    value: f64,
    /// Half a unit of its last printed digit; `None` for a whole number.
    rounding: Option<f64>,
}

/// The variables, and their matrix.
pub fn read_matrix(path: &Path, options: &Options, memory: usize) -> Result<(AvailableBands, Mat<f64>)> {
    let file = TableFile::open(path, options, memory)?;
    let records = file.all_records(memory)?;
    let page = MatrixPage::find(&records, file.dialect).map_err(|cause| file.text.error(cause))?;
    let needed = page.body.len().pow(2) * MEMORY_PER_ENTRY;
    if needed > memory {
        return Err(Error::Memory { needed, budget: memory });
    }
    let label_columns = page.label_columns();
    let mut rows = Vec::new();
    for record in page.body {
        rows.push(entries(record, label_columns.end, file.dialect).map_err(|cause| file.error_in(record, cause))?);
    }
    let names = page.names(label_columns);
    let printed = PrintedMatrix::new(&names, rows).map_err(|cause| file.text.error(cause))?;
    let matrix = printed.checked().map_err(|cause| file.text.error(cause))?;
    Ok((AvailableBands::new(vec![names.iter().map(BandInfo::named).collect()], Vec::new()), matrix))
}

/// The rows of a file that hold the matrix, without the titles and footnotes around them.
struct MatrixPage<'a> {
    dialect: Dialect,
    /// The row above the matrix, which may name the variables.
    above: Option<&'a Record>,
    body: &'a [Record],
}

fn count_numbers(record: &Record, dialect: Dialect) -> usize {
    record.cells().filter_map(|cell| dialect.read(cell).number()).count()
}

impl<'a> MatrixPage<'a> {
    fn find(records: &'a [Record], dialect: Dialect) -> Result<Self, Message> {
        let has_no_numbers = |record: &Record| count_numbers(record, dialect) == 0;
        // A title may hold a number, but it has more words than a label.
        let is_title = |record: &Record| {
            has_no_numbers(record) || record.cells().filter(|cell| dialect.read(cell) == Cell::Text).count() > 1
        };
        if records.iter().all(is_title) {
            return Err("it holds no rows of numbers".into());
        }
        let is_footnote = |record: &&Record| is_title(record) && record.filled().count() < 2;
        let last = records.len() - 1 - records.iter().rev().take_while(is_footnote).count();
        let mut first = records[..last].iter().rposition(has_no_numbers).map_or(0, |header| header + 1);
        first += records[first..last].iter().take_while(|record| is_title(record)).count();

        // Variables may be labelled 1, 2, 3 or 0, 1, 2, which makes one row more than there are columns.
        let rows_below = last - first;
        let counts_from = |start: usize| records[first].filled().eq((start..start + rows_below).map(|n| n.to_string()));
        if rows_below > 1 && (counts_from(0) || counts_from(1)) && records[last].filled().count() > 1 {
            first += 1;
        }
        let page = Self { dialect, above: records[..first].last(), body: &records[first..=last] };
        if page.body.len() > MAX_BANDS {
            return Err(message!("it has {} rows, and the limit is {MAX_BANDS} variables", page.body.len()));
        }
        if page.lacks_diagonal() {
            return Err("the diagonal is missing; for correlations, put a 1 at the end of each row".into());
        }
        Ok(page)
    }

    /// A spreadsheet's matrix need not start in column A.
    fn first_column(&self) -> usize {
        let blanks = |record: &Record| record.cells().take_while(|cell| cell.is_empty()).count();
        self.body.iter().map(blanks).min().unwrap_or(0)
    }

    fn has_text_labels(&self) -> bool {
        let column = self.first_column();
        self.body.iter().all(|record| self.dialect.read(record.get(column)) == Cell::Text)
    }

    /// Journals print correlations without their ones, so that the first row has only its label.
    fn lacks_diagonal(&self) -> bool {
        let is_bare_label = |record: &Record| {
            record.width() > 1 && record.cells().skip(1).all(|cell| self.dialect.read(cell) == Cell::Missing)
        };
        let mut values = self.body.iter().flat_map(Record::cells).filter_map(|cell| self.dialect.read(cell).number());
        self.above.is_some_and(is_bare_label)
            && self.has_text_labels()
            && count_numbers(&self.body[0], self.dialect) == 1
            && values.all(|value| value.abs() < 1.0)
    }

    /// A label may be a word, a number under a blank corner, or a word and a number where spaces separate the cells.
    fn label_columns(&self) -> Range<usize> {
        let start = self.first_column();
        let most_numbers = self.body.iter().map(|record| count_numbers(record, self.dialect)).max();
        let has_spare_number = most_numbers == Some(self.body.len() + 1);
        let has_blank_corner = self.above.is_some_and(|header| header.get(start).is_empty())
            && self.body.iter().all(|record| !record.get(start).is_empty());
        let has_text_labels = self.has_text_labels();
        let splits_labels = has_text_labels && self.dialect.delimiter == Delimiter::SPACES;
        let has_number_labels = has_spare_number && (has_blank_corner || splits_labels);
        start..start + usize::from(has_text_labels) + usize::from(has_number_labels)
    }

    fn names(&self, label_columns: Range<usize>) -> Vec<String> {
        if !label_columns.is_empty() {
            let label =
                |record: &Record| label_columns.clone().map(|column| record.get(column)).collect::<Vec<_>>().join(" ");
            return self.body.iter().map(label).collect();
        }
        match self.above {
            Some(header) if header.filled().count() == self.body.len() => header.filled().map(String::from).collect(),
            _ => (1..=self.body.len()).map(|number| format!("x{number}")).collect(),
        }
    }
}

/// The numbers of a row from a column on. Blanks and dashes stand for the other triangle.
fn entries(record: &Record, first_column: usize, dialect: Dialect) -> Result<Vec<Entry>, Message> {
    let mut entries = Vec::new();
    for cell in record.cells().skip(first_column) {
        match dialect.read(cell) {
            Cell::Number(value) => entries.push(Entry { value, rounding: rounding(cell, dialect.notation) }),
            Cell::Missing if cell.chars().any(char::is_alphabetic) => {
                return Err(message!("a matrix cannot have a missing entry, as {cell:?} is"));
            }
            Cell::Missing => {}
            Cell::Text => return Err(message!("{cell:?} is not a number")),
        }
    }
    Ok(entries)
}

#[derive(Clone, Copy)]
enum MatrixShape {
    Square,
    LowerTriangle,
    UpperTriangle,
}

/// A matrix's entries, which are right only to within their rounding.
struct PrintedMatrix<'a> {
    names: &'a [String],
    rows: Vec<Vec<Entry>>,
    shape: MatrixShape,
    /// Whole numbers among decimals have lost their zeros, and get this. A matrix of nothing else is exact.
    finest_rounding: f64,
}

impl<'a> PrintedMatrix<'a> {
    fn new(names: &'a [String], rows: Vec<Vec<Entry>>) -> Result<Self, Message> {
        let size = rows.len();
        let lengths = || rows.iter().map(Vec::len);
        let shape = if lengths().all(|length| length == size) {
            MatrixShape::Square
        } else if lengths().eq(1..=size) {
            MatrixShape::LowerTriangle
        } else if lengths().eq((1..=size).rev()) {
            MatrixShape::UpperTriangle
        } else {
            let lengths = listed(lengths().map(|length| length.to_string()), 8);
            return Err(message!(
                "it is neither square nor a triangle: its {size} rows hold {lengths} numbers; for a table of observations, leave "
                [matrix] " out"
            ));
        };
        let finest_rounding = rows.iter().flatten().filter_map(|entry| entry.rounding).reduce(f64::min).unwrap_or(0.0);
        Ok(Self { names, rows, shape, finest_rounding })
    }

    fn entry(&self, i: usize, j: usize) -> Entry {
        match self.shape {
            MatrixShape::Square => self.rows[i][j],
            MatrixShape::LowerTriangle => self.rows[i.max(j)][i.min(j)],
            MatrixShape::UpperTriangle => self.rows[i.min(j)][i.abs_diff(j)],
        }
    }

    /// How far an entry may be from the true one.
    fn slack(&self, i: usize, j: usize) -> f64 {
        let entry = self.entry(i, j);
        entry.rounding.unwrap_or(self.finest_rounding) + ARITHMETIC_ERROR * entry.value.abs()
    }

    /// The matrix, if it is symmetric and positive semidefinite to within its rounding.
    fn checked(&self) -> Result<Mat<f64>, Message> {
        self.check_symmetry()?;
        let size = self.rows.len();
        let matrix = Mat::from_fn(size, size, |i, j| 0.5 * (self.entry(i, j).value + self.entry(j, i).value));
        self.check_semidefinite(&matrix)?;
        Ok(matrix)
    }

    fn check_symmetry(&self) -> Result<(), Message> {
        for (i, later) in self.names.iter().enumerate() {
            for (j, earlier) in self.names[..i].iter().enumerate() {
                let below = self.entry(i, j).value;
                let above = self.entry(j, i).value;
                let scale = (self.entry(i, i).value * self.entry(j, j).value).abs().sqrt();
                if (below - above).abs() > (self.slack(i, j) + self.slack(j, i)).min(GREATEST_ASYMMETRY * scale) {
                    return Err(message!(
                        "the matrix is not symmetric: row {earlier} has {above} for {later}, but row {later} has {below} for {earlier}"
                    ));
                }
            }
        }
        Ok(())
    }

    fn check_semidefinite(&self, matrix: &Mat<f64>) -> Result<(), Message> {
        let size = self.rows.len();
        if let Some(i) = (0..size).find(|&i| matrix[(i, i)] < 0.0) {
            return Err(message!(
                "the matrix is not positive semidefinite: the variance of {} is negative",
                self.names[i]
            ));
        }
        // As correlations, so that small variables count as much as large ones.
        let gain = |i: usize| if matrix[(i, i)] > 0.0 { matrix[(i, i)].sqrt().recip() } else { 1.0 };
        let correlations = Mat::from_fn(size, size, |i, j| matrix[(i, j)] * gain(i) * gain(j));
        let axes = PrincipalAxes::of(correlations.as_ref()).map_err(|error| error.message())?;

        // The most that rounding can have lowered the least eigenvalue, along its own vector.
        let weight = |i: usize| axes.vectors[(i, size - 1)].abs() * gain(i);
        let mut explained = ARITHMETIC_ERROR * size as f64;
        for i in 0..size {
            explained += (0..size).map(|j| weight(i) * weight(j) * self.slack(i, j)).sum::<f64>();
        }
        let least = axes.variances[size - 1];
        if least < -explained {
            return Err(message!(
                "the matrix is not positive semidefinite: as correlations it has the eigenvalue {}, which its rounding cannot explain",
                figure(least)
            ));
        }
        Ok(())
    }
}
