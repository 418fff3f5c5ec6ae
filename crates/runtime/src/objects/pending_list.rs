//! Objects on their way from the VM to one of the library's service threads.

use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use siphon_heap::{Heap, Kind, RootSlot};

use super::Cause;
use crate::{Cx, Handle, KnownField, Raw, Reference};

/// A list that is chained through one of its elements' fields.
pub struct PendingList {
    head: RootSlot,
    link: &'static KnownField<Reference>,
    /// When the waiting thread, which has nothing else to do, is to collect the heap of a program that has gone idle.
    lock: Mutex<Option<Instant>>,
    arrived: Condvar,
}

impl PendingList {
    pub(crate) fn new(heap: &Heap, link: &'static KnownField<Reference>) -> PendingList {
        PendingList { head: heap.new_root(), link, lock: Mutex::new(None), arrived: Condvar::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.head.get() == 0
    }

    /// Empties the list, and returns its first element.
    pub fn take<'s>(&self, cx: &Cx<'s>) -> Option<Handle<'s>> {
        let _held = self.lock.lock();
        let head = cx.load_handle(self.head);
        self.head.set(0);
        head
    }

    /// Blocks until it is not empty.
    pub fn wait(&self, cx: &mut Cx) {
        while cx.blocked(|| self.sleep_until_alarm()) {
            cx.collect_for(Cause::Idle, Kind::Full);
        }
    }

    /// Returns false as soon as the list is not empty.
    fn sleep_until_alarm(&self) -> bool {
        let mut alarm = self.lock.lock();
        while self.is_empty() {
            match *alarm {
                Some(time) if time <= Instant::now() => return alarm.take().is_some(),
                Some(time) => _ = self.arrived.wait_until(&mut alarm, time),
                None => self.arrived.wait(&mut alarm),
            }
        }
        false
    }

    /// Has the waiting thread run a full collection at `time`, unless this is called again before then.
    pub(super) fn collect_at(&self, time: Option<Instant>) {
        let earlier = std::mem::replace(&mut *self.lock.lock(), time);
        // A thread that wakes too soon goes back to sleep, so putting the alarm off costs no system call.
        if time.is_some_and(|time| earlier.is_none_or(|earlier| time < earlier)) {
            self.arrived.notify_all();
        }
    }

    /// Adds `object` if `condition`, which runs under the list's lock, says so.
    pub(crate) fn add_if(&self, object: Raw<'_>, condition: impl FnOnce() -> bool) {
        let _held = self.lock.lock();
        if condition() {
            // SAFETY: the head is a root, and `object` shows that no collection can start.
            object.set_reference(self.link, unsafe { Raw::from_address(self.head.get()) });
            self.head.set(object.address());
            self.arrived.notify_all();
        }
    }
}
