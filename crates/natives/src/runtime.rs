//! `java.lang.Runtime`, and what the machine supports.

use siphon_heap::Kind;
use siphon_jni::native;
use siphon_method_area::Class;
use siphon_runtime::{Cx, Handle, Thrown, vm};

/// Declares methods of `Runtime`, whose C forms take neither a `JNIEnv` nor the receiver.
macro_rules! methods {
    ($($method:literal $export:literal fn $name:ident($cx:pat) -> $ty:ty $body:block)*) => {$(
        #[native(export_without_env = $export)]
        fn $name($cx: &mut Cx) -> $ty $body

        const _: () = {
            #[native(concat!("java/lang/Runtime.", $method))]
            fn method(cx: &mut Cx, _: Handle) -> $ty {
                $name(cx)
            }
        };
    )*};
}

methods! {
    "gc" "JVM_GC" fn gc(cx) -> () {
        if !vm().options.disable_explicit_gc {
            cx.collect(Kind::Full);
        }
    }
    "maxMemory" "JVM_MaxMemory" fn max_memory(_) -> i64 { vm().heap.usage().max as i64 }
    "totalMemory" "JVM_TotalMemory" fn total_memory(_) -> i64 { vm().heap.usage().committed() as i64 }
    "freeMemory" "JVM_FreeMemory" fn free_memory(_) -> i64 {
        let usage = vm().heap.usage();
        usage.committed().saturating_sub(usage.used()) as i64
    }
    "availableProcessors" "JVM_ActiveProcessorCount" fn available_processors(_) -> i32 {
        vm().options.processor_count.unwrap_or_else(siphon_os::processor_count) as i32
    }
}

#[native(static "java/util/concurrent/atomic/AtomicLong.VMSupportsCS8", export_without_env = "JVM_SupportsCX8")]
fn supports_long_compare_and_set(_: &mut Cx) -> bool {
    cfg!(target_has_atomic = "64")
}

#[native(static "jdk/internal/vm/vector/VectorSupport.registerNatives")]
fn register_vector_natives(_: &mut Cx) -> i32 {
    0
}

/// The compiler has no vector intrinsics, which -1 tells the Vector API.
#[native(static "jdk/internal/vm/vector/VectorSupport.getMaxLaneCount")]
fn max_lane_count(_: &mut Cx, _: &'static Class) -> i32 {
    -1
}

/// The features that the Vector API may rely on: none.
#[native(static "jdk/internal/vm/vector/VectorSupport.getCPUFeatures")]
fn vector_cpu_features<'s>(cx: &mut Cx<'s>) -> Result<Handle<'s>, Thrown> {
    cx.new_string("")
}
