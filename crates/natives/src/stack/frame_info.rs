//! The objects in which `StackWalker` reports a frame.
//!
//! Each holds a token for its method with the method's address in `vmtarget`: a `MemberName` up to JDK 21, and a
//! `ResolvedMethodName` later. Names and types are made only when asked for.

use siphon_jni::native;
use siphon_method_area::{Dispatch, Method};
use siphon_runtime::jdk::{MEMBER_NAME_VMTARGET, OBJECT};
use siphon_runtime::stack::{Activation, Slot};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Raw, Reference, Thrown};
use siphon_verifier::SlotType;

use super::traces::{Location, describe};
use crate::invoke::member_name::{fill_with_method, frame_flags};
use crate::reflect::{fill, new_array_of_handles, new_blank};

static CLASS_FRAME: KnownClass = KnownClass::new("java/lang/ClassFrameInfo");
static FRAME: KnownClass = KnownClass::new("java/lang/StackFrameInfo");
static LIVE_FRAME: KnownClass = KnownClass::new("java/lang/LiveStackFrameInfo");
static RESOLVED_METHOD: KnownClass = KnownClass::new("java/lang/invoke/ResolvedMethodName");

static BCI: KnownField<i32> = KnownField::new(&FRAME, "bci");
static MEMBER: KnownField<Reference> = KnownField::new(&FRAME, "memberName");
static SCOPE: KnownField<Reference> = KnownField::new(&FRAME, "contScope");
static CLASS_OR_MEMBER: KnownField<Reference> = KnownField::new(&CLASS_FRAME, "classOrMemberName");
static RESOLVED_VMTARGET: KnownField<i32> = KnownField::new(&RESOLVED_METHOD, "vmtarget");

/// Fills in a `StackFrameInfo` of JDK 17 or 21. Only the latter has continuations.
pub(super) fn set_member_name(cx: &Cx, info: Handle, (method, bci): Location, scope: Option<Handle>) {
    let member = cx.root(cx.get(info).reference(&MEMBER).expect("the constructor makes the member name"));
    fill_with_method(cx, member, method.class(), method, Dispatch::Exact);
    if scope.is_some() {
        fill(cx, info, &[(&SCOPE, scope)]);
    }
    cx.get(info).set(&BCI, bci as i32);
}

/// Fills in a `ClassFrameInfo`.
pub(super) fn set_class(cx: &Cx, info: Handle, method: &Method) {
    static FLAGS: KnownField<i32> = KnownField::new(&CLASS_FRAME, "flags");

    let info = cx.get(info);
    info.set(&FLAGS, info.get(&FLAGS) | frame_flags(method));
    info.set_reference(&CLASS_OR_MEMBER, Some(cx.raw_mirror(method.class())));
}

/// Fills in a `StackFrameInfo` that is a `ClassFrameInfo`.
pub(super) fn set_method(cx: &mut Cx, info: Handle, at: Location, scope: Option<Handle>) -> Result<(), Thrown> {
    static HOLDER: KnownField<Reference> = KnownField::new(&RESOLVED_METHOD, "vmholder");

    let ((method, bci), token) = (at, new_blank(cx, &RESOLVED_METHOD)?);
    cx.get(token).set_reference(&HOLDER, Some(cx.raw_mirror(method.class())));
    cx.get(token).set(&RESOLVED_VMTARGET, method.address() as i32);
    set_class(cx, info, method);
    fill(cx, info, &[(&CLASS_OR_MEMBER, Some(token)), (&SCOPE, scope)]);
    cx.get(info).set(&BCI, bci as i32);
    Ok(())
}

fn location_of(info: Raw<'_>) -> Location {
    let address = if CLASS_FRAME.is_supertype_of(info.class()) {
        info.reference(&CLASS_OR_MEMBER).map(|token| token.get(&RESOLVED_VMTARGET))
    } else {
        info.reference(&MEMBER).map(|token| token.get(&MEMBER_NAME_VMTARGET))
    };
    // SAFETY: the library hands out only frames that the VM has filled in, and so whose token names a method.
    (unsafe { Method::at(address.expect("the frame has been filled in") as u32) }, info.get(&BCI) as u32)
}

#[native(static "java/lang/StackTraceElement.initStackTraceElement", export = "JVM_InitStackTraceElement")]
fn describe_frame(cx: &mut Cx, element: Handle, info: Handle) -> Result<(), Thrown> {
    describe(cx, element, location_of(cx.get(info)))
}

#[native("java/lang/StackFrameInfo.expandStackFrameInfo", export = "JVM_ExpandStackFrameInfo")]
fn expand(cx: &mut Cx, info: Handle) -> Result<(), Thrown> {
    static NAME: KnownField<Reference> = KnownField::new(&FRAME, "name");
    static TYPE: KnownField<Reference> = KnownField::new(&FRAME, "type");

    let (method, _) = location_of(cx.get(info));
    let (name, descriptor) = (cx.intern_utf8(method.name())?, cx.new_string_from_utf8(method.descriptor())?);
    fill(cx, info, &[(&NAME, Some(name)), (&TYPE, Some(descriptor))]);
    Ok(())
}

/// A frame's slot, in a form that survives a collection.
enum Held<'s> {
    Reference(Option<Handle<'s>>),
    Primitive(i64),
}

fn hold<'s>(cx: &Cx<'s>, slots: &[Slot]) -> Vec<Held<'s>> {
    // HotSpot reports a `long` or `double` in the second of its slots.
    let mut wide = None;
    let hold = |slot: &Slot| match slot.ty {
        // SAFETY: the slot has just been read from a frame.
        SlotType::Reference => Held::Reference(cx.root_nullable(unsafe { Raw::from_address(slot.bits as usize) })),
        SlotType::Long | SlotType::Double => Held::Primitive(wide.replace(slot.bits as i64).unwrap_or(0)),
        SlotType::Top => Held::Primitive(wide.take().unwrap_or(0)),
        _ => Held::Primitive((slot.bits as u32).into()),
    };
    slots.iter().map(hold).collect()
}

/// Adds the local variables, operand stack and monitors to a `LiveStackFrameInfo`.
pub(super) fn set_values(
    cx: &mut Cx,
    info: Handle,
    activation: Activation<'_>,
    monitors: &[Handle],
) -> Result<(), Thrown> {
    static LOCALS: KnownField<Reference> = KnownField::new(&LIVE_FRAME, "locals");
    static OPERANDS: KnownField<Reference> = KnownField::new(&LIVE_FRAME, "operands");
    static MONITORS: KnownField<Reference> = KnownField::new(&LIVE_FRAME, "monitors");
    static MODE: KnownField<i32> = KnownField::new(&LIVE_FRAME, "mode");
    static AS_PRIMITIVE: KnownMethod =
        KnownMethod::new(&LIVE_FRAME, "asPrimitive", "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;");
    const INTERPRETED: i32 = 1;
    const COMPILED: i32 = 2;

    let values = activation.values();
    for (field, slots) in [(&LOCALS, hold(cx, &values.locals)), (&OPERANDS, hold(cx, &values.stack))] {
        let array = cx.new_array_with(OBJECT.get(), slots, |cx, slot| match slot {
            Held::Reference(object) => Ok(cx.root_nullable(cx.get_nullable(object))),
            Held::Primitive(bits) => Ok(cx.call(&AS_PRIMITIVE, &[bits.into()])?.reference()),
        })?;
        fill(cx, info, &[(field, Some(array))]);
    }
    let monitors = new_array_of_handles(cx, OBJECT.get(), monitors)?;
    fill(cx, info, &[(&MONITORS, Some(monitors))]);
    cx.get(info).set(&MODE, if activation.is_compiled() { COMPILED } else { INTERPRETED });
    Ok(())
}
