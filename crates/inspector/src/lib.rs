//! The inspector: a running program's data areas, live in a browser, recorded for replay, or traced as text.
//!
//! ```text
//! interpreter -> observer -+-> trace
//!                          +-> recording -+-> state -> one JSON merge patch for each step -> page
//!                          +-> live ------+
//! ```
//!
//! # Invariants
//!
//! - **Everything shown is read from the VM**, through its stack walker and layout tables.
//! - **Looking changes nothing.** Reading the state runs no Java, loads and resolves nothing, and assigns no identity hash.
//! - **Until [`start`] is given something to do, none of this runs** and methods are decoded without hooks.

mod browse;
mod class_file;
mod document;
mod live;
mod observer;
mod options;
mod recording;
mod selection;
mod server;
mod source_launcher;
mod state;
mod trace;

use std::io;
use std::path::PathBuf;

pub use browse::browse;
pub use observer::{finish, start};
pub use options::{OptionError, Options};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--browse takes one class file, jar, directory or recording")]
    BrowseUsage,
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot open {}: {cause}", path.display())]
    Open { path: PathBuf, cause: String },
}
