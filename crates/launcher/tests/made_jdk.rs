//! `siphon --make-jdk`, and a JDK that `jlink` has compressed.

mod support;

use std::fs;

use siphon_harness::process::Invocation;
use support::{Scratch, fixture};

#[test]
fn the_commands_of_a_made_jdk_run_on_siphon_whatever_java_home_says() {
    for scratch in Scratch::on_each_jdk(&[]) {
        scratch.output(scratch.siphon(&["--make-jdk", "new/a jdk"]));
        let home = scratch.directory.path().join("new/a jdk").canonicalize().unwrap();
        let command = |name| Invocation::new(home.join("bin").join(name)).env("JAVA_HOME", "/nonexistent");

        fs::write(scratch.directory.path().join("options"), "-d .").unwrap();
        scratch.output(command("javac").args(["-J-Xmx200m", "@options"]).arg(fixture("probe/Probe.java")));
        scratch.output(command("jar").args(["cfe", "probe.jar", "probe.Probe", "probe"]));
        let output = scratch.output(command("java").args(["-jar", "probe.jar", "hotspot", "java.home"]));
        assert_eq!(output, format!("false\n{}\n", home.display()));
        let version = scratch.run(command("javap").arg("-J-version"));
        assert!(version.stderr.contains("Siphon"), "{}", version.stderr);

        let again = scratch.run(scratch.siphon(&["--make-jdk", "new"]));
        assert_eq!(again.stderr, "siphon: cannot make a JDK in new: directory not empty\n");
        assert_eq!(scratch.run(scratch.siphon(&["--make-jdk"])).status.code(), Some(1));
    }
}

#[test]
fn a_compressed_image_boots() {
    let [scratch, ..] = Scratch::on_each_jdk(&["probe/Probe.java"]);
    scratch.output(scratch.jdk.tool("jlink").args(["--compress=2", "--add-modules=java.base", "--output=small"]));
    let probe = scratch.siphon(&["probe.Probe", "hotspot"]).env("JAVA_HOME", "small");
    assert_eq!(scratch.output(probe), "false\n");
}
