//! A diagram as a Mermaid flowchart.

use super::{Diagram, Direction, NodeShape, Subgraph};
use crate::chart::mermaid::{escape, size_of_text, warn_if_too_long};
use crate::console::warn;
use std::io::{self, Write};

/// The default of `maxEdges` in Mermaid 11, which many sites run. Mermaid 13 takes ten times as many.
const MOST_ARROWS: usize = 500;

fn label(lines: &[String]) -> String {
    lines.iter().map(|line| escape(line.trim())).collect::<Vec<_>>().join("<br/>")
}

/// The `id` of an inner group begins with that of the group around it, which keeps them all distinct.
fn write_group(out: &mut dyn Write, diagram: &Diagram, group: &Subgraph, id: &str, indent: &str) -> io::Result<()> {
    for &number in &group.nodes {
        let node = &diagram.nodes[number];
        let text = label(&node.lines);
        let shape = match node.shape {
            NodeShape::Instance => format!("[\"{text}\"]"),
            NodeShape::State => format!("([\"{text}\"])"),
            NodeShape::FinalState => format!("(((\"{text}\")))"),
            NodeShape::AnyState => format!("{{{{\"{text}\"}}}}"),
            NodeShape::Start => "((\" \"))".into(),
        };
        writeln!(out, "{indent}n{number}{shape}")?;
    }
    for (number, (name, inner)) in group.groups.iter().enumerate() {
        let id = format!("{id}_{number}");
        writeln!(out, "{indent}subgraph {id}[\"{}\"]", escape(name))?;
        write_group(out, diagram, inner, &id, &format!("{indent}  "))?;
        writeln!(out, "{indent}end")?;
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, diagram: &Diagram) -> io::Result<()> {
    const WAY_OUT: &str = "draw a smaller run with -D, or use --format dot";
    let mut text = Vec::new();
    write_flowchart(&mut text, diagram)?;
    out.write_all(&text)?;

    warn_if_too_long(size_of_text(&String::from_utf8_lossy(&text)), WAY_OUT);
    let arrows = diagram.arrows.len();
    if arrows > MOST_ARROWS {
        warn(format!(
            "this has {arrows} arrows, and Mermaid 11 draws at most {MOST_ARROWS} unless its `maxEdges` is raised; {WAY_OUT}"
        ));
    }
    Ok(())
}

fn write_flowchart(out: &mut dyn Write, diagram: &Diagram) -> io::Result<()> {
    writeln!(out, "flowchart TB")?;
    write_group(out, diagram, &diagram.top, "g", "  ")?;
    for (arrow, lines) in &diagram.arrows {
        let text = if lines.is_empty() { String::new() } else { format!("|\"{}\"|", label(lines)) };
        let link = match arrow.direction {
            Direction::OneWay => "-->",
            Direction::TwoWay => "<-->",
        };
        writeln!(out, "  n{} {link}{text} n{}", arrow.from, arrow.to)?;
    }
    Ok(())
}
