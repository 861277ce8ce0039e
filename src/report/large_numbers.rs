//! Counts of any size as JSON numbers. JSON sets them no limit, but a `serde_json::Value` holds only 64 bits.

use num_bigint::BigUint;
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

/// The one key of an object that stands for a number. No name in a model can begin like it.
const DIGITS: &str = "$digits";

/// For a document that is written with [`to_text`].
pub fn count(count: &BigUint) -> Json {
    u64::try_from(count).map_or_else(|_| json!({ DIGITS: count.to_string() }), Json::from)
}

pub fn to_text(document: &Json) -> String {
    serde_json::to_string_pretty(&WithNumbers(document)).expect("digits are a number")
}

struct WithNumbers<'j>(&'j Json);

impl Serialize for WithNumbers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(Json::String(digits)) = self.0.get(DIGITS) {
            return RawValue::from_string(digits.clone()).map_err(S::Error::custom)?.serialize(serializer);
        }
        match self.0 {
            Json::Array(items) => serializer.collect_seq(items.iter().map(WithNumbers)),
            Json::Object(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, WithNumbers(value))))
            }
            other => other.serialize(serializer),
        }
    }
}
