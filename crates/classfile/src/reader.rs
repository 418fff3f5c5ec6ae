//! Bounds-checked reading of big-endian data.

use crate::FormatError;

/// The input ended early.
#[derive(Clone, Copy, Debug)]
pub struct Truncated;

impl From<Truncated> for FormatError {
    fn from(_: Truncated) -> Self {
        Self::Truncated
    }
}

/// The bytes not yet read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn at(bytes: &'a [u8], offset: u32) -> Self {
        Self(bytes.get(offset as usize..).unwrap_or_default())
    }

    /// The inverse of [`Reader::at`].
    #[inline]
    pub fn offset_in(&self, bytes: &[u8]) -> u32 {
        (bytes.len() - self.0.len()) as u32
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.0.split_off(..length).ok_or(Truncated)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (head, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64, Truncated> {
        self.array().map(u64::from_be_bytes)
    }

    /// A two-byte count followed by that many rows of `N` two-byte items.
    #[inline]
    pub(crate) fn table<const N: usize>(&mut self) -> Result<Table<'a, N>, Truncated> {
        let count = self.u16()?;
        self.rows(count.into())
    }

    #[inline]
    pub(crate) fn rows<const N: usize>(&mut self, count: usize) -> Result<Table<'a, N>, Truncated> {
        let (items, _) = self.take(count * N * 2)?.as_chunks();
        Ok(Table(items.as_chunks().0))
    }
}

/// Rows of `N` two-byte items, the shape of most tables in a class file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Table<'a, const N: usize>(&'a [[[u8; 2]; N]]);

impl<const N: usize> Iterator for Table<'_, N> {
    type Item = [u16; N];

    #[inline]
    fn next(&mut self) -> Option<[u16; N]> {
        self.0.split_off_first().map(|row| row.map(u16::from_be_bytes))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl<const N: usize> ExactSizeIterator for Table<'_, N> {}

/// A list of constant pool indices.
#[derive(Clone, Debug, Default)]
pub struct Indices<'a>(pub(crate) Table<'a, 1>);

impl Iterator for Indices<'_> {
    type Item = u16;

    #[inline]
    fn next(&mut self) -> Option<u16> {
        self.0.next().map(|[index]| index)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Indices<'_> {}
