//! Arithmetic and conversions, with Java's results in the corners (JVMS 2.8, 2.11.3, 2.11.4).

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, types};
use siphon_optimizer::{Binary, BinaryOp, Test, Type, Unary, Value};

use crate::lower::{Lowering, machine_type};

/// For a `bits`-wide dividend `n` and a `divisor` above two that is no power of two, a multiplier and a shift such
/// that `n * multiplier >> (bits + shift)` is the quotient, one too low when `n` is negative. After Granlund and
/// Montgomery, "Division by Invariant Integers using Multiplication".
fn reciprocal(divisor: u64, bits: u32) -> (u64, u32) {
    let shift = divisor.ilog2();
    (((1u128 << (bits + shift)) / u128::from(divisor) + 1) as u64, shift)
}

impl Lowering<'_> {
    pub fn unary(&mut self, op: Unary, result: Type, operand: Value) -> ir::Value {
        let (x, to) = (self.get(operand), machine_type(result));
        let from = self.type_of(x);
        match op {
            Unary::Neg if from.is_float() => self.ins().fneg(x),
            Unary::Neg => self.ins().ineg(x),
            Unary::Abs if from.is_float() => self.ins().fabs(x),
            Unary::Abs => self.ins().iabs(x),
            Unary::Sqrt => self.ins().sqrt(x),
            Unary::Floor => self.ins().floor(x),
            Unary::Ceil => self.ins().ceil(x),
            Unary::Rint => self.ins().nearest(x),
            Unary::Bits => self.ins().bitcast(to, ir::MemFlagsData::new(), x),
            Unary::ZeroExtend => self.ins().uextend(to, x),
            Unary::ReverseBytes => self.ins().bswap(x),
            Unary::ToByte | Unary::ToShort => {
                let narrow = self.ins().ireduce(if op == Unary::ToByte { types::I8 } else { types::I16 }, x);
                self.ins().sextend(to, narrow)
            }
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount => {
                let count = match op {
                    Unary::LeadingZeros => self.ins().clz(x),
                    Unary::TrailingZeros => self.ins().ctz(x),
                    _ => self.ins().popcnt(x),
                };
                if from == to { count } else { self.ins().ireduce(to, count) }
            }
            Unary::Convert => match (from.is_float(), to.is_float(), to.bits() > from.bits()) {
                (false, false, true) => self.ins().sextend(to, x),
                (false, false, false) => self.ins().ireduce(to, x),
                (false, true, _) => self.ins().fcvt_from_sint(to, x),
                (true, false, _) => self.ins().fcvt_to_sint_sat(to, x),
                (true, true, true) => self.ins().fpromote(to, x),
                (true, true, false) => self.ins().fdemote(to, x),
            },
        }
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> ir::Value {
        use BinaryOp::*;
        let (x, y) = (self.get(a), self.get(b));
        match (op, self.graph[a].ty.is_float()) {
            (Binary::Java(Add), true) => self.ins().fadd(x, y),
            (Binary::Java(Sub), true) => self.ins().fsub(x, y),
            (Binary::Java(Mul), true) => self.ins().fmul(x, y),
            (Binary::Java(Div), true) => self.ins().fdiv(x, y),
            (Binary::Min, true) => self.ins().fmin(x, y),
            (Binary::Max, true) => self.ins().fmax(x, y),
            (Binary::Java(Add), _) => self.ins().iadd(x, y),
            (Binary::Java(Sub), _) => self.ins().isub(x, y),
            (Binary::Java(Mul), _) => self.ins().imul(x, y),
            (Binary::Java(op @ (Div | Rem)), _) => self.divide(op == Rem, x, y, self.graph.as_number(b)),
            (Binary::Java(Shl), _) => self.ins().ishl(x, y),
            (Binary::Java(Shr), _) => self.ins().sshr(x, y),
            (Binary::Java(Ushr), _) => self.ins().ushr(x, y),
            (Binary::Java(And), _) => self.ins().band(x, y),
            (Binary::Java(Or), _) => self.ins().bor(x, y),
            (Binary::Java(Xor), _) => self.ins().bxor(x, y),
            (Binary::Min, _) => self.ins().smin(x, y),
            (Binary::Max, _) => self.ins().smax(x, y),
            (Binary::RotateLeft, _) => self.ins().rotl(x, y),
            (Binary::MultiplyHigh, _) => self.ins().smulhi(x, y),
            (Binary::UnsignedMultiplyHigh, _) => self.ins().umulhi(x, y),
            (Binary::Compare(nan), is_float) => {
                let (above, below) = if is_float {
                    let above = if nan > 0 { FloatCC::UnorderedOrGreaterThan } else { FloatCC::GreaterThan };
                    let below = if nan < 0 { FloatCC::UnorderedOrLessThan } else { FloatCC::LessThan };
                    (self.ins().fcmp(above, x, y), self.ins().fcmp(below, x, y))
                } else {
                    (self.ins().icmp(IntCC::SignedGreaterThan, x, y), self.ins().icmp(IntCC::SignedLessThan, x, y))
                };
                let sign = self.ins().isub(above, below);
                self.ins().sextend(types::I32, sign)
            }
        }
    }

    fn divide(&mut self, remainder: bool, x: ir::Value, y: ir::Value, divisor: Option<i64>) -> ir::Value {
        let ty = self.type_of(x);
        let bits = i64::from(ty.bits());
        let quotient = match divisor {
            Some(divisor @ 2..) if divisor.count_ones() == 1 => {
                let shift = i64::from(divisor.ilog2());
                let sign = self.ins().sshr_imm_u(x, bits - 1);
                let bias = self.ins().ushr_imm_u(sign, bits - shift);
                let biased = self.ins().iadd(x, bias);
                self.ins().sshr_imm_u(biased, shift)
            }
            Some(divisor @ 2..) => {
                let (multiplier, shift) = reciprocal(divisor as u64, ty.bits());
                let multiplier = self.integer(types::I64, multiplier as i64);
                let floor = if ty == types::I32 {
                    let wide = self.ins().sextend(types::I64, x);
                    let product = self.ins().imul(wide, multiplier);
                    let shifted = self.ins().sshr_imm_u(product, bits + i64::from(shift));
                    self.ins().ireduce(ty, shifted)
                } else {
                    // The multiplier's top bit is set, so the signed product lacks one `x`.
                    let high = self.ins().smulhi(x, multiplier);
                    let high = self.ins().iadd(high, x);
                    self.ins().sshr_imm_u(high, i64::from(shift))
                };
                let sign = self.ins().sshr_imm_u(x, bits - 1);
                self.ins().isub(floor, sign)
            }
            _ if remainder => return self.ins().srem(x, y),
            _ => {
                // The processor faults on the minimum over -1, where Java wraps.
                let negates = self.ins().icmp_imm_s(IntCC::Equal, y, -1);
                let (negation, done) = (self.new_block(true), self.new_block(false));
                self.leave_if(negates, negation);
                let quotient = self.ins().sdiv(x, y);
                self.jump(done, &[quotient]);
                self.cursor.goto_bottom(negation);
                let negated = self.ins().ineg(x);
                self.jump(done, &[negated]);
                self.cursor.goto_bottom(done);
                self.cursor.func.dfg.append_block_param(done, ty)
            }
        };
        if !remainder {
            return quotient;
        }
        let whole = self.ins().imul(quotient, y);
        self.ins().isub(x, whole)
    }

    pub fn select(&mut self, test: Test, args: &[Value]) -> ir::Value {
        let passes = self.compare(test, args[0], args[1]);
        let numbers = [args[2], args[3]].map(|value| self.graph.as_number(value));
        if self.graph[args[2]].ty == Type::Int && numbers == [Some(1), Some(0)] {
            return self.ins().uextend(types::I32, passes);
        }
        let (yes, no) = (self.get(args[2]), self.get(args[3]));
        self.ins().select(passes, yes, no)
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
