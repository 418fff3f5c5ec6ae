//! Code in fragments that are written in any order, and then laid out so that the likeliest paths run straight.

use std::ops::Range;

use crate::arch::{self, Condition};
use crate::code::{Code, Relocation, RelocationKind, Safepoint, Target};

/// A fragment that runs this much less often than the method goes to the end.
const COLD: f32 = 0.02;
/// A loop is aligned if it runs this often in each call, is no longer than this, and needs no more padding than this.
const ALIGNED_FREQUENCY: f32 = 4.0;
const ALIGNED_BYTES: u32 = 256;
const MAX_PADDING: u32 = 31;
/// The processor fetches code in lines of this size, and a method starts one.
const LINE: u32 = 64;

/// The start of a fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// What cannot be written until the layout is known.
#[derive(Clone, Copy)]
pub enum Mark {
    /// Stands for the whole instruction.
    Jump(Option<Condition>, Label),
    /// This and the next two are followed by the bytes that they fill in.
    Relocation(RelocationKind, Target, i32),
    /// The displacement of an entry of the pool, in an instruction that has this many bytes after it.
    Constant(u32, u8),
    /// The displacement of a jump table.
    Table(u32),
    /// The return address of a call, with its landing pad.
    Safepoint(Safepoint, Option<Label>),
}

#[derive(Clone, Copy, Default)]
pub enum Ending {
    /// Nothing runs off the end.
    #[default]
    Stop,
    Jump(Label),
    /// To the first label if the condition holds, and otherwise to the second.
    Branch(Condition, Label, Label),
}

#[derive(Clone, Default)]
struct Fragment {
    bytes: Range<u32>,
    marks: Range<u32>,
    ending: Ending,
    frequency: f32,
    is_written: bool,
}

#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    marks: Vec<(u32, Mark)>,
    fragments: Vec<Fragment>,
    current: usize,
    pool: Vec<i64>,
    tables: Vec<Vec<Label>>,
}

/// Some bytes of the buffer, and what follows them.
struct Piece {
    bytes: Range<u32>,
    then: Then,
    /// The most bytes that `then` takes.
    size: u32,
}

enum Then {
    Mark(Mark),
    /// A fragment starts, which may be the first of a loop that ends with the given piece.
    Start(Label, Option<usize>),
    Nothing,
}

impl Buffer {
    /// A label for code that is expected to run `frequency` times in each call.
    pub fn label(&mut self, frequency: f32) -> Label {
        self.fragments.push(Fragment { frequency, ..Fragment::default() });
        Label(self.fragments.len() as u32 - 1)
    }

    pub fn frequency(&self) -> f32 {
        self.fragments[self.current].frequency
    }

    /// Starts a fragment. The last one must have ended.
    pub fn begin(&mut self, label: Label) {
        self.current = label.0 as usize;
        let fragment = &mut self.fragments[self.current];
        (fragment.bytes.start, fragment.marks.start) = (self.bytes.len() as u32, self.marks.len() as u32);
    }

    pub fn end(&mut self, ending: Ending) {
        let fragment = &mut self.fragments[self.current];
        (fragment.bytes.end, fragment.marks.end) = (self.bytes.len() as u32, self.marks.len() as u32);
        (fragment.ending, fragment.is_written) = (ending, true);
    }

    /// Ends the current fragment with a jump to `label`, and starts the one at `next`.
    pub fn jump_then(&mut self, label: Label, next: Label) {
        self.end(Ending::Jump(label));
        self.begin(next);
    }

    /// Carries on at `label`.
    pub fn bind(&mut self, label: Label) {
        self.jump_then(label, label);
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        self.mark(Mark::Jump(Some(condition), label));
    }

    pub fn mark(&mut self, mark: Mark) {
        self.marks.push((self.bytes.len() as u32, mark));
    }

    /// How many bytes have been written since the start of the fragment or its last safepoint.
    pub fn straight_bytes(&self) -> usize {
        let fragment = &self.fragments[self.current];
        let mut marks = self.marks[fragment.marks.start as usize..].iter();
        let last = marks.rfind(|(_, mark)| matches!(mark, Mark::Safepoint(..)));
        self.bytes.len() - last.map_or(fragment.bytes.start, |mark| mark.0) as usize
    }

    /// Whether the only way to the end of the buffer is from the instruction that ended at `offset`.
    pub fn directly_follows(&self, offset: usize) -> bool {
        offset == self.bytes.len() && offset > self.fragments[self.current].bytes.start as usize
    }

    /// Ends an instruction with an immediate operand.
    pub fn trail(&mut self, bytes: &[u8]) {
        if let Some((at, Mark::Constant(_, trailing))) = self.marks.last_mut()
            && *at as usize + 4 == self.bytes.len()
        {
            *trailing = bytes.len() as u8;
        }
        self.bytes.extend_from_slice(bytes);
    }

    /// The index in the pool of a word with these bits.
    pub fn constant(&mut self, bits: i64) -> u32 {
        self.constants(&[bits])
    }

    /// The index in the pool of the first of these words.
    pub fn constants(&mut self, words: &[i64]) -> u32 {
        self.pool.windows(words.len()).position(|known| known == words).unwrap_or_else(|| {
            self.pool.extend_from_slice(words);
            self.pool.len() - words.len()
        }) as u32
    }

    /// The index of a new table, each of whose entries is the 32-bit distance from the table to a label.
    pub fn table(&mut self, labels: Vec<Label>) -> u32 {
        self.tables.push(labels);
        self.tables.len() as u32 - 1
    }

    /// Where `label` leads, past any fragments that only jump.
    fn destination(&self, mut label: Label) -> Label {
        while let Fragment { bytes, marks, ending: Ending::Jump(next), .. } = &self.fragments[label.0 as usize]
            && bytes.is_empty()
            && marks.is_empty()
        {
            label = *next;
        }
        label
    }

    /// Joins fragments into chains along the most frequent edges first, after Pettis and Hansen. Jumps win ties with
    /// branches, which leaves a loop's test at its bottom.
    fn order(&self, entry: Label) -> Vec<Label> {
        const NONE: u32 = u32::MAX;
        let count = self.fragments.len();
        let frequency = |label: Label| self.fragments[label.0 as usize].frequency;
        let is_kept = |&label: &Label| self.fragments[label.0 as usize].is_written && self.destination(label) == label;
        let kept: Vec<_> = (0..count as u32).map(Label).filter(is_kept).collect();
        let mut edges = Vec::with_capacity(2 * kept.len());
        for &from in &kept {
            match self.fragments[from.0 as usize].ending {
                Ending::Stop => {}
                Ending::Jump(to) => edges.push((1.05 * frequency(from), from, self.destination(to))),
                Ending::Branch(_, yes, no) => {
                    edges.extend([no, yes].map(|to| (frequency(to), from, self.destination(to))))
                }
            }
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));
        // For the first and the last fragment of a chain, `other_end` gives the other.
        let (mut next, mut is_first) = (vec![NONE; count], vec![true; count]);
        let mut other_end: Vec<_> = (0..count).collect();
        for (_, from, to) in edges {
            let (tail, head) = (from.0 as usize, to.0 as usize);
            if next[tail] == NONE && is_first[head] && other_end[tail] != head {
                (next[tail], is_first[head]) = (to.0, false);
                let (first, last) = (other_end[tail], other_end[head]);
                (other_end[first], other_end[last]) = (last, first);
            }
        }
        let next = &next;
        let chain = |first: Label| {
            std::iter::successors(Some(first), move |at| Some(next[at.0 as usize]).filter(|&n| n != NONE).map(Label))
        };
        let mut firsts: Vec<_> = kept.into_iter().filter(|label| is_first[label.0 as usize]).collect();
        firsts.sort_by_cached_key(|&first| {
            let is_cold = chain(first).all(|label| frequency(label) < COLD);
            (first != entry, is_cold, self.fragments[first.0 as usize].bytes.start)
        });
        firsts.into_iter().flat_map(chain).collect()
    }

    fn pieces(&self, order: &[Label]) -> Vec<Piece> {
        let mut pieces = Vec::<Piece>::with_capacity(self.marks.len() + 3 * order.len());
        // For each fragment placed so far, its first piece and the bytes before it, leaving out jumps.
        let (mut starts, mut total) = (vec![None; self.fragments.len()], 0);
        for (position, &label) in order.iter().enumerate() {
            let fragment = &self.fragments[label.0 as usize];
            starts[label.0 as usize] = Some((pieces.len(), total));
            total += fragment.bytes.len() as u32;
            pieces.push(Piece { bytes: 0..0, then: Then::Start(label, None), size: 0 });
            let (mut from, end) = (fragment.bytes.start, fragment.bytes.end);
            let is_next = |label: Label| order.get(position + 1) == Some(&self.destination(label));
            let frequency = |label: Label| self.fragments[label.0 as usize].frequency;
            let jumps = match fragment.ending {
                Ending::Stop => [None, None],
                Ending::Jump(to) => [None, Some((None, to)).filter(|_| !is_next(to))],
                Ending::Branch(test, yes, no) if is_next(yes) || !is_next(no) && frequency(no) > frequency(yes) => {
                    [Some((Some(!test), no)), Some((None, yes)).filter(|_| !is_next(yes))]
                }
                Ending::Branch(test, yes, no) => [Some((Some(test), yes)), Some((None, no)).filter(|_| !is_next(no))],
            };
            let jumps = jumps.into_iter().flatten().map(|(test, to)| (end, Mark::Jump(test, to)));
            let marks = &self.marks[fragment.marks.start as usize..fragment.marks.end as usize];
            for (at, mut mark) in marks.iter().copied().chain(jumps) {
                let mut size = 0;
                if let Mark::Jump(test, to) = &mut mark {
                    let is_hot = frequency(*to).min(fragment.frequency) >= ALIGNED_FREQUENCY;
                    (*to, size) = (self.destination(*to), arch::long_jump_bytes(*test));
                    let last = pieces.len();
                    if let Some((first, before)) = starts[to.0 as usize]
                        && is_hot
                        && total - before <= ALIGNED_BYTES
                        && let Piece { then: Then::Start(_, end @ None), size, .. } = &mut pieces[first]
                    {
                        (*end, *size) = (Some(last), MAX_PADDING);
                    }
                }
                pieces.push(Piece { bytes: std::mem::replace(&mut from, at)..at, then: Then::Mark(mark), size });
            }
            if from < end {
                pieces.push(Piece { bytes: from..end, then: Then::Nothing, size: 0 });
            }
        }
        pieces
    }

    /// Shortens the jumps that reach, and settles the padding. Returns the offset of each fragment.
    fn size(&self, pieces: &mut [Piece]) -> Vec<u32> {
        let (mut offsets, mut ends) = (vec![0; self.fragments.len()], vec![0; pieces.len()]);
        for is_final in [false, false, true] {
            let mut offset = 0u32;
            for index in 0..pieces.len() {
                if let (Then::Start(_, Some(last)), true) = (&pieces[index].then, is_final) {
                    let body = pieces[index + 1..=*last].iter().filter(|piece| !matches!(piece.then, Then::Start(..)));
                    let bytes: u32 = body.map(|piece| piece.bytes.len() as u32 + piece.size).sum();
                    let padding = offset.wrapping_neg() % LINE;
                    let saves_a_line = (offset % LINE + bytes).div_ceil(LINE) > bytes.div_ceil(LINE);
                    pieces[index].size = if saves_a_line && padding <= MAX_PADDING { padding } else { 0 };
                }
                offset += pieces[index].bytes.len() as u32 + pieces[index].size;
                ends[index] = offset;
                if let Then::Start(label, _) = pieces[index].then {
                    offsets[label.0 as usize] = offset;
                }
            }
            for (piece, &end) in pieces.iter_mut().zip(&ends).filter(|_| !is_final) {
                if let Then::Mark(Mark::Jump(_, to)) = piece.then
                    && i8::try_from(i64::from(offsets[to.0 as usize]) - i64::from(end)).is_ok()
                {
                    piece.size = arch::SHORT_JUMP_BYTES;
                }
            }
        }
        offsets
    }

    /// Fills in the bytes, relocations and safepoints of `code`.
    pub fn finish(self, entry: Label, code: &mut Code) {
        let mut pieces = self.pieces(&self.order(entry));
        let offsets = self.size(&mut pieces);
        let offset_of = |label: Label| offsets[self.destination(label).0 as usize];
        // Discarding the code writes a call after each safepoint, the last one included.
        let end = pieces.iter().map(|piece| piece.bytes.len() + piece.size as usize).sum::<usize>() + arch::CALL_BYTES;
        let pool = if self.pool.is_empty() && self.tables.is_empty() { end } else { end.next_multiple_of(8) };
        let table_at =
            |index: usize| pool + 8 * self.pool.len() + 4 * self.tables[..index].iter().map(Vec::len).sum::<usize>();
        let Code { bytes, relocations, tables, .. } = code;
        bytes.reserve_exact(table_at(self.tables.len()));
        let mut displacements = Vec::new();
        for Piece { bytes: range, then, size } in pieces {
            bytes.extend_from_slice(&self.bytes[range.start as usize..range.end as usize]);
            let (at, offset) = (bytes.len(), bytes.len() as u32);
            match then {
                Then::Nothing => {}
                Then::Start(..) => arch::pad(bytes, size as usize),
                Then::Mark(Mark::Jump(test, to)) => {
                    arch::jump(bytes, test, offset_of(to).wrapping_sub(offset + size) as i32, size)
                }
                Then::Mark(Mark::Relocation(kind, target, addend)) => {
                    relocations.push(Relocation { offset, kind, target, addend })
                }
                Then::Mark(Mark::Constant(index, trailing)) => {
                    displacements.push((at, pool + 8 * index as usize - usize::from(trailing)))
                }
                Then::Mark(Mark::Table(index)) => displacements.push((at, table_at(index as usize))),
                Then::Mark(Mark::Safepoint(safepoint, pad)) => {
                    tables.safepoints.push(Safepoint { offset, landing_pad: pad.map_or(0, offset_of), ..safepoint })
                }
            }
        }
        for (at, target) in displacements {
            bytes[at..][..4].copy_from_slice(&((target - at - 4) as u32).to_le_bytes());
        }
        bytes.resize(pool, arch::BREAKPOINT);
        bytes.extend(self.pool.iter().flat_map(|bits| bits.to_le_bytes()));
        for table in &self.tables {
            let start = bytes.len() as u32;
            bytes.extend(table.iter().flat_map(|&label| offset_of(label).wrapping_sub(start).to_le_bytes()));
        }
        tables.index_safepoints(end as u32);
    }
}
