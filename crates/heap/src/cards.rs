//! The card table. Young objects' cards are ignored, and cleaned when their memory becomes old.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use siphon_layout::space::{CARD_SHIFT, CARDS, CLEAN_CARD};

pub const CARD_BYTES: usize = 1 << CARD_SHIFT;

/// How many cards are tested at once while looking for a dirty one.
const STRIDE: usize = 64;
/// The most cards visited as one run, which bounds the work that a visit can queue.
const LONGEST_RUN: usize = 8;

#[inline]
pub fn table() -> &'static [AtomicU8; CARDS.end - CARDS.start] {
    // SAFETY: the table is mapped for good before any slot exists.
    unsafe { &*(CARDS.start as *const _) }
}

#[inline(always)]
pub fn covering(addresses: Range<usize>) -> &'static [AtomicU8] {
    &table()[addresses.start >> CARD_SHIFT..addresses.end.div_ceil(CARD_BYTES)]
}

pub fn is_dirty(address: usize) -> bool {
    table()[address >> CARD_SHIFT].load(Relaxed) != CLEAN_CARD
}

/// Cleans the cards of `addresses`. The world is stopped.
pub fn clean(addresses: Range<usize>) {
    take_dirty(addresses, |_| {});
}

/// Cleans each run of dirty cards in `addresses`, which starts on a card, and then visits the addresses it covers.
/// The visitor may dirty those cards again. The world is stopped.
#[inline]
pub fn take_dirty(addresses: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    let cards = covering(addresses.clone());
    let mut next = 0;
    while let Some(clean) = first_dirty(&cards[next..]) {
        let first = next + clean;
        next = first;
        while next < cards.len().min(first + LONGEST_RUN) && cards[next].load(Relaxed) != CLEAN_CARD {
            cards[next].store(CLEAN_CARD, Relaxed);
            next += 1;
        }
        visit(addresses.start + first * CARD_BYTES..addresses.end.min(addresses.start + next * CARD_BYTES));
    }
}

#[inline]
fn first_dirty(cards: &[AtomicU8]) -> Option<usize> {
    const { assert!(CLEAN_CARD == 0) };
    let mut skipped = 0;
    for stride in cards.as_chunks::<STRIDE>().0 {
        // SAFETY: the world is stopped, and other workers dirty only cards that have been visited.
        let words = unsafe { stride.as_ptr().cast::<[u64; STRIDE / 8]>().read_unaligned() };
        if words.iter().fold(0, |any, word| any | word) != 0 {
            skipped += 8 * words.iter().take_while(|&&word| word == 0).count();
            break;
        }
        skipped += STRIDE;
    }
    cards[skipped..].iter().position(|card| card.load(Relaxed) != CLEAN_CARD).map(|index| skipped + index)
}
