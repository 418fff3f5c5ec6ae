//! Where a class keeps its variables, and making its instances without the usual checks.

use siphon_jni::native;
use siphon_layout::object;
use siphon_method_area::{Class, Field};
use siphon_runtime::exceptions::{ILLEGAL_ARGUMENT, INSTANTIATION_EXCEPTION, INTERNAL};
use siphon_runtime::jdk::CLASS;
use siphon_runtime::{Cx, Handle, KnownClass, Thrown};

use crate::reflect::field_of;

static ILLEGAL_ACCESS_EXCEPTION: KnownClass = KnownClass::new("java/lang/IllegalAccessException");

fn checked_field(cx: &mut Cx, field: Handle, is_static: bool) -> Result<&'static Field, Thrown> {
    let field = field_of(cx, field);
    if field.is_static() == is_static { Ok(field) } else { Err(cx.throw_without_message(&ILLEGAL_ARGUMENT)) }
}

#[native("jdk/internal/misc/Unsafe.objectFieldOffset0")]
fn object_field_offset(cx: &mut Cx, _: Handle, field: Handle) -> Result<i64, Thrown> {
    checked_field(cx, field, false).map(Field::unsafe_offset)
}

#[native("jdk/internal/misc/Unsafe.objectFieldOffset1")]
fn named_field_offset(cx: &mut Cx, _: Handle, class: &'static Class, name: Handle) -> Result<i64, Thrown> {
    let name = cx.get(name).to_modified_utf8();
    let field = class.fields().iter().find(|field| field.name().0 == name && field.member().is_some());
    field.map(Field::unsafe_offset).ok_or_else(|| cx.throw_without_message(&INTERNAL))
}

#[native("jdk/internal/misc/Unsafe.staticFieldOffset0")]
fn static_field_offset(cx: &mut Cx, _: Handle, field: Handle) -> Result<i64, Thrown> {
    checked_field(cx, field, true).map(Field::unsafe_offset)
}

#[native("jdk/internal/misc/Unsafe.staticFieldBase0")]
fn static_field_base(cx: &mut Cx, _: Handle, field: Handle) -> Result<&'static Class, Thrown> {
    checked_field(cx, field, true).map(Field::class)
}

fn element_shift(cx: &mut Cx, class: &Class) -> Result<u8, Thrown> {
    if !class.is_array() {
        return Err(cx.throw(&ILLEGAL_ARGUMENT, format_args!("{class} is not an array class")));
    }
    Ok(class.header().element_shift)
}

#[native("jdk/internal/misc/Unsafe.arrayBaseOffset0")]
fn array_base_offset(cx: &mut Cx, _: Handle, class: &'static Class) -> Result<i32, Thrown> {
    Ok(object::array_base(element_shift(cx, class)?) as i32)
}

#[native("jdk/internal/misc/Unsafe.arrayIndexScale0")]
fn array_index_scale(cx: &mut Cx, _: Handle, class: &'static Class) -> Result<i32, Thrown> {
    Ok(1 << element_shift(cx, class)?)
}

#[native("jdk/internal/misc/Unsafe.shouldBeInitialized0")]
fn should_be_initialized(_: &mut Cx, _: Handle, class: &'static Class) -> bool {
    !class.is_initialized()
}

#[native("jdk/internal/misc/Unsafe.ensureClassInitialized0")]
fn ensure_class_initialized(cx: &mut Cx, _: Handle, class: &'static Class) -> Result<(), Thrown> {
    cx.initialize(class)
}

#[native("jdk/internal/misc/Unsafe.allocateInstance")]
fn allocate_instance<'s>(cx: &mut Cx<'s>, _: Handle<'s>, class: &'static Class) -> Result<Handle<'s>, Thrown> {
    match () {
        () if class.is_primitive() => Err(cx.throw_without_message(&INSTANTIATION_EXCEPTION)),
        () if !class.is_instantiable() => Err(cx.throw(&INSTANTIATION_EXCEPTION, class)),
        () if class == CLASS.get() => Err(cx.throw(&ILLEGAL_ACCESS_EXCEPTION, class)),
        () => cx.new_instance(class),
    }
}

#[native("jdk/internal/misc/Unsafe.throwException")]
fn throw_exception(cx: &mut Cx, _: Handle, exception: Handle) -> Result<(), Thrown> {
    Err(cx.throw_object(exception))
}
