//! Pictures of boxes and arrows: of a system, of a module, or of the state graph.

pub mod dot;
pub mod mermaid;
pub mod module;
pub mod system;

use indexmap::IndexMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeShape {
    Instance,
    State,
    FinalState,
    /// Stands for every state.
    AnyState,
    Start,
}

pub struct DiagramNode {
    pub lines: Vec<String>,
    pub shape: NodeShape,
}

/// The nodes and the structures in a structure, or at the top.
#[derive(Default)]
pub struct Subgraph {
    pub nodes: Vec<usize>,
    pub groups: IndexMap<String, Subgraph>,
}

/// Between the nodes with these numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub direction: Direction,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    OneWay,
    TwoWay,
}

#[derive(Default)]
pub struct Diagram {
    pub title: String,
    pub nodes: Vec<DiagramNode>,
    pub top: Subgraph,
    /// Each with its lines of text. Arrows that would run side by side are one.
    pub arrows: IndexMap<Arrow, Vec<String>>,
}

impl Diagram {
    /// `within` names the groups around it, the outermost first. The result is the node's number.
    fn add_node(&mut self, within: &[&str], shape: NodeShape, lines: Vec<String>) -> usize {
        let number = self.nodes.len();
        self.nodes.push(DiagramNode { lines, shape });

        let mut group = &mut self.top;
        for &name in within {
            group = group.groups.entry(name.into()).or_default();
        }
        group.nodes.push(number);
        number
    }

    /// If the arrow is there already, it gets these lines below its own.
    fn add_arrow(&mut self, arrow: Arrow, lines: &[String]) {
        self.arrows.entry(arrow).or_default().extend_from_slice(lines);
    }
}
