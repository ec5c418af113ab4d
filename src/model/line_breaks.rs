//! How `model.json` is laid out in lines.

use std::io::{self, Write};

use serde_json::ser::Formatter;

/// Breaks lines in the two outer levels only, so that a row of a matrix or a component is one line.
#[derive(Default)]
pub struct OneItemPerLine {
    depth: usize,
    has_items: bool,
}

impl OneItemPerLine {
    /// The depth of nesting down to which items get lines of their own.
    const BROKEN_DEPTH: usize = 2;

    fn new_line(&self, writer: &mut (impl Write + ?Sized)) -> io::Result<()> {
        write!(writer, "\n{:1$}", "", 2 * self.depth)
    }

    fn open(&mut self, writer: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.has_items = false;
        writer.write_all(bracket)
    }

    fn item(&mut self, writer: &mut (impl Write + ?Sized), is_first: bool) -> io::Result<()> {
        self.has_items = true;
        if self.depth > Self::BROKEN_DEPTH {
            return writer.write_all(if is_first { b"" } else { b", " });
        }
        if !is_first {
            writer.write_all(b",")?;
        }
        self.new_line(writer)
    }

    fn close(&mut self, writer: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        let was_broken = self.has_items && self.depth <= Self::BROKEN_DEPTH;
        self.depth -= 1;
        self.has_items = true;
        if was_broken {
            self.new_line(writer)?;
        }
        writer.write_all(bracket)
    }
}

impl Formatter for OneItemPerLine {
    fn begin_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open(writer, b"[")
    }

    fn end_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.close(writer, b"]")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.item(writer, first)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open(writer, b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.close(writer, b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.item(writer, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b": ")
    }
}
