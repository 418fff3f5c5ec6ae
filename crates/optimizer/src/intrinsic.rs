//! The methods of the class library that the compiler implements itself.

use serde::{Deserialize, Serialize};
use siphon_classfile::BasicType;

use crate::{Atomic, Binary, Coders, Unary};

/// The ordering that an `Unsafe` access asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ordering {
    Plain,
    /// Acquire, release or opaque.
    Ordered,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Intrinsic {
    Unary(Unary),
    Binary(Binary),
    RotateRight,
    FusedMultiplyAdd,
    /// `Object`'s constructor, which registers any finalizer.
    Construct,
    GetClass,
    HashCode,
    Clone,
    IsInstance,
    IsAssignableFrom,
    Cast,
    IsArray,
    IsInterface,
    IsPrimitive,
    IsHidden,
    GetSuperclass,
    NewArray,
    GetLength,
    /// Reads the reference at this offset of the thread.
    ThreadWord(u16),
    /// Writes its last argument there.
    SetThreadWord(u16),
    KeepAlive,
    SpinWait,
    NanoTime,
    CurrentTimeMillis,
    ArrayCopy,
    CheckIndex,
    Mismatch,
    BytesEqual,
    CompareBytes,
    Find(Coders),
    /// A `valueOf` that has a cache.
    Box(BasicType),
    Power,
    CountPositives,
    GetChar,
    PutChar,
    RefersTo,
    GetReferent,
    ClearReferent,
    CopyMemory,
    Get(BasicType, Ordering),
    Put(BasicType, Ordering),
    Atomic(Atomic, BasicType),
    CompareAndSet(BasicType),
    Fence {
        full: bool,
    },
    AllocateInstance,
    InvokeBasic,
    LinkTo {
        is_dispatched: bool,
    },
    IsCompileConstant,
    CallerClass,
    /// Does nothing.
    Nothing,
    /// Returns the outcome of a method handle's test, and counts it.
    ProfileBoolean,
}

impl Intrinsic {
    /// The intrinsic for a method of a class that the bootstrap loader defined.
    pub fn of(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
        use siphon_layout::thread::ThreadHeader as Thread;
        use std::mem::offset_of;
        use {crate::Binary as B, crate::Unary as U, Intrinsic::*};
        let [class, name, descriptor] = [class, name, descriptor].map(|text| str::from_utf8(text).unwrap_or_default());
        let is_integer = descriptor.ends_with(['I', 'J']);
        Some(match (class.strip_prefix("java/lang/").unwrap_or(class), name) {
            ("Math" | "StrictMath", "sqrt") => Unary(U::Sqrt),
            ("Math" | "StrictMath", "floor") => Unary(U::Floor),
            ("Math" | "StrictMath", "ceil") => Unary(U::Ceil),
            ("Math" | "StrictMath", "rint") => Unary(U::Rint),
            ("Math", "abs") => Unary(U::Abs),
            ("Math", "min") => Binary(B::Min),
            ("Math", "max") => Binary(B::Max),
            ("Math", "multiplyHigh") => Binary(B::MultiplyHigh),
            ("Math", "unsignedMultiplyHigh") => Binary(B::UnsignedMultiplyHigh),
            ("Math", "fma") => FusedMultiplyAdd,
            ("Integer" | "Long", "numberOfLeadingZeros") => Unary(U::LeadingZeros),
            ("Integer" | "Long", "numberOfTrailingZeros") => Unary(U::TrailingZeros),
            ("Integer" | "Long", "bitCount") => Unary(U::BitCount),
            ("Integer" | "Long", "reverseBytes") => Unary(U::ReverseBytes),
            ("Integer" | "Long", "rotateLeft") => Binary(B::RotateLeft),
            ("Integer" | "Long", "rotateRight") => RotateRight,
            ("Float", "floatToRawIntBits" | "intBitsToFloat") => Unary(U::Bits),
            ("Double", "doubleToRawLongBits" | "longBitsToDouble") => Unary(U::Bits),
            ("Object", "<init>") => Construct,
            ("Object", "getClass") => GetClass,
            ("Object", "hashCode") | ("System", "identityHashCode") => HashCode,
            ("Object", "clone") => Clone,
            ("Class", "isInstance") => IsInstance,
            ("Class", "isAssignableFrom") => IsAssignableFrom,
            ("Class", "cast") => Cast,
            ("Class", "isArray") => IsArray,
            ("Class", "isInterface") => IsInterface,
            ("Class", "isPrimitive") => IsPrimitive,
            ("Class", "isHidden") => IsHidden,
            ("Class", "getSuperclass") => GetSuperclass,
            ("reflect/Array", "newArray") => NewArray,
            ("reflect/Array", "getLength") => GetLength,
            ("Thread", "currentThread") => ThreadWord(offset_of!(Thread, current_thread) as u16),
            ("Thread", "currentCarrierThread") => ThreadWord(offset_of!(Thread, carrier_thread) as u16),
            ("Thread", "scopedValueCache") => ThreadWord(offset_of!(Thread, scoped_value_cache) as u16),
            ("Thread", "setCurrentThread") => SetThreadWord(offset_of!(Thread, current_thread) as u16),
            ("Thread", "setScopedValueCache") => SetThreadWord(offset_of!(Thread, scoped_value_cache) as u16),
            // Agents get no such events.
            ("VirtualThread", "notifyJvmtiMount" | "notifyJvmtiUnmount") => Nothing,
            ("VirtualThread", "notifyJvmtiHideFrames" | "notifyJvmtiDisableSuspend") => Nothing,
            ("Thread", "onSpinWait") => SpinWait,
            ("Thread", "ensureMaterializedForStackWalk") | ("ref/Reference", "reachabilityFence") => KeepAlive,
            ("ref/Reference" | "ref/PhantomReference", "refersTo0") => RefersTo,
            ("ref/Reference" | "ref/PhantomReference", "clear0") => ClearReferent,
            ("ref/Reference", "get") => GetReferent,
            ("System", "nanoTime") => NanoTime,
            ("System", "currentTimeMillis") => CurrentTimeMillis,
            ("System", "arraycopy") => ArrayCopy,
            ("Math", "pow") => Power,
            ("Integer", "valueOf") if descriptor.starts_with("(I)") => Box(BasicType::Int),
            ("Long", "valueOf") if descriptor.starts_with("(J)") => Box(BasicType::Long),
            ("Short", "valueOf") if descriptor.starts_with("(S)") => Box(BasicType::Short),
            ("Character", "valueOf") => Box(BasicType::Char),
            ("StringLatin1", "compareTo") if descriptor == "([B[B)I" => CompareBytes,
            ("StringLatin1", "indexOf") if descriptor == "([BI[BII)I" => Find(Coders::Latin1),
            ("StringUTF16", "indexOfUnsafe") if descriptor == "([BI[BII)I" => Find(Coders::Utf16),
            ("StringUTF16", "indexOfLatin1Unsafe") if descriptor == "([BI[BII)I" => Find(Coders::Latin1InUtf16),
            ("StringLatin1", "equals") => BytesEqual,
            ("StringCoding", "countPositives") if descriptor == "([BII)I" => CountPositives,
            ("StringUTF16", "getChar") => GetChar,
            ("StringUTF16", "putChar") => PutChar,
            ("invoke/MethodHandle", "invokeBasic") => InvokeBasic,
            ("invoke/MethodHandle", "linkToStatic" | "linkToSpecial") => LinkTo { is_dispatched: false },
            ("invoke/MethodHandle", "linkToVirtual" | "linkToInterface") => LinkTo { is_dispatched: true },
            ("invoke/MethodHandleImpl", "isCompileConstant") => IsCompileConstant,
            ("jdk/internal/reflect/Reflection", "getCallerClass") => CallerClass,
            ("invoke/MethodHandleImpl", "profileBoolean") => ProfileBoolean,
            ("jdk/internal/util/Preconditions", "checkIndex") if is_integer => CheckIndex,
            ("jdk/internal/util/ArraysSupport", "vectorizedMismatch") => Mismatch,
            ("jdk/internal/misc/Unsafe", _) => return Self::of_unsafe(name, descriptor),
            _ => return None,
        })
    }

    fn of_unsafe(name: &str, descriptor: &str) -> Option<Intrinsic> {
        use BasicType::*;
        match name {
            "fullFence" => return Some(Intrinsic::Fence { full: true }),
            "loadFence" | "storeFence" | "storeStoreFence" => return Some(Intrinsic::Fence { full: false }),
            "copyMemory0" => return Some(Intrinsic::CopyMemory),
            "allocateInstance" => return Some(Intrinsic::AllocateInstance),
            _ => {}
        }
        let operands = descriptor.strip_prefix("(Ljava/lang/Object;J")?.split(')').next()?;
        #[rustfmt::skip]
        let types = [
            ("Boolean", Boolean), ("Byte", Byte), ("Char", Char), ("Short", Short), ("Int", Int), ("Long", Long),
            ("Float", Float), ("Double", Double), ("Reference", Reference),
        ];
        let ((verb, mode), basic) =
            types.into_iter().find_map(|(word, basic)| Some((name.split_once(word)?, basic)))?;
        let ordering = match mode {
            "" => Ordering::Plain,
            // The forms that take a byte order are written in terms of these.
            "Unaligned" if !operands.ends_with('Z') => Ordering::Plain,
            "Acquire" | "Release" | "Opaque" => Ordering::Ordered,
            "Volatile" => Ordering::Volatile,
            _ => return None,
        };
        Some(match (verb, basic) {
            ("get", _) => Intrinsic::Get(basic, ordering),
            ("put", _) => Intrinsic::Put(basic, ordering),
            ("compareAndSet", Int | Long | Reference) => Intrinsic::CompareAndSet(basic),
            ("compareAndExchange", Int | Long | Reference) => Intrinsic::Atomic(Atomic::CompareAndExchange, basic),
            ("getAndSet", Int | Long | Reference) => Intrinsic::Atomic(Atomic::Exchange, basic),
            ("getAndAdd", Int | Long) => Intrinsic::Atomic(Atomic::Add, basic),
            _ => return None,
        })
    }
}
