//! Which monitors a thread owns, and which of its frames entered each.

use siphon_classfile::Bci;
use siphon_layout::thread::RECURSIVE;
use siphon_method_area::Method;

use super::{Thread, World};
use crate::stack::Frames;
use crate::{Cx, Raw};

/// An entry into a monitor, with the index of the activation that made it. That is `None` for an entry through JNI.
pub type Held<'a> = (Raw<'a>, Option<usize>);

/// Pairs the entries of a lock stack with the `activations` that made them. Both those and the result are youngest first.
///
/// # Safety
/// The entries must stay current during `'a`.
pub unsafe fn attribute_locks<'a>(
    activations: &[(&'static Method, Bci)],
    entries: impl IntoIterator<Item = usize>,
) -> Vec<Held<'a>> {
    // The lock stack names no frames. Counting from the oldest leaves out a monitor that is still being entered.
    let depths = activations.iter().enumerate().rev();
    let mut depths = depths.flat_map(|(depth, &(method, bci))| std::iter::repeat_n(depth, entries_of(method, bci)));
    // SAFETY: an entry is a boundary or names an object.
    let objects = entries.into_iter().filter_map(|entry| unsafe { Raw::from_address(entry & !RECURSIVE) });
    let mut held: Vec<_> = objects.map(|object| (object, depths.next())).collect();
    held.reverse();
    held
}

fn entries_of(method: &'static Method, bci: Bci) -> usize {
    let types = if method.is_native() { None } else { method.slot_types() };
    let state = types.and_then(|types| types.at(method.class().class_file(), bci, |_| 0));
    usize::from(method.flags().is_synchronized()) + state.map_or(0, |state| state.monitors().into())
}

/// `frames` are those of `thread`, which is stopped or current during `'a`.
fn monitor_entries<'a>(thread: &Thread, frames: Frames<'a>) -> Vec<Held<'a>> {
    let activations: Vec<_> = frames.activations().map(|activation| (activation.method, activation.bci)).collect();
    // SAFETY: lock entries are roots, and no collection happens while frames are borrowed.
    let mut held = unsafe { attribute_locks(&activations, thread.lock_stack().iter().map(|entry| entry.get())) };
    // SAFETY: as above.
    held.extend(thread.with_unstructured_locks(|locks| unsafe { attribute_locks(&[], locks.iter().rev().copied()) }));
    held
}

impl World<'_> {
    pub fn monitor_owner(&self, object: Raw<'_>) -> Option<&'static Thread> {
        let owns = |thread: &&Thread| thread.blocked_on() != object.address() && thread.lock_entry(object).is_some();
        self.threads().iter().copied().find(owns)
    }

    /// The youngest frame's come first. A thread that waits keeps its entries, though not the monitor.
    pub fn monitor_entries<'a>(&'a self, thread: &'a Thread) -> Vec<Held<'a>> {
        monitor_entries(thread, self.frames(thread))
    }

    /// The entries of the monitors that the thread owns now.
    pub fn held_monitors<'a>(&'a self, thread: &'a Thread) -> Vec<Held<'a>> {
        self.monitor_entries(thread).into_iter().filter(|(object, _)| object.address() != thread.blocked_on()).collect()
    }
}

impl Cx<'_> {
    /// The youngest frame's come first.
    pub fn held_monitors(&self) -> Vec<Held<'_>> {
        monitor_entries(self.thread(), self.frames())
    }
}
