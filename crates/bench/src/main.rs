//! The benchmark command; `docs/benchmark.md` is the guide.

mod cases;
mod inputs;
mod measure;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use siphon_harness::jdk::Jdk;
use siphon_harness::process::Invocation;
use siphon_harness::workspace;

use cases::Case;
use inputs::Inputs;
use measure::Comparison;

/// Runs Siphon and HotSpot in turn, checks that their results agree, and compares what they cost.
#[derive(Parser)]
struct Options {
    /// Groups (start, apps, peak) and cases to run [default: all]
    names: Vec<String>,
    /// Runs of each case on each JVM, of which the median is shown
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Compare the interpreters: give both JVMs -Xint
    #[arg(long)]
    xint: bool,
    /// The JDK that both JVMs use
    #[arg(long, value_name = "VERSION", default_value_t = 25)]
    jdk: u32,
    /// The executable to measure [default: target/release/siphon]
    #[arg(long, value_name = "PATH")]
    siphon: Option<PathBuf>,
    /// An extra option for Siphon alone; may be repeated
    #[arg(long = "option", value_name = "OPTION", allow_hyphen_values = true)]
    siphon_options: Vec<String>,
    /// Give up on a run after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// Print Siphon's command line for a case, to run by hand in an empty directory
    #[arg(long, value_name = "NAME", conflicts_with_all = ["names", "check"])]
    print: Option<String>,
    /// Run javac with -Xmx128m, and javac, H2 and Clojure on JDK 17, once each
    #[arg(long, conflicts_with_all = ["names", "jdk", "runs"])]
    check: bool,
    /// List the cases
    #[arg(long)]
    list: bool,
}

fn main() -> ExitCode {
    match Options::parse().execute() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

impl Options {
    fn execute(&self) -> Result<()> {
        let cases = cases::select(&self.names)?;
        if self.list {
            cases.iter().for_each(|case| println!("{:6} {}", case.group, case.name));
            return Ok(());
        }
        if let Some(name) = &self.print {
            let inputs = Inputs::prepare(Jdk::find(self.jdk)?)?;
            for case in cases::select(&[name])? {
                let [siphon, _] = self.commands(&inputs, &case, &[])?;
                println!("{siphon}");
            }
            return Ok(());
        }
        let siphon = self.siphon()?;
        ensure!(siphon.is_file(), "{} is not a file: build it, or pass --siphon", siphon.display());
        println!("{}", report::machine());
        let failures = if self.check { self.check()? } else { self.benchmark(&cases)? };
        ensure!(failures == 0, "{failures} of the cases failed");
        Ok(())
    }

    /// Prints a table for each group, and returns how many cases failed.
    fn benchmark(&self, cases: &[Case]) -> Result<usize> {
        let inputs = Inputs::prepare(Jdk::find(self.jdk)?)?;
        let interpreted = if self.xint { ", both with -Xint" } else { "" };
        println!("JDK {} at {}{interpreted}; runs of each case: {}", self.jdk, inputs.jdk.home.display(), self.runs);
        let mut failures = 0;
        for group in cases.chunk_by(|a, b| a.group == b.group) {
            println!("{}", report::heading(group[0].group));
            let rows: Vec<_> =
                group.iter().filter_map(|case| self.row(case.name, &inputs, case, &[], self.runs)).collect();
            failures += group.len() - rows.len();
            // A mean of only the survivors would pass for the group's.
            if rows.len() == group.len() {
                println!("{}", report::row("geometric mean", &report::geometric_mean(&rows)));
            }
        }
        Ok(failures)
    }

    fn check(&self) -> Result<usize> {
        println!("{}", report::heading("check"));
        let mut failures = 0;
        for &(version, name, extra) in cases::CHECKS {
            let inputs = Inputs::prepare(Jdk::find(version)?)?;
            let label = format!("{name} {version} {}", extra.join(" "));
            failures += usize::from(self.row(&label, &inputs, &cases::select(&[name])?[0], extra, 1).is_none());
        }
        Ok(failures)
    }

    /// Measures a case and prints its row, or why it failed.
    fn row(&self, label: &str, inputs: &Inputs, case: &Case, extra: &[&str], runs: u32) -> Option<Comparison> {
        self.commands(inputs, case, extra)
            .and_then(|[siphon, hotspot]| measure::compare(&siphon, &hotspot, runs, Duration::from_secs(self.timeout)))
            .inspect(|comparison| println!("{}", report::row(label, comparison)))
            .inspect_err(|error| println!("{label:20} FAILED: {error:#}"))
            .ok()
    }

    /// The command lines of Siphon and of HotSpot.
    fn commands(&self, inputs: &Inputs, case: &Case, extra: &[&str]) -> Result<[Invocation; 2]> {
        let arguments = inputs.arguments(case)?;
        let jvms = [inputs.jdk.launch(&self.siphon()?).args(&self.siphon_options), inputs.jdk.tool("java")];
        Ok(jvms.map(|jvm| jvm.args(self.xint.then_some("-Xint")).args(extra).args(&arguments)))
    }

    fn siphon(&self) -> Result<PathBuf> {
        let built = workspace::root().join("target/release/siphon");
        Ok(std::path::absolute(self.siphon.as_ref().unwrap_or(&built))?)
    }
}
