//! Finding methods and fields, and registering native methods.

use jni_sys::JNINativeMethod;
use siphon_classfile::Utf8;
use siphon_macros::jni_function;
use siphon_method_area::{Class, Field, Method, Signature};
use siphon_runtime::exceptions::{NO_SUCH_FIELD, NO_SUCH_METHOD};
use siphon_runtime::{Cx, Handle, Thrown};

use super::c_array;
use crate::binding::Binding;
use crate::host::host;
use crate::marshal::{FromC, Succeeded};

fn find_method(
    cx: &mut Cx,
    class: &'static Class,
    name: Utf8,
    descriptor: Utf8,
    is_static: bool,
) -> Result<&'static Method, Thrown> {
    if name == "main" && cx.frames().next().is_none() {
        (host().reach_main)(cx);
    }
    cx.initialize(class)?;
    let method =
        if name == "<init>" { class.declared_method(name, descriptor) } else { class.lookup_method(name, descriptor) };
    method.filter(|method| method.is_static() == is_static).ok_or_else(|| cx.throw(&NO_SUCH_METHOD, name))
}

#[jni_function]
pub fn get_method_id(cx: &mut Cx, class: &'static Class, name: Utf8, ty: Utf8) -> Result<&'static Method, Thrown> {
    find_method(cx, class, name, ty, false)
}

#[jni_function]
pub fn get_static_method_id(
    cx: &mut Cx,
    class: &'static Class,
    name: Utf8,
    ty: Utf8,
) -> Result<&'static Method, Thrown> {
    find_method(cx, class, name, ty, true)
}

fn find_field(
    cx: &mut Cx,
    class: &'static Class,
    name: Utf8,
    descriptor: Utf8,
    is_static: bool,
) -> Result<&'static Field, Thrown> {
    cx.initialize(class)?;
    let found = class
        .ancestry()
        .find_map(|class| class.lookup_field(name, descriptor).filter(|field| field.is_static() == is_static));
    found.ok_or_else(|| cx.throw(&NO_SUCH_FIELD, name))
}

#[jni_function]
pub fn get_field_id(cx: &mut Cx, class: &'static Class, name: Utf8, ty: Utf8) -> Result<&'static Field, Thrown> {
    find_field(cx, class, name, ty, false)
}

#[jni_function]
pub fn get_static_field_id(cx: &mut Cx, class: &'static Class, name: Utf8, ty: Utf8) -> Result<&'static Field, Thrown> {
    find_field(cx, class, name, ty, true)
}

#[jni_function]
pub fn from_reflected_method(cx: &mut Cx, executable: Handle) -> Result<&'static Method, Thrown> {
    let method = (host().method_of)(cx, executable);
    cx.initialize(method.class()).map(|()| method)
}

#[jni_function]
pub fn from_reflected_field(cx: &mut Cx, reflected: Handle) -> Result<&'static Field, Thrown> {
    let field = (host().field_of)(cx, reflected);
    cx.initialize(field.class()).map(|()| field)
}

#[jni_function]
pub fn to_reflected_method<'s>(cx: &mut Cx<'s>, _: Option<Handle>, id: &'static Method) -> Result<Handle<'s>, Thrown> {
    (host().reflect_method)(cx, id)
}

#[jni_function]
pub fn to_reflected_field<'s>(cx: &mut Cx<'s>, _: Option<Handle>, id: &'static Field) -> Result<Handle<'s>, Thrown> {
    (host().reflect_field)(cx, id)
}

#[jni_function]
pub fn register_natives(
    cx: &mut Cx,
    class: &'static Class,
    entries: *const JNINativeMethod,
    count: i32,
) -> Result<Succeeded, Thrown> {
    // SAFETY: the caller passes that many entries.
    for entry in unsafe { c_array(entries, count) } {
        // SAFETY: an entry's strings are C strings.
        let (name, descriptor) = unsafe { (Utf8::from_c(cx, entry.name)?, Utf8::from_c(cx, entry.signature)?) };
        let problem = match class.ancestry().find_map(|class| class.declared_method(name, descriptor)) {
            Some(method) if method.is_native() => {
                Binding::of(method).register(entry.fnPtr.addr());
                continue;
            }
            Some(_) => "is not declared as native",
            None => "name or signature does not match",
        };
        let signature = Signature { class: Some(class), name, descriptor };
        return Err(cx.throw(&NO_SUCH_METHOD, format_args!("Method '{signature}' {problem}")));
    }
    Ok(Succeeded)
}

#[jni_function]
pub fn unregister_natives(_: &Cx, class: &'static Class) -> Succeeded {
    class.methods().iter().filter(|method| method.is_native()).for_each(|method| Binding::of(method).register(0));
    Succeeded
}
