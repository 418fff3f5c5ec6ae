//! One worker of a young collection.
//!
//! The work list holds slots that still refer to condemned objects. Taking the newest first copies depth first, which
//! puts objects next to those that refer to them.
//!
//! # Invariants
//!
//! - **A slot is queued once**, by the worker that copied, marked or tenured its object, or that cleaned its card.
//! - **An object belongs to the worker that forwards it.** The others need only the new address, so the header is
//!   swapped before the object is copied.
//! - **A worker copies into blocks of its own.**

use std::ops::Range;

use parking_lot::Mutex;
use siphon_layout::class::{ClassHeader, Shape};
use siphon_layout::object::MAX_AGE;
use siphon_layout::space::CACHE_LINE_BYTES;

use crate::barrier::mark_card;
use crate::blocks::{BLOCK_BYTES, Block, Blocks, State};
use crate::cards::{self, CARD_BYTES};
use crate::large::{self, PIECE_BYTES};
use crate::marks::Marks;
use crate::object::{Header, Object, Slot, Slots, is_reference, pieces, prefetch};
use crate::policy::{Census, Tenuring};
use crate::references::{References, Tracer};
use crate::starts::Starts;
use crate::work::{Pool, WorkList, Worker};

/// Objects are copied in units of this many bytes, so most take one step. The last unit may overrun.
const COPY_UNIT: usize = 32;
/// How many slots found on cards are prefetched before the first of them is followed.
const BATCH_SLOTS: usize = 32;
/// How much of a large object is scanned at a time, which bounds the work list.
const SLICE_BYTES: usize = 2 * CARD_BYTES;

pub enum Task<'a> {
    /// The dirty cards of part of the root table.
    RootCards(Range<usize>),
    /// The dirty cards of the filled parts of old blocks.
    BlockCards(&'a [Range<usize>]),
    /// The dirty cards of a piece of an old large object.
    LargeCards(Object, Range<usize>),
    /// All of a piece of a large object that has just been tenured.
    Piece(Object, Range<usize>),
}

/// What the workers have in common.
pub struct Evacuation<'a> {
    pub targets: Mutex<Targets<'a>>,
    pub tenuring: Tenuring,
    /// Stays empty: each worker starts with a copy.
    pub references: References,
    pub marks: &'a Marks,
    pub starts: &'a Starts,
}

/// Where workers get blocks to copy into.
pub struct Targets<'a> {
    blocks: &'a mut Blocks,
    /// Old blocks with room that no worker is filling.
    open_old_blocks: Vec<Block>,
    stress: bool,
}

impl<'a> Targets<'a> {
    pub fn new(blocks: &'a mut Blocks, open_old_blocks: Vec<Block>, stress: bool) -> Self {
        Targets { blocks, open_old_blocks, stress }
    }

    pub fn into_open_old_blocks(self) -> Vec<Block> {
        self.open_old_blocks
    }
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
    fn has_room(&self, bytes: usize) -> bool {
        self.top + bytes <= self.limit
    }

    fn close(&mut self, blocks: &mut Blocks) -> Option<Block> {
        let Destination { top, limit } = std::mem::take(self);
        let block = (limit != 0).then(|| Block::containing(limit))?;
        blocks.set_top(block, top);
        Some(block)
    }
}

pub struct Evacuator<'a, 'b> {
    work: WorkList<'a, Slot, Task<'a>>,
    survivor: Destination,
    old: Destination,
    tenuring: Tenuring,
    census: Census,
    references: References,
    starts: &'a Starts,
    common: &'a Evacuation<'b>,
}

impl<'a, 'b> Evacuator<'a, 'b> {
    pub fn new(common: &'a Evacuation<'b>, pool: &'a Pool<'a, Slot, Task<'a>>, is_helper: bool) -> Self {
        Evacuator {
            work: WorkList::new(pool, is_helper),
            survivor: Destination::default(),
            old: Destination::default(),
            tenuring: common.tenuring,
            census: Census::default(),
            references: common.references.clone(),
            starts: common.starts,
            common,
        }
    }

    /// Gives up its blocks, and returns what it copied and discovered.
    pub fn finish(mut self) -> (Census, References) {
        let targets = &mut *self.common.targets.lock();
        self.survivor.close(targets.blocks);
        targets.open_old_blocks.extend(self.old.close(targets.blocks));
        (self.census, self.references)
    }

    #[inline(always)]
    fn enqueue(&mut self, slot: Slot) {
        if Block::containing(slot.target_address()).state() >= State::Moving {
            prefetch(slot.target_address());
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
        self.after_scanning(range, BATCH_SLOTS);
    }

    /// Queues the slots on a block's dirty cards, and follows them whenever there are `batch`.
    pub fn scan_block_cards(&mut self, filled: Range<usize>, batch: usize) {
        cards::take_dirty(filled, |run| {
            // Each step of the walk waits for a header, so they are all asked for at once.
            run.clone().step_by(CACHE_LINE_BYTES).for_each(prefetch);
            // SAFETY: the walk starts at an object or the block's start, and ends within the filled part.
            for object in unsafe { Object::all_in(self.starts.walk_from(run.start)..run.end) } {
                object.for_each_slot_in(&run, |slot| self.enqueue(slot));
            }
            self.after_scanning(run, batch);
        });
    }

    fn after_scanning(&mut self, range: Range<usize>, batch: usize) {
        // Scanning a line takes about as long as following a slot.
        self.work.spend(range.len() / CACHE_LINE_BYTES);
        if self.work.len() >= batch {
            self.drain();
        }
    }

    /// Keeps `object` alive. Returns where it now is and whether it is still young.
    #[inline(always)]
    pub fn evacuate(&mut self, object: Object) -> (Object, bool) {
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
        let (class, age) = (header.class(), header.age());
        let bytes = object.bytes_as(class);
        let stays_young = age < self.tenuring.age && (self.survivor.has_room(bytes) || self.open_survivor_block());
        if !stays_young && !self.old.has_room(bytes) {
            self.open_old_block(bytes);
        }
        let destination = if stays_young { &mut self.survivor } else { &mut self.old };
        // SAFETY: the object is copied there before this worker reads it, and no other does until the trace is over.
        let copy = unsafe { Object::at(destination.top) };
        if let Err(rival) = object.forward(header, copy, self.work.is_shared()) {
            return (rival, is_survivor(rival));
        }
        destination.top += bytes;
        // SAFETY: the destination has room for the overrun, and the heap's last block is never taken, so it can be read.
        unsafe { copy_units(object.address(), copy.address(), bytes) };
        if stays_young {
            copy.set_header(header.with_age(age + 1));
            self.census.kept[age as usize] += bytes;
        } else {
            copy.set_header(header);
            self.starts.record(copy);
            self.census.promoted[age as usize] += bytes;
        }
        self.scan(copy, class);
        (copy, stays_young)
    }

    #[cold]
    fn open_survivor_block(&mut self) -> bool {
        let mut targets = self.common.targets.lock();
        let Targets { blocks, stress, .. } = &mut *targets;
        if blocks.bytes_in(State::Survivor) + BLOCK_BYTES > self.tenuring.survivor_bytes {
            // The survivor space has overflowed, so all that follows is promoted.
            self.tenuring.age = 0;
            return false;
        }
        self.survivor.close(blocks);
        let (block, is_fresh) = blocks.take(State::Survivor, *stress);
        drop(targets);
        self.survivor = begin(block, is_fresh);
        true
    }

    #[cold]
    fn open_old_block(&mut self, bytes: usize) {
        let mut targets = self.common.targets.lock();
        let Targets { blocks, open_old_blocks, stress } = &mut *targets;
        self.old.close(blocks);
        let open = std::iter::from_fn(|| open_old_blocks.pop());
        if let Some(old) = open.map(|it| Destination::new(it, blocks.filled(it).end)).find(|it| it.has_room(bytes)) {
            self.old = old;
            return;
        }
        let (block, is_fresh) = blocks.take(State::Old, *stress);
        drop(targets);
        cards::clean(block.range());
        self.starts.clear(block);
        self.old = begin(block, is_fresh);
    }

    /// Keeps alive an object that does not move, and says whether it is still young.
    #[inline(never)]
    fn keep_in_place(&mut self, object: Object) -> bool {
        match Block::containing(object.address()).state() {
            State::Stationary => {
                if self.common.marks.mark(object) {
                    self.scan(object, object.class());
                }
                true
            }
            State::Large => !large::is_old(object) && (self.common.marks.is_marked(object) || self.age_large(object)),
            _ => false,
        }
    }

    fn age_large(&mut self, object: Object) -> bool {
        // Any lock would do to let one worker decide.
        let _alone = self.common.targets.lock();
        let (header, marks) = (object.header(), self.common.marks);
        if large::is_old(object) || marks.is_marked(object) {
            return !large::is_old(object);
        }
        if object.class().shape != Shape::PrimitiveArray {
            // While young it would be scanned whole at every collection; once old, only where it is written.
            cards::clean(object.extent());
            self.work.pool.add(pieces(object.extent(), PIECE_BYTES).map(|piece| Task::Piece(object, piece)));
        } else if header.age() + 1 < MAX_AGE {
            object.set_header(header.with_age(header.age() + 1));
            return marks.mark(object);
        }
        large::tenure(object);
        false
    }
}

impl<'a> Worker<'a, Slot, Task<'a>> for Evacuator<'a, '_> {
    fn work_list(&mut self) -> &mut WorkList<'a, Slot, Task<'a>> {
        &mut self.work
    }

    fn perform(&mut self, task: Task<'a>) {
        match task {
            Task::RootCards(slots) => cards::take_dirty(slots, |run| {
                // SAFETY: the root table holds only references.
                unsafe { Slots::all_in(run.clone()) }.for_each(|slot| self.enqueue(slot));
                self.after_scanning(run, BATCH_SLOTS);
            }),
            Task::BlockCards(blocks) => blocks.iter().for_each(|it| self.scan_block_cards(it.clone(), BATCH_SLOTS)),
            Task::LargeCards(object, piece) => cards::take_dirty(piece, |run| self.scan_part(object, run)),
            Task::Piece(object, piece) => pieces(piece, SLICE_BYTES).for_each(|slice| self.scan_part(object, slice)),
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
}

impl Tracer for Evacuator<'_, '_> {
    fn references(&mut self) -> &mut References {
        &mut self.references
    }

    fn retain(&mut self, slot: Slot) -> bool {
        let reached = slot.target().and_then(|object| match Block::containing(object.address()).state() {
            State::Moving => object.header().forwardee().map(|copy| (copy, is_survivor(copy))),
            State::Large if large::is_old(object) => Some((object, false)),
            State::Large | State::Stationary => self.common.marks.is_marked(object).then_some((object, true)),
            _ => Some((object, false)),
        });
        reached.map(|(target, young)| update(slot, target, young)).is_some()
    }

    fn resurrect(&mut self, slot: Slot) {
        self.enqueue(slot);
        self.trace();
    }
}

/// Starts on an empty block. One that is fresh from the system gets its pages in one call, not a fault for each.
fn begin(block: Block, is_fresh: bool) -> Destination {
    if is_fresh {
        siphon_os::populate(block.range());
    }
    Destination::new(block, block.start())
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
/// `bytes`, rounded up to a whole unit, can be read at `from` and written at `to`. Other workers may be changing the
/// first word and the overrun, so the caller relies on neither.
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
