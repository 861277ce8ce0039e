//! The meaning of each instruction.

use super::fault::Cause;
use super::{CHOICE_CELLS, Event, Exit, StepEvents, Vm};
use crate::bytecode::{Code, Instr, Misfit, Pc, Reg, Shape, Types, set_bits};

/// A `while` is watched for a repeated state only after this many rounds, so short loops pay nothing.
const UNWATCHED_ROUNDS: u32 = 256;

fn floor_div(a: i64, b: i64) -> Result<i64, Cause> {
    let quotient = a.checked_div(b).ok_or(if b == 0 { Cause::DivisionByZero } else { Cause::Overflow })?;
    Ok(quotient - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

fn floor_mod(a: i64, b: i64) -> Result<i64, Cause> {
    if b == 0 {
        return Err(Cause::DivisionByZero);
    }
    let remainder = a.wrapping_rem(b);
    Ok(if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder })
}

/// The cell and the mask of a member of a set, unless it is outside the set's range.
fn locate(member: i64, shape: &Shape) -> Option<(usize, i64)> {
    let inside = (shape.low..=shape.high).contains(&member);
    inside.then(|| (((member >> 6) - (shape.low >> 6)) as usize, 1 << (member & 63)))
}

impl Vm {
    /// Runs from `start` until the code ends, faults or needs the caller.
    pub fn run(&mut self, code: &Code, types: &Types, start: Pc, step: StepEvents) -> Exit {
        let mut next = start;
        self.interpret(code, types, &mut next, step).unwrap_or_else(|cause| self.fail(cause, code, types, next - 1))
    }

    #[inline(always)]
    fn interpret(&mut self, code: &Code, types: &Types, next: &mut Pc, step: StepEvents) -> Result<Exit, Cause> {
        macro_rules! r {
            ($register:expr) => {
                self.registers[$register as usize]
            };
        }
        macro_rules! pause_before {
            ($address:expr, $len:expr) => {
                let first = r!($address) as usize;
                if first >= self.pauses_from && !std::mem::take(&mut self.is_cleared) {
                    return Ok(Exit::Reads { at: *next - 1, registers: first..first + $len as usize });
                }
            };
        }
        let shape = |slot: u16| &code.shapes[slot as usize];
        let mut rounds = 0;
        loop {
            let instruction = code.instructions[*next as usize];
            *next += 1;
            match instruction {
                Instr::Move { to, from } => r!(to) = r!(from),
                Instr::Copy { to, from, len } => self.copy(to as usize, from as usize, len as usize),
                Instr::Clear { to, len } => self.registers[to as usize..][..len as usize].fill(0),
                Instr::Load { to, address, len } => {
                    pause_before!(address, len);
                    self.copy(to as usize, r!(address) as usize, len as usize);
                }
                Instr::Store { address, from, len } => self.copy(r!(address) as usize, from as usize, len as usize),

                Instr::Add { to, a, b } => r!(to) = r!(a).checked_add(r!(b)).ok_or(Cause::Overflow)?,
                Instr::Subtract { to, a, b } => r!(to) = r!(a).checked_sub(r!(b)).ok_or(Cause::Overflow)?,
                Instr::Multiply { to, a, b } => r!(to) = r!(a).checked_mul(r!(b)).ok_or(Cause::Overflow)?,
                Instr::Div { to, a, b } => r!(to) = floor_div(r!(a), r!(b))?,
                Instr::Mod { to, a, b } => r!(to) = floor_mod(r!(a), r!(b))?,
                Instr::Min { to, a, b } => r!(to) = r!(a).min(r!(b)),
                Instr::Max { to, a, b } => r!(to) = r!(a).max(r!(b)),
                Instr::Abs { to, a } => r!(to) = r!(a).checked_abs().ok_or(Cause::Overflow)?,
                Instr::Not { to, a } => r!(to) = (r!(a) == 0).into(),
                Instr::Equal { to, a, b } => r!(to) = (r!(a) == r!(b)).into(),
                Instr::Unequal { to, a, b } => r!(to) = (r!(a) != r!(b)).into(),
                Instr::Less { to, a, b } => r!(to) = (r!(a) < r!(b)).into(),
                Instr::AtMost { to, a, b } => r!(to) = (r!(a) <= r!(b)).into(),

                Instr::CheckRange { value, shape: slot } => {
                    let &Shape { ty, low, high, .. } = shape(slot);
                    if !(low..=high).contains(&r!(value)) {
                        return Err(Cause::Misfit(Misfit::Number { value: r!(value), range: ty }));
                    }
                }
                Instr::Index { address, index, shape: slot } => {
                    let &Shape { ty, low, high, stride } = shape(slot);
                    if !(low..=high).contains(&r!(index)) {
                        return Err(Cause::Index { index: r!(index), ty });
                    }
                    r!(address) += (r!(index) - low) * stride as i64;
                }
                Instr::Element { address, index, stride } => {
                    pause_before!(address, 1);
                    let position = self.position(r!(address) as Reg, index)?;
                    r!(address) += (1 + position * stride as usize) as i64;
                }
                Instr::Convert { to, from, conversion } => {
                    let (old, new) = code.conversions[conversion as usize];
                    self.scratch.clear();
                    self.scratch.extend_from_slice(&self.registers[from as usize..][..types.cells(old)]);
                    types
                        .convert(old, &self.scratch, new, &mut self.registers[to as usize..])
                        .map_err(Cause::Misfit)?;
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
                        let mut bits = set_bits(self.read(set, shape(slot).stride));
                        if matches!(instruction, Instr::Least { .. }) { bits.next() } else { bits.last() }
                    };
                    r!(to) = (shape(slot).low & !63) + bit.ok_or(Cause::EmptySet)? as i64;
                }
                Instr::Contains { member, set, shape: slot } => {
                    let place = locate(r!(member), shape(slot));
                    r!(member) = place.is_some_and(|(cell, mask)| r!(set as usize + cell) & mask != 0).into();
                }
                Instr::Insert { set, member, shape: slot } => {
                    let misfit = Misfit::Number { value: r!(member), range: shape(slot).ty };
                    let (cell, mask) = locate(r!(member), shape(slot)).ok_or(Cause::Misfit(misfit))?;
                    r!(set as usize + cell) |= mask;
                }
                Instr::Append { sequence, element, shape: slot } => {
                    let &Shape { ty, high: capacity, stride, .. } = shape(slot);
                    if r!(sequence) == capacity {
                        return Err(Cause::Full { capacity });
                    }
                    self.copy(
                        sequence as usize + 1 + r!(sequence) as usize * stride,
                        element as usize,
                        types.cells(ty),
                    );
                    r!(sequence) += 1;
                }
                Instr::Remove { sequence, index, shape: slot } => {
                    let position = self.position(sequence, index)?;
                    let stride = shape(slot).stride;
                    let [start, end] = [position, r!(sequence) as usize].map(|at| sequence as usize + 1 + at * stride);
                    self.registers.copy_within(start + stride..end, start);
                    self.registers[end - stride..end].fill(0);
                    r!(sequence) -= 1;
                }

                Instr::Jump { target } => *next = target,
                Instr::JumpIf { condition, target } if r!(condition) != 0 => *next = target,
                Instr::JumpUnless { condition, target } if r!(condition) == 0 => *next = target,
                Instr::Next { counter, target } if r!(counter) < r!(counter + 1) => {
                    self.burn()?;
                    r!(counter) += 1;
                    *next = target;
                }
                Instr::JumpIf { .. } | Instr::JumpUnless { .. } | Instr::Next { .. } => {}
                Instr::Repeat { target } => {
                    self.burn()?;
                    rounds += 1;
                    if rounds >= UNWATCHED_ROUNDS {
                        self.watch_loop(code, target, rounds)?;
                    }
                    *next = target;
                }
                Instr::Call { link, target } => {
                    self.burn()?;
                    r!(link) = (*next - 1).into();
                    *next = target;
                }
                Instr::Return { link } => *next = r!(link) as Pc + 1,
                Instr::Yield { value } => return Ok(Exit::Yield(value)),
                Instr::Fail { message } => return Err(Cause::Message(message)),

                Instr::Choose => self.listing_from = Some(self.alternatives.len()),
                Instr::Alternative { target } => {
                    self.choice_cells += code.frame.max(64);
                    if self.choice_cells > CHOICE_CELLS {
                        return Err(Cause::TooManyChoices);
                    }
                    self.alternatives.push((target, self.tag));
                    self.saved_frames.extend_from_slice(&self.registers[..code.frame]);
                }
                Instr::Chosen => {
                    if self.listing_from.take() != Some(self.alternatives.len()) {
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

    #[inline(always)]
    fn burn(&mut self) -> Result<(), Cause> {
        self.fuel = self.fuel.checked_sub(1).ok_or(Cause::TooLong)?;
        Ok(())
    }

    /// An index into a sequence, counted from 0.
    fn position(&self, sequence: Reg, index: Reg) -> Result<usize, Cause> {
        let length = self.registers[sequence as usize];
        let index = self.registers[index as usize];
        if (1..=length).contains(&index) { Ok(index as usize - 1) } else { Err(Cause::Element { index, length }) }
    }

    /// Brent's cycle detection: compare with a landmark that moves at each power of two.
    #[cold]
    fn watch_loop(&mut self, code: &Code, head: Pc, rounds: u32) -> Result<(), Cause> {
        let frame = &self.registers[..code.frame];
        if rounds.is_power_of_two() {
            self.landmark = (head, frame.to_vec());
        } else if rounds < 1 << 16 && self.landmark.0 == head && self.landmark.1 == frame {
            return Err(Cause::Endless);
        }
        Ok(())
    }

    fn find_event<'e>(
        &mut self,
        code: &Code,
        types: &Types,
        mut events: impl Iterator<Item = &'e Event>,
        which: Reg,
        payload: Reg,
    ) -> Result<bool, Cause> {
        let wanted = code.subscriptions[self.registers[which as usize] as usize];
        let Some(event) = events.find(|event| event.topic == wanted.topic) else { return Ok(false) };
        if let Some(ty) = wanted.payload {
            types
                .convert(event.ty, &event.values, ty, &mut self.registers[payload as usize..])
                .map_err(Cause::Misfit)?;
        }
        Ok(true)
    }
}
