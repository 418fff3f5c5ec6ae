//! Damaged jars, argument files and options end in a result or a complaint, never in a crash or a hang.

mod support;

#[path = "../../classfile/tests/support/mod.rs"]
mod damage;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::{env, fs};

use siphon_harness::process::Invocation;
use support::Scratch;

const MAIN: &str = "probe.Probe";

/// How many damaged copies of each input to try.
fn count() -> usize {
    env::var("SIPHON_MUTANTS").map_or(12, |count| count.parse().expect("SIPHON_MUTANTS is a number"))
}

fn survives(scratch: &Scratch, invocation: Invocation) {
    let command = invocation.to_string();
    let run = scratch.run(invocation);
    assert!(matches!(run.status.code(), Some(0 | 1)), "{}\n{}\n{command}", run.ending(), run.stderr);
}

#[test]
fn damaged_jars() {
    let [.., scratch] = Scratch::on_each_jdk(&["probe/Probe.java", "module-info.java"]);
    let file = scratch.directory.path().join("probe.jar");
    scratch.output(scratch.jdk.tool("jar").args(["cfe", "probe.jar", MAIN, "probe", "module-info.class"]));
    let original = fs::read(&file).unwrap();
    // The directory at the end is what the VM itself reads, of a jar on the boot class path.
    let (entries, directory) = original.split_at(original.len() - 400);
    let directories = damage::mutants(directory, count()).map(|directory| [entries, &directory].concat());
    let truncated = (0..count() / 4).map(|index| original[..index * original.len() / (count() / 4)].to_vec());
    for bytes in damage::mutants(&original, count()).chain(directories).chain(truncated) {
        fs::write(&file, bytes).unwrap();
        survives(&scratch, scratch.siphon(&["-jar", "probe.jar"]));
        // The boot loader's classes are trusted, but a jar's checksums turn damaged ones away.
        survives(&scratch, scratch.siphon(&["-Xbootclasspath/a:probe.jar", "-cp", "none", MAIN]));
    }
}

#[test]
fn damaged_options() {
    let [.., scratch] = Scratch::on_each_jdk(&["probe/Probe.java"]);
    let valid = [
        "-Xmx64m -Xms16m -Xss512k -Xmn8m",
        "-XX:MaxMetaspaceSize=64m -XX:MaxDirectMemorySize=1g -XX:MaxRAMPercentage=12.5",
        "-XX:ActiveProcessorCount=2 -XX:ReservedCodeCacheSize=32m -XX:TieredStopAtLevel=1 -XX:-UseG1GC",
        "-ea:probe... -verbose:gc -Xlog:gc -Xshare:auto --add-opens=java.base/java.lang=ALL-UNNAMED -Da=b",
    ];
    for mut text in valid.iter().flat_map(|options| damage::mutants(options.as_bytes(), count())) {
        text.retain(|&byte| byte != 0);
        let words = text.split(|&byte| byte == b' ').map(OsStr::from_bytes);
        survives(&scratch, scratch.siphon(&[]).args(words).arg(MAIN));
    }
}

#[test]
fn extreme_values() {
    let [.., scratch] = Scratch::on_each_jdk(&["probe/Probe.java"]);
    let named = ["MaxMetaspaceSize", "MaxRAMPercentage", "ActiveProcessorCount", "ReservedCodeCacheSize", "MaxRAM"];
    let options =
        ["-Xmx", "-Xms", "-Xmn", "-Xss"].map(String::from).into_iter().chain(named.map(|it| format!("-XX:{it}=")));
    for option in options {
        for value in ["", "0", "1", "-1", "NaN", "1025k", "4294967296", "18446744073709551615", "99999999999t"] {
            survives(&scratch, scratch.siphon(&[&format!("{option}{value}"), MAIN]));
        }
    }
}

#[test]
fn an_image_with_shared_strings_is_refused() {
    let [scratch, ..] = Scratch::on_each_jdk(&[]);
    scratch.output(scratch.jdk.tool("jlink").args(["--compress=1", "--add-modules=java.base", "--output=shared"]));
    let run = scratch.run(scratch.siphon(&["-version"]).env("JAVA_HOME", "shared"));
    assert!(run.status.code() == Some(1) && run.stderr.contains("compressed by sharing strings"), "{}", run.stderr);
}
