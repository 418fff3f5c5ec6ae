//! Assembly, for x86-64.

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

use siphon_layout::method::MethodHeader;
use siphon_layout::thread::ThreadHeader;

/// Where an entry frame keeps the anchor of the Java frames above it, below its frame pointer.
pub const SAVED_ANCHOR_OFFSET: usize = 8;

/// What an entry frame takes below its frame pointer.
pub const ENTRY_FRAME_BYTES: usize = 48;

/// Calls a method through an entry frame. The arguments are in the thread's argument slots, from 0.
///
/// # Safety
/// The thread must be current and running, and the arguments must suit the method.
#[unsafe(naked)]
pub unsafe extern "C" fn call_java(method: *const MethodHeader, thread: *const ThreadHeader) -> u64 {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push [rsi + {anchor}]",
        "push rbx", "push r12", "push r13", "push r14", "push r15",
        "mov r15, rsi",
        "mov rsi, [r15 + {arguments}]",
        "mov rdx, [r15 + {arguments} + 8]",
        "mov rcx, [r15 + {arguments} + 16]",
        "mov r8, [r15 + {arguments} + 24]",
        "mov r9, [r15 + {arguments} + 32]",
        "call [rdi + {entry}]",
        ".globl siphon_entry_return",
        ".hidden siphon_entry_return",
        "siphon_entry_return:",
        "mov rcx, [rbp - {saved_anchor}]",
        "mov [r15 + {anchor}], rcx",
        "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx",
        "leave",
        "ret",
        anchor = const offset_of!(ThreadHeader, anchor),
        arguments = const offset_of!(ThreadHeader, arguments),
        entry = const offset_of!(MethodHeader, entry),
        saved_anchor = const SAVED_ANCHOR_OFFSET,
    )
}

/// The return address that marks an entry frame.
pub fn entry_return() -> usize {
    unsafe extern "C" {
        fn siphon_entry_return();
    }
    siphon_entry_return as *const () as usize
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let sp;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) sp, options(nomem, nostack, preserves_flags)) };
    sp
}
