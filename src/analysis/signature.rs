//! Short names for numbers, by which a result is recognised when it comes back as an input.

use xxhash_rust::xxh3::Xxh3;

/// Only the digits of a 32-bit float count, so that the same fit on another processor has the same signature.
fn of_values(values: impl IntoIterator<Item = f64>) -> String {
    let mut hash = Xxh3::new();
    for value in values {
        hash.update(&(value as f32).to_le_bytes());
    }
    format!("{:016x}", hash.digest())
}

/// Tells the score `weights * (x - centre)` from any other.
pub fn of_score(centre: &[f64], weights: &[f64]) -> String {
    of_values(centre.iter().chain(weights).copied())
}

/// Tells `n` observations from any others by each band's mean and variance, in whatever order the bands come.
pub fn of_observations(n: u64, mut bands: Vec<[f64; 2]>) -> String {
    bands.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    format!("{n}-{}", of_values(bands.into_flattened()))
}
