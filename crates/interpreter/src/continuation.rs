//! Continuations, on which the library builds virtual threads.
//!
//! A continuation's frames are those below the native frame of its `enterSpecial`. `doYield` *freezes* them, its own
//! included, into a `StackChunk`: a `long[]` of the stack's words and an `Object[]` of the references among them, so
//! the collector needs no special case. A later `enterSpecial` *thaws* them onto its own thread's stack.

use siphon_classfile::{BasicType, Bci};
use siphon_layout::frame::{Anchor, HEADER_BYTES, SLOT_BYTES};
use siphon_method_area::Method;
use siphon_runtime::jdk::{CONTINUATION, OBJECT, THREAD};
use siphon_runtime::stack::{Activation, Frame, Frames};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Raw, Reference, Thrown};

use crate::arch;
use crate::entry::{StackOverflow, enter_native};
use crate::registers::{Registers, address_of, steps};
use crate::steps::invoke::take_result;

/// The frame of `enterSpecial` keeps the depth of the lock stack, then the two arguments of `enter`.
pub const ENTRY_OPERANDS: usize = 3;

static STACK_CHUNK: KnownClass = KnownClass::new("jdk/internal/vm/StackChunk");
static ENTER: KnownMethod = KnownMethod::named(&CONTINUATION, "enter");
static CURRENT: KnownField<Reference> = KnownField::new(&THREAD, "cont");
static TAIL: KnownField<Reference> = KnownField::new(&CONTINUATION, "tail");
static PINS: KnownField<i32> = KnownField::new(&CONTINUATION, "vmpins");
static WORDS: KnownField<Reference> = KnownField::new(&STACK_CHUNK, "vmwords");
static REFERENCES: KnownField<Reference> = KnownField::new(&STACK_CHUNK, "vmreferences");
/// How many words are in use. The library takes a chunk for empty when this is zero.
static BOTTOM: KnownField<i32> = KnownField::new(&STACK_CHUNK, "bottom");
/// The remainder of the lowest word's address by the stack's alignment, which compiled frames need kept.
static MISALIGNMENT: KnownField<i32> = KnownField::new(&STACK_CHUNK, "size");

const STACK_ALIGNMENT: usize = 16;

/// Why a continuation cannot yield, as `Continuation.pinnedReason` numbers it.
#[derive(Clone, Copy)]
enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// The entry of a native method that is one of these.
pub fn entry_of(method: &Method) -> Option<usize> {
    match method.name().0 {
        _ if CONTINUATION.if_loaded() != Some(method.class()) => None,
        b"enterSpecial" => Some(address_of::<Native<EnterSpecial>>()),
        b"doYield" => Some(address_of::<Native<Yield>>()),
        b"isPinned0" => Some(address_of::<Native<IsPinned>>()),
        _ => None,
    }
}

/// The frames of the innermost continuation.
fn own_frames(frames: Frames<'_>) -> impl Iterator<Item = Frame> {
    frames.take_while(|frame| !frame.enters_continuation())
}

/// The innermost continuation and the frame pointer of its `enterSpecial`, unless it is pinned.
fn find_entry<'s>(cx: &Cx<'s>) -> Result<(Handle<'s>, usize), Pinned> {
    let continuation = cx.carrier_thread().and_then(|thread| thread.reference(&CURRENT)).ok_or(Pinned::Native)?;
    if continuation.get(&PINS) > 0 {
        return Err(Pinned::CriticalSection);
    }
    let boundary = cx.frames().find(|frame| frame.enters_continuation() || matches!(frame, Frame::Entry { .. }));
    let entry = boundary.filter(|frame| frame.enters_continuation()).ok_or(Pinned::Native)?.fp();
    // SAFETY: `EnterSpecial` left this in its first operand.
    let locks_at_entry = unsafe { ((entry - HEADER_BYTES - SLOT_BYTES) as *const usize).read() };
    if cx.thread().lock_stack().len() > locks_at_entry {
        Err(Pinned::Monitor)
    } else {
        Ok((cx.root(continuation), entry))
    }
}

/// The array in `field` if it has room for `length` elements, or else a new one.
fn reuse_or_make<'s>(
    cx: &mut Cx<'s>,
    chunk: Handle<'_>,
    field: &KnownField<Reference>,
    length: usize,
    make: impl FnOnce(&mut Cx<'s>) -> Result<Handle<'s>, Thrown>,
) -> Result<Handle<'s>, Thrown> {
    if let Some(array) = cx.get(chunk).reference(field).filter(|array| array.length() >= length) {
        return Ok(cx.root(array));
    }
    make(cx).inspect(|&array| cx.get(chunk).set_reference(field, Some(cx.get(array))))
}

/// Copies the frames between `low` and the entry's operand into the continuation's chunk.
fn freeze(cx: &mut Cx, continuation: Handle<'_>, low: usize, entry: usize) -> Result<(), Thrown> {
    let length = (entry - HEADER_BYTES - SLOT_BYTES - low) / SLOT_BYTES;
    let mut slots = Vec::new();
    own_frames(cx.frames()).for_each(|frame| frame.visit_references(&mut |slot| slots.push(slot)));
    let chunk = match cx.root_nullable(cx.get(continuation).reference(&TAIL)) {
        Some(chunk) => chunk,
        None => STACK_CHUNK.load(cx).and_then(|class| cx.new_instance(class))?,
    };
    let words = reuse_or_make(cx, chunk, &WORDS, length, |cx| cx.new_primitive_array(BasicType::Long, length))?;
    let references =
        reuse_or_make(cx, chunk, &REFERENCES, slots.len(), |cx| cx.new_array_of(OBJECT.get(), slots.len()))?;

    let (chunk, words, references) = (cx.get(chunk), cx.get(words), cx.get(references));
    // SAFETY: the range is this thread's stack, and the slots in it hold current references.
    unsafe {
        words.set_elements(0, std::slice::from_raw_parts(low as *const i64, length));
        (0..).zip(slots).for_each(|(index, slot)| references.set_element(index, Raw::from_address(slot.read())));
    }
    // Each link becomes the distance to the caller, and the oldest becomes zero.
    for frame in own_frames(cx.frames()) {
        let index = (frame.fp() - low) / SLOT_BYTES;
        let caller = words.elements::<i64>()[index] as usize;
        words.set_elements(index, &[if caller == entry { 0 } else { (caller - frame.fp()) as i64 }]);
    }
    chunk.set(&BOTTOM, length as i32);
    chunk.set(&MISALIGNMENT, (low % STACK_ALIGNMENT) as i32);
    cx.get(continuation).set_reference(&TAIL, Some(chunk));
    Ok(())
}

/// Copies a chunk's words to `stack` and links its frames there, the oldest to `entry`. Returns how many there are.
fn unpack(chunk: Raw<'_>, stack: &mut [usize], entry: usize) -> usize {
    let words = chunk.reference(&WORDS).expect("freezing sets it").elements::<i64>();
    stack.iter_mut().zip(words).for_each(|(slot, &word)| *slot = word as usize);
    let (low, mut link, mut frames) = (stack.as_ptr().expose_provenance(), HEADER_BYTES / SLOT_BYTES, 1);
    while stack[link] != 0 {
        let caller = link + stack[link] / SLOT_BYTES;
        stack[link] = low + caller * SLOT_BYTES;
        (link, frames) = (caller, frames + 1);
    }
    stack[link] = entry;
    frames
}

/// The methods and bytecode indices of a continuation that has yielded, youngest first. It must stay unmounted.
pub fn suspended_activations(continuation: Raw<'_>) -> Vec<(&'static Method, Bci)> {
    let Some(chunk) = continuation.reference(&TAIL).filter(|chunk| chunk.get(&BOTTOM) > 0) else { return Vec::new() };
    let mut stack = vec![0; chunk.get(&BOTTOM) as usize];
    let count = unpack(chunk, &mut stack, 0);
    // SAFETY: the copy holds that many linked frames, and only their methods and positions are read.
    let frames = unsafe { Frames::from_anchor(Anchor::Interpreted(stack.as_ptr().expose_provenance() + HEADER_BYTES)) };
    frames.take(count).flat_map(Activation::all_in).map(|activation| (activation.method, activation.bci)).collect()
}

/// The frozen frames of the continuation that the frame of `enterSpecial` was given.
fn chunk_of(r: Registers) -> Raw<'static> {
    // SAFETY: local 0 is the continuation, and no safepoint comes before the thaw is done.
    let continuation = unsafe { Raw::from_address(r.local(Registers::first_local(r.method())) as usize) };
    continuation
        .and_then(|continuation| continuation.reference(&TAIL))
        .expect("a continuation that goes on has yielded")
}

steps! {
    step Native<Body: crate::registers::Step>(r) { enter_native::<Body>(r) }

    /// `enterSpecial(continuation, isContinue, isVirtualThread)`.
    step EnterSpecial(r) {
        let enter = r.runtime(|cx| ENTER.load(cx));
        let first = Registers::first_local(r.method());
        r.push(1, r.thread.lock_stack().len() as u64);
        r.save(0);
        if r.local(first - SLOT_BYTES) as u32 == 0 {
            r.push(1, r.local(first));
            r.push(1, 0);
            r.enter(enter)
        }
        let chunk = chunk_of(r);
        let unpadded = r.sp.addr() - chunk.get(&BOTTOM) as usize * SLOT_BYTES;
        let low = unpadded - (unpadded - chunk.get(&MISALIGNMENT) as usize) % STACK_ALIGNMENT;
        let floor = arch::floor_below(low).min(r.floor);
        if floor < r.thread.java_stack_limit() {
            r.go::<StackOverflow>()
        }
        Registers { floor, ..r }.go_with::<Thaw>(low as u64)
    }

    /// The operand is where the lowest word goes.
    step Thaw(r) {
        let (chunk, low) = (chunk_of(r), r.operand as usize);
        let references = chunk.reference(&REFERENCES).expect("freezing sets it");
        let youngest = low + HEADER_BYTES;
        // SAFETY: the range lies between the stack pointer and the entry's frame. Once relinked, the words are frames.
        unsafe {
            unpack(chunk, std::slice::from_raw_parts_mut(low as *mut usize, chunk.get(&BOTTOM) as usize), r.fp);
            r.thread.header().anchor.set(Anchor::Interpreted(youngest).to_word());
            let mut indices = 0..;
            for frame in own_frames(Frames::of(r.thread)) {
                frame.visit_references(&mut |slot| {
                    let index = indices.next().unwrap_or_default();
                    slot.write(Raw::address_of(references.element(index)));
                    references.set_element(index, None);
                });
            }
            chunk.set(&BOTTOM, 0);
            take_result(Registers::restore(r.thread, youngest).caller(), 0)
        }
    }

    /// `doYield()`, which returns zero when it is continued, or at once with the reason that it is pinned.
    step Yield(r) {
        let frozen = r.runtime(|cx| match find_entry(cx) {
            Ok((continuation, entry)) => freeze(cx, continuation, r.sp.addr(), entry).map(|()| Ok(entry)),
            Err(pinned) => Ok(Err(pinned)),
        });
        match frozen {
            // SAFETY: the frame of `enterSpecial` saved its state, and what lies below it is no longer needed.
            Ok(entry) => take_result(unsafe { Registers::restore(r.thread, entry) }, 0),
            Err(pinned) => take_result(r.caller(), pinned as u64),
        }
    }

    step IsPinned(r) {
        let reason = r.runtime(|cx| {
            let is_inside = cx.carrier_thread().is_some_and(|thread| thread.reference(&CURRENT).is_some());
            Ok(find_entry(cx).err().filter(|_| is_inside).map_or(0, |pinned| pinned as u64))
        });
        take_result(r.caller(), reason)
    }
}
