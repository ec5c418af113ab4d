//! What a job may use when the user does not say.

use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Machine {
    pub cores: usize,
    /// In bytes.
    pub budget: usize,
}

impl Machine {
    /// Finding out takes longer than a small job does, so an answer stands for a second.
    pub fn now() -> Self {
        static LAST: Mutex<Option<(Instant, Machine)>> = Mutex::new(None);
        let mut last = LAST.lock().expect("no panic under this lock");
        last.take_if(|last| last.0.elapsed() > Duration::from_secs(1));
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        last.get_or_insert_with(|| (Instant::now(), Self { cores: cores(), budget: default_memory() })).1
    }
}

/// A quarter of the available memory, cgroup limits included, and at most 2 GiB.
fn default_memory() -> usize {
    const MOST: u64 = 2 << 30;
    let Ok(mut system) = sysinfo::System::new() else { return MOST as usize / 4 };
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let refresh = sysinfo::ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[pid]), false, refresh);
        system.process(pid)?.cgroup_limits()
    });
    // A cgroup's page cache gives way when memory is asked for, so only its resident memory is taken.
    let groups = [own, system.cgroup_limits()].into_iter().flatten();
    let available =
        groups.map(|group| group.total_memory.saturating_sub(group.rss)).fold(system.available_memory(), u64::min);
    (available / 4).clamp(32 << 20, MOST) as usize
}
