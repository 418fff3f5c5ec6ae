//! The contestants: Siphon with or without a cache, and HotSpot in several configurations.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use siphon_harness::process::Invocation;
use tempfile::TempDir;

use crate::files::{copy, kept};
use crate::orphans;
use crate::work::{Run, Work};

/// The edits that a project is warmed with, which no measured run has.
const WARMING_REVISION: u32 = 1000;

pub struct Siphon {
    jvm: Invocation,
    cache: Option<TempDir>,
    /// The CPU time of what the earlier runs left for after their exit.
    pub after_exit: Duration,
}

impl Siphon {
    pub fn without_cache(jvm: &Invocation) -> Siphon {
        Siphon { jvm: jvm.clone().env("SIPHON_CACHE", "off"), cache: None, after_exit: Duration::ZERO }
    }

    /// Starts with an empty cache and runs each of `earlier`, waiting in between for whatever they leave running.
    pub fn after<'a>(jvm: &Invocation, earlier: impl IntoIterator<Item = &'a Work>) -> Result<Siphon> {
        let (cache, mut after_exit) = (private_folder()?, Duration::ZERO);
        for (work, revision) in earlier.into_iter().zip(WARMING_REVISION..) {
            let run = work.run(&with_cache(jvm, &cache), revision);
            after_exit += orphans::await_all();
            run.context("in an earlier run")?;
            ensure!(!after_exit.is_zero(), "an earlier run left no worker, so the cache is not in use");
        }
        Ok(Siphon { jvm: jvm.clone(), cache: Some(cache), after_exit })
    }

    /// Lends a JVM with a copy of the cache, so that no measured run learns from another.
    pub fn lend<T>(&self, limit: Duration, body: impl FnOnce(&Invocation) -> Result<T>) -> Result<T> {
        let Some(cache) = &self.cache else { return body(&self.jvm) };
        let scratch = private_folder()?;
        copy(cache.path(), scratch.path())?;
        // A copied file is checksummed once, on its first use. This is that use.
        with_cache(&self.jvm.bare(), &scratch).arg("--cache-info").succeed(scratch.path(), limit)?;
        let result = body(&with_cache(&self.jvm, &scratch));
        orphans::dismiss_all();
        result
    }

    pub fn run(&self, work: &Work, revision: u32) -> Result<Run> {
        self.lend(work.limit, |jvm| work.run(jvm, revision))
    }
}

fn with_cache(jvm: &Invocation, cache: &TempDir) -> Invocation {
    jvm.clone().env("SIPHON_CACHE", "auto").env("SIPHON_CACHE_DIR", cache.path())
}

fn private_folder() -> Result<TempDir> {
    Ok(tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?)
}

pub struct Rival {
    pub name: &'static str,
    pub jvm: Invocation,
}

impl Rival {
    pub fn default(java: &Invocation) -> Rival {
        Rival { name: "default", jvm: java.clone() }
    }

    /// The default collector is G1, given two cores and 2 GB.
    pub fn collectors(java: &Invocation) -> [Rival; 3] {
        let with = |name| Rival { name, jvm: java.clone().arg(format!("-XX:+Use{name}GC")) };
        [Rival::default(java), with("Parallel"), with("Serial")]
    }

    /// The default, and two ways to use an AOT cache that is trained on `work`.
    pub fn trained(java: &Invocation, work: &Work) -> Result<[Rival; 3]> {
        // HotSpot refuses a cache if the time of a jar or of its own files has changed.
        let mut key = format!("{java} {:?}", work.arguments);
        for file in &work.class_path {
            key += &format!("{:?}", fs::metadata(file)?.modified()?);
        }
        key += &java.clone().arg("-version").succeed("/".as_ref(), work.limit)?.stderr;
        let dir = kept("aot", &key, |dir| {
            let option = format!("-XX:AOTCacheOutput={}/cache", dir.display());
            let run = work.run(&java.clone().arg(option), WARMING_REVISION).context("training HotSpot")?;
            ensure!(dir.join("cache").exists(), "HotSpot wrote no AOT cache:\n{}{}", run.product.stdout, run.stderr);
            Ok(())
        })?;
        // In this mode a cache that cannot be used is an error.
        let aot = java.clone().arg("-XX:AOTMode=on").arg(format!("-XX:AOTCache={}/cache", dir.display()));
        let quick = aot.clone().args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
        Ok([Rival::default(java), Rival { name: "AOT", jvm: aot }, Rival { name: "AOT, C1, Serial", jvm: quick }])
    }
}
