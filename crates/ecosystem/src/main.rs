//! Runs other people's software on Siphon and on HotSpot, and prints the table of `docs/compatibility.md`.
//!
//! Siphon runs as a JDK made by `--make-jdk`, so every compiler, tool and forked JVM of a program runs on it too.

mod program;
mod trial;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use program::Program;
use siphon_harness::jdk::Jdk;
use trial::Trial;

/// Runs the programs of tests/ecosystem on Siphon and on HotSpot, and compares their results.
#[derive(Parser)]
struct Arguments {
    /// The programs to run, by their folders' names [default: all]
    names: Vec<String>,
    /// Run only the programs that CI runs
    #[arg(long)]
    quick: bool,
    /// Run each on Siphon twice: to fill a cache, then from that
    #[arg(long)]
    warm: bool,
    /// The JDK, for the programs that do not name one
    #[arg(long, default_value_t = 25)]
    jdk: u32,
    /// Seconds before a program is killed
    #[arg(long, default_value_t = 900)]
    limit: u64,
    /// The executable to test [default: the one beside this]
    #[arg(long)]
    siphon: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let Arguments { names, quick, warm, jdk, limit, siphon } = Arguments::parse();
    let siphon = std::path::absolute(siphon.unwrap_or(std::env::current_exe()?.with_file_name("siphon")))?;
    let mut programs = Program::all()?;
    for name in &names {
        ensure!(programs.iter().any(|program| program.name == *name), "tests/ecosystem has no `{name}`");
    }
    programs.retain(|program| (names.is_empty() || names.contains(&program.name)) && (program.is_quick || !quick));

    println!("| Program | What it does | JDK | Result |\n|---|---|---|---|");
    let mut status = ExitCode::SUCCESS;
    for program in &programs {
        let trial =
            Trial { program, jdk: Jdk::find(program.jdk.unwrap_or(jdk))?, limit: Duration::from_secs(limit), warm };
        let result = trial.compare(&siphon).unwrap_or_else(|error| {
            eprintln!("{}: {error:#}", program.name);
            status = ExitCode::FAILURE;
            "**Fails**".into()
        });
        println!("| `{}` | {} | {} | {result} |", program.name, program.title, trial.jdk.version);
    }
    Ok(status)
}
