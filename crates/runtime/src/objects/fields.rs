//! Fields and array elements whose types are known only at run time.

use std::sync::atomic::{Ordering, fence};

use siphon_classfile::BasicType;
use siphon_method_area::Field;

use super::{load_bits, store_reference};
use crate::{Cx, Handle, Value};

impl<'s> Cx<'s> {
    /// Reads a field of `object`, or a class variable, for which `object` is ignored.
    #[inline(always)]
    pub fn get_field(&self, object: Option<Handle<'_>>, field: &Field) -> Value<'s> {
        // SAFETY: the address is a field of this type.
        unsafe { self.read(self.field_address(object, field), field.ty()) }
    }

    /// Writes a field as [`Cx::get_field`] finds it. The caller answers for the value's type.
    #[inline(always)]
    pub fn set_field(&self, object: Option<Handle<'_>>, field: &Field, value: Value<'_>) {
        // SAFETY: the address is a field of this type.
        unsafe { self.write(self.field_address(object, field), field.ty(), value) };
        if field.is_volatile() {
            fence(Ordering::SeqCst);
        }
    }

    /// Panics unless `array` is an array that has `index`.
    pub fn get_element(&self, array: Handle<'_>, index: usize) -> Value<'s> {
        let (address, ty) = self.element_address(array, index);
        // SAFETY: the address is an element of this type.
        unsafe { self.read(address, ty) }
    }

    /// Panics as [`Cx::get_element`] does. The caller answers for the value's type.
    pub fn set_element(&self, array: Handle<'_>, index: usize, value: Value<'_>) {
        let (address, ty) = self.element_address(array, index);
        // SAFETY: the address is an element of this type.
        unsafe { self.write(address, ty, value) }
    }

    #[inline(always)]
    fn field_address(&self, object: Option<Handle<'_>>, field: &Field) -> usize {
        if field.is_static() {
            return field.offset();
        }
        let object = self.get(object.expect("an instance field needs an object"));
        debug_assert!(object.class().is_subtype_of(field.class()));
        object.address() + field.offset()
    }

    fn element_address(&self, array: Handle<'_>, index: usize) -> (usize, BasicType) {
        let array = self.get(array);
        assert!(index < array.length());
        let ty = array.class().element_type().expect("an array has an element type");
        (array.data().addr() + (index << array.class().header().element_shift), ty)
    }

    /// # Safety
    /// `address` must be that of a variable of type `ty`.
    #[inline(always)]
    unsafe fn read(&self, address: usize, ty: BasicType) -> Value<'s> {
        // SAFETY: the caller vouches for the address.
        unsafe { Value::from_bits(self, ty, load_bits(address, ty)) }
    }

    /// # Safety
    /// As for [`Cx::read`].
    #[inline(always)]
    unsafe fn write(&self, address: usize, ty: BasicType, value: Value<'_>) {
        use BasicType::*;
        let bits = value.to_bits(self);
        // SAFETY: the caller vouches for the address.
        unsafe {
            match ty {
                Reference => store_reference(address, Value::from(value.reference()).to_bits(self) as usize),
                Boolean => (address as *mut u8).write_volatile(bits as u8 & 1),
                Byte | Void => (address as *mut u8).write_volatile(bits as u8),
                Char | Short => (address as *mut u16).write_volatile(bits as u16),
                Int | Float => (address as *mut u32).write_volatile(bits as u32),
                Long | Double => (address as *mut u64).write_volatile(bits),
            }
        }
    }
}
