//! The write barrier, for Rust callers. It follows the store, with no safepoint between them.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use siphon_layout::space::{CARD_SHIFT, DIRTY_CARD};

use crate::cards;

/// A needless store would take the cache line from other threads.
#[inline]
fn dirty(card: &AtomicU8) {
    if card.load(Relaxed) != DIRTY_CARD {
        card.store(DIRTY_CARD, Relaxed);
    }
}

/// Records that a reference was stored at `slot_address`, in the heap or among the roots.
#[inline]
pub fn mark_card(slot_address: usize) {
    dirty(&cards::table()[slot_address >> CARD_SHIFT]);
}

/// Records that references were stored anywhere in `addresses`.
#[inline(always)]
pub fn mark_cards(addresses: Range<usize>) {
    if !addresses.is_empty() {
        cards::covering(addresses).iter().for_each(dirty);
    }
}
