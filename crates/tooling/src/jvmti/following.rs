//! Which threads a debugger *follows*: those that are stepping, reporting calls, suspended or the like.
//!
//! A followed thread's compiled frames are discarded, and it enters no others.

use std::sync::atomic::Ordering::Relaxed;

use siphon_runtime::stack::{Activation, Frame};
use siphon_runtime::thread::World;
use siphon_runtime::{Cx, Raw, vm};

use super::events::{TRACING, any_traces_virtual_thread, enabled_for};
use super::suspension;
use super::threads::ThreadId;
use super::traces::{any_virtual_thread_has_trace, forget_trace, has_trace};

pub fn is_followed(cx: &Cx) -> bool {
    cx.thread().interprets_only.load(Relaxed)
}

fn is_traced(thread: ThreadId) -> bool {
    enabled_for(thread) & TRACING != 0 || has_trace(thread)
}

/// A virtual thread may be mounted on any carrier, so all are followed while one of those is.
fn must_follow(carrier: Raw) -> bool {
    let any_virtual =
        || suspension::holds_any_virtual_thread() || any_traces_virtual_thread() || any_virtual_thread_has_trace();
    let thread = ThreadId::of(carrier);
    is_traced(thread)
        || suspension::is_suspended(thread)
        || carrier.class().name() == "jdk/internal/misc/CarrierThread" && any_virtual()
}

/// Follows just the threads that need it.
pub fn review_threads(world: &World) {
    for &thread in world.threads() {
        let (Some(carrier), Some(current)) = (world.carrier_thread(thread), world.current_thread(thread)) else {
            continue;
        };
        thread.interprets_only.store(must_follow(carrier), Relaxed);
        // For a thread only to stop, it is enough that the next frame to run is interpreted.
        let count = match ThreadId::of(current) {
            current if is_traced(current) => usize::MAX,
            current => suspension::is_suspended(current).into(),
        };
        let runs_bytecode = |frame: &Frame| Activation::all_in(*frame).any(|it| !it.method.is_native());
        for frame in world.frames(thread).filter(runs_bytecode).take(count) {
            if let (Frame::Compiled(frame), Some(compiler)) = (frame, vm().compiler()) {
                compiler.discard_frame(world, frame);
            }
        }
    }
}

pub fn thread_started(cx: &mut Cx) {
    if !is_followed(cx) && cx.carrier_thread().is_some_and(must_follow) {
        cx.stop_the_world(review_threads);
    }
}

pub fn thread_ended(cx: &mut Cx, thread: ThreadId) {
    forget_trace(thread);
    if thread.is_virtual && is_followed(cx) {
        cx.stop_the_world(review_threads);
    }
}
