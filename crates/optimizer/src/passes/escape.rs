//! Escape analysis and scalar replacement.
//!
//! An object escapes unless it is used only as the base of loads and stores and in frame states. Pruning has already
//! turned its unlikely escapes into frame states. The fields of the others become SSA values, and states describe
//! them so that deoptimisation can build the objects after all. An object that was stored only in a replaced object
//! has no such use left, so the next round replaces it.

use rustc_hash::FxHashMap;
use siphon_layout::object::array_base;
use smallvec::SmallVec;

use super::Replacements;
use crate::*;

const MAX_ROUNDS: usize = 6;
const MAX_ELEMENTS: i64 = 8;
/// Bounds the work for each block.
const MAX_FIELDS: usize = 256;

/// `may_replace` tells whether the instances of a class can do without existing.
pub fn replace_objects(graph: &mut Graph, mut may_replace: impl FnMut(ClassId) -> bool) {
    for _ in 0..MAX_ROUNDS {
        let objects = if graph.irreducible { Vec::new() } else { confined_objects(graph, &mut may_replace) };
        if objects.is_empty() {
            break;
        }
        Rewriter::new(graph, objects).run();
        super::simplify(graph);
    }
}

/// The offset and storage that a load or store of a known part of its base touches.
fn field_of(graph: &Graph, value: Value) -> Option<(u32, Storage)> {
    let (Op::Load(access) | Op::Store { access, .. }) = graph[value].op else { return None };
    let index = match access.place {
        Place::Field | Place::FinalField => 0,
        Place::Element => graph.as_number(graph.arg(value, 1)).filter(|index| (0..MAX_ELEMENTS).contains(index))?,
        _ => return None,
    };
    Some((access.offset as u32 + ((index as u32) << access.shift), access.storage))
}

fn confined_objects(graph: &Graph, may_replace: &mut impl FnMut(ClassId) -> bool) -> Vec<(Value, Virtual)> {
    let mut shapes = FxHashMap::<Value, Virtual>::default();
    let insts = || graph.blocks.iter().flat_map(|block| block.insts.iter().copied());
    for value in insts() {
        let length = match graph[value].op {
            Op::New { .. } => None,
            Op::NewArray(_) if let Some(length @ 0..=MAX_ELEMENTS) = graph.as_number(graph.arg(value, 1)) => {
                Some(length as u32)
            }
            _ => continue,
        };
        if let Some(class) = graph.as_class(graph.arg(value, 0)).filter(|&class| may_replace(class)) {
            shapes.insert(value, Virtual { class, length, fields: SmallVec::new() });
        }
    }
    if shapes.is_empty() {
        return Vec::new();
    }
    for value in insts() {
        let mut args = graph.args(value);
        if let Some(shape) = args.first().and_then(|base| shapes.get_mut(base)) {
            let is_inside = |&(offset, storage): &(u32, Storage)| {
                shape
                    .length
                    .is_none_or(|length| offset < array_base(storage.shift()) as u32 + (length << storage.shift()))
            };
            if let Some(field) = field_of(graph, value).filter(is_inside) {
                if !shape.fields.contains(&field) {
                    shape.fields.push(field);
                }
                args = &args[1..];
            } else if is_folded(graph, value) {
                args = &[];
            }
        }
        for arg in args {
            shapes.remove(arg);
        }
    }
    for arg in graph.blocks.iter().flat_map(|block| block.exit.args()) {
        shapes.remove(arg);
    }
    let mut objects: Vec<_> = shapes.into_iter().collect();
    objects.sort_unstable_by_key(|object| object.0);
    let mut fields = 0;
    objects.retain(|(_, shape)| {
        fields += shape.fields.len();
        fields <= MAX_FIELDS
    });
    objects
}

/// Whether an instruction on a new object has a known outcome. The parser leaves such only where it could not see
/// which object it had.
fn is_folded(graph: &Graph, value: Value) -> bool {
    match graph[value].op {
        Op::Load(Access::CLASS) => true,
        Op::Load(Access::LENGTH) => matches!(graph[graph.arg(value, 0)].op, Op::NewArray(_)),
        Op::Guard(Test { relation: Relation::Eq, holds: false }, _) => graph.as_number(graph.arg(value, 1)).is_some(),
        _ => false,
    }
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    /// The position in `fields` of each object's first field.
    starts: FxHashMap<Value, usize>,
    /// The current value of every field, or none before its object is made.
    fields: Vec<Value>,
    replacements: Replacements,
    /// What each state has become. No store to an object that a state mentions comes between two uses of the state.
    described: Vec<StateId>,
}

impl<'a> Rewriter<'a> {
    fn new(graph: &'a mut Graph, objects: Vec<(Value, Virtual)>) -> Self {
        let (mut starts, mut count) = (FxHashMap::default(), 0);
        for (object, shape) in objects {
            starts.insert(object, count);
            count += shape.fields.len();
            graph.virtuals.insert(object, shape);
        }
        let (replacements, described) = (Replacements::new(graph), vec![StateId::NONE; graph.states.len()]);
        Rewriter { graph, starts, fields: vec![Value::NONE; count], replacements, described }
    }

    fn run(mut self) {
        let mut at_end = vec![Vec::new(); self.graph.blocks.len()];
        let mut loop_phis = Vec::new();
        for block in self.graph.order() {
            let (preds, is_loop) = (self.graph[block].preds.clone(), self.graph.is_loop_header(block));
            let mut insts = SmallVec::new();
            for field in (0..self.fields.len()).filter(|_| block != Graph::ENTRY) {
                let source = |pred: BlockId| at_end[if is_loop { preds[0] } else { pred }.index()][field];
                let inputs: SmallVec<[Value; 4]> = preds.iter().copied().map(source).collect();
                self.fields[field] = if inputs.contains(&Value::NONE) {
                    Value::NONE
                } else if !is_loop && inputs.iter().all(|&input| input == inputs[0]) {
                    inputs[0]
                } else {
                    let phi = self.graph.create(block, Op::Phi, self.graph[inputs[0]].ty, &inputs, StateId::NONE);
                    insts.push(phi);
                    loop_phis.extend(is_loop.then(|| (phi, preds[1], field)));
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
            for (index, (_, storage)) in graph.virtuals[&value].fields.clone().into_iter().enumerate() {
                self.fields[start + index] = graph.number(storage.ty(), 0);
            }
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
                self.replacements.add(value, graph.arg(object, usize::from(access == Access::LENGTH)))
            }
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
        let mut mentioned = SmallVec::<[Value; 4]>::new();
        graph.visit_state(id, |value| {
            if self.starts.contains_key(&value) && !mentioned.contains(&value) {
                mentioned.push(value);
            }
        });
        if !mentioned.is_empty() {
            let mut objects = graph[graph[id].objects].to_vec();
            for object in mentioned {
                objects.push(object);
                objects.extend(&self.fields[self.starts[&object]..][..graph.virtuals[&object].fields.len()]);
            }
            let objects = graph.list(&objects);
            self.described[id.index()] = graph.add_state(State { objects, ..graph[id] });
        }
        self.described[id.index()]
    }
}
