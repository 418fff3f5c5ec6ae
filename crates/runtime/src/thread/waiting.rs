//! Sleeping, parking and interrupting.

use std::sync::atomic::{Ordering, fence};
use std::time::{Duration, Instant};

use super::{Parker, Thread};
use crate::exceptions::INTERRUPTED;
use crate::jdk::{THREAD, THREAD_STATUS};
use crate::{Cx, KnownClass, KnownField, Reference, Thrown};

/// Less than it takes to sleep and be woken.
const BACK_OFF: Duration = Duration::from_micros(2);

pub static OWNABLE_SYNCHRONIZER: KnownClass = KnownClass::new("java/util/concurrent/locks/AbstractOwnableSynchronizer");
pub static PARK_BLOCKER: KnownField<Reference> = KnownField::new(&THREAD, "parkBlocker");
static INTERRUPT_FLAG: KnownField<bool> = KnownField::new(&THREAD, "interrupted");

/// The values of `threadStatus`, which are sets of JVMTI's thread state flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    Runnable = 0x005,
    Sleeping = 0x0e1,
    Waiting = 0x191,
    WaitingTimed = 0x1a1,
    Parked = 0x291,
    ParkedTimed = 0x2a1,
    Blocked = 0x401,
    Terminated = 0x002,
}

/// When `timeout` will have passed. A timeout too long for the clock is none.
pub(super) fn deadline_after(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

pub(super) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

impl Thread {
    /// Wakes the thread from any wait, after the library has set its interrupt flag.
    pub fn interrupt(&self) {
        self.event.unpark();
        self.permit.unpark();
    }

    pub fn unpark(&self) {
        self.permit.unpark();
    }
}

impl Cx<'_> {
    pub fn set_thread_status(&self, status: ThreadStatus) {
        self.thread().statistics.enter(status);
        if let Some(thread) = self.carrier_thread() {
            THREAD_STATUS.set(thread, status as i32);
        }
    }

    /// Whether the thread must end any wait: it has been interrupted, or stopped.
    pub(super) fn must_wake(&self) -> bool {
        self.thread().must_throw() || self.carrier_thread().is_some_and(|thread| thread.get(&INTERRUPT_FLAG))
    }

    /// Clears the interrupt flag, and throws if it was set.
    pub(super) fn throw_if_interrupted(&mut self, message: Option<&str>) -> Result<(), Thrown> {
        let Some(thread) = self.carrier_thread().filter(|thread| thread.get(&INTERRUPT_FLAG)) else { return Ok(()) };
        thread.set(&INTERRUPT_FLAG, false);
        fence(Ordering::SeqCst);
        Err(self.throw_caused(&INTERRUPTED, message, None))
    }

    pub(super) fn park_on(&mut self, parker: &Parker, deadline: Option<Instant>, status: ThreadStatus) {
        self.set_thread_status(status);
        self.blocked(|| parker.park(deadline));
        self.set_thread_status(ThreadStatus::Runnable);
    }

    /// `Thread.sleep`.
    pub fn sleep(&mut self, duration: Duration) -> Result<(), Thrown> {
        let deadline = deadline_after(Some(duration));
        if duration.is_zero() {
            self.blocked(std::thread::yield_now);
        }
        while !self.must_wake() && !has_passed(deadline) {
            self.park_on(&self.thread().event, deadline, ThreadStatus::Sleeping);
        }
        self.poll();
        self.throw_if_interrupted(Some("sleep interrupted"))
    }

    /// `LockSupport.park`, which may return for no reason.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let permit = &self.thread().permit;
        if permit.try_take() {
            self.back_off_from_lock();
        } else if !self.must_wake() && timeout != Some(Duration::ZERO) {
            let status = if timeout.is_some() { ThreadStatus::ParkedTimed } else { ThreadStatus::Parked };
            self.park_on(permit, deadline_after(timeout), status);
            self.poll();
        }
    }

    /// A thread that waits for a lock, and is woken before it has slept, is racing another processor. Were it to try
    /// again at once, the two would pass the lock's cache line back and forth, far more slowly than either runs alone.
    fn back_off_from_lock(&self) {
        let blocker = self.carrier_thread().and_then(|thread| thread.reference(&PARK_BLOCKER));
        if blocker.is_some_and(|blocker| OWNABLE_SYNCHRONIZER.is_supertype_of(blocker.class())) {
            let deadline = deadline_after(Some(BACK_OFF));
            while !has_passed(deadline) {
                std::hint::spin_loop();
            }
        }
    }
}
