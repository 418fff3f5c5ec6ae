//! Binding a native method to its code (JVMS 5.6), and calling it if that is C.

use std::sync::atomic::{AtomicUsize, Ordering};

use siphon_classfile::{BasicType, Utf8};
use siphon_method_area::{Method, metaspace};
use siphon_runtime::exceptions::UNSATISFIED_LINK;
use siphon_runtime::jdk::CLASS_LOADER;
use siphon_runtime::native::{Arguments, NativeCode};
use siphon_runtime::{Cx, KnownMethod, Raw, Thrown, Value};

use crate::arch::{self, Call, INTEGER_REGISTERS};
use crate::host::host;
use crate::{Declaration, Env, JObject, mangling, reference};

static FIND_NATIVE: KnownMethod = KnownMethod::named(&CLASS_LOADER, "findNative");

/// How to call the C function behind a method.
pub(crate) struct Binding {
    /// Zero until it is registered or found.
    function: AtomicUsize,
    parameters: &'static [BasicType],
    /// Whether integer registers carry all the arguments.
    is_simple: bool,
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
        let parameters: Vec<BasicType> = method.parsed_descriptor().parameters().map(|ty| ty.basic).collect();
        let is_simple = 2 + parameters.len() <= INTEGER_REGISTERS && !parameters.iter().copied().any(is_float);
        let binding = Binding {
            function: AtomicUsize::new(0),
            is_simple,
            parameters: method.class().arena().store_all(parameters),
        };
        metaspace::address_of(method.class().arena().store(binding)) as usize
    }

    /// With zero, the next call searches the libraries.
    pub(crate) fn register(&self, function: usize) {
        self.function.store(function, Ordering::Release);
    }

    #[inline]
    fn function(&self, cx: &mut Cx, method: &'static Method) -> Result<usize, Thrown> {
        match self.function.load(Ordering::Acquire) {
            0 => cx.scope(|cx| search_libraries(cx, method)).inspect(|&function| self.register(function)),
            function => Ok(function),
        }
    }
}

/// Finds the code of a native method: the VM's own, else what was registered, else what a library exports.
pub fn bind_native(cx: &mut Cx, method: &'static Method) -> Result<NativeCode, Thrown> {
    match method.class().loader().is_trusted().then(|| Declaration::find(method)).flatten() {
        Some(declaration) => Ok(declaration.code),
        None => Binding::of(method).function(cx, method).map(|_| call_c as NativeCode),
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

/// A reference argument's local reference is its own slot in the frame.
fn call_c<'s>(cx: &mut Cx<'s>, method: &'static Method, arguments: Arguments<'s>) -> u64 {
    let binding = Binding::of(method);
    let Ok(function) = binding.function(cx, method) else { return 0 };
    reference::open_frame(cx);
    let env = Env::of(cx.thread()).as_ptr() as u64;
    let mut slot = usize::from(!method.is_static());
    // SAFETY: the frame's slots, the function's parameters and its result all follow the method's descriptor.
    unsafe {
        let subject = if method.is_static() { Some(cx.mirror(method.class())) } else { arguments.reference(0) };
        let subject = JObject::local(subject).to_bits();
        let parameters = binding.parameters.iter().map(|&ty| {
            let own = slot;
            slot += ty.slots();
            match ty {
                BasicType::Reference => (JObject::local(arguments.reference(own)).to_bits(), false),
                _ => (arguments.bits(own), is_float(ty)),
            }
        });
        let returned = if binding.is_simple {
            let mut integers = [env, subject, 0, 0, 0, 0];
            integers[2..].iter_mut().zip(parameters).for_each(|(register, (bits, _))| *register = bits);
            cx.blocked(|| arch::call_with_integers(function, integers))
        } else {
            let mut call = Call::default();
            [(env, false), (subject, false)]
                .into_iter()
                .chain(parameters)
                .for_each(|(bits, is_float)| call.push(bits, is_float));
            cx.blocked(|| call.invoke(function))
        };
        match method.return_type() {
            _ if cx.has_exception() => 0,
            BasicType::Reference => Raw::address_of(JObject::from_bits(returned.integer).get(cx)) as u64,
            ty if is_float(ty) => Value::from_bits(cx, ty, returned.float.to_bits()).to_bits(cx),
            ty => Value::from_bits(cx, ty, returned.integer).to_bits(cx),
        }
    }
}
