//! Each way in which remembered code can go stale, and the care of the directory that holds it.

mod support;

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use siphon_harness::jdk::Jdk;
use siphon_harness::process::Invocation;
use support::{SIPHON, Scratch, fixture};

/// A scratch directory with a cache in it.
struct Cached(Scratch);

impl Cached {
    fn new(source: &str) -> Cached {
        let cached = Cached(Scratch { jdk: Jdk::find(25).unwrap(), directory: tempfile::tempdir().unwrap() });
        cached.compile(fixture(source));
        cached
    }

    fn compile(&self, source: PathBuf) {
        self.0.output(self.0.jdk.tool("javac").args(["-J-XX:TieredStopAtLevel=1", "-d", "."]).arg(source));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.directory.path().join(name)
    }

    fn siphon(&self, mode: &str) -> Invocation {
        self.0.siphon(&[]).env("SIPHON_CACHE", mode).env("SIPHON_CACHE_DIR", self.path("cache"))
    }

    /// Checks a run against HotSpot's, and returns the methods whose code it remembered.
    fn agrees(&self, mode: &str, launch: impl Fn(Invocation) -> Invocation) -> Vec<String> {
        let expected = self.0.output(launch(self.0.jdk.tool("java")));
        let run = self.0.run(launch(self.siphon(mode).arg("-XX:+PrintCompilation")));
        let (reports, lines): (Vec<_>, Vec<_>) = run.stdout.lines().partition(|line| line.contains(" bytes) "));
        assert_eq!((lines, &*run.stderr, run.status.code()), (expected.lines().collect(), "", Some(0)));
        let remembered = reports.into_iter().filter(|line| line.ends_with(" remembered"));
        remembered.filter_map(|line| line.split(' ').find(|word| word.contains("::"))).map(String::from).collect()
    }

    fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("cache")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    fn info(&self) -> String {
        self.0.output(self.siphon("auto").arg("--cache-info"))
    }

    fn server(&self) -> Command {
        let mut command = Command::new(SIPHON);
        command.arg("Server").current_dir(self.path("")).env("JAVA_HOME", &self.0.jdk.home);
        command.env("SIPHON_CACHE", "auto").env("SIPHON_CACHE_DIR", self.path("cache"));
        command
    }

    /// A worker runs at idle priority, so on a busy machine it may take long.
    fn await_code_of(&self, program: &str) {
        for _ in 0..6000 {
            if self.info().contains(&format!("code of {program}")) {
                return File::open(self.path("cache/siphon.lock")).unwrap().lock().unwrap();
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        panic!("nothing was saved:\n{}", self.info());
    }
}

fn has(methods: &[String], name: &str) -> bool {
    methods.iter().any(|method| method == name)
}

#[test]
fn each_launch_has_its_own_values_and_the_cache_has_none() {
    const NUMBERS: [i64; 2] = [0x5ec2_e7a1_7b3d_9f42, 0x1f2e_3d4c_5b6a_7989];
    for scratch in Scratch::on_each_jdk(&["code/Launch.java"]) {
        let cached = Cached(scratch);
        let launch = |mode, number: i64| {
            let text = format!("swordfish{number}");
            cached.agrees(mode, |jvm| {
                jvm.env("LAUNCH_TEXT", &text).env("LAUNCH_NUMBER", number.to_string()).arg("Launch")
            })
        };
        launch("sync", NUMBERS[0]);
        assert!(has(&launch("read-only", NUMBERS[0] + 2), "Launch::mix"));
        launch("sync", NUMBERS[1]);
        launch("sync", NUMBERS[0]);
        assert!(NUMBERS.iter().all(|&number| has(&launch("read-only", number), "Launch::mix")));

        for bytes in cached.files().iter().map(|file| fs::read(file).unwrap()) {
            let holds = |secret: &[u8]| bytes.windows(secret.len()).any(|window| window == secret);
            assert!(!holds(b"swordfish") && !NUMBERS.iter().any(|number| holds(&number.to_le_bytes()[..6])));
        }
    }
}

#[test]
fn editing_a_class_costs_only_the_code_that_depended_on_it() {
    const LIBRARY: &str = "public class Library { int size = 3; static int scale = 4; int weight() { return 5; }
        static Library make(int i) { return new Library(); } }
        class Heavy extends Library { int weight() { return 9; } }";
    let cached = Cached(Scratch { jdk: Jdk::find(25).unwrap(), directory: tempfile::tempdir().unwrap() });
    let edit = |old, new| {
        let time = fs::metadata(cached.path("Library.class")).and_then(|file| file.modified());
        fs::write(cached.path("Library.java"), LIBRARY.replacen(old, new, 1)).unwrap();
        cached.compile(cached.path("Library.java"));
        time.into_iter().for_each(|time| File::open(cached.path("Library.class")).unwrap().set_modified(time).unwrap());
    };
    edit("", "");
    cached.compile(fixture("code/Edited.java"));
    let run = |mode| cached.agrees(mode, |jvm| jvm.arg("Edited"));
    run("sync");
    assert!(has(&run("read-only"), "Edited::use"));
    for (old, new) in [
        ("return 5", "return 2"),
        ("int size", "long before = 8; int size"),
        ("int weight() { return 5", "private int weight() { return 5"),
        ("int size", "static int size"),
        ("new Library()", "i < 9000 ? new Library() : new Heavy()"),
    ] {
        edit(old, new);
        let remembered = run("read-only");
        assert!(!has(&remembered, "Edited::use") && has(&remembered, "java.lang.System::initPhase1"), "{new}");
    }
    assert!(has(&run("sync"), "Edited::unrelated"));
    assert!(has(&run("read-only"), "Edited::use"));
    fs::remove_file(cached.path("Library.class")).unwrap();
    fs::remove_file(cached.path("Library.java")).unwrap();
    run("read-only");
}

#[test]
fn loaders_are_asked_as_in_a_cold_run_and_can_be_unloaded() {
    let cached = Cached::new("code/Loaders.java");
    let run = |mode, counts: &[&str]| {
        let launch = |mode| cached.0.output(cached.siphon(mode).arg("Loaders").args(counts));
        assert_eq!(launch(mode), launch("off"));
    };
    run("sync", &["30000"]);
    for counts in [&["2", "30000"][..], &["30000", "2", "30000"], &["3"]] {
        run("read-only", counts);
    }
    let log = cached.0.output(cached.siphon("read-only").args(["-XX:+PrintCompilation", "Loaders", "9"]));
    assert!(log.lines().any(|line| line.contains("Plugin::<init>") && line.ends_with("remembered")), "{log}");
}

#[test]
fn what_one_program_learns_of_the_jdk_serves_another() {
    let cached = Cached::new("code/Server.java");
    cached.0.output(cached.siphon("sync").arg("-version"));
    assert!(has(&cached.agrees("read-only", |jvm| jvm.arg("Server")), "java.lang.System::initPhase1"));
}

#[test]
fn a_damaged_or_foreign_cache_costs_only_speed() {
    let cached = Cached::new("code/Server.java");
    let run = |mode| !cached.agrees(mode, |jvm| jvm.arg("Server")).is_empty();
    let is_code = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "code");
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[9000] ^= 1];
    for damage in damages {
        assert!(!run("sync") && run("read-only"));
        for file in cached.files().into_iter().filter(is_code) {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
    }
    assert!(!run("sync") && cached.info().contains("It missed its code: the file was damaged."));
    assert!(
        cached
            .files()
            .iter()
            .chain([&cached.path("cache")])
            .all(|it| it.metadata().unwrap().permissions().mode() & 0o77 == 0)
    );

    assert!(cached.agrees("sync", |jvm| jvm.args(["--enable-preview", "Server"])).is_empty());
    assert!(cached.info().contains("It missed its code: what had been saved was for another set of options."));

    fs::set_permissions(cached.path("cache"), Permissions::from_mode(0o770)).unwrap();
    assert!(!run("sync") && cached.info().contains("ignored: another user could have written it"));
    cached.0.output(cached.siphon("auto").arg("--cache-clear"));
    assert_eq!(cached.files(), [cached.path("cache/siphon.lock")]);

    fs::remove_dir_all(cached.path("cache")).unwrap();
    fs::write(cached.path("cache"), "not a directory").unwrap();
    assert!(!run("sync"));

    let refusal = cached.0.run(cached.siphon("sometimes").arg("Server"));
    assert!(!refusal.status.success() && (refusal.stdout + &refusal.stderr).contains("it may be auto, sync"));
}

#[test]
fn a_write_that_fails_leaves_nothing_behind() {
    let cached = Cached::new("code/Server.java");
    let mut limited = cached.server();
    let limit = libc::rlimit { rlim_cur: 100_000, rlim_max: 100_000 };
    // SAFETY: the call is safe between `fork` and `exec`.
    unsafe { limited.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_FSIZE, &limit))) };
    let output = limited.env("SIPHON_CACHE", "sync").output().unwrap();
    assert_eq!((&*output.stdout, &*output.stderr, output.status.code()), (&b"ready\n"[..], &b""[..], Some(0)));
    assert!(!cached.info().contains("code of"));
    assert!(cached.files().iter().all(|file| file.metadata().unwrap().len() < limit.rlim_cur));
}

#[test]
fn many_processes_share_a_cache_and_a_worker_holds_no_pipe() {
    let cached = Cached::new("code/Server.java");
    let start = || cached.server().stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    for server in [(); 8].map(|()| start()) {
        assert_eq!(server.wait_with_output().unwrap().stdout, b"ready\n");
    }
    // A worker takes its name once it has let go, and has the directory that it works in among its variables.
    let is_worker = |process: &PathBuf| {
        let says = |file, text: &str| fs::read_to_string(process.join(file)).is_ok_and(|all| all.contains(text));
        says("comm", "siphon-cache") && says("environ", &cached.path("cache").display().to_string())
    };
    for worker in fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).filter(is_worker) {
        let mut open =
            fs::read_dir(worker.join("fd")).into_iter().flatten().flatten().flat_map(|fd| fs::read_link(fd.path()));
        assert!(!open.any(|target| target.to_string_lossy().starts_with("pipe:")));
    }
    cached.await_code_of("Server");
    assert!(has(&cached.agrees("read-only", |jvm| jvm.arg("Server")), "Server::main"));
}

#[test]
fn a_server_that_is_killed_restarts_warm() {
    let cached = Cached::new("code/Server.java");
    let mut server = cached.server().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    server.stdout.take().unwrap().read_exact(&mut [0; 6]).unwrap();
    cached.await_code_of("Server");
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(!cached.agrees("read-only", |jvm| jvm.arg("Server")).is_empty());
}

/// Only root can bake a cache for others.
#[test]
fn a_cache_that_root_has_baked_serves_another_user() {
    const NOBODY: u32 = 65534;
    if siphon_os::effective_user() != 0 {
        return eprintln!("skipped: this test needs root");
    }
    let cached = Cached::new("code/Server.java");
    cached.0.output(cached.siphon("sync").arg("Server"));
    // The build directory may be closed to other users.
    cached.0.output(Invocation::new("cp").args([SIPHON, "siphon"]));
    cached.0.output(Invocation::new("chmod").args(["-R", "a+rX", "."]));
    let mut command = Command::new(cached.path("siphon"));
    command.args(["-XX:+PrintCompilation", "Server"]).current_dir(cached.path("")).uid(NOBODY).gid(NOBODY);
    command
        .env("JAVA_HOME", &cached.0.jdk.home)
        .env("SIPHON_CACHE", "auto")
        .env("SIPHON_CACHE_DIR", cached.path("cache"));
    let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(output.lines().any(|line| line.contains("Server::main") && line.ends_with("remembered")), "{output}");
}
