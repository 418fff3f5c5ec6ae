//! Siphon against the fastest of some configurations of HotSpot.

use anyhow::{Context, Result};

use crate::jvms::{Rival, Siphon};
use crate::work::{Cost, Work};

/// By round, how many times the leader's best time a rival's best may be if it is to run again.
const MARGINS: [f64; 2] = [1.15, 1.03];

/// Runs this short cost little and vary most, so their rivals always stay in.
const SHORT_SECONDS: f64 = 0.2;

/// Median costs.
pub struct Outcome {
    pub siphon: Cost,
    /// Of the first rival.
    pub default: Cost,
    /// Of the fastest rival that ran every round.
    pub fastest: Cost,
    pub winner: &'static str,
}

/// Runs the JVMs in turn, `rounds` times. Every run must give the result of the first one of its round.
pub fn race(work: &Work, siphon: &Siphon, rivals: &[Rival], rounds: u32) -> Result<Outcome> {
    let (mut ours, mut theirs) = (Vec::new(), vec![Vec::new(); rivals.len()]);
    let mut running: Vec<_> = (0..rivals.len()).collect();
    for round in 0..rounds {
        if let Some(previous) = (round as usize).checked_sub(1) {
            drop_laggards(&mut running, &theirs, MARGINS[previous.min(MARGINS.len() - 1)]);
        }
        let mut expected = None;
        for &index in &running {
            let Rival { name, jvm } = &rivals[index];
            let run = work.run(jvm, round).with_context(|| format!("on HotSpot ({name})"))?;
            theirs[index].push(run.cost);
            match &expected {
                Some(expected) => run.product.agrees_with(expected).with_context(|| format!("on HotSpot ({name})"))?,
                None => expected = Some(run.product),
            }
        }
        let run = siphon.run(work, round)?;
        run.product.agrees_with(&expected.context("there is no rival")?)?;
        ours.push(run.cost);
    }
    let finishers = running.iter().map(|&index| (medians(&theirs[index]), rivals[index].name));
    let (fastest, winner) = finishers.min_by(|a, b| a.0[0].total_cmp(&b.0[0])).context("there is no rival")?;
    Ok(Outcome { siphon: medians(&ours), default: medians(&theirs[0]), fastest, winner })
}

fn drop_laggards(running: &mut Vec<usize>, costs: &[Vec<Cost>], margin: f64) {
    let best = |&index: &usize| costs[index].iter().map(|cost| cost[0]).fold(f64::INFINITY, f64::min);
    let lead = running.iter().map(best).fold(f64::INFINITY, f64::min);
    running.retain(|index| best(index) <= (lead * margin).max(SHORT_SECONDS));
}

fn medians(costs: &[Cost]) -> Cost {
    std::array::from_fn(|measure| {
        let mut values: Vec<_> = costs.iter().map(|cost| cost[measure]).collect();
        values.sort_by(f64::total_cmp);
        values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_median_of_each_measure() {
        assert_eq!(medians(&[[9., 1., 5.], [1., 2., 5.], [3., 7., 5.]]), [3., 2., 5.]);
        assert_eq!(medians(&[[1., 1., 1.], [2., 3., 1.]]), [1.5, 2., 1.]);
    }

    #[test]
    fn only_slow_rivals_far_behind_are_dropped() {
        let survivors = |seconds: [f64; 3]| {
            let mut running = vec![0, 1, 2];
            drop_laggards(&mut running, &seconds.map(|wall| vec![[wall, 0., 0.]]), 1.15);
            running
        };
        assert_eq!(survivors([2., 1., 1.1]), [1, 2]);
        assert_eq!(survivors([0.04, 0.02, 0.03]), [0, 1, 2]);
    }
}
