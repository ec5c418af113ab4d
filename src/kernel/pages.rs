//! Large allocations.

use bytemuck::Pod;

/// Zeroed memory that costs nothing until it is touched. `None` if the system refuses it.
///
/// On Linux it asks for huge pages, which make the first touch several times cheaper.
pub fn zeroed<T: Pod>(length: usize) -> Option<Vec<T>> {
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut memory = bytemuck::try_zeroed_vec::<T>(length).ok()?;
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut memory);
        let aligned = bytes.as_ptr().align_offset(HUGE_PAGE);
        if let Some(pages) = bytes.get_mut(aligned..).filter(|pages| pages.len() >= HUGE_PAGE) {
            let length = pages.len() / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies inside the vector, and this advice does not change what it holds.
            let _ =
                unsafe { rustix::mm::madvise(pages.as_mut_ptr().cast(), length, rustix::mm::Advice::LinuxHugepage) };
        }
    }
    Some(memory)
}
