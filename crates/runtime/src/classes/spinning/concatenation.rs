//! `StringConcatFactory`: a method that measures the pieces, and fills one array from its end.
//!
//! It calls the library's `StringConcatHelper`, so its class lies in `java.lang` and takes every reference as an
//! `Object`. That helper keeps a length and, above it, a bit for UTF-16 in one `long`.

use siphon_classfile::BasicType::{self, *};
use siphon_classfile::InvokeKind::Static;
use siphon_classfile::{CodeWriter, Constant, Utf8, opcode};
use siphon_method_area::CallSite;

use super::{ADAPTER, ADAPTER_FLAGS, Refusal, Result, Site, linked_to, require, slots_of};
use crate::jdk::STRING;
use crate::{Cx, vm};

const HELPER: &[u8] = b"java/lang/StringConcatHelper";
const ARGUMENT_TAG: u8 = 1;
const CONSTANT_TAG: u8 = 2;
const MOST_SLOTS: usize = 200;

/// A parameter's type, and its local variable.
type Piece = (BasicType, usize);

pub(super) fn link(cx: &mut Cx<'_>, site: &Site) -> Result<CallSite> {
    let Some(Constant::String(recipe)) = site.argument(0) else { return Err(Refusal::Unusual) };
    let (parameters, slots) = (&site.ty.parameters, slots_of(&site.ty.parameters, 0));
    let texts: Vec<&[u8]> = recipe.0.split(|&byte| byte == ARGUMENT_TAG).collect();
    require(site.arguments.len() == 1 && !recipe.contains(&CONSTANT_TAG) && site.ty.result == STRING.get())?;
    require(!parameters.is_empty() && texts.len() == parameters.len() + 1 && slots[parameters.len()] <= MOST_SLOTS)?;

    let pieces: Vec<Piece> = parameters.iter().map(|class| class.basic_type()).zip(slots.iter().copied()).collect();
    let erased = pieces.iter().flat_map(|&(ty, _)| descriptor(ty, b"Ljava/lang/Object;"));
    let descriptor: Vec<u8> = [b'('].into_iter().chain(erased).chain(*b")Ljava/lang/String;").collect();
    let (mut writer, free) = (site.writer(b"java/lang/String$$StringConcat"), slots[parameters.len()]);
    writer.method(ADAPTER_FLAGS, ADAPTER, &descriptor, (free + 3).max(7), |code| {
        let is_pair = pieces.iter().all(|&(ty, _)| ty == Reference)
            && pieces.len() + texts.iter().filter(|text| !text.is_empty()).count() == 2;
        match (&texts[..], &pieces[..]) {
            ([b"", b""], &[(ty, slot)]) if ty != Reference => value_of(code.load(ty, slot), ty),
            _ if is_pair => join_pair(code, &texts, &pieces),
            _ => join(code, &texts, pieces.clone(), free),
        }
        code.return_value(Reference);
    });
    cx.define_spun(site, vm().method_area.boot_loader(), writer, None).map(linked_to)
}

/// How the library's methods take a `ty`.
pub(super) fn descriptor(ty: BasicType, reference: &[u8]) -> Vec<u8> {
    match ty {
        Reference => reference.to_vec(),
        Byte | Short => vec![b'I'],
        _ => vec![ty.descriptor_char()],
    }
}

fn value_of(code: &mut CodeWriter<'_>, ty: BasicType) {
    let descriptor = [b"(", &descriptor(ty, b"Ljava/lang/Object;")[..], b")Ljava/lang/String;"].concat();
    match ty {
        Reference => code.invoke(Static, HELPER, b"stringOf", &descriptor),
        _ => code.invoke(Static, b"java/lang/String", b"valueOf", &descriptor),
    };
}

fn join_pair(code: &mut CodeWriter<'_>, texts: &[&[u8]], pieces: &[Piece]) {
    for (index, text) in texts.iter().enumerate() {
        if !text.is_empty() {
            code.string(text);
        }
        pieces.get(index).map(|&(ty, slot)| code.load(ty, slot));
    }
    code.invoke(Static, HELPER, b"simpleConcat", b"(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/String;");
}

fn join(code: &mut CodeWriter<'_>, texts: &[&[u8]], mut pieces: Vec<Piece>, free: usize) {
    for (ty, slot) in pieces.iter_mut().filter(|(ty, _)| matches!(ty, Reference | Float | Double)) {
        value_of(code.load(*ty, *slot), *ty);
        *ty = Reference;
        code.store(Reference, *slot);
    }
    let signature = |before: &[u8], ty, after: &[u8]| [before, &descriptor(ty, b"Ljava/lang/String;"), after].concat();
    let (suffix, prefixes) = texts.split_last().expect("splitting yields something");
    let (measure, buffer) = (free, free + 2);

    code.int(prefixes.iter().map(|text| Utf8(text).utf16().count()).sum::<usize>() as i32).op(opcode!("i2l"));
    if texts.iter().flat_map(|text| Utf8(text).utf16()).any(|unit| unit > u8::MAX.into()) {
        code.op(opcode!("lconst_1")).int(32).op(opcode!("lshl")).op(opcode!("lor"));
    }
    for &(ty, slot) in &pieces {
        code.load(ty, slot).invoke(Static, HELPER, b"mix", &signature(b"(J", ty, b")J"));
    }
    code.store(Long, measure).string(suffix).load(Long, measure);
    code.invoke(Static, HELPER, b"newArrayWithSuffix", b"(Ljava/lang/String;J)[B").op(opcode!("dup"));
    code.store(Reference, buffer).load(Long, measure);
    for (&(ty, slot), prefix) in pieces.iter().zip(prefixes).rev() {
        code.load(Reference, buffer).load(ty, slot).string(prefix);
        code.invoke(Static, HELPER, b"prepend", &signature(b"(J[B", ty, b"Ljava/lang/String;)J"));
    }
    code.invoke(Static, HELPER, b"newString", b"([BJ)Ljava/lang/String;");
}
