//! The `siphon` command line, on each JDK.

mod support;

use std::fs;
use std::process::Command;

use support::{SIPHON, Scratch, fixture};

const MAIN: &str = "probe.Probe";

fn probes() -> impl Iterator<Item = Scratch> {
    Scratch::on_each_jdk(&["probe/Probe.java", "module-info.java"]).into_iter()
}

#[test]
fn every_way_of_naming_the_program_runs_it() {
    for scratch in probes() {
        let output = |arguments: &[&str]| scratch.output(scratch.siphon(arguments));
        scratch.output(scratch.jdk.tool("jar").args(["cfe", "probe.jar", MAIN, "probe", "module-info.class"]));
        fs::write(scratch.directory.path().join("arguments"), "-Da=\"b c\" # comment\n-cp *\nprobe.Probe").unwrap();
        assert_eq!(output(&[MAIN, "module", "hotspot"]), "null\nfalse\n");
        assert_eq!(output(&["-jar", "probe.jar", "java.class.path"]), "probe.jar\n");
        assert_eq!(output(&["-p", "probe.jar", "-m", "probe", "module"]), "probe\n");
        assert_eq!(output(&["@arguments", "a", "java.class.path"]), "b c\nprobe.jar\n");
        fs::copy(fixture("probe/Probe.java"), scratch.directory.path().join("probe/Probe.java")).unwrap();
        assert_eq!(output(&["-Da=source", "probe/Probe.java", "a"]), "source\n");
        assert_eq!(scratch.run(scratch.siphon(&["Missing"])).status.code(), Some(1));
    }
}

#[test]
fn options_take_effect() {
    for scratch in probes() {
        let output = |arguments: &[&str]| scratch.output(scratch.siphon(arguments));
        assert_eq!(output(&["-Da=é€", MAIN, "a", "assertions", "open", "direct"]), "é€\nfalse\nfalse\n2097152\n");
        let options = ["-ea:probe...", "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-XX:MaxDirectMemorySize=1m"];
        assert_eq!(output(&[&options[..], &[MAIN, "assertions", "open", "direct"]].concat()), "true\ntrue\nrefused\n");
        assert_eq!(output(&["-ea", "-da:probe.Probe", MAIN, "assertions"]), "false\n");
        fs::write(scratch.directory.path().join("options"), "-Da='b c'\r\n-XX:G1ConcRefinementThreads=2\n").unwrap();
        assert_eq!(output(&["-XX:VMOptionsFile=options", MAIN, "a"]), "b c\n");
        assert!(output(&["-verbose:class", MAIN]).contains(" probe.Probe source: file:"));
        assert!(output(&["-verbose:gc", MAIN, "gc"]).contains("Pause Full"));

        let depth = |size| output(&["-Xint", size, MAIN, "depth"]).trim().parse::<f64>().unwrap();
        let ratio = depth("-Xss1m") / depth("-Xss256k");
        assert!((3.5..4.5).contains(&ratio), "{ratio}");

        // The harness clears these variables, so `env` sets them.
        let variables = ["JAVA_TOOL_OPTIONS=-Da='x y' -Db=tool", "JDK_JAVA_OPTIONS=-Dc=launcher"];
        let with_variables = scratch.jdk.launch("env".as_ref()).args(variables).arg(SIPHON);
        assert_eq!(scratch.output(with_variables.args(["-Db=given", MAIN, "a", "b", "c"])), "x y\ngiven\nlauncher\n");

        // libjli starts the executable again when it sees another VM on the library path.
        let crowded = scratch.siphon(&[MAIN, "hotspot"]);
        let mut path = std::ffi::OsString::from("/nonexistent:");
        path.push(scratch.jdk.home.join("lib/server"));
        assert_eq!(scratch.output(crowded.env("LD_LIBRARY_PATH", path)), "false\n");
    }
}

#[test]
fn every_way_of_ending_writes_the_counters() {
    for scratch in probes() {
        for (ending, status, last_line) in [("module", 0, "null"), ("halt", 7, "collected"), ("terminate", 143, "hook")]
        {
            let run = scratch.run(scratch.siphon(&[&format!("-XX:CountersFile={ending}"), MAIN, "gc", ending]));
            assert_eq!(
                (run.status.code(), run.stdout.lines().last()),
                (Some(status), Some(last_line)),
                "{}",
                run.stderr
            );
            let counters = fs::read_to_string(scratch.directory.path().join(ending)).unwrap();
            assert!(counters.lines().any(|line| line == "full_collections 1"), "{counters}");
        }
    }
}

#[test]
fn the_version_names_the_jdk_and_siphon() {
    for scratch in Scratch::on_each_jdk(&[]) {
        let on_path = scratch.siphon(&["-version"]).env("JAVA_HOME", "").env("PATH", scratch.jdk.home.join("bin"));
        let text = scratch.run(on_path).stderr;
        assert!(text.starts_with(&format!("openjdk version \"{}", scratch.jdk.version)), "{text}");
        assert!(text.contains("OpenJDK 64-Bit Server VM (Siphon)"), "{text}");
    }
}

#[test]
fn a_bad_option_is_named() {
    let [scratch, ..] = Scratch::on_each_jdk(&[]);
    for (option, message) in [("-XX:+StresGC", "Did you mean 'StressGC'?"), ("-Xmx64g", "heap size is too large")] {
        let run = scratch.run(scratch.siphon(&[option, "-version"]));
        assert!(run.status.code() == Some(1) && run.stderr.contains(message), "{}", run.stderr);
    }
}

#[test]
fn a_missing_or_unsupported_jdk_gets_one_line() {
    let directory = tempfile::tempdir().unwrap();
    let complains = |variable: &str, found: &str| {
        let output = Command::new(SIPHON).arg("-version").env_clear().env(variable, directory.path()).output().unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), text.lines().count()), (Some(1), 1), "{text}");
        assert!(text.contains(found) && text.contains("install OpenJDK"), "{text}");
    };
    complains("PATH", "no java on PATH");
    complains("JAVA_HOME", "is not a JDK");
    fs::write(directory.path().join("release"), "JAVA_VERSION=\"1.8.0_402\"\n").unwrap();
    complains("JAVA_HOME", "is JDK 8;");
}
