//! Puts a counterexample together. Level by level, all ranks look among their states for one that leads to the last.

use super::Rank;
use crate::engine::Evidence;
use crate::engine::explicit::safety::{BreadthFirst, Worker};
use crate::space::{BATCH, Halt};
use rayon::prelude::*;

const NO_ROOM: &str = "there is no memory left to put a counterexample together";

/// Repeats a job until the layout is wide enough for it. The budget must be waived.
fn widening<T>(reach: &mut BreadthFirst, mut job: impl FnMut(&mut BreadthFirst) -> Result<T, Halt>) -> T {
    loop {
        match job(reach) {
            Ok(result) => return result,
            Err(Halt::Narrow) => reach.widen().expect(NO_ROOM),
            Err(Halt::Stop(_)) => panic!("{NO_ROOM}"),
        }
    }
}

/// The key of one of this rank's states of the level that has a step to `target`.
fn predecessor(reach: &mut BreadthFirst, level: usize, target: &[u32]) -> Result<Option<Vec<u64>>, Halt> {
    let layout = &reach.layout;
    let budget = reach.system.budget;
    let words = reach.layout.words;
    let start = level.checked_sub(1).map_or(0, |before| reach.level_ends[before]);
    let keys = &reach.order[start * words..reach.level_ends[level] * words];
    let target = layout.key(target);
    let search = |(worker, keys): (&mut Worker, &[u64])| {
        let mut leads_there = |keys: &[u64]| {
            worker.expand_all(layout, keys, 0, false, budget)?;
            Ok::<_, Halt>(worker.out.iter(words).any(|(_, key)| crate::store::same_words(key, &target)))
        };
        for batch in keys.chunks(BATCH * words) {
            for key in if leads_there(batch)? { batch } else { &[] }.chunks_exact(words) {
                if leads_there(key)? {
                    return Ok(Some(key.to_vec()));
                }
            }
        }
        Ok(None)
    };
    let share = (keys.len() / words).div_ceil(reach.workers.len()).max(1) * words;
    let found: Result<Vec<_>, Halt> = reach.workers.par_iter_mut().zip(keys.par_chunks(share)).map(search).collect();
    Ok(found?.into_iter().flatten().next())
}

/// Finds the steps between the states, and how the last one breaks the claim.
fn retrace(reach: &mut BreadthFirst, claim: usize, trail: &[Vec<u32>]) -> Result<Evidence, Halt> {
    let keys: Vec<u64> = trail.iter().flat_map(|numbers| reach.layout.key(numbers)).collect();
    let worker = &mut reach.workers[0];
    for (at, key) in keys.chunks_exact(reach.layout.words).enumerate() {
        worker.begin_round();
        worker.expand_all(&reach.layout, key, at, false, reach.system.budget)?;
    }
    let finding = worker.tally.findings.drain(..).find(|finding| finding.claim == claim);
    // The trail is a search of its own, with one state in each level.
    let order = std::mem::replace(&mut reach.order, keys);
    let level_ends = std::mem::replace(&mut reach.level_ends, (1..=trail.len()).collect());
    let evidence = reach.evidence(&finding.expect("a state breaks the same claims on every rank"));
    reach.order = order;
    reach.level_ends = level_ends;
    Ok(evidence)
}

impl Rank<'_> {
    /// For claims that some rank has found broken at a state of the level.
    pub fn refute(&mut self, claims: &[usize], level: usize) {
        let findings = std::mem::take(&mut self.reach.findings);
        self.reach.found.extend(claims);
        for &claim in claims {
            let at = findings.iter().find(|finding| finding.claim == claim).and_then(|finding| finding.at);
            let budget = self.reach.system.budget;
            let evidence = budget.waived(|| self.walk_back(claim, at, level));
            self.refutations.push((claim, evidence));
        }
    }

    fn walk_back(&mut self, claim: usize, at: Option<usize>, level: usize) -> Evidence {
        let reach = &mut self.reach;
        let mut trail = Vec::new();
        let mut own = at.map(|at| reach.order[at * reach.layout.words..][..reach.layout.words].to_vec());
        for level in (0..=level).rev() {
            let state = self.messenger.first_offer(&reach.layout, own.as_deref());
            let state = state.expect("a state has a predecessor in the level before");
            self.messenger.make_fit(reach).expect(NO_ROOM);
            own = level.checked_sub(1).and_then(|before| widening(reach, |reach| predecessor(reach, before, &state)));
            trail.push(state);
        }
        trail.reverse();
        widening(reach, |reach| retrace(reach, claim, &trail))
    }
}
