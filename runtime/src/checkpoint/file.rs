//! A checkpoint as bytes: a signature, a version, and frames that each end in the CRC-32 of all that came before.

use super::{Checkpoint, Record};
use crate::budget::Budget;
use crc32fast::Hasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{self, Read, Write};

const SIGNATURE: &[u8; 8] = b"RENDEZCP";
const VERSION: u32 = 1;
const WORDS_IN_A_FRAME: usize = 1 << 17;

/// What a checkpoint is of. It can be read without the rest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Heading {
    pub release: String,
    pub title: String,
    /// The flags that change what a search finds.
    pub flags: String,
    /// Digests of what the model means, and of [how it was compiled](super::describe_packing).
    pub model: u64,
    pub packing: u64,
    /// Spent on the run so far.
    pub seconds: f64,
}

#[derive(Debug)]
pub enum Unreadable {
    Io(io::Error),
    Foreign,
    Version(u32),
    Truncated,
    Damaged,
    TooLarge,
    OtherPlan,
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Unreadable::Truncated } else { Unreadable::Io(error) }
    }
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Unreadable::Io(error) => write!(f, "{error}"),
            Unreadable::Foreign => write!(f, "it is damaged or no checkpoint: it does not begin as one"),
            Unreadable::Version(found) => write!(f, "it has format version {found}, and this release reads {VERSION}"),
            Unreadable::Truncated => write!(f, "it is damaged: it ends too soon"),
            Unreadable::Damaged => write!(f, "it is damaged: its content does not match its checksum"),
            Unreadable::TooLarge => write!(f, "its states do not fit in the memory that is allowed"),
            Unreadable::OtherPlan => write!(f, "this build reduces the model in another way"),
        }
    }
}

impl Checkpoint<'_> {
    pub fn write(&self, heading: &Heading, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(SIGNATURE)?;
        out.write_all(&VERSION.to_le_bytes())?;
        let mut checksum = Hasher::new();
        let mut frame = |content: &[u8]| {
            checksum.update(content);
            out.write_all(&(content.len() as u64).to_le_bytes())?;
            out.write_all(content)?;
            out.write_all(&checksum.clone().finalize().to_le_bytes())
        };
        frame(&postcard::to_allocvec(heading).map_err(io::Error::other)?)?;
        frame(&postcard::to_allocvec(&self.record).map_err(io::Error::other)?)?;
        for words in self.keys.iter().flat_map(|keys| keys.chunks(WORDS_IN_A_FRAME)) {
            frame(words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_flattened())?;
        }
        Ok(())
    }
}

pub struct Reader<'i> {
    input: &'i mut dyn Read,
    checksum: Hasher,
}

impl<'i> Reader<'i> {
    pub fn open(input: &'i mut dyn Read) -> Result<(Heading, Self), Unreadable> {
        let mut reader = Reader { input, checksum: Hasher::new() };
        if reader.bytes()? != *SIGNATURE {
            return Err(Unreadable::Foreign);
        }
        match u32::from_le_bytes(reader.bytes()?) {
            VERSION => Ok((reader.value()?, reader)),
            other => Err(Unreadable::Version(other)),
        }
    }

    pub fn checkpoint(mut self, budget: &Budget) -> Result<Checkpoint<'static>, Unreadable> {
        let record: Record = self.value()?;
        let mut keys = Vec::new();
        for count in record.unfinished.iter().flat_map(|rest| &rest.searches).map(|search| search.key_words()) {
            let mut words = Vec::new();
            budget.admit(count.saturating_mul(8)).map_err(|_| Unreadable::TooLarge)?;
            words.try_reserve_exact(count).map_err(|_| Unreadable::TooLarge)?;
            while words.len() < count {
                words.extend(self.frame()?.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)));
            }
            keys.push(Cow::Owned(words));
        }
        if self.input.read(&mut [0])? > 0 { Err(Unreadable::Damaged) } else { Ok(Checkpoint { record, keys }) }
    }

    fn bytes<const COUNT: usize>(&mut self) -> io::Result<[u8; COUNT]> {
        let mut bytes = [0; COUNT];
        self.input.read_exact(&mut bytes).map(|()| bytes)
    }

    fn frame(&mut self) -> Result<Vec<u8>, Unreadable> {
        let length = u64::from_le_bytes(self.bytes()?);
        let mut content = Vec::new();
        (&mut *self.input).take(length).read_to_end(&mut content)?;
        self.checksum.update(&content);
        let is_whole = u32::from_le_bytes(self.bytes()?) == self.checksum.clone().finalize();
        is_whole.then_some(content).ok_or(Unreadable::Damaged)
    }

    fn value<T: DeserializeOwned>(&mut self) -> Result<T, Unreadable> {
        postcard::from_bytes(&self.frame()?).map_err(|_| Unreadable::Damaged)
    }
}
