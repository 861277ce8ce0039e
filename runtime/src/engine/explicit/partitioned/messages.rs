//! Messages between ranks: the sender's new values, its layout and a note, and then keys in its own numbers.

use super::Transport;
use super::translation::{News, Translation};
use crate::budget::Stop;
use crate::engine::explicit::safety::{BreadthFirst, Worker};
use crate::store::{Layout, Parcel, pack};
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
pub fn tell_all<T: Serialize + DeserializeOwned>(transport: &dyn Transport, note: &T) -> Vec<T> {
    transport.exchange(vec![encode(note); transport.ranks()]).iter().map(|bytes| decode(bytes).0).collect()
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

/// What a rank has sent after its note.
pub struct Message {
    rank: usize,
    layout: Layout,
    message: Vec<u8>,
    start: usize,
}

impl Message {
    pub fn content(&self) -> &[u8] {
        &self.message[self.start..]
    }

    /// Turns some of its keys into ours.
    fn translate(&self, sent: &[u8], translation: &Translation, layout: &Layout) -> Vec<u64> {
        let bytes = key_bytes(&self.layout);
        let words = self.layout.words;
        let mut theirs = vec![0u64; sent.len() / bytes * words];
        for (key, sent) in theirs.chunks_exact_mut(words).zip(sent.chunks_exact(bytes)) {
            for (word, sent) in key.iter_mut().zip(sent.chunks(8)) {
                let short = || sent.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
                *word = sent.try_into().map_or_else(|_| short(), u64::from_le_bytes);
            }
        }
        let mut ours = vec![0; sent.len() / bytes * layout.words];
        for ((from, to), table) in self.layout.fields.iter().zip(&layout.fields).zip(translation.tables(self.rank)) {
            for (ours, theirs) in ours.chunks_exact_mut(layout.words).zip(theirs.chunks_exact(words)) {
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
    pub fn new(reach: &BreadthFirst<'s>, transport: &'s dyn Transport) -> Self {
        Messenger { transport, translation: Translation::new(reach, transport.ranks()), bytes_sent: 0 }
    }

    /// Drops the first states that belong to other ranks.
    pub fn keep_own(&mut self, reach: &mut BreadthFirst) {
        self.translation.catch_up();
        let owner = self.translation.owners(&reach.layout);
        let rank = self.transport.rank();
        let own = reach.order.chunks_exact(reach.layout.words).filter(|key| owner(key) == rank);
        reach.order = own.flatten().copied().collect();
        reach.level_ends = vec![reach.states()];
    }

    /// Sends the note to all ranks, and to each what `add` appends for it.
    pub fn send<T: Serialize + DeserializeOwned>(
        &mut self,
        layout: &Layout,
        note: &T,
        add: impl Fn(usize, &mut Vec<u8>),
    ) -> (Vec<T>, Vec<Message>) {
        let widths: Vec<u32> = layout.fields.iter().map(|field| field.width()).collect();
        let mut outgoing = vec![encode(&(self.translation.news(), widths, note)); self.transport.ranks()];
        for (rank, message) in outgoing.iter_mut().enumerate() {
            add(rank, message);
            self.bytes_sent += if rank == self.transport.rank() { 0 } else { message.len() as u64 };
        }
        let open = |(rank, message): (usize, Vec<u8>)| {
            let ((news, widths, note), rest) = decode::<(News, Vec<u32>, T)>(&message);
            self.translation.learn(rank, news);
            (note, Message { rank, layout: Layout::new(&widths), start: message.len() - rest.len(), message })
        };
        self.transport.exchange(outgoing).into_iter().enumerate().map(open).unzip()
    }

    /// Sends what the workers have packed in this round to the owners, if it `has_successors`.
    pub fn send_successors<T: Serialize + DeserializeOwned>(
        &mut self,
        reach: &BreadthFirst,
        note: &T,
        has_successors: bool,
    ) -> (Vec<T>, Vec<Message>) {
        self.translation.catch_up();
        let layout = &reach.layout;
        let ranks = self.transport.ranks();
        let mut parcels: Vec<_> = reach.workers.iter().flat_map(Worker::parcels).filter(|_| has_successors).collect();
        parcels.sort_unstable_by_key(|parcel| parcel.0);
        let sorted: Vec<Vec<Vec<u8>>> = {
            let owner = self.translation.owners(layout);
            let bytes = key_bytes(layout);
            let sort = |(_, parcel): &&(usize, Parcel)| {
                let mut sorted = vec![Vec::with_capacity(parcel[0].len() * 10 / ranks); ranks];
                for key in parcel[0].chunks_exact(layout.words) {
                    put_key(&mut sorted[owner(key)], key, bytes);
                }
                sorted
            };
            parcels.par_iter().map(sort).collect()
        };
        self.send(layout, note, |rank, message| sorted.iter().for_each(|one| message.extend_from_slice(&one[rank])))
    }

    /// Widens the layout for what the other ranks have told.
    pub fn make_fit(&self, reach: &mut BreadthFirst) -> Result<(), Stop> {
        if self.translation.fits(&reach.layout) { Ok(()) } else { reach.widen() }
    }

    /// Inserts the keys of the letters.
    pub fn deliver(&self, mail: &[Message], reach: &mut BreadthFirst) -> Result<(), Stop> {
        self.make_fit(reach)?;
        let translation = &self.translation;
        let layout = &reach.layout;
        let shards = reach.workers.len();
        let pieces = mail
            .iter()
            .flat_map(|one| one.content().chunks(PIECE * key_bytes(&one.layout)).map(move |sent| (one, sent)));
        let translate = |(letter, sent): (&Message, &[u8])| {
            let mut parcel = Parcel::new();
            pack(&mut parcel, &letter.translate(sent, translation, layout), layout.words, shards);
            parcel
        };
        let parcels: Vec<Parcel> = pieces.collect::<Vec<_>>().into_par_iter().map(translate).collect();
        reach.shards.deliver(&parcels.iter().collect::<Vec<_>>(), &mut reach.order, reach.system.budget)
    }

    /// Of the states that the ranks offer, the lowest rank's: the number in each field of its key.
    pub fn first_offer(&mut self, layout: &Layout, own: Option<&[u64]>) -> Option<Vec<u32>> {
        let own: Option<Vec<u32>> = own.map(|key| layout.fields.iter().map(|field| field.get(key)).collect());
        let (rank, numbers) =
            self.send(layout, &own, |_, _| {}).0.into_iter().enumerate().find_map(|(rank, one)| Some((rank, one?)))?;
        Some(numbers.iter().zip(self.translation.tables(rank)).map(|(&number, table)| table[number as usize]).collect())
    }
}
