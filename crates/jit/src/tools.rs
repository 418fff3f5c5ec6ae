//! Giving up code when an agent redefines a method, or a debugger wants to stop in one.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use siphon_cache::Keeper;
use siphon_interpreter::has_observer;
use siphon_method_area::Method;
use siphon_runtime::thread::World;

use crate::remembered::Remembered;
use crate::{installation, jit, saving};

/// Whether some class is no longer what its digest says.
static IS_ALTERED: AtomicBool = AtomicBool::new(false);
/// The addresses of the affected methods that remembered code could name.
static REPLACED: Mutex<FxHashSet<u32>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));

/// Saves only the code of a program that ran as it was written.
pub const KEEPER: Keeper = Keeper {
    has_news: || is_ordinary() && (saving::KEEPER.has_news)(),
    save: |cache| {
        if is_ordinary() {
            (saving::KEEPER.save)(cache);
        }
    },
};

fn is_ordinary() -> bool {
    !IS_ALTERED.load(Relaxed) && !has_observer()
}

/// Whether a unit must not be installed: it could run unobserved, or names a method that has been replaced.
pub fn forbid(remembered: &Remembered, unit: u32) -> bool {
    // A unit may name methods that do not exist, so only addresses are compared.
    let is_replaced = |method: &Method| REPLACED.lock().contains(&method.address());
    let is_stale = || remembered.compiled(unit).names.all_methods().any(is_replaced);
    has_observer() || IS_ALTERED.load(Relaxed) && is_stale()
}

pub fn discard_naming(world: &World, methods: &[&'static Method]) {
    IS_ALTERED.store(true, Relaxed);
    let affected: FxHashSet<u32> = methods.iter().map(|method| method.address()).collect();
    let placed = methods.iter().filter(|method| method.class().placement_number().is_some());
    REPLACED.lock().extend(placed.map(|method| method.address()));
    let registry = &mut *jit().registry.lock();
    registry.is_job_stale = true;
    registry.installed.retain(|code| !code.is_discarded());
    let mut all = registry.installed.clone();
    if let Some(remembered) = &jit().remembered {
        all.extend(remembered.units_that_have_run().map(|unit| remembered.compiled(unit)));
    }
    // Remembered code may also hold methods of classes that have yet to be loaded.
    let is_affected = |method: &Method| affected.contains(&method.address());
    all.retain(|code| code.unit.is_some() && has_observer() || code.names.all_methods().any(is_affected));
    installation::discard_in(world, registry, &all);
}
