//! How many bits of a key each instance gets. Repacking all stored keys is costly, so it looks ahead.

use crate::bytecode::Instr;
use crate::model::System;
use crate::store::{KeyField, Layout};
use hashbrown::HashMap;

/// Keys longer than this fill a slot of a whole word, so the rest of that word is free.
const SHORT_KEY_BITS: u32 = 50;
/// Modules of one declaration tend to grow alike. Up to this width, it costs little to expect that.
const SIBLING_BITS: u32 = 8;

impl System<'_> {
    /// A layout at least as wide as `old` that fits the local states numbered so far. Where repacking
    /// `is_costly`, fields that are well filled get bits to spare.
    pub fn widen(&self, old: &Layout, monitor_states: usize, is_costly: bool) -> Layout {
        let program = self.program;
        let mut siblings = HashMap::new();
        let mut modules = Vec::new();
        for (module, locals) in program.modules.iter().zip(self.local_numberings()) {
            let count = locals.lock().count();
            let can_park = module.code.instructions.contains(&Instr::Park);
            let most = if can_park { 32 } else { module.cells.iter().map(|cell| cell.bits()).sum() };
            modules.push((count, most.clamp(Layout::width_for(count), 32)));
            let widest = siblings.entry(module.span).or_insert(0);
            *widest = Layout::width_for(count).min(SIBLING_BITS).max(*widest);
        }
        let of_instances = program.instances.iter().map(|instance| modules[instance.module as usize]);
        let needs: Vec<(usize, u32)> = of_instances.chain([(monitor_states, 32)]).collect();
        let width = |(&(count, most), old): (&(usize, u32), &KeyField)| {
            let expected = if is_costly && count > 16 { count + count / 2 } else { count };
            Layout::width_for(expected).min(most).max(old.width())
        };
        let mut widths: Vec<u32> = needs.iter().zip(&old.fields).map(width).collect();
        if widths.iter().sum::<u32>() > 128 {
            for ((width, need), instance) in widths.iter_mut().zip(&needs).zip(&program.instances) {
                *width = siblings[&program.modules[instance.module as usize].span].min(need.1).max(*width);
            }
        }
        if is_costly && widths.iter().sum::<u32>() > SHORT_KEY_BITS {
            hand_out_free_bits(&mut widths, &needs);
        }
        Layout::new(&widths)
    }
}

/// Gives the bits that are left in the key's words to the fields that are likeliest to overflow.
fn hand_out_free_bits(widths: &mut [u32], needs: &[(usize, u32)]) {
    let words = Layout::new(widths).words;
    // The flat tables have an entry for each number that fits, so a short key's small field gets one bit.
    let limit = |&(count, most): &(usize, u32)| match count {
        ..=4 if words == 1 => 0,
        ..=1024 => most.min(Layout::width_for(count) + words.min(3) as u32),
        _ => most.min(Layout::width_for(count) + 5),
    };
    let mut limits: Vec<u32> = needs.iter().map(limit).collect();
    for _ in 0..128 {
        let pressure = |&at: &usize| (needs[at].0 as u128).pow(3).checked_shr(2 * widths[at]);
        let Some(at) = (0..widths.len()).filter(|&at| widths[at] < limits[at]).max_by_key(pressure) else { return };
        widths[at] += 1;
        if Layout::new(widths).words > words {
            widths[at] -= 1;
            limits[at] = 0;
        }
    }
}
