//! Telling from a sample of its values whether a band is a mask, a map of classes or a measurement.

use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::raster::{BandReader, Raster, ReadScratch};
use crate::window::{Tiling, Window};

/// How many blocks a first look takes, and a closer one if that found only zeros.
const LOOKS: [usize; 2] = [32, 1024];
const SAMPLES_PER_BLOCK: usize = 4096;

/// Steps of the golden ratio spread the blocks over rows and columns alike.
const GOLDEN_RATIO: f64 = 0.618_033_988_75;

/// What programs write for opaque, whatever the band's type.
const OPAQUE: [f64; 6] = [1.0, 255.0, 4095.0, 16383.0, 32767.0, 65535.0];

/// The common land-cover legends have fewer classes than this.
const MOST_CLASSES: usize = 40;

/// Legends start at 0, 1, 10 or 11. A coarse thermal band also has few values in patches, but far higher ones.
const HIGHEST_FIRST_CLASS: f64 = 11.0;

/// Classes lie in patches: at least this share of their pixels equal the next one. Small counts do not.
const LEAST_SHARE_IN_PATCHES: f64 = 0.8;

/// A larger block is too slow to decode on the mere chance that it holds classes.
const LARGEST_BLOCK_TO_TRY: usize = 4 << 20;

/// Whether a band that is tagged as alpha is one. It is not if most of its non-zero values are short of opaque.
pub fn is_alpha(raster: &Raster, band: usize, memory: usize) -> Result<bool> {
    let mut opaque = 0;
    let mut partial = 0;
    all_sampled(raster, band, memory, |value, _| {
        if OPAQUE.contains(&value) {
            opaque += 1;
        } else if value > 0.0 {
            partial += 1;
        }
        true
    })?;
    Ok(opaque >= partial)
}

/// Whether a band holds one opaque value, and nothing else but zeros. `None` if it holds only zeros.
pub fn is_binary(raster: &Raster, band: usize, memory: usize) -> Result<Option<bool>> {
    let mut opaque = None;
    let all_fit =
        all_sampled(raster, band, memory, |value, _| OPAQUE.contains(&value) && *opaque.get_or_insert(value) == value)?;
    Ok(if all_fit { opaque.map(|_| true) } else { Some(false) })
}

/// Whether a band holds a few whole numbers in patches. A measurement shows in the first block.
pub fn holds_classes(raster: &Raster, band: usize, memory: usize) -> Result<bool> {
    if raster.bands[band].sample_type.is_none() {
        return Ok(false);
    }
    let pixels = BandReader::new(raster, vec![band], Vec::new())?;
    if pixels.is_sequential() || pixels.block_bytes() > LARGEST_BLOCK_TO_TRY {
        return Ok(false);
    }
    let mut classes: Vec<f64> = Vec::new();
    let mut seen = 0.0;
    let mut in_patches = 0.0;
    let all_fit = all_sampled(raster, band, memory, |value, next| {
        if !classes.contains(&value) {
            classes.push(value);
        }
        seen += 1.0;
        in_patches += f64::from(value == next);
        value.fract() == 0.0 && (0.0..=255.0).contains(&value) && classes.len() <= MOST_CLASSES
    })?;
    let starts_low = classes.iter().any(|&class| class <= HIGHEST_FIRST_CLASS);
    Ok(all_fit && classes.len() > 1 && starts_low && in_patches >= LEAST_SHARE_IN_PATCHES * seen)
}

/// Whether a sample of the values that are neither zero nor missing all pass a test, which also sees the next pixel's.
fn all_sampled(raster: &Raster, band: usize, memory: usize, mut test: impl FnMut(f64, f64) -> bool) -> Result<bool> {
    let pixels = BandReader::new(raster, vec![band], Vec::new())?;
    if 2 * pixels.block_bytes() > memory {
        return Err(Error::Memory { needed: 3 * pixels.block_bytes(), budget: memory });
    }
    let no_data = raster.bands[band].no_data.filter(|value| !OPAQUE.contains(value));
    let mut scratch = ReadScratch::default();
    let mut buffer = Buffer::default();
    let mut found_one = false;
    for count in LOOKS {
        for window in spread_blocks(&pixels, count) {
            pixels.read(window, &mut pixels.format.lay_out_in(window, &mut buffer).planes, &mut scratch)?;
            let plane = pixels.format.planes(window, buffer.bytes())[0];
            // An odd step does not stay in one column of a block.
            for pixel in (0..window.pixels()).step_by((window.pixels() / SAMPLES_PER_BLOCK) | 1) {
                let value = plane.at(pixel);
                if value == 0.0 || value.is_nan() || Some(value) == no_data {
                    continue;
                }
                found_one = true;
                if !test(value, plane.at((pixel + 1) % window.pixels())) {
                    return Ok(false);
                }
            }
        }
        if found_one {
            break;
        }
    }
    Ok(true)
}

/// Up to `count` blocks from all over the image, in the order of the file.
fn spread_blocks(pixels: &BandReader, count: usize) -> Vec<Window> {
    const LONGEST_ROW: usize = 1 << 16;
    let grid = &pixels.raster.grid;
    let blocks = Tiling::new(grid.width, grid.height, pixels.block().unwrap_or((grid.width.min(LONGEST_ROW), 1)));
    let index_at = |step: usize| ((0.5 + step as f64 * GOLDEN_RATIO).fract() * blocks.count() as f64) as usize;
    let mut chosen: Vec<usize> = (0..count).map(index_at).collect();
    chosen.sort_unstable();
    chosen.dedup();
    chosen.into_iter().map(|index| blocks.window(index)).collect()
}
