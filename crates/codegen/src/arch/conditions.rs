//! Tests, and the selections and switches that choose by them.

use siphon_optimizer::{Op, Relation, Storage, Symbol, Test, Type, Value};

use super::opcodes::*;
use super::*;
use crate::buffer::{Ending, Label};
use crate::folding::AND;
use crate::lower::Lowering;

impl Lowering<'_> {
    /// Labels for an unlikely path within the current instruction, and for where it comes back.
    pub(super) fn detour(&mut self) -> (Label, Label) {
        let frequency = self.code.frequency();
        (self.code.label(0.0), self.code.label(frequency))
    }

    /// Sets the flags, and returns the condition under which the test passes.
    pub fn test(&mut self, test: Test, a: Value, b: Value) -> Condition {
        let related = match test.relation {
            Relation::Subclass(how) => self.test_subclass(how, a, b, false),
            Relation::NullOrInstance(how) => self.test_subclass(how, a, b, true),
            Relation::LockedLast => self.test_last_lock(a),
            relation if self.graph[a].ty.is_float() => self.compare_floats(relation, a, b),
            relation => {
                let is_in_register = |value: Value| self.homes.register(value).is_some();
                let swaps = self.as_immediate(b).is_none()
                    && (self.graph[a].op.is_constant() || !is_in_register(a) && is_in_register(b));
                if swaps {
                    self.compare(relation, b, a)
                } else {
                    self.compare(relation, a, b)
                }
                match (relation, swaps) {
                    (Relation::Eq, _) => Condition::EQUAL,
                    (Relation::Lt, false) => Condition::LESS,
                    (Relation::Lt, true) => Condition::GREATER,
                    (_, false) => Condition::BELOW,
                    (_, true) => Condition::ABOVE,
                }
            }
        };
        if test.holds { related } else { !related }
    }

    fn compare(&mut self, relation: Relation, a: Value, b: Value) {
        let size = Size::of(self.graph[a].ty);
        if let (Op::Object(object), None) = (self.graph[b].op, self.homes.register(b)) {
            // A root holds its object compressed.
            self.compress_to_scratch(a);
            return self.code.alu(Alu::Cmp, Size::Dword, SCRATCH, Address::of(Base::Symbol(Symbol::Root(object))));
        }
        let Some(immediate) = self.as_immediate(b) else {
            let (x, y) = (self.register(a), self.register_or_memory(b));
            return self.code.alu(Alu::Cmp, size, x, y);
        };
        if let Some((masked, mask)) = self.folded_with_number(AND, a) {
            let x = self.register_or_memory(masked);
            return self.code.test_mask(size, x, mask as i32);
        }
        // Whether the value can be compared as it lies in memory.
        let is_alike = |storage: Storage| match (storage, immediate) {
            (Storage::Ref | Storage::Address, _) => relation == Relation::Eq,
            (Storage::I8 | Storage::U8, Immediate::Number(0..128)) => relation == Relation::Eq,
            _ => false,
        };
        if matches!(self.graph[a].op, Op::Load(access) if is_alike(access.storage))
            && let Some((storage, address)) = self.folded_load(a)
        {
            return self.code.alu_immediate(Alu::Cmp, Size::of_shift(storage.shift()), address, immediate);
        }
        match (self.register_or_memory(a), immediate) {
            (Operand::Register(x), Immediate::Number(0)) if relation == Relation::Eq => self.code.test_zero(size, x),
            (Operand::Register(x), Immediate::Number(0)) => self.code.op(TEST, size, x, x),
            (x, _) => self.code.alu_immediate(Alu::Cmp, size, x, immediate),
        }
    }

    fn compare_floats(&mut self, relation: Relation, a: Value, b: Value) -> Condition {
        let (ty, y, x) = (self.graph[a].ty, self.register(b), self.register_or_memory(a));
        if relation == Relation::Eq {
            // No one condition tells equal from unordered, so this takes a mask.
            self.code.float(FCMP.scalar(ty), FLOAT_SCRATCH, y, x);
            self.code.trail(&[0]);
            self.code.transfer(Type::Int, SCRATCH, FLOAT_SCRATCH);
            self.code.test_zero(Size::Dword, SCRATCH);
            return !Condition::EQUAL;
        }
        self.code.float_pair(UCOMI.packed(ty), Size::Dword, y, x);
        if relation == Relation::Lt { Condition::ABOVE } else { !Condition::BELOW }
    }

    pub fn select(&mut self, value: Value, test: Test, args: &[Value]) {
        let (ty, mut passes) = (self.graph[value].ty, self.test(test, args[0], args[1]));
        let (mut yes, mut no) = (args[2], args[3]);
        self.code.keeps_flags = true;
        match [yes, no].map(|choice| self.graph.as_number(choice).filter(|_| !ty.is_float())) {
            [Some(one @ (0 | 1)), Some(other)] if one + other == 1 => {
                let to = self.define(value);
                self.code.set(if one == 1 { passes } else { !passes }, SCRATCH);
                self.code.widen(Storage::U8, to, SCRATCH);
            }
            _ => {
                if self.commute(value, no, yes).0 == yes || self.graph[yes].op.is_constant() {
                    (yes, no, passes) = (no, yes, !passes);
                }
                let chosen = self.register_or_memory(yes);
                let to = self.define_from(value, no, chosen.registers());
                if ty.is_float() {
                    let frequency = self.code.frequency();
                    let done = self.code.label(frequency);
                    self.code.jump_if(!passes, done);
                    self.code.transfer(ty, to, chosen);
                    self.code.bind(done);
                } else {
                    self.code.conditional_move(passes, Size::of(ty), to, chosen);
                }
            }
        }
        self.code.keeps_flags = false;
    }

    pub fn switch(&mut self, key: Value, cases: Vec<Label>, default: Label) -> Ending {
        let (key, target) = (self.register(key), self.temporary(Type::Long));
        self.code.alu_immediate(Alu::Cmp, Size::Dword, key, cases.len() as i32);
        self.code.jump_if(!Condition::BELOW, default);
        let table = Address::of(Base::Table(self.code.table(cases)));
        self.code.op(LEA, Size::Qword, SCRATCH, table);
        self.code.op(MOVSXD, Size::Qword, target, at(SCRATCH, 0).indexed(key, 2));
        self.code.alu(Alu::Add, Size::Qword, SCRATCH, target);
        self.code.unary(JMP, Size::Dword, SCRATCH);
        Ending::Stop
    }
}
