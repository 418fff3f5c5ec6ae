//! Class operations.

use siphon_classfile::Utf8;
use siphon_macros::jni_function;
use siphon_method_area::{Class, Loader};
use siphon_runtime::classes::Definition;
use siphon_runtime::exceptions::NO_CLASS_DEF_FOUND;
use siphon_runtime::jdk::{CLASS_LOADER, CLASS_MODULE};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Reference, Thrown};

use super::c_array;

static NATIVE_LIBRARIES: KnownClass = KnownClass::new("jdk/internal/loader/NativeLibraries");
static LIBRARY_REQUESTER: KnownMethod = KnownMethod::named(&NATIVE_LIBRARIES, "getFromClass");
static SYSTEM_LOADER: KnownField<Reference> = KnownField::new(&CLASS_LOADER, "scl");

/// A request to define a class from C's memory.
///
/// # Safety
/// `bytes` must point at `length` bytes.
pub(crate) unsafe fn definition<'a>(
    loader: &'static Loader,
    name: Option<Utf8<'a>>,
    bytes: *const u8,
    length: i32,
) -> Definition<'a> {
    // SAFETY: the caller vouches for the bytes.
    Definition { name, ..Definition::new(loader, unsafe { c_array(bytes, length) }.to_vec().into()) }
}

#[jni_function]
pub fn define_class(
    cx: &mut Cx,
    name: Option<Utf8>,
    loader: Option<Handle>,
    bytes: *const u8,
    length: i32,
) -> Result<&'static Class, Thrown> {
    // SAFETY: the caller passes that many bytes.
    let definition = unsafe { definition(cx.loader_of(cx.get_nullable(loader)), name, bytes, length) };
    cx.define_class(definition)
}

/// Searches the loader of the native method's class. In `JNI_OnLoad` it is that of the class that asked for the library.
/// In `JNI_OnUnload`, and with no Java frames, it is the system class loader.
#[jni_function]
pub fn find_class(cx: &mut Cx, name: Option<Utf8>) -> Result<&'static Class, Thrown> {
    let name = name.ok_or_else(|| cx.throw(&NO_CLASS_DEF_FOUND, "No class name given"))?;
    // HotSpot takes a descriptor for a name, and libraries have come to pass one.
    let name = if let [b'L', name @ .., b';'] = name.0 { Utf8(name) } else { name };
    let mut caller = cx.activations().next().map(|activation| activation.method.class());
    let is_loading = caller.is_some() && caller == NATIVE_LIBRARIES.if_loaded();
    if is_loading {
        caller = cx.call(&LIBRARY_REQUESTER, &[])?.reference().map(|mirror| cx.get(mirror).as_class());
    }
    let system = || cx.loader_of(cx.get_nullable(cx.get_field(None, SYSTEM_LOADER.field()).reference()));
    let loader = caller.map_or_else(system, |class| class.loader());
    let class = cx.load_class(loader, name)?;
    // As on HotSpot, a security manager has no say in what a native method finds.
    if let Some(requester) = caller.filter(|_| is_loading) {
        cx.check_package_access(requester, loader, class)?;
    }
    cx.initialize(class).map(|()| class)
}

#[jni_function]
pub fn get_superclass(_: &Cx, class: &'static Class) -> Option<&'static Class> {
    class.superclass().filter(|_| !class.is_interface())
}

#[jni_function]
pub fn is_assignable_from(_: &Cx, class: &'static Class, target: &'static Class) -> bool {
    class.is_subtype_of(target)
}

#[jni_function]
pub fn get_module<'s>(cx: &Cx<'s>, class: &'static Class) -> Option<Handle<'s>> {
    cx.root_nullable(cx.raw_mirror(class).reference(&CLASS_MODULE))
}
