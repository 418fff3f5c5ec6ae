//! Suspending threads. A suspended thread waits before its next instruction, or as it leaves a callback or a native
//! method. So its frames stay as a debugger has seen them.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;
use siphon_runtime::thread::World;
use siphon_runtime::{Cx, Raw};

use super::arguments::{List, Ref, Room};
use super::environment::{Environment, can};
use super::following::review_threads;
use super::status::{Error, Status, paused, with_cx};
use super::threads::{ThreadId, alive, is_runnable};

/// A thread that does not come to rest in this time is taken to be waiting in the VM, as for a class's initialisation.
const PATIENCE: Duration = Duration::from_millis(250);
const GLANCE_INTERVAL: Duration = Duration::from_micros(50);

#[derive(Default)]
struct Suspended {
    /// Whether virtual threads are suspended as a rule, even those that have yet to start.
    all_virtual: bool,
    /// The platform threads that are suspended, and the virtual ones that break the rule.
    exceptions: FxHashSet<ThreadId>,
}

static SUSPENDED: LazyLock<Mutex<Suspended>> = LazyLock::new(Mutex::default);
static RESUMED: Condvar = Condvar::new();
/// The threads that are in [`at_rest`], once for each call.
static RESTING: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

impl Suspended {
    fn contains(&self, thread: ThreadId) -> bool {
        self.exceptions.contains(&thread) != (thread.is_virtual && self.all_virtual)
    }

    fn set(&mut self, thread: ThreadId, is_suspended: bool) {
        if self.contains(thread) != is_suspended && !self.exceptions.remove(&thread) {
            self.exceptions.insert(thread);
        }
    }

    fn change(&mut self, thread: Raw, is_suspended: bool) -> Status {
        let thread = ThreadId::of(alive(thread)?);
        match (self.contains(thread), is_suspended) {
            (true, true) => return Err(Error::THREAD_SUSPENDED),
            (false, false) => return Err(Error::THREAD_NOT_SUSPENDED),
            _ => self.set(thread, is_suspended),
        }
        Ok(())
    }
}

pub fn is_suspended(thread: ThreadId) -> bool {
    SUSPENDED.lock().contains(thread)
}

/// The thread must be suspended or be the caller.
pub fn require_still(cx: &Cx, thread: ThreadId) -> Status {
    if is_suspended(thread) || ThreadId::current(cx) == Some(thread) {
        Ok(())
    } else {
        Err(Error::THREAD_NOT_SUSPENDED)
    }
}

pub fn holds_any_virtual_thread() -> bool {
    let suspended = SUSPENDED.lock();
    suspended.all_virtual || suspended.exceptions.iter().any(|thread| thread.is_virtual)
}

/// The caller must be safe.
pub fn wait_until_resumed(thread: ThreadId) {
    RESUMED.wait_while(&mut SUSPENDED.lock(), |suspended| suspended.contains(thread));
}

/// Runs `body`, which leaves the thread's frames as they are, and returns when the thread is not suspended.
pub fn at_rest<R>(cx: &mut Cx, body: impl FnOnce(&mut Cx) -> R) -> R {
    let Some(thread) = ThreadId::current(cx) else { return body(cx) };
    RESTING.lock().push(thread);
    let result = body(cx);
    // A pause may suspend it again between its waking and its running.
    while is_suspended(thread) {
        cx.blocked(|| wait_until_resumed(thread));
    }
    let resting = &mut *RESTING.lock();
    resting.iter().position(|&other| other == thread).map(|index| resting.swap_remove(index));
    result
}

/// Returns when the current thread is not suspended.
pub fn heed(cx: &mut Cx) {
    at_rest(cx, |_| ());
}

/// Whether a suspended thread may yet push or pop a frame in the course of its instruction.
fn is_any_unsettled(cx: &Cx, world: &World) -> bool {
    world.threads().iter().filter(|thread| !std::ptr::eq(**thread, cx.thread())).any(|thread| {
        let Some(object) = world.current_thread(thread) else { return false };
        let (id, youngest) = (ThreadId::of(object), world.frames(thread).activations().next());
        is_suspended(id)
            && is_runnable(object)
            && youngest.is_some_and(|youngest| !youngest.method.is_native())
            && !RESTING.lock().contains(&id)
    })
}

/// Makes a change, and returns once every thread is bound to heed it, the current one included.
fn apply<R>(
    environment: &Environment,
    change: impl FnOnce(&Cx, &mut Suspended) -> Result<R, Error>,
) -> Result<R, Error> {
    environment.require(can::SUSPEND)?;
    with_cx(|cx| {
        let (result, mut is_unsettled) = paused(cx, |cx, world| {
            let result = change(cx, &mut SUSPENDED.lock());
            review_threads(world);
            (result, is_any_unsettled(cx, world))
        });
        RESUMED.notify_all();
        let start = Instant::now();
        while is_unsettled && start.elapsed() < PATIENCE {
            cx.blocked(|| std::thread::sleep(GLANCE_INTERVAL.max(start.elapsed() / 4)));
            is_unsettled = paused(cx, is_any_unsettled);
        }
        heed(cx);
        result
    })
}

pub extern "C" fn suspend(environment: &Environment, thread: Ref) -> Status {
    apply(environment, |cx, suspended| suspended.change(thread.thread(cx)?, true))
}

pub extern "C" fn resume(environment: &Environment, thread: Ref) -> Status {
    apply(environment, |cx, suspended| suspended.change(thread.thread(cx)?, false))
}

pub extern "C" fn change_list<const SUSPENDS: bool>(
    environment: &Environment,
    count: i32,
    threads: List<Ref>,
    results: Room<Status>,
) -> Status {
    apply(environment, |cx, suspended| {
        results.fill(threads.items(count)?.iter().map(|thread| suspended.change(thread.thread(cx)?, SUSPENDS)))
    })
}

pub extern "C" fn change_virtual<const SUSPENDS: bool>(agent: &Environment, count: i32, spared: List<Ref>) -> Status {
    agent.require(can::SUPPORT_VIRTUAL_THREADS)?;
    apply(agent, |cx, suspended| {
        let note = |thread: &Ref| {
            let thread = Some(ThreadId::of(thread.thread(cx)?)).filter(|it| it.is_virtual);
            thread.map(|thread| (thread, suspended.contains(thread))).ok_or(Error::INVALID_THREAD)
        };
        let spared = if count == 0 { &[] } else { spared.items(count)? };
        let spared = spared.iter().map(note).collect::<Result<Vec<_>, _>>()?;
        suspended.exceptions.retain(|thread| !thread.is_virtual);
        suspended.all_virtual = SUSPENDS;
        spared.into_iter().for_each(|(thread, was_suspended)| suspended.set(thread, was_suspended));
        Ok(())
    })
}
