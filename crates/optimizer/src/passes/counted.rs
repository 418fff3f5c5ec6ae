//! Loop predication: where an index moves in step with a counter, checks its extremes once before the loop.

use smallvec::SmallVec;

use super::loops::Loop;
use crate::*;

const ADD: Op = Op::Binary(Binary::Java(BinaryOp::Add));
const SUB: Op = Op::Binary(Binary::Java(BinaryOp::Sub));
const BELOW: Test = Test { relation: Relation::Below, holds: true };

/// A loop that adds `step` to `counter` in each iteration, for as long as it has not passed `limit`.
pub(super) struct CountedLoop {
    counter: Value,
    step: i64,
    limit: Value,
    /// What to add to `limit` for the counter's last possible value.
    slack: i64,
    /// From this block and position on, the counter has been compared with the limit.
    tested: (BlockId, usize),
}

/// A sum of `int`s, each added or subtracted, and a number, without overflow.
#[derive(Clone, Default, PartialEq)]
struct Sum {
    terms: SmallVec<[(Value, bool); 3]>,
    number: i64,
}

impl Sum {
    fn plus(mut self, graph: &Graph, value: Value, positive: bool) -> Sum {
        match (graph.as_number(value), self.terms.iter().position(|&term| term == (value, !positive))) {
            (Some(number), _) => self.number += if positive { number } else { -number },
            (_, Some(opposite)) => _ = self.terms.remove(opposite),
            _ => self.terms.push((value, positive)),
        }
        self
    }

    fn offset(self, number: i64) -> Sum {
        Sum { number: self.number + number, ..self }
    }

    fn negated(mut self) -> Sum {
        self.terms.iter_mut().for_each(|term| term.1 = !term.1);
        Sum { number: -self.number, ..self }
    }
}

impl CountedLoop {
    pub fn find(current: &Loop<'_>) -> Option<CountedLoop> {
        let graph = &*current.graph;
        let blocks = current.blocks.iter().copied().filter(|&block| current.runs_every_iteration(block));
        let mut tests = blocks.flat_map(|block| {
            let guards =
                graph[block].insts.iter().enumerate().filter_map(move |(index, &value)| match graph[value].op {
                    Op::Guard(test, _) => Some((test, [graph.arg(value, 0), graph.arg(value, 1)], (block, index + 1))),
                    _ => None,
                });
            let exit = match (&graph[block].exit, &graph[block].succs[..]) {
                (&Exit::Branch(test, args), &[yes, no]) if !current.contains(no) => Some((test, args, (yes, 0))),
                (&Exit::Branch(test, args), &[yes, no]) if !current.contains(yes) => Some((!test, args, (no, 0))),
                _ => None,
            };
            guards.chain(exit)
        });
        tests.find_map(|(test, [a, b], tested)| {
            let (counter, limit) = if current.is_invariant(b) { (a, b) } else { (b, a) };
            let is_counter = graph[counter].op == Op::Phi && graph[counter].block == current.header;
            if test.relation != Relation::Lt || graph[a].ty != Type::Int || !is_counter || !current.is_invariant(limit)
            {
                return None;
            }
            let next =
                Some(graph.arg(counter, 1)).filter(|&next| graph[next].op == ADD && graph.arg(next, 0) == counter)?;
            let step = graph.as_number(graph.arg(next, 1))?;
            let is_upper_limit = (counter == a) == test.holds;
            let slack = if test.holds { -step.signum() } else { 0 };
            (is_upper_limit == (step > 0)).then_some(CountedLoop { counter, step, limit, slack, tested })
        })
    }

    /// Whether the counter cannot wrap past its limit.
    pub fn is_bounded(&self) -> bool {
        self.step + self.slack == 0
    }

    /// `value` as the counter plus an invariant sum.
    fn offset_of(&self, current: &Loop<'_>, value: Value) -> Option<Sum> {
        let graph = &*current.graph;
        if value == self.counter {
            return Some(Sum::default());
        }
        let (op @ (ADD | SUB), &[a, b]) = (graph[value].op, graph.args(value)) else { return None };
        let (moving, fixed) = if op == ADD && current.is_invariant(a) { (b, a) } else { (a, b) };
        (current.is_invariant(fixed) && !current.is_invariant(moving)).then_some(())?;
        Some(self.offset_of(current, moving)?.plus(graph, fixed, op == ADD))
    }

    pub fn predicate(&self, current: &mut Loop<'_>) {
        let (first, last) = ((current.graph.arg(self.counter, 0), 0), (self.limit, self.slack));
        let (lowest, highest) = if self.step > 0 { (first, last) } else { (last, first) };
        let mut required = Vec::<Sum>::new();
        for block in current.blocks.clone() {
            if !current.graph.dominates(self.tested.0, block) || !current.is_usual(block) || current.is_barred(block) {
                continue;
            }
            for index in if block == self.tested.0 { self.tested.1 } else { 0 }..current.graph[block].insts.len() {
                let graph = &*current.graph;
                let guard = graph[block].insts[index];
                if let (Op::Guard(BELOW, _), &[index, length]) = (graph[guard].op, graph.args(guard))
                    && let Some(offset) = self.offset_of(current, index).filter(|_| current.is_invariant(length))
                {
                    let at = |(bound, slack)| offset.clone().offset(slack).plus(graph, bound, true);
                    required.extend([at(lowest), at(highest).negated().plus(graph, length, true).offset(-1)]);
                    current.graph[guard].op = Op::Nop;
                }
            }
        }
        if !required.is_empty() && !self.is_bounded() {
            let beyond = Sum::default().offset(self.slack + self.step).plus(current.graph, self.limit, true);
            required.push(if self.step > 0 {
                beyond.negated().offset(i32::MAX.into())
            } else {
                beyond.offset(1 << 31)
            });
        }
        for (index, sum) in required.iter().enumerate() {
            let implies =
                |(at, other): (usize, &Sum)| other.terms == sum.terms && (other.number, at) < (sum.number, index);
            if !(sum.terms.is_empty() && sum.number >= 0 || required.iter().enumerate().any(implies)) {
                require_non_negative(current, sum);
            }
        }
    }
}

fn require_non_negative(current: &mut Loop<'_>, sum: &Sum) {
    let (block, state) = (current.preheader(), current.entry_state());
    let graph = &mut *current.graph;
    let mut total = graph.number(Type::Long, sum.number);
    for &(value, positive) in &sum.terms {
        let wide = graph.append(block, Op::Unary(Unary::Convert), Type::Long, &[value], StateId::NONE);
        total = graph.append(block, if positive { ADD } else { SUB }, Type::Long, &[total, wide], StateId::NONE);
    }
    let (zero, test) = (graph.number(Type::Long, 0), Test { relation: Relation::Lt, holds: false });
    graph.append(block, Op::Guard(test, Reason::Hoisted), Type::Void, &[total, zero], state);
}
