//! The `Code` attribute (JVMS 4.7.3) and the debugging tables within it.

use crate::attributes::skip_attributes;
use crate::reader::{Reader, Table, Truncated};
use crate::{Attributes, Bci, ClassFile, ConstantPool, FormatError, Instructions, Utf8};

/// The body of a method.
#[derive(Clone, Copy, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    exception_table: Table<'a, 4>,
    pub(crate) attributes: Reader<'a>,
}

/// A row of the exception table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExceptionHandler {
    pub start: Bci,
    /// Exclusive.
    pub end: Bci,
    pub handler: Bci,
    /// The `Class` entry of what is caught, or 0 for everything.
    pub catch_type: u16,
}

impl ExceptionHandler {
    #[inline]
    pub fn covers(&self, bci: Bci) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineNumber {
    pub start: Bci,
    pub line: u16,
}

/// A source variable, which is in `slot` from `start` up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    pub start: Bci,
    pub end: Bci,
    pub name: Utf8<'a>,
    pub descriptor: Utf8<'a>,
    pub slot: u16,
}

impl<'a> Code<'a> {
    #[inline]
    pub(crate) fn read(mut reader: Reader<'a>) -> Result<Self, Truncated> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        let bytecode = reader.take(length as usize)?;
        let exception_table = reader.table()?;
        Ok(Self { max_stack, max_locals, bytecode, exception_table, attributes: reader })
    }

    /// Checks that the parts of the attribute fill `data` exactly.
    pub(crate) fn check(data: &'a [u8], pool: &ConstantPool<'a>) -> Result<(), FormatError> {
        let length = Reader::at(data, 4).u32()?;
        if !(1..=0xffff).contains(&length) {
            return Err(FormatError::CodeLength(length));
        }
        let mut attributes = Self::read(Reader(data))?.attributes;
        skip_attributes(&mut attributes, pool, "code")?;
        if attributes.0.is_empty() { Ok(()) } else { Err(FormatError::CodeSegment) }
    }

    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.bytecode)
    }

    /// The handlers, in the order in which they are tried.
    pub fn exception_table(&self) -> impl ExactSizeIterator<Item = ExceptionHandler> + Clone + use<'a> {
        self.exception_table.map(|[start, end, handler, catch_type]| ExceptionHandler {
            start: start.into(),
            end: end.into(),
            handler: handler.into(),
            catch_type,
        })
    }

    pub fn attributes<'c>(&self, class: &'c ClassFile<'a>) -> Attributes<'c, 'a> {
        Attributes::new(&class.pool, self.attributes)
    }

    /// The rows of every `LineNumberTable`, which need not be sorted.
    pub fn line_numbers<'c>(&self, class: &'c ClassFile<'a>) -> impl Iterator<Item = LineNumber> + use<'c, 'a> {
        self.attributes(class).rows("LineNumberTable").map(|[start, line]| LineNumber { start: start.into(), line })
    }

    /// The source line of the instruction at `bci`. Ties break as in HotSpot: the first row that
    /// starts exactly there, or else the last of those that start closest before it.
    pub fn line_number(&self, class: &ClassFile<'a>, bci: Bci) -> Option<u16> {
        let exact = self.line_numbers(class).find(|row| row.start == bci);
        let row = exact.or_else(|| self.line_numbers(class).filter(|row| row.start < bci).max_by_key(|row| row.start));
        row.map(|row| row.line)
    }

    /// The start and length of each row of every `LocalVariableTable`.
    pub fn local_variable_ranges<'c>(
        &self,
        class: &'c ClassFile<'a>,
    ) -> impl Iterator<Item = (Bci, Bci)> + use<'c, 'a> {
        self.attributes(class).rows("LocalVariableTable").map(|[start, length, _, _, _]| (start.into(), length.into()))
    }

    /// The rows of every `LocalVariableTable`.
    pub fn local_variables<'c>(
        &self,
        class: &'c ClassFile<'a>,
    ) -> impl Iterator<Item = LocalVariable<'a>> + use<'c, 'a> {
        self.attributes(class).rows("LocalVariableTable").filter_map(|[start, length, name, descriptor, slot]| {
            Some(LocalVariable {
                start: start.into(),
                end: Bci::from(start) + Bci::from(length),
                name: class.pool.utf8(name)?,
                descriptor: class.pool.utf8(descriptor)?,
                slot,
            })
        })
    }
}
