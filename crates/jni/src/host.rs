//! What the JNI functions need from the crates above this one.

use std::sync::OnceLock;

use jni_sys::JavaVM;
use siphon_method_area::{Field, Method};
use siphon_runtime::{Cx, Handle, Thrown};

use crate::Library;

pub struct Host {
    pub libjava: Library,
    pub java_vm: fn() -> *const JavaVM,
    /// Called when a launcher looks up `main`, before that initialises the main class.
    pub reach_main: fn(&mut Cx),
    /// Called for `SIGQUIT`.
    pub dump_threads: fn(&mut Cx),
    /// The conversions between members and the objects of `java.lang.reflect`.
    pub method_of: fn(&Cx, Handle<'_>) -> &'static Method,
    pub field_of: fn(&Cx, Handle<'_>) -> &'static Field,
    pub reflect_method: for<'s> fn(&mut Cx<'s>, &'static Method) -> Result<Handle<'s>, Thrown>,
    pub reflect_field: for<'s> fn(&mut Cx<'s>, &'static Field) -> Result<Handle<'s>, Thrown>,
}

static HOST: OnceLock<Host> = OnceLock::new();

impl Host {
    /// Must precede the first bytecode.
    pub fn install(self) {
        assert!(HOST.set(self).is_ok(), "a process has one host");
    }
}

pub fn host() -> &'static Host {
    HOST.get().expect("the host is installed before boot")
}
