//! The instructions as format 1's digest spelt them. The texts must stay when an instruction is renamed.

use crate::bytecode::Instr;

pub fn old_spelling(instruction: Instr) -> String {
    match instruction {
        Instr::Move { to, from } => format!("Move {{ to: {to}, from: {from} }}"),
        Instr::Copy { to, from, len } => format!("Copy {{ to: {to}, from: {from}, len: {len} }}"),
        Instr::Clear { to, len } => format!("Clear {{ to: {to}, len: {len} }}"),
        Instr::Load { to, address, len } => format!("Load {{ to: {to}, address: {address}, len: {len} }}"),
        Instr::Store { address, from, len } => format!("Store {{ address: {address}, from: {from}, len: {len} }}"),
        Instr::Add { to, a, b } => format!("Add {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Subtract { to, a, b } => format!("Subtract {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Multiply { to, a, b } => format!("Multiply {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Div { to, a, b } => format!("Div {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Mod { to, a, b } => format!("Mod {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Min { to, a, b } => format!("Min {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Max { to, a, b } => format!("Max {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Abs { to, a } => format!("Abs {{ to: {to}, a: {a} }}"),
        Instr::Not { to, a } => format!("Not {{ to: {to}, a: {a} }}"),
        Instr::Equal { to, a, b } => format!("Equal {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Unequal { to, a, b } => format!("Unequal {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::Less { to, a, b } => format!("Less {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::AtMost { to, a, b } => format!("AtMost {{ to: {to}, a: {a}, b: {b} }}"),
        Instr::CheckRange { value, shape } => format!("CheckRange {{ value: {value}, shape: {shape} }}"),
        Instr::Index { address, index, shape } => {
            format!("Index {{ address: {address}, index: {index}, shape: {shape} }}")
        }
        Instr::Element { address, index, stride } => {
            format!("Element {{ address: {address}, index: {index}, stride: {stride} }}")
        }
        Instr::Convert { to, from, conversion } => {
            format!("Convert {{ to: {to}, from: {from}, conversion: {conversion} }}")
        }
        Instr::Ordinal { to, from, shape } => format!("Ordinal {{ to: {to}, from: {from}, shape: {shape} }}"),
        Instr::Nth { to, ordinal, shape } => format!("Nth {{ to: {to}, ordinal: {ordinal}, shape: {shape} }}"),
        Instr::Same { a, b, len } => format!("Same {{ a: {a}, b: {b}, len: {len} }}"),
        Instr::Union { a, b, len } => format!("Union {{ a: {a}, b: {b}, len: {len} }}"),
        Instr::Intersect { a, b, len } => format!("Intersect {{ a: {a}, b: {b}, len: {len} }}"),
        Instr::Difference { a, b, len } => format!("Difference {{ a: {a}, b: {b}, len: {len} }}"),
        Instr::Size { to, set, len } => format!("Size {{ to: {to}, set: {set}, len: {len} }}"),
        Instr::Least { to, set, shape } => format!("Least {{ to: {to}, set: {set}, shape: {shape} }}"),
        Instr::Greatest { to, set, shape } => format!("Greatest {{ to: {to}, set: {set}, shape: {shape} }}"),
        Instr::Contains { member, set, shape } => {
            format!("Contains {{ member: {member}, set: {set}, shape: {shape} }}")
        }
        Instr::Insert { set, member, shape } => format!("Insert {{ set: {set}, member: {member}, shape: {shape} }}"),
        Instr::Append { sequence, element, shape } => {
            format!("Append {{ sequence: {sequence}, element: {element}, shape: {shape} }}")
        }
        Instr::Remove { sequence, index, shape } => {
            format!("Remove {{ sequence: {sequence}, index: {index}, shape: {shape} }}")
        }
        Instr::Jump { target } => format!("Jump {{ target: {target} }}"),
        Instr::JumpIf { condition, target } => format!("JumpIf {{ condition: {condition}, target: {target} }}"),
        Instr::JumpUnless { condition, target } => format!("JumpUnless {{ condition: {condition}, target: {target} }}"),
        Instr::Next { counter, target } => format!("Next {{ counter: {counter}, target: {target} }}"),
        Instr::Repeat { target } => format!("Repeat {{ target: {target} }}"),
        Instr::Call { link, target } => format!("Call {{ link: {link}, target: {target} }}"),
        Instr::Return { link } => format!("Return {{ link: {link} }}"),
        Instr::Yield { value } => format!("Yield {{ value: {value} }}"),
        Instr::Fail { message } => format!("Fail {{ message: {message} }}"),
        Instr::Choose => "Choose".into(),
        Instr::Alternative { target } => format!("Alternative {{ target: {target} }}"),
        Instr::Chosen => "Chosen".into(),
        Instr::Park => "Park".into(),
        Instr::Output { port, message } => format!("Output {{ port: {port}, message: {message} }}"),
        Instr::Multicast { first, message, len } => {
            format!("Multicast {{ first: {first}, message: {message}, len: {len} }}")
        }
        Instr::End => "End".into(),
        Instr::Happened { to, which, payload } => {
            format!("Happened {{ to: {to}, which: {which}, payload: {payload} }}")
        }
        Instr::Happening { to, which, payload } => {
            format!("Happening {{ to: {to}, which: {which}, payload: {payload} }}")
        }
        Instr::Note { note } => format!("Note {{ note: {note} }}"),
        #[allow(unreachable_patterns, reason = "a new instruction is in no file of format 1, and needs no spelling")]
        _ => String::new(),
    }
}
