//! What compiled code hands to the functions that it calls.

use siphon_runtime::{Cx, Raw, Thread};

/// The current thread, as a stub passes it: running, with its anchor at the stub.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Caller(&'static Thread);

impl Caller {
    pub fn thread(self) -> &'static Thread {
        self.0
    }

    pub fn enter<R>(self, body: impl FnOnce(&mut Cx<'_>) -> R) -> R {
        // SAFETY: only a stub makes a `Caller`, and any outer `Cx` is borrowed by its call of Java code.
        unsafe { Cx::new(self.0) }.scope(body)
    }
}

/// A reference that compiled code passes, good until the next safepoint.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Passed(usize);

impl Passed {
    pub fn nullable<'a>(self) -> Option<Raw<'a>> {
        // SAFETY: only compiled code makes a `Passed`, and no user keeps the result across a safepoint.
        unsafe { Raw::from_address(self.0) }
    }

    pub fn get<'a>(self) -> Raw<'a> {
        self.nullable().expect("compiled code has checked for null")
    }
}
