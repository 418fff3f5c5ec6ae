//! How a function checks its circumstances and answers.

use std::mem::MaybeUninit;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use siphon_runtime::{Cx, Thread};

/// C sees a `jvmtiError`, in which zero is success.
pub type Status = Result<(), Error>;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Error(NonZeroU32);

macro_rules! errors {
    ($($name:ident = $code:literal,)*) => {
        impl Error {
            $(pub const $name: Error = Error(NonZeroU32::new($code).unwrap());)*
        }
    };
}

errors! {
    INVALID_OBJECT = 20,
    INVALID_CLASS = 21,
    UNMODIFIABLE_CLASS = 79,
    NOT_AVAILABLE = 98,
    MUST_POSSESS_CAPABILITY = 99,
    NULL_POINTER = 100,
    INVALID_EVENT_TYPE = 102,
    ILLEGAL_ARGUMENT = 103,
    CLASS_LOADER_UNSUPPORTED = 106,
    OUT_OF_MEMORY = 110,
    WRONG_PHASE = 112,
    INTERNAL = 113,
    UNATTACHED_THREAD = 115,
}

/// Where a function puts a result.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

pub fn answer<T>(out: Out<'_, T>, value: T) -> Status {
    out.ok_or(Error::NULL_POINTER)?.write(value);
    Ok(())
}

/// The values of `jvmtiPhase`.
pub mod phase {
    pub const ON_LOAD: u32 = 1;
    pub const PRIMORDIAL: u32 = 2;
    pub const START: u32 = 6;
    pub const LIVE: u32 = 4;
    pub const DEAD: u32 = 8;
}

pub static PHASE: AtomicU32 = AtomicU32::new(phase::PRIMORDIAL);

pub fn during(phases: &[u32]) -> Status {
    if phases.contains(&PHASE.load(Ordering::Acquire)) { Ok(()) } else { Err(Error::WRONG_PHASE) }
}

/// Enters the VM, which must have started. The handles that `body` makes are the agent's local references.
pub fn with_cx(body: impl FnOnce(&mut Cx) -> Status) -> Status {
    during(&[phase::START, phase::LIVE])?;
    Thread::current().ok_or(Error::UNATTACHED_THREAD)?.enter(body)
}
