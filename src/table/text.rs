//! A table's text in UTF-8, read in spans, and errors that name its lines.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytes;
use tempfile::{SpooledData, SpooledTempFile};

use crate::error::{Error, Result};
use crate::message::{Message, message};

/// A converted table is kept in memory up to this size, and in an unnamed temporary file beyond it.
const MOST_IN_MEMORY: usize = 8 << 20;

/// Lines are counted in pieces of this size.
const PIECE: u64 = 1 << 20;

/// The file itself, or a copy that was converted from UTF-16, from a spreadsheet or by transposing.
pub struct Text {
    /// The file, as the user named it.
    name: String,
    storage: SpooledData,
    /// The bytes after the byte-order mark.
    span: Range<u64>,
    pub has_byte_order_mark: bool,
    /// What a line is in the user's file: a `line`, a `row` or a `column`.
    pub line_noun: &'static str,
}

impl Text {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(Error::io(&name))?;
        let length = file.metadata().map_err(Error::io(&name))?.len();
        let mut first_bytes = [0; 3];
        file.read_at(&mut first_bytes, 0).map_err(Error::io(&name))?;
        let (encoding, mark_length) = Encoding::for_bom(&first_bytes).unwrap_or((UTF_8, 0));
        if encoding != UTF_8 {
            let mut copy = TextWriter::new(name, "line");
            copy.has_byte_order_mark = true;
            io::copy(&mut DecodeReaderBytes::new(file), &mut copy.buffer).map_err(Error::io(&copy.name))?;
            return copy.finish();
        }
        Ok(Self {
            name,
            storage: SpooledData::OnDisk(file),
            span: mark_length as u64..length,
            has_byte_order_mark: mark_length > 0,
            line_noun: "line",
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn span(&self) -> Range<u64> {
        self.span.clone()
    }

    /// A span, cut at the end of the text.
    pub fn read(&self, span: Range<u64>) -> Result<Vec<u8>> {
        let end = span.end.min(self.span.end);
        let start = span.start.min(end);
        match &self.storage {
            SpooledData::InMemory(all) => Ok(all.get_ref()[start as usize..end as usize].to_vec()),
            SpooledData::OnDisk(file) => {
                let mut bytes = vec![0; (end - start) as usize];
                file.read_exact_at(&mut bytes, start).map_err(Error::io(&self.name))?;
                Ok(bytes)
            }
        }
    }

    /// The number of the line that holds a byte, from 1.
    pub fn line_at(&self, offset: u64) -> usize {
        let mut line = 1;
        for start in (self.span.start..offset).step_by(PIECE as usize) {
            let length = PIECE.min(offset - start);
            // One byte more shows whether a last \r is half of \r\n.
            let piece = self.read(start..start + length + 1).unwrap_or_default();
            line += line_starts(&piece).filter(|&at| at as u64 <= length).count();
        }
        line
    }

    pub fn error(&self, cause: impl Into<Message>) -> Error {
        Error::file(&self.name, cause)
    }

    /// An error on the line that holds a byte.
    pub fn error_at(&self, offset: u64, cause: impl Into<Message>) -> Error {
        self.error(message!("{} {}: ", self.line_noun, self.line_at(offset)).and(cause))
    }
}

/// Where each line after the first starts.
pub fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let breaks = memchr::memchr2_iter(b'\n', b'\r', text);
    breaks.filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| at + 1)
}

/// Builds the converted copy of a table.
pub struct TextWriter {
    name: String,
    buffer: BufWriter<SpooledTempFile>,
    pub has_byte_order_mark: bool,
    line_noun: &'static str,
}

impl TextWriter {
    pub fn new(name: String, line_noun: &'static str) -> Self {
        let buffer = BufWriter::new(SpooledTempFile::new(MOST_IN_MEMORY));
        Self { name, buffer, has_byte_order_mark: false, line_noun }
    }

    /// Adds one line of cells, with tabs between them. A line break inside a cell becomes a space, so that the lines
    /// of the copy are numbered as the user's rows or columns are.
    pub fn write_row<T: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = T>) -> Result<()> {
        let mut line = Vec::new();
        for cell in cells {
            super::quotes::push_cell(&mut line, cell.as_ref().replace(['\n', '\r'], " ").as_bytes());
            line.push(b'\t');
        }
        line.pop();
        line.push(b'\n');
        self.buffer.write_all(&line).map_err(Error::io(std::env::temp_dir().display()))
    }

    pub fn finish(mut self) -> Result<Text> {
        // Asking for the position also flushes the buffer.
        let length = self.buffer.stream_position().map_err(Error::io(std::env::temp_dir().display()))?;
        Ok(Text {
            name: self.name,
            storage: self.buffer.into_parts().0.into_inner(),
            span: 0..length,
            has_byte_order_mark: self.has_byte_order_mark,
            line_noun: self.line_noun,
        })
    }
}
