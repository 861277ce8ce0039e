//! Which instance has which level. Diagrams stay small if partners lie close together.

use super::forest::Level;
use crate::bytecode::Program;
use std::collections::VecDeque;

/// The lowest level holds what a claim remembers of a run. The instances come above it.
pub const WATCHER_LEVEL: Level = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    /// From the bottom up.
    instances: Vec<u32>,
    /// By instance.
    levels: Vec<Level>,
}

/// By instance: those with which it has a link, in ascending order.
pub fn neighbours(program: &Program) -> Vec<Vec<u32>> {
    let mut neighbours = vec![Vec::new(); program.instances.len()];
    for endpoint in &program.endpoints {
        neighbours[endpoint.instance as usize].push(program.endpoints[endpoint.peer as usize].instance);
    }
    for others in &mut neighbours {
        others.sort_unstable();
        others.dedup();
    }
    neighbours
}

#[derive(Clone, Copy)]
enum Walk {
    /// Suits chains, rings and trees.
    DepthFirst,
    /// Suits grids.
    BreadthFirst,
}

/// Goes along the links through all instances but `left_out`, starting from those with the fewest links.
fn walk(neighbours: &[Vec<u32>], left_out: &[u32], how: Walk) -> Vec<u32> {
    let mut is_done = vec![false; neighbours.len()];
    for &instance in left_out {
        is_done[instance as usize] = true;
    }
    let mut starts: Vec<u32> = (0..neighbours.len() as u32).collect();
    starts
        .sort_by_cached_key(|&one| neighbours[one as usize].iter().filter(|&&other| !is_done[other as usize]).count());

    let mut found = Vec::new();
    for start in starts {
        let mut waiting = VecDeque::from([start]);
        while let Some(instance) = waiting.pop_front() {
            if std::mem::replace(&mut is_done[instance as usize], true) {
                continue;
            }
            found.push(instance);
            let others = neighbours[instance as usize].iter().copied();
            match how {
                Walk::DepthFirst => others.rev().for_each(|other| waiting.push_front(other)),
                Walk::BreadthFirst => waiting.extend(others),
            }
        }
    }
    found
}

/// The instances with at least three neighbours, and twice as many as is usual.
fn hubs(neighbours: &[Vec<u32>]) -> Vec<u32> {
    let all_links: usize = neighbours.iter().map(Vec::len).sum();
    let is_hub = |&instance: &u32| {
        let links = neighbours[instance as usize].len();
        links >= 3 && links * neighbours.len() >= 2 * all_links
    };
    (0..neighbours.len() as u32).filter(is_hub).collect()
}

impl Order {
    fn new(instances: Vec<u32>) -> Self {
        let mut levels = vec![0; instances.len()];
        for (level, &instance) in (WATCHER_LEVEL + 1..).zip(&instances) {
            levels[instance as usize] = level;
        }
        Order { instances, levels }
    }

    /// Those that are worth a try. The links do not tell which end belongs at the top, so each comes both ways up.
    pub fn candidates(program: &Program) -> Vec<Order> {
        let neighbours = neighbours(program);
        let hubs = hubs(&neighbours);

        let along_links = |left_out: &[u32]| {
            let walks = [Walk::DepthFirst, Walk::BreadthFirst];
            let orders = walks.map(|how| Order::new([&walk(&neighbours, left_out, how)[..], left_out].concat()));
            orders.into_iter().min_by_key(|order| order.length_of_links(&neighbours)).expect("there are two")
        };

        // Several hubs may do better among their spokes.
        let among_spokes = (hubs.len() > 1).then(|| along_links(&[]));

        let mut candidates = Vec::new();
        for order in std::iter::once(along_links(&hubs)).chain(among_spokes) {
            let reversed = Order::new(order.instances.iter().rev().copied().collect());
            for order in [order, reversed] {
                if !candidates.contains(&order) {
                    candidates.push(order);
                }
            }
        }
        candidates
    }

    fn length_of_links(&self, neighbours: &[Vec<u32>]) -> u64 {
        let links = (0..).zip(neighbours).flat_map(|(one, others)| others.iter().map(move |&other| (one, other)));
        links.map(|(one, other)| u64::from(self.level_of(one).abs_diff(self.level_of(other)))).sum()
    }

    #[inline]
    pub fn level_of(&self, instance: u32) -> Level {
        self.levels[instance as usize]
    }

    #[inline]
    pub fn instance_at(&self, level: Level) -> u32 {
        self.instances[(level - WATCHER_LEVEL - 1) as usize]
    }

    pub fn root_level(&self) -> Level {
        WATCHER_LEVEL + self.instances.len() as Level
    }

    pub fn bottom_up(&self) -> &[u32] {
        &self.instances
    }
}
