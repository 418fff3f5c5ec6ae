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

/// A bit for each extension of the instruction set that compiled code or an intrinsic may depend on.
pub fn processor_features() -> u64 {
    macro_rules! detect {
        ($($name:tt)*) => { [$(is_x86_feature_detected!($name)),*] };
    }
    let features = detect!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "lzcnt" "bmi1" "bmi2" "movbe" "cmpxchg16b" "avx"
        "avx2" "fma" "f16c" "aes" "pclmulqdq" "sha" "avx512f" "avx512vl" "avx512bw" "avx512dq" "avx512vbmi" "avx512bitalg");
    features.into_iter().fold(0, |bits, has| bits << 1 | u64::from(has))
}
