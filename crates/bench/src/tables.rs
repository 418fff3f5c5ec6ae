//! What each table compares. Each method prints its tables and returns how many rows failed.

use anyhow::{Context, Result, ensure};
use siphon_harness::process::Invocation;

use crate::cases::{self, Case, Input, Kind};
use crate::inputs::Inputs;
use crate::jvms::{Rival, Siphon};
use crate::race::{Outcome, race};
use crate::report::{COSTS, Row, Table};
use crate::server;
use crate::work::{self, Product, Work};

/// How many runs Siphon has had before a repeat run.
const EARLIER_RUNS: usize = 3;

pub struct Bench {
    pub inputs: Inputs,
    pub siphon: Invocation,
    pub java: Invocation,
    pub rounds: u32,
}

/// The figures of one run of a long case.
type Figures = ([f64; 3], Product);

impl Bench {
    pub fn uncached(&self, cases: &[Case], input: Input) -> usize {
        let size = if input == Input::Large { " at ten times the input" } else { "" };
        let title = format!("{}{size}: nothing cached, against default HotSpot", cases[0].group);
        each(&title, cases, |case| self.uncached_row(case, input))
    }

    pub fn uncached_row(&self, case: &Case, input: Input) -> Result<Row> {
        self.against_default(&self.inputs.work(case, input)?, &Siphon::without_cache(&self.siphon))
    }

    pub fn peak(&self, cases: &[Case]) -> usize {
        each("peak: first run, against the fastest collector's times and the default's RSS", cases, |case| {
            let (work, siphon) = (self.inputs.work(case, Input::Usual)?, self.new_siphon()?);
            let Outcome { siphon, default, fastest, winner } =
                race(&work, &siphon, &Rival::collectors(&self.java), self.rounds)?;
            Ok(Row { siphon, hotspot: [fastest[0], fastest[1], default[2]], note: winner.into() })
        })
    }

    pub fn repeated(&self, cases: &[Case]) -> usize {
        let title = |what| format!("{}: repeat run{what}", cases[0].group);
        let mut usual = Table::start(&title(", against HotSpot at its best"), COSTS);
        let mut other = Table::deferred(&title(" on an input that neither JVM was warmed with"), COSTS);
        let mut plain = Table::deferred(&title(", against default HotSpot"), COSTS);
        for case in cases {
            let row = self.inputs.work(case, Input::Usual).and_then(|work| {
                let rivals = Rival::trained(&self.java, &work)?;
                let siphon = Siphon::after(&self.siphon, [&work; EARLIER_RUNS])?;
                let outcome = race(&work, &siphon, &rivals, self.rounds)?;
                if case.name == "hello" {
                    let row = Row { siphon: outcome.siphon, hotspot: outcome.default, note: String::new() };
                    plain.add(case.name, Ok(row));
                }
                if case.command(Input::Other).is_some() {
                    let work = self.inputs.work(case, Input::Other);
                    let outcome = work.and_then(|work| race(&work, &siphon, &rivals, self.rounds));
                    other.add(case.name, outcome.map(against_fastest));
                }
                let note = format!("{:17}{:.1} s of CPU after exit", outcome.winner, siphon.after_exit.as_secs_f64());
                Ok(Row { note, ..against_fastest(outcome) })
            });
            usual.add(case.name, row);
        }
        usual.finish_with_mean() + other.finish_with_mean() + plain.finish()
    }

    pub fn first(&self, cases: &[Case]) -> Result<usize> {
        let teachers = cases::select(&cases::TEACHERS)?;
        let earlier: Vec<_> =
            teachers.iter().map(|case| self.inputs.work(case, Input::Usual)).collect::<Result<_>>()?;
        let siphon = Siphon::after(&self.siphon, &earlier)?;
        let title = "first: first run, with a cache that other programs warmed, against default HotSpot";
        Ok(each(title, cases, |case| self.against_default(&self.inputs.work(case, Input::Usual)?, &siphon)))
    }

    pub fn steady(&self, cases: &[Case]) -> usize {
        let [warming, measuring] = self.inputs.seconds;
        let title = format!("steady: {measuring} s after {warming} s of a first run, against default HotSpot");
        let mut table = Table::start(&title, [("operations per s", 2), ("99th percentile, ms", 3), COSTS[2]]);
        for case in cases {
            let row = self.inputs.work(case, Input::Usual).and_then(|work| {
                let theirs = self.sustain(&work, &self.java).context("on HotSpot")?;
                side_by_side(&self.new_siphon()?.lend(work.limit, |jvm| self.sustain(&work, jvm))?, &theirs, "")
            });
            table.add(case.name, row);
        }
        table.finish()
    }

    fn sustain(&self, work: &Work, jvm: &Invocation) -> Result<Figures> {
        if work.kind == Kind::Server {
            let (dir, [warming, measuring]) = (tempfile::tempdir()?, self.inputs.seconds);
            let command = jvm.clone().args(&work.arguments);
            let (([rate, latency], answer), run) = server::serve(&command, dir.path(), work.limit, |server| {
                server.stock()?;
                server.load(warming)?;
                Ok((server.load(measuring)?, server.query()?))
            })?;
            return Ok(([rate, latency, work::cost(run.usage)[2]], answer.into()));
        }
        let run = work.run(jvm, 0)?;
        let (rate, latency) = run.stderr.lines().last().and_then(|line| line.split_once(' ')).context("no figures")?;
        Ok(([rate.parse()?, latency.parse()?, run.cost[2]], run.product))
    }

    pub fn pauses(&self, case: &Case) -> Result<usize> {
        let measures = [("longest pause, ms", 1), ("99th percentile, ms", 1), COSTS[2]];
        let mut table = Table::start("pauses: 1 GB live under churn", measures);
        let work = self.inputs.work(case, Input::Usual)?;
        let (ours, our_note) = self.new_siphon()?.lend(work.limit, |jvm| pauses_of(&work, jvm))?;
        for collector in ["Parallel", "G1"] {
            let theirs = pauses_of(&work, &self.java.clone().arg(format!("-XX:+Use{collector}GC")));
            let row = theirs.and_then(|(theirs, note)| side_by_side(&ours, &theirs, &format!("{our_note}; {note}")));
            table.add(&format!("against {collector}"), row);
        }
        Ok(table.finish())
    }

    fn against_default(&self, work: &Work, siphon: &Siphon) -> Result<Row> {
        let outcome = race(work, siphon, &[Rival::default(&self.java)], self.rounds)?;
        Ok(Row { note: String::new(), ..against_fastest(outcome) })
    }

    /// With default settings, and a cache that is still empty.
    fn new_siphon(&self) -> Result<Siphon> {
        Siphon::after(&self.siphon, [])
    }
}

fn each(title: &str, cases: &[Case], row: impl Fn(&Case) -> Result<Row>) -> usize {
    let mut table = Table::start(title, COSTS);
    cases.iter().for_each(|case| table.add(case.name, row(case)));
    table.finish_with_mean()
}

fn against_fastest(outcome: Outcome) -> Row {
    Row { siphon: outcome.siphon, hotspot: outcome.fastest, note: outcome.winner.into() }
}

fn side_by_side(ours: &Figures, theirs: &Figures, note: &str) -> Result<Row> {
    ours.1.agrees_with(&theirs.1)?;
    Ok(Row { siphon: ours.0, hotspot: theirs.0, note: note.into() })
}

/// The longest and 99th-percentile pause and the RSS, and in words how much time all the pauses took.
fn pauses_of(work: &Work, jvm: &Invocation) -> Result<(Figures, String)> {
    let run = work.run(jvm, 0)?;
    let (pauses, output) = split_log(&run.product.stdout);
    ensure!(!pauses.is_empty(), "no pause was logged");
    let percentile = |share: f64| pauses[(pauses.len() as f64 * share).ceil() as usize - 1];
    let note = format!("{} pauses, {:.1} of {:.1} s", pauses.len(), pauses.iter().sum::<f64>() / 1e3, run.cost[0]);
    Ok((([percentile(1.), percentile(0.99), run.cost[2]], output.into()), note))
}

/// Separates the program's output from `-Xlog:gc`. Returns the sorted pauses that follow its first line, in ms.
fn split_log(stdout: &str) -> (Vec<f64>, String) {
    let is_log = |line: &&str| line.starts_with('[');
    let later = stdout.lines().skip_while(is_log).filter(|line| is_log(line) && line.contains(" Pause "));
    let mut pauses: Vec<f64> =
        later.filter_map(|line| line.strip_suffix("ms")?.rsplit(' ').next()?.parse().ok()).collect();
    pauses.sort_by(f64::total_cmp);
    (pauses, stdout.split_inclusive('\n').filter(|line| !is_log(line)).collect())
}

#[test]
fn only_pauses_under_churn_count() {
    let log = "[0.1s][info][gc] GC(0) Pause Young (Normal) 9M->1M(20M) 70.000ms\n\
        churning\n\
        [0.2s][info][gc] GC(1) Pause Full (System.gc()) 9M->1M(20M) 2.500ms\n\
        [0.3s][info][gc] GC(2) Concurrent Mark Cycle 900.000ms\n\
        [0.4s][info][gc] GC(2) Pause Remark 9M->9M(20M) 0.250ms\n\
        42\n";
    assert_eq!(split_log(log), (vec![0.25, 2.5], "churning\n42\n".into()));
}
