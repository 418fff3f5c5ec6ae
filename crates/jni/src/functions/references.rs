//! Local, global and weak global references.

use std::cell::RefCell;

use jni_sys::{JNI_ERR, JNI_OK, jobjectRefType};
use siphon_heap::RootSlot;
use siphon_macros::jni_function;
use siphon_runtime::{Cx, Handle, HandleMark, Raw, Thrown, vm};

use crate::{Env, JObject, reference};

/// The most local references that one request may reserve, as in HotSpot.
const MAX_LOCAL_CAPACITY: i32 = 1 << 16;

thread_local! {
    /// Where each open local frame starts. A native method may return without popping, which leaves a stale mark; to
    /// pop that later frees fewer references than were asked for, never more.
    static LOCAL_FRAMES: RefCell<Vec<HandleMark>> = const { RefCell::new(Vec::new()) };
}

pub extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=MAX_LOCAL_CAPACITY).contains(&capacity) { JNI_OK } else { JNI_ERR }
}

pub extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    let status = ensure_local_capacity(env, capacity);
    if status == JNI_OK {
        env.thread().enter(|cx| {
            let mark = cx.handle_mark();
            // A thread that is being torn down has no list, and its references go when it detaches.
            _ = LOCAL_FRAMES.try_with(|frames| {
                let frames = &mut *frames.borrow_mut();
                frames.truncate(frames.partition_point(|&open| open < mark));
                frames.push(mark);
            });
            reference::open_frame(cx);
        });
    }
    status
}

pub unsafe extern "C" fn pop_local_frame(env: Env, result: JObject) -> JObject {
    // SAFETY: the caller gives up the frame's references, and the result cannot move before it has a new one.
    env.thread().enter(|cx| unsafe {
        let result = Raw::address_of(result.get(cx));
        let mark = LOCAL_FRAMES.try_with(|frames| frames.borrow_mut().pop()).ok().flatten();
        if let Some(mark) = mark.filter(|&mark| mark < cx.handle_mark()) {
            cx.release_handles(mark);
        }
        JObject::local(cx.root_nullable(Raw::from_address(result)))
    })
}

#[jni_function]
pub fn new_local<'s>(_: &Cx<'s>, object: Option<Handle<'s>>) -> Option<Handle<'s>> {
    object
}

pub unsafe extern "C" fn delete_local(env: Env, local: JObject) {
    if let Some(slot) = local.handle_slot() {
        // SAFETY: the slot is this thread's, and `open_frame` precedes every local reference.
        env.thread().enter(|cx| unsafe {
            slot.write(0);
            cx.release_cleared_handles();
        });
    }
}

fn new_in(cx: &mut Cx, object: Option<Handle>, new_slot: impl FnOnce() -> Option<RootSlot>) -> Result<JObject, Thrown> {
    let Some(object) = object else { return Ok(JObject::NULL) };
    let slot = new_slot().ok_or_else(|| cx.throw_out_of_memory("too many JNI global references"))?;
    slot.set(cx.get(object).address());
    Ok(JObject::global(slot))
}

#[jni_function]
pub fn new_global(cx: &mut Cx, object: Option<Handle>) -> Result<JObject, Thrown> {
    new_in(cx, object, || vm().heap.try_new_root())
}

#[jni_function]
pub fn new_weak_global(cx: &mut Cx, object: Option<Handle>) -> Result<JObject, Thrown> {
    new_in(cx, object, || vm().heap.try_new_weak_root())
}

#[jni_function]
pub fn delete_global(_: &Cx, global: JObject) {
    // SAFETY: the caller deletes a reference once.
    if let Some(slot) = unsafe { global.root_slot() } {
        vm().heap.free_root(slot);
    }
}

pub unsafe extern "C" fn kind(_: Env, reference: JObject) -> jobjectRefType {
    // SAFETY: the caller's reference has not been deleted.
    match unsafe { reference.root_slot() } {
        Some(slot) if slot.is_weak() => jobjectRefType::JNIWeakGlobalRefType,
        Some(_) => jobjectRefType::JNIGlobalRefType,
        None if reference == JObject::NULL => jobjectRefType::JNIInvalidRefType,
        None => jobjectRefType::JNILocalRefType,
    }
}
