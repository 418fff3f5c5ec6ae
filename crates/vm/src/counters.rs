//! The counts in `-XX:CountersFile`, by which a test tells that a mode took effect.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use siphon_runtime::vm;

static AT_MAIN: OnceLock<Vec<(&str, u64)>> = OnceLock::new();

fn read() -> Vec<(&'static str, u64)> {
    let counters = &vm().counters;
    let mut counts = vec![
        ("young_collections", counters.young_collections.load(Relaxed)),
        ("full_collections", counters.full_collections.load(Relaxed)),
        ("stress_collections", counters.stress_collections.load(Relaxed)),
        ("mixed_yields", counters.mixed_yields.load(Relaxed)),
    ];
    counts.extend(siphon_jit::counters());
    counts
}

/// Leaves what has happened so far out of the counts.
pub fn begin() {
    AT_MAIN.get_or_init(read);
}

pub fn write(path: &Path) {
    let before = |index: usize| AT_MAIN.get().map_or(0, |counts| counts[index].1);
    let lines =
        read().into_iter().enumerate().map(|(index, (name, count))| format!("{name} {}\n", count - before(index)));
    if let Err(error) = fs::write(path, lines.collect::<String>()) {
        eprintln!("siphon: cannot write {}: {error}", path.display());
    }
}
