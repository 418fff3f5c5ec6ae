//! Virtual memory, stacks, clocks and machine limits, as Linux provides them.
//!
//! This crate knows nothing of Java.

mod machine;
mod memory;
mod thread;

pub use machine::{physical_memory, processor_count};
pub use memory::{Mapping, advise_huge_pages, discard, page_size, populate, reserve_fixed};
pub use thread::{CpuClock, current_stack, thread_cpu_time};
