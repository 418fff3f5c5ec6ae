//! How classes relate in source code: inner classes (JVMS 4.7.6, 4.7.7), nests (4.7.29) and sealing (4.7.31).

use siphon_classfile::{Indices, InnerClass};
use siphon_jni::native;
use siphon_method_area::Class;
use siphon_runtime::exceptions::INCOMPATIBLE_CLASS_CHANGE;
use siphon_runtime::jdk::OBJECT;
use siphon_runtime::{Cx, Handle, Thrown};

use super::{intern_nullable, new_class_array};

/// Whether the entry at `index` in the constant pool of `holder` names `class`.
fn names(holder: &Class, index: u16, class: &Class) -> bool {
    let file = holder.class_file();
    (holder == class && index == file.this_class) || file.pool.class_name(index) == Some(class.name())
}

fn inner_classes(class: &'static Class) -> impl Iterator<Item = InnerClass<'static>> {
    class.file().into_iter().flat_map(|file| file.inner_classes())
}

fn own_entry(class: &'static Class) -> Option<InnerClass<'static>> {
    class.file()?.own_inner_class()
}

/// Checks that `outer` lists `inner`, as a member or else as a local class.
fn check_listed(cx: &mut Cx, outer: &'static Class, inner: &'static Class, is_member: bool) -> Result<(), Thrown> {
    let is_apt = |index| if is_member { names(outer, index, outer) } else { index == 0 };
    let lists = |entry: &InnerClass| is_apt(entry.outer_class) && names(outer, entry.inner_class, inner);
    if let Some(entry) = inner_classes(outer).find(lists)
        && (outer.loader() == inner.loader() || cx.resolve_class(outer, entry.inner_class)? == inner)
    {
        return Ok(());
    }
    Err(cx.throw(&INCOMPATIBLE_CLASS_CHANGE, format_args!("{outer} and {inner} disagree on InnerClasses attribute")))
}

#[native("java/lang/Class.getDeclaringClass0", export = "JVM_GetDeclaringClass")]
fn declaring_class(cx: &mut Cx, class: &'static Class) -> Result<Option<&'static Class>, Thrown> {
    if let Some(&known) = class.declaring_class.get() {
        return Ok(known);
    }
    let (index, is_member) = match own_entry(class).map(|entry| entry.outer_class) {
        Some(0) => (class.class_file().enclosing_method().map(|enclosing| enclosing.class_index), false),
        index => (index, true),
    };
    let outer = index.map(|index| cx.resolve_class(class, index)).transpose()?;
    outer.map(|outer| check_listed(cx, outer, class, is_member)).transpose()?;
    Ok(*class.declaring_class.get_or_init(|| outer.filter(|_| is_member)))
}

#[native("java/lang/Class.getDeclaredClasses0", export = "JVM_GetDeclaredClasses")]
fn declared_classes<'s>(cx: &mut Cx<'s>, class: &'static Class) -> Result<Handle<'s>, Thrown> {
    let entries = inner_classes(class).filter(|entry| names(class, entry.outer_class, class));
    let members = entries.map(|entry| cx.resolve_class(class, entry.inner_class)).collect::<Result<Vec<_>, _>>()?;
    new_class_array(cx, &members)
}

#[native("java/lang/Class.getSimpleBinaryName0", export = "JVM_GetSimpleBinaryName")]
fn simple_binary_name<'s>(cx: &mut Cx<'s>, class: &'static Class) -> Result<Option<Handle<'s>>, Thrown> {
    intern_nullable(cx, own_entry(class).and_then(|entry| entry.name))
}

/// The enclosing class, then the name and the descriptor of the enclosing method if there is one.
#[native("java/lang/Class.getEnclosingMethod0", export = "JVM_GetEnclosingMethodInfo")]
fn enclosing_method<'s>(cx: &mut Cx<'s>, class: &'static Class) -> Result<Option<Handle<'s>>, Thrown> {
    let Some(enclosing) = class.file().and_then(|file| file.enclosing_method()) else { return Ok(None) };
    let outer = cx.resolve_class(class, enclosing.class_index)?;
    let texts = [None, enclosing.method.map(|method| method.name), enclosing.method.map(|method| method.descriptor)];
    let parts = cx.new_array_with(OBJECT.get(), texts, intern_nullable)?;
    cx.get(parts).set_element(0, Some(cx.raw_mirror(outer)));
    Ok(Some(parts))
}

#[native("java/lang/Class.getNestHost0", export = "JVM_GetNestHost")]
fn nest_host(cx: &mut Cx, class: &'static Class) -> Result<&'static Class, Thrown> {
    cx.nest_host(class)
}

#[native(static "jdk/internal/reflect/Reflection.areNestMates", export = "JVM_AreNestMates")]
fn are_nest_mates(cx: &mut Cx, first: &'static Class, second: &'static Class) -> Result<bool, Thrown> {
    Ok(cx.nest_host(first)? == cx.nest_host(second)?)
}

/// The classes at `indices` in the constant pool of `holder`, without those that fail to resolve.
fn resolvable(cx: &mut Cx, holder: &'static Class, indices: Indices) -> Result<Vec<&'static Class>, Thrown> {
    indices.filter_map(|index| cx.try_resolve_class(holder, index).map(Result::ok).transpose()).collect()
}

/// The host, then each class that it lists and that agrees.
#[native("java/lang/Class.getNestMembers0", export = "JVM_GetNestMembers")]
fn nest_members<'s>(cx: &mut Cx<'s>, class: &'static Class) -> Result<Handle<'s>, Thrown> {
    let host = cx.nest_host(class)?;
    let mut members = vec![host];
    for member in host.file().map_or(Ok(Vec::new()), |file| resolvable(cx, host, file.nest_members()))? {
        if cx.nest_host(member)? == host {
            members.push(member);
        }
    }
    new_class_array(cx, &members)
}

#[native("java/lang/Class.getPermittedSubclasses0", export = "JVM_GetPermittedSubclasses")]
fn permitted_subclasses<'s>(cx: &mut Cx<'s>, class: &'static Class) -> Result<Option<Handle<'s>>, Thrown> {
    let Some(indices) = class.file().and_then(|file| file.permitted_subclasses()) else { return Ok(None) };
    let subclasses = resolvable(cx, class, indices)?;
    new_class_array(cx, &subclasses).map(Some)
}
