//! The few x86-64 instructions that are written by hand.

use std::mem::offset_of;

use siphon_layout::thread::ThreadHeader;

use crate::{Code, Relocation, RelocationKind, Stub, Target};

pub const CALL_BYTES: usize = 5;
pub(crate) const BREAKPOINT: u8 = 0xcc;

/// A call, at address `from`, to address `to`. Both lie in the code space.
pub fn call_instruction(from: usize, to: usize) -> [u8; CALL_BYTES] {
    let [a, b, c, d] = (to.wrapping_sub(from + CALL_BYTES) as u32).to_le_bytes();
    [0xe8, a, b, c, d]
}

/// Starts `code` with the stack check, which doubles as a safepoint poll. Its length keeps Cranelift's constants
/// aligned.
pub(crate) fn emit_stack_check(code: &mut Code) {
    const LIMIT: u8 = offset_of!(ThreadHeader, stack_limit) as u8;
    // cmp rsp, [r15 + LIMIT]; jb
    code.bytes.extend([0x49, 0x3b, 0x67, LIMIT, 0x0f, 0x82]);
    let (offset, target) = (code.bytes.len() as u32, Target::Stub(Stub::Interpret));
    code.relocations.push(Relocation { offset, kind: RelocationKind::Relative, target, addend: -4 });
    // The displacement, and a six-byte nop.
    code.bytes.extend([0, 0, 0, 0, 0x66, 0x0f, 0x1f, 0x44, 0, 0]);
}
