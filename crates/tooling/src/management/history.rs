//! What collections have done so far, and which thresholds the pools have crossed.

use std::time::Duration;

use parking_lot::Mutex;
use siphon_heap::RootSlot;
use siphon_runtime::objects::Collection;
use siphon_runtime::vm;

use super::notifier::{self, Notice, Record};
use super::pools::{MANAGERS, Manager, POOLS, Pool, Usage};

/// Taken during a pause, so never held at a safepoint.
pub static HISTORY: Mutex<History> =
    Mutex::new(History { pools: [PoolHistory::NEW; _], managers: [const { ManagerHistory::NEW }; _] });

pub struct History {
    pub pools: [PoolHistory; POOLS.len()],
    pub managers: [ManagerHistory; MANAGERS.len()],
}

pub struct PoolHistory {
    pub peak: Usage,
    pub after_collection: Option<Usage>,
    pub usage_threshold: Threshold,
    pub collection_threshold: Threshold,
}

pub struct ManagerHistory {
    pub tally: Tally,
    pub last: Option<Record>,
    pub notifies: bool,
}

#[derive(Clone, Copy)]
pub struct Tally {
    pub count: i64,
    pub time: Duration,
}

/// A line in a pool's use, and the `sun.management.Sensor` to tell about it.
pub struct Threshold {
    pub sensor: Option<RootSlot>,
    /// Zero turns it off.
    pub bytes: usize,
    is_exceeded: bool,
}

impl Threshold {
    const OFF: Threshold = Threshold { sensor: None, bytes: 0, is_exceeded: false };

    /// Tells the sensor of a crossing either way, and if `repeats` also that the threshold is still exceeded.
    pub fn check(&mut self, usage: Usage, repeats: bool) {
        let Some(sensor) = self.sensor else { return };
        let is_exceeded = self.bytes != 0 && usage.used >= self.bytes;
        match (std::mem::replace(&mut self.is_exceeded, is_exceeded), is_exceeded) {
            (was_exceeded, true) if repeats || !was_exceeded => notifier::post(Notice::Exceeded(sensor, usage)),
            (true, false) => notifier::post(Notice::Relieved(sensor)),
            _ => {}
        }
    }
}

impl PoolHistory {
    const NEW: PoolHistory = PoolHistory {
        peak: Usage::EMPTY,
        after_collection: None,
        usage_threshold: Threshold::OFF,
        collection_threshold: Threshold::OFF,
    };

    /// Between collections a pool only grows, so looking just before each one finds every peak.
    pub fn observe(&mut self, usage: Usage) {
        let (used, committed) = (usage.used.max(self.peak.used), usage.committed.max(self.peak.committed));
        self.peak = Usage { used, committed, ..usage };
        self.usage_threshold.check(usage, false);
    }
}

impl ManagerHistory {
    const NEW: ManagerHistory =
        ManagerHistory { tally: Tally { count: 0, time: Duration::ZERO }, last: None, notifies: false };
}

impl History {
    pub fn tally(&self, collector: Manager) -> Tally {
        self.managers[collector as usize].tally
    }
}

pub fn record(collection: &Collection) {
    let collector = if collection.full { Manager::Full } else { Manager::Young };
    let [mut before, after] =
        [&collection.before, &collection.after].map(|heap| POOLS.map(|pool| pool.usage_given(heap)));
    before[Pool::Metaspace as usize] = Usage::of_metaspace(collection.metaspace_before);
    let history = &mut *HISTORY.lock();
    for (index, pool) in history.pools.iter_mut().enumerate() {
        pool.observe(before[index]);
        pool.observe(after[index]);
        if collector.manages(POOLS[index]) {
            pool.after_collection = Some(after[index]);
            pool.collection_threshold.check(after[index], true);
        }
    }
    let (manager, end) = (&mut history.managers[collector as usize], vm().started.elapsed());
    manager.tally = Tally { count: manager.tally.count + 1, time: manager.tally.time + collection.pause };
    let pause = end.saturating_sub(collection.pause)..end;
    let record = manager.last.insert(Record { number: manager.tally.count, pause, before, after });
    if manager.notifies {
        notifier::post(Notice::Collected(collector, collection.cause.name(), Box::new(record.clone())));
    }
}
