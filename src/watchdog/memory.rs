//! How much memory the process uses, and how much it may.

pub fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// What the user asked for, or else this process's part of the free memory.
pub fn budget_bytes(requested: Option<u64>, processes: usize) -> usize {
    let wanted = requested.unwrap_or_else(|| free_bytes() / processes as u64);
    let possible = wanted.min(addressable_bytes());
    usize::try_from(possible).unwrap_or(usize::MAX)
}

/// What the machine and its cgroup leave, less a tenth as a margin.
fn free_bytes() -> u64 {
    let mut machine = sysinfo::System::new();
    machine.refresh_memory();
    let on_machine = match machine.available_memory() {
        // The system does not tell.
        0 => u64::MAX,
        bytes => bytes,
    };
    // A cgroup's own "free" leaves out the file cache, which it would give up.
    let in_cgroup = machine.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    on_machine.min(in_cgroup) / 10 * 9
}

/// Vectors reserve more than they touch, so only a part of a limited address space can be filled.
#[cfg(unix)]
fn addressable_bytes() -> u64 {
    rlimit::Resource::AS.get().map_or(u64::MAX, |(soft_limit, _)| soft_limit / 4)
}

#[cfg(not(unix))]
fn addressable_bytes() -> u64 {
    u64::MAX
}
