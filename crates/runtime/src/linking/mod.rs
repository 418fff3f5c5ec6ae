//! Resolving symbolic references (JVMS 5.4.3), with access control (JVMS 5.4.4) and method selection (JVMS 5.4.6).

mod access;
mod dynamic;
mod errors;
mod quiet;
mod resolution;

pub use access::is_accessible_from;
pub use quiet::{find_loaded, intrinsic_form, may_have_failed, needs_nestmates, resolve_quietly};
pub use resolution::{Callee, FieldAccess};
