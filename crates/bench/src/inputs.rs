//! Everything a case needs on disk: third-party jars, sources to compile, and the benchmark's own classes.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use siphon_harness::jdk::Jdk;
use siphon_harness::workspace::{self, java_sources, root};
use siphon_harness::{javac, maven};
use walkdir::WalkDir;

use crate::cases::{CASES, Case, GROUPS};

const SETUP_LIMIT: Duration = Duration::from_secs(900);

/// The sources that javac and ecj compile.
const CORPUS: &str = "commons-math-sources";

pub struct Inputs {
    pub jdk: Jdk,
    third_party: PathBuf,
    classes: PathBuf,
}

impl Inputs {
    /// Fetches and compiles whatever is missing or out of date.
    pub fn prepare(jdk: Jdk) -> Result<Inputs> {
        let third_party = std::env::var_os("SIPHON_THIRD_PARTY").map_or(workspace::tools().join("jars"), PathBuf::from);
        let third_party = std::path::absolute(third_party)?;
        fetch(&jdk, &third_party)?;

        let shared = root().join("bench/apps/Corpus.java");
        let mut programs = vec![root().join("examples/Hello.java")];
        for group in GROUPS {
            programs.extend(java_sources(&root().join("bench").join(group))?);
        }
        programs.retain(|program| *program != shared);
        let jars: Vec<_> = CASES.iter().flat_map(|case| jars(&third_party, case)).collect();
        let classes = javac::compile(&jdk, &programs, &[shared], &jars)?;
        Ok(Inputs { jdk, third_party, classes })
    }

    /// The arguments that make a JVM run `case`.
    pub fn arguments(&self, case: &Case) -> Result<Vec<OsString>> {
        let class_path = std::env::join_paths(jars(&self.third_party, case).chain([self.classes.clone()]))?;
        let corpus = self.third_party.join(CORPUS);
        let expand = |word: &str| {
            word.replace("{root}", &root().to_string_lossy()).replace("{corpus}", &corpus.to_string_lossy())
        };
        Ok(["-cp".into(), class_path]
            .into_iter()
            .chain(case.command.split(' ').map(|word| expand(word).into()))
            .collect())
    }
}

fn jars(third_party: &Path, case: &Case) -> impl Iterator<Item = PathBuf> {
    case.jars.iter().map(|jar| third_party.join(format!("{jar}.jar")))
}

/// Has Maven copy the jars that `bench/pom.xml` names into `dir`, and unpacks the corpus there.
fn fetch(jdk: &Jdk, dir: &Path) -> Result<()> {
    maven::fetch(jdk, &root().join("bench/pom.xml"), dir, || unpack_corpus(jdk, dir))
}

fn unpack_corpus(jdk: &Jdk, dir: &Path) -> Result<()> {
    let corpus = dir.join(CORPUS);
    if corpus.exists() {
        fs::remove_dir_all(&corpus)?;
    }
    fs::create_dir(&corpus)?;
    jdk.tool("jar").arg("xf").arg(corpus.with_added_extension("jar")).succeed(&corpus, SETUP_LIMIT)?;
    let mut list = String::new();
    for entry in WalkDir::new(&corpus).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "java") {
            list += &format!("\"{}\"\n", path.display());
        }
    }
    Ok(fs::write(corpus.with_added_extension("list"), list)?)
}
