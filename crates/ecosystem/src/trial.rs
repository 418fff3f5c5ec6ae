//! One program on both JVMs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use siphon_harness::jdk::Jdk;
use siphon_harness::outcome;
use siphon_harness::process::Invocation;
use siphon_harness::workspace::{self, root};

use crate::program::{Program, SCRIPT};

/// Runs the rest of a command line in new namespaces for the network and for processes.
const ISOLATION: [&str; 9] = [
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--mount-proc",
    "--kill-child",
    "sh",
    "-c",
    r#"ip link set lo up && exec "$0" "$@""#,
];

pub struct Trial<'a> {
    pub program: &'a Program,
    pub jdk: Jdk,
    pub limit: Duration,
}

impl Trial<'_> {
    /// Says how far the results agree, or how they differ.
    pub fn compare(&self, siphon: &Path) -> Result<String> {
        let jars = self.program.fetch(&self.jdk)?;
        let expected = self.reference(&jars).context("the program itself is at fault: it fails on HotSpot")?;
        let home = tempfile::tempdir()?;
        self.jdk.launch(siphon).arg("--make-jdk").arg(home.path()).succeed(home.path(), self.limit)?;
        let actual = self.output(home.path(), &jars)?;
        if !self.program.is_test_suite {
            ensure!(actual == expected, "{}", outcome::diff(&expected, &actual));
            return Ok("Same output".into());
        }
        let [expected, actual] = [&expected, &actual].map(|output| output.lines().collect::<BTreeSet<_>>());
        let (failed, total) = (Vec::from_iter(&expected - &actual), expected.len());
        ensure!(
            failed.is_empty(),
            "{} of {total} tests fail:\n{}",
            failed.len(),
            failed[..failed.len().min(40)].join("\n")
        );
        Ok(format!("Passes the {total} tests that HotSpot passes"))
    }

    /// HotSpot's output, kept for as long as the JDK and the program's files stay the same.
    fn reference(&self, jars: &Path) -> Result<String> {
        let inputs = [vec![self.jdk.release_file()], files_in(&self.program.folder)?, files_in(&support())?].concat();
        let file = jars.with_file_name(format!("hotspot-{}", workspace::digest(&inputs)?));
        if !file.exists() {
            let output = self.output(&self.jdk.home, jars)?;
            ensure!(!output.is_empty(), "it prints nothing");
            fs::write(&file, output)?;
        }
        Ok(fs::read_to_string(file)?)
    }

    /// Runs the script in a copy of its folder, with the JDK in `home`.
    fn output(&self, home: &Path, jars: &Path) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        Invocation::new("cp").arg("-rT").arg(&self.program.folder).arg(".").succeed(scratch.path(), self.limit)?;
        let path = env::var_os("PATH").unwrap_or_default();
        let isolation = if self.program.is_isolated { &ISOLATION[..] } else { &[] };
        // `timeout` ends the whole process group, and so every JVM that the script has started.
        let script = Invocation::new("timeout")
            .args(["--signal=KILL", &self.limit.as_secs().to_string()])
            .args(isolation)
            .args(["bash", "-euo", "pipefail", SCRIPT])
            .env("JAVA_HOME", home)
            .env("PATH", env::join_paths([home.join("bin")].into_iter().chain(env::split_paths(&path)))?)
            .env("LC_ALL", "C.UTF-8")
            .env("JARS", jars)
            .env("TOOLS", workspace::tools())
            .env("SUPPORT", support());
        Ok(script.succeed(scratch.path(), 2 * self.limit)?.stdout)
    }
}

fn support() -> PathBuf {
    root().join("tests/ecosystem/support")
}

/// Those in subfolders too, sorted.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(entries.into_iter().map(walkdir::DirEntry::into_path).filter(|path| path.is_file()).collect())
}
