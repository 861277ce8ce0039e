//! A map from one word to another, on huge pages, whose slots can be fetched ahead of time.

use super::pages::{Pages, prefetch};

/// A key, which is never 0, and its value.
type Slot = [u64; 2];

#[derive(Default)]
pub struct WordMap {
    slots: Option<Pages<Slot>>,
    bits: u32,
    pub len: usize,
}

fn home(key: u64, bits: u32) -> usize {
    ((key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1 >> (63 - bits)) as usize
}

/// The slot that holds the key, or the free one where it would go.
#[inline(always)]
fn place(slots: &[Slot], key: u64, bits: u32) -> usize {
    let mut at = home(key, bits);
    while slots[at][0] != key && slots[at][0] != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

impl WordMap {
    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        if let Some(slots) = &self.slots {
            prefetch(slots, home(key, self.bits));
        }
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<u64> {
        let slots: &[Slot] = self.slots.as_ref()?;
        let slot = slots[place(slots, key, self.bits)];
        (slot[0] != 0).then_some(slot[1])
    }

    /// Adds a key that it does not have. Says whether there was the memory for it.
    pub fn put(&mut self, key: u64, value: u64) -> bool {
        if self.len * 8 >= 5 * ((1 << self.bits) - 1) {
            let bits = (self.bits + 1).max(8);
            let Ok(mut larger) = Pages::<Slot>::zeroed(1 << bits) else { return false };
            for slot in self.slots.iter().flat_map(|slots| slots.iter()).filter(|slot| slot[0] != 0) {
                let at = place(&larger, slot[0], bits);
                larger[at] = *slot;
            }
            self.slots = Some(larger);
            self.bits = bits;
        }
        let Some(slots) = &mut self.slots else { return false };
        let at = place(slots, key, self.bits);
        slots[at] = [key, value];
        self.len += 1;
        true
    }
}
