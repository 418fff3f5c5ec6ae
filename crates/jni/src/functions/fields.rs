//! Reading and writing fields.

use std::sync::atomic::Ordering::Relaxed;

use siphon_classfile::BasicType;
use siphon_macros::jni_function;
use siphon_method_area::Field;
use siphon_runtime::{AgentEvent, Cx, Handle, Value, vm};

use crate::arch::Returned;
use crate::binding::{bits_from_c, is_float};
use crate::marshal::JavaType;
use crate::{Env, JObject};

#[inline]
fn tell_debugger(cx: &mut Cx, holder: Handle, field: &'static Field, value: Option<Value>) {
    if vm().is_debugged.load(Relaxed) {
        cx.tell_agents(AgentEvent::Accessing { holder, field, value });
    }
}

/// A value arrives in the register of one of two parameters.
///
/// # Safety
/// It must be of type `ty`.
#[inline(always)]
unsafe fn value_from_c<'s>(cx: &mut Cx<'s>, ty: BasicType, integer: i64, float: f64) -> Value<'s> {
    let bits = if is_float(ty) { float.to_bits() } else { integer as u64 };
    // SAFETY: the caller's promise.
    unsafe { Value::from_bits(cx, ty, bits_from_c(cx, ty, bits)) }
}

/// The holder of a static field is its class, and is ignored.
#[jni_function]
#[inline(never)]
pub fn get<'s>(cx: &mut Cx<'s>, holder: Handle, field: &'static Field) -> Value<'s> {
    tell_debugger(cx, holder, field, None);
    cx.get_field(Some(holder), field)
}

#[jni_function]
#[inline(never)]
pub fn set(cx: &mut Cx, holder: Handle, field: &'static Field, integer: i64, float: f64) {
    // SAFETY: the caller passes a value of the field's type.
    let value = unsafe { value_from_c(cx, field.ty(), integer, float) };
    tell_debugger(cx, holder, field, Some(value));
    cx.set_field(Some(holder), field, value);
}

/// Runs `access`, compiled for a primitive `T`, if the field has that type and nothing can throw or call an agent.
///
/// # Safety
/// The arguments must be valid as JNI defines them.
#[inline(always)]
unsafe fn quickly<T: JavaType, R>(
    env: Env,
    holder: JObject,
    field: Option<&'static Field>,
    access: impl FnOnce(&mut Cx, Handle, &Field) -> R,
) -> Option<R> {
    env.thread().enter(|cx| {
        cx.scope(|cx| {
            // SAFETY: the caller's promise.
            let (holder, field) = unsafe { (holder.resolve(cx)?, field?) };
            (!vm().is_debugged.load(Relaxed) && field.ty() == T::TYPE).then(|| access(cx, holder, field))
        })
    })
}

pub unsafe extern "C" fn get_primitive<T: JavaType>(
    env: Env,
    holder: JObject,
    field: Option<&'static Field>,
) -> Returned {
    let read = |cx: &mut Cx, holder: Handle, field: &Field| cx.get_field(Some(holder), field).to_bits(cx);
    // SAFETY: C passes valid arguments.
    unsafe { quickly::<T, _>(env, holder, field, read).map_or_else(|| get(env, holder, field), Returned::both) }
}

pub unsafe extern "C" fn set_primitive<T: JavaType>(
    env: Env,
    holder: JObject,
    field: Option<&'static Field>,
    integer: i64,
    float: f64,
) {
    // SAFETY: C passes valid arguments, and a value of the field's type.
    unsafe {
        let write = |cx: &mut Cx, holder: Handle, field: &Field| {
            let value = value_from_c(cx, T::TYPE, integer, float);
            cx.set_field(Some(holder), field, value);
        };
        quickly::<T, _>(env, holder, field, write).unwrap_or_else(|| set(env, holder, field, integer, float));
    }
}
