//! The young collection: copies live young objects to survivor or old blocks.
//!
//! The work list holds slots that still refer to condemned objects. Taking the newest first copies depth first, which
//! puts objects next to those that refer to them.

use std::ops::Range;

use siphon_layout::class::{ClassHeader, Shape};
use siphon_layout::object::MAX_AGE;

use crate::barrier::mark_card;
use crate::blocks::{BLOCK_BYTES, Block, Blocks, State};
use crate::cards::{self, CARD_BYTES};
use crate::collect::Traced;
use crate::large;
use crate::marks::Marks;
use crate::object::{Header, Object, Slot, Slots, is_reference};
use crate::policy::{Census, Tenuring};
use crate::references::{self, References, Tracer};
use crate::roots::{RootTable, Roots};
use crate::spaces::Spaces;
use crate::starts::Starts;

/// Objects are copied in units of this many bytes, so most take one step. The last unit may overrun.
const COPY_UNIT: usize = 32;
/// How many slots found on cards are prefetched before the first of them is followed.
const BATCH_SLOTS: usize = 32;
/// How much of a large object is scanned at a time, which bounds the work list.
const SLICE_BYTES: usize = 2 * CARD_BYTES;

/// # Safety
///
/// As for [`Heap::collect`](crate::Heap::collect), with eden closed and room to evacuate.
pub unsafe fn collect(
    spaces: &mut Spaces,
    table: &RootTable,
    roots: &mut dyn Roots,
    references: References,
) -> (Traced, Census) {
    let Spaces { blocks, large, marks, starts, open_old_block, policy, stress, .. } = spaces;
    let (old, condemned): (Vec<_>, Vec<_>) = blocks.in_use().partition(|block| block.state() == State::Old);
    condemned.iter().for_each(|&block| blocks.condemn(block));

    let mut evacuator = Evacuator {
        work: Vec::with_capacity(4 * BATCH_SLOTS),
        large_work: Vec::new(),
        survivor: Destination::default(),
        old: open_old_block
            .map_or_else(Destination::default, |block| Destination::new(block, blocks.filled(block).end)),
        tenuring: policy.tenuring(*stress),
        census: Census::default(),
        references,
        blocks,
        marks,
        starts,
        stress: *stress,
    };

    // Promotion dirties cards in the open block, so those are taken before anything is copied.
    if let Some(block) = *open_old_block {
        evacuator.scan_block_cards(block, usize::MAX);
    }
    roots.visit(&mut |root| {
        if *root != 0 {
            // SAFETY: the caller vouches for the roots.
            *root = evacuator.evacuate(unsafe { Object::at(*root) }).0.address();
        }
    });
    evacuator.drain();
    for slots in [table.strong(), table.grouped()] {
        cards::take_dirty(slots, |run| {
            // SAFETY: the root table holds only references.
            unsafe { Slots::all_in(run) }.for_each(|slot| evacuator.enqueue(slot));
            evacuator.drain_batch(BATCH_SLOTS);
        });
    }
    for block in old.into_iter().filter(|&block| Some(block) != *open_old_block) {
        evacuator.scan_block_cards(block, BATCH_SLOTS);
    }
    for allocation in large.old.allocations.iter().filter(|allocation| allocation.has_references) {
        // SAFETY: the world is stopped.
        let object = unsafe { allocation.object() };
        cards::take_dirty(allocation.pages.clone(), |run| evacuator.scan_part(object, run));
    }
    evacuator.finish_tracing();

    let mut traced = Traced { notified: references::process(&mut evacuator), ..Traced::default() };
    cards::take_dirty(table.weak(), |run| {
        // SAFETY: the root table holds only references.
        traced.weak_roots_cleared += references::clear_weak_roots(&mut evacuator, unsafe { Slots::all_in(run) });
    });

    let Evacuator { survivor, old, census, .. } = evacuator;
    survivor.close(blocks);
    *open_old_block = old.close(blocks);
    for block in condemned {
        if block.state() == State::Stationary {
            // It stays young, and is evacuated by the first collection that finds it unpinned.
            blocks.set_top(block, marks.sweep(block, |_| {}));
            blocks.assign(block, State::Survivor);
            marks.clear(block.range());
        } else {
            // SAFETY: whatever was live has been copied.
            unsafe { blocks.release(block, *stress) };
        }
    }
    // SAFETY: tracing is complete.
    unsafe { large.sweep_young(marks, *stress) };
    (traced, census)
}

/// The unused end of a block that is being copied into.
#[derive(Default)]
struct Destination {
    top: usize,
    /// Leaves room for a copy's overrun. Zero when there is no block.
    limit: usize,
}

impl Destination {
    fn new(block: Block, top: usize) -> Destination {
        Destination { top, limit: block.end() - COPY_UNIT }
    }

    #[inline(always)]
    fn take(&mut self, bytes: usize) -> Option<usize> {
        let address = Some(self.top).filter(|top| top + bytes <= self.limit)?;
        self.top += bytes;
        Some(address)
    }

    fn close(&self, blocks: &mut Blocks) -> Option<Block> {
        let block = (self.limit != 0).then(|| Block::containing(self.limit))?;
        blocks.set_top(block, self.top);
        Some(block)
    }
}

/// One collector thread's state.
struct Evacuator<'a> {
    work: Vec<Slot>,
    /// Large objects reached but not yet scanned.
    large_work: Vec<Object>,
    survivor: Destination,
    old: Destination,
    tenuring: Tenuring,
    census: Census,
    references: References,
    blocks: &'a mut Blocks,
    marks: &'a Marks,
    starts: &'a Starts,
    stress: bool,
}

impl Evacuator<'_> {
    #[inline(always)]
    fn enqueue(&mut self, slot: Slot) {
        if Block::containing(slot.target_address()).state() >= State::Moving {
            slot.target().inspect(|target| target.prefetch());
            self.work.push(slot);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object, class: &ClassHeader) {
        if is_reference(class) {
            self.scan_reference(object);
        } else {
            object.for_each_slot(class, |slot| self.enqueue(slot));
        }
    }

    #[cold]
    fn scan_reference(&mut self, reference: Object) {
        let referent = self.references.discover(reference);
        reference.for_each_slot(reference.class(), |slot| {
            if Some(slot) != referent {
                self.enqueue(slot);
            }
        });
    }

    fn scan_part(&mut self, object: Object, range: Range<usize>) {
        object.for_each_slot_in(&range, |slot| self.enqueue(slot));
        self.drain_batch(BATCH_SLOTS);
    }

    fn scan_block_cards(&mut self, block: Block, batch: usize) {
        cards::take_dirty(self.blocks.filled(block), |run| {
            // SAFETY: the walk starts at an object or the block's start, and ends within the filled part.
            for object in unsafe { Object::all_in(self.starts.walk_from(run.start)..run.end) } {
                object.for_each_slot_in(&run, |slot| self.enqueue(slot));
            }
            self.drain_batch(batch);
        });
    }

    fn drain_batch(&mut self, batch: usize) {
        if self.work.len() >= batch {
            self.drain();
        }
    }

    #[inline(never)]
    fn drain(&mut self) {
        while let Some(slot) = self.work.pop() {
            // SAFETY: only slots that refer to an object are queued.
            let (target, young) = self.evacuate(unsafe { Object::at(slot.target_address()) });
            update(slot, target, young);
        }
    }

    fn finish_tracing(&mut self) {
        self.drain();
        while let Some(object) = self.large_work.pop() {
            let extent = object.address()..object.address() + object.bytes();
            cards::clean(extent.clone());
            extent.step_by(SLICE_BYTES).for_each(|start| self.scan_part(object, start..start + SLICE_BYTES));
            self.drain();
        }
    }

    /// Keeps `object` alive. Returns where it now is and whether it is still young.
    #[inline(always)]
    fn evacuate(&mut self, object: Object) -> (Object, bool) {
        if Block::containing(object.address()).state() != State::Moving {
            return (object, self.keep_in_place(object));
        }
        let header = object.header();
        match header.forwardee() {
            Some(copy) => (copy, is_survivor(copy)),
            None => self.copy(object, header),
        }
    }

    #[inline(always)]
    fn copy(&mut self, object: Object, header: Header) -> (Object, bool) {
        let (class, bytes, age) = (object.class(), object.bytes(), header.age());
        let survivor = if age < self.tenuring.age { self.take_survivor(bytes) } else { None };
        let address = survivor.or_else(|| self.old.take(bytes)).unwrap_or_else(|| self.take_from_new_old_block(bytes));
        // SAFETY: the destination has room for the overrun, and the heap's last block is never taken, so it can be read.
        let copy = unsafe {
            copy_units(object.address(), address, bytes);
            Object::at(address)
        };
        object.set_header(Header::forwarding_to(copy));
        if survivor.is_some() {
            copy.set_header(header.with_age(age + 1));
            self.census.kept[age as usize] += bytes;
        } else {
            self.starts.record(copy);
            self.census.promoted[age as usize] += bytes;
        }
        self.scan(copy, class);
        (copy, survivor.is_some())
    }

    #[inline(always)]
    fn take_survivor(&mut self, bytes: usize) -> Option<usize> {
        self.survivor.take(bytes).or_else(|| self.take_from_new_survivor_block(bytes))
    }

    #[cold]
    fn take_from_new_survivor_block(&mut self, bytes: usize) -> Option<usize> {
        if self.blocks.bytes_in(State::Survivor) + BLOCK_BYTES > self.tenuring.survivor_bytes {
            // The survivor space has overflowed, so all that follows is promoted.
            self.tenuring.age = 0;
            return None;
        }
        self.survivor.close(self.blocks);
        let (block, _) = self.blocks.take(State::Survivor, self.stress);
        self.survivor = Destination::new(block, block.start() + bytes);
        Some(block.start())
    }

    #[cold]
    fn take_from_new_old_block(&mut self, bytes: usize) -> usize {
        self.old.close(self.blocks);
        let (block, _) = self.blocks.take(State::Old, self.stress);
        cards::clean(block.range());
        self.starts.clear(block);
        self.old = Destination::new(block, block.start() + bytes);
        block.start()
    }

    /// Keeps alive an object that does not move, and says whether it is still young.
    #[inline(never)]
    fn keep_in_place(&mut self, object: Object) -> bool {
        match Block::containing(object.address()).state() {
            State::Stationary => {
                if self.marks.mark(object) {
                    self.scan(object, object.class());
                }
                true
            }
            State::Large if !large::is_old(object) => self.marks.is_marked(object) || self.age_large(object),
            _ => false,
        }
    }

    fn age_large(&mut self, object: Object) -> bool {
        let header = object.header();
        if object.class().shape != Shape::PrimitiveArray {
            // While young it would be scanned whole at every collection; once old, only where it is written.
            self.large_work.push(object);
        } else if header.age() + 1 < MAX_AGE {
            object.set_header(header.with_age(header.age() + 1));
            return self.marks.mark(object);
        }
        large::tenure(object);
        false
    }
}

impl Tracer for Evacuator<'_> {
    fn references(&mut self) -> &mut References {
        &mut self.references
    }

    fn retain(&mut self, slot: Slot) -> bool {
        let reached = slot.target().and_then(|object| match Block::containing(object.address()).state() {
            State::Moving => object.header().forwardee().map(|copy| (copy, is_survivor(copy))),
            State::Large if large::is_old(object) => Some((object, false)),
            State::Large | State::Stationary => self.marks.is_marked(object).then_some((object, true)),
            _ => Some((object, false)),
        });
        reached.map(|(target, young)| update(slot, target, young)).is_some()
    }

    fn resurrect(&mut self, slot: Slot) {
        self.enqueue(slot);
        self.finish_tracing();
    }
}

#[inline(always)]
fn is_survivor(copy: Object) -> bool {
    Block::containing(copy.address()).state() == State::Survivor
}

#[inline(always)]
fn update(slot: Slot, target: Object, young: bool) {
    slot.set(Some(target));
    // Dirtying a young slot's card is harmless, and cheaper than asking whether the slot is old.
    if young {
        mark_card(slot.address());
    }
}

/// # Safety
///
/// `bytes`, rounded up to a whole unit, can be read at `from` and written at `to`.
#[inline(always)]
unsafe fn copy_units(from: usize, to: usize, bytes: usize) {
    type Unit = std::mem::MaybeUninit<[u64; COPY_UNIT / 8]>;
    let mut offset = 0;
    loop {
        // SAFETY: the caller's promise.
        unsafe { *((to + offset) as *mut Unit) = *((from + offset) as *const Unit) };
        offset += COPY_UNIT;
        if offset >= bytes {
            break;
        }
    }
}
