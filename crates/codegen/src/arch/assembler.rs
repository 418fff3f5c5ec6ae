//! Encodes instructions, as chapter 2 of volume 2 of Intel's manual describes.

use std::ops::{Deref, DerefMut};

use siphon_layout::object::REFERENCE_SHIFT;
use siphon_optimizer::Type;

use super::opcodes::*;
use super::*;
use crate::Error;
use crate::buffer::{Buffer, Mark};
use crate::code::{RelocationKind, Target};

pub struct Assembler {
    buffer: Buffer,
    level: Level,
    /// The highest level of an instruction for which there was no substitute.
    required: Level,
    /// The end of the last instruction that set the zero flag by its result, and the register that holds that.
    zero_flag: (usize, Register),
    /// Whether the flags must survive what is written to fetch operands.
    pub keeps_flags: bool,
    /// Whether the method makes its frame on entry. If not, each exit to the interpreter does.
    pub has_frame: bool,
    pub has_calls: bool,
}

impl Deref for Assembler {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.buffer
    }
}

impl DerefMut for Assembler {
    fn deref_mut(&mut self) -> &mut Buffer {
        &mut self.buffer
    }
}

/// The bits that extend the register numbers: R, X and B, in the low three.
fn extensions(register: u8, operand: Operand) -> u8 {
    let high = |register: Register| register.0 >> 3 & 1;
    let rest = match operand {
        Operand::Register(register) => high(register),
        Operand::Memory(Address { base, index, .. }) => {
            index.map_or(0, |index| high(index.0) << 1) | if let Base::Register(base) = base { high(base) } else { 0 }
        }
    };
    high(Register(register)) << 2 | rest
}

impl Assembler {
    pub fn new(level: Level, has_frame: bool) -> Assembler {
        Assembler {
            buffer: Buffer::default(),
            level,
            required: Level::V1,
            zero_flag: (0, RSP),
            keeps_flags: false,
            has_frame,
            has_calls: false,
        }
    }

    pub fn into_buffer(self) -> Result<Buffer, Error> {
        if self.has(self.required) { Ok(self.buffer) } else { Err(Error::Processor) }
    }

    pub(super) fn has(&self, level: Level) -> bool {
        self.level >= level
    }

    pub(super) fn require(&mut self, level: Level) {
        self.required = self.required.max(level);
    }

    pub(super) fn relocation(&mut self, kind: RelocationKind, target: Target, addend: i32) {
        self.mark(Mark::Relocation(kind, target, addend));
        self.bytes.extend([0; 4]);
    }

    /// The ModR/M byte, and whatever follows from it.
    fn operands(&mut self, register: u8, operand: Operand) {
        let register = (register & 7) << 3;
        let Address { base, index, displacement } = match operand {
            Operand::Register(other) => return self.bytes.push(0xc0 | register | other.0 & 7),
            Operand::Memory(address) => address,
        };
        let scaled = index.map_or(RSP.0 << 3, |(index, shift)| shift << 6 | (index.0 & 7) << 3);
        match base {
            Base::Constant(entry) | Base::Table(entry) => {
                self.bytes.push(register | RBP.0);
                self.mark(if base == Base::Table(entry) { Mark::Table(entry) } else { Mark::Constant(entry, 0) });
                self.bytes.extend([0; 4]);
            }
            Base::Zero | Base::Symbol(_) => {
                self.bytes.extend([register | RSP.0, scaled | RBP.0]);
                match base {
                    Base::Symbol(at) => self.relocation(RelocationKind::Absolute32, Target::Symbol(at), displacement),
                    _ => self.bytes.extend(displacement.to_le_bytes()),
                }
            }
            Base::Register(Register(base)) => {
                let (mode, bytes) = match displacement {
                    0 if base & 7 != RBP.0 => (0, 0),
                    -128..128 => (0x40, 1),
                    _ => (0x80, 4),
                };
                if index.is_some() || base & 7 == RSP.0 {
                    self.bytes.extend([mode | register | RSP.0, scaled | base & 7]);
                } else {
                    self.bytes.push(mode | register | base & 7);
                }
                self.bytes.extend_from_slice(&displacement.to_le_bytes()[..bytes]);
            }
        }
    }

    /// An instruction without VEX. The low bytes of `rsi` and `rdi` need a REX prefix even if it is empty.
    fn legacy(&mut self, opcode: Opcode, is_wide: bool, register: u8, operand: Operand, has_bytes: bool) {
        let [code, map, prefix, _] = opcode.0.to_le_bytes();
        self.bytes.extend((prefix != 0).then_some(prefix));
        let rex = u8::from(is_wide) << 3 | extensions(register, operand);
        let has_own_register = ![MOVZX8, MOVSX8, Opcode(0x80)].contains(&opcode);
        let needs_rex = |register: Register| has_bytes && (register == RSI || register == RDI);
        if rex != 0 || has_own_register && needs_rex(Register(register)) || operand.register().is_some_and(needs_rex) {
            self.bytes.push(0x40 | rex);
        }
        self.bytes.extend_from_slice([&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]][usize::from(map)]);
        self.bytes.push(code);
        self.operands(register, operand);
    }

    /// An instruction with VEX, on 256 bits if `is_long`. Without a `second` register, pass [`RAX`].
    pub(super) fn vex(
        &mut self,
        opcode: Opcode,
        [is_wide, is_long]: [bool; 2],
        [first, second]: [Register; 2],
        operand: Operand,
    ) {
        let [code, map, prefix, _] = opcode.0.to_le_bytes();
        let prefix = [0, 0x66, 0xf3, 0xf2].iter().position(|&known| known == prefix).unwrap_or(0) as u8;
        let (inverted, last) =
            (!extensions(first.0, operand) << 5, (!second.0 & 15) << 3 | u8::from(is_long) << 2 | prefix);
        if map == 1 && !is_wide && inverted & 0x60 == 0x60 {
            self.bytes.extend([0xc5, inverted & 0x80 | last, code]);
        } else {
            self.bytes.extend([0xc4, inverted | map, u8::from(is_wide) << 7 | last, code]);
        }
        self.operands(first.0, operand);
    }

    /// An integer instruction. Its form for bytes is the opcode before.
    pub(super) fn op(&mut self, opcode: Opcode, size: Size, register: Register, operand: impl Into<Operand>) {
        self.bytes.extend((size == Size::Word).then_some(0x66));
        let has_bytes = size == Size::Byte || opcode == MOVZX8 || opcode == MOVSX8;
        let opcode = Opcode(opcode.0 - u32::from(size == Size::Byte));
        self.legacy(opcode, size == Size::Qword, register.0, operand.into(), has_bytes);
    }

    pub(super) fn unary(&mut self, Extended(opcode, digit): Extended, size: Size, operand: impl Into<Operand>) {
        self.op(opcode, size, Register(digit), operand);
    }

    /// Ends an instruction with an immediate of its size, or of 32 bits if it is wider.
    pub(super) fn immediate(&mut self, size: Size, immediate: Immediate) {
        match immediate {
            Immediate::Number(number) => self.trail(&number.to_le_bytes()[..usize::from(size.bits() / 8).min(4)]),
            Immediate::Symbol(symbol) => self.relocation(RelocationKind::Absolute32, Target::Symbol(symbol), 0),
        }
    }

    fn note_zero_flag(&mut self, result: Operand) {
        self.zero_flag = (self.bytes.len(), result.register().unwrap_or(RSP));
    }

    pub(super) fn alu(&mut self, op: Alu, size: Size, register: Register, operand: impl Into<Operand>) {
        self.op(Opcode((op as u32) << 3 | 3), size, register, operand);
        self.note_zero_flag(if op == Alu::Cmp { RSP } else { register }.into());
    }

    pub(super) fn alu_immediate(
        &mut self,
        op: Alu,
        size: Size,
        operand: impl Into<Operand>,
        with: impl Into<Immediate>,
    ) {
        let (operand, with) = (operand.into(), with.into());
        let is_short = size != Size::Byte && matches!(with, Immediate::Number(-128..128));
        self.unary(Extended(Opcode(if is_short { 0x83 } else { 0x81 }), op as u8), size, operand);
        self.immediate(if is_short { Size::Byte } else { size }, with);
        self.note_zero_flag(if op == Alu::Cmp { RSP.into() } else { operand });
    }

    /// Sets the zero flag by `register`, unless the last instruction did.
    pub(super) fn test_zero(&mut self, size: Size, register: Register) {
        if !(self.directly_follows(self.zero_flag.0) && self.zero_flag.1 == register) {
            self.op(TEST, size, register, register);
        }
    }

    pub(super) fn test_mask(&mut self, size: Size, operand: impl Into<Operand>, mask: i32) {
        let size = if (0..256).contains(&mask) { Size::Byte } else { size };
        self.unary(TEST_IMMEDIATE, size, operand);
        self.immediate(size, mask.into());
    }

    pub(super) fn shift(&mut self, op: Extended, size: Size, register: Register, distance: u8) {
        self.unary(op, size, register);
        self.bytes.push(distance);
        if op != ROL && !distance.is_multiple_of(size.bits()) {
            self.note_zero_flag(register.into());
        }
    }

    /// Shifts `from` by `distance` into `to`, which must be another register unless the processor has BMI.
    pub(super) fn shift_by(&mut self, op: Extended, size: Size, [to, from, distance]: [Register; 3]) {
        match [(SHL, SHLX), (SHR, SHRX), (SAR, SARX)].into_iter().find(|forms| forms.0 == op) {
            Some((_, op)) if self.has(Level::V3) => {
                self.vex(op, [size == Size::Qword, false], [to, distance], from.into())
            }
            _ => {
                self.mov(size, SCRATCH, from);
                self.op(XCHG, Size::Qword, RCX, distance);
                self.unary(Extended(Opcode(0xd3), op.1), size, SCRATCH);
                self.op(XCHG, Size::Qword, RCX, distance);
                self.mov(size, to, SCRATCH);
            }
        }
    }

    pub(super) fn conditional_move(&mut self, when: Condition, size: Size, to: Register, from: impl Into<Operand>) {
        self.op(Opcode(CMOV.0 | u32::from(when.0)), size, to, from);
    }

    pub(super) fn set(&mut self, when: Condition, register: Register) {
        self.legacy(Opcode(SET.0 | u32::from(when.0)), false, 0, register.into(), true);
    }

    /// An instruction that has its register in the opcode's low bits.
    pub(super) fn short_form(&mut self, opcode: &[u8], size: Size, register: Register) {
        let rex = u8::from(size == Size::Qword) << 3 | register.0 >> 3;
        self.bytes.extend((rex != 0).then_some(0x40 | rex));
        self.bytes.extend_from_slice(opcode);
        *self.bytes.last_mut().expect("an opcode has a byte") |= register.0 & 7;
    }

    /// Makes the next instruction atomic.
    pub(super) fn locked(&mut self) -> &mut Self {
        self.bytes.push(0xf0);
        self
    }

    pub(super) fn mov(&mut self, size: Size, to: Register, from: impl Into<Operand>) {
        let from = from.into();
        if from != to.into() {
            self.op(MOV, size, to, from);
        }
    }

    pub(super) fn mov_immediate(&mut self, size: Size, to: impl Into<Operand>, immediate: impl Into<Immediate>) {
        let (to, immediate) = (to.into(), immediate.into());
        match (to, immediate) {
            (Operand::Register(to), Immediate::Number(0)) if !self.keeps_flags => {
                return self.alu(Alu::Xor, Size::Dword, to, to);
            }
            (Operand::Register(_), Immediate::Number(..0)) if size == Size::Qword => {
                self.unary(MOV_IMMEDIATE, size, to)
            }
            (Operand::Register(to), _) => self.short_form(&[0xb8], Size::Dword, to),
            _ => self.unary(MOV_IMMEDIATE, size, to),
        }
        self.immediate(size, immediate);
    }

    pub(super) fn mov_number(&mut self, size: Size, to: Operand, number: i64) {
        match (to, i32::try_from(number)) {
            (_, Ok(number)) => self.mov_immediate(size, to, number),
            (Operand::Register(to), _) if number >> 32 == 0 => self.mov_immediate(Size::Dword, to, number as i32),
            (Operand::Register(to), _) => {
                self.short_form(&[0xb8], Size::Qword, to);
                self.bytes.extend(number.to_le_bytes());
            }
            _ => {
                self.mov_number(size, SCRATCH.into(), number);
                self.op(MOV_TO, size, SCRATCH, to);
            }
        }
    }

    pub(super) fn decompress(&mut self, register: Register) {
        if self.keeps_flags {
            self.op(LEA, Size::Qword, register, Address::of(Base::Zero).indexed(register, REFERENCE_SHIFT as u8));
        } else {
            self.shift(SHL, Size::Qword, register, REFERENCE_SHIFT as u8);
        }
    }

    pub(super) fn compress(&mut self, to: Register, from: Register) {
        if self.has(Level::V3) {
            self.vex(RORX, [true, false], [to, RAX], from.into());
            self.bytes.push(REFERENCE_SHIFT as u8);
        } else {
            self.mov(Size::Qword, to, from);
            self.shift(SHR, Size::Qword, to, REFERENCE_SHIFT as u8);
        }
    }

    /// A scalar floating-point instruction with two operands, of which any integer is of `size`.
    pub(super) fn float_pair(&mut self, opcode: Opcode, size: Size, register: Register, operand: impl Into<Operand>) {
        if self.has(Level::V3) {
            self.vex(opcode, [size == Size::Qword, false], [register, RAX], operand.into());
        } else {
            self.legacy(opcode, size == Size::Qword, register.0, operand.into(), false);
        }
    }

    /// One that combines `a` and `b` into `to`.
    pub(super) fn float_sized(&mut self, opcode: Opcode, size: Size, [to, a]: [Register; 2], mut b: Operand) {
        if self.has(Level::V3) {
            return self.vex(opcode, [size == Size::Qword, false], [to, a], b);
        }
        if b == to.into() && to != a {
            self.transfer(Type::Double, FLOAT_SCRATCH, b);
            b = FLOAT_SCRATCH.into();
        }
        self.transfer(Type::Double, to, a);
        self.float_pair(opcode, size, to, b);
    }

    pub(super) fn float(&mut self, opcode: Opcode, to: Register, a: Register, b: impl Into<Operand>) {
        self.float_sized(opcode, Size::Dword, [to, a], b.into());
    }

    /// Copies the bits of a value between any two places. It leaves the flags and [`SCRATCH`] alone.
    pub fn transfer(&mut self, ty: Type, to: impl Into<Operand>, from: impl Into<Operand>) {
        let (to, from, size) = (to.into(), from.into(), Size::of(ty));
        let as_float = if size == Size::Dword { Type::Float } else { Type::Double };
        match [to, from].map(|operand| operand.register().map(|register| (register, register.is_vector()))) {
            _ if to == from => {}
            [Some((to, _)), _] if ty == Type::Vector => self.vex(FMOV, vectors::WHOLE, [to, RAX], from),
            [_, Some((from, _))] if ty == Type::Vector => self.vex(FMOV_TO, vectors::WHOLE, [from, RAX], to),
            [Some((to, false)), Some((_, false)) | None] => self.op(MOV, size, to, from),
            [None, Some((from, false))] => self.op(MOV_TO, size, from, to),
            [Some((to, true)), Some((_, true))] => self.float_pair(MOVAPS, Size::Dword, to, from),
            [Some((to, true)), Some((_, false))] => self.float_pair(MOVD, size, to, from),
            [Some((_, false)), Some((from, true))] => self.float_pair(MOVD_TO, size, from, to),
            [Some((to, true)), None] => self.float_pair(FMOV.scalar(as_float), Size::Dword, to, from),
            [None, Some((from, true))] => self.float_pair(FMOV_TO.scalar(as_float), Size::Dword, from, to),
            [None, None] => {
                self.transfer(ty, FLOAT_SCRATCH, from);
                self.transfer(ty, to, FLOAT_SCRATCH);
            }
        }
    }
}
