//! What `jstack`, `jmap` and `jcmd` show of a running VM. Each report is of one instant, and making it runs no Java.

mod heap_dump;
mod hprof;
mod summary;
mod thread_dump;

pub use heap_dump::{Existing, dump_heap};
pub use summary::{class_histogram, heap_info};
pub use thread_dump::thread_dump;
