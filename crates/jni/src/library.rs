//! Shared libraries.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;

use siphon_classfile::Utf8;
use siphon_runtime::{Cx, Handle, Thrown, fatal};

use crate::host::host;
use crate::{Env, JObject, reference};

/// A handle from `dlopen`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

// SAFETY: any thread may use the dynamic linker's handles.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Loads a library and runs its initialisers, or says what the dynamic linker objected to.
    pub fn open(path: &Path) -> Result<Library, String> {
        let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: the path ends in NUL, and after a failure `dlerror` has a message for this thread.
        unsafe {
            let handle = NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY));
            handle.map(Library).ok_or_else(|| CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
        }
    }

    pub fn symbol(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open and the name ends in NUL.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
    }

    /// # Safety
    /// Nothing may use the library again.
    pub(crate) unsafe fn close(self) {
        // SAFETY: the handle is open.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

/// A string from bytes in the locale's encoding, such as a path or an option. libjava knows that encoding once it has
/// gathered the platform's properties.
pub fn new_platform_string<'s>(cx: &mut Cx<'s>, bytes: &[u8]) -> Result<Handle<'s>, Thrown> {
    let Some(text) = (!bytes.is_ascii()).then(|| CString::new(bytes).ok()).flatten() else {
        return cx.new_string_from_utf8(Utf8(bytes));
    };
    let symbol = host().libjava.symbol(c"JNU_NewStringPlatform");
    let symbol = symbol.unwrap_or_else(|| fatal("libjava has no JNU_NewStringPlatform"));
    let env = Env::of(cx.thread());
    reference::open_frame(cx);
    // SAFETY: this is the function's type, and it returns a local reference unless it throws.
    let string = unsafe {
        let decode = std::mem::transmute::<NonNull<c_void>, extern "C" fn(Env, *const c_char) -> JObject>(symbol);
        let string = cx.blocked(|| decode(env, text.as_ptr()));
        cx.check_exception()?;
        string.resolve(cx)
    };
    string.ok_or_else(|| cx.throw_null_pointer())
}
