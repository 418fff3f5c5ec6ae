//! Unloading the classes whose arenas the collector has found unreachable (JLS 12.7).

use siphon_heap::Group;

use crate::{Arena, MethodArea};

/// Arenas that are [dead](Arena::is_dead) but still readable, so that others can forget them.
#[must_use]
pub struct Unloading {
    arenas: Vec<&'static Arena>,
}

impl MethodArea {
    /// An arena that stays until it has been [unpinned](Arena::unpin).
    pub fn new_arena(&self) -> &'static Arena {
        self.add_arena(self.heap.new_group())
    }

    /// An arena that stays for just as long as all of `needed` do. None of those is the permanent one.
    pub fn new_joint_arena<'a>(&self, needed: impl Iterator<Item = &'a Arena>) -> &'static Arena {
        self.add_arena(self.heap.new_joint_group(needed.map(Arena::group)))
    }

    fn add_arena(&self, group: Group) -> &'static Arena {
        let arena = Arena::new(self.heap, group);
        self.arenas.lock().insert(arena.group(), arena);
        arena
    }

    pub fn permanent_arena(&self) -> &'static Arena {
        self.boot_loader.arena()
    }

    pub fn unloaded_classes(&self) -> u64 {
        self.unloaded_classes.load(std::sync::atomic::Ordering::Relaxed)
    }

    /// Marks the arenas of `groups` as dead, and removes what the rest of the method area knows of them.
    pub fn begin_unloading(&self, groups: &[Group]) -> Unloading {
        let mut known = self.arenas.lock();
        let arenas: Vec<&Arena> = groups.iter().filter_map(|group| known.remove(group)).collect();
        arenas.iter().for_each(|arena| arena.mark_dead());

        let mut classes = self.classes.lock();
        let before = classes.len();
        classes.retain(|class| !class.arena().is_dead());
        self.unloaded_classes.fetch_add((before - classes.len()) as u64, std::sync::atomic::Ordering::Relaxed);
        classes.iter().for_each(|class| class.forget_dead_subtype());

        let mut loaders = self.loaders.lock();
        loaders.retain(|loader| !loader.arena().is_dead());
        loaders.iter().chain([&self.boot_loader]).for_each(|loader| loader.forget_dead_modules());
        Unloading { arenas }
    }
}

impl Unloading {
    /// # Safety
    /// Nothing may refer into the dead arenas any more.
    pub unsafe fn finish(self) {
        // SAFETY: the caller's promise.
        self.arenas.into_iter().for_each(|arena| unsafe { arena.free() });
    }
}
