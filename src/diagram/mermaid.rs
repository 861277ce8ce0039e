//! A diagram as a Mermaid flowchart.

use super::{Diagram, Group, Shape};
use crate::chart::mermaid::escape;
use std::io::{self, Write};

fn label(lines: &[String]) -> String {
    lines.iter().map(|line| escape(line.trim())).collect::<Vec<_>>().join("<br/>")
}

fn write_group(out: &mut dyn Write, diagram: &Diagram, group: &Group, path: &str, indent: &str) -> io::Result<()> {
    for &number in &group.nodes {
        let node = &diagram.nodes[number];
        let text = label(&diagram.nodes[number].lines);
        let shape = match node.shape {
            Shape::Instance => format!("[\"{text}\"]"),
            Shape::State => format!("([\"{text}\"])"),
            Shape::FinalState => format!("(((\"{text}\")))"),
            Shape::AnyState => format!("{{{{\"{text}\"}}}}"),
            Shape::Start => "((\" \"))".into(),
        };
        writeln!(out, "{indent}n{number}{shape}")?;
    }
    for (number, (name, inner)) in group.groups.iter().enumerate() {
        let path = format!("{path}_{number}");
        writeln!(out, "{indent}subgraph {path}[\"{}\"]", escape(name))?;
        write_group(out, diagram, inner, &path, &format!("{indent}  "))?;
        writeln!(out, "{indent}end")?;
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, diagram: &Diagram) -> io::Result<()> {
    writeln!(out, "flowchart TB")?;
    write_group(out, diagram, &diagram.top, "g", "  ")?;
    for (arrow, lines) in &diagram.arrows {
        let text = if lines.is_empty() { String::new() } else { format!("|\"{}\"|", label(lines)) };
        writeln!(out, "  n{} {}{text} n{}", arrow.from, if arrow.is_two_way { "<-->" } else { "-->" }, arrow.to)?;
    }
    Ok(())
}
