//! Declarations that a translation gets when it needs them.

use super::Translator;
use crate::names::FILE;

/// In a template, `@` is its own name, `$x` a local name that hides nothing, and `%X` another helper.
const HELPERS: &[(&str, &str)] = &[
    ("QueueSize", "// Estelle's queues are unbounded. One that would pass this length is an error.\nconst @ = #;"),
    ("HeapSize", "// How many variables of one type `new` can make in one instance. More are an error.\nconst @ = 8;"),
    ("RandomMax", "// The greatest value of an integer `random` that states no range.\nconst @ = 99;"),
    (
        "Lowest",
        "// The priority of a parent's transitions that state none: still above its children's.\nconst @ = 2147483647;",
    ),
    (
        "ord",
        "function @(type $T; $x: $T): integer;\nvar $n: integer;\n\
         begin for $y: $T do if $y = $x then return $n end; $n := $n + 1 end end;",
    ),
    (
        "nth",
        "// The inverse of `ord`.\nfunction @(type $T; $n: integer): $T;\n\
         begin for $y: $T do if $n = 0 then return $y end; $n := $n - 1 end;\n\
         assert false, \"the type has no such value\" end;",
    ),
    ("of_type", "function @(type $T; $x: $T): $T;\nbegin return $x end;"),
    (
        "pascal_div",
        "// Rounds towards zero.\nfunction @($a, $b: integer): integer;\n\
         begin return if ($a < 0) = ($b < 0) then abs($a) div abs($b) else -(abs($a) div abs($b)) end;",
    ),
    (
        "pascal_mod",
        "function @($a, $b: integer): integer;\n\
         begin assert $b > 0, \"`mod` needs a positive divisor\"; return $a mod $b end;",
    ),
    (
        "string_order",
        "// Negative if the first string comes first, and 0 if they are equal.\n\
         function @(type $Index; $a, $b: array [$Index] of 0..255): integer;\n\
         begin for $i: $Index do if $a[$i] <> $b[$i] then return $a[$i] - $b[$i] end end; return 0 end;",
    ),
    (
        "Timer",
        "// The ticks until a delayed transition may fire, and until it must.\n\
         type @ = record running: boolean; least, most: integer end;",
    ),
    (
        "started",
        "function @($least, $most: integer): %Timer;\n\
         begin assert 0 <= $least and $least <= $most, \"the bounds of a delay are negative or out of order\";\n\
         return %Timer(true, $least, $most) end;",
    ),
    ("stopped", "function @: %Timer;\nbegin return %Timer(false, 0, 0) end;"),
    (
        "may_offer",
        "// Between its bounds, a parent's transition holds the children back only if it is offered, which makes it due.\n\
         procedure @(var $timer: %Timer);\n\
         begin if $timer.running and $timer.least = 0 then\n\
         choose $offered: boolean do if $offered then $timer := %Timer(true, -1, 0) end end end end;",
    ),
    (
        "count_down",
        "procedure @(var $timer: %Timer);\n\
         begin if $timer.least > 0 then $timer.least := $timer.least - 1 end;\n\
         if $timer.most > 0 then $timer.most := $timer.most - 1 end end;",
    ),
    (
        "Silent",
        "// Stands at an ip to which nothing is sent.\nmodule @(type $Message);\nip get: out $Message;\nstate idle (final);\nend;",
    ),
    (
        "Discard",
        "// Takes what is sent to nobody.\nmodule @(type $Message);\nip put: in $Message;\nstate idle (final);\n\
         trans when put;\nend;",
    ),
];

impl Translator<'_> {
    /// Its name in the translation.
    pub fn helper(&mut self, wanted: &str) -> String {
        let &(key, template) = HELPERS.iter().find(|helper| helper.0 == wanted).expect("one of the helpers");
        if !self.helpers.contains_key(key) {
            let name = self.names.fresh(FILE, key);
            let declaration = self.expand(&template.replace('#', &self.queue_size.to_string()).replace('@', &name));
            self.helpers.insert(key, (name, declaration));
        }
        self.helpers[key].0.clone()
    }

    /// Fills in the `$x` and `%X` of a declaration of the file.
    pub fn expand(&mut self, template: &str) -> String {
        let (space, mut locals) = (self.names.inside(FILE), std::collections::HashMap::new());
        let (mut text, mut rest) = (String::new(), template);
        while let Some(at) = rest.find(['$', '%']) {
            let after = &rest[at + 1..];
            let (word, tail) = after.split_at(
                after.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(after.len()),
            );
            text += &rest[..at];
            if rest[at..].starts_with('%') {
                text += &self.helper(word);
            } else {
                text += locals.entry(word).or_insert_with(|| self.names.fresh(space, word)).as_str();
            }
            rest = tail;
        }
        text + rest
    }
}
