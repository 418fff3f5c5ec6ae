//! Faster loops that run ahead of a counted loop, and leave it only its last few iterations.
//!
//! ```text
//! if a whole group of iterations remains
//!     repeat
//!         repeat, for one strip:  a group of iterations, unrolled or in vectors, with no test in between
//!         poll
//! the original loop
//! ```
//!
//! A group that is about to leave the loop by another way, and has stored nothing yet, gives up and lets the original
//! loop repeat it. So nothing after the loop needs to change.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counted::{ADD, CountedLoop, SUB};
use super::loops::Loop;
use crate::*;

/// The groups that run between two polls.
const STRIP: i64 = 1024;
pub(super) const LESS: Test = Test { relation: Relation::Lt, holds: true };

/// A value for each phi of a block.
pub(super) type Values = SmallVec<[Value; 4]>;

/// What the values of the original loop are called in a copy.
#[derive(Default)]
pub(super) struct Renaming {
    values: FxHashMap<Value, Value>,
    states: FxHashMap<StateId, StateId>,
}

impl Renaming {
    pub fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub fn insert(&mut self, value: Value, copy: Value) {
        self.values.insert(value, copy);
    }

    pub fn all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub fn state(&mut self, graph: &mut Graph, id: StateId) -> StateId {
        if let Some(known) = self.states.get(&id).copied().or((!id.is_some()).then_some(id)) {
            return known;
        }
        let state = graph[id];
        let (caller, slots, objects) =
            (self.state(graph, state.caller), self.all(&graph[state.slots]), self.all(&graph[state.objects]));
        let is_same = caller == state.caller && slots[..] == graph[state.slots] && objects[..] == graph[state.objects];
        let (slots, objects) = if is_same { return id } else { (graph.list(&slots), graph.list(&objects)) };
        let copy = graph.add_state(State { caller, slots, objects, ..state });
        self.states.insert(id, copy);
        copy
    }
}

/// Builds the code between a loop's preheader and its header.
pub(super) struct Lead<'a, 'g> {
    pub original: &'a mut Loop<'g>,
    pub counted: &'a CountedLoop,
    pub phis: Values,
    /// The unfinished block, and the values that the phis have reached there.
    pub block: BlockId,
    pub values: Values,
    /// The unfinished blocks that are to go straight to the original loop.
    shortcuts: Vec<(BlockId, Values)>,
    /// The iterations that are expected to be left, and the most in the last group.
    trips: f32,
    group: i64,
    frequency: f32,
}

impl<'a, 'g> Lead<'a, 'g> {
    pub fn new(original: &'a mut Loop<'g>, counted: &'a CountedLoop) -> Self {
        let (block, trips, graph) = (original.preheader(), original.trips(), &mut *original.graph);
        let phis: Values = graph.phis(original.header).collect();
        let (values, frequency) = (phis.iter().map(|&phi| graph.arg(phi, 0)).collect(), graph[block].frequency);
        graph[block].succs.clear();
        Lead { original, counted, phis, block, values, shortcuts: Vec::new(), trips, group: 1, frequency }
    }

    pub fn graph(&mut self) -> &mut Graph {
        self.original.graph
    }

    pub fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.original.graph.append(self.block, op, ty, args, StateId::NONE)
    }

    /// An `int` and a number under `op`.
    pub fn with_number(&mut self, op: Op, value: Value, number: i64) -> Value {
        let number = self.graph().number(Type::Int, number);
        self.append(op, Type::Int, &[value, number])
    }

    pub fn renaming(&self) -> Renaming {
        let values = self.phis.iter().copied().zip(self.values.iter().copied()).collect();
        Renaming { values, ..Renaming::default() }
    }

    fn add_block(&mut self, frequency: f32) -> BlockId {
        self.original.graph.add_block(self.block, frequency)
    }

    /// Carries on where the test passes, as it does with `probability`. Returns the block for where it fails.
    pub fn branch(&mut self, test: Test, args: [Value; 2], probability: f32) -> BlockId {
        let (from, frequency) = (self.block, self.original.graph[self.block].frequency);
        let [passes, fails] = [probability, 1.0 - probability].map(|share| self.add_block(frequency * share));
        self.graph()[from].exit = Exit::Branch(test, args);
        self.graph().add_edge(from, passes);
        self.graph().add_edge(from, fails);
        self.block = passes;
        fails
    }

    /// Unless the test passes, leaves the rest to the original loop, from [`Self::values`] on. Returns the block that
    /// does so.
    pub fn give_up_unless(&mut self, test: Test, args: [Value; 2]) -> BlockId {
        let often = 0.1 * self.frequency / self.original.graph[self.block].frequency;
        let shortcut = self.branch(test, args, 1.0 - often.min(0.1));
        self.shortcuts.push((shortcut, self.values.clone()));
        shortcut
    }

    /// Carries on where `paths` meet, and returns the phis of their values.
    pub fn merge(&mut self, mut paths: Vec<(BlockId, Values)>) -> Values {
        if let [(block, values)] = &mut paths[..] {
            self.block = *block;
            return std::mem::take(values);
        }
        self.block = self.add_block(paths.iter().map(|path| self.original.graph[path.0].frequency).sum());
        paths.iter().for_each(|path| self.original.graph.jump(path.0, self.block));
        let phi = |index: usize| {
            let inputs: Values = paths.iter().map(|path| path.1[index]).collect();
            self.append(Op::Phi, self.original.graph[inputs[0]].ty, &inputs)
        };
        (0..paths[0].1.len()).map(phi).collect()
    }

    /// Starts a loop that carries [`Self::values`] and then `extra`, and replaces them all with its phis.
    fn open_loop(&mut self, extra: &mut [Value], trips: f32) -> BlockId {
        let (graph, original) = (&mut *self.original.graph, self.original.header);
        let header = graph.add_block(self.block, graph[self.block].frequency * trips);
        graph.jump(std::mem::replace(&mut self.block, header), header);
        graph[header].loop_state = graph[original].loop_state;
        for value in self.values.iter_mut().chain(extra) {
            *value = graph.append(header, Op::Phi, graph[*value].ty, &[*value; 2], StateId::NONE);
        }
        header
    }

    fn close_loop(&mut self, header: BlockId, extra: &[Value]) {
        let graph = &mut *self.original.graph;
        for (index, &value) in self.values.iter().chain(extra).enumerate() {
            let args = graph[graph[header].insts[index]].args;
            graph[args][1] = value;
        }
        graph.jump(self.block, header);
    }

    pub fn counter(&self) -> Value {
        self.values[self.phis.iter().position(|&phi| phi == self.counted.counter).expect("the counter is a phi")]
    }

    /// Carries on if the counter has yet to reach `bound`. Returns the block for when it has.
    fn while_short_of(&mut self, bound: Value, probability: f32) -> BlockId {
        let counter = self.counter();
        self.branch(LESS, if self.counted.step > 0 { [counter, bound] } else { [bound, counter] }, probability)
    }

    /// Adds the innermost loop, which runs `group` until the counter reaches `stop`. It also carries `extra`.
    pub fn repeat(&mut self, stop: Value, extra: &mut [Value], group: impl FnOnce(&mut Self, &mut [Value])) {
        let trips = (self.trips / self.group as f32).clamp(1.5, STRIP as f32);
        let header = self.open_loop(extra, trips);
        group(self, extra);
        let exit = self.while_short_of(stop, 1.0 - trips.recip());
        self.close_loop(header, extra);
        self.block = exit;
    }

    /// Adds a stage that runs `group` iterations at a time. `strip` is to [repeat](Self::repeat) them up to its argument.
    pub fn stage(&mut self, group: i64, strip: impl FnOnce(&mut Self, Value)) {
        let CountedLoop { step, limit, .. } = *self.counted;
        let is_short = std::mem::replace(&mut self.group, group) != 1;
        // Short of `bound`, every iteration of a group passes the loop's test, and the counter does not wrap.
        let reach = (group - i64::from(step.abs() == 1)) * step;
        let (edge, inward, outward) = match step > 0 {
            true => (i32::MIN, Binary::Max, Binary::Min),
            false => (i32::MAX, Binary::Min, Binary::Max),
        };
        let clamped = self.with_number(Op::Binary(inward), limit, i64::from(edge) + reach);
        let bound = self.with_number(ADD, clamped, -reach);
        let skipped =
            (self.while_short_of(bound, if self.trips > group as f32 { 0.9 } else { 0.3 }), self.values.clone());
        if is_short {
            strip(self, bound);
        } else {
            let header = self.open_loop(&mut [], 1.0);
            // If this wraps, the strip is a single group.
            let far = self.with_number(ADD, self.counter(), STRIP * group * step);
            let stop = self.append(Op::Binary(outward), Type::Int, &[far, bound]);
            strip(self, stop);
            let done = self.while_short_of(bound, 0.01);
            let (mut renaming, graph) = (self.renaming(), &mut *self.original.graph);
            let state = renaming.state(graph, graph[header].loop_state);
            graph.append(self.block, Op::Poll, Type::Void, &[], state);
            self.close_loop(header, &[]);
            self.block = done;
        }
        self.values = self.merge(vec![(self.block, self.values.clone()), skipped]);
        self.trips = self.trips.min(group as f32 / 2.0 + 1.0);
    }

    /// If the counter rises by one and has run some groups, ends with a `group` that repeats a part of the last.
    pub fn overlap(&mut self, lanes: i64, group: impl FnOnce(&mut Self)) {
        let (first, limit) = (self.original.graph.arg(self.counted.counter, 0), self.counted.limit);
        let (counter, likelihood) = (self.counter(), if self.trips > 4.0 { 0.9 } else { 0.5 });
        let mut paths = vec![(self.branch(LESS, [first, counter], likelihood), self.values.clone())];
        let behind = self.append(SUB, Type::Int, &[limit, counter]);
        let back = self.with_number(ADD, behind, -lanes);
        for index in 0..self.phis.len() {
            let change = match self.original.step_of(self.phis[index]) {
                Some(1) => back,
                step => self.with_number(Op::Binary(Binary::Java(BinaryOp::Mul)), back, step.expect("each phi counts")),
            };
            self.values[index] = self.append(ADD, Type::Int, &[self.values[index], change]);
        }
        group(self);
        paths.insert(0, (self.block, self.values.clone()));
        self.values = self.merge(paths);
    }

    /// Goes on to the original loop, which needs no poll if it is sure to have few iterations left.
    pub fn finish(mut self) {
        let is_short = self.shortcuts.is_empty() && self.counted.is_bounded();
        let mut paths = std::mem::take(&mut self.shortcuts);
        paths.insert(0, (self.block, self.values.clone()));
        let values = self.merge(paths);
        let share = self.trips / self.original.trips_from(self.frequency);
        let Loop { graph, header, blocks, .. } = self.original;
        graph.jump(self.block, *header);
        graph[*header].preds.swap_remove(0);
        for (&phi, value) in self.phis.iter().zip(values) {
            let args = graph[phi].args;
            graph[args][0] = value;
        }
        blocks.iter().for_each(|&block| graph[block].frequency *= share);
        if is_short {
            graph.remove_poll(*header);
        }
    }
}
