//! What only a whole VM can show of the compiler.

mod random;
mod support;

use std::fs;

use support::Scratch;

#[test]
fn an_inlined_frame_shows_its_locals_and_operand_stack() {
    for scratch in Scratch::on_each_jdk(&["Inlined.java"]) {
        let output = scratch.output(scratch.siphon(&[
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-XX:+StressCompile",
            "-XX:CompileCommand=exclude,Inlined::look",
            "-XX:CompileCommand=exclude,Inlined::main",
            "-XX:CompileCommand=print,Inlined::outer",
            "Inlined",
        ]));
        let frames_at_call = |line: &str| line.contains("Call").then(|| line.matches('@').count());
        assert!(output.lines().filter_map(frames_at_call).any(|frames| frames == 3), "not inlined:\n{output}");
        // What no later instruction reads has been optimised out, and shows as zero.
        assert!(output.ends_with("inner [0, text, 0, 2000] [1007]\nmiddle [1000, 0] [42]\n"), "{output}");
    }
}

/// `SIPHON_SEEDS=100..200` tries more programs.
#[test]
fn random_programs_run_as_on_hotspot() {
    let seeds = std::env::var("SIPHON_SEEDS").unwrap_or("0..1".into());
    let (first, end) = seeds.split_once("..").expect("SIPHON_SEEDS is a range");
    let [.., scratch] = Scratch::on_each_jdk(&[]);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        fs::write(scratch.directory.path().join("Random.java"), random::program(seed, 150)).unwrap();
        scratch.output(scratch.jdk.tool("javac").args(["-J-XX:TieredStopAtLevel=1", "Random.java"]));
        let expected = scratch.output(scratch.jdk.tool("java").args(["-XX:TieredStopAtLevel=1", "Random"]));
        for mode in ["-Xint", "-XX:+StressCompile", "-XX:+StressDeopt", "-Xcomp", "-XX:UseAVX=0"] {
            let actual = scratch.output(scratch.siphon(&["-XX:+StressCompile", mode, "Random"]));
            let difference = expected.lines().zip(actual.lines()).find(|(expected, actual)| expected != actual);
            assert!(actual == expected, "seed {seed} under {mode}: {difference:?}");
        }
    }
}

/// Lucene, for one, uses the Vector API only if its preferred vectors have at least 128 bits.
#[test]
fn the_vector_api_does_not_claim_to_be_fast() {
    let [.., scratch] = Scratch::on_each_jdk(&[]);
    let body = "System.out.print(jdk.incubator.vector.IntVector.SPECIES_PREFERRED.vectorBitSize());";
    let source = format!("class Lanes {{ public static void main(String[] args) {{ {body} }} }}");
    fs::write(scratch.directory.path().join("Lanes.java"), source).unwrap();
    assert_eq!(scratch.output(scratch.siphon(&["--add-modules=jdk.incubator.vector", "Lanes.java"])), "64");
}
