//! Binding a native method to its code (JVMS 5.6), and calling it if that is C.

use std::sync::atomic::{AtomicUsize, Ordering};

use siphon_classfile::{BasicType, FieldType, Utf8};
use siphon_method_area::{Method, metaspace};
use siphon_runtime::exceptions::UNSATISFIED_LINK;
use siphon_runtime::jdk::CLASS_LOADER;
use siphon_runtime::native::{Arguments, NativeCode};
use siphon_runtime::{Cx, KnownMethod, Raw, Thrown, Value};

use crate::arch::{self, Call, INTEGER_REGISTERS, Returned};
use crate::host::host;
use crate::{Declaration, Env, JObject, mangling, reference};

static FIND_NATIVE: KnownMethod = KnownMethod::named(&CLASS_LOADER, "findNative");

/// How to call the C function behind a method.
pub(crate) struct Binding {
    /// Zero until it is registered or found.
    function: AtomicUsize,
    parameters: &'static [Parameter],
}

#[derive(Clone, Copy)]
struct Parameter {
    ty: BasicType,
    slot: u8,
}

impl Parameter {
    /// A reference argument's local reference is its own slot in the frame.
    ///
    /// # Safety
    /// The arguments must be those of the parameter's method.
    #[inline(always)]
    unsafe fn bits(self, arguments: Arguments<'_>) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            match self.ty {
                BasicType::Reference => JObject::local(arguments.reference(self.slot.into())).to_bits(),
                _ => arguments.bits(self.slot.into()),
            }
        }
    }
}

impl Binding {
    #[inline]
    pub(crate) fn of(method: &'static Method) -> &'static Binding {
        let cell = &method.details().native_function;
        let mut address = cell.load(Ordering::Acquire);
        if address == 0 {
            let new = Binding::create(method);
            address = cell.compare_exchange(0, new, Ordering::AcqRel, Ordering::Acquire).err().unwrap_or(new);
        }
        // SAFETY: only the address of a `Binding` is stored.
        unsafe { metaspace::at(address as u32) }
    }

    #[cold]
    fn create(method: &Method) -> usize {
        // The JDK's own natives mostly make system calls, beside which a fence is nothing.
        if !method.class().loader().is_trusted() {
            siphon_runtime::thread::expect_foreign_calls();
        }
        let mut next = usize::from(!method.is_static());
        let parameters = method.parsed_descriptor().parameters().map(|FieldType { basic: ty, .. }| {
            next += ty.slots();
            Parameter { ty, slot: (next - ty.slots()) as u8 }
        });
        let parameters = method.class().arena().store_all(parameters.collect::<Vec<_>>());
        let binding = Binding { function: AtomicUsize::new(0), parameters };
        metaspace::address_of(method.class().arena().store(binding)) as usize
    }

    /// With zero, the next call searches the libraries.
    pub(crate) fn register(&self, function: usize) {
        self.function.store(function, Ordering::Release);
    }

    /// The cheapest code that can call it.
    fn caller(&self) -> NativeCode {
        const IN_REGISTERS: [NativeCode; INTEGER_REGISTERS - 1] = [
            call_in_registers::<0>,
            call_in_registers::<1>,
            call_in_registers::<2>,
            call_in_registers::<3>,
            call_in_registers::<4>,
        ];
        let has_floats = self.parameters.iter().any(|parameter| is_float(parameter.ty));
        IN_REGISTERS.get(self.parameters.len()).filter(|_| !has_floats).copied().unwrap_or(call_with_any)
    }

    #[inline(always)]
    fn function(&self, cx: &mut Cx, method: &'static Method) -> Result<usize, Thrown> {
        match self.function.load(Ordering::Acquire) {
            0 => self.search(cx, method),
            function => Ok(function),
        }
    }

    #[cold]
    #[inline(never)]
    fn search(&self, cx: &mut Cx, method: &'static Method) -> Result<usize, Thrown> {
        cx.scope(|cx| search_libraries(cx, method)).inspect(|&function| self.register(function))
    }
}

/// Finds the code of a native method: the VM's own, else what was registered, else what a library exports.
pub fn bind_native(cx: &mut Cx, method: &'static Method) -> Result<NativeCode, Thrown> {
    match method.class().loader().is_trusted().then(|| Declaration::find(method)).flatten() {
        Some(declaration) => Ok(declaration.code),
        None => Binding::of(method).function(cx, method).map(|_| Binding::of(method).caller()),
    }
}

/// The address of the C function that a native method is bound to, if it is.
pub fn c_function_of(method: &'static Method) -> Option<usize> {
    Some(Binding::of(method).function.load(Ordering::Acquire)).filter(|&function| function != 0)
}

#[cold]
fn search_libraries(cx: &mut Cx, method: &'static Method) -> Result<usize, Thrown> {
    let class = method.class();
    let symbols = mangling::symbols(class.name(), method.name(), method.descriptor());
    if class.loader().is_boot()
        && let Some(function) = symbols.iter().find_map(|symbol| host().libjava.symbol(symbol))
    {
        return Ok(function.addr().get());
    }
    let find_native = FIND_NATIVE.load(cx)?;
    let loader = Value::from(cx.root_nullable(cx.loader_object(class.loader())));
    for symbol in symbols {
        let symbol = cx.new_string_from_utf8(Utf8(symbol.as_bytes()))?.into();
        let found = if find_native.argument_slots() == 2 {
            cx.invoke(find_native, &[loader, symbol])?
        } else {
            // This form also checks that the class's module may use native code.
            let name = cx.new_string_from_utf8(method.name())?.into();
            cx.invoke(find_native, &[loader, cx.mirror(class).into(), symbol, name])?
        };
        if found.long() != 0 {
            return Ok(found.long() as usize);
        }
    }
    Err(cx.throw(&UNSATISFIED_LINK, format_args!("'{}'", method.signature())))
}

pub(crate) fn is_float(ty: BasicType) -> bool {
    matches!(ty, BasicType::Float | BasicType::Double)
}

/// For a function whose `N` parameters all travel in integer registers.
fn call_in_registers<'s, const N: usize>(cx: &mut Cx<'s>, method: &'static Method, arguments: Arguments<'s>) -> u64 {
    // SAFETY: the frame's slots and the function's parameters both follow the method's descriptor.
    call_c(cx, method, arguments, |cx, function, [env, subject], parameters| unsafe {
        let mut integers = [env, subject, 0, 0, 0, 0];
        (2..).zip(&parameters[..N]).for_each(|(register, parameter)| integers[register] = parameter.bits(arguments));
        cx.blocked(|| arch::call_with_integers(function, integers))
    })
}

fn call_with_any<'s>(cx: &mut Cx<'s>, method: &'static Method, arguments: Arguments<'s>) -> u64 {
    // SAFETY: as above.
    call_c(cx, method, arguments, |cx, function, leading, parameters| unsafe {
        let mut call = Call::default();
        leading.into_iter().for_each(|bits| call.push(bits, false));
        parameters.iter().for_each(|parameter| call.push(parameter.bits(arguments), is_float(parameter.ty)));
        cx.blocked(|| call.invoke(function))
    })
}

/// Has `pass` call the function with the environment, the receiver or class, and the parameters.
#[inline(always)]
fn call_c<'s>(
    cx: &mut Cx<'s>,
    method: &'static Method,
    arguments: Arguments<'s>,
    pass: impl FnOnce(&mut Cx<'s>, usize, [u64; 2], &[Parameter]) -> Returned,
) -> u64 {
    let binding = Binding::of(method);
    let Ok(function) = binding.function(cx, method) else { return 0 };
    let class = reference::open_frame_of(cx, method.class());
    // SAFETY: the frame's slots and the function's result follow the method's descriptor.
    unsafe {
        let subject = if method.is_static() { Some(cx.root(cx.get(class))) } else { arguments.reference(0) };
        let leading = [Env::of(cx.thread()).as_ptr() as u64, JObject::local(subject).to_bits()];
        let returned = pass(cx, function, leading, binding.parameters);
        match method.return_type() {
            BasicType::Int => returned.integer & u64::from(u32::MAX),
            BasicType::Long => returned.integer,
            BasicType::Void => 0,
            _ if cx.has_exception() => 0,
            BasicType::Reference => Raw::address_of(JObject::from_bits(returned.integer).get(cx)) as u64,
            ty if is_float(ty) => Value::from_bits(cx, ty, returned.float.to_bits()).to_bits(cx),
            ty => Value::from_bits(cx, ty, returned.integer).to_bits(cx),
        }
    }
}
