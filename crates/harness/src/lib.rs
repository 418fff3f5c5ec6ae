//! The differential test harness, and the plumbing that the benchmark shares with it.
//!
//! A test is a Java program. HotSpot runs it once per JDK, and Siphon must do the same in every execution mode;
//! `docs/testing.md` is the guide. This crate sees Siphon only as an executable and links none of the VM.

mod case;
mod filter;
pub mod javac;
pub mod jdk;
pub mod maven;
mod mode;
pub mod outcome;
pub mod process;
mod program;
mod suite;
pub mod workspace;

use std::path::Path;

/// Runs the differential suite against the executable `siphon`, as this process's arguments select, and exits.
pub fn main(siphon: &Path) {
    main_with_arguments(siphon, std::env::args().skip(1).collect())
}

/// As [`main`]. The arguments are filters followed by libtest's options.
pub fn main_with_arguments(siphon: &Path, arguments: Vec<String>) -> ! {
    match suite::run(siphon, &arguments) {
        Ok(conclusion) => conclusion.exit(),
        Err(error) => {
            eprintln!("error: {error:#}");
            std::process::exit(2)
        }
    }
}
