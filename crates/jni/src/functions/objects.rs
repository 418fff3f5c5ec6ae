//! Object operations, monitors and direct buffers.

use std::ffi::c_void;

use siphon_macros::jni_function;
use siphon_method_area::Class;
use siphon_runtime::exceptions::INSTANTIATION_EXCEPTION;
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Raw, Thrown, Value};

use crate::marshal::Succeeded;

static BUFFER: KnownClass = KnownClass::new("java/nio/Buffer");
static ADDRESS: KnownField<i64> = KnownField::new(&BUFFER, "address");
static CAPACITY: KnownField<i32> = KnownField::new(&BUFFER, "capacity");
static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static DIRECT_BYTE_BUFFER: KnownClass = KnownClass::new("java/nio/DirectByteBuffer");
static VIRTUAL_THREAD: KnownClass = KnownClass::new("java/lang/BaseVirtualThread");

pub(super) fn new_instance<'s>(cx: &mut Cx<'s>, class: &'static Class) -> Result<Handle<'s>, Thrown> {
    if class.is_instantiable() { cx.new_instance(class) } else { Err(cx.throw(&INSTANTIATION_EXCEPTION, class)) }
}

#[jni_function]
pub fn allocate<'s>(cx: &mut Cx<'s>, class: &'static Class) -> Result<Handle<'s>, Thrown> {
    new_instance(cx, class)
}

#[jni_function]
pub fn get_class(cx: &Cx, object: Handle) -> &'static Class {
    cx.class_of(object)
}

#[jni_function]
pub fn is_same(cx: &Cx, first: Option<Handle>, second: Option<Handle>) -> bool {
    cx.get_nullable(first) == cx.get_nullable(second)
}

#[jni_function]
pub fn is_instance_of(cx: &Cx, object: Option<Handle>, class: &'static Class) -> bool {
    object.is_none_or(|object| cx.class_of(object).is_subtype_of(class))
}

#[jni_function]
pub fn is_virtual_thread(cx: &Cx, object: Option<Handle>) -> bool {
    object.is_some_and(|object| VIRTUAL_THREAD.is_supertype_of(cx.class_of(object)))
}

#[jni_function]
pub fn monitor_enter(cx: &mut Cx, object: Handle) -> Succeeded {
    cx.monitor_enter_unstructured(object);
    Succeeded
}

#[jni_function]
pub fn monitor_exit(cx: &mut Cx, object: Handle) -> Result<Succeeded, Thrown> {
    cx.monitor_exit_unstructured(object).map(|()| Succeeded)
}

#[jni_function]
pub fn new_direct_buffer<'s>(cx: &mut Cx<'s>, address: i64, capacity: i64) -> Result<Handle<'s>, Thrown> {
    let class = DIRECT_BYTE_BUFFER.load(cx)?;
    let (descriptor, capacity) = match class.declared_method("<init>".into(), "(JJ)V".into()) {
        Some(_) => ("(JJ)V", Value::Long(capacity)),
        None => ("(JI)V", Value::Int(capacity as i32)),
    };
    cx.construct(class, descriptor, &[address.into(), capacity])
}

fn as_direct_buffer<'a>(cx: &'a Cx, object: Option<Handle>) -> Option<Raw<'a>> {
    cx.get_nullable(object).filter(|object| DIRECT_BUFFER.is_supertype_of(object.class()))
}

#[jni_function]
pub fn direct_buffer_address(cx: &Cx, buffer: Option<Handle>) -> *mut c_void {
    as_direct_buffer(cx, buffer).map_or(0, |buffer| buffer.get(&ADDRESS)) as *mut c_void
}

#[jni_function]
pub fn direct_buffer_capacity(cx: &Cx, buffer: Option<Handle>) -> i64 {
    as_direct_buffer(cx, buffer).map_or(-1, |buffer| buffer.get(&CAPACITY).into())
}
