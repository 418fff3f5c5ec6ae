//! Resolving a `MemberName` to the method or field that it names.

use siphon_classfile::{AccessFlags, BasicType, InvokeKind, ReferenceKind, Utf8};
use siphon_jni::native;
use siphon_method_area::{Annotations, Class, Dispatch, Field, Method};
use siphon_runtime::exceptions::{ILLEGAL_ARGUMENT, INTERNAL};
use siphon_runtime::jdk::{
    CLASS, MEMBER_NAME, MEMBER_NAME_VMTARGET, METHOD_TYPE, METHOD_TYPE_PARAMETERS, OBJECT, STRING,
};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Raw, Reference, Thrown, Value};

use crate::reflect;

static REFLECTED_FIELD: KnownClass = KnownClass::new("java/lang/reflect/Field");
static RETURN_TYPE: KnownField<Reference> = KnownField::new(&METHOD_TYPE, "rtype");
static CLAZZ: KnownField<Reference> = KnownField::new(&MEMBER_NAME, "clazz");
static NAME: KnownField<Reference> = KnownField::new(&MEMBER_NAME, "name");
static TYPE: KnownField<Reference> = KnownField::new(&MEMBER_NAME, "type");
static FLAGS: KnownField<i32> = KnownField::new(&MEMBER_NAME, "flags");

// `flags` holds the member's modifiers, these, and a reference kind.
pub(super) const IS_METHOD: i32 = 1 << 16;
pub(super) const IS_CONSTRUCTOR: i32 = 1 << 17;
pub(super) const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const HIDDEN: i32 = 1 << 22;
const KIND_SHIFT: u32 = 24;

pub(super) enum Member {
    Method(&'static Method),
    Field(&'static Field),
}

fn member_of(name: Raw<'_>) -> Option<Member> {
    let address = Some(name.get(&MEMBER_NAME_VMTARGET) as u32).filter(|address| *address != 0)?;
    // SAFETY: the VM sets `vmtarget`, and `flags` to say which kind it is.
    Some(unsafe {
        if name.get(&FLAGS) & IS_FIELD != 0 {
            Member::Field(Field::at(address))
        } else {
            Member::Method(Method::at(address))
        }
    })
}

fn kind_of(name: Raw<'_>) -> Option<ReferenceKind> {
    ReferenceKind::from_u8((name.get(&FLAGS) >> KIND_SHIFT & 0xf) as u8)
}

fn fill(cx: &Cx, name: Handle<'_>, class: &Class, target: u32, kind: ReferenceKind, flags: i32) {
    let name = cx.get(name);
    name.set_reference(&CLAZZ, Some(cx.raw_mirror(class)));
    name.set(&MEMBER_NAME_VMTARGET, target as i32);
    name.set(&FLAGS, flags | (kind as i32) << KIND_SHIFT);
}

/// `named` is the class through which the method was found. A call that needs no dispatch is made special.
pub(crate) fn fill_with_method(cx: &Cx, name: Handle<'_>, named: &Class, method: &Method, dispatch: Dispatch) {
    let (class, kind) = match dispatch {
        Dispatch::Exact if method.is_static() => (method.class(), ReferenceKind::InvokeStatic),
        Dispatch::Exact => (method.class(), ReferenceKind::InvokeSpecial),
        Dispatch::Virtual(_) => (method.class(), ReferenceKind::InvokeVirtual),
        Dispatch::Interface(_) if named.is_interface() => (method.class(), ReferenceKind::InvokeInterface),
        Dispatch::Interface(_) => (named, ReferenceKind::InvokeVirtual),
    };
    fill(cx, name, class, method.address(), kind, method_flags(method));
}

/// A method's part of `flags`, without a reference kind.
fn method_flags(method: &Method) -> i32 {
    let mut modifiers = method.flags() & AccessFlags::OF_METHOD;
    if method.is_signature_polymorphic() {
        modifiers -= AccessFlags::VARARGS;
    } else if !method.member().flags.contains(AccessFlags::NATIVE) {
        // The VM may have substituted a native for it.
        modifiers -= AccessFlags::NATIVE;
    }
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitivity = if method.annotations().contains(Annotations::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    i32::from(modifiers.bits()) | sort | sensitivity
}

/// The flags of a frame of `method`, as `StackWalker` reads them.
pub(crate) fn frame_flags(method: &Method) -> i32 {
    method_flags(method) | if method.is_hidden() { HIDDEN } else { 0 }
}

pub(super) fn fill_with_field(cx: &Cx, name: Handle<'_>, field: &Field, is_setter: bool) {
    let kind = match (field.is_static(), is_setter) {
        (false, false) => ReferenceKind::GetField,
        (true, false) => ReferenceKind::GetStatic,
        (false, true) => ReferenceKind::PutField,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trust = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    let modifiers = field.flags() & AccessFlags::OF_FIELD;
    fill(cx, name, field.class(), field.address(), kind, i32::from(modifiers.bits()) | IS_FIELD | trust);
}

/// The descriptor of a `MemberName`'s type, which is a `Class`, a `String` or a `MethodType`.
fn descriptor_of(ty: Raw<'_>) -> Option<Vec<u8>> {
    match ty.class() {
        class if class == CLASS.get() => Some(ty.as_class().descriptor()),
        class if class == STRING.get() => Some(ty.to_modified_utf8()),
        class if METHOD_TYPE.is_supertype_of(class) => {
            let (parameters, mut descriptor) = (ty.reference(&METHOD_TYPE_PARAMETERS)?, vec![b'(']);
            for index in 0..parameters.length() {
                descriptor.extend(parameters.element(index)?.as_class().descriptor());
            }
            descriptor.push(b')');
            descriptor.extend(ty.reference(&RETURN_TYPE)?.as_class().descriptor());
            Some(descriptor)
        }
        _ => None,
    }
}

#[native(static "java/lang/invoke/MethodHandleNatives.registerNatives")]
fn register_natives(_: &mut Cx) {}

#[native(static "java/lang/invoke/MethodHandleNatives.init")]
fn init<'s>(cx: &mut Cx<'s>, name: Handle<'s>, reflected: Handle<'s>) {
    if REFLECTED_FIELD.is_supertype_of(cx.class_of(reflected)) {
        let field = reflect::field_of(cx, reflected);
        return fill_with_field(cx, name, field, false);
    }
    let method = reflect::method_of(cx, reflected);
    // The library describes those itself when it finds the name untouched.
    if !method.is_signature_polymorphic() {
        fill_with_method(cx, name, method.class(), method, method.dispatch());
    }
}

/// Supplies the class, name and descriptor that a resolved `MemberName` lacks.
#[native(static "java/lang/invoke/MethodHandleNatives.expand")]
fn expand<'s>(cx: &mut Cx<'s>, name: Handle<'s>) -> Result<(), Thrown> {
    let (class, member_name, descriptor) = match member_of(cx.get(name)) {
        Some(Member::Method(method)) => (method.class(), method.name(), method.descriptor()),
        Some(Member::Field(field)) => (field.class(), field.name(), field.descriptor()),
        None => return Err(cx.throw(&INTERNAL, "nothing to expand")),
    };
    let values = [cx.mirror(class), cx.intern_utf8(member_name)?, cx.new_string_from_utf8(descriptor)?];
    for (field, value) in [&CLAZZ, &NAME, &TYPE].into_iter().zip(values) {
        if cx.get(name).reference(field).is_none() {
            cx.get(name).set_reference(field, Some(cx.get(value)));
        }
    }
    Ok(())
}

#[native(static "java/lang/invoke/MethodHandleNatives.resolve")]
fn resolve<'s>(
    cx: &mut Cx<'s>,
    name: Handle<'s>,
    caller: Option<&'static Class>,
    lookup_mode: i32,
    is_speculative: bool,
) -> Result<Option<Handle<'s>>, Thrown> {
    /// The mode of a public lookup, which stands for no class and so imposes no loading constraints.
    const UNCONDITIONAL: i32 = 0x20;
    let caller = caller.filter(|_| lookup_mode != UNCONDITIONAL);
    match resolve_or_throw(cx, name, caller) {
        Err(thrown) if is_speculative => {
            cx.catch(thrown);
            Ok(None)
        }
        outcome => outcome.map(|()| Some(name)),
    }
}

fn resolve_or_throw(cx: &mut Cx, name: Handle<'_>, caller: Option<&'static Class>) -> Result<(), Thrown> {
    let raw = cx.get(name);
    if member_of(raw).is_some() {
        return Ok(());
    }
    let parts =
        (raw.reference(&CLAZZ), raw.reference(&NAME), raw.reference(&TYPE).and_then(descriptor_of), kind_of(raw));
    let (Some(class), Some(member_name), Some(descriptor), Some(kind)) = parts else {
        return Err(cx.throw(&ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let class = Some(class.as_class()).filter(|class| !class.is_array()).unwrap_or(OBJECT.get());
    let member_name = member_name.to_modified_utf8();
    cx.link(class)?;
    let (member_name, descriptor) = (Utf8(&member_name), Utf8(&descriptor));

    let Some(invoke_kind) = kind.invoke_kind() else {
        // The library checks access to fields itself.
        let field = cx.lookup_field(class, member_name, descriptor)?;
        caller.map_or(Ok(()), |caller| cx.constrain_field_access(caller, field))?;
        fill_with_field(cx, name, field, matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic));
        return Ok(());
    };
    if invoke_kind == InvokeKind::Interface {
        cx.check_is_interface(class, true)?;
    }
    let method = match class.polymorphic_method(member_name) {
        Some(declared) => {
            let form = siphon_runtime::linking::intrinsic_form(declared, descriptor);
            form.ok_or_else(|| cx.throw_no_such_method(class, member_name, descriptor))?
        }
        None => cx.lookup_method(caller, class, member_name, descriptor)?,
    };
    cx.check_invoke_kind(method, invoke_kind)?;
    if invoke_kind == InvokeKind::Special && !method.is_signature_polymorphic() {
        caller.map_or(Ok(()), |caller| cx.check_special_interface(caller, class, method))?;
        let selected = class.select_special(caller.unwrap_or(class), method);
        let selected = selected.map_err(|error| cx.throw_selection_error(class, method, error))?;
        fill_with_method(cx, name, class, selected, Dispatch::Exact);
    } else {
        fill_with_method(cx, name, class, method, method.dispatch());
    }
    Ok(())
}

fn resolved_field(cx: &mut Cx, name: Handle<'_>) -> Result<&'static Field, Thrown> {
    match member_of(cx.get(name)) {
        Some(Member::Field(field)) => Ok(field),
        _ => Err(cx.throw(&INTERNAL, "mname not resolved")),
    }
}

#[native(
    static "java/lang/invoke/MethodHandleNatives.objectFieldOffset",
    "java/lang/invoke/MethodHandleNatives.staticFieldOffset"
)]
fn field_offset<'s>(cx: &mut Cx<'s>, name: Handle<'s>) -> Result<i64, Thrown> {
    resolved_field(cx, name).map(Field::unsafe_offset)
}

#[native(static "java/lang/invoke/MethodHandleNatives.staticFieldBase")]
fn static_field_base<'s>(cx: &mut Cx<'s>, name: Handle<'s>) -> Result<&'static Class, Thrown> {
    resolved_field(cx, name).map(Field::class)
}

/// For the library's assertions: a field's offset and class, or a method's table index and the name itself.
#[native(static "java/lang/invoke/MethodHandleNatives.getMemberVMInfo")]
fn member_info<'s>(cx: &mut Cx<'s>, name: Handle<'s>) -> Result<Option<Handle<'s>>, Thrown> {
    let is_dispatched =
        matches!(kind_of(cx.get(name)), Some(ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface));
    let (index, target) = match member_of(cx.get(name)) {
        Some(Member::Field(field)) => (field.unsafe_offset(), cx.mirror(field.class())),
        Some(Member::Method(method)) => match method.dispatch() {
            Dispatch::Virtual(index) | Dispatch::Interface(index) if is_dispatched => (index.into(), name),
            _ => (-1, name),
        },
        None => return Ok(None),
    };
    let (index, info) = (cx.box_value(BasicType::Long, Value::Long(index))?, cx.new_array_of(OBJECT.get(), 2)?);
    cx.get(info).set_element(0, cx.get_nullable(index));
    cx.get(info).set_element(1, Some(cx.get(target)));
    Ok(Some(info))
}

/// With assertions on, the library compares its constants with those that the VM lists here. The list is empty.
#[native(static "java/lang/invoke/MethodHandleNatives.getNamedCon")]
fn named_constant<'s>(_: &mut Cx<'s>, _index: i32, _name: Handle<'s>) -> i32 {
    0
}
