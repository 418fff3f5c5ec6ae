//! The interface through which `libmanagement` and `libmanagement_ext` read the VM, which the JDK calls `jmm`.

pub(crate) mod attributes;
mod deadlock;
mod flags;
mod history;
mod memory;
mod notifier;
mod pools;
mod thread_info;
mod threads;

use std::sync::OnceLock;

pub use flags::{Flag, FlagValue, Origin};
use siphon_macros::jni_function;
use siphon_runtime::exceptions::UNSUPPORTED_OPERATION;
use siphon_runtime::{Cx, Handle, KnownClass, Thrown, vm};

use crate::diagnosis::{self, Existing};

/// That of JDK 17. JDK 21 has the next, which inserts one function.
const VERSION_3: i32 = 0x2003_0000;
const VERSION_4: i32 = 0x2004_0000;

/// The answer for a figure that this VM does not keep.
const UNAVAILABLE: i64 = -1;

/// Starts the record of collections, and says where the values of the options come from. Part of boot.
pub fn install(flags: fn() -> Vec<Flag>) {
    flags::SOURCE.get_or_init(|| flags);
    vm().collection_observer.get_or_init(|| history::record);
}

#[unsafe(export_name = "JVM_GetManagement")]
extern "C" fn get_management(version: i32) -> *const usize {
    static TABLE: OnceLock<Vec<usize>> = OnceLock::new();
    match version {
        VERSION_3 | VERSION_4 => TABLE.get_or_init(|| table(version)).as_ptr(),
        _ => std::ptr::null(),
    }
}

fn table(version: i32) -> Vec<usize> {
    macro_rules! addresses {
        ($($function:expr),* $(,)?) => { vec![$($function as *const () as usize),*] };
    }
    const TOTAL_ALLOCATED_IN_4: usize = 9;
    let mut table = addresses![
        unsupported,
        unsupported,
        if version == VERSION_3 {
            get_version::<VERSION_3> as extern "C" fn() -> i32
        } else {
            get_version::<VERSION_4>
        },
        attributes::optional_support,
        thread_info::get_thread_info,
        memory::pools,
        memory::managers,
        memory::pool_usage,
        memory::peak_pool_usage,
        threads::allocated_bytes,
        threads::allocated_bytes_of_each,
        memory::memory_usage,
        attributes::long_attribute,
        attributes::bool_attribute,
        attributes::set_bool_attribute,
        unsupported, // GetLongAttributes
        deadlock::find_monitor_deadlocks,
        unsupported, // GetThreadCpuTime
        unsupported, // GetVMGlobalNames
        flags::get_flags,
        unsupported, // GetInternalThreadTimes
        attributes::reset_statistic,
        memory::set_pool_sensor,
        memory::set_pool_threshold,
        memory::pool_collection_usage,
        memory::collector_attributes,
        memory::last_collection,
        threads::cpu_time,
        threads::cpu_time_of_each,
        dump_heap,
        deadlock::find_deadlocks,
        unsupported, // SetVMGlobal, which the library calls only for a writeable flag
        threads::total_allocated_bytes,
        thread_info::dump_threads,
        memory::set_collection_notifications,
        // The five functions of diagnostic commands, which `optional_support` does not offer.
        unsupported,
        unsupported,
        unsupported,
        unsupported,
        unsupported,
    ];
    if version == VERSION_4 {
        table.insert(TOTAL_ALLOCATED_IN_4, threads::total_allocated_bytes as *const () as usize);
    }
    table
}

extern "C" fn get_version<const VERSION: i32>() -> i32 {
    VERSION
}

#[jni_function]
fn dump_heap(cx: &mut Cx, path: Handle, only_live: bool) -> Result<i32, Thrown> {
    static IO_EXCEPTION: KnownClass = KnownClass::new("java/io/IOException");
    let path = cx.get(path).to_rust_string();
    let dumped = diagnosis::dump_heap(cx, path.as_ref(), only_live, Existing::Keep);
    dumped.map(|_| 0).map_err(|error| cx.throw(&IO_EXCEPTION, error))
}

#[jni_function]
fn unsupported(cx: &mut Cx) -> Result<i64, Thrown> {
    Err(cx.throw(&UNSUPPORTED_OPERATION, "Siphon does not support this management operation"))
}
