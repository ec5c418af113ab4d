//! Telling an alpha band from a fourth band that was tagged as one.

use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::raster::{Pixels, Raster, Scratch};
use crate::window::Tiling;

const BLOCKS: usize = 32;

/// What programs write for opaque, whatever the band's type.
const OPAQUE: [f64; 6] = [1.0, 255.0, 4095.0, 16383.0, 32767.0, 65535.0];

/// True unless most of the band's non-zero values are short of opaque.
pub fn is_mask(raster: &Raster, band: usize, memory: usize) -> Result<bool> {
    let pixels = Pixels::new(raster, vec![band], Vec::new())?;
    if 2 * pixels.block_bytes() > memory {
        return Err(Error::Memory { needed: 3 * pixels.block_bytes(), budget: memory });
    }
    let grid = &raster.grid;
    let blocks = Tiling::new(grid.width, grid.height, pixels.block().unwrap_or((grid.width.min(1 << 16), 1)));
    let (mut scratch, mut buffer) = (Scratch::default(), Buffer::default());
    // Steps of the golden ratio spread over rows and columns alike. If they find only zeros, look more closely.
    for count in [BLOCKS, BLOCKS * BLOCKS] {
        let mut chosen: Vec<usize> = (0..count)
            .map(|step| ((0.5 + step as f64 * 0.618_033_988_75).fract() * blocks.count() as f64) as usize)
            .collect();
        chosen.sort_unstable();
        chosen.dedup();
        let (mut opaque, mut partial) = (0, 0);
        for window in chosen.into_iter().map(|index| blocks.window(index)) {
            pixels.read(window, &mut pixels.format.lay_out_in(window, &mut buffer).planes, &mut scratch)?;
            let plane = pixels.format.planes(window, buffer.bytes())[0];
            let values = (0..window.pixels()).step_by((window.pixels() / 4096) | 1).map(|pixel| plane.at(pixel));
            values
                .filter(|&value| value > 0.0)
                .for_each(|value| *(if OPAQUE.contains(&value) { &mut opaque } else { &mut partial }) += 1);
        }
        if opaque + partial > 0 {
            return Ok(opaque >= partial);
        }
    }
    Ok(true)
}
