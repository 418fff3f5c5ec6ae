//! What a debugger has asked to happen to each thread's frames, and has yet to.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use siphon_heap::RootSlot;
use siphon_method_area::Method;
use siphon_runtime::{Cx, Handle, Raw, vm};

use super::threads::ThreadId;

/// A value that waits to be put in a frame.
pub enum Stored {
    Bits(u64),
    Object(RootSlot),
}

impl Stored {
    pub fn object(cx: &Cx, object: Option<Raw>) -> Stored {
        let slot = cx.new_root(None);
        slot.set(Raw::address_of(object));
        Stored::Object(slot)
    }

    pub fn handle<'s>(&self, cx: &Cx<'s>) -> Option<Handle<'s>> {
        if let Stored::Object(slot) = *self { cx.load_handle(slot) } else { None }
    }

    pub fn bits(&self) -> u64 {
        match *self {
            Stored::Bits(bits) => bits,
            Stored::Object(slot) => slot.get() as u64,
        }
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        if let Stored::Object(slot) = *self {
            vm().heap.free_root(slot);
        }
    }
}

pub struct Assignment {
    /// The frame's place, counted from the oldest.
    pub height: usize,
    pub slot: usize,
    pub value: Stored,
}

pub enum Departure {
    Pop,
    Return(Stored),
}

/// What is due to happen to a thread's frames.
#[derive(Default)]
pub struct Trace {
    /// The height and method of each frame whose end is to be reported.
    pub pops: FxHashSet<(usize, &'static Method)>,
    pub assignments: Vec<Assignment>,
    /// With its frame's height.
    pub departure: Option<(usize, Departure)>,
}

/// Only those that are not empty.
static TRACES: LazyLock<Mutex<FxHashMap<ThreadId, Trace>>> = LazyLock::new(Mutex::default);

pub fn with_trace<R>(thread: ThreadId, body: impl FnOnce(&mut Trace) -> R) -> R {
    let traces = &mut *TRACES.lock();
    let trace = traces.entry(thread).or_default();
    let result = body(trace);
    if trace.pops.is_empty() && trace.assignments.is_empty() && trace.departure.is_none() {
        traces.remove(&thread);
    }
    result
}

pub fn has_trace(thread: ThreadId) -> bool {
    TRACES.lock().contains_key(&thread)
}

pub fn any_virtual_thread_has_trace() -> bool {
    TRACES.lock().keys().any(|thread| thread.is_virtual)
}

pub fn forget_trace(thread: ThreadId) {
    TRACES.lock().remove(&thread);
}
