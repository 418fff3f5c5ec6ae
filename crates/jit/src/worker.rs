//! The thread that compiles.

use std::fmt;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use siphon_classfile::BasicType;
use siphon_codegen::{Backend, Code, Entry};
use siphon_optimizer::{MethodId, Request};
use siphon_runtime::classes::keep_classes_loaded;
use siphon_runtime::{Thread, fatal, vm};

use crate::commands::Command;
use crate::compiled::{Assumption, Compiled};
use crate::policy::{COUNTDOWN_OFFSET, Job, Task};
use crate::session::{Bodies, Session};
use crate::{Counter, jit};

const STACK_BYTES: usize = 16 << 20;

/// Tells the worker that there is a task, starting it if need be.
pub fn wake() {
    jit().worker.call_once(|| {
        let thread = std::thread::Builder::new().name("compiler".into()).stack_size(STACK_BYTES).spawn(run);
        thread.unwrap_or_else(|error| fatal(format_args!("could not start the compiler: {error}")));
    });
    jit().queued.notify_one();
}

/// Prints a line for `-XX:+PrintCompilation`.
pub fn report(task: Task, event: fmt::Arguments<'_>) {
    if vm().options.print_compilation {
        let (time, bytes) =
            (vm().started.elapsed().as_millis(), task.method.code().map_or(0, |code| code.bytecode.len()));
        _ = writeln!(
            std::io::stdout(),
            "{time:7} {} {task} ({bytes} bytes) {event}",
            if task.osr.is_some() { '%' } else { ' ' }
        );
    }
}

struct Worker {
    thread: &'static Thread,
    backend: Backend,
    bodies: Bodies,
}

fn run() {
    let jit = jit();
    let thread = Thread::attach().unwrap_or_else(|error| fatal(format_args!("could not start the compiler: {error}")));
    let backend =
        Backend::new(vm().options.stress_compile && cfg!(debug_assertions)).unwrap_or_else(|error| fatal(error));
    // A store to a byte array is compiled as a test for this class.
    thread.enter(|cx| {
        cx.scope(|cx| {
            _ = cx.array_class_of(vm().method_area.primitive(BasicType::Boolean)).map_err(|thrown| _ = cx.catch(thrown))
        })
    });
    let mut worker = Worker { thread, backend, bodies: Bodies::default() };
    let mut unloaded_classes = 0;
    loop {
        jit.queued.wait_while(&mut jit.registry.lock(), |registry| registry.is_idle());
        let _loaded = keep_classes_loaded();
        if std::mem::replace(&mut unloaded_classes, vm().method_area.unloaded_classes()) != unloaded_classes {
            worker.bodies = Bodies::default();
        }
        let Some(job) = jit.registry.lock().next_job() else { continue };
        let started = Instant::now();
        let result = worker.run(&job);
        vm().counters.compilation_nanos.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        jit.registry.lock().finish(job.task, result);
        jit.finished.notify_all();
    }
}

impl Worker {
    fn run(&mut self, job: &Job) -> Option<(&'static Compiled, Vec<Assumption>)> {
        let (task, started) = (job.task, siphon_os::thread_cpu_time());
        if jit().commands.excludes(task.method) {
            return None;
        }
        let mut session = Session::new(task.method, self.thread, &self.bodies);
        let code = compile(&mut self.backend, &mut session, job)
            .inspect_err(|error| report(task, format_args!("not compiled: {error}")))
            .ok()?;
        let tier = if job.thorough { ", thorough" } else { "" };
        report(
            task,
            format_args!(
                "{} bytes of code in {} us{tier}",
                code.bytes.len(),
                (siphon_os::thread_cpu_time() - started).as_micros()
            ),
        );
        Counter::Compilations.add();
        if task.osr.is_some() {
            Counter::OsrCompilations.add();
        }
        session.link(task, code)
    }
}

fn compile(backend: &mut Backend, session: &mut Session<'_>, job: &Job) -> Result<Code, Box<dyn std::error::Error>> {
    let (options, Task { method, osr }) = (&vm().options, job.task);
    let prune = job.prune && !options.compile_eagerly;
    let thorough = job.thorough;
    let request = Request { method: MethodId(0), osr, prune, thorough, stress: options.stress_deopt };
    let graph = siphon_optimizer::optimize(session, request)?;
    crate::journal::optimized(job.task, &graph);
    if jit().commands.says(Command::Print, method) {
        _ = writeln!(std::io::stdout(), "{}\n{graph:#}", job.task);
    }
    let entry = match osr {
        Some(_) => Entry::Loop,
        None => Entry::Call { counter: (!thorough).then_some(COUNTDOWN_OFFSET) },
    };
    Ok(backend.compile(&graph, entry)?)
}
