//! `survey SECONDS DIRECTORY...` checks and verifies every class file under the directories and reports the speed.
//! For SECONDS it then tries damaged copies of each in turn: none may cause a panic, or verify without being analysable.

#[path = "../tests/library/mod.rs"]
mod library;
#[path = "../../classfile/tests/support/mod.rs"]
mod support;

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use library::Library;
use siphon_classfile::{ClassFile, Names};
use siphon_verifier::VerifyError;

fn main() -> Result<(), Box<dyn Error>> {
    let limit = Duration::from_secs(env::args().nth(1).ok_or("usage: survey SECONDS DIRECTORY...")?.parse()?);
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

    let mut series: Vec<_> = files.iter().map(|bytes| support::mutants(bytes, usize::MAX)).collect();
    let (started, mut tried, mut admitted) = (Instant::now(), 0, 0);
    while started.elapsed() < limit && !series.is_empty() {
        let mutant = series[tried % files.len()].next().ok_or("no more mutants")?;
        admitted += usize::from(library.admits(&mutant));
        tried += 1;
    }
    println!("{admitted} of {tried} mutants admitted");
    Ok(())
}
