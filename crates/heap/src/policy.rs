//! Sizing: how big eden is, when survivors are tenured, and when a full collection is due.
//!
//! The heap starts small and takes more memory only where that is estimated to save enough time. Times
//! leave out whatever the process spent without a processor, so that a busy machine does not sway the sizes.

use std::time::{Duration, Instant};

use siphon_layout::object::MAX_AGE;
use siphon_os::CpuClock;

use crate::Config;
use crate::blocks::BLOCK_BYTES;

const MB: usize = 1 << 20;
const AGES: usize = MAX_AGE as usize + 1;

pub const SMALLEST_EDEN: usize = 4 * MB;
/// Eden is at least this fraction of the rest of the heap, whose cards every young collection looks through.
const SMALLEST_EDEN_DIVISOR: usize = 64;
/// Eden stops here, or at half the size of the rest of the heap if that is more.
const LARGE_EDEN: usize = 64 * MB;
/// An eden above `LARGE_EDEN` shrinks while young collections take longer than this.
const PAUSE_GOAL: Duration = Duration::from_millis(50);

/// Eden shrinks while a collection copies more than this and nearly all of it lasts: shorter pauses then cost nothing.
const LONG_COPY_BYTES: usize = 3 * MB;
const NEARLY_ALL: f64 = 0.875;
/// Copying a byte seldom takes longer than this, so the rest of a pause went on roots and cards.
const COPY_SECONDS_PER_BYTE: f64 = 1.5e-9;

/// The exchange rate: a process may grow by one percent to run this many percent faster.
const TIME_PER_MEMORY: f64 = 0.08;
/// What the first touch of memory costs, which a process can be expected to pay off over as long as it has run.
const TOUCH_SECONDS_PER_MB: f64 = 0.0004;
/// About what a process takes besides its heap.
const OTHER_MEMORY: usize = 48 * MB;

/// Objects are taken to last once this share of them survives another collection.
const LASTING: f64 = 0.75;
/// Full collections that take this share of the time get more room between them.
const COSTLY: f64 = 0.04;

/// A live set that shrinks promotes nothing, so a full collection is also due after this long, or after the following
/// multiple of the last one's pause.
const REVIEW_AFTER: Duration = Duration::from_secs(30);
const REVIEW_AFTER_PAUSES: u32 = 200;
/// A program is idle after this long without a collection, or after the following time for each megabyte.
const IDLE_AFTER: Duration = Duration::from_secs(5);
const IDLE_AFTER_PER_MB: Duration = Duration::from_millis(20);
const WORTH_RETURNING: usize = 24 * MB;
const MOST_PATIENCE: u32 = 64;

/// No full collection is due before the heap retains this much.
const FIRST_FULL_LIMIT: usize = 64 * MB;
const SMALLEST_HEADROOM: usize = 32 * MB;

/// A soft reference survives this long unused for each free megabyte, as with HotSpot's `SoftRefLRUPolicyMSPerMB`.
const SOFT_MILLISECONDS_PER_MB: i64 = 1000;

/// The bytes that a young collection copied, by the age they had before it.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub kept: [usize; AGES],
    pub promoted: [usize; AGES],
}

impl Census {
    pub fn add(&mut self, other: &Census) {
        for age in 0..AGES {
            self.kept[age] += other.kept[age];
            self.promoted[age] += other.promoted[age];
        }
    }

    fn copied(&self) -> usize {
        self.kept.iter().chain(&self.promoted).sum()
    }

    /// The share of the objects that the `earlier` collection left with `age` that survived this one too.
    fn survival(&self, earlier: &Census, age: usize) -> Option<f64> {
        let before = earlier.kept[age - 1];
        (before > 0).then(|| ((self.kept[age] + self.promoted[age]) as f64 / before as f64).min(1.0))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tenuring {
    /// Objects that have survived this many collections are promoted.
    pub age: u32,
    /// Whatever does not fit in this is promoted too.
    pub survivor_bytes: usize,
}

pub struct Policy {
    config: Config,
    eden_target: usize,
    tenuring_age: u32,
    /// The share of what survives one collection that goes on to survive the next, when last seen.
    survival: f64,
    last_census: Census,
    /// A full collection is due when a young one leaves more than this occupied.
    full_limit: usize,
    /// What the last collection left occupied.
    retained: usize,
    /// Whether it was promotion that brought on the last full collection, if there has been one.
    is_growing: bool,
    /// What the last full collection left occupied.
    live: usize,
    /// The smoothed share of time spent on work that an endless eden would have spared young collections.
    avoidable_share: f64,
    /// How long after the last full collection another looks whether the live set has shrunk.
    review_after: Duration,
    /// Stretches the wait for a review or for idleness. It doubles whenever one finds little.
    patience: u32,
    started: Moment,
    last_collection: Moment,
    last_full_collection: Moment,
    stress_turn: u32,
}

impl Policy {
    pub fn new(config: Config) -> Policy {
        let now = Moment::now();
        let mut policy = Policy {
            config,
            eden_target: 0,
            tenuring_age: 2,
            survival: 0.5,
            last_census: Census::default(),
            full_limit: 0,
            retained: 0,
            is_growing: true,
            live: 0,
            avoidable_share: 0.0,
            review_after: REVIEW_AFTER,
            patience: 1,
            started: now,
            last_collection: now,
            last_full_collection: now,
            stress_turn: 0,
        };
        policy.set_eden_target(0);
        policy.set_full_limit(0);
        policy
    }

    pub fn max_bytes(&self) -> usize {
        self.config.max_bytes
    }

    /// How much more memory will be in use by the next full collection. Returning that to the system would only
    /// mean faulting it in again.
    pub fn expected_growth(&self) -> usize {
        self.eden_target / 2 * 3 + if self.is_growing { self.full_limit.saturating_sub(self.retained) } else { 0 }
    }

    pub fn full_limit(&self) -> usize {
        self.full_limit
    }

    pub fn full_collection_is_due(&self) -> bool {
        self.retained > self.full_limit
            || (self.retained > self.least_full_limit() && self.last_full_collection.wall.elapsed() > self.review_after)
    }

    /// See [`Collected::idle_after`](crate::Collected::idle_after).
    pub fn idle_after(&self) -> Option<Duration> {
        let wait = IDLE_AFTER.max(IDLE_AFTER_PER_MB * (self.retained / MB) as u32) * self.patience;
        (self.retained + self.eden_target > WORTH_RETURNING.max(self.config.initial_bytes)).then_some(wait)
    }

    /// How much may be allocated before the next collection. If possible this leaves room for all of it to survive.
    pub fn eden_limit(&self, occupied: usize, survivor_bytes: usize) -> usize {
        let copyable = self.config.max_bytes.saturating_sub(occupied + survivor_bytes) / 2;
        (copyable.min(self.eden_target) / BLOCK_BYTES).max(1) * BLOCK_BYTES
    }

    pub fn tenuring(&mut self, stress: bool) -> Tenuring {
        let age = if stress {
            self.stress_turn += 1;
            self.stress_turn % 7
        } else {
            self.tenuring_age
        };
        // Copying lasting objects twice is waste, but a sample is kept young to show when they stop lasting.
        let survivor_bytes = self.eden_target / if self.survival >= LASTING { 16 } else { 2 };
        Tenuring { age, survivor_bytes: survivor_bytes.max(BLOCK_BYTES) }
    }

    /// Soft references last used before the returned time may be cleared.
    pub fn soft_deadline(&self, clock: i64) -> i64 {
        let free_megabytes = self.config.max_bytes.saturating_sub(self.retained) / MB;
        clock.saturating_sub(free_megabytes as i64 * SOFT_MILLISECONDS_PER_MB)
    }

    pub fn after_young(&mut self, census: Census, retained: usize, pause: Duration) {
        let growth = retained.saturating_sub(std::mem::replace(&mut self.retained, retained));
        self.survival = census.survival(&self.last_census, 1).unwrap_or(self.survival);
        // Objects that last are copied whatever the size of eden, so only the rest of the pause is avoidable.
        let copying = (census.copied() as f64 * COPY_SECONDS_PER_BYTE / pause.as_secs_f64()).min(1.0);
        // Outliving two small edens proves little. If the heap turns over in a few, a larger one may see them die.
        let turnover = (3.0 * census.copied().max(growth) as f64 / retained.max(1) as f64).min(1.0);
        let lasting = self.survival.min(1.0 - turnover);
        self.adapt_eden(pause, 1.0 - copying * lasting, lasting >= NEARLY_ALL && census.copied() > LONG_COPY_BYTES);
        self.adapt_tenuring(census);
    }

    /// Avoidable work falls in proportion as eden grows, which says what a step either way is worth.
    fn adapt_eden(&mut self, pause: Duration, avoidable: f64, is_long_copy: bool) {
        let now = Moment::now();
        let share = pause.as_secs_f64() / now.running_since(std::mem::replace(&mut self.last_collection, now));
        self.avoidable_share = self.avoidable_share.midpoint(share * avoidable);
        let eden = self.eden_target;
        let price = TIME_PER_MEMORY * eden as f64 / (OTHER_MEMORY + self.retained + eden) as f64
            + TOUCH_SECONDS_PER_MB * (eden / MB) as f64 / now.running_since(self.started);
        self.set_eden_target(match self.avoidable_share / price {
            _ if is_long_copy => eden / 4 * 3,
            _ if eden >= LARGE_EDEN && pause > PAUSE_GOAL => LARGE_EDEN.max(eden / 4 * 3),
            4.0.. => 2 * eden,
            1.5.. => eden / 2 * 3,
            ..0.25 => eden / 8 * 7,
            _ => eden,
        });
        self.avoidable_share *= eden as f64 / self.eden_target as f64;
    }

    /// Tenures at the first age at which waiting another collection frees little.
    fn adapt_tenuring(&mut self, census: Census) {
        let lasts = |age: u32| census.survival(&self.last_census, age as usize).is_some_and(|share| share >= LASTING);
        self.tenuring_age =
            (1..=self.tenuring_age).find(|&age| lasts(age)).unwrap_or(MAX_AGE.min(self.tenuring_age + 1));
        self.last_census = census;
    }

    pub fn after_full(&mut self, live: usize, pause: Duration) {
        self.is_growing = self.retained > self.full_limit;
        let was_in_vain = !self.is_growing && (self.live / 4 * 3..=self.live / 4 * 5).contains(&live);
        self.patience = if was_in_vain { MOST_PATIENCE.min(2 * self.patience) } else { 1 };
        self.review_after = REVIEW_AFTER.max(pause * REVIEW_AFTER_PAUSES) * self.patience;
        (self.retained, self.live) = (live, live);
        self.last_census = Census::default();
        let now = Moment::now();
        let was_idle = now.wall - self.last_collection.wall > IDLE_AFTER + pause;
        let costly = pause.as_secs_f64() > COSTLY * now.running_since(self.last_full_collection);
        (self.last_collection, self.last_full_collection) = (now, now);
        self.set_full_limit(if costly { live } else { live / 2 });
        self.set_eden_target(if was_idle { 0 } else { self.eden_target });
    }

    fn set_eden_target(&mut self, bytes: usize) {
        let least = SMALLEST_EDEN.max(self.config.initial_bytes / 3).max(self.retained / SMALLEST_EDEN_DIVISOR);
        let most = LARGE_EDEN.max(self.retained / 2);
        self.eden_target = bytes.min(most).max(least).min(self.config.max_bytes / 2);
    }

    fn least_full_limit(&self) -> usize {
        FIRST_FULL_LIMIT.max(self.config.initial_bytes / 3 * 2)
    }

    fn set_full_limit(&mut self, headroom: usize) {
        // Near the maximum, a quarter of what is free is held back so that eden does not dwindle to nothing.
        let most = self.retained + self.config.max_bytes.saturating_sub(self.retained) / 4 * 3;
        self.full_limit = (self.retained + headroom.max(SMALLEST_HEADROOM)).max(self.least_full_limit()).min(most);
    }
}

#[derive(Clone, Copy)]
struct Moment {
    wall: Instant,
    processor: Duration,
}

impl Moment {
    fn now() -> Moment {
        Moment { wall: Instant::now(), processor: CpuClock::process_total() }
    }

    /// For how many seconds the process has been running since `earlier`.
    fn running_since(self, earlier: Moment) -> f64 {
        (self.wall - earlier.wall).min(self.processor.saturating_sub(earlier.processor)).as_secs_f64().max(1e-9)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(1000);

    fn policy(max_bytes: usize) -> Policy {
        Policy::new(Config { initial_bytes: 0, max_bytes })
    }

    /// A census in which `kept[age]` megabytes stayed young.
    fn census(kept: &[usize]) -> Census {
        let mut census = Census::default();
        kept.iter().enumerate().for_each(|(age, megabytes)| census.kept[age] = megabytes * MB);
        census
    }

    #[test]
    fn eden_grows_while_collections_are_costly_and_shrinks_when_they_are_free() {
        let mut policy = policy(4096 * MB);
        (0..10).for_each(|_| policy.after_young(Census::default(), MB, LONG));
        assert_eq!(policy.eden_target, LARGE_EDEN);
        (0..200).for_each(|_| policy.after_young(Census::default(), MB, Duration::ZERO));
        assert_eq!(policy.eden_target, SMALLEST_EDEN);
    }

    #[test]
    fn eden_shrinks_while_many_objects_that_last_are_copied_at_once() {
        for (megabytes, eden) in [(2, SMALLEST_EDEN), (1, LARGE_EDEN)] {
            let mut policy = policy(4096 * MB);
            policy.last_census = census(&[megabytes]);
            policy.retained = 120 * MB;
            policy.set_eden_target(16 * MB);
            (0..10).for_each(|_| policy.after_young(census(&[megabytes; 2]), 120 * MB, LONG));
            assert_eq!(policy.eden_target, eden);
        }
    }

    #[test]
    fn a_large_eden_shrinks_while_pauses_are_long() {
        let mut policy = policy(4096 * MB);
        policy.retained = 1000 * MB;
        policy.set_eden_target(500 * MB);
        (0..10).for_each(|_| policy.after_young(Census::default(), 1000 * MB, LONG));
        assert_eq!(policy.eden_target, LARGE_EDEN);
    }

    #[test]
    fn a_large_heap_is_reviewed_and_ever_less_often_while_it_stays_live() {
        let mut policy = policy(4096 * MB);
        assert_eq!(policy.idle_after(), None);
        for (live, patience) in [(200, 1), (200, 2), (190, 4), (100, 1)] {
            policy.after_full(live * MB, Duration::ZERO);
            assert_eq!(policy.review_after, REVIEW_AFTER * patience);
            assert_eq!(policy.idle_after(), Some(IDLE_AFTER * patience));
        }
        policy.review_after = Duration::ZERO;
        std::thread::sleep(Duration::from_millis(1));
        assert!(policy.full_collection_is_due());
    }

    #[test]
    fn tenuring_settles_on_the_age_from_which_objects_last() {
        let mut policy = policy(4096 * MB);
        (0..10).for_each(|_| policy.after_young(census(&[16, 8, 4, 2, 2]), MB, Duration::ZERO));
        assert_eq!(policy.tenuring(false).age, 4);
        (0..2).for_each(|_| policy.after_young(census(&[8, 8]), MB, Duration::ZERO));
        assert_eq!(policy.tenuring(false).age, 1);
    }

    #[test]
    fn the_full_limit_follows_the_live_set_within_the_maximum() {
        let mut policy = policy(1024 * MB);
        for (live, pause, limit) in [(200, LONG, 400), (200, Duration::ZERO, 300), (900, LONG, 993), (1, LONG, 64)] {
            policy.after_full(live * MB, pause);
            assert_eq!(policy.full_limit(), limit * MB);
        }
    }
}
