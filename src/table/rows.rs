//! Some columns of a table as a source. A block of rows is a chunk, whose unused places are invalid.

use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::cast_slice_mut;

use super::Table;
use super::cell::Cell;
use crate::chunk::{ChunkMut, Format, Plane};
use crate::error::Result;
use crate::kernel::Invalid;
use crate::number::SampleType;
use crate::stream::{Layout, PixelCounts, Reader, Source, ValidMaskBuilder};
use crate::window::Tiling;
use crate::words::shortened;

pub struct Rows<'a> {
    pub table: &'a Table,
    pub(super) used: Vec<usize>,
    invalid: Invalid,
    layout: Layout,
    /// How many rows each block held when it was read.
    lengths: Vec<AtomicUsize>,
}

impl<'a> Rows<'a> {
    pub fn new(table: &'a Table, used: &[usize], no_data: Option<f64>) -> Self {
        let rows = table.index.rows_per_block;
        let layout = Layout {
            tiling: Tiling::new(rows * table.index.blocks(), 1, (rows, 1)),
            format: Format::plain(vec![SampleType::F64; used.len()]),
            cheap: false,
            sequential: false,
            shared_bytes: 0,
            reader_bytes: 4 * table.index.longest_block(),
        };
        let lengths = (0..table.index.blocks()).map(|_| AtomicUsize::new(0)).collect();
        Self { table, used: used.to_vec(), invalid: Invalid::of([no_data]), layout, lengths }
    }

    /// Known after a pass.
    pub fn block_length(&self, block: usize) -> usize {
        self.lengths[block].load(Ordering::Relaxed)
    }
}

impl Source for Rows<'_> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(RowReader { source: self, valid_mask: ValidMaskBuilder::default() })
    }
}

struct RowReader<'a> {
    source: &'a Rows<'a>,
    valid_mask: ValidMaskBuilder,
}

impl Reader for RowReader<'_> {
    fn read(&mut self, chunk: &mut ChunkMut) -> Result<PixelCounts> {
        let Rows { table, used, invalid, layout, lengths } = self.source;
        let block = layout.tiling.index_of(chunk.window);
        let mut columns: Vec<&mut [f64]> = chunk.planes.iter_mut().map(|plane| cast_slice_mut(plane)).collect();
        let (width, dialect, mut rows) = (table.titles.len(), table.dialect, 0);
        let quoted = |cell: &[u8]| format!("{:?}", shortened(String::from_utf8_lossy(cell).trim(), 60));
        table.each_row(
            block,
            #[inline(always)]
            |row, record| {
                if let Some(extra) = record.filled(width).next() {
                    return Err(format!("the table has {width} columns, but this row goes on with {}", quoted(extra)));
                }
                for (values, &column) in columns.iter_mut().zip(used) {
                    let (text, length) = record.onwards(column);
                    let cell = &text[..length];
                    *values.get_mut(row).ok_or("its quotes are not balanced")? = match dialect.read_first(text, length)
                    {
                        Cell::Number(value) => value,
                        Cell::Missing => f64::NAN,
                        Cell::Text => {
                            let name = &table.available.candidates[column].band.name;
                            return Err(format!(
                                "{} in column {name} is not a number; mend it, or leave the column out with --exclude",
                                quoted(cell)
                            ));
                        }
                    };
                }
                rows = row + 1;
                Ok(())
            },
        )?;
        lengths[block].store(rows, Ordering::Relaxed);
        self.valid_mask.begin(used.len(), chunk.valid);
        for (band, values) in columns.into_iter().enumerate() {
            values[rows..].fill(f64::NAN);
            self.valid_mask.add(band, Plane::of(values), *invalid, &[], chunk.valid);
        }
        Ok(PixelCounts { offered: rows as u64, ..self.valid_mask.finish(chunk.valid) })
    }
}
