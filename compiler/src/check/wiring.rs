//! Instances and links: the tree of modules is flattened to behaviour instances and their endpoints.

use super::Checker;
use super::automata::{Ips, Members};
use super::constants::Argument;
use super::paths::{Segment, segments};
use super::scopes::{Entity, ScopeId, Sort, SymbolId};
use crate::{Diagnostic, limits};
use hashbrown::HashMap;
use rendez_runtime::bytecode::{Endpoint, Instance, Structure, TypeId, Types};
use rendez_syntax::ast::{self, Item, LinkKind, Span};

/// An instance of a module of either kind.
pub(super) struct Node {
    pub name: String,
    pub scope: ScopeId,
    pub interface: usize,
    /// Set for a behaviour module.
    pub instance: Option<u32>,
    /// For each port, the endpoint that it is or is attached to.
    pub endpoints: Vec<Option<u32>>,
    /// For each port, the link outside that uses it.
    linked_at: Vec<Option<Span>>,
    declared_at: Span,
}

/// What one name of a `modvar` stands for. No node is there for what an error hides.
#[derive(Clone, Default)]
pub(super) struct Group {
    pub indices: Vec<TypeId>,
    pub nodes: Vec<Option<usize>>,
}

#[derive(Default)]
pub(super) struct Network<'a> {
    pub nodes: Vec<Node>,
    pub groups: Vec<Group>,
    /// The scope, the interface and the module of each behaviour, by its arguments.
    behaviours: HashMap<(SymbolId, Vec<Argument<'a>>), (ScopeId, usize, u32)>,
    open_modules: Vec<SymbolId>,
    link_rounds: u64,
}

/// One end of a link: some ports of a node, in a row.
struct End<'a> {
    node: usize,
    ips: Ips<'a>,
    ports: std::ops::Range<usize>,
    is_array: bool,
    span: Span,
}

impl<'a> Checker<'a> {
    /// Declares the names of the instances, so that any declaration can tell them from other names.
    pub(super) fn declare_instances(&mut self, scope: ScopeId, items: &[Item<'a>]) {
        for item in items {
            if let Item::Instance(family, _) = item {
                self.declare(scope, family.name, Entity::Instances(self.network.groups.len()));
                self.network.groups.push(Group::default());
            }
        }
    }

    /// Makes the instances and links of a system, or of the structure module `parent`.
    pub(super) fn wire(&mut self, members: &Members<'a>, parent: Option<usize>) {
        let (unknowns, mut children) = (self.unknowns, Vec::new());
        for &(scope, item) in members {
            let Item::Instance(family, application) = item else { continue };
            if self.network.nodes.len() >= limits::INSTANCES && self.unknowns > 0 {
                // Each enclosing module would only report the same limit again.
                self.unknowns += 1;
                return;
            }
            let group = self.in_scope(scope, |checker| checker.group(family, application, parent));
            children.extend(group.nodes.iter().flatten().copied());
            if let Entity::Instances(id) = self.symbols[self.scopes[scope].names[family.name.text]].entity {
                self.network.groups[id] = group;
            }
        }
        for &(scope, item) in members {
            if let Item::Link(link) = item {
                self.in_scope(scope, |checker| checker.link(link, parent));
            }
        }
        if self.unknowns == unknowns {
            self.require_closed(&children, parent);
        }
    }

    fn group(&mut self, family: ast::Family<'a>, application: &ast::Application<'a>, parent: Option<usize>) -> Group {
        let room = limits::INSTANCES.saturating_sub(self.network.nodes.len()) as u64;
        let (index, rounds) = self.unroll(family.index, room, &format!("{} instances", limits::INSTANCES));
        let prefix = parent.map_or(String::new(), |parent| format!("{}.", self.network.nodes[parent].name));
        let mut nodes = Vec::new();
        for round in rounds {
            let name = format!("{prefix}{}", self.member_name(family.name.text, &round.values));
            nodes.push(self.in_scope(round.scope, |checker| {
                let symbol = checker.lookup(application.name, Sort::Module);
                let Some((symbol, Entity::Module(module))) =
                    symbol.map(|symbol| (symbol, checker.symbols[symbol].entity))
                else {
                    checker.undeclared(application.name, Sort::Module, "module", &[]);
                    return None;
                };
                checker.instantiate(symbol, module, Some(application), name, family.name.span)
            }));
        }
        Group { indices: vec![index; family.index.map_or(0, |binder| binder.names.len())], nodes }
    }

    pub(super) fn instantiate(
        &mut self,
        symbol: SymbolId,
        module: &'a ast::Module<'a>,
        application: Option<&ast::Application<'a>>,
        name: String,
        declared_at: Span,
    ) -> Option<usize> {
        if self.network.open_modules.contains(&symbol) {
            return self.wrong(declared_at, format!("`{}` would contain itself", module.name.text));
        } else if self.network.nodes.len() >= limits::INSTANCES {
            self.value_error(declared_at, format!("this goes past the limit of {} instances", limits::INSTANCES));
            return None;
        }
        self.mark_checked(module.name);
        let (scope, arguments) = self.apply(module, self.symbols[symbol].scope, application);
        self.scopes[scope].replacement = Some(symbol);
        let members: Members = self.patched(symbol, module.items).into_iter().map(|item| (scope, item)).collect();
        let is_structure = members.iter().any(|member| matches!(member.1, Item::Instance(..) | Item::Link(_)));
        let (node, mut instance) = (self.network.nodes.len(), None);
        let (scope, interface) = if is_structure {
            if members.iter().any(|member| matches!(member.1, Item::Variable(_) | Item::State(_) | Item::Transition(_)))
            {
                let error = Diagnostic::error(
                    module.name.span,
                    format!("`{}` has both behaviour and structure", module.name.text),
                );
                self.report(error.hint("move `var`, `state` and `trans` into a module of their own"));
            }
            self.declare_instances(scope, module.items);
            (scope, self.open_interface(module.name, false, &[scope], &members))
        } else {
            let key = (symbol, arguments);
            let (scope, interface, number) = self.network.behaviours.get(&key).copied().unwrap_or_else(|| {
                let interface = self.open_interface(module.name, false, &[scope], &members);
                let automaton = self.automaton(interface, &members);
                self.program.modules.push(automaton);
                (scope, interface, self.program.modules.len() as u32 - 1)
            });
            self.network.behaviours.insert(key, (scope, interface, number));
            instance = Some(self.program.instances.len() as u32);
            let first_endpoint = self.program.endpoints.len() as u32;
            self.program.instances.push(Instance {
                name: name.clone(),
                module: number,
                first_endpoint,
                first_topic: 0,
            });
            (scope, interface)
        };
        let ports = self.interfaces[interface].ports.len();
        if self.program.endpoints.len() + ports > limits::LINK_ROUNDS as usize {
            self.value_error(
                declared_at,
                format!("this goes past the limit of {} ips in a system", limits::LINK_ROUNDS),
            );
            return None;
        }
        let endpoint = |port| {
            self.program.endpoints.push(Endpoint { instance: instance?, port: port as u32, peer: 0 });
            Some(self.program.endpoints.len() as u32 - 1)
        };
        let endpoints = (0..ports).map(endpoint).collect();
        self.network.nodes.push(Node {
            name,
            scope,
            interface,
            instance,
            endpoints,
            linked_at: vec![None; ports],
            declared_at,
        });
        if is_structure {
            self.network.open_modules.push(symbol);
            let first_member = self.program.instances.len() as u32;
            self.wire(&members, Some(node));
            self.add_structure(node, first_member);
            self.network.open_modules.pop();
            self.check_unused(scope, |_, _| true);
        }
        Some(node)
    }

    fn add_structure(&mut self, node: usize, first_member: u32) {
        let node = &self.network.nodes[node];
        let ports = self.interfaces[node.interface].ports.iter().zip(&node.endpoints);
        self.program.structures.push(Structure {
            name: node.name.clone(),
            members: first_member..self.program.instances.len() as u32,
            ports: ports.filter_map(|(port, &endpoint)| Some((port.name.clone(), endpoint?))).collect(),
        });
    }

    fn link(&mut self, link: ast::Link<'a>, parent: Option<usize>) -> Option<()> {
        match link.kind {
            LinkKind::For(binder, links) => {
                let room = limits::LINK_ROUNDS.saturating_sub(self.network.link_rounds);
                let (_, rounds) = self.unroll(Some(binder), room, &format!("{} links", limits::LINK_ROUNDS));
                self.network.link_rounds += rounds.len() as u64;
                for round in rounds {
                    let errors = self.diagnostics.errors;
                    links.iter().for_each(|link| _ = self.in_scope(round.scope, |checker| checker.link(link, parent)));
                    (self.diagnostics.errors == errors).then_some(())?;
                }
            }
            LinkKind::Connect(a, b) => {
                let (a, b) = (self.child_end(a), self.child_end(b));
                self.connect(&a?, &b?, link.span);
            }
            LinkKind::Attach(outer, inner) => {
                let Some(parent) = parent else {
                    return self
                        .wrong(link.span, "`attach` hands on a module's own ip; a system has none, so use `connect`");
                };
                let (name, rest) = segments(outer)?;
                let (outer, inner) = (self.ports_of(parent, name, &rest, outer.span), self.child_end(inner));
                self.attach(&outer?, &inner?, link.span);
            }
        }
        Some(())
    }

    fn child_end(&mut self, path: ast::Expr<'a>) -> Option<End<'a>> {
        let (name, rest) = segments(path)?;
        let Some(Entity::Instances(group)) = self.lookup(name, Sort::Value).map(|symbol| self.symbols[symbol].entity)
        else {
            self.undeclared(name, Sort::Value, "instance", &[]);
            return None;
        };
        let (indices, mut position) = (self.network.groups[group].indices.clone(), Some(0));
        for (at, &ty) in indices.iter().enumerate() {
            let Some(Segment::Index(index)) = rest.get(at) else {
                return self
                    .wrong(path.span, format!("`{}` is an array of instances, so it needs an index", name.text));
            };
            let ordinal = self.constant_index(index, ty);
            position = position.zip(ordinal).map(|(outer, inner)| outer * self.types.count(ty) as usize + inner);
        }
        let [Segment::Field(ip), rest @ ..] = &rest[indices.len()..] else {
            return self.wrong(path.span, "expected an ip of an instance, as in `sender.tx`");
        };
        let node = (*self.network.groups[group].nodes.get(position.unwrap_or(0))?)?;
        self.ports_of(node, *ip, rest, path.span).filter(|_| position.is_some())
    }

    fn constant_index(&mut self, index: ast::Expr<'a>, ty: TypeId) -> Option<usize> {
        let ordinal = self.evaluate(|checker| {
            let value = checker.expression(index, Some(ty));
            checker.ordinal(value, ty)
        });
        ordinal.map(|ordinal| ordinal.cells[0] as usize)
    }

    pub(super) fn ips_of(&self, node: usize, name: &str) -> Option<Ips<'a>> {
        self.interfaces[self.network.nodes[node].interface].ips.iter().find(|ips| ips.name.text == name).copied()
    }

    fn ports_of(&mut self, node: usize, name: ast::Name, rest: &[Segment<'a>], span: Span) -> Option<End<'a>> {
        self.record_use(name, self.interfaces[self.network.nodes[node].interface].ips.iter().map(|ips| ips.name));
        let Some(ips) = self.ips_of(node, name.text) else {
            let interface = &self.interfaces[self.network.nodes[node].interface];
            let known: Vec<&str> = interface.ips.iter().map(|ips| ips.name.text).collect();
            self.no_member(name, &format!("`{}`", interface.name.text), "ip", &known);
            return None;
        };
        let (offset, count) = match (ips.index, rest) {
            (_, []) => (0, ips.count as usize),
            (Some(ty), [Segment::Index(index)]) => (self.constant_index(index, ty)?, 1),
            _ => return self.wrong(span, "a link joins two ips, with nothing after them"),
        };
        let first = ips.first as usize + offset;
        Some(End { node, ips, ports: first..first + count, is_array: ips.index.is_some() && rest.is_empty(), span })
    }

    fn port_name(&self, node: usize, port: usize) -> String {
        let node = &self.network.nodes[node];
        format!("{}.{}", node.name, self.interfaces[node.interface].ports[port].name)
    }

    /// Whether all that is `sent` can be `received`; `None` while that is unknown.
    fn flows(&mut self, sent: Option<TypeId>, received: Option<TypeId>, at: Span) -> Option<bool> {
        let (Some(sent), Some(received)) = (sent, received) else { return Some(sent.is_none()) };
        let joined = self.join(sent, received, at);
        let undecided = joined == Some(Types::UNKNOWN) || self.lenient && joined.is_some();
        (!undecided).then(|| self.types.includes(received, sent))
    }

    fn disagree(&mut self, a: &End, b: &End, at: Span) {
        let error =
            Diagnostic::error(at, format!("`{}` and `{}` do not agree", self.quote(a.span), self.quote(b.span)));
        let error = [a, b].into_iter().fold(error, |error, end| {
            let [sends, receives] =
                [end.ips.sends, end.ips.receives].map(|ty| ty.map_or("nothing".into(), |ty| self.types.name(ty)));
            error.also(end.span, format!("sends {sends} and receives {receives}"))
        });
        self.report(error);
    }

    /// The pairs of ports that a link joins: one pair, or two whole arrays.
    fn pairs(&mut self, a: &End, b: &End, at: Span) -> Vec<(usize, usize)> {
        if a.is_array != b.is_array || a.ports.len() != b.ports.len() {
            self.value_error(at, "a link joins two single ips, or two arrays of the same length");
            return Vec::new();
        }
        self.require_same_identities([a, b].map(|end| end.ips.index.filter(|_| end.is_array)), at);
        a.ports.clone().zip(b.ports.clone()).collect()
    }

    fn claim_port(&mut self, end: &End, port: usize) {
        if let Some(first) = self.network.nodes[end.node].linked_at[port].replace(end.span) {
            let error = Diagnostic::error(end.span, format!("`{}` is connected twice", self.port_name(end.node, port)));
            self.report_of_values(error.also(first, "first connected here"));
        }
    }

    fn connect(&mut self, a: &End, b: &End, at: Span) {
        let directions = [self.flows(a.ips.sends, b.ips.receives, at), self.flows(b.ips.sends, a.ips.receives, at)];
        let is_mute = |end: &End| end.ips.sends.is_none() && end.ips.receives.is_some();
        if directions.contains(&Some(false)) || is_mute(a) && is_mute(b) {
            self.disagree(a, b, at);
        }
        for (port_a, port_b) in self.pairs(a, b, at) {
            self.claim_port(a, port_a);
            self.claim_port(b, port_b);
            let Some((one, other)) =
                self.network.nodes[a.node].endpoints[port_a].zip(self.network.nodes[b.node].endpoints[port_b])
            else {
                continue;
            };
            (self.program.endpoints[one as usize].peer, self.program.endpoints[other as usize].peer) = (other, one);
            if self.program.endpoints[one as usize].instance == self.program.endpoints[other as usize].instance {
                self.value_error(at, "this connects an instance to itself, but a rendezvous takes two");
            }
        }
    }

    fn attach(&mut self, outer: &End, inner: &End, at: Span) {
        let directions =
            [self.flows(inner.ips.sends, outer.ips.sends, at), self.flows(outer.ips.receives, inner.ips.receives, at)];
        if directions.contains(&Some(false)) {
            self.disagree(outer, inner, at);
        }
        for (own, handed_to) in self.pairs(outer, inner, at) {
            self.claim_port(inner, handed_to);
            let endpoint = self.network.nodes[inner.node].endpoints[handed_to];
            if std::mem::replace(&mut self.network.nodes[outer.node].endpoints[own], endpoint).is_some() {
                self.value_error(outer.span, format!("`{}` is attached twice", self.port_name(outer.node, own)));
            }
        }
    }

    fn require_closed(&mut self, children: &[usize], parent: Option<usize>) {
        let mut loose: indexmap::IndexMap<Span, Vec<String>> = Default::default();
        for &child in children {
            let node = &self.network.nodes[child];
            for port in (0..node.linked_at.len()).filter(|&port| node.linked_at[port].is_none()) {
                loose.entry(node.declared_at).or_default().push(format!("`{}`", self.port_name(child, port)));
            }
        }
        for (at, names) in loose {
            let more = if names.len() > 8 { format!(" and {} more", names.len() - 8) } else { String::new() };
            let verb = if names.len() == 1 { "is" } else { "are" };
            let error =
                Diagnostic::error(at, format!("{}{more} {verb} not connected", names[..names.len().min(8)].join(", ")));
            self.report_of_values(error.hint("a system is closed: each ip is connected exactly once"));
        }
        let Some(parent) = parent else { return };
        for ips in self.interfaces[self.network.nodes[parent].interface].ips.clone() {
            let mut ports = ips.first as usize..(ips.first + ips.count) as usize;
            if let Some(port) = ports.find(|&port| self.network.nodes[parent].endpoints[port].is_none()) {
                self.value_error(
                    ips.name.span,
                    format!("`{}` is not attached to a child", self.port_name(parent, port)),
                );
            }
        }
    }
}
