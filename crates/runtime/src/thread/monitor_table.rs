//! The threads that are blocked on monitors. An object's identity hash, which survives moves, picks its bucket.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;

use parking_lot::{Mutex, MutexGuard};

use super::Thread;
use crate::{Cx, Raw};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Queue {
    Entering,
    /// The wait set of JLS 17.2.
    Waiting,
}

type Bucket = VecDeque<(&'static Thread, Queue)>;

static BUCKETS: [Mutex<Bucket>; 256] = [const { Mutex::new(VecDeque::new()) }; 256];

/// One object's queues, locked. Borrowing the `Cx` keeps safepoints out while the lock is held.
pub(super) struct Queues<'a> {
    bucket: MutexGuard<'static, Bucket>,
    object: Raw<'a>,
}

impl<'a> Queues<'a> {
    pub fn of(cx: &Cx, object: Raw<'a>) -> Queues<'a> {
        Queues { bucket: BUCKETS[cx.identity_hash(object) as usize % BUCKETS.len()].lock(), object }
    }

    fn first(&self, queue: Queue) -> Option<usize> {
        self.bucket.iter().position(|(thread, q)| *q == queue && thread.blocked_on.get() == self.object.address())
    }

    pub fn has(&self, queue: Queue) -> bool {
        self.first(queue).is_some()
    }

    pub fn push(&mut self, thread: &'static Thread, queue: Queue) {
        thread.blocked_on.set(self.object.address());
        thread.dequeued.store(false, Ordering::Relaxed);
        self.bucket.push_back((thread, queue));
    }

    /// Takes out the thread that has been entering longest. The caller must wake it.
    pub fn pop_entering(&mut self) -> Option<&'static Thread> {
        let (thread, _) = self.first(Queue::Entering).and_then(|index| self.bucket.remove(index))?;
        thread.dequeued.store(true, Ordering::Release);
        Some(thread)
    }

    /// Moves one or all threads from the wait set to the entry queue, and says whether there were any.
    pub fn notify(&mut self, all: bool, mut moved: impl FnMut(&'static Thread)) -> bool {
        let address = self.object.address();
        let waiting = self.bucket.iter_mut().filter(|(t, q)| *q == Queue::Waiting && t.blocked_on.get() == address);
        let mut any = false;
        for (thread, queue) in waiting.take(if all { usize::MAX } else { 1 }) {
            *queue = Queue::Entering;
            moved(thread);
            any = true;
        }
        any
    }

    /// Takes `thread` out, and says which queue it was still in.
    pub fn remove(&mut self, thread: &Thread) -> Option<Queue> {
        let index = self.bucket.iter().position(|(other, _)| std::ptr::eq(*other, thread))?;
        self.bucket.remove(index).map(|(_, queue)| queue)
    }
}
