//! Keeping a chunk's neighbours at hand in a pass with a margin, when the cache does not hold the whole source.
//!
//! Each chunk is then needed nine times, by three rows of chunks. So the most recent are kept, and a wide image is
//! visited in upright stripes, of which three rows fit in a fixed amount of memory.

use super::{Layout, Margin};
use crate::window::Tiling;

/// What the rows of a stripe may take. The order of a pass must not depend on the budget, or its sums would.
const STRIPE_BYTES: usize = 80 << 20;
/// The chunks on both sides of a stripe are decoded twice, which in a narrower one is most of the work.
const NARROWEST_STRIPE: usize = 4;

/// The order in which a pass visits the chunks.
pub struct Stripes {
    tiling: Tiling,
    /// In chunks.
    width: usize,
    /// The chunks that one of them needs to each side, and above and below.
    reach: (usize, usize),
}

impl Stripes {
    pub fn new(layout: &Layout, margin: Margin) -> Self {
        let tiling = layout.tiling;
        let pixels = margin.before.max(margin.after);
        let reach = (pixels.div_ceil(tiling.tile.0), pixels.div_ceil(tiling.tile.1));
        let mut width = tiling.across();
        if margin != Margin::NONE && !layout.sequential {
            let columns = STRIPE_BYTES / (layout.chunk_bytes() * (1 + 2 * reach.1));
            width = width.min(columns.saturating_sub(2 * reach.0).max(NARROWEST_STRIPE));
        }
        Self { tiling, width, reach }
    }

    /// How many recent chunks have to be kept, so that none is decoded twice for one stripe.
    pub fn chunks_at_hand(&self, workers: usize) -> usize {
        let columns = self.tiling.across().min(self.width + 2 * self.reach.0);
        let rows = 1 + 2 * self.reach.1;
        (columns + workers) * rows
    }

    /// The index of the chunk that comes at this turn.
    pub fn chunk(&self, turn: usize) -> usize {
        let across = self.tiling.across();
        let per_stripe = self.width * (self.tiling.count() / across);
        let left = turn / per_stripe * self.width;
        let width = self.width.min(across - left);
        let within = turn % per_stripe;
        within / width * across + left + within % width
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::chunk::{Chunk, ChunkMut, Format};
    use crate::error::Result;
    use crate::number::SampleType;
    use crate::stream::{Needs, PixelCounts, Reader, Resources, Source, Stream, Workers};
    use crate::window::Window;

    /// Counts how often a chunk is read. Its first band holds each pixel's column.
    struct Counting {
        layout: Layout,
        reads: AtomicUsize,
    }

    impl Source for Counting {
        fn layout(&self) -> &Layout {
            &self.layout
        }

        fn reader(&self) -> Box<dyn Reader + '_> {
            Box::new(&self.reads)
        }
    }

    fn columns(window: Window) -> impl Iterator<Item = f64> {
        window.rows().flat_map(move |_| window.columns().map(|x| x as f64))
    }

    impl Reader for &AtomicUsize {
        fn read(&mut self, chunk: &mut ChunkMut) -> Result<PixelCounts> {
            self.fetch_add(1, Relaxed);
            chunk.valid.fill(1);
            for (sample, column) in bytemuck::cast_slice_mut(chunk.planes[0]).iter_mut().zip(columns(chunk.window)) {
                *sample = column;
            }
            Ok(PixelCounts { used: chunk.valid.len() as u64, ..PixelCounts::default() })
        }
    }

    #[test]
    fn a_pass_with_a_margin_reads_a_source_that_is_too_large_to_cache_about_once() {
        let tiling = Tiling::new(64 * 30, 64 * 6, (64, 64));
        let format = Format::plain(vec![SampleType::F64; 50]);
        let layout = Layout { tiling, format, cheap: false, sequential: false, shared_bytes: 0, reader_bytes: 0 };
        let source = Counting { layout, reads: 0.into() };
        let resources = Resources { workers: Workers::new(2, false, &()), memory: 100 << 20 };
        let mut stream = Stream::new(&source, &resources, 0, true);
        stream.make_room(Needs::default()).unwrap();
        let work = |(): &mut (), chunk: &Chunk, core: Window| {
            assert!(chunk.planes[0].samples::<f64>().iter().copied().eq(columns(chunk.window)));
            Ok(core.pixels())
        };
        let pixels = stream.pass_with_margin("", Margin::around(3), || (), work, |a, b| a + b).unwrap();
        assert_eq!(pixels, tiling.image.pixels());
        // The stream's first pass reads each chunk too.
        let reads = source.reads.load(Relaxed) - tiling.count();
        assert!(reads as f64 <= 1.25 * tiling.count() as f64, "{reads} reads of {} chunks", tiling.count());
    }
}
