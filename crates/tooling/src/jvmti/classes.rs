//! Functions for classes, modules and the paths that loaders search.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use siphon_classfile::Utf8;
use siphon_jni::{JObject, new_platform_string};
use siphon_method_area::{Class, Loader};
use siphon_runtime::jdk::{CLASS, CLASS_LOADER};
use siphon_runtime::{Cx, KnownMethod, Thrown, vm};

use super::environment::{CAN_RETRANSFORM_CLASSES, Environment};
use super::general::allocate_bytes;
use super::status::{Error, Out, Status, answer, during, phase, with_cx};

/// What agents added to the class path before there was a system loader.
static EARLY_CLASS_PATH: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// # Safety
/// `text` must be null or a C string that lasts for `'a`.
unsafe fn bytes_of<'a>(text: *const c_char) -> Result<&'a [u8], Error> {
    // SAFETY: the caller vouches for the string.
    if text.is_null() { Err(Error::NULL_POINTER) } else { Ok(unsafe { CStr::from_ptr(text) }.to_bytes()) }
}

/// # Safety
/// `loader` must be a valid reference.
unsafe fn loader_of(cx: &Cx, loader: JObject) -> Result<&'static Loader, Error> {
    // SAFETY: the caller vouches for the reference.
    match unsafe { loader.get(cx) } {
        Some(other) if !CLASS_LOADER.is_supertype_of(other.class()) => Err(Error::ILLEGAL_ARGUMENT),
        loader => Ok(cx.loader_of(loader)),
    }
}

fn answer_classes(cx: &Cx, classes: Vec<&'static Class>, count: Out<i32>, array: Out<*mut JObject>) -> Status {
    let array = array.ok_or(Error::NULL_POINTER)?;
    answer(count, classes.len() as i32)?;
    let start = *array.write(allocate_bytes(classes.len() * size_of::<JObject>())?.cast());
    for (index, class) in classes.into_iter().enumerate() {
        // SAFETY: the memory has room for every class.
        unsafe { start.add(index).write(JObject::local(Some(cx.mirror(class)))) };
    }
    Ok(())
}

fn with_arrays(classes: impl Iterator<Item = &'static Class>) -> impl Iterator<Item = &'static Class> {
    classes.flat_map(|class| std::iter::successors(Some(class), |class| class.array_class()))
}

pub extern "C" fn loaded_classes(_: &Environment, count: Out<i32>, array: Out<*mut JObject>) -> Status {
    with_cx(|cx| {
        let elements = vm().method_area.classes().into_iter().filter(|class| !class.is_array());
        answer_classes(cx, with_arrays(elements).filter(|class| !class.is_primitive()).collect(), count, array)
    })
}

/// # Safety
/// `loader` must be a valid reference.
pub unsafe extern "C" fn initiated_classes(
    _: &Environment,
    loader: JObject,
    count: Out<i32>,
    array: Out<*mut JObject>,
) -> Status {
    with_cx(|cx| {
        // SAFETY: the caller vouches for the reference.
        let named = unsafe { loader_of(cx, loader) }?.classes();
        let primitives = vm().method_area.classes().into_iter().filter(|class| class.is_primitive());
        let classes = with_arrays(named.into_iter().chain(primitives)).filter(|class| !class.is_primitive());
        answer_classes(cx, classes.collect(), count, array)
    })
}

/// # Safety
/// `class` must be a valid reference.
pub unsafe extern "C" fn is_modifiable(_: &Environment, class: JObject, is_modifiable: Out<bool>) -> Status {
    with_cx(|cx| {
        // SAFETY: the caller vouches for the reference.
        unsafe { class.get(cx) }.filter(|object| object.class() == CLASS.get()).ok_or(Error::INVALID_CLASS)?;
        answer(is_modifiable, false)
    })
}

pub extern "C" fn retransform(environment: &Environment, count: i32) -> Status {
    during(&[phase::LIVE])?;
    match count {
        _ if environment.state.lock().capabilities & CAN_RETRANSFORM_CLASSES == 0 => {
            Err(Error::MUST_POSSESS_CAPABILITY)
        }
        ..0 => Err(Error::ILLEGAL_ARGUMENT),
        0 => Ok(()),
        _ => Err(Error::UNMODIFIABLE_CLASS),
    }
}

/// # Safety
/// `loader` must be a valid reference, and `package` null or a C string.
pub unsafe extern "C" fn named_module(
    _: &Environment,
    loader: JObject,
    package: *const c_char,
    module: Out<JObject>,
) -> Status {
    with_cx(|cx| {
        // SAFETY: the caller vouches for both.
        let package = unsafe { loader_of(cx, loader)?.package(Utf8(bytes_of(package)?)) };
        answer(module, JObject::local(package.and_then(|package| cx.load_handle(package.module.object))))
    })
}

/// Once the VM runs, only a jar may be added to a search.
///
/// # Safety
/// `segment` must be null or a C string.
unsafe fn path_to_add(segment: *const c_char) -> Result<PathBuf, Error> {
    during(&[phase::ON_LOAD, phase::LIVE])?;
    // SAFETY: the caller vouches for the string.
    let path = PathBuf::from(OsStr::from_bytes(unsafe { bytes_of(segment) }?));
    if during(&[phase::ON_LOAD]).is_ok() || path.is_file() { Ok(path) } else { Err(Error::ILLEGAL_ARGUMENT) }
}

/// # Safety
/// `segment` must be null or a C string.
pub unsafe extern "C" fn add_to_boot_search(_: &Environment, segment: *const c_char) -> Status {
    // SAFETY: the caller vouches for the string.
    unsafe { path_to_add(segment) }.map(|path| vm().boot_path.append(path))
}

/// # Safety
/// `segment` must be null or a C string.
pub unsafe extern "C" fn add_to_system_search(_: &Environment, segment: *const c_char) -> Status {
    // SAFETY: the caller vouches for the string.
    let path = unsafe { path_to_add(segment) }?;
    if during(&[phase::ON_LOAD]).is_ok() {
        EARLY_CLASS_PATH.lock().push(path);
        return Ok(());
    }
    with_cx(|cx| extend_class_path(cx, &path))
}

pub fn extend_class_path_as_asked(cx: &mut Cx) {
    for path in std::mem::take(&mut *EARLY_CLASS_PATH.lock()) {
        // The agent was told that this had worked, and a system loader of the program's own may refuse.
        _ = extend_class_path(cx, &path);
    }
}

fn extend_class_path(cx: &mut Cx, path: &Path) -> Status {
    static SYSTEM_LOADER: KnownMethod = KnownMethod::named(&CLASS_LOADER, "getSystemClassLoader");
    let append = |cx: &mut Cx| -> Result<Status, Thrown> {
        let Some(loader) = cx.call(&SYSTEM_LOADER, &[])?.reference() else { return Ok(Err(Error::INTERNAL)) };
        let (name, descriptor) = ("appendToClassPathForInstrumentation".into(), "(Ljava/lang/String;)V".into());
        let method = cx.class_of(loader).ancestry().find_map(|class| class.declared_method(name, descriptor));
        let Some(method) = method.filter(|method| !method.is_static()) else {
            return Ok(Err(Error::CLASS_LOADER_UNSUPPORTED));
        };
        let path = new_platform_string(cx, path.as_os_str().as_bytes())?;
        cx.invoke(method, &[loader.into(), path.into()]).map(|_| Ok(()))
    };
    cx.scope(|cx| {
        append(cx).unwrap_or_else(|thrown| {
            cx.catch(thrown);
            Err(Error::INTERNAL)
        })
    })
}
