//! Starting the VM (JVMS 5.2): connecting its parts, then bringing up the class library in the order that it expects.

use std::io;

use jni_sys::JavaVM;
use siphon_heap::Kind;
use siphon_jni::{Host, Library};
use siphon_natives::reflect;
use siphon_runtime::classes::{ModuleGraphs, heed_property};
use siphon_runtime::exceptions::CAUSE;
use siphon_runtime::jdk::{CLASS, METHOD_HANDLE_NATIVES, MODULE, STRING};
use siphon_runtime::{Cx, Hooks, KnownClass, KnownField, KnownMethod, StartError, Thread, Thrown, Value, Vm, vm};
use siphon_tooling::{jvmti, management};

use crate::options::{SETTINGS, Settings, settings};
use crate::{Installation, InstallationError, agents, cache, counters, crash, out_of_memory, tools};

static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
static INIT_PHASE_1: KnownMethod = KnownMethod::named(&SYSTEM, "initPhase1");
static INIT_PHASE_2: KnownMethod = KnownMethod::named(&SYSTEM, "initPhase2");
static INIT_PHASE_3: KnownMethod = KnownMethod::named(&SYSTEM, "initPhase3");
static UNSAFE_CONSTANTS: KnownClass = KnownClass::new("jdk/internal/misc/UnsafeConstants");
static ADDRESS_SIZE: KnownField<i32> = KnownField::new(&UNSAFE_CONSTANTS, "ADDRESS_SIZE0");
static PAGE_SIZE: KnownField<i32> = KnownField::new(&UNSAFE_CONSTANTS, "PAGE_SIZE");
static UNALIGNED_ACCESS: KnownField<bool> = KnownField::new(&UNSAFE_CONSTANTS, "UNALIGNED_ACCESS");
/// Initialising it hands `ReflectionFactory` its access to the package.
static ACCESSIBLE_OBJECT: KnownClass = KnownClass::new("java/lang/reflect/AccessibleObject");
static FINALIZER: KnownClass = KnownClass::new("java/lang/ref/Finalizer");

#[derive(Debug, thiserror::Error)]
pub enum BootError {
    #[error(transparent)]
    Installation(#[from] &'static InstallationError),
    #[error(transparent)]
    Cache(#[from] siphon_cache::SettingError),
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Inspector(#[from] siphon_inspector::Error),
    #[error(transparent)]
    Agent(#[from] jvmti::AgentError),
    #[error("cannot load the JDK's libjava: {0}")]
    Libjava(String),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] io::Error),
    /// An exception and its causes.
    #[error("{0}")]
    Exception(String),
    /// The class library has already said why.
    #[error("the boot layer could not be created")]
    BootLayer,
}

/// Creates the VM, and leaves the calling thread attached as its main thread.
pub fn boot(mut settings: Settings, java_vm: fn() -> *const JavaVM) -> Result<&'static Thread, BootError> {
    let installation = Installation::find()?;
    let hooks = Hooks {
        entries: siphon_interpreter::entries(),
        interpreter_return: siphon_interpreter::interpreter_return(),
        bind_native: siphon_tooling::jvmti::bind_native,
        downcall: siphon_foreign::downcall,
        jni_functions: siphon_jni::table,
        forget_dead_classes: || {
            siphon_interpreter::forget_dead_classes();
            siphon_jit::forget_dead_classes();
            siphon_tooling::jvmti::forget_dead_classes();
        },
    };
    if out_of_memory::is_wanted(&settings.tools) {
        settings.runtime.on_out_of_memory = Some(out_of_memory::respond);
    }
    cache::open(&settings, installation)?;
    Vm::create(settings.runtime.clone(), installation.jdk.clone(), hooks)?;
    siphon_inspector::start(&settings.inspector, &settings.properties)?;
    if !settings.runtime.interpret_only {
        siphon_jit::install();
    }
    settings.properties.iter().for_each(|(key, _)| heed_property(key));
    SETTINGS.get_or_init(|| settings);
    management::install(|| self::settings().flags());
    crash::install_handlers();
    let host = Host {
        libjava: Library::open(&installation.library("libjava.so")).map_err(BootError::Libjava)?,
        java_vm,
        reach_main,
        dump_threads: tools::on_quit,
        method_of: reflect::method_of,
        field_of: reflect::field_of,
        reflect_method: reflect::new_executable,
        reflect_field: reflect::new_field,
    };
    host.install();
    agents::load_at_boot(java_vm)?;
    let thread = Thread::attach()?;
    siphon_jni::start_signal_dispatcher()?;
    thread.enter(|cx| match start_library(cx) {
        Ok(true) => Ok(thread),
        Ok(false) => Err(BootError::BootLayer),
        Err(thrown) => Err(BootError::Exception(describe(cx, thrown))),
    })
}

fn initialize(cx: &mut Cx, classes: &[&KnownClass]) -> Result<(), Thrown> {
    classes.iter().try_for_each(|class| class.load(cx).and_then(|class| cx.initialize(class)))
}

/// Says whether the boot layer could be created.
fn start_library(cx: &mut Cx) -> Result<bool, Thrown> {
    cx.load_core_classes()?;
    initialize(cx, &[&STRING, &UNSAFE_CONSTANTS])?;
    cx.set_field(None, ADDRESS_SIZE.field(), Value::Int(size_of::<usize>() as i32));
    cx.set_field(None, PAGE_SIZE.field(), Value::Int(siphon_os::page_size() as i32));
    cx.set_field(None, UNALIGNED_ACCESS.field(), true.into());
    initialize(cx, &[&SYSTEM, &CLASS])?;
    siphon_jni::threads::become_main_thread(cx)?;
    initialize(cx, &[&MODULE, &ACCESSIBLE_OBJECT])?;
    cx.defer_method_handles()?;
    cx.prepare_resource_errors()?;
    // From here on, running out of metaspace can be reported.
    settings().max_metaspace_bytes.into_iter().for_each(siphon_method_area::metaspace::lower_limit);
    initialize(cx, &[&FINALIZER])?;

    cx.call(&INIT_PHASE_1, &[])?;
    // Reflection works through method handles, which it refuses to use before this.
    initialize(cx, &[&METHOD_HANDLE_NATIVES])?;
    let mut graphs = ModuleGraphs::for_launch(&settings().properties).filter(|_| may_skip_module_bootstrap());
    graphs.iter_mut().try_for_each(|graphs| graphs.restore(cx))?;
    let (report_to_stderr, print_stack_trace) = (false.into(), false.into());
    if cx.call(&INIT_PHASE_2, &[report_to_stderr, print_stack_trace])?.int() != 0 {
        return Ok(false);
    }
    graphs.map_or(Ok(()), |graphs| graphs.conclude(cx))?;
    jvmti::begin_start_phase(cx);
    cx.call(&INIT_PHASE_3, &[])?;
    jvmti::begin_live_phase(cx);
    Ok(true)
}

/// An agent would miss the classes that make the layer, and the library asserts which options a remembered one has.
fn may_skip_module_bootstrap() -> bool {
    settings().agents.is_empty() && !settings().assertions.may_reach_the_jdk()
}

/// Runs no Java, since there may be no `System.err` yet.
fn describe(cx: &mut Cx, thrown: Thrown) -> String {
    const MAX_CAUSES: usize = 8;
    let exception = cx.catch(thrown);
    let chain = std::iter::successors(Some(cx.get(exception)), |&error| {
        error.reference(&CAUSE).filter(|&cause| cause != error)
    });
    let lines = chain.take(MAX_CAUSES).map(|error| match cx.exception_message(cx.root(error)) {
        Some(message) => format!("{}: {message}", error.class()),
        None => error.class().to_string(),
    });
    lines.collect::<Vec<_>>().join("\nCaused by: ")
}

fn reach_main(cx: &mut Cx) {
    if vm().options.stress_gc {
        // This empties the allocation buffers, so the very next allocation is stressed.
        cx.collect(Kind::Young);
    }
    counters::begin();
    vm().reach_main();
}
