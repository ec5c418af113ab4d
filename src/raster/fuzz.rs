//! Seeded damage, for the tests of the parsers.

use rand::prelude::*;

const COPIES: usize = 2000;

/// Copies of a valid input with a few bytes changed, removed or cut off. A parser must not panic or hang on any.
pub fn damaged_copies(valid: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut random = StdRng::seed_from_u64(1);
    (0..COPIES).map(move |_| {
        let mut copy = valid.to_vec();
        for _ in 0..random.random_range(1..5) {
            let at = random.random_range(0..copy.len());
            match random.random_range(0..8) {
                0 => copy.truncate(at + 1),
                1 if copy.len() > 1 => _ = copy.remove(at),
                2 => copy[at..].iter_mut().take(8).for_each(|byte| *byte = 0xFF),
                3 => copy[at] = 0,
                4 => copy[at] = *valid.choose(&mut random).unwrap(),
                _ => copy[at] = random.random(),
            }
        }
        copy
    })
}
