//! The settings of one launch.

/// What the command line asked of the runtime and the class library.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub initial_heap_bytes: usize,
    pub max_heap_bytes: usize,
    /// The default size of a JVM stack.
    pub stack_bytes: usize,
    pub enable_preview: bool,
    /// Report each class as it is defined.
    pub verbose_class: bool,
    /// Collect at every chance once stress has begun.
    pub stress_gc: bool,
    /// Begin stress with the first bytecode, not with `main`.
    pub stress_at_boot: bool,
}
