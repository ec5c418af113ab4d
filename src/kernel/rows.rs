//! A small bands x pixels matrix that stays in cache.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::buffer::{ALIGNMENT, Buffer};

/// Rows are padded with zeros to a multiple of this many samples, so kernels need no remainder loops.
const GRANULE: usize = 32;

/// Aligned rows of equal length. Rows that are never written hold zeros.
pub struct Rows<T> {
    buffer: Buffer,
    count: usize,
    capacity: usize,
    length: usize,
    sample: PhantomData<T>,
}

impl<T: Pod> Rows<T> {
    pub fn new(count: usize, capacity: usize) -> Self {
        let capacity = capacity.next_multiple_of(GRANULE);
        let mut rows = Self { buffer: Buffer::default(), count, capacity, length: 0, sample: PhantomData };
        rows.all_mut();
        rows
    }

    /// As long as fits the first-level cache, but long enough to outweigh the sums that end a product.
    pub fn in_cache(count: usize) -> Self {
        let bytes = ((32 << 10) / count.max(1)).clamp(2048, 8192);
        Self::new(count, bytes / size_of::<T>())
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn set_length(&mut self, length: usize) {
        assert!(length <= self.capacity);
        self.length = length;
        let (padding, stride) = (length..self.padded_length(), self.stride());
        if !padding.is_empty() {
            self.all_mut().chunks_exact_mut(stride).for_each(|row| row[padding.clone()].fill(T::zeroed()));
        }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[T] {
        &self.all()[index * self.stride()..][..self.length]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> &mut [T] {
        let (start, length) = (index * self.stride(), self.length);
        &mut self.all_mut()[start..][..length]
    }

    #[inline(always)]
    pub(super) fn padded_length(&self) -> usize {
        self.length.next_multiple_of(GRANULE)
    }

    /// The spare line keeps the rows out of each other's cache sets.
    #[inline(always)]
    pub(super) fn stride(&self) -> usize {
        self.capacity + ALIGNMENT / size_of::<T>()
    }

    #[inline(always)]
    pub(super) fn all(&self) -> &[T] {
        bytemuck::cast_slice(&self.buffer.bytes()[..self.count * self.stride() * size_of::<T>()])
    }

    #[inline(always)]
    pub(super) fn all_mut(&mut self) -> &mut [T] {
        self.buffer.sized(self.count * self.stride())
    }
}
