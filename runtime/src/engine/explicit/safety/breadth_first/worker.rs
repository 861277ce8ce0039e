//! One thread's part in a round.

use crate::engine::explicit::safety::product::SafetyProduct;
use crate::engine::explicit::safety::tally::Tally;
use crate::store::{Parcel, Sender, grown_to};

/// Aligned so that two threads do not write to one line of the cache.
#[repr(align(128))]
pub struct Worker<'s> {
    pub product: SafetyProduct<'s>,
    sender: Sender,
    /// The successors of each piece of the round, with the piece's position. Those past `packed` are spare.
    parcels: Vec<(usize, Parcel)>,
    packed: usize,
}

impl<'s> Worker<'s> {
    pub fn new(product: SafetyProduct<'s>) -> Self {
        Worker { product, sender: Sender::default(), parcels: Vec::new(), packed: 0 }
    }

    pub fn begin_round(&mut self) {
        self.packed = 0;
        self.product.tally = Tally::default();
    }

    /// Its sender holds back keys that it has sent before, so it must forget them if a round's parcels are dropped.
    pub fn forget_what_was_sent(&mut self) {
        self.sender = Sender::default();
    }

    /// Packs the product's successors for the shards. `known` is any key that they hold.
    pub fn pack_successors(&mut self, piece: usize, known: &[u64], shards: usize) {
        let (position, parcel) = grown_to(&mut self.parcels, self.packed);
        let out = &self.product.out;
        *position = piece;
        self.sender.pack(parcel, &out.keys[..out.len * known.len()], known, shards);
        self.packed += 1;
    }
}

/// In the order of the pieces, whichever thread took each.
pub fn parcels_in_order<'w>(workers: &'w [Worker]) -> Vec<&'w Parcel> {
    let mut parcels: Vec<&(usize, Parcel)> =
        workers.iter().flat_map(|worker| &worker.parcels[..worker.packed]).collect();
    parcels.sort_unstable_by_key(|(piece, _)| piece);
    parcels.into_iter().map(|(_, parcel)| parcel).collect()
}
