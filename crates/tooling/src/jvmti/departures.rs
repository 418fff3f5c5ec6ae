//! Leaving a frame before its time: popping it, so that its call is made again, or forcing it to return.
//!
//! A request waits in the thread's trace until the frame is next about to run an instruction.

use std::cell::RefCell;

use siphon_classfile::{BasicType, FieldType, Instruction, Kind};
use siphon_runtime::stack::{Activation, Frame, Slot};
use siphon_runtime::thread::World;
use siphon_runtime::{Cx, Raw};

use super::arguments::Ref;
use super::breakpoints::instruction_at;
use super::environment::{Environment, can};
use super::following::review_threads;
use super::frames::{Number, Stack, is_assignable, with_stack};
use super::status::{Error, Status};
use super::suspension::require_still;
use super::threads::{ThreadId, record_of};
use super::traces::{Departure, Stored, with_trace};

thread_local! {
    /// The argument slots of a popped frame, on their way back to its caller.
    static ARGUMENTS: RefCell<Option<Vec<Stored>>> = const { RefCell::new(None) };
}

/// Keeps what the youngest frame's parameters hold now.
pub fn keep_arguments(cx: &Cx) {
    let Some(activation) = cx.activations().next() else { return };
    let keep = |slot: Slot| match slot.ty.kind() {
        // SAFETY: the slot has just been read.
        Some(Kind::Reference) => Stored::object(cx, unsafe { Raw::from_address(slot.bits as usize) }),
        _ => Stored::Bits(slot.bits),
    };
    let slots = activation.values().locals.into_iter().take(activation.method.argument_slots());
    ARGUMENTS.set(Some(slots.map(keep).collect()));
}

pub fn take_arguments() -> Option<Vec<u64>> {
    Some(ARGUMENTS.take()?.iter().map(Stored::bits).collect())
}

/// What the youngest frame is to do in place of its next instruction.
pub fn take_due(cx: &Cx, thread: ThreadId) -> Option<Departure> {
    with_trace(thread, |trace| {
        let (height, departure) = trace.departure.take_if(|(height, _)| cx.activations().count() <= *height)?;
        (cx.activations().count() == height).then_some(departure)
    })
}

fn request(thread: Ref, choose: impl FnOnce(&Cx, &World, &Stack, Activation) -> Result<Departure, Error>) -> Status {
    with_stack(thread, |cx, world, stack| {
        require_still(cx, stack.thread)?;
        let youngest = Some(stack.activation(0)?).filter(|it| it.pc().is_some()).ok_or(Error::OPAQUE_FRAME)?;
        let departure = choose(cx, world, &stack, youngest)?;
        with_trace(stack.thread, |trace| trace.departure = Some((stack.height(0), departure)));
        review_threads(world);
        Ok(())
    })
}

/// Whether the caller's instruction names the callee, as it does not if a method handle or the VM has made the call.
fn calls(caller: Activation, callee: Activation) -> bool {
    let Some(Instruction::Invoke(_, index)) = instruction_at(caller.method, caller.bci) else { return false };
    let named = caller.method.class().class_file().pool.member_ref(index);
    named.is_some_and(|it| (it.name, it.descriptor) == (callee.method.name(), callee.method.descriptor()))
}

pub extern "C" fn pop_frame(environment: &Environment, thread: Ref) -> Status {
    environment.require(can::POP_FRAMES)?;
    request(thread, |cx, world, stack, callee| {
        let (caller, method) = (stack.activation(1)?, callee.method);
        let frames = record_of(thread.thread(cx)?).into_iter().flat_map(|record| world.frames(record));
        let mut between = frames.take_while(|frame| frame.fp() < caller.frame.fp());
        let is_direct = calls(caller, callee) && !between.any(|frame| matches!(frame, Frame::Entry { .. }));
        // Bytecode may reuse a parameter's slot for something else.
        let receiver = (!method.is_static()).then_some(Kind::Reference);
        let parameters = method.parsed_descriptor().parameters().filter_map(|parameter| parameter.basic.kind());
        let next_slot = |slot, kind: Kind| stack.read(0, slot, kind).map(|_| slot + kind.slots() as i32);
        let has_arguments = receiver.into_iter().chain(parameters).try_fold(0, next_slot).is_ok();
        if is_direct && has_arguments { Ok(Departure::Pop) } else { Err(Error::OPAQUE_FRAME) }
    })
}

/// `kind` is `None` for `void`.
fn force_return(
    environment: &Environment,
    thread: Ref,
    kind: Option<Kind>,
    result: impl FnOnce(&Cx, FieldType) -> Result<Stored, Error>,
) -> Status {
    environment.require(can::FORCE_RETURN)?;
    request(thread, |cx, _, _, youngest| {
        let ty = Some(youngest.method.parsed_descriptor().return_type()).filter(|ty| ty.basic.kind() == kind);
        result(cx, ty.ok_or(Error::TYPE_MISMATCH)?).map(Departure::Return)
    })
}

pub extern "C" fn return_void(environment: &Environment, thread: Ref) -> Status {
    force_return(environment, thread, None, |_, _| Ok(Stored::Bits(0)))
}

pub extern "C" fn return_number<T: Number>(environment: &Environment, thread: Ref, value: T) -> Status {
    let bits = value.to_slot();
    force_return(environment, thread, Some(T::KIND), |_, ty| {
        Ok(Stored::Bits(match ty.basic {
            BasicType::Boolean => bits & 1,
            BasicType::Byte => i32::from(bits as i8).to_slot(),
            BasicType::Char => (bits as u16).into(),
            BasicType::Short => i32::from(bits as i16).to_slot(),
            _ => bits,
        }))
    })
}

pub extern "C" fn return_object(environment: &Environment, thread: Ref, value: Ref) -> Status {
    force_return(environment, thread, Some(Kind::Reference), |cx, ty| match value.get(cx) {
        Some(object) if !is_assignable(object.class(), ty.descriptor.0) => Err(Error::TYPE_MISMATCH),
        object => Ok(Stored::object(cx, object)),
    })
}
