//! Where each small number lies in a key. Numbers grow during a search, so layouts are widened.

use std::sync::atomic::{AtomicU64, Ordering};

/// The bits of a key that hold one number.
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
    /// One for each instance, and then one for the monitors.
    pub fields: Vec<KeyField>,
    pub words: usize,
    /// The sum of the fields' widths.
    pub bits: u32,
    /// Differs between layouts, so that what was computed for one is not used with another.
    pub stamp: u64,
}

/// How full a word of a key is, while fields are being placed.
struct WordUsage {
    used: u32,
    capacity: u32,
}

/// Gives a field the first free bits that can hold it, in a new word if need be.
fn place_field(words: &mut Vec<WordUsage>, width: u32) -> KeyField {
    // Only the last few words are tried, so that a layout takes linear time.
    const OPEN_WORDS: usize = 4;
    if width == 0 {
        return KeyField::default();
    }
    let mut open = words.len().saturating_sub(OPEN_WORDS)..words.len();
    let word = match open.find(|&word| words[word].used + width <= words[word].capacity) {
        Some(word) => word,
        None => {
            words.push(WordUsage { used: 0, capacity: 64 });
            words.len() - 1
        }
    };
    let shift = words[word].used;
    words[word].used += width;
    KeyField { word: word as u32, shift, mask: u32::MAX >> (32 - width) }
}

/// Fields that lie side by side in both of two layouts, and so move from one to the other together.
struct FieldRun {
    /// The run's first field, in the old layout and in the new one.
    from: KeyField,
    to: KeyField,
    width: u32,
}

impl FieldRun {
    fn is_continued_by(&self, from: KeyField, to: KeyField) -> bool {
        let follows =
            |first: KeyField, next: KeyField| next.word == first.word && next.shift == first.shift + self.width;
        follows(self.from, from) && follows(self.to, to)
    }

    /// The run's bits of an old word, at their place in the new one.
    #[inline(always)]
    fn moved(&self, word: u64) -> u64 {
        let mask = u64::MAX >> (64 - self.width);
        ((word >> self.from.shift) & mask) << self.to.shift
    }
}

impl Layout {
    /// One for any numbers at all, of so many instances and the claims.
    pub fn roomy(instances: usize) -> Self {
        Self::new(&vec![31; instances + 1])
    }

    /// No field crosses a word. A key of several words leaves the first one's top bit for the store.
    pub fn new(widths: &[u32]) -> Self {
        static STAMPS: AtomicU64 = AtomicU64::new(1);
        let bits: u32 = widths.iter().sum();
        let mut words = vec![WordUsage { used: 0, capacity: if bits <= 64 { 64 } else { 63 } }];
        let mut fields = Vec::with_capacity(widths.len());
        for &width in widths {
            fields.push(place_field(&mut words, width));
        }
        let stamp = STAMPS.fetch_add(1, Ordering::Relaxed);
        Layout { fields, words: words.len(), bits, stamp }
    }

    /// One whose fields, each a word, a lowest bit and a width, were placed by somebody else. `None` if one of them
    /// lies outside the key.
    pub fn placed(fields: &[[u32; 3]], words: usize) -> Option<Self> {
        let is_inside =
            |&[word, shift, width]: &[u32; 3]| (word as usize) < words && shift < 64 && width <= 32.min(64 - shift);
        if !fields.iter().all(is_inside) {
            return None;
        }

        let own = Layout::new(&fields.iter().map(|&[_, _, width]| width).collect::<Vec<_>>());
        let field = |&[word, shift, width]: &[u32; 3]| KeyField { word, shift, mask: ((1u64 << width) - 1) as u32 };
        Some(Layout { fields: fields.iter().map(field).collect(), words, ..own })
    }

    /// One in which the keys of both fit.
    pub fn joined(&self, other: &Layout) -> Self {
        let widths = self.fields.iter().zip(&other.fields).map(|(own, other)| own.width().max(other.width()));
        Self::new(&widths.collect::<Vec<_>>())
    }

    /// The bits that `count` different numbers need.
    pub fn width_for(count: usize) -> u32 {
        count.next_power_of_two().trailing_zeros().min(32)
    }

    /// The last field, which holds the state of the claims' monitors.
    #[inline(always)]
    pub fn monitor(&self) -> KeyField {
        self.fields[self.fields.len() - 1]
    }

    /// The numbers of the instances' local states.
    pub fn locals(&self, key: &[u64]) -> Vec<u32> {
        self.fields[..self.fields.len() - 1].iter().map(|field| field.get(key)).collect()
    }

    /// The number in each field.
    pub fn numbers(&self, key: &[u64]) -> Vec<u32> {
        self.fields.iter().map(|field| field.get(key)).collect()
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
        // So many keys stay in the cache while one run after the other is moved.
        const BATCH_KEYS: usize = 512;
        let runs = self.runs_from(old);
        let start = out.len();
        out.resize(start + keys.len() / old.words * self.words, 0);

        let old_batches = keys.chunks(BATCH_KEYS * old.words);
        let new_batches = out[start..].chunks_mut(BATCH_KEYS * self.words);
        for (old_keys, new_keys) in old_batches.zip(new_batches) {
            for run in &runs {
                if old.words == 1 && self.words == 1 {
                    // The usual case has a loop of its own, which the compiler can vectorise.
                    for (new_key, &old_key) in new_keys.iter_mut().zip(old_keys) {
                        *new_key |= run.moved(old_key);
                    }
                } else {
                    let pairs = new_keys.chunks_exact_mut(self.words).zip(old_keys.chunks_exact(old.words));
                    for (new_key, old_key) in pairs {
                        new_key[run.to.word as usize] |= run.moved(old_key[run.from.word as usize]);
                    }
                }
            }
        }
    }

    fn runs_from(&self, old: &Layout) -> Vec<FieldRun> {
        let mut runs: Vec<FieldRun> = Vec::new();
        for (&from, &to) in old.fields.iter().zip(&self.fields) {
            if from.width() == 0 {
                continue;
            }
            match runs.last_mut() {
                Some(run) if run.is_continued_by(from, to) => run.width += from.width(),
                _ => runs.push(FieldRun { from, to, width: from.width() }),
            }
        }
        runs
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
