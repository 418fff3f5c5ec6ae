//! One file of the cache, and the seal that spares each run its checksum.
//!
//! ```text
//! magic | checksum of the contents | label, padded with zeros to a page | contents
//! ```
//!
//! The seal lies beside the file and holds its [`Stamp`]. Any write changes that, and then the checksum decides. The
//! seal's own modification time says when the file was last used.

use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use memmap2::Mmap;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

const MAGIC: &[u8; 8] = b"siphon\0\x02";
const LABEL_OFFSET: usize = MAGIC.len() + size_of::<u64>();
/// The contents start at this offset in the file, so they are aligned to it in memory.
pub const ALIGNMENT: usize = 4096;
/// How exactly the time of last use is kept.
const USE_GRAIN: Duration = Duration::from_secs(1);

/// Why a file was not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Miss {
    #[error("nothing had been saved")]
    Absent,
    #[error("the file could not be read")]
    Unreadable,
    #[error("another user could have written it")]
    Untrusted,
    #[error("the file was damaged")]
    Damaged,
}

impl From<io::Error> for Miss {
    fn from(error: io::Error) -> Miss {
        if error.kind() == io::ErrorKind::NotFound { Miss::Absent } else { Miss::Unreadable }
    }
}

/// What changes whenever a file's bytes do, though two writes within a tick of the kernel's clock may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp(pub [u64; 7]);

impl Stamp {
    pub fn of(file: &Metadata) -> Stamp {
        let [a, b, c, d] = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(i64::cast_unsigned);
        Stamp([file.dev(), file.ino(), file.len(), a, b, c, d])
    }

    fn to_bytes(self) -> Vec<u8> {
        self.0.map(u64::to_le_bytes).concat()
    }
}

/// A file that is whole and trusted. It stays mapped for the rest of the process.
pub struct Entry {
    pub bytes: &'static [u8],
    /// For mapping part of it elsewhere.
    pub file: File,
}

impl Entry {
    /// A copy of part of the bytes, which maps none of them.
    pub fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let mut copy = vec![0; range.len()];
        // Native code may have closed the descriptor.
        let is_read = self.file.read_exact_at(&mut copy, (ALIGNMENT + range.start) as u64).is_ok();
        if is_read { Some(copy) } else { self.bytes.get(range).map(<[u8]>::to_vec) }
    }
}

pub fn check_trusted(file: &Metadata) -> Result<(), Miss> {
    let is_trusted = [siphon_os::effective_user(), 0].contains(&file.uid()) && file.mode() & 0o022 == 0;
    is_trusted.then_some(()).ok_or(Miss::Untrusted)
}

pub fn seal_path(path: &Path) -> PathBuf {
    path.with_added_extension("seal")
}

/// Whether the seal vouches for a file with that stamp.
fn is_sealed(path: &Path, stamp: Stamp, is_use: bool) -> io::Result<bool> {
    let (mut seal, mut bytes) = (File::open(seal_path(path))?, [0; size_of::<Stamp>()]);
    seal.read_exact(&mut bytes)?;
    let metadata = seal.metadata()?;
    if is_use && metadata.modified()?.elapsed().is_ok_and(|age| age > USE_GRAIN) {
        _ = seal.set_modified(SystemTime::now());
    }
    Ok(check_trusted(&metadata).is_ok() && bytes[..] == stamp.to_bytes())
}

/// Reads the file through a buffer, since mapping all of it would count towards the process's memory.
fn checksum(file: &File) -> io::Result<[u8; 8]> {
    let (mut hasher, mut contents) = (Xxh3::new(), BufReader::with_capacity(1 << 17, file));
    contents.seek(SeekFrom::Start(ALIGNMENT as u64))?;
    io::copy(&mut contents, &mut hasher)?;
    Ok(hasher.digest().to_le_bytes())
}

/// Opens a file that is trusted and whole. If it took the checksum to know that, it is sealed anew if `may_write`.
pub fn open(path: &Path, label: &str, may_write: bool, is_use: bool) -> Result<File, Miss> {
    let (file, mut header) = (siphon_os::open_without_waiting(path)?, [0; ALIGNMENT]);
    let metadata = file.metadata()?;
    check_trusted(&metadata)?;
    file.read_exact_at(&mut header, 0).map_err(|_| Miss::Damaged)?;
    let is_sealed = is_sealed(path, Stamp::of(&metadata), is_use && may_write).unwrap_or(false);
    let claimed = header[MAGIC.len()..LABEL_OFFSET].try_into().map_err(|_| Miss::Damaged)?;
    if header[..] != header_of(label, claimed) || !is_sealed && checksum(&file)? != claimed {
        return Err(Miss::Damaged);
    }
    if !is_sealed && may_write {
        _ = seal(path, &metadata);
    }
    Ok(file)
}

pub fn map(file: File) -> Result<Entry, Miss> {
    // SAFETY: the cache only ever replaces a file, and nobody untrusted can write to one that it has opened.
    let map = unsafe { Mmap::map(&file) }?;
    Ok(Entry { bytes: Box::leak(Box::new(map)).get(ALIGNMENT..).ok_or(Miss::Damaged)?, file })
}

fn header_of(label: &str, checksum: [u8; 8]) -> Vec<u8> {
    let mut header = [MAGIC, &checksum, label.as_bytes()].concat();
    header.resize(ALIGNMENT, 0);
    header
}

/// The label of a file of the cache.
pub fn label(path: &Path) -> Option<String> {
    let mut header = [0; ALIGNMENT];
    siphon_os::open_without_waiting(path).ok()?.read_exact(&mut header).ok()?;
    let label = header.starts_with(MAGIC).then(|| String::from_utf8_lossy(&header[LABEL_OFFSET..]))?;
    Some(label.trim_end_matches('\0').into())
}

fn temporary(path: &Path, parts: &[&[u8]]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix(TEMPORARY).tempfile_in(path.parent().unwrap_or(path))?;
    parts.iter().try_for_each(|part| file.write_all(part)).map(|()| file)
}

/// Writes a file that only its owner can read, under a name that [`is_temporary`] until it is whole.
pub fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    Ok(temporary(path, parts)?.persist(path).map(drop)?)
}

fn seal(path: &Path, file: &Metadata) -> io::Result<()> {
    replace(&seal_path(path), &[&Stamp::of(file).to_bytes()])
}

const TEMPORARY: &str = "unfinished-siphon-";

pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY)
}

pub fn write(path: &Path, label: &str, contents: &[u8]) -> io::Result<()> {
    let file = temporary(path, &[&header_of(label, xxh3_64(contents).to_le_bytes()), contents])?;
    // Or else a power cut could leave a sealed file without its bytes.
    file.as_file().sync_data()?;
    seal(path, &file.persist(path)?.metadata()?)
}

pub fn remove(path: &Path) -> io::Result<()> {
    _ = fs::remove_file(seal_path(path));
    fs::remove_file(path)
}
