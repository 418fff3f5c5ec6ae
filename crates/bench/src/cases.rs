//! What the benchmark runs.

pub const GROUPS: [&str; 3] = ["start", "apps", "peak"];

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub group: &'static str,
    pub name: &'static str,
    /// Third-party jars on the class path, without their extension.
    pub jars: &'static [&'static str],
    /// Arguments for `java`, separated by spaces. `{root}` is the checkout and `{corpus}` a folder of sources to
    /// compile. Files written to the current directory are part of the result.
    pub command: &'static str,
}

const CLOJURE: &[&str] = &["clojure", "spec.alpha", "core.specs.alpha"];
const JACKSON: &[&str] = &["jackson-core", "jackson-databind", "jackson-annotations"];

const fn start(name: &'static str, jars: &'static [&'static str], command: &'static str) -> Case {
    Case { group: "start", name, jars, command }
}

const fn app(name: &'static str, jars: &'static [&'static str], command: &'static str) -> Case {
    Case { group: "apps", name, jars, command }
}

/// A kernel's argument is its number of rounds.
const fn peak(name: &'static str, command: &'static str) -> Case {
    Case { group: "peak", name, jars: &[], command }
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    start("hello", &[], "Hello"),
    start("streams", &[], "Streams"),
    start("source", &[], "{root}/examples/Hello.java"),
    start("javac-one", &[], "-m jdk.compiler/com.sun.tools.javac.Main -d . {root}/examples/DataAreas.java"),
    start("clojure-one", CLOJURE, "clojure.main -e (reduce,+,(range,100))"),
    start("rhino-one", &["rhino"], "org.mozilla.javascript.tools.shell.Main -e print([1,2,3].map(x=>x*x))"),

    app("javac", &[], "-m jdk.compiler/com.sun.tools.javac.Main -g -nowarn -encoding UTF-8 -d . @{corpus}.list"),
    app("ecj", &["ecj"], "org.eclipse.jdt.internal.compiler.batch.Main -17 -g -nowarn -proc:none -encoding UTF-8 -d . {corpus}"),
    app("h2", &["h2"], "org.h2.tools.RunScript -url jdbc:h2:mem: -showResults -script {root}/bench/apps/shop.sql"),
    app("clojure", CLOJURE, "clojure.main {root}/bench/apps/collections.clj"),
    app("rhino", &["rhino"], "org.mozilla.javascript.tools.shell.Main {root}/bench/apps/routes.js"),
    app("luaj", &["luaj-jse"], "lua {root}/bench/apps/markov.lua"),
    app("saxon", &["Saxon-HE"], "net.sf.saxon.Transform -it -xsl:{root}/bench/apps/report.xsl"),
    app("jackson", JACKSON, "JacksonApp 70"),
    app("lucene", &["lucene-core"], "LuceneApp 10000"),
    app("compress", &["commons-compress", "xz"], "CompressApp 250000"),

    peak("nbody", "NBody 16000000"),
    peak("matrices", "Matrices 450"),
    peak("puzzles", "Puzzles 220"),
    peak("maps", "Maps 230"),
    peak("sorting", "Sorting 500"),
    peak("text", "Text 9000"),
    peak("regexes", "Regexes 260"),
    peak("pipelines", "Pipelines 5500"),
    peak("trees", "Trees 7000"),
    peak("rays", "Rays 400"),
    peak("evaluator", "Evaluator 650000"),
    peak("throwing", "Throwing 4600000"),
    peak("locks", "Locks 14000000"),
    peak("hashing", "Hashing 72000"),
];

/// What `--check` runs: a JDK, a case and extra options for both JVMs.
pub const CHECKS: &[(u32, &str, &[&str])] =
    &[(25, "javac", &["-Xmx128m"]), (17, "javac", &[]), (17, "h2", &[]), (17, "clojure", &[])];

/// The cases that the words name, singly or by group. No words name them all.
pub fn select(words: &[impl AsRef<str>]) -> anyhow::Result<Vec<Case>> {
    let names = |word: &str, case: &Case| word == case.name || word == case.group;
    for word in words.iter().map(AsRef::as_ref) {
        anyhow::ensure!(CASES.iter().any(|case| names(word, case)), "no case or group is named `{word}`: see --list");
    }
    let wanted = |case: &&Case| words.is_empty() || words.iter().any(|word| names(word.as_ref(), case));
    Ok(CASES.iter().filter(wanted).copied().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_selects_exactly_its_case() {
        for name in CASES.iter().map(|case| case.name).chain(CHECKS.iter().map(|check| check.1)) {
            assert_eq!(select(&[name]).unwrap().len(), 1, "{name}");
        }
        assert_eq!(select(&GROUPS).unwrap().len(), CASES.len());
        assert!(select(&["peak", "typo"]).is_err());
    }
}
