//! The state of an interrupted thread, for x86-64.

use iced_x86::{Decoder, DecoderOptions};

const LONGEST_INSTRUCTION: usize = 15;

/// Makes the thread go on after the instruction at which it faulted.
pub fn skip_instruction(context: &mut libc::ucontext_t) {
    let pc = &mut context.uc_mcontext.gregs[libc::REG_RIP as usize];
    // SAFETY: the instruction has just been fetched, and an access to memory is never the last code of its mapping.
    let code = unsafe { std::slice::from_raw_parts(*pc as *const u8, LONGEST_INSTRUCTION) };
    *pc += Decoder::new(64, code, DecoderOptions::NONE).decode().len() as i64;
}
