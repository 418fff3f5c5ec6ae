//! Frames away from any stack. A `StackChunk` holds a `long[]` of their words and an `Object[]` of the references
//! among those, so the collector needs no special case.
//!
//! ```text
//! words        the stack, lowest address first, each link as the distance to the caller | each lock entry's tag
//! references   the frames' references, in the walker's order                            | each lock entry's object
//! ```
//!
//! After those references come the frames' classes that could otherwise be unloaded.

use std::sync::atomic::Ordering;

use siphon_classfile::{BasicType, Bci};
use siphon_layout::frame::{Anchor, SLOT_BYTES};
use siphon_layout::thread::RECURSIVE;
use siphon_method_area::{Class, Method};
use siphon_runtime::jdk::{CONTINUATION, OBJECT};
use siphon_runtime::stack::{Activation, Frame, Frames};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Raw, Reference, Thread, Thrown, vm};

use super::Mounted;
use crate::registers::Registers;

static STACK_CHUNK: KnownClass = KnownClass::new("jdk/internal/vm/StackChunk");
static TAIL: KnownField<Reference> = KnownField::new(&CONTINUATION, "tail");
static WORDS: KnownField<Reference> = KnownField::new(&STACK_CHUNK, "vmwords");
static REFERENCES: KnownField<Reference> = KnownField::new(&STACK_CHUNK, "vmreferences");
/// The handler with which the youngest frame goes on.
static RESUME: KnownField<i64> = KnownField::new(&STACK_CHUNK, "vmresume");
static LOCKS: KnownField<i32> = KnownField::new(&STACK_CHUNK, "vmlocks");
/// The number of stack words, and the index of the youngest frame's link. The library calls a chunk empty when the
/// two are equal.
static LENGTH: KnownField<i32> = KnownField::new(&STACK_CHUNK, "bottom");
static YOUNGEST: KnownField<i32> = KnownField::new(&STACK_CHUNK, "sp");
/// The remainder of the lowest word's address by the stack's alignment, which compiled frames need kept.
static MISALIGNMENT: KnownField<i32> = KnownField::new(&STACK_CHUNK, "size");

const STACK_ALIGNMENT: usize = 16;

/// The frames of the innermost continuation.
fn own_frames(frames: Frames<'_>) -> impl Iterator<Item = Frame> {
    frames.take_while(|frame| !frame.enters_continuation())
}

/// Makes sure that the array in `field` has `length` elements.
fn make_room<'s>(
    cx: &mut Cx<'s>,
    chunk: Handle<'_>,
    field: &KnownField<Reference>,
    length: usize,
    make: impl FnOnce(&mut Cx<'s>, usize) -> Result<Handle<'s>, Thrown>,
) -> Result<(), Thrown> {
    if cx.get(chunk).reference(field).is_none_or(|array| array.length() < length) {
        let array = make(cx, length)?;
        cx.get(chunk).set_reference(field, Some(cx.get(array)));
    }
    Ok(())
}

/// A freeze that has its memory, and so can neither fail nor reach a safepoint.
pub struct Freeze<'s> {
    mounted: Mounted<'s>,
    chunk: Handle<'s>,
    low: usize,
    references: Vec<*mut usize>,
    classes: Vec<&'static Class>,
}

impl<'s> Freeze<'s> {
    /// Readies the frames from the youngest, whose operand stack ends at `low`.
    pub fn prepare(cx: &mut Cx<'s>, mounted: Mounted<'s>, low: usize) -> Result<Freeze<'s>, Thrown> {
        let (mut references, mut classes) = (Vec::with_capacity(64), Vec::new());
        let (mut has_compiled, mut has_interpreted) = (false, false);
        for frame in own_frames(cx.frames()) {
            has_compiled |= matches!(frame, Frame::Compiled(_));
            has_interpreted |= matches!(frame, Frame::Interpreted(frame) if !frame.method().is_native());
            frame.visit_references(&mut |slot| references.push(slot));
            frame.visit_classes(&mut |class| classes.extend(Some(class).filter(|class| !class.arena().is_permanent())));
        }
        if has_compiled && has_interpreted {
            vm().counters.mixed_yields.fetch_add(1, Ordering::Relaxed);
        }
        let chunk = match cx.root_nullable(cx.get(mounted.continuation).reference(&TAIL)) {
            Some(chunk) => chunk,
            None => STACK_CHUNK.load(cx).and_then(|class| cx.new_instance(class))?,
        };
        let words = (mounted.high() - low) / SLOT_BYTES + mounted.locks;
        make_room(cx, chunk, &WORDS, words, |cx, length| cx.new_primitive_array(BasicType::Long, length))?;
        let count = references.len() + mounted.locks + classes.len();
        make_room(cx, chunk, &REFERENCES, count, |cx, length| cx.new_array_of(OBJECT.get(), length))?;
        Ok(Freeze { mounted, chunk, low, references, classes })
    }

    /// Moves the frames and their locks into the chunk, and returns the frame of `enterSpecial`.
    pub fn commit(self, cx: &Cx, resume: usize) -> usize {
        let Freeze { mounted, chunk, low, references: slots, classes } = self;
        let (chunk, length) = (cx.get(chunk), (mounted.high() - low) / SLOT_BYTES);
        let (words, references) = Chunk(chunk).arrays();
        // SAFETY: the range is this thread's stack, and the slots in it and the lock entries hold current references.
        unsafe {
            words.set_elements(0, std::slice::from_raw_parts(low as *const i64, length));
            (0..).zip(&slots).for_each(|(index, slot)| references.set_element(index, Raw::from_address(slot.read())));
            for index in (0..mounted.locks).rev() {
                let entry = cx.thread().pop_lock().unwrap_or_default();
                words.set_elements(length + index, &[(entry & RECURSIVE) as i64]);
                references.set_element(slots.len() + index, Raw::from_address(entry & !RECURSIVE));
            }
        }
        for (index, class) in (slots.len() + mounted.locks..).zip(classes) {
            references.set_element(index, Some(cx.raw_mirror(class)));
        }
        for (count, frame) in own_frames(cx.frames()).enumerate() {
            let index = (frame.fp() - low) / SLOT_BYTES;
            let caller = words.elements::<i64>()[index] as usize;
            words.set_elements(index, &[if caller == mounted.entry { 0 } else { (caller - frame.fp()) as i64 }]);
            if count == 0 {
                chunk.set(&YOUNGEST, index as i32);
            }
        }
        chunk.set(&LENGTH, length as i32);
        chunk.set(&MISALIGNMENT, (low % STACK_ALIGNMENT) as i32);
        chunk.set(&LOCKS, mounted.locks as i32);
        chunk.set(&RESUME, resume as i64);
        cx.get(mounted.continuation).set_reference(&TAIL, Some(chunk));
        mounted.entry
    }
}

/// A chunk that holds frames.
#[derive(Clone, Copy)]
pub struct Chunk<'a>(Raw<'a>);

impl<'a> Chunk<'a> {
    pub fn of(continuation: Raw<'a>) -> Option<Chunk<'a>> {
        continuation.reference(&TAIL).map(Chunk).filter(|chunk| chunk.length() > 0)
    }

    fn length(self) -> usize {
        self.0.get(&LENGTH) as usize
    }

    fn arrays(self) -> (Raw<'a>, Raw<'a>) {
        self.0.reference(&WORDS).zip(self.0.reference(&REFERENCES)).expect("a freeze makes both arrays")
    }

    /// Where the lowest word goes on a stack that is free below `high`.
    pub fn place_below(self, high: usize) -> usize {
        let unpadded = high - self.length() * SLOT_BYTES;
        unpadded - (unpadded - self.0.get(&MISALIGNMENT) as usize) % STACK_ALIGNMENT
    }

    /// Copies the words to `stack` and links the frames there, the oldest to `entry`. Returns the youngest frame and
    /// how many there are.
    fn unpack(self, stack: &mut [usize], entry: usize) -> (usize, usize) {
        stack.iter_mut().zip(self.arrays().0.elements::<i64>()).for_each(|(slot, &word)| *slot = word as usize);
        let (low, youngest) = (stack.as_ptr().expose_provenance(), self.0.get(&YOUNGEST) as usize);
        let (mut link, mut frames) = (youngest, 1);
        while stack[link] != 0 {
            let caller = link + stack[link] / SLOT_BYTES;
            stack[link] = low + caller * SLOT_BYTES;
            (link, frames) = (caller, frames + 1);
        }
        stack[link] = entry;
        (low + youngest * SLOT_BYTES, frames)
    }

    /// Moves the frames and their locks onto the thread's stack. Returns the youngest, and the handler it goes on with.
    ///
    /// # Safety
    /// `entry` must be the youngest frame, and `low` its result of [`Chunk::place_below`], above the stack pointer.
    pub unsafe fn thaw(self, thread: &'static Thread, low: usize, entry: usize) -> (Registers, usize) {
        let (words, references) = self.arrays();
        let mut indices = 0..references.length();
        let mut take_reference = || {
            let Some(index) = indices.next() else { return 0 };
            let address = Raw::address_of(references.element(index));
            references.set_element(index, None);
            address
        };
        // SAFETY: the range is free stack. Once relinked, its words are frames.
        unsafe {
            let (youngest, count) =
                self.unpack(std::slice::from_raw_parts_mut(low as *mut usize, self.length()), entry);
            for frame in Frames::from_anchor(Anchor::Interpreted(youngest)).take(count) {
                frame.visit_references(&mut |slot| slot.write(take_reference()));
            }
            for &tag in &words.elements::<i64>()[self.length()..][..self.0.get(&LOCKS) as usize] {
                thread.push_lock(take_reference() | tag as usize);
            }
            while take_reference() != 0 {}
            [&LENGTH, &YOUNGEST].into_iter().for_each(|field| self.0.set(field, 0));
            (Registers::restore(thread, youngest), self.0.get(&RESUME) as usize)
        }
    }
}

/// The methods and bytecode indices of a continuation that has yielded, youngest first. It must stay unmounted.
pub fn suspended_activations(continuation: Raw<'_>) -> Vec<(&'static Method, Bci)> {
    let Some(chunk) = Chunk::of(continuation) else { return Vec::new() };
    let mut stack = vec![0; chunk.length()];
    let (youngest, count) = chunk.unpack(&mut stack, 0);
    // SAFETY: the copy holds that many linked frames, and only their methods and positions are read.
    let frames = unsafe { Frames::from_anchor(Anchor::Interpreted(youngest)) };
    frames.take(count).flat_map(Activation::all_in).map(|activation| (activation.method, activation.bci)).collect()
}
