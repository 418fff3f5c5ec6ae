//! The part of a thread that machine code reads through `r15`.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;

/// Tags a lock stack entry for a monitor that the thread already owned. Popping it releases nothing.
pub const RECURSIVE: usize = 1;

/// The value of [`ThreadHeader::stack_limit`] that asks the thread to call into the runtime.
pub const POLL_REQUESTED: usize = usize::MAX;

/// Only its own thread touches a `Cell` here, unless that thread is stopped at a safepoint.
#[repr(C)]
pub struct ThreadHeader {
    /// The free part of the thread-local allocation buffer, already zeroed.
    pub allocation_top: Cell<usize>,
    pub allocation_end: Cell<usize>,
    /// Method entries and loops call the runtime when the stack pointer is below this, unsigned. One comparison thus
    /// serves as both the stack overflow check and the safepoint poll.
    pub stack_limit: AtomicUsize,
    /// The youngest Java frame while the thread runs Rust or C: see [`crate::frame::Anchor`].
    pub anchor: Cell<usize>,
    /// One past the newest entry of the lock stack, which holds an object's address for each monitor entry not yet
    /// exited, those of synchronized methods included. It grows upwards and has room for eight entries for each
    /// word of the JVM stack. It is never empty: it starts with an entry that names no object.
    pub lock_top: Cell<*mut usize>,
    /// The exception being thrown, or zero.
    pub exception: Cell<usize>,
    /// The result of a runtime call that preserves every register. Not a root.
    pub result: Cell<u64>,
    /// What `Thread.currentThread()` returns.
    pub current_thread: Cell<usize>,
    /// The platform thread's `Thread` object.
    pub carrier_thread: Cell<usize>,
    pub scoped_value_cache: Cell<usize>,
    /// Argument slots that do not fit in registers. Not roots: the callee takes them before its first safepoint.
    pub arguments: [Cell<u64>; 256],
}
