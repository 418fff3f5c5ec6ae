//! Verification by type inference (JVMS 4.10.2): a dataflow over the control flow graph.
//!
//! The graph has a copy of each subroutine for each caller, so the types of different callers never meet.

use std::collections::BTreeSet;

use siphon_classfile::{Instruction, Kind, Member};

use super::{Fault, Frame, Result, Type, Verifier};
use crate::error::check_size;
use crate::slot_types::outline;
use crate::{Block, BlockId, ControlFlow, State};

/// The frame at the start of each block that has been reached.
struct Flow {
    entries: Vec<Option<Frame>>,
    /// How many operands those hold.
    operands: usize,
    /// The blocks to visit again, by where they start. Bytecode order decides which types meet, and so what is loaded.
    pending: BTreeSet<(u32, BlockId)>,
}

impl Verifier<'_, '_> {
    pub(super) fn infer(&mut self, method: &Member) -> Result {
        for (bci, instruction) in self.code.instructions().flatten() {
            self.bci = bci;
            self.check_operands(instruction)?;
        }
        self.catch_types()?;
        let outline =
            State::on_entry(self.class, method, &self.code).and_then(|entry| outline(self.class, &self.code, &entry));
        let outline = outline.map_err(|error| self.analysis_fault(error))?;
        let entries = self.solve(&outline.graph)?;
        if outline.has_subroutines { self.check_subroutines(&outline.graph, &entries) } else { Ok(()) }
    }

    /// The static constraints hold even for unreachable code.
    fn check_operands(&mut self, instruction: Instruction<'_>) -> Result {
        use Instruction::*;
        let local = |local: u16, kind: Kind| self.check_local(local, kind.slots(), "").map(drop);
        match instruction {
            Load(kind, index) | Store(kind, index) => local(index, kind),
            Iinc(index, _) | Ret(index) => local(index, Kind::Int),
            Switch(_) => self.check_switch_padding(),
            Ldc(index) => self.constant_operand(index).map(drop),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                self.field_operand(index).map(drop)
            }
            Invoke(kind, index) => self.method_operand(Some(kind), index).map(drop),
            InvokeDynamic(_) => {
                Err(Fault::verify("invokedynamic bytecode is not supported in this class file version"))
            }
            New(index) => self.new_operand(index).map(drop),
            ANewArray(index) => self.array_operand(index).map(drop),
            MultiANewArray(index, dimensions) => self.multi_array_operand(index, dimensions).map(drop),
            CheckCast(index) | InstanceOf(index) => self.class_operand(index).map(drop),
            _ => Ok(()),
        }
    }

    /// Gives the frame at the start of each block.
    fn solve(&mut self, graph: &ControlFlow) -> Result<Vec<Option<Frame>>> {
        let mut flow = Flow { entries: vec![None; graph.blocks().len()], operands: 0, pending: BTreeSet::new() };
        self.merge_into(&mut flow, graph, BlockId::ENTRY)?;
        let mut position = (0, BlockId::ENTRY);
        while let Some(&next) = flow.pending.range(position..).next().or(flow.pending.first()) {
            position = next;
            flow.pending.remove(&next);
            let (_, id) = next;
            let entry = flow.entries[id.index()].as_ref().expect("a pending block has been reached");
            self.frame.locals.clone_from(&entry.locals);
            self.frame.stack.clone_from(&entry.stack);
            self.frame.is_this_uninitialized = entry.is_this_uninitialized;
            self.has_new_locals = true;
            for (bci, instruction, _) in graph[id].instructions(&self.code) {
                self.bci = bci;
                self.merge_into_handlers(&mut flow, graph, &graph[id])?;
                self.apply(&instruction)?;
                // A constructor may throw when it has done its work, or part of it.
                if let Instruction::Invoke(..) = instruction {
                    self.merge_into_handlers(&mut flow, graph, &graph[id])?;
                }
            }
            graph[id].successors.iter().try_for_each(|&successor| self.merge_into(&mut flow, graph, successor))?;
        }
        Ok(flow.entries)
    }

    fn merge_into_handlers(&mut self, flow: &mut Flow, graph: &ControlFlow, block: &Block) -> Result {
        if !std::mem::take(&mut self.has_new_locals) || block.handlers.is_empty() {
            return Ok(());
        }
        let stack = std::mem::take(&mut self.frame.stack);
        for handler in &block.handlers {
            let caught = self.catch_type(handler.catch_type)?;
            self.frame.stack.clear();
            self.push(caught)?;
            self.merge_into(flow, graph, handler.block)?;
        }
        self.frame.stack = stack;
        Ok(())
    }

    /// Accounts for the current frame as one more way into `block`.
    fn merge_into(&mut self, flow: &mut Flow, graph: &ControlFlow, block: BlockId) -> Result {
        let has_changed = match &mut flow.entries[block.index()] {
            Some(known) => self.merge(known)?,
            unreached => {
                flow.operands += self.frame.stack.len();
                check_size(1, flow.operands).map_err(Fault::verify)?;
                *unreached = Some(self.frame.clone());
                true
            }
        };
        if has_changed {
            flow.pending.insert((graph[block].start, block));
        }
        Ok(())
    }

    /// Says whether `known` changed.
    fn merge(&mut self, known: &mut Frame) -> Result<bool> {
        self.charge()?;
        self.frame.check_same_depth(known)?;
        let mut has_changed = self.frame.is_this_uninitialized && !known.is_this_uninitialized;
        known.is_this_uninitialized |= has_changed;
        for (slot, held) in known.locals.iter_mut().enumerate() {
            let joined = self.join(self.frame.locals[slot], *held)?;
            has_changed |= std::mem::replace(held, joined) != joined;
        }
        for (slot, held) in known.stack.iter_mut().enumerate() {
            let joined = self.join(self.frame.stack[slot], *held)?;
            if joined == Type::Top {
                return Err(Fault::verify("Mismatched stack types"));
            }
            has_changed |= std::mem::replace(held, joined) != joined;
        }
        Ok(has_changed)
    }
}
