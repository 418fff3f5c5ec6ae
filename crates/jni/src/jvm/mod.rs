//! The `JVM_*` and `jio_*` symbols that the JDK's libraries import for their own use.
//!
//! Those that are merely the C form of a native method stand beside that method. The libraries bind every symbol as
//! they load, so each must exist.

mod absent;
mod classes;
mod platform;
pub mod signals;
