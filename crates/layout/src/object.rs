//! Objects in the heap (JVMS 2.5.3, 2.7).
//!
//! ```text
//! offset 0: mark                                      4: class      8: fields, or length and elements
//!  31           6 5   2      1          0
//! +--------------+-----+-----------+--------+        +---------+
//! |     hash     | age | contended | locked |        | address |
//! +--------------+-----+-----------+--------+        +---------+
//! ```
//!
//! # Invariants
//!
//! - **Hash is set once.** Zero means unassigned; moving preserves it.
//! - **The mark changes atomically**, because locking races with hashing.
//! - **The mark names no owner.** A thread owns the objects on its [lock stack](crate::thread::ThreadHeader).
//!   `contended` says that a thread is parked in the monitor table, so unlocking must wake it.
//! - **Forwarding is private.** The collector may overwrite a header as it likes while the world is stopped.
//!
//! A reference is a full address in registers, frames and handles, and that address divided by eight in the heap and
//! the roots. Null is zero in both forms.

pub const ALIGNMENT: usize = 8;
pub const REFERENCE_SHIFT: u32 = 3;
pub const REFERENCE_BYTES: usize = 4;

pub const MARK_OFFSET: usize = 0;
pub const CLASS_OFFSET: usize = 4;
pub const HEADER_BYTES: usize = 8;
pub const LENGTH_OFFSET: usize = 8;

pub const LOCKED: u32 = 1;
pub const CONTENDED: u32 = 2;
pub const AGE_SHIFT: u32 = 2;
pub const MAX_AGE: u32 = 15;
pub const HASH_SHIFT: u32 = 6;

/// The longest array, the same as HotSpot's.
pub const MAX_ARRAY_LENGTH: u32 = i32::MAX as u32 - 2;

#[inline]
pub const fn compress(address: usize) -> u32 {
    (address >> REFERENCE_SHIFT) as u32
}

#[inline]
pub const fn decompress(reference: u32) -> usize {
    (reference as usize) << REFERENCE_SHIFT
}

/// The header of a new object of the class at `class`.
#[inline]
pub const fn new_header(class: u32) -> u64 {
    (class as u64) << (8 * CLASS_OFFSET)
}

/// The offset of element 0 in an array whose elements take `1 << element_shift` bytes.
///
/// Bytes start 8-aligned because views of a `byte[]` promise atomic access to aligned `long`s.
#[inline]
pub const fn array_base(element_shift: u8) -> usize {
    match element_shift {
        1 | 2 => 12,
        _ => 16,
    }
}

/// The bytes an array occupies, padding included.
#[inline]
pub const fn array_bytes(element_shift: u8, length: u32) -> usize {
    (array_base(element_shift) + ((length as usize) << element_shift)).next_multiple_of(ALIGNMENT)
}
