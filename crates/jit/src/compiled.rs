//! A method's installed code, and discarding it when a new class breaks what it assumed.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use siphon_codegen::{Code, RelocationKind, Tables, Target, call_instruction};
use siphon_method_area::{Class, Method};
use siphon_runtime::Cx;
use siphon_runtime::classes::keep_classes_loaded;

use crate::code_space::{self, CODE_SPACE};
use crate::oracle::{Names, unique_target};
use crate::policy::Task;
use crate::unloading::Home;
use crate::{arch, entries, jit};

pub struct Compiled {
    pub task: Task,
    pub range: Range<usize>,
    pub tables: Tables,
    pub names: Names,
    pub home: Home,
    /// How often its guards have failed.
    pub traps: AtomicU32,
    discarded: AtomicBool,
    /// Where its calls return to once it is discarded.
    deoptimizer: usize,
}

/// Every instance of `receiver` selects `target` for `method`.
#[derive(Clone, Copy, PartialEq)]
pub struct Assumption {
    pub receiver: &'static Class,
    pub method: &'static Method,
    pub target: &'static Method,
}

impl Assumption {
    pub fn holds(self) -> bool {
        unique_target(self.receiver, self.method) == Some(self.target)
    }
}

impl Compiled {
    /// Copies `code` into the code space, where nothing calls it yet. `None` if there is no room.
    pub fn link(task: Task, code: Code, names: Names, home: Home) -> Option<&'static Compiled> {
        let Code { mut bytes, relocations, mut tables } = code;
        let length = bytes.len();
        let start = CODE_SPACE.add(length, |start| {
            for relocation in relocations {
                let target = match (relocation.target, relocation.kind) {
                    (Target::Symbol(symbol), _) => names.address_of(symbol),
                    (Target::Stub(stub), RelocationKind::Relative) => CODE_SPACE.near(entries::address_of(stub))?,
                    (Target::Stub(stub), _) => entries::address_of(stub),
                };
                let (at, target) = (relocation.offset as usize, target.wrapping_add_signed(relocation.addend as isize));
                match relocation.kind {
                    RelocationKind::Absolute => bytes[at..][..8].copy_from_slice(&target.to_le_bytes()),
                    RelocationKind::Absolute32 => bytes[at..][..4].copy_from_slice(&(target as u32).to_le_bytes()),
                    RelocationKind::Relative => {
                        bytes[at..][..4].copy_from_slice(&(target.wrapping_sub(start + at) as u32).to_le_bytes())
                    }
                }
            }
            Some(bytes)
        })?;
        tables.shrink_to_fit();
        let deoptimizer = CODE_SPACE.near(arch::returned_to_discarded_code as *const () as usize)?;
        let (range, traps, discarded) = (start..start + length, AtomicU32::new(0), AtomicBool::new(false));
        Some(CODE_SPACE.register(Compiled { task, range, tables, names, home, traps, discarded, deoptimizer }))
    }

    pub fn is_discarded(&self) -> bool {
        self.discarded.load(Ordering::Acquire)
    }

    /// Makes every frame of this code deoptimise when it is returned to.
    ///
    /// # Safety
    /// The world must be stopped, and nothing may enter the code again.
    unsafe fn discard(&self) {
        self.discarded.store(true, Ordering::Release);
        for safepoint in &self.tables.safepoints {
            let at = self.range.start + safepoint.offset as usize;
            // SAFETY: each frame is at a safepoint, so the only instructions that will run are these.
            unsafe { code_space::write(at, &call_instruction(at, self.deoptimizer)) }
        }
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        CODE_SPACE.free(self.range.clone());
    }
}

/// Discards the code whose assumptions `class` has broken.
pub fn discard_contradicted(cx: &mut Cx, class: &'static Class) {
    if !jit().registry.lock().contradicted_by(class).is_empty() {
        let _loaded = cx.blocked(keep_classes_loaded);
        let contradicted = jit().registry.lock().contradicted_by(class);
        discard(cx, &contradicted);
    }
}

pub fn discard(cx: &mut Cx, all: &[&'static Compiled]) {
    if all.is_empty() {
        return;
    }
    cx.stop_the_world(|_| {
        let mut registry = jit().registry.lock();
        for compiled in all.iter().filter(|compiled| !compiled.is_discarded()) {
            registry.withdraw(compiled);
            crate::worker::report(compiled.task, format_args!("discarded"));
            // SAFETY: the world is stopped, and the code has just been withdrawn.
            unsafe { compiled.discard() }
        }
    });
}
