//! The JVM Tool Interface. See `docs/debugging.md`.
//!
//! A function is added by writing it and giving it a row in [`table`]. Agents run as native code does: their threads
//! are safe until a function asks for a `Cx`. No lock here is held at a safepoint, or while an agent runs.

mod agents;
mod arguments;
mod breakpoints;
mod classes;
mod debugger;
mod departures;
mod environment;
mod events;
mod following;
mod frames;
mod general;
mod groups;
mod heap;
mod members;
mod modules;
mod native_calls;
mod phases;
mod properties;
mod raw_monitors;
mod redefinition;
mod reports;
mod search_paths;
mod status;
mod suspension;
mod table;
mod tags;
mod threads;
mod traces;
mod transformation;
mod unobserved;
mod versions;

pub use agents::{Agent, AgentError, attach_agent, load_agent};
pub use environment::{is_version, new_environment};
pub use native_calls::bind_native;
pub use phases::{begin_live_phase, begin_start_phase, end_live_phase};
pub use properties::{Properties, offer_properties, system_properties};
pub use reports::request_data_dump;

/// The world is stopped.
pub fn forget_dead_classes() {
    transformation::forget_dead_origins();
    versions::forget_dead_methods();
}
