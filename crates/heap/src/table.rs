//! Side tables with an entry for each card of the address map.

use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use siphon_layout::space::{CARD_SHIFT, HEAP};
use siphon_os::Mapping;

const ENTRIES: usize = HEAP.end >> CARD_SHIFT;
/// Entries that take this much are put on huge pages.
const HUGE_PAGES_FROM: usize = 4 << 20;

/// # Safety
///
/// All zeros is a valid value of the type.
pub unsafe trait Entry: Sync {
    fn clear(&self);
}

// SAFETY: zero is a number.
unsafe impl Entry for AtomicU8 {
    fn clear(&self) {
        self.store(0, Relaxed);
    }
}

/// Starts as zeros and takes memory only where it is written.
pub struct Table<T> {
    memory: Mapping,
    entries: PhantomData<T>,
}

impl<T: Entry> Table<T> {
    pub fn new() -> io::Result<Table<T>> {
        Ok(Table { memory: Mapping::anonymous(ENTRIES * size_of::<T>())?, entries: PhantomData })
    }

    fn entries(&self) -> &[T; ENTRIES] {
        // SAFETY: the mapping is that long, and each entry is zeros or was written as a `T`.
        unsafe { &*(self.memory.start() as *const _) }
    }

    /// The entry for the card that holds `address`.
    pub fn at(&self, address: usize) -> &T {
        &self.entries()[(address >> CARD_SHIFT) % ENTRIES]
    }

    /// The entries for the card-aligned `range`.
    pub fn over(&self, range: Range<usize>) -> &[T] {
        &self.entries()[range.start >> CARD_SHIFT..range.end >> CARD_SHIFT]
    }

    pub fn clear(&self, range: Range<usize>) {
        self.over(range).iter().for_each(T::clear);
    }

    /// Prepares the entries for `range`, which are about to be written, so that doing so takes few page faults.
    pub fn populate(&self, range: Range<usize>) {
        let (entries, page) = (self.over(range).as_ptr_range(), siphon_os::page_size());
        let pages = entries.start as usize / page * page..entries.end as usize / page * page;
        if pages.len() >= HUGE_PAGES_FROM {
            // The workers then take those faults side by side.
            siphon_os::advise_huge_pages(pages);
        } else {
            siphon_os::populate(pages);
        }
    }

    /// Zeroes every entry and returns the memory to the system.
    pub fn discard(&mut self) {
        // SAFETY: the mapping is ours, and nothing borrows it.
        unsafe { siphon_os::discard(self.memory.range()) }
    }
}
