//! A thread's entry in a thread dump: its frames, the monitors that each holds, and what holds it up.

use siphon_interpreter::{suspended_activations, suspended_locks};
use siphon_jni::native;
use siphon_runtime::jdk::{THREAD, THREAD_NAME};
use siphon_runtime::thread::{self, ThreadStatus, World, attribute_locks, monitor_awaited_unmounted};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Raw, Reference, Thrown};

use super::threads::Running;
use super::traces::{ELEMENT, Location, new_trace};
use crate::reflect::{fill, new_blank};

static SNAPSHOT: KnownClass = KnownClass::new("jdk/internal/vm/ThreadSnapshot");
static LOCK: KnownClass = KnownClass::new("jdk/internal/vm/ThreadSnapshot$ThreadLock");
static VIRTUAL_THREAD: KnownClass = KnownClass::new("java/lang/VirtualThread");

// The ordinals of `BlockerLockType`.
const PARK_BLOCKER: i32 = 0;
const WAITING_TO_LOCK: i32 = 1;
const WAITING_ON: i32 = 2;

/// What is read during a pause. The objects are addresses, good until the next safepoint.
#[derive(Default)]
struct Seen {
    frames: Vec<Location>,
    /// Each with the index of its frame.
    locks: Vec<(usize, usize)>,
    monitor_awaited: usize,
    carrier: usize,
}

impl Seen {
    fn of(world: &World<'_>, object: Raw<'_>) -> Seen {
        static CONTINUATION: KnownField<Reference> = KnownField::new(&VIRTUAL_THREAD, "cont");

        if let Some(Running { thread, first, frames }) = Running::find(world, object) {
            let own = |(lock, depth): (Raw, Option<usize>)| Some((lock.address(), depth?.checked_sub(first)?));
            let carrier = world.carrier_thread(thread).filter(|&carrier| carrier != object);
            return Seen {
                frames,
                locks: world.monitor_entries(thread).into_iter().filter_map(own).collect(),
                monitor_awaited: if first == 0 { thread.blocked_on() } else { 0 },
                carrier: Raw::address_of(carrier),
            };
        }
        let is_virtual = VIRTUAL_THREAD.is_supertype_of(object.class());
        let Some(continuation) = is_virtual.then(|| object.reference(&CONTINUATION)).flatten() else {
            return Seen::default();
        };
        let (frames, awaited) = (suspended_activations(continuation), monitor_awaited_unmounted(object));
        // SAFETY: the entries have just been read, and the world is stopped.
        let held = unsafe { attribute_locks(&frames, suspended_locks(continuation)) };
        let locks = held.into_iter().filter_map(|(lock, depth)| Some((lock.address(), depth?))).collect();
        Seen { frames, locks, monitor_awaited: Raw::address_of(awaited), carrier: 0 }
    }
}

/// `None` unless the thread is alive. A virtual thread's state is the library's own affair.
fn status_of<'s>(cx: &mut Cx<'s>, thread: Handle<'s>) -> Result<Option<ThreadStatus>, Thrown> {
    use ThreadStatus::*;
    static GET_STATE: KnownMethod = KnownMethod::named(&THREAD, "threadState");
    static ENUM: KnownClass = KnownClass::new("java/lang/Enum");
    static ORDINAL: KnownMethod = KnownMethod::named(&ENUM, "ordinal");
    /// By the ordinal of `Thread.State`.
    const STATUSES: [Option<ThreadStatus>; 6] =
        [None, Some(Runnable), Some(Blocked), Some(Waiting), Some(WaitingTimed), None];

    let state = cx.call(&GET_STATE, &[thread.into()])?;
    Ok(STATUSES[cx.call(&ORDINAL, &[state])?.int() as usize])
}

fn new_lock<'s>(cx: &mut Cx<'s>, object: Option<Handle<'_>>, depth: usize) -> Result<Handle<'s>, Thrown> {
    static OBJECT: KnownField<Reference> = KnownField::new(&LOCK, "obj");
    static DEPTH: KnownField<i32> = KnownField::new(&LOCK, "depth");

    let lock = new_blank(cx, &LOCK)?;
    fill(cx, lock, &[(&OBJECT, object)]);
    cx.get(lock).set(&DEPTH, depth as i32);
    Ok(lock)
}

#[native(static "jdk/internal/vm/ThreadSnapshot.create", export = "JVM_CreateThreadSnapshot")]
fn snapshot<'s>(cx: &mut Cx<'s>, thread: Handle<'s>) -> Result<Option<Handle<'s>>, Thrown> {
    static NAME: KnownField<Reference> = KnownField::new(&SNAPSHOT, "name");
    static STATUS: KnownField<i32> = KnownField::new(&SNAPSHOT, "threadStatus");
    static CARRIER: KnownField<Reference> = KnownField::new(&SNAPSHOT, "carrierThread");
    static TRACE: KnownField<Reference> = KnownField::new(&SNAPSHOT, "stackTrace");
    static LOCKS: KnownField<Reference> = KnownField::new(&SNAPSHOT, "locks");
    static BLOCKER: KnownField<Reference> = KnownField::new(&SNAPSHOT, "blockerObject");
    static BLOCKER_TYPE: KnownField<i32> = KnownField::new(&SNAPSHOT, "blockerTypeOrdinal");
    static FINISH_TRACE: KnownMethod =
        KnownMethod::new(&ELEMENT, "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;");

    let Some(status) = status_of(cx, thread)? else { return Ok(None) };
    let seen = cx.stop_the_world(|world| Seen::of(world, world.get(thread)));
    // SAFETY: no safepoint has passed since the addresses were read.
    let root = |address| cx.root_nullable(unsafe { Raw::from_address(address) });
    let is_shown = |(method, _): &&Location| !method.is_hidden();
    let shown_before = |depth| seen.frames.iter().take(depth).filter(is_shown).count();
    let locks = seen.locks.iter().filter(|(_, depth)| *depth < seen.frames.len());
    let locks: Vec<_> = locks.map(|&(lock, depth)| (root(lock), shown_before(depth))).collect();
    let [name, parked_on] =
        [&THREAD_NAME, &thread::PARK_BLOCKER].map(|it| cx.root_nullable(cx.get(thread).reference(it)));
    let (carrier, (blocker, blocker_type)) = (
        root(seen.carrier),
        match root(seen.monitor_awaited) {
            None => (parked_on, PARK_BLOCKER),
            monitor => (monitor, if status == ThreadStatus::Blocked { WAITING_TO_LOCK } else { WAITING_ON }),
        },
    );

    let trace = new_trace(cx, &Vec::from_iter(seen.frames.iter().filter(is_shown).copied()))?;
    cx.call(&FINISH_TRACE, &[trace.into()])?;
    let lock_class = LOCK.load(cx)?;
    let locks = cx.new_array_with(lock_class, locks, |cx, (object, depth)| new_lock(cx, object, depth).map(Some))?;
    let snapshot = new_blank(cx, &SNAPSHOT)?;
    fill(cx, snapshot, &[(&NAME, name), (&CARRIER, carrier), (&BLOCKER, blocker)]);
    fill(cx, snapshot, &[(&TRACE, Some(trace)), (&LOCKS, Some(locks))]);
    cx.get(snapshot).set(&STATUS, status as i32);
    cx.get(snapshot).set(&BLOCKER_TYPE, blocker_type);
    Ok(Some(snapshot))
}
