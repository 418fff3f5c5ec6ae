//! The structural constraints on `jsr` and `ret` (JVMS 4.9.2).
//!
//! Code is *within* a subroutine if every path to it has called that subroutine and not returned. As on HotSpot, a path
//! may leave a subroutine for any of its callers, whichever it came from.

use std::collections::{BTreeMap, BTreeSet};

use siphon_classfile::{Bci, Instruction};

use super::{Fault, Frame, Result, Type, Verifier};
use crate::error::check_size;
use crate::{Block, ControlFlow};

/// A way between the blocks that start at two indices. What follows a call is a step from it and from its return.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    from: Bci,
    to: Bci,
    is_call: bool,
}

#[derive(Default)]
struct Subroutine {
    /// The starts of the blocks that call it.
    callers: Vec<Bci>,
    /// The start of the block that returns from it.
    exit: Option<Bci>,
}

impl Verifier<'_, '_> {
    pub(super) fn call_subroutine(&mut self) -> Result {
        let call = self.bci as u16;
        for held in &mut self.frame.locals {
            if let Type::Uninitialized(made_at) = *held {
                *held = Type::Withheld { made_at, call };
            }
        }
        self.spoil_uninitialized_operands();
        self.push(Type::ReturnAddress(call))
    }

    /// As on HotSpot, the caller gets back the uninitialised objects in the locals that the subroutine has left alone.
    pub(super) fn return_from_subroutine(&mut self, local: u16) -> Result {
        let Some(&Type::ReturnAddress(ended)) = self.frame.locals.get(usize::from(local)) else {
            return Err(Fault::verify(format_args!("Register {local} does not contain return address")));
        };
        for held in &mut self.frame.locals {
            match *held {
                Type::Uninitialized(_) => *held = Type::Spoilt,
                Type::Withheld { made_at, call } if call == ended => *held = Type::Uninitialized(made_at),
                _ => {}
            }
        }
        self.spoil_uninitialized_operands();
        Ok(())
    }

    fn spoil_uninitialized_operands(&mut self) {
        self.frame
            .stack
            .iter_mut()
            .filter(|held| matches!(held, Type::Uninitialized(_)))
            .for_each(|held| *held = Type::Spoilt);
    }

    /// `entries` has the frame at the start of each block.
    pub(super) fn check_subroutines(&self, graph: &ControlFlow, entries: &[Option<Frame>]) -> Result {
        let mut first_copies = BTreeMap::new();
        for (block, frame) in graph.blocks().iter().zip(entries) {
            if let Some(frame) = frame {
                frame.check_same_depth(first_copies.entry(block.start).or_insert(frame))?;
            }
        }
        self.check_calls_and_returns(graph)
    }

    fn check_calls_and_returns(&self, graph: &ControlFlow) -> Result {
        let last = |block: &Block| block.instructions(&self.code).last().expect("no block is empty");
        let mut calls_by_return = BTreeMap::new();
        for block in graph.blocks() {
            if let (_, Instruction::Jsr(to), next) = last(block) {
                calls_by_return.insert(next, Step { from: block.start, to, is_call: true });
            }
        }
        let mut subroutines = BTreeMap::<Bci, Subroutine>::new();
        for call in calls_by_return.values() {
            subroutines.entry(call.to).or_default().callers.push(call.from);
        }
        let mut steps = BTreeSet::new();
        for block in graph.blocks() {
            let step = |to, is_call| Step { from: block.start, to: graph[to].start, is_call };
            steps.extend(block.handlers.iter().map(|handler| step(handler.block, false)));
            let (_, instruction, _) = last(block);
            if let Instruction::Ret(_) = instruction {
                let to = graph[block.successors[0]].start;
                let call = calls_by_return[&to];
                if *subroutines.entry(call.to).or_default().exit.get_or_insert(block.start) != block.start {
                    return Err(Fault::verify("Multiple returns to single jsr"));
                }
                steps.extend([call.from, block.start].map(|from| Step { from, to, is_call: false }));
            } else {
                steps.extend(block.successors.iter().map(|&to| step(to, matches!(instruction, Instruction::Jsr(_)))));
            }
        }
        check_size(subroutines.len(), steps.len()).map_err(Fault::verify)?;
        for (entry, Subroutine { callers, exit }) in subroutines {
            let is_outside = reachable_without_calling(entry, &steps, self.code.bytecode.len());
            if callers.iter().any(|&caller| !is_outside[caller as usize]) {
                return Err(Fault::verify("Recursive call to jsr entry"));
            }
            if exit.is_some_and(|exit| is_outside[exit as usize]) {
                return Err(Fault::verify("Illegal return from subroutine"));
            }
        }
        Ok(())
    }
}

/// For each index in the code, whether a block starts there that is not within the subroutine at `entry`.
fn reachable_without_calling(entry: Bci, steps: &BTreeSet<Step>, length: usize) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; length], vec![0]);
    while let Some(from) = pending.pop() {
        if !std::mem::replace(&mut is_reached[from as usize], true) {
            let onward = steps.range(Step { from, to: 0, is_call: false }..).take_while(|step| step.from == from);
            pending.extend(onward.filter(|step| !step.is_call || step.to != entry).map(|step| step.to));
        }
    }
    is_reached
}
