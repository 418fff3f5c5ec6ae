//! The collector's view of objects and of the slots that refer to them.
//!
//! # Invariants
//!
//! An [`Object`] or a [`Slot`] exists only while the world is stopped, and names what its type says. Their unsafe
//! constructors establish this, and whatever is reached from one inherits it.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use siphon_layout::class::{ClassHeader, Shape, reference_offset};
use siphon_layout::object::{
    AGE_SHIFT, ALIGNMENT, CLASS_OFFSET, LENGTH_OFFSET, MAX_AGE, REFERENCE_BYTES, array_base, array_bytes, compress,
    decompress,
};

const REFERENCE_ARRAY_BASE: usize = array_base(REFERENCE_BYTES.ilog2() as u8);

/// An object's first word, or where a young collection has copied the object.
#[derive(Clone, Copy)]
pub struct Header(u64);

impl Header {
    /// Classes lie under 2 GB, so this bit of a class's address is clear.
    const FORWARDED: u64 = 1 << 63;

    fn forwarding_to(copy: Object) -> Header {
        Header(copy.0 as u64 | Self::FORWARDED)
    }

    pub fn forwardee(self) -> Option<Object> {
        (self.0 & Self::FORWARDED != 0).then_some(Object((self.0 ^ Self::FORWARDED) as usize))
    }

    pub fn class_address(self) -> usize {
        (self.0 >> (8 * CLASS_OFFSET)) as usize
    }

    pub fn class(self) -> &'static ClassHeader {
        debug_assert!(self.forwardee().is_none());
        // SAFETY: a header that is not forwarded names a class, which outlives its instances.
        unsafe { &*(self.class_address() as *const ClassHeader) }
    }

    pub fn age(self) -> u32 {
        (self.0 as u32 >> AGE_SHIFT) & MAX_AGE
    }

    pub fn with_age(self, age: u32) -> Header {
        Header(self.0 & !u64::from(MAX_AGE << AGE_SHIFT) | u64::from(age << AGE_SHIFT))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object(usize);

impl Object {
    /// # Safety
    ///
    /// The world is stopped and an object starts at `address`, or will before it is read.
    pub unsafe fn at(address: usize) -> Object {
        Object(address)
    }

    /// The objects that start in `range`.
    ///
    /// # Safety
    ///
    /// The world is stopped and `range` holds only objects and zeros, from the start of one of them.
    pub unsafe fn all_in(mut range: Range<usize>) -> impl Iterator<Item = Object> {
        // An object is measured only once the caller has seen it, so that the verifier can check its class first.
        let mut last: Option<Object> = None;
        std::iter::from_fn(move || {
            if let Some(object) = last {
                range.start = object.0 + object.bytes();
            }
            while range.start < range.end && Object(range.start).header().0 == 0 {
                range.start += ALIGNMENT;
            }
            last = (range.start < range.end).then_some(Object(range.start));
            last
        })
    }

    pub fn address(self) -> usize {
        self.0
    }

    fn header_word(self) -> &'static AtomicU64 {
        // SAFETY: every object has an aligned header, and the heap stays mapped.
        unsafe { AtomicU64::from_ptr(self.0 as *mut u64) }
    }

    /// Whoever sees a forwarding address also sees the state of the block that it points into.
    pub fn header(self) -> Header {
        Header(self.header_word().load(Acquire))
    }

    pub fn set_header(self, header: Header) {
        self.header_word().store(header.0, Relaxed);
    }

    /// Replaces `header` with the address of `copy`. If it is `contested`, another worker's copy may get there first.
    #[inline(always)]
    pub fn forward(self, header: Header, copy: Object, contested: bool) -> Result<(), Object> {
        let forwarding = Header::forwarding_to(copy);
        if !contested {
            self.set_header(forwarding);
            return Ok(());
        }
        let swapped = self.header_word().compare_exchange(header.0, forwarding.0, AcqRel, Acquire);
        swapped.map(drop).map_err(|word| Object((word ^ Header::FORWARDED) as usize))
    }

    pub fn class(self) -> &'static ClassHeader {
        self.header().class()
    }

    fn array_length(self) -> u32 {
        // SAFETY: this module asks only arrays.
        unsafe { *((self.0 + LENGTH_OFFSET) as *const u32) }
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.bytes_as(self.class())
    }

    pub fn extent(self) -> Range<usize> {
        self.0..self.0 + self.bytes()
    }

    /// The size, given the class. It does not read the header, which another worker may be forwarding.
    #[inline(always)]
    pub fn bytes_as(self, class: &ClassHeader) -> usize {
        match class.instance_bytes {
            0 => array_bytes(class.element_shift, self.array_length()),
            bytes => bytes as usize,
        }
    }

    /// # Safety
    ///
    /// The object has a reference field at `offset`.
    pub unsafe fn field(self, offset: usize) -> Slot {
        Slot(self.0 + offset)
    }

    /// The elements of a reference array.
    fn elements(self) -> Slots {
        let start = self.0 + REFERENCE_ARRAY_BASE;
        Slots(start..start + self.array_length() as usize * REFERENCE_BYTES)
    }

    /// Visits every reference field or element. `class` is the object's class.
    #[inline(always)]
    pub fn for_each_slot(self, class: &ClassHeader, mut visit: impl FnMut(Slot)) {
        match class.shape {
            Shape::PrimitiveArray => {}
            Shape::ReferenceArray => self.elements().for_each(visit),
            _ => {
                let mut bits = class.reference_bits;
                while bits != 0 {
                    visit(Slot(self.0 + reference_offset(bits.trailing_zeros())));
                    bits &= bits - 1;
                }
                for &offset in class.far_references {
                    visit(Slot(self.0 + offset as usize));
                }
            }
        }
    }

    /// Visits the reference fields or elements whose addresses are in `range`, which is slot-aligned.
    #[inline(always)]
    pub fn for_each_slot_in(self, range: &Range<usize>, mut visit: impl FnMut(Slot)) {
        let class = self.class();
        if class.shape == Shape::ReferenceArray {
            let Slots(all) = self.elements();
            Slots(all.start.max(range.start)..all.end.min(range.end)).for_each(visit);
        } else {
            self.for_each_slot(class, |slot| {
                if range.contains(&slot.0) {
                    visit(slot);
                }
            });
        }
    }
}

/// Starts loading the memory at `address` into the cache.
pub fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8);
    }
}

/// Cuts `range` into pieces of `bytes`, of which the last may be shorter.
pub fn pieces(range: Range<usize>, bytes: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(bytes).map(move |start| start..range.end.min(start + bytes))
}

/// Whether instances have a referent that the collector may treat specially.
pub fn is_reference(class: &ClassHeader) -> bool {
    !matches!(class.shape, Shape::Instance | Shape::PrimitiveArray | Shape::ReferenceArray)
}

/// A compressed reference in an object or among the roots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(usize);

impl Slot {
    pub fn address(self) -> usize {
        self.0
    }

    /// The address referred to, or zero.
    pub fn target_address(self) -> usize {
        // SAFETY: the type's invariant.
        decompress(unsafe { *(self.0 as *const u32) })
    }

    pub fn target(self) -> Option<Object> {
        Some(Object(self.target_address())).filter(|object| object.0 != 0)
    }

    pub fn set(self, target: Option<Object>) {
        // SAFETY: the type's invariant.
        unsafe { *(self.0 as *mut u32) = compress(target.map_or(0, Object::address)) }
    }
}

/// Adjacent slots.
pub struct Slots(Range<usize>);

impl Slots {
    /// # Safety
    ///
    /// The world is stopped and `range` holds only compressed references.
    pub unsafe fn all_in(range: Range<usize>) -> Slots {
        Slots(range)
    }
}

impl Iterator for Slots {
    type Item = Slot;

    fn next(&mut self) -> Option<Slot> {
        let slot = (self.0.start < self.0.end).then_some(Slot(self.0.start))?;
        self.0.start += REFERENCE_BYTES;
        Some(slot)
    }
}

/// Fills `range` with zeros.
///
/// # Safety
///
/// `range` is in the heap and holds no live object.
pub unsafe fn zero(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(0, range.len()) }
}

/// Fills `range` with a pattern that faults when used as a class and is absurd as a length.
///
/// # Safety
///
/// `range` is in the heap and holds no live object.
pub unsafe fn poison(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(0x1b, range.len()) }
}
