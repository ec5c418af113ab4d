//! Moving samples from any interleave into one plane per band.

use bytemuck::Pod;

use super::transpose::transpose;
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
        let are_neighbours = stride >= 8 && offsets.len() >= 8 && offsets.windows(2).all(|two| two[1] == two[0] + 1);
        // Every band is picked from one run of pixels while that run is in the first-level cache.
        let run = if stride == 1 { usize::MAX } else { ((16 << 10) / (stride * size_of::<T>()) / 32 * 32).max(32) };
        vectorised!({
            for y in common.rows() {
                let row = (y - self.window.y) * self.line_stride;
                let mut left = common.x;
                if are_neighbours && common.width > 0 {
                    let from = &samples[row + (left - self.window.x) * stride + offsets[0]..];
                    left += transpose(from, stride, common.width, planes, to.index(left, y));
                }
                for x in (left..common.columns().end).step_by(run) {
                    let length = run.min(common.columns().end - x);
                    let start = row + (x - self.window.x) * stride;
                    for (band, (offset, plane)) in offsets.iter().zip(planes.iter_mut()).enumerate() {
                        // The start of a far-away band's run would otherwise be waited for.
                        if let Some(next) = offsets.get(band + 1).filter(|next| next.abs_diff(*offset) > 1 << 16) {
                            super::prefetch(bytemuck::cast_slice(
                                &samples[start + next..][..length.min(2048 / size_of::<T>())],
                            ));
                        }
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
                            7 => pick(from, 7, into),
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
