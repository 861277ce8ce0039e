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

fn free_bytes() -> u64 {
    let mut machine = sysinfo::System::new();
    machine.refresh_memory();
    // In a container, the path of the process's own cgroup may not exist, and the root is then the container's.
    let cgroups = [own_cgroup(&mut machine), machine.cgroup_limits()];
    bytes_left(machine.available_memory(), cgroups.into_iter().flatten())
}

/// What the machine and the cgroups leave, less a tenth as a margin. A system that does not tell has 0 `available`.
fn bytes_left(available: u64, cgroups: impl IntoIterator<Item = CGroupLimits>) -> u64 {
    let on_machine = if available == 0 { u64::MAX } else { available };
    // A cgroup's own "free" leaves out the file cache, which it would give up.
    let in_cgroups = cgroups.into_iter().map(|limits| limits.total_memory.saturating_sub(limits.rss));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_of_the_machine_and_the_cgroups_counts() {
        let cgroup = |total_memory, rss| CGroupLimits { total_memory, rss, ..CGroupLimits::default() };
        assert_eq!(bytes_left(8000, [cgroup(1200, 200), cgroup(5000, 200)]), 900);
        assert_eq!(bytes_left(100, [cgroup(1200, 200)]), 90);
        assert_eq!(bytes_left(0, [cgroup(1200, 200)]), 900);
    }

    #[test]
    fn a_system_that_does_not_tell_sets_no_limit() {
        assert!(bytes_left(0, []) > u64::MAX / 2);
    }
}
