//! Assembly, for x86-64.

use std::arch::naked_asm;

use crate::Thread;

/// A frame returns here in place of its frozen caller. This thaws that, and returns again by the restored address.
#[unsafe(naked)]
pub unsafe extern "C" fn return_barrier() {
    naked_asm!(
        "sub rsp, 8",
        "push rax",
        "mov rdi, r15",
        "call {narrow_gap}",
        "pop rax",
        "ret",
        narrow_gap = sym Thread::narrow_gap,
    )
}
