//! Finding platform threads by identifier, and what each has consumed.

use siphon_macros::jni_function;
use siphon_os::CpuClock;
use siphon_runtime::thread::{Waits, World};
use siphon_runtime::{Cx, Handle, Thread, vm};

use super::UNAVAILABLE;
use crate::diagnosis::{ID, Live};

/// In place of an identifier, this means the caller.
const CURRENT: i64 = 0;

/// Runs `body` with the world stopped. It can make handles, but not allocate.
pub fn paused<'s, R>(cx: &mut Cx<'s>, body: impl FnOnce(&Cx<'s>, &World) -> R) -> R {
    let thread = cx.thread();
    // SAFETY: the thread is running, and `cx` cannot be used meanwhile.
    cx.stop_the_world(|world| body(&unsafe { Cx::new(thread) }, world))
}

/// Reads something of each thread that is alive. Asking only about the caller stops no other.
fn read_each<T>(cx: &mut Cx, ids: &[i64], read: fn(&Thread) -> T) -> Vec<Option<T>> {
    if matches!(ids, &[id] if id == CURRENT || cx.carrier_thread().is_some_and(|own| own.get(&ID) == id)) {
        return vec![Some(read(cx.thread()))];
    }
    cx.stop_the_world(|world| Live::with_ids(world, ids).map(|live| Some(read(live?.thread))).collect())
}

fn allocations(cx: &mut Cx, ids: &[i64]) -> Vec<i64> {
    let all = read_each(cx, ids, Thread::allocated_bytes);
    all.into_iter().map(|bytes| bytes.map_or(UNAVAILABLE, |bytes| bytes as i64)).collect()
}

fn cpu_times(cx: &mut Cx, ids: &[i64], with_system: bool) -> Vec<i64> {
    let read = if with_system { CpuClock::total } else { CpuClock::user };
    let clocks = read_each(cx, ids, |thread| thread.statistics.cpu_clock.get());
    clocks.into_iter().map(|clock| clock.and_then(read).map_or(UNAVAILABLE, |time| time.as_nanos() as i64)).collect()
}

pub fn ids_in(cx: &Cx, array: Handle) -> Vec<i64> {
    cx.get(array).elements().to_vec()
}

#[jni_function]
pub fn allocated_bytes(cx: &mut Cx, id: i64) -> i64 {
    allocations(cx, &[id])[0]
}

#[jni_function]
pub fn allocated_bytes_of_each(cx: &mut Cx, ids: Handle, results: Handle) {
    let all = allocations(cx, &ids_in(cx, ids));
    cx.get(results).set_elements(0, &all);
}

#[jni_function]
pub fn total_allocated_bytes(cx: &mut Cx) -> i64 {
    cx.stop_the_world(|world| {
        let by_live: usize = Live::all(world).map(|live| live.thread.allocated_bytes()).sum();
        (by_live + vm().threads.census.lock().allocated_by_ended) as i64
    })
}

#[jni_function]
pub fn cpu_time(cx: &mut Cx, id: i64, with_system: bool) -> i64 {
    cpu_times(cx, &[id], with_system)[0]
}

#[jni_function]
pub fn cpu_time_of_each(cx: &mut Cx, ids: Handle, results: Handle, with_system: bool) {
    let all = cpu_times(cx, &ids_in(cx, ids), with_system);
    cx.get(results).set_elements(0, &all);
}

pub fn reset_wait_times(cx: &mut Cx) {
    cx.stop_the_world(|world| {
        let waits = world.threads().iter().flat_map(|thread| [&thread.statistics.blocked, &thread.statistics.waited]);
        waits.for_each(|waits| waits.update(Waits::without_time));
    });
}
