//! The boundary between Java and native code (JVMS 2.5.6, 5.6, and the JNI specification).
//!
//! Java calls out through [`bind_native`]. C calls in through the JNI functions, and the JDK's own libraries also
//! through the `JVM_*` symbols. A thread is safe while it runs C, so a collection never waits for native code.
//!
//! This crate does not know how bytecode runs, nor what the class library's own native methods do.

extern crate self as siphon_jni;

pub mod arch;
mod binding;
mod declaration;
mod env;
mod functions;
#[doc(hidden)]
pub mod glue;
mod host;
mod jvm;
mod library;
mod locals;
pub mod mangling;
pub mod marshal;
mod platform_string;
mod reference;
mod stubs;
pub mod threads;

pub use binding::{add_agent_library, bind_native, c_function_of};
pub use declaration::{DECLARATIONS, Declaration};
pub use env::Env;
pub use functions::{c_array, function_table, is_supported_version, table, versions_until};
pub use host::Host;
pub use jvm::signals::{has_received, start_signal_dispatcher};
pub use library::Library;
pub use locals::{in_local_frame, new_local};
pub use platform_string::new_platform_string;
pub use reference::{JObject, open_frame};
pub use siphon_macros::native;
pub use stubs::Stubs;
