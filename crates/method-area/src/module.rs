//! Run-time modules (JVMS 5.3.6): who reads whom, and who exports what.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use siphon_classfile::Utf8;
use siphon_heap::RootSlot;

use crate::Loader;
use crate::metaspace::resident;

pub struct Module {
    name: Option<Utf8<'static>>,
    loader: &'static Loader,
    is_open: bool,
    pub(crate) reads: Mutex<Vec<&'static Module>>,
    reads_all_unnamed: AtomicBool,
    /// Holds the `Module` object.
    pub object: RootSlot,
    pub version: OnceLock<String>,
    pub location: OnceLock<String>,
}

resident!(Module);

pub struct Package {
    /// In internal form.
    pub name: Utf8<'static>,
    pub module: &'static Module,
    pub exports: Mutex<Exports>,
}

#[derive(Default)]
pub struct Exports {
    pub to_all: bool,
    pub to_all_unnamed: bool,
    pub to: Vec<&'static Module>,
}

impl Module {
    pub fn new(loader: &'static Loader, name: Option<&[u8]>, is_open: bool) -> &'static Module {
        let (reads, reads_all_unnamed, version, location) = Default::default();
        let arena = loader.arena();
        let (name, object) = (name.map(|name| arena.store_name(name)), arena.new_root());
        let module = arena.store(Module { name, loader, is_open, reads, reads_all_unnamed, object, version, location });
        loader.modules.lock().push(module);
        module
    }

    pub fn name(&self) -> Option<Utf8<'static>> {
        self.name
    }

    #[inline]
    pub fn loader(&self) -> &'static Loader {
        self.loader
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// What [`Module::add_reads`] has been given.
    pub fn added_reads(&self) -> Vec<Option<&'static Module>> {
        let all_unnamed = self.reads_all_unnamed.load(Ordering::Acquire).then_some(None);
        self.reads.lock().iter().copied().map(Some).chain(all_unnamed).collect()
    }

    /// Lets this module read `other`, or every unnamed module.
    pub fn add_reads(&self, other: Option<&'static Module>) {
        match other {
            Some(other) => self.reads.lock().push(other),
            None => self.reads_all_unnamed.store(true, Ordering::Release),
        }
    }

    pub fn reads(&self, other: &Module) -> bool {
        match (self.name, other.name) {
            (None, _) | (_, Some(Utf8(b"java.base"))) => true,
            (_, None) if self.reads_all_unnamed.load(Ordering::Acquire) => true,
            _ => self == other || self.reads.lock().contains(&other),
        }
    }

    pub fn exports(&self, package: Utf8<'_>, to: &Module) -> bool {
        let exported = |package: &Package| {
            let exports = package.exports.lock();
            exports.to_all || exports.to_all_unnamed && to.name.is_none() || exports.to.contains(&to)
        };
        self.is_open || self == to || self.loader.package(package).is_some_and(exported)
    }
}

impl Package {
    pub(crate) fn new(module: &'static Module, name: &[u8]) -> &'static Package {
        let arena = module.loader.arena();
        arena.store(Package { name: arena.store_name(name), module, exports: Mutex::default() })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "module {name}"),
            None => f.write_str("unnamed module"),
        }
    }
}
