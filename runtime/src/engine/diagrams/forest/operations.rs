//! The operations on sets.

use super::{ANY, EMPTY, Edge, Edges, Forest, Key, Level, Node, Operation, UNIT};
use crate::budget::Stop;
use hashbrown::HashMap;

impl Forest<'_> {
    #[inline]
    pub fn union(&mut self, a: Node, b: Node) -> Result<Node, Stop> {
        if a == b || a == EMPTY || b == EMPTY {
            return Ok(a.max(b));
        }
        self.unite(a.min(b), a.max(b))
    }

    fn unite(&mut self, a: Node, b: Node) -> Result<Node, Stop> {
        let key = (Operation::Union, a, b);
        if let Some(known) = self.recall(key)? {
            return Ok(known);
        }

        let mut edges = Edges::new();
        let mut others = self.places(b);
        for place in self.places(a) {
            let mut edge = self.edge_at(place);
            while !others.is_empty() && self.edge_at(others.start).value <= edge.value {
                let other = self.edge_at(others.start);
                others.start += 1;
                if other.value == edge.value {
                    edge.child = self.union(edge.child, other.child)?;
                } else {
                    edges.push(other);
                }
            }
            edges.push(edge);
        }
        edges.extend_from_slice(&self.edges[others]);

        let result = self.node(self.level(a), &edges)?;
        self.remember(key, result)
    }

    /// `b` may be [`ANY`].
    pub fn intersection(&mut self, a: Node, b: Node) -> Result<Node, Stop> {
        if a == b || b == ANY {
            return Ok(a);
        }
        if a == EMPTY || b == EMPTY {
            return Ok(EMPTY);
        }
        // It goes through the edges of the first.
        let (a, b) = if (self.places(a).len(), a) < (self.places(b).len(), b) { (a, b) } else { (b, a) };
        self.map_children((Operation::Intersection, a, b), |forest, edge| {
            forest.intersection(edge.child, forest.child(b, edge.value))
        })
    }

    pub fn difference(&mut self, a: Node, b: Node) -> Result<Node, Stop> {
        if a == b || a == EMPTY {
            return Ok(EMPTY);
        }
        if b == EMPTY {
            return Ok(a);
        }
        self.map_children((Operation::Difference, a, b), |forest, edge| {
            forest.difference(edge.child, forest.child(b, edge.value))
        })
    }

    /// The key's first operand with other children.
    #[inline]
    fn map_children(
        &mut self,
        key: Key,
        new_child: impl FnMut(&mut Self, Edge) -> Result<Node, Stop>,
    ) -> Result<Node, Stop> {
        if let Some(known) = self.recall(key)? {
            return Ok(known);
        }
        let result = self.with_children(key.1, new_child)?;
        self.remember(key, result)
    }

    #[inline]
    fn with_children(
        &mut self,
        node: Node,
        mut new_child: impl FnMut(&mut Self, Edge) -> Result<Node, Stop>,
    ) -> Result<Node, Stop> {
        let mut edges = Edges::new();
        for place in self.places(node) {
            let edge = self.edge_at(place);
            let child = new_child(self, edge)?;
            if child != EMPTY {
                edges.push(Edge { child, ..edge });
            }
        }
        if edges[..] == *self.edges(node) { Ok(node) } else { self.node(self.level(node), &edges) }
    }

    /// The tuples whose number at one level is kept.
    pub fn filter(&mut self, node: Node, level: Level, keeps: impl Fn(u32) -> bool) -> Result<Node, Stop> {
        self.filter_once(node, level, &keeps, &mut HashMap::new())
    }

    fn filter_once(
        &mut self,
        node: Node,
        level: Level,
        keeps: &impl Fn(u32) -> bool,
        known: &mut HashMap<Node, Node>,
    ) -> Result<Node, Stop> {
        if let Some(&result) = known.get(&node) {
            return Ok(result);
        }
        self.spend(1 + self.places(node).len())?;

        let result = if self.level(node) == level {
            self.with_children(node, |_, edge| Ok(if keeps(edge.value) { edge.child } else { EMPTY }))?
        } else {
            self.with_children(node, |forest, edge| forest.filter_once(edge.child, level, keeps, known))?
        };
        known.insert(node, result);
        Ok(result)
    }

    /// The tuples with each number replaced.
    pub fn rename(&mut self, node: Node, mut new_value: impl FnMut(Level, u32) -> u32) -> Result<Node, Stop> {
        let mut renamed = HashMap::<Node, Node>::from([(EMPTY, EMPTY), (UNIT, UNIT)]);
        for node in self.descendants(node, 1).into_iter().rev() {
            let level = self.level(node);
            self.spend(1 + self.places(node).len())?;
            let rename_edge = |edge: &Edge| Edge { value: new_value(level, edge.value), child: renamed[&edge.child] };
            let edges = self.edges(node).iter().map(rename_edge).collect();
            renamed.insert(node, self.gather(level, edges)?);
        }
        Ok(renamed[&node])
    }

    /// The tuples that [`Self::rename`] would turn into one of the `images`.
    pub fn select(
        &mut self,
        node: Node,
        images: Node,
        mut new_value: impl FnMut(Level, u32) -> u32,
    ) -> Result<Node, Stop> {
        self.select_once(node, images, &mut new_value, &mut HashMap::new())
    }

    fn select_once(
        &mut self,
        node: Node,
        images: Node,
        new_value: &mut impl FnMut(Level, u32) -> u32,
        known: &mut HashMap<(Node, Node), Node>,
    ) -> Result<Node, Stop> {
        let level = self.level(node);
        if images == EMPTY || level == 0 {
            return Ok(node.min(images));
        }
        if let Some(&result) = known.get(&(node, images)) {
            return Ok(result);
        }
        self.spend(1 + self.places(node).len())?;

        let result = self.with_children(node, |forest, edge| {
            let images = forest.child(images, new_value(level, edge.value));
            forest.select_once(edge.child, images, new_value, known)
        })?;
        known.insert((node, images), result);
        Ok(result)
    }

    /// The tuples whose numbers are all kept. The result is remembered under the number of the test.
    pub fn everywhere(
        &mut self,
        node: Node,
        test: u32,
        keeps: &mut impl FnMut(Level, u32) -> bool,
    ) -> Result<Node, Stop> {
        let level = self.level(node);
        if level == 0 {
            return Ok(node);
        }
        self.map_children((Operation::Everywhere { test }, node, EMPTY), |forest, edge| {
            if keeps(level, edge.value) { forest.everywhere(edge.child, test, keeps) } else { Ok(EMPTY) }
        })
    }
}
