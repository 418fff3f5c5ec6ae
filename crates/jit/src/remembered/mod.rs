//! Running the code that earlier processes compiled.
//!
//! The code is mapped as it lies in the file. It names each class at an address reserved for it, and a class is given
//! that address only if it has the same bytes, the same supertypes and an equivalent module. So whatever follows from
//! those alone, such as offsets and subtyping, needs no check. The rest is a [link](format::Link), which either holds
//! before the code is installed or is awaited at a barrier, or an [assumption](format::Assumption).
//!
//! # Invariants
//!
//! - **A reserved address is only ever one class's**, even after that is unloaded. Until then it holds zeros, and no
//!   object has it as its class.
//! - **Nothing is loaded, initialised or interned sooner than the interpreter would.**

mod binding;
mod constants;
pub mod format;
mod links;
mod units;

use std::sync::atomic::{AtomicU8, AtomicU32};

use format::*;
use siphon_cache::{Cache, Entry, Scope};
use siphon_heap::first_reserved_root;
use siphon_layout::space::CODE;
use siphon_runtime::vm;

pub use binding::signature;
pub use constants::mask;
pub use links::{Passage, pass_barrier};
pub use units::Status;

use crate::code_space::CODE_SPACE;
use crate::{arch, entries};

pub struct Remembered {
    pub entry: Entry,
    pub contents: Contents,
    pub scope: Scope,
    pub knowledge: &'static ArchivedKnowledge,
    pub index: &'static ArchivedIndex,
    /// By number, what has become of each class, domain, loader, unit and assumption in this process.
    classes: Box<[AtomicU8]>,
    modules: Box<[AtomicU32]>,
    loaders: Box<[AtomicU32]>,
    statuses: Box<[AtomicU8]>,
    compiled: Box<[AtomicU32]>,
    broken: Box<[AtomicU8]>,
}

fn zeroed<T: Default>(length: usize) -> Box<[T]> {
    std::iter::repeat_with(T::default).take(length).collect()
}

impl Remembered {
    /// Maps the program's code, or else what other programs have left of the JDK's. No class may exist yet.
    pub fn open(cache: &Cache) -> Option<Remembered> {
        let read = |scope| Some((cache.read(KIND, scope)?, scope));
        let (entry, scope) = read(Scope::Program).or_else(|| read(Scope::Jdk))?;
        let trailer = entry.read(entry.bytes.len().checked_sub(size_of::<ArchivedContents>())?..entry.bytes.len())?;
        // SAFETY: the cache vouches that this build wrote these bytes, and an allocation is aligned enough for them.
        let contents: Contents = native(unsafe { rkyv::access_unchecked::<ArchivedContents>(&trailer) });
        // SAFETY: likewise.
        let index = unsafe { rkyv::access_unchecked::<ArchivedIndex>(&entry.bytes[contents.index.range()]) };
        let knowledge = &index.knowledge;
        let remembered = Remembered {
            classes: zeroed(index.classes.len()),
            modules: zeroed(knowledge.domains.len()),
            loaders: zeroed(knowledge.domains.len()),
            statuses: zeroed(index.units.len()),
            compiled: zeroed(index.units.len()),
            broken: zeroed(index.assumptions.len()),
            entry,
            contents,
            scope,
            knowledge,
            index,
        };
        remembered.bind_primitives()?;
        for (grouped, count) in [false, true].into_iter().zip(index.roots) {
            let first = vm().heap.reserve_roots(grouped, count.to_native() as usize)?;
            assert_eq!(first.address(), first_reserved_root(grouped));
        }
        let stubs = index.stubs.iter().flat_map(|stub| {
            let stub = postcard::from_bytes(stub).expect("this build serialised the stub");
            arch::trampoline(entries::address_of(stub)).into_iter().chain(std::iter::repeat(0)).take(STUB_BYTES)
        });
        CODE_SPACE.start_with(
            &remembered.entry.file,
            remembered.contents.code.range().end,
            &stubs.collect::<Vec<_>>(),
        )?;
        Some(remembered)
    }

    #[inline]
    pub fn contains(&self, pc: usize) -> bool {
        pc < CODE.start + self.contents.code.range().end
    }

    /// What earlier runs have seen of a method.
    pub fn profile(&self, method: MethodRef) -> Option<Extent> {
        let profiles = &self.index.profiles;
        profiles.binary_search_by_key(&method, |entry| native(&entry.0)).ok().map(|found| native(&profiles[found].1))
    }
}
