//! Everything behind the heap's lock, and the accounts that keep it within its maximum.

use std::io;

use siphon_layout::space::HEAP;

use crate::blocks::{BLOCK_BYTES, Block, Blocks, LARGEST_SMALL_OBJECT, State};
use crate::large::{self, LargeSpace};
use crate::marks::Marks;
use crate::object::Object;
use crate::policy::Policy;
use crate::starts::Starts;
use crate::{Config, ReferenceLayout, Statistics};

pub struct Spaces {
    pub blocks: Blocks,
    pub large: LargeSpace,
    pub marks: Marks,
    pub starts: Starts,
    /// The old blocks that promotion goes on filling: at most one for each worker.
    pub open_old_blocks: Vec<Block>,
    /// The blocks and large objects allocated since the last collection, in bytes.
    pub eden_bytes: usize,
    /// Allocation fails once `eden_bytes` has reached this.
    pub eden_limit: usize,
    /// The part of recent allocation that went to large objects. It rises at once and falls slowly.
    pub large_share: f64,
    pub policy: Policy,
    pub statistics: Statistics,
    pub reference_layout: Option<ReferenceLayout>,
    pub soft_clock: i64,
    pub stress: bool,
    pub eager_sharing: bool,
}

impl Spaces {
    pub fn new(config: Config) -> io::Result<Spaces> {
        let policy = Policy::new(config);
        Ok(Spaces {
            blocks: Blocks::default(),
            large: LargeSpace::new(),
            marks: Marks::new()?,
            starts: Starts::new()?,
            open_old_blocks: Vec::new(),
            eden_bytes: 0,
            large_share: 0.0,
            eden_limit: policy.eden_limit(0, 0),
            policy,
            statistics: Statistics::default(),
            reference_layout: None,
            soft_clock: 0,
            stress: false,
            eager_sharing: false,
        })
    }

    /// What counts against the maximum.
    pub fn occupied_bytes(&self) -> usize {
        self.blocks.bytes_in_use() + self.large.young.bytes + self.large.old.bytes
    }

    pub fn free_bytes(&self) -> usize {
        self.policy.max_bytes().saturating_sub(self.occupied_bytes())
    }

    /// The bytes of the blocks that could still be taken, were there no maximum.
    pub fn spare_block_bytes(&self) -> usize {
        self.large.floor() - HEAP.start - self.blocks.bytes_in_use()
    }

    /// Whether an object of `bytes` fits without a collection, however full eden is.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        if bytes <= LARGEST_SMALL_OBJECT {
            BLOCK_BYTES <= self.free_bytes().min(self.spare_block_bytes())
        } else {
            bytes <= self.free_bytes() && self.large.can_place(large::footprint(bytes), self.blocks.end())
        }
    }

    /// If there is room to copy every young object, how many helpers there is room for besides.
    pub fn room_to_evacuate(&self) -> Option<usize> {
        let young = self.blocks.bytes_in(State::Eden) + self.blocks.bytes_in(State::Survivor);
        let (free, spare) = (self.free_bytes(), self.spare_block_bytes());
        let left = free.checked_sub(young)?.min(spare.checked_sub(worst_packing(young))?);
        // Each may leave a block of each generation nearly empty. That must not take the last of the heap.
        Some(left / 2 / (2 * BLOCK_BYTES))
    }

    fn admits(&self, bytes: usize) -> bool {
        // The last allocation may overshoot the limit, or an object bigger than eden could never be allocated.
        self.eden_bytes < self.eden_limit && self.has_room_for(bytes)
    }

    /// Takes a block for eden, and says whether it reads as zeros.
    pub fn take_eden_block(&mut self) -> Option<(Block, bool)> {
        self.admits(0).then(|| {
            let taken = self.blocks.take(State::Eden, self.stress);
            self.eden_bytes += BLOCK_BYTES;
            taken
        })
    }

    /// Takes pages for a large object, and says whether they read as zeros.
    pub fn take_large(&mut self, bytes: usize) -> Option<(usize, bool)> {
        let footprint = self.admits(bytes).then(|| large::footprint(bytes))?;
        let taken = self.large.allocate(footprint, self.blocks.end())?;
        self.eden_bytes += footprint;
        let occupied = self.occupied_bytes();
        self.blocks.huge_pages.admit_large(occupied);
        Some(taken)
    }

    /// # Safety
    ///
    /// The world is stopped, every allocated object has its header, and eden's top is published.
    pub unsafe fn objects(&self) -> impl Iterator<Item = Object> {
        // SAFETY: the filled part of a block is objects and zeros.
        let small = self.blocks.in_use().flat_map(|block| unsafe { Object::all_in(self.blocks.filled(block)) });
        // SAFETY: the caller's promise.
        small.chain(self.large.allocations().map(|allocation| unsafe { allocation.object() }))
    }
}

/// The most that `bytes` of blocks can take once their objects are copied in another order to two generations.
pub fn worst_packing(bytes: usize) -> usize {
    bytes + bytes / 6 + 3 * BLOCK_BYTES
}
