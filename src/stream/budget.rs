//! Sharing the memory budget between workers and cached chunks.

use super::Layout;
use crate::error::{Error, Result};

/// The memory that one pass takes beside the chunks themselves, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Whatever the number of workers.
    pub shared: usize,
    pub per_worker: usize,
    /// For each worker, for each pixel of a chunk.
    pub per_pixel: usize,
}

/// How many workers fit the budget, and what is left to cache decoded chunks in.
pub struct Plan {
    pub workers: usize,
    pub cache_bytes: usize,
}

/// What a job may spend on its passes over one source.
#[derive(Clone, Copy)]
pub struct Budget {
    pub bytes: usize,
    /// The part that the job holds throughout, such as its model.
    pub held: usize,
    pub threads: usize,
}

impl Budget {
    /// Workers come before the cache, which only spares decoding a chunk again.
    pub fn plan(self, layout: &Layout, needs: Needs) -> Result<Plan> {
        let (width, height) = layout.tiling.largest();
        let pixels = width * height;
        let shared = self.held + layout.shared_bytes + needs.shared;
        let per_worker =
            layout.format.bytes(pixels) + layout.reader_bytes + needs.per_worker + needs.per_pixel * pixels;
        if shared + per_worker > self.bytes {
            return Err(Error::Memory { needed: shared + per_worker, budget: self.bytes });
        }
        let useful = if layout.sequential { 1 } else { self.threads.min(layout.tiling.count()).max(1) };
        let workers = useful.min((self.bytes - shared) / per_worker);
        Ok(Plan { workers, cache_bytes: self.bytes - shared - workers * per_worker })
    }
}
