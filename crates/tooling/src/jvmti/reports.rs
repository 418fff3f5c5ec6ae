//! Turning what the runtime tells of into events.

use std::ffi::CString;

use siphon_jni::{Env, JObject};
use siphon_runtime::{AgentEvent, Cx, Handle};

use super::environment::{ENVIRONMENTS, Environment};
use super::events::*;
use super::threads::ThreadId;
use super::{debugger, following, native_calls, raw_monitors, suspension, tags};

pub fn tell(cx: &mut Cx, event: AgentEvent) {
    let Some(thread) = ThreadId::current(cx) else { return };
    match event {
        AgentEvent::ThreadStarted => {
            following::thread_started(cx);
            let event = if thread.is_virtual { VIRTUAL_THREAD_START } else { THREAD_START };
            post(cx, event, [], |callback, agent, env, thread, []| callback(agent, env, thread));
        }
        AgentEvent::ThreadEnding => {
            let event = if thread.is_virtual { VIRTUAL_THREAD_END } else { THREAD_END };
            post(cx, event, [], |callback, agent, env, thread, []| callback(agent, env, thread));
            for environment in ENVIRONMENTS.lock().iter() {
                let state = &mut *environment.state.lock();
                state.subscriptions.forget(thread);
                state.thread_storage.remove(&thread);
            }
            following::thread_ended(cx, thread);
        }
        AgentEvent::Loaded(class) => post_about(cx, CLASS_LOAD, cx.mirror(class)),
        AgentEvent::Prepared(class) => post_about(cx, CLASS_PREPARE, cx.mirror(class)),
        AgentEvent::Unwinding => debugger::report_throw(cx),
        AgentEvent::Catching(exception) => debugger::note_compiled_catch(cx, exception),
        AgentEvent::Cleared(exception) => native_calls::note_catch(cx, exception),
        AgentEvent::Exhausted(message) => report_exhaustion(cx, message),
        AgentEvent::Interrupted(record) => raw_monitors::interrupt(record),
        AgentEvent::Accessing { holder, field, value } => debugger::report_access_from_c(cx, holder, field, value),
        AgentEvent::Contending(object) => post_about(cx, MONITOR_CONTENDED_ENTER, object),
        AgentEvent::Acquired(object) => {
            if following::is_followed(cx) && suspension::is_suspended(thread) {
                cx.defer_acquisition(object, suspension::heed);
            }
        }
        AgentEvent::Entered(object) => post_about(cx, MONITOR_CONTENDED_ENTERED, object),
        AgentEvent::Waiting { object, timeout } => {
            let milliseconds = timeout.map_or(0, |timeout| timeout.as_millis() as i64);
            post(cx, MONITOR_WAIT, [Some(object)], |callback, agent, env, thread, [object]| {
                callback(agent, env, thread, object, milliseconds);
            });
        }
        AgentEvent::Waited { object, has_timed_out } => {
            post(cx, MONITOR_WAITED, [Some(object)], |callback, agent, env, thread, [object]| {
                callback(agent, env, thread, object, has_timed_out);
            });
        }
    }
}

fn post_about(cx: &mut Cx, event: Event<extern "C" fn(&Environment, Env, JObject, JObject)>, object: Handle) {
    post(cx, event, [Some(object)], |callback, agent, env, thread, [object]| callback(agent, env, thread, object));
}

fn report_exhaustion(cx: &mut Cx, message: &str) {
    const OOM_ERROR: i32 = 1;
    const JAVA_HEAP: i32 = 2;
    const THREADS: i32 = 4;
    let flags = match message {
        "Java heap space" => OOM_ERROR | JAVA_HEAP,
        _ if message.starts_with("unable to create native thread") => OOM_ERROR | THREADS,
        _ => OOM_ERROR,
    };
    let description = CString::new(message).unwrap_or_default();
    post(cx, RESOURCE_EXHAUSTED, [], |callback, agent, env, _, []| {
        callback(agent, env, flags, 0, description.as_ptr())
    });
}

/// The world is stopped.
pub fn tell_of_collection(is_finished: bool) {
    let outer = SENDER.take();
    let event = if is_finished { COLLECTION_FINISH } else { COLLECTION_START };
    subscribers(event, None).into_iter().for_each(|(environment, callback)| callback(environment));
    SENDER.set(outer);
    if is_finished {
        tags::wake_sweeper();
    }
}

/// Asks agents to write out their data, as a user does with `SIGQUIT`.
pub fn request_data_dump(cx: &mut Cx) {
    for (environment, callback) in subscribers(DATA_DUMP_REQUEST, None) {
        send(cx, [], |_, []| callback(environment));
    }
}
