//! A method's machine code, and how it has fared.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use siphon_codegen::Tables;

use crate::home::Home;
use crate::names::Names;
use crate::task::Task;

pub struct Compiled {
    pub task: Task,
    pub range: Range<usize>,
    pub tables: Tables,
    pub names: Names,
    pub home: Home,
    /// Its number among the remembered units, if it is one.
    pub unit: Option<u32>,
    /// How often it has deoptimised to wait for a link.
    pub waits: AtomicU32,
    /// One more than the last constant link that a barrier found not to hold.
    pub awaited: AtomicU32,
    /// How often its guards have failed.
    pub traps: AtomicU32,
    discarded: AtomicBool,
}

impl Compiled {
    pub fn new(
        task: Task,
        range: Range<usize>,
        tables: Tables,
        names: Names,
        home: Home,
        unit: Option<u32>,
    ) -> Compiled {
        let (waits, awaited, traps, discarded) = Default::default();
        Compiled { task, range, tables, names, home, unit, waits, awaited, traps, discarded }
    }

    pub fn remembered(unit: u32, task: Task, range: Range<usize>, tables: Tables, names: Names) -> Compiled {
        Compiled::new(task, range, tables, names, Home::default(), Some(unit))
    }

    pub fn awaited(&self) -> Option<u32> {
        self.awaited.load(Ordering::Relaxed).checked_sub(1)
    }

    /// Whether compiling it again would give something better.
    pub fn has_failed(&self) -> bool {
        self.traps.load(Ordering::Relaxed) > 0 || self.is_discarded()
    }

    pub fn is_discarded(&self) -> bool {
        self.discarded.load(Ordering::Acquire)
    }

    pub fn mark_discarded(&self) {
        self.discarded.store(true, Ordering::Release);
    }
}
