//! What monitors and agents ask of a VM. `docs/management.md` says what they get.
//!
//! The JDK's own libraries implement the beans and `java.lang.instrument`. They reach the VM through two tables of C
//! functions, those of [`management`] and of [`jvmti`].
//!
//! This crate does not know how bytecode runs, nor how options are spelled.

pub mod jvmti;
pub mod management;
