//! The second half of a full collection: slides the marked objects towards the start of the heap.
//!
//! Objects keep their order, so none is overwritten before it has moved. Afterwards all are old and all cards clean.

use crate::blocks::{BLOCK_BYTES, Block, State};
use crate::cards;
use crate::marks::Marks;
use crate::object::{Object, Slot, Slots};
use crate::roots::{RootTable, Roots};
use crate::spaces::{Spaces, worst_packing};

/// Unless memory is short, a block with this much live is not worth moving.
const DENSE_BYTES: usize = BLOCK_BYTES / 32 * 31;

/// Compacts the heap and updates the roots. `thorough` leaves no garbage but in pinned blocks.
///
/// # Safety
///
/// As for [`Heap::collect`](crate::Heap::collect), with eden closed and every live object marked and measured.
pub unsafe fn compact(spaces: &mut Spaces, table: &RootTable, roots: &mut dyn Roots, thorough: bool) {
    // SAFETY: tracing is complete.
    unsafe { spaces.large.sweep_all(&spaces.marks, spaces.stress) };
    let (moving, stationary) = condemn(spaces, thorough);
    let destinations = plan(spaces, &moving);
    let Spaces { blocks, large, marks, starts, .. } = spaces;

    roots.visit(&mut |root| {
        if Block::containing(*root).state() == State::Moving {
            // SAFETY: the caller vouches for the roots.
            *root = marks.destination(unsafe { Object::at(*root) }).address();
        }
    });
    for slots in [table.strong(), table.grouped(), table.weak()] {
        cards::clean(slots.clone());
        // SAFETY: the root table holds only references.
        unsafe { Slots::all_in(slots) }.for_each(|slot| update(marks, slot));
    }
    for allocation in large.old.allocations.iter().filter(|allocation| allocation.has_references) {
        // SAFETY: the world is stopped.
        update_fields(marks, unsafe { allocation.object() });
    }
    for &block in &stationary {
        starts.clear(block);
        let top = marks.sweep(block, |object| {
            update_fields(marks, object);
            starts.record(object);
        });
        blocks.set_top(block, top);
    }
    destinations.iter().for_each(|&(block, _)| starts.clear(block));
    for &block in &moving {
        marks.for_each_marked(block, |object, bytes| {
            update_fields(marks, object);
            let destination = marks.destination(object);
            // SAFETY: whatever lay at the destination is dead or has moved already.
            unsafe { slide(object.address(), destination.address(), bytes) };
            starts.record(destination);
        });
    }

    for block in stationary.into_iter().chain(destinations.iter().map(|&(block, _)| block)) {
        blocks.assign(block, State::Old);
        cards::clean(block.range());
    }
    destinations.iter().for_each(|&(block, top)| blocks.set_top(block, top));
    for block in moving.into_iter().filter(|block| block.state() == State::Moving) {
        // SAFETY: whatever was live has moved out, and nothing has moved in.
        unsafe { blocks.release(block, spaces.stress) };
    }
    marks.clear_all();
    spaces.open_old_block = destinations.last().map(|&(block, _)| block);
}

/// Divides the blocks in use into those whose objects move and those whose objects stay.
fn condemn(spaces: &mut Spaces, thorough: bool) -> (Vec<Block>, Vec<Block>) {
    let live: Vec<_> = spaces.blocks.in_use().map(|block| (block, spaces.marks.live_bytes(block))).collect();
    let total = live.iter().map(|&(_, bytes)| bytes).sum::<usize>() + spaces.large.old.bytes;
    let move_all = thorough || spaces.stress || total > spaces.policy.max_bytes() / 4 * 3;
    for (block, bytes) in live {
        if bytes >= DENSE_BYTES && !move_all {
            spaces.blocks.assign(block, State::Stationary);
        } else {
            spaces.blocks.condemn(block);
        }
    }
    spaces.blocks.in_use().partition(|block| block.state() == State::Moving)
}

/// Gives every moving object a destination, and returns the blocks that this fills, each with its new top.
fn plan(spaces: &Spaces, moving: &[Block]) -> Vec<(Block, usize)> {
    // Under stress everything moves to free blocks, so that no stale address stays right by chance.
    let in_place = !spaces.stress || worst_packing(moving.len() * BLOCK_BYTES) > spaces.spare_block_bytes();
    let mut candidates =
        Block::all().filter(|block| block.state() == State::Free || (in_place && block.state() == State::Moving));
    let mut destinations: Vec<(Block, usize)> = Vec::new();
    for &source in moving {
        spaces.marks.plan(source, |bytes| match destinations.last_mut() {
            Some((block, top)) if *top + bytes <= block.end() => std::mem::replace(top, *top + bytes),
            _ => {
                let block = candidates.next().expect("objects fit in the blocks they came from");
                destinations.push((block, block.start() + bytes));
                block.start()
            }
        });
    }
    destinations
}

#[inline(always)]
fn update(marks: &Marks, slot: Slot) {
    if Block::containing(slot.target_address()).state() == State::Moving {
        slot.set(slot.target().map(|target| marks.destination(target)));
    }
}

#[inline(always)]
fn update_fields(marks: &Marks, object: Object) {
    object.for_each_slot(object.class(), |slot| update(marks, slot));
}

/// # Safety
///
/// `bytes`, which is a whole number of words, can be read at `from` and written at `to`.
#[inline(always)]
unsafe fn slide(from: usize, to: usize, bytes: usize) {
    type Half = [u64; 2];
    const HALF: usize = size_of::<Half>();
    // SAFETY: the caller's promise. Both halves are read before either is written, so the ranges may overlap.
    unsafe {
        if (HALF..=2 * HALF).contains(&bytes) {
            let (first, last) = (*(from as *const Half), *((from + bytes - HALF) as *const Half));
            *(to as *mut Half) = first;
            *((to + bytes - HALF) as *mut Half) = last;
        } else {
            std::ptr::copy(from as *const u8, to as *mut u8, bytes);
        }
    }
}
