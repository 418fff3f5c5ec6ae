//! Resolving symbolic references (JVMS 5.4.3), with access control (JVMS 5.4.4) and method selection (JVMS 5.4.6).

mod access;
mod dynamic;
mod errors;
mod resolution;

pub use resolution::{Callee, FieldAccess};
