//! The libraries of `-agentpath`, `-agentlib` and `-javaagent`.

use std::ffi::{CString, c_char, c_void};
use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;

use jni_sys::{JNI_OK, JavaVM};
use parking_lot::Mutex;
use siphon_jni::Library;

use super::status::{PHASE, phase};

pub struct Agent {
    /// As the command line gave it.
    pub name: String,
    /// Where the library may be, in order of preference.
    pub paths: Vec<PathBuf>,
    pub options: Option<CString>,
}

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error("Could not find agent library {0}: {1}")]
    Missing(String, String),
    #[error("Could not find Agent_OnLoad function in the agent library: {0}")]
    NoEntry(String),
    #[error("agent library failed Agent_OnLoad: {0}")]
    Failed(String),
}

/// A library's `Agent_OnUnload`, and the address of the `JavaVM` to pass it.
static UNLOADERS: Mutex<Vec<(extern "C" fn(usize), usize)>> = Mutex::new(Vec::new());

/// Loads an agent and runs its `Agent_OnLoad`. The VM exists, and has no threads or classes yet.
pub fn load_agent(Agent { name, paths, options }: Agent, java_vm: *const JavaVM) -> Result<(), AgentError> {
    type OnLoad = extern "C" fn(*const JavaVM, *mut c_char, *const c_void) -> i32;
    let mut problem = String::new();
    let library = paths.iter().find_map(|path| Library::open(path).map_err(|latest| problem = latest).ok());
    let library = library.ok_or_else(|| AgentError::Missing(name.clone(), problem))?;
    let on_load = library.symbol(c"Agent_OnLoad").ok_or_else(|| AgentError::NoEntry(name.clone()))?;
    // SAFETY: the specification gives these symbols their types.
    let (on_load, on_unload) = unsafe {
        let on_unload = library.symbol(c"Agent_OnUnload");
        (
            std::mem::transmute::<NonNull<c_void>, OnLoad>(on_load),
            std::mem::transmute::<Option<NonNull<c_void>>, Option<extern "C" fn(usize)>>(on_unload),
        )
    };
    UNLOADERS.lock().extend(on_unload.map(|on_unload| (on_unload, java_vm.expose_provenance())));
    PHASE.store(phase::ON_LOAD, Ordering::Release);
    // Agents write into their options and keep pointers to them.
    let status = on_load(java_vm, options.map_or(std::ptr::null_mut(), CString::into_raw), std::ptr::null());
    PHASE.store(phase::PRIMORDIAL, Ordering::Release);
    if status == JNI_OK { Ok(()) } else { Err(AgentError::Failed(name)) }
}

pub fn unload_all() {
    let unloaders = std::mem::take(&mut *UNLOADERS.lock());
    unloaders.into_iter().for_each(|(on_unload, java_vm)| on_unload(java_vm));
}
