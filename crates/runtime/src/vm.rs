//! The state that all threads share.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use siphon_heap::{Config, Heap, HeapError};
use siphon_method_area::{Class, Entries, Field, Method, MethodArea, Placement};

use crate::classes::{BootPath, Definition, ImageError};
use crate::jdk::Jdk;
use crate::log::{LogError, Logs};
use crate::native::{Arguments, NativeCode};
use crate::objects::{self, Collection, PendingList, StringTable};
use crate::thread::{Thread, Threads};
use crate::{ClassEvent, Compiler, Cx, Handle, Identity, Options, Thrown, Value};

/// What the runtime needs from the crates above it.
pub struct Hooks {
    /// The entry points of a method that has not run yet.
    pub entries: Entries,
    /// The return address of a compiled method that the interpreter called.
    pub interpreter_return: usize,
    /// Finds the code of a native method (JVMS 5.6), or throws `UnsatisfiedLinkError`.
    pub bind_native: fn(&mut Cx, &'static Method) -> Result<NativeCode, Thrown>,
    /// The body of `MethodHandle.linkToNative`. It has no frame, so its arguments are not roots.
    pub downcall: unsafe fn(&mut Cx, &'static Method, Arguments<'_>) -> u64,
    /// The table that a `JNIEnv*` leads to.
    pub jni_functions: fn() -> *const std::ffi::c_void,
    /// Drops every reference to a class whose arena is dead. The world is stopped.
    pub forget_dead_classes: fn(),
}

/// May replace the bytes of a class that is about to be defined, unless it is hidden.
pub type ClassTransformer = fn(&mut Cx, &mut Definition<'_>) -> Result<(), Thrown>;

/// What the current thread has to tell agents.
#[derive(Clone, Copy)]
pub enum AgentEvent<'a> {
    /// Of a platform thread or a virtual one.
    ThreadStarted,
    ThreadEnding,
    Loaded(&'static Class),
    Prepared(&'static Class),
    /// JNI is about to read a field, or to write a value to it.
    Accessing {
        holder: Handle<'a>,
        field: &'static Field,
        value: Option<Value<'a>>,
    },
    /// The thread is about to block on this monitor.
    Contending(Handle<'a>),
    /// It has got a monitor after blocking or waiting, and may yet [defer that](Cx::defer_acquisition).
    Acquired(Handle<'a>),
    /// It owns the monitor that it contended for.
    Entered(Handle<'a>),
    Waiting {
        object: Handle<'a>,
        timeout: Option<Duration>,
    },
    Waited {
        object: Handle<'a>,
        has_timed_out: bool,
    },
    /// The pending exception has reached a compiled frame.
    Unwinding,
    /// Compiled code is about to enter a handler, and can bear no safepoint. Throwing the exception again leaves that
    /// to the interpreter.
    Catching(Handle<'a>),
    /// Native code has cleared this exception.
    Cleared(Handle<'a>),
    /// An `OutOfMemoryError` with this message is about to be thrown.
    Exhausted(&'a str),
    /// It has interrupted this platform thread.
    Interrupted(&'static Thread),
}

#[derive(Default)]
pub struct Counters {
    pub young_collections: AtomicU64,
    pub full_collections: AtomicU64,
    pub stress_collections: AtomicU64,
    /// Continuations frozen with both interpreted and compiled frames.
    pub mixed_yields: AtomicU64,
    /// Pauses made to close a shared memory session.
    pub session_pauses: AtomicU64,
    /// The time that all threads have spent compiling.
    pub compilation_nanos: AtomicU64,
    /// The bytes of the code area that are in use.
    pub code_bytes: AtomicU64,
}

pub struct Vm {
    pub options: Options,
    pub jdk: Jdk,
    pub heap: &'static Heap,
    pub method_area: MethodArea,
    pub threads: Threads,
    pub hooks: Hooks,
    pub pending_references: PendingList,
    pub counters: Counters,
    pub started: Instant,
    /// These start as the options say, and the management interface can change them.
    pub verbose_class: AtomicBool,
    pub verbose_gc: AtomicBool,
    /// Called at the end of each collection, while the world is still stopped.
    pub collection_observer: OnceLock<fn(&Collection)>,
    pub boot_path: BootPath,
    /// Set when the first agent connects.
    pub class_transformer: OnceLock<ClassTransformer>,
    /// Likewise.
    pub agent_events: OnceLock<fn(&mut Cx, AgentEvent)>,
    /// Set if an agent wants to know when each collection starts and when it has finished. The world is stopped.
    pub agent_collections: OnceLock<fn(is_finished: bool)>,
    /// Set before any bytecode runs. Compiled code then keeps every local, and leaves catching to the interpreter.
    pub is_debugged: AtomicBool,
    /// Turns class unloading off, for a tool that remembers classes from one pause to the next.
    pub keeps_all_classes: AtomicBool,
    pub(crate) logs: Logs,
    pub(crate) strings: StringTable,
    compiler: OnceLock<&'static dyn Compiler>,
    reached_main: AtomicBool,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Heap(#[from] HeapError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Log(#[from] LogError),
    #[error("could not reserve the method area: {0}")]
    MethodArea(#[from] std::io::Error),
    #[error("this process already has a VM")]
    Exists,
}

static VM: OnceLock<Vm> = OnceLock::new();

/// The process's one VM. Panics before [`Vm::create`].
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

impl Vm {
    /// Reserves the run-time data areas. Attach a thread and call [`Cx::load_core_classes`] next.
    pub fn create(options: Options, jdk: Jdk, hooks: Hooks) -> Result<&'static Vm, StartError> {
        if VM.get().is_some() {
            return Err(StartError::Exists);
        }
        let config = Config { initial_bytes: options.initial_heap_bytes, max_bytes: options.max_heap_bytes };
        let heap = &*Box::leak(Box::new(Heap::new(config)?));
        let new = Vm {
            boot_path: BootPath::new(&jdk.home, &options)?,
            method_area: MethodArea::new(heap, hooks.entries)?,
            threads: Threads::default(),
            pending_references: objects::pending_references(heap),
            counters: Counters::default(),
            started: Instant::now(),
            verbose_class: options.verbose_class.into(),
            verbose_gc: options.verbose_gc.into(),
            collection_observer: OnceLock::new(),
            keeps_all_classes: AtomicBool::new(false),
            class_transformer: OnceLock::new(),
            agent_events: OnceLock::new(),
            agent_collections: OnceLock::new(),
            is_debugged: AtomicBool::new(false),
            logs: Logs::open(&options.logs)?,
            strings: StringTable::default(),
            compiler: OnceLock::new(),
            reached_main: AtomicBool::new(false),
            options,
            jdk,
            heap,
            hooks,
        };
        VM.set(new).map_err(|_| StartError::Exists)?;
        let Options { stress_gc, gc_threads, processor_count, .. } = vm().options;
        heap.set_stress(stress_gc);
        heap.set_workers(if gc_threads > 0 { gc_threads } else { processor_count.unwrap_or(0) });
        Ok(vm())
    }

    pub(crate) fn place(&self, identity: &Identity<'_>) -> Option<Placement> {
        self.compiler()?.place(identity)
    }

    pub(crate) fn announce(&self, class: &'static Class, event: ClassEvent) {
        if let Some(compiler) = self.compiler() {
            compiler.observe(class, event);
        }
    }

    /// The compiler; there is none under `-Xint`.
    #[inline]
    pub fn compiler(&self) -> Option<&'static dyn Compiler> {
        self.compiler.get().copied()
    }

    /// Connects the compiler, before any bytecode runs.
    pub fn set_compiler(&self, compiler: &'static dyn Compiler) {
        assert!(self.compiler.set(compiler).is_ok(), "a VM has one compiler");
    }

    /// Notes that the launcher is about to call the program's `main`.
    pub fn reach_main(&self) {
        self.reached_main.store(true, Ordering::Relaxed);
    }

    /// Whether the stress options are in force yet.
    pub fn stress_has_begun(&self) -> bool {
        self.options.stress_at_boot || self.reached_main.load(Ordering::Relaxed)
    }
}

impl Cx<'_> {
    /// Agents may block, and run Java. Any pending exception is still pending afterwards.
    #[inline]
    pub fn tell_agents(&mut self, event: AgentEvent) {
        if let Some(tell) = vm().agent_events.get() {
            self.scope(|cx| tell(cx, event));
        }
    }
}

/// Ends the process over a fault that no Java code could handle.
#[cold]
pub fn fatal(message: impl Display) -> ! {
    eprintln!("siphon: fatal error: {message}");
    std::process::abort()
}
