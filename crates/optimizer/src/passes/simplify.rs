//! Removes redundant phis, dead code and needless card marks.

use super::Replacements;
use crate::*;

pub fn simplify(graph: &mut Graph) {
    remove_redundant_phis(graph);
    remove_dead_code(graph);
    remove_barriers(graph);
}

fn remove_redundant_phis(graph: &mut Graph) {
    let phis: Vec<_> = (0..graph.blocks.len() as u32).flat_map(|block| graph.phis(BlockId(block))).collect();
    let (mut replacements, mut changed, mut any) = (Replacements::new(graph), true, false);
    while std::mem::take(&mut changed) {
        for &phi in &phis {
            let mut inputs =
                graph.args(phi).iter().map(|&input| replacements.resolve(input)).filter(|&input| input != phi);
            let only = inputs.next().filter(|&first| inputs.all(|input| input == first));
            if let Some(only) = only.filter(|_| replacements.resolve(phi) == phi) {
                replacements.add(phi, only);
                (changed, any) = (true, true);
            }
        }
    }
    if any {
        replacements.apply(graph);
    }
}

fn remove_dead_code(graph: &mut Graph) {
    let (mut live, mut live_states) = (BitSet::new(graph.insts.len()), BitSet::new(graph.states.len()));
    let (mut values, mut states) = (Vec::<Value>::new(), Vec::new());
    for block in &graph.blocks {
        values.extend(block.insts.iter().filter(|&&value| !graph[value].op.is_removable()));
        values.extend(block.exit.args());
        states.extend([block.exit.state(), block.loop_state]);
    }
    while !values.is_empty() || !states.is_empty() {
        while let Some(value) = values.pop() {
            if value.is_some() && graph[value].op != Op::Nop && live.insert(value.index()) {
                values.extend(graph.args(value));
                states.push(graph[value].state);
            }
        }
        while let Some(state) = states.pop() {
            if state.is_some() && live_states.insert(state.index()) {
                values.extend(graph[graph[state].slots].iter().chain(&graph[graph[state].objects]));
                states.push(graph[state].caller);
            }
        }
    }
    for block in &mut graph.blocks {
        block.insts.retain(|value| live.contains(value.index()));
    }
}

/// Until the next safepoint a new instance is in the nursery, or else its cards were marked when it was allocated.
fn remove_barriers(graph: &mut Graph) {
    for block in 0..graph.blocks.len() {
        let mut newest = Value::NONE;
        for index in 0..graph.blocks[block].insts.len() {
            let value = graph.blocks[block].insts[index];
            let base = graph.args(value).first().copied();
            match &mut graph[value].op {
                Op::New { .. } => newest = value,
                Op::Store { barrier, .. } if base == Some(newest) => *barrier = false,
                op if op.is_safepoint() => newest = Value::NONE,
                _ => {}
            }
        }
    }
}
