//! What Pascal has for packed arrays: `pack`, `unpack`, and the order of strings.

use super::Translator;
use super::calls::require_arguments;
use super::expressions::operation;
use super::values::{Level, Shape, Type, Value, fold};
use crate::ast::{Expression, Name};
use crate::problem::{Outcome, Span, refuse};

impl<'a> Translator<'a> {
    /// `pack(a, i, z)` fills all of `z` from `a[i]` onwards, and `unpack(z, a, i)` copies the other way.
    pub(super) fn transfer(&mut self, name: &Name, arguments: &'a [Expression]) -> Outcome<()> {
        require_arguments(name, 3, arguments.len())?;
        let is_packing = name.key == "pack";
        let positions = if is_packing { [0, 1, 2] } else { [1, 2, 0] };
        let [unpacked, start, packed] = positions.map(|position| &arguments[position]);
        let (unpacked, unpacked_index) = self.array(unpacked, !is_packing)?;
        let (packed, packed_index) = self.array(packed, is_packing)?;

        let start = self.expect(start, &unpacked_index)?;
        let mut start = self.ordinal(start);
        if start.known.is_none() {
            // The copying may change what it is computed from.
            start = self.saved("start", Value { ty: Type::integer(), ..start });
        }

        let space = self.names.inside(self.frame.innermost);
        let offset = Value::atom(self.names.fresh(space, "offset"), Type::natural());
        let mut element = |array: &Value, first: &Value, index: &Type| {
            let ordinal = operation(first, "+", &offset, Level::Sum, Type::integer());
            format!("{}[{}]", array.text, self.of_ordinal(ordinal, index).text)
        };
        let (low, _) = packed_index.bounds.expect("an index type is ordinal");
        let packed = element(&packed, &Value::number(low), &packed_index);
        let unpacked = element(&unpacked, &start, &unpacked_index);
        let (target, source) = if is_packing { (packed, unpacked) } else { (unpacked, packed) };
        let last = packed_index.count() - 1;
        self.frame.code.push(format!("for {}: 0..{last} do\n{target} := {source}\nend", offset.text));
        Ok(())
    }

    /// An array, and the type of its index.
    fn array(&mut self, written: &'a Expression, is_assigned: bool) -> Outcome<(Value, Type)> {
        let array = self.frozen(written)?;
        let Shape::Array(index, _) = &*array.ty.shape else { return refuse(written.span, "an array is needed here") };
        let index = index.clone();
        if is_assigned {
            self.write(array.root, written.span)?;
        }
        Ok((array, index))
    }

    /// `<`, `<=`, `>` or `>=` between two arrays of characters. None for any other comparison.
    pub(super) fn string_order(&mut self, left: &Value, operator: &str, right: &Value) -> Option<Value> {
        let Shape::Array(index, element) = &*left.ty.shape else { return None };
        if element.bounds != Some((0, 255)) || matches!(operator, "=" | "<>") {
            return None;
        }
        let order = format!("{}({}, {}, {})", self.helper("string_order"), index.text, left.text, right.text);
        let order = Value::atom(order, Type::integer());
        Some(operation(&order, operator, &Value::number(0), Level::Comparison, Type::boolean()))
    }

    /// Only the first 256 characters have values, and bytes that were not UTF-8 can no longer be told apart.
    pub(super) fn check_characters(&mut self, text: &str, at: Span) {
        if text.chars().any(|letter| u8::try_from(letter).is_err()) {
            self.warn(
                at,
                "this has a character beyond 255, or a byte that is not UTF-8, which no `char` equals".into(),
            );
        }
    }
}

/// A comparison of two string constants. None unless they are of one length, as ISO Pascal demands.
pub(super) fn compare_constants(left: &Value, operator: &str, right: &Value) -> Option<Value> {
    let (Shape::Text(left), Shape::Text(right)) = (&*left.ty.shape, &*right.ty.shape) else { return None };
    if left.chars().count() != right.chars().count() {
        return None;
    }
    let outcome = fold(left.cmp(right) as i64, operator, 0)?;
    Some(Value::constant(Type::boolean().literal(outcome), Type::boolean(), outcome))
}
