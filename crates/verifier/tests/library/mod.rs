//! A set of class files that stands in for a class loader.

use std::collections::HashMap;
use std::iter;

use siphon_classfile::{ClassFile, Names, Utf8};
use siphon_verifier::{Hierarchy, LoadFailed, SlotTypes, VerifyError, verify};

#[derive(Default)]
pub struct Library<'a>(pub HashMap<Utf8<'a>, ClassFile<'a>>);

impl<'a> Library<'a> {
    fn ancestry(&self, name: Utf8<'_>) -> Result<Vec<&ClassFile<'a>>, LoadFailed> {
        let first = self.0.get(name.0).ok_or(LoadFailed)?;
        Ok(iter::successors(Some(first), |class| self.0.get(class.super_name()?.0)).collect())
    }

    pub fn verify(&self, class: &ClassFile<'_>) -> Result<(), VerifyError> {
        verify(class, class.name(), &mut &*self)
    }

    /// Whether the VM would link a class file. Panics if it would and then could not analyse one of the methods.
    pub fn admits(&self, bytes: &[u8]) -> bool {
        let Ok(class) = ClassFile::parse(bytes) else { return false };
        if class.check_format(class.name(), Names::Unchecked).is_err() || self.verify(&class).is_err() {
            return false;
        }
        for method in class.methods().iter().filter(|method| method.code(&class).is_some()) {
            if let Err(error) = SlotTypes::analyze(&class, method) {
                panic!("{}.{} verifies, yet: {error}", class.name(), method.name(&class));
            }
        }
        true
    }
}

/// It knows nothing of packages, so no member is protected.
impl<'l: 'a, 'a> Hierarchy<'a> for &Library<'l> {
    fn is_interface(&mut self, class: Utf8<'a>) -> Result<bool, LoadFailed> {
        self.0.get(class.0).map(|class| class.flags.is_interface()).ok_or(LoadFailed)
    }

    fn is_subclass(&mut self, class: Utf8<'a>, ancestor: Utf8<'a>) -> Result<bool, LoadFailed> {
        Ok(self.ancestry(class)?.iter().any(|class| class.name() == ancestor))
    }

    fn common_superclass(&mut self, first: Utf8<'a>, second: Utf8<'a>) -> Result<Utf8<'a>, LoadFailed> {
        let others = self.ancestry(second)?;
        let mut names = self.ancestry(first)?.into_iter().map(ClassFile::name);
        Ok(names.find(|&name| others.iter().any(|other| other.name() == name)).unwrap_or("java/lang/Object".into()))
    }

    fn is_protected(&mut self, _: Utf8<'a>, _: Utf8<'a>, _: Utf8<'a>) -> Result<bool, LoadFailed> {
        Ok(false)
    }

    fn checks_special_targets(&self) -> bool {
        true
    }

    fn describe(&self, name: Utf8<'a>, descriptor: Utf8<'a>) -> String {
        format!("{name}{descriptor}")
    }
}
