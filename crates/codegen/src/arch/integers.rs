//! Integer arithmetic, with Java's results in the corners (JVMS 2.11.3).

use siphon_optimizer::{Binary, BinaryOp, Op, Storage, Type, Unary, Value};

use super::opcodes::*;
use super::*;
use crate::folding;
use crate::lower::Lowering;

/// For a `bits`-wide dividend `n` and a `divisor` above two that is no power of two, a multiplier and a shift such
/// that `n * multiplier >> (bits + shift)` is the quotient, one too low when `n` is negative. After Granlund and
/// Montgomery, "Division by Invariant Integers using Multiplication".
fn reciprocal(divisor: u64, bits: u32) -> (u64, u32) {
    let shift = divisor.ilog2();
    (((1u128 << (bits + shift)) / u128::from(divisor) + 1) as u64, shift)
}

impl Lowering<'_> {
    /// A register for the result that starts as a copy of `first`, and is none of `avoid`.
    pub(super) fn define_as(&mut self, value: Value, first: Operand, avoid: Registers) -> Register {
        let register = self.define_in(value, [first.register(), self.hints.of(value)], avoid);
        self.code.transfer(self.graph[value].ty, register, first);
        register
    }

    /// Likewise, for an operand that has not been fetched.
    pub(super) fn define_from(&mut self, value: Value, first: Value, avoid: Registers) -> Register {
        if self.graph[first].op.is_constant() && self.homes.register(first).is_none() {
            let register = self.define_in(value, [self.hints.of(value), None], avoid);
            self.load_constant(register.into(), first);
            return register;
        }
        let first = self.register_or_memory(first);
        self.define_as(value, first, avoid)
    }

    /// Operands that may be swapped, with the one that is cheaper to overwrite first.
    pub(super) fn commute(&self, value: Value, a: Value, b: Value) -> (Value, Value) {
        let merit = |operand: Value| match self.dying_register(operand) {
            _ if self.graph[operand].op.is_constant() => 0,
            Some(register) => 3 + u8::from(self.hints.of(value) == Some(register)),
            None => 1 + u8::from(self.homes.register(operand).is_none()),
        };
        if merit(b) > merit(a) { (b, a) } else { (a, b) }
    }

    /// The operands of an instruction that overwrites its first with the result.
    fn in_place(&mut self, value: Value, a: Value, b: Value) -> (Register, Operand) {
        let second = self.register_or_memory(b);
        (self.define_from(value, a, if a == b { 0 } else { second.registers() }), second)
    }

    pub fn unary(&mut self, value: Value, op: Unary, operand: Value) {
        let (from, ty) = (self.graph[operand].ty, self.graph[value].ty);
        if from.is_float() || ty.is_float() {
            return self.float_unary(value, op, operand);
        }
        let (x, size) = (self.register_or_memory(operand), Size::of(from));
        let to = match op {
            Unary::Neg | Unary::ReverseBytes => self.define_as(value, x, 0),
            Unary::ZeroExtend => self.define_in(value, [x.register(), self.hints.of(value)], 0),
            _ => self.define(value),
        };
        match op {
            Unary::Neg => self.code.unary(NEG, size, to),
            Unary::ReverseBytes => self.code.short_form(&[0x0f, 0xc8], size, to),
            Unary::Abs => {
                self.code.mov(size, SCRATCH, x);
                self.code.mov(size, to, x);
                self.code.unary(NEG, size, SCRATCH);
                self.code.conditional_move(!Condition::SIGN, size, to, SCRATCH);
            }
            Unary::ZeroExtend => self.code.mov(Size::Dword, to, x),
            Unary::Convert if ty == Type::Long => self.code.op(MOVSXD, Size::Qword, to, x),
            Unary::Convert => self.code.op(MOV, Size::Dword, to, x),
            Unary::ToByte => self.code.widen(Storage::I8, to, x),
            Unary::ToShort => self.code.widen(Storage::I16, to, x),
            Unary::BitCount => {
                self.code.require(Level::V2);
                self.code.op(POPCNT, size, to, x);
            }
            Unary::LeadingZeros if self.code.has(Level::V3) => self.code.op(LZCNT, size, to, x),
            Unary::TrailingZeros if self.code.has(Level::V3) => self.code.op(TZCNT, size, to, x),
            Unary::LeadingZeros | Unary::TrailingZeros => {
                // The highest bit's index, with its own bits flipped, is the count of those above it.
                let (bits, leads) = (i32::from(size.bits()), op == Unary::LeadingZeros);
                let flip = if leads { bits - 1 } else { 0 };
                self.code.op(if leads { BSR } else { BSF }, size, to, x);
                self.code.mov_immediate(Size::Dword, SCRATCH, bits ^ flip);
                self.code.conditional_move(Condition::EQUAL, Size::Dword, to, SCRATCH);
                self.code.alu_immediate(Alu::Xor, Size::Dword, to, flip);
            }
            _ => unreachable!("{op:?} takes or gives a floating-point value"),
        }
    }

    pub fn binary(&mut self, value: Value, op: Binary, a: Value, b: Value) {
        use BinaryOp::*;
        let size = Size::of(self.graph[a].ty);
        match op {
            Binary::Java(Add) => self.add(value, a, b),
            Binary::Java(Sub) => self.alu(value, Alu::Sub, (a, b)),
            Binary::Java(And) => self.and(value, a, b),
            Binary::Java(Or) => self.alu(value, Alu::Or, self.commute(value, a, b)),
            Binary::Java(Xor) => self.alu(value, Alu::Xor, self.commute(value, a, b)),
            Binary::Java(Mul) => self.multiply(value, a, b),
            Binary::Java(op @ (Div | Rem)) => match self.graph.as_number(b) {
                Some(divisor @ 2..) => self.divide_by_constant(value, op == Rem, a, divisor),
                _ => self.divide(value, op == Rem, a, b),
            },
            Binary::Java(Shl) => self.shift(value, SHL, a, b),
            Binary::Java(Shr) => self.shift(value, SAR, a, b),
            Binary::Java(Ushr) => self.shift(value, SHR, a, b),
            Binary::RotateLeft => self.shift(value, ROL, a, b),
            Binary::Min | Binary::Max => {
                let (a, b) = self.commute(value, a, b);
                let (to, other) = self.in_place(value, a, b);
                self.code.alu(Alu::Cmp, size, to, other);
                self.code.conditional_move(
                    if op == Binary::Min { Condition::GREATER } else { Condition::LESS },
                    size,
                    to,
                    other,
                );
            }
            Binary::MultiplyHigh | Binary::UnsignedMultiplyHigh => {
                self.claim(RDX);
                let (x, y) = (self.register_or_memory(a), self.register_or_memory(b));
                self.code.mov(size, RAX, x);
                self.code.unary(if op == Binary::MultiplyHigh { IMUL_WIDE } else { MUL_WIDE }, size, y);
                self.define_as(value, RDX.into(), 0);
            }
            Binary::Compare(_) => {
                let (x, y) = (self.register(a), self.register_or_memory(b));
                self.code.alu(Alu::Cmp, size, x, y);
                self.sign_from_flags(value, Condition::GREATER, Condition::LESS);
            }
        }
    }

    pub(super) fn sign_from_flags(&mut self, value: Value, positive: Condition, negative: Condition) {
        let to = self.define(value);
        self.code.set(positive, SCRATCH);
        self.code.set(negative, to);
        self.code.alu(Alu::Sub, Size::Byte, SCRATCH, to);
        self.code.widen(Storage::I8, to, SCRATCH);
    }

    fn alu(&mut self, value: Value, op: Alu, (a, b): (Value, Value)) {
        let size = Size::of(self.graph[value].ty);
        if let Some(immediate) = self.as_immediate(b) {
            let to = self.define_from(value, a, 0);
            self.code.alu_immediate(op, size, to, immediate);
        } else {
            let (to, other) = self.in_place(value, a, b);
            self.code.alu(op, size, to, other);
        }
    }

    fn add(&mut self, value: Value, a: Value, b: Value) {
        let (a, b) = if self.folded_with_number(folding::SHL, b).is_some() { (b, a) } else { (a, b) };
        let (scaled, (first, second)) = (self.folded_with_number(folding::SHL, a), self.commute(value, a, b));
        let is_at_hand = |operand: Value| self.homes.register(operand).is_some();
        let is_in_place = self.dying_register(first).is_some_and(|own| {
            self.hints.of(value).is_none_or(|hint| hint == own || self.homes.free() & hint.bit() == 0)
        });
        let sum = match (scaled, self.as_immediate(if scaled.is_some() { b } else { second })) {
            (Some((index, shift)), Some(Immediate::Number(displacement))) => {
                Address { displacement, ..Address::of(Base::Zero).indexed(self.register(index), shift as u8) }
            }
            (Some((index, shift)), _) => at(self.register(b), 0).indexed(self.register(index), shift as u8),
            (_, Some(Immediate::Number(number))) if !is_in_place && is_at_hand(first) => {
                at(self.register(first), number)
            }
            _ if !is_in_place && is_at_hand(a) && is_at_hand(b) => at(self.register(a), 0).indexed(self.register(b), 0),
            _ => return self.alu(value, Alu::Add, (first, second)),
        };
        let to = self.define(value);
        self.code.op(LEA, Size::of(self.graph[value].ty), to, sum);
    }

    fn and(&mut self, value: Value, a: Value, b: Value) {
        let storage = match self.graph.as_number(b) {
            Some(0xff) => Storage::U8,
            Some(0xffff) => Storage::U16,
            Some(0xffff_ffff) => Storage::Address,
            _ => return self.alu(value, Alu::And, self.commute(value, a, b)),
        };
        let is_as_wide = matches!(self.graph[a].op, Op::Load(access) if access.storage.shift() >= storage.shift());
        let load = is_as_wide.then(|| self.folded_load(a)).flatten();
        let from = load.map_or_else(|| self.register_or_memory(a), |(_, address)| address.into());
        let to = self.define(value);
        self.code.widen(storage, to, from);
    }

    fn multiply(&mut self, value: Value, a: Value, b: Value) {
        let (size, (a, b)) = (Size::of(self.graph[value].ty), self.commute(value, a, b));
        match self.as_immediate(b) {
            Some(Immediate::Number(factor @ (3 | 5 | 9))) => {
                let (x, to) = (self.register(a), self.define(value));
                self.code.op(LEA, size, to, at(x, 0).indexed(x, factor.ilog2() as u8));
            }
            // Where each iteration waits for the last, as in a hash, the cycle saved is worth the longer code.
            Some(Immediate::Number(factor @ (7 | 15 | 31 | 63 | 127))) if self.graph[a].op == Op::Phi => {
                let x = self.register(a);
                self.code.mov(size, SCRATCH, x);
                let to = self.define_as(value, x.into(), 0);
                self.code.shift(SHL, size, to, factor.count_ones() as u8);
                self.code.alu(Alu::Sub, size, to, SCRATCH);
            }
            Some(factor) => {
                let x = self.register_or_memory(a);
                let to = self.define_in(value, [self.hints.of(value), x.register()], 0);
                self.code.op(IMUL_IMMEDIATE, size, to, x);
                self.code.immediate(size, factor);
            }
            None => {
                let (to, other) = self.in_place(value, a, b);
                self.code.op(IMUL, size, to, other);
            }
        }
    }

    fn shift(&mut self, value: Value, op: Extended, a: Value, b: Value) {
        let size = Size::of(self.graph[value].ty);
        if let Some(distance) = self.graph.as_number(b) {
            let to = self.define_from(value, a, 0);
            return self.code.shift(op, size, to, distance as u8 % size.bits());
        }
        let (x, distance) = (self.register(a), self.register(b));
        let to = self.define_in(value, [self.hints.of(value), Some(x)], 0);
        self.code.shift_by(op, size, [to, x, distance]);
    }

    /// Takes a particular register for the current instruction, before any operand is fetched.
    fn claim(&mut self, register: Register) {
        self.pinned |= register.bit();
        self.vacate(register, !self.pinned);
    }

    fn divide(&mut self, value: Value, remainder: bool, a: Value, b: Value) {
        self.claim(RDX);
        let (size, y, x) = (Size::of(self.graph[value].ty), self.register(b), self.register_or_memory(a));
        self.code.mov(size, RAX, x);
        // The processor faults on the minimum over -1, where Java wraps.
        let (negation, done) = self.detour();
        self.code.alu_immediate(Alu::Cmp, size, y, -1);
        self.code.jump_if(Condition::EQUAL, negation);
        self.code.short_form(&[0x99], size, RAX);
        self.code.unary(IDIV, size, y);
        self.code.jump_then(done, negation);
        self.code.unary(NEG, size, RAX);
        self.code.mov_immediate(size, RDX, 0);
        self.code.bind(done);
        self.define_as(value, if remainder { RDX } else { RAX }.into(), 0);
    }

    fn divide_by_constant(&mut self, value: Value, remainder: bool, a: Value, divisor: i64) {
        let size = Size::of(self.graph[value].ty);
        let (bits, is_power) = (size.bits(), divisor.count_ones() == 1);
        if size == Size::Qword && !is_power {
            self.claim(RDX);
        }
        let (x, to) = (self.register(a), self.reserve(value));
        self.code.mov(size, to, x);
        self.code.shift(SAR, size, to, bits - 1);
        if is_power {
            self.code.shift(SHR, size, to, bits - divisor.ilog2() as u8);
            self.code.op(LEA, size, SCRATCH, at(x, 0).indexed(to, 0));
            self.code.shift(SAR, size, SCRATCH, divisor.ilog2() as u8);
        } else {
            let (multiplier, shift) = reciprocal(divisor as u64, bits.into());
            let multiplier = Address::of(Base::Constant(self.code.constant(multiplier as i64)));
            if size == Size::Dword {
                self.code.op(MOVSXD, Size::Qword, SCRATCH, x);
                self.code.op(IMUL, Size::Qword, SCRATCH, multiplier);
                self.code.shift(SAR, Size::Qword, SCRATCH, bits + shift as u8);
            } else {
                // The multiplier's top bit is set, so the signed product lacks one `x`.
                self.code.mov(size, RAX, multiplier);
                self.code.unary(IMUL_WIDE, size, x);
                self.code.op(LEA, size, SCRATCH, at(RDX, 0).indexed(x, 0));
                self.code.shift(SAR, size, SCRATCH, shift as u8);
            }
            self.code.alu(Alu::Sub, size, SCRATCH, to);
        }
        if remainder {
            if is_power {
                self.code.shift(SHL, size, SCRATCH, divisor.ilog2() as u8);
            } else {
                self.code.mov_number(size, to.into(), divisor);
                self.code.op(IMUL, size, SCRATCH, to);
            }
            self.code.mov(size, to, x);
            self.code.alu(Alu::Sub, size, to, SCRATCH);
        } else {
            self.code.mov(size, to, SCRATCH);
        }
        self.assign(value, to);
    }
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_divide_exactly() {
        for bits in [32, 64] {
            let max = (1i128 << (bits - 1)) - 1;
            for divisor in (3..2000).chain([1_000_000_007, max - 1, max]).filter(|d: &i128| d.count_ones() > 1) {
                let (multiplier, shift) = reciprocal(divisor as u64, bits);
                assert_eq!(multiplier >> (bits - 1), 1);
                let edge = max / divisor * divisor;
                for n in [0, 1, -1, divisor - 1, divisor, -divisor, edge, edge - 1, -edge, 1 - edge, max, -max - 1] {
                    let quotient = ((n * i128::from(multiplier)) >> (bits + shift)) + i128::from(n < 0);
                    assert_eq!(quotient, n / divisor, "{n} / {divisor}");
                }
            }
        }
    }
}
