//! Fields and class variables. `a` is the field's offset or the variable's address.

use super::objects::non_null;
use super::types::Type;
use crate::registers::steps;

steps! {
    pub step GetField<T: Type>(r) {
        // SAFETY: the object has the resolved field.
        let bits = unsafe { T::load(non_null(r, 0).address() + r.a() as usize) };
        r.drop_slots(1);
        r.push(T::SLOTS, bits);
        r.next()
    }

    pub step PutField<T: Type>(r) {
        let object = non_null(r, T::SLOTS);
        // SAFETY: the object has the resolved field.
        unsafe { T::store(object.address() + r.a() as usize, r.pop(T::SLOTS)) };
        r.drop_slots(1);
        r.next()
    }

    /// Also `ldc` of a constant that a root slot holds.
    pub step GetStatic<T: Type>(r) {
        // SAFETY: the address is the resolved variable's.
        r.push(T::SLOTS, unsafe { T::load(r.a() as usize) });
        r.next()
    }

    pub step PutStatic<T: Type>(r) {
        // SAFETY: the address is the resolved variable's.
        unsafe { T::store(r.a() as usize, r.pop(T::SLOTS)) };
        r.next()
    }
}
