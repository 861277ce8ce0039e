//! What can be read off a diagram without adding a node.

use super::{EMPTY, Forest, Level, Node, UNIT};
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use indexmap::IndexSet;
use num_bigint::BigUint;

impl Forest<'_> {
    pub fn contains(&self, mut node: Node, value_at: impl Fn(Level) -> u32) -> bool {
        while self.level(node) > 0 {
            node = self.child(node, value_at(self.level(node)));
        }
        node == UNIT
    }

    /// The least tuple of a set that is not empty, from its top level down.
    pub fn least_tuple(&self, node: Node) -> impl Iterator<Item = (Level, u32)> {
        let nodes = std::iter::successors(Some(node), |&node| Some(self.edges(node).first()?.child));
        nodes.filter_map(|node| Some((self.level(node), self.edges(node).first()?.value)))
    }

    /// The node and all below it down to a level, the higher first.
    pub fn descendants(&self, node: Node, lowest: Level) -> Vec<Node> {
        let mut found = IndexSet::<Node, FixedState>::default();
        found.extend((node != EMPTY).then_some(node));
        let mut next = 0;
        while let Some(&node) = found.get_index(next)
            && self.level(node) > lowest
        {
            found.extend(self.edges(node).iter().map(|edge| edge.child));
            next += 1;
        }
        found.into_iter().collect()
    }

    /// The numbers that its tuples have at one level, in ascending order.
    pub fn values_at(&self, node: Node, level: Level) -> Vec<u32> {
        let nodes = self.descendants(node, level).into_iter().filter(|&node| self.level(node) == level);
        let mut values: Vec<u32> = nodes.flat_map(|node| self.edges(node)).map(|edge| edge.value).collect();
        values.sort_unstable();
        values.dedup();
        values
    }

    pub fn count(&self, node: Node) -> BigUint {
        self.count_once(node, &mut HashMap::new()).clone()
    }

    /// The same, for a caller that counts many nodes between two collections.
    pub fn count_once<'k>(&self, node: Node, known: &'k mut HashMap<Node, BigUint>) -> &'k BigUint {
        if !known.contains_key(&node) {
            let mut count = BigUint::from(node == UNIT);
            for edge in self.edges(node) {
                count += self.count_once(edge.child, known);
            }
            known.insert(node, count);
        }
        &known[&node]
    }
}
