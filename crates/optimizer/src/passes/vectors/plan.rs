//! Restates one iteration of a loop in terms of lanes of one width, if that can be done.
//!
//! A lane that is narrower than its value holds the low bits, which is enough for most arithmetic on its way to a narrow
//! array. Whatever looks at the high bits needs a lane that holds the value exactly.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::parse::storage_range;
use crate::passes::counted::{CountedLoop, Ending, Sum};
use crate::passes::loops::Loop;
use crate::*;

/// The index of a step.
pub type Vector = usize;

pub enum Step {
    /// An invariant value in every lane.
    Splat(Value),
    /// Does what this load does, or this store of a vector.
    Access(Value, Option<Vector>),
    Compute(Lanewise, SmallVec<[Vector; 3]>),
    /// The iteration goes on only if the mask is set in every lane, or else if it is in none.
    Require(Vector, bool),
}

/// A phi that is combined with `terms` in each iteration, after being multiplied by `ratio`.
pub struct Reduction {
    pub phi: Value,
    pub op: Binary,
    pub ratio: i32,
    pub terms: SmallVec<[Vector; 2]>,
}

pub struct Plan {
    pub bits: u32,
    /// Each with the storage of its lanes.
    pub steps: Vec<(Step, Storage)>,
    pub reductions: Vec<Reduction>,
    /// Pairs of arrays that must not be the same.
    pub distinct: Vec<[Value; 2]>,
    /// Whether running an iteration again changes nothing.
    pub is_repeatable: bool,
}

struct Planner<'a, 'g> {
    original: &'a mut Loop<'g>,
    counted: &'a CountedLoop,
    plan: Plan,
    lanes: i64,
    /// The vector that holds the given number of low bits of a value.
    known: FxHashMap<(Value, u32), Vector>,
    /// Each access so far: its array, its place relative to the counter, and whether it stores.
    accesses: Vec<(Value, Access, Sum, bool)>,
}

impl Plan {
    pub fn new(original: &mut Loop<'_>, counted: &CountedLoop, bits: u32, lanes: i64) -> Option<Plan> {
        let plan = Plan { bits, steps: Vec::new(), reductions: Vec::new(), distinct: Vec::new(), is_repeatable: true };
        let mut planner = Planner { original, counted, plan, lanes, known: FxHashMap::default(), accesses: Vec::new() };
        for block in planner.original.blocks.clone() {
            planner.block(block)?;
        }
        let phis: SmallVec<[_; 4]> = planner.original.graph.phis(planner.original.header).collect();
        for phi in phis {
            if planner.original.step_of(phi).is_none() {
                planner.reduction(phi)?;
            }
        }
        // A group that gives up has only the scalar values to pass on.
        let may_give_up = planner.plan.steps.iter().any(|(step, _)| matches!(step, Step::Require(..)));
        let is_of_use = !planner.accesses.is_empty() && (!may_give_up || planner.plan.reductions.is_empty());
        is_of_use.then_some(planner.plan)
    }
}

fn bits_of(ty: Type) -> u32 {
    32 * ty.slots() as u32
}

impl Planner<'_, '_> {
    fn storage(&self, ty: Type) -> Option<Storage> {
        match (ty, self.plan.bits) {
            (Type::Int, 8) => Some(Storage::I8),
            (Type::Int, 16) => Some(Storage::I16),
            (Type::Int, 32) => Some(Storage::I32),
            (Type::Int | Type::Long, 64) => Some(Storage::I64),
            (Type::Float, 32) => Some(Storage::F32),
            (Type::Double, 64) => Some(Storage::F64),
            _ => None,
        }
    }

    fn add(&mut self, step: Step, ty: Type) -> Option<Vector> {
        self.plan.steps.push((step, self.storage(ty)?));
        Some(self.plan.steps.len() - 1)
    }

    fn compute(&mut self, op: Lanewise, ty: Type, args: &[Vector]) -> Option<Vector> {
        self.add(Step::Compute(op, args.into()), ty)
    }

    fn with_number(&mut self, op: BinaryOp, ty: Type, vector: Vector, number: i64) -> Option<Vector> {
        let number = self.original.graph.number(ty, number);
        let number = self.whole(number)?;
        self.compute(Lanewise::Binary(Binary::Java(op)), ty, &[vector, number])
    }

    fn block(&mut self, block: BlockId) -> Option<()> {
        for value in self.original.graph[block].insts.clone() {
            let args: SmallVec<[_; 4]> = self.original.graph.args(value).into();
            match self.original.graph[value].op {
                _ if self.counted.ending == Ending::Guard(value) => {}
                Op::Load(access) | Op::Store { access, .. } => self.access(value, access, &args)?,
                Op::Guard(test, _) => self.require(test, [args[0], args[1]])?,
                Op::Phi if block == self.original.header => {}
                Op::Poll | Op::Nop | Op::Unary(_) | Op::Binary(_) | Op::Select(_) | Op::FusedMultiplyAdd => {}
                _ => return None,
            }
        }
        match (&self.original.graph[block].exit, &self.original.graph[block].succs[..]) {
            (Exit::Jump, _) => Some(()),
            _ if self.counted.ending == Ending::Branch(block) => Some(()),
            (&Exit::Branch(test, args), &[_, no]) if !self.original.contains(no) => self.require(test, args),
            (&Exit::Branch(test, args), &[yes, _]) if !self.original.contains(yes) => self.require(!test, args),
            _ => None,
        }
    }

    fn require(&mut self, test: Test, args: [Value; 2]) -> Option<()> {
        (!self.accesses.iter().any(|access| access.3)).then_some(())?;
        let mask = self.compare(test.relation, args)?;
        self.add(Step::Require(mask, test.holds), Type::Int).map(drop)
    }

    fn access(&mut self, value: Value, access: Access, args: &[Value]) -> Option<()> {
        let (ty, bits, stores) = (access.storage.ty(), 8 << access.storage.shift(), args.len() == 3);
        let fits = bits == self.plan.bits || bits < self.plan.bits && !(stores && self.plan.bits == 64);
        (fits && access.shift == access.storage.shift() && self.original.is_invariant(args[0])).then_some(())?;
        let offset = self.counted.offset_of(self.original, args[1])?;
        for (array, earlier, before, stored) in &self.accesses {
            let is_alike = (earlier.shift, earlier.offset) == (access.shift, access.offset);
            // A vector makes the earlier access for later iterations too, before this one.
            let keeps_order = is_alike && offset.beyond(before).is_some_and(|ahead| ahead <= 0 || ahead >= self.lanes);
            if (stores || *stored) && earlier.may_alias(access) && !keeps_order {
                (*array != args[0]).then_some(())?;
                self.plan.distinct.push([*array, args[0]]);
            } else if (stores || *stored) && earlier.may_alias(access) {
                self.plan.is_repeatable = false;
            }
        }
        self.accesses.push((args[0], access, offset, stores));
        let mut stored = if stores { Some(self.low_bits(args[2], bits)?) } else { None };
        if let Some(wide) = stored.filter(|_| bits < self.plan.bits) {
            stored = Some(self.with_number(BinaryOp::And, ty, wide, (1 << bits) - 1)?);
        }
        let vector = self.add(Step::Access(value, stored), ty)?;
        self.known.insert((value, self.plan.bits), vector);
        Some(())
    }

    /// The bounds of an integer, as far as its own instruction tells.
    fn range(&self, value: Value) -> (i64, i64) {
        let graph = &*self.original.graph;
        let storage = match graph[value].op {
            Op::Const(number) => return (number, number),
            Op::Binary(Binary::Java(BinaryOp::And)) if let Some(mask @ 0..) = graph.as_number(graph.arg(value, 1)) => {
                return (0, mask);
            }
            Op::Load(access) => access.storage,
            Op::Unary(Unary::ToByte) => Storage::I8,
            Op::Unary(Unary::ToShort) => Storage::I16,
            _ if graph[value].ty == Type::Int => Storage::I32,
            _ => Storage::I64,
        };
        storage_range(storage)
    }

    /// A mask of the lanes in which two integers are in `relation`.
    fn compare(&mut self, relation: Relation, [a, b]: [Value; 2]) -> Option<Vector> {
        let (ty, bits) = (self.original.graph[a].ty, self.plan.bits);
        (matches!(ty, Type::Int | Type::Long) && bits <= bits_of(ty)).then_some(())?;
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        let (low, high, top) = (a_low.min(b_low), a_high.max(b_high), i64::MAX >> (64 - bits));
        let (is_signed, is_unsigned) = (low >= !top && high <= top, low >= 0 && high / 2 <= top);
        (is_signed || is_unsigned).then_some(())?;
        let (mut a, mut b) = (self.whole(a)?, self.whole(b)?);
        match relation {
            Relation::Eq => return self.compute(Lanewise::Equal, ty, &[a, b]),
            Relation::Lt if is_signed => {}
            // Flipping the signs turns the unsigned order into the signed one.
            Relation::Lt | Relation::Below => {
                (a, b) = (self.with_number(BinaryOp::Xor, ty, a, !top)?, self.with_number(BinaryOp::Xor, ty, b, !top)?)
            }
            _ => return None,
        }
        self.compute(Lanewise::Greater, ty, &[b, a])
    }

    fn whole(&mut self, value: Value) -> Option<Vector> {
        self.low_bits(value, self.plan.bits)
    }

    /// A vector whose lanes agree with `value` in their low `bits`.
    fn low_bits(&mut self, value: Value, bits: u32) -> Option<Vector> {
        let known = [bits, self.plan.bits].into_iter().find_map(|bits| self.known.get(&(value, bits)).copied());
        let vector = known.or_else(|| self.restate(value, bits))?;
        self.known.insert((value, bits), vector);
        Some(vector)
    }

    fn restate(&mut self, value: Value, bits: u32) -> Option<Vector> {
        use BinaryOp::*;
        let (graph, width) = (&*self.original.graph, self.plan.bits);
        let (Inst { op, ty, .. }, args) = (graph[value], SmallVec::<[_; 4]>::from(graph.args(value)));
        if self.original.is_invariant(value) {
            return self.add(Step::Splat(value), ty);
        }
        let number = args.get(1).filter(|arg| arg.is_some()).and_then(|&arg| graph.as_number(arg));
        let (from, is_exact) = (graph[*args.first()?].ty, width == bits_of(ty));
        let (op, needed) = match op {
            Op::Binary(Binary::Java(And)) if number.is_some_and(|mask| mask.trailing_ones() >= bits) => {
                return self.low_bits(args[0], bits);
            }
            Op::Binary(op @ Binary::Java(Add | Sub | Mul | Div)) if ty.is_float() => (Lanewise::Binary(op), width),
            Op::Unary(Unary::Sqrt) => (Lanewise::Sqrt, width),
            Op::FusedMultiplyAdd => (Lanewise::FusedMultiplyAdd, width),
            Op::Unary(Unary::Convert) if (from, ty) == (Type::Int, Type::Float) => (Lanewise::ToFloat, width),
            _ if ty.is_float() => return None,
            Op::Binary(op @ Binary::Java(Add | Sub | And | Or | Xor)) => (Lanewise::Binary(op), bits),
            Op::Binary(op @ Binary::Java(Mul)) if matches!(width, 16 | 32) => (Lanewise::Binary(op), bits),
            Op::Binary(op @ (Binary::Min | Binary::Max)) if is_exact && width == 32 => (Lanewise::Binary(op), width),
            Op::Unary(Unary::Abs) if is_exact && width == 32 => (Lanewise::Abs, width),
            Op::Binary(Binary::Java(op @ (Shl | Shr | Ushr))) => {
                (if op == Shl { width > 8 } else { is_exact && (op, width) != (Shr, 64) }).then_some(())?;
                let (distance, x) = (number? as u32 % bits_of(ty), self.whole(args[0])?);
                return self.compute(Lanewise::Shift(op, distance as u8), ty, &[x]);
            }
            Op::Unary(Unary::Neg) => {
                let x = self.low_bits(args[0], bits)?;
                let flipped = self.with_number(Xor, ty, x, -1)?;
                return self.with_number(Add, ty, flipped, 1);
            }
            Op::Unary(op @ (Unary::ToByte | Unary::ToShort)) => {
                let kept = if op == Unary::ToByte { 8 } else { 16 };
                let x = self.low_bits(args[0], bits.min(kept))?;
                if bits <= kept {
                    return Some(x);
                }
                let distance = (width < 64).then(|| (width - kept) as u8)?;
                let high = self.compute(Lanewise::Shift(Shl, distance), ty, &[x])?;
                return self.compute(Lanewise::Shift(Shr, distance), ty, &[high]);
            }
            // A load extends its value to the whole lane, and a mask keeps that so.
            Op::Unary(op @ (Unary::Convert | Unary::ZeroExtend)) if (from, ty) == (Type::Int, Type::Long) => {
                let is_extended =
                    op == Unary::Convert && matches!(graph[args[0]].op, Op::Load(_)) || self.range(args[0]).0 >= 0;
                return (is_extended && width == 64).then(|| self.whole(args[0]))?;
            }
            Op::Select(test) => {
                let mask = self.compare(test.relation, [args[0], args[1]])?;
                let (yes, no) = (self.low_bits(args[2], bits)?, self.low_bits(args[3], bits)?);
                return self.compute(Lanewise::Blend, ty, &if test.holds { [no, yes, mask] } else { [yes, no, mask] });
            }
            _ => return None,
        };
        let args = args.into_iter().filter(|arg| arg.is_some());
        let vectors = args.map(|arg| self.low_bits(arg, needed)).collect::<Option<SmallVec<[_; 3]>>>()?;
        self.compute(op, ty, &vectors)
    }

    /// Integers give the same result in any order. Floating-point values do not.
    fn reduction(&mut self, phi: Value) -> Option<()> {
        use BinaryOp::*;
        let (ty, next) = (self.original.graph[phi].ty, self.original.graph.arg(phi, 1));
        let op = match self.original.graph[next].op {
            _ if ty.is_float() || bits_of(ty) != self.plan.bits => return None,
            Op::Binary(op @ Binary::Java(Add | And | Or | Xor)) => op,
            Op::Binary(op @ (Binary::Min | Binary::Max)) if ty == Type::Int => op,
            _ => return None,
        };
        let (ratio, terms) = split(self.original.graph, phi, op, next, 4)?;
        let terms = terms.into_iter().map(|term| self.whole(term)).collect::<Option<_>>()?;
        self.plan.is_repeatable = false;
        self.plan.reductions.push(Reduction { phi, op, ratio, terms });
        Some(())
    }
}

/// `value` as `phi`, times a ratio if it is a sum of `int`s, under `op` with some terms.
fn split(graph: &Graph, phi: Value, op: Binary, value: Value, depth: u32) -> Option<(i32, SmallVec<[Value; 2]>)> {
    let may_scale = op == Binary::Java(BinaryOp::Add) && graph[phi].ty == Type::Int;
    let ratio = match (graph[value].op, graph.args(value)) {
        _ if value == phi => 1,
        (Op::Binary(Binary::Java(BinaryOp::Mul)), &[x, factor]) if x == phi && may_scale => {
            graph.as_number(factor)? as i32
        }
        (Op::Binary(inner), &[a, b]) if inner == op && depth > 0 => {
            let side = |(within, term)| split(graph, phi, op, within, depth - 1).map(|found| (found, term));
            let ((ratio, mut terms), term) = [(a, b), (b, a)].into_iter().find_map(side)?;
            terms.push(term);
            return Some((ratio, terms));
        }
        _ => return None,
    };
    Some((ratio, SmallVec::new()))
}
