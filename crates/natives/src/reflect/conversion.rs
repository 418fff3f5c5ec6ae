//! The conversions that reflection applies to arguments and array elements: unboxing, then widening (JLS 5.1.2).

use siphon_classfile::BasicType;
use siphon_runtime::exceptions::ILLEGAL_ARGUMENT;
use siphon_runtime::{Cx, Handle, Thrown, Value};

pub(super) fn throw_mismatch(cx: &mut Cx) -> Thrown {
    cx.throw(&ILLEGAL_ARGUMENT, "argument type mismatch")
}

pub(super) fn widen<'s>(cx: &mut Cx, value: Value<'s>, from: BasicType, to: BasicType) -> Result<Value<'s>, Thrown> {
    use BasicType::*;
    let is_integer = matches!(from, Byte | Char | Short | Int);
    Ok(match (value, to) {
        _ if from == to || (from, to) == (Byte, Short) || is_integer && to == Int => value,
        (Value::Int(value), Long) if is_integer => Value::Long(value.into()),
        (Value::Int(value), Float) if is_integer => Value::Float(value as f32),
        (Value::Int(value), Double) if is_integer => Value::Double(value.into()),
        (Value::Long(value), Float) => Value::Float(value as f32),
        (Value::Long(value), Double) => Value::Double(value as f64),
        (Value::Float(value), Double) => Value::Double(value.into()),
        _ => return Err(throw_mismatch(cx)),
    })
}

pub(super) fn unbox_as<'s>(cx: &mut Cx<'s>, object: Option<Handle<'_>>, to: BasicType) -> Result<Value<'s>, Thrown> {
    let object = object.ok_or_else(|| cx.throw_without_message(&ILLEGAL_ARGUMENT))?;
    let (from, value) = cx.unbox(object).ok_or_else(|| throw_mismatch(cx))?;
    widen(cx, value, from, to)
}
