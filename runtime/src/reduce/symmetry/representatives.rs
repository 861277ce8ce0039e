//! The keys that were renamed last, with what became of them.
//!
//! Most successors are met several times in a short while, and finding the state that stands for an orbit costs far more
//! than a look-up.

use crate::model::{LabelId, START};
use crate::space::Halt;
use crate::store::{BATCH, Layout, hash_words, prefetch, same_words};

const MOST_WORDS: usize = 1 << 18;

/// A direct-mapped cache. It grows with its use, so that a small search pays little for it.
#[derive(Default)]
pub struct Representatives {
    /// That of the layout of its keys.
    stamp: u64,
    /// How many keys it was given since the layout changed.
    asked: usize,
    /// Each entry is a word with the label plus 1 above the renamed label, then a key, then its representative.
    entries: Vec<u64>,
}

impl Representatives {
    /// Gives the number of entries, which is a power of two.
    fn prepare(&mut self, layout: &Layout, keys: usize) -> usize {
        if self.stamp != layout.stamp {
            *self = Representatives { stamp: layout.stamp, ..Self::default() };
        }
        self.asked += keys;
        let entry_words = 1 + 2 * layout.words;
        let count = 1 << (self.asked / 4).min(MOST_WORDS / entry_words).max(1).ilog2();
        if self.entries.len() != count * entry_words {
            self.entries = vec![0; count * entry_words];
        }
        count
    }

    /// Does to each key and its label what `rename` would, which must depend on those alone. Without labels, it is
    /// given [`START`].
    #[inline(always)]
    pub fn replace_all(
        &mut self,
        layout: &Layout,
        keys: &mut [u64],
        labels: Option<&mut [LabelId]>,
        rename: impl FnMut(&mut [u64], LabelId) -> Result<LabelId, Halt>,
    ) -> Result<(), Halt> {
        let count = self.prepare(layout, keys.len() / layout.words);
        // The usual lengths each get a copy of the loop in which the length is a constant.
        match layout.words {
            1 => self.replace_words(1, count, keys, labels, rename),
            2 => self.replace_words(2, count, keys, labels, rename),
            words => self.replace_words(words, count, keys, labels, rename),
        }
    }

    #[inline(always)]
    fn replace_words(
        &mut self,
        words: usize,
        count: usize,
        keys: &mut [u64],
        mut labels: Option<&mut [LabelId]>,
        mut rename: impl FnMut(&mut [u64], LabelId) -> Result<LabelId, Halt>,
    ) -> Result<(), Halt> {
        let entry_words = 1 + 2 * words;
        let mut starts = [0; BATCH];
        for (first, batch) in (0..).step_by(BATCH).zip(keys.chunks_mut(BATCH * words)) {
            for ((step, key), start) in (first..).zip(batch.chunks_exact(words)).zip(&mut starts) {
                let label = labels.as_ref().map_or(START, |labels| labels[step]);
                *start = (((hash_words(key) >> 32) as usize + label as usize) & (count - 1)) * entry_words;
                prefetch(&self.entries, *start);
            }

            for ((step, key), start) in (first..).zip(batch.chunks_exact_mut(words)).zip(starts) {
                let label = labels.as_ref().map_or(START, |labels| labels[step]);
                let (both_labels, both_keys) = self.entries[start..][..entry_words].split_at_mut(1);
                let (before, after) = both_keys.split_at_mut(words);
                let tag = u64::from(label) + 1;
                if both_labels[0] >> 32 != tag || !same_words(before, key) {
                    // If the renaming fails, the entry is left empty.
                    both_labels[0] = 0;
                    before.copy_from_slice(key);
                    after.copy_from_slice(key);
                    both_labels[0] = tag << 32 | u64::from(rename(after, label)?);
                }
                key.copy_from_slice(after);
                if let Some(labels) = &mut labels {
                    labels[step] = both_labels[0] as LabelId;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It mixes the label and every word into the result, so an entry that was taken for another shows.
    fn rename(key: &mut [u64], label: LabelId) -> Result<LabelId, Halt> {
        key[0] = hash_words(key) ^ u64::from(label);
        Ok(key[0] as LabelId % 100)
    }

    #[test]
    fn it_gives_what_renaming_each_key_would() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut representatives = Representatives::default();
        for words in 1..=3 {
            let layout = Layout::new(&vec![31; 2 * words]);
            for _ in 0..20 {
                let mut keys: Vec<u64> = (0..100 * layout.words).map(|_| random.u64(..3)).collect();
                let mut labels: Vec<LabelId> = (0..100).map(|_| random.u32(..40)).collect();

                let mut expected_keys = keys.clone();
                let steps = expected_keys.chunks_mut(layout.words).zip(&labels);
                let expected_labels: Vec<LabelId> = steps.map(|(key, &label)| rename(key, label).unwrap()).collect();

                representatives.replace_all(&layout, &mut keys, Some(&mut labels), rename).unwrap();
                assert_eq!(keys, expected_keys);
                assert_eq!(labels, expected_labels);
            }
        }
    }
}
