//! Making and freeing local references, which lie on the thread's stack of handles.
//!
//! Deleting any but the newest leaves a hole. Once the stack is deep, holes are noted and filled again, each by the
//! frame that it belongs to, since a reference must end with its frame.

use std::cell::RefCell;
use std::collections::BTreeMap;

use siphon_runtime::{Cx, Handle, HandleMark, Raw};

use crate::{JObject, open_frame};

/// So many handles are not worth reusing.
const SHALLOW: usize = 1024;

/// A frame that `PushLocalFrame` has opened.
#[derive(Clone, Copy)]
struct LocalFrame {
    start: HandleMark,
    /// The anchor of the native method that opened it.
    owner: usize,
}

/// Tells the running native method from those that it has called or been called by.
fn anchor(cx: &Cx) -> usize {
    cx.thread().header().anchor.get()
}

// A thread that is being torn down has neither of these, and its references go when it detaches.
thread_local! {
    /// Oldest first. A native method may return without popping, which frees its references but leaves its entries.
    static FRAMES: RefCell<Vec<LocalFrame>> = const { RefCell::new(Vec::new()) };
    /// Each hole's index, and the anchor of the native method that left it. An entry is stale unless its slot is null.
    static HOLES: RefCell<BTreeMap<usize, usize>> = const { RefCell::new(BTreeMap::new()) };
}

/// A local reference of the current frame.
#[inline]
pub fn new_local(cx: &Cx, object: Option<Raw>) -> JObject {
    let Some(object) = object else { return JObject::NULL };
    let reused = if cx.thread().handles().len() > SHALLOW { fill_hole(cx, object) } else { None };
    JObject::local(Some(reused.unwrap_or_else(|| cx.root(object))))
}

#[cold]
fn fill_hole<'s>(cx: &Cx<'s>, object: Raw) -> Option<Handle<'s>> {
    let (handles, top) = (cx.thread().handles(), cx.handle_mark());
    let is_open = |frame: &LocalFrame| frame.owner == anchor(cx) && frame.start < top;
    let frame = FRAMES.try_with(|frames| frames.borrow().iter().copied().rfind(is_open)).ok()?;
    let take = |holes: &RefCell<BTreeMap<usize, usize>>| {
        let holes = &mut *holes.borrow_mut();
        loop {
            let newest = holes.last_entry()?;
            let Some(slot) = handles.get(*newest.key()).filter(|slot| slot.get() == 0) else {
                newest.remove();
                continue;
            };
            let is_own = *newest.get() == anchor(cx) && frame.is_none_or(|it| it.start.precedes(slot));
            return is_own.then(|| newest.remove()).map(|_| slot);
        }
    };
    let slot = HOLES.try_with(take).ok()??;
    slot.set(object.address());
    // SAFETY: the slot is a root, and lasts as long as the current frame.
    unsafe { Handle::from_slot(slot.as_ptr()) }
}

/// # Safety
/// The slot must be that of one of this thread's local references, which is not used again.
#[inline]
pub unsafe fn delete(cx: &mut Cx, slot: *mut usize) {
    // SAFETY: `open_frame` precedes every local reference.
    unsafe {
        slot.write(0);
        cx.release_cleared_handles();
    }
    let handles = cx.thread().handles();
    // A parameter's slot lies elsewhere.
    let index = slot.addr().wrapping_sub(handles.as_ptr().addr()) / size_of::<usize>();
    if (SHALLOW..handles.len()).contains(&index) {
        _ = HOLES.try_with(|holes| holes.borrow_mut().insert(index, anchor(cx)));
    }
}

fn forget_frames_from(mark: HandleMark) {
    _ = FRAMES.try_with(|frames| {
        let frames = &mut *frames.borrow_mut();
        frames.truncate(frames.partition_point(|frame| frame.start < mark));
    });
}

pub fn push_frame(cx: &Cx) {
    forget_frames_from(cx.handle_mark());
    _ = FRAMES.try_with(|frames| frames.borrow_mut().push(LocalFrame { start: cx.handle_mark(), owner: anchor(cx) }));
    open_frame(cx);
}

/// Ends the newest frame that the running native method has opened, if there is one.
///
/// # Safety
/// The frame's references must not be used again.
pub unsafe fn pop_frame(cx: &mut Cx) {
    let take_own = |frames: &RefCell<Vec<LocalFrame>>| {
        let frames = &mut *frames.borrow_mut();
        let index = frames.iter().rposition(|frame| frame.owner == anchor(cx))?;
        frames.drain(index..).next().map(|frame| frame.start)
    };
    let mark = FRAMES.try_with(take_own).ok().flatten();
    if let Some(mark) = mark.filter(|&mark| mark < cx.handle_mark()) {
        // SAFETY: the caller gives them up.
        unsafe { cx.release_handles(mark) };
    }
}

/// Gives C that is no native method, such as an agent's callback, a frame of its own.
pub fn in_local_frame<R>(cx: &mut Cx, body: impl FnOnce(&mut Cx) -> R) -> R {
    let result = cx.scope(|cx| {
        push_frame(cx);
        body(cx)
    });
    forget_frames_from(cx.handle_mark());
    result
}
