//! Tables of results. Every ratio is Siphon's figure over HotSpot's.

use std::fs;

use anyhow::Result;

/// A title, and how many decimals to show.
pub type Measures = [(&'static str, usize); 3];

pub const COSTS: Measures = [("wall time, s", 3), ("CPU time, s", 3), ("peak RSS, MiB", 0)];

pub struct Row {
    pub siphon: [f64; 3],
    pub hotspot: [f64; 3],
    pub note: String,
}

pub struct Table {
    title: String,
    measures: Measures,
    rows: Vec<(String, Result<Row>)>,
    /// Whether rows are printed as they come.
    is_live: bool,
}

impl Table {
    pub fn start(title: &str, measures: Measures) -> Table {
        let table = Table { is_live: true, ..Table::deferred(title, measures) };
        table.print_heading();
        table
    }

    /// A table that is filled while another is being printed.
    pub fn deferred(title: &str, measures: Measures) -> Table {
        Table { title: title.into(), measures, rows: Vec::new(), is_live: false }
    }

    pub fn add(&mut self, name: &str, row: Result<Row>) {
        if self.is_live {
            println!("{}", self.format(name, &row));
        }
        self.rows.push((name.into(), row));
    }

    /// Prints what is left to print, and returns how many rows failed.
    pub fn finish(&self) -> usize {
        if !self.is_live && !self.rows.is_empty() {
            self.print_heading();
            self.rows.iter().for_each(|(name, row)| println!("{}", self.format(name, row)));
        }
        self.rows.iter().filter(|(_, row)| row.is_err()).count()
    }

    pub fn finish_with_mean(&self) -> usize {
        let failures = self.finish();
        // A mean of only the survivors would pass for the group's.
        if failures == 0 && self.rows.len() > 1 {
            println!("{}", self.format("geometric mean", &Ok(self.geometric_mean())));
        }
        failures
    }

    fn geometric_mean(&self) -> Row {
        let rows = || self.rows.iter().flat_map(|(_, row)| row);
        let mean = |side: fn(&Row) -> [f64; 3]| {
            std::array::from_fn(|at| (rows().map(|row| side(row)[at].ln()).sum::<f64>() / rows().count() as f64).exp())
        };
        Row { siphon: mean(|row| row.siphon), hotspot: mean(|row| row.hotspot), note: String::new() }
    }

    fn print_heading(&self) {
        let measures = self.measures.map(|(measure, _)| format!("{measure:>28}")).concat();
        let columns = line("", |_| ["Siphon", "HotSpot", "ratio"].map(String::from));
        println!("\n{}\n{:20}{measures}\n{columns}", self.title, "");
    }

    fn format(&self, name: &str, row: &Result<Row>) -> String {
        let row = match row {
            Ok(row) => row,
            Err(error) => return format!("{name:20} FAILED: {error:#}"),
        };
        let cells = line(name, |at| {
            let (siphon, hotspot, decimals) = (row.siphon[at], row.hotspot[at], self.measures[at].1);
            [format!("{siphon:.decimals$}"), format!("{hotspot:.decimals$}"), format!("{:.2}x", siphon / hotspot)]
        });
        format!("{cells}   {}", row.note).trim_end().into()
    }
}

fn line(name: &str, cells: impl Fn(usize) -> [String; 3]) -> String {
    let measures = [0, 1, 2].map(cells).map(|[siphon, hotspot, ratio]| format!("{siphon:>11}{hotspot:>9}{ratio:>8}"));
    format!("{name:20}{}", measures.concat())
}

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

#[test]
fn the_mean_is_geometric_and_ratios_are_siphon_over_hotspot() {
    let mut table = Table::deferred("", COSTS);
    table.add("", Ok(Row { siphon: [1., 1., 10.], hotspot: [1., 2., 100.], note: String::new() }));
    table.add("", Ok(Row { siphon: [16., 1., 40.], hotspot: [4., 2., 100.], note: String::new() }));
    let cells = table.format("mean", &Ok(table.geometric_mean())).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(cells, "mean 4.000 2.000 2.00x 1.000 2.000 0.50x 20 100 0.20x");
}
