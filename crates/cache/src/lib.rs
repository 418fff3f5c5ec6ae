//! The directory in which what one run has learnt waits for the next.
//!
//! # Invariants
//!
//! - **A file that cannot be used is a miss**, silently: one that is missing, damaged or from another configuration.
//! - **Only this user or root can have written a file that is used**, since it may hold machine code.
//! - **A file changes all at once**, so processes that race or are killed leave a whole one.
//!
//! This crate knows nothing of what a file holds, or of whether that is still true.

mod directory;
mod file;
mod report;

use std::fs::File;
use std::path::PathBuf;
use std::sync::OnceLock;

pub use directory::{Directory, Mode, SettingError};
pub use file::{ALIGNMENT, Entry, Miss, Stamp};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

/// Whom a file serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every program on this configuration.
    Jdk,
    Program,
}

/// A part of the VM that has something to remember.
#[derive(Clone, Copy)]
pub struct Keeper {
    /// Whether saving is worth a worker. It is asked at every exit, so it must be quick. A yes leads to a save.
    pub has_news: fn() -> bool,
    /// Runs in a fork of the process that has no other thread. It may read the method area, and run no Java.
    pub save: fn(&Cache),
}

/// A directory, as one run sees it.
pub struct Cache {
    pub directory: Directory,
    /// A line of `name: value` for each thing that every file depends on.
    configuration: String,
    program: String,
    keepers: Mutex<Vec<Keeper>>,
    misses: Mutex<Vec<(&'static str, Scope, Miss)>>,
}

static CACHE: OnceLock<Cache> = OnceLock::new();

/// This process's cache, unless it runs without one.
#[inline]
pub fn cache() -> Option<&'static Cache> {
    CACHE.get()
}

impl Cache {
    /// `program` only chooses among files, and vouches for nothing in them.
    pub fn new(directory: Directory, configuration: String, program: String) -> Cache {
        Cache { directory, configuration, program, keepers: Mutex::default(), misses: Mutex::default() }
    }

    pub fn install(self) {
        CACHE.get_or_init(|| self);
    }

    /// What a file says of itself: whom it serves on the first line, and then the configuration.
    fn label(&self, scope: Scope) -> String {
        format!("{}\n{}", if scope == Scope::Jdk { "the JDK" } else { &self.program }, self.configuration)
    }

    fn path(&self, kind: &str, label: &str) -> PathBuf {
        self.directory.path.join(format!("{:016x}.{kind}", xxh3_64(label.as_bytes())))
    }

    /// Maps what was last written as `kind`, a lowercase word.
    pub fn read(&self, kind: &'static str, scope: Scope) -> Option<Entry> {
        let label = self.label(scope);
        let entry = self.directory.check().and_then(|()| self.directory.open(&self.path(kind, &label), &label, true));
        let entry = entry.and_then(file::map);
        entry.inspect_err(|&miss| self.misses.lock().push((kind, scope, miss))).ok()
    }

    /// Replaces the file of that kind. A failure costs only speed, so none is reported.
    pub fn write(&self, kind: &str, scope: Scope, bytes: &[u8]) {
        let label = self.label(scope);
        self.directory.make_room(bytes.len() as u64).then(|| file::write(&self.path(kind, &label), &label, bytes));
    }

    pub fn add_keeper(&self, keeper: Keeper) {
        self.keepers.lock().push(keeper);
    }

    /// The work that this run leaves, if it leaves any and no other worker is busy.
    pub fn claim_work(&self) -> Option<Work<'_>> {
        let lock = (self.directory.mode != Mode::ReadOnly).then(|| self.directory.lock())?.ok()?;
        let mut keepers = self.keepers.lock().clone();
        keepers.retain(|keeper| (keeper.has_news)());
        (!keepers.is_empty()).then_some(Work { cache: self, keepers, lock })
    }
}

/// The right to be the directory's one worker.
pub struct Work<'a> {
    cache: &'a Cache,
    keepers: Vec<Keeper>,
    pub lock: File,
}

impl Work<'_> {
    pub fn run(&self) {
        self.cache.record_misses();
        self.keepers.iter().for_each(|keeper| (keeper.save)(self.cache));
    }
}
