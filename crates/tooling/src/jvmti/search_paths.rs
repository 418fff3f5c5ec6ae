//! Adding to the paths that the boot and system loaders search.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use siphon_jni::new_platform_string;
use siphon_runtime::classes::BootPath;
use siphon_runtime::jdk::CLASS_LOADER;
use siphon_runtime::{Cx, KnownMethod, Thrown, vm};

use super::arguments::Text;
use super::environment::Environment;
use super::status::{Error, Status, during, phase, with_cx};
use super::unobserved::unobserved;

/// What agents added to the class path before there was a system loader.
static EARLY_CLASS_PATH: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Once the VM runs, only a jar may be added to a search.
fn path_to_add(segment: Text) -> Result<PathBuf, Error> {
    during(&[phase::ON_LOAD, phase::LIVE])?;
    let path = PathBuf::from(OsStr::from_bytes(segment.bytes()?));
    if during(&[phase::ON_LOAD]).is_ok() || BootPath::is_jar(&path) { Ok(path) } else { Err(Error::ILLEGAL_ARGUMENT) }
}

pub extern "C" fn add_to_boot_search(_: &Environment, segment: Text) -> Status {
    path_to_add(segment).map(|path| vm().boot_path.append(path))
}

pub extern "C" fn add_to_system_search(_: &Environment, segment: Text) -> Status {
    let path = path_to_add(segment)?;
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
    cx.scope(|cx| unobserved(cx, append))?
}
