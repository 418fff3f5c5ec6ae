//! Sharing out a trace.
//!
//! Each worker has a private stack of items, which costs no synchronisation. Now and then it looks up, and if another
//! is out of work it gives up the older half, which leads to the larger parts of the graph. The trace is over when the
//! pool is empty and no worker is busy.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::workers::Team;

/// How many items a worker does between looking up.
const STRETCH: usize = 256;
const EAGER_STRETCH: usize = 3;
/// A worker recruits another after this many stretches, which take several times as long as waking a thread.
const STRETCHES_PER_HELPER: usize = 32;
/// How often an idle worker looks for work before it sleeps: enough to outlast a stretch.
const SPINS: usize = 1000;

enum Packet<Item, Task> {
    Items(Vec<Item>),
    Task(Task),
}

struct Backlog<Item, Task> {
    packets: Vec<Packet<Item, Task>>,
    busy: usize,
    idle: usize,
}

/// The work that any worker may take. A task is something that yields items.
pub struct Pool<'a, Item, Task> {
    pub team: Team<'a>,
    backlog: Mutex<Backlog<Item, Task>>,
    /// Whether more workers are waiting than there are packets. Only a hint.
    is_wanted: AtomicBool,
    changed: Condvar,
}

impl<'a, Item, Task> Pool<'a, Item, Task> {
    pub fn new(team: Team<'a>) -> Self {
        let backlog = Mutex::new(Backlog { packets: Vec::new(), busy: 0, idle: 0 });
        Pool { team, backlog, is_wanted: AtomicBool::new(false), changed: Condvar::new() }
    }

    pub fn add(&self, tasks: impl IntoIterator<Item = Task>) {
        self.add_packets(tasks.into_iter().map(Packet::Task));
    }

    fn add_packets(&self, packets: impl IntoIterator<Item = Packet<Item, Task>>) {
        let mut backlog = self.backlog.lock();
        let before = backlog.packets.len();
        backlog.packets.extend(packets);
        let sleepers = backlog.idle.min(backlog.packets.len() - before);
        self.advertise(&backlog);
        drop(backlog);
        (0..sleepers).for_each(|_| _ = self.changed.notify_one());
    }

    fn advertise(&self, backlog: &Backlog<Item, Task>) {
        let is_wanted = backlog.busy > 0 && backlog.idle > backlog.packets.len();
        // Every worker reads this, so it is written only when it changes.
        if self.is_wanted.load(Relaxed) != is_wanted {
            self.is_wanted.store(is_wanted, Relaxed);
        }
    }

    /// The caller is busy. It stays so if this returns a packet.
    fn take(&self, is_helper: bool) -> Option<Packet<Item, Task>> {
        let mut backlog = self.backlog.lock();
        backlog.busy -= 1;
        backlog.idle += 1;
        let is_waiting = |backlog: &mut Backlog<_, _>| backlog.packets.is_empty() && backlog.busy > 0;
        if is_waiting(&mut backlog) {
            self.advertise(&backlog);
            let start = Instant::now();
            let spin = || (0..SPINS).take_while(|_| self.is_wanted.load(Relaxed)).for_each(|_| std::hint::spin_loop());
            MutexGuard::unlocked(&mut backlog, spin);
            self.changed.wait_while(&mut backlog, is_waiting);
            if !is_helper {
                self.team.note_stall(start.elapsed());
            }
        }
        backlog.idle -= 1;
        let packet = backlog.packets.pop();
        match packet {
            Some(_) => backlog.busy += 1,
            None => _ = self.changed.notify_all(),
        }
        self.advertise(&backlog);
        packet
    }
}

/// One worker's stack.
pub struct WorkList<'a, Item, Task> {
    items: Vec<Item>,
    pub pool: &'a Pool<'a, Item, Task>,
    left_in_stretch: usize,
    stretches: usize,
    is_helper: bool,
    is_shared: bool,
}

impl<'a, Item, Task> WorkList<'a, Item, Task> {
    pub fn new(pool: &'a Pool<'a, Item, Task>, is_helper: bool) -> Self {
        WorkList {
            items: Vec::with_capacity(STRETCH),
            pool,
            left_in_stretch: 1,
            stretches: 0,
            is_helper,
            is_shared: is_helper,
        }
    }

    /// Whether other workers may be running. It changes only in [`WorkList::pop`] and [`WorkList::spend`].
    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline(always)]
    pub fn push(&mut self, item: Item) {
        self.items.push(item);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Item> {
        let item = self.items.pop()?;
        self.spend(1);
        Some(item)
    }

    /// Counts work that took about as long as so many items.
    #[inline(always)]
    pub fn spend(&mut self, items: usize) {
        match self.left_in_stretch.checked_sub(items) {
            Some(left) => self.left_in_stretch = left,
            None => self.look_up(),
        }
    }

    #[cold]
    fn look_up(&mut self) {
        let team = self.pool.team;
        self.left_in_stretch = if team.eager { EAGER_STRETCH } else { STRETCH };
        self.stretches += 1;
        if team.eager || self.stretches.is_multiple_of(STRETCHES_PER_HELPER * team.reluctance) {
            self.is_shared |= team.recruit();
        }
        if self.items.len() > 1 && (team.eager || self.pool.is_wanted.load(Relaxed)) {
            let older = self.items.drain(..self.items.len() / 2).collect();
            self.pool.add_packets([Packet::Items(older)]);
        }
    }
}

/// A worker of a trace.
pub trait Worker<'a, Item: 'a, Task: 'a> {
    fn work_list(&mut self) -> &mut WorkList<'a, Item, Task>;
    fn perform(&mut self, task: Task);
    /// Works until the list is empty.
    fn drain(&mut self);

    /// Works until no worker has anything left to do.
    fn trace(&mut self) {
        let WorkList { pool, is_helper, .. } = *self.work_list();
        pool.backlog.lock().busy += 1;
        loop {
            self.drain();
            match pool.take(is_helper) {
                Some(Packet::Items(items)) => self.work_list().items.extend(items),
                Some(Packet::Task(task)) => self.perform(task),
                None => return,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU8;

    use super::*;
    use crate::workers::Workers;

    /// Visits a binary tree whose nodes are numbered as in a heap. Some nodes pass through the pool as tasks.
    struct Walker<'a>(WorkList<'a, usize, usize>, &'a [AtomicU8]);

    impl<'a> Worker<'a, usize, usize> for Walker<'a> {
        fn work_list(&mut self) -> &mut WorkList<'a, usize, usize> {
            &mut self.0
        }

        fn perform(&mut self, node: usize) {
            self.0.push(node);
        }

        fn drain(&mut self) {
            while let Some(node) = self.0.pop() {
                self.1[node].fetch_add(1, Relaxed);
                for child in [2 * node + 1, 2 * node + 2].into_iter().filter(|&child| child < self.1.len()) {
                    if child % 97 == 0 { self.0.pool.add([child]) } else { self.0.push(child) }
                }
            }
        }
    }

    #[test]
    fn a_trace_ends_when_every_item_has_been_done_once() {
        let workers = Workers::default();
        workers.set_limit(8);
        for round in 0..200 {
            let visits: Vec<_> = (0..1 << (round % 17)).map(|_| AtomicU8::new(0)).collect();
            let pool = Pool::new(workers.team(usize::MAX, round % 2 == 0));
            pool.add([0]);
            let walk = |is_helper| Walker(WorkList::new(&pool, is_helper), &visits).trace();
            pool.team.run(&|| walk(true), || walk(false));
            assert!(visits.iter().all(|count| count.load(Relaxed) == 1));
        }
        assert!(workers.started() > 0);
    }
}
