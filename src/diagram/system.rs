//! A system's instances and links.

use super::{Arrow, Diagram, Shape};
use rendez_runtime::bytecode::Program;

pub fn diagram(title: String, program: &Program) -> Diagram {
    let mut diagram = Diagram { title, ..Diagram::default() };
    for (number, instance) in (0..).zip(&program.instances) {
        let mut path: Vec<&str> = instance.name.split('.').collect();
        let name = path.pop().unwrap_or_default();
        diagram.add_node(&path, Shape::Instance, vec![format!("{name}: {}", program.module_of(number).name)]);
    }
    for (end, endpoint) in (0..).zip(&program.endpoints) {
        let near = program.port(end);
        let far = program.port(endpoint.peer);
        // Each link is met from both ends. It is drawn from the one that sends or, if both or neither do, the first.
        if (near.sends.is_none(), end) < (far.sends.is_none(), endpoint.peer) {
            let from = endpoint.instance as usize;
            let to = program.endpoints[endpoint.peer as usize].instance as usize;
            let is_two_way = far.sends.is_some();
            let text = format!("{} {} {}", near.name, if is_two_way { '↔' } else { '→' }, far.name);
            diagram.arrows.entry(Arrow { from, to, is_two_way }).or_default().push(text);
        }
    }
    diagram
}
