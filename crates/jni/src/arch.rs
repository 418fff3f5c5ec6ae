//! The C calling convention: System V on x86-64.

use std::arch::naked_asm;
use std::mem::offset_of;

use smallvec::SmallVec;

pub(crate) const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// Both result registers, `rax` and `xmm0`. A narrower value lies in the low bits of one.
#[repr(C)]
pub struct Returned {
    pub integer: u64,
    pub float: f64,
}

impl Returned {
    pub const fn both(bits: u64) -> Returned {
        Returned { integer: bits, float: f64::from_bits(bits) }
    }
}

/// The registers that carry arguments and results.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    /// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`; then `rax`, which tells a variadic function how many floats it has.
    pub integers: [u64; INTEGER_REGISTERS + 1],
    pub floats: [u64; FLOAT_REGISTERS],
}

impl Registers {
    /// Calls `function`, and keeps what it leaves in `rax`, `rdx`, `xmm0` and `xmm1`.
    ///
    /// # Safety
    /// It must be a C function that takes these arguments.
    #[inline]
    pub unsafe fn call(&mut self, function: usize, stack: &[u64]) {
        // SAFETY: the caller vouches for the function.
        unsafe { trampoline(self, function, stack.as_ptr(), stack.len()) }
    }
}

/// # Safety
/// `function` must be a C function whose arguments are the first of `integers`.
#[inline]
pub(crate) unsafe fn call_with_integers(function: usize, integers: [u64; INTEGER_REGISTERS]) -> Returned {
    type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> Returned;
    let [a, b, c, d, e, f] = integers;
    // SAFETY: in this convention a function ignores further registers, and any result is in one of these two.
    unsafe { std::mem::transmute::<usize, Function>(function)(a, b, c, d, e, f) }
}

/// The arguments of a call to C, each in the next free place.
#[derive(Default)]
pub(crate) struct Call {
    registers: Registers,
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; 8]>,
}

impl Call {
    #[inline]
    pub fn push(&mut self, bits: u64, is_float: bool) {
        let (registers, count) = match is_float {
            true => (&mut self.registers.floats[..], &mut self.float_count),
            false => (&mut self.registers.integers[..INTEGER_REGISTERS], &mut self.integer_count),
        };
        match registers.get_mut(*count) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        *count += 1;
    }

    /// # Safety
    /// As for [`Registers::call`].
    #[inline]
    pub unsafe fn invoke(&mut self, function: usize) -> Returned {
        // SAFETY: the caller vouches for the function.
        unsafe { self.registers.call(function, &self.stack) };
        let Registers { integers: [.., rax], floats: [xmm0, ..] } = self.registers;
        Returned { integer: rax, float: f64::from_bits(xmm0) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn trampoline(registers: &mut Registers, function: usize, stack: *const u64, words: usize) {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rdi",
        "test cl, 1",
        "jnz 2f",
        "push rax",
        "jmp 3f",
        "2: push [rdx + 8 * rcx - 8]",
        "dec rcx",
        "3: test rcx, rcx",
        "jnz 2b",
        "mov r11, rsi",
        ".irp n,0,1,2,3,4,5,6,7",
        "movq xmm\\n, [rdi + {floats} + 8 * \\n]",
        ".endr",
        "mov rsi, [rdi + {integers} + 8]",
        "mov rdx, [rdi + {integers} + 16]",
        "mov rcx, [rdi + {integers} + 24]",
        "mov r8, [rdi + {integers} + 32]",
        "mov r9, [rdi + {integers} + 40]",
        "mov rax, [rdi + {integers} + 48]",
        "mov rdi, [rdi + {integers}]",
        "call r11",
        "mov rdi, [rbp - 8]",
        "mov [rdi + {integers} + 48], rax",
        "mov [rdi + {integers} + 16], rdx",
        "movq [rdi + {floats}], xmm0",
        "movq [rdi + {floats} + 8], xmm1",
        "leave",
        "ret",
        integers = const offset_of!(Registers, integers),
        floats = const offset_of!(Registers, floats),
    )
}

/// What a `va_list` points to.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    /// The integer registers, then 16 bytes for each floating-point one.
    registers: *const u64,
}

impl VaList {
    /// The next argument. A `float` has been promoted to `double`.
    ///
    /// # Safety
    /// There must be one, of that kind.
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, step, end) = match is_float {
            true => (&mut self.float_offset, 16, 8 * INTEGER_REGISTERS + 16 * FLOAT_REGISTERS),
            false => (&mut self.integer_offset, 8, 8 * INTEGER_REGISTERS),
        };
        // SAFETY: the argument lies among the saved registers until those run out, and then on the stack.
        unsafe {
            if (*offset as usize) < end {
                *offset += step;
                self.registers.byte_add((*offset - step) as usize).read()
            } else {
                self.stack = self.stack.add(1);
                self.stack.sub(1).read()
            }
        }
    }
}

/// Defines a variadic C function with some named integer parameters. It passes those and a `va_list` to `$target`.
macro_rules! variadic {
    ($(#[$attribute:meta])* fn $name:ident(2) = $target:path) => {
        $crate::arch::variadic!($(#[$attribute])* $name, 2, "rdx", $target);
    };
    ($(#[$attribute:meta])* fn $name:ident(3) = $target:path) => {
        $crate::arch::variadic!($(#[$attribute])* $name, 3, "rcx", $target);
    };
    ($(#[$attribute:meta])* fn $name:ident(4) = $target:path) => {
        $crate::arch::variadic!($(#[$attribute])* $name, 4, "r8", $target);
    };
    ($(#[$attribute:meta])* $name:ident, $named:literal, $next_register:literal, $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        pub(crate) unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                // The saved registers take 176 bytes, and the list follows them.
                "sub rsp, 208",
                "mov [rsp + 16], rdx", "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
                ".irp n,0,1,2,3,4,5,6,7",
                "movaps [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                "mov dword ptr [rsp + 176], 8 * {named}",
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rbp + 16]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                concat!("lea ", $next_register, ", [rsp + 176]"),
                "call {target}",
                "leave",
                "ret",
                named = const $named,
                target = sym $target,
            )
        }
    };
}
pub(crate) use variadic;
