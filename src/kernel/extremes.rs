//! Skimming samples for the few that lie at the ends of their range.

use std::ops::Range;

use super::vectorised;
use crate::number::Number;

/// Samples that are tested together. The caller looks through a block one by one, so it is short.
const BLOCK: usize = 256;

/// The next block from `start` on that has a valid sample at or beyond either limit. Samples in `ignored` do not count.
pub fn next_extreme_block<T: Number, const N: usize>(
    samples: &[T],
    valid: &[u8],
    start: usize,
    [low, high]: [T; 2],
    ignored: Option<[T; N]>,
) -> Option<Range<usize>> {
    let is_extreme = |sample: T, valid: u8| valid & u8::from((sample <= low) | (sample >= high));
    vectorised!({
        let (blocks, rest) = samples[start..].as_chunks::<BLOCK>();
        for (index, (block, valid)) in blocks.iter().zip(valid[start..].as_chunks::<BLOCK>().0).enumerate() {
            let mut found = 0;
            for at in 0..BLOCK {
                found |= is_extreme(block[at], valid[at]);
            }
            // Clipped values are in nearly every block. Only then is the longer test worth making.
            if let Some(ignored) = ignored.filter(|_| found != 0) {
                found = 0;
                for at in 0..BLOCK {
                    let is_new = ignored.iter().fold(true, |is_new, &known| is_new & (block[at] != known));
                    found |= is_extreme(block[at], valid[at]) & u8::from(is_new);
                }
            }
            if found != 0 {
                let first = start + index * BLOCK;
                return Some(first..first + BLOCK);
            }
        }
        (!rest.is_empty()).then(|| samples.len() - rest.len()..samples.len())
    })
}
