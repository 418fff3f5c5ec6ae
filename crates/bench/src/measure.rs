//! Running one case on both JVMs in turn.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use siphon_harness::outcome;
use siphon_harness::process::{Invocation, Usage};
use walkdir::WalkDir;

/// Wall seconds, CPU seconds and peak RSS in MiB.
pub type Cost = [f64; 3];

#[derive(Clone, Copy)]
pub struct Comparison {
    pub siphon: Cost,
    pub hotspot: Cost,
}

/// What a run produced: its standard output and every file that it wrote.
struct Product {
    stdout: String,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

/// The median cost of `runs` runs on each JVM, every one of which must give the same result.
pub fn compare(siphon: &Invocation, hotspot: &Invocation, runs: u32, limit: Duration) -> Result<Comparison> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        let (expected, cost) = run(hotspot, limit).context("on HotSpot")?;
        ensure!(!expected.stdout.is_empty() || !expected.files.is_empty(), "the case has no result to compare");
        theirs.push(cost);
        let (actual, cost) = run(siphon, limit)?;
        actual.agrees_with(&expected)?;
        ours.push(cost);
    }
    Ok(Comparison { siphon: medians(&ours), hotspot: medians(&theirs) })
}

fn run(command: &Invocation, limit: Duration) -> Result<(Product, Cost)> {
    let dir = tempfile::tempdir()?;
    let run = command.succeed(dir.path(), limit)?;
    let Usage { wall, cpu, peak_rss_bytes } = run.usage;
    let cost = [wall.as_secs_f64(), cpu.as_secs_f64(), peak_rss_bytes as f64 / f64::from(1 << 20)];
    Ok((Product { stdout: run.stdout, files: files_in(dir.path())? }, cost))
}

fn files_in(dir: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(dir) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.insert(entry.path().strip_prefix(dir)?.to_path_buf(), fs::read(entry.path())?);
        }
    }
    Ok(files)
}

impl Product {
    fn agrees_with(&self, expected: &Product) -> Result<()> {
        ensure!(
            self.stdout == expected.stdout,
            "the output differs\n{}",
            outcome::diff(&expected.stdout, &self.stdout)
        );
        let mut names = expected.files.keys().chain(self.files.keys());
        if let Some(name) = names.find(|name| self.files.get(*name) != expected.files.get(*name)) {
            bail!("{} differs, or only one JVM wrote it", name.display());
        }
        Ok(())
    }
}

fn medians(costs: &[Cost]) -> Cost {
    std::array::from_fn(|measure| {
        let mut values: Vec<_> = costs.iter().map(|cost| cost[measure]).collect();
        values.sort_by(f64::total_cmp);
        values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_median_of_each_measure() {
        assert_eq!(medians(&[[9., 1., 5.], [1., 2., 5.], [3., 7., 5.]]), [3., 2., 5.]);
        assert_eq!(medians(&[[1., 1., 1.], [2., 3., 1.]]), [1.5, 2., 1.]);
    }

    #[test]
    fn results_must_agree_to_the_byte() {
        let shell = |script| Invocation::new("sh").args(["-c", script]);
        let reference = "echo out; mkdir d; echo a > d/f";
        let agrees = |script| compare(&shell(script), &shell(reference), 1, Duration::from_secs(60)).is_ok();
        assert!(agrees(reference));
        assert!(!agrees("echo other; mkdir d; echo a > d/f"));
        assert!(!agrees("echo out; mkdir d; echo b > d/f"));
        assert!(!agrees("echo out"));
        assert!(!agrees("echo out; mkdir d; echo a > d/f; touch extra"));
        assert!(!agrees("echo out; mkdir d; echo a > d/f; exit 1"));
    }
}
