//! What `--cache-info` shows.

use std::fmt::Write;
use std::fs;

use crate::directory::LAST_RUN;
use crate::{Cache, Directory, Miss, Scope, file};

impl Cache {
    /// Keeps the reasons for this run's misses, before the worker puts them right.
    pub(crate) fn record_misses(&self) {
        let mut text = format!("The last run that had something to save was of {}.\n", self.program);
        for &(kind, scope, miss) in self.misses.lock().iter() {
            let reason = self.difference(kind, scope).filter(|_| miss == Miss::Absent).unwrap_or(miss.to_string());
            let owner = if scope == Scope::Jdk { "the JDK's" } else { "its" };
            _ = writeln!(text, "It missed {owner} {kind}: {reason}.");
        }
        _ = file::replace(&self.directory.path.join(LAST_RUN), &[text.as_bytes()]);
    }

    /// Adds a sentence to the account of this run. Only the worker may.
    pub fn note(&self, sentence: &str) {
        let path = self.directory.path.join(LAST_RUN);
        _ = file::replace(&path, &[&fs::read(&path).unwrap_or_default(), sentence.as_bytes(), b"\n"]);
    }

    /// How this run differs from the last that saved such a file.
    fn difference(&self, kind: &str, scope: Scope) -> Option<String> {
        let label = self.label(scope);
        let files = self.directory.list().into_iter().filter(|it| it.path.extension().is_some_and(|it| it == kind));
        let other =
            files.filter_map(|it| file::label(&it.path)).find(|it| it.lines().next() == label.lines().next())?;
        let changed = label.lines().zip(other.lines()).filter(|(now, then)| now != then);
        let names: Vec<_> = changed.filter_map(|(line, _)| line.split(':').next()).collect();
        Some(format!("what had been saved was for another {}", names.join(" and ")))
    }
}

impl Directory {
    pub fn describe(&self) -> String {
        let (files, megabytes) = (self.list(), |bytes: u64| bytes as f64 / f64::from(1 << 20));
        let (used, limit) = (megabytes(files.iter().map(|file| file.bytes).sum()), megabytes(self.limit_bytes));
        let mut text = format!("{}: {used:.1} of {limit} MB\n", self.path.display());
        if let Err(miss @ (Miss::Untrusted | Miss::Unreadable)) = self.check() {
            _ = writeln!(text, "The directory is ignored: {miss}.");
        }
        for listed in files {
            let label = file::label(&listed.path).unwrap_or("a damaged file".into());
            let (kind, size) = (listed.path.extension().unwrap_or_default().display(), megabytes(listed.bytes));
            let mut lines = label.lines().map(|line| line.replace(char::is_control, "?"));
            let (owner, jdk) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
            let problem = self.open(&listed.path, &label, false).err().map(|miss| format!("; ignored: {miss}"));
            let problem = problem.unwrap_or_default();
            _ = writeln!(text, "{size:8.1} MB  {kind} of {owner} ({jdk}){problem}");
        }
        text + &fs::read_to_string(self.path.join(LAST_RUN)).unwrap_or_default()
    }
}
