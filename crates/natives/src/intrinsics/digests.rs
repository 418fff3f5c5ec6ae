//! The compression functions of SHA-1 and SHA-2.

use siphon_jni::native;
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Primitive, Raw, Reference};

/// Runs `function` on the digest's `state` and the block at `offset`.
fn compress<Java: Primitive, Word: Copy, const WORDS: usize, const BLOCK: usize>(
    state: Option<Raw<'_>>,
    (bytes, offset): (Raw<'_>, i32),
    unsigned: fn(Java) -> Word,
    signed: fn(Word) -> Java,
    function: fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
) {
    let state = state.expect("a digest has its state");
    let mut words = std::array::from_fn(|index| unsigned(state.elements()[index]));
    function(&mut words, &bytes.elements()[offset as usize..].as_chunks().0[..1]);
    state.set_elements(0, &words.map(signed));
}

macro_rules! digests {
    ($($name:ident: $class:literal, $java:ty, $word:ty, $function:path;)*) => {$(
        #[native(concat!("sun/security/provider/", $class, ".implCompress0"))]
        fn $name(cx: &mut Cx, digest: Handle, bytes: Handle, offset: i32) {
            static CLASS: KnownClass = KnownClass::new(concat!("sun/security/provider/", $class));
            static STATE: KnownField<Reference> = KnownField::new(&CLASS, "state");
            let (state, block) = (cx.get(digest).reference(&STATE), (cx.get(bytes), offset));
            compress(state, block, <$java>::cast_unsigned, <$word>::cast_signed, $function);
        }
    )*};
}

digests! {
    compress_sha1: "SHA", i32, u32, sha1::block_api::compress;
    compress_sha256: "SHA2", i32, u32, sha2::block_api::compress256;
    compress_sha512: "SHA5", i64, u64, sha2::block_api::compress512;
}
