//! Where each value is still needed, by an instruction or by a frame state.

use siphon_optimizer::{BitSet, BlockId, Graph, Op, StateId, Value};

pub struct Liveness {
    /// Values that need a register or a slot are numbered densely, to keep the sets small.
    number: Vec<u32>,
    values: Vec<Value>,
    /// Without the block's own phis.
    live_in: Vec<BitSet>,
    /// With the operands that the block gives its successor's phis.
    live_out: Vec<BitSet>,
    /// The first and last instruction, counted through the whole order, at which each value is live.
    extent: Vec<(u32, u32)>,
}

/// Calls `visit` with each value that `block` uses, and the index of its user; the exit counts as the last.
/// Users are visited last first, so a frame state that several share in a row is walked once.
pub fn visit_uses(graph: &Graph, block: BlockId, mut visit: impl FnMut(Value, usize)) {
    let block = &graph[block];
    let mut walked = StateId::NONE;
    let mut user = |args: &[Value], state: StateId, index: usize| {
        args.iter().filter(|arg| arg.is_some()).for_each(|&arg| visit(arg, index));
        if state.is_some() && std::mem::replace(&mut walked, state) != state {
            graph.visit_state(state, |value| visit(value, index));
        }
    };
    user(block.exit.args(), block.exit.state(), block.insts.len());
    for (index, &value) in block.insts.iter().enumerate().rev().take_while(|&(_, &value)| graph[value].op != Op::Phi) {
        user(graph.args(value), graph[value].state, index);
    }
}

/// Each phi of the block that `block` jumps to, with the operand it takes from there.
pub fn phi_inputs(graph: &Graph, block: BlockId) -> impl Iterator<Item = (Value, Value)> {
    graph[block].succs.first().into_iter().flat_map(move |&succ| {
        let edge = graph[succ].preds.iter().position(|&pred| pred == block).expect("edges are listed at both ends");
        graph.phis(succ).map(move |phi| (phi, graph.arg(phi, edge)))
    })
}

impl Liveness {
    pub fn new(graph: &Graph, order: &[BlockId]) -> Liveness {
        let (mut number, mut values, mut extent) = (vec![u32::MAX; graph.insts.len()], Vec::new(), Vec::new());
        let mut starts = vec![0; graph.blocks.len()];
        let mut position = 0;
        for &block in order {
            starts[block.index()] = position;
            for &value in &graph[block].insts {
                if graph[value].ty.slots() != 0 {
                    number[value.index()] = values.len() as u32;
                    values.push(value);
                    extent.push((position, position));
                }
                position += 1;
            }
            position += 1;
        }

        let empty = vec![BitSet::new(values.len()); graph.blocks.len()];
        let (mut live_in, mut live_out, mut defined) = (empty.clone(), empty.clone(), empty);
        for &block in order {
            let at = block.index();
            visit_uses(graph, block, |value, index| {
                if let Some((_, last)) = extent.get_mut(number[value.index()] as usize) {
                    *last = (*last).max(starts[at] + index as u32);
                    live_in[at].insert(number[value.index()] as usize);
                }
            });
            let numbered = |value: Value| Some(number[value.index()]).filter(|&n| n != u32::MAX).map(|n| n as usize);
            for input in phi_inputs(graph, block).filter_map(|(_, input)| numbered(input)) {
                live_out[at].insert(input);
            }
            for own in graph[block].insts.iter().filter_map(|&value| numbered(value)) {
                defined[at].insert(own);
            }
            live_in[at].union(&live_out[at]);
            live_in[at].subtract(&defined[at]);
        }

        let has_loops = order.iter().any(|&block| graph.is_loop_header(block));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order.iter().rev() {
                let at = block.index();
                let grew = graph[block]
                    .succs
                    .iter()
                    .fold(false, |grew, succ| live_out[at].union(&live_in[succ.index()]) | grew);
                if grew {
                    live_in[at].union(&live_out[at]);
                    live_in[at].subtract(&defined[at]);
                    changed = has_loops;
                }
            }
        }

        for &block in order {
            let end = starts[block.index()] + graph[block].insts.len() as u32;
            live_out[block.index()].iter().for_each(|live| extent[live].1 = extent[live].1.max(end));
        }
        Liveness { number, values, live_in, live_out, extent }
    }

    pub fn live_in(&self, block: BlockId) -> impl Iterator<Item = Value> {
        self.live_in[block.index()].iter().map(|number| self.values[number])
    }

    pub fn is_live_in(&self, block: BlockId, value: Value) -> bool {
        self.live_in[block.index()].contains(self.number[value.index()] as usize)
    }

    pub fn is_live_out(&self, block: BlockId, value: Value) -> bool {
        self.live_out[block.index()].contains(self.number[value.index()] as usize)
    }

    pub fn extent(&self, value: Value) -> (u32, u32) {
        self.extent[self.number[value.index()] as usize]
    }
}
