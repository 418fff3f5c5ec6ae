//! Which objects are live, and where compaction will put them.
//!
//! The objects that start on one card move together, so a new address is the card's destination plus a count of
//! bits. Nothing is written to headers, and references can be updated in the same pass that moves objects.
//!
//! Between collections the table is all zeros.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use siphon_layout::object::{ALIGNMENT, compress, decompress};

use crate::blocks::Block;
use crate::cards::CARD_BYTES;
use crate::object::{self, Object};
use crate::table::{self, Table};

struct Entry {
    /// A bit for each word of the card that belongs to a live object starting on the card.
    live: AtomicU64,
    /// How many words the last of those objects has beyond the card; once planned, the compressed address of the
    /// first one's new home.
    overhang_or_destination: AtomicU32,
}

impl Entry {
    fn live_bytes(&self) -> usize {
        (self.live.load(Relaxed).count_ones() + self.overhang_or_destination.load(Relaxed)) as usize * ALIGNMENT
    }
}

// SAFETY: its fields are numbers.
unsafe impl table::Entry for Entry {
    fn clear(&self) {
        self.live.store(0, Relaxed);
        self.overhang_or_destination.store(0, Relaxed);
    }
}

pub struct Marks(Table<Entry>);

fn word_on_card(object: Object) -> usize {
    object.address() % CARD_BYTES / ALIGNMENT
}

/// The bits for an object of `bytes` that starts at `word` of its card.
fn span(word: usize, bytes: usize) -> u64 {
    (u64::MAX >> 64_usize.saturating_sub(bytes / ALIGNMENT)) << word
}

impl Marks {
    pub fn new() -> io::Result<Marks> {
        Table::new().map(Marks)
    }

    #[inline(always)]
    pub fn is_marked(&self, object: Object) -> bool {
        self.0.at(object.address()).live.load(Relaxed) >> word_on_card(object) & 1 != 0
    }

    /// Marks `object` without reading it, and says whether it was unmarked.
    pub fn mark(&self, object: Object) -> bool {
        self.mark_whole(object, ALIGNMENT, true)
    }

    /// Marks and measures `object`, and says whether it was unmarked. `contested` says that other workers are marking.
    #[inline(always)]
    pub fn mark_whole(&self, object: Object, bytes: usize, contested: bool) -> bool {
        let (entry, word) = (self.0.at(object.address()), word_on_card(object));
        let mut live = entry.live.load(Relaxed);
        loop {
            if live >> word & 1 != 0 {
                return false;
            }
            if !contested {
                break entry.live.store(live | span(word, bytes), Relaxed);
            }
            match entry.live.compare_exchange_weak(live, live | span(word, bytes), Relaxed, Relaxed) {
                Ok(_) => break,
                Err(current) => live = current,
            }
        }
        // Only one object can run over the end of a card, so no other worker writes this.
        if let overhang @ 1.. = (word + bytes / ALIGNMENT).saturating_sub(CARD_BYTES / ALIGNMENT) {
            entry.overhang_or_destination.store(overhang as u32, Relaxed);
        }
        true
    }

    /// The measured bytes in a block that has not been planned.
    pub fn live_bytes(&self, block: Block) -> usize {
        self.0.over(block.range()).iter().map(Entry::live_bytes).sum()
    }

    /// Asks `place`, in address order, where to put each card's worth of live bytes.
    pub fn plan(&self, block: Block, mut place: impl FnMut(usize) -> usize) {
        for entry in self.0.over(block.range()).iter().filter(|entry| entry.live.load(Relaxed) != 0) {
            entry.overhang_or_destination.store(compress(place(entry.live_bytes())), Relaxed);
        }
    }

    /// The new home of a marked object in a planned block.
    #[inline(always)]
    pub fn destination(&self, object: Object) -> Object {
        let entry = self.0.at(object.address());
        let words_before = (entry.live.load(Relaxed) & ((1 << word_on_card(object)) - 1)).count_ones();
        // SAFETY: compaction puts the object there.
        unsafe { Object::at(decompress(entry.overhang_or_destination.load(Relaxed) + words_before)) }
    }

    /// Visits each marked object in `block` with its size, in address order. The visitor may move it down.
    #[inline(always)]
    pub fn for_each_marked(&self, block: Block, mut visit: impl FnMut(Object, usize)) {
        for (entry, card) in self.0.over(block.range()).iter().zip(block.range().step_by(CARD_BYTES)) {
            let mut live = entry.live.load(Relaxed);
            while live != 0 {
                let word = live.trailing_zeros() as usize;
                // SAFETY: the lowest bit that no earlier object accounts for was set by `mark`.
                let object = unsafe { Object::at(card + word * ALIGNMENT) };
                let bytes = object.bytes();
                live &= !span(word, bytes);
                visit(object, bytes);
            }
        }
    }

    /// Visits the marked objects of a block that stays where it is, and zeroes the gaps between them. Returns the end
    /// of the last.
    #[inline(always)]
    pub fn sweep(&self, block: Block, mut visit: impl FnMut(Object)) -> usize {
        let mut top = block.start();
        self.for_each_marked(block, |object, bytes| {
            if top != object.address() {
                // SAFETY: nothing there is marked.
                unsafe { object::zero(top..object.address()) };
            }
            top = object.address() + bytes;
            visit(object);
        });
        top
    }

    pub fn populate(&self, range: Range<usize>) {
        self.0.populate(range);
    }

    pub fn clear(&self, range: Range<usize>) {
        self.0.clear(range);
    }

    pub fn clear_all(&mut self) {
        self.0.discard();
    }
}
