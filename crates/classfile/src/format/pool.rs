//! The contents of the constant pool (JVMS 4.4).

use super::{Checker, Result, require};
use crate::{Constant, DynamicRef, MemberRef, MethodHandleRef, NameAndType, ReferenceKind, Utf8, version};

impl Checker<'_, '_> {
    pub(super) fn check_pool(&self) -> Result {
        let pool = &self.class.pool;
        let allows_long_forms = !self.since(version::JAVA_1_4);
        let mut strings = (1..pool.count()).filter_map(|index| pool.utf8(index));
        require!(
            self,
            strings.all(|text| text.is_well_formed(allows_long_forms)),
            "Illegal UTF8 string in constant pool"
        );
        pool.iter().try_for_each(|(index, constant)| self.check_constant(index, constant))
    }

    fn check_constant(&self, index: u16, constant: Constant<'_>) -> Result {
        let expect = |kind: &str, name: Utf8<'_>, descriptor: Utf8<'_>| {
            let is_apt = descriptor.starts_with(b"(") == (kind == "Method");
            if is_apt { Ok(()) } else { Err(self.illegal_descriptor(kind, name, descriptor)) }
        };
        match constant {
            Constant::Class(name) => self.check_class_name(name),
            Constant::NameAndType(pair) => self.check_name_and_type(index, pair),
            Constant::FieldRef(MemberRef { name, descriptor, .. }) => expect("Field", name, descriptor),
            Constant::MethodRef(MemberRef { name, descriptor, is_interface, .. }) => {
                expect("Method", name, descriptor)?;
                let is_callable = is_interface || !name.starts_with(b"<") || name == "<init>";
                require!(self, is_callable, "Bad method name at constant pool index {}", self.name_index(index));
                Ok(())
            }
            Constant::Dynamic(DynamicRef { name, descriptor, .. }) => expect("CONSTANT_Dynamic", name, descriptor),
            Constant::InvokeDynamic(DynamicRef { name, descriptor, .. }) => expect("Method", name, descriptor),
            Constant::MethodHandle(handle) => self.check_method_handle(handle),
            Constant::MethodType(descriptor) => self.check_method_descriptor("type".into(), descriptor).map(drop),
            Constant::Module(_) => Err(self.error("Unknown constant tag 19")),
            Constant::Package(_) => Err(self.error("Unknown constant tag 20")),
            _ => Ok(()),
        }
    }

    /// The index of the name in a member reference.
    fn name_index(&self, member: u16) -> u16 {
        let pool = &self.class.pool;
        pool.operands(pool.operands(member)[1])[0]
    }

    fn check_name_and_type(&self, index: u16, NameAndType { name, descriptor }: NameAndType<'_>) -> Result {
        if name.is_empty() || descriptor.is_empty() {
            let empty = self.class.pool.operands(index)[usize::from(descriptor.is_empty())];
            return Err(format!("Illegal zero length constant pool entry at {empty} in class {}", self.label));
        }
        if !descriptor.starts_with(b"(") {
            return self.check_field_signature(name, descriptor);
        }
        self.check_method_name(name)?;
        self.check_method_descriptor(name, descriptor)?;
        self.check_initializer_descriptor(name, descriptor)
    }

    fn check_method_handle(&self, MethodHandleRef { kind, member_index }: MethodHandleRef) -> Result {
        let is_constructor = self.class.pool.member_ref(member_index).is_some_and(|member| member.name == "<init>");
        let wanted = match kind {
            ReferenceKind::NewInvokeSpecial if !is_constructor => "constructor",
            ReferenceKind::InvokeVirtual | ReferenceKind::InvokeStatic | ReferenceKind::InvokeSpecial
                if is_constructor =>
            {
                "method"
            }
            _ => return Ok(()),
        };
        Err(self.error(format_args!("Bad {wanted} name at constant pool index {}", self.name_index(member_index))))
    }
}
