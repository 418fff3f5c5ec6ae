//! The class library's description of where each value of a call goes, for System V on x86-64.

use siphon_classfile::BasicType;
use siphon_jni::arch::Registers;
use siphon_runtime::jdk::METHOD_TYPE_PARAMETERS;
use siphon_runtime::{KnownClass, KnownField, Raw, fatal};
use smallvec::SmallVec;

static VM_STORAGE: KnownClass = KnownClass::new("jdk/internal/foreign/abi/VMStorage");
static TYPE: KnownField<i8> = KnownField::new(&VM_STORAGE, "type");
static INDEX_OR_OFFSET: KnownField<i32> = KnownField::new(&VM_STORAGE, "indexOrOffset");

/// The library's `StorageType`s.
const INTEGER: i8 = 0;
const VECTOR: i8 = 1;
const STACK: i8 = 3;
const PLACEHOLDER: i8 = 4;

/// The processor's numbers for [`Registers::integers`].
const INTEGER_NUMBERS: [usize; 7] = [7, 6, 2, 1, 8, 9, 0];

#[derive(Clone, Copy)]
pub enum Register {
    /// An index into [`Registers::integers`].
    Integer(usize),
    Float(usize),
}

#[derive(Clone, Copy)]
pub enum Storage {
    Register(Register),
    /// The index of a word among the stack arguments.
    Stack(usize),
    /// The address of the function to call.
    Target,
    /// The address of a buffer for a result that takes two registers.
    ReturnBuffer,
    /// The address at which to save `errno`.
    CapturedState,
}

impl Register {
    #[inline]
    pub fn of(self, registers: &mut Registers) -> &mut u64 {
        match self {
            Register::Integer(index) => &mut registers.integers[index],
            Register::Float(index) => &mut registers.floats[index],
        }
    }
}

impl Storage {
    /// Reads a `VMStorage`.
    pub fn read(storage: Raw<'_>) -> Storage {
        match (storage.get(&TYPE), storage.get(&INDEX_OR_OFFSET) as usize) {
            (INTEGER, number) if let Some(index) = INTEGER_NUMBERS.iter().position(|&each| each == number) => {
                Storage::Register(Register::Integer(index))
            }
            (VECTOR, index @ 0..8) => Storage::Register(Register::Float(index)),
            (STACK, offset) if offset % size_of::<u64>() == 0 => Storage::Stack(offset / size_of::<u64>()),
            (PLACEHOLDER, 0) => Storage::Target,
            (PLACEHOLDER, 1) => Storage::ReturnBuffer,
            (PLACEHOLDER, 2) => Storage::CapturedState,
            (ty, index) => fatal(format_args!("a foreign call uses the unknown storage {ty}:{index}")),
        }
    }
}

/// The registers that hold a function's result. Java sees one as a value, and two through a buffer.
pub struct Results(pub SmallVec<[Register; 2]>);

/// Room for any result in two registers.
pub type ReturnBuffer = [u64; 4];

impl Results {
    /// Reads an array of `VMStorage`.
    pub fn read(array: Raw<'_>) -> Results {
        let register = |storage| match Storage::read(storage) {
            Storage::Register(register) => register,
            _ => fatal("a foreign call has a result outside the registers"),
        };
        Results((0..array.length()).flat_map(|index| array.element(index)).map(register).collect())
    }

    /// Each register, and the index of its word in the buffer, which has room for the whole of a vector register.
    pub fn in_buffer(&self) -> impl Iterator<Item = (Register, usize)> {
        self.0.iter().scan(0, |next, &register| {
            let words = if matches!(register, Register::Float(_)) { 2 } else { 1 };
            Some((register, std::mem::replace(next, *next + words)))
        })
    }
}

/// The parameter types of a `MethodType`.
pub fn parameter_types(method_type: Raw<'_>) -> impl Iterator<Item = BasicType> {
    let types = method_type.reference(&METHOD_TYPE_PARAMETERS).into_iter();
    types
        .flat_map(|all| (0..all.length()).flat_map(move |index| all.element(index)))
        .map(|ty| ty.as_class().basic_type())
}
