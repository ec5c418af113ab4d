//! What can go wrong, in words for the user.

use std::fmt::Display;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job did not finish. The text names the file, what was found and the option that helps.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other or the input.
    #[error("{0}")]
    Usage(String),
    /// The input was read, but cannot be analysed.
    #[error("{0}")]
    Data(String),
    /// A file is damaged, or of a kind that cannot be used.
    #[error("{file}: {cause}")]
    File {
        /// The file, as the user named it.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The operating system refused to read or write.
    #[error("{file}: {cause}")]
    Io {
        /// The file or folder.
        file: String,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// The output folder holds a file that the job may not replace.
    #[error("{file} is in the way: {cause}")]
    InTheWay {
        /// The file that would be replaced.
        file: String,
        /// Why it may not be.
        cause: String,
    },
    /// The smallest step of the job does not fit the memory budget.
    #[error("this job needs at least {0} MiB, but may use only {1} MiB; run it with --memory {0}M or more",
        .needed.div_ceil(1 << 20), .budget >> 20)]
    Memory {
        /// Bytes that the smallest step takes.
        needed: usize,
        /// Bytes allowed.
        budget: usize,
    },
    /// The [`Watcher`](crate::Watcher) asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn file(file: impl Display, cause: impl Display) -> Self {
        Self::File { file: file.to_string(), cause: cause.to_string() }
    }

    /// For `map_err`: attaches the file to a system error.
    pub(crate) fn io(file: impl Display) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { file: file.to_string(), cause }
    }
}

/// Returns early with an [`Error::Data`] or [`Error::Usage`].
macro_rules! refuse {
    (usage: $($text:tt)+) => { return Err($crate::Error::Usage(format!($($text)+))) };
    ($($text:tt)+) => { return Err($crate::Error::Data(format!($($text)+))) };
}
pub(crate) use refuse;
