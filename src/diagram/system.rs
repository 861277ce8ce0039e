//! A system's instances and links.

use super::{Arrow, Diagram, Direction, NodeShape};
use rendez_runtime::bytecode::Program;

/// A node has the number of its instance.
pub fn diagram(title: String, program: &Program) -> Diagram {
    let mut diagram = Diagram { title, ..Diagram::default() };
    for (number, instance) in (0..).zip(&program.instances) {
        let mut structures: Vec<&str> = instance.name.split('.').collect();
        let own_name = structures.pop().unwrap_or_default();
        let text = format!("{own_name}: {}", program.module_of(number).name);
        diagram.add_node(&structures, NodeShape::Instance, vec![text]);
    }
    for (near, endpoint) in (0..).zip(&program.endpoints) {
        if is_drawn_from(program, near, endpoint.peer) {
            add_link(&mut diagram, program, near, endpoint.peer);
        }
    }
    diagram
}

/// Each link is met from both ends. It is drawn from the one that sends or, if both or neither do, from the first.
fn is_drawn_from(program: &Program, near: u32, far: u32) -> bool {
    let near_sends = program.port(near).sends.is_some();
    let far_sends = program.port(far).sends.is_some();
    if near_sends == far_sends { near < far } else { near_sends }
}

fn add_link(diagram: &mut Diagram, program: &Program, near: u32, far: u32) {
    let from = program.endpoints[near as usize].instance as usize;
    let to = program.endpoints[far as usize].instance as usize;
    let (direction, sign) = match program.port(far).sends {
        Some(_) => (Direction::TwoWay, '↔'),
        None => (Direction::OneWay, '→'),
    };
    let text = format!("{} {sign} {}", program.port(near).name, program.port(far).name);
    diagram.add_arrow(Arrow { from, to, direction }, &[text]);
}
