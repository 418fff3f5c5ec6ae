//! Counts the monitors that a frame has entered, and checks that it exits as many (JVMS 2.11.10).

use siphon_classfile::{Code, Instruction};

use crate::{BlockId, ControlFlow};

pub(crate) struct Monitors {
    /// The count at the start of each block.
    pub entered: Box<[u16]>,
    pub is_balanced: bool,
}

impl Monitors {
    pub fn of(graph: &ControlFlow, code: &Code<'_>) -> Self {
        let mut entered = vec![None; graph.blocks().len()];
        let mut is_balanced = true;
        // Edges from instructions that cannot throw come last. They give a count to handlers that
        // nothing else reaches, but are no evidence against the method.
        let mut real = vec![(BlockId::ENTRY, 0)];
        let mut nominal = Vec::new();
        let mut is_real = true;
        while let Some((id, mut count)) = real.pop().or_else(|| {
            is_real = false;
            nominal.pop()
        }) {
            let mut require = |condition: bool| is_balanced &= condition || !is_real;
            if let Some(known) = entered[id.index()] {
                require(known == count);
                continue;
            }
            entered[id.index()] = Some(count);
            let block = &graph[id];
            let handlers = |count: u16| block.handlers.iter().map(move |handler| (handler.block, count));
            nominal.extend(handlers(count));
            let mut thrown_with = None;
            for (_, instruction, _) in block.instructions(code) {
                // Where locking is balanced, `monitorexit` has no reason to throw.
                if instruction.can_throw() && instruction != Instruction::MonitorExit && thrown_with != Some(count) {
                    require(count == 0 || block.catches_everything());
                    real.extend(handlers(count));
                    thrown_with = Some(count);
                }
                match instruction {
                    Instruction::MonitorExit => require(count > 0),
                    Instruction::Return(_) => require(count == 0),
                    _ => {}
                }
                count = after(instruction, count);
            }
            real.extend(block.successors.iter().map(|&successor| (successor, count)));
        }
        Self { entered: entered.into_iter().map(Option::unwrap_or_default).collect(), is_balanced }
    }
}

/// The count once `instruction` has completed.
pub(crate) fn after(instruction: Instruction<'_>, count: u16) -> u16 {
    match instruction {
        Instruction::MonitorEnter => count.saturating_add(1),
        Instruction::MonitorExit => count.saturating_sub(1),
        _ => count,
    }
}
