//! Undoing TIFF's predictors, one row at a time.

use std::num::Wrapping;
use std::ops::Add;

use bytemuck::Pod;

use super::vectorised;

/// Predictor 2: each sample was stored as its difference from the one `stride` samples earlier.
pub fn undo_differences(row: &mut [u8], sample_size: usize, stride: usize) {
    let summed = if stride == 1 { running_sum(row, sample_size) } else { 0 };
    match sample_size {
        1 => add_earlier::<Wrapping<u8>>(row, stride, summed),
        2 => add_earlier::<Wrapping<u16>>(row, stride, summed),
        4 => add_earlier::<Wrapping<u32>>(row, stride, summed),
        _ => add_earlier::<Wrapping<u64>>(row, stride, summed),
    }
}

/// Pixels of this many samples are added a vector at a time, and narrower ones a channel at a time.
const WIDE_PIXEL: usize = 16;

/// The first `summed` samples are already done.
fn add_earlier<T: Pod + Add<Output = T>>(row: &mut [u8], stride: usize, summed: usize) {
    let row: &mut [T] = &mut bytemuck::cast_slice_mut(row)[summed.saturating_sub(1)..];
    if row.len() <= stride {
        return;
    }
    if stride < WIDE_PIXEL {
        for channel in 0..stride {
            let mut sum = row[channel];
            for sample in row[channel + stride..].iter_mut().step_by(stride) {
                sum = sum + *sample;
                *sample = sum;
            }
        }
        return;
    }
    vectorised!({
        for start in (stride..row.len()).step_by(stride) {
            let (earlier, pixel) = row[start - stride..].split_at_mut(stride);
            pixel.iter_mut().zip(earlier).for_each(|(sample, earlier)| *sample = *sample + *earlier);
        }
    })
}

/// Turns the start of a row of bytes or shorts into running sums, and returns how many samples that covered.
#[cfg(target_arch = "x86_64")]
fn running_sum(row: &mut [u8], sample_size: usize) -> usize {
    use std::arch::x86_64::*;

    /// Adds each vector to itself shifted by 1, 2, 4 and 8 bytes, and carries its last sum into the next.
    #[target_feature(enable = "sse2")]
    fn run<const BYTES: bool>(vectors: &mut [[u8; 16]]) {
        let add = |a, b| if BYTES { _mm_add_epi8(a, b) } else { _mm_add_epi16(a, b) };
        let mut carry = _mm_setzero_si128();
        for vector in vectors {
            let mut sums: __m128i = bytemuck::cast(*vector);
            if BYTES {
                sums = add(sums, _mm_slli_si128::<1>(sums));
            }
            sums = add(sums, _mm_slli_si128::<2>(sums));
            sums = add(sums, _mm_slli_si128::<4>(sums));
            sums = add(sums, _mm_slli_si128::<8>(sums));
            *vector = bytemuck::cast(add(sums, carry));
            let last = _mm_shufflehi_epi16::<0xFF>(if BYTES { _mm_unpackhi_epi8(sums, sums) } else { sums });
            carry = add(carry, _mm_unpackhi_epi64(last, last));
        }
    }

    /// Sums within each group of four, then carries the groups' totals along.
    #[target_feature(enable = "avx512bw")]
    fn run_wide_shorts(vectors: &mut [[u8; 64]]) {
        let zero = _mm512_setzero_si512();
        let mut carry = zero;
        for vector in vectors {
            let mut sums: __m512i = bytemuck::cast(*vector);
            sums = _mm512_add_epi16(sums, _mm512_slli_epi64::<16>(sums));
            sums = _mm512_add_epi16(sums, _mm512_slli_epi64::<32>(sums));
            let mut totals = _mm512_shufflehi_epi16::<0xFF>(_mm512_shufflelo_epi16::<0xFF>(sums));
            totals = _mm512_add_epi16(totals, _mm512_alignr_epi64::<7>(totals, zero));
            totals = _mm512_add_epi16(totals, _mm512_alignr_epi64::<6>(totals, zero));
            totals = _mm512_add_epi16(totals, _mm512_alignr_epi64::<4>(totals, zero));
            sums = _mm512_add_epi16(sums, _mm512_alignr_epi64::<7>(totals, zero));
            *vector = bytemuck::cast(_mm512_add_epi16(sums, carry));
            carry = _mm512_add_epi16(carry, _mm512_permutexvar_epi64(_mm512_set1_epi64(7), totals));
        }
    }

    if sample_size == 2 && matches!(super::arch(), pulp::Arch::V4(_)) {
        let vectors = row.as_chunks_mut::<64>().0;
        // SAFETY: `V4` stands for a processor with AVX-512BW.
        unsafe { run_wide_shorts(vectors) };
        return vectors.len() * 32;
    }
    let vectors = row.as_chunks_mut::<16>().0;
    match sample_size {
        // SAFETY: every x86-64 processor has SSE2.
        1 => unsafe { run::<true>(vectors) },
        // SAFETY: as above.
        2 => unsafe { run::<false>(vectors) },
        _ => return 0,
    }
    vectors.len() * 16 / sample_size
}

#[cfg(not(target_arch = "x86_64"))]
fn running_sum(_: &mut [u8], _: usize) -> usize {
    0
}

/// Predictor 3: the row holds differences of bytes, with all the most significant bytes first.
pub fn undo_float_differences(row: &mut [u8], sample_size: usize, stride: usize, spare: &mut Vec<u8>) {
    undo_differences(row, 1, stride);
    spare.clear();
    spare.extend_from_slice(row);
    macro_rules! gather {
        ($type:ty) => {{
            let samples: &mut [$type] = bytemuck::cast_slice_mut(row);
            for bytes in spare.chunks_exact(samples.len()) {
                samples.iter_mut().zip(bytes).for_each(|(sample, &byte)| *sample = *sample << 8 | <$type>::from(byte));
            }
        }};
    }
    vectorised!({ if sample_size == 4 { gather!(u32) } else { gather!(u64) } })
}
