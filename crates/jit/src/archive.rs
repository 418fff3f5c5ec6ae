//! `-XX:CodeArchive`: saves each method's code with its premises, and reuses it where they all hold again.
//!
//! The premises include the values of the constants that were folded, so the file is as private as the program's data.

use std::hash::{Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use siphon_cache::Archive;
use siphon_codegen::{Backend, Code};
use siphon_method_area::{Class, Method};
use siphon_runtime::{Thread, vm};
use xxhash_rust::xxh3::Xxh3;

use crate::policy::{Job, Task};
use crate::session::{Bodies, Premise, Session};

pub struct Store {
    path: PathBuf,
    /// What earlier processes saved.
    archive: Archive,
    /// What this one has compiled.
    added: Mutex<Vec<(u64, Vec<u8>)>>,
}

/// A class's name, without what makes a hidden class's differ between runs.
pub fn portable_name(class: &Class) -> Vec<u8> {
    let name = class.name().0;
    let stem = name.rsplitn(2, |&byte| byte == b'+').last().filter(|_| class.is_hidden());
    stem.map_or(name, |stem| &stem[..stem.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1)])
        .to_vec()
}

/// A hash of all that the compiler reads of a method without asking the oracle.
pub fn fingerprint(method: &Method) -> u64 {
    let mut hasher = Xxh3::new();
    method.descriptor().0.hash(&mut hasher);
    if let Some(code) = method.code() {
        (code.max_locals, code.max_stack, code.bytecode).hash(&mut hasher);
        code.exception_table().for_each(|row| (row.start, row.end, row.handler, row.catch_type).hash(&mut hasher));
    }
    hasher.finish()
}

fn key(Task { method, osr }: Task, thorough: bool) -> u64 {
    let mut hasher = Xxh3::new();
    (portable_name(method.class()), method.name().0, fingerprint(method), osr, thorough).hash(&mut hasher);
    hasher.finish()
}

impl Store {
    pub fn open(path: &Path, backend: &Backend) -> Store {
        let build = std::env::current_exe()
            .and_then(std::fs::metadata)
            .map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()));
        let configuration = format!("{:?} {} {}", build.ok(), vm().options.stress_deopt, backend.features());
        Store { path: path.into(), archive: Archive::open(path, configuration), added: Mutex::default() }
    }

    /// Saved code for `job` that is valid here, with the session that gives its identifiers their meaning.
    pub fn find<'a>(&self, job: &Job, thread: &'static Thread, bodies: &'a Bodies) -> Option<(Code, Session<'a>)> {
        let task = job.task;
        let keys =
            [true, false].into_iter().filter(|&thorough| thorough || !job.thorough).map(|thorough| key(task, thorough));
        keys.flat_map(|key| self.archive.records(key)).find_map(|record| {
            let (premises, code) = postcard::take_from_bytes::<Vec<Premise>>(record).ok()?;
            let mut session = Session::new(task.method, thread, bodies, false);
            premises.iter().all(|premise| session.confirms(premise)).then_some(())?;
            Some((postcard::from_bytes(code).ok()?, session))
        })
    }

    pub fn add(&self, job: &Job, session: &Session<'_>, code: &Code) {
        if let Ok(record) = postcard::to_stdvec(&(session.premises(), code)) {
            self.added.lock().push((key(job.task, job.thorough), record));
        }
    }

    pub fn save(&self) {
        let mut archive = self.archive.clone();
        self.added.lock().drain(..).for_each(|(key, record)| archive.add(key, record));
        if let Err(error) = archive.save(&self.path) {
            eprintln!("siphon: could not write the code archive {}: {error}", self.path.display());
        }
    }
}
