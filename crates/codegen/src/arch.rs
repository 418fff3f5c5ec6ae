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

/// Starts `code` with the stack check, which doubles as a safepoint poll, and any counting. It takes a multiple of 16
/// bytes, to keep Cranelift's constants aligned.
pub(crate) fn emit_entry(code: &mut Code, counter: Option<u8>) {
    const LIMIT: u8 = offset_of!(ThreadHeader, stack_limit) as u8;
    // cmp rsp, [r15 + LIMIT]; jb
    emit_exit(code, [0x49, 0x3b, 0x67, LIMIT, 0x0f, 0x82], Stub::Interpret);
    if let Some(offset) = counter {
        // sub dword [rdi + offset], 1; js
        emit_exit(code, [0x83, 0x6f, offset, 1, 0x0f, 0x88], Stub::StillHot);
    }
}

fn emit_exit(code: &mut Code, test_and_jump: [u8; 6], to: Stub) {
    code.bytes.extend(test_and_jump);
    let (offset, target) = (code.bytes.len() as u32, Target::Stub(to));
    code.relocations.push(Relocation { offset, kind: RelocationKind::Relative, target, addend: -4 });
    // The displacement, and a six-byte nop.
    code.bytes.extend([0, 0, 0, 0, 0x66, 0x0f, 0x1f, 0x44, 0, 0]);
}
