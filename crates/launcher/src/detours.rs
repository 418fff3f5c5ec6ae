//! Two of libjli's calls into the C library, redirected.
//!
//! The executable defines `dlopen` and `pthread_create`, so every library's calls arrive here. Each definition only
//! jumps, which leaves the return address that `dlopen` uses to resolve `$ORIGIN`. A jump leads to the C library
//! except between [`arm`] and the one call that it waits for.
//!
//! Pointing libjli at another `libjvm.so` instead would need a directory that holds one, and so a place to write.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use libc::{pthread_attr_t, pthread_t};
use siphon_runtime::thread::NATIVE_STACK_RESERVE;

type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
type Create = unsafe extern "C" fn(*mut pthread_t, *mut pthread_attr_t, *const c_void, *mut c_void) -> c_int;

static OPEN: AtomicPtr<c_void> = AtomicPtr::new(open as Open as *mut c_void);
static CREATE: AtomicPtr<c_void> = AtomicPtr::new(create as Create as *mut c_void);
static ARMED: AtomicBool = AtomicBool::new(false);

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlopen() {
    naked_asm!("jmp [rip + {}]", sym OPEN)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create() {
    naked_asm!("jmp [rip + {}]", sym CREATE)
}

/// Call this just before libjli starts.
pub fn arm() {
    ARMED.store(true, Relaxed);
}

fn original(name: &CStr) -> *mut c_void {
    // SAFETY: the name ends in NUL.
    unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }
}

/// Answers a request for HotSpot with this executable, which glibc would refuse to open by its path.
unsafe extern "C" fn open(path: *const c_char, flags: c_int) -> *mut c_void {
    let original = original(c"dlopen");
    // SAFETY: the caller keeps to the contract of `dlopen`.
    unsafe {
        let is_libjvm = !path.is_null() && CStr::from_ptr(path).to_bytes().ends_with(b"/libjvm.so");
        if is_libjvm {
            OPEN.store(original, Relaxed);
        }
        transmute::<*mut c_void, Open>(original)(if is_libjvm { std::ptr::null() } else { path }, flags)
    }
}

/// libjli gives the main thread exactly `-Xss` and no guard page. This adds what every other Java thread has.
unsafe extern "C" fn create(
    thread: *mut pthread_t,
    attributes: *mut pthread_attr_t,
    start: *const c_void,
    argument: *mut c_void,
) -> c_int {
    let original = original(c"pthread_create");
    // SAFETY: the caller keeps to the contract of `pthread_create`, and libjli's attributes are its own variable.
    unsafe {
        if !attributes.is_null() && ARMED.swap(false, Relaxed) {
            CREATE.store(original, Relaxed);
            let mut bytes = 0;
            libc::pthread_attr_getstacksize(attributes, &mut bytes);
            libc::pthread_attr_setstacksize(attributes, bytes.saturating_add(NATIVE_STACK_RESERVE));
            libc::pthread_attr_setguardsize(attributes, 1);
        }
        transmute::<*mut c_void, Create>(original)(thread, attributes, start, argument)
    }
}
