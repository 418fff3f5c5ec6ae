//! Escape analysis and scalar replacement.
//!
//! Pruning has already turned an object's unlikely escapes into frame states. The fields of those that have no other
//! become SSA values, and states describe them so that deoptimisation can build the objects after all. An object that
//! was stored only in a replaced object has no such use left, so the next round replaces it.

mod analysis;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Replacements;
use super::locks::Locks;
use crate::*;
use analysis::{confined_objects, field_of};

const MAX_ROUNDS: usize = 6;

/// `may_replace` tells whether the instances of a class can do without existing.
pub fn replace_objects(graph: &mut Graph, mut may_replace: impl FnMut(ClassId) -> bool) {
    for _ in 0..if graph.irreducible { 0 } else { MAX_ROUNDS } {
        let locks = Locks::of(graph);
        let objects = confined_objects(graph, &locks, &mut may_replace);
        if objects.is_empty() {
            break;
        }
        Rewriter::new(graph, locks, objects).run();
        super::simplify(graph);
    }
    keep_remaining_boxes(graph);
}

fn keep_remaining_boxes(graph: &mut Graph) {
    let insts = graph.blocks.iter().flat_map(|block| block.insts.iter().copied());
    let boxes: Vec<_> = insts.filter(|&value| matches!(graph[value].op, Op::Box(_))).collect();
    if !boxes.is_empty() {
        let mut replacements = Replacements::new(graph);
        boxes.into_iter().for_each(|value| replacements.add(value, graph.arg(value, 2)));
        replacements.apply(graph);
        super::simplify(graph);
    }
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    /// The position in `fields` of each object's first field.
    starts: FxHashMap<Value, usize>,
    /// The current value of every field, or none before its object is made.
    fields: Vec<Value>,
    locks: Locks,
    /// The replaced object whose monitor is held, once for each entry. No other is entered meanwhile.
    held: SmallVec<[Value; 2]>,
    replacements: Replacements,
    /// What each state has become. No store to an object that a state mentions comes between two uses of the state.
    described: Vec<StateId>,
}

impl<'a> Rewriter<'a> {
    fn new(graph: &'a mut Graph, locks: Locks, objects: Vec<(Value, Virtual)>) -> Self {
        let (mut starts, mut count) = (FxHashMap::default(), 0);
        for (object, shape) in objects {
            starts.insert(object, count);
            count += shape.fields.len();
            graph.virtuals.insert(object, shape);
        }
        let (replacements, described) = (Replacements::new(graph), vec![StateId::NONE; graph.states.len()]);
        Rewriter {
            graph,
            starts,
            fields: vec![Value::NONE; count],
            locks,
            held: SmallVec::new(),
            replacements,
            described,
        }
    }

    /// Each field of an object, by its position in `fields`.
    fn fields_of(&self, object: Value) -> std::ops::Range<usize> {
        self.starts[&object]..self.starts[&object] + self.graph.virtuals[&object].fields.len()
    }

    /// For each field, those that give it its value on the edges into `block`. They differ only for a phi's fields.
    fn sources(&self, block: BlockId) -> FxHashMap<usize, SmallVec<[usize; 4]>> {
        let phis = self.graph.phis(block).filter(|phi| self.starts.contains_key(phi));
        let fields = phis.flat_map(|phi| self.fields_of(phi).enumerate().map(move |field| (phi, field)));
        let inputs = |phi, index| self.graph.args(phi).iter().map(|input| self.starts[input] + index).collect();
        fields.map(|(phi, (index, field))| (field, inputs(phi, index))).collect()
    }

    fn run(mut self) {
        let mut at_end = vec![Vec::new(); self.graph.blocks.len()];
        let mut held_at_end = vec![SmallVec::new(); self.graph.blocks.len()];
        let mut loop_phis = Vec::new();
        for block in self.graph.order() {
            let (preds, is_loop) = (self.graph[block].preds.clone(), self.graph.is_loop_header(block));
            let (mut insts, sources) = (SmallVec::new(), self.sources(block));
            self.held = preds.first().map(|pred| held_at_end[pred.index()].clone()).unwrap_or_default();
            for field in (0..self.fields.len()).filter(|_| block != Graph::ENTRY) {
                let source = |edge: usize| sources.get(&field).map_or(field, |sources| sources[edge]);
                let edges = (0..preds.len()).map(|edge| if is_loop { 0 } else { edge });
                let inputs: SmallVec<[Value; 4]> =
                    edges.map(|edge| at_end[preds[edge].index()][source(edge)]).collect();
                self.fields[field] = if inputs.contains(&Value::NONE) {
                    Value::NONE
                } else if !is_loop && inputs.iter().all(|&input| input == inputs[0]) {
                    inputs[0]
                } else {
                    let phi = self.graph.create(block, Op::Phi, self.graph[inputs[0]].ty, &inputs, StateId::NONE);
                    insts.push(phi);
                    loop_phis.extend(is_loop.then(|| (phi, preds[1], source(1))));
                    phi
                };
            }
            self.graph[block].loop_state = self.describe(self.graph[block].loop_state);
            for value in std::mem::take(&mut self.graph[block].insts) {
                insts.extend(self.rewrite(value));
            }
            self.graph[block].insts = insts;
            if let Exit::Deoptimize(state, reason) = self.graph[block].exit {
                self.graph[block].exit = Exit::Deoptimize(self.describe(state), reason);
            }
            at_end[block.index()] = self.fields.clone();
            held_at_end[block.index()] = self.held.clone();
        }
        for (phi, latch, field) in loop_phis {
            let args = self.graph[phi].args;
            self.graph[args][1] = at_end[latch.index()][field];
        }
        self.replacements.apply(self.graph);
        for &object in self.starts.keys() {
            self.graph[object].op = Op::Nop;
        }
    }

    /// What takes the place of an instruction, if anything does.
    fn rewrite(&mut self, value: Value) -> Option<Value> {
        let graph = &mut *self.graph;
        if let Some(&start) = self.starts.get(&value) {
            if graph[value].op == Op::Phi {
                return None;
            }
            for (index, (_, storage)) in graph.virtuals[&value].fields.clone().into_iter().enumerate() {
                self.fields[start + index] = graph.number(storage.ty(), 0);
            }
            if let Op::Box(_) = graph[value].op {
                self.fields[start] = graph.arg(value, 1);
            }
            return None;
        }
        if graph[value].op == Op::Unlock
            && self.locks.objects.get(&value).is_some_and(|object| self.starts.contains_key(object))
        {
            self.held.pop();
            return None;
        }
        let Some((&object, &start)) = graph.args(value).first().and_then(|base| self.starts.get_key_value(base)) else {
            self.graph[value].state = self.describe(self.graph[value].state);
            return Some(value);
        };
        let field =
            field_of(graph, value).and_then(|field| graph.virtuals[&object].fields.iter().position(|&f| f == field));
        match (graph[value].op, field) {
            (Op::Load(_), Some(field)) => self.replacements.add(value, self.fields[start + field]),
            (Op::Load(access), None) => {
                let Virtual { class, length, .. } = graph.virtuals[&object];
                let known = match length.filter(|_| access == Access::LENGTH) {
                    Some(length) => graph.number(Type::Int, length.into()),
                    None => graph.symbol(Symbol::Class(class)),
                };
                self.replacements.add(value, known)
            }
            (Op::Lock, _) => self.held.push(object),
            (Op::Store { access, .. }, Some(field)) => {
                let (stored, block) = (graph.arg(value, 2), graph[value].block);
                let narrowing = match access.storage {
                    Storage::I8 => Some((Op::Unary(Unary::ToByte), Value::NONE)),
                    Storage::I16 => Some((Op::Unary(Unary::ToShort), Value::NONE)),
                    Storage::U16 => Some((Op::Binary(Binary::Java(BinaryOp::And)), graph.number(Type::Int, 0xffff))),
                    _ => None,
                };
                let narrowed =
                    narrowing.map(|(op, mask)| graph.create(block, op, Type::Int, &[stored, mask], StateId::NONE));
                self.fields[start + field] = narrowed.unwrap_or(stored);
                return narrowed;
            }
            _ => {}
        }
        None
    }

    /// A state like `id` that also describes the objects being replaced, if it mentions any.
    fn describe(&mut self, id: StateId) -> StateId {
        match self.described.get(id.index()) {
            Some(&StateId::NONE) => self.described[id.index()] = id,
            known => return known.copied().unwrap_or(id),
        }
        let graph = &mut *self.graph;
        let mut mentioned: SmallVec<[Value; 4]> = self.held.first().copied().into_iter().collect();
        graph.visit_state(id, |value| {
            if self.starts.contains_key(&value) && !mentioned.contains(&value) {
                mentioned.push(value);
            }
        });
        if !mentioned.is_empty() {
            let mut objects = graph[graph[id].objects].to_vec();
            for object in mentioned {
                objects.push(object);
                let entries = graph.number(Type::Int, self.held.iter().filter(|&&held| held == object).count() as i64);
                let fields = graph.virtuals[&object].fields.iter().zip(&self.fields[self.starts[&object]..]);
                objects.extend(fields.map(|(&field, &value)| if field == Virtual::LOCKS { entries } else { value }));
            }
            let objects = graph.list(&objects);
            self.described[id.index()] = graph.add_state(State { objects, ..graph[id] });
        }
        self.described[id.index()]
    }
}
