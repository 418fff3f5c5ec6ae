//! Connects the optimising compiler to the running VM.
//!
//! ```text
//! interpreter --hot--> policy --queue--> worker: oracle + optimizer + codegen --> install <-- remembered
//!      ^                                                                            |
//!      +-------- deoptimise: a guard fails, a class breaks an assumption <----------+
//! ```
//!
//! # Invariants
//!
//! - **Code is never moved, and freed only when it has no frames**, not even in a suspended continuation. Whatever
//!   else holds code across a safepoint keeps classes loaded.
//! - **Code whose guard failed is still correct.** It stays in use until something better is ready.
//! - **Code whose assumption broke never runs again.** Each of its calls returns into deoptimisation.
//! - **No lock here is held at a safepoint.**

mod arch;
mod caller;
mod code_space;
mod commands;
mod compiled;
mod deoptimization;
mod entries;
mod frames;
mod home;
mod installation;
pub mod journal;
mod leaves;
mod names;
mod oracle;
mod policy;
mod profiles;
mod recall;
mod remembered;
mod saving;
mod session;
mod task;
mod timeline;
mod tools;
mod unloading;
mod worker;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use parking_lot::{Condvar, Mutex};
use siphon_classfile::BasicType;
use siphon_heap::RootSlot;
use siphon_method_area::{Class, Method, Placement};
use siphon_runtime::stack::{CompiledFrame, FrameValues, Resumption};
use siphon_runtime::thread::World;
use siphon_runtime::{AgentEvent, ClassEvent, Compiler, Cx, HotLoop, Identity, vm};

use crate::code_space::CODE_SPACE;
use crate::commands::Commands;
use crate::frames::Stopped;
use crate::remembered::Remembered;
pub use crate::saving::shed_heap;
use crate::task::Task;
use crate::timeline::Timeline;
pub use crate::unloading::forget_dead_classes;

struct Jit {
    commands: Commands,
    registry: Mutex<policy::Registry>,
    /// Signalled when the queue gains a task, and when a task is finished.
    queued: Condvar,
    finished: Condvar,
    worker: Once,
    /// Held by the worker whenever it may touch anything shared.
    busy: Mutex<()>,
    /// The code of earlier runs, and what this one will tell later ones. Without a cache there is neither.
    remembered: Option<Remembered>,
    timeline: Option<Timeline>,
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
    RememberedInstalled,
    FreedCompilations,
}

static COUNTS: [AtomicU64; 6] = [const { AtomicU64::new(0) }; 6];

impl Counter {
    fn get(self) -> u64 {
        COUNTS[self as usize].load(Relaxed)
    }

    fn add(self) {
        COUNTS[self as usize].fetch_add(1, Relaxed);
    }
}

/// What the compiler has done so far, by name.
pub fn counters() -> [(&'static str, u64); 6] {
    let names = [
        "compilations",
        "osr_compilations",
        "deoptimizations",
        "stress_deoptimizations",
        "remembered_installed",
        "freed_compilations",
    ];
    std::array::from_fn(|index| (names[index], COUNTS[index].load(Relaxed)))
}

/// Gives the VM its compiler, before any bytecode runs. The compiler's thread starts when it is first needed.
pub fn install() {
    let options = &vm().options;
    let commands = Commands::parse(&options.compile_commands);
    // These ask for other code than would be remembered.
    let is_ordinary = options.compile_commands.is_empty() && !options.compile_eagerly && !options.stress_deopt;
    let cache = siphon_cache::cache().filter(|_| is_ordinary);
    let (remembered, timeline) = (cache.and_then(Remembered::open), cache.map(|_| Timeline::default()));
    let ((registry, queued, finished, busy), worker) = (Default::default(), Once::new());
    vm().set_compiler(JIT.get_or_init(|| Jit {
        commands,
        registry,
        queued,
        finished,
        worker,
        busy,
        remembered,
        timeline,
    }));
    cache.into_iter().for_each(|cache| cache.add_keeper(tools::KEEPER));
}

/// Keeps the compiler's thread out of all shared state for as long as the result lasts. The caller must be safe.
pub fn hold_still() -> impl Sized {
    JIT.get().map(|jit| jit.busy.lock())
}

impl Compiler for Jit {
    fn place(&self, identity: &Identity<'_>) -> Option<Placement> {
        self.remembered.as_ref()?.place(identity)
    }

    fn observe(&self, class: &'static Class, event: ClassEvent) {
        recall::observe(class, event);
    }

    fn recall(&self, cx: &Cx, method: &'static Method) -> bool {
        recall::first_call(cx, Task { method, osr: None })
    }

    fn hot_method(&self, cx: &mut Cx, method: &'static Method, invocations: u64) -> u32 {
        policy::hot_method(cx, method, invocations)
    }

    fn hot_loop(&self, cx: &mut Cx, method: &'static Method, bci: u32, iterations: u64) -> HotLoop {
        policy::hot_loop(cx, method, bci, iterations)
    }

    fn class_linked(&self, cx: &mut Cx, class: &'static Class) {
        // A store to a byte array is compiled as a test for this class.
        _ = cx.array_class_of(vm().method_area.primitive(BasicType::Boolean)).map_err(|thrown| _ = cx.catch(thrown));
        recall::initializing(class);
        installation::discard_contradicted(cx, class);
    }

    fn discard_naming(&self, world: &World, methods: &[&'static Method]) {
        tools::discard_naming(world, methods);
    }

    fn discard_frame(&self, world: &World, frame: CompiledFrame) {
        installation::discard_in(world, &mut self.registry.lock(), &[Stopped::at(frame).compiled]);
    }

    fn free_unused_code(&self, world: &World) {
        unloading::free_unused_code(world);
    }

    fn visit_references(&self, frame: CompiledFrame, visit: &mut dyn FnMut(*mut usize)) {
        Stopped::at(frame).references().for_each(visit);
    }

    fn visit_activations(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&'static Method, u32)) {
        Stopped::at(frame).activations().for_each(|(method, entry)| visit(method, entry.bci.into()));
    }

    fn visit_classes(&self, frame: CompiledFrame, visit: &mut dyn FnMut(&'static Class)) {
        Stopped::at(frame).visit_classes(visit);
    }

    fn keepsake(&self, frame: CompiledFrame) -> Option<RootSlot> {
        let code = CODE_SPACE.find(frame.pc);
        code.unit.is_none().then(|| code.home.keepsake())
    }

    fn values(&self, frame: CompiledFrame, index: usize) -> FrameValues {
        Stopped::at(frame).values(index)
    }

    fn unwind(&self, cx: &mut Cx, frame: CompiledFrame) -> Option<Resumption> {
        cx.tell_agents(AgentEvent::Unwinding);
        Stopped::at(frame).unwind(cx)
    }
}
