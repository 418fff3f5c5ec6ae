//! The boundary between Java and native code (JVMS 2.5.6, 5.6, and the JNI specification).
//!
//! This crate does not know how bytecode runs, nor what the class library's own native methods do.

extern crate self as siphon_jni;

mod declaration;
mod env;
#[doc(hidden)]
pub mod glue;
pub mod marshal;
mod reference;

pub use declaration::{DECLARATIONS, Declaration};
pub use env::Env;
pub use reference::JObject;
pub use siphon_macros::native;
