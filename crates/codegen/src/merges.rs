//! Register allocation between blocks: the homes where paths meet, and the moves that bring each path into line.

use siphon_optimizer::{BlockId, Op, Type, Value};
use smallvec::SmallVec;

use crate::arch::{self, Operand, Registers};
use crate::buffer::{Ending, Label};
use crate::homes::Homes;
use crate::liveness::{CALL, DEAD, phi_inputs, visit_operands};
use crate::lower::Lowering;

/// The share of executions above which it is cheaper to leave a value in its slot than to reload it.
const OFTEN: f32 = 0.3;
const SELDOM: f32 = 0.1;
/// The registers that a loop leaves for what lives only within an iteration.
const SPARE: usize = 2;

/// An edge whose source has been lowered. Its code starts at `label`.
pub struct Edge {
    label: Label,
    from: BlockId,
    homes: Homes,
    reserved: Registers,
}

/// A value to put somewhere.
pub type Moves = SmallVec<[(Operand, Value); 16]>;

impl Lowering<'_> {
    /// Notes that `label` will be reached with the current homes, on the way to `to`.
    pub fn add_edge(&mut self, label: Label, to: BlockId) {
        let edge = Edge { label, from: self.block, homes: self.homes.clone(), reserved: self.reserved };
        self.edges[to.index()].push(edge);
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, to: BlockId) {
        if let Some((header, homes)) = self.headers.get(&to).cloned() {
            return self.conform(self.block, header, &homes);
        }
        let label = self.code.label(self.graph[self.block].frequency);
        self.code.end(Ending::Jump(label));
        self.add_edge(label, to);
    }

    pub fn enter(&mut self, id: BlockId) {
        let graph = self.graph;
        let mut edges = std::mem::take(&mut self.edges[id.index()]);
        if graph[id].preds.len() == 1 {
            let edge = edges.pop().expect("a block follows its only predecessor");
            self.code.begin(edge.label);
            (self.homes, self.reserved) = (edge.homes, edge.reserved);
            let is_dead = |value: Value| value.is_some() && self.liveness.next_use(value) == DEAD;
            self.homes.saved.retain(|value| !is_dead(*value));
            self.homes.registers.iter_mut().filter(|value| is_dead(**value)).for_each(|value| *value = Value::NONE);
            return;
        }
        edges.sort_by(|a, b| graph[b.from].frequency.total_cmp(&graph[a.from].frequency));
        self.reserved = edges[0].reserved;
        let is_loop = edges.len() < graph[id].preds.len();
        let (mut homes, wanting) = if is_loop { self.plan_loop(id, &edges[0]) } else { self.plan_merge(id, &edges) };
        self.place(&mut homes, &wanting, &edges[0]);
        let label = self.code.label(graph[id].frequency);
        for edge in edges {
            self.code.begin(edge.label);
            self.homes = edge.homes;
            self.conform(edge.from, label, &homes);
        }
        if is_loop {
            self.headers.insert(id, (label, homes.clone()));
            self.reserved = !homes.free();
        }
        self.code.begin(label);
        self.homes = homes;
    }

    /// What `value` is called at the end of `from`.
    fn source(&self, value: Value, from: BlockId) -> Value {
        let graph = self.graph;
        let (to, is_phi) = (graph[from].succs[0], graph[value].op == Op::Phi);
        match graph[to].preds.iter().position(|&pred| pred == from) {
            Some(edge) if is_phi && graph[value].block == to => graph.arg(value, edge),
            _ => value,
        }
    }

    /// Gives registers to as many of `wanting` as it can: those that they have on the `likeliest` edge if possible.
    fn place(&mut self, homes: &mut Homes, wanting: &[Value], likeliest: &Edge) {
        let mut rest = SmallVec::<[Value; 8]>::new();
        for &value in wanting {
            match likeliest.homes.register(self.source(value, likeliest.from)) {
                Some(kept) if homes.free() & kept.bit() != 0 => homes.registers[kept.index()] = value,
                _ => rest.push(value),
            }
        }
        for value in rest {
            let free = homes.free() & arch::registers_for(self.graph[value].ty);
            match self.hints.of(value).filter(|hint| free & hint.bit() != 0).or_else(|| self.free_register(free)) {
                Some(register) => homes.registers[register.index()] = value,
                None => homes.saved.push(value),
            }
        }
        homes.occupants().for_each(|(register, value)| self.hints.note(value, register));
        homes.saved.sort_unstable();
        homes.saved.dedup();
    }

    /// The values to have in their slots at a merge, and those to have in registers.
    fn plan_merge(&self, id: BlockId, edges: &[Edge]) -> (Homes, Vec<Value>) {
        let graph = self.graph;
        let weight = |edge: &Edge| graph[edge.from].frequency.max(f32::MIN_POSITIVE);
        let total: f32 = edges.iter().map(weight).sum();
        let (mut homes, mut wanting, mut phis) = (Homes::new(), Vec::new(), Vec::new());
        for &(value, distance) in self.liveness.live_in(id) {
            let (is_soon, likeliest) = (distance < CALL, &edges[0].homes);
            if graph[value].op == Op::Phi && graph[value].block == id {
                let input = self.source(value, edges[0].from);
                if is_soon || !likeliest.is_saved(input) {
                    phis.push(value)
                } else {
                    homes.saved.push(value)
                }
                continue;
            }
            let register = likeliest.register(value);
            let (mut absent, mut unsaved, mut stays) = (0.0, 0.0, true);
            for edge in edges {
                let there = register.and_then(|_| edge.homes.register(value));
                absent += if there.is_none() { weight(edge) } else { 0.0 };
                unsaved += if edge.homes.is_saved(value) { 0.0 } else { weight(edge) };
                stays &= there == register;
            }
            let is_saved = unsaved <= SELDOM * total;
            let is_worth_loading = match is_saved {
                true => is_soon && absent < OFTEN * total,
                false => is_soon || absent < OFTEN * total,
            };
            let keeps = register.is_some() && (stays || is_worth_loading);
            wanting.extend(keeps.then_some(value));
            homes.saved.extend((is_saved || !keeps).then_some(value));
        }
        wanting.append(&mut phis);
        (homes, wanting)
    }

    /// Likewise at a loop's header. What the loop uses most is in registers, unless calls would keep evicting it. If
    /// anything is likely to be evicted, all that the loop does not change is saved before it starts.
    fn plan_loop(&mut self, id: BlockId, entry: &Edge) -> (Homes, Vec<Value>) {
        let graph = self.graph;
        let blocks = if graph.irreducible { Vec::new() } else { graph.loop_blocks(id, &self.rank) };
        let mut uses = vec![0.0; graph.insts.len()];
        let (mut calls, mut evictions) = (0.0, if graph.irreducible { f32::MAX } else { 0.0 });
        for &block in &blocks {
            let (frequency, folded) = (graph[block].frequency / graph[id].frequency, &self.liveness.folded);
            let mut count = |args: &[Value]| visit_operands(graph, folded, args, &mut |v| uses[v.index()] += frequency);
            for &value in graph[block].insts.iter().filter(|&&v| graph[v].op != Op::Phi && !folded.contains(v.index()))
            {
                count(graph.args(value));
                calls += if graph[value].op.is_call() { frequency } else { 0.0 };
                evictions += if matches!(graph[value].op, Op::Leaf(_)) { frequency } else { 0.0 };
            }
            count(graph[block].exit.args());
            if self.liveness.live_in(block).len() + 2 * SPARE > arch::registers_for(Type::Int).count_ones() as usize {
                evictions = frequency.max(evictions);
            }
        }
        let is_roomy = (calls + evictions) * graph[id].frequency <= OFTEN * graph[entry.from].frequency;
        let (mut homes, mut candidates) = (Homes::new(), Vec::new());
        for &(value, distance) in self.liveness.live_in(id) {
            let (is_phi, uses) = (graph[value].op == Op::Phi && graph[value].block == id, uses[value.index()]);
            let is_wanted = match is_phi {
                true => calls < OFTEN || distance < CALL,
                false => {
                    calls < OFTEN && uses >= SELDOM.max(calls) || is_roomy && entry.homes.register(value).is_some()
                }
            };
            if is_wanted {
                candidates.push((if is_phi { 2.0 * uses + 1.0 } else { uses }, is_phi, value));
            }
            let may_be_evicted = !is_roomy && graph[value].ty != Type::Vector;
            if !is_wanted || !is_phi && (may_be_evicted || entry.homes.is_saved(value)) {
                homes.saved.push(value);
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut wanting = Vec::new();
        for class in [Type::Int, Type::Double].map(arch::registers_for) {
            let mut members = candidates.iter().filter(|c| arch::registers_for(graph[c.2].ty) == class);
            let mut kept: Vec<_> = members.by_ref().take(class.count_ones() as usize - SPARE).collect();
            homes.saved.extend(members.map(|candidate| candidate.2));
            kept.sort_by_key(|candidate| candidate.1);
            wanting.extend(kept.into_iter().map(|candidate| candidate.2));
        }
        (homes, wanting)
    }

    /// Jumps from the end of `from` to `target`, which expects `homes`.
    fn conform(&mut self, from: BlockId, target: Label, homes: &Homes) {
        let mut moves = Moves::new();
        for (phi, input) in phi_inputs(self.graph, from).filter(|&(phi, _)| homes.is_saved(phi)) {
            moves.push((self.slot_address(phi).into(), input));
        }
        let (graph, to) = (self.graph, self.graph[from].succs[0]);
        let is_phi = |value: Value| graph[value].op == Op::Phi && graph[value].block == to;
        homes.saved.iter().filter(|&&value| !is_phi(value)).for_each(|&value| self.save(value));
        moves.extend(homes.occupants().map(|(register, value)| (register.into(), self.source(value, from))));
        let plan = self.locate_sources(moves);
        self.move_at_once(plan);
        self.code.end(Ending::Jump(target));
    }

    /// Adds to each move where its value is now.
    pub fn locate_sources(&mut self, moves: Moves) -> SmallVec<[(Operand, Value, Option<Operand>); 16]> {
        let located = moves.into_iter().map(|(to, value)| (to, value, self.home(value)));
        located.filter(|&(to, _, from)| from != Some(to)).collect()
    }

    /// Makes moves as if all read their sources before any wrote.
    pub fn move_at_once(&mut self, mut moves: SmallVec<[(Operand, Value, Option<Operand>); 16]>) {
        while moves.iter().any(|pending| pending.2.is_some()) {
            let before = moves.len();
            for at in (0..before).rev() {
                if let (to, value, Some(from)) = moves[at]
                    && !moves.iter().any(|other| other.2 == Some(to))
                {
                    self.code.transfer(self.graph[value].ty, to, from);
                    moves.swap_remove(at);
                }
            }
            // If none could be made then only cycles are left, in which each place has one reader.
            let is_stuck = moves.len() == before;
            if let Some((_, value, Some(from))) = moves.iter_mut().find(|pending| is_stuck && pending.2.is_some()) {
                let ty = self.graph[*value].ty;
                let scratch = if ty == Type::Vector { arch::FLOAT_SCRATCH } else { arch::SCRATCH };
                self.code.transfer(ty, scratch, std::mem::replace(from, scratch.into()));
            }
        }
        moves.into_iter().for_each(|(to, value, _)| self.load_constant(to, value));
    }
}
