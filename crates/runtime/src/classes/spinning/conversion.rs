//! The conversions that `LambdaMetafactory` makes between an interface method's types and its implementation's.

use siphon_classfile::BasicType::{self, *};
use siphon_classfile::{CodeWriter, InvokeKind, Kind, opcode};
use siphon_method_area::Class;

const NUMBER: &[u8] = b"java/lang/Number";

pub(super) fn box_name(ty: BasicType) -> &'static [u8] {
    match ty {
        Boolean => b"java/lang/Boolean",
        Byte => b"java/lang/Byte",
        Char => b"java/lang/Character",
        Short => b"java/lang/Short",
        Int => b"java/lang/Integer",
        Long => b"java/lang/Long",
        Float => b"java/lang/Float",
        Double => b"java/lang/Double",
        Reference | Void => b"java/lang/Void",
    }
}

fn unboxed(class: &Class) -> Option<BasicType> {
    BasicType::PRIMITIVES.into_iter().find(|&ty| class.name().0 == box_name(ty))
}

/// JLS 5.1.2, or no change.
fn widens(from: BasicType, to: BasicType) -> bool {
    let rank = |ty| [Byte, Short, Int, Long, Float, Double].iter().position(|&other| other == ty);
    let from_rank = if from == Char { rank(Short) } else { rank(from) };
    from == to || from_rank.zip(rank(to)).is_some_and(|(from, to)| from < to)
}

/// Whether a `from` surely converts to a `to`. Unless `is_strict`, a cast may come first.
pub(super) fn is_adaptable(from: &Class, to: &Class, is_strict: bool) -> bool {
    match (from.primitive_type(), to.primitive_type()) {
        (Some(Void), _) | (_, Some(Void)) => from == to,
        (Some(from), Some(to)) => widens(from, to),
        (Some(from), None) => match to.name().0 {
            b"java/lang/Object" | b"java/lang/Comparable" | b"java/io/Serializable" => true,
            NUMBER => !matches!(from, Boolean | Char),
            name => name == box_name(from),
        },
        (None, Some(to)) => {
            unboxed(from).map_or(!is_strict && from.name().0 != box_name(Void), |from| widens(from, to))
        }
        (None, None) => !is_strict || from.is_subtype_of(to),
    }
}

fn widen(code: &mut CodeWriter<'_>, from: BasicType, to: BasicType) {
    code.op(match (from.kind(), to.kind()) {
        (Some(Kind::Int), Some(Kind::Long)) => opcode!("i2l"),
        (Some(Kind::Int), Some(Kind::Float)) => opcode!("i2f"),
        (Some(Kind::Int), Some(Kind::Double)) => opcode!("i2d"),
        (Some(Kind::Long), Some(Kind::Float)) => opcode!("l2f"),
        (Some(Kind::Long), Some(Kind::Double)) => opcode!("l2d"),
        (Some(Kind::Float), Some(Kind::Double)) => opcode!("f2d"),
        _ => return,
    });
}

pub(super) fn box_primitive(code: &mut CodeWriter<'_>, ty: BasicType) {
    let descriptor = [&[b'(', ty.descriptor_char(), b')', b'L'], box_name(ty), b";"].concat();
    code.invoke(InvokeKind::Static, box_name(ty), b"valueOf", &descriptor);
}

/// The class whose method yields a `ty`.
fn unboxer(ty: BasicType) -> &'static [u8] {
    if matches!(ty, Boolean | Char) { box_name(ty) } else { NUMBER }
}

fn unbox(code: &mut CodeWriter<'_>, ty: BasicType) {
    let name = [ty.java_name(), "Value"].concat();
    code.invoke(InvokeKind::Virtual, unboxer(ty), name.as_bytes(), &[b'(', b')', ty.descriptor_char()]);
}

fn cast(code: &mut CodeWriter<'_>, class: &Class) {
    if class.superclass().is_some() {
        code.class_op(opcode!("checkcast"), &class.name());
    }
}

/// Turns the `from` on the stack into a `to`, having checked that it is a `via`.
pub(super) fn convert(code: &mut CodeWriter<'_>, from: &Class, via: &Class, to: &Class) {
    match (from.primitive_type(), to.primitive_type()) {
        (Some(Void), _) | (_, Some(Void)) => {}
        (Some(from), Some(to)) => widen(code, from, to),
        (Some(from), None) => {
            let boxed = unboxed(to).unwrap_or(from);
            widen(code, from, boxed);
            box_primitive(code, boxed);
            if to.name().0 != box_name(boxed) {
                cast(code, to);
            }
        }
        (None, primitive) => {
            let checked = if via.is_primitive() { from } else { via };
            if checked != from {
                cast(code, checked);
            }
            match (unboxed(checked), primitive) {
                (_, None) if checked == to => {}
                (_, None) => cast(code, to),
                (Some(boxed @ (Boolean | Char)), Some(to)) => {
                    unbox(code, boxed);
                    widen(code, boxed, to);
                }
                (_, Some(to)) => unbox(code.class_op(opcode!("checkcast"), unboxer(to)), to),
            }
        }
    }
}
