//! What is known of each value in each block, and the tests that this decides.

use siphon_layout::object::MAX_ARRAY_LENGTH;

use super::*;

/// A test with its operands.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub test: Test,
    pub args: [Value; 2],
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition { test: !self.test, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Known {
    Holds(Condition),
    NonNull,
    /// The value is null or an instance of the class, or of exactly that class.
    Class(ClassId, bool),
    /// Inclusive bounds.
    Range(i64, i64),
    /// The object was allocated here, and other code may have seen it.
    Escaped,
}

/// A list for each value, newest first. An entry applies in the blocks that its own dominates.
#[derive(Default)]
pub struct Facts {
    heads: Vec<u32>,
    entries: Vec<(BlockId, Known, u32)>,
}

/// How far to look through a value's operands for its range, and how many of its facts to consider.
const RANGE_DEPTH: u32 = 3;
const MAX_FACTS: usize = 48;

fn full_range(ty: Type) -> (i64, i64) {
    if ty == Type::Int { (i32::MIN.into(), i32::MAX.into()) } else { (i64::MIN, i64::MAX) }
}

pub fn storage_range(storage: Storage) -> (i64, i64) {
    match storage {
        Storage::I8 => (i8::MIN.into(), i8::MAX.into()),
        Storage::U8 => (0, u8::MAX.into()),
        Storage::I16 => (i16::MIN.into(), i16::MAX.into()),
        Storage::U16 => (0, u16::MAX.into()),
        _ => full_range(storage.ty()),
    }
}

/// The range of a result, given those of the operands. Bounds outside the type mean that it may wrap.
fn binary_range(op: Binary, ty: Type, a: (i64, i64), b: (i64, i64)) -> Option<(i64, i64)> {
    use BinaryOp::*;
    let shift = (b.0 == b.1).then_some((b.0 & if ty == Type::Int { 31 } else { 63 }) as u32);
    match (op, shift) {
        (Binary::Java(Add), _) => a.0.checked_add(b.0).zip(a.1.checked_add(b.1)),
        (Binary::Java(Sub), _) => a.0.checked_sub(b.1).zip(a.1.checked_sub(b.0)),
        (Binary::Java(Mul), _) if a.0 >= 0 && b.0 >= 0 => a.0.checked_mul(b.0).zip(a.1.checked_mul(b.1)),
        (Binary::Java(Shl), Some(shift @ ..63)) => a.0.checked_mul(1 << shift).zip(a.1.checked_mul(1 << shift)),
        (Binary::Java(And), _) if a.0 >= 0 && b.0 >= 0 => Some((0, a.1.min(b.1))),
        (Binary::Java(And), _) if a.0 >= 0 || b.0 >= 0 => Some((0, if a.0 >= 0 { a.1 } else { b.1 })),
        (Binary::Java(Or | Xor), _) if a.0 >= 0 && b.0 >= 0 => Some((0, i64::MAX >> ((a.1 | b.1).leading_zeros() - 1))),
        (Binary::Java(Shr), Some(shift)) => Some((a.0 >> shift, a.1 >> shift)),
        (Binary::Java(Shr | Ushr), _) if a.0 >= 0 => Some((0, a.1 >> shift.unwrap_or(0))),
        (Binary::Java(Ushr), Some(shift @ 1..)) => Some((0, full_range(ty).1 >> (shift - 1))),
        (Binary::Java(Div), _) if a.0 >= 0 && b.0 > 0 => Some((0, a.1 / b.0)),
        (Binary::Java(Rem), _) if b.0 >= 0 => Some((if a.0 >= 0 { 0 } else { 1 - b.1 }, b.1 - 1)),
        (Binary::Min, _) => Some((a.0.min(b.0), a.1.min(b.1))),
        (Binary::Max, _) => Some((a.0.max(b.0), a.1.max(b.1))),
        _ => None,
    }
}

impl<P: Program> Parser<'_, P> {
    pub(super) fn record(&mut self, block: BlockId, value: Value, known: Known) {
        if self.graph[value].op.is_constant() {
            return;
        }
        let Facts { heads, entries } = &mut self.facts;
        if heads.len() <= value.index() {
            heads.resize(self.graph.insts.len(), u32::MAX);
        }
        entries.push((block, known, heads[value.index()]));
        heads[value.index()] = entries.len() as u32 - 1;
    }

    pub(super) fn known(&self, block: BlockId, value: Value) -> impl Iterator<Item = Known> {
        let entry = |index: u32| self.facts.entries.get(index as usize);
        std::iter::successors(self.facts.heads.get(value.index()).and_then(|&head| entry(head)), move |e| entry(e.2))
            .take(MAX_FACTS)
            .filter(move |entry| self.graph.dominates(entry.0, block))
            .map(|entry| entry.1)
    }

    pub(super) fn learn_class(&mut self, block: BlockId, object: Value, class: ClassId) {
        let is_exact = self.program.class(class).is_leaf;
        self.record(block, object, Known::Class(class, is_exact));
    }

    /// The object whose class `class` was read from.
    fn instance_behind(&self, class: Value) -> Option<Value> {
        (self.graph[class].op == Op::Load(Access::CLASS)).then(|| self.graph.arg(class, 0))
    }

    pub(super) fn learn(&mut self, block: BlockId, condition: Condition) {
        let Condition { test: Test { relation, holds }, args: [a, b] } = condition;
        let (number, class, instance) = (self.graph.as_number(b), self.graph.as_class(b), self.instance_behind(a));
        match (relation, holds, class, instance) {
            (Relation::LockedLast, ..) => return,
            (Relation::Eq, false, ..) if self.ty(a) == Type::Ref && number.is_some() => {
                return self.record(block, a, Known::NonNull);
            }
            (Relation::Eq, true, Some(class), Some(object)) => {
                return self.record(block, object, Known::Class(class, true));
            }
            (Relation::Subclass(_), true, Some(class), Some(object)) => return self.learn_class(block, object, class),
            (Relation::NullOrInstance(_), true, Some(class), _) => return self.learn_class(block, a, class),
            _ => {}
        }
        if matches!(self.ty(a), Type::Int | Type::Long) && class.is_none() {
            let ((a_low, a_high), (b_low, b_high)) = (self.range_at(block, a), self.range_at(block, b));
            let (for_a, for_b) = match (relation, holds) {
                (Relation::Eq, true) => ((b_low, b_high), (a_low, a_high)),
                (Relation::Eq, false) if number == Some(a_low) => ((a_low.saturating_add(1), a_high), (b_low, b_high)),
                (Relation::Lt, true) => ((a_low, b_high.saturating_sub(1)), (a_low.saturating_add(1), b_high)),
                (Relation::Lt, false) => ((b_low, a_high), (b_low, a_high)),
                (Relation::Below, true) if b_low >= 0 => ((0, b_high - 1), (a_low.max(0).saturating_add(1), b_high)),
                _ => ((a_low, a_high), (b_low, b_high)),
            };
            for (value, (low, high), old) in [(a, for_a, (a_low, a_high)), (b, for_b, (b_low, b_high))] {
                if low > old.0 || high < old.1 {
                    self.record(block, value, Known::Range(low, high));
                }
            }
        }
        self.record(block, self.subject(condition.args), Known::Holds(condition));
    }

    /// The operand whose list holds what is known of a condition.
    fn subject(&self, [a, b]: [Value; 2]) -> Value {
        if self.graph[a].op.is_constant() || !self.graph[b].op.is_constant() && b > a { b } else { a }
    }

    pub(super) fn learn_about_phi(&mut self, phi: Value) {
        let block = self.graph[phi].block;
        let inputs: SmallVec<[_; 4]> =
            self.graph[block].preds.iter().copied().zip(self.graph.args(phi).iter().copied()).collect();
        match self.ty(phi) {
            Type::Int | Type::Long => {
                let ranges = inputs.iter().map(|&(pred, input)| self.range_at(pred, input));
                let (low, high) = ranges.fold((i64::MAX, i64::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
                if (low, high) != full_range(self.ty(phi)) {
                    self.record(block, phi, Known::Range(low, high));
                }
            }
            Type::Ref => {
                if inputs.iter().all(|&(pred, input)| self.is_non_null(pred, input)) {
                    self.record(block, phi, Known::NonNull);
                }
                let mut common: Option<(ClassId, bool)> = None;
                for (pred, input) in inputs {
                    if self.graph.as_number(input).is_none() {
                        let Some(&(class, is_exact)) = self.classes_at(pred, input).first() else { return };
                        if common.is_some_and(|common| common.0 != class) {
                            return;
                        }
                        common = Some((class, is_exact && common.is_none_or(|common| common.1)));
                    }
                }
                if let Some((class, is_exact)) = common {
                    self.record(block, phi, Known::Class(class, is_exact));
                }
            }
            _ => {}
        }
    }

    pub(super) fn is_allocation(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::New { .. } | Op::NewArray(_))
    }

    pub(super) fn is_non_null(&self, block: BlockId, value: Value) -> bool {
        self.is_allocation(value)
            || self.as_object(value).is_some()
            || self.known(block, value).any(|known| matches!(known, Known::NonNull))
    }

    /// The classes that `object` is known to be an instance of, if it is not null. An exact one comes alone.
    fn classes_at(&mut self, block: BlockId, object: Value) -> SmallVec<[(ClassId, bool); 4]> {
        if let Some(object) = self.as_object(object) {
            return smallvec![(self.program.class_of(object), true)];
        }
        if let Some(class) =
            self.is_allocation(object).then(|| self.graph.as_class(self.graph.arg(object, 0))).flatten()
        {
            return smallvec![(class, true)];
        }
        let mut classes = SmallVec::new();
        for known in self.known(block, object) {
            match known {
                Known::Class(class, true) => return smallvec![(class, true)],
                Known::Class(class, false) => classes.push((class, false)),
                _ => {}
            }
        }
        classes
    }

    pub(super) fn classes(&mut self, object: Value) -> SmallVec<[(ClassId, bool); 4]> {
        self.classes_at(self.path.block, object)
    }

    pub(super) fn exact_class(&mut self, object: Value) -> Option<ClassId> {
        self.classes(object).first().filter(|class| class.1).map(|class| class.0)
    }

    pub(super) fn range(&self, value: Value) -> (i64, i64) {
        self.range_at(self.path.block, value)
    }

    fn range_at(&self, block: BlockId, value: Value) -> (i64, i64) {
        self.range_within(block, value, RANGE_DEPTH)
    }

    fn range_within(&self, block: BlockId, value: Value, depth: u32) -> (i64, i64) {
        let Inst { op, ty, .. } = self.graph[value];
        let full = full_range(ty);
        let operand = |index: usize| self.range_within(block, self.graph.arg(value, index), depth - 1);
        let derived = match op {
            Op::Const(number) => return (number, number),
            Op::Load(Access::LENGTH) => Some((0, MAX_ARRAY_LENGTH.into())),
            Op::Load(access) => Some(storage_range(access.storage)),
            Op::Unary(Unary::ToByte) => Some(storage_range(Storage::I8)),
            Op::Unary(Unary::ToShort) => Some(storage_range(Storage::I16)),
            Op::Unary(Unary::ZeroExtend) => {
                (depth > 0).then(|| operand(0)).filter(|range| range.0 >= 0).or(Some((0, u32::MAX.into())))
            }
            Op::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount) => Some((0, 64)),
            Op::Binary(Binary::Compare(_)) => Some((-1, 1)),
            _ if depth == 0 => None,
            Op::Unary(Unary::Convert) if !self.ty(self.graph.arg(value, 0)).is_float() => Some(operand(0)),
            Op::Select(_) => Some([operand(2), operand(3)]).map(|[a, b]| (a.0.min(b.0), a.1.max(b.1))),
            Op::Binary(op) => binary_range(op, ty, operand(0), operand(1)),
            _ => None,
        };
        let derived = derived.filter(|range| range.0 >= full.0 && range.1 <= full.1).unwrap_or(full);
        let (low, high) = self.known(block, value).fold(derived, |(low, high), known| match known {
            Known::Range(at_least, at_most) => (low.max(at_least), high.min(at_most)),
            _ => (low, high),
        });
        // Facts contradict each other only in code that cannot run.
        (low.min(high), high)
    }

    fn recorded(&self, relation: Relation, args: [Value; 2]) -> Option<bool> {
        self.known(self.path.block, self.subject(args)).find_map(|known| match known {
            Known::Holds(known) if known.test.relation == relation && known.args == args => Some(known.test.holds),
            _ => None,
        })
    }

    /// The outcome of a test at this point, if it is certain.
    pub(super) fn decide(&mut self, condition: Condition) -> Option<bool> {
        let (relation, [a, b]) = (condition.test.relation, condition.args);
        let class = self.graph.as_class(b);
        let related = match (relation, self.ty(a)) {
            (Relation::LockedLast, _) => return None,
            (Relation::NullOrInstance(_), _) if self.graph.as_number(a).is_some() => Some(true),
            (Relation::NullOrInstance(_), _) => class.and_then(|class| self.is_instance(a, class)).filter(|&is| is),
            (Relation::Subclass(_), _) if a == b => Some(true),
            (Relation::Subclass(_), _) => match (self.graph.as_class(a), self.instance_behind(a), class) {
                (Some(sub), _, Some(class)) => Some(self.program.is_subtype(sub, class)),
                (_, Some(object), Some(class)) => self.is_instance(object, class),
                _ => None,
            },
            (_, Type::Float | Type::Double) => self.compare_floats(relation, a, b),
            _ if a == b => Some(relation == Relation::Eq),
            (Relation::Eq, Type::Ref) => self.are_distinct(a, b).then_some(false),
            (Relation::Eq, _) if self.graph.as_class(a).and(class).is_some() => Some(false),
            (Relation::Eq, _) if let (Some(object), Some(class)) = (self.instance_behind(a), class) => {
                (!self.may_be_exactly(object, class)).then_some(false)
            }
            _ => self.compare_integers(relation, a, b),
        };
        related.or_else(|| self.recorded(relation, [a, b])).map(|related| related == condition.test.holds)
    }

    pub(super) fn may_be_exactly(&mut self, object: Value, class: ClassId) -> bool {
        let bounds = self.classes(object);
        bounds
            .into_iter()
            .all(|(bound, is_exact)| if is_exact { bound == class } else { self.program.is_subtype(class, bound) })
    }

    /// Whether `object`, if it is not null, is an instance of `class`.
    pub(super) fn is_instance(&mut self, object: Value, class: ClassId) -> Option<bool> {
        let info = self.program.class(class);
        if info.depth == 0 && !info.is_primitive {
            return Some(true);
        }
        for (bound, is_exact) in self.classes(object) {
            if self.program.is_subtype(bound, class) {
                return Some(true);
            }
            let is_plain = |info: ClassInfo| !info.is_interface && info.element.is_none();
            if is_exact
                || is_plain(info) && is_plain(self.program.class(bound)) && !self.program.is_subtype(class, bound)
            {
                return Some(false);
            }
        }
        None
    }

    /// Whether two different values certainly are different references.
    pub(super) fn are_distinct(&self, a: Value, b: Value) -> bool {
        // A constant that a barrier links may be an object that this very method has made.
        let age = |old: Value| if self.graph[old].op.is_constant() { self.last_barrier } else { Some(old) };
        let is_older = |old: Value, new: Value| self.is_allocation(new) && age(old) < Some(new);
        self.graph[a].op.is_constant() && self.graph[b].op.is_constant()
            || self.graph.as_number(b).is_some() && self.is_non_null(self.path.block, a)
            || is_older(a, b)
            || is_older(b, a)
    }

    fn compare_floats(&self, relation: Relation, a: Value, b: Value) -> Option<bool> {
        let (a, b) = (self.as_float(a)?, self.as_float(b)?);
        Some(match relation {
            Relation::Eq => a == b,
            Relation::Lt => a < b,
            _ => a <= b,
        })
    }

    fn compare_integers(&self, relation: Relation, a: Value, b: Value) -> Option<bool> {
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        let less = || {
            if a_high < b_low || b_low >= 0 && self.recorded(Relation::Below, [a, b]) == Some(true) {
                return Some(true);
            }
            let is_greater = || self.recorded(Relation::Lt, [b, a]) == Some(true);
            if a_low >= b_high || is_greater() { Some(false) } else { self.recorded(Relation::Lt, [a, b]) }
        };
        match relation {
            Relation::Eq if a_high < b_low || b_high < a_low => Some(false),
            Relation::Eq => (a_low == a_high && b_low == b_high).then_some(true),
            Relation::Lt => less(),
            _ if b_low > 0 && self.is_reduced_by(a, b) => Some(true),
            _ => (a_low >= 0 && b_low >= 0).then(less).flatten(),
        }
    }

    /// Whether `index` is something masked with `length - 1`, as in a hash table.
    fn is_reduced_by(&self, index: Value, length: Value) -> bool {
        let is_mask = |&mask: &Value| {
            self.graph[mask].op == Op::Binary(Binary::Java(BinaryOp::Add))
                && self.graph.arg(mask, 0) == length
                && self.graph.as_number(self.graph.arg(mask, 1)) == Some(-1)
        };
        self.graph[index].op == Op::Binary(Binary::Java(BinaryOp::And)) && self.graph.args(index).iter().any(is_mask)
    }
}
