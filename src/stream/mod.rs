//! Passes over a source, in parallel and within a memory budget.

mod budget;
mod counts;
mod machine;
mod source;
mod workers;

pub use budget::Needs;
pub use counts::{PixelCounts, ValidMaskBuilder};
pub use machine::Machine;
pub use source::{Layout, MAX_BANDS, Reader, Source, Watcher};
pub use workers::{Workers, joined};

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

/// Where a chunk is found after the first pass.
#[derive(Clone, Copy)]
enum Place {
    Source,
    /// It has no valid pixel.
    Nowhere,
    Shelf {
        shelf: usize,
        offset: usize,
    },
}

/// What one worker keeps from pass to pass.
struct WorkerState<'a> {
    reader: Box<dyn Reader + 'a>,
    chunk: Buffer,
    with_margin: Buffer,
}

/// A source, and the decoded chunks that the budget allows to keep.
pub struct Stream<'a> {
    layout: &'a Layout,
    workers: &'a Workers<'a>,
    seats: Vec<WorkerState<'a>>,
    shelf_bytes: usize,
    /// One per worker, which decodes straight into it while there is room.
    shelves: Vec<Buffer>,
    places: Vec<Place>,
    counts: PixelCounts,
}

impl<'a> Stream<'a> {
    pub fn new(source: &'a dyn Source, resources: &'a Resources<'a>, needs: Needs) -> Result<Self> {
        let (layout, workers) = (source.layout(), &resources.workers);
        let plan = budget::Plan::new(layout, needs, workers.threads(), resources.memory)?;
        let seat =
            |_| WorkerState { reader: source.reader(), chunk: Buffer::default(), with_margin: Buffer::default() };
        Ok(Self {
            layout,
            workers,
            seats: (0..plan.workers).map(seat).collect(),
            shelf_bytes: plan.shelf_bytes,
            shelves: Vec::new(),
            places: Vec::new(),
            counts: PixelCounts::default(),
        })
    }

    pub fn layout(&self) -> &'a Layout {
        self.layout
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
        self.pass_with_margin(stage, (0, 0), start, |state, chunk, _| work(state, chunk), merge)
    }

    fn first_pass<S: Send, R: Send + Default>(
        &mut self,
        stage: &str,
        start: impl Fn() -> S,
        work: impl Fn(&mut S, &Chunk) -> Result<R> + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<R> {
        let (Layout { tiling, format, .. }, watcher) = (self.layout, self.workers.watcher);
        watcher.begin(stage, tiling.count() as u64);
        self.shelves = self.seats.iter().map(|_| Buffer::if_available(self.shelf_bytes)).collect();
        let shelves = self.shelves.iter_mut().map(Buffer::bytes_mut).enumerate();
        let mut seats: Vec<_> =
            self.seats.iter_mut().zip(shelves).map(|(seat, shelf)| (seat, shelf, 0, start())).collect();
        let outcome = self.workers.reduce(
            &mut seats,
            tiling.count(),
            |(seat, (shelf, room), filled, state), index| {
                let window = tiling.window(index);
                let bytes = format.bytes(window.pixels());
                let (storage, place) = match room.get_mut(*filled..*filled + bytes) {
                    Some(storage) => (storage, Place::Shelf { shelf: *shelf, offset: *filled }),
                    None => (seat.chunk.sized(bytes), Place::Source),
                };
                let counts = seat.reader.read(&mut format.lay_out(window, storage))?;
                let place = if counts.used == 0 { Place::Nowhere } else { place };
                if let Place::Shelf { .. } = place {
                    *filled += bytes;
                }
                let result = work(state, &format.view(window, storage))?;
                watcher.advance();
                Ok((result, counts, vec![place]))
            },
            |a, b| (merge(a.0, b.0), a.1.merge(b.1), joined(a.2, b.2)),
        );
        let result;
        (result, self.counts, self.places) = outcome?.unwrap_or_default();
        Ok(result)
    }

    /// Gives up the kept chunks.
    pub fn release(&mut self) {
        (self.shelves, self.places, self.shelf_bytes) = (Vec::new(), Vec::new(), 0);
    }

    /// As [`Self::pass`], with each chunk grown by `margin` pixels before and after. `work` is told the window proper.
    pub fn pass_with_margin<S: Send, R: Send + Default>(
        &mut self,
        stage: &str,
        margin: (usize, usize),
        start: impl Fn() -> S,
        work: impl Fn(&mut S, &Chunk, Window) -> Result<R> + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<R> {
        if self.places.is_empty() {
            if margin == (0, 0) {
                return self.first_pass(stage, start, |state, chunk| work(state, chunk, chunk.window), merge);
            }
            self.first_pass("Reading", || (), |(), _| Ok(()), |(), ()| ())?;
        }
        let (Layout { tiling, format, cheap, .. }, watcher) = (self.layout, self.workers.watcher);
        watcher.begin(stage, tiling.count() as u64);
        let store = Store { layout: self.layout, shelves: &self.shelves, places: &self.places };
        let mut seats: Vec<_> = self.seats.iter_mut().map(|seat| (seat, start())).collect();
        let task = |(seat, state): &mut (&mut WorkerState, S), index| {
            let core = tiling.window(index);
            let window = core.grown(margin.0, margin.1, tiling.image);
            let chunk = if window == core || matches!(store.places[index], Place::Nowhere) {
                store.chunk(index, &mut *seat.reader, &mut seat.chunk)?
            } else if *cheap {
                read(format, window, &mut *seat.reader, &mut seat.chunk)?
            } else {
                store.assemble(window, seat)?
            };
            let result = work(state, &chunk, core);
            watcher.advance();
            result
        };
        Ok(self.workers.reduce(&mut seats, tiling.count(), task, merge)?.unwrap_or_default())
    }
}

fn read<'b>(format: &Format, window: Window, reader: &mut dyn Reader, buffer: &'b mut Buffer) -> Result<Chunk<'b>> {
    reader.read(&mut format.lay_out_in(window, buffer))?;
    Ok(format.view(window, buffer.bytes()))
}

/// The chunks as the first pass left them.
struct Store<'a> {
    layout: &'a Layout,
    shelves: &'a [Buffer],
    places: &'a [Place],
}

impl Store<'_> {
    fn chunk<'b>(&'b self, index: usize, reader: &mut dyn Reader, buffer: &'b mut Buffer) -> Result<Chunk<'b>> {
        let (window, format) = (self.layout.tiling.window(index), &self.layout.format);
        match self.places[index] {
            Place::Source => read(format, window, reader, buffer),
            Place::Nowhere => Ok(Chunk::empty(window)),
            Place::Shelf { shelf, offset } => Ok(format.view(window, &self.shelves[shelf].bytes()[offset..])),
        }
    }

    /// A window put together from the chunks that it touches.
    fn assemble<'b>(&self, window: Window, seat: &'b mut WorkerState) -> Result<Chunk<'b>> {
        let format = &self.layout.format;
        let mut whole = format.lay_out_in(window, &mut seat.with_margin);
        whole.valid.fill(0);
        for index in self.layout.tiling.touching(window) {
            let part = self.chunk(index, &mut *seat.reader, &mut seat.chunk)?;
            if part.valid_count > 0 {
                part.window.copy(part.valid, window, whole.valid, 1);
                for (from, into) in part.planes.iter().zip(&mut whole.planes) {
                    part.window.copy(from.bytes, window, into, from.sample_type.size());
                }
            }
        }
        Ok(format.view(window, seat.with_margin.bytes()))
    }
}
