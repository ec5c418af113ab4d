//! Progress bars, and stopping cleanly on a signal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::stream::Watcher;

pub struct Terminal {
    /// It draws only on a terminal.
    bar: ProgressBar,
    signal: Arc<AtomicUsize>,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        let (signal, stopping) = (Arc::<AtomicUsize>::default(), Arc::<AtomicBool>::default());
        // The first signal lets the job clean up, and a second ends it at once.
        for number in [SIGINT, SIGTERM] {
            let _ = flag::register_conditional_default(number, stopping.clone());
            let _ = flag::register(number, stopping.clone());
            let _ = flag::register_usize(number, signal.clone(), number as usize);
        }
        // With a handler, a write past the file size limit fails like any other, instead of killing the process.
        let _ = flag::register(SIGXFSZ, Arc::default());
        allow_many_open_files();

        let style =
            ProgressStyle::with_template("{msg:22} {bar:40} {percent:>3}%  {eta} left").expect("a valid template");
        Self { bar: if quiet { ProgressBar::hidden() } else { ProgressBar::new(1).with_style(style) }, signal }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Ends the process as the signal would have, if there was one, so that a shell's loop stops too.
    pub fn die_of_signal(&self) {
        if self.should_stop() {
            let _ = signal_hook::low_level::emulate_default_handler(self.signal.load(Ordering::Relaxed) as i32);
        }
    }
}

/// A scene of hundreds of band files is quicker to read if they can all stay open.
fn allow_many_open_files() {
    const WANTED: u64 = 4096;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let allowed = maximum.map_or(WANTED, |maximum| maximum.min(WANTED));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: current.map(|current| current.max(allowed)), maximum });
}

impl Watcher for Terminal {
    fn begin(&self, stage: &str, steps: u64) {
        self.bar.set_length(steps);
        self.bar.reset();
        self.bar.set_message(stage.to_owned());
    }

    fn advance(&self) {
        self.bar.inc(1);
    }

    fn should_stop(&self) -> bool {
        self.signal.load(Ordering::Relaxed) != 0
    }
}
