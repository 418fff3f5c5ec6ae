//! Modified UTF-8 (JVMS 4.4.7): UTF-16 units encoded one by one, with NUL taking two bytes.

use std::borrow::Borrow;
use std::fmt::{self, Write};
use std::ops::Deref;

/// A string in modified UTF-8. It hashes and compares as its bytes.
///
/// Conversion from and comparison with `&str` are bytewise too, which is right for text free of
/// NUL and supplementary characters. Pass any other through [`encode_modified_utf8`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Utf8<'a>(pub &'a [u8]);

impl<'a> Utf8<'a> {
    /// The UTF-16 units. A malformed byte stands for the unit of the same value.
    pub fn utf16(self) -> Utf16Units<'a> {
        Utf16Units(self.0)
    }

    /// Whether the bytes encode units at all, and each in its shortest form unless `allows_long_forms`.
    pub(crate) fn is_well_formed(self, allows_long_forms: bool) -> bool {
        if self.0.iter().fold(0, |bits, &byte| bits | byte | byte.wrapping_sub(1)) < 0x80 {
            return true;
        }
        let mut rest = self.0;
        loop {
            rest = match rest {
                [] => return true,
                [1..0x80, rest @ ..] | [0xc0, 0x80, rest @ ..] | [0xc2..=0xdf, 0x80..=0xbf, rest @ ..] => rest,
                [0xe0, 0xa0..=0xbf, 0x80..=0xbf, rest @ ..] | [0xe1..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => {
                    rest
                }
                [0xc0 | 0xc1, 0x80..=0xbf, rest @ ..] | [0xe0, 0x80..=0xbf, 0x80..=0xbf, rest @ ..]
                    if allows_long_forms =>
                {
                    rest
                }
                _ => return false,
            };
        }
    }

    /// The same bytes as a `str`, unless they hold a NUL or a surrogate.
    pub fn as_str(self) -> Option<&'a str> {
        str::from_utf8(self.0).ok()
    }
}

/// The iterator of [`Utf8::utf16`].
#[derive(Clone, Debug)]
pub struct Utf16Units<'a>(&'a [u8]);

impl Iterator for Utf16Units<'_> {
    type Item = u16;

    #[inline]
    fn next(&mut self) -> Option<u16> {
        let low = |byte: u8, bits: u32| u16::from(byte) & ((1 << bits) - 1);
        let (unit, length) = match *self.0 {
            [] => return None,
            [x @ 0xc0..=0xdf, y @ 0x80..=0xbf, ..] => (low(x, 5) << 6 | low(y, 6), 2),
            [x @ 0xe0..=0xef, y @ 0x80..=0xbf, z @ 0x80..=0xbf, ..] => {
                (low(x, 4) << 12 | low(y, 6) << 6 | low(z, 6), 3)
            }
            [x, ..] => (x.into(), 1),
        };
        self.0 = &self.0[length..];
        Some(unit)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(3), Some(self.0.len()))
    }
}

/// Encodes UTF-16 units as modified UTF-8.
pub fn encode_modified_utf8(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    let continuation = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

impl Deref for Utf8<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.0
    }
}

impl Borrow<[u8]> for Utf8<'_> {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self.0
    }
}

impl<'a> From<&'a str> for Utf8<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(text.as_bytes())
    }
}

impl PartialEq<&str> for Utf8<'_> {
    #[inline]
    fn eq(&self, text: &&str) -> bool {
        self.0 == text.as_bytes()
    }
}

impl fmt::Display for Utf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_str() {
            Some(text) => f.pad(text),
            None => char::decode_utf16(self.utf16())
                .try_for_each(|c| f.write_char(c.unwrap_or(char::REPLACEMENT_CHARACTER))),
        }
    }
}

impl fmt::Debug for Utf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}
