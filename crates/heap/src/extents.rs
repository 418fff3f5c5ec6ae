//! A set of free address ranges.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Adjacent ranges are merged.
#[derive(Default)]
pub struct Extents {
    ends_by_start: BTreeMap<usize, usize>,
    sizes_and_starts: BTreeSet<(usize, usize)>,
    bytes: usize,
}

impl Extents {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn largest(&self) -> usize {
        self.sizes_and_starts.last().map_or(0, |&(size, _)| size)
    }

    pub fn insert(&mut self, mut range: Range<usize>) {
        if let Some(next) = self.take_at(range.end) {
            range.end = next.end;
        }
        if let Some((&start, &end)) = self.ends_by_start.range(..range.start).next_back()
            && end == range.start
        {
            self.take_at(start);
            range.start = start;
        }
        self.ends_by_start.insert(range.start, range.end);
        self.sizes_and_starts.insert((range.len(), range.start));
        self.bytes += range.len();
    }

    /// Removes the range that begins at `start`.
    pub fn take_at(&mut self, start: usize) -> Option<Range<usize>> {
        let range = start..self.ends_by_start.remove(&start)?;
        self.sizes_and_starts.remove(&(range.len(), start));
        self.bytes -= range.len();
        Some(range)
    }

    /// Removes `bytes` from the end of the smallest range that has them.
    pub fn take_best_fit(&mut self, bytes: usize) -> Option<Range<usize>> {
        let &(_, start) = self.sizes_and_starts.range((bytes, 0)..).next()?;
        let end = self.take_at(start)?.end;
        if start < end - bytes {
            self.insert(start..end - bytes);
        }
        Some(end - bytes..end)
    }

    /// Removes up to `bytes` from the start of the lowest range.
    pub fn take_lowest(&mut self, bytes: usize) -> Option<Range<usize>> {
        let range = self.take_at(*self.ends_by_start.first_key_value()?.0)?;
        let cut = range.end.min(range.start + bytes);
        if cut < range.end {
            self.insert(cut..range.end);
        }
        Some(range.start..cut)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_merge_and_the_tightest_range_is_used() {
        let mut extents = Extents::default();
        [0..10, 20..30, 10..20, 50..58].into_iter().for_each(|range| extents.insert(range));
        assert_eq!((extents.bytes(), extents.largest()), (38, 30));
        assert_eq!(extents.take_best_fit(5), Some(53..58));
        assert_eq!(extents.take_best_fit(31), None);
        assert_eq!(extents.take_lowest(4), Some(0..4));
        assert_eq!(extents.take_lowest(99), Some(4..30));
        assert_eq!(extents.bytes(), 3);
    }
}
