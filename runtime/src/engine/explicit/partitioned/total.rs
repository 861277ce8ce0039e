//! Adds up what the ranks have counted and seen.

use super::Rank;
use super::messages::{decode, encode};
use crate::checkpoint::SavedLabel;
use crate::space::{Coverage, CoverageBits};
use crate::verify::Counts;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

/// What fell to one rank.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RankLoad {
    pub states: u64,
    /// To other ranks, without what the transport adds.
    pub bytes_sent: u64,
}

pub struct Total {
    pub counts: Counts,
    pub is_complete: bool,
    /// By rank.
    pub shares: Vec<RankLoad>,
    /// These two are whole on rank 0 only.
    pub coverage: Coverage,
    pub notes: Vec<(usize, Vec<bool>)>,
}

#[derive(Serialize, Deserialize)]
struct Seen {
    fired: Vec<SavedLabel>,
    refused: Vec<SavedLabel>,
    /// By instance, in the sender's numbers.
    reached: Vec<Vec<usize>>,
    notes: Vec<(usize, Vec<bool>)>,
}

impl Rank<'_> {
    pub fn gather(self) -> Total {
        let Rank { mut reach, mut messenger, .. } = self;
        reach.finish();
        let system = reach.system;
        let marks = reach.coverage().marks;
        let values = |labels: &FixedBitSet| labels.ones().map(|label| SavedLabel::of(system, label as u32)).collect();
        let seen = encode(&Seen {
            fired: values(&marks.fired),
            refused: values(&marks.refused),
            reached: marks.reached.iter().map(|locals| locals.ones().collect()).collect(),
            notes: reach.workers.iter().flat_map(|worker| worker.notes()).map(|one| (one.0, one.1.to_vec())).collect(),
        });
        let own = (
            RankLoad { states: reach.states() as u64, bytes_sent: messenger.bytes_sent },
            reach.transitions,
            reach.deadlocks,
        );
        let (all, mail) =
            messenger.send(&reach.layout, &own, |rank, message| message.extend(seen.iter().filter(|_| rank == 0)));
        let mut notes = Vec::new();
        for (rank, letter) in mail.iter().enumerate().filter(|(_, letter)| !letter.content().is_empty()) {
            let seen: Seen = decode(letter.content()).0;
            let numbers = |labels: Vec<SavedLabel>| labels.into_iter().map(|one| one.number(system) as usize).collect();
            let ours = |(locals, table): (&Vec<usize>, &[u32])| locals.iter().map(|&one| table[one] as usize).collect();
            let reached = seen.reached.iter().zip(messenger.translation.tables(rank)).map(ours).collect();
            reach.marks_from_elsewhere.push(CoverageBits {
                fired: numbers(seen.fired),
                refused: numbers(seen.refused),
                reached,
            });
            notes.extend(seen.notes);
        }
        let counts = Counts {
            states: all.iter().map(|one| one.0.states).sum(),
            transitions: all.iter().map(|one| one.1).sum(),
            deadlocks: all.iter().map(|one| one.2).sum(),
            stop: self.stop,
        };
        let shares = all.iter().map(|one| one.0).collect();
        Total { counts, is_complete: self.is_complete, shares, coverage: reach.coverage(), notes }
    }
}
