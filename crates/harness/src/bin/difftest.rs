//! Runs differential cases against a `siphon` that is already built.

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: difftest SIPHON [FILTER]... [LIBTEST OPTION]...

A case is named like Arithmetic::jdk25::xint and runs if it matches every filter.
Commas separate alternatives: difftest target/debug/siphon Arith,Arrays jdk25 xint";

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    match arguments.next() {
        Some(siphon) if !siphon.starts_with('-') => {
            siphon_harness::main_with_arguments(Path::new(&siphon), arguments.collect())
        }
        _ => {
            eprintln!("{USAGE}");
            ExitCode::from(2)
        }
    }
}
