//! Which monitors a stopped thread owns, and which of its frames entered each.

use siphon_layout::thread::RECURSIVE;

use super::{Thread, World};
use crate::Raw;
use crate::stack::Activation;

impl World<'_> {
    /// The object of an entry, unless that is a boundary or the thread has released the monitor to wait on it.
    fn owned_through(&self, thread: &Thread, entry: usize) -> Option<Raw<'_>> {
        // SAFETY: lock entries are roots, and the world is stopped.
        unsafe { Raw::from_address(entry & !RECURSIVE) }.filter(|object| object.address() != thread.blocked_on())
    }

    pub fn monitor_owner(&self, object: Raw<'_>) -> Option<&'static Thread> {
        let owns = |thread: &&Thread| thread.blocked_on() != object.address() && thread.lock_entry(object).is_some();
        self.threads().iter().copied().find(owns)
    }

    /// Each entry into a monitor, the youngest frame's first, with the index of the activation that made it. That is
    /// `None` for an entry through JNI.
    pub fn held_monitors(&self, thread: &Thread) -> Vec<(Raw<'_>, Option<usize>)> {
        let activations: Vec<_> = self.frames(thread).activations().collect();
        // The lock stack names no frames. Counting from the oldest leaves out a monitor that is still being entered.
        let depths = activations.iter().enumerate().rev();
        let mut depths = depths.flat_map(|(depth, activation)| std::iter::repeat_n(depth, entries_of(activation)));
        let entries = thread.lock_stack().iter().map(|entry| entry.get()).filter(|&entry| entry != RECURSIVE);
        let mut held: Vec<_> = entries.map(|entry| (entry, depths.next())).collect();
        held.reverse();
        thread.with_unstructured_locks(|locks| held.extend(locks.iter().map(|&entry| (entry, None))));
        held.into_iter().filter_map(|(entry, depth)| Some((self.owned_through(thread, entry)?, depth))).collect()
    }
}

fn entries_of(activation: &Activation<'_>) -> usize {
    let method = activation.method;
    let state = activation.pc().and_then(|pc| method.slot_types()?.at(method.class().class_file(), pc, |_| 0));
    usize::from(method.flags().is_synchronized()) + state.map_or(0, |state| state.monitors().into())
}
