//! The file in which compiled code outlives a process.
//!
//! ```text
//! magic | checksum of the rest | configuration | (key, record)*
//! ```
//!
//! # Invariants
//!
//! - **A file that cannot be used is an empty archive**: one that is missing, damaged or from another configuration.
//! - **Only this user or root can have written a file that is used**, since it holds machine code.
//! - **A file changes all at once**, so processes that race or are killed leave a whole one.
//!
//! This crate knows nothing of what a record holds, or of whether it is still true.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"siphon\0\x01";
/// How many records a key keeps. The oldest goes first.
const RECORDS_PER_KEY: usize = 4;

/// Records, grouped by key.
#[derive(Clone)]
pub struct Archive {
    configuration: String,
    records: FxHashMap<u64, Vec<Vec<u8>>>,
}

impl Archive {
    /// `configuration` describes all that every record depends on.
    pub fn open(path: &Path, configuration: String) -> Archive {
        let records = read_trusted(path).ok().and_then(|bytes| decode(&bytes, &configuration)).unwrap_or_default();
        Archive { configuration, records }
    }

    /// Newest first.
    pub fn records(&self, key: u64) -> impl Iterator<Item = &[u8]> {
        self.records.get(&key).into_iter().flatten().rev().map(Vec::as_slice)
    }

    pub fn add(&mut self, key: u64, record: Vec<u8>) {
        let records = self.records.entry(key).or_default();
        records.push(record);
        records.drain(..records.len().saturating_sub(RECORDS_PER_KEY));
    }

    /// Writes a file that only its owner can read.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let records = self.records.iter().flat_map(|(&key, records)| records.iter().map(move |r| (key, Bytes(r))));
        let body =
            postcard::to_stdvec(&(&self.configuration, records.collect::<Vec<_>>())).map_err(io::Error::other)?;
        let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        [MAGIC, &xxh3_64(&body).to_le_bytes(), &body[..]].iter().try_for_each(|part| file.write_all(part))?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }
}

/// Is written in one piece, where a plain slice would go byte by byte.
struct Bytes<'a>(&'a [u8]);

impl serde::Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

fn read_trusted(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    // SAFETY: the call has no preconditions.
    let user = unsafe { libc::geteuid() };
    if !metadata.is_file() || ![user, 0].contains(&metadata.uid()) || metadata.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decode(bytes: &[u8], configuration: &str) -> Option<FxHashMap<u64, Vec<Vec<u8>>>> {
    let (checksum, body) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    if u64::from_le_bytes(*checksum) != xxh3_64(body) {
        return None;
    }
    let (written_for, list): (&str, Vec<(u64, &[u8])>) = postcard::from_bytes(body).ok()?;
    let mut records = FxHashMap::<_, Vec<_>>::default();
    for (key, record) in list {
        records.entry(key).or_default().push(record.to_vec());
    }
    (written_for == configuration).then_some(records)
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::path::PathBuf;

    use super::*;

    fn saved() -> (tempfile::TempDir, PathBuf) {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("code");
        let mut archive = Archive::open(&path, "this".into());
        (0..6).for_each(|version| archive.add(7, vec![version]));
        archive.save(&path).unwrap();
        (directory, path)
    }

    fn versions(path: &Path, configuration: &str) -> Vec<u8> {
        Archive::open(path, configuration.into()).records(7).map(|record| record[0]).collect()
    }

    #[test]
    fn the_newest_records_come_back_first() {
        let (_directory, path) = saved();
        assert_eq!(versions(&path, "this"), [5, 4, 3, 2]);
    }

    #[test]
    fn another_configuration_finds_nothing() {
        let (_directory, path) = saved();
        assert_eq!(versions(&path, "that"), []);
    }

    #[test]
    fn any_damage_empties_the_archive() {
        let (_directory, path) = saved();
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(versions(&path, "this"), [], "at byte {at}");
            }
        }
    }

    #[test]
    fn a_file_that_others_can_write_is_ignored() {
        let (_directory, path) = saved();
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o077, 0);
        fs::set_permissions(&path, Permissions::from_mode(0o620)).unwrap();
        assert_eq!(versions(&path, "this"), []);
    }
}
