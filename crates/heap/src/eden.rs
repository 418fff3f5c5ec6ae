//! Allocation: threads cut buffers from the current eden block without taking a lock.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use siphon_layout::object::ALIGNMENT;

use crate::blocks::{BLOCK_BYTES, Block, Blocks, LARGEST_SMALL_OBJECT};
use crate::{Heap, object};

const SMALLEST_BUFFER: usize = 1 << 10;
/// Small enough to be still in the first-level cache between being zeroed and being used.
const LARGEST_BUFFER: usize = 32 << 10;
/// A buffer with more room than this is kept, and an object that does not fit goes outside it.
const LARGEST_WASTE: usize = 512;

const _: () = assert!(LARGEST_BUFFER <= LARGEST_SMALL_OBJECT);

thread_local! {
    /// Buffers start small after each collection and double, so a thread holds little more than it has used.
    static LAST_BUFFER_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// The zeroed, young memory from which one thread allocates by advancing `top`. Empty when both are zero.
#[derive(Debug, Default)]
pub struct Buffer {
    pub top: usize,
    pub end: usize,
}

/// The unused end of the current block. It is one word so that it can be advanced atomically.
#[derive(Clone, Copy)]
struct Cursor(usize);

impl Cursor {
    /// Set when the block is fresh from the system.
    const ZEROED: usize = 1;

    fn top(self) -> usize {
        self.0 & !Self::ZEROED
    }

    /// A block becomes current with something already cut from it, so a top on a boundary means that it is full.
    fn room(self) -> usize {
        self.top().wrapping_neg() % BLOCK_BYTES
    }

    fn is_zeroed(self) -> bool {
        self.0 & Self::ZEROED != 0
    }

    fn publish_top(self, blocks: &mut Blocks) {
        if self.0 != 0 {
            blocks.set_top(Block::containing(self.top() - 1), self.top());
        }
    }
}

#[derive(Default)]
pub struct Eden(AtomicUsize);

impl Eden {
    /// Cuts at least `least` and at most `most` bytes, and says whether they read as zeros.
    fn cut(&self, least: usize, most: usize) -> Option<(Range<usize>, bool)> {
        let advance = |word| Some(Cursor(word).room()).filter(|&room| room >= least).map(|room| word + room.min(most));
        let cursor = Cursor(self.0.fetch_update(AcqRel, Acquire, advance).ok()?);
        Some((cursor.top()..cursor.top() + cursor.room().min(most), cursor.is_zeroed()))
    }

    /// The bytes of the current block that no thread has taken.
    pub fn room(&self) -> usize {
        Cursor(self.0.load(Relaxed)).room()
    }

    /// Makes the current block walkable. The world is stopped.
    pub fn publish_top(&self, blocks: &mut Blocks) {
        Cursor(self.0.load(Relaxed)).publish_top(blocks);
    }

    /// Gives up the current block.
    pub fn close(&self, blocks: &mut Blocks) {
        self.replace(Cursor(0), blocks);
    }

    fn replace(&self, cursor: Cursor, blocks: &mut Blocks) {
        Cursor(self.0.swap(cursor.0, AcqRel)).publish_top(blocks);
    }
}

impl Heap {
    /// Allocates `bytes` of zeroed, young memory, refilling `buffer` if that is worthwhile. The caller writes the
    /// header before its next safepoint. `None` means that it must collect and try again.
    pub fn allocate(&self, buffer: &mut Buffer, bytes: usize) -> Option<usize> {
        debug_assert!(bytes != 0 && bytes.is_multiple_of(ALIGNMENT));
        if bytes > LARGEST_SMALL_OBJECT {
            return self.allocate_large(bytes);
        }
        let room = buffer.end - buffer.top;
        if bytes > room {
            if room > LARGEST_WASTE {
                return self.cut_zeroed(bytes, bytes).map(|memory| memory.start);
            }
            let wanted = match buffer.end {
                0 => SMALLEST_BUFFER,
                _ => (2 * LAST_BUFFER_BYTES.get()).clamp(SMALLEST_BUFFER, LARGEST_BUFFER),
            };
            LAST_BUFFER_BYTES.set(wanted);
            let memory = self.cut_zeroed(bytes, wanted.max(bytes))?;
            *buffer = Buffer { top: memory.start, end: memory.end };
        }
        buffer.top += bytes;
        Some(buffer.top - bytes)
    }

    /// Empties `buffer`. Every buffer must be retired before a collection.
    pub fn retire(&self, buffer: &mut Buffer) {
        // What is left is zeros, which is already a gap.
        *buffer = Buffer::default();
    }

    fn cut_zeroed(&self, least: usize, most: usize) -> Option<Range<usize>> {
        let (memory, zeroed) = self.eden.cut(least, most).or_else(|| self.cut_from_new_block(least, most))?;
        if zeroed {
            let page = siphon_os::page_size();
            siphon_os::populate(memory.start / page * page..memory.end.next_multiple_of(page));
        } else {
            // SAFETY: the memory has just been cut for this thread.
            unsafe { object::zero(memory.clone()) };
        }
        Some(memory)
    }

    fn cut_from_new_block(&self, least: usize, most: usize) -> Option<(Range<usize>, bool)> {
        let spaces = &mut *self.spaces.lock();
        // Another thread may have brought a block while this one waited.
        self.eden.cut(least, most).or_else(|| {
            let (block, zeroed) = spaces.take_eden_block()?;
            let top = block.start() + most;
            self.eden.replace(Cursor(if zeroed { top | Cursor::ZEROED } else { top }), &mut spaces.blocks);
            Some((block.start()..top, zeroed))
        })
    }

    fn allocate_large(&self, bytes: usize) -> Option<usize> {
        let (address, zeroed) = self.spaces.lock().take_large(bytes)?;
        if !zeroed {
            // SAFETY: the pages have just been taken for this thread.
            unsafe { object::zero(address..address + bytes) };
        }
        Some(address)
    }
}
