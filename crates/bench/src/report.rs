//! The table of results. Every ratio is Siphon's cost over HotSpot's.

use std::fs;

use crate::measure::{Comparison, Cost};

const DECIMALS: [usize; 3] = [3, 3, 0];

pub fn machine() -> String {
    let field = |file, key: &str| {
        let text = fs::read_to_string(file).ok()?;
        Some(text.lines().find(|line| line.starts_with(key))?.split_once(':')?.1.trim().to_owned())
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let model = field("/proc/cpuinfo", "model name").unwrap_or_else(|| "unknown processor".into());
    let kib = field("/proc/meminfo", "MemTotal").and_then(|total| total.trim_end_matches(" kB").parse::<f64>().ok());
    let memory = kib.map_or("unknown".into(), |kib| format!("{:.1} GiB", kib / f64::from(1 << 20)));
    format!("{cores} cores ({model}), {memory} memory")
}

pub fn heading(title: &str) -> String {
    let measures = ["wall time, s", "CPU time, s", "peak RSS, MiB"].map(|measure| format!("{measure:>28}")).concat();
    format!("\n{:20}{measures}\n{}", "", line(title, |_| ["Siphon", "HotSpot", "ratio"].map(String::from)))
}

pub fn row(name: &str, comparison: &Comparison) -> String {
    line(name, |measure| {
        let [siphon, hotspot] = [comparison.siphon, comparison.hotspot].map(|cost| cost[measure]);
        let decimals = DECIMALS[measure];
        [format!("{siphon:.decimals$}"), format!("{hotspot:.decimals$}"), format!("{:.2}x", siphon / hotspot)]
    })
}

pub fn geometric_mean(comparisons: &[Comparison]) -> Comparison {
    let mean = |side: fn(&Comparison) -> Cost| {
        std::array::from_fn(|measure| {
            let logarithms: f64 = comparisons.iter().map(|comparison| side(comparison)[measure].ln()).sum();
            (logarithms / comparisons.len() as f64).exp()
        })
    };
    Comparison { siphon: mean(|comparison| comparison.siphon), hotspot: mean(|comparison| comparison.hotspot) }
}

fn line(name: &str, cells: impl Fn(usize) -> [String; 3]) -> String {
    let measures = [0, 1, 2].map(cells).map(|[siphon, hotspot, ratio]| format!("{siphon:>11}{hotspot:>9}{ratio:>8}"));
    format!("{name:20}{}", measures.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_is_geometric_and_ratios_are_siphon_over_hotspot() {
        let mean = geometric_mean(&[
            Comparison { siphon: [1., 1., 10.], hotspot: [1., 2., 100.] },
            Comparison { siphon: [16., 1., 40.], hotspot: [4., 2., 100.] },
        ]);
        let cells = row("mean", &mean).split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(cells, "mean 4.000 2.000 2.00x 1.000 2.000 0.50x 20 100 0.20x");
    }
}
