//! The memory of the method area. It lies low, so that 32 bits address anything in it.

use std::alloc::Layout;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use siphon_layout::space::METASPACE;

/// Enough for the largest class, and for the code that handles the resulting error.
const RESERVE_BYTES: usize = 32 << 20;
const ALIGNMENT: usize = 8;

static TOP: AtomicUsize = AtomicUsize::new(METASPACE.start);
static LIMIT: AtomicUsize = AtomicUsize::new(METASPACE.end - METASPACE.start - RESERVE_BYTES);

pub(crate) fn reserve() -> io::Result<()> {
    siphon_os::reserve_fixed(METASPACE, false)
}

pub fn used_bytes() -> usize {
    TOP.load(Ordering::Relaxed) - METASPACE.start
}

/// The use beyond which no class may be defined. Those that exist may still take more, as their methods first run.
pub fn limit_bytes() -> usize {
    LIMIT.load(Ordering::Relaxed)
}

pub fn lower_limit(bytes: usize) {
    LIMIT.fetch_min(bytes, Ordering::Relaxed);
}

/// Whether defining another class should fail with `OutOfMemoryError`.
pub fn is_exhausted() -> bool {
    used_bytes() > limit_bytes()
}

/// The address of `bytes` of zeroed, 8-aligned memory that is never freed.
pub fn allocate(bytes: usize) -> usize {
    let bytes = bytes.next_multiple_of(ALIGNMENT);
    let address = TOP.fetch_add(bytes, Ordering::Relaxed);
    if address + bytes > METASPACE.end {
        std::alloc::handle_alloc_error(Layout::from_size_align(bytes, ALIGNMENT).expect("a valid size"));
    }
    address
}

pub fn store<T>(value: T) -> &'static T {
    &store_all([value])[0]
}

pub fn store_all<T>(values: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> &'static mut [T] {
    const { assert!(align_of::<T>() <= ALIGNMENT) };
    let values = values.into_iter();
    let capacity = values.len();
    let start = allocate(capacity * size_of::<T>()) as *mut T;
    let mut length = 0;
    for value in values.take(capacity) {
        // SAFETY: the memory is new and has room for `capacity` values.
        unsafe { start.add(length).write(value) };
        length += 1;
    }
    // SAFETY: that many values were written, and nothing else refers to them.
    unsafe { std::slice::from_raw_parts_mut(start, length) }
}

/// The address of something that lies in metaspace.
#[inline(always)]
pub fn address_of<T>(value: &T) -> u32 {
    std::ptr::from_ref(value).expose_provenance() as u32
}

/// # Safety
/// A `T` must have been stored at `address`.
#[inline(always)]
pub unsafe fn at<T>(address: u32) -> &'static T {
    // SAFETY: the caller vouches for the type, and metaspace is never freed.
    unsafe { &*(address as usize as *const T) }
}

/// Gives a type that lives in metaspace its address, and equality by identity.
macro_rules! resident {
    ($type:ty) => {
        impl $type {
            #[inline(always)]
            pub fn address(&self) -> u32 {
                $crate::metaspace::address_of(self)
            }

            /// # Safety
            /// `address` must have come from [`Self::address`].
            #[inline(always)]
            pub unsafe fn at(address: u32) -> &'static $type {
                // SAFETY: the caller vouches for the address.
                unsafe { $crate::metaspace::at(address) }
            }
        }

        impl PartialEq for $type {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.address().hash(state);
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
pub(crate) use resident;
