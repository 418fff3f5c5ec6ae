//! Threads: what each owns (JVMS 2.5.1, 2.5.2, 2.5.6), how they stop together, and how they wait for one another.

mod asynchronous;
mod inspection;
mod lifecycle;
mod monitor;
mod monitor_table;
mod ownership;
mod parker;
mod safepoint;
mod statistics;
pub mod transition;
mod unmounted;
mod virtual_thread;
mod waiting;

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

pub use lifecycle::{Threads, name_of};
pub use ownership::{Held, attribute_locks};
use parker::Parker;
pub use safepoint::World;
use siphon_classfile::Utf8;
use siphon_heap::Buffer;
use siphon_layout::thread::{RECURSIVE, ThreadHeader};
use siphon_method_area::Loader;
use siphon_os::{Mapping, SignalStack};
pub use statistics::{Census, ThreadStatistics, Waits};
pub use virtual_thread::{TO_UNBLOCK, monitor_awaited_unmounted};
pub use waiting::{OWNABLE_SYNCHRONIZER, PARK_BLOCKER, ThreadStatus};

use crate::stack::{Frames, Gap};
use crate::{Cx, Raw, Thrown, arch};

/// The end of each stack that Java frames may not enter. The VM and native methods run there at the deepest call.
pub const NATIVE_STACK_RESERVE: usize = 160 << 10;

/// The VM's record of an attached operating system thread.
///
/// A record is reused but never freed, so a stale reference can at worst wake a thread for nothing.
#[repr(C)]
pub struct Thread {
    header: ThreadHeader,
    /// A `JNIEnv*` points here, so this holds the JNI function table.
    pub jni_functions: *const c_void,
    /// Holds frames' words while the interpreter moves them, with no safepoint in between.
    pub scratch: RefCell<Vec<u64>>,
    pub(crate) handle_top: Cell<*mut usize>,
    pub(crate) handle_end: Cell<*mut usize>,
    /// Whether the thread has promised not to touch the heap or its Java frames.
    safe: AtomicBool,
    /// Whether an asynchronous exception is due.
    must_throw: AtomicBool,
    /// That exception, if `Thread.stop` has sent it.
    stopped_with: Cell<usize>,
    suspended: AtomicBool,
    /// Whether a debugger follows the thread, which then enters no compiled code. It changes only during a pause.
    pub interprets_only: AtomicBool,
    /// Whether an agent has started the thread, which Java's queries then leave out.
    pub is_agent: AtomicBool,
    /// The place of a continuation's frames that are still frozen.
    pub gap: Cell<Option<Gap>>,
    signal_stack: SignalStack,
    /// What `header.stack_limit` holds when no poll is requested.
    java_stack_limit: Cell<usize>,
    stack_end: Cell<usize>,
    handles: Mapping,
    locks: Mapping,
    /// Objects locked through JNI, which need not nest with frames. Entries are as on the lock stack.
    unstructured_locks: Cell<Vec<usize>>,
    /// The object whose monitor the thread is entering or waiting on.
    blocked_on: Cell<usize>,
    /// Set by whoever takes the thread out of the monitor table.
    dequeued: AtomicBool,
    /// Woken for monitors and interrupts.
    event: Parker,
    /// The permit of `LockSupport.park`.
    permit: Parker,
    /// The part of the allocation buffer that collection stress hides from the fast paths.
    withheld_bytes: Cell<usize>,
    /// Set while making an `OutOfMemoryError`.
    pub(crate) out_of_memory: Cell<bool>,
    random: AtomicU32,
    /// The loaders and names of the classes whose supertypes this thread is loading.
    pub(crate) defining: RefCell<Vec<(&'static Loader, Utf8<'static>)>>,
    /// Whether the VM must wait for this thread before it ends.
    keeps_vm_alive: Cell<bool>,
    pub statistics: ThreadStatistics,
}

// SAFETY: another thread touches a `Cell` only while this one is stopped, or under the monitor table's lock.
unsafe impl Sync for Thread {}
// SAFETY: a record changes hands only while it is unattached.
unsafe impl Send for Thread {}

thread_local!(static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) });

impl Thread {
    /// The calling thread's record, if it is attached.
    pub fn current() -> Option<&'static Thread> {
        CURRENT.get()
    }

    #[inline(always)]
    pub fn header(&self) -> &ThreadHeader {
        &self.header
    }

    /// # Safety
    /// `env` must be the address of a thread's `jni_functions`.
    #[inline]
    pub unsafe fn from_jni_env(env: *const c_void) -> &'static Thread {
        // SAFETY: the field lies inside a record, and records are never freed.
        unsafe { &*env.byte_sub(offset_of!(Thread, jni_functions)).cast::<Thread>() }
    }

    /// The lowest address that a Java frame may reach.
    #[inline]
    pub fn java_stack_limit(&self) -> usize {
        self.java_stack_limit.get()
    }

    /// The addresses of the thread's stack.
    pub fn stack(&self) -> Range<usize> {
        self.java_stack_limit() - NATIVE_STACK_RESERVE..self.stack_end.get()
    }

    pub(crate) fn next_random(&self) -> u32 {
        let mut x = self.random.load(Ordering::Relaxed);
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
        self.random.store(x, Ordering::Relaxed);
        x
    }

    /// Lends the allocation buffer to the heap.
    pub(crate) fn with_buffer<R>(&self, body: impl FnOnce(&mut Buffer) -> R) -> R {
        let (top, end) = (&self.header.allocation_top, &self.header.allocation_end);
        let mut buffer = Buffer { top: top.get(), end: end.get() + self.withheld_bytes.take() };
        let room = buffer.end - buffer.top;
        let result = body(&mut buffer);
        self.statistics.grant((buffer.end - buffer.top) as isize - room as isize);
        top.set(buffer.top);
        end.set(buffer.end);
        result
    }

    pub(crate) fn withhold_buffer_beyond(&self, bytes: usize) {
        let end = self.header.allocation_end.get();
        let visible_end = end.min(self.header.allocation_top.get() + bytes);
        self.header.allocation_end.set(visible_end);
        self.withheld_bytes.set(end - visible_end);
    }

    /// The object whose monitor the thread is entering or waiting on, or zero. Read it while the thread is stopped.
    pub fn blocked_on(&self) -> usize {
        self.blocked_on.get()
    }

    /// The slots of the handles, oldest first.
    #[inline]
    pub fn handles(&self) -> &[Cell<usize>] {
        words(&self.handles, self.handle_top.get())
    }

    /// The entries of the lock stack, oldest first.
    pub fn lock_stack(&self) -> &[Cell<usize>] {
        words(&self.locks, self.header.lock_top.get())
    }

    /// Visits every slot of this thread that holds a reference or null.
    ///
    /// # Safety
    /// The thread must be stopped, or be the caller.
    pub(crate) unsafe fn visit_roots(&self, visit: &mut dyn FnMut(*mut usize)) {
        let header = &self.header;
        let cells = [&header.exception, &header.current_thread, &header.carrier_thread, &header.scoped_value_cache];
        cells
            .into_iter()
            .chain([&self.blocked_on, &self.stopped_with])
            .chain(self.handles())
            .for_each(|cell| visit(cell.as_ptr()));

        let mut unstructured = self.unstructured_locks.take();
        for entry in self.lock_stack().iter().chain(Cell::from_mut(&mut unstructured[..]).as_slice_of_cells()) {
            let mut object = entry.get() & !RECURSIVE;
            visit(&mut object);
            entry.set(object | entry.get() & RECURSIVE);
        }
        self.unstructured_locks.set(unstructured);

        // SAFETY: the caller keeps the stack still.
        unsafe { Frames::of(self) }.for_each(|frame| frame.visit_references(visit));
    }
}

/// The words of `mapping` below `top`.
#[inline]
fn words(mapping: &Mapping, top: *mut usize) -> &[Cell<usize>] {
    let length = (top.addr() - mapping.start()) / size_of::<usize>();
    // SAFETY: `top` moves within the mapping, which is zero-initialised.
    unsafe { std::slice::from_raw_parts(mapping.start() as *const Cell<usize>, length) }
}

impl Cx<'_> {
    /// What `Thread.currentThread()` returns. A thread of the VM's own has none.
    #[inline]
    pub fn current_thread(&self) -> Option<Raw<'_>> {
        // SAFETY: the cell is a root.
        unsafe { Raw::from_address(self.thread().header.current_thread.get()) }
    }

    /// The `Thread` object of the platform thread.
    #[inline]
    pub fn carrier_thread(&self) -> Option<Raw<'_>> {
        // SAFETY: the cell is a root.
        unsafe { Raw::from_address(self.thread().header.carrier_thread.get()) }
    }

    /// Throws `StackOverflowError` if recursion within the VM has gone past the limit for Java frames.
    pub fn check_stack(&mut self) -> Result<(), Thrown> {
        let limit = self.thread().java_stack_limit() - NATIVE_STACK_RESERVE / 4;
        if arch::stack_pointer() < limit { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }
}
