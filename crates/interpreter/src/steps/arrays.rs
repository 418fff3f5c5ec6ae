//! Making arrays, and reading and writing their elements.

use siphon_classfile::BasicType;
use siphon_layout::object::LENGTH_OFFSET;
use siphon_method_area::Class;
use siphon_runtime::Raw;
use siphon_runtime::exceptions::ARRAY_STORE;
use smallvec::SmallVec;

use super::objects::{class_operand, non_null, replace_with_new};
use super::types::{Boolean, Byte, Int, Reference, Type};
use crate::profile::TypeSite;
use crate::registers::{Registers, steps};

#[inline(always)]
fn length(array: Raw<'_>) -> u32 {
    // SAFETY: the instruction's operand is an array.
    unsafe { Int::load(array.address() + LENGTH_OFFSET) as u32 }
}

/// The address of the element whose index is `depth` slots down, with its array below that.
#[inline(always)]
fn element<T: Type>(r: Registers, depth: usize) -> usize {
    let (array, index) = (non_null(r, depth + 1), r.peek(depth) as u32);
    if index >= length(array) {
        r.go_with::<OutOfBounds>(u64::from(length(array)) << 32 | u64::from(index))
    }
    array.address() + T::ARRAY_BASE + ((index as usize) << T::SHIFT)
}

steps! {
    step OutOfBounds(r) {
        r.raise(|cx| cx.throw_index_out_of_bounds(r.operand as i32, (r.operand >> 32) as usize))
    }

    pub step ArrayLength(r) {
        r.poke(0, length(non_null(r, 0)).into());
        r.next()
    }

    pub step ArrayLoad<T: Type>(r) {
        // SAFETY: the element exists.
        let bits = unsafe { T::load(element::<T>(r, 0)) };
        r.drop_slots(2);
        r.push(T::SLOTS, bits);
        r.next()
    }

    pub step ArrayStore<T: Type>(r) {
        // SAFETY: the element exists.
        unsafe { T::store(element::<T>(r, T::SLOTS), r.pop(T::SLOTS)) };
        r.drop_slots(2);
        r.next()
    }

    pub step ByteOrBooleanStore(r) {
        let is_boolean = non_null(r, 2).class().element_type() == Some(BasicType::Boolean);
        if is_boolean { ArrayStore::<Boolean>::run(r) } else { ArrayStore::<Byte>::run(r) }
    }

    /// `a` is a [`TypeSite`] that profiles the values.
    pub step ReferenceStore(r) {
        element::<Reference>(r, 1);
        if let Some(value) = TypeSite::of(r).observe(r.peek_reference(0)) {
            // SAFETY: an array of references has a component class.
            if !value.is_subtype_of(unsafe { Class::at(non_null(r, 2).class().header().component) }) {
                r.go::<BadStore>()
            }
        }
        ArrayStore::<Reference>::run(r)
    }

    step BadStore(r) {
        let class = non_null(r, 0).class();
        r.raise(|cx| cx.throw(&ARRAY_STORE, class))
    }

    /// `a` is the array class.
    pub step NewArray(r) {
        let Ok(length) = u32::try_from(r.peek(0) as i32) else { r.go::<NewArraySlowly>() };
        match r.leaf(|cx| cx.try_allocate_array(class_operand(r), length).map(Raw::address)) {
            Some(array) => r.poke(0, array as u64),
            None => r.go::<NewArraySlowly>(),
        }
        r.next()
    }

    step NewArraySlowly(r) {
        replace_with_new(r, 1, |cx| cx.new_array(class_operand(r), r.peek(0) as i32))
    }

    /// `b` is the number of dimensions to make.
    pub step NewMultiArray(r) {
        replace_with_new(r, r.b() as usize, |cx| {
            let lengths: SmallVec<[i32; 4]> = (0..r.b() as usize).rev().map(|depth| r.peek(depth) as i32).collect();
            cx.new_multi_array(class_operand(r), &lengths)
        })
    }
}
