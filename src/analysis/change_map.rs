//! From each pixel's statistic to a yes or a no.

use crate::kernel::vectorised;

/// How far the smoothing reaches, and so the margin that a chunk needs.
pub const RADIUS: usize = 3;
const SIGMA: f32 = 0.8;
/// The value of a pixel with no data.
pub const NO_DATA: u8 = 255;

/// Flags pixels whose sqrt(Z), smoothed over the valid pixels around, exceeds sqrt(`limit`).
///
/// Change comes in patches and noise does not, so smoothing lends weak change its neighbours' evidence. ReportData is
/// capped at `OVERWHELMING` times the limit, which is too little to carry across a straight edge: a stark change
/// is flagged on its own account, and casts no halo.
pub fn flag(statistic: &[f32], valid: &[u8], width: usize, limit: f64, map: &mut [u8]) {
    const OVERWHELMING: f32 = 2.5;
    let threshold = limit.sqrt() as f32;
    let cap = OVERWHELMING * threshold;
    // With 0 at invalid pixels, the weighted mean is above the threshold just where this sum is positive.
    let excess =
        statistic.iter().zip(valid).map(|(z, &valid)| if valid != 0 { z.sqrt().min(cap) - threshold } else { 0.0 });
    let excess: Vec<f32> = vectorised!({ excess.collect() });
    let taps: [f32; 2 * RADIUS + 1] =
        std::array::from_fn(|at| (-0.5 * ((at as f32 - RADIUS as f32) / SIGMA).powi(2)).exp());
    let mut column_sums = vec![0.0; width + 2 * RADIUS];
    vectorised!({
        for (y, out) in map.chunks_exact_mut(width).enumerate() {
            column_sums.fill(0.0);
            for (row, tap) in (y..).zip(taps).filter_map(|(row, tap)| Some((row.checked_sub(RADIUS)?, tap))) {
                let row = excess.get(row * width..(row + 1) * width).unwrap_or_default();
                column_sums[RADIUS..].iter_mut().zip(row).for_each(|(sum, value)| *sum += tap * value);
            }
            let pixels = column_sums.windows(taps.len()).zip(&statistic[y * width..]).zip(&valid[y * width..]);
            for (out, ((around, &own), &valid)) in out.iter_mut().zip(pixels) {
                let smoothed: f32 = around.iter().zip(taps).map(|(sum, tap)| sum * tap).sum();
                *out = if valid != 0 { u8::from((smoothed > 0.0) | (own >= cap * cap)) } else { NO_DATA };
            }
        }
    })
}
