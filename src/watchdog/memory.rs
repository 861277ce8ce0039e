//! How much memory the process uses, and how much it may.

use sysinfo::{CGroupLimits, ProcessRefreshKind, ProcessesToUpdate};

pub fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// What the user asked for, or else this process's part of the free memory.
pub fn budget_bytes(requested: Option<u64>, processes: usize) -> usize {
    let wanted = requested.unwrap_or_else(|| free_bytes() / processes as u64);
    let possible = wanted.min(addressable_bytes());
    usize::try_from(possible).unwrap_or(usize::MAX)
}

/// What the machine and the cgroups leave, less a tenth as a margin.
fn free_bytes() -> u64 {
    let mut machine = sysinfo::System::new();
    machine.refresh_memory();
    let on_machine = match machine.available_memory() {
        // The system does not tell.
        0 => u64::MAX,
        bytes => bytes,
    };
    // In a container, the path of the process's own cgroup may not exist, and the root is then the container's.
    let cgroups = [own_cgroup(&mut machine), machine.cgroup_limits()];
    // A cgroup's own "free" leaves out the file cache, which it would give up.
    let in_cgroups = cgroups.into_iter().flatten().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    in_cgroups.fold(on_machine, u64::min) / 10 * 9
}

/// Its limit is the tightest of its own and those of the cgroups around it.
fn own_cgroup(machine: &mut sysinfo::System) -> Option<CGroupLimits> {
    let process = sysinfo::get_current_pid().ok()?;
    machine.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, ProcessRefreshKind::nothing());
    machine.process(process)?.cgroup_limits()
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
