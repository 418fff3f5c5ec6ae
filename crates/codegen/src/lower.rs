//! Walks the graph in order and writes each instruction.

use rustc_hash::FxHashMap;
use siphon_optimizer::{BlockId, Exit, Graph, Op, Value};

use crate::arch::{Assembler, Level, Registers};
use crate::buffer::{Ending, Label};
use crate::code::{Code, Safepoint, Tables};
use crate::homes::{Hints, Homes, Slots};
use crate::liveness::{CALL, DEAD, Liveness};
use crate::merges::Edge;
use crate::{Entry, Error, MAX_FRAME_BYTES, folding};

pub struct Lowering<'a> {
    pub graph: &'a Graph,
    pub code: Assembler,
    pub liveness: Liveness<'a>,
    pub rank: Vec<u32>,
    /// Whether the code locks, fences or updates atomically, and so probably shares objects with other threads.
    pub synchronizes: bool,
    pub block: BlockId,
    /// The current instruction's [time](crate::liveness::Use::time), and its distance from the start of the block.
    pub time: u32,
    pub distance: u32,
    pub homes: Homes,
    /// The registers that the current instruction uses.
    pub pinned: Registers,
    /// The registers that hold something at the header of the last loop.
    pub reserved: Registers,
    pub hints: Hints,
    pub slots: Slots,
    /// The edges into each block that has yet to be lowered.
    pub edges: Vec<Vec<Edge>>,
    /// The start of each loop, and the homes it expects.
    pub headers: FxHashMap<BlockId, (Label, Homes)>,
    /// Where the call that ends the current block goes if it throws.
    pub landing_pad: Option<Label>,
    /// The calls of the deoptimiser, which are written last.
    pub exits: Vec<(Label, Safepoint)>,
    pub tables: Tables,
    /// The latest entry in the tables for each state.
    pub frame_entries: Vec<Option<u32>>,
}

/// A method this small that calls nothing will probably need no slot either, and so no frame.
const MAX_FRAMELESS_INSTS: usize = 64;

fn ops(graph: &Graph) -> impl Iterator<Item = Op> {
    graph.blocks.iter().flat_map(|block| &block.insts).map(|&value| graph[value].op)
}

pub fn lower(graph: &Graph, entry: Entry, level: Level) -> Result<Code, Error> {
    let is_leaf = graph.insts.len() <= MAX_FRAMELESS_INSTS
        && !ops(graph).any(|op| op.is_safepoint() || matches!(op, Op::Leaf(_)));
    match is_leaf.then(|| lower_with(graph, entry, Assembler::new(level, false))) {
        None | Some(Err(Error::FrameTooLarge)) => lower_with(graph, entry, Assembler::new(level, true)),
        Some(result) => result,
    }
}

fn lower_with(graph: &Graph, entry: Entry, code: Assembler) -> Result<Code, Error> {
    let order = graph.order();
    let mut lowering = Lowering {
        graph,
        code,
        liveness: Liveness::new(graph, &order, folding::fold(graph, &order)),
        rank: graph.ranks(&order),
        synchronizes: ops(graph).any(|op| matches!(op, Op::Lock | Op::Atomic(..) | Op::Fence { full: true })),
        block: Graph::ENTRY,
        time: 0,
        distance: 0,
        homes: Homes::new(),
        pinned: 0,
        reserved: 0,
        hints: Hints::new(graph, &order),
        slots: Slots::new(graph.insts.len()),
        edges: std::iter::repeat_with(Vec::new).take(graph.blocks.len()).collect(),
        headers: FxHashMap::default(),
        landing_pad: None,
        exits: Vec::new(),
        tables: Tables { checks_sessions: graph.checks_sessions, ..Tables::default() },
        frame_entries: vec![None; graph.states.len()],
    };
    let [prologue, body] = [(); 2].map(|()| lowering.code.label(1.0));
    lowering.code.begin(body);
    order.into_iter().for_each(|block| lowering.lower_block(block));

    let Lowering { mut code, slots, exits, tables, .. } = lowering;
    let frame_bytes = (8 * slots.count() as u32).next_multiple_of(16);
    if frame_bytes > MAX_FRAME_BYTES || !code.has_frame && (frame_bytes > 0 || code.has_calls) {
        return Err(Error::FrameTooLarge);
    }
    code.begin(prologue);
    code.prologue(entry, frame_bytes);
    code.end(Ending::Jump(body));
    for (label, safepoint) in exits {
        code.begin(label);
        code.deoptimize(safepoint);
        code.end(Ending::Stop);
    }
    let mut finished = Code { tables, ..Code::default() };
    code.into_buffer()?.finish(prologue, &mut finished);
    Ok(finished)
}

impl Lowering<'_> {
    pub fn is_folded(&self, value: Value) -> bool {
        self.liveness.folded.contains(value.index())
    }

    fn lower_block(&mut self, id: BlockId) {
        let block = &self.graph[id];
        self.liveness.scan(id);
        (self.block, self.distance) = (id, 0);
        if id == Graph::ENTRY {
            self.receive_parameters()
        } else {
            self.enter(id)
        }
        for (index, &value) in block.insts.iter().enumerate() {
            (self.time, self.pinned) = (2 * index as u32, 0);
            if block.exit == Exit::Invoke && index + 1 == block.insts.len() {
                self.landing_pad = Some(self.code.label(self.graph[block.succs[1]].frequency));
            }
            if !self.is_folded(value) {
                self.instruction(value);
            }
            self.pass(self.time + 1);
            if self.liveness.next_use(value) == DEAD {
                self.homes.forget(value);
            }
            self.distance += if self.graph[value].op.is_call() { CALL } else { 1 };
        }
        (self.time, self.pinned) = (2 * block.insts.len() as u32, 0);
        self.leave(id);
    }

    fn instruction(&mut self, value: Value) {
        let (inst, args) = (self.graph[value], self.graph.args(value));
        match inst.op {
            Op::Unary(op) => self.unary(value, op, args[0]),
            Op::Binary(op) if self.graph[args[0]].ty.is_float() => self.float_binary(value, op, args[0], args[1]),
            Op::Binary(op) => self.binary(value, op, args[0], args[1]),
            Op::FusedMultiplyAdd => self.fused_multiply_add(value, args),
            Op::Select(test) => self.select(value, test, args),
            Op::Load(access) => self.load(value, access),
            Op::Store { access, barrier } => self.store(access, barrier, args),
            Op::Atomic(op, access) => self.atomic(value, op, access, args),
            Op::Fence { full } => self.fence(full),
            Op::Pause => self.pause(),
            Op::New { bytes } => self.new_instance(value, bytes),
            Op::NewArray(storage) => self.new_array(value, storage),
            Op::Lanes(op, lane) => self.lanewise(value, op, lane),
            Op::Box(_) => unreachable!("escape analysis leaves no marks"),
            Op::Catch => self.take_exception(value),
            Op::Leaf(leaf) => self.call_leaf(value, leaf),
            Op::Call | Op::Service(_) => self.call(value),
            Op::Guard(test, reason) => {
                let (passes, exit) = (self.test(test, args[0], args[1]), self.exit(inst.state, reason));
                self.code.jump_if(!passes, exit);
            }
            Op::Poll => self.poll(inst.state),
            Op::Barrier { link, barrier, .. } => self.barrier(link, barrier, inst.state),
            Op::Lock => self.lock(args[0], inst.state),
            Op::Unlock => self.unlock(),
            Op::Nop | Op::KeepAlive | Op::Phi | Op::Param(_) => {}
            Op::Const(_) | Op::Symbol(_) | Op::Object(_) | Op::Thread => unreachable!("constants are in no block"),
        }
    }

    fn leave(&mut self, id: BlockId) {
        let graph = self.graph;
        let succs = &graph[id].succs;
        let mut label_of = |&succ: &BlockId| self.code.label(graph[succ].frequency);
        let labels: smallvec::SmallVec<[_; 2]> = match graph[id].exit {
            Exit::Invoke => [label_of(&succs[0])].into_iter().chain(self.landing_pad.take()).collect(),
            Exit::Jump => return self.jump(succs[0]),
            _ => succs.iter().map(label_of).collect(),
        };
        let ending = match graph[id].exit {
            Exit::Invoke | Exit::Jump => Ending::Jump(labels[0]),
            Exit::Deoptimize(state, reason) => Ending::Jump(self.exit(state, reason)),
            Exit::Branch(test, [a, b]) => Ending::Branch(self.test(test, a, b), labels[0], labels[1]),
            Exit::Unreachable => self.code.unreachable(),
            Exit::Return(value) => self.return_value(value),
            Exit::Switch(key, ref table) => {
                self.switch(key, table.iter().map(|&case| labels[usize::from(case)]).collect(), labels[0])
            }
        };
        self.code.end(ending);
        self.pass(self.time + 1);
        labels.into_iter().zip(succs).for_each(|(label, &succ)| self.add_edge(label, succ));
    }
}
