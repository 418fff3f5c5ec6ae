//! Keeps in registers what a loop hands from one iteration to the next.

use super::Replacements;
use super::counted::ADD;
use super::loops::Loop;
use crate::*;

/// Bounds the comparisons of one store with another.
const MAX_STORES: usize = 32;

/// Where each iteration stores to one field, as a scanner does to its position, the next need not load it.
///
/// The loop must have nothing that clobbers memory. `is_safe` tells whether a base may be read before the loop.
pub(super) fn carry_fields(current: &mut Loop<'_>, is_safe: impl Fn(Value) -> bool) {
    let graph = &*current.graph;
    let insts: Vec<_> = current.blocks.iter().flat_map(|&block| graph[block].insts.iter().copied()).collect();
    let access_of =
        |graph: &Graph, value: Value| if let Op::Store { access, .. } = graph[value].op { Some(access) } else { None };
    let stores: Vec<_> =
        (0..).zip(&insts).filter_map(|(at, &value)| Some((at, value, access_of(graph, value)?))).collect();
    let mut replacements = None;
    for &(position, store, access) in stores.iter().filter(|_| stores.len() <= MAX_STORES) {
        let (graph, header, preheader) = (&*current.graph, current.header, current.preheader());
        let (base, stored) = (graph.arg(store, 0), graph.arg(store, 2));
        let is_alone = stores.iter().all(|other| other.1 == store || !other.2.may_alias(access));
        let is_whole = matches!(access.place, Place::Field | Place::Variable) && access.storage.shift() >= 2;
        if !(is_alone
            && is_whole
            && current.is_invariant(base)
            && is_safe(base)
            && current.runs_every_iteration(graph[store].block))
        {
            continue;
        }
        let reads = |&&value: &&Value| graph[value].op == Op::Load(access) && graph.arg(value, 0) == base;
        let loads: Vec<_> = insts[..position].iter().filter(reads).copied().collect();
        if !loads.is_empty() {
            let (graph, ty) = (&mut *current.graph, access.storage.ty());
            let first = graph.append(preheader, Op::Load(access), ty, &[base, Value::NONE], StateId::NONE);
            let phi = graph.create(header, Op::Phi, ty, &[first, stored], StateId::NONE);
            graph[header].insts.insert(0, phi);
            let replacements = replacements.get_or_insert_with(|| Replacements::new(graph));
            for load in loads {
                replacements.add(load, phi);
                graph[load].op = Op::Nop;
            }
        }
    }
    if let Some(replacements) = replacements {
        replacements.apply(current.graph);
    }
}

/// Steps a counter only once its old value has been used, as in `a[i++]`, so that both fit in one register.
pub(super) fn step_late(current: &mut Loop<'_>) {
    let latch = current.graph[current.header].preds[1];
    for phi in current.graph.phis(current.header).collect::<Vec<_>>() {
        let (counts, graph) = (current.step_of(phi).is_some(), &mut *current.graph);
        let next = graph.arg(phi, 1);
        let is_used_later = |used: Value| {
            let mut later = graph[latch].insts.iter().skip_while(|&&value| value != next).skip(1);
            later.any(|&value| graph.args(value).contains(&used))
        };
        if counts && is_used_later(phi) && !is_used_later(next) {
            let (late, args) =
                (graph.append(latch, ADD, Type::Int, &[phi, graph.arg(next, 1)], StateId::NONE), graph[phi].args);
            graph[args][1] = late;
        }
    }
}
