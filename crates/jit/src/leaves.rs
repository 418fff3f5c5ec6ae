//! Functions that compiled code calls directly, by the C convention. See [`Leaf`] for what each promises.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use siphon_classfile::BasicType;
use siphon_heap::barrier;
use siphon_layout::object::HEADER_BYTES;
use siphon_optimizer::Leaf;
use siphon_runtime::jdk::CLONEABLE;
use siphon_runtime::{Raw, vm};

use crate::entries::{Caller, Passed};

/// How many guards pass between two that `-XX:+StressDeopt` fails. A prime, so that it falls in step with no loop.
const STRESS_PERIOD: u32 = 97;

pub fn address_of(leaf: Leaf) -> usize {
    let function = match leaf {
        Leaf::Remainder => remainder as *const (),
        Leaf::CopyBytes => copy_bytes as _,
        Leaf::TryArrayCopy => try_array_copy as _,
        Leaf::Mismatch => mismatch as _,
        Leaf::CountPositives => count_positives as _,
        Leaf::TryClone => try_clone as _,
        Leaf::NanoTime => nano_time as _,
        Leaf::StressTick => stress_tick as _,
    };
    function as usize
}

extern "C" fn remainder(a: f64, b: f64) -> f64 {
    a % b
}

/// # Safety
/// Both ranges must lie within objects.
unsafe extern "C" fn copy_bytes(from: usize, from_offset: usize, to: usize, to_offset: usize, bytes: usize) {
    // SAFETY: the caller vouches for the ranges.
    unsafe { std::ptr::copy((from + from_offset) as *const u8, (to + to_offset) as *mut u8, bytes) }
}

extern "C" fn try_array_copy(source: Passed, from: i32, destination: Passed, to: i32, length: i32) -> u32 {
    let (Some(source), Some(destination)) = (source.nullable(), destination.nullable()) else { return 0 };
    let (class, element) = (destination.class(), source.class().element_type());
    if element.is_none() || element != class.element_type() || from | to | length < 0 {
        return 0;
    }
    let (from, to, length) = (from as usize, to as usize, length as usize);
    if from + length > source.length() || to + length > destination.length() {
        return 0;
    }
    if source.class() != class && !source.class().is_subtype_of(class) {
        // The arrays differ, so the interpreter can repeat a part of the copy unseen.
        let fits =
            |element: Option<Raw>| element.zip(class.component()).is_none_or(|(e, c)| e.class().is_subtype_of(c));
        let copy = |index| {
            Some(source.element(from + index)).filter(|&e| fits(e)).map(|e| destination.set_element(to + index, e))
        };
        return (0..length).try_for_each(copy).is_some().into();
    }
    let shift = class.header().element_shift;
    let start = destination.data().addr() + (to << shift);
    // SAFETY: both ranges lie within their arrays, and the destination can hold every element of the source.
    unsafe { copy_bytes(source.data().addr(), from << shift, start, 0, length << shift) };
    if element == Some(BasicType::Reference) && length > 0 {
        barrier::mark_cards(start..start + (length << shift));
    }
    1
}

/// # Safety
/// Both ranges must be readable.
unsafe extern "C" fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, bytes: usize) -> isize {
    // SAFETY: the caller vouches for the ranges. A racing thread changes their values, never their validity.
    let [a, b] =
        [a + a_offset, b + b_offset].map(|start| unsafe { std::slice::from_raw_parts(start as *const u8, bytes) });
    let (Some(last_a), Some(last_b)) = (a.last_chunk(), b.last_chunk()) else {
        return a.iter().zip(b).position(|(x, y)| x != y).map_or(-1, |at| at as isize);
    };
    let words =
        a.as_chunks().0.iter().zip(b.as_chunks().0).zip((0..).step_by(8)).chain([((last_a, last_b), bytes - 8)]);
    for ((x, y), at) in words {
        let difference = u64::from_le_bytes(*x) ^ u64::from_le_bytes(*y);
        if difference != 0 {
            return at as isize + (difference.trailing_zeros() / 8) as isize;
        }
    }
    -1
}

extern "C" fn count_positives(array: Passed, start: u32, length: u32) -> u32 {
    let bytes = &array.get().elements::<u8>()[start as usize..][..length as usize];
    let whole = 32 * bytes.chunks(32).take_while(|chunk| chunk.is_ascii()).count();
    let rest = bytes.iter().skip(whole).take_while(|byte| byte.is_ascii()).count();
    (whole + rest).min(bytes.len()) as u32
}

extern "C" fn try_clone(original: Passed, caller: Caller) -> usize {
    let (original, class) = (original.get(), original.get().class());
    caller.enter(|cx| {
        let copy = match class.is_array() {
            true => cx.try_allocate_array(class, original.length() as u32),
            false
                if CLONEABLE.is_supertype_of(class)
                    && !class.has_finalizer()
                    && !crate::oracle::is_reference(class) =>
            {
                cx.try_allocate_instance(class)
            }
            false => None,
        };
        if let Some(copy) = copy {
            // SAFETY: the copy is new, young and as large as the original.
            unsafe {
                copy_bytes(
                    original.address(),
                    HEADER_BYTES,
                    copy.address(),
                    HEADER_BYTES,
                    original.size() - HEADER_BYTES,
                )
            }
        }
        Raw::address_of(copy)
    })
}

extern "C" fn nano_time() -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

pub extern "C" fn stress_tick() -> u32 {
    static TICKS: AtomicU32 = AtomicU32::new(1);
    if vm().stress_has_begun() { TICKS.fetch_add(1, Relaxed) % STRESS_PERIOD } else { 1 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn mismatch_finds_the_first_difference_at_every_length() {
        for length in 0..40 {
            for at in 0..=length {
                let (a, mut b) = ([7u8; 41], [7u8; 41]);
                b[at..].fill(9);
                // SAFETY: both arrays are longer than `length`.
                let found = unsafe { super::mismatch(a.as_ptr() as usize, 0, b.as_ptr() as usize, 0, length) };
                assert_eq!(found, if at == length { -1 } else { at as isize });
            }
        }
    }
}
