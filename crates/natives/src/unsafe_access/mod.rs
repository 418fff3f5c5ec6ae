//! `jdk.internal.misc.Unsafe`.
//!
//! A variable is named by a base and an offset:
//!
//! ```text
//! null base                             the offset is an address
//! offset has Field::STATIC_OFFSET_TAG   the rest is a class variable's address, and the base is its Class object
//! otherwise                             the offset counts bytes from the start of the base
//! ```
//!
//! The Java caller answers for the variable's existence and type. That contract is what every `unsafe` block in
//! these modules rests on.

mod classes;
mod memory;
mod parking;
mod scoped;
mod variables;

use siphon_method_area::Field;
use siphon_runtime::{Cx, Handle};

/// The address of a variable, good until the next safepoint.
#[inline(always)]
fn locate(cx: &Cx, base: Option<Handle<'_>>, offset: i64) -> usize {
    match base {
        None => offset as usize,
        Some(_) if offset & Field::STATIC_OFFSET_TAG != 0 => (offset ^ Field::STATIC_OFFSET_TAG) as usize,
        Some(base) => cx.get(base).address().wrapping_add(offset as usize),
    }
}
