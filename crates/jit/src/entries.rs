//! The Rust side of the [stubs](crate::arch). A class arrives as its address, and a reference as its object's.

use std::sync::atomic::Ordering::Relaxed;

use siphon_codegen::Stub;
use siphon_interpreter::Resume;
use siphon_method_area::{Class, Method};
use siphon_optimizer::{Fault, Service};
use siphon_runtime::exceptions::{ARITHMETIC, ARRAY_STORE};
use siphon_runtime::{AgentEvent, Cx, Handle, Thrown, vm};

use crate::caller::{Caller, Passed};
use crate::deoptimization::{Cause, deoptimize};
use crate::frames::Stopped;
use crate::oracle::class_of;
use crate::remembered::{Passage, pass_barrier};
use crate::{arch, leaves};

pub fn address_of(stub: Stub) -> usize {
    let stub: unsafe extern "C" fn() = match stub {
        Stub::Interpret => return siphon_interpreter::adapter_address(),
        Stub::Leaf(leaf) => return leaves::address_of(leaf),
        Stub::Deoptimize => arch::trap,
        Stub::StillHot => arch::counted_down,
        Stub::Poll => arch::poll,
        Stub::Barrier => arch::barrier,
        Stub::New => arch::new,
        Stub::NewArray => arch::new_array,
        Stub::Lock => arch::lock,
        Stub::Unlock => arch::unlock,
        Stub::IsSubclass => arch::test_subclass,
        Stub::Service(Service::Throw) => arch::throw,
        Stub::Service(Service::Catch) => arch::catch,
        Stub::Service(Service::Make(Fault::NullPointer)) => arch::null_pointer,
        Stub::Service(Service::Make(Fault::DivisionByZero)) => arch::division_by_zero,
        Stub::Service(Service::Make(Fault::IndexOutOfBounds)) => arch::index_out_of_bounds,
        Stub::Service(Service::Make(Fault::ClassCast)) => arch::class_cast,
        Stub::Service(Service::Make(Fault::ArrayStore)) => arch::array_store,
        Stub::Service(Service::New) => arch::new_registered,
        Stub::Service(Service::NewMultiArray) => arch::new_multi_array,
    };
    stub as usize
}

impl Caller {
    /// The address of what `make` allocates, or zero with an exception pending.
    fn allocate(self, make: impl for<'s> FnOnce(&mut Cx<'s>) -> Result<Handle<'s>, Thrown>) -> usize {
        self.enter(|cx| make(cx).map_or(0, |object| cx.get(object).address()))
    }

    /// Takes back the exception that `throw` leaves pending, unless that is an error in making it.
    fn make(self, fault: Fault, throw: impl FnOnce(&mut Cx<'_>) -> Thrown) -> usize {
        self.allocate(|cx| {
            let thrown = throw(cx);
            let exception = cx.catch(thrown);
            match class_of(fault).is_supertype_of(cx.get(exception).class()) {
                true => Ok(exception),
                false => Err(cx.throw_object(exception)),
            }
        })
    }

    /// Runs a slow path across which compiled code keeps what it has read from memory.
    fn unseen<R: Copy>(self, slow_path: impl FnOnce() -> R) -> R {
        let pauses = || vm().counters.session_pauses.load(Relaxed);
        let (before, result) = (pauses(), slow_path());
        if pauses() != before && self.enter(|cx| Stopped::youngest(cx).compiled.tables.checks_sessions) {
            deoptimize(self, Cause::Declined, Resume::Execute)
        }
        result
    }

    /// The frame's state may lie before the allocation, so it is for the interpreter to get there and throw.
    fn allocate_or_interpret(self, make: impl for<'s> FnOnce(&mut Cx<'s>) -> Result<Handle<'s>, Thrown>) -> usize {
        self.unseen(|| match self.allocate(make) {
            0 => {
                self.thread().header().exception.set(0);
                deoptimize(self, Cause::Declined, Resume::Execute)
            }
            object => object,
        })
    }
}

/// A class that compiled code names.
type Named = &'static Class;

pub extern "C" fn still_hot(method: &'static Method) {
    crate::policy::still_hot(method);
}

pub extern "C" fn poll(_: usize, _: usize, caller: Caller) {
    caller.unseen(|| {
        caller.enter(|cx| cx.poll());
        if caller.thread().must_throw() {
            deoptimize(caller, Cause::Declined, Resume::Execute)
        }
    })
}

pub extern "C" fn barrier(barrier: u32, _: usize, caller: Caller) {
    caller.unseen(|| match caller.enter(|cx| pass_barrier(cx, barrier)) {
        Ok(Passage::Open) => {}
        Ok(Passage::NotYet) => deoptimize(caller, Cause::Unlinked, Resume::Execute),
        Ok(Passage::Closed) => deoptimize(caller, Cause::Trap, Resume::Execute),
        Err(_) => deoptimize(caller, Cause::Trap, Resume::Throw),
    })
}

pub extern "C" fn new(class: Named, _: usize, caller: Caller) -> usize {
    caller.allocate_or_interpret(|cx| {
        let object = cx.allocate_instance(class)?;
        // Its first stores skip the barrier, and only the allocation buffer is sure to be young.
        let (start, bytes) = (cx.get(object).address(), cx.get(object).size());
        if start + bytes != cx.thread().header().allocation_top.get() {
            siphon_heap::barrier::mark_cards(start..start + bytes);
        }
        Ok(object)
    })
}

pub extern "C" fn new_array(class: Named, length: i32, caller: Caller) -> usize {
    caller.allocate_or_interpret(|cx| cx.new_array(class, length))
}

pub extern "C" fn new_registered(class: Named, _: usize, caller: Caller) -> usize {
    caller.allocate(|cx| cx.new_instance(class))
}

pub extern "C" fn new_multi_array(class: Named, dimensions: u32, caller: Caller) -> usize {
    let slots = &caller.thread().header().arguments[..dimensions as usize];
    caller.allocate(|cx| cx.new_multi_array(class, &slots.iter().map(|slot| slot.get() as i32).collect::<Vec<_>>()))
}

pub extern "C" fn lock(object: Passed, _: usize, caller: Caller) {
    let must_unmount = caller.enter(|cx| {
        if cx.may_block_unmounted() {
            return !cx.try_monitor_enter(object.get());
        }
        cx.monitor_enter(cx.root(object.get()));
        false
    });
    if must_unmount {
        deoptimize(caller, Cause::Contended(object), Resume::Execute)
    }
}

pub extern "C" fn unlock(_: usize, _: usize, caller: Caller) {
    caller.enter(|cx| cx.monitor_exit_newest());
}

pub extern "C" fn is_subclass(class: Named, of: Named) -> usize {
    class.is_subtype_of(of).into()
}

pub extern "C" fn trap(_: usize, _: usize, caller: Caller) {
    deoptimize(caller, Cause::Trap, Resume::Execute)
}

pub extern "C" fn deoptimize_returning(result: u64, _: usize, caller: Caller) {
    deoptimize(caller, Cause::Discarded, Resume::Return(result))
}

pub extern "C" fn deoptimize_throwing(_: usize, _: usize, caller: Caller) {
    deoptimize(caller, Cause::Trap, Resume::Throw)
}

pub extern "C" fn throw(exception: Passed, _: usize, caller: Caller) {
    _ = caller.enter(|cx| cx.throw_object(cx.root(exception.get())));
}

pub extern "C" fn catch(exception: Passed, _: usize, caller: Caller) {
    caller.enter(|cx| cx.tell_agents(AgentEvent::Catching(cx.root(exception.get()))));
}

pub extern "C" fn null_pointer(_: usize, _: usize, caller: Caller) -> usize {
    caller.make(Fault::NullPointer, |cx| cx.throw_null_pointer())
}

pub extern "C" fn division_by_zero(_: usize, _: usize, caller: Caller) -> usize {
    caller.make(Fault::DivisionByZero, |cx| cx.throw(&ARITHMETIC, "/ by zero"))
}

pub extern "C" fn index_out_of_bounds(index: i32, length: u32, caller: Caller) -> usize {
    caller.make(Fault::IndexOutOfBounds, |cx| cx.throw_index_out_of_bounds(index, length as usize))
}

pub extern "C" fn class_cast(object: Passed, class: Named, caller: Caller) -> usize {
    caller.make(Fault::ClassCast, |cx| cx.throw_class_cast(object.get().class(), class))
}

pub extern "C" fn array_store(object: Passed, _: usize, caller: Caller) -> usize {
    caller.make(Fault::ArrayStore, |cx| cx.throw(&ARRAY_STORE, object.get().class()))
}
