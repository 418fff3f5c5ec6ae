//! Where each value is still needed, and how far away its next use is. After Braun and Hack, "Register Spilling and
//! Live-Range Splitting for SSA-Form Programs".

use siphon_optimizer::{BitSet, BlockId, Exit, Graph, Op, StateId, Value};

/// A distance counts instructions. A call adds this, since no register survives it.
pub const CALL: u32 = 10_000;
/// What a branch adds that is never taken. Likelier ones add less.
const UNLIKELY: f32 = 400.0;
/// The distance of a value that only frame states need.
const FAR: u32 = 1 << 30;
pub const DEAD: u32 = u32::MAX;

type Distances = Vec<(Value, u32)>;

/// What becomes of a value once an instruction has used it.
#[derive(Clone, Copy)]
pub struct Use {
    /// The instruction's position in its block, doubled. One more for the uses of its frame state, which end later.
    pub time: u32,
    pub value: Value,
    pub next: u32,
}

pub struct Liveness<'a> {
    graph: &'a Graph,
    pub folded: BitSet,
    /// With the block's own phis.
    live_in: Vec<Distances>,
    lengths: Vec<u32>,
    /// The first and last instruction, counted through the whole order, at which each value is live.
    extents: Vec<(u32, u32)>,
    /// Each value's next use, counted from the start of the current block.
    next_uses: Vec<u32>,
    /// The values whose next use may not be [`DEAD`].
    touched: Vec<Value>,
    /// The uses in the rest of the current block, last first.
    pub uses: Vec<Use>,
}

/// Each phi of the block that `block` jumps to, with the operand it takes from there.
pub fn phi_inputs(graph: &Graph, block: BlockId) -> impl Iterator<Item = (Value, Value)> {
    graph[block].succs.first().into_iter().flat_map(move |&succ| {
        let edge = graph[succ].preds.iter().position(|&pred| pred == block).expect("edges are listed at both ends");
        graph.phis(succ).map(move |phi| (phi, graph.arg(phi, edge)))
    })
}

/// Calls `visit` with each of `args`, or with its own operands if it is folded.
pub fn visit_operands(graph: &Graph, folded: &BitSet, args: &[Value], visit: &mut impl FnMut(Value)) {
    for &arg in args.iter().filter(|arg| arg.is_some()) {
        if folded.contains(arg.index()) { visit_operands(graph, folded, graph.args(arg), visit) } else { visit(arg) }
    }
}

fn length_of(op: Op) -> u32 {
    if op.is_call() { CALL } else { 1 }
}

impl<'a> Liveness<'a> {
    pub fn new(graph: &'a Graph, order: &[BlockId], folded: BitSet) -> Liveness<'a> {
        let (values, blocks) = (graph.insts.len(), graph.blocks.len());
        let length = |block: &siphon_optimizer::Block| block.insts.iter().map(|&v| length_of(graph[v].op)).sum::<u32>();
        let mut liveness = Liveness {
            graph,
            folded,
            live_in: vec![Vec::new(); blocks],
            lengths: graph.blocks.iter().map(length).collect(),
            extents: vec![(u32::MAX, 0); values],
            next_uses: vec![DEAD; values],
            touched: Vec::new(),
            uses: Vec::new(),
        };
        let mut end = order.iter().map(|&block| graph[block].insts.len() as u32 + 1).sum::<u32>();
        let mut starts = vec![0; blocks];
        for &block in order.iter().rev() {
            end -= graph[block].insts.len() as u32 + 1;
            starts[block.index()] = end;
            liveness.scan(block);
            liveness.note_live_in(block);
            for Use { time, value, .. } in &liveness.uses {
                let last = &mut liveness.extents[value.index()].1;
                *last = (*last).max(end + time / 2);
            }
        }
        let mut grew = order.iter().any(|&block| graph.is_loop_header(block));
        while std::mem::take(&mut grew) {
            for &block in order.iter().rev() {
                liveness.start_at_end(block);
                let known = std::mem::take(&mut liveness.live_in[block.index()]);
                known.iter().for_each(|&(value, distance)| _ = liveness.need(value, distance));
                liveness.note_live_in(block);
                grew |= liveness.live_in[block.index()].len() > known.len();
            }
        }
        for &block in order {
            let (start, end) = (starts[block.index()], starts[block.index()] + graph[block].insts.len() as u32);
            let mut cover = |value: Value, at: u32| {
                let (first, last) = &mut liveness.extents[value.index()];
                (*first, *last) = ((*first).min(at), (*last).max(at));
            };
            graph[block].insts.iter().zip(start..).for_each(|(&value, at)| cover(value, at));
            // A phi's slot is written at the end of each predecessor.
            phi_inputs(graph, block).for_each(|(_, input)| cover(input, end));
            let live_out = graph[block].succs.iter().flat_map(|succ| &liveness.live_in[succ.index()]);
            live_out.for_each(|&(value, _)| cover(value, end));
        }
        liveness
    }

    /// Notes a use at `distance`, and returns the next one after that.
    fn need(&mut self, value: Value, distance: u32) -> u32 {
        let next = self.next_uses[value.index()];
        if next == DEAD {
            self.touched.push(value);
        }
        self.next_uses[value.index()] = next.min(distance).min(FAR);
        next
    }

    fn start_at_end(&mut self, block: BlockId) {
        let graph = self.graph;
        self.touched.drain(..).for_each(|value| self.next_uses[value.index()] = DEAD);
        for &succ in &graph[block].succs {
            let share = (graph[succ].frequency / graph[block].frequency.max(f32::MIN_POSITIVE)).min(1.0);
            let ahead = self.lengths[block.index()] + 1 + (UNLIKELY * (1.0 - share).powi(4)) as u32;
            let edge = graph[succ].preds.iter().position(|&pred| pred == block).expect("edges are listed at both ends");
            for at in 0..self.live_in[succ.index()].len() {
                let (mut value, distance) = self.live_in[succ.index()][at];
                if graph[value].block == succ && graph[value].op == Op::Phi {
                    value = graph.arg(value, edge);
                }
                if !graph[value].op.is_constant() {
                    self.need(value, distance + ahead);
                }
            }
        }
    }

    fn note_live_in(&mut self, block: BlockId) {
        let graph = self.graph;
        let arrives = |&&value: &&Value| match graph[value].op {
            Op::Phi => true,
            op => graph[value].block != block && !op.is_constant(),
        };
        let live_in = &mut self.live_in[block.index()];
        live_in.reserve_exact(self.touched.len());
        live_in.extend(self.touched.iter().filter(arrives).map(|&value| (value, self.next_uses[value.index()])));
    }

    /// Makes `block` the current one, with the next uses as they are at its start.
    pub fn scan(&mut self, id: BlockId) {
        let (graph, folded) = (self.graph, std::mem::take(&mut self.folded));
        let block = &graph[id];
        self.start_at_end(id);
        self.uses.clear();
        let (mut walked, mut distance) = (StateId::NONE, self.lengths[id.index()]);
        let mut user = |args: &[Value], state: StateId, index: usize, length: u32| {
            let time = 2 * index as u32;
            distance -= length;
            // A state that several instructions share in a row keeps its values alive until the last of them.
            if state.is_some() && std::mem::replace(&mut walked, state) != state {
                graph.visit_state(state, |value| {
                    if !graph[value].op.is_constant() && self.need(value, FAR) == DEAD {
                        self.uses.push(Use { time: time + 1, value, next: DEAD });
                    }
                });
            }
            visit_operands(graph, &folded, args, &mut |value| {
                let next = self.need(value, distance);
                if next != distance {
                    self.uses.push(Use { time, value, next });
                }
            });
        };
        if block.exit != Exit::Jump {
            user(block.exit.args(), block.exit.state(), block.insts.len(), 0);
        }
        for (index, &value) in block.insts.iter().enumerate().rev().take_while(|&(_, &v)| graph[v].op != Op::Phi) {
            let args = if folded.contains(value.index()) { &[] } else { graph.args(value) };
            user(args, graph[value].state, index, length_of(graph[value].op));
        }
        self.folded = folded;
    }

    /// Takes the next use that ends no later than `time`.
    pub fn pass(&mut self, time: u32) -> Option<Use> {
        let passed = self.uses.pop_if(|next| next.time <= time)?;
        self.next_uses[passed.value.index()] = passed.next;
        Some(passed)
    }

    pub fn next_use(&self, value: Value) -> u32 {
        self.next_uses[value.index()]
    }

    pub fn live_in(&self, block: BlockId) -> &[(Value, u32)] {
        &self.live_in[block.index()]
    }

    pub fn extent(&self, value: Value) -> (u32, u32) {
        self.extents[value.index()]
    }
}
