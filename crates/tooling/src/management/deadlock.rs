//! Finding the threads that are deadlocked.

use siphon_macros::jni_function;
use siphon_runtime::jdk::THREAD;
use siphon_runtime::{Cx, Handle, Thrown};

use super::threads::paused;
use crate::diagnosis::{Reason, deadlocks};

fn find<'s>(cx: &mut Cx<'s>, reasons: &[Reason]) -> Result<Option<Handle<'s>>, Thrown> {
    let deadlocked: Vec<Handle> =
        paused(cx, |cx, world| deadlocks(world, reasons).iter().flatten().map(|live| cx.root(live.object)).collect());
    if deadlocked.is_empty() {
        return Ok(None);
    }
    cx.new_array_with(THREAD.get(), deadlocked, |cx, thread| Ok(Some(cx.root(cx.get(thread))))).map(Some)
}

#[jni_function]
pub fn find_monitor_deadlocks<'s>(cx: &mut Cx<'s>) -> Result<Option<Handle<'s>>, Thrown> {
    find(cx, &[Reason::Entry])
}

#[jni_function]
pub fn find_deadlocks<'s>(cx: &mut Cx<'s>, monitors_only: bool) -> Result<Option<Handle<'s>>, Thrown> {
    find(cx, if monitors_only { &[Reason::Entry] } else { &[Reason::Entry, Reason::Parked] })
}
