//! `--cache-info` and `--cache-clear`.

use std::io::Write;

use siphon_cache::Directory;

fn directory() -> Result<Directory, String> {
    let found = Directory::from_environment().map_err(|error| error.to_string())?;
    found.ok_or("there is no cache: set SIPHON_CACHE_DIR, XDG_CACHE_HOME or HOME".into())
}

pub fn show() -> Result<i32, String> {
    std::io::stdout().write_all(directory()?.describe().as_bytes()).map(|()| 0).map_err(|error| error.to_string())
}

pub fn clear() -> Result<i32, String> {
    let directory = directory()?;
    directory.clear().map(|()| 0).map_err(|error| format!("cannot clear {}: {error}", directory.path.display()))
}
