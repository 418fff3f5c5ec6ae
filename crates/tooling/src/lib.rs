//! What monitors and agents ask of a VM. `docs/management.md` says what they get.
//!
//! The JDK's own libraries implement the beans, and reach the VM through the table of C functions in [`management`].
//!
//! This crate does not know how bytecode runs, nor how options are spelled.

pub mod management;
