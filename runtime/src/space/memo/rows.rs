//! What a local state can do without being offered anything.

use super::{Memo, Offer, Slice, Start, Target};
use crate::model::{FaultId, Label, LocalId, Output, Participant, START};
use crate::vm::Fault;

#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct Row {
    pub offers: Slice,
    pub after_tick: LocalId,
    /// 0 while unknown. Else one of the four below; with the last two, a fault stands from the third bit on.
    status: u32,
}

const GOES_ON: u32 = 1;
const MAY_END: u32 = 1 << 2 | GOES_ON;
const FAULTS: u32 = 2;
const FAULTS_AT_THE_END: u32 = 3;

impl Row {
    /// A fault that counts whether or not a partner is ready.
    #[inline]
    pub fn fault(self) -> Option<FaultId> {
        (self.status & 3 == FAULTS).then_some(self.status >> 2)
    }

    pub fn is_final(self) -> Result<bool, FaultId> {
        if self.status & 3 == FAULTS_AT_THE_END { Err(self.status >> 2) } else { Ok(self.status == MAY_END) }
    }
}

impl Memo<'_> {
    #[inline]
    pub fn row(&mut self, instance: u32, local: LocalId) -> Row {
        match self.rows[instance as usize].get(local as usize) {
            Some(&row) if row.status != 0 => row,
            _ => self.compute_row(instance, local),
        }
    }

    #[cold]
    fn compute_row(&mut self, instance: u32, local: LocalId) -> Row {
        let system = self.system;
        let mut found = std::mem::take(&mut self.found);
        let number = |fault: Box<Fault>| system.number_fault(*fault);
        let desk = Self::desk(&mut self.desks, system, instance);
        desk.load(local);
        let machine = &mut desk.machine;
        self.reached[instance as usize].grow_and_insert(local as usize);
        let after_tick = machine.tick(1).unwrap_or(local);
        machine.defers = self.is_fleeting[instance as usize];
        let resumed = machine.offers(&mut found);
        machine.defers = false;
        let is_final = machine.is_final().map_err(number);
        // Finding the fault of a start unloads the state.
        desk.loaded.take_if(|_| found.fault.is_some());
        let first = self.offers.len();
        let mut fault = found.fault.take().map(number);
        for (position, one) in found.moves.drain(..).enumerate() {
            let part = Participant { instance, variant: one.variant };
            let next = one.next.map_err(number);
            let is_urgent =
                position < resumed || Self::desk(&mut self.desks, system, instance).machine.is_urgent(one.variant);
            let is_due = position >= resumed && is_urgent && !system.transition(part).delays.is_empty();
            let early_fault = next.err().filter(|_| one.output.is_none());
            match (early_fault, self.start(part, position < resumed, one.output.unwrap_or_default())) {
                (Some(early), _) | (_, (_, Err(early))) => fault = fault.or(Some(early)),
                (None, (label, Ok(targets))) => {
                    let strength = self.strength(part);
                    let last_taken = (part.variant, START);
                    self.offers.push(Offer { label, next, strength, targets, last_taken, is_urgent, is_due });
                }
            }
        }
        self.found = found;
        let status = match (fault, is_final) {
            (Some(fault), _) => fault << 2 | FAULTS,
            (None, Err(fault)) => fault << 2 | FAULTS_AT_THE_END,
            (None, Ok(is_final)) => {
                if is_final {
                    MAY_END
                } else {
                    GOES_ON
                }
            }
        };
        let row = Row { offers: Slice::new(first, self.offers.len()), after_tick, status };
        if !self.is_fleeting[instance as usize] {
            let rows = &mut self.rows[instance as usize];
            self.row_slots += (local as usize + 1).saturating_sub(rows.len());
            rows.resize(rows.len().max(local as usize + 1), Row::default());
            rows[local as usize] = row;
            self.kept.0 = self.offers.len();
        }
        row
    }

    fn start(&mut self, part: Participant, resumed: bool, output: Output) -> Start {
        let key = (part, resumed, output);
        if let Some(&start) = self.starts.get(&key) {
            return start;
        }
        let program = self.system.program;
        let output = &key.2;
        let first = self.targets.len();
        let mut clash = None;
        for &port in &output.ports {
            let peer = program.peer(part.instance, port);
            let receiver = program.endpoints[peer as usize];
            if self.targets[first..].iter().any(|target| target.instance == receiver.instance) {
                let name = &program.instances[receiver.instance as usize].name;
                let fault = Fault::new(
                    format!("this multicast reaches `{name}` through two ips"),
                    self.system.transition(part).span,
                );
                clash = Some(self.system.number_fault(fault));
            }
            let signal = (
                program.instances[receiver.instance as usize].module,
                receiver.port,
                self.system.as_received(peer, &output.message),
            );
            self.targets.push(Target {
                instance: receiver.instance,
                signal: self.signals.insert_full(signal).0 as u32,
                port: receiver.port,
            });
        }
        let label = self.system.number_label(Label { participants: vec![part], resumed, output: output.clone() });
        let start = (label, clash.map_or(Ok(Slice::new(first, self.targets.len())), Err));
        self.starts.insert(key, start);
        start
    }
}
