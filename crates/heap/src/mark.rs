//! The first half of a full collection: finds every live object.

use siphon_layout::class::{ClassHeader, Shape};
use siphon_layout::object::{compress, decompress};

use crate::cards::CARD_BYTES;
use crate::collect::Traced;
use crate::groups::Groups;
use crate::marks::Marks;
use crate::object::{Object, Slot, Slots, is_reference};
use crate::references::{self, References, Tracer};
use crate::roots::{RootTable, Roots};
use crate::spaces::Spaces;

/// How many objects are being fetched from memory while an earlier one is scanned.
const PREFETCH_DEPTH: usize = 8;
/// How much of a large object is scanned at a time, which bounds the work list.
const SLICE_BYTES: usize = 8 * CARD_BYTES;

/// Marks and measures the live objects, and clears the references and weak roots to the others.
///
/// # Safety
///
/// As for [`Heap::collect`](crate::Heap::collect).
pub unsafe fn mark(spaces: &Spaces, table: &RootTable, roots: &mut dyn Roots, references: References) -> Traced {
    let mut groups = table.groups.lock();
    let pinned = groups.begin_trace(roots.keeps_all_groups());
    let mut marker = Marker {
        groups: &mut groups,
        group_work: Vec::new(),
        work: Vec::new(),
        large_work: Vec::new(),
        large_floor: spaces.large.floor(),
        marks: &spaces.marks,
        references,
    };
    roots.visit(&mut |root| {
        if *root != 0 {
            // SAFETY: the caller vouches for the roots.
            marker.reach(unsafe { Object::at(*root) });
        }
    });
    // SAFETY: the root table holds only references.
    let (strong, weak) = unsafe { (Slots::all_in(table.strong()), Slots::all_in(table.weak())) };
    strong.for_each(|slot| marker.follow(slot));
    pinned.into_iter().for_each(|number| marker.reach_group(number));
    roots.visit_groups(&mut |group| marker.reach_group(group.number()));
    marker.finish_tracing();
    let notified = references::process(&mut marker);
    let weak_roots_cleared = references::clear_weak_roots(&mut marker, weak);
    Traced { notified, weak_roots_cleared, groups: groups.sweep(table) }
}

/// One collector thread's state.
struct Marker<'a> {
    /// Compressed references to objects marked but not yet scanned.
    work: Vec<u32>,
    /// Large objects marked but not yet scanned.
    large_work: Vec<Object>,
    /// The numbers of groups reached but not yet scanned.
    group_work: Vec<u32>,
    groups: &'a mut Groups,
    large_floor: usize,
    marks: &'a Marks,
    references: References,
}

impl Marker<'_> {
    #[inline(always)]
    fn reach(&mut self, object: Object) {
        if self.marks.mark(object) {
            self.work.push(compress(object.address()));
        }
    }

    #[inline(always)]
    fn follow(&mut self, slot: Slot) {
        if let Some(target) = slot.target() {
            self.reach(target);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let (class, bytes) = (object.class(), object.bytes());
        if class.group | class.group_field != 0 {
            self.reach_groups_of(object, class);
        }
        if object.address() >= self.large_floor {
            return self.defer_large(object);
        }
        self.marks.measure(object, bytes);
        if is_reference(class) {
            self.scan_reference(object);
        } else {
            object.for_each_slot(class, |slot| self.follow(slot));
        }
    }

    #[inline]
    fn reach_group(&mut self, number: u32) {
        if self.groups.reach(number) {
            self.group_work.push(number);
        }
    }

    #[inline(never)]
    fn reach_groups_of(&mut self, object: Object, class: &ClassHeader) {
        self.reach_group(class.group);
        if class.group_field != 0 {
            // SAFETY: the class says that its instances have this field.
            self.reach_group(unsafe { *((object.address() + class.group_field as usize) as *const u32) });
        }
    }

    #[cold]
    fn defer_large(&mut self, object: Object) {
        if is_reference(object.class()) {
            self.scan_reference(object);
        } else if object.class().shape != Shape::PrimitiveArray {
            self.large_work.push(object);
        }
    }

    #[cold]
    fn scan_reference(&mut self, reference: Object) {
        let referent = self.references.discover(reference);
        reference.for_each_slot(reference.class(), |slot| {
            if Some(slot) != referent {
                self.follow(slot);
            }
        });
    }

    /// Objects pass through a short queue between the work list and being scanned, while their headers arrive.
    #[inline(never)]
    fn drain(&mut self) {
        let mut queue = [None; PREFETCH_DEPTH];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < PREFETCH_DEPTH
                && let Some(reference) = self.work.pop()
            {
                // SAFETY: only objects are queued.
                let object = unsafe { Object::at(decompress(reference)) };
                object.prefetch();
                queue[tail % PREFETCH_DEPTH] = Some(object);
                tail += 1;
            }
            let Some(object) = queue[head % PREFETCH_DEPTH].take() else { return };
            head += 1;
            self.scan(object);
        }
    }

    fn finish_tracing(&mut self) {
        loop {
            self.drain();
            if let Some(object) = self.large_work.pop() {
                for start in (object.address()..object.address() + object.bytes()).step_by(SLICE_BYTES) {
                    object.for_each_slot_in(&(start..start + SLICE_BYTES), |slot| self.follow(slot));
                    self.drain();
                }
            } else if let Some(number) = self.group_work.pop() {
                self.groups.complete_joints(number).into_iter().for_each(|joint| self.reach_group(joint));
                for index in 0..self.groups.slots(number).len() {
                    if let address @ 1.. = self.groups.slots(number)[index].get() {
                        // SAFETY: a slot holds only references.
                        self.reach(unsafe { Object::at(address) });
                    }
                }
            } else {
                return;
            }
        }
    }
}

impl Tracer for Marker<'_> {
    fn references(&mut self) -> &mut References {
        &mut self.references
    }

    fn retain(&mut self, slot: Slot) -> bool {
        slot.target().is_some_and(|target| self.marks.is_marked(target))
    }

    fn resurrect(&mut self, slot: Slot) {
        self.follow(slot);
        self.finish_tracing();
    }
}
