//! Root slots: references outside the heap that never move.
//!
//! [`ROOTS`] holds the strong slots, then those of [groups](crate::groups), then the weak ones. A free slot holds null.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use fixedbitset::FixedBitSet;
use parking_lot::Mutex;
use siphon_layout::object::{REFERENCE_BYTES, compress, decompress};
use siphon_layout::space::ROOTS;

use crate::Heap;
use crate::barrier::mark_card;

/// Four million slots each. The forty million that remain are weak, since each interned string takes one.
const GROUPED_START: usize = ROOTS.start + (16 << 20);
const WEAK_START: usize = GROUPED_START + (16 << 20);

/// The address of the first slot that [`Heap::reserve_roots`] sets aside, which is the same in every process.
pub const fn first_reserved_root(grouped: bool) -> u32 {
    // The slots before it are for what the VM needs before it reserves any.
    (if grouped { GROUPED_START } else { ROOTS.start }) as u32 + 4096
}

/// A compressed reference at a fixed address, which the collector keeps up to date. Like a field, it must not be
/// used while a collection runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RootSlot(u32);

impl RootSlot {
    /// # Safety
    ///
    /// `address` is that of a slot that has not been freed.
    #[inline]
    pub unsafe fn from_address(address: u32) -> RootSlot {
        RootSlot(address)
    }

    #[inline]
    pub fn address(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn is_weak(self) -> bool {
        self.0 as usize >= WEAK_START
    }

    #[inline]
    fn cell(self) -> &'static AtomicU32 {
        // SAFETY: the slot is aligned and in the roots, which stay mapped.
        unsafe { AtomicU32::from_ptr(self.0 as usize as *mut u32) }
    }

    /// The object's address, or zero.
    #[inline]
    pub fn get(self) -> usize {
        decompress(self.cell().load(Acquire))
    }

    #[inline]
    pub fn set(self, object: usize) {
        self.cell().store(compress(object), Release);
        mark_card(self.0 as usize);
    }

    #[inline]
    pub fn compare_and_set(self, expected: usize, object: usize) -> bool {
        let stored = self.cell().compare_exchange(compress(expected), compress(object), SeqCst, SeqCst).is_ok();
        if stored {
            mark_card(self.0 as usize);
        }
        stored
    }
}

struct Area {
    /// The slots that have ever been handed out.
    used: Range<usize>,
    limit: usize,
    free: Vec<RootSlot>,
    /// By index, those that are held for code outside the VM.
    external: FixedBitSet,
}

impl Area {
    fn new(range: Range<usize>) -> Mutex<Area> {
        let (used, limit) = (range.start..range.start, range.end);
        Mutex::new(Area { used, limit, free: Vec::new(), external: FixedBitSet::new() })
    }

    fn index_of(&self, slot: RootSlot) -> usize {
        (slot.0 as usize - self.used.start) / REFERENCE_BYTES
    }

    fn take(&mut self) -> Option<RootSlot> {
        self.free.pop().or_else(|| {
            let slot = (self.used.end < self.limit).then_some(RootSlot(self.used.end as u32))?;
            self.used.end += REFERENCE_BYTES;
            Some(slot)
        })
    }

    fn put_back(&mut self, slot: RootSlot) {
        let index = self.index_of(slot);
        if self.external.contains(index) {
            self.external.remove(index);
        }
        self.free.push(slot);
    }
}

pub struct RootTable {
    strong: Mutex<Area>,
    grouped: Mutex<Area>,
    weak: Mutex<Area>,
}

impl RootTable {
    pub fn new() -> RootTable {
        RootTable {
            strong: Area::new(ROOTS.start..GROUPED_START),
            grouped: Area::new(GROUPED_START..WEAK_START),
            weak: Area::new(WEAK_START..ROOTS.end),
        }
    }

    pub fn strong(&self) -> Range<usize> {
        self.strong.lock().used.clone()
    }

    pub fn grouped(&self) -> Range<usize> {
        self.grouped.lock().used.clone()
    }

    pub fn take_grouped(&self) -> Option<RootSlot> {
        self.grouped.lock().take()
    }

    pub fn free(&self, slot: RootSlot) {
        slot.cell().store(0, Relaxed);
        let area = match slot.0 as usize {
            WEAK_START.. => &self.weak,
            GROUPED_START.. => &self.grouped,
            _ => &self.strong,
        };
        area.lock().put_back(slot);
    }

    pub fn weak(&self) -> Range<usize> {
        self.weak.lock().used.clone()
    }
}

impl Heap {
    /// A slot that holds null and keeps alive whatever is put in it.
    ///
    /// # Panics
    ///
    /// When all four million strong slots are in use.
    pub fn new_root(&self) -> RootSlot {
        self.roots.strong.lock().take().expect("every strong root slot is in use")
    }

    /// A slot that holds null, and does so again once its object is dead and beyond the reach of finalizers.
    ///
    /// # Panics
    ///
    /// Where [`Heap::try_new_weak_root`] returns `None`.
    pub fn new_weak_root(&self) -> RootSlot {
        self.try_new_weak_root().expect("every weak root slot is in use")
    }

    /// Sets aside `count` null slots from [`first_reserved_root`] on, among the strong ones or those for groups, and
    /// returns the first. `None` if any of them has been handed out, or there are not so many.
    pub fn reserve_roots(&self, grouped: bool, count: usize) -> Option<RootSlot> {
        let area = &mut *if grouped { &self.roots.grouped } else { &self.roots.strong }.lock();
        let start = first_reserved_root(grouped) as usize;
        if area.used.end > start || count > (area.limit - start) / REFERENCE_BYTES {
            return None;
        }
        area.free.extend((area.used.end..start).step_by(REFERENCE_BYTES).rev().map(|slot| RootSlot(slot as u32)));
        area.used.end = start + count * REFERENCE_BYTES;
        Some(RootSlot(start as u32))
    }

    /// A strong slot for code outside the VM, or `None` when all are in use.
    pub fn try_new_external_root(&self) -> Option<RootSlot> {
        let area = &mut *self.roots.strong.lock();
        let slot = area.take()?;
        area.external.grow_and_insert(area.index_of(slot));
        Some(slot)
    }

    /// Whether `slot` comes from [`Heap::try_new_external_root`].
    pub fn is_external_root(&self, slot: RootSlot) -> bool {
        let area = self.roots.strong.lock();
        area.external.contains(area.index_of(slot))
    }

    /// `None` when all the weak slots are in use.
    pub fn try_new_weak_root(&self) -> Option<RootSlot> {
        self.roots.weak.lock().take()
    }

    /// Frees a slot that belongs to no group.
    pub fn free_root(&self, slot: RootSlot) {
        self.roots.free(slot);
    }
}
