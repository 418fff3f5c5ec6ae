//! The group `interfaces`: what one operation costs at each of the places where a program meets the VM.

use anyhow::{Context, Result};

use crate::cases::{Case, Input};
use crate::jvms::Siphon;
use crate::race::medians;
use crate::report::{Measures, Row, Table};
use crate::tables::Bench;

const MEASURES: Measures = [("median batch, ns", 1), ("fastest batch, ns", 1), ("CPU time, ns", 1)];

/// Prints a row for each operation, and returns how many suites failed.
pub fn compare(bench: &Bench, cases: &[Case]) -> usize {
    let mut table = Table::start("interfaces: one warm operation, against default HotSpot", MEASURES);
    for case in cases {
        match rows(bench, case) {
            Ok(rows) => rows.into_iter().for_each(|(name, row)| table.add(&name, Ok(row))),
            Err(error) => table.add(case.name, Err(error)),
        }
    }
    table.finish_with_mean()
}

fn rows(bench: &Bench, case: &Case) -> Result<Vec<(String, Row)>> {
    let work = bench.inputs.work(case, Input::Usual)?;
    let (mut our_logs, mut their_logs) = (Vec::new(), Vec::new());
    for round in 0..bench.rounds {
        let theirs = work.run(&bench.java, round).context("on HotSpot")?;
        let ours = Siphon::without_cache(&bench.siphon).run(&work, round)?;
        // The output names each operation, so all the lists of costs are in step.
        ours.product.agrees_with(&theirs.product)?;
        our_logs.push(ours.stderr);
        their_logs.push(theirs.stderr);
    }
    let median = |logs: &[String], index| {
        medians(&logs.iter().filter_map(|log| Some(costs(log).nth(index)?.1)).collect::<Vec<_>>())
    };
    let row =
        |index| Row { siphon: median(&our_logs, index), hotspot: median(&their_logs, index), note: case.name.into() };
    Ok(costs(&our_logs[0]).enumerate().map(|(index, (name, _))| (name.into(), row(index))).collect())
}

/// The name and figures of each operation in a suite's standard error.
fn costs(log: &str) -> impl Iterator<Item = (&str, [f64; 3])> {
    log.lines().filter_map(|line| {
        let (name, figures) = line.strip_prefix("cost ")?.split_once(' ')?;
        let figures: Option<Vec<f64>> = figures.split(' ').map(|figure| figure.parse().ok()).collect();
        Some((name, figures?.try_into().ok()?))
    })
}

#[test]
fn costs_are_picked_out_from_warnings() {
    let log = "WARNING: something\ncost heap-dump 2.5E7 2.0E7 3.0E7\ncost add 1.5 1.25 2.0\n";
    assert!(costs(log).eq([("heap-dump", [2.5e7, 2e7, 3e7]), ("add", [1.5, 1.25, 2.])]));
}
