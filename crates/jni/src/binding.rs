//! Binding a native method to its code (JVMS 5.6), and calling it if that is C.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;
use siphon_classfile::{BasicType, Utf8};
use siphon_codegen::transitions::{JniCall, JniHost};
use siphon_interpreter::{direct, set_compiled_entry, unwind_address};
use siphon_method_area::{Method, MethodDetails, metaspace};
use siphon_runtime::exceptions::UNSATISFIED_LINK;
use siphon_runtime::jdk::CLASS_LOADER;
use siphon_runtime::native::{Arguments, NativeCode};
use siphon_runtime::thread::transition;
use siphon_runtime::{Cx, KnownMethod, Raw, Thread, Thrown, Value, vm};

use crate::arch::Call;
use crate::host::host;
use crate::{Declaration, Env, JObject, Library, Stubs, mangling, reference};

static FIND_NATIVE: KnownMethod = KnownMethod::named(&CLASS_LOADER, "findNative");

static AGENTS: Mutex<Vec<Library>> = Mutex::new(Vec::new());

/// By then the slower way has cost about what making a stub does.
const CALLS_BEFORE_STUB: u32 = 1000;

/// What JNI keeps of a method that C implements or calls.
pub(crate) struct Binding {
    /// The C function. Zero until it is registered or found.
    function: AtomicUsize,
    /// The address of the root slot of the class's `Class` object.
    mirror_slot: u32,
    calls: AtomicU32,
    pub(crate) parameters: &'static [BasicType],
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
        unsafe { metaspace::at(address) }
    }

    #[cold]
    fn create(method: &Method) -> u32 {
        let class = method.class();
        let parameters: Vec<_> = method.parsed_descriptor().parameters().map(|parameter| parameter.basic).collect();
        metaspace::address_of(class.arena().store(Binding {
            function: AtomicUsize::new(0),
            mirror_slot: class.mirror_slot().address(),
            calls: AtomicU32::new(0),
            parameters: class.arena().store_all(parameters),
        }))
    }

    /// With zero, the next call searches the libraries.
    pub(crate) fn register(&self, function: usize) {
        self.function.store(function, Ordering::Release);
    }

    /// Sends later calls through the stub for the method's signature, if it can have one.
    #[cold]
    fn install_stub(&self, method: &'static Method) {
        static STUBS: Stubs<JniCall> = Stubs::new();
        let Some(fallback) = direct_entry_of(method) else { return };
        // The JDK's own natives mostly make system calls, beside which a fence is nothing.
        if !method.class().loader().is_trusted() {
            transition::expect_foreign_calls();
        }
        let host = JniHost {
            frames: direct::frames(method.argument_slots()),
            path_to_binding: [Method::DETAILS_OFFSET, offset_of!(MethodDetails, native_function)],
            function: offset_of!(Binding, function),
            mirror_slot: offset_of!(Binding, mirror_slot),
            env: offset_of!(Thread, jni_functions),
            handle_end: transition::HANDLE_END,
            fallback,
            finish: finish_stub as *const () as usize,
            unwind: unwind_address(),
        };
        let (is_static, result) = (method.is_static(), method.return_type());
        let call = JniCall { is_static, parameters: self.parameters.into(), result };
        if let Ok(stub) = STUBS.get(call, |call, safety| call.stub(safety, &host)) {
            set_compiled_entry(method, Some(stub));
        }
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

/// The entry that a quicker one may stand in for. A debugger must see each native method return.
fn direct_entry_of(method: &Method) -> Option<usize> {
    direct::entry_of(method).filter(|_| !vm().is_debugged.load(Ordering::Relaxed))
}

/// Finds the code of a native method: the VM's own, else what was registered, else what a library exports.
pub fn bind_native(cx: &mut Cx, method: &'static Method) -> Result<NativeCode, Thrown> {
    match method.class().loader().is_trusted().then(|| Declaration::find(method)).flatten() {
        Some(declaration) => {
            if let Some(entry) = declaration.leaf_entry.filter(|_| direct_entry_of(method).is_some()) {
                method.header().entry.store(entry as usize, Ordering::Release);
            }
            Ok(declaration.code)
        }
        None => Binding::of(method).function(cx, method).map(|_| call_c as NativeCode),
    }
}

/// The address of the C function that a native method is bound to, if it is.
pub fn c_function_of(method: &'static Method) -> Option<usize> {
    Some(Binding::of(method).function.load(Ordering::Acquire)).filter(|&function| function != 0)
}

/// An agent's library is searched for the native methods of every class, after its loader's own libraries.
pub fn add_agent_library(library: Library) {
    AGENTS.lock().push(library);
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
        let text = cx.new_string_from_utf8(Utf8(symbol.as_bytes()))?.into();
        let found = if find_native.argument_slots() == 2 {
            cx.invoke(find_native, &[loader, text])?
        } else {
            // This form also checks that the class's module may use native code.
            let name = cx.new_string_from_utf8(method.name())?.into();
            cx.invoke(find_native, &[loader, cx.mirror(class).into(), text, name])?
        };
        if found.long() != 0 {
            return Ok(found.long() as usize);
        }
        if let Some(function) = AGENTS.lock().iter().find_map(|agent| agent.symbol(&symbol)) {
            return Ok(function.addr().get());
        }
    }
    Err(cx.throw(&UNSATISFIED_LINK, format_args!("'{}'", method.signature())))
}

pub(crate) fn is_float(ty: BasicType) -> bool {
    matches!(ty, BasicType::Float | BasicType::Double)
}

/// Calls any C function, with the environment, the receiver or class, and the parameters.
fn call_c<'s>(cx: &mut Cx<'s>, method: &'static Method, arguments: Arguments<'s>) -> u64 {
    let binding = Binding::of(method);
    let Ok(function) = binding.function(cx, method) else { return 0 };
    // A lost count only delays the stub.
    let calls = binding.calls.load(Ordering::Relaxed);
    if calls <= CALLS_BEFORE_STUB {
        binding.calls.store(calls + 1, Ordering::Relaxed);
        (calls == CALLS_BEFORE_STUB).then(|| binding.install_stub(method));
    }
    reference::open_frame(cx);
    let (mut call, mut slot) = (Call::default(), 0);
    call.push(Env::of(cx.thread()).as_ptr() as u64, false);
    if method.is_static() {
        call.push(JObject::local(Some(cx.mirror(method.class()))).to_bits(), false);
    }
    // SAFETY: the frame's slots and the function's parameters and result all follow the method's descriptor.
    unsafe {
        let receiver = (!method.is_static()).then_some(&BasicType::Reference);
        for &ty in receiver.into_iter().chain(binding.parameters) {
            match ty {
                // Its local reference is its own slot in the frame.
                BasicType::Reference => call.push(JObject::local(arguments.reference(slot)).to_bits(), false),
                _ => call.push(arguments.bits(slot), is_float(ty)),
            }
            slot += ty.slots();
        }
        let returned = cx.blocked(|| call.invoke(function));
        match method.return_type() {
            _ if cx.has_exception() => 0,
            ty => bits_from_c(cx, ty, if is_float(ty) { returned.float.to_bits() } else { returned.integer }),
        }
    }
}

/// A value that C has passed, as a frame's slot holds it.
///
/// # Safety
/// If `ty` is a reference, `bits` must be a valid `jobject`.
#[inline]
pub(crate) unsafe fn bits_from_c(cx: &Cx, ty: BasicType, bits: u64) -> u64 {
    // SAFETY: the caller vouches for the reference.
    unsafe {
        match ty {
            BasicType::Reference => Raw::address_of(JObject::from_bits(bits).get(cx)) as u64,
            _ => Value::from_bits(cx, ty, bits).to_bits(cx),
        }
    }
}

/// See [`JniHost::finish`].
///
/// # Safety
/// The thread must be current and running, with the native frame as its anchor.
unsafe extern "C" fn finish_stub(thread: &'static Thread, result: u64, is_reference: bool) -> u64 {
    // SAFETY: the stub frees the handles, and C has returned this value.
    unsafe {
        let cx = &mut Cx::new(thread);
        if !cx.has_exception() && thread.must_throw() {
            _ = cx.throw_asynchronous();
        }
        if is_reference && !cx.has_exception() { bits_from_c(cx, BasicType::Reference, result) } else { result }
    }
}
