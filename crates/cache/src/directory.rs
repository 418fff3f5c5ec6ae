//! Where the cache lies, how it may be used, and keeping it within its limit.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use crate::file::{self, Miss};

const DEFAULT_LIMIT_MEGABYTES: u64 = 1024;
const LOCK: &str = "siphon.lock";
pub(crate) const LAST_RUN: &str = "siphon.last-run";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Auto,
    /// Finish all work before exiting.
    Sync,
    ReadOnly,
    Off,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error("SIPHON_CACHE is \"{0}\"; it may be auto, sync, read-only or off")]
    Mode(String),
    #[error("SIPHON_CACHE_LIMIT is \"{0}\"; it must be a number of megabytes")]
    Limit(String),
}

pub struct Directory {
    /// Absolute.
    pub path: PathBuf,
    pub mode: Mode,
    pub limit_bytes: u64,
}

/// A file of the cache.
pub(crate) struct Listed {
    pub path: PathBuf,
    pub bytes: u64,
    pub used: SystemTime,
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Whether the cache gives its files such names. The directory may hold others.
fn is_entry(name: &str) -> bool {
    name.split_once('.').is_some_and(|(hash, kind)| {
        hash.len() == 16
            && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
            && kind.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

impl Directory {
    /// `None` if the user has no place for a cache.
    pub fn from_environment() -> Result<Option<Directory>, SettingError> {
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let mode = match text("SIPHON_CACHE").as_deref() {
            None | Some("auto") => Mode::Auto,
            Some("sync") => Mode::Sync,
            Some("read-only") => Mode::ReadOnly,
            Some("off") => Mode::Off,
            Some(other) => return Err(SettingError::Mode(other.into())),
        };
        let limit = text("SIPHON_CACHE_LIMIT").map(|limit| limit.parse().map_err(|_| SettingError::Limit(limit)));
        let limit_bytes = limit.unwrap_or(Ok(DEFAULT_LIMIT_MEGABYTES))?.saturating_mul(1 << 20);
        let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        let path = variable("SIPHON_CACHE_DIR").map(PathBuf::from).or_else(|| Some(usual()?.join("siphon")));
        Ok(path.and_then(|path| path::absolute(path).ok()).map(|path| Directory { path, mode, limit_bytes }))
    }

    pub(crate) fn check(&self) -> Result<(), Miss> {
        file::check_trusted(&fs::metadata(&self.path)?)
    }

    pub(crate) fn open(&self, path: &Path, label: &str, is_use: bool) -> Result<File, Miss> {
        file::open(path, label, self.mode != Mode::ReadOnly, is_use)
    }

    /// Creates the directory and takes its lock, which only [`Mode::Sync`] waits for.
    pub(crate) fn lock(&self) -> io::Result<File> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
        self.check().map_err(io::Error::other)?;
        let lock = File::options().create(true).append(true).mode(0o600).open(self.path.join(LOCK))?;
        if self.mode == Mode::Sync { lock.lock() } else { lock.try_lock().map_err(io::Error::from) }?;
        Ok(lock)
    }

    fn paths(&self, accept: fn(&str) -> bool) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        entries.filter(move |entry| entry.file_name().to_str().is_some_and(accept)).map(|entry| entry.path())
    }

    /// The most recently used comes first.
    pub(crate) fn list(&self) -> Vec<Listed> {
        let describe = |path: PathBuf| {
            let (file, seal) = (fs::metadata(&path).ok()?, fs::metadata(file::seal_path(&path)));
            let is_ours = seal.is_ok() || file::label(&path).is_some();
            let (bytes, used) = (file.len(), seal.unwrap_or(file).modified().ok()?);
            is_ours.then_some(Listed { path, bytes, used })
        };
        let mut files: Vec<_> = self.paths(is_entry).filter_map(describe).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.used));
        files
    }

    /// Evicts the least recently used files until `bytes` more fit, and says whether they can. Needs the lock.
    pub(crate) fn make_room(&self, bytes: u64) -> bool {
        // A worker that was killed leaves these.
        self.paths(file::is_temporary).for_each(|path| _ = fs::remove_file(path));
        let mut total = bytes + file::ALIGNMENT as u64;
        if total > self.limit_bytes {
            return false;
        }
        for listed in self.list() {
            total += listed.bytes;
            if total > self.limit_bytes {
                _ = file::remove(&listed.path);
            }
        }
        true
    }

    /// Removes the cache's own files, and no others.
    pub fn clear(&self) -> io::Result<()> {
        self.list().iter().try_for_each(|listed| file::remove(&listed.path))?;
        self.paths(|name| file::is_temporary(name) || name == LAST_RUN).try_for_each(fs::remove_file)
    }
}
