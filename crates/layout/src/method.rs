//! The part of a method that machine code reads, and the convention for calling it.
//!
//! ```text
//! rdi                  the method's address
//! rsi rdx rcx r8 r9    argument slots 0 to 4; slot n from 5 on is in ThreadHeader::arguments[n]
//! r15                  the thread, preserved
//! rbp                  the caller's frame, preserved; no other register is
//! rax                  the result
//! ```
//!
//! Arguments travel as JVMS 2.6.1 numbers them, so no adapter needs a descriptor. A `long` or `double` is whole in
//! the first of its two slots and the second is undefined. Floating-point values travel as their bits. The upper
//! half of a slot that holds an `int` or a `float` is undefined. The stack is 16-byte aligned at the call.

use std::sync::atomic::AtomicUsize;

/// How many argument slots travel in registers.
pub const REGISTER_SLOTS: usize = 5;

#[repr(C)]
pub struct MethodHeader {
    /// The code to call: the compiled method, or else the adapter that enters the interpreter.
    pub entry: AtomicUsize,
}
