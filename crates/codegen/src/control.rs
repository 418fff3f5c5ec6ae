//! Branches, guards, and the reconciling of homes where control flow meets.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self, BlockArg, InstBuilder};
use siphon_optimizer::{BitSet, BlockId, Exit, Op, Reason, Relation, StateId, Test, Value};
use smallvec::SmallVec;

use crate::code::{Resume, Stub};
use crate::homes::{Home, Homes};
use crate::liveness::phi_inputs;
use crate::lower::{Lowering, machine_type};

/// A block this much less frequent than its dominator goes out of line.
const COLD: f32 = 0.02;
/// The share of executions above which it is cheaper to leave a value in its slot than to reload it.
const OFTEN: f32 = 0.3;

/// An edge whose source has been lowered, all but any jump.
pub struct Edge {
    block: ir::Block,
    from: BlockId,
    homes: Homes,
    exit: Option<(StateId, Reason, ir::Block)>,
}

impl Lowering<'_> {
    /// Ends the current block. Cranelift places the second target of a branch next, so that is the `likely` one.
    pub fn branch(&mut self, condition: ir::Value, unlikely: ir::Block, likely: ir::Block) {
        self.ins().brif(condition, unlikely, &[], likely, &[]);
    }

    /// Goes to `target` if `condition` is not zero, and otherwise carries on.
    pub fn leave_if(&mut self, condition: ir::Value, target: ir::Block) {
        let next = self.new_block(self.cursor.func.layout.is_cold(self.current_block()));
        self.branch(condition, target, next);
        self.cursor.goto_bottom(next);
    }

    pub fn jump(&mut self, target: ir::Block, args: &[ir::Value]) {
        let args: SmallVec<[BlockArg; 16]> = args.iter().map(|&arg| arg.into()).collect();
        self.ins().jump(target, &args);
    }

    /// Whether a numeric test passes.
    pub fn compare(&mut self, test: Test, a: Value, b: Value) -> ir::Value {
        let (x, y) = (self.get(a), self.get(b));
        if self.graph[a].ty.is_float() {
            let code = match test.relation {
                Relation::Eq => FloatCC::Equal,
                Relation::Lt => FloatCC::LessThan,
                _ => FloatCC::LessThanOrEqual,
            };
            return self.ins().fcmp(if test.holds { code } else { code.complement() }, x, y);
        }
        let code = match test.relation {
            Relation::Eq => IntCC::Equal,
            Relation::Lt => IntCC::SignedLessThan,
            _ => IntCC::UnsignedLessThan,
        };
        self.ins().icmp(if test.holds { code } else { code.complement() }, x, y)
    }

    /// Ends the current block, going to `likely` if the test passes.
    fn test(&mut self, test: Test, args: &[Value], likely: ir::Block, unlikely: ir::Block) {
        let (yes, no) = if test.holds { (likely, unlikely) } else { (unlikely, likely) };
        match test.relation {
            Relation::Subclass(how) => {
                let (class, of) = (self.get(args[0]), self.get(args[1]));
                self.test_subclass(how, class, of, [yes, no], test.holds);
            }
            Relation::NullOrInstance(how) => {
                let (object, of) = (self.get(args[0]), self.get(args[1]));
                let is_null = self.ins().icmp_imm_u(IntCC::Equal, object, 0);
                self.leave_if(is_null, yes);
                let class = self.class_of(object);
                self.test_subclass(how, class, of, [yes, no], test.holds);
            }
            Relation::LockedLast => {
                let differs = self.differs_from_last_lock(args[0]);
                self.branch(differs, no, yes);
            }
            _ => {
                let fails = self.compare(!test, args[0], args[1]);
                self.branch(fails, unlikely, likely);
            }
        }
    }

    pub fn guard(&mut self, test: Test, args: &[Value], state: StateId, reason: Reason) {
        let shared = self.exit.filter(|exit| (exit.0, exit.1) == (state, reason)).map(|exit| exit.2);
        let exit = shared.unwrap_or_else(|| {
            let (here, homes, exit) = (self.current_block(), self.homes.clone(), self.new_block(true));
            self.cursor.goto_bottom(exit);
            self.deoptimize(state, reason);
            self.cursor.goto_bottom(here);
            self.homes = homes;
            exit
        });
        self.exit = Some((state, reason, exit));
        let next = self.new_block(false);
        self.test(test, args, next, exit);
        self.cursor.goto_bottom(next);
    }

    fn deoptimize(&mut self, state: StateId, reason: Reason) {
        let safepoint = self.prepare_exit(state, Resume::Trap(reason));
        self.call_preserving(Stub::Deoptimize, &[], safepoint);
        self.ins().trap(ir::TrapCode::unwrap_user(1));
    }

    /// Makes `block` the start of `to`, to be reached with the current homes.
    pub fn add_edge(&mut self, block: ir::Block, to: BlockId) {
        let edge = Edge { block, from: self.position.0, homes: self.homes.clone(), exit: self.exit };
        self.edges[to.index()].push(edge);
    }

    pub fn block_for(&mut self, successor: BlockId) -> ir::Block {
        let graph = self.graph;
        self.new_block(graph[successor].frequency < COLD * graph[self.position.0].frequency.min(1.0))
    }

    pub fn leave(&mut self, id: BlockId) {
        let graph = self.graph;
        let succs = &graph[id].succs;
        match graph[id].exit {
            Exit::Unreachable => drop(self.ins().trap(ir::TrapCode::unwrap_user(1))),
            Exit::Invoke => {}
            Exit::Deoptimize(state, reason) => self.deoptimize(state, reason),
            Exit::Return(value) => self.return_value(value),
            Exit::Jump => match self.headers.get(&succs[0]).cloned() {
                Some((header, homes, params)) => self.conform(id, header, &homes, &params),
                None => self.add_edge(self.current_block(), succs[0]),
            },
            Exit::Branch(test, args) => {
                let [yes, no] = [0, 1].map(|index| self.block_for(succs[index]));
                if graph[succs[0]].frequency >= graph[succs[1]].frequency {
                    self.test(test, &args, yes, no);
                } else {
                    self.test(!test, &args, no, yes);
                }
                self.add_edge(yes, succs[0]);
                self.add_edge(no, succs[1]);
            }
            Exit::Switch(value, ref table) => {
                let key = self.get(value);
                let blocks: Vec<_> = succs.iter().map(|&succ| self.block_for(succ)).collect();
                let func = &mut *self.cursor.func;
                let mut call = |index: u16| func.dfg.block_call(blocks[usize::from(index)], &[]);
                let (default, cases) = (call(0), table.iter().map(|&index| call(index)).collect::<Vec<_>>());
                let table = func.create_jump_table(ir::JumpTableData::new(default, &cases));
                self.ins().br_table(key, table);
                blocks.into_iter().zip(succs).for_each(|(block, &succ)| self.add_edge(block, succ));
            }
        }
    }

    fn resume(&mut self, edge: Edge) {
        self.cursor.goto_bottom(edge.block);
        self.is_cold = self.cursor.func.layout.is_cold(edge.block);
        (self.homes, self.exit) = (edge.homes, edge.exit);
    }

    pub fn enter(&mut self, id: BlockId) {
        let graph = self.graph;
        let mut edges = std::mem::take(&mut self.edges[id.index()]);
        if graph[id].preds.len() == 1 {
            self.resume(edges.pop().expect("a block follows its only predecessor"));
            self.homes.0.retain(|home| self.liveness.is_live_in(id, home.value));
            return;
        }
        let is_loop = edges.len() < graph[id].preds.len();
        let (mut homes, mut params) = if is_loop { self.plan_loop(id) } else { self.plan_merge(id, &edges) };
        homes.0.sort_unstable_by_key(|home| home.value);
        self.is_cold = false;
        let block = self.new_block(edges.iter().all(|edge| self.cursor.func.layout.is_cold(edge.block)) && !is_loop);
        let mut entered = homes.clone();
        entered.0.retain(|home| !params.contains(&home.value));
        for value in params.iter().copied().chain(graph.phis(id)) {
            let param = self.cursor.func.dfg.append_block_param(block, machine_type(graph[value].ty));
            let in_slot = graph[value].block != id && homes.get(value).in_slot;
            entered.0.push(Home { value, register: Some(param), in_slot });
        }
        entered.0.sort_unstable_by_key(|home| home.value);
        for edge in edges {
            let from = edge.from;
            self.resume(edge);
            self.conform(from, block, &homes, &params);
        }
        if is_loop {
            self.headers.insert(id, (block, homes, std::mem::take(&mut params)));
        }
        self.resume(Edge { block, from: id, homes: entered, exit: None });
    }

    /// Jumps from the end of `from` to `target`, which expects `homes` and takes `params` and then its phis.
    fn conform(&mut self, from: BlockId, target: ir::Block, homes: &Homes, params: &[Value]) {
        homes.0.iter().filter(|home| home.in_slot).for_each(|home| self.save(home.value));
        let inputs = params.iter().copied().chain(phi_inputs(self.graph, from).map(|(_, input)| input));
        let args: SmallVec<[_; 16]> = inputs.map(|value| self.get(value)).collect();
        self.jump(target, &args);
    }

    fn plan_merge(&self, id: BlockId, edges: &[Edge]) -> (Homes, Vec<Value>) {
        let weight = |edge: &Edge| self.graph[edge.from].frequency.max(f32::MIN_POSITIVE);
        let total: f32 = edges.iter().map(weight).sum();
        let (mut homes, mut params) = (Homes::default(), Vec::new());
        for value in self.liveness.live_in(id) {
            let first = edges[0].homes.get(value).register;
            let (mut same, mut in_slot, mut absent) = (true, true, 0.0);
            for edge in edges {
                let home = edge.homes.get(value);
                same &= home.register == first;
                in_slot &= home.in_slot;
                absent += if home.register.is_none() { weight(edge) } else { 0.0 };
            }
            if !same && absent >= OFTEN * total || !same && in_slot && absent > 0.0 && total < 1.0 {
                in_slot = true;
            } else if !same {
                params.push(value);
            }
            homes.0.push(Home { value, register: first.filter(|_| same), in_slot });
        }
        (homes, params)
    }

    /// Everything live into a loop waits in its slot, so that exits need not store it. What the loop uses is also in
    /// a register, unless calls would keep evicting it.
    fn plan_loop(&mut self, id: BlockId) -> (Homes, Vec<Value>) {
        let graph = self.graph;
        let mut used = BitSet::new(graph.insts.len());
        let mut calls = 0.0;
        let blocks = if graph.irreducible { Vec::new() } else { graph.loop_blocks(id, &self.rank) };
        for block in blocks.iter().map(|&block| &graph[block]) {
            calls += block.frequency * block.insts.iter().filter(|&&value| graph[value].op.is_call()).count() as f32;
            if block.frequency >= 0.1 * graph[id].frequency {
                let operands = block.insts.iter().filter(|&&value| graph[value].op != Op::Phi);
                for operand in operands.flat_map(|&value| graph.args(value)).chain(block.exit.args()) {
                    if operand.is_some() {
                        used.insert(operand.index());
                    }
                }
            }
        }
        let homes = self.liveness.live_in(id).map(|value| Home { value, register: None, in_slot: true });
        let homes = Homes(homes.collect());
        let keeps_registers = calls < OFTEN * graph[id].frequency;
        let params = homes.0.iter().map(|home| home.value).filter(|v| keeps_registers && used.contains(v.index()));
        let params = params.collect();
        (homes, params)
    }
}
