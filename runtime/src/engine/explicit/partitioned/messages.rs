//! Messages between ranks: the sender's new values, its layout and a header, and then keys in its own numbers.

use super::Transport;
use super::translation::{News, Translation};
use crate::budget::Stop;
use crate::engine::explicit::safety::{BreadthFirst, KeyValues};
use crate::space::HoldsKeys;
use crate::store::{Layout, Parcel, parcel_of};
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// How many keys a thread translates at a time.
const PIECE: usize = 4096;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data can be written")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> (T, &[u8]) {
    postcard::take_from_bytes(bytes).expect("all ranks run the same program")
}

/// What each rank says, in the order of the ranks. It must hold no numbers of local states.
pub fn tell_all<T: Serialize + DeserializeOwned>(transport: &dyn Transport, header: &T) -> Vec<T> {
    transport.exchange(vec![encode(header); transport.ranks()]).iter().map(|bytes| decode(bytes).0).collect()
}

/// The bytes of a key that are sent. The rest of its last word is empty.
fn key_bytes(layout: &Layout) -> usize {
    let ends = layout.fields.iter().map(|field| field.word * 64 + field.shift + field.width());
    ends.max().unwrap_or(0).div_ceil(8).max(1) as usize
}

#[inline(always)]
fn put_key(out: &mut Vec<u8>, key: &[u64], bytes: usize) {
    let end = out.len() + bytes;
    for word in key.iter() {
        out.extend_from_slice(&word.to_le_bytes());
    }
    out.truncate(end);
}

/// Reads back what [`put_key`] wrote.
fn take_keys(sent: &[u8], layout: &Layout) -> Vec<u64> {
    let bytes = key_bytes(layout);
    let mut keys = vec![0u64; sent.len() / bytes * layout.words];
    for (key, sent) in keys.chunks_exact_mut(layout.words).zip(sent.chunks_exact(bytes)) {
        for (word, sent) in key.iter_mut().zip(sent.chunks(8)) {
            *word = match sent.try_into() {
                Ok(whole) => u64::from_le_bytes(whole),
                Err(_) => sent.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
            };
        }
    }
    keys
}

/// What a rank has sent after its header.
pub struct Message {
    rank: usize,
    layout: Layout,
    bytes: Vec<u8>,
    /// Where the header ends.
    start: usize,
}

impl Message {
    pub fn content(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    /// Turns some of its keys into ours.
    fn translate(&self, sent: &[u8], translation: &Translation, layout: &Layout) -> Vec<u64> {
        let theirs = take_keys(sent, &self.layout);
        let mut ours = vec![0; theirs.len() / self.layout.words * layout.words];
        for ((from, to), table) in self.layout.fields.iter().zip(&layout.fields).zip(translation.tables(self.rank)) {
            for (ours, theirs) in ours.chunks_exact_mut(layout.words).zip(theirs.chunks_exact(self.layout.words)) {
                ours[to.word as usize] |= u64::from(table[from.get(theirs) as usize]) << to.shift;
            }
        }
        ours
    }
}

pub struct Messenger<'s> {
    pub transport: &'s dyn Transport,
    pub translation: Translation<'s>,
    /// To other ranks.
    pub bytes_sent: u64,
}

impl<'s> Messenger<'s> {
    pub fn new(values: KeyValues<'s>, transport: &'s dyn Transport) -> Self {
        Messenger { transport, translation: Translation::new(values, transport.ranks()), bytes_sent: 0 }
    }

    pub fn drop_others_first_states(&mut self, search: &mut BreadthFirst) -> Result<(), Stop> {
        self.translation.catch_up();
        let owner = self.translation.owners(search.layout());
        search.keep_first_states(|key| owner(key) == self.transport.rank())
    }

    /// Sends the header to all ranks, and to each what `append` adds for it. Gives the same from each rank.
    pub fn send<T: Serialize + DeserializeOwned>(
        &mut self,
        layout: &Layout,
        header: &T,
        append: impl Fn(usize, &mut Vec<u8>),
    ) -> (Vec<T>, Vec<Message>) {
        let widths: Vec<u32> = layout.fields.iter().map(|field| field.width()).collect();
        let mut outgoing = vec![encode(&(self.translation.news(), widths, header)); self.transport.ranks()];
        for (rank, bytes) in outgoing.iter_mut().enumerate() {
            append(rank, bytes);
            if rank != self.transport.rank() {
                self.bytes_sent += bytes.len() as u64;
            }
        }

        let mut headers = Vec::new();
        let mut mail = Vec::new();
        for (rank, bytes) in self.transport.exchange(outgoing).into_iter().enumerate() {
            let ((news, widths, header), rest) = decode::<(News, Vec<u32>, T)>(&bytes);
            self.translation.learn(rank, news);
            headers.push(header);
            mail.push(Message { rank, layout: Layout::new(&widths), start: bytes.len() - rest.len(), bytes });
        }
        (headers, mail)
    }

    /// Sends each key to its owner. The parcels are packed for one shard.
    pub fn send_successors<T: Serialize + DeserializeOwned>(
        &mut self,
        layout: &Layout,
        parcels: &[&Parcel],
        header: &T,
    ) -> (Vec<T>, Vec<Message>) {
        self.translation.catch_up();
        let sorted = self.sort_by_owner(layout, parcels);
        self.send(layout, header, |rank, message| {
            for by_rank in &sorted {
                message.extend_from_slice(&by_rank[rank]);
            }
        })
    }

    /// By parcel and rank: the keys as they are sent.
    fn sort_by_owner(&self, layout: &Layout, parcels: &[&Parcel]) -> Vec<Vec<Vec<u8>>> {
        let ranks = self.transport.ranks();
        let owner = self.translation.owners(layout);
        let bytes = key_bytes(layout);
        let sort = |parcel: &&Parcel| {
            let mut by_rank = vec![Vec::with_capacity(parcel[0].len() * 10 / ranks); ranks];
            for key in parcel[0].chunks_exact(layout.words) {
                put_key(&mut by_rank[owner(key)], key, bytes);
            }
            by_rank
        };
        parcels.par_iter().map(sort).collect()
    }

    /// Widens the layout for what the other ranks have told.
    pub fn make_fit(&self, search: &mut BreadthFirst) -> Result<(), Stop> {
        if self.translation.fits(search.layout()) { Ok(()) } else { search.widen() }
    }

    /// Stores the keys of the messages.
    pub fn deliver(&self, mail: &[Message], search: &mut BreadthFirst) -> Result<(), Stop> {
        self.make_fit(search)?;
        let mut pieces = Vec::new();
        for message in mail {
            for sent in message.content().chunks(PIECE * key_bytes(&message.layout)) {
                pieces.push((message, sent));
            }
        }

        let translation = &self.translation;
        let layout = search.layout();
        let shards = search.threads();
        let translate = |(message, sent): (&Message, &[u8])| {
            parcel_of(&message.translate(sent, translation, layout), layout.words, shards)
        };
        let parcels: Vec<Parcel> = pieces.into_par_iter().map(translate).collect();
        search.insert(&parcels.iter().collect::<Vec<_>>())
    }

    /// Of the states that the ranks offer, the lowest rank's. A state is given as the numbers in its key.
    pub fn first_offer(&mut self, layout: &Layout, own: Option<Vec<u32>>) -> Option<Vec<u32>> {
        let (offers, _) = self.send(layout, &own, |_, _| {});
        let (rank, numbers) = offers.into_iter().enumerate().find_map(|(rank, offer)| Some((rank, offer?)))?;
        Some(numbers.iter().zip(self.translation.tables(rank)).map(|(&number, table)| table[number as usize]).collect())
    }
}
