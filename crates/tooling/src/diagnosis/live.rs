//! The platform threads of a stopped VM.

use std::collections::HashMap;

use siphon_runtime::jdk::{THREAD, THREAD_STATUS};
use siphon_runtime::thread::World;
use siphon_runtime::{KnownField, Raw, Thread};

pub static ID: KnownField<i64> = KnownField::new(&THREAD, "tid");

/// A stopped thread that is alive, with its `Thread` object.
#[derive(Clone, Copy)]
pub struct Live<'a> {
    pub thread: &'static Thread,
    pub object: Raw<'a>,
}

impl<'a> Live<'a> {
    pub fn of(world: &'a World, thread: &'static Thread) -> Option<Live<'a>> {
        let object = world.carrier_thread(thread)?;
        // A thread that is attaching has no identifier until its constructor has run.
        Thread::of(object).filter(|_| object.get(&ID) != 0).map(|_| Live { thread, object })
    }

    pub fn all(world: &'a World) -> impl Iterator<Item = Live<'a>> {
        world.threads().iter().filter_map(|thread| Live::of(world, thread))
    }

    pub fn with_ids(world: &'a World, ids: &[i64]) -> impl Iterator<Item = Option<Live<'a>>> {
        let by_id: HashMap<_, _> = Live::all(world).map(|live| (live.object.get(&ID), live)).collect();
        ids.iter().map(move |id| by_id.get(id).copied())
    }

    /// The bits of a [`ThreadStatus`](siphon_runtime::thread::ThreadStatus).
    pub fn status(self) -> i32 {
        THREAD_STATUS.get(self.object).unwrap_or(0)
    }
}
