//! Splits bytecode into basic blocks.

use siphon_classfile::{Bci, Code, Instruction, Kind};

use crate::error::check_size;
use crate::{AnalysisError, Block, BlockId, ControlFlow, HandlerEdge};

/// A method's blocks before subroutines are copied: a `ret` leads to every place it might return to.
pub(crate) struct Outline {
    pub graph: ControlFlow,
    pub has_subroutines: bool,
    pub has_monitors: bool,
}

impl Outline {
    pub fn of(code: &Code<'_>) -> Result<Self, AnalysisError> {
        let length = code.bytecode.len() as Bci;
        let mut starts = vec![0];
        let mut instructions = Vec::with_capacity(code.bytecode.len() / 2 + 1);
        let mut calls = Vec::new();
        let mut has_monitors = false;

        let mut bci = 0;
        while bci < length {
            let (instruction, next) = Instruction::decode(code.bytecode, bci)?;
            let known = starts.len();
            instruction.for_each_target(|target| starts.push(target));
            if starts.len() > known || !instruction.falls_through() {
                starts.push(next);
            }
            match instruction {
                Instruction::Jsr(target) => {
                    calls.push(Call { entry: Instruction::decode(code.bytecode, target)?.0, next })
                }
                Instruction::MonitorEnter | Instruction::MonitorExit => has_monitors = true,
                _ => {}
            }
            instructions.push(bci);
            bci = next;
        }
        for row in code.exception_table() {
            if row.start >= row.end || row.end > length || row.handler >= length {
                return Err(AnalysisError::HandlerRange);
            }
            starts.extend([row.start, row.end, row.handler]);
        }
        starts.push(length);
        instructions.push(length);
        starts.sort_unstable();
        starts.dedup();
        check_size(starts.len(), code.exception_table().len() + calls.len())?;

        let id_at = |bci: Bci| match starts.binary_search(&bci) {
            Ok(index) if bci < length => BlockId(index as u32),
            _ => BlockId::END,
        };
        let mut blocks = Vec::with_capacity(starts.len() - 1);
        for &[start, end] in starts.array_windows() {
            let after = instructions.binary_search(&end).map_err(|_| AnalysisError::MisalignedTarget(end))?;
            let (last, _) = Instruction::decode(code.bytecode, instructions[after - 1])?;
            let mut block = Block { start, end, ..Block::default() };
            last.for_each_target(|target| block.successors.push(id_at(target)));
            if last.falls_through() {
                block.successors.push(id_at(end));
            } else if let Instruction::Ret(local) = last {
                let callers = calls.iter().filter(|call| call.next < length && call.may_return_through(local));
                block.successors.extend(callers.map(|call| id_at(call.next)));
            }
            for row in code.exception_table().filter(|row| row.covers(start)) {
                if !block.catches_everything() {
                    block.handlers.push(HandlerEdge { catch_type: row.catch_type, block: id_at(row.handler) });
                }
            }
            blocks.push(block);
        }
        Ok(Self { graph: ControlFlow::new(blocks)?, has_subroutines: !calls.is_empty(), has_monitors })
    }
}

/// A `jsr`.
struct Call<'a> {
    /// The subroutine's first instruction.
    entry: Instruction<'a>,
    next: Bci,
}

impl Call<'_> {
    /// No instruction loads a return address, so one that is stored at once stays where it is.
    fn may_return_through(&self, local: u16) -> bool {
        match self.entry {
            Instruction::Store(Kind::Reference, stored) => stored == local,
            Instruction::Pop => false,
            _ => true,
        }
    }
}
