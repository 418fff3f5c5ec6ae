//! A binary semaphore that one thread sleeps on.

use std::time::Instant;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(super) struct Parker {
    permit: Mutex<bool>,
    granted: Condvar,
}

impl Parker {
    /// Takes the permit, waiting for it until `deadline` if there is one.
    pub fn park(&self, deadline: Option<Instant>) {
        let mut permit = self.permit.lock();
        match deadline {
            Some(deadline) => _ = self.granted.wait_while_until(&mut permit, |permit| !*permit, deadline),
            None => self.granted.wait_while(&mut permit, |permit| !*permit),
        }
        *permit = false;
    }

    pub fn try_take(&self) -> bool {
        std::mem::take(&mut self.permit.lock())
    }

    pub fn unpark(&self) {
        *self.permit.lock() = true;
        self.granted.notify_one();
    }
}
