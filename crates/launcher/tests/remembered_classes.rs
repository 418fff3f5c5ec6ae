//! Each way in which remembered classes and module graphs could go stale.

mod support;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::os::unix::fs::{FileExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use siphon_harness::process::Invocation;
use support::Scratch;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const UNREAD: &str = "(remembered)";
const RECOGNISED: &str = "(read, and recognised)";
const MANIFEST: &str = "META-INF/MANIFEST.MF";
const GREETING: &str = "app/Greeting.class";

type Entries = Vec<(String, Vec<u8>)>;

/// The fixture's class files, which suit every JDK.
fn classes() -> Entries {
    static CLASSES: LazyLock<Entries> = LazyLock::new(|| {
        let [oldest, ..] = Scratch::on_each_jdk(&[]);
        oldest.output(oldest.jdk.tool("javac").args(["-d", "."]).arg(support::fixture("remembered/Main.java")));
        let files = fs::read_dir(oldest.directory.path().join("app")).unwrap().flatten();
        files.map(|file| (format!("app/{}", file.file_name().display()), fs::read(file.path()).unwrap())).collect()
    });
    CLASSES.clone()
}

fn position(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).position(|window| window == text.as_bytes()).unwrap()
}

fn edited(name: &str, old: &str, new: &str) -> Vec<u8> {
    let mut bytes = classes().into_iter().find(|entry| entry.0 == name).unwrap().1;
    let start = position(&bytes, old);
    bytes[start..][..old.len()].copy_from_slice(new.as_bytes());
    bytes
}

fn classes_with(name: &str, bytes: impl Into<Vec<u8>>) -> Entries {
    classes().into_iter().filter(|entry| entry.0 != name).chain([(name.into(), bytes.into())]).collect()
}

/// Rewrites part of a file, leaving its inode, size and modification time.
fn overwrite(path: &Path, old: &str, new: &str) {
    let (file, start) = (File::options().write(true).open(path).unwrap(), position(&fs::read(path).unwrap(), old));
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(new.as_bytes(), start as u64).unwrap();
    file.set_modified(modified).unwrap();
}

/// Lets files grow old enough for the VM to go by their times.
fn settle() {
    std::thread::sleep(Duration::from_secs(3));
}

struct Log(String);

impl Log {
    /// What the program printed.
    fn said(&self) -> Vec<&str> {
        self.0.lines().filter_map(|line| line.strip_prefix("> ")).collect()
    }

    fn loaded(&self, class: &str) -> Option<&str> {
        self.0.lines().find(|line| line.contains(&format!("] {class}")))
    }

    fn has(&self, class: &str, help: &str) -> bool {
        self.loaded(&format!("{class} source")).unwrap().ends_with(help)
    }
}

impl Scratch {
    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn jar(&self, name: &str, entries: &[(String, Vec<u8>)]) {
        let mut jar = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in entries {
            jar.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
            jar.write_all(bytes).unwrap();
        }
        fs::write(self.path(name), jar.finish().unwrap().into_inner()).unwrap();
    }

    /// Only classes are of interest here, so nothing is compiled.
    fn remembering(&self, arguments: &str) -> Invocation {
        let siphon = self.siphon(&["-Xint", "-verbose:class"]).args(arguments.split(' '));
        siphon.env("SIPHON_CACHE", "sync").env("SIPHON_CACHE_DIR", self.path("cache"))
    }

    fn log(&self, arguments: &str) -> Log {
        Log(self.output(self.remembering(arguments)))
    }

    /// The second of two runs, which must both say what a run without a cache says.
    fn warm(&self, arguments: &str) -> Log {
        let cold = Log(self.output(self.remembering(arguments).env("SIPHON_CACHE", "off")));
        let [first, second] = [(); 2].map(|()| self.log(arguments));
        assert!(!cold.said().is_empty());
        assert_eq!((first.said(), second.said()), (cold.said(), cold.said()), "{arguments}");
        second
    }
}

#[test]
fn a_jar_is_known_by_its_bytes() {
    let scratches = Scratch::on_each_jdk(&[]);
    scratches.iter().for_each(|it| it.jar("a.jar", &classes_with(MANIFEST, "Implementation-Version: one\n")));
    settle();
    for it in &scratches {
        let describe = "-cp a.jar app.Main describe";
        assert!(it.warm(describe).has("app.Greeting", UNREAD));

        fs::copy(it.path("a.jar"), it.path("b.jar")).unwrap();
        let copied = it.log("-cp b.jar app.Main describe");
        assert!(copied.has("app.Greeting", UNREAD));
        assert_eq!(copied.said()[0], "first from b.jar");

        overwrite(&it.path("a.jar"), "first", "other");
        overwrite(&it.path("a.jar"), "Version: one", "Version: two");
    }
    settle();
    for it in &scratches {
        let changed = it.log("-cp a.jar app.Main describe");
        assert_eq!(changed.said()[..2], ["other from a.jar", "version two"]);
        assert!(changed.has("app.Main", RECOGNISED));
    }
}

#[test]
fn the_class_path_is_searched_in_order() {
    for it in Scratch::on_each_jdk(&[]) {
        let greeting = |text| edited(GREETING, "first", text);
        let source = |options: &str| it.warm(&format!("{options} app.Main describe")).said()[0].to_owned();
        let versioned = (format!("META-INF/versions/11/{GREETING}"), greeting("later"));
        it.jar("a.jar", &[classes_with(MANIFEST, "Multi-Release: true\n"), vec![versioned]].concat());
        it.jar("front.jar", &[(MANIFEST.into(), "Class-Path: linked.jar\n".into())]);
        fs::create_dir_all(it.path("directory/app")).unwrap();
        let path = "-cp directory:front.jar:a.jar";
        assert!(it.warm(&format!("{path} app.Main describe")).has("app.Greeting", UNREAD));
        assert_eq!(source(&format!("-Djdk.util.jar.version=9 {path}")), "first from a.jar");

        fs::write(it.path("directory").join(GREETING), greeting("loose")).unwrap();
        assert_eq!(source(path), "loose from directory");
        overwrite(&it.path("directory").join(GREETING), "loose", "again");
        assert_eq!(source(path), "again from directory");
        fs::remove_file(it.path("directory").join(GREETING)).unwrap();

        it.jar("linked.jar", &[(GREETING.into(), greeting("ahead"))]);
        assert_eq!(source(path), "ahead from linked.jar");
    }
}

#[test]
fn a_signed_jars_classes_keep_their_signers() {
    let scratches = Scratch::on_each_jdk(&[]);
    let signer = &scratches[0];
    signer.jar("a.jar", &classes());
    let tool = |name, rest: &str| {
        signer.jdk.tool(name).args(["-keystore", "keys", "-storepass", "secret"]).args(rest.split(' '))
    };
    signer.output(tool("keytool", "-genkeypair -keyalg EC -alias test -dname CN=test"));
    signer.output(tool("jarsigner", "a.jar test"));
    for it in &scratches {
        fs::copy(signer.path("a.jar"), it.path("signed.jar")).unwrap();
        let warm = it.warm("-cp signed.jar app.Main describe");
        assert!(warm.has("app.Greeting", UNREAD));
        assert_eq!(warm.said()[2], "signers 1");
    }
}

#[test]
fn verification_loads_what_it_did_and_notices_another_hierarchy() {
    for it in Scratch::on_each_jdk(&[]) {
        it.jar("a.jar", &classes());
        let warm = it.warm("-cp a.jar app.Main verify a.jar");
        assert!(warm.has("app.User", RECOGNISED));
        assert!(warm.said().contains(&"asked for app.Derived") && warm.said().ends_with(&["verified"]));

        it.jar("b.jar", &classes_with("app/Derived.class", edited("app/Derived.class", "app/Base", "app/Bass")));
        assert!(it.warm("-cp a.jar app.Main verify b.jar").said().ends_with(&["java.lang.VerifyError"]));
        it.jar("b.jar", &classes().into_iter().filter(|entry| entry.0 != "app/Derived.class").collect::<Vec<_>>());
        assert!(it.warm("-cp a.jar app.Main verify b.jar").said().ends_with(&["java.lang.NoClassDefFoundError"]));
    }
}

#[test]
fn names_that_one_loader_let_pass_are_checked_for_another() {
    for it in Scratch::on_each_jdk(&[]) {
        it.jar("a.jar", &classes_with("app/User.class", edited("app/User.class", "make", "ma;e")));
        it.log("-cp a.jar app.Main app.User");
        assert!(it.warm("-cp a.jar app.Main verify a.jar").said().ends_with(&["java.lang.ClassFormatError"]));
    }
}

#[test]
fn a_superclass_that_goes_missing_gives_the_librarys_error() {
    for it in Scratch::on_each_jdk(&[]) {
        let (base, rest): (Entries, Entries) = classes().into_iter().partition(|entry| entry.0 == "app/Base.class");
        it.jar("a.jar", &rest);
        it.jar("base.jar", &base);
        let inherit = "-cp a.jar:base.jar app.Main inherit";
        assert!(it.warm(inherit).has("app.Derived", UNREAD));
        fs::remove_file(it.path("base.jar")).unwrap();
        assert!(it.warm(inherit).said()[0].contains("NoClassDefFoundError"));
    }
}

#[test]
fn the_boot_layer_follows_the_module_options() {
    let is_built = |log: &Log| log.loaded("jdk.internal.module.SystemModules$").is_some();
    for it in Scratch::on_each_jdk(&[]) {
        it.jar("a.jar", &classes());
        let options = [
            ("-ea", false),
            ("--add-modules=ALL-DEFAULT", false),
            ("--add-opens=java.base/java.util=ALL-UNNAMED --enable-native-access=ALL-UNNAMED", false),
            ("--limit-modules=java.sql", true),
            ("--add-modules=jdk.incubator.vector", true),
        ];
        for (options, must_build) in options {
            assert_eq!(is_built(&it.warm(&format!("{options} -cp a.jar app.Main modules"))), must_build, "{options}");
        }
        let [_, tool] = [(); 2].map(|()| it.log("-m jdk.jartool/sun.tools.jar.Main --list --file a.jar"));
        assert!(!is_built(&tool) && tool.0.contains(GREETING));

        let order =
            |_| it.log("-cp a.jar app.Main salt").0.lines().find(|line| !line.contains("source:")).map(String::from);
        assert!((0..8).map(order).collect::<HashSet<_>>().len() > 1, "the salt is each launch's own");
    }
}

#[test]
fn a_changed_module_image_is_noticed() {
    let [.., it] = Scratch::on_each_jdk(&[]);
    it.jar("a.jar", &classes());
    let (home, image) = (it.path("jdk"), it.path("jdk/lib/modules"));
    fs::create_dir_all(home.join("lib")).unwrap();
    fs::copy(it.jdk.home.join("lib/modules"), &image).unwrap();
    for directory in ["", "lib"] {
        let entries = fs::read_dir(it.jdk.home.join(directory)).unwrap().flatten();
        entries.for_each(|entry| _ = symlink(entry.path(), home.join(directory).join(entry.file_name())));
    }
    let run = || Log(it.output(it.remembering("-cp a.jar app.Main modules").env("JAVA_HOME", &home)));
    settle();
    assert!([run(), run()][1].has("java.lang.Object", UNREAD));

    // The application loader's name is a constant of its class, and a string in the module graph.
    let bytes = fs::read(&image).unwrap();
    let class = position(&bytes, "appendToClassPathForInstrumentation");
    let name = bytes[..class].windows(6).rposition(|window| window == b"\x01\x00\x03app").unwrap();
    File::options().write(true).open(&image).unwrap().write_all_at(b"pap", name as u64 + 3).unwrap();
    let changed = run();
    assert!(changed.has("java.lang.Object", RECOGNISED));
    assert!(changed.said()[0].contains("jdk.compiler=[pap, "));
}
