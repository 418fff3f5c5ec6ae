//! What launch scripts and outside tools read from a JVM.

mod support;

use siphon_harness::process::Invocation;
use support::{SIPHON, Scratch};

/// As scripts take it from the table: the fourth word of its line.
fn max_heap_size(scratch: &Scratch, launcher: Invocation, options: &[&str]) -> u64 {
    let table = scratch.output(launcher.args(options).args(["-XX:+PrintFlagsFinal", "-version"]));
    let mut rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.find(|words| words.starts_with(&["size_t", "MaxHeapSize", "="])).unwrap()[3].parse().unwrap()
}

#[test]
fn the_flag_table_gives_the_heap_size_that_hotspot_would_choose() {
    for scratch in Scratch::on_each_jdk(&[]) {
        for options in [
            &["-Xmx96m"][..],
            &["-XX:MaxRAM=2g"],
            &["-XX:MaxRAM=2g", "-XX:MaxRAMPercentage=75"],
            &["-XX:MaxRAM=128m"],
            &["-XX:MaxRAM=400m"],
        ] {
            let expected = max_heap_size(&scratch, scratch.jdk.tool("java"), options);
            assert_eq!(max_heap_size(&scratch, scratch.siphon(&[]), options), expected, "{options:?}");
        }
    }
}

#[test]
fn a_server_scripts_flags_are_accepted_in_silence() {
    let flags = "-server -Xms64m -Xmx256m -Xss512k -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:+AlwaysPreTouch \
                 -XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15 \
                 -XX:MaxMetaspaceSize=384m -XX:ReservedCodeCacheSize=128m -XX:-OmitStackTraceInFastThrow \
                 -XX:+HeapDumpOnOutOfMemoryError -XX:+UnlockDiagnosticVMOptions -Xlog:gc*:file=gc.log:time -version";
    for scratch in Scratch::on_each_jdk(&[]) {
        let run = scratch.run(scratch.siphon(&[]).args(flags.split_whitespace()));
        assert!(run.status.success() && run.stdout.is_empty(), "{}", run.stderr);
        let quoted = |text: &str| text.split('"').nth(1).unwrap().to_owned();
        assert_eq!(quoted(&run.stderr), quoted(&scratch.run(scratch.jdk.tool("java").arg("-version")).stderr));
    }
}

/// A profiler that sees "OpenJDK" in the VM's name looks for these, and must not be misled about our layouts.
#[test]
fn hotspots_internal_tables_are_absent() {
    let [scratch, ..] = Scratch::on_each_jdk(&[]);
    let symbols = scratch.output(Invocation::new("nm").args(["--dynamic", "--defined-only", SIPHON]));
    assert!(symbols.contains("JVM_GetManagement"));
    assert!(!symbols.contains("gHotSpotVM") && !symbols.contains("AsyncGetCallTrace"));
}
