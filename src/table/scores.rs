//! Writing scores.csv: the columns that were not analysed, then the scores.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use super::Rows;
use crate::chunk::Chunk;
use crate::error::{Error, Result};

/// Workers format their blocks side by side, and the blocks are written in order.
pub struct ScoresFile<'a> {
    /// `None` for an array, which has no labels.
    rows: Option<&'a Rows<'a>>,
    /// The table's columns that are copied.
    labels: Vec<usize>,
    shown: String,
    queue: Mutex<Queue>,
}

struct Queue {
    file: File,
    next: usize,
    waiting: BTreeMap<usize, Vec<u8>>,
}

/// A spreadsheet runs a cell that starts like a formula. An apostrophe keeps it text.
fn push_label(text: &mut Vec<u8>, cell: &[u8]) {
    let cell = cell.trim_ascii();
    let is_formula =
        cell.first().is_some_and(|first| b"=+-@".contains(first)) && fast_float2::parse::<f64, _>(cell).is_err();
    // Semicolons and tabs are quoted too, for the spreadsheets that split on them.
    let quote: &[u8] = if cell.iter().any(|byte| b",\"\n\r;\t".contains(byte)) { b"\"" } else { b"" };
    text.extend(quote);
    text.extend(is_formula.then_some(b'\''));
    text.extend(cell.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
    text.extend(quote);
    text.push(b',');
}

fn end_row(text: &mut Vec<u8>) {
    text.pop();
    text.push(b'\n');
}

impl<'a> ScoresFile<'a> {
    pub fn create(path: &Path, shown: String, rows: Option<&'a Rows<'a>>, names: &[&str]) -> Result<Self> {
        let titles = rows.map_or(&[][..], |rows| &rows.table.titles);
        let labels: Vec<usize> =
            (0..titles.len()).filter(|column| rows.is_some_and(|rows| !rows.used.contains(column))).collect();
        // Excel needs the mark to read UTF-8, and whoever saved the table with one uses it.
        let mut header = Vec::from(if rows.is_some_and(|rows| rows.table.text.has_mark) { "\u{feff}" } else { "" });
        labels
            .iter()
            .map(|&column| titles[column].as_str())
            .chain(names.iter().copied())
            .for_each(|title| push_label(&mut header, title.as_bytes()));
        end_row(&mut header);
        let file = File::create(path)
            .and_then(|mut file| file.write_all(&header).map(|()| file))
            .map_err(Error::io(&shown))?;
        Ok(Self { rows, labels, shown, queue: Mutex::new(Queue { file, next: 0, waiting: BTreeMap::new() }) })
    }

    /// A row that was dropped keeps its place, with no scores, so that the file lines up with the table.
    pub fn write(&self, block: usize, scores: &Chunk) -> Result<()> {
        let columns: Vec<&[f64]> = scores.planes.iter().map(|plane| plane.samples()).collect();
        let (mut text, mut digits) = (Vec::with_capacity(scores.valid.len() * 21 * columns.len()), zmij::Buffer::new());
        let mut push_scores = |text: &mut Vec<u8>, row: usize| {
            for value in columns.iter().map(|column| column[row]) {
                text.extend(if value.is_finite() { digits.format_finite(value).as_bytes() } else { b"" });
                text.push(b',');
            }
            end_row(text);
        };
        match self.rows {
            Some(rows) if !self.labels.is_empty() => rows.table.each_row(block, |row, record| {
                self.labels.iter().for_each(|&column| push_label(&mut text, record.get(column)));
                push_scores(&mut text, row);
                Ok(())
            })?,
            rows => (0..rows.map_or(scores.valid.len(), |rows| rows.block_length(block)))
                .for_each(|row| push_scores(&mut text, row)),
        }
        let queue = &mut *self.queue.lock().expect("no panic under this lock");
        queue.waiting.insert(block, text);
        while let Some(text) = queue.waiting.remove(&queue.next) {
            queue.file.write_all(&text).map_err(Error::io(&self.shown))?;
            queue.next += 1;
        }
        Ok(())
    }
}
