//! The instructions (JVMS 6.5), by subject.

pub mod arithmetic;
pub mod arrays;
pub mod control;
pub mod fields;
pub mod invoke;
pub mod monitors;
pub mod objects;
pub mod stack;
pub mod types;
