//! Goes through the JSON of a trace file, as often as needed, without holding it in memory.

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

/// A pipe or a device may never end.
const MOST_PIPED_BYTES: u64 = 1 << 30;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

type Visit<'v, T> = &'v mut dyn FnMut(T) -> Result<(), String>;

/// It stays open, so each reading sees the same trace, even if a new one has taken its name.
pub struct TraceFile(File);

impl TraceFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            return Ok(TraceFile(file));
        }
        // A pipe can be read only once.
        let mut copy = tempfile::tempfile()?;
        if io::copy(&mut file.take(MOST_PIPED_BYTES + 1), &mut copy)? > MOST_PIPED_BYTES {
            return Err(io::Error::other(format!(
                "a trace of over {} GiB must be a plain file",
                MOST_PIPED_BYTES >> 30
            )));
        }
        Ok(TraceFile(copy))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_reader(self.rewound().map_err(serde_json::Error::io)?)
    }

    /// Ends with the first error that `visit` gives.
    pub fn for_each_state<T: DeserializeOwned>(&self, visit: Visit<'_, T>) -> serde_json::Result<()> {
        let reader = self.rewound().map_err(serde_json::Error::io)?;
        serde_json::Deserializer::from_reader(reader).deserialize_map(WholeTrace(visit))
    }

    fn rewound(&self) -> io::Result<BufReader<&File>> {
        let mut reader = BufReader::new(&self.0);
        reader.rewind()?;
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }
        Ok(reader)
    }
}

/// Skips all of a trace but its states.
struct WholeTrace<'v, T>(Visit<'v, T>);

/// Hands on each state as soon as it is read.
struct States<'v, T>(Visit<'v, T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for WholeTrace<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a trace")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut trace: A) -> Result<(), A::Error> {
        while let Some(key) = trace.next_key::<String>()? {
            if key == "states" {
                trace.next_value_seed(States(&mut *self.0))?;
            } else {
                trace.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

impl<'de, T: DeserializeOwned> DeserializeSeed<'de> for States<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: DeserializeOwned> Visitor<'de> for States<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a list of states")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut states: A) -> Result<(), A::Error> {
        while let Some(state) = states.next_element()? {
            (self.0)(state).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
