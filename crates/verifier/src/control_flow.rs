//! The graph of a method's basic blocks.
//!
//! # Invariants
//!
//! - **Blocks are reachable and in reverse postorder.** The entry is block 0, and an edge goes
//!   backwards only to a loop header.
//! - **One list of handlers serves a whole block**, since blocks end where `try` ranges do.
//! - **`jsr` and `ret` are plain jumps.** A subroutine's blocks are copied for each calling
//!   context, and only then do several blocks share a bytecode index.

use std::iter;
use std::ops::Index;

use siphon_classfile::{Bci, Code, Instruction};
use smallvec::SmallVec;

use crate::AnalysisError;

/// A block's position in reverse postorder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    pub const ENTRY: Self = Self(0);
    /// Follows a block that runs off the end of the code, which is an error only if it is reachable.
    pub(crate) const END: Self = Self(u32::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HandlerEdge {
    /// The `Class` entry of what is caught, or 0 for everything.
    pub catch_type: u16,
    pub block: BlockId,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub start: Bci,
    /// Exclusive.
    pub end: Bci,
    /// The last instruction's targets in its own order, with repeats, and then any fall-through.
    pub successors: SmallVec<[BlockId; 2]>,
    /// In the order in which they are tried, up to the first that catches everything.
    pub handlers: SmallVec<[HandlerEdge; 2]>,
    /// How many times this block appears among `successors`.
    pub predecessor_count: u32,
    pub is_handler: bool,
    /// Whether an edge leads back here, even if only that of a handler which covers itself.
    pub is_loop_header: bool,
}

impl Block {
    /// The instructions, each with its index and that of the next.
    pub fn instructions<'a>(&self, code: &Code<'a>) -> impl Iterator<Item = (Bci, Instruction<'a>, Bci)> + use<'a> {
        self.instructions_from(code, self.start)
    }

    pub(crate) fn instructions_from<'a>(
        &self,
        code: &Code<'a>,
        mut bci: Bci,
    ) -> impl Iterator<Item = (Bci, Instruction<'a>, Bci)> + use<'a> {
        let (bytecode, end) = (code.bytecode, self.end);
        iter::from_fn(move || {
            let (instruction, next) = (bci < end).then(|| Instruction::decode(bytecode, bci))?.ok()?;
            Some((std::mem::replace(&mut bci, next), instruction, next))
        })
    }

    /// Whether no exception thrown here can leave the method directly.
    pub fn catches_everything(&self) -> bool {
        self.handlers.last().is_some_and(|handler| handler.catch_type == 0)
    }

    fn edge(&self, index: usize) -> Option<BlockId> {
        match index.checked_sub(self.handlers.len()) {
            None => Some(self.handlers[index].block),
            Some(index) => self.successors.get(index).copied(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ControlFlow {
    blocks: Box<[Block]>,
    by_start: Box<[BlockId]>,
}

impl ControlFlow {
    /// Orders the blocks that can be reached from the first, and drops the rest.
    pub(crate) fn new(mut unordered: Vec<Block>) -> Result<Self, AnalysisError> {
        let order = postorder(&unordered)?;
        let mut renumbered = vec![BlockId::END; unordered.len()];
        for (old, new) in order.iter().rev().zip(0..) {
            renumbered[old.index()] = BlockId(new);
        }
        let mut blocks: Box<[Block]> =
            order.iter().rev().map(|old| std::mem::take(&mut unordered[old.index()])).collect();
        for from in 0..blocks.len() {
            let Block { successors, handlers, .. } = &mut blocks[from];
            let handler_count = handlers.len();
            for edge in successors.iter_mut().chain(handlers.iter_mut().map(|handler| &mut handler.block)) {
                *edge = renumbered[edge.index()];
            }
            for index in 0.. {
                let Some(to) = blocks[from].edge(index) else { break };
                let target = &mut blocks[to.index()];
                target.is_loop_header |= to.index() <= from;
                target.is_handler |= index < handler_count;
                target.predecessor_count += u32::from(index >= handler_count);
            }
        }
        let mut by_start: Box<[BlockId]> = (0..blocks.len() as u32).map(BlockId).collect();
        by_start.sort_by_key(|id| blocks[id.index()].start);
        Ok(Self { blocks, by_start })
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The blocks that contain `bci`: none if it is unreachable, and several only in a subroutine.
    pub fn blocks_at(&self, bci: Bci) -> &[BlockId] {
        let first = self.by_start.partition_point(|&id| self[id].end <= bci);
        let rest = &self.by_start[first..];
        &rest[..rest.partition_point(|&id| self[id].start <= bci)]
    }

    /// The successor of `from` that starts at `target`.
    pub fn successor_at(&self, from: BlockId, target: Bci) -> Option<BlockId> {
        self[from].successors.iter().copied().find(|&id| self[id].start == target)
    }
}

impl Index<BlockId> for ControlFlow {
    type Output = Block;

    #[inline]
    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

/// Visits handlers first and fall-throughs last, so that the reverse stays close to bytecode order.
fn postorder(blocks: &[Block]) -> Result<Vec<BlockId>, AnalysisError> {
    let mut order = Vec::with_capacity(blocks.len());
    let mut seen = vec![false; blocks.len()];
    seen[0] = true;
    let mut path = vec![(BlockId::ENTRY, 0)];
    while let Some((id, edge)) = path.pop() {
        let Some(next) = blocks[id.index()].edge(edge) else {
            order.push(id);
            continue;
        };
        path.push((id, edge + 1));
        if !std::mem::replace(seen.get_mut(next.index()).ok_or(AnalysisError::FallsOffEnd)?, true) {
            path.push((next, 0));
        }
    }
    Ok(order)
}
