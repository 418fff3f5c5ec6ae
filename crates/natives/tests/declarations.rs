//! Compares the `#[native]` declarations with the class files of every supported JDK.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use siphon_harness::jdk::{Jdk, VERSIONS};
use siphon_jni::{DECLARATIONS, Declaration};
use siphon_natives as _;
use siphon_runtime::jdk::substituted_methods;

/// The natives of fully declared classes that other crates implement.
const ELSEWHERE: [&str; 5] = [
    "java/lang/Class.desiredAssertionStatus0",
    "java/lang/Class.forName0",
    "jdk/internal/vm/Continuation.doYield",
    "jdk/internal/vm/Continuation.enterSpecial",
    "jdk/internal/vm/Continuation.isPinned0",
];

/// Natives that only early updates of a JDK have.
const RETIRED: [&str; 1] = ["java/lang/Thread.isAlive"];

#[derive(Debug)]
struct Native {
    class: String,
    name: String,
    descriptor: String,
    is_static: bool,
}

impl Native {
    fn is(&self, declaration: &Declaration) -> bool {
        let [class, name, descriptor] = [&self.class, &self.name, &self.descriptor].map(|text| text.as_str().into());
        declaration.matches(class, name, descriptor, self.is_static)
    }
}

fn class_of(declaration: &Declaration) -> &'static str {
    declaration.name.split_once('.').expect("a declaration names a class and a method").0
}

/// The native and substituted methods in the output of `javap -p -s`.
fn natives_in(listing: &str) -> Vec<Native> {
    let (mut natives, mut class, mut lines) = (Vec::new(), String::new(), listing.lines());
    while let Some(line) = lines.next() {
        if let Some((_, rest)) = line.split_once("class ").filter(|_| line.ends_with('{')) {
            class = rest.split([' ', '<']).next().unwrap().replace('.', "/");
        } else if let Some((head, _)) = line.split_once('(') {
            let name = head.rsplit(' ').next().unwrap();
            let descriptor = lines.next().unwrap().trim().strip_prefix("descriptor: ").unwrap();
            let is_substituted = substituted_methods(class.as_bytes()).contains(&&*format!("{name}{descriptor}"));
            if head.contains(" native ") || is_substituted {
                let (name, descriptor, is_static) = (name.into(), descriptor.into(), head.contains(" static "));
                natives.push(Native { class: class.clone(), name, descriptor, is_static });
            }
        } else if line.ends_with("{};") {
            lines.next();
        }
    }
    natives
}

/// The natives, on any JDK, of each class that has a declaration.
static NATIVES: LazyLock<Vec<Native>> = LazyLock::new(|| {
    let classes: BTreeSet<&str> = DECLARATIONS.iter().map(class_of).collect();
    let list = |version| {
        let javap = Jdk::find(version).unwrap().home.join("bin/javap");
        let listing = Command::new(javap).args(["-p", "-s"]).args(&classes).output().unwrap().stdout;
        natives_in(&String::from_utf8(listing).unwrap())
    };
    VERSIONS.into_iter().flat_map(list).collect()
});

#[test]
fn every_declaration_is_a_native_of_some_jdk() {
    let unmatched = DECLARATIONS.iter().filter(|declaration| !NATIVES.iter().any(|native| native.is(declaration)));
    let unexplained = unmatched.map(|declaration| declaration.name).filter(|name| !RETIRED.contains(name));
    assert_eq!(unexplained.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn no_native_is_declared_twice() {
    let twice = NATIVES.iter().filter(|native| DECLARATIONS.iter().filter(|each| native.is(each)).count() > 1);
    assert_eq!(twice.map(|native| &native.name).collect::<Vec<_>>(), [""; 0]);
}

/// Where the VM replaces `registerNatives`, nothing else binds what that would have.
#[test]
fn a_class_whose_registration_is_replaced_is_fully_declared() {
    let registering = DECLARATIONS.iter().filter(|declaration| declaration.name.ends_with(".registerNatives"));
    let classes: BTreeSet<&str> = registering.map(class_of).filter(|class| *class != "java/lang/System").collect();
    let missing: BTreeSet<String> = NATIVES
        .iter()
        .filter(|native| classes.contains(native.class.as_str()) && !DECLARATIONS.iter().any(|each| native.is(each)))
        .map(|native| format!("{}.{}", native.class, native.name))
        .filter(|name| !ELSEWHERE.contains(&name.as_str()))
        .collect();
    assert_eq!(missing, BTreeSet::new());
}
