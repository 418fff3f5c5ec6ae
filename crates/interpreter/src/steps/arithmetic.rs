//! Arithmetic, conversion and comparison (JVMS 2.11.3, 2.11.4).

use siphon_classfile::{BasicType, BinaryOp, Kind};
use siphon_runtime::exceptions::ARITHMETIC;

use crate::operation::{Handlers, alone, fusing};
use crate::registers::{Registers, steps};

trait Number: Copy {
    const SLOTS: usize = size_of::<Self>() / 4;
    fn from_slot(bits: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! numbers {
    ($($number:ty: $bits:ty),*) => {$(
        impl Number for $number {
            #[inline(always)]
            fn from_slot(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }

            #[inline(always)]
            fn to_slot(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

numbers!(i32: u32, i64: u64, f32: u32, f64: u64);

#[inline(always)]
fn unary<X: Number, R: Number>(mut r: Registers, function: impl FnOnce(X) -> R) -> Registers {
    let x = X::from_slot(r.pop(X::SLOTS));
    r.push(R::SLOTS, function(x).to_slot());
    r.next()
}

#[inline(always)]
fn binary<X: Number, Y: Number, R: Number>(mut r: Registers, function: impl FnOnce(X, Y) -> R) -> Registers {
    let y = Y::from_slot(r.pop(Y::SLOTS));
    unary(r, |x| function(x, y))
}

#[inline(always)]
fn divide<X: Number + Default + PartialEq>(r: Registers, function: impl FnOnce(X, X) -> X) -> Registers {
    binary(r, |x, y| if y == X::default() { r.go::<DivisionByZero>() } else { function(x, y) })
}

/// `a` is the result when the operands are unordered.
#[inline(always)]
fn compare<X: Number + PartialOrd>(r: Registers) -> Registers {
    binary(r, |x: X, y: X| x.partial_cmp(&y).map_or(r.a() as i32, |ordering| ordering as i32))
}

steps! {
    step DivisionByZero(r) { r.raise(|cx| cx.throw(&ARITHMETIC, "/ by zero")) }
}

/// The handlers of a step that is just `$shape(registers, $function)`.
macro_rules! computing {
    ($handlers:ident, $shape:expr $(, $function:expr)?) => {{
        steps! { step Compute(r) { $shape(r $(, $function)?) } }
        $handlers::<Compute>()
    }};
}

macro_rules! integer_operation {
    ($integer:ty, $operation:expr) => {
        match $operation {
            BinaryOp::Add => computing!(fusing, binary, <$integer>::wrapping_add),
            BinaryOp::Sub => computing!(fusing, binary, <$integer>::wrapping_sub),
            BinaryOp::Mul => computing!(fusing, binary, <$integer>::wrapping_mul),
            BinaryOp::Div => computing!(alone, divide, <$integer>::wrapping_div),
            BinaryOp::Rem => computing!(alone, divide, <$integer>::wrapping_rem),
            BinaryOp::Shl => computing!(fusing, binary, |x: $integer, y: i32| x.wrapping_shl(y as u32)),
            BinaryOp::Shr => computing!(fusing, binary, |x: $integer, y: i32| x.wrapping_shr(y as u32)),
            BinaryOp::Ushr => {
                computing!(fusing, binary, |x: $integer, y: i32| x.cast_unsigned().wrapping_shr(y as u32).cast_signed())
            }
            BinaryOp::And => computing!(fusing, binary, |x: $integer, y: $integer| x & y),
            BinaryOp::Or => computing!(fusing, binary, |x: $integer, y: $integer| x | y),
            BinaryOp::Xor => computing!(fusing, binary, |x: $integer, y: $integer| x ^ y),
        }
    };
}

macro_rules! float_operation {
    ($float:ty, $operation:expr) => {
        match $operation {
            BinaryOp::Add => computing!(alone, binary, |x: $float, y: $float| x + y),
            BinaryOp::Sub => computing!(alone, binary, |x: $float, y: $float| x - y),
            BinaryOp::Mul => computing!(alone, binary, |x: $float, y: $float| x * y),
            BinaryOp::Div => computing!(alone, binary, |x: $float, y: $float| x / y),
            BinaryOp::Rem => computing!(alone, binary, |x: $float, y: $float| x % y),
            bitwise => unreachable!("no instruction applies {bitwise:?} to floating-point values"),
        }
    };
}

/// Rust's casts saturate and take NaN to zero, as Java's do.
macro_rules! conversion_from {
    ($from:ty, $to:expr) => {
        match $to {
            BasicType::Byte => computing!(alone, unary, |x: $from| i32::from(x as i8)),
            BasicType::Char => computing!(alone, unary, |x: $from| i32::from(x as u16)),
            BasicType::Short => computing!(alone, unary, |x: $from| i32::from(x as i16)),
            BasicType::Long => computing!(alone, unary, |x: $from| x as i64),
            BasicType::Float => computing!(alone, unary, |x: $from| x as f32),
            BasicType::Double => computing!(alone, unary, |x: $from| x as f64),
            _ => computing!(alone, unary, |x: $from| x as i32),
        }
    };
}

pub fn binary_handlers(kind: Kind, operation: BinaryOp) -> Handlers {
    match kind {
        Kind::Long => integer_operation!(i64, operation),
        Kind::Float => float_operation!(f32, operation),
        Kind::Double => float_operation!(f64, operation),
        Kind::Int | Kind::Reference => integer_operation!(i32, operation),
    }
}

pub fn negation_handlers(kind: Kind) -> Handlers {
    match kind {
        Kind::Long => computing!(alone, unary, i64::wrapping_neg),
        Kind::Float => computing!(alone, unary, |x: f32| -x),
        Kind::Double => computing!(alone, unary, |x: f64| -x),
        Kind::Int | Kind::Reference => computing!(alone, unary, i32::wrapping_neg),
    }
}

pub fn conversion_handlers(from: Kind, to: BasicType) -> Handlers {
    match from {
        Kind::Long => conversion_from!(i64, to),
        Kind::Float => conversion_from!(f32, to),
        Kind::Double => conversion_from!(f64, to),
        Kind::Int | Kind::Reference => conversion_from!(i32, to),
    }
}

pub fn comparison_handlers(kind: Kind) -> Handlers {
    match kind {
        Kind::Float => computing!(alone, compare::<f32>),
        Kind::Double => computing!(alone, compare::<f64>),
        Kind::Long | Kind::Int | Kind::Reference => computing!(alone, compare::<i64>),
    }
}
