//! Graphviz's DOT language.

use super::{Diagram, Direction, NodeShape, Subgraph};
use crate::console::{counted, inert};
use rendez_runtime::lts::{INTERNAL, Lts};
use std::io::{self, Write};

const FONTS: &str =
    r#"graph [fontname="Helvetica"]; node [fontname="Helvetica"]; edge [fontname="Helvetica", fontsize=10];"#;

/// Graphviz refuses a string of 16,384 bytes, and a line that is too wide to lay out.
const MOST_LABEL_BYTES: usize = 16_000;
const MOST_LINE_CHARACTERS: usize = 1_000;

/// One line of a label, in which Graphviz also acts on entities such as `&lt;`.
fn escape(text: &str) -> String {
    let mut line = inert(text);
    if let Some((end, _)) = line.char_indices().nth(MOST_LINE_CHARACTERS) {
        line.replace_range(end.., "…");
    }
    line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// As many of the lines as fit one label, escaped, and then one that counts the others.
fn fitting_lines(lines: &[String]) -> Vec<String> {
    // What stands round each line.
    const MARGIN_BYTES: usize = 4;
    let mut fitting = Vec::new();
    let mut bytes = 0;
    for line in lines.iter().map(|line| escape(line)) {
        bytes += line.len() + MARGIN_BYTES;
        if bytes > MOST_LABEL_BYTES {
            fitting.push(format!("… and {}", counted(lines.len() - fitting.len(), "more line")));
            break;
        }
        fitting.push(line);
    }
    fitting
}

fn write_header(out: &mut dyn Write, title: &str) -> io::Result<()> {
    writeln!(out, "digraph {{\n  {FONTS}\n  label=\"{}\"; labelloc=t;", escape(title))
}

/// The `id` of an inner group begins with that of the group around it, which keeps them all distinct.
fn write_group(out: &mut dyn Write, diagram: &Diagram, group: &Subgraph, id: &str, indent: &str) -> io::Result<()> {
    for &number in &group.nodes {
        let node = &diagram.nodes[number];
        let shape = match node.shape {
            NodeShape::Instance => "shape=box",
            NodeShape::State => "shape=ellipse",
            NodeShape::FinalState => "shape=ellipse, peripheries=2",
            NodeShape::AnyState => "shape=ellipse, style=dashed",
            NodeShape::Start => "shape=point, width=0.15",
        };
        let label = fitting_lines(&node.lines).join(r"\n");
        writeln!(out, "{indent}n{number} [label=\"{label}\", {shape}];")?;
    }
    for (number, (name, inner)) in group.groups.iter().enumerate() {
        let id = format!("{id}_{number}");
        writeln!(out, "{indent}subgraph {id} {{\n{indent}  label=\"{}\";", escape(name))?;
        write_group(out, diagram, inner, &id, &format!("{indent}  "))?;
        writeln!(out, "{indent}}}")?;
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, diagram: &Diagram) -> io::Result<()> {
    write_header(out, &diagram.title)?;
    // Graphviz draws a box only round a subgraph whose name begins with `cluster`.
    write_group(out, diagram, &diagram.top, "cluster", "  ")?;
    for (arrow, lines) in &diagram.arrows {
        let label: String = fitting_lines(lines).iter().map(|line| format!(r" {line} \l")).collect();
        let heads = match arrow.direction {
            Direction::OneWay => "",
            Direction::TwoWay => ", dir=both",
        };
        writeln!(out, "  n{} -> n{} [label=\"{label}\"{heads}];", arrow.from, arrow.to)?;
    }
    writeln!(out, "}}")
}

/// The first state has a bold outline, and internal steps are dashed.
pub fn write_lts(out: &mut dyn Write, title: &str, lts: &Lts, actions: &[String]) -> io::Result<()> {
    write_header(out, title)?;
    writeln!(out, "  node [shape=circle];\n  0 [penwidth=3];")?;
    let mut attributes: Vec<String> = actions.iter().map(|action| format!("label=\" {} \"", escape(action))).collect();
    attributes[INTERNAL as usize] = "style=dashed".into();
    for (from, action, to) in lts.edges() {
        writeln!(out, "  {from} -> {to} [{}];", attributes[action as usize])?;
    }
    writeln!(out, "}}")
}
