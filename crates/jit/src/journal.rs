//! A record of the code that has been installed and of how it has fared, kept only for a tool that asks.

use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::Mutex;
use siphon_classfile::Bci;
use siphon_codegen::Resume;
use siphon_method_area::Method;
pub use siphon_optimizer::Reason;
use siphon_optimizer::{Graph, MethodId};

use crate::code_space::CODE_SPACE;
use crate::compiled::Compiled;
use crate::frames::Stopped;
pub use crate::oracle::Assumption;
use crate::task::Task;

/// An instruction.
pub type Site = (&'static Method, Bci);

/// A call's depth, its index in the caller, and the callee.
pub type Inlined<M> = (usize, Bci, M);

pub struct Entry {
    compiled: &'static Compiled,
    /// Each inlined call, before those within it. Code that came from an archive has no such record.
    pub inlined: Vec<Inlined<&'static Method>>,
    pub assumptions: Vec<Assumption>,
    /// Where guards have failed, why, and how often.
    pub traps: Vec<(Site, Reason, u64)>,
}

/// A call in machine code, at which the frame can be read.
pub struct Stop {
    pub return_address: usize,
    /// Innermost first.
    pub frames: Vec<Site>,
    /// Whether it gives the frame back to the interpreter.
    pub is_trap: bool,
}

#[derive(Default)]
struct Journal {
    entries: Vec<Entry>,
    /// The inlining of the last task that was optimised.
    latest: Option<(Task, Vec<Inlined<MethodId>>)>,
}

static JOURNAL: OnceLock<Mutex<Journal>> = OnceLock::new();

/// Starts the record.
pub fn keep() {
    JOURNAL.get_or_init(Mutex::default);
}

/// Lends the entries, oldest first. `reader` must not reach a safepoint.
pub fn read<R>(reader: impl FnOnce(&[Entry]) -> R) -> R {
    reader(JOURNAL.get().map(Mutex::lock).as_ref().map_or(&[], |journal| &journal.entries))
}

/// The addresses of the methods that are active at any `pc` of the code space, innermost first. Between two calls,
/// those are the methods that both calls are within. Classes must not be unloading.
pub fn methods_at(pc: usize) -> Vec<u32> {
    let Some(Compiled { tables, names, range, task, .. }) = CODE_SPACE.try_find(pc) else { return Vec::new() };
    let offset = (pc - range.start) as u32;
    let outermost_first = |index: usize| {
        let frames = tables.safepoints.get(index).into_iter().flat_map(|safepoint| tables.frames(safepoint));
        frames.map(|frame| names.method(frame.method).address()).collect::<Vec<_>>().into_iter().rev()
    };
    let next = tables.safepoints.binary_search_by_key(&offset, |safepoint| safepoint.offset);
    let (before, after) = next.map_or_else(|next| (next.wrapping_sub(1), next), |exact| (exact, exact));
    let shared = outermost_first(before).zip(outermost_first(after)).take_while(|(one, other)| one == other);
    let mut methods: Vec<u32> =
        std::iter::once(task.method.address()).chain(shared.skip(1).map(|pair| pair.0)).collect();
    methods.reverse();
    methods
}

fn write(writer: impl FnOnce(&mut Journal)) {
    if let Some(journal) = JOURNAL.get() {
        writer(&mut journal.lock());
    }
}

pub(crate) fn optimized(task: Task, graph: &Graph) {
    write(|journal| journal.latest = Some((task, graph.inlined.clone())));
}

pub(crate) fn installed(compiled: &'static Compiled, assumptions: &[Assumption]) {
    write(|journal| {
        let calls = journal.latest.take().filter(|(task, _)| *task == compiled.task).into_iter().flat_map(|(_, c)| c);
        let inlined = calls.map(|(depth, bci, callee)| (depth, bci, compiled.names.method(callee))).collect();
        journal.entries.push(Entry { compiled, inlined, assumptions: assumptions.into(), traps: Vec::new() });
    });
}

pub(crate) fn trapped(stopped: Stopped, reason: Reason) {
    write(|journal| {
        let entry = journal.entries.iter_mut().rfind(|entry| std::ptr::eq(entry.compiled, stopped.compiled));
        let (Some(entry), Some((method, frame))) = (entry, stopped.activations().next()) else { return };
        let site = (method, frame.bci.into());
        match entry.traps.iter_mut().find(|trap| (trap.0, trap.1) == (site, reason)) {
            Some((.., count)) => *count += 1,
            None => entry.traps.push((site, reason, 1)),
        }
    });
}

impl Entry {
    pub fn method(&self) -> &'static Method {
        self.compiled.task.method
    }

    /// The loop at which the code takes over a running frame, if that is what it is for.
    pub fn loop_entered(&self) -> Option<Bci> {
        self.compiled.task.osr
    }

    pub fn addresses(&self) -> Range<usize> {
        self.compiled.range.clone()
    }

    pub fn is_discarded(&self) -> bool {
        self.compiled.is_discarded()
    }

    pub fn stops(&self) -> impl Iterator<Item = Stop> {
        let Compiled { tables, names, range, .. } = self.compiled;
        tables.safepoints.iter().map(|safepoint| Stop {
            return_address: range.start + safepoint.offset as usize,
            frames: tables.frames(safepoint).map(|frame| (names.method(frame.method), frame.bci.into())).collect(),
            is_trap: matches!(safepoint.resume, Resume::Trap(_)),
        })
    }
}
