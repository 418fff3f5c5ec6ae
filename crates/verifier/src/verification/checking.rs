//! Verification by type checking (JVMS 4.10.1): one pass, in which every join has a declared frame.

use siphon_classfile::{Bci, Instruction};

use super::stack_maps::StackMap;
use super::{Fault, Result, Type, Verifier};

impl Verifier<'_, '_> {
    pub(super) fn type_check(&mut self, argument_slots: usize) -> Result {
        let catch_types = self.catch_types()?;
        self.check_variable_ranges()?;
        self.read_stack_maps(argument_slots)?;

        let (mut next_map, mut is_reachable) = (0, true);
        // Until here, the handlers in force accept the locals unless those change.
        let mut handlers_change = 0;
        for (bci, instruction) in self.code.instructions().flatten() {
            self.bci = bci;
            if let Some(&map) = self.stack_maps.frames.get(next_map).filter(|map| map.bci == bci) {
                if is_reachable && !self.matches(map)? {
                    return Err(Fault::verify("Instruction type does not match stack map"));
                }
                self.adopt(map);
                next_map += 1;
            } else if !is_reachable {
                return Err(Fault::verify("Expecting a stack map frame"));
            }
            if self.has_new_locals || bci >= handlers_change {
                handlers_change = self.check_handlers(&catch_types)?;
            }
            self.apply(&instruction)?;
            // A constructor may throw when it has done its work, or part of it.
            if self.has_new_locals && matches!(instruction, Instruction::Invoke(..)) {
                self.check_handlers(&catch_types)?;
                self.has_new_locals = true;
            }
            let mut verdict = Ok(());
            instruction.for_each_target(|target| {
                if verdict.is_ok() {
                    verdict = self.check_target(target);
                }
            });
            verdict?;
            is_reachable = instruction.falls_through();
        }
        if is_reachable { Err(Fault::verify("Control flow falls through code end")) } else { Ok(()) }
    }

    fn check_variable_ranges(&self) -> Result {
        for (start, length) in self.code.local_variable_ranges(self.class) {
            if !self.is_boundary(start) {
                return Err(Fault::format(format_args!("Illegal local variable table start_pc {start}")));
            }
            if !self.is_boundary(start + length) {
                return Err(Fault::format(format_args!("Illegal local variable table length {length}")));
            }
        }
        Ok(())
    }

    fn adopt(&mut self, map: StackMap) {
        let (declared, rest) = self.frame.locals.split_at_mut(map.locals.length);
        declared.copy_from_slice(self.stack_maps.types(map.locals));
        rest.fill(Type::Top);
        self.frame.stack.clear();
        self.frame.stack.extend_from_slice(self.stack_maps.types(map.stack));
        self.frame.is_this_uninitialized = map.is_this_uninitialized;
        self.has_new_locals = true;
    }

    fn check_target(&mut self, target: Bci) -> Result {
        let map = self.stack_maps.at(target).ok_or_else(|| self.missing_target(target))?;
        if self.matches(map)? {
            return Ok(());
        }
        Err(Fault::verify(format_args!("Inconsistent stackmap frames at branch target {target}")))
    }

    /// Checks the frame against each handler in force, and gives the index at which the next comes into force.
    fn check_handlers(&mut self, catch_types: &[Type]) -> Result<Bci> {
        let mut next_start = Bci::MAX;
        for (row, &caught) in self.code.exception_table().zip(catch_types) {
            if row.start > self.bci {
                next_start = next_start.min(row.start);
            } else if row.covers(self.bci) {
                let map = self.stack_maps.at(row.handler).ok_or_else(|| self.missing_target(row.handler))?;
                if !(map.stack.length == 1
                    && self.locals_match(map)?
                    && self.is_assignable(caught, self.stack_maps.types(map.stack)[0])?)
                {
                    let handler = row.handler;
                    return Err(Fault::verify(format_args!(
                        "Stack map does not match the one at exception handler {handler}"
                    )));
                }
            }
        }
        self.has_new_locals = false;
        Ok(next_start)
    }

    /// Whether the frame can be assigned to `map`.
    fn matches(&mut self, map: StackMap) -> Result<bool> {
        if self.frame.stack.len() != map.stack.length || !self.locals_match(map)? {
            return Ok(false);
        }
        for slot in 0..map.stack.length {
            if !self.is_assignable(self.frame.stack[slot], self.stack_maps.types(map.stack)[slot])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn locals_match(&mut self, map: StackMap) -> Result<bool> {
        self.charge()?;
        for slot in 0..map.locals.length {
            if !self.is_assignable(self.frame.locals[slot], self.stack_maps.types(map.locals)[slot])? {
                return Ok(false);
            }
        }
        Ok(map.is_this_uninitialized || !self.frame.is_this_uninitialized)
    }
}
