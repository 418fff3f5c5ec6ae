//! Calling methods and constructors. Each comes in three forms: variadic, with a `va_list`, and with `jvalue`s.

use siphon_classfile::BasicType;
use siphon_macros::jni_function;
use siphon_method_area::{Class, Method};
use siphon_runtime::{Cx, Handle, Thrown, Value};
use smallvec::SmallVec;

use super::objects::new_instance;
use crate::JObject;
use crate::arch::{VaList, variadic};
use crate::binding::is_float;

/// # Safety
/// If `ty` is a reference, `bits` must be a valid `jobject`.
pub(super) unsafe fn value_from_c<'s>(cx: &Cx<'s>, ty: BasicType, bits: u64) -> Value<'s> {
    // SAFETY: the caller vouches for the reference.
    unsafe {
        match ty {
            BasicType::Reference => JObject::from_bits(bits).resolve(cx).into(),
            _ => Value::from_bits(cx, ty, bits),
        }
    }
}

/// Where C has put a call's arguments.
enum Source {
    List(VaList),
    Array(*const u64),
}

impl Source {
    fn list(list: *const VaList) -> Source {
        // SAFETY: the functions below take nothing but a `va_list` there. Reading a copy leaves the caller's as it was.
        Source::List(unsafe { list.read() })
    }

    fn arguments<'s>(mut self, cx: &Cx<'s>, method: &Method, receiver: Option<Handle<'s>>) -> SmallVec<[Value<'s>; 8]> {
        let parameters = method.parsed_descriptor().parameters().enumerate().map(|(index, parameter)| {
            let ty = parameter.basic;
            // SAFETY: the caller of a JNI function passes arguments that match the method's descriptor.
            unsafe {
                match &mut self {
                    Source::List(list) if ty == BasicType::Float => (f64::from_bits(list.next(true)) as f32).into(),
                    Source::List(list) => value_from_c(cx, ty, list.next(is_float(ty))),
                    Source::Array(array) => value_from_c(cx, ty, array.add(index).read()),
                }
            }
        });
        receiver.map(Value::from).into_iter().chain(parameters).collect()
    }
}

/// Defines the three forms of a function whose last parameter is a [`Source`].
macro_rules! forms {
    ($body:ident($($name:ident: $type:ty),*) => $variadic:ident($named:tt), $with_list:ident, $with_array:ident) => {
        variadic!(fn $variadic($named) = $with_list);

        #[jni_function]
        pub fn $with_list<'s>(cx: &mut Cx<'s>, $($name: $type,)* list: *const VaList) -> Result<Value<'s>, Thrown> {
            $body(cx, $($name,)* Source::list(list))
        }

        #[jni_function]
        pub fn $with_array<'s>(cx: &mut Cx<'s>, $($name: $type,)* array: *const u64) -> Result<Value<'s>, Thrown> {
            $body(cx, $($name,)* Source::Array(array))
        }
    };
}

forms!(construct(class: &'static Class, id: &'static Method) => new_object(3), new_object_v, new_object_a);
forms!(invoke_virtual(this: Handle<'s>, id: &'static Method) => call_virtual(3), call_virtual_v, call_virtual_a);
forms!(invoke_static(class: JObject, id: &'static Method) => call_static(3), call_static_v, call_static_a);
forms! {
    invoke_exactly(this: Handle<'s>, class: JObject, id: &'static Method)
        => call_nonvirtual(4), call_nonvirtual_v, call_nonvirtual_a
}

type Returned<'s> = Result<Value<'s>, Thrown>;

fn construct<'s>(cx: &mut Cx<'s>, class: &'static Class, method: &'static Method, source: Source) -> Returned<'s> {
    let object = new_instance(cx, class)?;
    cx.invoke(method, &source.arguments(cx, method, Some(object))).map(|_| object.into())
}

fn invoke_virtual<'s>(cx: &mut Cx<'s>, this: Handle<'s>, method: &'static Method, source: Source) -> Returned<'s> {
    cx.invoke_virtual(method, &source.arguments(cx, method, Some(this)))
}

fn invoke_static<'s>(cx: &mut Cx<'s>, _: JObject, method: &'static Method, source: Source) -> Returned<'s> {
    cx.invoke(method, &source.arguments(cx, method, None))
}

fn invoke_exactly<'s>(
    cx: &mut Cx<'s>,
    this: Handle<'s>,
    _: JObject,
    method: &'static Method,
    source: Source,
) -> Returned<'s> {
    cx.invoke(method, &source.arguments(cx, method, Some(this)))
}
