//! `Math.pow`, by the C library, which is several times as fast as `StrictMath` and within the same error.

use std::sync::LazyLock;

use siphon_jni::native;
use siphon_runtime::{Cx, fatal};

/// Linking the mathematical library would slow every start, so it is opened on first use.
static POW: LazyLock<extern "C" fn(f64, f64) -> f64> = LazyLock::new(|| {
    // SAFETY: the names are C strings, the library is never closed, and its `pow` has this type.
    let function = unsafe {
        let library = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY);
        std::mem::transmute::<*mut libc::c_void, Option<extern "C" fn(f64, f64) -> f64>>(libc::dlsym(
            library,
            c"pow".as_ptr(),
        ))
    };
    function.unwrap_or_else(|| fatal("could not find pow in libm.so.6"))
});

#[native(static "java/lang/Math.pow")]
fn power(_: &mut Cx, base: f64, exponent: f64) -> f64 {
    match exponent {
        // As the compiler has it.
        2.0 => base * base,
        // C gives NaN if the base is a signalling one.
        0.0 => 1.0,
        // C gives one.
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => POW(base, exponent),
    }
}
