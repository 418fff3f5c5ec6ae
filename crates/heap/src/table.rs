//! Side tables with an entry for each card of the address map.

use std::cell::Cell;
use std::io;
use std::marker::PhantomData;
use std::ops::Range;

use siphon_layout::space::{CARD_SHIFT, HEAP};
use siphon_os::Mapping;

const ENTRIES: usize = HEAP.end >> CARD_SHIFT;

/// # Safety
///
/// All zeros is a valid value of the type.
pub unsafe trait Zeroable: Copy {}

// SAFETY: zero is a number.
unsafe impl Zeroable for u8 {}

/// Starts as zeros and takes memory only where it is written.
pub struct Table<T> {
    memory: Mapping,
    entries: PhantomData<Cell<T>>,
}

impl<T: Zeroable> Table<T> {
    pub fn new() -> io::Result<Table<T>> {
        Ok(Table { memory: Mapping::anonymous(ENTRIES * size_of::<T>())?, entries: PhantomData })
    }

    fn entries(&self) -> &[Cell<T>; ENTRIES] {
        // SAFETY: the mapping is that long, and each entry is zeros or was written as a `T`.
        unsafe { &*(self.memory.start() as *const _) }
    }

    /// The entry for the card that holds `address`.
    pub fn at(&self, address: usize) -> &Cell<T> {
        &self.entries()[(address >> CARD_SHIFT) % ENTRIES]
    }

    /// The entries for the card-aligned `range`.
    pub fn over(&self, range: Range<usize>) -> &[Cell<T>] {
        &self.entries()[range.start >> CARD_SHIFT..range.end >> CARD_SHIFT]
    }

    pub fn clear(&self, range: Range<usize>) {
        // SAFETY: `T` is `Zeroable`.
        self.over(range).iter().for_each(|entry| entry.set(unsafe { std::mem::zeroed() }));
    }

    /// Backs the entries for `range`, which are about to be written, with memory.
    pub fn populate(&self, range: Range<usize>) {
        let entries = self.over(range).as_ptr_range();
        let page = siphon_os::page_size();
        siphon_os::populate(entries.start as usize / page * page..entries.end as usize / page * page);
    }

    /// Zeroes every entry and returns the memory to the system.
    pub fn discard(&mut self) {
        // SAFETY: the mapping is ours, and nothing borrows it.
        unsafe { siphon_os::discard(self.memory.range()) }
    }
}
