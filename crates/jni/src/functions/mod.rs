//! The JNI functions, and the table through which native code calls them.
//!
//! Where the specification has one function for each type, the method, field or array says which type is meant, so
//! one function usually serves them all.

mod arrays;
mod calls;
pub(crate) mod classes;
mod exceptions;
mod fields;
mod members;
mod objects;
mod references;
mod strings;

use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::atomic::AtomicPtr;

use jni_sys::*;
use siphon_macros::jni_function;
use siphon_runtime::{Cx, vm};

use self::fields::{get_primitive, set_primitive};
use crate::host::host;
use crate::marshal::Succeeded;

const ENTRY_BYTES: usize = size_of::<usize>();
const ENTRIES: usize = size_of::<JNINativeInterface_>() / ENTRY_BYTES;

/// Each row fills consecutive entries from the named one, `* n` times over. The rows must leave no gap.
macro_rules! table {
    ($($first:ident: [$($function:expr),*] $(* $times:literal)?;)*) => {{
        let mut entries = [const { AtomicPtr::new(std::ptr::null_mut()) }; ENTRIES];
        let mut next = offset_of!(JNINativeInterface__24, GetVersion) / ENTRY_BYTES;
        $(
            assert!(next * ENTRY_BYTES == offset_of!(JNINativeInterface__24, $first), stringify!($first));
            let row = [$($function as *mut ()),*];
            let mut index = 0;
            while index < row.len() $(* $times)? {
                entries[next] = AtomicPtr::new(row[index % row.len()]);
                (index, next) = (index + 1, next + 1);
            }
        )*
        assert!(next == ENTRIES);
        entries
    }};
}

static TABLE: [AtomicPtr<()>; ENTRIES] = table! {
    GetVersion: [get_version];
    DefineClass: [classes::define_class, classes::find_class];
    FromReflectedMethod: [members::from_reflected_method, members::from_reflected_field, members::to_reflected_method];
    GetSuperclass: [classes::get_superclass, classes::is_assignable_from];
    ToReflectedField: [members::to_reflected_field];
    Throw: [exceptions::throw, exceptions::throw_new];
    ExceptionOccurred: [exceptions::occurred, exceptions::describe, exceptions::clear, exceptions::fatal_error];
    PushLocalFrame: [references::push_local_frame, references::pop_local_frame];
    NewGlobalRef: [references::new_global, references::delete_global, references::delete_local];
    IsSameObject: [objects::is_same, references::new_local, references::ensure_local_capacity];
    AllocObject: [objects::allocate];
    NewObject: [calls::new_object, calls::new_object_v, calls::new_object_a];
    GetObjectClass: [objects::get_class, objects::is_instance_of];
    GetMethodID: [members::get_method_id];
    CallObjectMethod: [calls::call_virtual, calls::call_virtual_v, calls::call_virtual_a] * 10;
    CallNonvirtualObjectMethod: [calls::call_nonvirtual, calls::call_nonvirtual_v, calls::call_nonvirtual_a] * 10;
    GetFieldID: [members::get_field_id];
    GetObjectField: [fields::get];
    GetBooleanField: [get_primitive::<bool>, get_primitive::<i8>, get_primitive::<u16>, get_primitive::<i16>];
    GetIntField: [get_primitive::<i32>, get_primitive::<i64>, get_primitive::<f32>, get_primitive::<f64>];
    SetObjectField: [fields::set];
    SetBooleanField: [set_primitive::<bool>, set_primitive::<i8>, set_primitive::<u16>, set_primitive::<i16>];
    SetIntField: [set_primitive::<i32>, set_primitive::<i64>, set_primitive::<f32>, set_primitive::<f64>];
    GetStaticMethodID: [members::get_static_method_id];
    CallStaticObjectMethod: [calls::call_static, calls::call_static_v, calls::call_static_a] * 10;
    GetStaticFieldID: [members::get_static_field_id];
    GetStaticObjectField: [fields::get] * 9;
    SetStaticObjectField: [fields::set] * 9;
    NewString: [strings::new, strings::length, strings::chars, strings::release];
    NewStringUTF: [strings::new_utf, strings::utf_length, strings::utf_chars, strings::release];
    GetArrayLength: [arrays::length];
    NewObjectArray: [arrays::new_of_objects, arrays::get_element, arrays::set_element];
    NewBooleanArray: [arrays::new::<bool>, arrays::new::<i8>, arrays::new::<u16>, arrays::new::<i16>];
    NewIntArray: [arrays::new::<i32>, arrays::new::<i64>, arrays::new::<f32>, arrays::new::<f64>];
    GetBooleanArrayElements: [arrays::get_elements] * 8;
    ReleaseBooleanArrayElements: [arrays::release_elements] * 8;
    GetBooleanArrayRegion: [arrays::get_region] * 8;
    SetBooleanArrayRegion: [arrays::set_region] * 8;
    RegisterNatives: [members::register_natives, members::unregister_natives];
    MonitorEnter: [objects::monitor_enter, objects::monitor_exit];
    GetJavaVM: [get_java_vm];
    GetStringRegion: [strings::region, strings::utf_region];
    GetPrimitiveArrayCritical: [arrays::get_critical, arrays::release_critical];
    GetStringCritical: [strings::chars, strings::release];
    NewWeakGlobalRef: [references::new_weak_global, references::delete_global];
    ExceptionCheck: [exceptions::check];
    NewDirectByteBuffer: [objects::new_direct_buffer, objects::direct_buffer_address, objects::direct_buffer_capacity];
    GetObjectRefType: [references::kind];
    GetModule: [classes::get_module];
    IsVirtualThread: [objects::is_virtual_thread];
    GetStringUTFLengthAsLong: [strings::utf_length_as_long];
};

pub fn table() -> *const c_void {
    TABLE.as_ptr().cast()
}

/// The entries that this JDK's `jni.h` declares, for an agent to read or replace.
pub fn function_table() -> &'static [AtomicPtr<()>] {
    let end = match get_version() {
        ..JNI_VERSION_19 => offset_of!(JNINativeInterface__24, IsVirtualThread) / ENTRY_BYTES,
        JNI_VERSION_24.. => ENTRIES,
        _ => offset_of!(JNINativeInterface__24, GetStringUTFLengthAsLong) / ENTRY_BYTES,
    };
    &TABLE[..end]
}

/// The versions of JNI that came no later than that JDK. Since Java 9, each is named after its release.
pub fn versions_until(jdk: u32) -> impl Iterator<Item = i32> {
    let old = [JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6, JNI_VERSION_1_8];
    let new = [JNI_VERSION_9, JNI_VERSION_10, JNI_VERSION_19, JNI_VERSION_20, JNI_VERSION_21, JNI_VERSION_24];
    old.into_iter().chain(new).filter(move |version| (version >> 16) as u32 <= jdk)
}

#[unsafe(export_name = "JVM_IsSupportedJNIVersion")]
pub extern "C" fn is_supported_version(version: i32) -> bool {
    versions_until(vm().jdk.version).any(|supported| supported == version)
}

extern "C" fn get_version() -> i32 {
    versions_until(vm().jdk.version).max().unwrap_or(JNI_VERSION_1_1)
}

#[jni_function]
fn get_java_vm(_: &Cx, result: *mut *const JavaVM) -> Succeeded {
    // SAFETY: the caller passes room for the result.
    unsafe { result.write((host().java_vm)()) };
    Succeeded
}

/// The caller's array. A null one is empty.
///
/// # Safety
/// `start` must be null or point at `length` values that last for `'a`.
pub unsafe fn c_array<'a, T>(start: *const T, length: i32) -> &'a [T] {
    // SAFETY: the caller vouches for the memory.
    if length <= 0 || start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length as usize) } }
}

/// A copy that C owns until it passes it to `free`. `is_copy`, unless it is null, is told so.
///
/// # Safety
/// `is_copy` must be null or valid to write.
unsafe fn copy_for_c<T: Copy>(cx: &mut Cx, values: &[T], is_copy: *mut u8) -> Result<*mut T, siphon_runtime::Thrown> {
    // SAFETY: the new memory has room for the values. Its extra zero ends a string.
    unsafe {
        let copy = libc::malloc(size_of_val(values) + size_of::<T>()).cast::<T>();
        if copy.is_null() {
            return Err(cx.throw_out_of_memory("C heap space"));
        }
        copy.copy_from_nonoverlapping(values.as_ptr(), values.len());
        copy.add(values.len()).write_bytes(0, 1);
        if let Some(is_copy) = is_copy.as_mut() {
            *is_copy = 1;
        }
        Ok(copy)
    }
}
