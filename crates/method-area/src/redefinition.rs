//! Later versions of a class, which agents and debuggers supply.
//!
//! Nothing of a class changes when it is redefined. A version is a second [`Class`] that has only a class file, a
//! run-time constant pool and methods, and shares the original's mirror. It has no instances and no loader lists it.
//! Objects, method tables and resolved references go on naming the original and its methods, each of which may name a
//! successor to run in its place. So frames, backtraces and threads that are resolving a reference all stay valid.

use std::sync::atomic::Ordering::{Acquire, Release};

use siphon_classfile::ClassFile;
use siphon_layout::class::ClassState;

use crate::class::Origin;
use crate::derive::{place, zeroed_words};
use crate::placement::Allocator;
use crate::{Class, Method, MethodArea, MethodOutline, Resolved, metaspace};

impl MethodArea {
    /// A version that nothing refers to yet. `file` must declare the same members as `original`, and last as long.
    pub fn derive_version(
        &self,
        original: &'static Class,
        file: ClassFile<'static>,
        outlines: &[MethodOutline],
    ) -> &'static Class {
        let (arena, this_class) = (original.arena, file.this_class);
        let allocator = &mut Allocator { arena, placement: None };
        let methods = arena.store_all(outlines.iter().enumerate().map(|(at, &it)| self.method_of(&file, at, it, &[])));
        let address = Class::allocate(allocator, &[]);
        for (method, member) in methods.iter_mut().zip(file.methods()) {
            let declared = original.declared_method(member.name(&file), member.descriptor(&file));
            (method.class, method.table_index) = (address, declared.expect("the members are the same").table_index);
        }
        let Class { name, flags, module, superclass, interfaces, .. } = *original;
        let mut version = self.outline(allocator, name, flags, module, superclass, interfaces);
        (version.header.display, version.header.mirror_slot) = (original.header.display, original.header.mirror_slot);
        (version.original, version.methods) = (Some(original), methods);
        version.resolved = zeroed_words(arena, file.pool.count().into());
        version.origin = Origin::File(file);
        version.set_state(ClassState::Initialized);
        // SAFETY: the address was allocated for an empty table.
        let version = unsafe { place(version, address, &[]) };
        version.settle(this_class, Resolved::Class(original));
        version
    }
}

impl Class {
    /// The class that this is a version of, or else this one.
    #[inline]
    pub fn original(&self) -> &'static Class {
        // SAFETY: every class lies in metaspace.
        self.original.unwrap_or_else(|| unsafe { Class::at(self.address()) })
    }

    /// The later versions of an original, newest first.
    pub fn versions(&self) -> impl Iterator<Item = &'static Class> + use<> {
        // SAFETY: only the address of a version is stored.
        let next =
            |of: &Class| Some(of.next_version.load(Acquire)).filter(|&it| it != 0).map(|it| unsafe { Class::at(it) });
        std::iter::successors(next(self), move |version| next(version))
    }

    /// Makes this version its original's newest. The world must be stopped.
    pub fn become_newest(&self) {
        self.next_version.store(self.original().next_version.swap(self.address(), Release), Release);
    }
}

impl Method {
    /// The method that this is a version of, or else this one.
    #[inline]
    pub fn original(&'static self) -> &'static Method {
        self.class().original.and_then(|class| class.declared_method_like(self)).unwrap_or(self)
    }

    /// What a call of this original method runs.
    #[inline]
    pub fn current(&'static self) -> &'static Method {
        match if self.details.load(Acquire) == 0 { 0 } else { self.details().successor.load(Acquire) } {
            0 => self,
            // SAFETY: only the address of a method is stored.
            address => unsafe { Method::at(address) },
        }
    }

    /// Whether calls no longer run this version, though frames of it may remain.
    pub fn is_superseded(&'static self) -> bool {
        self.original().current() != self
    }

    /// Makes this version its original's current one. The world must be stopped.
    pub fn become_current(&'static self) {
        self.original().details().successor.store(metaspace::address_of(self), Release);
    }
}
