//! `survey MUTANTS DIRECTORY...` checks and verifies every class file under the directories and reports the speed.
//! It then tries MUTANTS damaged copies of each: none may cause a panic, or verify without being analysable.

#[path = "../tests/library/mod.rs"]
mod library;
#[path = "../../classfile/tests/support/mod.rs"]
mod support;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use library::Library;
use siphon_classfile::{ClassFile, Names};
use siphon_verifier::VerifyError;

fn main() -> Result<(), Box<dyn Error>> {
    let mutants: usize = env::args().nth(1).ok_or("usage: survey MUTANTS DIRECTORY...")?.parse()?;
    let mut paths: Vec<PathBuf> = env::args_os().skip(2).map(PathBuf::from).collect();
    let mut files = Vec::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|it| it == "class") && !path.ends_with("module-info.class") {
            files.push(fs::read(path)?);
        }
    }
    let megabytes = files.iter().map(Vec::len).sum::<usize>() as f64 / 1e6;
    println!("{} class files, {megabytes:.1} MB", files.len());
    let mut started = Instant::now();
    let mut report = |step: &str| {
        println!("{step}: {:.0} MB/s", megabytes / started.elapsed().as_secs_f64());
        started = Instant::now();
    };

    let classes = files.iter().map(|bytes| ClassFile::parse(bytes)).collect::<Result<Vec<_>, _>>()?;
    report("parsing");
    classes.iter().try_for_each(|class| class.check_format(class.name(), Names::Checked))?;
    report("format checking");
    let library = Library(classes.iter().map(|class| (class.name(), class.clone())).collect());
    let mut incomplete = 0;
    for class in &classes {
        match library.verify(class) {
            Err(VerifyError::LoadFailed) => incomplete += 1,
            verdict => verdict?,
        }
    }
    report("verification");
    println!("{incomplete} need a class that is not there");

    let damaged = files.iter().flat_map(|bytes| support::mutants(bytes, mutants));
    let admitted = damaged.filter(|bytes| library.admits(bytes)).count();
    println!("{admitted} of {} mutants admitted", files.len() * mutants);
    Ok(())
}
