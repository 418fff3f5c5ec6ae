//! Functions that compiled code calls directly, by the C convention. See [`Leaf`] for what each promises.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use siphon_layout::object::{HEADER_BYTES, array_base};
use siphon_method_area::Method;
use siphon_optimizer::{Coders, Leaf};
use siphon_runtime::jdk::CLONEABLE;
use siphon_runtime::objects::copy_elements;
use siphon_runtime::{Raw, vm};
use smallvec::SmallVec;

use crate::caller::{Caller, Passed};

/// How many guards pass between two that `-XX:+StressDeopt` fails. A prime, so that it falls in step with no loop.
const STRESS_PERIOD: u32 = 97;

pub fn address_of(leaf: Leaf) -> usize {
    let function = match leaf {
        Leaf::Remainder => remainder as *const (),
        Leaf::CopyBytes => crate::arch::masked_copy().map_or(copy_bytes as _, |copy| copy as _),
        Leaf::TryArrayCopy => try_array_copy as _,
        Leaf::Mismatch => mismatch as _,
        Leaf::BytesEqual => bytes_equal as _,
        Leaf::CompareBytes => compare_bytes as _,
        Leaf::Find(Coders::Latin1) => find::<1, 1> as _,
        Leaf::Find(Coders::Utf16) => find::<2, 2> as _,
        Leaf::Find(Coders::Latin1InUtf16) => find::<2, 1> as _,
        Leaf::CountPositives => count_positives as _,
        Leaf::TryClone => try_clone as _,
        Leaf::Select => select as _,
        Leaf::NanoTime => nano_time as _,
        Leaf::CurrentTimeMillis => current_time_millis as _,
        Leaf::StressTick => stress_tick as _,
    };
    function as usize
}

extern "C" fn remainder(a: f64, b: f64) -> f64 {
    // Script engines take the remainders of whole numbers this way.
    match (a as i32, b as i32) {
        (x @ 1.., y @ 1..) if f64::from(x) == a && f64::from(y) == b => (x % y).into(),
        _ => a % b,
    }
}

/// # Safety
/// Both ranges must lie within objects.
unsafe extern "C" fn copy_bytes(from: usize, from_offset: usize, to: usize, to_offset: usize, bytes: usize) {
    // SAFETY: the caller vouches for the ranges.
    unsafe { std::ptr::copy((from + from_offset) as *const u8, (to + to_offset) as *mut u8, bytes) }
}

extern "C" fn try_array_copy(source: Passed, from: i32, destination: Passed, to: i32, length: i32) -> u32 {
    // What a failure has copied, the interpreter can repeat unseen.
    let arrays = source.nullable().zip(destination.nullable());
    arrays.is_some_and(|(source, destination)| copy_elements(source, from, destination, to, length).is_ok()).into()
}

/// # Safety
/// Both ranges must be readable.
unsafe extern "C" fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, bytes: usize) -> isize {
    // SAFETY: the caller vouches for the ranges. A racing thread changes their values, never their validity.
    let [a, b] =
        [a + a_offset, b + b_offset].map(|start| unsafe { std::slice::from_raw_parts(start as *const u8, bytes) });
    first_difference(a, b).map_or(-1, |at| at as isize)
}

/// For slices of one length.
#[inline]
fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    /// Beyond the first few words, the C library's comparison skips equal stretches with the widest instructions.
    const NEAR: usize = 64;
    const STRETCH: usize = 256;
    let (Some(last_a), Some(last_b)) = (a.last_chunk(), b.last_chunk()) else {
        return a.iter().zip(b).position(|(x, y)| x != y);
    };
    let differ = |x: &[u8; 8], y: &[u8; 8], at: usize| {
        let difference = u64::from_le_bytes(*x) ^ u64::from_le_bytes(*y);
        (difference != 0).then(|| at + (difference.trailing_zeros() / 8) as usize)
    };
    let in_words = |start: usize, end: usize| {
        let words = a[start..end].as_chunks().0.iter().zip(b[start..end].as_chunks().0);
        words.enumerate().find_map(|(index, (x, y))| differ(x, y, start + 8 * index))
    };
    let beyond = || {
        let mut stretches = a.get(NEAR..)?.chunks(STRETCH).zip(b[NEAR..].chunks(STRETCH));
        in_words(NEAR + STRETCH * stretches.position(|(x, y)| x != y)?, a.len())
    };
    in_words(0, a.len().min(NEAR)).or_else(beyond).or_else(|| differ(last_a, last_b, a.len() - 8))
}

/// The index of the first of `length` bytes at which two arrays differ, or else `length` or more.
#[inline(always)]
fn common_prefix(a: Raw<'_>, b: Raw<'_>, length: usize) -> usize {
    /// Most strings end or differ within this many bytes.
    const SHORT: usize = 32;
    let mut at = 0;
    while at < length.min(SHORT) {
        // SAFETY: an array of bytes takes up whole words, and both have a byte here.
        let [x, y] = [a, b].map(|array| unsafe { ((array.address() + array_base(0) + at) as *const u64).read() });
        if x != y {
            return at + (x ^ y).trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    if length <= SHORT { length } else { long_common_prefix(a, b, length) }
}

#[inline(never)]
fn long_common_prefix(a: Raw<'_>, b: Raw<'_>, length: usize) -> usize {
    first_difference(&a.elements()[..length], &b.elements()[..length]).unwrap_or(length)
}

extern "C" fn bytes_equal(a: Passed, b: Passed) -> u32 {
    let length = a.get().length();
    (common_prefix(a.get(), b.get(), length) >= length).into()
}

extern "C" fn compare_bytes(a: Passed, b: Passed) -> i32 {
    let (a, b) = (a.get(), b.get());
    let common = a.length().min(b.length());
    let at = common_prefix(a, b, common);
    // SAFETY: both arrays have a byte there.
    let byte = |array: Raw<'_>| i32::from(unsafe { ((array.address() + array_base(0) + at) as *const u8).read() });
    if at < common { byte(a) - byte(b) } else { a.length() as i32 - b.length() as i32 }
}

/// The parameters are the bytes that a character takes in the text and in the pattern.
extern "C" fn find<const TEXT: usize, const PATTERN: usize>(
    text: Passed,
    end: u32,
    pattern: Passed,
    length: u32,
    start: u32,
) -> i32 {
    let text = text.get().elements::<u8>().get(TEXT * start as usize..TEXT * end as usize);
    let found =
        text.zip(pattern.get().elements::<u8>().get(..PATTERN * length as usize)).and_then(|(text, pattern)| {
            if TEXT == PATTERN {
                return find_aligned::<TEXT>(text, pattern);
            }
            let widened: SmallVec<[u8; 64]> = pattern.iter().flat_map(|&byte| u16::from(byte).to_ne_bytes()).collect();
            find_aligned::<TEXT>(text, &widened)
        });
    found.map_or(-1, |at| (start + at as u32) as i32)
}

/// The first place where `pattern` lies, counted in characters of `WIDTH` bytes.
#[inline(always)]
fn find_aligned<const WIDTH: usize>(text: &[u8], pattern: &[u8]) -> Option<usize> {
    /// In less text than this, preparing a search takes longer than trying each place.
    const SHORT: usize = 64;
    if let ([first, .., _], ..SHORT) = (pattern, text.len()) {
        let last = pattern.len() - WIDTH;
        let is_match = |place: &[u8]| (place[0] == *first) & (place[last] == pattern[last]) && place.iter().eq(pattern);
        return text.windows(pattern.len()).step_by(WIDTH).position(is_match);
    }
    let mut from = 0;
    loop {
        let at = from + memchr::memmem::find(text.get(from..)?, pattern)?;
        if at.is_multiple_of(WIDTH) {
            return Some(at / WIDTH);
        }
        from = at + 1;
    }
}

extern "C" fn count_positives(array: Passed, start: u32, length: u32) -> u32 {
    let bytes = &array.get().elements::<u8>()[start as usize..][..length as usize];
    let is_positive = |word: &[u8; 8]| u64::from_ne_bytes(*word) & u64::from_ne_bytes([0x80; 8]) == 0;
    let mut count = 32 * bytes.as_chunks::<32>().0.iter().take_while(|chunk| chunk.is_ascii()).count();
    count += 8 * bytes[count..].as_chunks().0.iter().take_while(|word| is_positive(word)).count();
    (count + bytes[count..].iter().take_while(|byte| byte.is_ascii()).count()) as u32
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

extern "C" fn select(receiver: Passed, resolved: &'static Method) -> Option<&'static Method> {
    receiver.get().class().select(resolved).ok()
}

extern "C" fn nano_time() -> i64 {
    siphon_os::monotonic_time().as_nanos() as i64
}

extern "C" fn current_time_millis() -> i64 {
    siphon_os::since_epoch().as_millis() as i64
}

extern "C" fn stress_tick() -> u32 {
    static TICKS: AtomicU32 = AtomicU32::new(1);
    if vm().stress_has_begun() { TICKS.fetch_add(1, Relaxed) % STRESS_PERIOD } else { 1 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn mismatch_finds_the_first_difference_at_every_length() {
        for length in (0..100).chain(310..340) {
            for at in 0..=length {
                let (a, mut b) = ([7u8; 341], [7u8; 341]);
                b[at] = 9;
                // SAFETY: both arrays are longer than `length`.
                let found = unsafe { super::mismatch(a.as_ptr() as usize, 0, b.as_ptr() as usize, 0, length) };
                assert_eq!(found, if at == length { -1 } else { at as isize });
            }
        }
    }
}
