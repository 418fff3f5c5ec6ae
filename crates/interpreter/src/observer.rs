//! What tools need of the interpreter: stepping through bytecode, and sending calls to a method's new version.
//!
//! A method that nobody follows is decoded without any trace of this.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use siphon_classfile::Bci;
use siphon_method_area::Method;
use siphon_runtime::Cx;

use crate::operation::{Decoded, Flags};
use crate::registers::{address_of, steps};

pub trait Observer: Sync {
    /// Whether to report the method's instructions. Asked when it is first called, and must not reach a safepoint.
    fn follows(&self, method: &'static Method) -> bool;

    /// While armed: the youngest activation, which is followed, is about to run an instruction. This may block.
    fn instruction(&self, cx: &mut Cx);

    /// Whether the instruction need not be reported again, until [`reconsider_instructions`], to a thread that has not
    /// been asked to poll. This must not reach a safepoint.
    fn ignores(&self, _method: &'static Method, _bci: Bci) -> bool {
        false
    }

    /// While armed: the youngest activation, which is followed, has searched its exception table for the pending
    /// exception. Without a handler it is about to be popped.
    fn unwinding(&self, cx: &mut Cx, handler: Option<Bci>);

    /// Whether the method may be compiled or inlined, and so run unreported.
    fn may_compile(&self, method: &'static Method) -> bool;
}

static OBSERVER: OnceLock<&'static dyn Observer> = OnceLock::new();
static ARMED: AtomicBool = AtomicBool::new(false);
/// An observer's operation holds this in `a` if its instruction is known to be ignored.
static EPOCH: AtomicU32 = AtomicU32::new(1);

pub fn has_observer() -> bool {
    OBSERVER.get().is_some()
}

/// Forgets which instructions the observer ignores. The world must be stopped.
pub fn reconsider_instructions() {
    EPOCH.fetch_add(1, Ordering::Relaxed);
}

/// Offers a method to the compiler again at its next call or iteration, after the observer has kept it back.
pub fn reconsider_compiling(method: &Method) {
    let unspent = method.interpreter.countdown.swap(0, Ordering::Relaxed);
    let counted = |total: u64| total.saturating_add_signed(-i64::from(unspent));
    method.details().invocations.update(Ordering::Relaxed, Ordering::Relaxed, counted);
    let Some(decoded) = Decoded::of(method) else { return };
    for index in decoded.indices().filter(|&index| decoded.flags(index).contains(Flags::LOOP)) {
        let header = decoded.operation(index);
        header.b.store(crate::profile::iterations(header) as u32, Ordering::Relaxed);
        header.a.store(0, Ordering::Relaxed);
    }
}

/// Sends every later call of `original` to its current version. The world must be stopped.
pub fn forward_calls(original: &Method) {
    original.interpreter.entry.store(address_of::<EnterCurrent>(), Ordering::Release);
    original.header().entry.store(crate::arch::adapter_address(), Ordering::Release);
}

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
    step EnterCurrent(r) { r.enter(r.callee().current()) }

    pub(crate) step Observe(r) {
        if r.a() != EPOCH.load(Ordering::Relaxed) || r.must_poll(r.floor) {
            r.go::<Report>()
        }
        r.next()
    }

    step Report(r) {
        if let Some((observer, decoded)) = armed().zip(r.decoded()) {
            if observer.ignores(r.method(), decoded.bci(decoded.index_of(r.operation()))) {
                r.operation().a.store(EPOCH.load(Ordering::Relaxed), Ordering::Relaxed);
            }
            r.runtime(|cx| {
                observer.instruction(cx);
                cx.check_exception()
            });
        }
        r.next()
    }
}
