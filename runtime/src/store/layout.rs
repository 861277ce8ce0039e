//! Where each small number lies in a key. Numbers grow during a search, so layouts are widened.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyField {
    pub word: u32,
    pub shift: u32,
    pub mask: u32,
}

impl KeyField {
    #[inline(always)]
    pub fn get(self, key: &[u64]) -> u32 {
        (key[self.word as usize] >> self.shift) as u32 & self.mask
    }

    /// The number must fit.
    #[inline(always)]
    pub fn set(self, key: &mut [u64], number: u32) {
        key[self.word as usize] ^= u64::from(self.get(key) ^ number) << self.shift;
    }

    pub fn width(self) -> u32 {
        self.mask.count_ones()
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub fields: Vec<KeyField>,
    pub words: usize,
    pub bits: u32,
    /// Differs between layouts, so that what was computed for one is not used with another.
    pub stamp: u64,
}

impl Layout {
    /// No field crosses a word. A key of several words leaves the first one's top bit for the store.
    pub fn new(widths: &[u32]) -> Self {
        static STAMPS: AtomicU64 = AtomicU64::new(1);
        let bits: u32 = widths.iter().sum();
        let mut free = vec![(0, if bits <= 64 { 64 } else { 63 })];
        let place = |&width: &u32| {
            if width == 0 {
                return KeyField::default();
            }
            let recent = free.len().saturating_sub(4);
            let word = (recent..free.len()).find(|&word| free[word].0 + width <= free[word].1).unwrap_or_else(|| {
                free.push((0, 64));
                free.len() - 1
            });
            free[word].0 += width;
            KeyField { word: word as u32, shift: free[word].0 - width, mask: u32::MAX >> (32 - width) }
        };
        let fields = widths.iter().map(place).collect();
        Layout { fields, words: free.len(), bits, stamp: STAMPS.fetch_add(1, Ordering::Relaxed) }
    }

    /// The bits that `count` different numbers need.
    pub fn width_for(count: usize) -> u32 {
        count.next_power_of_two().trailing_zeros().min(32)
    }

    /// The last field, which belongs to the claims that watch.
    #[inline(always)]
    pub fn monitor(&self) -> KeyField {
        self.fields[self.fields.len() - 1]
    }

    /// The numbers of the instances' local states.
    pub fn locals(&self, key: &[u64]) -> Vec<u32> {
        self.fields[..self.fields.len() - 1].iter().map(|field| field.get(key)).collect()
    }

    /// The key for these numbers, which must fit; fields without one get 0.
    pub fn key(&self, numbers: &[u32]) -> Vec<u64> {
        let mut key = vec![0; self.words];
        for (field, &number) in self.fields.iter().zip(numbers) {
            field.set(&mut key, number);
        }
        key
    }

    /// Appends the keys, which follow `old`, in this layout.
    pub fn repack(&self, old: &Layout, keys: &[u64], out: &mut Vec<u64>) {
        // Neighbours that stay neighbours move together.
        let mut runs: Vec<(KeyField, KeyField, u32)> = Vec::new();
        for (&from, &to) in old.fields.iter().zip(&self.fields).filter(|(from, _)| from.mask != 0) {
            match runs.last_mut() {
                Some((a, b, width))
                    if (a.word, a.shift + *width, b.word, b.shift + *width)
                        == (from.word, from.shift, to.word, to.shift) =>
                {
                    *width += from.width();
                }
                _ => runs.push((from, to, from.width())),
            }
        }
        let start = out.len();
        out.resize(start + keys.len() / old.words * self.words, 0);
        for (keys, new_keys) in keys.chunks(512 * old.words).zip(out[start..].chunks_mut(512 * self.words)) {
            for (from, to, width) in &runs {
                let moved = |word: u64| (word >> from.shift & u64::MAX >> (64 - width)) << to.shift;
                if (old.words, self.words) == (1, 1) {
                    for (new, &key) in new_keys.iter_mut().zip(keys) {
                        *new |= moved(key);
                    }
                } else {
                    let pairs = new_keys.chunks_exact_mut(self.words).zip(keys.chunks_exact(old.words));
                    for (new, key) in pairs {
                        new[to.word as usize] |= moved(key[from.word as usize]);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repacking_keeps_every_number() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let widths: Vec<u32> = (0..random.usize(1..12)).map(|_| random.u32(..=20)).collect();
            let wider: Vec<u32> = widths.iter().map(|width| width + random.u32(..=12) * random.u32(..=1)).collect();
            let old = Layout::new(&widths);
            let new = Layout::new(&wider);
            let tuple = |_| old.fields.iter().map(|field| random.u32(..) & field.mask).collect::<Vec<_>>();
            let tuples: Vec<Vec<u32>> = (0..600).map(tuple).collect();
            let keys = |layout: &Layout| tuples.iter().flat_map(|tuple| layout.key(tuple)).collect::<Vec<_>>();
            let mut repacked = Vec::new();
            new.repack(&old, &keys(&old), &mut repacked);
            assert_eq!(repacked, keys(&new), "{widths:?} to {wider:?}");
            assert_eq!(new.fields.iter().map(|field| field.get(&repacked)).collect::<Vec<_>>(), tuples[0]);
        }
    }
}
