//! Which objects are live, and where compaction will put them.
//!
//! The objects that start on one card move together, so a new address is the card's destination plus a count of
//! bits. Nothing is written to headers, and references can be updated in the same pass that moves objects.
//!
//! Between collections the table is all zeros.

use std::io;
use std::ops::Range;

use siphon_layout::object::{ALIGNMENT, compress, decompress};

use crate::blocks::Block;
use crate::cards::CARD_BYTES;
use crate::object::{self, Object};
use crate::table::{Table, Zeroable};

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    /// A bit for each word of the card that belongs to a live object starting on the card.
    live: u64,
    /// The total size of those objects in words; once planned, the compressed address of the first one's new home.
    words_or_destination: u32,
}

// SAFETY: its fields are numbers.
unsafe impl Zeroable for Entry {}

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

    pub fn is_marked(&self, object: Object) -> bool {
        self.0.at(object.address()).get().live >> word_on_card(object) & 1 != 0
    }

    /// Marks `object` without reading it, and says whether it was unmarked.
    #[inline(always)]
    pub fn mark(&self, object: Object) -> bool {
        let unmarked = !self.is_marked(object);
        if unmarked {
            self.0.at(object.address()).update(|entry| Entry { live: entry.live | 1 << word_on_card(object), ..entry });
        }
        unmarked
    }

    /// Records the size of a marked object in a block, once.
    #[inline(always)]
    pub fn measure(&self, object: Object, bytes: usize) {
        self.0.at(object.address()).update(|entry| Entry {
            live: entry.live | span(word_on_card(object), bytes),
            words_or_destination: entry.words_or_destination + (bytes / ALIGNMENT) as u32,
        });
    }

    /// The measured bytes in a block that has not been planned.
    pub fn live_bytes(&self, block: Block) -> usize {
        self.0.over(block.range()).iter().map(|entry| entry.get().words_or_destination as usize * ALIGNMENT).sum()
    }

    /// Asks `place`, in address order, where to put each card's worth of live bytes.
    pub fn plan(&self, block: Block, mut place: impl FnMut(usize) -> usize) {
        for cell in self.0.over(block.range()) {
            let entry = cell.get();
            if entry.live != 0 {
                let destination = place(entry.words_or_destination as usize * ALIGNMENT);
                cell.set(Entry { words_or_destination: compress(destination), ..entry });
            }
        }
    }

    /// The new home of a marked object in a planned block.
    #[inline(always)]
    pub fn destination(&self, object: Object) -> Object {
        let entry = self.0.at(object.address()).get();
        let words_before = (entry.live & ((1 << word_on_card(object)) - 1)).count_ones();
        // SAFETY: compaction puts the object there.
        unsafe { Object::at(decompress(entry.words_or_destination + words_before)) }
    }

    /// Visits each marked object in `block` with its size, in address order. The visitor may move it down.
    #[inline(always)]
    pub fn for_each_marked(&self, block: Block, mut visit: impl FnMut(Object, usize)) {
        for (entry, card) in self.0.over(block.range()).iter().zip(block.range().step_by(CARD_BYTES)) {
            let mut live = entry.get().live;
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
