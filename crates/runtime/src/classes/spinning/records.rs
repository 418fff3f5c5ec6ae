//! `ObjectMethods`: a record's `equals`, `hashCode` and `toString`.

use siphon_classfile::BasicType::*;
use siphon_classfile::InvokeKind::{Special, Static, Virtual};
use siphon_classfile::{CodeWriter, Constant, ReferenceKind, Utf8, opcode};
use siphon_method_area::{CallSite, Class, Field, package_of};

use super::concatenation::descriptor;
use super::conversion::box_name;
use super::{ADAPTER, ADAPTER_FLAGS, Refusal, Result, Site, linked_to, require};
use crate::Cx;

const OBJECTS: &[u8] = b"java/util/Objects";
const BUILDER: &[u8] = b"java/lang/StringBuilder";

pub(super) fn link(cx: &mut Cx<'_>, site: &Site) -> Result<CallSite> {
    let (host, pool) = (site.host, &site.host.class_file().pool);
    let (Some(Constant::Class(record)), Some(Constant::String(names))) = (site.argument(0), site.argument(1)) else {
        return Err(Refusal::Unusual);
    };
    let field = |position| {
        let Constant::MethodHandle(handle) = site.argument(position)? else { return None };
        let member = pool.member_ref(handle.member_index).filter(|_| handle.kind == ReferenceKind::GetField)?;
        let field = host.lookup_field(member.name, member.descriptor)?;
        (pool.class_name(member.class_index)? == record && field.class() == host && !field.is_static()).then_some(field)
    };
    let fields: Vec<&Field> = (2..site.arguments.len()).map(field).collect::<Option<_>>().ok_or(Refusal::Unusual)?;
    require(record == host.name() && names.0 == fields.iter().map(|it| it.name().0).collect::<Vec<_>>().join(&b';'))?;
    let rest = site.ty.descriptor.0.strip_prefix(&[b"(", &host.descriptor()[..]].concat()[..]);
    let body = match (site.name.0, rest.ok_or(Refusal::Unusual)?) {
        (b"equals", b"Ljava/lang/Object;)Z") => equals,
        (b"hashCode", b")I") => hash_code,
        (b"toString", b")Ljava/lang/String;") => to_string,
        _ => return Err(Refusal::Unusual),
    };
    fields.iter().try_for_each(|field| cx.resolve_field_type(host, field.descriptor()).map(drop))?;
    let mut writer = site.writer(&site.class_name("$$Record"));
    writer.method(ADAPTER_FLAGS, ADAPTER, &site.ty.descriptor, 4, |code| body(code, host, &fields));
    cx.define_spun(site, host.loader(), writer, None).map(linked_to)
}

fn get(code: &mut CodeWriter<'_>, record: usize, field: &Field) {
    code.load(Reference, record);
    code.field_op(opcode!("getfield"), &field.class().name(), &field.name(), &field.descriptor());
}

fn equals(code: &mut CodeWriter<'_>, record: &Class, fields: &[&Field]) {
    let is_same = code.load(Reference, 0).load(Reference, 1).branch(opcode!("if_acmpeq"));
    code.load(Reference, 1).class_op(opcode!("instanceof"), &record.name());
    let mut differences = vec![code.branch(opcode!("ifeq"))];
    code.load(Reference, 1).class_op(opcode!("checkcast"), &record.name()).store(Reference, 1);
    // The library starts with the last.
    for field in fields.iter().rev() {
        (0..2).for_each(|side| get(code, side, field));
        differences.push(match field.ty() {
            Reference => {
                code.invoke(Static, OBJECTS, b"equals", b"(Ljava/lang/Object;Ljava/lang/Object;)Z");
                code.branch(opcode!("ifeq"))
            }
            Float => code.invoke(Static, box_name(Float), b"compare", b"(FF)I").branch(opcode!("ifne")),
            Double => code.invoke(Static, box_name(Double), b"compare", b"(DD)I").branch(opcode!("ifne")),
            Long => code.op(opcode!("lcmp")).branch(opcode!("ifne")),
            _ => code.branch(opcode!("if_icmpne")),
        });
    }
    code.bind(is_same);
    code.int(1).return_value(Boolean);
    differences.into_iter().for_each(|difference| code.bind(difference));
    code.int(0).return_value(Boolean);
}

fn hash_code(code: &mut CodeWriter<'_>, _: &Class, fields: &[&Field]) {
    code.int(0);
    for field in fields {
        get(code.int(31).op(opcode!("imul")), 0, field);
        match field.ty() {
            Reference => code.invoke(Static, OBJECTS, b"hashCode", b"(Ljava/lang/Object;)I"),
            ty => code.invoke(Static, box_name(ty), b"hashCode", &[b'(', ty.descriptor_char(), b')', b'I']),
        };
        code.op(opcode!("iadd"));
    }
    code.return_value(Int);
}

fn simple_name(class: &Class) -> Utf8<'static> {
    let (nested, package) = (class.class_file().own_inner_class(), package_of(class.name()));
    let unqualified = Utf8(&class.name().0[package.len() + usize::from(!package.is_empty())..]);
    nested.map_or(unqualified, |nested| nested.name.unwrap_or_default())
}

fn to_string(code: &mut CodeWriter<'_>, record: &Class, fields: &[&Field]) {
    let append = |code: &mut CodeWriter<'_>, ty: &[u8]| {
        code.invoke(Virtual, BUILDER, b"append", &[b"(", ty, b")L", BUILDER, b";"].concat());
    };
    code.class_op(opcode!("new"), BUILDER).op(opcode!("dup")).string(&[simple_name(record).0, b"["].concat());
    code.invoke(Special, BUILDER, b"<init>", b"(Ljava/lang/String;)V");
    for (index, field) in fields.iter().enumerate() {
        append(
            code.string(&[if index > 0 { b", " } else { &[][..] }, field.name().0, b"="].concat()),
            b"Ljava/lang/String;",
        );
        get(code, 0, field);
        append(code, &descriptor(field.ty(), b"Ljava/lang/Object;"));
    }
    append(code.int(b']'.into()), b"C");
    code.invoke(Virtual, BUILDER, b"toString", b"()Ljava/lang/String;").return_value(Reference);
}
