//! Copying elements between arrays, as `System.arraycopy` does.

use siphon_classfile::BasicType;
use siphon_heap::barrier;
use siphon_layout::object::{REFERENCE_BYTES, decompress};
use siphon_method_area::Class;

use crate::Raw;

/// Why a copy stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyError {
    /// The objects are not arrays with the same kind of element. Nothing was copied.
    Types,
    /// Nothing was copied.
    Bounds,
    /// The destination, which is another array, cannot hold one of the elements. Those before it were copied.
    Element,
}

/// Copies `length` elements, as if through a temporary array. It reaches no safepoint.
#[inline(always)]
pub fn copy_elements(source: Raw, from: i32, destination: Raw, to: i32, length: i32) -> Result<(), CopyError> {
    let (class, element) = (destination.class(), source.class().element_type());
    if element.is_none() || element != class.element_type() {
        return Err(CopyError::Types);
    }
    let is_negative = from | to | length < 0;
    let (from, to, length) = (from as usize, to as usize, length as usize);
    if is_negative || from + length > source.length() || to + length > destination.length() {
        return Err(CopyError::Bounds);
    }
    let shift = class.header().element_shift;
    let (origin, start) = (source.data().wrapping_add(from << shift), destination.data().wrapping_add(to << shift));
    let mut copied = length;
    match class.component().filter(|_| source.class() != class && !source.class().is_subtype_of(class)) {
        // SAFETY: both ranges lie within their arrays, which hold references.
        Some(component) => copied = unsafe { copy_instances(origin.cast(), start.cast(), length, component) },
        // SAFETY: as below, and the elements are aligned. For one, the call of `memmove` costs more than the copy.
        None if (length, 1 << shift) == (1, REFERENCE_BYTES) => unsafe {
            start.cast::<u32>().write(origin.cast::<u32>().read())
        },
        // SAFETY: both ranges lie within their arrays, and the destination can hold every element of the source.
        None => unsafe { std::ptr::copy(origin, start, length << shift) },
    }
    if element == Some(BasicType::Reference) && length > 0 {
        barrier::mark_cards(start.addr()..start.addr() + (length << shift));
    }
    if copied == length { Ok(()) } else { Err(CopyError::Element) }
}

/// Copies references for as long as they are null or instances of `class`, and returns how many. It marks no card.
///
/// # Safety
/// Both ranges must be elements of arrays of references.
unsafe fn copy_instances(from: *const u32, to: *mut u32, length: usize, class: &Class) -> usize {
    let mut last_fit = class;
    for index in 0..length {
        // SAFETY: the element is null or an object's. It is read once, so a racing store cannot evade the test.
        unsafe {
            let element = from.add(index).read_volatile();
            match Raw::from_address(decompress(element)).map(Raw::class) {
                Some(found) if found != last_fit && !found.is_subtype_of(class) => return index,
                found => last_fit = found.unwrap_or(last_fit),
            }
            to.add(index).write(element);
        }
    }
    length
}
