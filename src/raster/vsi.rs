//! The bytes of a file, whether it is on disk, in an archive or behind a URL.

use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::Address;
use super::call::{checked, take_list, with_error_handler};
use super::pool::Pool;
use crate::error::{Error, Result};

/// The files in an archive, at any depth.
pub fn list_archive(archive: &Address) -> Result<Vec<String>> {
    // SAFETY: the path is a C string, and the list is ours to free.
    let (names, messages) =
        with_error_handler(&[], || unsafe { take_list(gdal_sys::VSIReadDirRecursive(archive.c_path().as_ptr())) });
    if names.is_empty() || !messages.failures.is_empty() {
        return Err(archive.error("cannot be read as an archive; it is empty, damaged or not fully downloaded"));
    }
    Ok(names.into_iter().filter(|name| !name.ends_with('/')).collect())
}

struct VsiFile(*mut gdal_sys::VSILFILE);

// SAFETY: a VSI handle may be used from any thread, one at a time.
unsafe impl Send for VsiFile {}

impl Drop for VsiFile {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is closed only here.
        unsafe { gdal_sys::VSIFCloseL(self.0) };
    }
}

/// Reads at any offset, from any thread.
pub struct Bytes {
    pub address: Address,
    files: Pool<std::fs::File>,
    handles: Pool<VsiFile>,
}

impl Bytes {
    pub fn new(address: Address) -> Self {
        Self { address, files: Pool::default(), handles: Pool::default() }
    }

    fn with_handle<R>(&self, work: impl FnOnce(*mut gdal_sys::VSILFILE) -> Option<R>) -> Result<R> {
        let open = || {
            let handle = checked(|| {
                // SAFETY: both arguments are C strings.
                let handle = unsafe { gdal_sys::VSIFOpenL(self.address.c_path().as_ptr(), c"rb".as_ptr()) };
                (!handle.is_null()).then_some(handle)
            });
            handle.map(VsiFile).map_err(|cause| self.address.error(cause))
        };
        let what = if self.address.is_remote() {
            "the server failed to send a part of it"
        } else {
            "the file is truncated or damaged"
        };
        let short = |cause| self.address.error(format!("{what} ({cause})"));
        self.handles.with(open, |handle| checked(|| work(handle.0)).map_err(short))
    }

    pub fn length(&self) -> Result<u64> {
        match self.address.as_file() {
            Some(path) => Ok(path.metadata().map_err(Error::io(&self.address))?.len()),
            // SAFETY: the handle is open.
            None => self.with_handle(|file| unsafe {
                (gdal_sys::VSIFSeekL(file, 0, libc::SEEK_END) == 0).then(|| gdal_sys::VSIFTellL(file))
            }),
        }
    }

    /// Refuses a file that ends before its header says it does. GDAL would read some of those as zeros.
    pub fn require_length(&self, needed: u64) -> Result<()> {
        match self.length()? {
            length if length >= needed => Ok(()),
            length => Err(self
                .address
                .error(format!("the file is truncated: it has {length} bytes, and its header describes {needed}"))),
        }
    }

    /// Reads a range from its start on.
    pub fn stream(&self, range: Range<u64>) -> ByteStream<'_> {
        ByteStream { bytes: self, range }
    }

    pub fn read_vec(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.read(offset, &mut bytes)?;
        Ok(bytes)
    }

    pub fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        match self.address.as_file() {
            Some(path) => {
                let failed = |cause| Error::io(&self.address)(cause);
                self.files.with(
                    || std::fs::File::open(path).map_err(failed),
                    |file| file.read_exact_at(into, offset).map_err(failed),
                )
            }
            // SAFETY: the handle is open, and the buffer holds as many bytes as are asked for.
            None => self.with_handle(|file| unsafe {
                let read = gdal_sys::VSIFSeekL(file, offset, libc::SEEK_SET) == 0
                    && gdal_sys::VSIFReadL(into.as_mut_ptr().cast(), 1, into.len(), file) == into.len();
                read.then_some(())
            }),
        }
    }
}

/// What is still to be read of a range of a file.
pub struct ByteStream<'a> {
    bytes: &'a Bytes,
    range: Range<u64>,
}

impl std::io::Read for ByteStream<'_> {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        let length = (self.range.end - self.range.start).min(into.len() as u64) as usize;
        self.bytes.read(self.range.start, &mut into[..length]).map_err(std::io::Error::other)?;
        self.range.start += length as u64;
        Ok(length)
    }
}
