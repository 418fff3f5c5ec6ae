//! Every layout that machine code, the interpreter and the collector must agree on, declared once.
//!
//! This crate holds shapes and constants only: it owns no memory and knows nothing of class files.

pub mod class;
pub mod frame;
pub mod method;
pub mod object;
pub mod space;
pub mod thread;
