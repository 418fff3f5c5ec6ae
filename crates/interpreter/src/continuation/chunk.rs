//! Frames away from any stack. A `StackChunk` holds a `long[]` of their words and an `Object[]` of the references
//! among those, so the collector needs no special case.
//!
//! ```text
//! words        the stack, lowest first | its old address | map of references | map of links | each lock entry's tag
//! references   those of the frames, in the order of their words | each lock entry's object | what the frames keep
//! ```
//!
//! A map has a bit for each word of the stack, so a thaw reads no tables. The link of the continuation's oldest frame is
//! zero. What the frames keep saves their classes from being unloaded, and their code from being freed.
//!
//! A continuation's `tail` has its youngest frames and all its locks. Each `parent` has the frames just above.

use std::cell::Cell;
use std::iter::successors;

use siphon_classfile::Bci;
use siphon_layout::frame::{Anchor, SLOT_BYTES};
use siphon_layout::object::decompress;
use siphon_layout::thread::RECURSIVE;
use siphon_method_area::Method;
use siphon_runtime::jdk::CONTINUATION;
use siphon_runtime::stack::{Activation, FrameValues, Frames, Gap, return_barrier};
use siphon_runtime::{KnownClass, KnownField, Raw, Reference, Thread};

use super::continuation_of;
use crate::registers::Registers;

pub static STACK_CHUNK: KnownClass = KnownClass::new("jdk/internal/vm/StackChunk");
pub static TAIL: KnownField<Reference> = KnownField::new(&CONTINUATION, "tail");
pub static PARENT: KnownField<Reference> = KnownField::new(&STACK_CHUNK, "parent");
pub static WORDS: KnownField<Reference> = KnownField::new(&STACK_CHUNK, "vmwords");
pub static REFERENCES: KnownField<Reference> = KnownField::new(&STACK_CHUNK, "vmreferences");
/// How the youngest frame goes on: with this handler in a tail, and from this return address in a parent.
pub static RESUME: KnownField<i64> = KnownField::new(&STACK_CHUNK, "vmresume");
pub static LOCKS: KnownField<i32> = KnownField::new(&STACK_CHUNK, "vmlocks");
/// The number of stack words, and the index of the youngest frame's link. The library calls a chunk empty when the
/// two are equal. Early updates of JDK 21 have no `bottom`.
pub static LENGTH: KnownField<i32> = KnownField::new(&STACK_CHUNK, "bottom|size");
pub static YOUNGEST: KnownField<i32> = KnownField::new(&STACK_CHUNK, "sp");
/// The number of stack words in the chunk and all its parents.
pub static DEPTH: KnownField<i32> = KnownField::new(&STACK_CHUNK, "vmdepth");

/// The oldest chunk ends at a multiple of this, since compiled frames need their alignment kept.
pub const STACK_ALIGNMENT: usize = 16;

pub const WORD_BITS: usize = usize::BITS as usize;

/// The size of a map of so many words.
#[inline]
pub fn map_words(length: usize) -> usize {
    length.div_ceil(WORD_BITS)
}

/// Visits the index of each bit that is set.
#[inline(always)]
fn for_each_bit(map: &[i64], mut visit: impl FnMut(usize)) {
    for (first, mut bits) in (0..).step_by(WORD_BITS).zip(map.iter().copied()) {
        while bits != 0 {
            visit(first + bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
        }
    }
}

/// The compressed elements of a chunk's `Object[]`. Whoever stores an object there must mark the cards.
#[inline]
pub fn references_of(chunk: Raw<'_>) -> &[Cell<u32>] {
    let array = chunk.reference(&REFERENCES).expect("a freeze makes the array");
    // SAFETY: those are its elements, and only the thread that runs or examines the continuation touches them.
    unsafe { std::slice::from_raw_parts(array.data().cast(), array.length()) }
}

/// A chunk that holds frames.
#[derive(Clone, Copy)]
pub struct Chunk<'a>(Raw<'a>);

impl<'a> Chunk<'a> {
    /// The tail of a continuation that has yielded.
    pub fn of(continuation: Raw<'a>) -> Option<Chunk<'a>> {
        continuation.reference(&TAIL).map(Chunk).filter(|chunk| chunk.length() > 0)
    }

    fn parent(self) -> Option<Chunk<'a>> {
        self.0.reference(&PARENT).map(Chunk)
    }

    fn length(self) -> usize {
        self.0.get(&LENGTH) as usize
    }

    #[inline(always)]
    fn words(self) -> &'a [i64] {
        self.0.reference(&WORDS).expect("a freeze makes the array").elements()
    }

    /// The maps of the references and of the links, and the words that follow them.
    #[inline(always)]
    fn maps(self) -> [&'a [i64]; 3] {
        let (size, maps) = (map_words(self.length()), &self.words()[self.length() + 1..]);
        [&maps[..size], &maps[size..2 * size], &maps[2 * size..]]
    }

    /// The entries of the lock stack, oldest first, given that `first` references come before their objects.
    #[inline(always)]
    fn locks(self, first: usize) -> impl Iterator<Item = usize> {
        let tags = &self.maps()[2][..self.0.get(&LOCKS) as usize];
        let objects = references_of(self.0)[first..].iter().map(|object| decompress(object.get()));
        objects.zip(tags).map(|(object, &tag)| object | tag as usize & RECURSIVE)
    }

    /// Where the lowest word goes on a stack that is free below `high`.
    pub fn place_below(self, high: usize) -> usize {
        high / STACK_ALIGNMENT * STACK_ALIGNMENT - self.0.get(&DEPTH) as usize * SLOT_BYTES
    }

    /// Copies the frames to `stack` and links them there, the continuation's oldest to `entry`. Returns how many frames
    /// and references there are.
    #[inline(always)]
    fn unpack(self, stack: &mut [usize], entry: usize) -> (usize, usize) {
        let (words, [reference_map, link_map, _]) = (self.words(), self.maps());
        stack.iter_mut().zip(words).for_each(|(slot, &word)| *slot = word as usize);
        let shift = stack.as_ptr().expose_provenance().wrapping_sub(words[stack.len()] as usize);
        let (objects, mut frames, mut references) = (references_of(self.0), 0, 0);
        for_each_bit(link_map, |index| {
            stack[index] = if words[index] == 0 { entry } else { shift.wrapping_add(words[index] as usize) };
            frames += 1;
        });
        for_each_bit(reference_map, |index| {
            stack[index] = decompress(objects[references].get());
            references += 1;
        });
        (frames, references)
    }

    /// Puts the frames at `low`. Returns how many references they have, and the gap that is left for the parents.
    ///
    /// # Safety
    /// From `low` up to the frame `entry` there must be just the free stack that [`Chunk::place_below`] asks for.
    #[inline(always)]
    unsafe fn place(self, low: usize, entry: usize) -> (usize, Option<Gap>) {
        // SAFETY: the range is free stack.
        let stack = unsafe { std::slice::from_raw_parts_mut(low as *mut usize, self.length()) };
        let (_, references) = self.unpack(stack, entry);
        let gap = self.parent().map(|_| {
            stack[self.length() - 1] = return_barrier();
            Gap { low: stack.as_ptr_range().end.addr(), entry, thaw: thaw_parent }
        });
        (references, gap)
    }

    /// Moves a tail's frames and locks onto the thread's stack. Returns the youngest, and the handler it goes on with.
    ///
    /// # Safety
    /// `entry` must be the youngest frame, and `low` its result of [`Chunk::place_below`], above the stack pointer.
    #[inline(always)]
    pub unsafe fn thaw(self, thread: &'static Thread, low: usize, entry: usize) -> (Registers, usize) {
        // SAFETY: the caller vouches for the place, and the thread is current.
        unsafe {
            let (first_lock, gap) = self.place(low, entry);
            if gap.is_some() {
                thread.close_gap();
                thread.gap.set(gap);
            }
            let locks_end = first_lock + self.0.get(&LOCKS) as usize;
            if locks_end > first_lock {
                self.locks(first_lock).for_each(|entry| thread.push_lock(entry));
            }
            // The next freeze uses the arrays again, and meanwhile they must keep nothing alive.
            let (used, kept) = references_of(self.0).split_at(locks_end);
            used.iter().for_each(|object| object.set(0));
            _ = kept.iter().all(|object| object.take() != 0);
            let youngest = low + self.0.get(&YOUNGEST) as usize * SLOT_BYTES;
            self.0.set(&LENGTH, 0);
            self.0.set(&YOUNGEST, 0);
            (Registers::restore(thread, youngest), self.0.get(&RESUME) as usize)
        }
    }
}

/// Moves the youngest chunk that is still frozen into its gap.
///
/// # Safety
/// The gap's thread must be stopped, or be the caller.
unsafe fn thaw_parent(Gap { low, entry, .. }: Gap) -> Option<Gap> {
    // SAFETY: the frame is live, and the gap is the free stack that was kept for the chunk.
    unsafe {
        let tail = continuation_of(entry).reference(&TAIL).expect("a continuation with a gap has yielded");
        let chunk = Chunk(tail).parent().expect("a gap stands for a parent");
        tail.set_reference(&PARENT, chunk.0.reference(&PARENT));
        (low as *mut usize).sub(1).write(chunk.0.get(&RESUME) as usize);
        chunk.place(low, entry).1
    }
}

/// The methods and bytecode indices of a continuation that has yielded, youngest first. It must stay unmounted.
pub fn suspended_activations(continuation: Raw<'_>) -> Vec<(&'static Method, Bci)> {
    read_activations(continuation, |activation| (activation.method, activation.bci))
}

/// Likewise, what their slots hold.
pub fn suspended_values(continuation: Raw<'_>) -> Vec<FrameValues> {
    read_activations(continuation, |activation| activation.values())
}

fn read_activations<T>(continuation: Raw<'_>, read: impl Fn(Activation) -> T) -> Vec<T> {
    let Some(tail) = Chunk::of(continuation) else { return Vec::new() };
    let mut stack = vec![0; tail.0.get(&DEPTH) as usize];
    let (mut start, mut count) = (0, 0);
    for chunk in successors(Some(tail), |chunk| chunk.parent()) {
        if start > 0 {
            stack[start - 1] = chunk.0.get(&RESUME) as usize;
        }
        count += chunk.unpack(&mut stack[start..][..chunk.length()], 0).0;
        start += chunk.length();
    }
    let youngest = stack.as_ptr().expose_provenance() + tail.0.get(&YOUNGEST) as usize * SLOT_BYTES;
    // SAFETY: the copy holds that many linked frames, which are only read.
    let frames = unsafe { Frames::from_anchor(Anchor::Interpreted(youngest)) };
    frames.take(count).flat_map(Activation::all_in).map(read).collect()
}

/// The lock stack of a continuation that has yielded, oldest first.
pub fn suspended_locks(continuation: Raw<'_>) -> Vec<usize> {
    let references = |tail: Chunk| tail.maps()[0].iter().map(|bits| bits.count_ones() as usize).sum();
    Chunk::of(continuation).map_or(Vec::new(), |tail| tail.locks(references(tail)).collect())
}
