//! Unrolls small counted loops.

use rustc_hash::FxHashMap;

use super::counted::{ADD, CountedLoop, Ending, Sum};
use super::loops::Loop;
use super::strips::{Lead, Values};
use crate::*;

/// The fewest iterations that repay a second loop.
const MIN_TRIPS: f32 = 24.0;
/// The most instructions in a group, counting each block as one more.
const MAX_SIZE: usize = 72;

pub(super) fn unroll(original: &mut Loop<'_>, counted: &CountedLoop) {
    let Some(size) = size_of_copy(original, counted).filter(|_| original.trips() >= MIN_TRIPS) else { return };
    let Some(copies) = [4, 2].into_iter().find(|copies| copies * size <= MAX_SIZE) else { return };
    let mut lead = Lead::new(original, counted);
    lead.stage(copies as i64, |lead, stop| {
        lead.repeat(stop, &mut [], |lead, _| {
            let mut group = Group::default();
            (0..copies).for_each(|copy| copy_iteration(lead, copy as i64, &mut group));
        })
    });
    lead.finish();
}

fn size_of_copy(original: &Loop<'_>, counted: &CountedLoop) -> Option<usize> {
    let (graph, mut size, mut has_stored) = (&*original.graph, 0, false);
    for &block in &original.blocks {
        for op in graph[block].insts.iter().map(|&value| graph[value].op) {
            match op {
                Op::Phi | Op::Poll | Op::Nop => continue,
                Op::Store { .. } => has_stored = true,
                Op::Load(_) | Op::Guard(..) | Op::Unary(_) | Op::Binary(_) | Op::Select(_) | Op::FusedMultiplyAdd => {}
                _ => return None,
            }
            size += 1;
        }
        let leaves = graph[block].succs.iter().any(|&succ| !original.contains(succ));
        match graph[block].exit {
            Exit::Branch(..) if leaves && has_stored && counted.ending != Ending::Branch(block) => return None,
            Exit::Branch(..) => size += 2,
            Exit::Jump => {}
            _ => return None,
        }
    }
    Some(size)
}

/// What the copies so far know of the accesses that move with the counter and run in every iteration.
#[derive(Default)]
struct Group {
    /// The index of each in the first copy.
    first_indices: FxHashMap<Value, Value>,
    /// The array, place relative to the first copy's counter, and value of each element that has been read or written.
    elements: Vec<(Value, Access, Sum, Value)>,
}

impl Group {
    fn find(&self, array: Value, access: Access, place: &Sum) -> Option<Value> {
        let mut elements = self.elements.iter();
        elements
            .find(|known| (known.0, known.1) == (array, access) && known.2.beyond(place) == Some(0))
            .map(|known| known.3)
    }

    fn forget(&mut self, array: Value, access: Access, place: Option<&Sum>) {
        let is_apart = |other: &Sum| place.and_then(|place| other.beyond(place)).is_some_and(|distance| distance != 0);
        self.elements
            .retain(|known| !access.may_alias(known.1) || known.1 == access && known.0 == array && is_apart(&known.2));
    }
}

fn copy_iteration(lead: &mut Lead<'_, '_>, copy: i64, group: &mut Group) {
    let mut renaming = lead.renaming();
    // The copy of the end of each edge.
    let mut edges = FxHashMap::<(BlockId, BlockId), BlockId>::default();
    for block in lead.original.blocks.clone() {
        let Block { insts, exit, preds, succs, frequency, .. } = lead.graph()[block].clone();
        if block != lead.original.header {
            let graph = &*lead.original.graph;
            let inputs =
                |edge: usize| graph.phis(block).map(|phi| renaming.get(graph.arg(phi, edge))).collect::<Values>();
            let paths = preds.iter().enumerate().map(|(edge, &pred)| (edges[&(pred, block)], inputs(edge))).collect();
            insts.iter().zip(lead.merge(paths)).for_each(|(&phi, merged)| renaming.insert(phi, merged));
        }
        for value in insts {
            let Inst { mut op, ty, state, .. } = lead.graph()[value];
            if matches!(op, Op::Phi | Op::Poll | Op::Nop) || lead.counted.ending == Ending::Guard(value) {
                continue;
            }
            let mut args = renaming.all(lead.graph().args(value));
            let (stores, mut element) = (matches!(op, Op::Store { .. }), None);
            if let Op::Load(access) | Op::Store { access, .. } = &mut op {
                let place = lead.counted.offset_of(lead.original, lead.original.graph.arg(value, 1));
                let place = place.map(|place| place.offset(copy * lead.counted.step));
                if stores {
                    group.forget(args[0], *access, place.as_ref());
                } else if let Some(known) = place.as_ref().and_then(|place| group.find(args[0], *access, place)) {
                    renaming.insert(value, known);
                    continue;
                }
                if let Some(place) = place.filter(|_| lead.original.runs_every_iteration(block)) {
                    let reads_back = !access.is_raw() && (!stores || access.storage.shift() >= 2);
                    element = reads_back.then_some((*access, place));
                    // Both indices are in range, so neither has wrapped.
                    args[1] = *group.first_indices.entry(value).or_insert(args[1]);
                    access.offset += ((copy * lead.counted.step) << access.shift) as i32;
                }
            }
            let graph = &mut *lead.original.graph;
            if op == ADD
                && graph[args[0]].op == ADD
                && let [Some(a), Some(b)] = [graph.arg(args[0], 1), args[1]].map(|term| graph.as_number(term))
            {
                args = [graph.arg(args[0], 0), graph.number(ty, a.wrapping_add(b))].into_iter().collect();
            }
            let state = renaming.state(graph, state);
            let made = graph.append(lead.block, op, ty, &args, state);
            renaming.insert(value, made);
            group
                .elements
                .extend(element.map(|(access, place)| (args[0], access, place, if stores { args[2] } else { made })));
        }
        let stays = succs.iter().position(|&succ| lead.original.contains(succ)).expect("a loop's block leads back");
        if let Exit::Branch(test, args) = exit
            && lead.counted.ending != Ending::Branch(block)
        {
            let (test, args) = (if stays == 0 { test } else { !test }, args.map(|arg| renaming.get(arg)));
            if lead.original.contains(succs[1 - stays]) {
                let probability = lead.graph()[succs[0]].frequency / frequency.max(f32::MIN_POSITIVE);
                edges.insert((block, succs[1]), lead.branch(test, args, probability));
            } else {
                lead.give_up_unless(test, args);
            }
        }
        edges.insert((block, succs[stays]), lead.block);
    }
    lead.values = lead.phis.iter().map(|&phi| renaming.get(lead.original.graph.arg(phi, 1))).collect();
}
