//! The older frames of a continuation stay in the heap until something reaches them. Their place on the stack is kept
//! free, and the oldest frame below it returns to a *barrier*.
//!
//! ```text
//! | enterSpecial |      the gap      | barrier | thawed frames ...
//!                                    ^ low
//! ```
//!
//! # Invariants
//!
//! - **Nobody sees a gap.** The barrier and the thread's own walkers thaw what they reach, and a pause first thaws all.
//! - **A thread has at most one.**

use super::arch;
use crate::Thread;

#[derive(Clone, Copy)]
pub struct Gap {
    /// Just above the return address that holds the barrier.
    pub low: usize,
    /// The frame pointer of the continuation's `enterSpecial`.
    pub entry: usize,
    /// Thaws some frames from `low` up and restores that return address. It gives back what is left of the gap, and
    /// reaches no safepoint.
    pub thaw: unsafe fn(Gap) -> Option<Gap>,
}

/// The return address of the frame below a gap.
pub fn return_barrier() -> usize {
    arch::return_barrier as *const () as usize
}

impl Thread {
    /// Thaws the youngest frames of the gap, if there is one.
    ///
    /// # Safety
    /// The thread must be stopped, or be the caller.
    pub(super) unsafe extern "C" fn narrow_gap(&self) {
        // SAFETY: the gap is this thread's, whose stack the caller keeps still.
        self.gap.set(self.gap.get().and_then(|gap| unsafe { (gap.thaw)(gap) }));
    }

    /// Thaws all of its frames.
    ///
    /// # Safety
    /// The thread must be stopped, or be the caller.
    pub unsafe fn close_gap(&self) {
        while self.gap.get().is_some() {
            // SAFETY: the caller vouches for the thread.
            unsafe { self.narrow_gap() }
        }
    }
}
