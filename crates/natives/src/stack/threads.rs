//! The stack traces of other threads.

use siphon_jni::native;
use siphon_runtime::backtrace::MAX_DEPTH;
use siphon_runtime::jdk::THREAD;
use siphon_runtime::thread::{ThreadStatus, World};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Reference, Thrown};

use super::traces::{ELEMENT, Location, new_trace};
use crate::continuation::is_entry;
use crate::reflect::{fill, new_blank};

/// The frames of the `Thread` in `object`, unless it is dead or an unmounted virtual thread.
fn locations_of(world: &World<'_>, object: Handle<'_>) -> Option<Vec<Location>> {
    // SAFETY: a handle's slot is readable, and nothing moves during the pause.
    let object = unsafe { object.slot().read() };
    world.threads().iter().find_map(|thread| {
        let (carrier, current) = (thread.header().carrier_thread.get(), thread.header().current_thread.get());
        if object != carrier && object != current {
            return None;
        }
        let mut all: Vec<Location> = world.frames(thread).activations().map(|each| (each.method, each.bci)).collect();
        // A mounted virtual thread has the frames of the outermost continuation, and its carrier has the rest.
        let virtual_frames = all.iter().rposition(|(method, _)| carrier != current && is_entry(method)).map(|i| i + 1);
        if object == carrier {
            return Some(all.split_off(virtual_frames.unwrap_or(0)));
        }
        all.truncate(virtual_frames?);
        Some(all)
    })
}

#[native("java/lang/Thread.getStackTrace0", export = "JVM_GetStackTrace")]
fn stack_trace<'s>(cx: &mut Cx<'s>, thread: Handle<'s>) -> Result<Option<Handle<'s>>, Thrown> {
    let Some(mut locations) = cx.stop_the_world(|world| locations_of(world, thread)) else { return Ok(None) };
    locations.retain(|(method, _)| !method.is_hidden());
    locations.truncate(MAX_DEPTH);
    new_trace(cx, &locations).map(Some)
}

/// The traces of several threads at one instant, hidden frames included.
#[native(static "java/lang/Thread.dumpThreads", export_with_class = "JVM_DumpThreads")]
fn dump_threads<'s>(cx: &mut Cx<'s>, threads: Handle<'s>) -> Result<Handle<'s>, Thrown> {
    let threads = cx.get(threads);
    let threads: Vec<_> = (0..threads.length()).map(|index| cx.root_nullable(threads.element(index))).collect();
    let traces: Vec<_> = cx.stop_the_world(|world| threads.iter().map(|&each| locations_of(world, each?)).collect());
    let element = ELEMENT.load(cx)?;
    let trace_class = cx.array_class_of(element)?;
    cx.new_array_with(trace_class, traces, |cx, trace| trace.map(|trace| new_trace(cx, &trace)).transpose())
}

/// A thread's entry in a thread dump. It lists no monitors, since the lock stack does not say which frame took each.
#[native(static "jdk/internal/vm/ThreadSnapshot.create", export = "JVM_CreateThreadSnapshot")]
fn snapshot<'s>(cx: &mut Cx<'s>, thread: Handle<'s>) -> Result<Option<Handle<'s>>, Thrown> {
    use ThreadStatus::*;
    static SNAPSHOT: KnownClass = KnownClass::new("jdk/internal/vm/ThreadSnapshot");
    static NAME: KnownField<Reference> = KnownField::new(&SNAPSHOT, "name");
    static STATUS: KnownField<i32> = KnownField::new(&SNAPSHOT, "threadStatus");
    static TRACE: KnownField<Reference> = KnownField::new(&SNAPSHOT, "stackTrace");
    static BLOCKER: KnownField<Reference> = KnownField::new(&SNAPSHOT, "blockerObject");
    static THREAD_NAME: KnownField<Reference> = KnownField::new(&THREAD, "name");
    static PARK_BLOCKER: KnownField<Reference> = KnownField::new(&THREAD, "parkBlocker");
    static GET_STATE: KnownMethod = KnownMethod::named(&THREAD, "threadState");
    static GET_TRACE: KnownMethod = KnownMethod::named(&THREAD, "asyncGetStackTrace");
    static ENUM: KnownClass = KnownClass::new("java/lang/Enum");
    static ORDINAL: KnownMethod = KnownMethod::named(&ENUM, "ordinal");
    /// By the ordinal of `Thread.State`, whose first and last mean that the thread is not alive.
    const STATUSES: [Option<ThreadStatus>; 6] =
        [None, Some(Runnable), Some(Blocked), Some(Waiting), Some(WaitingTimed), None];

    let state = cx.call(&GET_STATE, &[thread.into()])?;
    let Some(status) = STATUSES[cx.call(&ORDINAL, &[state])?.int() as usize] else { return Ok(None) };
    let (trace, snapshot) = (cx.call(&GET_TRACE, &[thread.into()])?.reference(), new_blank(cx, &SNAPSHOT)?);
    let [name, blocker] = [&THREAD_NAME, &PARK_BLOCKER].map(|field| cx.root_nullable(cx.get(thread).reference(field)));
    fill(cx, snapshot, &[(&NAME, name), (&TRACE, trace), (&BLOCKER, blocker)]);
    cx.get(snapshot).set(&STATUS, status as i32);
    Ok(Some(snapshot))
}
