//! Moving samples from any interleave into one plane per band.

use bytemuck::Pod;

use super::vectorised;
use crate::window::Window;

/// A window of samples in memory, in any interleave. Strides and offsets count samples.
pub struct Strided<'a> {
    pub bytes: &'a [u8],
    pub sample_size: usize,
    pub window: Window,
    pub pixel_stride: usize,
    pub line_stride: usize,
}

impl Strided<'_> {
    /// Copies what lies inside `to` into its planes. `offsets` says where each plane's first sample is.
    pub fn scatter(&self, offsets: &[usize], to: Window, planes: &mut [&mut [u8]]) {
        match self.sample_size {
            1 => self.scatter_as::<u8>(offsets, to, planes),
            2 => self.scatter_as::<u16>(offsets, to, planes),
            4 => self.scatter_as::<u32>(offsets, to, planes),
            _ => self.scatter_as::<u64>(offsets, to, planes),
        }
    }

    fn scatter_as<T: Pod>(&self, offsets: &[usize], to: Window, planes: &mut [&mut [u8]]) {
        let (samples, common) = (bytemuck::cast_slice::<u8, T>(self.bytes), self.window.overlap(to));
        let stride = self.pixel_stride;
        // Every band is picked from one run of pixels while that run is in the first-level cache.
        let run = if stride == 1 { usize::MAX } else { ((24 << 10) / (stride * size_of::<T>()) / 32 * 32).max(32) };
        vectorised!({
            for y in common.rows() {
                for x in common.columns().step_by(run) {
                    let length = run.min(common.columns().end - x);
                    let start = (y - self.window.y) * self.line_stride + (x - self.window.x) * stride;
                    for (offset, plane) in offsets.iter().zip(planes.iter_mut()) {
                        let from = &samples[start + offset..][..(length - 1) * stride + 1];
                        let into = &mut bytemuck::cast_slice_mut(plane)[to.index(x, y)..][..length];
                        // A constant stride becomes vector shuffles.
                        match stride {
                            1 => into.copy_from_slice(from),
                            2 => pick(from, 2, into),
                            3 => pick(from, 3, into),
                            4 => pick(from, 4, into),
                            5 => pick(from, 5, into),
                            6 => pick(from, 6, into),
                            8 => pick(from, 8, into),
                            _ => pick(from, stride, into),
                        }
                    }
                }
            }
        })
    }
}

#[inline(always)]
fn pick<T: Copy>(from: &[T], stride: usize, into: &mut [T]) {
    assert!((into.len() - 1) * stride < from.len());
    for (index, out) in into.iter_mut().enumerate() {
        // SAFETY: the largest index was checked above.
        *out = unsafe { *from.get_unchecked(index * stride) };
    }
}

/// Reverses the bytes of every sample.
pub fn swap_bytes(bytes: &mut [u8], sample_size: usize) {
    vectorised!({
        match sample_size {
            2 => bytemuck::cast_slice_mut::<u8, u16>(bytes).iter_mut().for_each(|x| *x = x.swap_bytes()),
            4 => bytemuck::cast_slice_mut::<u8, u32>(bytes).iter_mut().for_each(|x| *x = x.swap_bytes()),
            8 => bytemuck::cast_slice_mut::<u8, u64>(bytes).iter_mut().for_each(|x| *x = x.swap_bytes()),
            _ => {}
        }
    })
}
