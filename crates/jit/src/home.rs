//! The roots that compiled code has, and the classes that it needs.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use siphon_heap::{Group, RootSlot};
use siphon_method_area::Class;
use siphon_optimizer::ObjectId;
use siphon_runtime::{Cx, vm};

use crate::names::Names;

/// What ties a piece of code to the heap.
#[derive(Default)]
pub struct Home {
    /// One class from each arena that the code needs and that can be unloaded. They dangle once it is dead.
    pub classes: Box<[&'static Class]>,
    constants: Constants,
    keepsake: OnceLock<RootSlot>,
    is_dead: AtomicBool,
}

enum Constants {
    Strong(Box<[RootSlot]>),
    Joint(Group),
}

impl Default for Constants {
    fn default() -> Constants {
        Constants::Strong(Box::default())
    }
}

impl Home {
    /// Finds the home of code with these names, which takes over the constants that it has `kept`.
    pub fn settle(_: &Cx, names: &mut Names, kept: impl Fn(ObjectId) -> bool) -> Home {
        let mut classes: Vec<&Class> = names.classes().filter(|class| !class.arena().is_permanent()).collect();
        classes.sort_unstable_by_key(|class| class.arena().group().number());
        classes.dedup_by_key(|class| class.arena().group());
        let roots = (0..).zip(&mut names.roots).filter(|&(id, _)| kept(ObjectId(id))).map(|(_, root)| root);
        let (heap, roots) = (vm().heap, roots.collect::<Vec<_>>());
        let constants = if classes.is_empty() || roots.is_empty() {
            Constants::Strong(roots.into_iter().map(|root| *root).collect())
        } else {
            let group = heap.new_joint_group(classes.iter().map(|class| class.arena().group()));
            for root in roots {
                let moved = heap.new_root_in(group);
                moved.set(root.get());
                heap.free_root(std::mem::replace(root, moved));
            }
            Constants::Joint(group)
        };
        Home { classes: classes.into(), constants, ..Home::default() }
    }

    /// Whether a class that the code needs has been unloaded.
    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Relaxed)
    }

    /// Notes whether the pause that is in progress is unloading such a class, and says so.
    pub fn dies_now(&self) -> bool {
        !self.is_dead() && self.classes.iter().any(|class| class.arena().is_dead()) && !self.is_dead.swap(true, Relaxed)
    }

    pub fn keepsake(&self) -> RootSlot {
        *self.keepsake.get_or_init(|| vm().heap.new_weak_root())
    }

    pub fn may_be_frozen(&self) -> bool {
        self.keepsake.get().is_some_and(|slot| slot.get() != 0)
    }

    /// Gives up the roots. No collection may be running.
    pub fn leave(self) {
        let heap = vm().heap;
        self.keepsake.get().into_iter().for_each(|&slot| heap.free_root(slot));
        match &self.constants {
            Constants::Strong(roots) => roots.iter().for_each(|&slot| heap.free_root(slot)),
            Constants::Joint(_) if self.is_dead() => {}
            Constants::Joint(group) => heap.abandon_joint_group(*group),
        }
    }
}
