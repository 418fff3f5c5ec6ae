//! Finds the objects that need not exist.
//!
//! An object escapes unless it is used only as the base of loads and stores, as a monitor, in frame states, and by a
//! phi that takes it over. Such a phi counts as an object itself, and shares the fate of its inputs.

use rustc_hash::{FxHashMap, FxHashSet};
use siphon_layout::object::{HEADER_BYTES, array_base};
use smallvec::{SmallVec, smallvec};

use crate::passes::locks::Locks;
use crate::*;

const MAX_ELEMENTS: i64 = 8;
/// These bound the work for each block.
const MAX_FIELDS: usize = 256;
const MAX_MERGES: usize = 32;

/// The offset and storage that a load or store of a known part of its base touches.
pub fn field_of(graph: &Graph, value: Value) -> Option<(u32, Storage)> {
    let (Op::Load(access) | Op::Store { access, .. }) = graph[value].op else { return None };
    let index = match access.place {
        Place::Field | Place::FinalField => 0,
        Place::Element => graph.as_number(graph.arg(value, 1)).filter(|index| (0..MAX_ELEMENTS).contains(index))?,
        _ => return None,
    };
    Some((access.offset as u32 + ((index as u32) << access.shift), access.storage))
}

/// Objects that phis connect.
struct Family {
    shape: Virtual,
    members: SmallVec<[Value; 2]>,
    escapes: bool,
}

struct Analysis<'a> {
    graph: &'a Graph,
    families: Vec<Family>,
    family_of: FxHashMap<Value, usize>,
}

fn shape_of(graph: &Graph, value: Value) -> Option<Virtual> {
    let (length, fields) = match graph[value].op {
        Op::New { .. } => (None, SmallVec::new()),
        Op::Box(storage) => (None, smallvec![(HEADER_BYTES as u32, storage), Virtual::BOXED]),
        Op::NewArray(_) if let Some(length @ 0..=MAX_ELEMENTS) = graph.as_number(graph.arg(value, 1)) => {
            (Some(length as u32), SmallVec::new())
        }
        _ => return None,
    };
    Some(Virtual { class: graph.as_class(graph.arg(value, 0))?, length, fields })
}

/// Each object that can be replaced, with its shape.
pub fn confined_objects(
    graph: &Graph,
    locks: &Locks,
    may_replace: &mut impl FnMut(ClassId) -> bool,
) -> Vec<(Value, Virtual)> {
    let mut analysis = Analysis { graph, families: Vec::new(), family_of: FxHashMap::default() };
    let insts = || graph.blocks.iter().flat_map(|block| block.insts.iter().copied());
    for value in insts() {
        if let Some(shape) = shape_of(graph, value).filter(|shape| may_replace(shape.class)) {
            analysis.family_of.insert(value, analysis.families.len());
            analysis.families.push(Family { shape, members: smallvec![value], escapes: false });
        }
    }
    if analysis.families.is_empty() {
        return Vec::new();
    }
    analysis.join_at_phis();
    insts().for_each(|value| analysis.note_uses(value, locks));
    graph.blocks.iter().flat_map(|block| block.exit.args()).for_each(|&arg| analysis.escape(arg));
    analysis.require_takeovers();
    let (mut objects, mut fields) = (Vec::new(), 0);
    for Family { shape, members, .. } in analysis.families.into_iter().filter(|family| !family.escapes) {
        fields += members.len() * shape.fields.len();
        if fields <= MAX_FIELDS {
            objects.extend(members.into_iter().map(|member| (member, shape.clone())));
        }
    }
    objects
}

impl Analysis<'_> {
    fn escape(&mut self, value: Value) {
        if let Some(&family) = self.family_of.get(&value) {
            self.families[family].escapes = true;
        }
    }

    /// Adds each phi to the family of its inputs. [`Self::note_uses`] finds those that have other inputs too.
    fn join_at_phis(&mut self) {
        let graph = self.graph;
        let phis = graph.order().into_iter().flat_map(|block| graph.phis(block));
        let phis: Vec<_> = phis.filter(|&phi| graph[phi].ty == Type::Ref).collect();
        for &phi in &phis {
            if let Some(&family) = self.family_of.get(&graph.arg(phi, 0)) {
                self.family_of.insert(phi, family);
                self.families[family].members.push(phi);
            }
        }
        for (phi, input) in phis.into_iter().flat_map(|phi| graph.args(phi).iter().map(move |&input| (phi, input))) {
            let (Some(&ours), Some(&theirs)) = (self.family_of.get(&phi), self.family_of.get(&input)) else { continue };
            if ours != theirs && self.families[ours].shape == self.families[theirs].shape {
                let members = std::mem::take(&mut self.families[theirs].members);
                self.family_of.extend(members.iter().map(|&member| (member, ours)));
                self.families[ours].members.extend(members);
            }
        }
    }

    fn note_uses(&mut self, value: Value, locks: &Locks) {
        let (graph, mut args) = (self.graph, self.graph.args(value));
        if graph[value].op == Op::Phi {
            let own = self.family_of.get(&value);
            if args.iter().all(|input| self.family_of.get(input) == own) {
                return;
            }
            self.escape(value);
        } else if let Some(&family) = args.first().and_then(|base| self.family_of.get(base)) {
            let Family { shape, members, .. } = &mut self.families[family];
            let is_inside = |&(offset, storage): &(u32, Storage)| {
                shape
                    .length
                    .is_none_or(|length| offset < array_base(storage.shift()) as u32 + (length << storage.shift()))
            };
            // Others can lock a box that is cached.
            let is_private = members.len() == 1 && !shape.fields.contains(&Virtual::BOXED);
            let locks_alone = graph[value].op == Op::Lock && is_private && !locks.entangled.contains(&args[0]);
            if let Some(field) = field_of(graph, value).filter(is_inside).or(locks_alone.then_some(Virtual::LOCKS)) {
                if !shape.fields.contains(&field) {
                    shape.fields.push(field);
                }
                args = &args[1..];
            } else if is_folded(graph, value, shape) || locks.objects.contains_key(&value) {
                args = &[];
            }
        }
        args.iter().for_each(|&arg| self.escape(arg));
    }

    /// An object that two values stood for at once would become two objects. So each input of a phi must go to no
    /// other phi there, and be dead beyond it.
    fn require_takeovers(&mut self) {
        let graph = self.graph;
        let merged = self.families.iter().filter(|family| !family.escapes && family.members.len() > 1);
        let mut users: FxHashMap<_, _> = merged.flat_map(|family| &family.members).map(|&m| (m, Vec::new())).collect();
        if users.is_empty() {
            return;
        }
        let mut takeovers = Vec::new();
        for (id, block) in (0..).map(BlockId).zip(&graph.blocks) {
            let mut note =
                |value: Value, block: BlockId| users.get_mut(&value).into_iter().for_each(|list| list.push(block));
            let mut states = FxHashSet::from_iter([block.exit.state(), block.loop_state]);
            for &value in &block.insts {
                states.insert(graph[value].state);
                for (index, &arg) in graph.args(value).iter().enumerate() {
                    let is_phi = graph[value].op == Op::Phi;
                    note(arg, if is_phi { block.preds[index] } else { id });
                    takeovers.extend((is_phi && self.family_of.contains_key(&arg)).then_some((arg, id, index)));
                }
            }
            states.into_iter().for_each(|state| graph.visit_state(state, |value| note(value, id)));
        }
        takeovers.retain(|(input, ..)| users.contains_key(input));
        takeovers.sort_unstable();
        for (index, group) in takeovers.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let (input, mut live_in) = (group[0].0, BitSet::new(graph.blocks.len()));
            let mut work = if index < MAX_MERGES { users.remove(&input).unwrap_or_default() } else { Vec::new() };
            while let Some(block) = work.pop() {
                if block != graph[input].block && live_in.insert(block.index()) {
                    work.extend(&graph[block].preds);
                }
            }
            let is_shared = group.windows(2).any(|pair| pair[0] == pair[1]);
            if index >= MAX_MERGES || is_shared || group.iter().any(|takeover| live_in.contains(takeover.1.index())) {
                self.escape(input);
            }
        }
    }
}

/// Whether an instruction on a new object has a known outcome. The parser leaves such only where it could not see
/// which object it had.
fn is_folded(graph: &Graph, value: Value, shape: &Virtual) -> bool {
    match graph[value].op {
        Op::Load(Access::CLASS) => true,
        Op::Load(Access::LENGTH) => shape.length.is_some(),
        Op::Guard(Test { relation: Relation::Eq, holds: false }, _) => graph.as_number(graph.arg(value, 1)).is_some(),
        _ => false,
    }
}
