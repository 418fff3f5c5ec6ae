//! How C re-enters the VM.

use std::ffi::c_void;

use siphon_runtime::{Cx, Thread, Thrown, fatal};

use crate::marshal::IntoC;

/// A `JNIEnv*`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*const c_void);

impl Env {
    #[inline]
    pub fn of(thread: &'static Thread) -> Env {
        Env(thread.jni_functions.as_ptr().cast())
    }

    /// The environment of the calling thread, which must be attached.
    pub fn current() -> Env {
        Env::of(Thread::current().unwrap_or_else(|| fatal("a thread that is not attached called into the VM")))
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
            let result = result.map(|result| result.unroot(cx));
            // SAFETY: the caller kept no handle, and the result no longer needs one.
            unsafe { cx.release_handles(mark) };
            // SAFETY: there has been no safepoint since `unroot`.
            result.map_or(R::FAILED, |result| unsafe { R::finish(cx, result) })
        })
    }
}
