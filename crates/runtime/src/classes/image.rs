//! The JDK's `lib/modules` file, from which the boot loader maps classes without copying them.
//!
//! ```text
//! header | redirects: i32[n] | location offsets: u32[n] | locations | strings | resources
//! ```
//!
//! The two tables are a perfect hash from `/module/path` to a location, which is a list of numeric attributes.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::ZlibDecoder;
use memmap2::Mmap;
use siphon_cache::{Scope, cache};

use super::archive;

const MAGIC: u32 = 0xcafe_dada;
const MAJOR_VERSION: u32 = 1;
const HEADER_BYTES: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;
/// A compressed resource starts with a magic number, two lengths, two strings and a flag.
const COMPRESSION_HEADER_BYTES: usize = 29;

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is not a module image")]
    Malformed(PathBuf),
    #[error("{0} is compressed by sharing strings; link the image with zip compression or none")]
    Compressed(PathBuf),
}

pub(crate) struct Image {
    /// Changes whenever the file does, in a process that has a cache.
    pub identity: Option<u64>,
    redirects: &'static [[u8; 4]],
    offsets: &'static [[u8; 4]],
    locations: &'static [u8],
    strings: &'static [u8],
    resources: &'static [u8],
}

/// The attributes of a location, in the order of their kinds' numbers.
struct Location {
    module: usize,
    parent: usize,
    base: usize,
    extension: usize,
    offset: usize,
    compressed_bytes: usize,
    bytes: usize,
}

/// The place of a class in the image that has this identity.
pub(super) fn place_in(identity: u64, module: &[u8], class: &[u8]) -> u64 {
    archive::place(archive::place(identity, module), class)
}

impl Image {
    pub fn open(path: &Path) -> Result<Image, ImageError> {
        let unreadable = |error| ImageError::Unreadable(path.into(), error);
        let file = File::open(path).map_err(unreadable)?;
        // SAFETY: an installed JDK's files do not change in place.
        let bytes = Box::leak(Box::new(unsafe { Mmap::map(&file) }.map_err(unreadable)?));
        let stamp = cache().and_then(|_| archive::settled_stamp(&file.metadata().ok()?));
        let malformed = || ImageError::Malformed(path.into());
        let image = Image::parse(bytes, stamp).ok_or_else(malformed)?;
        if let Some(identity) = stamp
            && archive::find_by_place(Scope::Jdk, place_in(identity, b"java.base", b"java/lang/Object")).is_some()
        {
            return Ok(image);
        }
        let object = image.locate(b"java.base", b"java/lang/Object").ok_or_else(malformed)?;
        image.read(&object).map(|_| image).ok_or_else(|| match object.compressed_bytes {
            0 => malformed(),
            _ => ImageError::Compressed(path.into()),
        })
    }

    fn parse(bytes: &'static [u8], identity: Option<u64>) -> Option<Image> {
        let (header, mut rest) = bytes.split_at_checked(HEADER_BYTES)?;
        let word = |index: usize| u32::from_ne_bytes(header.as_chunks().0[index]);
        let [table, locations, strings] = [4, 5, 6].map(|index| word(index) as usize);
        let mut take = |length: usize| rest.split_off(..length);
        let (redirects, offsets) = (take(table * 4)?.as_chunks().0, take(table * 4)?.as_chunks().0);
        let image = Image {
            identity,
            redirects,
            offsets,
            locations: take(locations)?,
            strings: take(strings)?,
            resources: rest,
        };
        (word(0) == MAGIC && word(1) >> 16 == MAJOR_VERSION && table > 0).then_some(image)
    }

    pub fn contains(&self, address: usize) -> bool {
        (self.redirects.as_ptr().addr()..self.resources.as_ptr_range().end.addr()).contains(&address)
    }

    /// The class file for `name`, in internal form.
    pub fn class(&self, module: &[u8], name: &[u8]) -> Option<Cow<'static, [u8]>> {
        self.read(&self.locate(module, name)?)
    }

    fn read(&self, location: &Location) -> Option<Cow<'static, [u8]>> {
        let stored = self.resources.get(location.offset..)?;
        if location.compressed_bytes == 0 {
            return stored.get(..location.bytes).map(Cow::Borrowed);
        }
        let mut bytes = Vec::new();
        ZlibDecoder::new(stored.get(COMPRESSION_HEADER_BYTES..location.compressed_bytes)?)
            .read_to_end(&mut bytes)
            .ok()?;
        (bytes.len() == location.bytes).then_some(bytes.into())
    }

    fn locate(&self, module: &[u8], name: &[u8]) -> Option<Location> {
        let index_for = |seed: u32| {
            let path = [b"/", module, b"/", name, b".class"].into_iter().flatten();
            let hash = path.fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
            (hash & i32::MAX as u32) as usize % self.redirects.len()
        };
        let index = match i32::from_ne_bytes(self.redirects[index_for(HASH_MULTIPLIER)]) {
            0 => return None,
            seed @ 1.. => index_for(seed as u32),
            direct => !direct as usize,
        };
        let location = self.location(u32::from_ne_bytes(*self.offsets.get(index)?) as usize)?;
        // The hash is perfect only for paths that exist.
        let base = name.strip_prefix(self.string(location.parent)?)?;
        let found = self.string(location.module)? == module
            && self.string(location.base)? == base.strip_prefix(b"/").unwrap_or(base)
            && self.string(location.extension)? == b"class";
        found.then_some(location)
    }

    fn location(&self, offset: usize) -> Option<Location> {
        let mut stream = self.locations.get(offset..)?;
        let mut values = [0; 8];
        // Each attribute is a byte with its kind and its length less one, then a big-endian value. Kind 0 ends them.
        while let &tag @ 8.. = stream.split_off_first()? {
            let value = stream.split_off(..usize::from(tag & 7) + 1)?;
            *values.get_mut(usize::from(tag >> 3))? = value.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        }
        let [_, module, parent, base, extension, offset, compressed_bytes, bytes] = values;
        Some(Location { module, parent, base, extension, offset, compressed_bytes, bytes })
    }

    fn string(&self, offset: usize) -> Option<&'static [u8]> {
        self.strings.get(offset..)?.split(|&byte| byte == 0).next()
    }
}
