//! The encodings of instructions' operands.

use crate::reader::Reader;
use crate::{BasicType, Bci, DecodeError, Instruction, Switch, opcodes};

type Result<T> = std::result::Result<T, DecodeError>;

/// A position within the instruction at `bci`.
#[derive(Clone, Copy)]
pub(crate) struct Operands<'a> {
    code: &'a [u8],
    bci: Bci,
    reader: Reader<'a>,
    is_wide: bool,
}

impl<'a> Operands<'a> {
    #[inline]
    pub fn new(code: &'a [u8], bci: Bci) -> Self {
        Self { code, bci, reader: Reader::at(code, bci), is_wide: false }
    }

    #[inline]
    pub fn position(&self) -> Bci {
        self.reader.offset_in(self.code)
    }

    #[inline]
    pub fn bad(&self) -> DecodeError {
        DecodeError::BadInstruction(self.bci)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.reader.array().map_err(|_| DecodeError::Truncated(self.bci))
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.reader.take(length).map_err(|_| DecodeError::Truncated(self.bci))
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn i8(&mut self) -> Result<i8> {
        self.array().map(i8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn i16(&mut self) -> Result<i16> {
        self.array().map(i16::from_be_bytes)
    }

    #[inline]
    fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    #[inline]
    pub fn local(&mut self) -> Result<u16> {
        if self.is_wide { self.u16() } else { self.u8().map(u16::from) }
    }

    #[inline]
    pub fn increment(&mut self) -> Result<i16> {
        if self.is_wide { self.i16() } else { self.i8().map(i16::from) }
    }

    /// A constant pool index followed by two redundant bytes.
    #[inline]
    pub fn padded_index(&mut self) -> Result<u16> {
        self.array().map(|[high, low, _, _]| u16::from_be_bytes([high, low]))
    }

    #[inline]
    pub fn atype(&mut self) -> Result<BasicType> {
        BasicType::from_atype(self.u8()?).ok_or(self.bad())
    }

    #[inline]
    pub fn dimensions(&mut self) -> Result<u8> {
        Some(self.u8()?).filter(|&dimensions| dimensions > 0).ok_or(self.bad())
    }

    /// The target of a 16-bit offset.
    #[inline]
    pub fn near(&mut self) -> Result<Bci> {
        self.i16().and_then(|offset| self.target(self.bci.wrapping_add_signed(offset.into())))
    }

    /// The target of a 32-bit offset.
    #[inline]
    pub fn far(&mut self) -> Result<Bci> {
        self.i32().and_then(|offset| self.target(self.bci.wrapping_add_signed(offset)))
    }

    #[inline]
    fn target(&self, target: Bci) -> Result<Bci> {
        if (target as usize) < self.code.len() {
            Ok(target)
        } else {
            Err(DecodeError::BadTarget(self.bci, target as i32))
        }
    }

    /// The instruction that `wide` modifies.
    #[cold]
    pub fn widened(&mut self) -> Result<Instruction<'a>> {
        // Only these have a local variable as an operand: the loads, the stores, `iinc` and `ret`.
        if !matches!(self.clone().u8()?, 0x15..=0x19 | 0x36..=0x3a | 0x84 | 0xa9) {
            return Err(self.bad());
        }
        self.is_wide = true;
        opcodes::decode(self)
    }

    pub fn table_switch(&mut self) -> Result<Switch<'a>> {
        let default = self.aligned_default()?;
        let (low, high) = (self.i32()?, self.i32()?);
        if low > high {
            return Err(self.bad());
        }
        self.switch(default, Some(low), (high.abs_diff(low) as usize + 1) * 4)
    }

    pub fn lookup_switch(&mut self) -> Result<Switch<'a>> {
        let default = self.aligned_default()?;
        let pairs = usize::try_from(self.i32()?).map_err(|_| self.bad())?;
        let switch = self.switch(default, None, pairs * 8)?;
        if switch.cases().is_sorted_by(|a, b| a.0 < b.0) { Ok(switch) } else { Err(self.bad()) }
    }

    fn aligned_default(&mut self) -> Result<Bci> {
        self.take(self.position().wrapping_neg() as usize % 4)?;
        self.far()
    }

    fn switch(&mut self, default: Bci, low: Option<i32>, length: usize) -> Result<Switch<'a>> {
        let switch = Switch { rows: self.take(length)?, low, bci: self.bci as u16, default: default as u16 };
        switch.cases().try_for_each(|(_, target)| self.target(target).map(drop))?;
        Ok(switch)
    }
}
