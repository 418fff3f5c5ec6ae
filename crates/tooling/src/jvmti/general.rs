//! Functions for memory, threads and objects.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::Ordering;

use siphon_heap::Kind;
use siphon_jni::JObject;

use super::environment::Environment;
use super::status::{Error, Out, PHASE, Status, answer, during, phase, with_cx};

pub extern "C" fn current_phase(_: &Environment, phase: Out<u32>) -> Status {
    answer(phase, PHASE.load(Ordering::Acquire))
}

/// Memory for the agent to pass to `Deallocate`. It is null if there is to be none.
pub fn allocate_bytes(bytes: usize) -> Result<*mut c_void, Error> {
    if bytes == 0 {
        return Ok(std::ptr::null_mut());
    }
    // SAFETY: `malloc` has no preconditions.
    Some(unsafe { libc::malloc(bytes) }).filter(|memory| !memory.is_null()).ok_or(Error::OUT_OF_MEMORY)
}

pub extern "C" fn allocate(_: &Environment, bytes: i64, memory: Out<*mut c_void>) -> Status {
    let memory = memory.ok_or(Error::NULL_POINTER)?;
    memory.write(allocate_bytes(bytes.try_into().map_err(|_| Error::ILLEGAL_ARGUMENT)?)?);
    Ok(())
}

/// # Safety
/// The memory must have come from [`allocate_bytes`].
pub unsafe extern "C" fn deallocate(_: &Environment, memory: *mut c_void) -> Status {
    // SAFETY: the caller vouches for the memory.
    unsafe { libc::free(memory) };
    Ok(())
}

pub extern "C" fn current_thread(_: &Environment, thread: Out<JObject>) -> Status {
    with_cx(|cx| answer(thread, JObject::local(cx.root_nullable(cx.current_thread()))))
}

/// Lends what the calling platform thread stores for an environment. Another thread's is not available.
///
/// # Safety
/// `thread` must be a valid reference.
unsafe fn with_storage(environment: &Environment, thread: JObject, body: impl FnOnce(&mut usize) -> Status) -> Status {
    thread_local!(static STORAGE: RefCell<Vec<(*const Environment, usize)>> = RefCell::default());
    with_cx(|cx| {
        // SAFETY: the caller vouches for the reference.
        if unsafe { thread.get(cx) }.is_some_and(|thread| Some(thread) != cx.current_thread()) {
            return Err(Error::NOT_AVAILABLE);
        }
        STORAGE.with_borrow_mut(|all| {
            let index = all.iter().position(|(owner, _)| std::ptr::eq(*owner, environment)).unwrap_or_else(|| {
                all.push((environment, 0));
                all.len() - 1
            });
            body(&mut all[index].1)
        })
    })
}

/// # Safety
/// `thread` must be a valid reference.
pub unsafe extern "C" fn thread_local_storage(environment: &Environment, thread: JObject, value: Out<usize>) -> Status {
    // SAFETY: the caller vouches for the reference.
    unsafe { with_storage(environment, thread, |stored| answer(value, *stored)) }
}

/// # Safety
/// `thread` must be a valid reference.
pub unsafe extern "C" fn set_thread_local_storage(environment: &Environment, thread: JObject, value: usize) -> Status {
    let set = |stored: &mut usize| {
        *stored = value;
        Ok(())
    };
    // SAFETY: the caller vouches for the reference.
    unsafe { with_storage(environment, thread, set) }
}

/// # Safety
/// `object` must be a valid reference.
pub unsafe extern "C" fn object_size(_: &Environment, object: JObject, bytes: Out<i64>) -> Status {
    // SAFETY: the caller vouches for the reference.
    with_cx(|cx| answer(bytes, unsafe { object.get(cx) }.ok_or(Error::INVALID_OBJECT)?.size() as i64))
}

pub extern "C" fn force_collection(_: &Environment) -> Status {
    during(&[phase::LIVE])?;
    with_cx(|cx| {
        cx.collect(Kind::Full);
        Ok(())
    })
}
