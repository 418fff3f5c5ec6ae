//! `java.lang.reflect.Array`.

use siphon_classfile::BasicType;
use siphon_jni::native;
use siphon_method_area::Class;
use siphon_runtime::exceptions::{ARRAY_INDEX_OUT_OF_BOUNDS, ILLEGAL_ARGUMENT, NEGATIVE_ARRAY_SIZE};
use siphon_runtime::{Cx, Handle, Primitive, Thrown, Value};

use super::conversion::{throw_mismatch, unbox_as, widen};

const MAX_DIMENSIONS: usize = 255;

#[native(static "java/lang/reflect/Array.newArray", export = "JVM_NewArray")]
fn new_array<'s>(cx: &mut Cx<'s>, component: &'static Class, length: i32) -> Result<Handle<'s>, Thrown> {
    let length = usize::try_from(length).map_err(|_| cx.throw(&NEGATIVE_ARRAY_SIZE, length))?;
    cx.new_array_of(component, length)
}

#[native(static "java/lang/reflect/Array.multiNewArray", export = "JVM_NewMultiArray")]
fn new_multi_array<'s>(cx: &mut Cx<'s>, element: &'static Class, lengths: Handle<'s>) -> Result<Handle<'s>, Thrown> {
    let lengths = cx.get(lengths).elements::<i32>().to_vec();
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(cx.throw_without_message(&ILLEGAL_ARGUMENT));
    }
    if let Some(length) = lengths.iter().find(|&&length| length < 0) {
        return Err(cx.throw(&NEGATIVE_ARRAY_SIZE, length));
    }
    let class = lengths.iter().try_fold(element, |component, _| cx.array_class_of(component))?;
    cx.new_multi_array(class, &lengths)
}

fn component_of(cx: &mut Cx, array: Handle) -> Result<&'static Class, Thrown> {
    cx.class_of(array).component().ok_or_else(|| cx.throw(&ILLEGAL_ARGUMENT, "Argument is not an array"))
}

fn primitive_component_of(cx: &mut Cx, array: Handle) -> Result<BasicType, Thrown> {
    let ty = component_of(cx, array)?.primitive_type();
    ty.ok_or_else(|| cx.throw(&ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"))
}

fn check_index(cx: &mut Cx, array: Handle, index: i32) -> Result<usize, Thrown> {
    let index = usize::try_from(index).ok().filter(|index| *index < cx.get(array).length());
    index.ok_or_else(|| cx.throw_without_message(&ARRAY_INDEX_OUT_OF_BOUNDS))
}

#[native(static "java/lang/reflect/Array.getLength", export = "JVM_GetArrayLength")]
fn length(cx: &mut Cx, array: Handle) -> Result<i32, Thrown> {
    component_of(cx, array)?;
    Ok(cx.get(array).length() as i32)
}

#[native(static "java/lang/reflect/Array.get", export = "JVM_GetArrayElement")]
fn get<'s>(cx: &mut Cx<'s>, array: Handle<'s>, index: i32) -> Result<Option<Handle<'s>>, Thrown> {
    let (component, index) = (component_of(cx, array)?, check_index(cx, array, index)?);
    cx.box_value(component.basic_type(), cx.get_element(array, index))
}

#[native(static "java/lang/reflect/Array.set", export = "JVM_SetArrayElement")]
fn set(cx: &mut Cx, array: Handle, index: i32, element: Option<Handle>) -> Result<(), Thrown> {
    let component = component_of(cx, array)?;
    if component.is_primitive() && element.is_none() {
        return Err(cx.throw_without_message(&ILLEGAL_ARGUMENT));
    }
    let index = check_index(cx, array, index)?;
    let value = match component.primitive_type() {
        Some(ty) => unbox_as(cx, element, ty)?,
        None if element.is_none_or(|element| cx.class_of(element).is_subtype_of(component)) => element.into(),
        None => return Err(cx.throw(&ILLEGAL_ARGUMENT, "array element type mismatch")),
    };
    cx.set_element(array, index, value);
    Ok(())
}

/// The bits of an element widened to `ty`.
fn get_primitive(cx: &mut Cx, array: Handle, index: i32, ty: BasicType) -> Result<u64, Thrown> {
    let (component, index) = (primitive_component_of(cx, array)?, check_index(cx, array, index)?);
    let element = cx.get_element(array, index);
    Ok(widen(cx, element, component, ty)?.to_bits(cx))
}

fn set_primitive(cx: &mut Cx, array: Handle, index: i32, value: Value, ty: BasicType) -> Result<(), Thrown> {
    let (component, index) = (primitive_component_of(cx, array)?, check_index(cx, array, index)?);
    let value = widen(cx, value, ty, component)?;
    cx.set_element(array, index, value);
    Ok(())
}

macro_rules! accessors {
    ($($name:literal $get:ident $set:ident $ty:ty = $from_bits:expr;)*) => {$(
        #[native(static concat!("java/lang/reflect/Array.get", $name))]
        fn $get(cx: &mut Cx, array: Handle, index: i32) -> Result<$ty, Thrown> {
            get_primitive(cx, array, index, <$ty>::TYPE).map($from_bits)
        }

        #[native(static concat!("java/lang/reflect/Array.set", $name))]
        fn $set(cx: &mut Cx, array: Handle, index: i32, value: $ty) -> Result<(), Thrown> {
            set_primitive(cx, array, index, value.into(), <$ty>::TYPE)
        }
    )*};
}

accessors! {
    "Boolean" get_boolean set_boolean bool = |bits| bits != 0;
    "Byte" get_byte set_byte i8 = |bits| bits as i8;
    "Char" get_char set_char u16 = |bits| bits as u16;
    "Short" get_short set_short i16 = |bits| bits as i16;
    "Int" get_int set_int i32 = |bits| bits as i32;
    "Long" get_long set_long i64 = |bits| bits as i64;
    "Float" get_float set_float f32 = |bits| f32::from_bits(bits as u32);
    "Double" get_double set_double f64 = f64::from_bits;
}

/// C names a type by its `newarray` code.
fn coded_type(cx: &mut Cx, code: i8) -> Result<BasicType, Thrown> {
    BasicType::from_atype(code as u8).ok_or_else(|| throw_mismatch(cx))
}

/// The result is a `jvalue`.
#[native(export = "JVM_GetPrimitiveArrayElement")]
fn get_coded(cx: &mut Cx, array: Handle, index: i32, code: i8) -> Result<i64, Thrown> {
    let ty = coded_type(cx, code)?;
    Ok(get_primitive(cx, array, index, ty)? as i64)
}

#[native(export = "JVM_SetPrimitiveArrayElement")]
fn set_coded(cx: &mut Cx, array: Handle, index: i32, jvalue: i64, code: i8) -> Result<(), Thrown> {
    let ty = coded_type(cx, code)?;
    // SAFETY: `ty` is primitive.
    let value = unsafe { Value::from_bits(cx, ty, jvalue as u64) };
    set_primitive(cx, array, index, value, ty)
}
