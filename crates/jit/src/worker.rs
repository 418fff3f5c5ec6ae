//! The thread that compiles.

use std::fmt;
use std::io::Write;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use parking_lot::MutexGuard;
use siphon_codegen::{Backend, Code, Entry};
use siphon_optimizer::{Bailout, Graph, MethodId, Request};
use siphon_runtime::classes::keep_classes_loaded;
use siphon_runtime::{Thread, fatal, vm};

use crate::commands::Command;
use crate::compiled::Compiled;
use crate::oracle::Assumption;
use crate::oracle::LiveOracle;
use crate::policy::COUNTDOWN_OFFSET;
use crate::profiles::Profiles;
use crate::session::{Bodies, Session, link};
use crate::task::{Job, Task};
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
    profiles: Rc<Profiles>,
}

pub fn backend() -> Backend {
    Backend::new(vm().options.use_avx)
}

fn run() {
    let jit = jit();
    let thread = Thread::attach().unwrap_or_else(|error| fatal(format_args!("could not start the compiler: {error}")));
    let mut worker = Worker { thread, backend: backend(), bodies: Bodies::default(), profiles: Rc::default() };
    let mut unloaded_classes = 0;
    loop {
        let mut busy = jit.busy.lock();
        if jit.registry.lock().is_idle() {
            MutexGuard::unlocked(&mut busy, || jit.queued.wait_while(&mut jit.registry.lock(), |it| it.is_idle()));
        }
        let _loaded = keep_classes_loaded();
        if std::mem::replace(&mut unloaded_classes, vm().method_area.unloaded_classes()) != unloaded_classes {
            (worker.bodies, worker.profiles) = Default::default();
        }
        let Some(job) = jit.registry.lock().next_job() else { continue };
        let started = Instant::now();
        let result = worker.run(&job, &mut busy);
        vm().counters.compilation_nanos.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        jit.registry.lock().finish(job.task, result);
        jit.finished.notify_all();
        MutexGuard::unlock_fair(busy);
    }
}

impl Worker {
    fn run(&mut self, job: &Job, busy: &mut MutexGuard<'_, ()>) -> Option<(&'static Compiled, Vec<Assumption>)> {
        let (task, started) = (job.task, siphon_os::thread_cpu_time());
        if jit().commands.excludes(task.method) {
            return None;
        }
        let mut oracle = LiveOracle::new(task.method, self.thread, self.profiles.clone());
        let give_up = |error: &dyn fmt::Display| report(task, format_args!("not compiled: {error}"));
        let graph = optimize(Session::new(&mut oracle, &self.bodies), job).inspect_err(|error| give_up(error)).ok()?;
        crate::journal::optimized(task, &graph);
        let code = MutexGuard::unlocked_fair(busy, || generate(&mut self.backend, &graph, job));
        let code = code.inspect_err(|error| give_up(error)).ok()?;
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
        link(oracle, task, code)
    }
}

pub fn optimize(mut session: Session<'_>, job: &Job) -> Result<Graph, Bailout> {
    let (options, Task { method, osr }) = (&vm().options, job.task);
    let (prune, thorough) = (job.prune && !options.compile_eagerly, job.thorough);
    let request = Request {
        method: MethodId(0),
        osr,
        prune,
        thorough,
        precise: job.is_retry,
        stress: options.stress_deopt,
        is_debugged: vm().is_debugged.load(Relaxed),
        vector_bytes: backend().vector_bytes(),
    };
    let graph = siphon_optimizer::optimize(&mut session, request)?;
    if jit().commands.says(Command::Print, method) {
        _ = writeln!(std::io::stdout(), "{}\n{graph:#}", job.task);
    }
    Ok(graph)
}

pub fn generate(backend: &mut Backend, graph: &Graph, job: &Job) -> Result<Code, siphon_codegen::Error> {
    let entry = match job.task.osr {
        Some(_) => Entry::Loop,
        None => Entry::Call { counter: job.counts.then_some(COUNTDOWN_OFFSET) },
    };
    backend.compile(graph, entry)
}
