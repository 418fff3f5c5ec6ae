//! What is read back, and what is refused.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use siphon_cache::{Cache, Directory, Keeper, Mode, Scope};
use tempfile::TempDir;

fn open(path: &Path, jdk: &str, program: &str) -> Cache {
    let directory = Directory { path: path.into(), mode: Mode::Auto, limit_bytes: 3 * 4096 + 100 };
    Cache::new(directory, format!("JDK: {jdk}"), program.into())
}

fn read(path: &Path, jdk: &str, program: &str) -> Option<&'static [u8]> {
    open(path, jdk, program).read("code", Scope::Program).map(|entry| entry.bytes)
}

fn files(path: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn saved() -> (TempDir, PathBuf) {
    let directory = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap();
    open(directory.path(), "25", "Main").write("code", Scope::Program, b"contents");
    let file = files(directory.path(), "code").remove(0);
    (directory, file)
}

#[test]
fn a_file_serves_only_its_program_and_configuration() {
    let (directory, _) = saved();
    assert_eq!(read(directory.path(), "25", "Main"), Some(&b"contents"[..]));
    assert_eq!(read(directory.path(), "21", "Main"), None);
    assert_eq!(read(directory.path(), "25", "Other"), None);
}

#[test]
fn damage_is_noticed_at_the_same_size_and_time() {
    let (directory, path) = saved();
    let (whole, time) = (fs::read(&path).unwrap(), fs::metadata(&path).unwrap().modified().unwrap());
    // The kernel's clock must tick between the seal and the damage.
    std::thread::sleep(Duration::from_millis(20));
    for at in (0..40).chain(4090..whole.len()) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&whole[..at], &flipped] {
            fs::write(&path, damaged).unwrap();
            File::open(&path).unwrap().set_modified(time).unwrap();
            assert_eq!(read(directory.path(), "25", "Main"), None, "at byte {at}");
        }
    }
    fs::write(&path, whole).unwrap();
    assert!(read(directory.path(), "25", "Main").is_some());
}

#[test]
fn what_others_can_write_is_ignored() {
    let (directory, path) = saved();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0);
    for path in [&path, directory.path()] {
        fs::set_permissions(path, Permissions::from_mode(0o720)).unwrap();
        assert_eq!(read(directory.path(), "25", "Main"), None);
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        assert!(read(directory.path(), "25", "Main").is_some());
    }
}

#[test]
fn the_least_recently_used_goes_first() {
    let (directory, _) = saved();
    let path = directory.path();
    ["B", "C"].iter().for_each(|program| open(path, "25", program).write("code", Scope::Program, b"more"));
    let past = SystemTime::now() - Duration::from_secs(100);
    files(path, "seal").iter().for_each(|seal| File::open(seal).unwrap().set_modified(past).unwrap());
    assert!(read(path, "25", "Main").and(read(path, "25", "C")).is_some());
    open(path, "25", "D").write("code", Scope::Program, b"newest");
    assert_eq!(["Main", "B", "C", "D"].map(|program| read(path, "25", program).is_some()), [true, false, true, true]);
}

#[test]
fn there_is_one_worker_and_it_explains_the_miss() {
    let (directory, _) = saved();
    let cache = open(directory.path(), "21", "Main");
    assert!(cache.read("code", Scope::Program).is_none() && cache.claim_work().is_none());
    cache.add_keeper(Keeper { has_news: || true, save: |_| {} });
    let work = cache.claim_work().unwrap();
    assert!(cache.claim_work().is_none());
    work.run();
    drop(work);
    assert!(cache.directory.describe().contains("It missed its code: what had been saved was for another JDK."));
}

#[test]
fn clearing_spares_other_files() {
    let (directory, _) = saved();
    let foreign = ["notes.txt", "0123456789abcdef.jpg"].map(|name| directory.path().join(name));
    foreign.iter().for_each(|path| fs::write(path, "mine").unwrap());
    open(directory.path(), "25", "Main").directory.clear().unwrap();
    assert!(foreign.iter().all(|path| path.exists()));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), foreign.len());
}
