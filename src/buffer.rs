//! Reusable memory that vector loads can rely on.

use bytemuck::Pod;

/// The width of a cache line and of the widest vector, in bytes.
pub const ALIGNMENT: usize = 64;

/// Aligned scratch memory that only grows. It holds zeros after it has grown.
#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    /// Room for `bytes`, or for nothing if the system refuses that much.
    pub fn if_available(bytes: usize) -> Self {
        Self(crate::kernel::zeroed(bytes + ALIGNMENT).unwrap_or_default())
    }

    #[inline]
    pub fn sized<T: Pod>(&mut self, length: usize) -> &mut [T] {
        let bytes = length * size_of::<T>();
        if self.0.len() < bytes + ALIGNMENT {
            self.grow(bytes + ALIGNMENT);
        }
        bytemuck::cast_slice_mut(&mut self.bytes_mut()[..bytes])
    }

    #[cold]
    fn grow(&mut self, bytes: usize) {
        self.0 = Vec::new(); // frees the old memory before the new is taken
        self.0 = crate::kernel::zeroed(bytes).unwrap_or_else(|| vec![0; bytes]);
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.0.get(self.0.as_ptr().align_offset(ALIGNMENT)..).unwrap_or_default()
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let start = self.0.as_ptr().align_offset(ALIGNMENT);
        self.0.get_mut(start..).unwrap_or_default()
    }
}
