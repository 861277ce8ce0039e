//! How one search was spread over the ranks of a cluster.

use super::findings::Finding;
use super::json::Object;
use super::text::{line, names, wrap_list};
use crate::console::{FAINT, OPEN, counted};
use rendez_runtime::claims::is_safety;
use rendez_runtime::engine::RankLoad;
use rendez_runtime::ledger::Verdict;
use serde_json::json;

fn out_of_reach<'f>(findings: &'f [Finding<'f>]) -> Vec<&'f Finding<'f>> {
    findings.iter().filter(|finding| finding.verdict == Verdict::Unknown && !is_safety(&finding.claim.kind)).collect()
}

pub fn show(ranks: &[RankLoad], findings: &[Finding]) {
    if let Some(largest) = ranks.iter().map(|rank| rank.states).max() {
        let states = ranks.iter().map(|rank| rank.states).sum::<u64>().max(1) as f64;
        let percent = largest as f64 * 100.0 / states;
        let bytes = ranks.iter().map(|rank| rank.bytes_sent).sum::<u64>() as f64 / states;
        let count = counted(ranks.len(), "rank");
        line(
            FAINT,
            "cluster",
            &format!("{count}, the fullest with {percent:.1}% of the states; {bytes:.1} bytes sent for each state"),
        );
    }

    let open = out_of_reach(findings);
    if !open.is_empty() {
        line(OPEN, "note", "a partitioned search decides safety only; run without --mpi for");
        line(OPEN, "", &wrap_list(&names(&open), 11));
    }
}

pub fn add_to(run: &mut Object, ranks: &[RankLoad], findings: &[Finding]) {
    let load = |rank: &RankLoad| json!({"states": rank.states, "bytes_sent": rank.bytes_sent});
    run.insert("ranks".into(), ranks.iter().map(load).collect());
    run.insert(
        "beyond_partition".into(),
        out_of_reach(findings).iter().map(|finding| &finding.claim.name[..]).collect(),
    );
}
