//! The types of variables: how each moves between memory and a frame's slots.

use siphon_layout::object::array_base;
use siphon_runtime::objects::{load_reference, store_reference};

pub trait Type {
    const SLOTS: usize;
    /// A variable takes `1 << SHIFT` bytes.
    const SHIFT: u8;
    const ARRAY_BASE: usize = array_base(Self::SHIFT);

    /// What a slot's bits become when stored as this type and loaded again.
    fn narrow(bits: u64) -> u64;

    /// # Safety
    /// `address` must be that of a variable of this type.
    unsafe fn load(address: usize) -> u64;

    /// # Safety
    /// As for [`Type::load`].
    unsafe fn store(address: usize, bits: u64);
}

macro_rules! primitives {
    ($($(#[$doc:meta])* $name:ident: $stored:ty, $slots:literal, $mask:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Type for $name {
            const SLOTS: usize = $slots;
            const SHIFT: u8 = size_of::<$stored>().ilog2() as u8;

            #[inline(always)]
            fn narrow(bits: u64) -> u64 {
                (bits as $stored & $mask) as u64
            }

            #[inline(always)]
            unsafe fn load(address: usize) -> u64 {
                // SAFETY: the caller vouches for the address.
                unsafe { (address as *const $stored).read_volatile() as u64 }
            }

            #[inline(always)]
            unsafe fn store(address: usize, bits: u64) {
                // SAFETY: the caller vouches for the address.
                unsafe { (address as *mut $stored).write_volatile(Self::narrow(bits) as $stored) }
            }
        }
    )*};
}

primitives! {
    Boolean: u8, 1, 1;
    Byte: i8, 1, !0;
    Char: u16, 1, !0;
    Short: i16, 1, !0;
    /// Also `float`, and in a frame anything of one slot.
    Int: u32, 1, !0;
    /// Also `double`.
    Long: u64, 2, !0;
}

pub struct Reference;

impl Type for Reference {
    const SLOTS: usize = 1;
    const SHIFT: u8 = siphon_layout::object::REFERENCE_BYTES.ilog2() as u8;

    #[inline(always)]
    fn narrow(bits: u64) -> u64 {
        bits
    }

    #[inline(always)]
    unsafe fn load(address: usize) -> u64 {
        // SAFETY: the caller vouches for the address.
        unsafe { load_reference(address) as u64 }
    }

    #[inline(always)]
    unsafe fn store(address: usize, bits: u64) {
        // SAFETY: the caller vouches for the address, and the bits come from a frame's reference.
        unsafe { store_reference(address, bits as usize) }
    }
}

/// A volatile variable. Loads are already ordered on x86-64, and a store needs a fence after it.
pub struct Volatile<T>(std::marker::PhantomData<T>);

impl<T: Type> Type for Volatile<T> {
    const SLOTS: usize = T::SLOTS;
    const SHIFT: u8 = T::SHIFT;

    #[inline(always)]
    fn narrow(bits: u64) -> u64 {
        T::narrow(bits)
    }

    #[inline(always)]
    unsafe fn load(address: usize) -> u64 {
        // SAFETY: the caller vouches for the address.
        unsafe { T::load(address) }
    }

    #[inline(always)]
    unsafe fn store(address: usize, bits: u64) {
        // SAFETY: the caller vouches for the address.
        unsafe { T::store(address, bits) };
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    }
}

/// Evaluates `$body` with `$name` as the [`Type`] of a `BasicType`.
macro_rules! with_type {
    ($basic:expr, $name:ident => $body:expr) => {{
        use siphon_classfile::BasicType;
        use $crate::steps::types;
        match $basic {
            BasicType::Boolean => {
                type $name = types::Boolean;
                $body
            }
            BasicType::Byte => {
                type $name = types::Byte;
                $body
            }
            BasicType::Char => {
                type $name = types::Char;
                $body
            }
            BasicType::Short => {
                type $name = types::Short;
                $body
            }
            BasicType::Int | BasicType::Float => {
                type $name = types::Int;
                $body
            }
            BasicType::Long | BasicType::Double => {
                type $name = types::Long;
                $body
            }
            BasicType::Reference | BasicType::Void => {
                type $name = types::Reference;
                $body
            }
        }
    }};
}
pub(crate) use with_type;
