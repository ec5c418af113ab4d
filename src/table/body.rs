//! The rows below a table's header, block by block.

use super::dialect::Dialect;
use super::index::Index;
use super::split::{Cells, for_each_row};
use super::text::Text;
use crate::error::Result;
use crate::message::Message;

pub struct Body {
    pub text: Text,
    pub dialect: Dialect,
    pub index: Index,
}

/// Where a row lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowPlace {
    pub block: usize,
    /// Among the block's rows. Empty lines do not count.
    pub row: usize,
    /// Of its first byte in the text.
    pub offset: u64,
}

impl Body {
    /// Calls `each` with every row and empty line of a block. An `Err` from it is reported with the line.
    #[inline(always)]
    pub fn each_line(&self, block: usize, mut each: impl FnMut(RowPlace, &Cells) -> Result<(), Message>) -> Result<()> {
        let span = self.index.span(block);
        let text = self.text.read(span.clone())?;
        let mut row = 0;
        for_each_row(
            &text,
            self.dialect.delimiter,
            #[inline(always)]
            |cells| {
                let offset = span.start + cells.start() as u64;
                each(RowPlace { block, row, offset }, cells).map_err(|cause| self.text.error_at(offset, cause))?;
                row += usize::from(!cells.is_empty_line());
                Ok(())
            },
        )
    }

    /// Leaves out the last `count` rows that are not blank, and all blank ones at the end.
    pub fn drop_last_rows(&mut self, mut count: usize) -> Result<()> {
        for block in (0..self.index.blocks()).rev() {
            // Where each row that is not blank ends.
            let mut ends = Vec::new();
            let start = self.index.span(block).start;
            self.each_line(block, |_, cells| {
                if !cells.is_blank() {
                    ends.push(start + cells.end() as u64);
                }
                Ok(())
            })?;
            if let Some(&end) = ends.iter().nth_back(count) {
                self.index.cut(block, end);
                return Ok(());
            }
            count -= ends.len();
        }
        Err(self.text.error("no row of numbers is left above its footer"))
    }
}
