//! Linking code into the code space, and discarding it when what it assumed no longer holds.

use siphon_codegen::{Code, RelocationKind, Target, call_instruction};
use siphon_method_area::Class;
use siphon_runtime::classes::keep_classes_loaded;
use siphon_runtime::thread::World;
use siphon_runtime::{Cx, fatal};

use crate::code_space::{self, CODE_SPACE};
use crate::compiled::Compiled;
use crate::home::Home;
use crate::names::Names;
use crate::policy::Registry;
use crate::task::Task;
use crate::{arch, entries, jit};

/// Makes the field at `at` in `code`, which is to lie at `start`, name `target`.
pub fn relocate(code: &mut [u8], start: usize, at: usize, kind: RelocationKind, target: usize) {
    let value = match kind {
        RelocationKind::Absolute32 => target,
        RelocationKind::Relative => target.wrapping_sub(start + at),
    };
    code[at..][..size_of::<u32>()].copy_from_slice(&(value as u32).to_le_bytes());
}

/// Where the calls of discarded code return to.
fn deoptimizer() -> Option<usize> {
    CODE_SPACE.near(arch::returned_to_discarded_code as *const () as usize)
}

/// Copies `code` into the code space, where nothing calls it yet. `None` if there is no room.
pub fn link(task: Task, code: Code, names: Names, home: Home) -> Option<&'static Compiled> {
    let Code { mut bytes, relocations, mut tables } = code;
    let length = deoptimizer().map(|_| bytes.len())?;
    let start = CODE_SPACE.add(length, |start| {
        for relocation in relocations {
            let target = match (relocation.target, relocation.kind) {
                (Target::Symbol(symbol), _) => names.address_of(symbol),
                (Target::Stub(stub), RelocationKind::Relative) => CODE_SPACE.near(entries::address_of(stub))?,
                (Target::Stub(stub), _) => entries::address_of(stub),
            };
            let target = target.wrapping_add_signed(relocation.addend as isize);
            relocate(&mut bytes, start, relocation.offset as usize, relocation.kind, target);
        }
        Some(bytes)
    })?;
    tables.shrink_to_fit();
    Some(CODE_SPACE.register(Compiled::new(task, start..start + length, tables, names, home, None)))
}

/// Makes every frame of the code deoptimise when it is returned to.
///
/// # Safety
/// The world must be stopped, and nothing may enter the code again.
unsafe fn patch_returns(compiled: &Compiled) {
    compiled.mark_discarded();
    let deoptimizer = deoptimizer().unwrap_or_else(|| fatal("the code space is full"));
    for safepoint in &compiled.tables.safepoints {
        let at = compiled.range.start + safepoint.offset as usize;
        // SAFETY: each frame is at a safepoint, so the only instructions that will run are these.
        unsafe { code_space::write(at, &call_instruction(at, deoptimizer)) }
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
    if !all.is_empty() {
        cx.stop_the_world(|world| discard_in(world, &mut jit().registry.lock(), all));
    }
}

pub fn discard_in(_: &World, registry: &mut Registry, all: &[&'static Compiled]) {
    for compiled in all.iter().filter(|compiled| !compiled.is_discarded()) {
        registry.withdraw(compiled);
        crate::worker::report(compiled.task, format_args!("discarded"));
        // SAFETY: the world is stopped, and the code has just been withdrawn.
        unsafe { patch_returns(compiled) }
    }
}
