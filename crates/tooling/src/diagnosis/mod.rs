//! What `jstack`, `jmap` and `jcmd` show of a running VM. Each report is of one instant, and making it runs no Java.

mod heap_dump;
mod hprof;
mod live;
mod obstacles;
mod summary;
mod thread_dump;

pub use heap_dump::{Existing, dump_heap};
pub(crate) use live::{ID, Live};
pub(crate) use obstacles::{EXCLUSIVE_OWNER, Obstacle, Reason, deadlocks, owned_synchronizers};
pub use summary::{class_histogram, heap_info};
pub use thread_dump::thread_dump;
