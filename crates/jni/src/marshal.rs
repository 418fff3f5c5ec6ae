//! What each Rust type in the signature of a [`native`](crate::native) means to Java and to C.
//!
//! A reference parameter that is not an `Option` throws `NullPointerException` for null. A [`Class`] stands for its
//! `Class` object. Raw pointers cross to and from C only.

use siphon_classfile::BasicType;
use siphon_method_area::Class;
use siphon_runtime::native::Arguments;
use siphon_runtime::{Cx, Handle, Raw, Thrown};

use crate::JObject;

pub trait JavaType {
    const TYPE: BasicType;
}

pub trait FromJava<'s>: JavaType + Sized {
    /// # Safety
    /// The argument in `slot` must be of the type [`JavaType::TYPE`].
    unsafe fn from_slot(cx: &mut Cx<'s>, arguments: Arguments<'s>, slot: usize) -> Result<Self, Thrown>;
}

pub trait IntoJava: JavaType {
    /// The value as a frame's slot holds it.
    fn into_bits(self, cx: &Cx) -> u64;
}

pub trait FromC<'s>: IntoC + Sized {
    /// # Safety
    /// A reference must be valid as JNI defines it.
    unsafe fn from_c(cx: &mut Cx<'s>, value: Self::C) -> Result<Self, Thrown>;
}

/// A result crosses in two steps, and the call's handles are freed in between.
pub trait IntoC {
    /// The type as C sees it, in either direction.
    type C;
    /// What C receives along with an exception.
    const FAILED: Self::C;

    fn unroot(self, cx: &Cx) -> Self::C;

    /// # Safety
    /// `unrooted` must have come from [`IntoC::unroot`] since the last safepoint.
    #[inline(always)]
    unsafe fn finish(_cx: &Cx, unrooted: Self::C) -> Self::C {
        unrooted
    }
}

/// A result, whether or not it comes in a `Result`.
pub trait Outcome {
    type Value;

    fn into_result(self) -> Result<Self::Value, Thrown>;
}

impl<T: IntoC> Outcome for T {
    type Value = T;

    #[inline(always)]
    fn into_result(self) -> Result<T, Thrown> {
        Ok(self)
    }
}

impl<T> Outcome for Result<T, Thrown> {
    type Value = T;

    #[inline(always)]
    fn into_result(self) -> Self {
        self
    }
}

/// Types that C sees as they are.
macro_rules! plain {
    ($($(<$parameter:ident>)? [$type:ty] = $failed:expr;)*) => {$(
        impl<'s, $($parameter)?> FromC<'s> for $type {
            #[inline(always)]
            unsafe fn from_c(_: &mut Cx<'s>, value: Self) -> Result<Self, Thrown> {
                Ok(value)
            }
        }

        impl<$($parameter)?> IntoC for $type {
            type C = Self;
            const FAILED: Self = $failed;

            #[inline(always)]
            fn unroot(self, _: &Cx) -> Self {
                self
            }
        }
    )*};
}

plain! {
    [()] = (); [i8] = 0; [u16] = 0; [i16] = 0; [i32] = 0; [i64] = 0; [f32] = 0.0; [f64] = 0.0;
    [JObject] = JObject::NULL;
    <T> [*const T] = std::ptr::null();
    <T> [*mut T] = std::ptr::null_mut();
}

/// A `jboolean` may be any byte.
impl<'s> FromC<'s> for bool {
    #[inline(always)]
    unsafe fn from_c(_: &mut Cx<'s>, value: u8) -> Result<bool, Thrown> {
        Ok(value != 0)
    }
}

impl IntoC for bool {
    type C = u8;
    const FAILED: u8 = 0;

    #[inline(always)]
    fn unroot(self, _: &Cx) -> u8 {
        self.into()
    }
}

macro_rules! primitives {
    ($($type:ty: $basic:ident, $from_bits:expr, $into_bits:expr;)*) => {$(
        impl JavaType for $type {
            const TYPE: BasicType = BasicType::$basic;
        }

        impl<'s> FromJava<'s> for $type {
            #[inline(always)]
            unsafe fn from_slot(_: &mut Cx<'s>, arguments: Arguments<'s>, slot: usize) -> Result<Self, Thrown> {
                let convert: fn(u64) -> Self = $from_bits;
                // SAFETY: the caller vouches for the slot.
                Ok(convert(unsafe { arguments.bits(slot) }))
            }
        }

        impl IntoJava for $type {
            #[inline(always)]
            fn into_bits(self, _: &Cx) -> u64 {
                let convert: fn(Self) -> u64 = $into_bits;
                convert(self)
            }
        }
    )*};
}

primitives! {
    bool: Boolean, |bits| bits as u8 != 0, u64::from;
    i8: Byte, |bits| bits as i8, |value| u64::from(value as u32);
    u16: Char, |bits| bits as u16, u64::from;
    i16: Short, |bits| bits as i16, |value| u64::from(value as u32);
    i32: Int, |bits| bits as i32, |value| u64::from(value as u32);
    i64: Long, |bits| bits as i64, |value| value as u64;
    f32: Float, |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64: Double, f64::from_bits, f64::to_bits;
}

impl JavaType for () {
    const TYPE: BasicType = BasicType::Void;
}

impl IntoJava for () {
    #[inline(always)]
    fn into_bits(self, _: &Cx) -> u64 {
        0
    }
}

/// A Rust view of a reference.
trait Object<'s>: Sized {
    fn from_handle(cx: &mut Cx<'s>, handle: Option<Handle<'s>>) -> Result<Self, Thrown>;

    fn raw<'a>(self, cx: &'a Cx) -> Option<Raw<'a>>;
}

macro_rules! references {
    ($($type:ty: |$cx:ident, $handle:ident| $from_handle:expr, |$this:ident| $raw:expr;)*) => {$(
        impl<'s> Object<'s> for $type {
            #[inline(always)]
            #[allow(unused_variables)]
            fn from_handle($cx: &mut Cx<'s>, $handle: Option<Handle<'s>>) -> Result<Self, Thrown> {
                $from_handle
            }

            #[inline(always)]
            fn raw<'a>(self, $cx: &'a Cx) -> Option<Raw<'a>> {
                let $this = self;
                $raw
            }
        }

        #[allow(clippy::extra_unused_lifetimes)]
        impl<'s> JavaType for $type {
            const TYPE: BasicType = BasicType::Reference;
        }

        impl<'s> FromJava<'s> for $type {
            #[inline(always)]
            unsafe fn from_slot(cx: &mut Cx<'s>, arguments: Arguments<'s>, slot: usize) -> Result<Self, Thrown> {
                // SAFETY: the caller vouches for the slot.
                Self::from_handle(cx, unsafe { arguments.reference(slot) })
            }
        }

        impl<'s> IntoJava for $type {
            #[inline(always)]
            fn into_bits(self, cx: &Cx) -> u64 {
                Raw::address_of(Object::<'s>::raw(self, cx)) as u64
            }
        }

        impl<'s> FromC<'s> for $type {
            #[inline]
            unsafe fn from_c(cx: &mut Cx<'s>, value: JObject) -> Result<Self, Thrown> {
                // SAFETY: the caller vouches for the reference.
                let handle = unsafe { value.resolve(cx) };
                Self::from_handle(cx, handle)
            }
        }

        /// Between the two steps, the `JObject` holds the object's own address.
        impl<'s> IntoC for $type {
            type C = JObject;
            const FAILED: JObject = JObject::NULL;

            #[inline]
            fn unroot(self, cx: &Cx) -> JObject {
                JObject(Raw::address_of(Object::<'s>::raw(self, cx)))
            }

            #[inline]
            unsafe fn finish(cx: &Cx, unrooted: JObject) -> JObject {
                // SAFETY: the object has had no chance to move.
                JObject::local(cx.root_nullable(unsafe { Raw::from_address(unrooted.0) }))
            }
        }
    )*};
}

references! {
    Handle<'s>: |cx, handle| handle.ok_or_else(|| cx.throw_null_pointer()), |handle| Some(cx.get(handle));
    Option<Handle<'s>>: |cx, handle| Ok(handle), |handle| cx.get_nullable(handle);
    &'static Class:
        |cx, handle| Handle::from_handle(cx, handle).map(|mirror| cx.get(mirror).as_class()),
        |class| Some(cx.raw_mirror(class));
    Option<&'static Class>:
        |cx, handle| Ok(cx.get_nullable(handle).map(Raw::as_class)),
        |class| class.map(|class| cx.raw_mirror(class));
}
