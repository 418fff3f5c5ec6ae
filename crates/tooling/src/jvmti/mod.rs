//! The JVM Tool Interface, as far as agents need it to transform classes as they load.
//!
//! A function is added by writing it and giving it a row in [`table`]. Agents run as native code does: their threads
//! are safe until a function asks for a `Cx`.

mod agents;
mod classes;
mod environment;
mod events;
mod general;
mod status;
mod table;

pub use agents::{Agent, AgentError, attach_agent, load_agent};
pub use environment::{is_version, new_environment};
pub use events::{begin_live_phase, begin_start_phase, end_live_phase};
