//! One sheet of an Excel or OpenDocument workbook, copied into text with the same rows and columns.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{Data, Ods, Reader, Sheet, SheetType, SheetVisible, Xlsx};

use super::cell::Notation;
use super::dialect::Dialect;
use super::file::TableFile;
use super::options::{Decimal, Delimiter};
use super::text::TextWriter;
use crate::error::{Error, Result};
use crate::message::{Message, message};
use crate::options::Options;
use crate::words::{counted, listed};

/// The parts of a workbook that are held whole while it is read, each in about the size of its XML. An Excel sheet
/// itself streams.
const HELD_PARTS: [&str; 2] = ["xl/sharedStrings.xml", "content.xml"];
const MEMORY_PER_HELD_BYTE: usize = 2;

/// The most rows and columns that a sheet can have.
const LAST_ROW: usize = 1 << 20;
const LAST_COLUMN: usize = 1 << 14;

pub fn read(path: &Path, options: &Options, memory: usize) -> Result<TableFile> {
    let name = path.display().to_string();
    let open = || File::open(path).map(BufReader::new).map_err(Error::io(&name));
    let needed = MEMORY_PER_HELD_BYTE.saturating_mul(held_bytes(open()?).map_err(unreadable(&name))?);
    if needed > memory {
        return Err(Error::Memory { needed, budget: memory });
    }

    let mut copy = SheetCopy::new(&name, options.decimal);
    let choose = |sheets: &[Sheet]| choose(sheets, options.sheet.as_deref()).map_err(|cause| Error::file(&name, cause));
    let sheet;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ods")) {
        let mut workbook = Ods::new(open()?).map_err(unreadable(&name))?;
        sheet = choose(workbook.sheets_metadata())?;
        let cells = workbook.worksheet_range(&sheet.name).map_err(unreadable(&name))?;
        let (top, left) = cells.start().unwrap_or_default();
        for (row, column, value) in cells.used_cells() {
            copy.add(top as usize + row, left as usize + column, value)?;
        }
    } else {
        let mut workbook = Xlsx::new(open()?).map_err(unreadable(&name))?;
        sheet = choose(workbook.sheets_metadata())?;
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(unreadable(&name))?;
        while let Some(cell) = cells.next_cell().map_err(unreadable(&name))? {
            let (row, column) = cell.get_position();
            copy.add(row as usize, column as usize, &cell.get_value().clone().into())?;
        }
    }
    copy.end_row()?;

    // The sheet's own numbers are copied in this notation. It matters only to numbers that were typed as text.
    let notation = options.decimal.map_or(Notation::ProbablyPoint, Notation::Known);
    let dialect = Dialect { delimiter: Delimiter::TAB, notation };
    Ok(TableFile { text: copy.text.finish()?, dialect, decisions: sheet.decision.into_iter().collect() })
}

fn unreadable<E: Display>(file: &str) -> impl FnOnce(E) -> Error {
    move |cause| Error::file(file, format!("it cannot be read as a spreadsheet ({cause})"))
}

fn held_bytes(file: BufReader<File>) -> zip::result::ZipResult<usize> {
    let mut archive = zip::ZipArchive::new(file)?;
    Ok(HELD_PARTS.iter().filter_map(|part| Some(archive.by_name(part).ok()?.size() as usize)).max().unwrap_or(0))
}

struct ChosenSheet {
    name: String,
    decision: Option<Message>,
}

/// The sheet of a name or a number, or else the first one that shows.
fn choose(sheets: &[Sheet], wanted: Option<&str>) -> Result<ChosenSheet, Message> {
    let sheets: Vec<&Sheet> = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
    let names = listed(sheets.iter().map(|sheet| &sheet.name), 8);
    let Some(wanted) = wanted else {
        let first = sheets.iter().find(|sheet| sheet.visible == SheetVisible::Visible).ok_or("it has no sheet")?;
        let (name, count) = (first.name.clone(), counted(sheets.len(), "sheet"));
        let decision =
            (sheets.len() > 1).then(|| message!("Read {name:?} of {count} (" [sheet] " picks among {names})"));
        return Ok(ChosenSheet { name, decision });
    };
    let by_name = sheets.iter().find(|sheet| sheet.name.to_lowercase() == wanted.to_lowercase());
    let by_number = || sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    match by_name.or_else(by_number) {
        Some(sheet) => Ok(ChosenSheet { name: sheet.name.clone(), decision: None }),
        None => Err(message!([sheet = wanted] " matches none of its sheets: {names}")),
    }
}

/// Turns the cells of a sheet, which come row by row, into lines.
struct SheetCopy<'a> {
    file: &'a str,
    text: TextWriter,
    decimal: Option<Decimal>,
    /// The row that is being filled, from 0, and its cells.
    row: usize,
    cells: Vec<String>,
    /// The most cells that a row has had. A sheet does not store the blanks at the end of a row.
    width: usize,
}

impl<'a> SheetCopy<'a> {
    fn new(file: &'a str, decimal: Option<Decimal>) -> Self {
        Self { file, text: TextWriter::new(file.into(), "row"), decimal, row: 0, cells: Vec::new(), width: 0 }
    }

    fn add(&mut self, row: usize, column: usize, value: &Data) -> Result<()> {
        if *value == Data::Empty {
            return Ok(());
        }
        if row < self.row || row >= LAST_ROW || column >= LAST_COLUMN {
            return Err(unreadable(self.file)("a cell is out of place"));
        }
        while self.row < row {
            self.end_row()?;
        }
        self.width = self.width.max(column + 1);
        self.cells.resize(self.width, String::new());
        self.cells[column] = self.spelled(value);
        Ok(())
    }

    fn end_row(&mut self) -> Result<()> {
        // Two blank cells keep a blank row apart from an empty line.
        self.cells.resize(self.cells.len().max(2), String::new());
        self.row += 1;
        self.text.write_row(self.cells.drain(..))
    }

    fn spelled(&self, value: &Data) -> String {
        match value {
            Data::Float(number) if self.decimal == Some(Decimal::Comma) => number.to_string().replace('.', ","),
            // A date is stored as a count of days, which must not become a variable.
            Data::DateTime(time) if time.is_datetime() => match time.to_ymd_hms_milli() {
                (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
                (year, month, day, hour, minute, second, _) => {
                    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
                }
            },
            Data::DateTime(duration) => {
                let seconds = (duration.as_f64() * 86_400.0).round() as i64;
                format!("{}:{:02}:{:02}", seconds / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60)
            }
            other => other.to_string(),
        }
    }
}
