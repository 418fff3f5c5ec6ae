//! Compiled code and class unloading.
//!
//! Code that names classes which can be unloaded lies in an arena that lasts only while all of theirs do, and its
//! constants are roots of that arena. So code keeps no class alive, though its frames do.

use siphon_method_area::{Arena, Class};
use siphon_optimizer::ObjectId;
use siphon_runtime::{Cx, vm};

use crate::JIT;
use crate::names::Names;

/// Where a piece of code lies, and one class from each arena that it needs.
pub struct Home {
    pub arena: &'static Arena,
    pub classes: Box<[&'static Class]>,
}

impl Home {
    /// Finds the home of code with these names, and moves the constants that it has `kept` there.
    pub fn settle(_: &Cx, names: &mut Names, kept: impl Fn(ObjectId) -> bool) -> Home {
        let mut classes: Vec<&Class> = names.classes().filter(|class| !class.arena().is_permanent()).collect();
        classes.sort_unstable_by_key(|class| class.arena().group().number());
        classes.dedup_by_key(|class| class.arena().group());
        let area = &vm().method_area;
        if classes.is_empty() {
            return Home { arena: area.permanent_arena(), classes: Box::default() };
        }
        let arena = area.new_joint_arena(classes.iter().map(|class| class.arena()));
        for (_, root) in (0..).zip(&mut names.roots).filter(|&(id, _)| kept(ObjectId(id))) {
            let moved = arena.new_root();
            moved.set(root.get());
            vm().heap.free_root(std::mem::replace(root, moved));
        }
        Home { arena, classes: classes.into() }
    }
}

/// Withdraws the code that needs a class which is being unloaded. No frame of it exists.
pub fn forget_dead_classes() {
    if let Some(jit) = JIT.get() {
        jit.registry.lock().forget_dead_classes();
        jit.remembered.iter().for_each(|remembered| remembered.forget_dead_classes());
    }
}
