//! What to compile and when, and the record of what has been.

use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Instant;

use parking_lot::MutexGuard;
use rustc_hash::FxHashMap;
use siphon_classfile::Bci;
use siphon_interpreter::{Profile, set_compiled_entry};
use siphon_method_area::{Class, Method};
use siphon_optimizer::Reason;
use siphon_runtime::{Cx, HotLoop, vm};

use crate::compiled::Compiled;
use crate::frames::Stopped;
use crate::installation;
use crate::oracle::Assumption;
use crate::recall::{self, Outcome};
use crate::remembered::Status;
use crate::task::{Job, Task};
use crate::{Counter, jit, worker};

/// After this many compilations of one task, the next keeps what the profile never saw.
const PRUNED_ATTEMPTS: u32 = 8;
/// After this many entries of one method have proved too large to compile, its other loops are not tried.
const HOPELESS_FAILURES: u8 = 4;
/// Under `-XX:+StressDeopt`, one forced deoptimisation in this many discards its code.
const STRESS_DISCARD_PERIOD: u64 = 13;
/// What a failed guard costs, in interpreted invocations.
const TRAP_WEIGHT: u64 = 20;
/// What a thorough compilation saves on this many invocations, a first one saves on each.
const COMPILED_PER_INTERPRETED: u64 = 200;
/// After deoptimising this often to wait for links, remembered code is taken to be waiting in vain.
const PATIENCE_WITH_LINKS: u32 = 200;
/// What a compilation, and remembered code that fails, add to the [news](crate::timeline::Timeline::news).
const COMPILATION_NEWS: u32 = 4;
const FAILURE_NEWS: u32 = 1;
/// How many iterations of a loop count as one invocation.
const ITERATIONS_PER_INVOCATION: u64 = 4;

/// Quickly compiled code goes on counting invocations where the interpreter left off.
pub const COUNTDOWN_OFFSET: u8 = offset_of!(Method, interpreter.countdown) as u8;

/// When to compile.
struct Thresholds {
    invocations: u32,
    /// Further invocations, after which a method is compiled again with more inlining.
    promotion: u32,
    iterations: u32,
    /// Failed guards, for the first recompilation. Each further one waits twice as long, so no cycle lasts.
    traps: u32,
    /// Whether the thread that asks waits for the result.
    waits: bool,
}

impl Thresholds {
    fn current() -> Thresholds {
        let options = &vm().options;
        match () {
            () if options.compile_eagerly && vm().stress_has_begun() => {
                Thresholds { invocations: 0, promotion: 100, iterations: 50, traps: 1, waits: true }
            }
            () if options.stress_compile && vm().stress_has_begun() => {
                Thresholds { invocations: 10, promotion: 100, iterations: 50, traps: 1, waits: true }
            }
            // Reports must be frequent when stress begins.
            () if options.compile_eagerly || options.stress_compile => {
                Thresholds { invocations: 50, promotion: 100_000, iterations: 2000, traps: 8, waits: false }
            }
            () => Thresholds { invocations: 400, promotion: 100_000, iterations: 2000, traps: 8, waits: false },
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Idle,
    /// At this index of the queue.
    Queued(usize),
    Compiling,
    /// It cannot be compiled.
    Abandoned,
}

#[derive(Default)]
struct Record {
    progress: Progress,
    code: Option<&'static Compiled>,
    attempts: u32,
    /// For a loop, its method's invocations at the last report.
    invocations: u64,
    /// The age of the process in seconds when the task was last reported.
    reported: u32,
    /// For a method, how many of its tasks have been abandoned.
    abandoned: u8,
    hoisting_failed: bool,
    has_failed: bool,
    /// Whether the loop has just taken a new turn, which may be the start of a new phase.
    has_stale_profile: bool,
    /// Whether compiled code has shown the method to be worth a thorough compilation.
    promoted: bool,
}

struct Waiting {
    task: Task,
    since: Instant,
    /// The interpreted invocations, or their like, reported while it has waited.
    heat: u64,
}

#[derive(Default)]
pub struct Registry {
    records: FxHashMap<(u32, Option<Bci>), Record>,
    queue: Vec<Waiting>,
    /// By the address of the assumption's receiver class.
    dependents: FxHashMap<u32, Vec<(Assumption, &'static Compiled)>>,
    /// What this process has compiled and not discarded, and so may have frames.
    pub installed: Vec<&'static Compiled>,
    /// Whether a tool has changed the program since the worker took its job.
    pub is_job_stale: bool,
}

impl Registry {
    fn record(&mut self, task: Task) -> &mut Record {
        self.records.entry(task.key()).or_default()
    }

    pub fn code(&self, task: Task) -> Option<&'static Compiled> {
        let installed = || task.remembered().filter(|&(remembered, unit)| remembered.status(unit) == Status::Installed);
        self.own_code(task).or_else(|| installed().map(|(remembered, unit)| remembered.compiled(unit)))
    }

    /// The code that this process has compiled for the task.
    pub fn own_code(&self, task: Task) -> Option<&'static Compiled> {
        self.records.get(&task.key())?.code
    }

    /// Whether the task has been promoted, and how often its remembered code has been called.
    pub fn heat(&self, task: Task) -> (bool, u32) {
        let installed = task.remembered().filter(|&(remembered, unit)| remembered.status(unit) == Status::Installed);
        let calls = installed.map_or(0, |(remembered, unit)| {
            let promotion = recall::promotion(remembered.index.units[unit as usize].is_thorough);
            promotion.saturating_add_signed(-task.method.interpreter.countdown.load(Relaxed))
        });
        (self.records.get(&task.key()).is_some_and(|record| record.promoted), calls)
    }

    /// The loops that have been reported.
    pub fn loops(&self) -> Vec<Task> {
        let loops = self.records.keys().filter(|key| key.1.is_some());
        // SAFETY: a key holds the address of a method that has not been unloaded.
        loops.map(|&(method, osr)| Task { method: unsafe { Method::at(method) }, osr }).collect()
    }

    pub fn hoisting_failed(&self, task: Task) -> bool {
        self.records.get(&task.key()).is_some_and(|record| record.hoisting_failed)
    }

    /// Queues `task`, or makes it more urgent. What runs less than once a second is left as it is: a service would
    /// otherwise go on compiling for weeks, to no gain.
    fn request(&mut self, task: Task, heat: u64) {
        let index = self.queue.len();
        let is_hopeless = self.record(Task { osr: None, ..task }).abandoned >= HOPELESS_FAILURES;
        let now = vm().started.elapsed().as_secs() as u32;
        let seconds = now - std::mem::replace(&mut self.record(task).reported, now);
        match self.record(task).progress {
            Progress::Idle if u64::from(seconds) > heat && !Thresholds::current().waits => {}
            Progress::Idle if is_hopeless => self.record(task).progress = Progress::Abandoned,
            Progress::Idle => {
                self.record(task).progress = Progress::Queued(index);
                self.queue.push(Waiting { task, since: Instant::now(), heat });
                jit().timeline.iter().filter(|_| task.osr.is_some()).for_each(|timeline| timeline.add(task.need()));
                worker::wake();
            }
            Progress::Queued(index) => self.queue[index].heat += heat,
            Progress::Compiling | Progress::Abandoned => {}
        }
    }

    /// Takes the task that is losing time fastest.
    pub fn next_job(&mut self) -> Option<Job> {
        let now = Instant::now();
        let rate = |waiting: &Waiting| waiting.heat as f32 / ((now - waiting.since).as_secs_f32() + 0.05);
        let (index, _) = self.queue.iter().map(rate).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let task = self.queue.swap_remove(index).task;
        self.is_job_stale = false;
        if let Some(moved) = self.queue.get(index) {
            self.record(moved.task).progress = Progress::Queued(index);
        }
        let record = self.record(task);
        (record.progress, record.attempts) = (Progress::Compiling, record.attempts + 1);
        let was_thorough = task.remembered().is_some_and(|(it, unit)| it.index.units[unit as usize].is_thorough);
        let thorough = record.promoted || task.osr.is_some() || was_thorough;
        if let Some(timeline) = jit().timeline.as_ref().filter(|_| !was_thorough) {
            timeline.add_news(COMPILATION_NEWS);
        }
        Some(Job {
            task,
            prune: record.attempts <= PRUNED_ATTEMPTS,
            thorough,
            counts: !thorough,
            is_retry: record.has_failed,
        })
    }

    /// Ends a job, and puts its code to use if its assumptions still hold.
    pub fn finish(&mut self, task: Task, result: Option<(&'static Compiled, Vec<Assumption>)>) {
        let is_moot = self.is_job_stale
            || !siphon_interpreter::may_compile(task.method)
            || task.osr.is_none() && task.method.is_superseded();
        self.record(task).progress = if result.is_some() || is_moot { Progress::Idle } else { Progress::Abandoned };
        let whole = self.record(Task { osr: None, ..task });
        whole.abandoned = whole.abandoned.saturating_add((result.is_none() && !is_moot).into());
        let result = result.filter(|_| !is_moot);
        let Some((compiled, assumptions)) = result.filter(|(_, all)| all.iter().all(|assumption| assumption.holds()))
        else {
            return;
        };
        crate::journal::installed(compiled, &assumptions);
        for assumption in assumptions {
            self.dependents.entry(assumption.receiver.address()).or_default().push((assumption, compiled));
        }
        self.retire(task);
        self.record(task).code = Some(compiled);
        self.installed.push(compiled);
        if task.osr.is_none() {
            count_down(task.method, Thresholds::current().promotion);
            set_entry(task.method, Some(compiled.range.start));
        }
    }

    /// Gives up the task's remembered code, and says whether that was in use.
    fn retire(&mut self, task: Task) -> bool {
        let installed = task.remembered().filter(|&(remembered, unit)| remembered.status(unit) == Status::Installed);
        installed.map(|(remembered, unit)| remembered.set_status(unit, Status::Retired)).is_some()
    }

    /// Stops anything new from entering the code.
    pub fn withdraw(&mut self, compiled: &'static Compiled) {
        let task = compiled.task;
        let was_in_use = match compiled.unit {
            Some(_) => self.retire(task),
            None => self.record(task).code.take_if(|code| std::ptr::eq(*code, compiled)).is_some(),
        };
        if was_in_use && task.osr.is_none() {
            count_down(task.method, Thresholds::current().invocations / 2);
            set_entry(task.method, None);
        }
    }

    /// Also forgets the discarded code, which includes all that needed those classes.
    pub fn forget_dead_classes(&mut self) {
        self.installed.retain(|code| !code.is_discarded());
        // SAFETY: a key holds a method's address, and dead classes can still be read.
        self.records.retain(|&(method, _), _| !unsafe { Method::at(method) }.class().arena().is_dead());
        self.queue.retain(|waiting| !waiting.task.method.class().arena().is_dead());
        for index in 0..self.queue.len() {
            self.record(self.queue[index].task).progress = Progress::Queued(index);
        }
        self.dependents.retain(|_, dependents| {
            dependents
                .retain(|(assumption, code)| !code.is_discarded() && !assumption.target.class().arena().is_dead());
            !dependents.is_empty()
        });
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Code stays listed until it is discarded, so that a thread linking another class meanwhile also waits for that.
    pub fn contradicted_by(&mut self, class: &'static Class) -> Vec<&'static Compiled> {
        let mut contradicted = jit().remembered.as_ref().map(|it| it.contradicted_by(class)).unwrap_or_default();
        for ancestor in class.ancestry() {
            if let Some(dependents) = self.dependents.get_mut(&ancestor.address()) {
                dependents.retain(|(_, compiled)| !compiled.is_discarded());
                contradicted.extend(dependents.iter().filter(|entry| !entry.0.holds()).map(|entry| entry.1));
            }
        }
        contradicted
    }
}

/// Method tables hold originals, so compiled callers find a later version's code in its original's entry.
fn set_entry(method: &'static Method, code: Option<usize>) {
    set_compiled_entry(method, code);
    if method.original() != method {
        method.original().header().entry.store(code.unwrap_or_else(siphon_interpreter::adapter_address), Release);
    }
}

/// Releases the registry, after waiting for `task` if the options say so.
fn settle(cx: &mut Cx, registry: MutexGuard<'_, Registry>, task: Task) {
    drop(registry);
    if Thresholds::current().waits {
        let is_pending = |registry: &mut Registry| {
            matches!(registry.record(task).progress, Progress::Queued(_) | Progress::Compiling)
        };
        cx.blocked(|| jit().finished.wait_while(&mut jit().registry.lock(), is_pending));
    }
}

/// Has the method reported after `more` invocations, without losing those counted so far.
fn count_down(method: &Method, more: u32) {
    let unspent = method.interpreter.countdown.swap(more as i32, Relaxed);
    let add = |total: u64| total.saturating_add_signed(i64::from(more) - i64::from(unspent));
    method.details().invocations.update(Relaxed, Relaxed, add);
}

/// Notes that quickly compiled code has counted down.
pub fn still_hot(method: &'static Method) {
    let (task, period) = (Task { method: method.current(), osr: None }, Thresholds::current().promotion);
    count_down(method, period);
    let mut registry = jit().registry.lock();
    let record = registry.record(task);
    if !std::mem::replace(&mut record.promoted, true) {
        record.attempts = 0;
    }
    registry.request(task, u64::from(period) / COMPILED_PER_INTERPRETED);
}

pub fn hot_method(cx: &mut Cx, method: &'static Method, invocations: u64) -> u32 {
    if method.is_superseded() {
        return u32::MAX;
    }
    let threshold = Thresholds::current().invocations;
    let task = Task { method, osr: None };
    let wait = match recall::install(cx, task) {
        Outcome::Installed => return method.interpreter.countdown.load(Relaxed) as u32,
        Outcome::Later => invocations.min(u32::MAX.into()) as u32,
        Outcome::Never => u32::MAX,
    };
    if invocations < threshold.into() {
        return wait.min(threshold - invocations as u32);
    }
    let (period, mut registry) = (threshold / 2, jit().registry.lock());
    match (registry.code(task), registry.record(task).progress) {
        (_, Progress::Abandoned) => return u32::MAX,
        (Some(_), _) => return Thresholds::current().promotion,
        _ => registry.request(task, period.into()),
    }
    settle(cx, registry, task);
    if jit().registry.lock().code(task).is_some() { Thresholds::current().promotion } else { period }
}

pub fn hot_loop(cx: &mut Cx, method: &'static Method, bci: Bci, iterations: u64) -> HotLoop {
    let period = Thresholds::current().iterations;
    if cx.thread().interprets_only.load(Relaxed) {
        return HotLoop::Wait(period);
    }
    let (whole, part) = (Task { method, osr: None }, Task { method, osr: Some(bci) });
    let wait = match recall::install(cx, part) {
        Outcome::Installed => {
            jit().timeline.iter().for_each(|timeline| timeline.add(part.need()));
            jit().registry.lock().record(part);
            u32::MAX
        }
        Outcome::Later => iterations.min(u32::MAX.into()) as u32,
        Outcome::Never => u32::MAX,
    };
    if let Some((remembered, unit)) = part.remembered().filter(|&(it, unit)| it.status(unit) == Status::Installed) {
        remembered.open_barriers(cx, unit);
        return HotLoop::Enter(remembered.index.units[unit as usize].start.to_native() as usize);
    }
    if iterations < period.into() {
        return HotLoop::Wait(wait.min(period - iterations as u32));
    }
    let invocations = Profile::of(method).map_or(0, |profile| profile.invocations());
    let heat = u64::from(period) / ITERATIONS_PER_INVOCATION;
    let mut registry = jit().registry.lock();
    if std::mem::take(&mut registry.record(part).has_stale_profile) {
        // Compiled at once, the new path would have run once and pass for cold.
        return HotLoop::Wait(period / 2);
    }
    if invocations > 1 && registry.code(whole).is_none() && !method.is_superseded() {
        // Its invocations will never add up to what its loops already have.
        registry.record(whole).promoted |= iterations > 100 * invocations;
        registry.request(whole, heat);
    }
    if registry.code(part).is_none() {
        // Replacing a frame pays only if one invocation stays in the loop for long.
        let earlier = std::mem::replace(&mut registry.record(part).invocations, invocations);
        if earlier == invocations || Thresholds::current().waits {
            registry.request(part, heat);
        }
        settle(cx, registry, part);
        registry = jit().registry.lock();
    }
    let code = registry.code(part).filter(|_| !cx.thread().interprets_only.load(Relaxed));
    code.map_or(HotLoop::Wait(period), |code| HotLoop::Enter(code.range.start))
}

/// Notes that a guard has failed. The interpreter is about to add the surprise to the profile.
pub fn trapped(cx: &mut Cx, stopped: Stopped, mut reason: Reason) {
    crate::journal::trapped(stopped, reason);
    let (compiled, task) = (stopped.compiled, stopped.compiled.task);
    // Discarding some code as well makes its older frames deoptimise when they are returned to.
    if reason == Reason::Stress
        && Counter::StressDeoptimizations.get().is_multiple_of(STRESS_DISCARD_PERIOD)
        && jit().registry.lock().record(task).attempts < 3
    {
        return installation::discard(cx, &[compiled]);
    }
    let Some((method, entry)) = stopped.activations().next() else { return };
    if let (Some(remembered), Some(unit), Reason::Unlinked) = (&jit().remembered, compiled.unit, reason) {
        remembered.open_barriers(cx, unit);
        if compiled.waits.fetch_add(1, Relaxed) > PATIENCE_WITH_LINKS {
            reason = Reason::Unexpected;
        }
    }
    let mut registry = jit().registry.lock();
    match reason {
        Reason::Unlinked | Reason::Stress => return,
        Reason::Hoisted => registry.record(Task { method, osr: Some(entry.bci.into()) }).hoisting_failed = true,
        Reason::Unexpected => {}
    }
    let is_in_use = registry.code(task).is_some_and(|code| std::ptr::eq(code, compiled));
    let (record, traps) = (registry.record(task), compiled.traps.fetch_add(1, Relaxed).saturating_add(1));
    if let Some(timeline) = jit().timeline.as_ref().filter(|_| traps == 1 && compiled.unit.is_some()) {
        worker::report(task, format_args!("is surprised at or after {}", Task { method, osr: Some(entry.bci.into()) }));
        timeline.add_news(FAILURE_NEWS);
    }
    let patience = if task.osr.is_some() { 1 } else { Thresholds::current().traps };
    let limit =
        patience << record.attempts.saturating_sub(if task.osr.is_some() { PRUNED_ATTEMPTS } else { 2 }).min(20);
    if traps < limit || !is_in_use {
        return;
    }
    (record.has_failed, record.has_stale_profile) = (true, task.osr.is_some());
    if traps == limit {
        worker::report(
            task,
            format_args!("fails a guard at or after {}", Task { method, osr: Some(entry.bci.into()) }),
        );
    }
    // A loop would come straight back to the same guard. And a thread that waits must first complete the profile.
    if task.osr.is_some() || Thresholds::current().waits {
        registry.withdraw(compiled);
    } else {
        registry.request(task, TRAP_WEIGHT);
    }
}
