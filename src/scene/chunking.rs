//! Cutting a scene into chunks that follow its files' blocks, and sharing the blocks that do not fit them.

use super::align::Placement;
use super::input::{Input, PART_BYTES};
use crate::chunk::Format;
use crate::error::{Error, Result};
use crate::raster::{CacheLimit, Grid};
use crate::stream::{Layout, Resources};
use crate::window::{Tiling, Window};

/// A strip with more pixels than this is cut into several chunks.
const LARGEST_STRIP: usize = 1 << 20;

/// Depends on the files alone.
fn tiling(grid: &Grid, format: &Format, inputs: &[&mut Input]) -> Tiling {
    let wanted = format.chunk_pixels();
    let followed = |input: &Input| {
        let (Placement::Shifted(x, y), block) = (input.placement, input.pixels.block()?) else { return None };
        let is_strip = block.0 == input.pixels.raster.grid.width;
        let too_large = block.0 * block.1 > LARGEST_STRIP.min((32 << 20) / format.pixel_bytes());
        (!(is_strip && too_large)).then_some(if is_strip {
            ((grid.width, block.1), (0, y % block.1))
        } else {
            (block, (x % block.0, y % block.1))
        })
    };
    let weight = |blocks| {
        inputs
            .iter()
            .filter(|input| followed(input) == Some(blocks))
            .map(|input| input.pixels.format.pixel_bytes())
            .sum::<usize>()
    };
    let mut kinds: Vec<_> = inputs.iter().filter_map(|input| followed(input)).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let Some(((width, height), phase)) = kinds.into_iter().max_by_key(|&blocks| weight(blocks)) else {
        let shrink = inputs.iter().map(|input| input.step()[0] * input.step()[1]).fold(4.0, f64::max) / 4.0;
        let wanted = ((wanted as f64 / shrink) as usize).max(256);
        let is_tiled =
            |input: &&mut Input| input.pixels.block().is_some_and(|block| block.0 < input.pixels.raster.grid.width);
        let side = 1 << wanted.isqrt().ilog2();
        return if inputs.iter().any(is_tiled) {
            Tiling::new(grid.width, grid.height, (2 * side, side))
        } else {
            Tiling::runs(grid.width, grid.height, wanted)
        };
    };
    // Chunks that cannot be the output's tiles are written row by row, so those should be long.
    let as_tiles = phase == (0, 0) && width.is_multiple_of(16) && height.is_multiple_of(16);
    let long = if as_tiles { 1 } else { (2048 / width).min((16 << 20) / (width * height * format.pixel_bytes())) };
    let across = (wanted / (width * height)).max(long).clamp(1, (grid.width + phase.0).div_ceil(width));
    let down = (wanted / (across * width * height)).max(1);
    Tiling { phase, ..Tiling::new(grid.width, grid.height, (across * width, down * height)) }
}

/// Whether no block of an input is needed by two chunks.
fn nests(input: &Input, block: (usize, usize), chunks: Tiling) -> bool {
    let Placement::Shifted(x, y) = input.placement else { return false };
    let fits = |start: usize, length: usize, tile: usize, phase: usize, block: usize| {
        length + phase <= tile || tile.is_multiple_of(block) && (start + tile - phase).is_multiple_of(block)
    };
    fits(x, chunks.image.width, chunks.tile.0, chunks.phase.0, block.0)
        && fits(y, chunks.image.height, chunks.tile.1, chunks.phase.1, block.1)
}

/// How an input's decoded blocks would be kept.
struct Sharing {
    slabs: Tiling,
    slab_bytes: usize,
    /// Slabs with which nothing is decoded twice, and the fewest that will do.
    wanted: usize,
    fewest: usize,
}

impl Sharing {
    fn new(input: &Input, block: (usize, usize), chunks: Tiling, threads: usize) -> Self {
        let grid = &input.pixels.raster.grid;
        let rows = block.1 * ((1 << 16) / (block.0 * block.1)).max(1);
        let slabs = Tiling::new(grid.width, grid.height, (block.0, rows.min(grid.height)));
        let (width, height) = chunks.largest();
        let in_flight =
            Window::whole(chunks.image.width, (height * threads.div_ceil(chunks.across())).min(chunks.image.height));
        let needed = input.source_window(in_flight);
        let across = slabs.across().min(needed.width / block.0 + 2);
        let one_chunk = input.source_window(Window::whole(width, height));
        // A slab that serves a great many chunks must not be decoded for each of them.
        let fewest =
            if slabs.largest().0 * slabs.largest().1 > 8 * one_chunk.pixels() && block.0 * block.1 > LARGEST_STRIP {
                across + 1
            } else {
                1
            };
        Self {
            slab_bytes: input.pixels.format.pixel_bytes().saturating_mul(slabs.tile.0 * slabs.tile.1),
            wanted: (across * (needed.height / slabs.tile.1 + 2)).min(slabs.count()),
            fewest: fewest.min(slabs.count()),
            slabs,
        }
    }
}

/// Also tells each input whether to share its blocks.
pub fn plan(
    grid: &Grid,
    format: Format,
    inputs: &mut [&mut Input],
    resources: &Resources,
) -> Result<(Layout, CacheLimit)> {
    let (chunks, threads, allowance) =
        (tiling(grid, &format, inputs), resources.workers.threads(), resources.memory / 3);
    let whole_bytes =
        |input: &Input| input.pixels.format.pixel_bytes().saturating_mul(input.pixels.raster.grid.window().pixels());
    let sequential_bytes = inputs
        .iter()
        .filter(|input| input.pixels.is_sequential())
        .fold(0, |sum: usize, input| sum.saturating_add(whole_bytes(input)));
    // Files that only decode from their start are decoded whole, side by side, or else by one worker in order.
    let sequential = sequential_bytes > allowance;
    let sharing = |input: &Input| {
        let whole = (input.pixels.raster.grid.width, input.pixels.raster.grid.height);
        let block = if input.pixels.is_sequential() && !sequential {
            whole
        } else {
            input.pixels.block().filter(|&block| !nests(input, block, chunks))?
        };
        Some(Sharing::new(input, block, chunks, threads))
    };
    let sharings: Vec<Option<Sharing>> = inputs.iter().map(|input| sharing(input)).collect();
    let wanted: f64 = sharings.iter().flatten().map(|sharing| sharing.wanted as f64 * sharing.slab_bytes as f64).sum();
    let granted = (allowance as f64 / wanted).min(1.0);

    let chunk_pixels = chunks.largest().0 * chunks.largest().1;
    let (mut shared_bytes, mut decoding, mut masks, mut gdal_blocks) = (0usize, 0, 4 * chunk_pixels, 0);
    for (input, sharing) in inputs.iter_mut().zip(sharings) {
        let (block, own_chunk) = (input.pixels.block_bytes(), chunk_pixels * input.pixels.format.pixel_bytes());
        // A block is held both packed and decoded. What GDAL reads is copied once more.
        let mut working = block.saturating_mul(2).saturating_add(if input.pixels.uses_gdal() { own_chunk } else { 0 });
        if let Some(Sharing { slabs, slab_bytes, wanted, fewest }) = sharing {
            let capacity = ((wanted as f64 * granted) as usize).max(fewest);
            input.pixels.share(slabs, capacity);
            let once = if slabs.count() == 1 { std::mem::take(&mut working) } else { 0 };
            shared_bytes = shared_bytes.saturating_add(slab_bytes.saturating_mul(capacity)).saturating_add(once);
            working = working.saturating_add(if capacity < wanted { slab_bytes } else { 0 });
        }
        decoding = decoding.max(working.saturating_add(if input.is_resampled() { 4 * PART_BYTES } else { 0 }));
        masks += chunk_pixels * (input.pixels.format.bands() - input.slots.len());
        gdal_blocks = gdal_blocks.max(if input.pixels.uses_gdal() { block.max(own_chunk) } else { 0 });
    }
    let cache = gdal_blocks
        .saturating_mul(4 * threads)
        .max(16 << 20)
        .min(resources.memory / 8)
        .max(gdal_blocks.saturating_mul(2));
    shared_bytes = shared_bytes.saturating_add(if gdal_blocks > 0 { cache } else { 0 });
    if shared_bytes.saturating_add(decoding) > resources.memory {
        let needed = shared_bytes.saturating_add(decoding).min(usize::MAX / 2);
        return Err(Error::Memory { needed: needed + needed / 4 + (16 << 20), budget: resources.memory });
    }
    let cheap = inputs.iter().all(|input| input.pixels.is_cheap() && !input.is_resampled());
    Ok((
        Layout { tiling: chunks, format, cheap, sequential, shared_bytes, reader_bytes: decoding + masks },
        CacheLimit::new(cache),
    ))
}
