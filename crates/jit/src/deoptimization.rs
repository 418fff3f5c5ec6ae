//! Replaces a compiled frame with the interpreted frames that it stands for.

use siphon_codegen::{self as codegen, Location};
use siphon_interpreter::{FrameImage, Resume};
use siphon_optimizer::{Reason, Type};
use siphon_runtime::{Cx, Raw};

use crate::caller::{Caller, Passed};
use crate::frames::Stopped;
use crate::{Counter, policy};

#[derive(Clone, Copy)]
pub enum Cause {
    /// A guard failed, or an exception arrived for a handler that was left out.
    Trap,
    /// A barrier's link may hold once the interpreter has run the instruction.
    Unlinked,
    /// A call has returned to discarded code.
    Discarded,
    /// A slow path has left the instruction to the interpreter.
    Declined,
    /// A virtual thread must wait for this lock, which only the interpreter lets it do off its carrier.
    Contended(Passed),
}

/// Deoptimises the frame that called the current stub.
pub fn deoptimize(caller: Caller, cause: Cause, how: Resume) -> ! {
    let (fp, frames, how) = caller.enter(|cx| {
        let stopped = Stopped::youngest(cx);
        let (frames, how) = rebuild(cx, stopped, cause, how);
        (stopped.frame.fp, frames, how)
    });
    // SAFETY: the tables describe a true state, and the Rust frames down to the stub own nothing.
    unsafe { siphon_interpreter::resume(caller.thread(), fp, frames, how) }
}

fn rebuild(cx: &mut Cx<'_>, stopped: Stopped, cause: Cause, how: Resume) -> (Vec<FrameImage>, Resume) {
    // Whatever reference is in flight must survive the allocations below.
    let (mut how, in_flight) = match (cause, how, stopped.safepoint.resume) {
        (Cause::Contended(object), ..) => (how, object.nullable()),
        (_, Resume::Return(bits), codegen::Resume::Return(Type::Ref)) => {
            // SAFETY: the call has just returned this reference.
            (how, unsafe { Raw::from_address(bits as usize) })
        }
        (_, Resume::Return(_), codegen::Resume::Execute) => (Resume::Execute, None),
        _ => (how, None),
    };
    let in_flight = cx.root_nullable(in_flight);
    let reason = if let codegen::Resume::Trap(reason) = stopped.safepoint.resume { reason } else { Reason::Unexpected };
    (if reason == Reason::Stress { Counter::StressDeoptimizations } else { Counter::Deoptimizations }).add();
    match cause {
        Cause::Trap => policy::trapped(cx, stopped, reason),
        Cause::Unlinked => policy::trapped(cx, stopped, Reason::Unlinked),
        _ => {}
    }

    // If the objects cannot be had, the innermost frame throws the error, with nulls in their place.
    let objects = stopped.make_objects(cx).inspect_err(|_| how = Resume::Throw).unwrap_or_default();
    let read = |&location: &Location| stopped.bits(cx, location, &objects);
    let tables = &stopped.compiled.tables;
    let image = |(method, entry): (_, &codegen::FrameEntry)| {
        let (locals, stack) = entry.slots.of(&tables.locations).split_at(entry.locals.into());
        FrameImage {
            method,
            bci: entry.bci.into(),
            locals: locals.iter().map(read).collect(),
            stack: stack.iter().map(read).collect(),
        }
    };
    let mut frames: Vec<_> = stopped.activations().map(image).collect();
    if let Some(object) = in_flight {
        how = deliver(&mut frames[0], cause, how, cx.get(object).address() as u64);
    }
    frames.reverse();
    (frames, how)
}

/// Gives the innermost frame the reference that was in flight.
fn deliver(frame: &mut FrameImage, cause: Cause, how: Resume, object: u64) -> Resume {
    match (cause, how) {
        (_, Resume::Return(_)) => Resume::Return(object),
        // The state of a lock is the one just after it.
        (Cause::Contended(_), Resume::Execute) if frame.bci == 0 => {
            if !frame.method.is_static() {
                frame.locals[0] = object;
            }
            Resume::Enter
        }
        (Cause::Contended(_), Resume::Execute) => {
            frame.bci -= 1;
            frame.stack.push(object);
            how
        }
        _ => how,
    }
}
