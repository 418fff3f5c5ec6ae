//! The linkage that `java.lang.invoke` does for the VM: method types and handles (JVMS 5.4.3.5), dynamic constants
//! and call sites (JVMS 5.4.3.6), and calls of signature polymorphic methods.

use siphon_classfile::{
    Bci, DynamicRef, FieldType, InvokeKind, MemberRef, MethodDescriptor, MethodHandleRef, ReferenceKind, Utf8,
};
use siphon_method_area::{CallSite, Class, Method, Resolved};

use crate::exceptions::{CLASS_FORMAT, INCOMPATIBLE_CLASS_CHANGE};
use crate::jdk::{CLASS, MEMBER_NAME_VMTARGET, METHOD_HANDLE_NATIVES, OBJECT};
use crate::{Cx, Handle, KnownMethod, Thrown, Value, vm};

static FIND_METHOD_TYPE: KnownMethod = KnownMethod::named(&METHOD_HANDLE_NATIVES, "findMethodHandleType");
static LINK_METHOD_HANDLE: KnownMethod = KnownMethod::named(&METHOD_HANDLE_NATIVES, "linkMethodHandleConstant");
static LINK_DYNAMIC_CONSTANT: KnownMethod = KnownMethod::named(&METHOD_HANDLE_NATIVES, "linkDynamicConstant");
static LINK_CALL_SITE: KnownMethod = KnownMethod::named(&METHOD_HANDLE_NATIVES, "linkCallSite");
static LINK_METHOD: KnownMethod = KnownMethod::named(&METHOD_HANDLE_NATIVES, "linkMethod");

impl<'s> Cx<'s> {
    /// The `MethodType` of a descriptor, with its classes resolved from `class`.
    pub fn method_type(&mut self, class: &'static Class, descriptor: Utf8<'_>) -> Result<Handle<'s>, Thrown> {
        let parsed = MethodDescriptor::parse(descriptor).ok_or_else(|| self.throw_bad_descriptor(class, descriptor))?;
        let parameters: Vec<FieldType> = parsed.parameters().collect();
        let parameters = self.new_array_with(CLASS.get(), parameters, |cx, ty| cx.type_mirror(class, ty).map(Some))?;
        let result = self.type_mirror(class, parsed.return_type())?;
        let method_type = self.call(&FIND_METHOD_TYPE, &[result.into(), parameters.into()])?;
        Ok(method_type.reference().expect("the library returns a method type or throws"))
    }

    fn type_mirror(&mut self, class: &'static Class, ty: FieldType<'_>) -> Result<Handle<'s>, Thrown> {
        self.resolve_type(class, ty).map(|loaded| self.mirror(loaded))
    }

    pub(crate) fn resolve_type(&mut self, class: &Class, ty: FieldType<'_>) -> Result<&'static Class, Thrown> {
        let loaded = self.load_type(class.loader(), ty)?;
        self.check_class_access(class, loaded).map(|()| loaded)
    }

    pub(crate) fn resolve_field_type(&mut self, class: &Class, descriptor: Utf8<'_>) -> Result<&'static Class, Thrown> {
        let ty = FieldType::parse(descriptor).ok_or_else(|| self.throw_bad_descriptor(class, descriptor))?;
        self.resolve_type(class, ty)
    }

    fn field_type(&mut self, class: &'static Class, descriptor: Utf8<'_>) -> Result<Handle<'s>, Thrown> {
        self.resolve_field_type(class, descriptor).map(|loaded| self.mirror(loaded))
    }

    fn throw_bad_descriptor(&mut self, class: &Class, descriptor: Utf8<'_>) -> Thrown {
        self.throw(&CLASS_FORMAT, format_args!("Illegal signature \"{descriptor}\" in class {}", class.name()))
    }

    pub(super) fn link_method_handle(
        &mut self,
        class: &'static Class,
        handle: MethodHandleRef,
    ) -> Result<Option<Handle<'s>>, Thrown> {
        let (member, named) = self.resolve_member_class(class, handle.member_index)?;
        self.check_handle_member(class, named, member, handle.kind)?;
        let name = self.intern_utf8(member.name)?;
        let resolve_type = if handle.kind.is_field() { Cx::field_type } else { Cx::method_type };
        let ty = resolve_type(self, class, member.descriptor)?;
        let (caller, named) = (self.mirror(class), self.mirror(named));
        let arguments = [caller.into(), Value::Int(handle.kind as i32), named.into(), name.into(), ty.into()];
        self.call(&LINK_METHOD_HANDLE, &arguments).map(Value::reference)
    }

    /// Resolves the member first, since the library would turn its errors into others.
    fn check_handle_member(
        &mut self,
        class: &'static Class,
        named: &'static Class,
        MemberRef { name, descriptor, is_interface, .. }: MemberRef<'_>,
        kind: ReferenceKind,
    ) -> Result<(), Thrown> {
        let Some(kind) = kind.invoke_kind() else { return self.lookup_field(named, name, descriptor).map(drop) };
        self.check_is_interface(named, is_interface)?;
        if named.polymorphic_method(name).is_some() {
            return Ok(());
        }
        let method = self.lookup_method(Some(class), named, name, descriptor)?;
        self.check_invoke_kind(method, kind)?;
        if kind == InvokeKind::Special { self.check_special_interface(class, named, method) } else { Ok(()) }
    }

    /// A special method handle may name no interface that an `invokespecial` in `class` could not (JVMS 4.9.2).
    pub fn check_special_interface(
        &mut self,
        class: &Class,
        named: &'static Class,
        method: &Method,
    ) -> Result<(), Thrown> {
        if !named.is_interface() || named == class.original() || class.interfaces().contains(&named) {
            return Ok(());
        }
        let place = if vm().jdk.checks_special_targets() { "not in a direct" } else { "in an indirect" };
        let signature = method.signature();
        let message = format!("Interface method reference: '{signature}', is {place} superinterface of {class}");
        Err(self.throw(&INCOMPATIBLE_CLASS_CHANGE, message))
    }

    /// The arguments that both upcalls to a bootstrap method start with.
    fn bootstrap_arguments(
        &mut self,
        class: &'static Class,
        index: u16,
        dynamic: DynamicRef<'_>,
        resolve_type: fn(&mut Self, &'static Class, Utf8<'_>) -> Result<Handle<'s>, Thrown>,
    ) -> Result<Vec<Value<'s>>, Thrown> {
        // A constant may be among its own static arguments.
        self.check_stack()?;
        let file = class.class_file();
        let bootstrap =
            file.bootstrap_method(dynamic.bootstrap_index).ok_or_else(|| self.throw_wrong_entry(class, index))?;
        let method = self.load_constant(class, bootstrap.method_handle)?;
        let (name, ty) = (self.intern_utf8(dynamic.name)?, resolve_type(self, class, dynamic.descriptor)?);
        let statics =
            self.new_array_with(OBJECT.get(), bootstrap.arguments, |cx, index| cx.load_boxed_constant(class, index))?;
        let statics = Some(statics).filter(|&statics| self.get(statics).length() > 0);
        let mut arguments = vec![self.mirror(class).into(), method, name.into(), ty.into(), statics.into()];
        if vm().jdk.bootstrap_upcalls_take_index() {
            arguments.insert(1, index.into());
        }
        Ok(arguments)
    }

    pub(super) fn link_dynamic_constant(
        &mut self,
        class: &'static Class,
        index: u16,
        dynamic: DynamicRef<'_>,
    ) -> Result<Option<Handle<'s>>, Thrown> {
        let arguments = self.bootstrap_arguments(class, index, dynamic, Cx::field_type)?;
        self.call(&LINK_DYNAMIC_CONSTANT, &arguments).map(Value::reference)
    }

    /// Links the `invokedynamic` at `bci`, once. Each instruction is a call site of its own.
    pub fn resolve_call_site(
        &mut self,
        method: &'static Method,
        bci: Bci,
        index: u16,
    ) -> Result<&'static CallSite, Thrown> {
        let (class, sites) = (method.class(), &method.details().call_sites);
        let known = sites.lock().get(&bci).copied();
        let (outcome, own) = match known {
            Some(outcome) => (outcome, Ok(())),
            None => self.attempt_resolution(class, |cx| {
                let dynamic =
                    class.class_file().pool.dynamic(index).ok_or_else(|| cx.throw_wrong_entry(class, index))?;
                if let Some(site) = cx.spin_call_site(method, bci, dynamic)? {
                    return Ok(Resolved::CallSite(class.arena().store(site)));
                }
                let arguments = cx.bootstrap_arguments(class, index, dynamic, Cx::method_type)?;
                cx.link_adapter(class, &LINK_CALL_SITE, arguments)
            })?,
        };
        let standing = *sites.lock().entry(bci).or_insert(outcome);
        match self.conclude_resolution(standing, own)? {
            Resolved::CallSite(site) => Ok(site),
            _ => Err(self.throw_wrong_entry(class, index)),
        }
    }

    pub(super) fn link_polymorphic(
        &mut self,
        class: &'static Class,
        declared: &'static Method,
        descriptor: Utf8<'_>,
    ) -> Result<Resolved, Thrown> {
        self.check_method_access(class, declared.class(), declared)?;
        if let Some(form) = super::intrinsic_form(declared, descriptor) {
            return Ok(Resolved::Method(form));
        }
        let (name, ty) = (self.intern_utf8(declared.name())?, self.method_type(class, descriptor)?);
        let (caller, owner) = (self.mirror(class), self.mirror(declared.class()));
        let kind = Value::Int(ReferenceKind::InvokeVirtual as i32);
        self.link_adapter(class, &LINK_METHOD, vec![caller.into(), kind, owner.into(), name.into(), ty.into()])
    }

    /// Makes an upcall that returns an adapter's `MemberName`, and puts an appendix in its last argument.
    fn link_adapter(
        &mut self,
        class: &Class,
        upcall: &KnownMethod,
        mut arguments: Vec<Value<'s>>,
    ) -> Result<Resolved, Thrown> {
        let appendix_box = self.new_array_of(OBJECT.get(), 1)?;
        arguments.push(appendix_box.into());
        let member = self.call(upcall, &arguments)?.reference().expect("the library returns an adapter or throws");
        // SAFETY: the library has resolved the `MemberName` of a method.
        let adapter = unsafe { Method::at(self.get(member).get(&MEMBER_NAME_VMTARGET) as u32) };
        self.initialize(adapter.class())?;
        let appendix = self.root_nullable(self.get(appendix_box).element(0));
        let appendix = appendix.map(|appendix| self.new_root_of(class, Some(appendix)));
        class.arena().keep_alive(adapter.class().arena(), adapter.class().mirror_slot());
        Ok(Resolved::CallSite(class.arena().store(CallSite { adapter, appendix })))
    }
}
