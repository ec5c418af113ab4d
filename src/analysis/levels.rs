//! What a sample shows of how bands were digitised: their steps, their clipping, and flat areas.

use super::sample::Sample;
use crate::chunk::{Chunk, Plane};
use crate::kernel::{self, Invalid};

/// The pixels that are looked at. They hold several of any pile that matters.
const PIXELS: usize = 8192;
/// A band with no more values than this holds classes. It has no noise to speak of, and its piles are its data.
const MOST_CLASSES: usize = 8;
/// Piles are left out only if this share of the pixels remains.
const LEAST_SHARE_LEFT: f64 = 0.1;

/// All in stored values, but for the steps.
#[derive(Default)]
pub struct Levels {
    /// The least gap between each band's values, in its units. It is next to nothing for a continuous band.
    pub steps: Vec<f64>,
    /// Each band's least and greatest value, where values pile up there.
    clipped: Vec<Invalid>,
    /// One value per band, where far more pixels are exactly that than anything else.
    pub flat: Option<Vec<f64>>,
}

/// Whether `count` pixels of one value, among `all`, are too many to be chance beside `usual` of another.
fn is_pile(count: usize, usual: usize, all: usize) -> bool {
    const FEWEST: usize = 5;
    const TIMES_THE_USUAL: usize = 4;
    const ONE_PIXEL_IN: usize = 1000;
    count >= FEWEST && count > TIMES_THE_USUAL * usual && ONE_PIXEL_IN * count > all
}

/// A band's step, and the ends of its range at which values pile up.
fn step_and_clipping(plane: Plane, pixels: usize) -> (f64, Invalid) {
    let mut values: Vec<f64> = (0..pixels).map(|pixel| plane.at(pixel)).collect();
    values.sort_unstable_by(f64::total_cmp);
    let runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
    if runs.len() <= MOST_CLASSES {
        return (0.0, Invalid::default());
    }
    let step = runs.windows(2).map(|two| two[1][0] - two[0][0]).fold(f64::INFINITY, f64::min);
    let pile = |end: usize, next: usize| is_pile(runs[end].len(), runs[next].len(), pixels).then(|| runs[end][0]);
    (step, Invalid::of([pile(0, 1), pile(runs.len() - 1, runs.len() - 2)]))
}

/// The commonest pixel, if it is a pile beside the next commonest.
fn flat_pixel(chunk: &Chunk) -> Option<Vec<f64>> {
    let spectrum = |pixel: usize| chunk.planes.iter().map(move |plane| plane.at(pixel));
    let mut pixels: Vec<usize> = (0..chunk.valid.len()).collect();
    pixels.sort_unstable_by(|&a, &b| spectrum(a).map(f64::to_bits).cmp(spectrum(b).map(f64::to_bits)));
    let mut runs: Vec<&[usize]> = pixels.chunk_by(|&a, &b| spectrum(a).eq(spectrum(b))).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let [first, second, ..] = runs[..] else { return None };
    is_pile(first.len(), second.len(), pixels.len()).then(|| spectrum(first[0]).collect())
}

/// For each pixel, 0 if it holds exactly the values `flat`, and otherwise 1.
pub fn differs_from(chunk: &Chunk, flat: &[f64]) -> Vec<u8> {
    kernel::differs_from(chunk.planes.iter().copied().zip(flat.iter().copied()), chunk.valid.len())
}

impl Levels {
    pub fn of(sample: &Sample) -> Self {
        let sample = sample.thinned(PIXELS);
        let chunk = sample.chunk();
        let mut levels = Self { flat: flat_pixel(&chunk), ..Self::default() };
        for (plane, units) in chunk.planes.iter().zip(&sample.format.units) {
            let (step, clipped) = step_and_clipping(*plane, sample.places.len());
            levels.steps.push(step * units.scale.abs());
            levels.clipped.push(clipped);
        }
        if (levels.informative(&sample).len() as f64) < LEAST_SHARE_LEFT * sample.places.len() as f64 {
            return Self { steps: levels.steps, ..Self::default() };
        }
        levels
    }

    /// The pixels that are neither clipped nor flat. Those fit any line exactly, so a search would close in on them.
    pub fn informative(&self, sample: &Sample) -> Vec<usize> {
        let chunk = sample.chunk();
        let mut informative = match &self.flat {
            Some(flat) => differs_from(&chunk, flat),
            None => chunk.valid.to_vec(),
        };
        let mut unclipped = vec![0; informative.len()];
        for (plane, &ends) in chunk.planes.iter().zip(&self.clipped) {
            kernel::mark_valid(*plane, ends, &mut unclipped);
            kernel::and(&mut informative, &unclipped);
        }
        (0..informative.len()).filter(|&pixel| informative[pixel] != 0).collect()
    }
}
