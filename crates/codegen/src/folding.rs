//! Chooses the instructions that are computed as operands of their users, and so never have a home.

use siphon_optimizer::*;

pub const ADD: Op = Op::Binary(Binary::Java(BinaryOp::Add));
pub const AND: Op = Op::Binary(Binary::Java(BinaryOp::And));
pub const SHL: Op = Op::Binary(Binary::Java(BinaryOp::Shl));

#[derive(Clone, Copy, Default)]
struct Uses {
    /// A frame state counts as many.
    all: u32,
    comparisons: u32,
}

fn count_uses(graph: &Graph, order: &[BlockId]) -> Vec<Uses> {
    let (mut uses, mut walked) = (vec![Uses::default(); graph.insts.len()], BitSet::new(graph.states.len()));
    let mut user = |args: &[Value], compares: bool, mut state: StateId| {
        for arg in args.iter().filter(|arg| arg.is_some()) {
            uses[arg.index()].all += 1;
            uses[arg.index()].comparisons += u32::from(compares);
        }
        while state.is_some() && walked.insert(state.index()) {
            let values = graph[graph[state].slots].iter().chain(&graph[graph[state].objects]);
            values.filter(|value| value.is_some()).for_each(|value| uses[value.index()].all += 2);
            state = graph[state].caller;
        }
    };
    for block in order.iter().map(|&block| &graph[block]) {
        for &value in &block.insts {
            user(graph.args(value), matches!(graph[value].op, Op::Guard(..)), graph[value].state);
        }
        user(block.exit.args(), matches!(block.exit, Exit::Branch(..)), block.exit.state());
    }
    uses
}

struct Folder<'a> {
    graph: &'a Graph,
    uses: Vec<Uses>,
    /// The stretch of straight code, without calls or stores, in which each value is made.
    stretches: Vec<u32>,
    stretch: u32,
    folded: BitSet,
}

pub fn fold(graph: &Graph, order: &[BlockId]) -> BitSet {
    let (uses, values) = (count_uses(graph, order), graph.insts.len());
    let mut folder = Folder { graph, uses, stretches: vec![0; values], stretch: 0, folded: BitSet::new(values) };
    for block in order.iter().map(|&block| &graph[block]) {
        folder.stretch += 1;
        block.insts.iter().for_each(|&value| folder.instruction(value));
        if let Exit::Branch(test, args) = &block.exit {
            folder.comparison(*test, args);
        }
    }
    folder.folded
}

impl Folder<'_> {
    /// Folds `value` into the current instruction, if nothing else needs it and it would be the same here.
    fn take(&mut self, value: Value) -> bool {
        self.uses[value.index()].all == 1
            && self.stretches[value.index()] == self.stretch
            && self.folded.insert(value.index())
    }

    fn take_load(&mut self, value: Value) -> bool {
        let is_flag = || matches!(self.graph[self.graph.arg(value, 0)].op, Op::Symbol(Symbol::Link(_)));
        value.is_some()
            && matches!(self.graph[value].op, Op::Load(access) if !access.is_raw() || is_flag())
            && self.take(value)
    }

    /// The second operand of `value`, if it is an `op` with a number.
    fn number_in(&self, op: Op, value: Value) -> Option<i64> {
        (self.graph[value].op == op).then(|| self.graph.as_number(self.graph.arg(value, 1))).flatten()
    }

    fn comparison(&mut self, test: Test, args: &[Value]) {
        if matches!(test.relation, Relation::Eq | Relation::Lt | Relation::Le | Relation::Below) {
            let is_zero_test = test.relation == Relation::Eq && self.graph.as_number(args[1]) == Some(0);
            let has_mask = self.number_in(AND, args[0]).is_some_and(|mask| i32::try_from(mask).is_ok());
            _ = is_zero_test && has_mask && self.take(args[0]) || self.take_load(args[1]) || self.take_load(args[0]);
        }
    }

    fn index(&mut self, access: Access, mut index: Value) {
        if !index.is_some() || access.place == Place::RawOrVariable {
            return;
        }
        // An `int` that gives an index when something is taken from it is itself exact as an unsigned number.
        let is_long = self.graph[index].ty == Type::Long;
        let fits = |number: i64| (-1 << 20..if is_long { 1 << 20 } else { 0 }).contains(&number);
        let may_scale = is_long && access.shift == 0;
        let is_plain = |sum: Value| may_scale || self.graph[self.graph.arg(sum, 0)].op != SHL;
        if self.number_in(ADD, index).is_some_and(fits) && is_plain(index) && self.take(index) {
            index = self.graph.arg(index, 0);
        }
        if may_scale && matches!(self.number_in(SHL, index), Some(1..=3)) {
            self.take(index);
        }
    }

    fn instruction(&mut self, value: Value) {
        let (op, args) = (self.graph[value].op, self.graph.args(value));
        match op {
            // Reading the length for each comparison is as quick as keeping it, and spares a register.
            Op::Load(Access::LENGTH) if self.uses[value.index()].all == self.uses[value.index()].comparisons => {
                self.folded.insert(value.index());
            }
            Op::Load(access) => self.index(access, args[1]),
            Op::Store { access, .. } => {
                self.index(access, args[1]);
                // A reference that is only copied need not be expanded.
                _ = access.storage == Storage::Ref && self.take_load(args[2]);
            }
            Op::Guard(test, _) | Op::Select(test) => self.comparison(test, args),
            Op::Binary(_) => {
                let is_scaled = |&&arg: &&Value| op == ADD && matches!(self.number_in(SHL, arg), Some(1..=3));
                let scaled = args.iter().find(is_scaled).copied();
                _ = scaled.is_some_and(|arg| self.take(arg)) || self.take_load(args[1]) || self.take_load(args[0]);
            }
            Op::Unary(_) => _ = self.take_load(args[0]),
            _ => {}
        }
        if !(op.is_pure() || matches!(op, Op::Load(_) | Op::Guard(..))) || matches!(op, Op::Leaf(_)) {
            self.stretch += 1;
        }
        self.stretches[value.index()] = self.stretch;
    }
}
