//! Everything that each JDK expects of a VM, enumerated from the JDK itself.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use siphon_classfile::{AccessFlags, ClassFile};
use siphon_harness::process::Invocation;
use siphon_jni::{DECLARATIONS, mangling};
use siphon_vm as _;
use support::{SIPHON, Scratch};

/// Prefixes of the native methods that neither a declaration nor a symbol of a JDK library binds.
const UNBOUND: &[&str] = &[
    // The interpreter implements these, and links calls of the signature polymorphic ones to other methods.
    "java/lang/invoke/MethodHandle.invokeBasic(",
    "java/lang/invoke/MethodHandle.linkTo",
    "java/lang/invoke/VarHandle.",
    "jdk/internal/vm/Continuation.doYield(",
    "jdk/internal/vm/Continuation.enterSpecial(",
    "jdk/internal/vm/Continuation.isPinned0(",
    // libnio registers these itself.
    "java/nio/MappedMemoryUtils.",
    // The library calls these only on a VM that has no foreign linker.
    "jdk/internal/foreign/abi/fallback/",
    // These are for other operating systems.
    "com/sun/security/auth/module/NTSystem.",
    "sun/nio/ch/Net.discardOOB(",
    "sun/security/krb5/",
    // Siphon declines the flight recorder, JVMCI, the serviceability agent and JDK 17's incubating foreign linker.
    "jdk/jfr/",
    "jdk/vm/ci/",
    "sun/jvm/hotspot/",
    "jdk/internal/foreign/abi/Programmable",
    "jdk/internal/invoke/NativeEntryPoint.",
];

/// The dynamic symbols of `files` that `nm` selects with `option`.
fn symbols(scratch: &Scratch, option: &str, files: &[PathBuf]) -> BTreeSet<String> {
    let nm = Invocation::new("nm").args(["--dynamic", "--just-symbols", "--without-symbol-versions", option]);
    scratch.output(nm.args(files)).lines().map(String::from).collect()
}

fn libraries(scratch: &Scratch) -> Vec<PathBuf> {
    let files = fs::read_dir(scratch.jdk.home.join("lib")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "so") && file.is_file()).collect()
}

#[test]
fn every_function_that_a_library_imports_is_exported() {
    for scratch in Scratch::on_each_jdk(&[]) {
        let exported = symbols(&scratch, "--defined-only", &[SIPHON.into()]);
        let mut imported = symbols(&scratch, "--undefined-only", &libraries(&scratch));
        imported.retain(|symbol| ["JVM_", "JNI_", "jio_"].iter().any(|prefix| symbol.starts_with(prefix)));
        assert!(imported.contains("JVM_ArrayCopy"));
        // Early updates of JDK 17 import this too.
        imported.insert("JVM_IsThreadAlive".into());
        assert_eq!(&imported - &exported, BTreeSet::new(), "on JDK {}", scratch.jdk.version);
    }
}

#[test]
fn every_native_method_is_bound() {
    let mut unbound = BTreeSet::new();
    for scratch in Scratch::on_each_jdk(&["ImageClasses.java"]) {
        let defined = symbols(&scratch, "--defined-only", &libraries(&scratch));
        scratch.output(scratch.jdk.tool("java").args(["ImageClasses", "classes"]));
        let all = fs::read(scratch.directory.path().join("classes")).unwrap();
        let mut rest = &all[..];
        while let Some((length, after)) = rest.split_first_chunk() {
            let bytes;
            (bytes, rest) = after.split_at(u32::from_be_bytes(*length) as usize);
            let file = ClassFile::parse(bytes).unwrap();
            for method in file.methods().iter().filter(|method| method.flags.contains(AccessFlags::NATIVE)) {
                let (class, name, descriptor) = (file.name(), method.name(&file), method.descriptor(&file));
                let is_static = method.flags.contains(AccessFlags::STATIC);
                let (names, whole) = (mangling::symbols(class, name, descriptor), format!("{class}.{name}"));
                // A library's wrapper would call an export that was written for another JDK's form of the method.
                let has_other_form = DECLARATIONS.iter().any(|declaration| declaration.name == whole);
                if !DECLARATIONS.iter().any(|declaration| declaration.matches(class, name, descriptor, is_static))
                    && (has_other_form || !names.iter().any(|symbol| defined.contains(symbol.to_str().unwrap())))
                {
                    unbound.insert(format!("{whole}{descriptor}"));
                }
            }
        }
    }
    assert!(unbound.iter().any(|method| method.starts_with("jdk/jfr/")));
    let unexplained = unbound.iter().filter(|method| !UNBOUND.iter().any(|prefix| method.starts_with(prefix)));
    assert_eq!(unexplained.collect::<Vec<_>>(), [""; 0]);
}
