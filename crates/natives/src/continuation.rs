//! The parts of continuations and virtual threads that move no frames.

use siphon_jni::native;
use siphon_method_area::Method;
use siphon_runtime::exceptions::ILLEGAL_STATE;
use siphon_runtime::jdk::{CONTINUATION, THREAD};
use siphon_runtime::thread::TO_UNBLOCK;
use siphon_runtime::{Cx, Handle, KnownField, Raw, Reference, Thrown, vm};

static INNERMOST: KnownField<Reference> = KnownField::new(&THREAD, "cont");
pub(crate) static PARENT: KnownField<Reference> = KnownField::new(&CONTINUATION, "parent");
static PINS: KnownField<i32> = KnownField::new(&CONTINUATION, "vmpins");
pub(crate) static SCOPE: KnownField<Reference> = KnownField::new(&CONTINUATION, "scope");

/// The continuations that this thread is running, innermost first.
pub(crate) fn mounted<'a>(cx: &'a Cx) -> impl Iterator<Item = Raw<'a>> {
    let carrier = cx.carrier_thread().filter(|_| vm().jdk.has_virtual_threads());
    std::iter::successors(carrier.and_then(|thread| thread.reference(&INNERMOST)), |inner| inner.reference(&PARENT))
}

/// Whether a frame of `method` is the oldest of a continuation.
pub(crate) fn is_entry(method: &Method) -> bool {
    method.class().name() == CONTINUATION.name() && method.name() == "enter"
}

#[native(
    static "jdk/internal/vm/ContinuationSupport.isSupported0",
    export_without_env = "JVM_IsContinuationsSupported"
)]
fn is_supported(_: &mut Cx) -> bool {
    true
}

fn change_pins(cx: &mut Cx, change: i32, complaint: &str) -> Result<(), Thrown> {
    let Some(continuation) = mounted(cx).next() else { return Ok(()) };
    match continuation.get(&PINS).wrapping_add(change) {
        ..0 => return Err(cx.throw(&ILLEGAL_STATE, complaint)),
        pins => continuation.set(&PINS, pins),
    }
    Ok(())
}

#[native(static "jdk/internal/vm/Continuation.pin")]
fn pin(cx: &mut Cx) -> Result<(), Thrown> {
    change_pins(cx, 1, "pin overflow")
}

#[native(static "jdk/internal/vm/Continuation.unpin")]
fn unpin(cx: &mut Cx) -> Result<(), Thrown> {
    change_pins(cx, -1, "pin underflow")
}

/// Blocks until some virtual threads may try again for the monitors that they unmounted to wait for.
#[native(
    static "java/lang/VirtualThread.takeVirtualThreadListToUnblock",
    export_with_class = "JVM_TakeVirtualThreadListToUnblock"
)]
fn take_threads_to_unblock<'s>(cx: &mut Cx<'s>) -> Option<Handle<'s>> {
    TO_UNBLOCK.wait(cx);
    TO_UNBLOCK.take(cx)
}

#[native("java/lang/VirtualThread.notifyJvmtiStart", export = "JVM_VirtualThreadStart")]
fn notify_start(cx: &mut Cx, _: Handle) {
    cx.tell_agents(siphon_runtime::AgentEvent::ThreadStarted);
}

#[native("java/lang/VirtualThread.notifyJvmtiEnd", export = "JVM_VirtualThreadEnd")]
fn notify_end(cx: &mut Cx, _: Handle) {
    cx.tell_agents(siphon_runtime::AgentEvent::ThreadEnding);
}

// The rest are events that neither agents nor a flight recorder get.

#[native(leaf "java/lang/VirtualThread.notifyJvmtiMount", export = "JVM_VirtualThreadMount")]
fn notify_mount(_: &Cx, _: Handle, _hide: bool) {}

#[native(leaf "java/lang/VirtualThread.notifyJvmtiUnmount", export = "JVM_VirtualThreadUnmount")]
fn notify_unmount(_: &Cx, _: Handle, _hide: bool) {}

#[native(leaf "java/lang/VirtualThread.notifyJvmtiHideFrames", export = "JVM_VirtualThreadHideFrames")]
fn notify_hide_frames(_: &Cx, _: Handle, _hide: bool) {}

#[native(
    leaf static "java/lang/VirtualThread.notifyJvmtiDisableSuspend",
    export_with_class = "JVM_VirtualThreadDisableSuspend"
)]
fn notify_disable_suspend(_: &Cx, _enter: bool) {}

#[native(static "java/lang/VirtualThread.postPinnedEvent", export_with_class = "JVM_VirtualThreadPinnedEvent")]
fn post_pinned_event(_: &mut Cx, _operation: Option<Handle>) {}
