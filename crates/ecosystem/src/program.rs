//! A folder of `tests/ecosystem`, and what the header of its script declares.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use siphon_harness::jdk::Jdk;
use siphon_harness::workspace::root;
use siphon_harness::{maven, workspace};

pub const SCRIPT: &str = "run.sh";

#[derive(Debug, Default)]
pub struct Program {
    pub name: String,
    pub folder: PathBuf,
    /// What it does, for the table.
    pub title: String,
    /// The only JDK that it runs on.
    pub jdk: Option<u32>,
    pub is_quick: bool,
    /// It prints a line for each test that passes, and Siphon may print more of them than HotSpot.
    pub is_test_suite: bool,
    /// It runs with no network but its own loopback, and whatever it has started ends with it.
    pub is_isolated: bool,
    /// Maven coordinates: `GROUP:ARTIFACT:VERSION[:CLASSIFIER]`.
    artifacts: Vec<String>,
}

impl Program {
    /// In order of name.
    pub fn all() -> Result<Vec<Program>> {
        let mut folders: Vec<_> =
            fs::read_dir(root().join("tests/ecosystem"))?.flatten().map(|each| each.path()).collect();
        folders.retain(|folder| folder.join(SCRIPT).is_file());
        folders.sort();
        folders.iter().map(|folder| Program::read(folder).with_context(|| format!("in {}", folder.display()))).collect()
    }

    fn read(folder: &Path) -> Result<Program> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut program = Program { name, folder: folder.into(), ..Program::default() };
        for line in fs::read_to_string(folder.join(SCRIPT))?.lines().map_while(|line| line.strip_prefix("# ")) {
            match line.split_once(": ").unwrap_or((line, "")) {
                ("title", title) => program.title = title.into(),
                ("jdk", version) => program.jdk = Some(version.parse()?),
                ("needs", artifacts) => program.artifacts.extend(artifacts.split(' ').map(String::from)),
                ("quick", "") => program.is_quick = true,
                ("isolated", "") => program.is_isolated = true,
                ("test suite", "") => program.is_test_suite = true,
                _ => bail!("bad header line `# {line}`"),
            }
        }
        Ok(program)
    }

    /// The folder that holds its jars and theirs, fetched if need be.
    pub fn fetch(&self, jdk: &Jdk) -> Result<PathBuf> {
        let folder = workspace::tools().join("ecosystem").join(&self.name);
        let _lock = workspace::lock(&folder)?;
        let (pom, jars) = (folder.join("pom.xml"), folder.join("jars"));
        fs::write(&pom, self.pom()?)?;
        maven::fetch(jdk, &pom, &jars, || Ok(()))?;
        Ok(jars)
    }

    fn pom(&self) -> Result<String> {
        let mut dependencies = String::new();
        for artifact in &self.artifacts {
            let parts: Vec<_> = artifact.split(':').collect();
            if !(3..=4).contains(&parts.len()) {
                bail!("`{artifact}` is not GROUP:ARTIFACT:VERSION[:CLASSIFIER]");
            }
            let tags = ["groupId", "artifactId", "version", "classifier"].iter().zip(parts);
            let elements: String = tags.map(|(tag, value)| format!("<{tag}>{value}</{tag}>")).collect();
            dependencies += &format!("<dependency>{elements}</dependency>\n");
        }
        Ok(include_str!("pom.xml").replace("<!-- dependencies -->", &dependencies))
    }
}

#[test]
fn every_header_is_well_formed() {
    let programs = Program::all().unwrap();
    assert!(programs.iter().any(|program| program.is_quick));
    for program in programs {
        assert!(!program.title.is_empty() && program.pom().is_ok(), "{}", program.name);
    }
}
