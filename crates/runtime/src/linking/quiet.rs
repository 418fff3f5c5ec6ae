//! Resolving a reference ahead of its first use, where no program could tell (JVMS 5.4 allows it).

use std::hash::BuildHasher;

use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashSet};
use siphon_classfile::{AccessFlags, BasicType, Constant, MethodDescriptor, Utf8};
use siphon_method_area::{Class, Loader, Method, Resolved};

use super::access::{flags_through, join_nest, may_access_class, member_access};
use crate::classes::try_constrain;
use crate::vm;

/// Hashes of the names that some reference has failed to resolve to.
static FAILED: RwLock<FxHashSet<u64>> = RwLock::new(FxHashSet::with_hasher(FxBuildHasher));

/// Notes that a reference to a class, or to an array of it, has failed and so must always fail (JVMS 5.4.3).
pub(super) fn note_failure(name: Utf8<'_>) {
    let dimensions = name.iter().take_while(|&&byte| byte == b'[').count();
    let element =
        name.0[dimensions..].strip_prefix(b"L").and_then(|it| it.strip_suffix(b";")).filter(|_| dimensions > 0);
    FAILED.write().insert(FxBuildHasher.hash_one(element.unwrap_or(name.0)));
}

/// Whether some reference may be bound to fail although the class is there.
pub fn may_have_failed(class: &Class) -> bool {
    let failed = FAILED.read();
    !failed.is_empty() && failed.contains(&FxBuildHasher.hash_one(class.name().0))
}

/// The class or array class that `loader` means by `name`, if it has already said.
pub fn find_loaded(loader: &Loader, name: Utf8<'_>) -> Option<&'static Class> {
    match name.0 {
        [b'[', b'L', element @ .., b';'] => loader.find(Utf8(element))?.array_class(),
        [b'[', component @ ..] if component.starts_with(b"[") => find_loaded(loader, Utf8(component))?.array_class(),
        [b'[', element @ ..] => vm().method_area.primitive(BasicType::from_descriptor(Utf8(element))?).array_class(),
        _ => loader.find(name),
    }
}

/// Whether `accessor` may use a member with such flags only as a nestmate of its `owner`.
pub fn needs_nestmates(accessor: &Class, owner: &Class, flags: AccessFlags) -> bool {
    member_access(accessor, owner, owner, flags).is_none()
}

/// The form of `invokeBasic` or a `linkTo` method for one descriptor. The VM implements those itself; for the other
/// signature polymorphic methods there is none.
pub fn intrinsic_form(declared: &Method, descriptor: Utf8<'_>) -> Option<&'static Method> {
    let descriptor = MethodDescriptor::parse(descriptor).filter(|_| !declared.flags().is_public())?;
    let slots = descriptor.parameter_slots() + usize::from(!declared.is_static());
    Some(vm().method_area.polymorphic_form(declared, slots, descriptor.return_type().basic))
}

fn quiet_class(class: &'static Class, index: u16) -> Option<&'static Class> {
    if let Resolved::Class(named) = resolve_quietly(class, index)? { Some(named) } else { None }
}

fn quiet_nest_host(class: &'static Class) -> Option<&'static Class> {
    class.nest_host.get().copied().or_else(|| match class.class_file().nest_host() {
        Some(index) => Some(join_nest(class, Some(quiet_class(class, index)?))),
        None => Some(join_nest(class, None)),
    })
}

/// The outcome for an entry. A class, field or method is resolved now if that succeeds without loading anything.
pub fn resolve_quietly(class: &'static Class, index: u16) -> Option<Resolved> {
    class.resolved(index).or_else(|| attempt(class, index).map(|outcome| class.settle(index, outcome)))
}

fn attempt(class: &'static Class, index: u16) -> Option<Resolved> {
    let pool = &class.class_file().pool;
    if let Constant::Class(name) = pool.get(index)? {
        return find_loaded(class.loader(), name).filter(|named| may_access_class(class, named)).map(Resolved::Class);
    }
    let member = pool.member_ref(index)?;
    let named = quiet_class(class, member.class_index)?;
    let (outcome, owner, flags) = if member.descriptor.starts_with(b"(") {
        (named.is_interface() == member.is_interface).then_some(())?;
        let method = match named.polymorphic_method(member.name) {
            Some(declared) => intrinsic_form(declared, member.descriptor)?,
            None => named.lookup_method(member.name, member.descriptor)?,
        };
        (Resolved::Method(method), method.class(), flags_through(named, method))
    } else {
        let field = named.lookup_field(member.name, member.descriptor)?;
        (Resolved::Field(field), field.class(), field.flags())
    };
    let is_allowed = member_access(class, named, owner, flags)
        .or_else(|| Some(quiet_nest_host(class)? == quiet_nest_host(owner)?))?;
    (is_allowed && try_constrain(class, owner, member.descriptor)).then_some(outcome)
}
