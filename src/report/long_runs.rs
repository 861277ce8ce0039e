//! What checkpoints and a cluster add to the report of a run.

use super::findings::Finding;
use super::json::Object;
use super::text::{line, names, wrap_list};
use crate::checkpoint::History;
use crate::console::{FAINT, OPEN, counted, inert};
use rendez_runtime::engine::{RankLoad, is_provable_in_parts};
use rendez_runtime::verify::Verdict;
use serde_json::json;

impl History {
    pub fn show(&self) {
        match self.resumed {
            Some(resumed) if resumed.was_finished => line(FAINT, "resumed", "this run was finished already"),
            Some(resumed) => line(FAINT, "resumed", &format!("at {}", counted(resumed.states, "state"))),
            None => {}
        }
        if let Some(folder) = &self.saved_in {
            let folder = inert(&folder.display().to_string());
            line(OPEN, "saved", &format!("--resume {} goes on", shlex::try_quote(&folder).unwrap_or_default()));
        }
    }

    pub fn add_to(&self, run: &mut Object) {
        run.extend(
            self.resumed.map(|at| ("resumed".into(), json!({"states": at.states, "finished": at.was_finished}))),
        );
        run.extend(self.saved_in.as_ref().map(|folder| ("checkpoint".into(), folder.display().to_string().into())));
    }
}

/// How one search was spread over the ranks.
pub struct Partition(pub Vec<RankLoad>);

fn out_of_reach<'f>(findings: &'f [Finding<'f>]) -> Vec<&'f Finding<'f>> {
    findings.iter().filter(|one| one.verdict == Verdict::Unknown && !is_provable_in_parts(&one.claim.kind)).collect()
}

impl Partition {
    pub fn show(&self, findings: &[Finding]) {
        let states = || self.0.iter().map(|share| share.states);
        let total = states().sum::<u64>().max(1) as f64;
        let sent = self.0.iter().map(|one| one.bytes_sent).sum::<u64>();
        if let Some(largest) = states().max() {
            let ranks = counted(self.0.len(), "rank");
            let percent = largest as f64 * 100.0 / total;
            let bytes = sent as f64 / total;
            let text =
                format!("{ranks}, the fullest with {percent:.1}% of the states; {bytes:.1} bytes sent for each state");
            line(FAINT, "cluster", &text);
        }
        let open = out_of_reach(findings);
        if !open.is_empty() {
            line(OPEN, "note", "a partitioned search decides safety only; run without --mpi for");
            line(OPEN, "", &wrap_list(&names(&open), 11));
        }
    }

    pub fn add_to(&self, run: &mut Object, findings: &[Finding]) {
        let share = |share: &RankLoad| json!({"states": share.states, "bytes_sent": share.bytes_sent});
        run.insert("ranks".into(), self.0.iter().map(share).collect());
        run.insert("beyond_partition".into(), out_of_reach(findings).iter().map(|one| &one.claim.name[..]).collect());
    }
}
