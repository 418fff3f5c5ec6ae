//! A fault in mapped memory, as when its file has been truncated. The access is skipped, and the thread throws
//! `InternalError` asynchronously (JVMS 2.10): when a native method next returns, or a method is next entered.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use siphon_layout::thread::POLL_REQUESTED;

use super::Thread;
use crate::exceptions::INTERNAL;
use crate::{Cx, Thrown, vm};

/// A stack limit that fails every check, yet asks for no pause.
const FAULT_PENDING: usize = POLL_REQUESTED - 1;

impl Thread {
    /// Notes a fault of the current thread at `address`, unless it is in C code or the VM's own data. Says which.
    pub fn note_memory_fault(&self, address: usize) -> bool {
        let is_the_programs = !self.safe.load(Relaxed) && !vm().boot_path.image.contains(address);
        if is_the_programs {
            self.memory_fault.store(true, Relaxed);
            _ = self.header.stack_limit.compare_exchange(self.java_stack_limit(), FAULT_PENDING, SeqCst, Relaxed);
        }
        is_the_programs
    }

    #[inline]
    pub fn has_memory_fault(&self) -> bool {
        self.memory_fault.load(Relaxed)
    }
}

impl Cx<'_> {
    /// Throws the error for the fault that has been noted.
    #[cold]
    pub fn throw_memory_fault(&mut self) -> Thrown {
        let thread = self.thread();
        thread.memory_fault.store(false, Relaxed);
        _ = thread.header.stack_limit.compare_exchange(FAULT_PENDING, thread.java_stack_limit(), SeqCst, Relaxed);
        self.throw(&INTERNAL, "a fault occurred in an unsafe memory access operation")
    }
}
