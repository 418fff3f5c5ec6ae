//! Moving from phase to phase, with the event that marks each.

use std::sync::atomic::{AtomicBool, Ordering};

use siphon_runtime::{AgentEvent, Cx};

use super::events::{TRACING, VM_DEATH, VM_INIT, VM_START, post, was_ever_enabled};
use super::status::{PHASE, phase};
use super::{agents, following, search_paths, tags};

/// The modules have been defined.
pub fn begin_start_phase(cx: &mut Cx) {
    PHASE.store(phase::START, Ordering::Release);
    post(cx, VM_START, [], |callback, agent, env, _, []| callback(agent, env));
}

/// Boot is over. A Java agent's `premain` runs here.
pub fn begin_live_phase(cx: &mut Cx) {
    PHASE.store(phase::LIVE, Ordering::Release);
    search_paths::extend_class_path_as_asked(cx);
    if was_ever_enabled(TRACING) {
        cx.stop_the_world(following::review_threads);
    }
    post(cx, VM_INIT, [], |callback, agent, env, thread, []| callback(agent, env, thread));
    cx.tell_agents(AgentEvent::ThreadStarted);
}

/// The VM is about to end. Only the first call does anything.
pub fn end_live_phase(cx: &mut Cx) {
    static ENDING: AtomicBool = AtomicBool::new(false);
    if !ENDING.swap(true, Ordering::SeqCst) {
        tags::report_freed(cx);
        post(cx, VM_DEATH, [], |callback, agent, env, _, []| callback(agent, env));
        PHASE.store(phase::DEAD, Ordering::Release);
        cx.blocked(agents::unload_all);
    }
}
