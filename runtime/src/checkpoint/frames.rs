//! A checkpoint as bytes: a signature, a version, and frames that each end in the CRC-32 of all that came before.

use super::heading::Format;
use super::{Unreadable, require};
use crate::budget::Budget;
use crc32fast::Hasher;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, Read, Write};

const SIGNATURE: &[u8; 8] = b"RENDEZCP";
const WORDS_IN_A_FRAME: usize = 1 << 17;

pub struct FrameWriter<'o> {
    out: &'o mut dyn Write,
    checksum: Hasher,
}

impl<'o> FrameWriter<'o> {
    pub fn start(out: &'o mut dyn Write) -> io::Result<Self> {
        out.write_all(SIGNATURE)?;
        out.write_all(&(Format::CURRENT as u32).to_le_bytes())?;
        Ok(FrameWriter { out, checksum: Hasher::new() })
    }

    fn frame(&mut self, content: &[u8]) -> io::Result<()> {
        self.checksum.update(content);
        self.out.write_all(&(content.len() as u64).to_le_bytes())?;
        self.out.write_all(content)?;
        self.out.write_all(&self.checksum.clone().finalize().to_le_bytes())
    }

    pub fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.frame(&postcard::to_allocvec(value).map_err(io::Error::other)?)
    }

    pub fn words(&mut self, words: &[u64]) -> io::Result<()> {
        for piece in words.chunks(WORDS_IN_A_FRAME) {
            let bytes: Vec<[u8; 8]> = piece.iter().map(|word| word.to_le_bytes()).collect();
            self.frame(bytes.as_flattened())?;
        }
        Ok(())
    }
}

pub struct FrameReader<'i> {
    input: &'i mut dyn Read,
    checksum: Hasher,
}

impl<'i> FrameReader<'i> {
    pub fn start(input: &'i mut dyn Read) -> Result<(Format, Self), Unreadable> {
        let mut reader = FrameReader { input, checksum: Hasher::new() };
        if reader.bytes()? != *SIGNATURE {
            return Err(Unreadable::Foreign);
        }
        let format = Format::numbered(u32::from_le_bytes(reader.bytes()?))?;
        Ok((format, reader))
    }

    fn bytes<const COUNT: usize>(&mut self) -> io::Result<[u8; COUNT]> {
        let mut bytes = [0; COUNT];
        self.input.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn frame(&mut self) -> Result<Vec<u8>, Unreadable> {
        let length = u64::from_le_bytes(self.bytes()?);
        let mut content = Vec::new();
        (&mut *self.input).take(length).read_to_end(&mut content)?;

        self.checksum.update(&content);
        if u32::from_le_bytes(self.bytes()?) != self.checksum.clone().finalize() {
            return Err(Unreadable::Damaged);
        }
        Ok(content)
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T, Unreadable> {
        postcard::from_bytes(&self.frame()?).map_err(|_| Unreadable::Damaged)
    }

    pub fn words(&mut self, count: usize, budget: &Budget) -> Result<Vec<u64>, Unreadable> {
        let mut words = Vec::new();
        budget.admit(count.saturating_mul(8)).map_err(|_| Unreadable::TooLarge)?;
        words.try_reserve_exact(count).map_err(|_| Unreadable::TooLarge)?;
        while words.len() < count {
            words.extend(self.frame()?.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)));
        }
        require(words.len() == count)?;
        Ok(words)
    }

    pub fn end(self) -> Result<(), Unreadable> {
        if self.input.read(&mut [0])? > 0 { Err(Unreadable::Damaged) } else { Ok(()) }
    }
}
