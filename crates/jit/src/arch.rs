//! The x86-64 stubs between compiled code and Rust.
//!
//! Each makes a frame, sets the thread's anchor to it, and calls an [entry](crate::entries) with two
//! arguments and the thread.

use std::arch::naked_asm;
use std::mem::offset_of;

use siphon_codegen::CALL_BYTES;
use siphon_layout::class::{ClassHeader, DISPLAY_DEPTH, InterfaceEntry};
use siphon_layout::method::MethodHeader;
use siphon_layout::thread::ThreadHeader;

use crate::entries;

const ANCHOR: usize = offset_of!(ThreadHeader, anchor);

/// Saves or restores each register that can hold a value, in the word of the frame that `Slot::Register` names.
macro_rules! each_register {
    ($integer:literal, $float:literal) => {
        concat!(
            ".set word, 0\n",
            ".irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14\n",
            ".set word, word + 1\n",
            ".if word != 1 && word != 5 && word != 6\n",
            $integer,
            "\n.endif\n",
            ".endr\n",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14\n",
            $float,
            "\n.endr",
        )
    };
}

/// Stubs that preserve every register but `rax`, which brings the first argument and takes the result. The second
/// argument is in the thread.
macro_rules! preserving {
    ($($name:ident)*) => {$(
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                "sub rsp, 8 * 32",
                each_register!(r"mov [rbp - 8 * word], \register", r"movsd qword ptr [rbp - 8 * (17 + \n)], xmm\n"),
                "mov [r15 + {anchor}], rbp",
                "mov rdi, rax",
                "mov rsi, [r15 + {second}]",
                "mov rdx, r15",
                "call {entry}",
                each_register!(r"mov \register, [rbp - 8 * word]", r"movsd xmm\n, qword ptr [rbp - 8 * (17 + \n)]"),
                "leave",
                "ret",
                anchor = const ANCHOR,
                second = const offset_of!(ThreadHeader, result),
                entry = sym entries::$name,
            )
        }
    )*};
}

preserving!(poll barrier new new_array lock unlock is_subclass still_hot trap deoptimize_returning);

/// Like [`is_subclass`], which it leaves only a missing interface or a deeply nested class to.
#[unsafe(naked)]
pub unsafe extern "C" fn test_subclass() {
    naked_asm!(
        "push rcx", "push rdx", "push rsi", "push rdi",
        "mov esi, eax",
        "mov edx, [r15 + {second}]",
        "2: cmp esi, edx",
        "je 5f",
        "movzx ecx, byte ptr [rdx + {depth}]",
        "cmp ecx, {deep}",
        "je 3f",
        "cmp [rsi + 4 * rcx + {display}], edx",
        "jmp 5f",
        // Arrays are related as their components are.
        "3: cmp dword ptr [rdx + {component}], 0",
        "je 4f",
        "mov edx, [rdx + {component}]",
        "mov esi, [rsi + {component}]",
        "test esi, esi",
        "jnz 2b",
        "test edx, edx",
        "jmp 5f",
        "4: mov edi, edx",
        "imul edi, [rsi + {multiplier}]",
        "mov ecx, [rsi + {shift}]",
        "shr edi, cl",
        "mov ecx, [rsi + {table}]",
        "cmp [rcx + {entry} * rdi], edx",
        "je 5f",
        "pop rdi", "pop rsi", "pop rdx", "pop rcx",
        "jmp {slowly}",
        "5: pop rdi", "pop rsi", "pop rdx", "pop rcx",
        "sete al",
        "movzx eax, al",
        "ret",
        second = const offset_of!(ThreadHeader, result),
        depth = const offset_of!(ClassHeader, depth),
        deep = const DISPLAY_DEPTH,
        display = const offset_of!(ClassHeader, display),
        component = const offset_of!(ClassHeader, component),
        multiplier = const offset_of!(ClassHeader, interface_multiplier),
        shift = const offset_of!(ClassHeader, interface_shift),
        table = const offset_of!(ClassHeader, interface_table),
        entry = const size_of::<InterfaceEntry>(),
        slowly = sym is_subclass,
    )
}

/// Stubs that return the entry's result, or unwind if it left an exception pending.
macro_rules! throwing {
    ($($name:ident)*) => {$(
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                "mov [r15 + {anchor}], rbp",
                "mov rdx, r15",
                "call {entry}",
                "cmp qword ptr [r15 + {exception}], 0",
                "jne 2f",
                "pop rbp",
                "ret",
                "2: call {unwinder}",
                "jmp rax",
                anchor = const ANCHOR,
                exception = const offset_of!(ThreadHeader, exception),
                entry = sym entries::$name,
                unwinder = sym unwinder,
            )
        }
    )*};
}

throwing! {
    deoptimize_throwing
    throw catch null_pointer division_by_zero index_out_of_bounds class_cast array_store
    new_registered new_multi_array
}

extern "C" fn unwinder() -> usize {
    siphon_interpreter::unwind_address()
}

/// Called from just after a call in discarded code. Makes it look as if that call were still in progress.
#[unsafe(naked)]
pub unsafe extern "C" fn returned_to_discarded_code() {
    naked_asm!(
        "sub qword ptr [rsp], {call_bytes}",
        "jmp {stub}",
        call_bytes = const CALL_BYTES,
        stub = sym deoptimize_returning,
    )
}

/// Jumped to from the start of a method, with its arguments in place. Reports it, and starts the call again.
#[unsafe(naked)]
pub unsafe extern "C" fn counted_down() {
    naked_asm!(
        "push rax",
        "mov rax, rdi",
        "call {report}",
        "pop rax",
        "jmp [rdi + {entry}]",
        report = sym still_hot,
        entry = const offset_of!(MethodHeader, entry),
    )
}

/// Code that jumps to `target`, however far away, and changes no register.
pub fn trampoline(target: usize) -> Vec<u8> {
    // jmp [rip]
    [&[0xff, 0x25, 0, 0, 0, 0][..], &target.to_le_bytes()].concat()
}

/// A form of [`Leaf::CopyBytes`](siphon_optimizer::Leaf) that copies a short range without a branch on its length,
/// if the processor has masks.
pub fn masked_copy() -> Option<unsafe extern "C" fn(usize, usize, usize, usize, usize)> {
    use std::arch::is_x86_feature_detected as has;
    use std::arch::x86_64::{_bzhi_u32, _mm256_mask_storeu_epi8, _mm256_maskz_loadu_epi8};

    #[target_feature(enable = "avx512bw,avx512vl,bmi2")]
    unsafe extern "C" fn copy(from: usize, from_offset: usize, to: usize, to_offset: usize, bytes: usize) {
        let (from, to) = ((from + from_offset) as *const i8, (to + to_offset) as *mut i8);
        // SAFETY: the caller vouches for the ranges, and the mask keeps both accesses within them.
        unsafe {
            if bytes > 32 {
                return std::ptr::copy(from, to, bytes);
            }
            let mask = _bzhi_u32(u32::MAX, bytes as u32);
            _mm256_mask_storeu_epi8(to, mask, _mm256_maskz_loadu_epi8(mask, from));
        }
    }
    let is_allowed = siphon_runtime::vm().options.use_avx.is_none_or(|level| level >= 3);
    (is_allowed && has!("avx512bw") && has!("avx512vl") && has!("bmi2")).then_some(copy)
}
