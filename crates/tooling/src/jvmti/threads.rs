//! Functions for threads.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;

use siphon_interpreter::{suspended_activations, suspended_locks};
use siphon_jni::{Env, JObject, c_function_of};
use siphon_runtime::jdk::{THREAD, THREAD_DAEMON, THREAD_NAME, THREAD_PRIORITY, THREAD_STATUS, THROWABLE};
use siphon_runtime::thread::{NATIVE_STACK_RESERVE, ThreadStatus, World, attribute_locks, monitor_awaited_unmounted};
use siphon_runtime::{AgentEvent, Cx, Handle, KnownClass, KnownField, KnownMethod, Raw, Reference, Thread, vm};

use super::arguments::{Ref, answer_list, local, locals, new_text};
use super::environment::{Environment, can};
use super::events::send;
use super::status::{Error, Out, Status, answer, paused, with_cx, with_scope};
use super::suspension::{is_suspended, require_still};
use super::unobserved::unobserved;
use crate::diagnosis::ID;

static INTERRUPTED: KnownField<bool> = KnownField::new(&THREAD, "interrupted");
static CONTEXT_LOADER: KnownField<Reference> = KnownField::new(&THREAD, "contextClassLoader");
static GET_GROUP: KnownMethod = KnownMethod::named(&THREAD, "getThreadGroup");
static INTERRUPT: KnownMethod = KnownMethod::new(&THREAD, "interrupt", "()V");
static VIRTUAL_THREAD: KnownClass = KnownClass::new("java/lang/VirtualThread");
static VIRTUAL_STATE: KnownField<i32> = KnownField::new(&VIRTUAL_THREAD, "state");
static CARRIER: KnownField<Reference> = KnownField::new(&VIRTUAL_THREAD, "carrierThread");
pub static CONTINUATION: KnownField<Reference> = KnownField::new(&VIRTUAL_THREAD, "cont");

const ALIVE: i32 = 1;
const NORM_PRIORITY: i32 = 5;

/// Names a thread in a table, since its object moves and a virtual thread has no record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadId {
    pub number: i64,
    pub is_virtual: bool,
}

impl ThreadId {
    pub fn of(thread: Raw) -> ThreadId {
        ThreadId { number: thread.get(&ID), is_virtual: is_virtual(thread) }
    }

    pub fn current(cx: &Cx) -> Option<ThreadId> {
        cx.current_thread().map(ThreadId::of)
    }
}

fn is_virtual(thread: Raw) -> bool {
    thread.class().name() == "java/lang/VirtualThread" && VIRTUAL_THREAD.is_supertype_of(thread.class())
}

/// The record of the platform thread that runs `thread` now.
pub fn record_of(thread: Raw) -> Option<&'static Thread> {
    if is_virtual(thread) { thread.reference(&CARRIER).and_then(Thread::of) } else { Thread::of(thread) }
}

fn status_of(thread: Raw) -> i32 {
    const NEW: i32 = 0;
    const PARKED: i32 = 4;
    const TIMED_PARKED: i32 = 7;
    const BLOCKED: i32 = 13;
    const WAIT: i32 = 16;
    const TIMED_WAIT: i32 = 18;
    const TERMINATED: i32 = 99;
    /// The library sets this while it takes a stack trace.
    const HELD: i32 = 1 << 8;
    if !is_virtual(thread) {
        return THREAD_STATUS.get(thread).unwrap_or(0);
    }
    (match (thread.get(&VIRTUAL_STATE) & !HELD, thread.reference(&CARRIER)) {
        (NEW, _) => return 0,
        (TERMINATED, _) => ThreadStatus::Terminated,
        (_, Some(carrier)) => return status_of(carrier),
        (PARKED, _) => ThreadStatus::Parked,
        (TIMED_PARKED, _) => ThreadStatus::ParkedTimed,
        (BLOCKED, _) => ThreadStatus::Blocked,
        (WAIT, _) => ThreadStatus::Waiting,
        (TIMED_WAIT, _) => ThreadStatus::WaitingTimed,
        _ => ThreadStatus::Runnable,
    }) as i32
}

pub fn is_runnable(thread: Raw) -> bool {
    status_of(thread) == ThreadStatus::Runnable as i32
}

pub fn alive(thread: Raw) -> Result<Raw, Error> {
    if status_of(thread) & ALIVE != 0 { Ok(thread) } else { Err(Error::THREAD_NOT_ALIVE) }
}

pub fn state_of(thread: Raw) -> i32 {
    const IS_SUSPENDED: i32 = 0x10_0000;
    const IS_INTERRUPTED: i32 = 0x20_0000;
    let flags = [(IS_SUSPENDED, is_suspended(ThreadId::of(thread))), (IS_INTERRUPTED, thread.get(&INTERRUPTED))];
    let flags: i32 = flags.iter().filter(|flag| flag.1 && alive(thread).is_ok()).map(|flag| flag.0).sum();
    status_of(thread) | flags
}

/// The record of a thread that may be running native code, as the caller is not.
fn may_be_in_native(cx: &Cx, thread: Raw) -> Option<&'static Thread> {
    record_of(thread).filter(|&record| !std::ptr::eq(record, cx.thread()) && record.is_safe() && is_runnable(thread))
}

/// The flag of a thread that runs a native method's C, or only C. Telling that takes a pause.
pub fn native_flag(cx: &Cx, world: &World, thread: Raw) -> i32 {
    const IN_NATIVE: i32 = 0x40_0000;
    let runs_c = |record| {
        let youngest = world.frames(record).activations().next().map(|it| it.method);
        world.current_thread(record) == Some(thread)
            && youngest.is_none_or(|method| method.is_native() && c_function_of(method).is_some())
    };
    if may_be_in_native(cx, thread).is_some_and(runs_c) { IN_NATIVE } else { 0 }
}

pub extern "C" fn state(_: &Environment, thread: Ref, state: Out<i32>) -> Status {
    with_cx(|cx| match may_be_in_native(cx, thread.thread(cx)?) {
        Some(_) => paused(cx, |cx, world| {
            let thread = thread.thread(cx)?;
            answer(state, state_of(thread) | native_flag(cx, world, thread))
        }),
        None => answer(state, state_of(thread.thread(cx)?)),
    })
}

/// Whether the current thread has been interrupted, as its carrier then has too.
pub fn is_interrupted(cx: &Cx) -> bool {
    cx.carrier_thread().is_some_and(|thread| thread.get(&INTERRUPTED))
}

pub fn clear_interrupt(cx: &Cx) {
    [cx.current_thread(), cx.carrier_thread()].into_iter().flatten().for_each(|thread| thread.set(&INTERRUPTED, false));
}

pub extern "C" fn current(_: &Environment, thread: Out<JObject>) -> Status {
    with_cx(|cx| answer(thread, local(cx, cx.current_thread())))
}

pub fn platform_threads_in<'a>(world: &'a World) -> impl Iterator<Item = Raw<'a>> {
    let objects = world.threads().iter().filter_map(|thread| world.carrier_thread(thread));
    // A thread that is attaching has no name until its constructor has run.
    objects.filter(|&it| alive(it).is_ok() && it.reference(&THREAD_NAME).is_some())
}

pub fn platform_threads<'s>(cx: &mut Cx<'s>) -> Vec<Handle<'s>> {
    paused(cx, |cx, world| platform_threads_in(world).map(|it| cx.root(it)).collect())
}

pub extern "C" fn all(_: &Environment, count: Out<i32>, threads: Out<*mut JObject>) -> Status {
    with_cx(|cx| answer_list(count, threads, locals(cx, |cx| Ok(platform_threads(cx)))?))
}

pub extern "C" fn storage(environment: &Environment, thread: Ref, value: Out<usize>) -> Status {
    let thread = with_cx(|cx| alive(thread.thread(cx)?).map(ThreadId::of))?;
    answer(value, environment.state.lock().thread_storage.get(&thread).copied().unwrap_or(0))
}

pub extern "C" fn set_storage(environment: &Environment, thread: Ref, value: usize) -> Status {
    let thread = with_cx(|cx| alive(thread.thread(cx)?).map(ThreadId::of))?;
    let storage = &mut environment.state.lock().thread_storage;
    _ = if value == 0 { storage.remove(&thread) } else { storage.insert(thread, value) };
    Ok(())
}

pub fn group_of<'s>(cx: &mut Cx<'s>, thread: Handle) -> Result<Option<Handle<'s>>, Error> {
    unobserved(cx, |cx| cx.call(&GET_GROUP, &[thread.into()])).map(|group| group.reference())
}

pub fn name_in(object: Raw, field: &KnownField<Reference>) -> Result<*mut u8, Error> {
    new_text(&object.reference(field).map(Raw::to_modified_utf8).unwrap_or_default())
}

/// A `jvmtiThreadInfo`.
#[repr(C)]
pub struct ThreadInfo {
    name: *mut u8,
    priority: i32,
    is_daemon: bool,
    group: JObject,
    context_loader: JObject,
}

pub extern "C" fn info(_: &Environment, thread: Ref, info: Out<ThreadInfo>) -> Status {
    with_cx(|cx| {
        let group = locals(cx, |cx| Ok(Vec::from_iter(group_of(cx, cx.root(thread.thread(cx)?))?)))?;
        let (group, thread) = (group.first().copied().unwrap_or(JObject::NULL), thread.thread(cx)?);
        let described = ThreadInfo {
            name: name_in(thread, &THREAD_NAME)?,
            priority: THREAD_PRIORITY.get(thread).unwrap_or(NORM_PRIORITY),
            is_daemon: THREAD_DAEMON.get(thread).unwrap_or(true),
            group,
            context_loader: local(cx, thread.reference(&CONTEXT_LOADER)),
        };
        answer(info, described)
    })
}

pub extern "C" fn stop(environment: &Environment, thread: Ref, exception: Ref) -> Status {
    environment.require(can::SIGNAL_THREAD)?;
    with_scope(|cx| {
        let mut thread = alive(thread.thread(cx)?)?;
        let exception = exception.instance(cx, &THROWABLE, Error::INVALID_OBJECT)?;
        if is_virtual(thread) {
            require_still(cx, ThreadId::of(thread))?;
            thread = thread.reference(&CARRIER).ok_or(Error::OPAQUE_FRAME)?;
        }
        let (thread, exception) = (cx.root(thread), cx.root(exception));
        cx.stop_thread(thread, exception);
        Ok(())
    })
}

pub extern "C" fn interrupt(environment: &Environment, thread: Ref) -> Status {
    environment.require(can::SIGNAL_THREAD)?;
    with_scope(|cx| {
        let thread = cx.root(alive(thread.thread(cx)?)?);
        unobserved(cx, |cx| cx.call(&INTERRUPT, &[thread.into()])).map(drop)
    })
}

/// Asks about the monitors of a thread.
fn monitors<R>(thread: Ref, question: impl FnOnce(&Cx, &World, Raw) -> R) -> Result<R, Error> {
    with_cx(|cx| paused(cx, |cx, world| Ok(question(cx, world, alive(thread.thread(cx)?)?))))
}

/// The object whose monitor the thread is entering or waiting on.
fn awaited<'a>(world: &'a World, thread: Raw<'a>) -> Option<Raw<'a>> {
    match record_of(thread) {
        Some(record) => world.monitor_awaited(record),
        None if is_virtual(thread) && vm().jdk.monitors_release_carriers() => monitor_awaited_unmounted(thread),
        None => None,
    }
}

/// A `jvmtiMonitorStackDepthInfo`.
#[repr(C)]
pub struct Owned(JObject, i32);

fn owned(cx: &Cx, world: &World, thread: Raw) -> Vec<Owned> {
    let mut held = match record_of(thread) {
        Some(record) => world.held_monitors(record),
        None => {
            let continuation = is_virtual(thread).then(|| thread.reference(&CONTINUATION)).flatten();
            // SAFETY: the entries stay current during the pause.
            let locks = |it| unsafe { attribute_locks(&suspended_activations(it), suspended_locks(it)) };
            continuation.map(locks).unwrap_or_default()
        }
    };
    held.retain(|entry| Some(entry.0) != awaited(world, thread));
    let firsts = held.iter().enumerate().filter(|&(at, entry)| held[..at].iter().all(|other| other.0 != entry.0));
    firsts.map(|(_, &(object, depth))| Owned(local(cx, Some(object)), depth.map_or(-1, |it| it as i32))).collect()
}

pub extern "C" fn owned_monitors(agent: &Environment, thread: Ref, count: Out<i32>, all: Out<*mut JObject>) -> Status {
    agent.require(can::GET_OWNED_MONITORS)?;
    answer_list(count, all, monitors(thread, owned)?.into_iter().map(|owned| owned.0).collect())
}

pub extern "C" fn owned_monitor_depths(agent: &Environment, of: Ref, count: Out<i32>, all: Out<*mut Owned>) -> Status {
    agent.require(can::GET_MONITOR_DEPTHS)?;
    answer_list(count, all, monitors(of, owned)?)
}

pub extern "C" fn contended_monitor(environment: &Environment, thread: Ref, monitor: Out<JObject>) -> Status {
    environment.require(can::GET_CONTENDED_MONITOR)?;
    // Since JDK 23, a thread that has yet to be notified does not contend.
    let contends = |thread: Raw| vm().jdk.version < 23 || status_of(thread) == ThreadStatus::Blocked as i32;
    answer(
        monitor,
        monitors(thread, |cx, world, thread| local(cx, awaited(world, thread).filter(|_| contends(thread))))?,
    )
}

pub extern "C" fn run_agent(
    environment: &'static Environment,
    thread: Ref,
    body: Option<extern "C" fn(&Environment, Env, usize)>,
    argument: usize,
    priority: i32,
) -> Status {
    let body = body.ok_or(Error::NULL_POINTER)?;
    (1..=10).contains(&priority).then_some(()).ok_or(Error::INVALID_PRIORITY)?;
    with_scope(|cx| {
        let object = Some(thread.thread(cx)?).filter(|&it| !is_virtual(it)).ok_or(Error::UNSUPPORTED_OPERATION)?;
        (status_of(object) == 0).then_some(()).ok_or(Error::INVALID_THREAD)?;
        THREAD_DAEMON.set(object, true);
        THREAD_PRIORITY.set(object, priority);
        let root = cx.new_root(Some(cx.root(object)));
        let (started, await_start) = mpsc::sync_channel(1);
        let run = move || {
            let Ok(thread) = Thread::attach() else { return };
            thread.is_agent.store(true, Relaxed);
            thread.enter(|cx| {
                cx.adopt_thread_object(cx.load_handle(root).expect("the starter holds the root"), true);
                _ = started.send(());
                cx.tell_agents(AgentEvent::ThreadStarted);
                send(cx, [], |env, []| body(environment, env, argument));
            });
            thread.detach();
        };
        let builder = std::thread::Builder::new().stack_size(vm().options.stack_bytes + NATIVE_STACK_RESERVE);
        let has_started = cx.blocked(|| builder.name("agent".into()).spawn(run).is_ok() && await_start.recv().is_ok());
        vm().heap.free_root(root);
        if has_started { Ok(()) } else { Err(Error::OUT_OF_MEMORY) }
    })
}
