//! One block of AES on x86-64, straight from the library's round keys. Preparing for many would take longer.

use std::arch::x86_64::*;

/// `None` if the processor has no instructions for it.
pub fn crypt_block(round_keys: &[i32], block: [u8; 16], encrypts: bool) -> Option<[u8; 16]> {
    let is_supported = is_x86_feature_detected!("aes") && is_x86_feature_detected!("sse4.1");
    // SAFETY: the processor has the features.
    is_supported
        .then(|| unsafe { rounds(round_keys.as_chunks().0, u128::from_le_bytes(block), encrypts) }.to_le_bytes())
}

/// The keys are in words that are big-endian. For decryption the library puts the last key first.
#[target_feature(enable = "aes,sse4.1")]
fn rounds(keys: &[[i32; 4]], block: u128, encrypts: bool) -> u128 {
    let swap = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
    let key = |&[a, b, c, d]: &[i32; 4]| _mm_shuffle_epi8(_mm_setr_epi32(a, b, c, d), swap);
    let (first, middle, last) = match (keys, encrypts) {
        ([first, middle @ .., last], true) | ([last, first, middle @ ..], false) => (first, middle, last),
        _ => unreachable!("AES has at least ten rounds"),
    };
    let mut state = _mm_xor_si128(_mm_set_epi64x((block >> 64) as i64, block as i64), key(first));
    for round in middle {
        state = if encrypts { _mm_aesenc_si128(state, key(round)) } else { _mm_aesdec_si128(state, key(round)) };
    }
    state = if encrypts { _mm_aesenclast_si128(state, key(last)) } else { _mm_aesdeclast_si128(state, key(last)) };
    u128::from(_mm_extract_epi64::<1>(state) as u64) << 64 | u128::from(_mm_cvtsi128_si64(state) as u64)
}
