//! Sharing the memory budget between workers and kept chunks.

use super::Layout;
use crate::error::{Error, Result};

/// Memory that a method takes, beside the chunks themselves.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Whatever the number of workers.
    pub shared: usize,
    pub per_worker: usize,
    /// For each worker, for each pixel of a chunk.
    pub per_pixel: usize,
    /// Whether the source is read more than once.
    pub rereads: bool,
}

/// How many workers fit the budget, and what is left to keep decoded chunks in.
pub struct Plan {
    pub workers: usize,
    pub shelf_bytes: usize,
}

impl Plan {
    pub fn new(layout: &Layout, needs: Needs, threads: usize, budget: usize) -> Result<Self> {
        let (width, height) = layout.tiling.largest();
        let chunk = layout.format.bytes(width * height);
        let shared = layout.shared_bytes + needs.shared;
        let each = chunk + layout.reader_bytes + needs.per_worker + needs.per_pixel * width * height;
        if shared + each > budget {
            return Err(Error::Memory { needed: shared + each, budget });
        }
        let wanted = if layout.sequential { 1 } else { threads.min(layout.tiling.count()).max(1) };
        let workers = wanted.min((budget - shared) / each);
        let spare = if layout.cheap || !needs.rereads { 0 } else { budget - shared - workers * each };
        Ok(Self { workers, shelf_bytes: (spare / workers).min(chunk.saturating_mul(layout.tiling.count())) })
    }
}
