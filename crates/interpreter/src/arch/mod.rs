//! The jumps between handlers and across the boundary with compiled code, for x86-64.
//!
//! A handler takes its [`Registers`] as the six System V argument registers.

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

use siphon_layout::frame::{FrameHeader, HEADER_BYTES};
use siphon_layout::method::REGISTER_SLOTS;
use siphon_runtime::Thread;

use crate::entry::{ADAPTER_EXTENT, Adapt, Returned};
use crate::registers::{Registers, handler};
use crate::unwind::unwind;

/// The stack pointer for handlers that work on a frame reaching down to `end`: as if they had just been called.
#[inline(always)]
pub const fn floor_below(end: usize) -> usize {
    (end & !15) - 8
}

macro_rules! leave {
    ($r:expr, $($rest:tt)*) => {
        asm!(
            "mov rsp, r8",
            $($rest)*
            in("rdi") $r.thread, in("rsi") $r.pc, in("rdx") $r.sp, in("rcx") $r.fp, in("r8") $r.floor,
            options(noreturn, nostack),
        )
    };
}

/// Runs the operation at `pc`.
///
/// # Safety
/// For this and the other jumps, the registers must describe a frame as its next handler expects it.
#[inline(always)]
pub unsafe fn dispatch(r: Registers) -> ! {
    // SAFETY: handlers never return, so abandoning this one's frame and saved registers is unobservable.
    unsafe { leave!(r, "jmp [rsi]",) }
}

/// # Safety
/// As for [`dispatch`].
#[inline(always)]
pub unsafe fn jump(r: Registers, handler: usize, operand: u64) -> ! {
    // SAFETY: as in `dispatch`.
    unsafe { leave!(r, "jmp rax", in("rax") handler, in("r9") operand,) }
}

/// Completes the header of the frame that `r` describes, then jumps. The header may lie where the running handler
/// has its own temporaries, so it is written only after the stack pointer has moved.
///
/// # Safety
/// As for [`dispatch`].
#[inline(always)]
pub unsafe fn push_frame(r: Registers, caller: usize, method: u32, extent: u32, handler: usize) -> ! {
    const {
        assert!(
            offset_of!(FrameHeader, method) + 8 == HEADER_BYTES && offset_of!(FrameHeader, extent) + 4 == HEADER_BYTES
        )
    };
    // SAFETY: as in `dispatch`.
    unsafe {
        leave!(
            r, "mov [rcx], r10", "mov [rcx - 8], r9d", "mov [rcx - 4], r11d", "jmp rax",
            in("rax") handler, in("r9") method, in("r10") caller, in("r11") extent,
        )
    }
}

/// Calls compiled code on behalf of the frame at `fp`, whose operand stack ends at `top`.
///
/// # Safety
/// The frame's `pc` and `depth` must be saved, and the arguments must suit the code.
#[inline(always)]
pub unsafe fn call_compiled(
    thread: &Thread,
    fp: usize,
    top: usize,
    code: usize,
    method: u32,
    slots: [u64; REGISTER_SLOTS],
) -> ! {
    // SAFETY: as in `dispatch`.
    unsafe {
        asm!(
            "mov rbp, r10", "mov rsp, r11", "jmp {call}",
            call = sym call_from_interpreter,
            in("r15") thread, in("r10") fp, in("r11") top & !15, in("rax") code, in("rdi") u64::from(method),
            in("rsi") slots[0], in("rdx") slots[1], in("rcx") slots[2], in("r8") slots[3], in("r9") slots[4],
            options(noreturn, nostack),
        )
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call_from_interpreter() -> ! {
    naked_asm!(
        "call rax",
        ".globl siphon_interpreter_return",
        ".hidden siphon_interpreter_return",
        "siphon_interpreter_return:",
        "mov rdi, r15",
        "mov rcx, rbp",
        "mov r9, rax",
        "mov eax, [rbp - 4]",
        "mov r8, rbp",
        "sub r8, rax",
        "and r8, -16",
        "sub r8, 8",
        "mov rsp, r8",
        "jmp {returned}",
        returned = sym handler::<Returned>,
    )
}

/// The return address of compiled code that the interpreter called.
pub fn interpreter_return() -> usize {
    unsafe extern "C" {
        fn siphon_interpreter_return();
    }
    siphon_interpreter_return as *const () as usize
}

/// Starts an adapter frame, with the register arguments on its operand stack.
#[unsafe(naked)]
unsafe extern "C" fn adapter() -> ! {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, {below}",
        "mov [rbp - {header} - 8], rsi",
        "mov [rbp - {header} - 16], rdx",
        "mov [rbp - {header} - 24], rcx",
        "mov [rbp - {header} - 32], r8",
        "mov [rbp - {header} - 40], r9",
        "mov r9d, edi",
        "mov rdi, r15",
        "mov rcx, rbp",
        "mov r8, rsp",
        "jmp {adapt}",
        below = const ADAPTER_EXTENT.next_multiple_of(16) + 8,
        header = const HEADER_BYTES,
        adapt = sym handler::<Adapt>,
    )
}

/// The entry point, by the convention of [`siphon_layout::method`], that runs a method through the interpreter.
///
/// It polls, and throws `StackOverflowError`, so compiled code may jump here when its own stack check fails.
pub fn adapter_address() -> usize {
    adapter as *const () as usize
}

/// Returns `result` to the caller of the adapter frame at `fp`.
///
/// # Safety
/// That frame must be the youngest.
#[inline(always)]
pub unsafe fn leave_adapter(thread: &Thread, fp: usize, result: u64) -> ! {
    // SAFETY: as in `dispatch`.
    unsafe {
        asm!("mov rsp, rcx", "pop rbp", "ret", in("r15") thread, in("rcx") fp, in("rax") result, options(noreturn, nostack))
    }
}

/// Continues a compiled or entry frame at `pc`.
///
/// # Safety
/// The frame must expect that.
#[inline(always)]
pub unsafe fn continue_frame(thread: &Thread, fp: usize, sp: usize, pc: usize) -> ! {
    // SAFETY: as in `dispatch`.
    unsafe {
        asm!(
            "mov rbp, rcx", "mov rsp, rsi", "jmp rdi",
            in("r15") thread, in("rcx") fp, in("rsi") sp, in("rdi") pc,
            options(noreturn, nostack),
        )
    }
}

#[unsafe(naked)]
unsafe extern "C" fn unwind_stub() -> ! {
    naked_asm!("and rsp, -16", "mov rdi, r15", "call {unwind}", "ud2", unwind = sym unwind)
}

/// Where machine code jumps to throw the pending exception, with the thread in `r15` and its anchor set.
pub fn unwind_address() -> usize {
    unwind_stub as *const () as usize
}
