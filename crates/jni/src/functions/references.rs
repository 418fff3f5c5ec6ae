//! Local, global and weak global references.

use jni_sys::{JNI_ERR, JNI_OK, jobjectRefType};
use siphon_heap::RootSlot;
use siphon_macros::jni_function;
use siphon_runtime::{Cx, Handle, Raw, Thrown, vm};

use crate::{Env, JObject, locals};

/// The most local references that one request may reserve, as in HotSpot.
const MAX_LOCAL_CAPACITY: i32 = 1 << 16;

pub extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=MAX_LOCAL_CAPACITY).contains(&capacity) { JNI_OK } else { JNI_ERR }
}

pub extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    let status = ensure_local_capacity(env, capacity);
    if status == JNI_OK {
        env.thread().enter(|cx| locals::push_frame(cx));
    }
    status
}

pub unsafe extern "C" fn pop_local_frame(env: Env, result: JObject) -> JObject {
    // SAFETY: the caller gives up the frame's references, and the result cannot move before it has a new one.
    env.thread().enter(|cx| unsafe {
        let result = Raw::address_of(result.get(cx));
        locals::pop_frame(cx);
        locals::new_local(cx, Raw::from_address(result))
    })
}

#[jni_function]
pub fn new_local<'s>(_: &Cx<'s>, object: Option<Handle<'s>>) -> Option<Handle<'s>> {
    object
}

pub unsafe extern "C" fn delete_local(env: Env, local: JObject) {
    if let Some(slot) = local.handle_slot() {
        // SAFETY: the reference is this thread's, and the caller gives it up.
        env.thread().enter(|cx| unsafe { locals::delete(cx, slot) });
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
    new_in(cx, object, || vm().heap.try_new_external_root())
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
