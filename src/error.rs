//! What can go wrong. An error names the file, what was found and the option that helps.

use std::fmt::{self, Display};

use crate::message::{Message, message};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job did not finish.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other or the input.
    Usage(Message),
    /// An option was given that would do nothing.
    NotApplicable {
        /// Its name.
        option: &'static str,
        /// The command, or the kind of input, that has no use for it.
        to: String,
    },
    /// An option has a value that it cannot take.
    InvalidValue {
        /// Its name.
        option: &'static str,
        /// What it takes.
        expected: String,
    },
    /// The input was read, but cannot be analysed.
    Data(Message),
    /// A file is damaged, or of a kind that cannot be used.
    File {
        /// The file, as the user named it.
        file: String,
        /// What is wrong with it.
        cause: Message,
    },
    /// The operating system refused to read or write.
    Io {
        /// The file or folder.
        file: String,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// The output folder holds a file that the job may not replace.
    InTheWay {
        /// The file that would be replaced.
        file: String,
        /// Why it may not be.
        cause: Message,
    },
    /// The smallest step of the job does not fit the memory budget.
    Memory {
        /// Bytes that the smallest step takes.
        needed: usize,
        /// Bytes allowed.
        budget: usize,
    },
    /// The [`Watcher`](crate::Watcher) asked to stop.
    Interrupted,
}

impl Error {
    /// The error in words, for an interface to spell its options in.
    pub fn message(&self) -> Message {
        match self {
            Self::Usage(message) | Self::Data(message) => message.clone(),
            Self::NotApplicable { option, to } => Message::option(option, None).and(format!(" does not apply to {to}")),
            Self::InvalidValue { option, expected } => Message::option(option, None).and(format!(" takes {expected}")),
            Self::File { file, cause } => message!("{file}: ").and(cause.clone()),
            Self::Io { file, cause } => message!("{file}: {cause}"),
            Self::InTheWay { file, cause } => message!("{file} is in the way: ").and(cause.clone()),
            Self::Memory { needed, budget } => {
                let needed = needed.div_ceil(1 << 20);
                let budget = budget >> 20;
                message!(
                    "this job needs at least {needed} MiB, but may use only {budget} MiB; run it with "
                    [memory = format!("{needed}M")] " or more"
                )
            }
            Self::Interrupted => "interrupted".into(),
        }
    }

    /// Whether the call was wrong, and not the input or the machine.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_) | Self::NotApplicable { .. } | Self::InvalidValue { .. })
    }

    pub(crate) fn file(file: impl Display, cause: impl Into<Message>) -> Self {
        Self::File { file: file.to_string(), cause: cause.into() }
    }

    /// For `map_err`: attaches the file to a system error.
    pub(crate) fn io(file: impl Display) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { file: file.to_string(), cause }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.message().fmt(formatter)
    }
}

impl std::error::Error for Error {}

/// Returns early with an [`Error::Data`] or, after `usage:`, an [`Error::Usage`]. It takes what `message!` does.
macro_rules! refuse {
    (usage: $($words:tt)+) => { return Err($crate::Error::Usage($crate::message::message!($($words)+))) };
    ($($words:tt)+) => { return Err($crate::Error::Data($crate::message::message!($($words)+))) };
}
pub(crate) use refuse;
