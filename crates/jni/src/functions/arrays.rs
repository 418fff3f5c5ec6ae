//! Array operations.

use jni_sys::{JNI_ABORT, JNI_COMMIT};
use siphon_classfile::BasicType;
use siphon_macros::jni_function;
use siphon_method_area::Class;
use siphon_runtime::exceptions::{ARRAY_INDEX_OUT_OF_BOUNDS, ARRAY_STORE};
use siphon_runtime::{Cx, Handle, Primitive, Raw, Thrown, vm};

use super::copy_for_c;

#[jni_function]
pub fn length(cx: &Cx, array: Handle) -> i32 {
    cx.get(array).length() as i32
}

#[jni_function]
pub fn new<'s, T: Primitive>(cx: &mut Cx<'s>, length: i32) -> Result<Handle<'s>, Thrown> {
    let class = cx.array_class_of(vm().method_area.primitive(T::TYPE))?;
    cx.new_array(class, length)
}

#[jni_function]
pub fn new_of_objects<'s>(
    cx: &mut Cx<'s>,
    length: i32,
    component: &'static Class,
    initial: Option<Handle>,
) -> Result<Handle<'s>, Thrown> {
    cx.initialize(component)?;
    let class = cx.array_class_of(component)?;
    let array = cx.new_array(class, length)?;
    if initial.is_some() {
        (0..length as usize).for_each(|index| cx.get(array).set_element(index, cx.get_nullable(initial)));
    }
    Ok(array)
}

fn check_index(cx: &mut Cx, array: Handle, index: i32) -> Result<usize, Thrown> {
    let length = cx.get(array).length();
    usize::try_from(index)
        .ok()
        .filter(|&index| index < length)
        .ok_or_else(|| cx.throw_index_out_of_bounds(index, length))
}

#[jni_function]
pub fn get_element<'s>(cx: &mut Cx<'s>, array: Handle, index: i32) -> Result<Option<Handle<'s>>, Thrown> {
    let index = check_index(cx, array, index)?;
    Ok(cx.root_nullable(cx.get(array).element(index)))
}

#[jni_function]
pub fn set_element(cx: &mut Cx, array: Handle, index: i32, value: Option<Handle>) -> Result<(), Thrown> {
    let index = check_index(cx, array, index)?;
    if let Some((class, component)) = value.map(|value| cx.class_of(value)).zip(cx.class_of(array).component())
        && !class.is_subtype_of(component)
    {
        return Err(
            cx.throw(&ARRAY_STORE, format_args!("type mismatch: can not store {class} to {component}[{index}]"))
        );
    }
    cx.get(array).set_element(index, cx.get_nullable(value));
    Ok(())
}

/// The memory of a primitive array's elements from `start`, which is in bounds.
fn bytes_of(array: Raw<'_>, start: usize, length: usize) -> *mut [u8] {
    let size = array.class().element_type().filter(|&ty| ty != BasicType::Reference).expect("a primitive array").size();
    std::ptr::slice_from_raw_parts_mut(array.data().wrapping_add(start * size), length * size)
}

fn all_bytes_of(array: Raw<'_>) -> *mut [u8] {
    bytes_of(array, 0, array.length())
}

fn region(cx: &mut Cx, array: Handle, start: i32, length: i32) -> Result<*mut [u8], Thrown> {
    let (whole, end) = (cx.get(array).length(), i64::from(start) + i64::from(length));
    if length < 0 {
        Err(cx.throw(&ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("Length {length} is negative")))
    } else if start < 0 || end > whole as i64 {
        let message = format_args!("Array region {start}..{end} out of bounds for length {whole}");
        Err(cx.throw(&ARRAY_INDEX_OUT_OF_BOUNDS, message))
    } else {
        Ok(bytes_of(cx.get(array), start as usize, length as usize))
    }
}

#[jni_function]
pub fn get_region(cx: &mut Cx, array: Handle, start: i32, length: i32, buffer: *mut u8) -> Result<(), Thrown> {
    let bytes = region(cx, array, start, length)?;
    // SAFETY: the caller's buffer is as long as the region.
    unsafe { buffer.copy_from(bytes.cast(), bytes.len()) };
    Ok(())
}

#[jni_function]
pub fn set_region(cx: &mut Cx, array: Handle, start: i32, length: i32, buffer: *const u8) -> Result<(), Thrown> {
    let bytes = region(cx, array, start, length)?;
    // SAFETY: the caller's buffer is as long as the region.
    unsafe { buffer.copy_to(bytes.cast(), bytes.len()) };
    Ok(())
}

#[jni_function]
pub fn get_elements(cx: &mut Cx, array: Handle, is_copy: *mut u8) -> Result<*mut u8, Thrown> {
    let bytes = all_bytes_of(cx.get(array));
    // SAFETY: the array stays in place, as only a failure to copy it reaches a safepoint.
    unsafe { copy_for_c(cx, &*bytes, is_copy) }
}

#[jni_function]
pub fn release_elements(cx: &Cx, array: Handle, copy: *mut u8, mode: i32) {
    let bytes = all_bytes_of(cx.get(array));
    // SAFETY: `get_elements` made the copy from this array.
    unsafe {
        if mode != JNI_ABORT {
            copy.copy_to(bytes.cast(), bytes.len());
        }
        if mode != JNI_COMMIT {
            libc::free(copy.cast());
        }
    }
}

/// Collections go on around the pinned array.
#[jni_function]
pub fn get_critical(cx: &Cx, array: Handle, is_copy: *mut u8) -> *mut u8 {
    // SAFETY: the caller passes null or room for the answer.
    if let Some(is_copy) = unsafe { is_copy.as_mut() } {
        *is_copy = 0;
    }
    vm().heap.pin(cx.get(array).address());
    cx.get(array).data()
}

#[jni_function]
pub fn release_critical(cx: &Cx, array: Handle) {
    vm().heap.unpin(cx.get(array).address());
}
