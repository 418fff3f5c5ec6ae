//! The values of the VM's options, for `HotSpotDiagnosticMXBean`.

use std::sync::OnceLock;

use jni_sys::jvalue;
use siphon_jni::{Env, JObject};
use siphon_runtime::{Cx, Handle, Thrown};

/// An option of the form `-XX:`, with the value that is in force. None can be changed while the VM runs.
pub struct Flag {
    pub name: &'static str,
    pub value: FlagValue,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub enum FlagValue {
    Bool(bool),
    Integer(i64),
    Bytes(usize),
    Double(f64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Origin {
    Default = 1,
    CommandLine = 2,
    /// Worked out from the machine.
    Ergonomic = 6,
}

pub(super) static SOURCE: OnceLock<fn() -> Vec<Flag>> = OnceLock::new();

pub(super) fn all() -> Vec<Flag> {
    SOURCE.get().map_or_else(Vec::new, |flags| flags())
}

/// A `jmmVMGlobal`.
#[repr(C)]
pub(super) struct Global {
    name: JObject,
    value: jvalue,
    ty: i32,
    origin: Origin,
    attributes: u32,
    reserved: [usize; 2],
}

impl Global {
    fn new(cx: &mut Cx, flag: &Flag) -> Result<Global, Thrown> {
        const BOOLEAN: i32 = 1;
        const LONG: i32 = 3;
        const DOUBLE: i32 = 4;
        const EXTERNAL: u32 = 2;
        let (value, ty) = match flag.value {
            FlagValue::Bool(z) => (jvalue { z }, BOOLEAN),
            FlagValue::Integer(j) => (jvalue { j }, LONG),
            FlagValue::Bytes(bytes) => (jvalue { j: bytes as i64 }, LONG),
            FlagValue::Double(d) => (jvalue { d }, DOUBLE),
        };
        let name = JObject::local(Some(cx.new_string(flag.name)?));
        Ok(Global { name, value, ty, origin: flag.origin, attributes: EXTERNAL, reserved: [0; 2] })
    }
}

/// The flag for each of the names if there is one, or without names every flag.
fn select<'a>(cx: &Cx, flags: &'a [Flag], names: Option<Handle>) -> Vec<Option<&'a Flag>> {
    let Some(names) = cx.get_nullable(names) else { return flags.iter().map(Some).collect() };
    let names = (0..names.length()).map(|index| names.element(index).map(|name| name.to_rust_string()));
    names.map(|name| flags.iter().find(|flag| Some(flag.name) == name.as_deref())).collect()
}

/// Returns how many of the zeroed `globals` it filled. Their names are local references, which outlive this call.
pub(super) unsafe extern "C" fn get_flags(env: Env, names: JObject, globals: *mut Global, room: i32) -> i32 {
    let flags = all();
    env.thread().enter(|cx| {
        // SAFETY: the library passes null or a `String[]`.
        let selected = select(cx, &flags, unsafe { names.resolve(cx) });
        let mut found = (0..room as usize).zip(selected).filter_map(|(index, flag)| Some((index, flag?)));
        let filled = found.try_fold(0, |count, (index, flag)| {
            // SAFETY: the index is within the library's array.
            Global::new(cx, flag).map(|global| unsafe { globals.add(index).write(global) }).map(|()| count + 1)
        });
        filled.unwrap_or(0)
    })
}
