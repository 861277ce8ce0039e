//! How the runs of one scenario differ. A table needs that before its first row.

use indexmap::IndexMap;
use rendez_compiler::Setting;
use rendez_runtime::bytecode::Value;
use unicode_width::UnicodeWidthStr;

#[derive(Default)]
pub struct Sweep {
    pub runs: usize,
    constants: IndexMap<String, Spread>,
}

/// The values of one constant.
struct Spread {
    first: Value,
    varies: bool,
    is_chosen: bool,
    widest: usize,
}

impl Sweep {
    pub(super) fn add_run(&mut self, constants: &[Setting]) {
        self.runs += 1;
        for Setting { name, value, is_chosen, .. } in constants {
            let unseen = || Spread { first: value.clone(), varies: false, is_chosen: *is_chosen, widest: 0 };
            let spread = self.constants.entry(name.clone()).or_insert_with(unseen);
            spread.varies |= spread.first != *value;
            if *is_chosen {
                spread.widest = spread.widest.max(value.to_string().width());
            }
        }
    }

    pub fn varies(&self, constant: &str) -> bool {
        self.constants.get(constant).is_some_and(|spread| spread.varies)
    }

    /// The constants that tell the runs apart, each with the width of its widest value.
    pub fn columns(&self) -> impl Iterator<Item = (&str, usize)> {
        let telling = self.constants.iter().filter(|(_, spread)| spread.is_chosen && spread.varies);
        telling.map(|(name, spread)| (name.as_str(), spread.widest))
    }
}
