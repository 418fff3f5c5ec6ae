//! `java.lang.Thread`, apart from its stack traces.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use siphon_jni::native;
use siphon_runtime::exceptions::ILLEGAL_THREAD_STATE;
use siphon_runtime::jdk::THREAD;
use siphon_runtime::{AgentEvent, Cx, Handle, Raw, Thread, Thrown};

use crate::object::checked_timeout;

#[native(static "java/lang/Thread.currentThread", export_with_class = "JVM_CurrentThread")]
fn current_thread<'s>(cx: &mut Cx<'s>) -> Option<Handle<'s>> {
    cx.root_nullable(cx.current_thread())
}

#[native(static "java/lang/Thread.currentCarrierThread", export_with_class = "JVM_CurrentCarrierThread")]
fn current_carrier_thread<'s>(cx: &mut Cx<'s>) -> Option<Handle<'s>> {
    cx.root_nullable(cx.carrier_thread())
}

#[native(leaf "java/lang/Thread.setCurrentThread", export = "JVM_SetCurrentThread")]
fn set_current_thread(cx: &Cx, _carrier: Handle, thread: Option<Handle>) {
    cx.thread().header().current_thread.set(Raw::address_of(cx.get_nullable(thread)));
}

#[native("java/lang/Thread.start0", export = "JVM_StartThread")]
fn start(cx: &mut Cx, thread: Handle) -> Result<(), Thrown> {
    if Thread::of(cx.get(thread)).is_some() {
        return Err(cx.throw_without_message(&ILLEGAL_THREAD_STATE));
    }
    cx.start_thread(thread)
}

/// Early updates of JDK 17 ask the VM.
#[native("java/lang/Thread.isAlive", export = "JVM_IsThreadAlive")]
fn is_alive(cx: &mut Cx, thread: Handle) -> bool {
    Thread::of(cx.get(thread)).is_some()
}

#[native(static "java/lang/Thread.yield", "java/lang/Thread.yield0", export_with_class = "JVM_Yield")]
fn yield_now(cx: &mut Cx) {
    cx.blocked(std::thread::yield_now);
}

#[native(static "java/lang/Thread.sleep", export_with_class = "JVM_Sleep")]
fn sleep(cx: &mut Cx, milliseconds: i64) -> Result<(), Thrown> {
    let duration = Duration::from_millis(checked_timeout(cx, milliseconds)?);
    cx.sleep(duration)
}

#[native(static "java/lang/Thread.sleep0", "java/lang/Thread.sleepNanos0", export_with_class = "JVM_SleepNanos")]
fn sleep_nanos(cx: &mut Cx, nanoseconds: i64) -> Result<(), Thrown> {
    let duration = Duration::from_nanos(checked_timeout(cx, nanoseconds)?);
    cx.sleep(duration)
}

#[native("java/lang/Thread.interrupt0", export = "JVM_Interrupt")]
fn interrupt(cx: &mut Cx, thread: Handle) {
    if let Some(thread) = Thread::of(cx.get(thread)) {
        thread.interrupt();
        cx.tell_agents(AgentEvent::Interrupted(thread));
    }
}

/// Only Windows has an interrupt event.
#[native(static "java/lang/Thread.clearInterruptEvent")]
fn clear_interrupt_event(_: &mut Cx) {}

#[native(static "java/lang/Thread.holdsLock", export_with_class = "JVM_HoldsLock")]
fn holds_lock(cx: &mut Cx, object: Handle) -> bool {
    cx.holds_lock(cx.get(object))
}

/// Priorities do not reach the scheduler, as by default on HotSpot for Linux.
#[native("java/lang/Thread.setPriority0", export = "JVM_SetThreadPriority")]
fn set_priority(_: &mut Cx, _: Handle, _priority: i32) {}

/// A thread can rename only itself.
#[native("java/lang/Thread.setNativeName", export = "JVM_SetNativeThreadName")]
fn set_native_name(cx: &mut Cx, thread: Handle, name: Handle) {
    if cx.carrier_thread() == Some(cx.get(thread)) {
        let mut name = cx.get(name).to_modified_utf8();
        name.push(0);
        // SAFETY: the name is terminated, and the kernel truncates it.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

#[native("java/lang/Thread.stop0", export = "JVM_StopThread")]
fn stop(cx: &mut Cx, thread: Handle, exception: Handle) {
    cx.stop_thread(thread, exception);
}

#[native("java/lang/Thread.suspend0", export = "JVM_SuspendThread")]
fn suspend(cx: &mut Cx, thread: Handle) {
    cx.set_suspended(thread, true);
}

#[native("java/lang/Thread.resume0", export = "JVM_ResumeThread")]
fn resume(cx: &mut Cx, thread: Handle) {
    cx.set_suspended(thread, false);
}

#[native(static "java/lang/Thread.getThreads", export_with_class = "JVM_GetAllThreads")]
fn all_threads<'s>(cx: &mut Cx<'s>) -> Result<Handle<'s>, Thrown> {
    let addresses: Vec<usize> =
        cx.stop_the_world(|world| world.threads().iter().map(|thread| thread.header().carrier_thread.get()).collect());
    // SAFETY: the addresses come from roots, and no safepoint has passed since.
    let objects = addresses.into_iter().filter_map(|address| unsafe { Raw::from_address(address) });
    let is_visible = |raw: &Raw| Thread::of(*raw).is_some_and(|thread| !thread.is_agent.load(Ordering::Relaxed));
    let alive: Vec<Handle> = objects.filter(is_visible).map(|raw| cx.root(raw)).collect();
    crate::reflect::new_array_of_handles(cx, THREAD.get(), &alive)
}

/// The address of the counter from which the library takes thread identifiers.
#[native(static "java/lang/Thread.getNextThreadIdOffset", export_with_class = "JVM_GetNextThreadIdOffset")]
fn next_thread_id_address(_: &mut Cx) -> i64 {
    /// The library gives this to the main thread, and leaves lower ones unused.
    const PRIMORDIAL_ID: i64 = 3;
    static NEXT_ID: AtomicI64 = AtomicI64::new(PRIMORDIAL_ID + 1);
    NEXT_ID.as_ptr().expose_provenance() as i64
}

#[native(static "java/lang/Thread.scopedValueCache", export_with_class = "JVM_ScopedValueCache")]
fn scoped_value_cache<'s>(cx: &mut Cx<'s>) -> Option<Handle<'s>> {
    // SAFETY: the cell is a root.
    cx.root_nullable(unsafe { Raw::from_address(cx.thread().header().scoped_value_cache.get()) })
}

#[native(leaf static "java/lang/Thread.setScopedValueCache", export_with_class = "JVM_SetScopedValueCache")]
fn set_scoped_value_cache(cx: &Cx, cache: Option<Handle>) {
    cx.thread().header().scoped_value_cache.set(Raw::address_of(cx.get_nullable(cache)));
}
