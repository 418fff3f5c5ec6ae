//! What a tool may ask about single objects and roots, between collections.

use siphon_layout::object::REFERENCE_BYTES;

use crate::blocks::{Block, State};
use crate::{Heap, RootSlot};

impl Heap {
    /// The name of the space that holds the object at `address`.
    pub fn space_of(&self, address: usize) -> &'static str {
        match Block::containing(address).state() {
            State::Eden => "eden",
            State::Survivor => "survivor",
            State::Old => "old",
            State::Large => "large",
            State::Free | State::Moving | State::Stationary => "none",
        }
    }

    /// Every strong root slot that has been handed out.
    pub fn strong_roots(&self) -> impl Iterator<Item = RootSlot> {
        // SAFETY: the slots have all been handed out, and a freed one holds null.
        self.roots.strong().step_by(REFERENCE_BYTES).map(|slot| unsafe { RootSlot::from_address(slot as u32) })
    }
}
