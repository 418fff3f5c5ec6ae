//! Vectorises counted loops over primitive arrays: maps, fills, reductions, polynomial hashes and searches.

mod plan;

use smallvec::SmallVec;

use super::counted::{ADD, CountedLoop};
use super::loops::Loop;
use super::strips::{Lead, Renaming, Values};
use crate::*;
use plan::{Plan, Reduction, Step};

/// A loop whose profile has fewer iterations than this is left alone.
const MIN_TRIPS: f32 = 4.0;
const MAX_INSTS: usize = 60;
/// A loop of up to this many steps, that has enough iterations, first runs [`COPIES`] vectors at a time.
const MAX_COPIED_STEPS: usize = 14;
const COPIES: usize = 4;
const SAME: Test = Test { relation: Relation::Eq, holds: true };

/// Returns whether it did.
pub(super) fn vectorize(original: &mut Loop<'_>, counted: &CountedLoop, vector_bytes: u32) -> bool {
    let size: usize = original.blocks.iter().map(|&block| original.graph[block].insts.len()).sum();
    if vector_bytes == 0 || counted.step != 1 || size > MAX_INSTS || original.trips() < MIN_TRIPS {
        return false;
    }
    let lanes_of = |bits: u32| i64::from(8 * vector_bytes / bits);
    let plan = [8, 16, 32, 64].into_iter().find_map(|bits| Plan::new(original, counted, bits, lanes_of(bits)));
    let Some(plan) = plan else { return false };
    let lanes = lanes_of(plan.bits);
    let is_long = plan.steps.len() <= MAX_COPIED_STEPS && original.trips() >= (2 * COPIES) as f32 * lanes as f32;
    let mut lead = Lead::new(original, counted);
    for &arrays in &plan.distinct {
        lead.give_up_unless(!SAME, arrays);
    }
    for copies in is_long.then_some(COPIES).into_iter().chain([1]) {
        lead.stage(copies as i64 * lanes, |lead, stop| Strip { plan: &plan, lanes, copies }.build(lead, stop));
    }
    if plan.is_repeatable && counted.is_bounded() {
        lead.overlap(lanes, |lead| {
            let strip = Strip { plan: &plan, lanes, copies: 1 };
            let (mut vectors, start) = (strip.splats(lead), lead.values.clone());
            strip.run_steps(lead, &mut lead.renaming(), &mut vectors, 0);
            strip.advance(lead, &start, 1);
            lanewise(lead, Lanewise::Finish, Storage::I8, &[]);
        });
    }
    lead.finish();
    true
}

fn lanewise(lead: &mut Lead<'_, '_>, op: Lanewise, storage: Storage, args: &[Value]) -> Value {
    let ty = match op {
        Lanewise::Store(_) | Lanewise::Finish => Type::Void,
        Lanewise::Signs => Type::Int,
        Lanewise::Reduce(_) => storage.ty(),
        _ => Type::Vector,
    };
    lead.append(Op::Lanes(op, storage), ty, args)
}

/// A copy of an index, which is made of sums of phis and invariants.
fn copy_index(lead: &mut Lead<'_, '_>, renaming: &mut Renaming, index: Value) -> Value {
    if renaming.get(index) == index && !lead.original.is_invariant(index) {
        let args = [0, 1].map(|at| copy_index(lead, renaming, lead.original.graph.arg(index, at)));
        renaming.insert(index, lead.append(lead.original.graph[index].op, Type::Int, &args));
    }
    renaming.get(index)
}

/// A loop that takes `copies` vectors of `lanes` at a time. No vector outlives it, so none meets a safepoint.
struct Strip<'a> {
    plan: &'a Plan,
    lanes: i64,
    copies: usize,
}

impl Strip<'_> {
    const MUL: Lanewise = Lanewise::Binary(Binary::Java(BinaryOp::Mul));

    fn integers(&self) -> Storage {
        if self.plan.bits == 64 { Storage::I64 } else { Storage::I32 }
    }

    /// The vector of each step that has one before the loop starts.
    fn splats(&self, lead: &mut Lead<'_, '_>) -> Vec<Value> {
        let splat = |(step, storage): &(Step, Storage)| match *step {
            Step::Splat(value) => lanewise(lead, Lanewise::Splat, *storage, &[value]),
            _ => Value::NONE,
        };
        self.plan.steps.iter().map(splat).collect()
    }

    fn build(&self, lead: &mut Lead<'_, '_>, stop: Value) {
        let mut vectors = self.splats(lead);
        let reductions = &self.plan.reductions;
        let mut totals: Values = reductions.iter().flat_map(|reduction| self.start(lead, reduction)).collect();
        let factor = |reduction: &Reduction| {
            let factor = reduction.ratio.wrapping_pow(self.lanes as u32 * self.copies as u32);
            let factor = lead.graph().number(Type::Int, factor.into());
            (reduction.ratio != 1).then(|| lanewise(lead, Lanewise::Splat, Storage::I32, &[factor]))
        };
        let factors: SmallVec<[_; 2]> = reductions.iter().map(factor).collect();
        lead.repeat(stop, &mut totals, |lead, totals| {
            let mut renaming = lead.renaming();
            let start = lead.values.clone();
            for copy in 0..self.copies {
                self.advance(lead, &start, copy);
                self.run_steps(lead, &mut renaming, &mut vectors, copy);
                for ((reduction, factor), totals) in reductions.iter().zip(&factors).zip(totals.chunks_mut(self.copies))
                {
                    let mut combine = |op, a, b| lanewise(lead, op, self.integers(), &[a, b]);
                    let scaled = factor.map_or(totals[copy], |factor| combine(Self::MUL, totals[copy], factor));
                    let terms = reduction.terms.iter().map(|&term| vectors[term]);
                    totals[copy] =
                        terms.fold(scaled, |total, term| combine(Lanewise::Binary(reduction.op), total, term));
                }
            }
            self.advance(lead, &start, self.copies);
        });
        reductions
            .iter()
            .zip(totals.chunks(self.copies))
            .for_each(|(reduction, totals)| self.end(lead, reduction, totals));
        lanewise(lead, Lanewise::Finish, Storage::I8, &[]);
    }

    /// Gives the phis that count the values that they have `copies` vectors after `start`.
    fn advance(&self, lead: &mut Lead<'_, '_>, start: &[Value], copies: usize) {
        for (index, phi) in lead.phis.clone().into_iter().enumerate() {
            if let Some(step) = lead.original.step_of(phi).filter(|_| copies > 0) {
                lead.values[index] = lead.with_number(ADD, start[index], step * self.lanes * copies as i64);
            }
        }
    }

    fn run_steps(&self, lead: &mut Lead<'_, '_>, renaming: &mut Renaming, vectors: &mut [Value], copy: usize) {
        for (at, &(ref step, storage)) in self.plan.steps.iter().enumerate() {
            match *step {
                Step::Splat(_) => {}
                Step::Compute(op, ref args) => {
                    vectors[at] = lanewise(lead, op, storage, &args.iter().map(|&arg| vectors[arg]).collect::<Values>())
                }
                Step::Access(scalar, stored) => {
                    let graph = &*lead.original.graph;
                    let (Op::Load(mut access) | Op::Store { mut access, .. }) = graph[scalar].op else { continue };
                    access.offset += ((copy as i64 * self.lanes) << access.shift) as i32;
                    let (array, index) = (graph.arg(scalar, 0), graph.arg(scalar, 1));
                    let index = copy_index(lead, renaming, index);
                    vectors[at] = match stored {
                        Some(stored) => {
                            lanewise(lead, Lanewise::Store(access), storage, &[array, index, vectors[stored]])
                        }
                        None => lanewise(lead, Lanewise::Load(access), storage, &[array, index]),
                    };
                }
                Step::Require(mask, is_set) => {
                    let signs = lanewise(lead, Lanewise::Signs, storage, &[vectors[mask]]);
                    let expected = lead.graph().number(Type::Int, -i64::from(is_set));
                    let shortcut = lead.give_up_unless(SAME, [signs, expected]);
                    lead.graph().append(shortcut, Op::Lanes(Lanewise::Finish, storage), Type::Void, &[], StateId::NONE);
                }
            }
        }
    }

    fn position(lead: &Lead<'_, '_>, reduction: &Reduction) -> usize {
        lead.phis.iter().position(|&phi| phi == reduction.phi).expect("a reduction's phi is the loop's")
    }

    /// A vector of partial results for each copy. If the result so far is scaled, it is the last lane of the last.
    fn start(&self, lead: &mut Lead<'_, '_>, reduction: &Reduction) -> Values {
        let (so_far, storage) = (lead.values[Self::position(lead, reduction)], self.integers());
        let repeats = matches!(reduction.op, Binary::Java(BinaryOp::Add | BinaryOp::Xor));
        let neutral = if repeats { lead.graph().number(storage.ty(), 0) } else { so_far };
        let mut totals: Values =
            (0..self.copies).map(|_| lanewise(lead, Lanewise::Splat, storage, &[neutral])).collect();
        if reduction.ratio != 1 {
            let all = lanewise(lead, Lanewise::Splat, storage, &[so_far]);
            let last = lanewise(lead, Lanewise::Powers { last: 1, ratio: 0 }, storage, &[]);
            totals[self.copies - 1] = lanewise(lead, Self::MUL, storage, &[all, last]);
        }
        totals
    }

    fn end(&self, lead: &mut Lead<'_, '_>, reduction: &Reduction, totals: &[Value]) {
        let (position, storage, &Reduction { op, ratio, .. }) =
            (Self::position(lead, reduction), self.integers(), reduction);
        let mut all = Value::NONE;
        for (later, mut total) in totals.iter().copied().rev().enumerate() {
            if ratio != 1 {
                let last = ratio.wrapping_pow(self.lanes as u32 * later as u32);
                let weights = lanewise(lead, Lanewise::Powers { last, ratio }, storage, &[]);
                total = lanewise(lead, Self::MUL, storage, &[total, weights]);
            }
            all = if all.is_some() { lanewise(lead, Lanewise::Binary(op), storage, &[all, total]) } else { total };
        }
        let result = lanewise(lead, Lanewise::Reduce(op), storage, &[all]);
        let so_far = lead.values[position];
        lead.values[position] =
            if ratio == 1 { lead.append(Op::Binary(op), storage.ty(), &[so_far, result]) } else { result };
    }
}
