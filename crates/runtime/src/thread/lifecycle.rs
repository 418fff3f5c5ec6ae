//! Attaching, starting and ending threads.

use std::cell::Cell;
use std::io;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc;

use parking_lot::{Condvar, Mutex};
use siphon_layout::frame::Anchor;
use siphon_layout::space::CACHE_LINE_BYTES;
use siphon_os::{Mapping, SignalStack};

use super::{CURRENT, Census, NATIVE_STACK_RESERVE, Parker, Thread, ThreadStatus};
use crate::exceptions::OUT_OF_MEMORY;
use crate::jdk::{THREAD, THREAD_DAEMON, THREAD_NAME, THREAD_STACK_SIZE};
use crate::vm::AgentEvent;
use crate::{Cx, Handle, KnownField, KnownMethod, Raw, Thrown, vm};

const HANDLE_STACK_BYTES: usize = 64 << 20;
const LOCK_BYTES_PER_STACK_BYTE: usize = 8;
const MIN_STACK_BYTES: usize = 64 << 10;

/// The address of a live thread's record.
static EETOP: KnownField<i64> = KnownField::new(&THREAD, "eetop");
/// JDK 17's mark of a thread that was stopped before it started.
pub(super) static STILLBORN: KnownField<bool> = KnownField::new(&THREAD, "stillborn");
static RUN: KnownMethod = KnownMethod::new(&THREAD, "run", "()V");
static EXIT: KnownMethod = KnownMethod::new(&THREAD, "exit", "()V");
static DISPATCH_UNCAUGHT: KnownMethod = KnownMethod::named(&THREAD, "dispatchUncaughtException");

#[derive(Default)]
pub struct Threads {
    /// Held for the whole of a pause, so only a safe or unattached thread may wait for it.
    pub(super) attached: Mutex<Vec<&'static Thread>>,
    spare: Mutex<Vec<&'static Thread>>,
    attachments: AtomicU32,
    non_daemons: Mutex<usize>,
    non_daemon_ended: Condvar,
    pub census: Mutex<Census>,
    /// Whether threads time their waits.
    pub time_waits: AtomicBool,
}

impl Thread {
    fn with_room_for_locks(bytes: usize) -> io::Result<&'static Thread> {
        let mut spare = vm().threads.spare.lock();
        if let Some(index) = spare.iter().rposition(|thread| thread.locks.len() >= bytes) {
            return Ok(spare.swap_remove(index));
        }
        drop(spare);
        Thread::keep(Thread {
            // SAFETY: the header is all integers and pointers.
            header: unsafe { std::mem::zeroed() },
            jni_functions: (vm().hooks.jni_functions)(),
            scratch: Default::default(),
            handle_top: Cell::default(),
            handle_end: Cell::default(),
            safe: AtomicBool::new(true),
            must_throw: AtomicBool::default(),
            stopped_with: Cell::default(),
            suspended: AtomicBool::default(),
            interprets_only: AtomicBool::default(),
            is_agent: AtomicBool::default(),
            gap: Cell::default(),
            signal_stack: SignalStack::new()?,
            java_stack_limit: Cell::default(),
            stack_end: Cell::default(),
            handles: Mapping::anonymous(HANDLE_STACK_BYTES)?,
            locks: Mapping::anonymous(bytes)?,
            unstructured_locks: Cell::default(),
            blocked_on: Cell::default(),
            dequeued: AtomicBool::default(),
            event: Parker::default(),
            permit: Parker::default(),
            withheld_bytes: Cell::default(),
            out_of_memory: Cell::default(),
            random: AtomicU32::default(),
            defining: Default::default(),
            keeps_vm_alive: Cell::default(),
            statistics: Default::default(),
        })
    }

    /// Gives the record a page of its own. `malloc` would put each thread's at one offset in an aligned arena, where AMD's
    /// first-level cache often cannot hold it together with the first class variables: it tells lines apart by a hash.
    fn keep(self) -> io::Result<&'static Thread> {
        let end = ManuallyDrop::new(Mapping::anonymous(size_of::<Thread>())?).range().end;
        // The handles and locks start pages, and a store there would delay a load from the same offset of this one.
        let record = (end - size_of::<Thread>().next_multiple_of(CACHE_LINE_BYTES)) as *mut Thread;
        // SAFETY: the place is aligned, and lies in a mapping that nothing else uses or frees.
        unsafe {
            record.write(self);
            Ok(&*record)
        }
    }

    /// Attaches the calling thread, in the safe state and without a `Thread` object.
    pub fn attach() -> io::Result<&'static Thread> {
        let threads = &vm().threads;
        let stack = siphon_os::current_stack();
        let thread = Thread::with_room_for_locks(stack.len().min(1 << 30) * LOCK_BYTES_PER_STACK_BYTE)?;
        thread.java_stack_limit.set(stack.start + NATIVE_STACK_RESERVE);
        thread.stack_end.set(stack.end);
        thread.header.stack_limit.store(thread.java_stack_limit(), Ordering::Relaxed);
        thread.header.anchor.set(Anchor::Empty.to_word());
        thread.header.lock_top.set(thread.locks.start() as *mut usize);
        thread.push_lock_boundary();
        thread.handle_top.set(thread.handles.start() as *mut usize);
        thread.handle_end.set(thread.handles.range().end as *mut usize);
        let number = threads.attachments.fetch_add(1, Ordering::Relaxed) + 1;
        thread.random.store(number.wrapping_mul(0x9e37_79b9) | 1, Ordering::Relaxed);
        thread.permit.try_take();
        let flags = [&thread.must_throw, &thread.suspended, &thread.interprets_only, &thread.is_agent];
        flags.into_iter().for_each(|flag| flag.store(false, Ordering::Relaxed));
        thread.signal_stack.install();
        thread.statistics.begin();
        threads.attached.lock().push(thread);
        CURRENT.set(Some(thread));
        Ok(thread)
    }

    /// Ends the calling thread's Java life, if it has one, and detaches it. It is safe and has no Java frames.
    pub fn detach(&'static self) {
        self.enter(|cx| {
            cx.scope(|cx| cx.end_java_thread());
            self.with_buffer(|buffer| vm().heap.retire(buffer));
        });
        let threads = &vm().threads;
        threads.attached.lock().retain(|thread| !std::ptr::eq(*thread, self));
        CURRENT.set(None);
        self.signal_stack.remove();
        let header = &self.header;
        [&header.current_thread, &header.carrier_thread, &header.scoped_value_cache, &self.stopped_with]
            .into_iter()
            .for_each(|root| root.set(0));
        if self.keeps_vm_alive.take() {
            *threads.non_daemons.lock() -= 1;
            threads.non_daemon_ended.notify_all();
        }
        threads.spare.lock().push(self);
    }

    /// The record of a platform thread that is alive.
    pub fn of(object: Raw<'_>) -> Option<&'static Thread> {
        // SAFETY: `eetop` is zero or a record's address, and records are never freed.
        unsafe { (object.get(&EETOP) as *const Thread).as_ref() }
    }
}

/// The name of a `Thread`, which is empty until its constructor has run.
pub fn name_of(thread: Raw<'_>) -> String {
    thread.reference(&THREAD_NAME).map(Raw::to_rust_string).unwrap_or_default()
}

impl Cx<'_> {
    /// Makes `object` this thread's `Thread`. It may not have been constructed yet.
    pub fn adopt_thread_object(&mut self, object: Handle<'_>, daemon: bool) {
        let (thread, object) = (self.thread(), self.get(object));
        thread.header.current_thread.set(object.address());
        thread.header.carrier_thread.set(object.address());
        object.set(&EETOP, std::ptr::from_ref(thread).addr() as i64);
        self.set_thread_status(ThreadStatus::Runnable);
        vm().threads.census.lock().count_start(thread, daemon);
        if !daemon {
            thread.keeps_vm_alive.set(true);
            *vm().threads.non_daemons.lock() += 1;
        }
    }

    /// What `Thread.start` asks of the VM. The thread is alive when this returns.
    pub fn start_thread(&mut self, object: Handle<'_>) -> Result<(), Thrown> {
        let raw = self.get(object);
        let daemon = THREAD_DAEMON.get(raw).unwrap_or_default();
        let stack_bytes = match THREAD_STACK_SIZE.get(raw).unwrap_or_default() {
            ..=0 => vm().options.stack_bytes,
            bytes => (bytes as usize).max(MIN_STACK_BYTES),
        };
        let name = name_of(raw).replace('\0', " ");
        let root = self.new_root(Some(object));
        let (started, await_start) = mpsc::sync_channel(1);
        let body = move || {
            let Ok(thread) = Thread::attach() else { return };
            thread.enter(|cx| {
                let object = cx.load_handle(root).expect("the starter holds the root");
                cx.adopt_thread_object(object, daemon);
                _ = started.send(());
                cx.tell_agents(AgentEvent::ThreadStarted);
                if vm().jdk.has_virtual_threads() || !cx.get(object).get(&STILLBORN) {
                    // `detach` reports what this throws.
                    _ = cx.call(&RUN, &[object.into()]);
                }
            });
            thread.detach();
        };
        let builder = std::thread::Builder::new().name(name).stack_size(stack_bytes + NATIVE_STACK_RESERVE);
        let started = self.blocked(|| builder.spawn(body).is_ok() && await_start.recv().is_ok());
        vm().heap.free_root(root);
        if !started {
            let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
            self.tell_agents(AgentEvent::Exhausted(message));
            return Err(self.throw(&OUT_OF_MEMORY, message));
        }
        Ok(())
    }

    fn end_java_thread(&mut self) {
        let Some(object) = self.root_nullable(self.carrier_thread()) else { return };
        if let Err(thrown) = self.check_exception() {
            let uncaught = self.catch(thrown);
            if let Err(thrown) = self.call(&DISPATCH_UNCAUGHT, &[object.into(), uncaught.into()]) {
                let (second, name) = (self.catch(thrown), self.thread_name());
                let class = self.class_of(second);
                eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
            }
        }
        if let Err(thrown) = self.call(&EXIT, &[object.into()]) {
            self.catch(thrown);
        }
        self.tell_agents(AgentEvent::ThreadEnding);
        self.release_all_monitors();
        // `Thread.join` waits on the object until the thread is no longer alive.
        self.synchronized(object, |cx| {
            cx.set_thread_status(ThreadStatus::Terminated);
            vm().threads.census.lock().count_end(cx.thread());
            cx.get(object).set(&EETOP, 0);
            cx.notify(object, true).expect("the monitor is held");
        });
    }

    /// The name of the current `Thread`.
    pub fn thread_name(&self) -> String {
        self.current_thread().map(name_of).unwrap_or_default()
    }

    /// Blocks until no other non-daemon thread is alive (JVMS 5.7).
    pub fn await_non_daemon_threads(&mut self) {
        let (threads, mine) = (&vm().threads, usize::from(self.thread().keeps_vm_alive.get()));
        self.blocked(|| threads.non_daemon_ended.wait_while(&mut threads.non_daemons.lock(), |count| *count > mine));
    }
}
