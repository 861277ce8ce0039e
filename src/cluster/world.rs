//! The ranks that `mpirun` or `srun` has started. All use of MPI is here.

use super::Network;
use crate::Outcome;
use crate::console::refuse;
use mpi::Threading;
use mpi::environment::Universe;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use rendez_runtime::engine::Transport;

/// MPI counts in 32 bits, so a message goes in pieces. It ends with the first that is shorter than this.
const PIECE: usize = 1 << 30;

struct World {
    rank: usize,
    ranks: usize,
    neighbours: usize,
    /// Dropping it waits for the other ranks.
    _universe: Universe,
}

pub fn connect() -> Outcome<Box<dyn Network>> {
    let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized).expect("MPI is started once");
    if threading < Threading::Serialized {
        return Err(refuse("--mpi needs an MPI library that has MPI_THREAD_SERIALIZED"));
    }
    // Unwinding would wait for ranks that wait for this one. An exit without MPI_Finalize ends them all.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(101);
    }));
    let world = universe.world();
    let neighbours = world.split_shared(0).size() as usize;
    Ok(Box::new(World { rank: world.rank() as usize, ranks: world.size() as usize, neighbours, _universe: universe }))
}

fn pieces(message: &[u8]) -> impl Iterator<Item = &[u8]> {
    message.chunks(PIECE).chain(message.len().is_multiple_of(PIECE).then_some(&message[..0]))
}

impl Transport for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn exchange(&self, mut outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let world = SimpleCommunicator::world();
        let mut incoming = vec![Vec::new(); self.ranks];
        incoming[self.rank] = std::mem::take(&mut outgoing[self.rank]);
        mpi::request::scope(|scope| {
            // Each rank starts with its neighbour, so that they do not all turn to the same one.
            let mut sends = Vec::new();
            for to in (1..self.ranks).map(|step| (self.rank + step) % self.ranks) {
                let process = world.process_at_rank(to as i32);
                sends.extend(pieces(&outgoing[to]).map(|piece| WaitGuard::from(process.immediate_send(scope, piece))));
            }
            for from in (1..self.ranks).rev().map(|step| (self.rank + step) % self.ranks) {
                incoming[from] = self.receive(from);
            }
        });
        incoming
    }
}

impl Network for World {
    fn neighbours(&self) -> usize {
        self.neighbours
    }

    fn send(&self, to: usize, message: &[u8]) {
        for piece in pieces(message) {
            SimpleCommunicator::world().process_at_rank(to as i32).send(piece);
        }
    }

    fn receive(&self, from: usize) -> Vec<u8> {
        let piece = || SimpleCommunicator::world().process_at_rank(from as i32).receive_vec::<u8>().0;
        let mut message = piece();
        let mut last = message.len();
        while last == PIECE {
            let more = piece();
            last = more.len();
            message.extend(more);
        }
        message
    }

    fn caller(&self) -> Option<usize> {
        SimpleCommunicator::world().any_process().immediate_probe().map(|status| status.source_rank() as usize)
    }
}
