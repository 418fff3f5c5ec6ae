//! Runs the programs in `tests/programs` on Siphon and on HotSpot, and compares them.

fn main() {
    siphon_harness::main(env!("CARGO_BIN_EXE_siphon").as_ref());
}
