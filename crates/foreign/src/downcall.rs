//! Calls from Java to C.

use siphon_classfile::BasicType;
use siphon_jni::arch::Registers;
use siphon_jni::native;
use siphon_method_area::Method;
use siphon_runtime::native::Arguments;
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Raw};
use smallvec::{SmallVec, smallvec};

use crate::storage::{Results, Storage, parameter_types};

static ENTRY_POINT: KnownClass = KnownClass::new("jdk/internal/foreign/abi/NativeEntryPoint");
/// The address of a [`Downcall`].
static STUB: KnownField<i64> = KnownField::new(&ENTRY_POINT, "downcallStubAddress");

/// How to call the C functions of one signature.
struct Downcall {
    moves: Vec<Move>,
    stack_words: usize,
    results: Results,
    /// The thread keeps running during a critical call, so no collection moves the arrays that it was passed.
    is_critical: bool,
}

struct Move {
    slot: usize,
    /// A reference stands for a memory segment: it is the array, or null, and the offset follows.
    ty: BasicType,
    to: Storage,
}

#[native(static "jdk/internal/foreign/abi/NativeEntryPoint.makeDowncallStub")]
#[allow(clippy::too_many_arguments)]
fn make(
    cx: &mut Cx,
    method_type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    _needs_return_buffer: bool,
    _captured_state: i32,
    needs_transition: bool,
) -> i64 {
    let (mut moves, mut slot) = (Vec::new(), 0);
    for (index, ty) in parameter_types(cx.get(method_type)).enumerate() {
        // A segment's offset has no storage of its own.
        moves.extend(cx.get(arguments).element(index).map(|storage| Move { slot, ty, to: Storage::read(storage) }));
        slot += ty.slots();
    }
    let words = moves.iter().map(|each| if let Storage::Stack(word) = each.to { word + 1 } else { 0 });
    let (stack_words, results) = (words.max().unwrap_or(0), Results::read(cx.get(results)));
    Box::into_raw(Box::new(Downcall { moves, stack_words, results, is_critical: !needs_transition })) as i64
}

#[native(static "jdk/internal/foreign/abi/NativeEntryPoint.freeDowncallStub0")]
fn free(_: &mut Cx, address: i64) -> bool {
    // SAFETY: the library frees each once, when its entry point has become unreachable.
    drop(unsafe { Box::from_raw(address as *mut Downcall) });
    true
}

/// The body of `MethodHandle.linkToNative`, whose last argument is a `NativeEntryPoint` that describes the others.
///
/// # Safety
/// The arguments must suit a C function that is safe to call with them. They need not be roots.
pub unsafe fn downcall(cx: &mut Cx, method: &'static Method, arguments: Arguments<'_>) -> u64 {
    // SAFETY: every reference is read before the first safepoint, and the rest is the caller's promise.
    unsafe {
        let entry_point = Raw::from_address(arguments.bits(method.argument_slots() - 1) as usize).unwrap_unchecked();
        // The handle keeps the library from freeing the description during the call.
        cx.root(entry_point);
        (*(entry_point.get(&STUB) as *const Downcall)).call(cx, arguments)
    }
}

impl Downcall {
    /// # Safety
    /// As for [`downcall`].
    unsafe fn call(&self, cx: &mut Cx, arguments: Arguments<'_>) -> u64 {
        let mut registers = Registers::default();
        let mut stack: SmallVec<[u64; 8]> = smallvec![0; self.stack_words];
        let (mut target, mut return_buffer, mut captured_state) = (0, 0, 0);
        // SAFETY: the moves were made from the type of the method that has these arguments.
        let read = |slot| unsafe { arguments.bits(slot) };
        for &Move { slot, ty, to } in &self.moves {
            let place = match to {
                Storage::Register(register) => register.of(&mut registers),
                Storage::Stack(word) => &mut stack[word],
                Storage::Target => &mut target,
                Storage::ReturnBuffer => &mut return_buffer,
                Storage::CapturedState => &mut captured_state,
            };
            *place = match ty {
                BasicType::Reference => read(slot).wrapping_add(read(slot + 1)),
                BasicType::Long | BasicType::Double => read(slot),
                _ => read(slot) as i32 as u64,
            };
        }
        // SAFETY: the caller vouches for the function, and the library has checked the state's segment.
        let mut call = || unsafe {
            registers.call(target as usize, &stack);
            if captured_state != 0 {
                (captured_state as *mut i32).write_unaligned(libc::__errno_location().read());
            }
        };
        if self.is_critical {
            call()
        } else {
            cx.blocked(call)
        }

        if let [register] = self.results.0[..] {
            return *register.of(&mut registers);
        }
        for (register, word) in self.results.in_buffer() {
            // SAFETY: the library has passed a buffer with room for these registers.
            unsafe { (return_buffer as *mut u64).add(word).write_unaligned(*register.of(&mut registers)) };
        }
        0
    }
}
