//! What a local state can do without being offered anything.

use super::{Memo, ROWS_PER_ENTRY};
use crate::model::{FaultId, LocalId, Offer, Reuse, Stretch, Timing};
use crate::store::grown_to;

/// Packed into 16 bytes, since one is read for each instance in each global state.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct Row {
    pub offers: Stretch,
    pub after_tick: LocalId,
    /// 0 while unknown. Else the two lowest bits are one of the three kinds below, and the others are its value.
    status: u32,
}

/// No fault. The value says whether a run may end here.
const SOUND: u32 = 1;
/// The value is a fault that counts whether or not a partner is ready.
const FAULTS: u32 = 2;
/// The value is a fault in the condition of a final state, which counts only where nothing more can happen.
const FAULTS_AT_THE_END: u32 = 3;

fn status(fault: Option<FaultId>, is_final: Result<bool, FaultId>) -> u32 {
    match (fault, is_final) {
        (Some(fault), _) => fault << 2 | FAULTS,
        (None, Err(fault)) => fault << 2 | FAULTS_AT_THE_END,
        (None, Ok(is_final)) => u32::from(is_final) << 2 | SOUND,
    }
}

impl Row {
    #[inline]
    pub fn fault(self) -> Option<FaultId> {
        (self.status & 3 == FAULTS).then_some(self.status >> 2)
    }

    pub fn is_final(self) -> Result<bool, FaultId> {
        match self.status & 3 {
            FAULTS_AT_THE_END => Err(self.status >> 2),
            kind => Ok(kind == SOUND && self.status >> 2 == 1),
        }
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
        self.load(instance, local);
        self.reached[instance as usize].grow_and_insert(local as usize);
        let after_tick = self.model.after_ticks(instance, &self.loaded, 1);

        let reuse = self.reuse(instance);
        let is_enabled = |timing: Timing| timing.is_enabled(&self.loaded.valuation);
        let mut found = std::mem::take(&mut self.found_offers);
        self.model.offers(instance, self.loaded.location, is_enabled, reuse, &mut found);
        let fault = found.faults.iter().find(|&&(timing, _)| is_enabled(timing)).map(|&(_, fault)| fault);

        let first = self.offers.len();
        for Offer { label, receivers, strength, when, next } in found.offers.drain(..) {
            let next = self.next_of(instance, next);
            self.offers.push(Offer { label, receivers, strength, when: when.urgency(&self.loaded.valuation), next });
        }
        let row =
            Row { offers: Stretch::new(first..self.offers.len()), after_tick, status: status(fault, found.is_final) };
        self.found_offers = found;

        if reuse == Reuse::Remembered {
            self.remember_row(instance, local, row);
        }
        row
    }

    /// An instance's rows have a slot for each number up to the highest. They may take only half of the room: if they
    /// could fill it, each state with a high number would make the memo forget, and lay out all those slots again.
    fn remember_row(&mut self, instance: u32, local: LocalId, row: Row) {
        let rows = &mut self.rows[instance as usize];
        let slots = self.row_slots + (local as usize + 1).saturating_sub(rows.len());
        if slots / ROWS_PER_ENTRY < self.room / 2 {
            self.row_slots = slots;
            *grown_to(rows, local as usize) = row;
            self.kept_offers = self.offers.len();
        }
    }
}
