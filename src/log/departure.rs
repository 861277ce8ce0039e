//! Says how a departure differs from what the model has.

use super::Lines;
use crate::console::inert;
use rendez_runtime::bytecode::Value;
use rendez_runtime::model::Output;
use rendez_runtime::testing::Observation;

/// More would say less than the whole messages do.
const MOST_FIELDS_NAMED: usize = 4;

/// A part in which two messages differ.
struct Difference {
    /// Empty for the whole message.
    path: String,
    sent: String,
    expected: String,
}

fn add_differences(path: String, sent: &Value, expected: &Value, found: &mut Vec<Difference>) {
    match (sent, expected) {
        _ if sent == expected => {}
        (Value::Record(name, fields), Value::Record(other, others))
        | (Value::Constructor(name, fields), Value::Constructor(other, others))
            if name == other =>
        {
            for ((field, sent), (_, expected)) in fields.iter().zip(others) {
                let path = if path.is_empty() { field.clone() } else { format!("{path}.{field}") };
                add_differences(path, sent, expected, found);
            }
        }
        (Value::Array(entries), Value::Array(others)) => {
            for ((index, sent), (_, expected)) in entries.iter().zip(others) {
                add_differences(format!("{path}[{index}]"), sent, expected, found);
            }
        }
        _ => found.push(Difference { path, sent: sent.to_string(), expected: expected.to_string() }),
    }
}

impl Lines<'_> {
    /// The fields in which an output differs from the most similar of those that are possible at its ips, each as in
    /// "`ack` is 1, where the model has 2".
    pub fn wrong_fields(&self, output: &Output, possible: &[Observation]) -> Vec<String> {
        let sent = self.sent(output);
        let differences_from = |other: &Observation| {
            let Observation::Output(other) = other else { return None };
            let mut found = Vec::new();
            if other.ports == output.ports {
                add_differences(String::new(), &sent, &self.sent(other), &mut found);
            }
            Some(found).filter(|found| found.first().is_some_and(|first| !first.path.is_empty()))
        };
        let nearest = possible.iter().filter_map(differences_from).min_by_key(Vec::len).unwrap_or_default();
        let sentence =
            |one: &Difference| format!("`{}` is {}, where the model has {}", one.path, one.sent, one.expected);
        nearest.iter().take(MOST_FIELDS_NAMED).map(sentence).collect()
    }

    pub fn show_possible(&self, possible: &[Observation]) {
        if possible.is_empty() {
            say!("There it can neither send nor let time pass.");
        } else {
            say!("Apart from inputs, these are possible there:");
        }
        for observation in possible {
            say!("  {}", inert(&self.line(observation, 1).to_string()));
        }
    }
}

/// Whether nothing but an output can come next, inputs aside.
pub fn is_owed(possible: &[Observation]) -> bool {
    !possible.is_empty() && !possible.contains(&Observation::Tick)
}
