//! Finds the objects on a card of an old block.

use std::io;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use siphon_layout::object::ALIGNMENT;

use crate::blocks::Block;
use crate::cards::CARD_BYTES;
use crate::object::Object;
use crate::table::Table;

/// For each card, one more than the word at which an object starts, or zero if none starts there.
pub struct Starts(Table<AtomicU8>);

impl Starts {
    pub fn new() -> io::Result<Starts> {
        Table::new().map(Starts)
    }

    pub fn clear(&self, block: Block) {
        self.0.clear(block.range());
    }

    /// Any object on a card will do, though the last one makes the shortest walk.
    pub fn record(&self, object: Object) {
        self.0.at(object.address()).store((object.address() % CARD_BYTES / ALIGNMENT + 1) as u8, Relaxed);
    }

    /// Where to start walking so as to meet every object on the card that starts at `card`.
    pub fn walk_from(&self, card: usize) -> usize {
        let block = Block::containing(card).start();
        let earlier = self.0.over(block..card);
        match earlier.iter().rposition(|entry| entry.load(Relaxed) != 0) {
            Some(index) => block + index * CARD_BYTES + (usize::from(earlier[index].load(Relaxed)) - 1) * ALIGNMENT,
            None => block,
        }
    }
}
