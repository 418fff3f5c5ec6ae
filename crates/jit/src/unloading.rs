//! The end of compiled code. A full collection frees what nothing can enter and no frame runs.
//!
//! Code that names classes which can be unloaded keeps its constants in a group that lasts only while all of theirs do.
//! So code keeps no class alive, and its frames keep [few](crate::frames::Stopped::visit_classes).
//!
//! Frames on a stack are found by walking it. A frozen frame holds its code's *keepsake*, an object to which the code
//! has only a weak root, so the collector finds those at no extra cost.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use siphon_runtime::stack::Frame;
use siphon_runtime::thread::World;

use crate::code_space::CODE_SPACE;
use crate::compiled::Compiled;
use crate::installation::discard_in;
use crate::{Counter, JIT, jit};

/// Discards the code that needs a class which is being unloaded, and frees all that is out of use and has no frames.
pub fn free_unused_code(world: &World) {
    let registry = &mut *jit().registry.lock();
    let dying: Vec<_> = CODE_SPACE.all().into_iter().filter(|code| code.home.dies_now()).collect();
    discard_in(world, registry, &dying);
    let running = LazyCell::new(|| {
        let frames = world.threads().iter().flat_map(|thread| world.frames(thread));
        let code = |frame| if let Frame::Compiled(frame) = frame { Some(CODE_SPACE.find(frame.pc)) } else { None };
        frames.filter_map(code).map(|code| code.range.start).collect::<FxHashSet<_>>()
    });
    let is_needed = |code: &Compiled| {
        registry.own_code(code.task).is_some_and(|current| std::ptr::eq(current, code))
            || code.home.may_be_frozen()
            || running.contains(&code.range.start)
    };
    let unused = CODE_SPACE.disown(|code| !is_needed(code));
    for code in &unused {
        code.mark_discarded();
        Counter::FreedCompilations.add();
    }
    registry.forget_dead_classes();
    // SAFETY: the registry has forgotten the code, it has no frames, and all else that holds code keeps classes loaded.
    unused.into_iter().for_each(|code| unsafe { CODE_SPACE.free(code) });
}

/// Takes the classes that are being unloaded out of what this run remembers.
pub fn forget_dead_classes() {
    if let Some(jit) = JIT.get() {
        jit.remembered.iter().for_each(|remembered| remembered.forget_dead_classes());
        jit.timeline.iter().for_each(|timeline| timeline.forget_dead_classes());
    }
}
