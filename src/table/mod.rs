//! Tables and matrices as people save them, in and out.

mod cell;
mod dialect;
mod head;
mod index;
mod matrix;
mod record;
mod rows;
mod scores;
mod text;

use std::path::Path;

pub use matrix::read_matrix;
pub use rows::Rows;
pub use scores::ScoresFile;

use self::cell::Cell;
use self::dialect::Dialect;
use self::head::Head;
use self::index::Index;
use self::record::{Cells, for_rows};
use self::text::Text;
use crate::error::{Error, Result};
use crate::message::Message;
use crate::options::Options;
use crate::select::{AvailableBands, BandInfo, SkipReason};
use crate::stream::{MAX_BANDS, Resources};
use crate::words::{counted, listed, shortened};

pub fn is_table(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["csv", "tsv", "txt"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub struct Table {
    /// One candidate per column.
    pub available: AvailableBands,
    /// One line for each decision.
    pub decisions: Vec<Message>,
    text: Text,
    dialect: Dialect,
    /// As the header has them; empty where it has none.
    titles: Vec<String>,
    index: Index,
    /// The rows of the last block that come before any footer.
    last_block_rows: usize,
}

impl Table {
    pub fn open(path: &Path, options: &Options, resources: &Resources) -> Result<Self> {
        let mut text = Text::open(path)?;
        let mut dialect = Dialect::detect(&text)?;
        if options.transpose {
            text = transposed(&text, dialect, resources.memory)?;
            dialect.delimiter = b'\t';
        }
        let head = Head::read(&text, dialect)?;
        let index = Index::build(&text, dialect, head.start, head.titles.len(), &resources.workers)?;
        let unnamed =
            |column: usize| format!("x{}", head.is_numeric[..=column].iter().filter(|&&numeric| numeric).count());
        let candidate = |(column, title): (usize, &String)| match (head.is_numeric[column], title.is_empty()) {
            (true, true) => BandInfo::named(unnamed(column)),
            (true, false) => BandInfo::named(title),
            (false, nameless) => {
                let name = if nameless { format!("column {}", column + 1) } else { title.clone() };
                BandInfo { skip: Some((SkipReason::Text, "labels".into())), ..BandInfo::named(name) }
            }
        };
        let available = AvailableBands::new(vec![head.titles.iter().enumerate().map(candidate).collect()], Vec::new());
        let mut table = Self {
            available,
            decisions: Vec::new(),
            text,
            dialect,
            titles: head.titles,
            index,
            last_block_rows: usize::MAX,
        };
        table.decisions.extend(
            (head.passed_over > 0)
                .then(|| format!("Passed over {} above the table", counted(head.passed_over, "row")).into()),
        );
        table
            .decisions
            .extend(head.numbers_as_header.then(|| "The first row holds numbers, and is taken as the header".into()));

        table
            .decisions
            .extend((!head.has_header).then(|| "There is no header, so the first row is an observation".into()));
        table.pass_over_footer()?;
        Ok(table)
    }

    /// Leaves out the rows at the end that are a remark, or that sum up the others.
    fn pass_over_footer(&mut self) -> Result<()> {
        let (dialect, mut footer, mut rows) = (self.dialect, Vec::new(), 0);
        self.each_row(self.index.blocks().saturating_sub(1), |row, record| {
            let mut cells = record.filled(0);
            let first = cells.next().unwrap_or_default();
            let label = String::from_utf8_lossy(first).trim().to_lowercase();
            let is_total =
                ["total", "totals", "grand total", "sum", "mean", "average"].contains(&label.trim_end_matches(':'));
            let is_remark = label.starts_with(['#', '*']) || label.ends_with(':') || label.contains(": ");
            if is_total || is_remark && cells.all(|cell| dialect.read(cell) == Cell::Text) {
                footer.push(format!("{:?}", shortened(&label, 30)));
            } else {
                footer.clear();
                rows = row + 1;
            }
            Ok(())
        })?;
        self.last_block_rows = rows;
        self.decisions.extend(
            (!footer.is_empty()).then(|| format!("Passed over below the table: {}", listed(&footer, 4)).into()),
        );
        Ok(())
    }

    /// Calls `each` with the place and the cells of every row in a block that is not blank.
    /// An `Err` from it is reported with the row's line.
    fn each_row(&self, block: usize, mut each: impl FnMut(usize, &Cells) -> Result<(), String>) -> Result<()> {
        let span = self.index.span(block);
        let text = self.dialect.normalised(self.text.utf8(span.clone())?);
        let (rows, mut row) = (if block + 1 == self.index.blocks() { self.last_block_rows } else { usize::MAX }, 0);
        for_rows(
            &text,
            self.dialect,
            #[inline(always)]
            |cells, offset| {
                let above = || &text[..text.len() - text[offset..].trim_ascii_start().len()];
                if row < rows {
                    each(row, cells).map_err(|cause| self.text.error_at(span.start, above(), cause))?;
                }
                row += 1;
                Ok(row < rows)
            },
        )
    }

    /// The first label of each of the first rows, if the table has labels.
    pub fn labels(&self) -> Result<Vec<String>> {
        let mut labels = Vec::new();
        if let Some(column) = self.available.candidates.iter().position(|candidate| candidate.skip.is_some()) {
            self.each_row(0, |_, record| {
                labels.push(String::from_utf8_lossy(record.get(column)).trim().into());
                Ok(())
            })?;
        }
        Ok(labels)
    }
}

/// The table with its rows as columns. It has to be held whole for that.
fn transposed(text: &Text, dialect: Dialect, memory: usize) -> Result<Text> {
    let needed = 8 * text.length() as usize;
    if needed > memory {
        return Err(Error::Memory { needed, budget: memory });
    }
    let mut rows = dialect.records(&text.utf8(text.span())?);
    // A title fills one cell. A row of labels or of numbers fills more.
    rows.drain(..rows.iter().take_while(|row| row.filled() < 2).count());
    if rows.len() > MAX_BANDS + 1 {
        return Err(text.error(format!(
            "with --transpose its {} would be variables, and the limit is {MAX_BANDS}",
            counted(rows.len(), "row")
        )));
    }
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    if let [header, next, ..] = &mut rows[..]
        && header.cells.len() + 1 == next.cells.len()
        && !header.cells.iter().any(|cell| matches!(dialect.read(cell.as_bytes()), Cell::Number(_)))
    {
        header.cells.insert(0, String::new());
    }
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    for column in 0..width {
        writer
            .write_record(rows.iter().map(|row| row.cells.get(column).map_or("", String::as_str)))
            .map_err(|cause| text.error(cause))?;
    }
    Ok(text.replaced(writer.into_inner().map_err(|cause| text.error(cause))?))
}
