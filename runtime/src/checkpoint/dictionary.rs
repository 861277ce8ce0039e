//! The values behind the numbers of local states and labels.

use crate::model::{Label, LabelId, Output, Participant, System, Variant};
use crate::store::Interner;
use serde::{Deserialize, Serialize};

/// Lists of words, in the order of their numbers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lists {
    lengths: Vec<u32>,
    words: Vec<u64>,
}

impl Lists {
    /// Those from number `first` on.
    pub fn of(interner: &Interner, first: usize) -> Self {
        let mut lists = Lists::default();
        for list in (first..interner.count()).map(|number| interner.get(number as u32)) {
            lists.lengths.push(list.len() as u32);
            lists.words.extend_from_slice(list);
        }
        lists
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u64]> {
        let mut rest = &self.words[..];
        self.lengths.iter().map_while(move |&length| rest.split_off(..length as usize))
    }

    pub fn restore(&self, interner: &mut Interner) {
        assert_eq!(interner.count(), 0, "the numbers are kept only if there are no others");
        for list in self.iter() {
            interner.intern(list);
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct SavedLabel {
    /// The instance, its transition and the variant.
    parts: Vec<[u32; 3]>,
    resumed: bool,
    ports: Vec<u32>,
    message: Vec<i64>,
}

impl SavedLabel {
    pub fn of(system: &System, label: LabelId) -> Self {
        let Label { participants: parts, resumed, output: Output { ports, message } } =
            Label::clone(&system.label(label));
        let parts = parts.iter().map(|part| [part.instance, part.variant.transition, part.variant.variant]).collect();
        SavedLabel { parts, resumed, ports, message }
    }

    pub fn number(self, system: &System) -> LabelId {
        let part = |[instance, transition, variant]: [u32; 3]| Participant {
            instance,
            variant: Variant { transition, variant },
        };
        let output = Output { ports: self.ports, message: self.message };
        system.number_label(Label {
            participants: self.parts.into_iter().map(part).collect(),
            resumed: self.resumed,
            output,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Dictionary {
    /// By module, then by claim.
    locals: Vec<Lists>,
    labels: Vec<SavedLabel>,
}

impl Dictionary {
    pub fn of(system: &System) -> Self {
        Dictionary {
            locals: system.local_numberings().iter().map(|locals| Lists::of(&locals.lock(), 0)).collect(),
            labels: system.step_labels().map(|label| SavedLabel::of(system, label)).collect(),
        }
    }

    pub fn restore(self, system: &System) {
        for (lists, locals) in self.locals.iter().zip(system.local_numberings()) {
            lists.restore(&mut locals.lock());
        }
        for label in self.labels {
            label.number(system);
        }
    }
}
