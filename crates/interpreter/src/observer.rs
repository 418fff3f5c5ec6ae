//! Stepping through bytecode. A method that nobody follows is decoded without any trace of this.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use siphon_classfile::Bci;
use siphon_method_area::Method;
use siphon_runtime::Cx;

use crate::registers::steps;

pub trait Observer: Sync {
    /// Whether to report the method's instructions. Asked when it is first called, and must not reach a safepoint.
    fn follows(&self, method: &'static Method) -> bool;

    /// While armed: the youngest activation, which is followed, is about to run an instruction. This may block.
    fn instruction(&self, cx: &mut Cx);

    /// While armed: the youngest activation, which is followed, has searched its exception table for the pending
    /// exception. Without a handler it is about to be popped.
    fn unwinding(&self, cx: &mut Cx, handler: Option<Bci>);

    /// Whether the method may be compiled or inlined, and so run unreported.
    fn may_compile(&self, method: &'static Method) -> bool;
}

static OBSERVER: OnceLock<&'static dyn Observer> = OnceLock::new();
static ARMED: AtomicBool = AtomicBool::new(false);

/// Connects the process's one observer, before any method that it follows has run.
pub fn set_observer(observer: &'static dyn Observer) {
    assert!(OBSERVER.set(observer).is_ok(), "a VM has one observer");
    siphon_runtime::vm().keeps_all_classes.store(true, Ordering::Relaxed);
}

pub fn arm_observer(armed: bool) {
    ARMED.store(armed, Ordering::SeqCst);
}

/// Whether the observer, if any, lets the method be compiled or inlined.
pub fn may_compile(method: &'static Method) -> bool {
    OBSERVER.get().is_none_or(|observer| observer.may_compile(method))
}

pub(crate) fn follows(method: &'static Method) -> bool {
    OBSERVER.get().is_some_and(|observer| observer.follows(method))
}

#[inline(always)]
pub(crate) fn armed() -> Option<&'static dyn Observer> {
    if ARMED.load(Ordering::Relaxed) { OBSERVER.get().copied() } else { None }
}

steps! {
    pub step Observe(r) {
        if let Some(observer) = armed() {
            r.runtime(|cx| {
                observer.instruction(cx);
                cx.check_exception()
            });
        }
        r.next()
    }
}
