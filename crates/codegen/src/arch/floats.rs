//! Floating-point arithmetic and conversions, with Java's results in the corners (JVMS 2.8, 2.11.4).

use siphon_optimizer::{Binary, BinaryOp, Type, Unary, Value};

use super::opcodes::*;
use super::*;
use crate::lower::Lowering;

impl Lowering<'_> {
    fn define_after(&mut self, value: Value, operand: Register) -> Register {
        self.define_in(value, [self.hints.of(value), Some(operand)], 0)
    }

    pub(super) fn float_unary(&mut self, value: Value, op: Unary, operand: Value) {
        let (from, ty) = (self.graph[operand].ty, self.graph[value].ty);
        if op == Unary::Bits {
            let x = self.register_or_memory(operand);
            self.define_as(value, x, 0);
            return;
        }
        if !from.is_float() {
            let (x, to) = (self.register_or_memory(operand), self.define(value));
            // The conversion keeps the register's upper part, and would wait for whatever last wrote that.
            self.code.float(XORPS, to, to, to);
            return self.code.float_sized(CVTSI2F.scalar(ty), Size::of(from), [to, to], x);
        }
        let x = self.register(operand);
        let to = self.define_after(value, x);
        match op {
            Unary::Convert if !ty.is_float() => self.truncate(from, Size::of(ty), to, x),
            Unary::Convert => self.code.float(CVTF2F.scalar(from), to, x, x),
            Unary::Sqrt => self.code.float(FSQRT.scalar(ty), to, x, x),
            Unary::Neg | Unary::Abs => {
                let sign = 1 << (Size::of(ty).bits() - 1);
                let mask = self.code.constant(if op == Unary::Neg { sign } else { !sign });
                self.code.transfer(ty, FLOAT_SCRATCH, Address::of(Base::Constant(mask)));
                self.code.float(if op == Unary::Neg { XORPS } else { ANDPS }, to, x, FLOAT_SCRATCH);
            }
            Unary::Rint | Unary::Floor | Unary::Ceil => {
                self.code.require(Level::V2);
                self.code.float(if ty == Type::Float { ROUNDSS } else { ROUNDSD }, to, x, x);
                self.code.trail(&[u8::from(op == Unary::Floor) + 2 * u8::from(op == Unary::Ceil)]);
            }
            _ => unreachable!("{op:?} takes an integer"),
        }
    }

    /// The processor gives the minimum for NaN and for what is too large, where Java gives zero and the maximum.
    fn truncate(&mut self, from: Type, size: Size, to: Register, x: Register) {
        let (fix, done) = self.detour();
        self.code.float_pair(CVTTF2SI.scalar(from), size, to, x);
        self.code.alu_immediate(Alu::Cmp, size, to, 1);
        self.code.jump_if(Condition::OVERFLOW, fix);
        self.code.jump_then(done, fix);
        self.code.mov_immediate(size, SCRATCH, 0);
        self.code.float(XORPS, FLOAT_SCRATCH, FLOAT_SCRATCH, FLOAT_SCRATCH);
        self.code.float_pair(UCOMI.packed(from), Size::Dword, x, FLOAT_SCRATCH);
        self.code.conditional_move(Condition::UNORDERED, size, to, SCRATCH);
        self.code.set(Condition::ABOVE, SCRATCH);
        self.code.alu(Alu::Sub, size, to, SCRATCH);
        self.code.bind(done);
    }

    pub fn float_binary(&mut self, value: Value, op: Binary, a: Value, b: Value) {
        use BinaryOp::*;
        let ty = self.graph[a].ty;
        let opcode = match op {
            Binary::Java(Add) => FADD,
            Binary::Java(Sub) => FSUB,
            Binary::Java(Mul) => FMUL,
            Binary::Java(Div) => FDIV,
            Binary::Min | Binary::Max => return self.extreme(value, op == Binary::Min, a, b),
            Binary::Compare(nan) => {
                // Operands that are unordered count as below.
                let (a, b) = if nan < 0 { (a, b) } else { (b, a) };
                let (x, y) = (self.register(a), self.register_or_memory(b));
                self.code.float_pair(UCOMI.packed(ty), Size::Dword, x, y);
                let (above, below) = (Condition::ABOVE, Condition::BELOW);
                let (positive, negative) = if nan < 0 { (above, below) } else { (below, above) };
                return self.sign_from_flags(value, positive, negative);
            }
            _ => unreachable!("{op:?} takes integers"),
        };
        let swaps = matches!(opcode, FADD | FMUL) && self.homes.register(a).is_none();
        let (a, b) = if swaps && !self.graph[b].op.is_constant() { (b, a) } else { (a, b) };
        let (x, y) = (self.register(a), self.register_or_memory(b));
        let to = self.define_after(value, x);
        self.code.float(opcode.scalar(ty), to, x, y);
    }

    /// The processor's minimum and maximum give their second operand if either is NaN or both are zeros.
    fn extreme(&mut self, value: Value, is_minimum: bool, a: Value, b: Value) {
        let (ty, x, y) = (self.graph[value].ty, self.register(a), self.register(b));
        let (to, opcode) = (self.reserve(value), if is_minimum { FMIN } else { FMAX }.scalar(ty));
        let (unordered, done) = self.detour();
        self.code.float(opcode, to, x, y);
        self.code.float(opcode, FLOAT_SCRATCH, y, x);
        self.code.float(if is_minimum { ORPS } else { ANDPS }, to, to, FLOAT_SCRATCH);
        self.code.float_pair(UCOMI.packed(ty), Size::Dword, x, y);
        self.code.jump_if(Condition::UNORDERED, unordered);
        self.code.jump_then(done, unordered);
        self.code.float(FADD.scalar(ty), to, x, y);
        self.code.bind(done);
        self.assign(value, to);
    }

    pub fn fused_multiply_add(&mut self, value: Value, args: &[Value]) {
        self.code.require(Level::V3);
        let (x, y) = (self.register(args[0]), self.register_or_memory(args[1]));
        let to = self.define_from(value, args[2], x.bit() | y.registers());
        self.code.vex(VFMADD231S, [self.graph[value].ty == Type::Double, false], [to, x], y);
    }
}
