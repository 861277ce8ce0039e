//! The meaning of each instruction.

use super::fault::Trap;
use super::{Alternative, CHOICE_CELLS, Event, Exit, LoopState, StepEvents, Vm};
use crate::bytecode::{Code, Instr, Misfit, Pc, Reg, Shape, Types, bags, set_bits};

/// A `while` is watched for a repeated state only after this many rounds, so short loops pay nothing.
const UNWATCHED_ROUNDS: u32 = 256;
/// From so many rounds on the comparisons cost too much, and only the fuel ends the loop.
const MOST_WATCHED_ROUNDS: u32 = 1 << 16;
/// An alternative counts as at least so many cells, which bounds the number of those with a small frame too.
const LEAST_ALTERNATIVE_CELLS: usize = 64;

fn floor_div(a: i64, b: i64) -> Result<i64, Trap> {
    let quotient = a.checked_div(b).ok_or(if b == 0 { Trap::DivisionByZero } else { Trap::Overflow })?;
    let was_rounded_up = a % b != 0 && (a < 0) != (b < 0);
    Ok(quotient - i64::from(was_rounded_up))
}

fn floor_mod(a: i64, b: i64) -> Result<i64, Trap> {
    if b == 0 {
        return Err(Trap::DivisionByZero);
    }
    let remainder = a.wrapping_rem(b);
    Ok(if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder })
}

/// The cell and the mask of a member of a set, unless it is outside the set's range.
fn locate_member(member: i64, shape: &Shape) -> Option<(usize, i64)> {
    if !(shape.low..=shape.high).contains(&member) {
        return None;
    }
    let cell = (member >> 6) - (shape.low >> 6);
    Some((cell as usize, 1 << (member & 63)))
}

/// The position of the bit that has so many others set below it.
fn nth_bit(cells: &[i64], mut below: u32) -> u64 {
    for (first, &cell) in (0..).step_by(64).zip(cells) {
        match below.checked_sub(cell.count_ones()) {
            Some(rest) => below = rest,
            None => return first + set_bits(&[cell]).nth(below as usize).expect("the cell has so many"),
        }
    }
    unreachable!("the code asks only for a member that is there")
}

impl Vm {
    /// Runs from `start` until the code ends, faults or needs the caller.
    #[inline]
    pub fn run(&mut self, code: &Code, types: &Types, start: Pc, step: StepEvents) -> Exit {
        if self.footprint.is_some() || self.trail.is_some() {
            self.run_until_exit::<true>(code, types, start, step)
        } else {
            self.run_until_exit::<false>(code, types, start, step)
        }
    }

    #[inline(never)]
    fn run_until_exit<const IS_RECORDED: bool>(
        &mut self,
        code: &Code,
        types: &Types,
        start: Pc,
        step: StepEvents,
    ) -> Exit {
        let mut next = start;
        match self.interpret::<IS_RECORDED>(code, types, &mut next, step) {
            Ok(exit) => exit,
            Err(trap) => self.fail(trap, code, types, next - 1),
        }
    }

    /// One loop with one `match`, for speed. `next` is kept just past the instruction at hand.
    #[inline(always)]
    fn interpret<const IS_RECORDED: bool>(
        &mut self,
        code: &Code,
        types: &Types,
        next: &mut Pc,
        step: StepEvents,
    ) -> Result<Exit, Trap> {
        // The register with this number, to read or to assign.
        macro_rules! r {
            ($register:expr) => {
                self.registers[$register as usize]
            };
        }
        // Hands over to the caller before a read through an address, if `pauses_from` asks for that.
        macro_rules! pause_before {
            ($address:expr, $len:expr) => {
                let first = r!($address) as usize;
                if first >= self.pauses_from {
                    let may_read = std::mem::take(&mut self.may_read_once);
                    if !may_read {
                        return Ok(Exit::Reads { at: *next - 1, registers: first..first + $len as usize });
                    }
                }
            };
        }

        let shape = |slot: u16| &code.shapes[slot as usize];
        let mut rounds = 0;
        loop {
            let instruction = code.instructions[*next as usize];
            *next += 1;
            if IS_RECORDED {
                self.extend_footprint(instruction, code, types);
                self.extend_trail(instruction, *next - 1);
            }
            match instruction {
                Instr::Move { to, from } => r!(to) = r!(from),
                Instr::Copy { to, from, len } => self.copy(to as usize, from as usize, len as usize),
                Instr::Clear { to, len } => self.registers[to as usize..][..len as usize].fill(0),
                Instr::Load { to, address, len } => {
                    pause_before!(address, len);
                    self.copy(to as usize, r!(address) as usize, len as usize);
                }
                Instr::Store { address, from, len } => self.copy(r!(address) as usize, from as usize, len as usize),

                Instr::Add { to, a, b } => r!(to) = r!(a).checked_add(r!(b)).ok_or(Trap::Overflow)?,
                Instr::Subtract { to, a, b } => r!(to) = r!(a).checked_sub(r!(b)).ok_or(Trap::Overflow)?,
                Instr::Multiply { to, a, b } => r!(to) = r!(a).checked_mul(r!(b)).ok_or(Trap::Overflow)?,
                Instr::Div { to, a, b } => r!(to) = floor_div(r!(a), r!(b))?,
                Instr::Mod { to, a, b } => r!(to) = floor_mod(r!(a), r!(b))?,
                Instr::Min { to, a, b } => r!(to) = r!(a).min(r!(b)),
                Instr::Max { to, a, b } => r!(to) = r!(a).max(r!(b)),
                Instr::Abs { to, a } => r!(to) = r!(a).checked_abs().ok_or(Trap::Overflow)?,
                Instr::Not { to, a } => r!(to) = (r!(a) == 0).into(),
                Instr::Equal { to, a, b } => r!(to) = (r!(a) == r!(b)).into(),
                Instr::Unequal { to, a, b } => r!(to) = (r!(a) != r!(b)).into(),
                Instr::Less { to, a, b } => r!(to) = (r!(a) < r!(b)).into(),
                Instr::AtMost { to, a, b } => r!(to) = (r!(a) <= r!(b)).into(),

                Instr::ClockLess { clock, bound, shape: slot } => {
                    r!(clock) = self.clocks.is_below(r!(clock), r!(bound), shape(slot).high).into();
                }
                Instr::ClockAtMost { clock, bound, shape: slot } => {
                    r!(clock) = self.clocks.is_below(r!(clock), r!(bound).saturating_add(1), shape(slot).high).into();
                }
                Instr::ReadClocks { first, len, shape: slot } => {
                    for at in 0..len {
                        r!(first + at) = self.clocks.read(r!(first + at), shape(slot).high);
                    }
                }

                Instr::CheckRange { value, shape: slot } => {
                    let &Shape { ty, low, high, .. } = shape(slot);
                    if !(low..=high).contains(&r!(value)) {
                        return Err(Trap::Misfit(Misfit::Number { value: r!(value), range: ty }));
                    }
                }
                Instr::Index { address, index, shape: slot } => {
                    let &Shape { ty, low, high, stride } = shape(slot);
                    if !(low..=high).contains(&r!(index)) {
                        return Err(Trap::ArrayIndex { index: r!(index), ty });
                    }
                    r!(address) += (r!(index) - low) * stride as i64;
                }
                Instr::Element { address, index, stride } => {
                    pause_before!(address, 1);
                    let position = self.sequence_position(r!(address) as Reg, index)?;
                    r!(address) += (1 + position * stride as usize) as i64;
                }
                Instr::Convert { to, from, conversion } => {
                    let (old, new) = code.conversions[conversion as usize];
                    self.scratch.clear();
                    self.scratch.extend_from_slice(&self.registers[from as usize..][..types.cells(old)]);
                    let out = &mut self.registers[to as usize..];
                    types.convert(old, &self.scratch, new, out).map_err(Trap::Misfit)?;
                }
                Instr::Ordinal { to, from, shape: slot } => {
                    r!(to) = types.ordinal(shape(slot).ty, &self.registers[from as usize..]) as i64;
                }
                Instr::Nth { to, ordinal, shape: slot } => {
                    types.write_nth(shape(slot).ty, r!(ordinal) as u64, &mut self.registers[to as usize..]);
                }

                Instr::Same { a, b, len } => r!(a) = (self.read(a, len.into()) == self.read(b, len.into())).into(),
                Instr::Union { a, b, len } => {
                    for at in 0..len {
                        r!(a + at) |= r!(b + at);
                    }
                }
                Instr::Intersect { a, b, len } => {
                    for at in 0..len {
                        r!(a + at) &= r!(b + at);
                    }
                }
                Instr::Difference { a, b, len } => {
                    for at in 0..len {
                        r!(a + at) &= !r!(b + at);
                    }
                }
                Instr::Size { to, set, len } => {
                    r!(to) = self.read(set, len.into()).iter().map(|cell| i64::from(cell.count_ones())).sum();
                }
                Instr::Least { to, set, shape: slot } | Instr::Greatest { to, set, shape: slot } => {
                    let bit = {
                        let mut members = set_bits(self.read(set, shape(slot).stride));
                        if matches!(instruction, Instr::Least { .. }) { members.next() } else { members.last() }
                    };
                    let bit = bit.ok_or(Trap::EmptySet)?;
                    // Bit 0 stands for a multiple of 64.
                    r!(to) = (shape(slot).low & !63) + bit as i64;
                }
                Instr::Contains { member, set, shape: slot } => {
                    let place = locate_member(r!(member), shape(slot));
                    r!(member) = place.is_some_and(|(cell, mask)| r!(set as usize + cell) & mask != 0).into();
                }
                Instr::Member { position, set, shape: slot } => {
                    let bit = nth_bit(self.read(set, shape(slot).stride), r!(position) as u32 - 1);
                    r!(position) = (shape(slot).low & !63) + bit as i64;
                }
                Instr::Insert { set, member, shape: slot } => {
                    let misfit = Misfit::Number { value: r!(member), range: shape(slot).ty };
                    let (cell, mask) = locate_member(r!(member), shape(slot)).ok_or(Trap::Misfit(misfit))?;
                    r!(set as usize + cell) |= mask;
                }
                Instr::Append { sequence, element, shape: slot } => {
                    let &Shape { ty, high: capacity, stride, .. } = shape(slot);
                    if r!(sequence) == capacity {
                        return Err(Trap::SequenceFull { capacity });
                    }
                    let end = sequence as usize + 1 + r!(sequence) as usize * stride;
                    self.copy(end, element as usize, types.cells(ty));
                    r!(sequence) += 1;
                }
                Instr::Remove { sequence, index, shape: slot } => {
                    let position = self.sequence_position(sequence, index)?;
                    let stride = shape(slot).stride;
                    let first_element = sequence as usize + 1;
                    let start = first_element + position * stride;
                    let end = first_element + r!(sequence) as usize * stride;
                    self.registers.copy_within(start + stride..end, start);
                    self.registers[end - stride..end].fill(0);
                    r!(sequence) -= 1;
                }
                Instr::BagSum { bag, other, shape: slot } => self.change_bag(bag, other, shape(slot), bags::insert),
                Instr::BagDifference { bag, other, shape: slot } => {
                    self.change_bag(bag, other, shape(slot), bags::remove)
                }

                Instr::List { first, len } => self.list(first, len),

                Instr::Jump { target } => *next = target,
                Instr::JumpIf { condition, target } if r!(condition) != 0 => *next = target,
                Instr::JumpUnless { condition, target } if r!(condition) == 0 => *next = target,
                Instr::Next { counter, target } if r!(counter) < r!(counter + 1) => {
                    self.spend_fuel()?;
                    r!(counter) += 1;
                    *next = target;
                }
                Instr::JumpIf { .. } | Instr::JumpUnless { .. } | Instr::Next { .. } => {}
                Instr::Repeat { target } => {
                    self.spend_fuel()?;
                    rounds += 1;
                    if rounds >= UNWATCHED_ROUNDS {
                        self.watch_loop(code, target, rounds)?;
                    }
                    *next = target;
                }
                Instr::Call { link, target } => {
                    self.spend_fuel()?;
                    r!(link) = (*next - 1).into();
                    *next = target;
                }
                Instr::Return { link } => *next = r!(link) as Pc + 1,
                Instr::Yield { value } => return Ok(Exit::Yield(value)),
                Instr::Fail { message } => return Err(Trap::Message(message)),

                Instr::Choose => self.listing_from = Some(self.alternatives.len()),
                Instr::Alternative { target } => {
                    self.choice_cells += code.frame.max(LEAST_ALTERNATIVE_CELLS);
                    if self.choice_cells > CHOICE_CELLS {
                        return Err(Trap::TooManyChoices);
                    }
                    self.alternatives.push(Alternative { resume: target, tag: self.tag });
                    self.saved_frames.extend_from_slice(&self.registers[..code.frame]);
                }
                Instr::Chosen => {
                    let first_alternative = self.listing_from.take();
                    let has_none = first_alternative == Some(self.alternatives.len());
                    if !has_none {
                        return Ok(Exit::Forked);
                    }
                }
                Instr::Park => return Ok(Exit::Park(*next - 1)),
                Instr::Output { port, message } => {
                    return Ok(Exit::Output { port: r!(port) as u32, message, resume: *next });
                }
                Instr::Multicast { first, message, len } => {
                    let ports = set_bits(self.read(first + 1, len.into())).map(|bit| (r!(first) + bit as i64) as u32);
                    return Ok(Exit::Multicast { ports: ports.collect(), message, resume: *next });
                }
                Instr::End => return Ok(Exit::End),

                Instr::Happened { to, which, payload } => {
                    r!(to) = self.find_event(code, types, step.events.iter(), which, payload)?.into();
                }
                Instr::Happening { to, which, payload } => {
                    r!(to) = self.find_event(code, types, step.current.into_iter(), which, payload)?.into();
                }
                Instr::Note { note } => self.notes[note as usize] = true,
            }
        }
    }

    #[inline(always)]
    fn copy(&mut self, to: usize, from: usize, len: usize) {
        // Short values are the usual ones, and a call to `memmove` costs more than they do.
        match len {
            1 => self.registers[to] = self.registers[from],
            2 => self.registers.copy_within(from..from + 2, to),
            3 => self.registers.copy_within(from..from + 3, to),
            4 => self.registers.copy_within(from..from + 4, to),
            _ => self.registers.copy_within(from..from + len, to),
        }
    }

    #[inline(never)]
    fn list(&mut self, first: Reg, len: u16) {
        self.listed.push(self.read(first, len.into()).to_vec());
    }

    /// Applies `change` to a bag, with each element of another.
    #[inline(never)]
    fn change_bag(&mut self, bag: Reg, other: Reg, shape: &Shape, change: fn(&mut [i64], &[i64])) {
        let count = self.registers[other as usize] as usize;
        self.scratch.clear();
        self.scratch.extend_from_slice(&self.registers[other as usize + 1..][..count * shape.stride]);
        for element in self.scratch.chunks_exact(shape.stride) {
            change(&mut self.registers[bag as usize..], element);
        }
    }

    #[inline(always)]
    fn spend_fuel(&mut self) -> Result<(), Trap> {
        self.fuel = self.fuel.checked_sub(1).ok_or(Trap::OutOfFuel)?;
        Ok(())
    }

    /// Checks an index into a sequence, which counts from 1, and gives it counted from 0.
    fn sequence_position(&self, sequence: Reg, index: Reg) -> Result<usize, Trap> {
        let length = self.registers[sequence as usize];
        let index = self.registers[index as usize];
        if (1..=length).contains(&index) { Ok(index as usize - 1) } else { Err(Trap::SequenceIndex { index, length }) }
    }

    /// Brent's cycle detection: compares the loop's state with an earlier one, which is renewed at each power of two.
    #[cold]
    fn watch_loop(&mut self, code: &Code, head: Pc, rounds: u32) -> Result<(), Trap> {
        let frame = &self.registers[..code.frame];
        if rounds.is_power_of_two() {
            self.earlier_round = LoopState { head, frame: frame.to_vec() };
        } else if rounds < MOST_WATCHED_ROUNDS && self.earlier_round.head == head && self.earlier_round.frame == frame {
            return Err(Trap::EndlessLoop);
        }
        Ok(())
    }

    /// Whether one of the events is for the subscription whose number is in `which`. If the subscription wants its
    /// values, they go to the registers from `payload` on.
    fn find_event<'e>(
        &mut self,
        code: &Code,
        types: &Types,
        mut events: impl Iterator<Item = &'e Event>,
        which: Reg,
        payload: Reg,
    ) -> Result<bool, Trap> {
        let wanted = code.subscriptions[self.registers[which as usize] as usize];
        let Some(event) = events.find(|event| event.topic == wanted.topic) else { return Ok(false) };
        if let Some(ty) = wanted.payload {
            let out = &mut self.registers[payload as usize..];
            types.convert(event.ty, &event.values, ty, out).map_err(Trap::Misfit)?;
        }
        Ok(true)
    }
}
