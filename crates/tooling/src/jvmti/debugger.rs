//! Turning what the interpreter does into a debugger's events.
//!
//! Under a debugger every instruction has a check before it. That passes at once unless the instruction may have a
//! breakpoint or a watchpoint, or the thread is [followed](super::following).

use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

use siphon_classfile::{BasicType, Bci, Instruction};
use siphon_interpreter::Observer;
use siphon_jni::JObject;
use siphon_method_area::{Field, Method};
use siphon_runtime::stack::Frame;
use siphon_runtime::{Cx, Handle, Raw, Value, vm};

use super::breakpoints::{self, field_access, instruction_at};
use super::events::*;
use super::following::{is_followed, review_threads};
use super::status::{during, phase};
use super::threads::ThreadId;
use super::traces::{Assignment, Departure, Stored, with_trace};
use super::unobserved::{is_unobserved, unobserved};
use super::versions::MethodId;
use super::{departures, frames, suspension};

/// In [`JUMPING`], stands for the caller of a frame that has been ended.
const CALLER: usize = usize::MAX;

thread_local! {
    /// The frame that last reported an instruction, if that was a jump. Its next one is no method entry.
    static JUMPING: Cell<usize> = const { Cell::new(0) };
    /// The identity hash of the exception that has been reported and not yet caught.
    pub static IN_FLIGHT: Cell<Option<u32>> = const { Cell::new(None) };
}

/// No bytecode may have run yet.
pub fn install() {
    vm().is_debugged.store(true, Relaxed);
    siphon_interpreter::set_observer(&Debugger);
    siphon_interpreter::arm_observer(true);
}

/// The current thread, unless its events are not to be sent.
pub fn observed(cx: &Cx) -> Option<ThreadId> {
    if is_unobserved() || during(&[phase::LIVE]).is_err() { None } else { ThreadId::current(cx) }
}

fn youngest(cx: &Cx) -> Option<(&'static Method, Bci)> {
    cx.activations().next().map(|activation| (activation.method, activation.bci))
}

/// The value `depth` slots below the top of the operand stack: its bits, or a handle if it is a reference.
fn operand<'s>(cx: &Cx<'s>, depth: usize, ty: BasicType) -> (u64, Option<Handle<'s>>) {
    let stack = cx.activations().next().map(|activation| activation.values().stack).unwrap_or_default();
    match (stack.iter().rev().nth(depth + ty.slots().max(1) - 1), ty) {
        (None, _) | (_, BasicType::Void) => (0, None),
        // SAFETY: the instruction takes a reference there, and the slot has just been read.
        (Some(slot), BasicType::Reference) => (0, cx.root_nullable(unsafe { Raw::from_address(slot.bits as usize) })),
        (Some(slot), _) => (slot.bits, None),
    }
}

/// A `jvalue` that holds whichever of the two is not zero.
fn to_c(bits: u64, object: JObject) -> u64 {
    bits | object.to_bits()
}

fn make_assignments(cx: &mut Cx, thread: ThreadId) {
    let is_done = with_trace(thread, |trace| {
        if trace.assignments.is_empty() {
            return false;
        }
        let all: Vec<_> = cx.activations().collect();
        let waits = |it: &Assignment| all.len().checked_sub(it.height).is_some_and(|at| !frames::assign(all[at], it));
        trace.assignments.retain(waits);
        trace.assignments.is_empty()
    });
    if is_done {
        cx.stop_the_world(review_threads);
    }
}

fn report_access(cx: &mut Cx, method: &'static Method, bci: Bci) -> Option<()> {
    let (index, access) = field_access(instruction_at(method, bci)?)?;
    // The instruction meets any error again.
    let field = cx.resolve_field(method, index, access).map_err(|thrown| cx.catch(thrown)).ok()?;
    let ty = if access.is_put { field.ty() } else { BasicType::Void };
    let holder = if access.is_static { None } else { Some(operand(cx, ty.slots(), BasicType::Reference).1?) };
    let value = access.is_put.then(|| operand(cx, 0, ty));
    report_watched(cx, (method, bci), field, holder, value);
    Some(())
}

pub fn report_access_from_c(cx: &mut Cx, holder: Handle, field: &'static Field, value: Option<Value>) {
    let value = value.map(|value| match value {
        Value::Reference(object) => (0, object),
        _ => (value.to_bits(cx), None),
    });
    if let Some(position) = observed(cx).and(youngest(cx)) {
        report_watched(cx, position, field, (!field.is_static()).then_some(holder), value);
    }
}

/// A modification has a value, in the form that [`operand`] gives.
fn report_watched(
    cx: &mut Cx,
    (method, bci): (&'static Method, Bci),
    field: &'static Field,
    holder: Option<Handle>,
    value: Option<(u64, Option<Handle>)>,
) {
    if !breakpoints::is_watched(field, value.is_some()) {
        return;
    }
    let (id, class) = (MethodId::running(method), Some(cx.mirror(field.class())));
    if let Some((bits, value)) = value {
        post(cx, FIELD_MODIFICATION, [class, holder, value], |callback, agent, env, thread, [class, holder, value]| {
            let letter = if field.ty() == BasicType::Reference { b'L' } else { field.ty().descriptor_char() };
            callback(agent, env, thread, id, bci.into(), class, holder, field, letter as _, to_c(bits, value));
        });
    } else {
        post(cx, FIELD_ACCESS, [class, holder], |callback, agent, env, thread, [class, holder]| {
            callback(agent, env, thread, id, bci.into(), class, holder, field);
        });
    }
}

pub fn report_entry(cx: &mut Cx, method: &'static Method) {
    let id = MethodId::running(method);
    post(cx, METHOD_ENTRY, [], |callback, agent, env, thread, []| callback(agent, env, thread, id));
}

#[derive(Clone, Copy)]
pub enum Exit<'a> {
    /// With the value on the operand stack.
    Return,
    With(&'a Stored),
    Abrupt,
}

/// The youngest frame is about to end.
pub fn report_exit(cx: &mut Cx, thread: ThreadId, method: &'static Method, exit: Exit) {
    let (id, is_abrupt) = (MethodId::running(method), matches!(exit, Exit::Abrupt));
    if enabled_for(thread) & METHOD_EXIT.bit() != 0 {
        let (bits, value) = match exit {
            Exit::Return => operand(cx, 0, method.return_type()),
            Exit::With(&Stored::Bits(bits)) => (bits, None),
            Exit::With(object) => (0, object.handle(cx)),
            Exit::Abrupt => (0, None),
        };
        post(cx, METHOD_EXIT, [value], |callback, agent, env, thread, [value]| {
            callback(agent, env, thread, id, is_abrupt, to_c(bits, value));
        });
    }
    if !with_trace(thread, |trace| trace.pops.iter().any(|pop| pop.1 == method)) {
        return;
    }
    let pop = (cx.activations().count(), method);
    if with_trace(thread, |trace| trace.pops.contains(&pop)) {
        post(cx, FRAME_POP, [], |callback, agent, env, thread, []| callback(agent, env, thread, id, is_abrupt));
        with_trace(thread, |trace| trace.pops.retain(|other| other.0 < pop.0));
        cx.stop_the_world(review_threads);
    }
}

/// Only the interpreter reports a catch, so it gets the exception if an agent wants that.
pub fn note_compiled_catch(cx: &mut Cx, exception: Handle) {
    match observed(cx) {
        Some(thread) if enabled_for(thread) & EXCEPTION_CATCH.bit() != 0 => _ = cx.throw_object(exception),
        Some(_) => IN_FLIGHT.set(None),
        None => {}
    }
}

/// Reports the pending exception, unless an earlier frame has.
pub fn report_throw(cx: &mut Cx) {
    if !vm().is_debugged.load(Relaxed) || observed(cx).is_none_or(|it| enabled_for(it) & EXCEPTION.bit() == 0) {
        return;
    }
    let Some(exception) = cx.root_nullable(cx.exception()) else { return };
    let hash = cx.identity_hash(cx.get(exception));
    if IN_FLIGHT.get() == Some(hash) {
        return;
    }
    let positions: Vec<_> = cx.activations().filter(|it| it.pc().is_some()).map(|it| (it.method, it.bci)).collect();
    let Some(&(method, bci)) = positions.first() else { return };
    let catcher = unobserved(cx, |cx| {
        Ok(positions.iter().find_map(|&(method, bci)| {
            let thrown = cx.class_of(exception);
            let mut catches = |index| match cx.resolve_class(method.class(), index) {
                Ok(caught) => thrown.is_subtype_of(caught),
                Err(failure) => (cx.catch(failure), false).1,
            };
            let handler = method.handlers_at(bci).find(|entry| entry.catch_type == 0 || catches(entry.catch_type))?;
            Some((MethodId::running(method), i64::from(handler.handler)))
        }))
    });
    let (catcher, handler) = catcher.ok().flatten().unwrap_or((MethodId::NULL, 0));
    post(cx, EXCEPTION, [Some(exception)], |callback, agent, env, thread, [exception]| {
        callback(agent, env, thread, MethodId::running(method), bci.into(), exception, catcher, handler);
    });
    IN_FLIGHT.set(Some(hash));
}

/// Waits while the thread is suspended. Breaks with a result if the youngest frame is then to end.
fn heed(cx: &mut Cx, thread: ThreadId, method: &'static Method) -> ControlFlow<u64> {
    if !is_followed(cx) {
        return Continue(());
    }
    suspension::heed(cx);
    let Some(departure) = departures::take_due(cx, thread) else { return Continue(()) };
    match &departure {
        Departure::Return(result) => report_exit(cx, thread, method, Exit::With(result)),
        Departure::Pop => with_trace(thread, |trace| _ = trace.pops.remove(&(cx.activations().count(), method))),
    }
    cx.stop_the_world(review_threads);
    JUMPING.set(CALLER);
    Break(match departure {
        Departure::Return(result) => result.bits(),
        Departure::Pop => {
            departures::keep_arguments(cx);
            0
        }
    })
}

/// Sends the events that come before an instruction. At each of them, a debugger may ask for the frame to end.
fn report_instruction(cx: &mut Cx, thread: ThreadId, method: &'static Method, bci: Bci) -> ControlFlow<u64> {
    let (id, fp) = (MethodId::running(method), cx.frames().next().map_or(0, Frame::fp));
    if is_followed(cx) {
        suspension::heed(cx);
        make_assignments(cx, thread);
        heed(cx, thread, method)?;
        if bci == 0 && ![fp, CALLER].contains(&JUMPING.get()) {
            report_entry(cx, method);
            heed(cx, thread, method)?;
        }
        post(cx, SINGLE_STEP, [], |callback, agent, env, thread, []| callback(agent, env, thread, id, bci.into()));
        heed(cx, thread, method)?;
    }
    if breakpoints::is_breakpoint(method, bci) {
        post(cx, BREAKPOINT, [], |callback, agent, env, thread, []| callback(agent, env, thread, id, bci.into()));
        heed(cx, thread, method)?;
    }
    if breakpoints::may_watch(method, bci) {
        report_access(cx, method, bci);
        heed(cx, thread, method)?;
    }
    let mut jumps = false;
    match instruction_at(method, bci).filter(|_| is_followed(cx)) {
        Some(Instruction::Return(_)) => {
            report_exit(cx, thread, method, Exit::Return);
            heed(cx, thread, method)?;
        }
        Some(other) => other.for_each_target(|target| jumps |= target == 0),
        None => {}
    }
    JUMPING.set(if jumps { fp } else { 0 });
    Continue(())
}

struct Debugger;

impl Observer for Debugger {
    fn follows(&self, _: &'static Method) -> bool {
        true
    }

    fn ignores(&self, method: &'static Method, bci: Bci) -> bool {
        !breakpoints::is_breakpoint(method, bci) && !breakpoints::may_watch(method, bci)
    }

    fn may_compile(&self, method: &'static Method) -> bool {
        breakpoints::may_compile(method)
    }

    fn instruction(&self, cx: &mut Cx) -> Option<u64> {
        cx.poll();
        let (thread, (method, bci)) = observed(cx).zip(youngest(cx))?;
        report_instruction(cx, thread, method, bci).break_value()
    }

    fn repeated_arguments(&self) -> Option<Vec<u64>> {
        departures::take_arguments()
    }

    fn unwinding(&self, cx: &mut Cx, handler: Option<Bci>) {
        report_throw(cx);
        let (Some(thread), Some((method, _))) = (observed(cx), youngest(cx)) else { return };
        match handler {
            Some(handler) => {
                IN_FLIGHT.set(None);
                let (id, exception) = (MethodId::running(method), cx.root_nullable(cx.exception()));
                post(cx, EXCEPTION_CATCH, [exception], |callback, agent, env, thread, [exception]| {
                    callback(agent, env, thread, id, handler.into(), exception);
                });
            }
            None if is_followed(cx) => {
                let in_flight = IN_FLIGHT.get();
                report_exit(cx, thread, method, Exit::Abrupt);
                IN_FLIGHT.set(in_flight);
            }
            None => {}
        }
    }
}
