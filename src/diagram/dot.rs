//! Graphviz's DOT language.

use super::{Diagram, Group, Shape};
use crate::console::inert;
use rendez_runtime::lts::{INTERNAL, Lts};
use std::io::{self, Write};

const FONTS: &str =
    r#"graph [fontname="Helvetica"]; node [fontname="Helvetica"]; edge [fontname="Helvetica", fontsize=10];"#;

/// In a label, Graphviz also acts on entities such as `&lt;`.
fn escape(text: &str) -> String {
    inert(text).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}

fn begin(out: &mut dyn Write, title: &str) -> io::Result<()> {
    writeln!(out, "digraph {{\n  {FONTS}\n  label=\"{}\"; labelloc=t;", escape(title))
}

fn write_group(out: &mut dyn Write, diagram: &Diagram, group: &Group, path: &str, indent: &str) -> io::Result<()> {
    for &number in &group.nodes {
        let node = &diagram.nodes[number];
        let shape = match node.shape {
            Shape::Instance => "shape=box",
            Shape::State => "shape=ellipse",
            Shape::FinalState => "shape=ellipse, peripheries=2",
            Shape::AnyState => "shape=ellipse, style=dashed",
            Shape::Start => "shape=point, width=0.15",
        };
        let label = node.lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join(r"\n");
        writeln!(out, "{indent}n{number} [label=\"{label}\", {shape}];")?;
    }
    for (number, (name, inner)) in group.groups.iter().enumerate() {
        let path = format!("{path}_{number}");
        writeln!(out, "{indent}subgraph {path} {{\n{indent}  label=\"{}\";", escape(name))?;
        write_group(out, diagram, inner, &path, &format!("{indent}  "))?;
        writeln!(out, "{indent}}}")?;
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, diagram: &Diagram) -> io::Result<()> {
    begin(out, &diagram.title)?;
    write_group(out, diagram, &diagram.top, "cluster", "  ")?;
    for (arrow, lines) in &diagram.arrows {
        let label: String = lines.iter().map(|line| format!(r" {} \l", escape(line))).collect();
        let heads = if arrow.is_two_way { ", dir=both" } else { "" };
        writeln!(out, "  n{} -> n{} [label=\"{label}\"{heads}];", arrow.from, arrow.to)?;
    }
    writeln!(out, "}}")
}

/// The first state has a bold outline, and internal steps are dashed.
pub fn write_lts(out: &mut dyn Write, title: &str, lts: &Lts, actions: &[String]) -> io::Result<()> {
    begin(out, title)?;
    writeln!(out, "  node [shape=circle];\n  0 [penwidth=3];")?;
    let mut looks: Vec<String> = actions.iter().map(|action| format!("label=\" {} \"", escape(action))).collect();
    looks[INTERNAL as usize] = "style=dashed".into();
    for (from, action, to) in lts.edges() {
        writeln!(out, "  {from} -> {to} [{}];", looks[action as usize])?;
    }
    writeln!(out, "}}")
}
