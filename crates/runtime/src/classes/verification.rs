//! Linking a class (JVMS 5.4): verifying it and imposing the loading constraints of its method tables.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use siphon_classfile::{AccessFlags, Utf8};
use siphon_layout::class::ClassState;
use siphon_method_area::{Class, Loader, Signature};
use siphon_verifier::{Hierarchy, LoadFailed, VerifyError};

use super::questions;
use crate::exceptions::{CLASS_FORMAT, VERIFY};
use crate::{Cx, KnownClass, Thrown, vm};

/// The superclass of the accessors that older libraries generate for reflection, which are not type-safe.
pub(crate) static MAGIC_ACCESSOR: KnownClass = KnownClass::new("jdk/internal/reflect/MagicAccessorImpl");

/// Whether the class files of `loader` are checked, or taken on trust.
pub(super) fn is_verified(loader: &Loader) -> bool {
    let options = &vm().options;
    if loader.is_boot() { options.verify_all } else { !options.verify_none }
}

impl Cx<'_> {
    /// Links `class` and its supertypes. None of a class's code runs before this has succeeded.
    ///
    /// As on HotSpot, a class that fails stays unlinked, and every later attempt meets the error afresh.
    #[inline]
    pub fn link(&mut self, class: &'static Class) -> Result<(), Thrown> {
        if class.state() == ClassState::Loaded { self.link_slowly(class, is_verified(class.loader())) } else { Ok(()) }
    }

    /// Links a class that the VM has written itself.
    pub(super) fn link_unverified(&mut self, class: &'static Class) -> Result<(), Thrown> {
        self.link_slowly(class, false)
    }

    fn link_slowly(&mut self, class: &'static Class, is_verified: bool) -> Result<(), Thrown> {
        self.check_stack()?;
        class.superclass().iter().chain(class.interfaces()).try_for_each(|supertype| self.link(supertype))?;
        if is_verified && !MAGIC_ACCESSOR.is_supertype_of(class) {
            self.verify(class)?;
        }
        self.constrain_method_tables(class)?;
        // No lock is held while loaders run, so another thread may have linked the class too, and gone further.
        let (loaded, linked) = (ClassState::Loaded as u8, ClassState::Linked as u8);
        if class.header().state.compare_exchange(loaded, linked, AcqRel, Acquire).is_ok() {
            self.tell_agents(crate::vm::AgentEvent::Prepared(class));
        }
        Ok(())
    }

    fn verify(&mut self, class: &'static Class) -> Result<(), Thrown> {
        match questions::verify(class, &mut Namespace { cx: self, class }) {
            Ok(()) => Ok(()),
            Err(VerifyError::Unverifiable(message)) => Err(self.throw(&VERIFY, message)),
            Err(VerifyError::Malformed(message)) => Err(self.throw(&CLASS_FORMAT, message)),
            Err(VerifyError::LoadFailed) => Err(self.check_exception().expect_err("loading has thrown")),
        }
    }
}

/// The classes that `class` knows by name. Failing to load one leaves the exception pending.
pub(super) struct Namespace<'c, 's> {
    pub cx: &'c mut Cx<'s>,
    pub class: &'static Class,
}

impl Namespace<'_, '_> {
    fn load(&mut self, name: Utf8<'_>) -> Result<&'static Class, LoadFailed> {
        if name == self.class.name() {
            return Ok(self.class);
        }
        let loader = self.class.loader();
        let loaded = self.cx.load_class(loader, name).map_err(|_| LoadFailed)?;
        self.cx.check_package_access(self.class, loader, loaded).map(|()| loaded).map_err(|_| LoadFailed)
    }
}

impl Hierarchy<'static> for Namespace<'_, '_> {
    fn is_interface(&mut self, class: Utf8<'_>) -> Result<bool, LoadFailed> {
        self.load(class).map(Class::is_interface)
    }

    fn is_subclass(&mut self, class: Utf8<'_>, ancestor: Utf8<'_>) -> Result<bool, LoadFailed> {
        let ancestor = self.load(ancestor)?;
        Ok(self.load(class)?.is_subtype_of(ancestor))
    }

    fn common_superclass(&mut self, first: Utf8<'_>, second: Utf8<'_>) -> Result<Utf8<'static>, LoadFailed> {
        let (first, second) = (self.load(first)?, self.load(second)?);
        for common in first.ancestry().filter(|ancestor| second.is_subtype_of(ancestor)) {
            // The answer is a name, so it must be one that cannot mean another class here.
            let is_bound = common == self.class || self.class.loader().find(common.name()) == Some(common);
            if is_bound || self.cx.bind_name(self.class.loader(), common) {
                return Ok(common.name());
            }
        }
        Ok("java/lang/Object".into())
    }

    fn checks_special_targets(&self) -> bool {
        vm().jdk.checks_special_targets()
    }

    fn describe(&self, name: Utf8<'_>, descriptor: Utf8<'_>) -> String {
        Signature { class: Some(self.class), name, descriptor }.to_string()
    }

    fn is_protected(&mut self, class: Utf8<'_>, name: Utf8<'_>, descriptor: Utf8<'_>) -> Result<bool, LoadFailed> {
        if !self.class.ancestry().skip(1).any(|ancestor| ancestor.name() == class) {
            return Ok(false);
        }
        let named = self.load(class)?;
        let member: Option<(AccessFlags, &Class)> = if descriptor.starts_with(b"(") {
            named
                .ancestry()
                .find_map(|class| class.declared_method(name, descriptor))
                .map(|it| (it.flags(), it.class()))
        } else {
            named.lookup_field(name, descriptor).map(|it| (it.flags(), it.class()))
        };
        Ok(self.class.is_subtype_of(named)
            && member.is_some_and(|(flags, owner)| flags.is_protected() && !self.class.shares_package_with(owner)))
    }
}
