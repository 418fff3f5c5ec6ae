//! Sizing: how big eden is, when survivors are tenured, and when a full collection is due.
//!
//! The heap starts small and takes more memory only where collections are measured to be costing time.

use std::time::{Duration, Instant};

use siphon_layout::object::MAX_AGE;

use crate::Config;
use crate::blocks::BLOCK_BYTES;

const MB: usize = 1 << 20;
const AGES: usize = MAX_AGE as usize + 1;

pub const SMALLEST_EDEN: usize = 4 * MB;
/// Up to this size eden doubles when young collections take [`NOTICEABLE`] of the time; beyond it, [`COSTLY`].
const MODEST_EDEN: usize = 32 * MB;
/// Eden stops here, or at half the size of the rest of the heap if that is more.
const LARGE_EDEN: usize = 64 * MB;

// Shares of elapsed time spent collecting.
const NEGLIGIBLE: f64 = 0.002;
const NOTICEABLE: f64 = 0.02;
const COSTLY: f64 = 0.08;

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
    /// Whether nearly all that survives one collection goes on to survive the next.
    survivors_last: bool,
    last_census: Census,
    /// A full collection is due when a young one leaves more than this occupied.
    full_limit: usize,
    /// What the last collection left occupied.
    retained: usize,
    /// The smoothed share of time spent in young collections.
    young_share: f64,
    last_collection: Instant,
    last_full_collection: Instant,
    stress_turn: u32,
}

impl Policy {
    pub fn new(config: Config) -> Policy {
        let now = Instant::now();
        let mut policy = Policy {
            config,
            eden_target: 0,
            tenuring_age: 2,
            survivors_last: false,
            last_census: Census::default(),
            full_limit: 0,
            retained: 0,
            young_share: 0.0,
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
        self.eden_target / 2 * 3 + self.full_limit.saturating_sub(self.retained)
    }

    pub fn full_limit(&self) -> usize {
        self.full_limit
    }

    pub fn full_collection_is_due(&self) -> bool {
        self.retained > self.full_limit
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
        let survivor_bytes = self.eden_target / if self.survivors_last { 16 } else { 2 };
        Tenuring { age, survivor_bytes: survivor_bytes.max(BLOCK_BYTES) }
    }

    /// Soft references last used before the returned time may be cleared.
    pub fn soft_deadline(&self, clock: i64) -> i64 {
        let free_megabytes = self.config.max_bytes.saturating_sub(self.retained) / MB;
        clock.saturating_sub(free_megabytes as i64 * SOFT_MILLISECONDS_PER_MB)
    }

    pub fn after_young(&mut self, census: Census, retained: usize, pause: Duration) {
        self.retained = retained;
        self.young_share = self.young_share.midpoint(share_since(&mut self.last_collection, pause));
        if self.young_share > if self.eden_target < MODEST_EDEN { NOTICEABLE } else { COSTLY } {
            self.set_eden_target(2 * self.eden_target);
            // The history was measured with half the eden.
            self.young_share /= 2.0;
        } else if self.young_share < NEGLIGIBLE {
            self.set_eden_target(self.eden_target / 8 * 7);
        }
        self.adapt_tenuring(census);
    }

    /// Tenures at the first age at which waiting another collection frees little.
    fn adapt_tenuring(&mut self, census: Census) {
        let lasts = |age: u32| {
            let (age, before) = (age as usize, self.last_census.kept[age as usize - 1]);
            before > 0 && (census.kept[age] + census.promoted[age]) * 8 >= before * 7
        };
        self.survivors_last = lasts(1);
        self.tenuring_age =
            (1..=self.tenuring_age).find(|&age| lasts(age)).unwrap_or(MAX_AGE.min(self.tenuring_age + 1));
        self.last_census = census;
    }

    pub fn after_full(&mut self, live: usize, pause: Duration) {
        self.retained = live;
        self.last_census = Census::default();
        self.last_collection = Instant::now();
        let costly = share_since(&mut self.last_full_collection, pause) > COSTLY / 2.0;
        self.set_full_limit(if costly { live } else { live / 2 });
        self.set_eden_target(self.eden_target);
    }

    fn set_eden_target(&mut self, bytes: usize) {
        let (least, most) = (SMALLEST_EDEN.max(self.config.initial_bytes / 3), LARGE_EDEN.max(self.retained / 2));
        self.eden_target = bytes.min(most).max(least).min(self.config.max_bytes / 2);
    }

    fn set_full_limit(&mut self, headroom: usize) {
        let least = FIRST_FULL_LIMIT.max(self.config.initial_bytes / 3 * 2);
        // Near the maximum, a quarter of what is free is held back so that eden does not dwindle to nothing.
        let most = self.retained + self.config.max_bytes.saturating_sub(self.retained) / 4 * 3;
        self.full_limit = (self.retained + headroom.max(SMALLEST_HEADROOM)).max(least).min(most);
    }
}

/// The share of the time from `since` until now that `pause` took. Restarts the interval.
fn share_since(since: &mut Instant, pause: Duration) -> f64 {
    let interval = std::mem::replace(since, Instant::now()).elapsed();
    pause.div_duration_f64(interval.max(Duration::from_nanos(1)))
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
