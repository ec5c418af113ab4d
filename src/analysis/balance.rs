//! Thinning a sample, so that no one cover outweighs the rest of the ground.
//!
//! A calm sea or an even forest differs little between two dates, and there may be any amount of it. In a plain sample
//! it would set the noise that all other ground is judged by. Such cover crowds into a small part of the plane of the
//! first two principal components. So that plane is cut into cells, and the fullest cells are thinned.

use std::ops::RangeInclusive;

use super::pattern::scramble;

/// The cells are made smaller until the others hold this many times what the full ones keep. With larger cells the
/// thinning would leave little but rare ground, and much of that is change.
const REST_PER_FULL: usize = 2;
/// Fewer pixels than this tell too little about how full a cell is.
const FEWEST_IN_FULL_CELL: usize = 10;
/// How many sizes of cell are tried, each with half the area of the last. They end near 1/360 of a standard deviation.
const SIZES: i32 = 16;
/// Cells wrap around after this many each way, so that far outliers need no room of their own.
const CELLS_ACROSS: usize = 256;

/// Each pixel's cell, where those have sides of `size`.
fn cells(components: &[Vec<f64>], size: f64) -> Vec<usize> {
    let mut cells = vec![0; components[0].len()];
    for scores in components {
        for (cell, score) in cells.iter_mut().zip(scores) {
            // Counted from far away, so that the cast rounds down on both sides of the mean.
            let along = (score / size + f64::from(u32::MAX) + 0.5) as i64 as usize % CELLS_ACROSS;
            *cell = *cell * CELLS_ACROSS + along;
        }
    }
    cells
}

/// For each pixel, how many times too full its cell is, or else 1.
/// `components` are the scores of one date's first one or two principal components. The fullest `full_cells` are thinned.
pub fn crowding(components: &[Vec<f64>], full_cells: usize) -> Vec<f64> {
    let first = &components[0];
    let deviation = (first.iter().map(|score| score * score).sum::<f64>() / first.len() as f64).sqrt();
    let mut counts = vec![0usize; CELLS_ACROSS.pow(components.len() as u32)];
    let mut halvings = 0;
    loop {
        let cells = cells(components, 0.5 * deviation * 0.5f64.sqrt().powi(halvings));
        counts.fill(0);
        for &cell in &cells {
            counts[cell] += 1;
        }
        let mut fullest_first: Vec<usize> = counts.iter().copied().filter(|&count| count > 0).collect();
        fullest_first.sort_unstable_by(|a, b| b.cmp(a));
        let allowed = fullest_first[full_cells.min(fullest_first.len() / 2)];
        let rest: usize = fullest_first.iter().skip(full_cells).sum();
        halvings += 1;
        if halvings == SIZES || allowed >= FEWEST_IN_FULL_CELL && rest >= REST_PER_FULL * full_cells * allowed {
            return cells.iter().map(|&cell| (counts[cell] as f64 / allowed as f64).max(1.0)).collect();
        }
    }
}

/// Draws pixels, each with a chance of one in its greater [`crowding`] of the two dates. What is rare in only one date
/// is mostly change, and is not favoured. All chances are scaled as needed to draw a number within `count`.
pub fn draw(before: &[f64], after: &[f64], count: RangeInclusive<usize>) -> Vec<usize> {
    const TICKETS: usize = 1 << 30;
    let ticket = |pixel: usize| scramble(pixel, TICKETS) as f64 / TICKETS as f64 * before[pixel].max(after[pixel]);
    let tickets: Vec<f64> = (0..before.len()).map(ticket).collect();
    let winners = tickets.iter().filter(|&&ticket| ticket < 1.0).count();
    let drawn = winners.min(*count.end()).max(*count.start()).min(tickets.len());
    let last = *tickets.clone().select_nth_unstable_by(drawn - 1, f64::total_cmp).1;
    (0..tickets.len()).filter(|&pixel| tickets[pixel] <= last).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sea_of_any_size_becomes_a_small_part_of_the_sample() {
        for land in [30_000, 6000, 2000] {
            let spread = |pixel: usize, axis: usize| scramble(2 * pixel + axis, 1000) as f64 - 500.0;
            let score =
                |pixel, axis| if pixel < land { 3000.0 + spread(pixel, axis) } else { spread(pixel, axis) / 50.0 };
            let components = [0, 1].map(|axis| (0..60_000).map(|pixel| score(pixel, axis)).collect::<Vec<f64>>());
            let crowding = crowding(&components, 32);
            let drawn = draw(&crowding, &crowding, 100..=16_000);
            let sea = drawn.iter().filter(|&&pixel| pixel >= land).count();
            assert!(drawn.len() > 1000 && 10 * sea < drawn.len(), "{sea} of {}", drawn.len());
        }
    }
}
