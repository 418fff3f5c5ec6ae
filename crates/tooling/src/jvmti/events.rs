//! The events, who subscribes to each, and how a callback is run.

use std::cell::Cell;
use std::ffi::c_char;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use siphon_jni::{Env, JObject, in_local_frame};
use siphon_method_area::Field;
use siphon_runtime::{Cx, Handle, vm};

use super::arguments::{List, Ref};
use super::environment::{ENVIRONMENTS, Environment, can};
use super::status::{Error, Status, during, phase, with_cx};
use super::threads::{self, ThreadId};
use super::versions::MethodId;
use super::{following, reports, suspension, tags};

/// An event whose callback has the type `F`.
#[derive(Clone, Copy)]
pub struct Event<F>(u32, PhantomData<F>);

impl<F> Event<F> {
    pub const fn new(number: u32) -> Self {
        Event(number, PhantomData)
    }

    pub const fn bit(&self) -> u64 {
        1 << (self.0 - FIRST_EVENT)
    }
}

macro_rules! events {
    ($($name:ident = $number:literal ($($parameter:ty),*);)*) => {
        $(pub const $name: Event<extern "C" fn(&Environment, $($parameter),*)> = Event::new($number);)*
    };
}

events! {
    VM_INIT = 50 (Env, JObject);
    VM_DEATH = 51 (Env);
    THREAD_START = 52 (Env, JObject);
    THREAD_END = 53 (Env, JObject);
    CLASS_LOAD = 55 (Env, JObject, JObject);
    CLASS_PREPARE = 56 (Env, JObject, JObject);
    VM_START = 57 (Env);
    EXCEPTION = 58 (Env, JObject, MethodId, i64, JObject, MethodId, i64);
    EXCEPTION_CATCH = 59 (Env, JObject, MethodId, i64, JObject);
    SINGLE_STEP = 60 (Env, JObject, MethodId, i64);
    FRAME_POP = 61 (Env, JObject, MethodId, bool);
    BREAKPOINT = 62 (Env, JObject, MethodId, i64);
    FIELD_ACCESS = 63 (Env, JObject, MethodId, i64, JObject, JObject, &Field);
    FIELD_MODIFICATION = 64 (Env, JObject, MethodId, i64, JObject, JObject, &Field, c_char, u64);
    METHOD_ENTRY = 65 (Env, JObject, MethodId);
    METHOD_EXIT = 66 (Env, JObject, MethodId, bool, u64);
    COMPILED_METHOD_LOAD = 68 ();
    COMPILED_METHOD_UNLOAD = 69 ();
    DYNAMIC_CODE = 70 ();
    DATA_DUMP_REQUEST = 71 ();
    MONITOR_WAIT = 73 (Env, JObject, JObject, i64);
    MONITOR_WAITED = 74 (Env, JObject, JObject, bool);
    MONITOR_CONTENDED_ENTER = 75 (Env, JObject, JObject);
    MONITOR_CONTENDED_ENTERED = 76 (Env, JObject, JObject);
    RESOURCE_EXHAUSTED = 80 (Env, i32, usize, *const c_char);
    COLLECTION_START = 81 ();
    COLLECTION_FINISH = 82 ();
    OBJECT_FREE = 83 (i64);
    VIRTUAL_THREAD_START = 87 (Env, JObject);
    VIRTUAL_THREAD_END = 88 (Env, JObject);
}

/// A `jvmtiEventCallbacks` has a member for each of these numbers.
const FIRST_EVENT: u32 = 50;
const LAST_EVENT: u32 = 88;

/// The events that a thread can only report while it interprets.
pub const TRACING: u64 = SINGLE_STEP.bit() | METHOD_ENTRY.bit() | METHOD_EXIT.bit();

/// The events that cannot be enabled for one thread.
const GLOBAL: u64 = VM_INIT.bit()
    | VM_START.bit()
    | VM_DEATH.bit()
    | THREAD_START.bit()
    | VIRTUAL_THREAD_START.bit()
    | COMPILED_METHOD_LOAD.bit()
    | COMPILED_METHOD_UNLOAD.bit()
    | DYNAMIC_CODE.bit()
    | DATA_DUMP_REQUEST.bit();

/// The capability that an event needs.
fn capability_for(event: u32) -> Result<u128, Error> {
    Ok(match event {
        50..=57 | 70 | 71 | 80 => 0,
        58 | 59 => can::SEE_EXCEPTIONS,
        60 => can::STEP,
        61 => can::SEE_FRAME_POPS,
        62 => can::BREAK,
        63 => can::WATCH_ACCESS,
        64 => can::WATCH_MODIFICATION,
        65 => can::SEE_METHOD_ENTRY,
        66 => can::SEE_METHOD_EXIT,
        73..=76 => can::SEE_MONITORS,
        81 | 82 => can::SEE_COLLECTIONS,
        83 => can::SEE_OBJECTS_FREED,
        87 | 88 => can::SUPPORT_VIRTUAL_THREADS,
        FIRST_EVENT..=LAST_EVENT => u128::MAX,
        _ => return Err(Error::INVALID_EVENT_TYPE),
    })
}

#[derive(Default)]
pub struct Subscriptions {
    callbacks: Vec<usize>,
    /// A bit for each event, for one thread or for all.
    enabled: FxHashMap<Option<ThreadId>, u64>,
}

impl Subscriptions {
    pub fn forget(&mut self, thread: ThreadId) {
        self.enabled.remove(&Some(thread));
    }

    fn enabled_for(&self, thread: Option<ThreadId>) -> u64 {
        [None, thread].iter().filter_map(|scope| self.enabled.get(scope)).fold(0, |all, bits| all | bits)
    }
}

/// The events that anyone has ever enabled, which spares the others a search.
static EVER_ENABLED: AtomicU64 = AtomicU64::new(0);

pub fn was_ever_enabled(events: u64) -> bool {
    EVER_ENABLED.load(Ordering::Acquire) & events != 0
}

/// The events that any environment wants of a thread.
pub fn enabled_for(thread: ThreadId) -> u64 {
    ENVIRONMENTS.lock().iter().fold(0, |all, it| all | it.state.lock().subscriptions.enabled_for(Some(thread)))
}

/// Whether any environment wants [`TRACING`] of one virtual thread in particular.
pub fn any_traces_virtual_thread() -> bool {
    let traces =
        |(scope, bits): (&Option<ThreadId>, &u64)| scope.is_some_and(|it| it.is_virtual) && bits & TRACING != 0;
    ENVIRONMENTS.lock().iter().any(|environment| environment.state.lock().subscriptions.enabled.iter().any(traces))
}

pub extern "C" fn set_callbacks(environment: &Environment, callbacks: List<usize>, bytes: i32) -> Status {
    during(&[phase::ON_LOAD, phase::LIVE])?;
    let count = if bytes < 0 { return Err(Error::ILLEGAL_ARGUMENT) } else { bytes / size_of::<usize>() as i32 };
    environment.state.lock().subscriptions.callbacks = callbacks.items(count).unwrap_or_default().to_vec();
    Ok(())
}

pub extern "C" fn set_notification_mode(environment: &Environment, mode: i32, event: u32, thread: Ref) -> Status {
    during(&[phase::ON_LOAD, phase::LIVE])?;
    let capability = capability_for(event)?;
    let bit = Event::<()>::new(event).bit();
    match mode {
        0 => {}
        1 => environment.require(capability)?,
        _ => return Err(Error::ILLEGAL_ARGUMENT),
    }
    if !thread.is_null() && bit & GLOBAL != 0 {
        return Err(Error::ILLEGAL_ARGUMENT);
    }
    let identify = |cx: &mut Cx| Ok(ThreadId::of(threads::alive(thread.thread(cx)?)?));
    let scope = (!thread.is_null()).then(|| with_cx(identify)).transpose()?;
    if bit & (COLLECTION_START.bit() | COLLECTION_FINISH.bit() | OBJECT_FREE.bit()) != 0 {
        vm().agent_collections.get_or_init(|| reports::tell_of_collection);
    }
    if bit == OBJECT_FREE.bit() && mode == 1 {
        tags::start_sweeper();
    }
    EVER_ENABLED.fetch_or(bit, Ordering::SeqCst);
    let mut state = environment.state.lock();
    let enabled = state.subscriptions.enabled.entry(scope).or_default();
    let has_changed = (*enabled & bit != 0) != (mode == 1);
    *enabled ^= if has_changed { bit } else { 0 };
    drop(state);
    if has_changed && bit & TRACING != 0 && during(&[phase::LIVE]).is_ok() {
        return with_cx(|cx| {
            cx.stop_the_world(following::review_threads);
            Ok(())
        });
    }
    Ok(())
}

/// The VM keeps no record of the stubs that it has generated, so it has none to tell of.
pub extern "C" fn generate(environment: &Environment, event: u32) -> Status {
    during(&[phase::LIVE])?;
    let may_be_missed = [COMPILED_METHOD_LOAD.0, DYNAMIC_CODE.0].contains(&event);
    if may_be_missed { environment.require(capability_for(event)?) } else { Err(Error::ILLEGAL_ARGUMENT) }
}

/// The environments that want an event, with their callbacks.
pub fn subscribers<F: Copy>(event: Event<F>, thread: Option<ThreadId>) -> Vec<(&'static Environment, F)> {
    if !was_ever_enabled(event.bit()) || during(&[phase::START, phase::LIVE]).is_err() {
        return Vec::new();
    }
    let callback = |environment: &Environment| {
        let subscriptions = &environment.state.lock().subscriptions;
        let address = subscriptions.callbacks.get((event.0 - FIRST_EVENT) as usize).filter(|&&address| address != 0)?;
        // SAFETY: the agent put a function of the event's type there.
        (subscriptions.enabled_for(thread) & event.bit() != 0).then(|| unsafe { std::mem::transmute_copy(address) })
    };
    ENVIRONMENTS.lock().iter().filter_map(|&environment| Some((environment, callback(environment)?))).collect()
}

thread_local! {
    /// The thread for which a callback is running here.
    pub static SENDER: Cell<Option<ThreadId>> = const { Cell::new(None) };
}

/// Runs a callback with a frame of local references that holds `objects`, and waits if the thread has been suspended
/// meanwhile. A pending exception is set aside, and one that the callback leaves is dropped.
pub fn send<const N: usize, R>(
    cx: &mut Cx,
    objects: [Option<Handle>; N],
    callback: impl FnOnce(Env, [JObject; N]) -> R,
) -> R {
    in_local_frame(cx, |cx| {
        let pending = cx.check_exception().err().map(|thrown| cx.catch(thrown));
        let (env, thread) = (Env::of(cx.thread()), ThreadId::current(cx));
        let references = objects.map(|object| JObject::local(cx.root_nullable(cx.get_nullable(object))));
        let outer = SENDER.replace(thread);
        let result = suspension::at_rest(cx, |cx| cx.blocked(|| callback(env, references)));
        SENDER.set(outer);
        _ = cx.check_exception().map_err(|thrown| cx.catch(thrown));
        pending.map(|pending| cx.throw_object(pending));
        result
    })
}

/// Sends an event of the current thread to each subscriber. `call` gets the thread and then `objects`.
pub fn post<F: Copy, const N: usize>(
    cx: &mut Cx,
    event: Event<F>,
    objects: [Option<Handle>; N],
    call: impl Fn(F, &Environment, Env, JObject, [JObject; N]),
) {
    for (environment, callback) in subscribers(event, ThreadId::current(cx)) {
        in_local_frame(cx, |cx| {
            let thread = JObject::local(cx.root_nullable(cx.current_thread()));
            send(cx, objects, |env, objects| call(callback, environment, env, thread, objects));
        });
    }
}
