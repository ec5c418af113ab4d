//! What a sample shows of how bands were digitised: their steps, their clipping, and flat areas.

use std::collections::HashMap;

use super::sample::Sample;
use crate::chunk::Chunk;
use crate::kernel::{self, Invalid};

const PIXELS: usize = 8192;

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

/// Whether `count` pixels of one value are too many to be chance, beside `usual` of another.
fn is_pile(count: usize, usual: usize, all: usize) -> bool {
    count >= 5 && count > 4 * usual && 1000 * count > all
}

impl Levels {
    pub fn of(sample: &Sample) -> Self {
        let sample = sample.thinned(PIXELS);
        let (chunk, all, mut levels) = (sample.chunk(), sample.places.len(), Self::default());
        for (plane, units) in chunk.planes.iter().zip(&sample.format.units) {
            let mut values: Vec<f64> = (0..all).map(|pixel| plane.at(pixel)).collect();
            values.sort_unstable_by(f64::total_cmp);
            let runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
            let gap = runs.windows(2).map(|two| two[1][0] - two[0][0]).reduce(f64::min);
            // A band of a few classes has no noise to speak of.
            levels.steps.push(gap.filter(|_| runs.len() > 8).unwrap_or(0.0) * units.scale.abs());
            let pile = |end: usize, next: usize| {
                (runs.len() > 8 && is_pile(runs[end].len(), runs[next].len(), all)).then(|| runs[end][0])
            };
            levels
                .clipped
                .push(Invalid::of([pile(0, 1), pile(runs.len().saturating_sub(1), runs.len().saturating_sub(2))]));
        }
        let mut counts: HashMap<Vec<u64>, usize> = HashMap::new();
        (0..all).for_each(|pixel| {
            *counts.entry(chunk.planes.iter().map(|plane| plane.at(pixel).to_bits()).collect()).or_default() += 1
        });
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable_by_key(|count| std::cmp::Reverse(count.1));
        if let [first, second, ..] = &counts[..] {
            levels.flat =
                is_pile(first.1, second.1, all).then(|| first.0.iter().map(|&bits| f64::from_bits(bits)).collect());
        }
        if 10 * levels.informative(&chunk, &mut Vec::new()).valid_count < all {
            (levels.clipped, levels.flat) = (Vec::new(), None);
        }
        levels
    }

    pub fn leaves_out_any(&self) -> bool {
        self.flat.is_some() || self.clipped.iter().any(|&ends| ends != Invalid::default())
    }

    /// The chunk without its clipped and flat pixels. They fit any line exactly, so a reweighting would close in on them.
    pub fn informative<'a>(&self, chunk: &Chunk<'a>, valid: &'a mut Vec<u8>) -> Chunk<'a> {
        chunk.valid.clone_into(valid);
        if chunk.valid_count > 0 && self.leaves_out_any() {
            let mut own = vec![0; valid.len()];
            for (plane, &ends) in chunk.planes.iter().zip(&self.clipped).filter(|band| *band.1 != Invalid::default()) {
                kernel::mark_valid(*plane, ends, &mut own);
                kernel::and(valid, &own);
            }
            if let Some(flat) = &self.flat {
                kernel::and(
                    valid,
                    &kernel::differs_from(chunk.planes.iter().copied().zip(flat.iter().copied()), own.len()),
                );
            }
        }
        Chunk { window: chunk.window, planes: chunk.planes.clone(), valid_count: kernel::count(valid), valid }
    }
}
