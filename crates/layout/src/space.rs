//! The fixed map of the low 32 GB of the address space.
//!
//! ```text
//! 0x4800_0000  metaspace   classes, methods, decoded bytecode, primitive class variables
//! 0x6000_0000  code        compiled methods
//! 0x7000_0000  roots       32-bit reference slots that never move
//! 0x7c00_0000  cards       one byte for each 512 bytes of the whole map
//! 0x8000_0000  heap        up to 0x8_0000_0000
//! ```
//!
//! Everything but the heap lies under 2 GB, so an instruction names it with a 32-bit immediate. The heap ends at
//! 32 GB, so a reference decodes with one shift and needs no base register. The map starts above the highest
//! program break that Linux gives an executable linked at a fixed address.

use std::ops::Range;

pub const METASPACE: Range<usize> = 0x4800_0000..0x6000_0000;
/// The start of metaspace is kept for classes whose addresses an earlier process chose.
pub const PLACED_CLASSES: Range<usize> = METASPACE.start..METASPACE.start + (64 << 20);
pub const CODE: Range<usize> = METASPACE.end..0x7000_0000;
pub const ROOTS: Range<usize> = CODE.end..0x7c00_0000;
pub const CARDS: Range<usize> = ROOTS.end..0x8000_0000;
pub const HEAP: Range<usize> = CARDS.end..1 << 35;

pub const CARD_SHIFT: u32 = 9;
pub const CLEAN_CARD: u8 = 0;
pub const DIRTY_CARD: u8 = 1;

const _: () = assert!(CARDS.start + (HEAP.end >> CARD_SHIFT) == CARDS.end);

/// What processors pass between them when one writes what another has read.
pub const CACHE_LINE_BYTES: usize = 64;
