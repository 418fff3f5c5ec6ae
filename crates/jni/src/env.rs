//! How C re-enters the VM.

use std::ffi::c_void;

use siphon_runtime::{Cx, Raw, Thread, Thrown, fatal};

use crate::marshal::IntoC;
use crate::new_local;

/// A `JNIEnv*`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*const c_void);

impl Env {
    /// The environment of the current thread.
    #[inline]
    pub fn of(thread: &'static Thread) -> Env {
        Env((&raw const thread.jni_functions).cast())
    }

    /// The environment of the calling thread, which must be attached.
    pub fn current() -> Env {
        Env::of(Thread::current().unwrap_or_else(|| fatal("a thread that is not attached called into the VM")))
    }

    pub fn as_ptr(self) -> *const c_void {
        self.0
    }

    #[inline]
    pub fn thread(self) -> &'static Thread {
        // SAFETY: every `Env` is made from a thread.
        unsafe { Thread::from_jni_env(self.0) }
    }

    /// Runs `body` for native code, and keeps none of its handles but the result.
    ///
    /// An exception that was already pending is set aside meanwhile, and stays pending unless `body` throws another.
    ///
    /// # Safety
    /// This must be the calling thread's environment, and no handle but the result may outlive `body`.
    #[inline]
    pub unsafe fn call_from_c<'s, R: IntoC>(self, body: impl FnOnce(&mut Cx<'s>) -> Result<R, Thrown>) -> R::C {
        self.thread().enter(|outer| {
            // SAFETY: the thread has just become running, and `outer` is not used again.
            let cx = &mut unsafe { Cx::new(outer.thread()) };
            let mark = cx.handle_mark();
            let pending = cx.check_exception().err().map(|thrown| cx.catch(thrown));
            let result = body(cx).ok();
            if let Some(pending) = pending.filter(|_| !cx.has_exception()) {
                _ = cx.throw_object(pending);
            }
            let referent = Raw::address_of(result.as_ref().and_then(|result| result.referent(cx)));
            // SAFETY: the caller kept no handle, and the referent cannot move before it has a new one.
            let local = unsafe {
                cx.release_handles(mark);
                new_local(cx, Raw::from_address(referent))
            };
            result.map_or(R::FAILED, |result| result.into_c(cx, local))
        })
    }
}
