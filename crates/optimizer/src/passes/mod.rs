//! Transformations of a finished graph.

mod carried;
mod counted;
mod escape;
mod locks;
mod loops;
mod selects;
mod simplify;
mod strips;
mod unroll;
mod vectors;

pub use escape::replace_objects;
pub use locks::coarsen_locks;
pub use loops::optimize_loops;
pub use selects::remove_branches;
pub use simplify::simplify;

use crate::{Graph, Value};

/// Values that are to give way to others.
struct Replacements(Vec<Value>);

impl Replacements {
    fn new(graph: &Graph) -> Replacements {
        Replacements(vec![Value::NONE; graph.insts.len()])
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.index()).filter(|next| next.is_some()) {
            value = next;
        }
        value
    }

    fn add(&mut self, old: Value, new: Value) {
        self.0[old.index()] = new;
    }

    fn apply(&self, graph: &mut Graph) {
        let exits = graph.blocks.iter_mut().flat_map(|block| block.exit.args_mut());
        for operand in graph.pool.iter_mut().chain(exits) {
            *operand = self.resolve(*operand);
        }
    }
}
