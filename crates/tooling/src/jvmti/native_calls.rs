//! Native methods under a debugger. They report their entry and exit, and heed suspension before they return.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use siphon_classfile::BasicType;
use siphon_method_area::Method;
use siphon_runtime::native::{Arguments, NativeCode};
use siphon_runtime::{Cx, Handle, Raw, Thrown, vm};

use super::debugger::{Exit, IN_FLIGHT, observed, report_entry, report_exit};
use super::events::{EXCEPTION_CATCH, post};
use super::following::is_followed;
use super::suspension::heed;
use super::traces::Stored;
use super::versions::MethodId;

thread_local! {
    /// The reported exception that the youngest native method has cleared last.
    static CAUGHT: Cell<Option<Stored>> = const { Cell::new(None) };
}

fn replace_caught(exception: Option<Stored>) -> Option<Stored> {
    CAUGHT.try_with(|caught| caught.replace(exception)).ok().flatten()
}

/// The specification has such a catch reported as control returns to Java.
pub fn note_catch(cx: &mut Cx, exception: Handle) {
    let is_in_method = || cx.activations().next().is_some_and(|it| it.method.is_native());
    if IN_FLIGHT.get().is_some_and(|hash| hash == cx.identity_hash(cx.get(exception))) && is_in_method() {
        replace_caught(Some(Stored::object(cx, Some(cx.get(exception)))));
    }
}

fn report_catch(cx: &mut Cx, exception: Stored) {
    let Some((caller, bci)) = cx.activations().find_map(|it| Some((it.method, it.pc()?))) else { return };
    let (id, exception) = (MethodId::running(caller), exception.handle(cx));
    post(cx, EXCEPTION_CATCH, [exception], |callback, agent, env, thread, [exception]| {
        callback(agent, env, thread, id, bci.into(), exception);
    });
}

/// Finds the code of a native method.
pub fn bind_native(cx: &mut Cx, method: &'static Method) -> Result<NativeCode, Thrown> {
    if vm().is_debugged.load(Relaxed) { Ok(call_observed) } else { siphon_jni::bind_native(cx, method) }
}

fn code_of(cx: &mut Cx, method: &'static Method) -> Option<NativeCode> {
    thread_local!(static BOUND: RefCell<FxHashMap<&'static Method, NativeCode>> = RefCell::default());
    let known = BOUND.try_with(|bound| bound.borrow().get(&method).copied()).ok().flatten();
    let remember = |code: &NativeCode| _ = BOUND.try_with(|bound| bound.borrow_mut().insert(method, *code));
    known.or_else(|| siphon_jni::bind_native(cx, method).inspect(remember).ok())
}

fn call_observed<'s>(cx: &mut Cx<'s>, method: &'static Method, arguments: Arguments<'s>) -> u64 {
    let Some(code) = code_of(cx, method) else { return 0 };
    if is_followed(cx) && observed(cx).is_some() {
        report_entry(cx, method);
    }
    let (in_flight, outer) = (IN_FLIGHT.get(), replace_caught(None));
    let bits = code(cx, method, arguments);
    let has_thrown = cx.has_exception();
    let caught = replace_caught(outer).filter(|it| it.bits() != Raw::address_of(cx.exception()) as u64);
    // An exception that C has cleared is reported again if it is thrown again.
    if !has_thrown {
        IN_FLIGHT.set(in_flight);
    }
    if !is_followed(cx) && caught.is_none() {
        return bits;
    }
    let result = match method.return_type() {
        // SAFETY: the method has just returned this reference.
        BasicType::Reference if !has_thrown => Stored::object(cx, unsafe { Raw::from_address(bits as usize) }),
        _ => Stored::Bits(bits),
    };
    if let Some(thread) = observed(cx) {
        report_exit(cx, thread, method, if has_thrown { Exit::Abrupt } else { Exit::With(&result) });
        caught.into_iter().for_each(|exception| report_catch(cx, exception));
    }
    heed(cx);
    result.bits()
}
