//! The ways Siphon can run a program, and the evidence that each took effect.

use anyhow::{Context, Result, ensure};

#[derive(Debug, PartialEq)]
pub struct Mode {
    pub name: &'static str,
    pub options: &'static [&'static str],
    pub evidence: &'static [Evidence<'static>],
    /// Whether a first run saves its machine code for the run that counts.
    pub warm: bool,
    /// Whether programs run in this mode without asking for it.
    pub standard: bool,
}

/// What one of the VM's counters must read at exit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence<'a> {
    Zero(&'a str),
    Positive(&'a str),
}

const COMPILE: &str = "-XX:+StressCompile";
const GC: &str = "-XX:+StressGC";
const DEOPT: &str = "-XX:+StressDeopt";

const COMPILED: Evidence = Evidence::Positive("compilations");
const COLLECTED: Evidence = Evidence::Positive("stress_collections");
const DEOPTIMISED: Evidence = Evidence::Positive("stress_deoptimizations");

/// Modes that need machine code also lower the thresholds, or a short program would never leave the interpreter.
pub static MODES: [Mode; 9] = [
    Mode::new("default", &[], &[]),
    Mode::new("xint", &["-Xint"], &[Evidence::Zero("compilations")]),
    Mode::new("xcomp", &["-Xcomp"], &[COMPILED]),
    Mode::new("compile", &[COMPILE], &[COMPILED]),
    Mode::new("gc", &[GC], &[COLLECTED]),
    Mode::new("deopt", &[COMPILE, DEOPT], &[DEOPTIMISED]),
    Mode { warm: true, ..Mode::new("warm", &[], &[Evidence::Positive("remembered_installed")]) },
    Mode { standard: false, ..Mode::new("compile-gc", &[COMPILE, GC], &[COMPILED, COLLECTED]) },
    Mode { standard: false, ..Mode::new("boot", &["-XX:+StressAtBoot", COMPILE, GC, DEOPT], &[COLLECTED]) },
];

impl Mode {
    const fn new(name: &'static str, options: &'static [&'static str], evidence: &'static [Evidence]) -> Mode {
        Mode { name, options, evidence, warm: false, standard: true }
    }

    pub fn named(name: &str) -> Result<&'static Mode> {
        MODES.iter().find(|mode| mode.name == name).with_context(|| format!("no mode is named `{name}`"))
    }
}

impl Evidence<'_> {
    /// Checks this against the `name value` lines of a counters file.
    pub fn check(self, counters: &str) -> Result<()> {
        let (Evidence::Zero(name) | Evidence::Positive(name)) = self;
        let line = counters.lines().filter_map(|line| line.split_once(' ')).find(|&(counter, _)| counter == name);
        let (_, value) = line.with_context(|| format!("the VM reported no counter `{name}`"))?;
        let value: u64 = value.trim().parse().with_context(|| format!("counter `{name}` is not a number"))?;
        ensure!((value == 0) == matches!(self, Evidence::Zero(_)), "the mode never took effect: {name} is {value}");
        Ok(())
    }
}
