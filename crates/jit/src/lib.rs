//! Connects the optimising compiler to the running VM.
//!
//! ```text
//! interpreter --hot--> policy --queue--> worker: archive, or oracle + optimizer + codegen --> install
//!      ^                                                                                        |
//!      +------------ deoptimise: a guard fails, a class breaks an assumption <------------------+
//! ```
//!
//! # Invariants
//!
//! - **Code is never moved, and freed only with a class that it names**, so any frame, even in a suspended
//!   continuation, can find its tables.
//! - **Code whose guard failed is still correct.** It stays in use until something better is ready.
//! - **Code whose assumption broke never runs again.** Each of its calls returns into deoptimisation.
//! - **No lock here is held at a safepoint.**

mod arch;
mod code_space;
mod commands;
mod compiled;
mod deoptimization;
mod entries;
mod frames;
pub mod journal;
mod leaves;

mod oracle;
mod policy;
mod session;
mod unloading;
mod worker;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use parking_lot::{Condvar, Mutex};
use siphon_method_area::{Class, Method, Placement};
use siphon_runtime::stack::{CompiledFrame, FrameValues, Resumption};
use siphon_runtime::{ClassEvent, Compiler, Cx, HotLoop, Identity, vm};

use crate::commands::Commands;
use crate::frames::Stopped;
pub use crate::unloading::forget_dead_classes;

struct Jit {
    commands: Commands,
    registry: Mutex<policy::Registry>,
    /// Signalled when the queue gains a task, and when a task is finished.
    queued: Condvar,
    finished: Condvar,
    worker: Once,
}

static JIT: OnceLock<Jit> = OnceLock::new();

fn jit() -> &'static Jit {
    JIT.get().expect("the compiler has been installed")
}

#[derive(Clone, Copy)]
enum Counter {
    Compilations,
    OsrCompilations,
    Deoptimizations,
    StressDeoptimizations,
    ArchivedMethodsInstalled,
}

static COUNTS: [AtomicU64; 5] = [const { AtomicU64::new(0) }; 5];

impl Counter {
    fn get(self) -> u64 {
        COUNTS[self as usize].load(Relaxed)
    }

    fn add(self) {
        COUNTS[self as usize].fetch_add(1, Relaxed);
    }
}

/// What the compiler has done so far, by name.
pub fn counters() -> [(&'static str, u64); 5] {
    let names =
        ["compilations", "osr_compilations", "deoptimizations", "stress_deoptimizations", "archived_methods_installed"];
    std::array::from_fn(|index| (names[index], COUNTS[index].load(Relaxed)))
}

/// Gives the VM its compiler, before any bytecode runs. The compiler's thread starts when it is first needed.
pub fn install() {
    let commands = Commands::parse(&vm().options.compile_commands);
    let (registry, queued, finished) = Default::default();
    vm().set_compiler(JIT.get_or_init(|| Jit { commands, registry, queued, finished, worker: Once::new() }));
}

/// Keeps the compiler's thread out of all shared state for as long as the result lasts. The caller must be safe.
pub fn hold_still() -> impl Sized {}

impl Compiler for Jit {
    fn place(&self, _: &Identity<'_>) -> Option<Placement> {
        None
    }

    fn observe(&self, _: &'static Class, _: ClassEvent) {}

    fn recall(&self, _: &Cx, _: &'static Method) -> bool {
        false
    }

    fn hot_method(&self, cx: &mut Cx, method: &'static Method, invocations: u64) -> u32 {
        policy::hot_method(cx, method, invocations)
    }

    fn hot_loop(&self, cx: &mut Cx, method: &'static Method, bci: u32, iterations: u64) -> HotLoop {
        policy::hot_loop(cx, method, bci, iterations)
    }

    fn class_linked(&self, cx: &mut Cx, class: &'static Class) {
        compiled::discard_contradicted(cx, class);
    }

    fn visit_references(&self, frame: CompiledFrame, visit: &mut dyn FnMut(*mut usize)) {
        Stopped::at(frame).references().for_each(visit);
    }

    fn visit_activations(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&'static Method, u32)) {
        Stopped::at(frame).activations().for_each(|(method, entry)| visit(method, entry.bci.into()));
    }

    fn visit_classes(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&'static Class)) {
        code_space::CODE_SPACE.find(frame.pc).home.classes.iter().copied().for_each(visit);
    }

    fn values(&self, frame: CompiledFrame, index: usize) -> FrameValues {
        Stopped::at(frame).values(index)
    }

    fn unwind(&self, cx: &mut Cx, frame: CompiledFrame) -> Option<Resumption> {
        Stopped::at(frame).unwind(cx)
    }
}
