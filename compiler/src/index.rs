//! What an editor wants to know of a specification: where each name is declared, what it came to, and what could
//! stand at the cursor. The checker records it as it goes, so it agrees with what the program means.

use crate::check::Checker;
use crate::{Diagnostics, Specification};
use hashbrown::HashMap;
use rendez_syntax::ast::Span;
use std::collections::{BTreeMap, BTreeSet};

/// A name that no source can spell. Put among the tokens, it asks what could stand in its place.
pub const CURSOR: &str = "<cursor>";

#[derive(Default)]
pub struct Index {
    /// Each use of a name, with a declaration that it means.
    pub links: BTreeSet<(Span, Span)>,
    /// Each declaration of a scenario that takes the place of another, with that one.
    pub replacements: BTreeSet<(Span, Span)>,
    /// By declaration: the first few different things that it came to.
    pub meanings: HashMap<Span, Vec<Meaning>>,
    /// What could stand at the [`CURSOR`].
    pub offers: BTreeMap<String, Offer>,
    /// Those of the main file.
    pub imports: Vec<Import>,
    /// By the position of an enum or a record.
    pub(crate) members: HashMap<u32, Members>,
    /// The one being checked.
    pub(crate) scenario: Option<String>,
}

pub struct Meaning {
    /// For the name of a type, what it stands for.
    pub ty: String,
    pub value: Option<String>,
    /// The first that gives this meaning; `None` if the sources give it as written.
    pub scenario: Option<String>,
}

#[derive(Default)]
pub struct Offer {
    pub declaration: Option<Span>,
    /// It is of the type or among the members that the place calls for.
    pub is_expected: bool,
}

#[derive(Clone)]
pub struct Import {
    pub at: Span,
    /// By their order among the sources: the file named, and then all that it imports.
    pub files: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Members {
    pub constructors: Declared,
    pub fields: Declared,
}

/// Names with their declarations, sorted by name. Several constructors may each have a field of one name.
#[derive(Default)]
pub(crate) struct Declared(Vec<(String, Span)>);

impl Declared {
    /// In the order of their declarations. The [`CURSOR`] stands for any name.
    pub fn called(&self, name: &str) -> &[(String, Span)] {
        if name == CURSOR {
            return &self.0;
        }
        let first = self.0.partition_point(|(other, _)| other.as_str() < name);
        let end = self.0.partition_point(|(other, _)| other.as_str() <= name);
        &self.0[first..end]
    }
}

impl FromIterator<(String, Span)> for Declared {
    fn from_iter<I: IntoIterator<Item = (String, Span)>>(names: I) -> Self {
        let mut names = Vec::from_iter(names);
        names.sort();
        Declared(names)
    }
}

impl Specification<'_> {
    /// Checks as `rendez check` does, but only so many `runs` from each end of a sweep.
    pub fn index(mut self, runs: usize, diagnostics: &mut Diagnostics) -> Index {
        let imports = self.files.first().map_or(Vec::new(), |file| file.direct_imports.clone());
        self.index = Some(std::rc::Rc::new(Index { imports, ..Index::default() }.into()));
        // Once as written, which also covers what every scenario replaces.
        self.indexing(None, &mut Diagnostics::default(), |checker| checker.survey(false));
        self.checked.get_mut().clear();
        for (number, name) in self.scenarios().into_iter().enumerate() {
            let mut runs = self.outermost_runs(number, runs, diagnostics);
            let mut unreported = Diagnostics::default();
            // A scenario without a run still has names; what else is wrong with it is an echo.
            let diagnostics = if runs.is_empty() { &mut unreported } else { &mut *diagnostics };
            runs.extend(runs.is_empty().then(Vec::new));
            for choices in runs {
                self.indexing(Some(name), diagnostics, |checker| {
                    checker.enter_scenario(number, &choices);
                    checker.elaborate_scenario();
                    checker.record_scenario(number);
                });
            }
        }
        self.indexing(None, diagnostics, |checker| checker.survey(true));
        self.index.map(|index| index.take()).unwrap_or_default()
    }

    fn indexing(&self, scenario: Option<&str>, diagnostics: &mut Diagnostics, job: impl FnOnce(&mut Checker)) {
        self.index.iter().for_each(|index| index.borrow_mut().scenario = scenario.map(String::from));
        self.checking(diagnostics, |mut checker| {
            job(&mut checker);
            checker.record_meanings();
        });
    }
}
