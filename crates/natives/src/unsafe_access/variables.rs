//! Reading, writing and exchanging one variable. Plain access needs no alignment.

use std::convert::identity;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicU8, AtomicU16, AtomicU32, AtomicU64, fence};

use siphon_heap::barrier;
use siphon_jni::native;
use siphon_layout::object::{compress, decompress};
use siphon_runtime::objects::{load_reference, store_reference};
use siphon_runtime::{Cx, Handle, Raw};

use super::locate;

/// Declares the four accessors of a type that memory holds as `$bits`.
macro_rules! accessors {
    ($($module:ident $name:literal $ty:ty, $bits:ty, $atomic:ty, $decode:expr, $encode:expr;)*) => {$(
        mod $module {
            use super::*;

            #[native(concat!("jdk/internal/misc/Unsafe.get", $name))]
            fn get(cx: &mut Cx, _: Handle, base: Option<Handle>, offset: i64) -> $ty {
                // SAFETY: the Java caller names a variable of this size.
                $decode(unsafe { (locate(cx, base, offset) as *const $bits).read_unaligned() })
            }

            #[native(concat!("jdk/internal/misc/Unsafe.put", $name))]
            fn put(cx: &mut Cx, _: Handle, base: Option<Handle>, offset: i64, value: $ty) {
                let bits = $encode(value);
                // SAFETY: the Java caller names a variable of this size.
                unsafe { (locate(cx, base, offset) as *mut $bits).write_unaligned(bits) }
            }

            pub(super) fn variable<'a>(cx: &'a Cx, base: Option<Handle>, offset: i64) -> &'a $atomic {
                // SAFETY: the Java caller names an aligned variable of this size, which cannot move while `cx` is lent.
                unsafe { <$atomic>::from_ptr(locate(cx, base, offset) as *mut $bits) }
            }

            #[native(concat!("jdk/internal/misc/Unsafe.get", $name, "Volatile"))]
            fn get_volatile(cx: &mut Cx, _: Handle, base: Option<Handle>, offset: i64) -> $ty {
                $decode(variable(cx, base, offset).load(SeqCst))
            }

            #[native(concat!("jdk/internal/misc/Unsafe.put", $name, "Volatile"))]
            fn put_volatile(cx: &mut Cx, _: Handle, base: Option<Handle>, offset: i64, value: $ty) {
                variable(cx, base, offset).store($encode(value), SeqCst);
            }
        }
    )*};
}

fn is_nonzero(byte: u8) -> bool {
    byte != 0
}

accessors! {
    boolean "Boolean" bool, u8, AtomicU8, is_nonzero, u8::from;
    byte "Byte" i8, i8, AtomicI8, identity, identity;
    char "Char" u16, u16, AtomicU16, identity, identity;
    short "Short" i16, i16, AtomicI16, identity, identity;
    int "Int" i32, i32, AtomicI32, identity, identity;
    long "Long" i64, i64, AtomicI64, identity, identity;
    float "Float" f32, u32, AtomicU32, f32::from_bits, f32::to_bits;
    double "Double" f64, u64, AtomicU64, f64::from_bits, f64::to_bits;
}

macro_rules! exchanges {
    ($($module:ident $name:literal $ty:ty, $exchange:ident, $set:ident;)*) => {$(
        #[native(concat!("jdk/internal/misc/Unsafe.compareAndExchange", $name))]
        fn $exchange(cx: &mut Cx, _: Handle, base: Option<Handle>, offset: i64, expected: $ty, new: $ty) -> $ty {
            $module::variable(cx, base, offset).compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(identity)
        }

        #[native(concat!("jdk/internal/misc/Unsafe.compareAndSet", $name))]
        fn $set(cx: &mut Cx, this: Handle, base: Option<Handle>, offset: i64, expected: $ty, new: $ty) -> bool {
            $exchange(cx, this, base, offset, expected, new) == expected
        }
    )*};
}

exchanges! {
    int "Int" i32, compare_and_exchange_int, compare_and_set_int;
    long "Long" i64, compare_and_exchange_long, compare_and_set_long;
}

#[native("jdk/internal/misc/Unsafe.getReference", "jdk/internal/misc/Unsafe.getReferenceVolatile")]
fn get_reference<'s>(cx: &mut Cx<'s>, _: Handle<'s>, base: Option<Handle<'s>>, offset: i64) -> Option<Handle<'s>> {
    // SAFETY: the Java caller names a reference variable.
    cx.root_nullable(unsafe { Raw::from_address(load_reference(locate(cx, base, offset))) })
}

#[native("jdk/internal/misc/Unsafe.putReference")]
fn put_reference(cx: &mut Cx, _: Handle, base: Option<Handle>, offset: i64, value: Option<Handle>) {
    // SAFETY: the Java caller names a reference variable.
    unsafe { store_reference(locate(cx, base, offset), Raw::address_of(cx.get_nullable(value))) }
}

#[native("jdk/internal/misc/Unsafe.putReferenceVolatile")]
fn put_reference_volatile(cx: &mut Cx, this: Handle, base: Option<Handle>, offset: i64, value: Option<Handle>) {
    put_reference(cx, this, base, offset, value);
    fence(SeqCst);
}

/// Returns what the variable held.
fn exchange_reference<'a>(
    cx: &'a Cx,
    base: Option<Handle>,
    offset: i64,
    expected: Option<Handle>,
    new: Option<Handle>,
) -> Option<Raw<'a>> {
    let [expected, new] = [expected, new].map(|object| compress(Raw::address_of(cx.get_nullable(object))) as i32);
    let variable = int::variable(cx, base, offset);
    let outcome = variable.compare_exchange(expected, new, SeqCst, SeqCst);
    if outcome.is_ok() {
        barrier::mark_card(variable.as_ptr().addr());
    }
    // SAFETY: the Java caller names a reference variable.
    unsafe { Raw::from_address(decompress(outcome.unwrap_or_else(identity) as u32)) }
}

#[native("jdk/internal/misc/Unsafe.compareAndExchangeReference")]
fn compare_and_exchange_reference<'s>(
    cx: &mut Cx<'s>,
    _: Handle<'s>,
    base: Option<Handle<'s>>,
    offset: i64,
    expected: Option<Handle<'s>>,
    new: Option<Handle<'s>>,
) -> Option<Handle<'s>> {
    cx.root_nullable(exchange_reference(cx, base, offset, expected, new))
}

#[native("jdk/internal/misc/Unsafe.compareAndSetReference")]
fn compare_and_set_reference(
    cx: &mut Cx,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
    expected: Option<Handle>,
    new: Option<Handle>,
) -> bool {
    exchange_reference(cx, base, offset, expected, new) == cx.get_nullable(expected)
}

#[native("jdk/internal/misc/Unsafe.getUncompressedObject")]
fn get_uncompressed_object<'s>(cx: &mut Cx<'s>, _: Handle<'s>, address: i64) -> Option<Handle<'s>> {
    // SAFETY: the Java caller names a root that holds a full address.
    cx.root_nullable(unsafe { Raw::from_address((address as *const usize).read()) })
}

#[native("jdk/internal/misc/Unsafe.fullFence")]
fn full_fence(_: &mut Cx, _: Handle) {
    fence(SeqCst);
}

#[native("jdk/internal/misc/Unsafe.loadFence")]
fn load_fence(_: &mut Cx, _: Handle) {
    fence(Acquire);
}

#[native("jdk/internal/misc/Unsafe.storeFence")]
fn store_fence(_: &mut Cx, _: Handle) {
    fence(Release);
}
