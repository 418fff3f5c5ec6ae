//! Arithmetic that `libjava` also implements, but that is too small to be worth a JNI transition.

use siphon_jni::native;
use siphon_runtime::Cx;

#[native(static "java/lang/Float.floatToRawIntBits")]
fn float_to_bits(_: &mut Cx, value: f32) -> i32 {
    value.to_bits() as i32
}

#[native(static "java/lang/Float.intBitsToFloat")]
fn float_from_bits(_: &mut Cx, bits: i32) -> f32 {
    f32::from_bits(bits as u32)
}

#[native(static "java/lang/Double.doubleToRawLongBits")]
fn double_to_bits(_: &mut Cx, value: f64) -> i64 {
    value.to_bits() as i64
}

#[native(static "java/lang/Double.longBitsToDouble")]
fn double_from_bits(_: &mut Cx, bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

#[native(static "java/lang/StrictMath.sqrt")]
fn sqrt(_: &mut Cx, value: f64) -> f64 {
    value.sqrt()
}

#[native(static "java/lang/StringUTF16.isBigEndian")]
fn is_big_endian(_: &mut Cx) -> bool {
    cfg!(target_endian = "big")
}
