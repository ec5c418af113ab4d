//! A covariance or correlation matrix as books print it: labelled or not, whole or one triangle.

use std::path::Path;

use faer::Mat;

use super::cell::Cell;
use super::dialect::{Dialect, Record};
use super::text::Text;
use crate::analysis::statistics::Axes;
use crate::error::{Error, Result};
use crate::select::{AvailableBands, BandInfo};
use crate::stream::MAX_BANDS;
use crate::words::figure;

#[derive(Clone, Copy)]
struct Entry {
    value: f64,
    /// Half a unit of its last printed digit; `None` for a whole number.
    rounding: Option<f64>,
}

impl Entry {
    fn new(value: f64, cell: &str) -> Self {
        let (digits, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
        let decimals =
            digits.rsplit_once(['.', ',']).map(|parts| parts.1.bytes().filter(u8::is_ascii_digit).count() as i32);
        Self {
            value,
            rounding: decimals
                .map(|decimals| 0.5 * 10f64.powi(exponent.parse::<i32>().unwrap_or(0).saturating_sub(decimals))),
        }
    }
}

/// The variables, and their matrix.
pub fn read_matrix(path: &Path, memory: usize) -> Result<(AvailableBands, Mat<f64>)> {
    let text = Text::open(path)?;
    if 12 * text.length() as usize > memory {
        return Err(Error::Memory { needed: 12 * text.length() as usize, budget: memory });
    }
    let dialect = Dialect::detect(&text)?;
    let records = dialect.records(&text.utf8(text.span())?);
    let (names, rows) = entries(&records, dialect).map_err(|cause| text.error(cause))?;
    let matrix = symmetric(&names, &rows).map_err(|cause| text.error(cause))?;
    Ok((AvailableBands::new(vec![names.into_iter().map(BandInfo::named).collect()], Vec::new()), matrix))
}

fn entries(records: &[Record], dialect: Dialect) -> Result<(Vec<String>, Vec<Vec<Entry>>), String> {
    let read = |cell: &String| dialect.read(cell.as_bytes());
    let numbers = |record: &Record| record.cells.iter().filter(|cell| matches!(read(cell), Cell::Number(_))).count();
    // A title may hold a number, but is not among the last rows that hold nothing else.
    let is_title = |record: &Record| {
        numbers(record) == 0 || record.cells.iter().filter(|cell| read(cell) == Cell::Text).count() > 1
    };
    let is_footnote = |record: &Record| is_title(record) && record.filled() < 2;
    let last = records
        .iter()
        .rposition(|record| !is_footnote(record))
        .filter(|_| !records.iter().all(is_title))
        .ok_or("it holds no rows of numbers")?;
    let first = records[..last].iter().rposition(|record| numbers(record) == 0).map_or(0, |header| header + 1);
    let mut first = first + records[first..last].iter().take_while(|record| is_title(record)).count();
    // Variables may be labelled 1, 2, 3 or 0, 1, 2, which makes one row more than there are columns.
    let titles = || records[first].cells.iter().filter(|cell| !cell.is_empty()).cloned();
    let counts_from = |start: usize| titles().eq((start..start + last - first).map(|number| number.to_string()));
    first += usize::from(last > first + 1 && (counts_from(0) || counts_from(1)) && records[last].filled() > 1);
    let above = records[..first].last();
    let body = &records[first..=last];
    if body.len() > MAX_BANDS {
        return Err(format!("it has {} rows, and the limit is {MAX_BANDS} variables", body.len()));
    }
    // A label may be a number under a blank corner, or two words where spaces separate the cells.
    let words = |record: &Record| record.cells.iter().take_while(|cell| read(cell) == Cell::Text).count();
    let has_corner =
        above.is_some_and(|header| header.cells[0].is_empty()) && body.iter().all(|record| !record.cells[0].is_empty());
    let is_worded = body.iter().all(|record| words(record) > 0);
    let one_too_many = body.iter().map(numbers).max() == Some(body.len() + 1);
    let label_cells =
        usize::from(is_worded) + usize::from(one_too_many && (has_corner || is_worded && dialect.delimiter == b' '));
    let is_bare_label =
        |record: &Record| record.cells.len() > 1 && record.cells[1..].iter().all(|cell| read(cell) == Cell::Missing);
    let lacks_first_row = above.is_some_and(is_bare_label) && is_worded && numbers(&body[0]) == 1;
    if lacks_first_row
        && body
            .iter()
            .flat_map(|record| &record.cells)
            .all(|cell| !matches!(read(cell), Cell::Number(value) if value.abs() >= 1.0))
    {
        return Err("the diagonal is missing; for correlations, put a 1 at the end of each row".into());
    }
    let row = |record: &Record| {
        let entry = |cell: &String| match read(cell) {
            Cell::Number(value) => Some(Ok(Entry::new(value, cell))),
            Cell::Missing if cell.chars().any(char::is_alphabetic) => {
                Some(Err(format!("line {}: a matrix cannot have a missing entry, as {cell:?} is", record.line + 1)))
            }
            Cell::Missing => None,
            Cell::Text => Some(Err(format!("line {}: {cell:?} is not a number", record.line + 1))),
        };
        record.cells[label_cells.min(record.cells.len())..].iter().filter_map(entry).collect::<Result<Vec<_>, _>>()
    };
    let header = above.map(|record| record.cells.iter().filter(|cell| !cell.is_empty()).cloned().collect::<Vec<_>>());
    let names = match header {
        _ if label_cells > 0 => {
            body.iter().map(|record| record.cells[..label_cells.min(record.cells.len())].join(" ")).collect()
        }
        Some(names) if names.len() == body.len() => names,
        _ => (1..=body.len()).map(|number| format!("x{number}")).collect(),
    };
    Ok((names, body.iter().map(row).collect::<Result<_, _>>()?))
}

fn symmetric(names: &[String], rows: &[Vec<Entry>]) -> Result<Mat<f64>, String> {
    let size = rows.len();
    let has_lengths =
        |length: fn(usize, usize) -> usize| rows.iter().enumerate().all(|(i, row)| row.len() == length(i, size));
    let at: fn(&[Vec<Entry>], usize, usize) -> Entry = if has_lengths(|_, size| size) {
        |rows, i, j| rows[i][j]
    } else if has_lengths(|i, _| i + 1) {
        |rows, i, j| rows[i.max(j)][i.min(j)]
    } else if has_lengths(|i, size| size - i) {
        |rows, i, j| rows[i.min(j)][i.abs_diff(j)]
    } else {
        let lengths = crate::words::listed(rows.iter().map(|row| row.len().to_string()), 8);
        return Err(format!(
            "it is neither square nor a triangle: its {size} rows hold {lengths} numbers; for a table of observations, leave --matrix out"
        ));
    };
    // Whole numbers among decimals have lost their zeros. A matrix of nothing else is exact.
    let finest = rows.iter().flatten().filter_map(|entry| entry.rounding).reduce(f64::min).unwrap_or(0.0);
    let slack = |i, j| at(rows, i, j).rounding.unwrap_or(finest) * (1.0 + 1e-9) + 1e-12 * at(rows, i, j).value.abs();
    for (i, j) in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let (below, above) = (at(rows, i, j).value, at(rows, j, i).value);
        // One digit's difference is rounding in 2611.84, but not in 0.4.
        let scale = (at(rows, i, i).value * at(rows, j, j).value).abs().sqrt();
        if (below - above).abs() > (slack(i, j) + slack(j, i)).min(0.06 * scale) {
            return Err(format!(
                "the matrix is not symmetric: row {} has {above} for {}, but row {1} has {below} for {0}",
                names[j], names[i]
            ));
        }
    }
    let matrix = Mat::from_fn(size, size, |i, j| 0.5 * (at(rows, i, j).value + at(rows, j, i).value));
    if let Some(i) = (0..size).find(|&i| matrix[(i, i)] < 0.0) {
        return Err(format!("the matrix is not positive semidefinite: the variance of {} is negative", names[i]));
    }
    // On the scale of correlations, so that small variables are heard beside large ones.
    let gain = |i: usize| if matrix[(i, i)] > 0.0 { matrix[(i, i)].sqrt().recip() } else { 1.0 };
    let axes = Axes::of(Mat::from_fn(size, size, |i, j| matrix[(i, j)] * gain(i) * gain(j)).as_ref())
        .map_err(|error| error.to_string())?;
    let (least, weight) = (axes.variances[size - 1], |i: usize| axes.vectors[(i, size - 1)].abs() * gain(i));
    let explained: f64 =
        (0..size).flat_map(|i| (0..size).map(move |j| (i, j))).map(|(i, j)| weight(i) * weight(j) * slack(i, j)).sum();
    if least < -explained - 1e-12 * size as f64 {
        return Err(format!(
            "the matrix is not positive semidefinite: as correlations it has the eigenvalue {}, which its rounding cannot explain",
            figure(least)
        ));
    }
    Ok(matrix)
}
