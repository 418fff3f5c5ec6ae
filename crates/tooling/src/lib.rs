//! What monitors and agents ask of a VM. `docs/management.md` and `docs/tools.md` say what they get.
//!
//! The JDK's own libraries implement the beans and `java.lang.instrument`. They reach the VM through two tables of C
//! functions, those of [`management`] and of [`jvmti`]. Tools in other processes use [`attach`] and [`perf_data`].
//!
//! This crate does not know how bytecode runs, nor how options are spelled.

pub mod attach;
pub mod diagnosis;
pub mod jvmti;
pub mod management;
pub mod perf_data;
pub mod profiler;
