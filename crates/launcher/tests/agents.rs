//! Agents on the command line, with HotSpot as the oracle.

mod support;

use std::fs;

use siphon_harness::process::Invocation;
use support::{Scratch, fixture};

/// Leaves `agent.jar`, whose `Boot-Class-Path` is `boot.jar`, and `subject.jar`, and no loose classes.
fn with_jars() -> impl Iterator<Item = Scratch> {
    Scratch::on_each_jdk(&["agent/Agent.java", "agent/Subject.java"]).into_iter().inspect(|scratch| {
        let directory = scratch.directory.path();
        fs::write(directory.join("manifest"), "Premain-Class: Agent\nBoot-Class-Path: boot.jar\n").unwrap();
        let jar = |arguments: &[&str]| scratch.output(scratch.jdk.tool("jar").args(arguments));
        jar(&["cfm", "agent.jar", "manifest", "Agent.class", "Agent$1.class"]);
        jar(&["cf", "boot.jar", "Booted.class"]);
        jar(&["cf", "subject.jar", "Subject.class"]);
        for class in ["Agent", "Agent$1", "Booted", "Subject"] {
            fs::remove_file(directory.join(format!("{class}.class"))).unwrap();
        }
    })
}

/// Returns the standard output.
fn agrees(scratch: &Scratch, arguments: &[&str]) -> String {
    let expected = scratch.run(scratch.jdk.tool("java").args(["-Xshare:off"]).args(arguments));
    for mode in ["-Xint", "-XX:+StressGC", "-XX:+StressCompile"] {
        let run = scratch.run(scratch.siphon(&[mode, "-XX:+StressAtBoot"]).args(arguments));
        assert_eq!((&run.stdout, run.status), (&expected.stdout, expected.status), "{mode}: {}", run.stderr);
    }
    expected.stdout
}

fn refuses(scratch: &Scratch, option: &str, message: &str) {
    let run = scratch.run(scratch.siphon(&[option, "-cp", "subject.jar", "Subject"]));
    assert!(!run.status.success() && run.stdout.is_empty() && run.stderr.contains(message), "{}", run.stderr);
}

#[test]
fn java_agents_transform_the_main_class_in_order() {
    for scratch in with_jars() {
        let arguments = ["-javaagent:agent.jar=1", "-javaagent:agent.jar=2", "-cp", "subject.jar", "Subject"];
        assert!(agrees(&scratch, &arguments).ends_with("digits 12@@\n"));
        refuses(&scratch, "-javaagent:missing.jar", "missing.jar");
        refuses(&scratch, "-javaagent:boot.jar", "Premain-Class");
        refuses(&scratch, "-javaagent:agent.jar", "no digit");
    }
}

#[test]
fn a_native_agent_sees_every_phase() {
    for scratch in with_jars() {
        let includes =
            ["include", "include/linux"].map(|headers| format!("-I{}", scratch.jdk.home.join(headers).display()));
        let compiler = Invocation::new("cc").args(["-shared", "-fPIC", "-Wall", "-Werror", "-o", "libagent.so"]);
        scratch.output(compiler.args(includes).arg(fixture("agent/agent.c")));
        let agent = "-agentpath:./libagent.so=subject.jar";
        for arguments in [&[agent, "Subject"][..], &[agent, "Subject", "exit"]] {
            assert!(agrees(&scratch, arguments).ends_with("digits c@@-\ndeath in phase 4\nunload\n"));
        }
        refuses(&scratch, "-agentpath:./libagent.so", "failed Agent_OnLoad");
        refuses(&scratch, "-agentlib:missing", "Could not find agent library missing");
        refuses(&scratch, "-agentlib:zip", "Could not find Agent_OnLoad");
    }
}
