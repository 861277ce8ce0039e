//! Checks the declarations that no run uses, with their parameters unknown.

use super::Checker;
use super::scopes::Entity;
use rendez_syntax::ast::{Item, Name};

impl Checker<'_> {
    pub fn survey(&mut self, close_systems: bool) {
        let is_unchecked = |checker: &Self, name: Name| !checker.checked.borrow().contains(&name.span.start);
        for (scope, file) in self.files.iter().enumerate().filter(|(_, file)| !file.is_library()) {
            let systems =
                file.items.iter().filter_map(|item| if let Item::System(one) = item { Some(one.name) } else { None });
            let scenarios =
                file.items.iter().filter_map(|item| if let Item::Scenario(one) = item { Some(one.name) } else { None });
            self.refuse_duplicates(systems);
            self.refuse_duplicates(scenarios);
            self.check_unused(scope, is_unchecked);
        }
        for lenient in [false, true] {
            self.lenient = lenient;
            for (scope, file) in self.files.iter().enumerate().filter(|(_, file)| !file.is_library()) {
                for item in file.items {
                    (self.network, self.program) = Default::default();
                    match *item {
                        Item::System(system)
                            if is_unchecked(self, system.name) && (lenient || close_systems && scope == 0) =>
                        {
                            let (_, members) = self.open_system(scope, system);
                            self.elaborate(&members, system.name);
                        }
                        Item::Module(module) | Item::Observer(module) if lenient && is_unchecked(self, module.name) => {
                            let symbol = self.scopes[scope].names[module.name.text];
                            if let Entity::Observer(_) = self.symbols[symbol].entity {
                                let (inside, _) = self.apply(module, scope, None);
                                self.observer(
                                    module.name,
                                    &[inside],
                                    &module.items.iter().map(|&item| (inside, item)).collect(),
                                );
                            } else {
                                self.instantiate(symbol, module, None, module.name.text.into(), module.name.span);
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
    }
}
