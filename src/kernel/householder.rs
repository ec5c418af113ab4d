//! Folding more observations into a triangular factor.

use pulp::{Simd, WithSimd};

use super::{Rows, arch};

/// Updates the upper triangular R (square, row by row) so that R'R grows by the rows' dot products.
/// The rows are used up.
pub fn qr_update(rows: &mut Rows<f64>, triangle: &mut [f64]) {
    arch().dispatch(Reflections { rows, triangle });
}

struct Reflections<'a> {
    rows: &'a mut Rows<f64>,
    triangle: &'a mut [f64],
}

impl WithSimd for Reflections<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let size = self.rows.count();
        let stride = self.rows.stride() / S::F64_LANES;
        let length = self.rows.padded_length() / S::F64_LANES;
        let vectors: &mut [S::f64s] = bytemuck::cast_slice_mut(self.rows.all_mut());
        for (j, top) in self.triangle.chunks_exact_mut(size).enumerate() {
            let (pivot, later) = vectors[j * stride..].split_at_mut(stride);
            let pivot = &pivot[..length];
            let tail = dot(simd, pivot, pivot);
            if tail < f64::MIN_POSITIVE {
                continue;
            }
            // The reflector is (head, pivot). Its sign avoids cancellation.
            let norm = (top[j] * top[j] + tail).sqrt().copysign(top[j]);
            let head = top[j] + norm;
            top[j] = -norm;
            for (entry, row) in top[j + 1..].iter_mut().zip(later.chunks_exact_mut(stride)) {
                let along = (head * *entry + dot(simd, pivot, &row[..length])) / (norm * head);
                *entry -= along * head;
                let factor = simd.splat_f64s(-along);
                for (value, &pivot) in row.iter_mut().zip(pivot) {
                    *value = simd.mul_add_e_f64s(factor, pivot, *value);
                }
            }
        }
    }
}

/// Rows hold a multiple of four vectors.
#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[S::f64s], b: &[S::f64s]) -> f64 {
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
        for lane in 0..4 {
            sums[lane] = simd.mul_add_e_f64s(a[lane], b[lane], sums[lane]);
        }
    }
    simd.reduce_sum_f64s(simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3])))
}
