//! What instructions do. Every check that Java implies is explicit by this level, so no operation can fail.

use serde::{Deserialize, Serialize};
use siphon_classfile::{BasicType, BinaryOp, Kind};
use siphon_layout::object::{CLASS_OFFSET, LENGTH_OFFSET, array_base};

use crate::oracle::{BarrierId, ClassId, LinkId, MethodId, ObjectId, VariableId};

/// The type of a value. Addresses outside the heap are `Long`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Void,
    Int,
    Long,
    Float,
    Double,
    Ref,
    /// Lanes of primitives, which no frame state holds.
    Vector,
}

impl Type {
    pub fn slots(self) -> usize {
        match self {
            Type::Void => 0,
            Type::Long | Type::Double => 2,
            _ => 1,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::Ref,
        }
    }
}

impl From<BasicType> for Type {
    fn from(basic: BasicType) -> Type {
        basic.kind().map_or(Type::Void, Type::from)
    }
}

/// An address that differs between processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    Class(ClassId),
    Method(MethodId),
    Variable(VariableId),
    /// The root slot that holds the object.
    Root(ObjectId),
    /// A byte that is not zero once the link holds. It never goes back.
    Link(LinkId),
    Barrier(BarrierId),
}

/// How a value lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Storage {
    I8,
    U8,
    I16,
    U16,
    I32,
    I64,
    F32,
    F64,
    /// A compressed reference.
    Ref,
    /// An uncompressed reference.
    WideRef,
    /// A 32-bit address outside the heap.
    Address,
}

impl Storage {
    pub fn of(basic: BasicType) -> Storage {
        match basic {
            BasicType::Boolean => Storage::U8,
            BasicType::Byte => Storage::I8,
            BasicType::Char => Storage::U16,
            BasicType::Short => Storage::I16,
            BasicType::Int => Storage::I32,
            BasicType::Long => Storage::I64,
            BasicType::Float => Storage::F32,
            BasicType::Double => Storage::F64,
            _ => Storage::Ref,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Storage::I8 | Storage::U8 | Storage::I16 | Storage::U16 | Storage::I32 => Type::Int,
            Storage::I64 | Storage::Address => Type::Long,
            Storage::F32 => Type::Float,
            Storage::F64 => Type::Double,
            Storage::Ref | Storage::WideRef => Type::Ref,
        }
    }

    /// The base-two logarithm of the size.
    pub fn shift(self) -> u8 {
        match self {
            Storage::I8 | Storage::U8 => 0,
            Storage::I16 | Storage::U16 => 1,
            Storage::I32 | Storage::F32 | Storage::Ref | Storage::Address => 2,
            Storage::I64 | Storage::F64 | Storage::WideRef => 3,
        }
    }
}

/// Which memory an access can touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Never changes: an object's class, an array's length, metadata.
    Immutable,
    Field,
    /// A field that only a constructor assigns.
    FinalField,
    /// An element whose index has been checked against the length.
    Element,
    /// A class variable, or a word of the thread.
    Variable,
    /// Anything at all. Such accesses are neither merged nor moved.
    Raw,
    /// Like `Raw`, and the index is an `Unsafe` offset that may name a class variable instead of a part of the base.
    RawOrVariable,
    /// Like `Raw`, but outside the heap and the class variables.
    Native,
}

/// The address `base + offset + (index << shift)`. An `Int` index is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub storage: Storage,
    pub place: Place,
    pub shift: u8,
    pub offset: i32,
}

impl Access {
    pub const CLASS: Access = Access::new(Place::Immutable, Storage::Address, CLASS_OFFSET);
    pub const LENGTH: Access = Access::new(Place::Immutable, Storage::I32, LENGTH_OFFSET);

    pub const fn new(place: Place, storage: Storage, offset: usize) -> Access {
        Access { storage, place, shift: 0, offset: offset as i32 }
    }

    pub fn element(place: Place, storage: Storage) -> Access {
        let shift = storage.shift();
        Access { storage, place, shift, offset: array_base(shift) as i32 }
    }

    pub fn is_raw(self) -> bool {
        matches!(self.place, Place::Raw | Place::RawOrVariable | Place::Native)
    }

    pub fn is_field(self) -> bool {
        matches!(self.place, Place::Field | Place::FinalField)
    }

    /// Whether a store through `self` can change what `other` reads, whatever their bases.
    pub fn may_alias(self, other: Access) -> bool {
        match (self.place, other.place) {
            (_, Place::Immutable) => false,
            (Place::Native, _) | (_, Place::Native) => self.is_raw() && other.is_raw(),
            _ if self.is_raw() || other.is_raw() => true,
            (Place::Element, Place::Element) => self.storage == other.storage,
            (Place::Variable, Place::Variable) => (self.storage, self.offset) == (other.storage, other.offset),
            _ => self.is_field() && other.is_field() && (self.storage, self.offset) == (other.storage, other.offset),
        }
    }
}

/// The cheapest way to test for a subclass of some class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subtyping {
    /// The class has no subclasses.
    Exact,
    /// Subclasses hold it at this index of their display.
    Display(u8),
    Interface,
    General,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Eq,
    Lt,
    /// For floating point only, where it differs from a negated `Lt`.
    Le,
    /// Unsigned `Lt`.
    Below,
    /// Between two classes.
    Subclass(Subtyping),
    /// Between an object and a class.
    NullOrInstance(Subtyping),
    /// The thread's newest lock is on the first operand.
    LockedLast,
}

/// Passes when its two operands are in `relation` if `holds`, and otherwise when they are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub relation: Relation,
    pub holds: bool,
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        Test { holds: !self.holds, ..self }
    }
}

/// Why compiled code gives a frame back to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reason {
    /// The profile never saw this happen.
    Unexpected,
    /// A check moved ahead of its loop failed there.
    Hoisted,
    /// The interpreter has a table entry to fill in. The code is as good as it was.
    Unlinked,
    Stress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    /// Java's conversion to the type of the result.
    Convert,
    /// The same bits as another type.
    Bits,
    /// An `Int` as an unsigned `Long`.
    ZeroExtend,
    ToByte,
    ToShort,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    /// An integer divisor is not zero. There is no floating-point remainder.
    Java(BinaryOp),
    Min,
    Max,
    RotateLeft,
    MultiplyHigh,
    UnsignedMultiplyHigh,
    /// -1, 0 or 1; the payload when either operand is NaN.
    Compare(i8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Atomic {
    /// Takes the expected value last.
    CompareAndExchange,
    Exchange,
    Add,
}

/// How a pattern and the text to be searched are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Coders {
    Latin1,
    Utf16,
    Latin1InUtf16,
}

/// A function that neither throws nor reaches a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Leaf {
    Remainder,
    /// `(source, byte offset, destination, byte offset, bytes)`.
    CopyBytes,
    /// `(source, index, destination, index, length)`: all of `System.arraycopy`, or zero with nothing done.
    TryArrayCopy,
    /// `(object, byte offset, object, byte offset, bytes)`: the first byte that differs, or -1.
    Mismatch,
    /// `(bytes, bytes)`: one if two arrays of the same length are equal, and otherwise zero.
    BytesEqual,
    /// `(bytes, bytes)`: the difference of the first two that differ, unsigned, or else of the lengths.
    CompareBytes,
    /// `(text, end, pattern, length, start)`: where the pattern first lies between start and end, or -1.
    Find(Coders),
    /// `(array, index, length)`: how many lead the first negative one.
    CountPositives,
    /// `(object, thread)`: a shallow copy from the allocation buffer, or null if that cannot be had without the runtime.
    TryClone,
    /// `(object, method)`: the method that a virtual or interface call selects, or zero for an error.
    Select,
    NanoTime,
    CurrentTimeMillis,
    /// Zero now and then.
    StressTick,
}

impl Leaf {
    fn writes_memory(self) -> bool {
        matches!(self, Leaf::CopyBytes | Leaf::TryArrayCopy)
    }
}

/// An exception that an instruction throws when one of its checks fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fault {
    NullPointer,
    DivisionByZero,
    /// `(index, length)`.
    IndexOutOfBounds,
    /// `(object, class)`.
    ClassCast,
    /// `(object)`.
    ArrayStore,
}

/// A call into the runtime that may run Java code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Service {
    /// `(exception)`.
    Throw,
    /// `(exception)`. Tells a debugger that a handler is about to be entered. It may throw the exception on instead.
    Catch,
    /// Makes the exception, but does not throw it.
    Make(Fault),
    /// `(class)`, for a class whose instances the runtime must know of.
    New,
    /// `(class, dimensions)`, with the lengths in the thread's argument slots.
    NewMultiArray,
}

/// What to do with each lane of vectors. Each is only for lanes that all vector units can do it with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanewise {
    /// `(scalar)`.
    Splat,
    /// Each lane is `ratio` times the next.
    Powers {
        last: i32,
        ratio: i32,
    },
    /// `(base, index)`. Extends elements that are narrower than the lanes.
    Load(Access),
    /// `(base, index, vector)`. Lanes that are wider than the elements hold zeros above them.
    Store(Access),
    Binary(Binary),
    Shift(BinaryOp, u8),
    Abs,
    Sqrt,
    ToFloat,
    FusedMultiplyAdd,
    /// This and the next give a mask: each lane is all ones or all zeros.
    Equal,
    Greater,
    /// `(if clear, if set, mask)`.
    Blend,
    /// An `Int` that is -1 if all of a mask is set, and zero if none is.
    Signs,
    /// Combines all the lanes into a scalar.
    Reduce(Binary),
    /// No vector is in use any more.
    Finish,
}

/// Operands are listed in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// What a removed instruction becomes.
    Nop,
    /// The bits of a primitive, an `Int` sign-extended; or null.
    Const(i64),
    Symbol(Symbol),
    Object(ObjectId),
    /// The address of the thread's header.
    Thread,
    /// The argument in this slot.
    Param(u16),
    /// One operand for each predecessor.
    Phi,
    Unary(Unary),
    Binary(Binary),
    FusedMultiplyAdd,
    /// `(a, b, if passed, if failed)`.
    Select(Test),
    /// `(base, index)`. The index may be absent.
    Load(Access),
    /// `(base, index, value)`, with the card barrier unless `barrier` is false.
    Store {
        access: Access,
        barrier: bool,
    },
    /// `(base, index, value)`. Gives the old value.
    Atomic(Atomic, Access),
    /// No access moves across this. If `full`, the processor too finishes earlier stores first.
    Fence {
        full: bool,
    },
    /// Lets the processor rest in a loop that waits for another thread.
    Pause,
    /// `(class)`.
    New {
        bytes: u32,
    },
    /// `(class, length)`. Deoptimises if the length is negative.
    NewArray(Storage),
    /// `(class, primitive, box)`. Gives the box, which `valueOf` made or found for the primitive.
    Box(Storage),
    /// On lanes of this storage.
    Lanes(Lanewise, Storage),
    /// `(a, b)`. Deoptimises unless the test passes.
    Guard(Test, Reason),
    Poll,
    /// Has the runtime make `link` hold, unless it does. What follows may rely on that.
    Barrier {
        link: LinkId,
        barrier: BarrierId,
        runs_java: bool,
    },
    Lock,
    /// Releases the thread's newest lock.
    Unlock,
    KeepAlive,
    /// `(method, argument slots...)`.
    Call,
    Service(Service),
    Leaf(Leaf),
    /// Takes the exception that a landing pad was entered with.
    Catch,
}

impl Op {
    /// Constants belong to no block, and are made afresh at each use.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Symbol(_) | Op::Object(_) | Op::Thread)
    }

    /// Whether the operands alone decide the result.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Unary(_) | Op::Binary(_) | Op::FusedMultiplyAdd | Op::Select(_) | Op::Leaf(Leaf::Remainder) => true,
            Op::Load(access) => access.place == Place::Immutable,
            _ => false,
        }
    }

    /// Whether the instruction can go if nothing uses its result.
    pub fn is_removable(self) -> bool {
        match self {
            Op::Lanes(op, _) => !matches!(op, Lanewise::Store(_) | Lanewise::Finish),
            Op::Nop | Op::Param(_) | Op::Phi | Op::Load(_) | Op::New { .. } | Op::Box(_) => true,
            Op::Service(Service::Make(_)) => true,
            _ => self.is_pure(),
        }
    }

    /// Whether the instruction always leaves compiled code, and no register survives it.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Service(_))
    }

    /// Whether objects can move during the instruction.
    pub fn is_safepoint(self) -> bool {
        self.is_call() || matches!(self, Op::New { .. } | Op::NewArray(_) | Op::Poll | Op::Barrier { .. } | Op::Lock)
    }

    /// Whether any mutable memory may read differently afterwards.
    pub fn clobbers_memory(self) -> bool {
        match self {
            Op::Atomic(..) | Op::Fence { .. } | Op::Pause | Op::Lock => true,
            Op::Barrier { runs_java, .. } => runs_java,
            Op::Leaf(leaf) => leaf.writes_memory(),
            _ => self.is_call(),
        }
    }
}
