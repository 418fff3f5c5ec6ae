//! `System.arraycopy`.

use siphon_classfile::BasicType;
use siphon_heap::barrier;
use siphon_jni::native;
use siphon_runtime::exceptions::{ARRAY_INDEX_OUT_OF_BOUNDS, ARRAY_STORE};
use siphon_runtime::{Cx, Handle, Raw, Thrown};

/// Why a copy stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyError {
    /// The objects are not arrays with the same kind of element. Nothing was copied.
    Types,
    /// Nothing was copied.
    Bounds,
    /// The destination cannot hold one of the elements. Those before it were copied.
    Element,
}

/// Copies `length` elements, as if through a temporary array. It reaches no safepoint.
#[inline]
pub fn copy(source: Raw<'_>, from: i32, destination: Raw<'_>, to: i32, length: i32) -> Result<(), CopyError> {
    let (source_class, destination_class) = (source.class(), destination.class());
    let ty = source_class.element_type();
    if ty.is_none() || ty != destination_class.element_type() {
        return Err(CopyError::Types);
    }
    if from | to | length < 0 {
        return Err(CopyError::Bounds);
    }
    let (from, to, length) = (from as usize, to as usize, length as usize);
    if from + length > source.length() || to + length > destination.length() {
        return Err(CopyError::Bounds);
    }
    if source_class != destination_class && !source_class.is_subtype_of(destination_class) {
        return copy_checking_each(source, from, destination, to, length);
    }
    let shift = source_class.header().element_shift;
    // SAFETY: both ranges lie within their arrays, and the destination can hold every element of the source.
    let start = unsafe {
        let start = destination.data().add(to << shift);
        std::ptr::copy(source.data().add(from << shift), start, length << shift);
        start.addr()
    };
    if ty == Some(BasicType::Reference) && length > 0 {
        barrier::mark_cards(start..start + (length << shift));
    }
    Ok(())
}

/// For arrays of references that are of different classes, and so cannot overlap.
#[inline(never)]
fn copy_checking_each(source: Raw, from: usize, destination: Raw, to: usize, length: usize) -> Result<(), CopyError> {
    let bound = destination.class().component().ok_or(CopyError::Types)?;
    for index in 0..length {
        let element = source.element(from + index);
        if element.is_some_and(|element| !element.class().is_subtype_of(bound)) {
            return Err(CopyError::Element);
        }
        destination.set_element(to + index, element);
    }
    Ok(())
}

#[native(static "java/lang/System.arraycopy", export_with_class = "JVM_ArrayCopy")]
pub fn arraycopy(
    cx: &mut Cx,
    source: Handle,
    from: i32,
    destination: Handle,
    to: i32,
    length: i32,
) -> Result<(), Thrown> {
    let (source, destination) = (cx.get(source), cx.get(destination));
    let (class, reason) = match copy(source, from, destination, to, length) {
        Ok(()) => return Ok(()),
        Err(CopyError::Types) => (&ARRAY_STORE, describe_types(source, destination)),
        Err(CopyError::Bounds) => (&ARRAY_INDEX_OUT_OF_BOUNDS, describe_bounds(source, from, destination, to, length)),
        Err(CopyError::Element) => (&ARRAY_STORE, describe_element(source, destination)),
    };
    Err(cx.throw(class, format_args!("arraycopy: {reason}")))
}

fn kind_of(array: Raw) -> &'static str {
    array.class().element_type().filter(|ty| *ty != BasicType::Reference).map_or("object array", BasicType::java_name)
}

#[cold]
fn describe_types(source: Raw, destination: Raw) -> String {
    match [("source", source), ("destination", destination)].into_iter().find(|(_, raw)| !raw.class().is_array()) {
        Some((role, object)) => format!("{role} type {} is not an array", object.class()),
        None => format!("type mismatch: can not copy {}[] into {}[]", kind_of(source), kind_of(destination)),
    }
}

#[cold]
fn describe_bounds(source: Raw, from: i32, destination: Raw, to: i32, length: i32) -> String {
    let end = |start: i32| i64::from(start) + i64::from(length);
    let (role, index, array) = match () {
        () if from < 0 => ("source", from.into(), source),
        () if to < 0 => ("destination", to.into(), destination),
        () if length < 0 => return format!("length {length} is negative"),
        () if end(from) > source.length() as i64 => ("last source", end(from), source),
        () => ("last destination", end(to), destination),
    };
    format!("{role} index {index} out of bounds for {}[{}]", kind_of(array), array.length())
}

#[cold]
fn describe_element(source: Raw, destination: Raw) -> String {
    let [from, to] = [source, destination].map(|array| array.class().component().expect("both are arrays"));
    if !to.is_subtype_of(from) {
        return format!("type mismatch: can not copy {from}[] into {to}[]");
    }
    format!(
        "element type mismatch: can not cast one of the elements of {from}[] to the type of the destination array, {to}"
    )
}
