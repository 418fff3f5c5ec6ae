//! Which local variables can still be read.

use std::fmt;

use siphon_classfile::{Bci, Code, Instruction};
use smallvec::{SmallVec, smallvec};

use crate::{Block, BlockId, ControlFlow, State};

/// A set of local variables. A `long` or `double` is there by its first slot alone.
#[derive(Clone, PartialEq, Eq)]
pub struct LocalSet(SmallVec<[u64; 2]>);

impl LocalSet {
    fn empty(code: &Code<'_>) -> Self {
        Self(smallvec![0; usize::from(code.max_locals).div_ceil(64)])
    }

    #[inline]
    pub fn contains(&self, local: usize) -> bool {
        self.0.get(local / 64).is_some_and(|word| word >> (local % 64) & 1 != 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len() * 64).filter(|&local| self.contains(local))
    }

    fn insert(&mut self, local: usize) {
        if let Some(word) = self.0.get_mut(local / 64) {
            *word |= 1 << (local % 64);
        }
    }

    fn combine(&mut self, other: &Self, operator: impl Fn(u64, u64) -> u64) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, &other)| *word = operator(*word, other));
    }
}

impl fmt::Debug for LocalSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// What the end of a block, from some instruction on, does to the locals.
struct Effect {
    read_first: LocalSet,
    written: LocalSet,
}

impl Effect {
    fn of(block: &Block, code: &Code<'_>, from: Bci) -> Self {
        let (mut read_first, mut written) = (LocalSet::empty(code), LocalSet::empty(code));
        for (_, instruction, _) in block.instructions_from(code, from) {
            match instruction {
                Instruction::Load(_, local) | Instruction::Iinc(local, _) | Instruction::Ret(local)
                    if !written.contains(local.into()) =>
                {
                    read_first.insert(local.into());
                }
                Instruction::Store(kind, local) => {
                    (0..kind.slots()).for_each(|i| written.insert(usize::from(local) + i))
                }
                _ => {}
            }
        }
        Self { read_first, written }
    }
}

/// The live locals at the start of each block. What a handler reads is live throughout its range.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Box<[LocalSet]>,
    /// Whether no local ever dies.
    is_total: bool,
}

impl Liveness {
    pub(crate) fn of(graph: &ControlFlow, code: &Code<'_>) -> Self {
        let effects: Vec<_> = graph.blocks().iter().map(|block| Effect::of(block, code, block.start)).collect();
        let live_in = effects.iter().map(|effect| effect.read_first.clone()).collect();
        let mut liveness = Self { live_in, is_total: false };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for id in graph.ids().rev() {
                let live = liveness.before(&graph[id], &effects[id.index()]);
                if live != liveness.live_in[id.index()] {
                    liveness.live_in[id.index()] = live;
                    changed |= graph[id].is_loop_header;
                }
            }
        }
        liveness
    }

    /// As a debugger has it, which may read any local that holds a value.
    pub(crate) fn total(graph: &ControlFlow, code: &Code<'_>, state: impl Fn(BlockId) -> State) -> Self {
        let assigned = |block| {
            let (mut live, state) = (LocalSet::empty(code), state(block));
            (0..).zip(state.locals()).filter(|(_, ty)| ty.kind().is_some()).for_each(|(local, _)| live.insert(local));
            live
        };
        Self { live_in: graph.ids().map(assigned).collect(), is_total: true }
    }

    pub fn live_in(&self, block: BlockId) -> &LocalSet {
        &self.live_in[block.index()]
    }

    /// The live locals just before the instruction of `block` at `bci`.
    pub fn live_at(&self, block: &Block, code: &Code<'_>, bci: Bci) -> LocalSet {
        if self.is_total {
            let mut all = LocalSet::empty(code);
            (0..code.max_locals.into()).for_each(|local| all.insert(local));
            return all;
        }
        self.before(block, &Effect::of(block, code, bci))
    }

    fn before(&self, block: &Block, effect: &Effect) -> LocalSet {
        let mut live = effect.written.clone();
        live.0.fill(0);
        for &successor in &block.successors {
            live.combine(self.live_in(successor), |a, b| a | b);
        }
        live.combine(&effect.written, |a, b| a & !b);
        for read in block.handlers.iter().map(|handler| self.live_in(handler.block)).chain([&effect.read_first]) {
            live.combine(read, |a, b| a | b);
        }
        live
    }
}
