//! The application loader's class path, as far as the library has opened it.
//!
//! It is read from the library's own `URLClassPath`, so wildcards, `Class-Path` attributes and entries that are missing
//! or repeated need no second thought, and a jar is the very file that the library holds open.

use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use parking_lot::Mutex;
use siphon_cache::Stamp;
use siphon_classfile::{BasicType, Utf8};
use xxhash_rust::xxh3::Xxh3;

use super::archive;
use crate::Raw;
use crate::objects::load_reference;

/// A jar on the class path.
pub(super) struct Jar {
    /// A hash of its contents, and of all that is searched before it.
    pub identity: u64,
    /// The directories that are searched before it.
    directories: Vec<PathBuf>,
    descriptor: RawFd,
    stamp: Stamp,
}

/// The part of the class path that has been examined.
struct Examined {
    /// `None` for a directory.
    entries: Vec<Option<&'static Jar>>,
    identity: u64,
    directories: Vec<PathBuf>,
}

static EXAMINED: Mutex<Examined> = Mutex::new(Examined { entries: Vec::new(), identity: 0, directories: Vec::new() });

/// The address of a field, if the library has one of this name and type.
fn locate(object: Raw<'_>, name: &str, ty: BasicType) -> Option<usize> {
    let field = object.class().ancestry().flat_map(|class| class.fields()).find(|field| field.name() == name)?;
    (field.ty() == ty && !field.is_static()).then(|| object.address() + field.offset())
}

fn follow<'a>(object: Raw<'a>, path: &[&str]) -> Option<Raw<'a>> {
    // SAFETY: the address is that of a reference field.
    let step =
        |object, name: &&str| unsafe { Raw::from_address(load_reference(locate(object, name, BasicType::Reference)?)) };
    path.iter().try_fold(object, step)
}

fn int_field(object: Raw<'_>, name: &str) -> Option<i32> {
    // SAFETY: the address is that of an `int` field.
    locate(object, name, BasicType::Int).map(|address| unsafe { (address as *const i32).read_volatile() })
}

pub(super) fn count_signers(domain: Raw<'_>) -> usize {
    follow(domain, &["codesource", "signers"]).map_or(0, Raw::length)
}

fn borrow(descriptor: RawFd) -> ManuallyDrop<File> {
    // SAFETY: the application loader never closes a jar, and neither does this.
    ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
}

fn hash_contents(file: &File) -> Option<u64> {
    let (mut hasher, mut buffer, mut offset) = (Xxh3::new(), vec![0; 64 << 10], 0);
    while let length @ 1.. = file.read_at(&mut buffer, offset).ok()? {
        hasher.update(&buffer[..length]);
        offset += length as u64;
    }
    Some(hasher.digest())
}

impl Examined {
    /// Adds one of the library's `URLClassPath.Loader`s, if it is of a known kind.
    fn add(&mut self, entry: Raw<'_>) -> Option<()> {
        if entry.class().name() == "jdk/internal/loader/URLClassPath$FileLoader" {
            let path = Some(follow(entry, &["dir", "path"])?.to_rust_string()).filter(|path| path.is_ascii())?;
            self.directories.push(path.into());
            self.entries.push(None);
            return Some(());
        }
        let jar = follow(entry, &["jar"])?;
        let descriptor = int_field(follow(jar, &["res", "zsrc", "zfile", "fd"])?, "fd").filter(|&it| it >= 0)?;
        // Options can change which versions of a multi-release jar's entries count.
        let version = int_field(jar, "versionFeature")?;
        let (file, metadata) = (borrow(descriptor), borrow(descriptor).metadata().ok()?);
        let digest = archive::jar_digest(archive::settled_stamp(&metadata), || hash_contents(&file))?;
        self.identity = archive::place(self.identity, [digest, version as u64].map(u64::to_le_bytes).as_flattened());
        let (identity, directories) = (self.identity, self.directories.clone());
        self.entries.push(Some(Box::leak(Box::new(Jar {
            identity,
            directories,
            descriptor,
            stamp: Stamp::of(&metadata),
        }))));
        Some(())
    }
}

/// The jar of the application loader's class path that is the location of a protection domain.
pub(super) fn jar_of(loader: Raw<'_>, domain: Raw<'_>) -> Option<&'static Jar> {
    let (location, entries) =
        (follow(domain, &["codesource", "location"])?, follow(loader, &["ucp", "loaders", "elementData"])?);
    let examined = &mut *EXAMINED.lock();
    let is_it = |&index: &usize| entries.element(index).and_then(|entry| follow(entry, &["csu"])) == Some(location);
    let index = (0..entries.length()).find(is_it)?;
    while examined.entries.len() <= index {
        examined.add(entries.element(examined.entries.len())?)?;
    }
    examined.entries[index]
}

impl Jar {
    /// Whether what is read from it now belongs to its identity.
    pub fn is_unchanged(&self) -> bool {
        borrow(self.descriptor).metadata().is_ok_and(|metadata| Stamp::of(&metadata) == self.stamp)
    }

    /// Whether a directory that comes first may hold the class.
    pub fn is_shadowed(&self, class: Utf8<'_>) -> bool {
        self.directories.iter().any(|it| !class.is_ascii() || it.join(format!("{class}.class")).exists())
    }
}
