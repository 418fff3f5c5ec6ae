//! A test program and the needs that its header declares.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::mode::{Evidence, MODES, Mode};

#[derive(Debug)]
pub struct Program {
    /// The main class, which is also the file's stem.
    pub name: String,
    pub source: PathBuf,
    pub needs: Needs,
}

/// The `// key: value` lines that open a source file.
#[derive(Debug)]
pub struct Needs {
    pub minimum_jdk: u32,
    /// Given to both JVMs.
    pub options: Vec<String>,
    pub modes: Vec<&'static Mode>,
    /// The status HotSpot must exit with, so that a broken program cannot pass by failing alike on both.
    pub exit: i32,
    /// Counters that must be positive in a mode, showing that the program reached what it aims at.
    counters: Vec<(&'static Mode, String)>,
}

impl Program {
    pub fn read(source: &Path) -> Result<Program> {
        let name = source.file_stem().context("a program is a file")?.to_string_lossy().into_owned();
        let needs = Needs::parse(&fs::read_to_string(source)?).with_context(|| format!("in {}", source.display()))?;
        Ok(Program { name, source: source.into(), needs })
    }
}

impl Needs {
    fn parse(text: &str) -> Result<Needs> {
        let modes = MODES.iter().filter(|mode| mode.standard).collect();
        let mut needs = Needs { minimum_jdk: 0, options: Vec::new(), modes, exit: 0, counters: Vec::new() };
        for line in text.lines().map_while(|line| line.strip_prefix("//")) {
            let (key, value) = line.split_once(':').with_context(|| format!("`//{line}` is not `// key: value`"))?;
            needs.declare(key.trim(), value.trim()).with_context(|| format!("bad header line `//{line}`"))?;
        }
        if let Some((mode, counter)) = needs.counters.iter().find(|(mode, _)| !needs.modes.contains(mode)) {
            bail!("`{counter}` would never be checked, since the program does not run in mode `{}`", mode.name);
        }
        Ok(needs)
    }

    fn declare(&mut self, key: &str, value: &str) -> Result<()> {
        let words = value.split_whitespace();
        let modes = || words.clone().map(Mode::named).collect::<Result<Vec<_>>>();
        match key {
            "jdk" => self.minimum_jdk = value.parse()?,
            "exit" => self.exit = value.parse()?,
            "options" => self.options.extend(words.map(String::from)),
            "modes" => self.modes = modes()?,
            "also" => self.modes.extend(modes()?),
            "skip" => {
                let skipped = modes()?;
                self.modes.retain(|mode| !skipped.contains(mode));
            }
            "counters" => {
                for word in words {
                    let (mode, counter) = word.split_once('/').context("expected MODE/COUNTER")?;
                    self.counters.push((Mode::named(mode)?, counter.into()));
                }
            }
            _ => bail!("unknown key `{key}`"),
        }
        Ok(())
    }

    /// Everything the counters must show after a run in `mode`.
    pub fn evidence(&self, mode: &Mode) -> Vec<Evidence<'_>> {
        let own = self.counters.iter().filter(|(wanted, _)| *wanted == mode);
        mode.evidence.iter().copied().chain(own.map(|(_, counter)| Evidence::Positive(counter))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn modes(header: &str) -> Vec<&'static str> {
        Needs::parse(header).unwrap().modes.iter().map(|mode| mode.name).collect()
    }

    #[test]
    fn a_header_adjusts_the_standard_modes() {
        assert_eq!(modes("class A {}\n// modes: xint"), ["default", "xint", "xcomp", "compile", "gc", "deopt", "warm"]);
        assert_eq!(modes("// skip: gc deopt xcomp warm\n// also: boot"), ["default", "xint", "compile", "boot"]);
        assert_eq!(modes("// modes: xint"), ["xint"]);
    }

    #[test]
    fn a_header_declares_needs() {
        let needs = Needs::parse("// jdk: 25\n// options: -Xmx8m -Da=b:c\n// exit: 3\n// counters: default/n").unwrap();
        assert_eq!((needs.minimum_jdk, needs.exit), (25, 3));
        assert_eq!(needs.options, ["-Xmx8m", "-Da=b:c"]);
        assert_eq!(needs.evidence(Mode::named("default").unwrap()), [Evidence::Positive("n")]);
        assert_eq!(needs.evidence(Mode::named("xint").unwrap()), [Evidence::Zero("compilations")]);
    }

    #[test]
    fn mistakes_in_a_header_are_errors() {
        for header in ["// mode: xint", "// modes: fast", "// jdk: new", "// prose", "// counters: boot/compilations"] {
            assert!(Needs::parse(header).is_err(), "{header}");
        }
    }
}
