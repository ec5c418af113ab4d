//! Running a job with the GIL released, Ctrl-C heard, and errors as ordinary exceptions.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pcimage::{Error, Options, Watcher};
use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

/// Option names, with their values as the command line spells them.
pub type Keywords = Vec<(String, Option<String>)>;

/// Only the thread that Python called can run its signal handlers. That thread is one of the workers.
struct Signals {
    caller: ThreadId,
    last_check: Mutex<Instant>,
    raised: OnceLock<PyErr>,
}

impl Watcher for Signals {
    fn should_stop(&self) -> bool {
        if thread::current().id() == self.caller {
            let mut last_check = self.last_check.lock().expect("only the caller takes this lock");
            if last_check.elapsed() > Duration::from_millis(50) {
                if let Err(raised) = Python::attach(|py| py.check_signals()) {
                    let _ = self.raised.set(raised);
                }
                *last_check = Instant::now();
            }
        }
        self.raised.get().is_some()
    }
}

pub fn run<T: Send>(
    py: Python,
    command: &str,
    keywords: &Keywords,
    job: impl FnOnce(Options) -> pcimage::Result<T> + Send,
) -> PyResult<T> {
    let signals = Arc::new(Signals {
        caller: thread::current().id(),
        last_check: Instant::now().into(),
        raised: OnceLock::new(),
    });
    let options = Options {
        watcher: Some(signals.clone()),
        ..pcimage::cli::options_from_keywords(command, keywords).map_err(exception)?
    };
    let outcome = py.detach(|| job(options));
    signals.raised.get().map_or_else(|| outcome.map_err(exception), |raised| Err(raised.clone_ref(py)))
}

/// Spells `--mask-clouds` as `mask_clouds`.
fn with_keywords(message: &str) -> String {
    let word = |word: &str| match word.trim_start_matches('\'').strip_prefix("--") {
        Some(option) if option.starts_with(|c: char| c.is_ascii_lowercase()) => {
            let (name, rest) =
                option.split_at(option.find(|c: char| !c.is_ascii_lowercase() && c != '-').unwrap_or(option.len()));
            format!("`{}`{}", name.replace('-', "_"), rest.trim_start_matches('\''))
        }
        _ => word.into(),
    };
    message.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

pub fn exception(error: Error) -> PyErr {
    let message = with_keywords(&error.to_string());
    match error {
        Error::Io { cause, .. } => std::io::Error::new(cause.kind(), message).into(),
        Error::File { .. } => PyOSError::new_err(message),
        Error::InTheWay { .. } => PyFileExistsError::new_err(message),
        Error::Memory { .. } => PyMemoryError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
