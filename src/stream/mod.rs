//! Passes over a source, in parallel and within a memory budget.

mod budget;
mod cache;
mod counts;
mod machine;
mod source;
mod workers;

pub use budget::Needs;
pub use counts::{PixelCounts, ValidMaskBuilder};
pub use machine::Machine;
pub use source::{Layout, MAX_BANDS, Reader, Source, Watcher};
pub use workers::{Workers, joined};

use self::budget::Budget;
use self::cache::{Allowance, ChunkCache, Location};
use crate::buffer::Buffer;
use crate::chunk::{Chunk, Format};
use crate::error::Result;
use crate::window::Window;

/// The threads and the memory that a job may use.
pub struct Resources<'a> {
    pub workers: Workers<'a>,
    /// In bytes.
    pub memory: usize,
}

/// The pixels that a pass needs around each chunk.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Margin {
    /// To the left and above.
    pub before: usize,
    /// To the right and below.
    pub after: usize,
}

impl Margin {
    pub const NONE: Self = Self::around(0);

    pub const fn around(pixels: usize) -> Self {
        Self { before: pixels, after: pixels }
    }

    /// What it adds to [`Needs::per_pixel`]: a second chunk, which is a little larger.
    pub fn bytes_per_pixel(self, format: &Format) -> usize {
        if self == Self::NONE { 0 } else { 2 * format.pixel_bytes() }
    }
}

/// What one worker keeps from pass to pass.
struct WorkerState<'a> {
    reader: Box<dyn Reader + 'a>,
    chunk: Buffer,
    with_margin: Buffer,
}

/// A source, and the decoded chunks that the budget allows to keep.
pub struct Stream<'a> {
    source: &'a dyn Source,
    workers: &'a Workers<'a>,
    budget: Budget,
    states: Vec<WorkerState<'a>>,
    /// Whether a second pass is expected, and worth caching for.
    wants_cache: bool,
    cache_bytes: usize,
    /// One for each worker of the first pass.
    caches: Vec<ChunkCache>,
    /// One for each chunk, once the first pass is done.
    locations: Vec<Location>,
    counts: PixelCounts,
}

impl<'a> Stream<'a> {
    /// `held` bytes of the budget are the job's own throughout. Call [`Self::make_room`] before the first pass.
    pub fn new(source: &'a dyn Source, resources: &'a Resources<'a>, held: usize, rereads: bool) -> Self {
        Self {
            source,
            workers: &resources.workers,
            budget: Budget { bytes: resources.memory, held, threads: resources.workers.threads() },
            states: Vec::new(),
            wants_cache: rereads && !source.layout().cheap,
            cache_bytes: 0,
            caches: Vec::new(),
            locations: Vec::new(),
            counts: PixelCounts::default(),
        }
    }

    /// Caches the chunks of the first pass after all.
    pub fn expect_rereading(&mut self) {
        self.wants_cache = !self.layout().cheap;
    }

    /// Fits the workers and the cache around what the coming passes need, or refuses if even one worker is too many.
    pub fn make_room(&mut self, needs: Needs) -> Result<()> {
        let plan = self.budget.plan(self.layout(), needs)?;
        let source = self.source;
        self.states.resize_with(plan.workers, || WorkerState {
            reader: source.reader(),
            chunk: Buffer::default(),
            with_margin: Buffer::default(),
        });
        self.cache_bytes = if self.wants_cache { plan.cache_bytes } else { 0 };
        cache::trim(&mut self.caches, self.cache_bytes);
        Ok(())
    }

    /// Frees the cached chunks and the workers' buffers.
    pub fn release(&mut self) {
        self.caches.clear();
        self.states.clear();
    }

    pub fn layout(&self) -> &'a Layout {
        self.source.layout()
    }

    /// What the first pass counted.
    pub fn counts(&self) -> &PixelCounts {
        &self.counts
    }

    /// Gives every chunk to `work`, with a state from `start` for each worker, and merges the results in a fixed order.
    pub fn pass<S: Send, R: Send + Default>(
        &mut self,
        stage: &str,
        start: impl Fn() -> S,
        work: impl Fn(&mut S, &Chunk) -> Result<R> + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<R> {
        self.pass_with_margin(stage, Margin::NONE, start, |state, chunk, _| work(state, chunk), merge)
    }

    /// As [`Self::pass`], with each chunk grown by a margin. `work` is also told the window without it.
    pub fn pass_with_margin<S: Send, R: Send + Default>(
        &mut self,
        stage: &str,
        margin: Margin,
        start: impl Fn() -> S,
        work: impl Fn(&mut S, &Chunk, Window) -> Result<R> + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<R> {
        if self.locations.is_empty() {
            if margin == Margin::NONE {
                return self.first_pass(stage, start, |state, chunk| work(state, chunk, chunk.window), merge);
            }
            self.first_pass("Reading", || (), |(), _| Ok(()), |(), ()| ())?;
        }
        let layout = self.layout();
        let watcher = self.workers.watcher;
        watcher.begin(stage, layout.tiling.count() as u64);
        let store = Store { layout, caches: &self.caches, locations: &self.locations };
        let mut states: Vec<_> = self.states.iter_mut().map(|worker| (worker, start())).collect();
        let task = |(worker, state): &mut (&mut WorkerState, S), index| {
            let core = layout.tiling.window(index);
            let window = core.grown(margin.before, margin.after, layout.tiling.image);
            let chunk = if window == core || matches!(store.locations[index], Location::Empty) {
                store.chunk(index, &mut *worker.reader, &mut worker.chunk)?
            } else if layout.cheap {
                store.read(window, &mut *worker.reader, &mut worker.chunk)?
            } else {
                store.assemble(window, worker)?
            };
            let result = work(state, &chunk, core);
            watcher.advance();
            result
        };
        Ok(self.workers.reduce(&mut states, layout.tiling.count(), task, merge)?.unwrap_or_default())
    }

    /// Reads every chunk from the source, counts its pixels, and caches it while there is room.
    fn first_pass<S: Send, R: Send + Default>(
        &mut self,
        stage: &str,
        start: impl Fn() -> S,
        work: impl Fn(&mut S, &Chunk) -> Result<R> + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<R> {
        let Layout { tiling, format, .. } = self.layout();
        let watcher = self.workers.watcher;
        watcher.begin(stage, tiling.count() as u64);
        let (width, height) = tiling.largest();
        let source_bytes = format.bytes(width * height).saturating_mul(tiling.count());
        let allowance = Allowance::new(self.cache_bytes, self.states.len(), source_bytes);
        self.caches = self.states.iter().map(|_| ChunkCache::default()).collect();

        let workers = self.states.iter_mut().zip(&mut self.caches).enumerate();
        let mut states: Vec<_> = workers.map(|(number, (worker, cache))| (number, worker, cache, start())).collect();
        let task = |(number, worker, cache, state): &mut (usize, &mut WorkerState, &mut ChunkCache, S), index| {
            let window = tiling.window(index);
            let bytes = format.bytes(window.pixels());
            let room = cache.room(bytes, &allowance);
            let is_cached = room.is_some();
            let storage = room.unwrap_or_else(|| worker.chunk.sized(bytes));
            let counts = worker.reader.read(&mut format.lay_out(window, storage))?;
            let result = work(state, &format.view(window, storage))?;
            let location = match (counts.used, is_cached) {
                (0, _) => Location::Empty,
                (_, true) => cache.keep(*number, bytes),
                (_, false) => Location::Source,
            };
            watcher.advance();
            Ok(FirstPass { result, counts, locations: vec![location] })
        };
        let merge_parts = |a: FirstPass<R>, b: FirstPass<R>| FirstPass {
            result: merge(a.result, b.result),
            counts: a.counts.merge(b.counts),
            locations: joined(a.locations, b.locations),
        };
        let whole = self.workers.reduce(&mut states, tiling.count(), task, merge_parts)?.unwrap_or_default();
        self.counts = whole.counts;
        self.locations = whole.locations;
        Ok(whole.result)
    }
}

/// What the first pass has of some chunks.
#[derive(Default)]
struct FirstPass<R> {
    result: R,
    counts: PixelCounts,
    locations: Vec<Location>,
}

/// The chunks as the first pass left them.
struct Store<'a> {
    layout: &'a Layout,
    caches: &'a [ChunkCache],
    locations: &'a [Location],
}

impl Store<'_> {
    fn read<'b>(&self, window: Window, reader: &mut dyn Reader, buffer: &'b mut Buffer) -> Result<Chunk<'b>> {
        let format = &self.layout.format;
        reader.read(&mut format.lay_out_in(window, buffer))?;
        Ok(format.view(window, buffer.bytes()))
    }

    fn chunk<'b>(&'b self, index: usize, reader: &mut dyn Reader, buffer: &'b mut Buffer) -> Result<Chunk<'b>> {
        let window = self.layout.tiling.window(index);
        let cached = match self.locations[index] {
            Location::Empty => return Ok(Chunk::empty(window)),
            Location::Source => None,
            Location::Cached { worker, block, offset } => {
                self.caches.get(worker).and_then(|cache| cache.get(block, offset))
            }
        };
        match cached {
            Some(storage) => Ok(self.layout.format.view(window, storage)),
            None => self.read(window, reader, buffer),
        }
    }

    /// A window put together from the chunks that it touches.
    fn assemble<'b>(&self, window: Window, worker: &'b mut WorkerState) -> Result<Chunk<'b>> {
        let format = &self.layout.format;
        let mut whole = format.lay_out_in(window, &mut worker.with_margin);
        whole.valid.fill(0);
        for index in self.layout.tiling.touching(window) {
            let part = self.chunk(index, &mut *worker.reader, &mut worker.chunk)?;
            if part.valid_count > 0 {
                part.window.copy(part.valid, window, whole.valid, 1);
                for (from, into) in part.planes.iter().zip(&mut whole.planes) {
                    part.window.copy(from.bytes, window, into, from.sample_type.size());
                }
            }
        }
        Ok(format.view(window, worker.with_margin.bytes()))
    }
}
