//! Operating system services that the JDK's libraries get through the VM.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;
use siphon_runtime::exceptions::UNSATISFIED_LINK;
use siphon_runtime::{Cx, Handle, Thrown, vm};

use crate::arch::{VaList, variadic};
use crate::{Env, Library, native};

#[unsafe(export_name = "JVM_LoadLibrary")]
unsafe extern "C" fn load_library(path: *const c_char, throw: bool) -> Option<Library> {
    // SAFETY: libjava passes a C string.
    let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
    let report = |error: &String| {
        let message = format!("{}: {error}", path.display());
        Env::current().thread().enter(|cx| _ = cx.throw(&UNSATISFIED_LINK, message));
    };
    Library::open(path.as_ref()).inspect_err(|error| _ = throw.then(|| report(error))).ok()
}

#[unsafe(export_name = "JVM_LoadZipLibrary")]
extern "C" fn load_zip_library() -> Option<Library> {
    Library::open(&vm().jdk.home.join("lib/libzip.so")).ok()
}

#[unsafe(export_name = "JVM_UnloadLibrary")]
unsafe extern "C" fn unload_library(library: Library) {
    // SAFETY: the class library unloads a library only when nothing can call it.
    unsafe { library.close() }
}

/// The handle may be `RTLD_DEFAULT`, which is null.
#[unsafe(export_name = "JVM_FindLibraryEntry")]
unsafe extern "C" fn find_library_entry(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the library passes a handle of the dynamic linker's and a C string.
    unsafe { libc::dlsym(handle, name) }
}

/// Whether the JDK's libraries are part of the executable.
#[unsafe(export_name = "JVM_IsStaticallyLinked")]
extern "C" fn is_statically_linked() -> bool {
    false
}

/// Unix paths are already in native form.
#[unsafe(export_name = "JVM_NativePath")]
extern "C" fn native_path(path: *mut c_char) -> *mut c_char {
    path
}

/// Where tools look for a VM's files, whatever `java.io.tmpdir` says.
#[native(export = "JVM_GetTemporaryDirectory")]
fn temporary_directory<'s>(cx: &mut Cx<'s>) -> Result<Handle<'s>, Thrown> {
    cx.new_string("/tmp")
}

#[unsafe(export_name = "JVM_RawMonitorCreate")]
extern "C" fn create_raw_monitor() -> NonNull<RawMutex> {
    Box::leak(Box::new(RawMutex::INIT)).into()
}

#[unsafe(export_name = "JVM_RawMonitorDestroy")]
extern "C" fn destroy_raw_monitor(_: Option<Box<RawMutex>>) {}

#[unsafe(export_name = "JVM_RawMonitorEnter")]
extern "C" fn enter_raw_monitor(monitor: &RawMutex) -> c_int {
    monitor.lock();
    0
}

#[unsafe(export_name = "JVM_RawMonitorExit")]
unsafe extern "C" fn exit_raw_monitor(monitor: &RawMutex) {
    // SAFETY: the caller entered it.
    unsafe { monitor.unlock() }
}

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// Unlike `vsnprintf`, this fails if the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: isize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    // SAFETY: the caller keeps to the contract of `vsnprintf`.
    let length = if size > 0 { unsafe { vsnprintf(buffer, size as usize, format, list) } } else { -1 };
    if (length as isize) < size { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller keeps to the contract of `vfprintf`.
    unsafe { vfprintf(file, format, list) }
}

variadic!(#[unsafe(no_mangle)] fn jio_snprintf(3) = jio_vsnprintf);
variadic!(#[unsafe(no_mangle)] fn jio_fprintf(2) = jio_vfprintf);
