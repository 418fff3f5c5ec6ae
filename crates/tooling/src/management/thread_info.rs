//! `ThreadInfo`: threads as they were at one instant.

use std::sync::atomic::Ordering::Relaxed;

use siphon_macros::jni_function;
use siphon_natives::{Location, keep_loaded, new_trace};
use siphon_runtime::jdk::OBJECT;
use siphon_runtime::thread::{ThreadStatus, Waits, World};
use siphon_runtime::{Cx, Handle, KnownClass, Raw, Thrown, Value, vm};

use super::UNAVAILABLE;
use super::attributes::millis;
use super::threads::{ids_in, paused};
use crate::diagnosis::{EXCLUSIVE_OWNER, Live, Obstacle, owned_synchronizers};

static THREAD_INFO: KnownClass = KnownClass::new("java/lang/management/ThreadInfo");

/// Added to a thread's status.
const IN_NATIVE: i32 = 0x40_0000;

#[derive(Clone, Copy)]
struct Wanted {
    /// The library's -1, for all, comes out as the largest.
    frames: usize,
    monitors: bool,
    synchronizers: bool,
}

struct Snapshot<'s> {
    thread: Handle<'s>,
    status: i32,
    lock: Option<Handle<'s>>,
    lock_owner: Option<Handle<'s>>,
    /// The count and the time of being blocked, then of waiting.
    waits: [[i64; 2]; 2],
    frames: Vec<Location>,
    /// Each with the index of the frame that entered it, or -1.
    monitors: Vec<(Handle<'s>, i32)>,
    synchronizers: Vec<Handle<'s>>,
}

impl<'s> Snapshot<'s> {
    fn take(cx: &Cx<'s>, world: &World, live: Live, wanted: Wanted, owned: &[Raw]) -> Snapshot<'s> {
        let (thread, obstacle) = (live.thread, Obstacle::of(world, live));
        let activations = || world.frames(thread).activations();
        // The frames of a mounted virtual thread are not its carrier's.
        let is_carrying = thread.header().current_thread.get() != live.object.address();
        let entry = is_carrying.then(|| activations().enumerate().filter(|(_, each)| each.frame.enters_continuation()));
        let foreign = entry.and_then(Iterator::last).map_or(0, |(index, _)| index + 1);
        let frames: Vec<Location> =
            activations().skip(foreign).take(wanted.frames).map(|each| (each.method, each.bci)).collect();
        keep_loaded(cx, &frames);

        let monitors = if wanted.monitors { world.held_monitors(thread) } else { Vec::new() };
        let monitors = monitors.into_iter().filter_map(|(object, depth)| {
            let own = |depth: usize| depth.checked_sub(foreign).filter(|&depth| depth < frames.len());
            Some((cx.root(object), depth.map_or(Some(-1), |depth| own(depth).map(|depth| depth as i32))?))
        });
        // The caller has come back from C into the VM.
        let youngest = activations().next().filter(|_| !std::ptr::eq(thread, cx.thread())).map(|each| each.method);
        let runs_c = youngest.is_some_and(|method| method.is_native() && siphon_jni::c_function_of(method).is_some());
        let is_timed = vm().threads.time_waits.load(Relaxed);
        let figures = |waits: Waits| [waits.count as i64, if is_timed { millis(waits.time()) } else { UNAVAILABLE }];
        let own = owned.iter().filter(|lock| lock.reference(&EXCLUSIVE_OWNER) == Some(live.object));
        Snapshot {
            thread: cx.root(live.object),
            status: live.status()
                | if runs_c && live.status() == ThreadStatus::Runnable as i32 { IN_NATIVE } else { 0 },
            lock: obstacle.as_ref().map(|obstacle| cx.root(obstacle.lock)),
            lock_owner: cx.root_nullable(obstacle.and_then(|obstacle| obstacle.owner)),
            waits: [thread.statistics.blocked.get(), thread.statistics.waited.get()].map(figures),
            monitors: monitors.collect(),
            synchronizers: own.map(|&lock| cx.root(lock)).collect(),
            frames,
        }
    }

    fn to_java<'t>(&self, cx: &mut Cx<'t>) -> Result<Handle<'t>, Thrown> {
        const CONSTRUCTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
                                   [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        let (monitors, depths): (Vec<Handle>, Vec<i32>) = self.monitors.iter().copied().unzip();
        let mut objects =
            |all: &[Handle]| cx.new_array_with(OBJECT.get(), all, |cx, each| Ok(Some(cx.root(cx.get(*each)))));
        let (monitors, synchronizers) = (objects(&monitors)?, objects(&self.synchronizers)?);
        let arrays = [new_trace(cx, &self.frames)?, monitors, cx.new_array_from(&depths)?, synchronizers];
        let mut arguments = vec![self.thread.into(), self.status.into(), self.lock.into(), self.lock_owner.into()];
        arguments.extend(self.waits.into_iter().flatten().map(Value::Long));
        arguments.extend(arrays.map(Value::from));
        let class = THREAD_INFO.load(cx)?;
        cx.construct(class, CONSTRUCTOR, &arguments)
    }
}

/// A `ThreadInfo` or null for each identifier, or without any, one for each thread.
fn describe<'s>(cx: &mut Cx<'s>, ids: Option<Handle>, wanted: Wanted) -> Result<Handle<'s>, Thrown> {
    let ids = ids.map(|ids| ids_in(cx, ids));
    let snapshots: Vec<Option<Snapshot>> = paused(cx, |cx, world| {
        let owned = if wanted.synchronizers { owned_synchronizers(world) } else { Vec::new() };
        let take = |live| Snapshot::take(cx, world, live, wanted, &owned);
        match &ids {
            Some(ids) => Live::with_ids(world, ids).map(|live| live.map(take)).collect(),
            None => Live::all(world).map(take).map(Some).collect(),
        }
    });
    let class = THREAD_INFO.load(cx)?;
    cx.new_array_with(class, snapshots, |cx, snapshot| snapshot.map(|snapshot| snapshot.to_java(cx)).transpose())
}

#[jni_function]
pub fn get_thread_info(cx: &mut Cx, ids: Handle, frames: i32, results: Handle) -> Result<i32, Thrown> {
    let all = describe(cx, Some(ids), Wanted { frames: frames as usize, monitors: false, synchronizers: false })?;
    (0..cx.get(all).length()).for_each(|index| cx.get(results).set_element(index, cx.get(all).element(index)));
    Ok(0)
}

#[jni_function]
pub fn dump_threads<'s>(
    cx: &mut Cx<'s>,
    ids: Option<Handle<'s>>,
    monitors: bool,
    synchronizers: bool,
    frames: i32,
) -> Result<Handle<'s>, Thrown> {
    describe(cx, ids, Wanted { frames: frames as usize, monitors, synchronizers })
}
