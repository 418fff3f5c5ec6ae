//! Registers, addresses and conditions.

use siphon_optimizer::{Symbol, Type};

use crate::frames::Slot;

/// The general registers in the processor's numbering, and then the vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

/// A bit for each register.
pub type Registers = u32;

impl Register {
    pub const COUNT: usize = 32;

    pub const fn bit(self) -> Registers {
        1 << self.0
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_vector(self) -> bool {
        self.0 >= 16
    }
}

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const XMM0: Register = Register(16);

pub const THREAD: Register = Register(15);
/// These two hold nothing between instructions of the graph.
pub const SCRATCH: Register = RAX;
pub const FLOAT_SCRATCH: Register = Register(31);
/// For methods and C functions alike.
pub const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, Register(8), Register(9)];
/// What a C function preserves.
pub const CALLEE_SAVED: Registers = RBX.bit() | 0xf000;

/// The registers in which a value can live.
pub fn registers_for(ty: Type) -> Registers {
    match ty {
        Type::Int | Type::Long | Type::Ref => 0xffff & !(SCRATCH.bit() | RSP.bit() | RBP.bit() | THREAD.bit()),
        _ => 0xffff_0000 & !FLOAT_SCRATCH.bit(),
    }
}

/// The best of some registers: one that needs no prefix, or else one that carries no argument.
pub fn preferred(among: Registers) -> Option<Register> {
    let tiers = [RBX.bit() | RDI.bit() | RCX.bit(), RDX.bit(), 0x7c00, Registers::MAX];
    tiers.into_iter().map(|tier| tier & among).find(|&set| set != 0).map(|set| Register(set.trailing_zeros() as u8))
}

/// What an address is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Zero,
    Register(Register),
    Symbol(Symbol),
    /// This and the next, which follow the code, take no index or displacement.
    Constant(u32),
    Table(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    /// A register and how far to shift it.
    pub index: Option<(Register, u8)>,
    pub displacement: i32,
}

impl Address {
    pub const fn of(base: Base) -> Address {
        Address { base, index: None, displacement: 0 }
    }

    pub fn indexed(self, index: Register, shift: u8) -> Address {
        Address { index: Some((index, shift)), ..self }
    }
}

pub const fn at(base: Register, displacement: i32) -> Address {
    Address { base: Base::Register(base), index: None, displacement }
}

pub fn address_of(slot: Slot) -> Address {
    at(RBP, slot.offset() as i32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Address),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Operand {
        Operand::Memory(address)
    }
}

impl Operand {
    pub fn register(self) -> Option<Register> {
        if let Operand::Register(register) = self { Some(register) } else { None }
    }

    /// The registers that reading the operand reads.
    pub fn registers(self) -> Registers {
        match self {
            Operand::Register(register) => register.bit(),
            Operand::Memory(Address { base, index, .. }) => {
                index.map_or(0, |index| index.0.bit()) | if let Base::Register(base) = base { base.bit() } else { 0 }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    Number(i32),
    Symbol(Symbol),
}

impl From<i32> for Immediate {
    fn from(number: i32) -> Immediate {
        Immediate::Number(number)
    }
}

/// The width of an integer operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Size {
    pub fn of(ty: Type) -> Size {
        if matches!(ty, Type::Int | Type::Float) { Size::Dword } else { Size::Qword }
    }

    pub fn of_shift(shift: u8) -> Size {
        [Size::Byte, Size::Word, Size::Dword, Size::Qword][usize::from(shift)]
    }

    pub fn bits(self) -> u8 {
        8 << self as u8
    }
}

/// A state of the flags, in the processor's numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Condition = Condition(0);
    pub const BELOW: Condition = Condition(2);
    pub const EQUAL: Condition = Condition(4);
    pub const ABOVE: Condition = Condition(7);
    pub const SIGN: Condition = Condition(8);
    pub const UNORDERED: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER: Condition = Condition(15);
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}
