//! A model's values as plain JSON.

use rendez_compiler::{did_you_mean, normalized, parse_value};
use rendez_runtime::bytecode::{Field, Type, TypeId, Types, Value};
use serde_json::{Map, Value as Json, json};

pub fn to_json(value: &Value) -> Json {
    let object = |fields: &[(String, Value)]| -> Json {
        fields.iter().map(|(name, value)| (name.clone(), to_json(value))).collect::<Map<_, _>>().into()
    };
    match value {
        Value::Boolean(value) => json!(value),
        Value::Number(value) => json!(value),
        Value::Constructor(name, fields) if fields.is_empty() => json!(name),
        Value::Constructor(name, fields) => json!({ name: object(fields) }),
        Value::Record(_, fields) => object(fields),
        Value::Array(entries) => entries.iter().map(|(_, element)| to_json(element)).collect(),
        Value::Set(members) | Value::Sequence(members) | Value::Bag(members) => members.iter().map(to_json).collect(),
    }
}

/// A recorder that counts in floating point writes 2 as `2.0`. Past 2^53 that is no longer exact.
pub fn whole_number(value: &Json) -> Option<i128> {
    let is_exact = |number: &f64| number.fract() == 0.0 && number.abs() < 9e15;
    value.as_number()?.as_i128().or(value.as_f64().filter(is_exact).map(|number| number as i128))
}

/// What is wrong with a value, and the fields that lead to it from the inside out.
struct Misfit {
    reason: String,
    path: Vec<String>,
}

impl From<String> for Misfit {
    fn from(reason: String) -> Self {
        Misfit { reason, path: Vec::new() }
    }
}

impl Misfit {
    fn inside(mut self, part: String) -> Self {
        self.path.push(part);
        self
    }
}

/// At any depth, a string is read as Rendez writes values.
pub fn from_json(types: &Types, ty: TypeId, value: &Json) -> Result<Vec<i64>, String> {
    let mut cells = vec![0; types.cells(ty)];
    match write(types, ty, value, &mut cells) {
        Ok(()) => Ok(cells),
        Err(Misfit { reason, path }) if path.is_empty() => Err(reason),
        Err(Misfit { reason, path }) => {
            let path: String = path.into_iter().rev().collect();
            Err(format!("in `{}`: {reason}", path.trim_start_matches('.')))
        }
    }
}

fn write(types: &Types, ty: TypeId, value: &Json, out: &mut [i64]) -> Result<(), Misfit> {
    let unexpected = || format!("expected a value of {}, not {value:.40}", types.name(ty), value = value.to_string());
    match (&types[ty], value) {
        (_, Json::String(text)) => match types.constructor_named(ty, text) {
            // This also reads a constructor whose name the parser would take for something else.
            Some((tag, constructor)) if constructor.fields.is_empty() => out[0] = tag as i64,
            _ => out[..types.cells(ty)].copy_from_slice(&parse_value(types, ty, text)?),
        },
        (Type::Boolean, Json::Bool(value)) => out[0] = (*value).into(),
        (Type::Range { .. } | Type::Symmetric(..), Json::Number(_)) => {
            let fits =
                |number: &i128| types.bounds(ty).is_some_and(|(low, high)| (low.into()..=high.into()).contains(number));
            out[0] = whole_number(value).filter(fits).ok_or_else(unexpected)? as i64;
        }
        (Type::Record(_, fields), Json::Object(entries)) => write_fields(types, fields, entries, out)?,
        (Type::Enum(..), Json::Null) if types.optional_content(ty).is_some() => {}
        (Type::Enum(_, constructors), Json::Object(entries)) if entries.len() == 1 => {
            let (name, fields) = entries.iter().next().expect("it has one");
            let Some((tag, constructor)) = types.constructor_named(ty, &normalized(name)) else {
                let known = constructors.iter().map(|constructor| constructor.name.as_str());
                let help = did_you_mean(name, known).map_or(String::new(), |help| format!("; {help}"));
                return Err(format!("`{}` has no constructor `{name}`{help}", types.name(ty)).into());
            };
            let fields = fields.as_object().ok_or_else(|| format!("the fields of `{name}` must be an object"))?;
            out[0] = tag as i64;
            write_fields(types, &constructor.fields, fields, out)?;
        }
        (&Type::Array { index, element }, Json::Array(items)) if items.len() as u64 == types.count(index) => {
            write_elements(types, element, items, out)?;
        }
        (&Type::Sequence { capacity, element } | &Type::Bag { capacity, element }, Json::Array(items))
            if items.len() <= capacity =>
        {
            out[0] = items.len() as i64;
            write_elements(types, element, items, &mut out[1..])?;
            types.sort_if_bag(ty, out);
        }
        (&Type::Set(element), Json::Array(members)) => {
            for member in members {
                types.insert_member(element, &from_json(types, element, member)?, out);
            }
        }
        _ => return Err(unexpected().into()),
    }
    Ok(())
}

fn write_fields(types: &Types, fields: &[Field], entries: &Map<String, Json>, out: &mut [i64]) -> Result<(), Misfit> {
    let mut is_given = vec![false; fields.len()];
    for (name, value) in entries {
        let position = fields.iter().position(|field| field.name == normalized(name));
        let position = position.ok_or_else(|| format!("there is no field `{name}`"))?;
        let field = &fields[position];
        if !std::mem::replace(&mut is_given[position], true) {
            write(types, field.ty, value, &mut out[field.offset..])
                .map_err(|misfit| misfit.inside(format!(".{name}")))?;
        }
    }
    match is_given.iter().position(|is_given| !is_given) {
        Some(missing) => Err(format!("the field `{}` is missing", fields[missing].name).into()),
        None => Ok(()),
    }
}

fn write_elements(types: &Types, element: TypeId, items: &[Json], out: &mut [i64]) -> Result<(), Misfit> {
    for (position, (item, cells)) in (1..).zip(items.iter().zip(out.chunks_mut(types.stride(element)))) {
        write(types, element, item, cells).map_err(|misfit| misfit.inside(format!(", item {position}")))?;
    }
    Ok(())
}
