//! The part of a run on which two JVMs must agree.

use crate::process::Finished;

/// Standard output, then the headline of each uncaught exception, then how the process ended.
pub fn of(run: &Finished) -> String {
    let uncaught = run.stderr.lines().filter(|line| line.starts_with("Exception in thread "));
    let uncaught: String = uncaught.map(|line| format!("[{line}]\n")).collect();
    format!("{}{uncaught}[{}]\n", run.stdout, run.ending())
}

/// The start of a unified diff.
pub fn diff(hotspot: &str, siphon: &str) -> String {
    const SHOWN: usize = 24;
    let diff = similar::TextDiff::from_lines(hotspot, siphon);
    let diff = diff.unified_diff().context_radius(1).header("HotSpot", "Siphon").to_string();
    let mut shown: String = diff.lines().take(SHOWN).map(|line| format!("{line:.240}\n")).collect();
    if let hidden @ 1.. = diff.lines().count().saturating_sub(SHOWN) {
        shown += &format!("... and {hidden} more lines\n");
    }
    shown
}
