//! Where the checkout's files are.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};

/// The checkout around the current directory, else the one this crate was built in.
pub fn root() -> &'static Path {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let here = std::env::current_dir().unwrap_or_default();
        let built_in = Path::new(env!("CARGO_MANIFEST_DIR"));
        let checkout = here.ancestors().chain(built_in.ancestors()).find(|dir| dir.join("crates/harness").is_dir());
        checkout.unwrap_or(&here).to_path_buf()
    });
    &ROOT
}

/// The ignored folder that holds fetched JDKs and third-party programs.
pub fn tools() -> PathBuf {
    root().join(".tools")
}

/// Where compiled Java programs and reference outcomes are kept.
pub fn cache() -> PathBuf {
    root().join("target/java")
}

/// The Java sources directly in `dir`, sorted.
pub fn java_sources(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).with_context(|| format!("cannot list {}", dir.display()))? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "java"));
    files.sort();
    Ok(files)
}

/// Creates `dir` and keeps other threads and processes that lock it waiting until the result is dropped.
pub fn lock(dir: &Path) -> Result<File> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    let handle = File::open(dir)?;
    handle.lock()?;
    Ok(handle)
}

/// A short name for the contents of `files`.
pub fn digest(files: &[PathBuf]) -> Result<String> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    for file in files {
        let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        hasher.update(&bytes.len().to_le_bytes());
        hasher.update(&bytes);
    }
    Ok(format!("{:016x}", hasher.digest()))
}
