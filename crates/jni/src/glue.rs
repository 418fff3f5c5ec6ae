//! What the expansion of [`native`](crate::native) refers to.

pub use linkme;
pub use siphon_method_area::Method;
use siphon_runtime::Thrown;
pub use siphon_runtime::{Cx, native::Arguments};

use crate::marshal::{FromJava, IntoJava};

#[inline(always)]
pub fn call_from_java<'s, R: IntoJava>(cx: &mut Cx<'s>, body: impl FnOnce(&mut Cx<'s>) -> Result<R, Thrown>) -> u64 {
    body(cx).map_or(0, |result| result.into_bits(cx))
}

/// # Safety
/// The argument in `slot` must be of the type `T::TYPE`.
#[inline(always)]
pub unsafe fn next_argument<'s, T: FromJava<'s>>(
    cx: &mut Cx<'s>,
    arguments: Arguments<'s>,
    slot: &mut usize,
) -> Result<T, Thrown> {
    let this = std::mem::replace(slot, *slot + T::TYPE.slots());
    // SAFETY: the caller vouches for the slot.
    unsafe { T::from_slot(cx, arguments, this) }
}
