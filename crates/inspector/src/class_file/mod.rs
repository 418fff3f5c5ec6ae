//! Class files as text: constants, instructions, and the whole structure with the bytes of each part.

mod constants;
mod declarations;
mod flags;
mod grammar;
mod listing;
mod structure;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
pub use constants::{constant_kind, constant_text};
pub use flags::Flagged;
pub use listing::Listed;
use serde_json::{Value, json};
use siphon_classfile::ClassFile;

/// What the page's class file view shows.
pub fn describe(file: &ClassFile<'_>) -> Value {
    let parts: Vec<_> = [declarations::overview(file)].into_iter().chain(structure::parts(file)).collect();
    json!({ "name": file.name().to_string(), "bytes": STANDARD.encode(file.bytes()), "parts": parts })
}
