//! Objects on their way from the VM to one of the library's service threads.

use parking_lot::{Condvar, Mutex};
use siphon_heap::{Heap, RootSlot};

use crate::{Cx, Handle, KnownField, Raw, Reference};

/// A list that is chained through one of its elements' fields.
pub struct PendingList {
    head: RootSlot,
    link: &'static KnownField<Reference>,
    lock: Mutex<()>,
    arrived: Condvar,
}

impl PendingList {
    pub(crate) fn new(heap: &Heap, link: &'static KnownField<Reference>) -> PendingList {
        PendingList { head: heap.new_root(), link, lock: Mutex::new(()), arrived: Condvar::new() }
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
        cx.blocked(|| self.arrived.wait_while(&mut self.lock.lock(), |()| self.is_empty()));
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
