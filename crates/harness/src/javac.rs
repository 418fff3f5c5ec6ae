//! Compiling Java programs with the reference `javac`, once per change.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::jdk::Jdk;
use crate::workspace;

/// Compiles those of `programs` that changed since the last call, and returns the folder of class files.
///
/// A program may use the `shared` sources and the `jars`, but no other program. Warnings are errors.
pub fn compile(jdk: &Jdk, programs: &[PathBuf], shared: &[PathBuf], jars: &[PathBuf]) -> Result<PathBuf> {
    let key = workspace::digest(&[&[jdk.release_file()], shared].concat())?;
    let classes = workspace::cache().join(format!("jdk{}-{key}", jdk.version));
    let _lock = workspace::lock(&classes)?;

    let (mut stale, mut stamps) = (Vec::new(), Vec::new());
    for program in programs {
        let stamp = classes.join(program.file_name().context("a program is a file")?).with_extension("stamp");
        let digest = workspace::digest(std::slice::from_ref(program))?;
        if !fs::read_to_string(&stamp).is_ok_and(|compiled| compiled == digest) {
            stale.push(program);
            stamps.push((stamp, digest));
        }
    }
    if stale.is_empty() {
        return Ok(classes);
    }

    // Other processes may be running the shared classes, so they are written only once.
    let shared_stamp = classes.join("shared.done");
    if !shared_stamp.exists() {
        stale.extend(shared);
        stamps.push((shared_stamp, String::new()));
    }
    jdk.tool("javac")
        .args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"])
        // For the program that tests the class library's `Unsafe`.
        .args(["--add-exports", "java.base/jdk.internal.misc=ALL-UNNAMED"])
        // The foreign function API is a preview there. Only classes that use a preview are marked as needing it.
        .args(if jdk.version == 21 { &["--enable-preview", "--source", "21", "-Xlint:-preview"][..] } else { &[] })
        .args(["-g", "-parameters", "-proc:none", "-encoding", "UTF-8", "-Xlint:all", "-Werror", "-d"])
        .arg(&classes)
        .arg("-cp")
        .arg(std::env::join_paths(jars.iter().chain([&classes]))?)
        .args(stale)
        .succeed(&classes, Duration::from_secs(600))
        .with_context(|| format!("javac {} failed", jdk.version))?;
    for (stamp, digest) in stamps {
        fs::write(stamp, digest)?;
    }
    Ok(classes)
}
