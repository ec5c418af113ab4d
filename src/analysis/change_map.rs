//! From each pixel's statistic Z to a yes or a no.

use crate::kernel::vectorised;

/// The values of a change map.
pub const UNCHANGED: u8 = 0;
pub const CHANGED: u8 = 1;
pub const NO_DATA: u8 = 255;

/// How far the smoothing reaches, and so the margin that a chunk needs.
pub const RADIUS: usize = 3;
/// The standard deviation of the smoothing, in pixels.
const SIGMA: f32 = 0.8;
/// No pixel lends its neighbours more than this many times the threshold. That is too little to carry across a
/// straight edge, so a stark change casts no halo. A pixel above it is flagged on its own account.
pub const OVERWHELMING: f64 = 2.0;

/// What a map is drawn by.
#[derive(Clone, Copy)]
pub struct Limits {
    /// For the smoothed Z.
    pub limit: f64,
    /// See [`OVERWHELMING`].
    pub overwhelming: f64,
}

/// Flags pixels whose sqrt(Z), smoothed over the valid pixels around, exceeds the root of the limit.
///
/// Change comes in patches and noise does not, so smoothing lends weak change its neighbours' evidence.
pub fn flag(statistic: &[f32], valid: &[u8], width: usize, limits: Limits, map: &mut [u8]) {
    let threshold = limits.limit.sqrt() as f32;
    let cap = limits.overwhelming as f32 * threshold;
    // With 0 at invalid pixels, the weighted mean is above the threshold just where the weighted sum is positive.
    let excess_of = |(z, &valid): (&f32, &u8)| if valid != 0 { z.sqrt().min(cap) - threshold } else { 0.0 };
    let excess: Vec<f32> = vectorised!({ statistic.iter().zip(valid).map(excess_of).collect() });
    let taps: [f32; 2 * RADIUS + 1] =
        std::array::from_fn(|at| (-0.5 * ((at as f32 - RADIUS as f32) / SIGMA).powi(2)).exp());
    let mut column_sums = vec![0.0; width + 2 * RADIUS];
    vectorised!({
        for (y, out) in map.chunks_exact_mut(width).enumerate() {
            column_sums.fill(0.0);
            for (offset, tap) in taps.into_iter().enumerate() {
                let Some(row) = (y + offset).checked_sub(RADIUS) else { continue };
                let row = excess.get(row * width..(row + 1) * width).unwrap_or_default();
                for (sum, value) in column_sums[RADIUS..].iter_mut().zip(row) {
                    *sum += tap * value;
                }
            }
            let pixels = column_sums.windows(taps.len()).zip(&statistic[y * width..]).zip(&valid[y * width..]);
            for (out, ((around, &own), &valid)) in out.iter_mut().zip(pixels) {
                let smoothed: f32 = around.iter().zip(taps).map(|(sum, tap)| sum * tap).sum();
                let is_changed = (smoothed > 0.0) | (own >= cap * cap);
                *out = if valid != 0 { u8::from(is_changed) } else { NO_DATA };
            }
        }
    })
}
