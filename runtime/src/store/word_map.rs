//! A map from one word to another, on huge pages, whose slots can be fetched ahead of time.

use super::pages::{Pages, prefetch};
use crate::budget::Stop;

/// A key and its value.
type Pair = [u64; 2];
/// The key of a free slot, which no entry may have.
const FREE: u64 = 0;
const FIRST_ADDRESS_BITS: u32 = 8;

/// A table with linear probing. No key may be 0.
#[derive(Default)]
pub struct WordMap {
    /// `None` until the first entry comes.
    slots: Option<Pages<Pair>>,
    address_bits: u32,
    pub len: usize,
}

fn home(key: u64, address_bits: u32) -> usize {
    let hash = (key ^ (key >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // In two steps, so that neither shifts by 64.
    (hash >> 1 >> (63 - address_bits)) as usize
}

/// The slot that holds the key, or the free one where it would go.
#[inline(always)]
fn slot_for(slots: &[Pair], key: u64, address_bits: u32) -> usize {
    let mut at = home(key, address_bits);
    while slots[at][0] != key && slots[at][0] != FREE {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

impl WordMap {
    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        if let Some(slots) = &self.slots {
            prefetch(slots, home(key, self.address_bits));
        }
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<u64> {
        let slots: &[Pair] = self.slots.as_ref()?;
        let [found, value] = slots[slot_for(slots, key, self.address_bits)];
        (found != FREE).then_some(value)
    }

    /// Adds a key that it does not have. Says whether there was the memory for it.
    pub fn put(&mut self, key: u64, value: u64) -> bool {
        // It grows when five eighths full, which a map without slots counts as.
        if self.len * 8 >= 5 * ((1 << self.address_bits) - 1) {
            let Ok(()) = self.grow() else { return false };
        }
        let Some(slots) = &mut self.slots else { return false };
        let at = slot_for(slots, key, self.address_bits);
        slots[at] = [key, value];
        self.len += 1;
        true
    }

    fn grow(&mut self) -> Result<(), Stop> {
        let address_bits = (self.address_bits + 1).max(FIRST_ADDRESS_BITS);
        let mut larger = Pages::<Pair>::zeroed(1 << address_bits)?;
        for &[key, value] in self.slots.as_deref().unwrap_or_default() {
            if key != FREE {
                let at = slot_for(&larger, key, address_bits);
                larger[at] = [key, value];
            }
        }
        self.slots = Some(larger);
        self.address_bits = address_bits;
        Ok(())
    }
}
