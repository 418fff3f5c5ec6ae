//! Functions for a thread's frames and their local variables.

use siphon_classfile::{Bci, Kind};
use siphon_jni::JObject;
use siphon_layout::frame::local_offset;
use siphon_method_area::Method;
use siphon_runtime::stack::{Activation, Frame, Slot};
use siphon_runtime::thread::World;
use siphon_runtime::{Cx, Raw, vm};

use super::arguments::{List, Ref, Room, allocate_bytes, local};
use super::environment::{Environment, can};
use super::following::review_threads;
use super::status::{Error, Out, Status, answer, paused, with_cx};
use super::suspension::require_still;
use super::threads::{CONTINUATION, ThreadId, alive, native_flag, platform_threads_in, record_of, state_of};
use super::traces::{Assignment, Stored, with_trace};
use super::versions::MethodId;

/// A thread's invocations, youngest first.
pub struct Stack<'a> {
    pub thread: ThreadId,
    positions: Vec<(&'static Method, Bci)>,
    /// Empty for a virtual thread that is not mounted.
    activations: Vec<Activation<'a>>,
    /// What such a thread has instead.
    continuation: Option<Raw<'a>>,
}

impl<'a> Stack<'a> {
    fn of(world: &'a World, object: Raw<'a>) -> Stack<'a> {
        let (thread, record) = (ThreadId::of(object), record_of(object));
        let mut activations = Vec::from_iter(record.into_iter().flat_map(|it| world.frames(it).activations()));
        let is_carrying = record.is_some_and(|it| world.current_thread(it) != world.carrier_thread(it));
        match activations.iter().rposition(|it| it.frame.enters_continuation()) {
            entry if thread.is_virtual => activations.truncate(entry.unwrap_or(0)),
            Some(entry) if is_carrying => drop(activations.drain(..=entry)),
            _ => {}
        }
        let continuation =
            (thread.is_virtual && activations.is_empty()).then(|| object.reference(&CONTINUATION)).flatten();
        let positions = match continuation {
            Some(continuation) => siphon_interpreter::suspended_activations(continuation),
            None => activations.iter().map(|it| (it.method, it.bci)).collect(),
        };
        Stack { thread, positions, activations, continuation }
    }

    pub fn position(&self, depth: i32) -> Result<(&'static Method, Bci), Error> {
        let depth = usize::try_from(depth).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
        self.positions.get(depth).copied().ok_or(Error::NO_MORE_FRAMES)
    }

    pub fn activation(&self, depth: i32) -> Result<Activation<'a>, Error> {
        self.position(depth)?;
        self.activations.get(depth as usize).copied().ok_or(Error::OPAQUE_FRAME)
    }

    /// How many invocations there are up to that one. Unlike its depth, this stays the same while it lasts.
    pub fn height(&self, depth: i32) -> usize {
        self.positions.len() - depth as usize
    }

    fn locals(&self, depth: i32) -> Result<Vec<Slot>, Error> {
        self.position(depth)?;
        Ok(match self.continuation {
            Some(continuation) => siphon_interpreter::suspended_values(continuation).swap_remove(depth as usize).locals,
            None => self.activation(depth)?.values().locals,
        })
    }

    /// The bits of a local of that kind.
    pub fn read(&self, depth: i32, slot: i32, kind: Kind) -> Result<u64, Error> {
        if self.position(depth)?.0.is_native() {
            return Err(Error::OPAQUE_FRAME);
        }
        let found = self.locals(depth)?.get(slot as usize).copied().ok_or(Error::INVALID_SLOT)?;
        if found.ty.kind().ok_or(Error::INVALID_SLOT)? != kind {
            return Err(Error::TYPE_MISMATCH);
        }
        let is_its = |it: &&Assignment| (it.height, it.slot) == (self.height(depth), slot as usize);
        Ok(with_trace(self.thread, |trace| {
            trace.assignments.iter().rfind(is_its).map_or(found.bits, |it| it.value.bits())
        }))
    }

    /// A compiled frame gets the value once the interpreter has taken it over.
    fn write(&self, world: &World, depth: i32, slot: i32, value: Stored) -> Status {
        let (activation, slot) = (self.activation(depth)?, slot as usize);
        let assignment = Assignment { height: self.height(depth), slot, value };
        with_trace(self.thread, |trace| {
            trace.assignments.retain(|it| (it.height, it.slot) != (assignment.height, slot));
            if !assign(activation, &assignment) {
                trace.assignments.push(assignment);
            }
        });
        review_threads(world);
        Ok(())
    }
}

/// Makes an assignment if the activation is interpreted, and says whether it is.
pub fn assign(activation: Activation, assignment: &Assignment) -> bool {
    let (Frame::Interpreted(frame), Some(code)) = (activation.frame, activation.method.code()) else { return false };
    if assignment.slot < code.max_locals.into() {
        let address = frame.fp() + local_offset(code.max_locals.into(), assignment.slot);
        // SAFETY: the frame is held still and has that local, which held a value of this kind.
        unsafe { (address as *mut u64).write(assignment.value.bits()) };
    }
    true
}

pub fn with_stack(thread: Ref, body: impl FnOnce(&Cx, &World, Stack) -> Status) -> Status {
    with_cx(|cx| paused(cx, |cx, world| body(cx, world, Stack::of(world, alive(thread.thread(cx)?)?))))
}

/// A `jvmtiFrameInfo`.
#[repr(C)]
pub struct Location(MethodId, i64);

impl Location {
    fn of((method, bci): (&'static Method, Bci)) -> Location {
        Location(MethodId::running(method), if method.is_native() { -1 } else { bci.into() })
    }
}

pub extern "C" fn count(_: &Environment, thread: Ref, count: Out<i32>) -> Status {
    with_stack(thread, |_, _, stack| answer(count, stack.positions.len() as i32))
}

pub extern "C" fn location(_: &Environment, thread: Ref, depth: i32, method: Out<MethodId>, bci: Out<i64>) -> Status {
    with_stack(thread, |_, _, stack| {
        let location = Location::of(stack.position(depth)?);
        answer(method, location.0).and(answer(bci, location.1))
    })
}

/// A negative `start` counts from the oldest frame.
pub extern "C" fn trace(
    _: &Environment,
    of: Ref,
    start: i32,
    most: i32,
    room: Room<Location>,
    count: Out<i32>,
) -> Status {
    with_stack(of, |_, _, Stack { positions, .. }| {
        let first = if start < 0 { positions.len().checked_add_signed(start as isize) } else { Some(start as usize) };
        let first = first.filter(|&first| most >= 0 && (start == 0 || first < positions.len()));
        let wanted = positions[first.ok_or(Error::ILLEGAL_ARGUMENT)?..].iter().take(most as usize);
        answer(count, wanted.len() as i32)?;
        room.fill(wanted.copied().map(Location::of))
    })
}

/// A `jvmtiStackInfo`.
#[repr(C)]
pub struct Trace {
    thread: JObject,
    state: i32,
    frames: *mut Location,
    count: i32,
}

/// The agent frees one block, which has the frames after the traces.
fn answer_traces(cx: &Cx, world: &World, threads: &[Raw], most: i32, traces: Out<*mut Trace>) -> Status {
    let most = usize::try_from(most).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
    let traces = traces.ok_or(Error::NULL_POINTER)?;
    let frames_of = |&thread: &Raw| Vec::from_iter(Stack::of(world, thread).positions.into_iter().take(most));
    let stacks: Vec<_> = threads.iter().map(frames_of).collect();
    let frame_count: usize = stacks.iter().map(Vec::len).sum();
    let block = allocate_bytes(threads.len() * size_of::<Trace>() + frame_count * size_of::<Location>())?;
    let first = *traces.write(block.cast());
    let mut next = first.wrapping_add(threads.len()).cast::<Location>();
    for (index, (&thread, stack)) in threads.iter().zip(stacks).enumerate() {
        let (state, count) = (state_of(thread) | native_flag(cx, world, thread), stack.len() as i32);
        // SAFETY: the block has room for each trace and each frame.
        unsafe {
            first.add(index).write(Trace { thread: local(cx, Some(thread)), state, frames: next, count });
            for position in stack {
                next.write(Location::of(position));
                next = next.add(1);
            }
        }
    }
    Ok(())
}

pub extern "C" fn all_traces(_: &Environment, most: i32, traces: Out<*mut Trace>, count: Out<i32>) -> Status {
    with_cx(|cx| {
        paused(cx, |cx, world| {
            let threads: Vec<_> = platform_threads_in(world).collect();
            answer(count, threads.len() as i32).and_then(|()| answer_traces(cx, world, &threads, most, traces))
        })
    })
}

pub extern "C" fn traces(_: &Environment, count: i32, of: List<Ref>, most: i32, traces: Out<*mut Trace>) -> Status {
    with_cx(|cx| {
        paused(cx, |cx, world| {
            let threads = of.items(count)?.iter().map(|thread| thread.thread(cx)).collect::<Result<Vec<_>, _>>()?;
            answer_traces(cx, world, &threads, most, traces)
        })
    })
}

pub extern "C" fn notify_pop(environment: &Environment, thread: Ref, depth: i32) -> Status {
    environment.require(can::SEE_FRAME_POPS)?;
    with_stack(thread, |cx, world, stack| {
        require_still(cx, stack.thread)?;
        let method = Some(stack.position(depth)?.0).filter(|it| !it.is_native()).ok_or(Error::OPAQUE_FRAME)?;
        let pop = (stack.height(depth), method);
        if !with_trace(stack.thread, |trace| trace.pops.insert(pop)) {
            return Err(Error::DUPLICATE);
        }
        review_threads(world);
        Ok(())
    })
}

pub extern "C" fn clear_pops(environment: &Environment, thread: Ref) -> Status {
    environment.require(can::SEE_FRAME_POPS)?;
    with_stack(thread, |cx, world, stack| {
        require_still(cx, stack.thread)?;
        with_trace(stack.thread, |trace| trace.pops.clear());
        review_threads(world);
        Ok(())
    })
}

/// The type of a local that is not a reference.
pub trait Number: Copy {
    const KIND: Kind;
    fn from_slot(bits: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty: $kind:ident in $bits:ty,)*) => {$(
        impl Number for $ty {
            const KIND: Kind = Kind::$kind;

            fn from_slot(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }

            fn to_slot(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

numbers! { i32: Int in u32, i64: Long in u64, f32: Float in u32, f64: Double in u64, }

/// Since JDK 21, only the locals of a thread that is held still may be used.
fn with_locals(agent: &Environment, thread: Ref, body: impl FnOnce(&Cx, &World, Stack) -> Status) -> Status {
    agent.require(can::ACCESS_LOCALS)?;
    with_stack(thread, |cx, world, stack| {
        if vm().jdk.has_virtual_threads() {
            require_still(cx, stack.thread)?;
        }
        body(cx, world, stack)
    })
}

pub extern "C" fn get<T: Number>(agent: &Environment, thread: Ref, depth: i32, slot: i32, value: Out<T>) -> Status {
    with_locals(agent, thread, |_, _, stack| answer(value, T::from_slot(stack.read(depth, slot, T::KIND)?)))
}

pub extern "C" fn set<T: Number>(agent: &Environment, thread: Ref, depth: i32, slot: i32, value: T) -> Status {
    with_locals(agent, thread, |_, world, stack| {
        stack.read(depth, slot, T::KIND)?;
        stack.write(world, depth, slot, Stored::Bits(value.to_slot()))
    })
}

/// A local reference to what a frame's slot, of reference type, holds now.
fn reference(cx: &Cx, bits: u64) -> JObject {
    // SAFETY: the slot has been read during this pause.
    local(cx, unsafe { Raw::from_address(bits as usize) })
}

pub extern "C" fn get_object(agent: &Environment, thread: Ref, depth: i32, slot: i32, value: Out<JObject>) -> Status {
    with_locals(agent, thread, |cx, _, stack| answer(value, reference(cx, stack.read(depth, slot, Kind::Reference)?)))
}

pub extern "C" fn get_receiver(agent: &Environment, thread: Ref, depth: i32, value: Out<JObject>) -> Status {
    with_locals(agent, thread, |cx, _, stack| {
        let is_static = stack.position(depth)?.0.is_static();
        let this =
            stack.locals(depth)?.first().copied().filter(|slot| !is_static && slot.ty.kind() == Some(Kind::Reference));
        answer(value, reference(cx, this.ok_or(Error::INVALID_SLOT)?.bits))
    })
}

pub extern "C" fn set_object(agent: &Environment, thread: Ref, depth: i32, slot: i32, value: Ref) -> Status {
    with_locals(agent, thread, |cx, world, stack| {
        stack.read(depth, slot, Kind::Reference)?;
        let (method, bci) = stack.position(depth)?;
        let mut variables =
            method.code().into_iter().flat_map(|code| code.local_variables(method.class().class_file()));
        let variable = variables.find(|it| i32::from(it.slot) == slot && (it.start..it.end).contains(&bci));
        if variable.zip(value.get(cx)).is_some_and(|(it, object)| !is_assignable(object.class(), it.descriptor.0)) {
            return Err(Error::TYPE_MISMATCH);
        }
        stack.write(world, depth, slot, Stored::object(cx, value.get(cx)))
    })
}

/// Judges by names, so that nothing need be loaded.
pub fn is_assignable(class: &'static siphon_method_area::Class, descriptor: &[u8]) -> bool {
    match (class.component(), descriptor) {
        (Some(component), [b'[', rest @ ..]) => is_assignable(component, rest),
        _ => class.ancestry().chain(class.all_interfaces().iter().copied()).any(|it| it.descriptor() == descriptor),
    }
}
