//! One program on one JDK: HotSpot's outcome, and Siphon's in a given mode.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::jdk::Jdk;
use crate::mode::Mode;
use crate::process::{Finished, Invocation, tail};
use crate::program::Program;
use crate::{outcome, workspace};

pub struct Subject {
    pub program: Program,
    pub jdk: Jdk,
    pub classes: PathBuf,
    pub siphon: PathBuf,
    pub limit: Duration,
}

impl Subject {
    /// Checks that Siphon does as HotSpot does, and that `mode` took effect.
    pub fn test(&self, mode: &Mode) -> Result<()> {
        let expected = self.reference()?;
        let scratch = tempfile::tempdir()?;
        let mut siphon = self.jdk.launch(&self.siphon).args(mode.options);
        if mode.warm {
            siphon = siphon.env("SIPHON_CACHE_DIR", scratch.path().join("cache"));
            self.agrees(siphon.clone().env("SIPHON_CACHE", "sync"), &expected)
                .context("in the run that fills the cache")?;
            siphon = siphon.env("SIPHON_CACHE", "read-only");
        }

        let evidence = self.program.needs.evidence(mode);
        if evidence.is_empty() {
            return self.agrees(siphon, &expected);
        }
        let counters = scratch.path().join("counters");
        self.agrees(siphon.arg(format!("-XX:CountersFile={}", counters.display())), &expected)?;
        let counters = fs::read_to_string(counters).context("the VM wrote no counters file")?;
        evidence.iter().try_for_each(|evidence| evidence.check(&counters))
    }

    fn agrees(&self, jvm: Invocation, expected: &str) -> Result<()> {
        let (command, run) = self.run(jvm)?;
        let actual = outcome::of(&run);
        if actual != expected {
            bail!("{}{}\n{}  $ {command}", outcome::diff(expected, &actual), run.ending(), tail(&run.stderr));
        }
        Ok(())
    }

    /// HotSpot's outcome. It is kept beside the classes, whose folder already stands for the JDK and shared sources.
    fn reference(&self) -> Result<String> {
        let dir = self.classes.join("reference").join(&self.program.name);
        let _lock = workspace::lock(&dir)?;
        let file = dir.join(workspace::digest(std::slice::from_ref(&self.program.source))?);
        if let Ok(outcome) = fs::read_to_string(&file) {
            return Ok(outcome);
        }
        // Left on, C2 strips exceptions of their message and trace at a moment that varies between runs.
        let (command, run) = self.run(self.jdk.tool("java").arg("-XX:-OmitStackTraceInFastThrow"))?;
        ensure!(
            run.status.code() == Some(self.program.needs.exit),
            "the program itself is at fault: on HotSpot, {}\n{}  $ {command}",
            run.ending(),
            tail(&run.stderr)
        );
        let outcome = outcome::of(&run);
        write_whole(&file, &outcome)?;
        Ok(outcome)
    }

    /// Runs the program in an empty directory, which it may fill as it likes.
    fn run(&self, jvm: Invocation) -> Result<(Invocation, Finished)> {
        let command = jvm.args(&self.program.needs.options).arg("-cp").arg(&self.classes).arg(&self.program.name);
        let run = command.run(tempfile::tempdir()?.path(), self.limit)?;
        Ok((command, run))
    }
}

/// Writes `file` so that an interruption cannot leave half of it.
fn write_whole(file: &Path, text: &str) -> Result<()> {
    let partial = file.with_extension("partial");
    fs::write(&partial, text)?;
    Ok(fs::rename(partial, file)?)
}
