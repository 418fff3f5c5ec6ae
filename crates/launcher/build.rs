//! Links the executable so that it is the `libjvm.so` that the JDK's libraries need.

use std::path::Path;
use std::{env, fs, io};

const LIBJVM_SYMBOLS: [&str; 3] = ["JVM_*", "JNI_*", "jio_*"];

fn main() -> io::Result<()> {
    let script = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("libjvm.map");
    fs::write(&script, format!("SUNWprivate_1.1 {{ global: {}; }};", LIBJVM_SYMBOLS.join("; ")))?;
    let link = |argument: &str| println!("cargo:rustc-link-arg-bins=-Wl,{argument}");
    // The cache tells builds apart by it.
    link("--build-id");
    link("-soname,libjvm.so");
    link(&format!("--version-script={}", script.display()));
    for symbol in LIBJVM_SYMBOLS.into_iter().chain(["dlopen", "pthread_create"]) {
        link(&format!("--export-dynamic-symbol={symbol}"));
    }
    println!("cargo:rerun-if-changed=build.rs");
    Ok(())
}
