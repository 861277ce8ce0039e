//! Reads back a value as Rendez shows it, for a type that is already known.

use crate::did_you_mean;
use bumpalo::Bump;
use rendez_runtime::bytecode::{Field, Type, TypeId, Types};
use rendez_syntax::ast::{Expr, ExprKind};

/// The error says what is wrong with the text.
pub fn parse_value(types: &Types, ty: TypeId, text: &str) -> Result<Vec<i64>, String> {
    let (arena, mut cells) = (Bump::new(), vec![0; types.cells(ty)]);
    let written = rendez_syntax::parse_expression(&arena, text, 0).map_err(|mut errors| errors.remove(0).message)?;
    write(types, ty, written, &mut cells).map(|()| cells)
}

/// The one that is given by the field's name, or else at its position.
fn argument_for<'a>(field: &Field, position: usize, args: &[Expr<'a>]) -> Option<Expr<'a>> {
    let by_name = args.iter().find_map(|arg| match arg.kind {
        ExprKind::Labelled(label, value) if label.text == field.name => Some(value),
        _ => None,
    });
    by_name.or(Some(args[position]).filter(|arg| arg.kind.label().is_none()))
}

fn write(types: &Types, ty: TypeId, written: Expr, out: &mut [i64]) -> Result<(), String> {
    let fields = |name: &str, fields: &[Field], args: &[Expr], out: &mut [i64]| -> Result<(), String> {
        (fields.len() == args.len())
            .then_some(())
            .ok_or_else(|| format!("`{name}` has {} field(s), not {}", fields.len(), args.len()))?;
        for (position, field) in fields.iter().enumerate() {
            let arg = argument_for(field, position, args).ok_or_else(|| format!("`{name}` needs `{}`", field.name))?;
            write(types, field.ty, arg, &mut out[field.offset..])?;
        }
        Ok(())
    };
    let elements = |element: TypeId, all: &[Expr], out: &mut [i64]| {
        all.iter()
            .zip(out.chunks_mut(types.stride(element)))
            .try_for_each(|(one, cells)| write(types, element, one, cells))
    };
    let (number, constructor) = match written.kind {
        ExprKind::Number(number) => (Some(number), None),
        ExprKind::Negate(inner) => (if let ExprKind::Number(number) = inner.kind { Some(-number) } else { None }, None),
        ExprKind::Name(name) => (None, Some((name.text, &[][..]))),
        ExprKind::Call(name, args) => (None, Some((name.text, args))),
        _ => (None, None),
    };
    match (&types[ty], written.kind, number, constructor) {
        (Type::Boolean, ExprKind::Boolean(value), ..) => out[0] = value.into(),
        (Type::Range { low, high, .. }, _, Some(number), _) if (*low..=*high).contains(&number) => out[0] = number,
        (Type::Symmetric(_, count), _, Some(number), _) if (1..=*count).contains(&number) => out[0] = number,
        (Type::Record(declaration, all), .., Some((name, args))) if declaration.name == name => {
            fields(name, all, args, out)?
        }
        (Type::Enum(declaration, all), .., Some((name, args))) => {
            let tag = all.iter().position(|one| one.name == name).ok_or_else(|| {
                let help = did_you_mean(name, all.iter().map(|one| one.name.as_str()))
                    .map_or(String::new(), |help| format!("; {help}"));
                format!("`{}` has no constructor `{name}`{help}", declaration.name)
            })?;
            out[0] = tag as i64;
            fields(name, &all[tag].fields, args, out)?;
        }
        (Type::Array { index, element }, ExprKind::List(all), ..) if all.len() as u64 == types.count(*index) => {
            elements(*element, all, out)?
        }
        (Type::Sequence { capacity, element }, ExprKind::List(all), ..)
        | (Type::Bag { capacity, element }, ExprKind::Set(all), ..)
            if all.len() <= *capacity =>
        {
            out[0] = all.len() as i64;
            elements(*element, all, &mut out[1..])?;
            types.sort_if_bag(ty, out);
        }
        (&Type::Set(element), ExprKind::Set(members), ..) => {
            for member in members {
                let mut cells = vec![0; types.cells(element)];
                write(types, element, member, &mut cells)?;
                types.insert_member(element, &cells, out);
            }
        }
        _ => return Err(format!("expected a value of {}", types.name(ty))),
    }
    Ok(())
}
