//! The group `interfaces`: what one operation costs at each of the places where a program meets the VM.

use anyhow::{Context, Result};

use crate::cases::{Case, Input};
use crate::jvms::Siphon;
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
    let mut operations: Vec<(String, Vec<Row>)> = Vec::new();
    for round in 0..bench.rounds {
        let theirs = work.run(&bench.java, round).context("on HotSpot")?;
        let ours = Siphon::without_cache(&bench.siphon).run(&work, round)?;
        // The output names each operation, so all the lists of costs are in step.
        ours.product.agrees_with(&theirs.product)?;
        if round == 0 {
            operations.extend(costs(&ours.stderr).map(|(name, _)| (name.into(), Vec::new())));
        }
        for ((_, rows), (ours, theirs)) in operations.iter_mut().zip(costs(&ours.stderr).zip(costs(&theirs.stderr))) {
            rows.push(Row { siphon: ours.1, hotspot: theirs.1, note: case.name.into() });
        }
    }
    Ok(operations.into_iter().map(|(name, rows)| (name, with_median_ratio(rows))).collect())
}

/// A virtual machine's cores drift nearer and further, so figures are comparable only within one round.
fn with_median_ratio(mut rounds: Vec<Row>) -> Row {
    let ratio = |row: &Row| row.siphon[0] / row.hotspot[0];
    rounds.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    rounds.swap_remove(rounds.len() / 2)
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

#[test]
fn the_round_with_the_median_ratio_is_shown_whole() {
    let round = |(ours, theirs)| Row { siphon: [ours; 3], hotspot: [theirs; 3], note: String::new() };
    let shown = with_median_ratio([(9., 3.), (4., 8.), (10., 9.)].map(round).into());
    assert_eq!((shown.siphon[0], shown.hotspot[0]), (10., 9.));
}
