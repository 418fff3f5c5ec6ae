//! Resolving the classes, fields, methods and constants of a run-time constant pool, each on first use.

use siphon_classfile::{BasicType, Constant, InvokeKind, Kind, MemberRef, Utf8};
use siphon_heap::RootSlot;
use siphon_method_area::{CallSite, Class, Field, Method, Resolved, SelectionError};

use crate::exceptions::{ABSTRACT_METHOD, CAUSE, ILLEGAL_ACCESS, INCOMPATIBLE_CLASS_CHANGE, LINKAGE, VERIFY};
use crate::{Cx, Handle, KnownClass, Thrown, Value};

/// The version from which only an initialisation method may assign a final field.
const FIRST_VERSION_WITH_STRICT_FINALS: u16 = 53;

/// What an invoke instruction calls.
#[derive(Clone, Copy)]
pub enum Callee {
    Method(&'static Method),
    Site(&'static CallSite),
}

/// What a field instruction does.
#[derive(Clone, Copy)]
pub struct FieldAccess {
    pub is_static: bool,
    pub is_put: bool,
}

impl<'s> Cx<'s> {
    /// Runs `attempt`, turning a `LinkageError` into an outcome that can be recorded.
    pub(super) fn attempt_resolution(
        &mut self,
        class: &Class,
        attempt: impl FnOnce(&mut Cx<'_>) -> Result<Resolved, Thrown>,
    ) -> Result<(Resolved, Result<(), Thrown>), Thrown> {
        self.scope(|cx| match attempt(cx) {
            Ok(outcome) => Ok((outcome, Ok(()))),
            Err(thrown) => {
                let error = cx.catch_only(thrown, &LINKAGE)?;
                Ok((Resolved::Failed(cx.new_root_of(class, Some(error))), Err(cx.throw_object(error))))
            }
        })
    }

    /// The outcome that stands, given what this thread's own attempt threw. A failure is thrown.
    pub(super) fn conclude_resolution(
        &mut self,
        standing: Resolved,
        own: Result<(), Thrown>,
    ) -> Result<Resolved, Thrown> {
        self.scope(|cx| match (standing, own) {
            (Resolved::Failed(_), Err(thrown)) => Err(thrown),
            (Resolved::Failed(slot), Ok(())) => {
                let first = cx.load_handle(slot).expect("a failure holds its error");
                let cause = cx.root_nullable(cx.get(first).reference(&CAUSE).filter(|cause| *cause != cx.get(first)));
                let again = cx.new_exception(cx.class_of(first), cx.exception_message(first).as_deref(), cause)?;
                Err(cx.throw_object(again))
            }
            (success, own) => {
                own.err().map(|thrown| cx.catch(thrown));
                Ok(success)
            }
        })
    }

    /// Resolves an entry once. Every later attempt has the same outcome.
    #[inline]
    fn resolve(
        &mut self,
        class: &Class,
        index: u16,
        attempt: impl FnOnce(&mut Cx<'_>) -> Result<Resolved, Thrown>,
    ) -> Result<Resolved, Thrown> {
        match class.resolved(index) {
            Some(failure @ Resolved::Failed(_)) => self.conclude_resolution(failure, Ok(())),
            Some(success) => Ok(success),
            None if index >= class.class_file().pool.count() => Err(self.throw_wrong_entry(class, index)),
            None => {
                let (outcome, own) = self.attempt_resolution(class, attempt)?;
                self.conclude_resolution(class.settle(index, outcome), own)
            }
        }
    }

    #[cold]
    pub(super) fn throw_wrong_entry(&mut self, class: &Class, index: u16) -> Thrown {
        self.throw(&VERIFY, format_args!("Illegal type at constant pool entry {index} in class {class}"))
    }

    /// JVMS 5.4.3.1.
    pub fn resolve_class(&mut self, class: &'static Class, index: u16) -> Result<&'static Class, Thrown> {
        let outcome = self.resolve(class, index, |cx| {
            let name = class.class_file().pool.class_name(index).ok_or_else(|| cx.throw_wrong_entry(class, index))?;
            let named = cx.load_class(class.loader(), name);
            let named = named.and_then(|named| cx.check_class_access(class, named).map(|()| named));
            named.map(Resolved::Class).inspect_err(|_| super::quiet::note_failure(name))
        })?;
        if let Resolved::Class(named) = outcome { Ok(named) } else { Err(self.throw_wrong_entry(class, index)) }
    }

    /// Resolves a class that an attribute lists, or gives the error. It throws only a `VirtualMachineError`.
    pub fn try_resolve_class(
        &mut self,
        class: &'static Class,
        index: u16,
    ) -> Result<Result<&'static Class, Handle<'s>>, Thrown> {
        static VIRTUAL_MACHINE_ERROR: KnownClass = KnownClass::new("java/lang/VirtualMachineError");
        self.resolve_class(class, index).map(Ok).or_else(|thrown| {
            let error = self.catch(thrown);
            let is_fatal = VIRTUAL_MACHINE_ERROR.is_supertype_of(self.class_of(error));
            if is_fatal { Err(self.throw_object(error)) } else { Ok(Err(error)) }
        })
    }

    /// A member reference, with the class that it names.
    pub fn resolve_member_class(
        &mut self,
        class: &'static Class,
        index: u16,
    ) -> Result<(MemberRef<'static>, &'static Class), Thrown> {
        let member = class.class_file().pool.member_ref(index).ok_or_else(|| self.throw_wrong_entry(class, index))?;
        Ok((member, self.resolve_class(class, member.class_index)?))
    }

    /// JVMS 5.4.3.2, then the linking checks of the field instruction in `method`.
    pub fn resolve_field(
        &mut self,
        method: &Method,
        index: u16,
        access: FieldAccess,
    ) -> Result<&'static Field, Thrown> {
        let class = method.class();
        let outcome = self.resolve(class, index, |cx| {
            let (MemberRef { name, descriptor, .. }, named) = cx.resolve_member_class(class, index)?;
            let field = cx.lookup_field(named, name, descriptor)?;
            cx.check_field_access(class, named, field)?;
            cx.constrain_field_access(class, field)?;
            Ok(Resolved::Field(field))
        })?;
        let Resolved::Field(field) = outcome else { return Err(self.throw_wrong_entry(class, index)) };
        let (kind, initializer) = if access.is_static { ("static", "<clinit>") } else { ("non-static", "<init>") };
        if field.is_static() != access.is_static {
            return Err(self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("Expected {kind} field {field}")));
        }
        if access.is_put && field.flags().is_final() {
            let attempt = format_args!("Update to {kind} final field {field} attempted from a different");
            if field.class() != class.original() {
                let message = format!("{attempt} class ({class}) than the field's declaring class");
                return Err(self.throw(&ILLEGAL_ACCESS, message));
            }
            if method.name() != initializer && class.class_file().major_version >= FIRST_VERSION_WITH_STRICT_FINALS {
                let message =
                    format!("{attempt} method ({}) than the initializer method {initializer} ", method.name());
                return Err(self.throw(&ILLEGAL_ACCESS, message));
            }
        }
        Ok(field)
    }

    pub fn lookup_field(
        &mut self,
        named: &'static Class,
        name: Utf8<'_>,
        descriptor: Utf8<'_>,
    ) -> Result<&'static Field, Thrown> {
        named.lookup_field(name, descriptor).ok_or_else(|| self.throw_no_such_field(named, name, descriptor))
    }

    /// JVMS 5.4.3.3 and 5.4.3.4, then the linking checks of the invoke instruction. For `invokespecial`, the result
    /// is the selected method.
    pub fn resolve_method(&mut self, class: &'static Class, index: u16, kind: InvokeKind) -> Result<Callee, Thrown> {
        let (member, named) = self.resolve_member_class(class, index)?;
        let wants_interface = match kind {
            InvokeKind::Virtual => false,
            InvokeKind::Interface => true,
            InvokeKind::Static | InvokeKind::Special => member.is_interface,
        };
        self.check_is_interface(named, wants_interface)?;
        let polymorphic = named.polymorphic_method(member.name);
        if polymorphic.is_some_and(|declared| declared.is_static() != (kind == InvokeKind::Static)) {
            return Err(self.throw_no_such_method(named, member.name, member.descriptor));
        }
        let outcome = self.resolve(class, index, |cx| match polymorphic {
            Some(declared) => cx.link_polymorphic(class, declared, member.descriptor),
            None => cx.lookup_method(Some(class), named, member.name, member.descriptor).map(Resolved::Method),
        })?;
        let method = match outcome {
            Resolved::Method(method) => method,
            Resolved::CallSite(site) => return Ok(Callee::Site(site)),
            _ => return Err(self.throw_wrong_entry(class, index)),
        };
        self.check_invoke_kind(method, kind)?;
        if kind != InvokeKind::Special || method.is_signature_polymorphic() {
            return Ok(Callee::Method(method));
        }
        named.select_special(class, method).map(Callee::Method).map_err(|error| match error {
            // No receiver has a part in this selection.
            SelectionError::Abstract(_) => self.throw(&ABSTRACT_METHOD, format_args!("'{}'", method.signature())),
            _ => self.throw_selection_error(named, method, error),
        })
    }

    /// Checks that a method reference names an interface just if it is meant to.
    pub fn check_is_interface(&mut self, named: &Class, is_expected: bool) -> Result<(), Thrown> {
        if named.is_interface() == is_expected {
            return Ok(());
        }
        let (found, expected) = if is_expected { ("class", "interface") } else { ("interface", "class") };
        Err(self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("Found {found} {named}, but {expected} was expected")))
    }

    /// Looks a method up in `named`, and checks that `accessor` may call it.
    pub fn lookup_method(
        &mut self,
        accessor: Option<&'static Class>,
        named: &'static Class,
        name: Utf8<'_>,
        descriptor: Utf8<'_>,
    ) -> Result<&'static Method, Thrown> {
        let method =
            named.lookup_method(name, descriptor).ok_or_else(|| self.throw_failed_lookup(named, name, descriptor))?;
        if let Some(accessor) = accessor {
            self.check_method_access(accessor, named, method)?;
            self.constrain_call(accessor, named, method)?;
        }
        Ok(method)
    }

    /// Checks that `method` is static just if it is invoked so.
    pub fn check_invoke_kind(&mut self, method: &Method, kind: InvokeKind) -> Result<(), Thrown> {
        let expectation = match (kind, method.is_static()) {
            (InvokeKind::Static, false) => "Expected static method",
            (InvokeKind::Static, true) | (_, false) => return Ok(()),
            _ if method.class().is_interface() => "Expected instance not static method",
            _ => "Expecting non-static method",
        };
        Err(self.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("{expectation} '{}'", method.signature())))
    }

    /// The method to run for `resolved` on an instance of `receiver` (JVMS 5.4.6).
    #[inline]
    pub fn select_method(
        &mut self,
        receiver: &'static Class,
        resolved: &'static Method,
    ) -> Result<&'static Method, Thrown> {
        receiver.select(resolved).map_err(|error| self.throw_selection_error(receiver, resolved, error))
    }

    /// The slot that holds a loadable constant other than a number. A dynamic constant of primitive type is boxed.
    pub fn resolve_constant(&mut self, class: &'static Class, index: u16) -> Result<RootSlot, Thrown> {
        let constant = class.class_file().pool.get(index);
        if let Some(Constant::Class(_)) = constant {
            return self.resolve_class(class, index).map(Class::mirror_slot);
        }
        let outcome = self.resolve(class, index, |cx| {
            let object = match constant {
                Some(Constant::String(text)) => Some(cx.intern_utf8(text)?),
                Some(Constant::MethodType(descriptor)) => Some(cx.method_type(class, descriptor)?),
                Some(Constant::MethodHandle(handle)) => cx.link_method_handle(class, handle)?,
                Some(Constant::Dynamic(dynamic)) => cx.link_dynamic_constant(class, index, dynamic)?,
                _ => return Err(cx.throw_wrong_entry(class, index)),
            };
            Ok(Resolved::Constant(cx.new_root_of(class, object)))
        })?;
        if let Resolved::Constant(slot) = outcome { Ok(slot) } else { Err(self.throw_wrong_entry(class, index)) }
    }

    /// Any loadable entry as a static argument of a bootstrap method, which takes numbers in boxes.
    pub fn load_boxed_constant(&mut self, class: &'static Class, index: u16) -> Result<Option<Handle<'s>>, Thrown> {
        let (ty, value) = match class.class_file().pool.get(index) {
            Some(Constant::Integer(value)) => (BasicType::Int, value.into()),
            Some(Constant::Float(value)) => (BasicType::Float, value.into()),
            Some(Constant::Long(value)) => (BasicType::Long, value.into()),
            Some(Constant::Double(value)) => (BasicType::Double, value.into()),
            _ => return self.resolve_constant(class, index).map(|slot| self.load_handle(slot)),
        };
        self.box_value(ty, value)
    }

    /// What `ldc` pushes for any loadable entry.
    pub fn load_constant(&mut self, class: &'static Class, index: u16) -> Result<Value<'s>, Thrown> {
        Ok(match class.class_file().pool.get(index) {
            Some(Constant::Integer(value)) => value.into(),
            Some(Constant::Float(value)) => value.into(),
            Some(Constant::Long(value)) => value.into(),
            Some(Constant::Double(value)) => value.into(),
            constant => {
                let slot = self.resolve_constant(class, index)?;
                let object = self.load_handle(slot);
                let is_primitive = constant.and_then(|constant| constant.kind()) != Some(Kind::Reference);
                let unboxed = object.filter(|_| is_primitive).and_then(|object| self.unbox(object));
                unboxed.map_or(object.into(), |(_, value)| value)
            }
        })
    }
}
