//! When the heap asks for huge pages.
//!
//! The first touch of a huge page usually costs a tenth of what its small pages would. In a virtual machine whose host
//! takes back free memory it can cost five times as much, which a short run never wins back. So the heap times each
//! one as it grows, and after a slow one makes do with small pages for a while, which the kernel may merge later.

use std::time::Duration;

use siphon_layout::space::HEAP;

const HUGE_PAGE_BYTES: usize = 2 << 20;
/// A program that allocates less than this keeps small pages, and so a small footprint.
const SMALL_START_BYTES: usize = 4 << 20;
/// A heap that reaches here gains from huge pages whatever their first touch costs.
const TIMED_END: usize = HEAP.start + (128 << 20);
/// About twice what faulting in the small pages takes.
const SLOW: Duration = Duration::from_micros(1500);
/// How many huge pages are passed over after a slow one. It doubles while they stay slow.
const FIRST_BACKOFF: usize = 4;
/// Large objects get huge pages once the heap holds this much, since they may be touched only here and there.
const LARGE_OBJECTS_FROM: usize = 16 << 20;

pub struct HugePages {
    /// Blocks have never been taken from here on.
    frontier: usize,
    to_pass_over: usize,
    backoff: usize,
    for_large_objects: bool,
}

impl Default for HugePages {
    fn default() -> HugePages {
        let frontier = HEAP.start + SMALL_START_BYTES;
        HugePages { frontier, to_pass_over: 0, backoff: FIRST_BACKOFF, for_large_objects: false }
    }
}

impl HugePages {
    /// Prepares for the use of the block at `address`.
    pub fn reach(&mut self, address: usize) {
        if address < self.frontier {
            return;
        }
        let is_timed = address < TIMED_END;
        self.frontier = if is_timed { (address + 1).next_multiple_of(HUGE_PAGE_BYTES) } else { HEAP.end };
        let advise = || siphon_os::advise_huge_pages(HEAP.start..self.frontier);
        let touch = || siphon_os::populate(address..address + siphon_os::page_size());
        if !is_timed {
            return advise();
        }
        if self.to_pass_over > 0 {
            self.to_pass_over -= 1;
            // Once there is a small page, its neighbours are small too.
            touch();
            return advise();
        }
        advise();
        let before = siphon_os::thread_cpu_time();
        touch();
        let is_slow = siphon_os::thread_cpu_time() - before > SLOW;
        (self.to_pass_over, self.backoff) = if is_slow { (self.backoff, 2 * self.backoff) } else { (0, FIRST_BACKOFF) };
    }

    /// Prepares for a large object in a heap that holds `occupied_bytes`.
    pub fn admit_large(&mut self, occupied_bytes: usize) {
        if !self.for_large_objects && occupied_bytes > LARGE_OBJECTS_FROM {
            self.for_large_objects = true;
            siphon_os::advise_huge_pages(TIMED_END..HEAP.end);
        }
    }
}
