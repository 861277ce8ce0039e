//! `--mpi`: the command as one rank of several.

mod farm;
#[cfg(feature = "mpi")]
mod world;

use crate::checkpoint::heading::{RELEASE, digest, flags, meaning};
use crate::console::{mute, refuse};
use crate::inputs::Input;
use crate::{Outcome, Status, args};
use rendez_runtime::checkpoint::Format;
use rendez_runtime::engine::{Options, Transport};

/// A transport that also carries messages between two ranks. Only one thread at a time may use it.
pub trait Network: Transport + Sync {
    /// How many ranks share this machine, this one included.
    fn neighbours(&self) -> usize;
    fn send(&self, to: usize, message: &[u8]);
    fn receive(&self, from: usize) -> Vec<u8>;
    /// A rank whose message is waiting.
    fn caller(&self) -> Option<usize>;
}

pub struct Cluster {
    network: Box<dyn Network>,
}

#[cfg(feature = "mpi")]
use world::connect;

#[cfg(not(feature = "mpi"))]
fn connect() -> Outcome<Box<dyn Network>> {
    let help = "build it with `--features mpi`, as docs/long-runs.md says".into();
    Err(crate::console::refuse_with("--mpi: this rendez was built without MPI", Some(help)))
}

fn digest_of_work(inputs: &[Input], options: &Options) -> u64 {
    let mut lines = vec![RELEASE.into(), flags(options, Format::CURRENT)];
    for input in inputs {
        lines.extend(meaning(&input.specification.sources, Format::CURRENT));
        lines.extend(input.choices());
    }
    digest(lines)
}

impl Cluster {
    /// Runs a command, in a cluster if it asks for one. Rank 0 alone speaks, and gives the exit code.
    pub fn around(search: &args::Search, command: impl FnOnce(Option<&Cluster>) -> Outcome) -> Outcome {
        if !search.mpi {
            return command(None);
        }
        let cluster = Cluster { network: connect()? };
        // mpirun gives each rank a terminal, even if its own output goes to a file.
        anstream::ColorChoice::Never.write_global();
        if !cluster.is_first() {
            mute();
        }
        let outcome = search.lossy().and_then(|swarm| match swarm {
            Some(_) => Err(refuse("--mpi needs the exact store: leave out --store and --swarm")),
            None => command(Some(&cluster)),
        });
        if cluster.is_first() { outcome } else { Ok(Status::AsExpected) }
    }

    pub fn is_first(&self) -> bool {
        self.network.rank() == 0
    }

    pub fn neighbours(&self) -> usize {
        self.network.neighbours()
    }

    pub fn transport(&self) -> &dyn Transport {
        &*self.network
    }

    /// Goes on only if every rank is ready for the same work. All must call it, even those that have refused.
    pub fn agree(&self, work: Option<(&[Input], &Options)>) -> Outcome<()> {
        let own = work.map_or(Vec::new(), |(inputs, options)| digest_of_work(inputs, options).to_le_bytes().into());
        let all = self.network.exchange(vec![own; self.network.ranks()]);
        // A rank that has refused gives its own reason.
        if work.is_none() {
            return Ok(());
        }

        match all.iter().position(|other| *other != all[0]) {
            None => Ok(()),
            Some(rank) if all[rank].is_empty() => {
                Err(refuse(format!("rank {rank} could not start; every rank must be able to read the files")))
            }
            Some(rank) => Err(refuse(format!("rank {rank} has other sources, flags or another release than rank 0"))),
        }
    }
}
