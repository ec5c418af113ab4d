//! The command line: arguments, progress, printing and exit codes.

mod arguments;
mod commands;
mod help;
mod keywords;
mod progress;

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::Arc;

pub use arguments::options_of;
pub use keywords::options_from_keywords;

use self::progress::Terminal;
use crate::error::Error;

/// Runs `pcimage` with these arguments, the program's name first, and returns its exit status.
///
/// It takes over the process's signals, so it belongs in a `main`.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let mut request = match arguments::parse(arguments.into_iter().collect()) {
        Ok(request) => request,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let terminal = Arc::new(Terminal::new(request.quiet));
    request.options.watcher = Some(terminal.clone());
    let outcome = commands::run(&request);
    terminal.clear();
    match outcome.and_then(|shown| shown.print(&request).or_else(unless_pipe_closed)) {
        Ok(()) => 0,
        Err(error) => {
            let _ = writeln!(
                io::stderr(),
                "error: {}",
                error.message().spelled(flag_spelling).replace(char::is_control, " ")
            );
            terminal.die_of_signal();
            if error.is_usage() { 2 } else { 1 }
        }
    }
}

/// `--mask-clouds`, or `--memory 300M`.
pub(crate) fn flag_spelling(mention: &crate::Mention) -> String {
    let flag = format!("--{}", mention.name.replace('_', "-"));
    match &mention.value {
        Some(value) => format!("{flag} {value}"),
        None => flag,
    }
}

/// A reader such as `head` may leave early.
fn unless_pipe_closed(error: io::Error) -> crate::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(Error::io("standard output")(error)) }
}
