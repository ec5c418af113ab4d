//! A text file, read in spans as UTF-8.

use std::fmt::Display;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::error::{Error, Result};

enum Storage {
    File(File),
    /// A transposed copy, whose lines are the file's columns.
    Transposed(Vec<u8>),
}

pub struct Text {
    name: String,
    storage: Storage,
    encoding: &'static Encoding,
    /// The bytes after the byte-order mark.
    span: Range<u64>,
    pub has_mark: bool,
}

impl Text {
    pub fn open(path: &Path) -> Result<Self> {
        let (name, mut start) = (path.display().to_string(), [0; 4]);
        let file = File::open(path).map_err(Error::io(&name))?;
        let length = file.read_at(&mut start, 0).and_then(|_| file.metadata()).map_err(Error::io(&name))?.len();
        let (encoding, mark) = Encoding::for_bom(&start).unwrap_or((UTF_8, 0));
        Ok(Self { name, storage: Storage::File(file), encoding, span: mark as u64..length, has_mark: mark > 0 })
    }

    pub fn replaced(&self, transposed: Vec<u8>) -> Self {
        Self {
            name: self.name.clone(),
            span: 0..transposed.len() as u64,
            storage: Storage::Transposed(transposed),
            encoding: UTF_8,
            has_mark: self.has_mark,
        }
    }

    pub fn span(&self) -> Range<u64> {
        self.span.clone()
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding == UTF_8
    }

    pub fn length(&self) -> u64 {
        self.span.end
    }

    /// A span of the stored bytes, cut at the end of the file.
    pub fn utf8(&self, span: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; span.end.min(self.span.end).saturating_sub(span.start) as usize];
        match &self.storage {
            Storage::File(file) => file.read_exact_at(&mut bytes, span.start).map_err(Error::io(&self.name))?,
            Storage::Transposed(all) => {
                bytes.iter_mut().zip(&all[span.start as usize..]).for_each(|(out, byte)| *out = *byte)
            }
        }
        Ok(if self.encoding == UTF_8 {
            bytes
        } else {
            self.encoding.decode_without_bom_handling(&bytes).0.into_owned().into_bytes()
        })
    }

    /// How many stored bytes some text from [`Self::utf8`] came from.
    pub fn stored_length(&self, utf8: &[u8]) -> u64 {
        (if self.encoding == UTF_8 { utf8.len() } else { 2 * String::from_utf8_lossy(utf8).encode_utf16().count() })
            as u64
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::file(&self.name, cause.to_string())
    }

    /// An error on the line that follows the stored bytes up to `offset` and then `after`.
    pub fn error_at(&self, offset: u64, after: &[u8], cause: impl Display) -> Error {
        let breaks = |text: &[u8]| [b'\n', b'\r'].map(|end| memchr::memchr_iter(end, text).count());
        let spans = (self.span.start..offset).step_by(1 << 20).map(|start| start..offset.min(start + (1 << 20)));
        let [feeds, returns] = spans.filter_map(|span| self.utf8(span).ok()).fold(breaks(after), |sum, text| {
            let more = breaks(&text);
            [sum[0] + more[0], sum[1] + more[1]]
        });
        let unit = if matches!(self.storage, Storage::Transposed(_)) { "column" } else { "line" };
        self.error(format!("{unit} {}: {cause}", feeds.max(returns) + 1))
    }
}
