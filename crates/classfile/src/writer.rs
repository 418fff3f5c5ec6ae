//! Writing small class files, for the classes that the VM makes itself. They have no stack maps.

use std::ops::Range;

use crate::constant_pool::tag;
use crate::{AccessFlags, BasicType, InvokeKind, Kind, mnemonic, version};

/// The opcode that has a mnemonic, found when this is compiled.
#[macro_export]
macro_rules! opcode {
    ($mnemonic:literal) => {
        const { $crate::opcode_of($mnemonic) }
    };
}

/// Panics if there is none.
pub const fn opcode_of(name: &str) -> u8 {
    let mut opcode = 0;
    while !matches!(mnemonic(opcode), Some(other) if other.eq_ignore_ascii_case(name)) {
        opcode += 1;
    }
    opcode
}

/// A table of the file, with the number of its rows.
#[derive(Default)]
struct Table {
    bytes: Vec<u8>,
    rows: usize,
}

impl Table {
    fn add(&mut self, words: &[u16]) {
        self.bytes.extend(words.iter().flat_map(|word| word.to_be_bytes()));
        self.rows += 1;
    }
}

/// A final, synthetic class.
#[derive(Default)]
pub struct ClassWriter {
    pool: Vec<u8>,
    entries: Vec<Range<usize>>,
    header: Table,
    interfaces: Table,
    fields: Table,
    methods: Table,
    /// Whether something has outgrown the format.
    is_too_large: bool,
}

impl ClassWriter {
    pub fn new(name: &[u8]) -> ClassWriter {
        ClassWriter::extending(name, b"java/lang/Object")
    }

    pub fn extending(name: &[u8], superclass: &[u8]) -> ClassWriter {
        let mut writer = ClassWriter::default();
        let flags = AccessFlags::SUPER | AccessFlags::FINAL | AccessFlags::SYNTHETIC;
        let header = [flags.bits(), writer.class(name), writer.class(superclass)];
        writer.header.add(&header);
        writer
    }

    fn narrow(&mut self, number: usize) -> u16 {
        self.is_too_large |= number >= usize::from(u16::MAX);
        number as u16
    }

    fn entry(&mut self, tag: u8, words: &[u16], bytes: &[u8]) -> u16 {
        let start = self.pool.len();
        self.pool.push(tag);
        self.pool.extend(words.iter().flat_map(|word| word.to_be_bytes()));
        self.pool.extend(bytes);
        let known = self.entries.iter().position(|entry| self.pool[entry.clone()] == self.pool[start..]);
        match known {
            Some(_) => self.pool.truncate(start),
            None => self.entries.push(start..self.pool.len()),
        }
        self.narrow(known.map_or(self.entries.len(), |position| position + 1))
    }

    pub fn utf8(&mut self, text: &[u8]) -> u16 {
        let length = self.narrow(text.len());
        self.entry(tag::UTF8, &[length], text)
    }

    fn class(&mut self, name: &[u8]) -> u16 {
        let name = self.utf8(name);
        self.entry(tag::CLASS, &[name], &[])
    }

    fn member(&mut self, tag: u8, class: &[u8], name: &[u8], descriptor: &[u8]) -> u16 {
        let name_and_type = [self.utf8(name), self.utf8(descriptor)];
        let words = [self.class(class), self.entry(tag::NAME_AND_TYPE, &name_and_type, &[])];
        self.entry(tag, &words, &[])
    }

    pub fn implement(&mut self, interface: &[u8]) {
        let index = self.class(interface);
        self.interfaces.add(&[index]);
    }

    pub fn field(&mut self, flags: AccessFlags, name: &[u8], descriptor: &[u8]) {
        let row = [flags.bits(), self.utf8(name), self.utf8(descriptor), 0];
        self.fields.add(&row);
    }

    /// Adds a field with one annotation, which has no elements.
    pub fn annotated_field(&mut self, flags: AccessFlags, name: &[u8], descriptor: &[u8], annotation: &[u8]) {
        let [name, descriptor, attribute, annotation] =
            [name, descriptor, b"RuntimeVisibleAnnotations", annotation].map(|text| self.utf8(text));
        self.fields.add(&[flags.bits(), name, descriptor, 1, attribute, 0, 6, 1, annotation, 0]);
    }

    pub fn bodiless_method(&mut self, flags: AccessFlags, name: &[u8], descriptor: &[u8]) {
        let row = [flags.bits(), self.utf8(name), self.utf8(descriptor), 0];
        self.methods.add(&row);
    }

    /// Adds a method, which needs at most `slots` of local variables and as many of operand stack.
    pub fn method(
        &mut self,
        flags: AccessFlags,
        name: &[u8],
        descriptor: &[u8],
        slots: usize,
        body: impl FnOnce(&mut CodeWriter<'_>),
    ) {
        let mut writer = CodeWriter { class: self, code: Vec::new() };
        body(&mut writer);
        let code = writer.code;
        // The sizes, and two empty tables.
        let (slots, length, attribute_length) = (self.narrow(slots), code.len(), self.narrow(code.len() + 12));
        let (name, descriptor, attribute) = (self.utf8(name), self.utf8(descriptor), self.utf8(b"Code"));
        self.methods.add(&[flags.bits(), name, descriptor, 1, attribute, 0, attribute_length, slots, slots, 0]);
        self.methods.bytes.extend([&(length as u16).to_be_bytes()[..], &code, &[0; 4]].concat());
    }

    /// `None` if the class does not fit in a class file.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        let preamble = [0xcafe, 0xbabe, 0, version::JAVA_9, self.narrow(self.entries.len() + 1)];
        let mut bytes = [preamble.map(u16::to_be_bytes).as_flattened(), &self.pool, &self.header.bytes].concat();
        for table in [self.interfaces, self.fields, self.methods, Table::default()] {
            bytes.extend(u16::try_from(table.rows).ok()?.to_be_bytes());
            bytes.extend(table.bytes);
        }
        (!self.is_too_large).then_some(bytes)
    }
}

/// A branch whose target is yet to come.
#[must_use]
pub struct Branch(usize);

pub struct CodeWriter<'w> {
    class: &'w mut ClassWriter,
    code: Vec<u8>,
}

/// The distance of a typed instruction from the one for `int`.
fn family_offset(kind: Kind) -> u8 {
    match kind {
        Kind::Int => 0,
        Kind::Long => 1,
        Kind::Float => 2,
        Kind::Double => 3,
        Kind::Reference => 4,
    }
}

impl CodeWriter<'_> {
    /// An instruction without operands.
    pub fn op(&mut self, opcode: u8) -> &mut Self {
        self.code.push(opcode);
        self
    }

    fn indexed(&mut self, opcode: u8, index: u16) -> &mut Self {
        self.op(opcode).code.extend(index.to_be_bytes());
        self
    }

    fn local(&mut self, first: u8, ty: BasicType, slot: usize) -> &mut Self {
        self.class.is_too_large |= slot > usize::from(u8::MAX);
        self.op(first + ty.kind().map_or(0, family_offset)).op(slot as u8)
    }

    pub fn load(&mut self, ty: BasicType, slot: usize) -> &mut Self {
        self.local(opcode!("iload"), ty, slot)
    }

    pub fn store(&mut self, ty: BasicType, slot: usize) -> &mut Self {
        self.local(opcode!("istore"), ty, slot)
    }

    pub fn return_value(&mut self, ty: BasicType) -> &mut Self {
        self.op(ty.kind().map_or(opcode!("return"), |kind| opcode!("ireturn") + family_offset(kind)))
    }

    pub fn int(&mut self, value: i32) -> &mut Self {
        if let Ok(short) = i16::try_from(value) {
            return self.indexed(opcode!("sipush"), short as u16);
        }
        let index = self.class.entry(tag::INTEGER, &[], &value.to_be_bytes());
        self.indexed(opcode!("ldc_w"), index)
    }

    pub fn string(&mut self, text: &[u8]) -> &mut Self {
        let text = self.class.utf8(text);
        let index = self.class.entry(tag::STRING, &[text], &[]);
        self.indexed(opcode!("ldc_w"), index)
    }

    /// An instruction whose operand is a class.
    pub fn class_op(&mut self, opcode: u8, class: &[u8]) -> &mut Self {
        let index = self.class.class(class);
        self.indexed(opcode, index)
    }

    pub fn field_op(&mut self, opcode: u8, class: &[u8], name: &[u8], descriptor: &[u8]) -> &mut Self {
        let index = self.class.member(tag::FIELD_REF, class, name, descriptor);
        self.indexed(opcode, index)
    }

    /// Invokes a method of a class.
    pub fn invoke(&mut self, kind: InvokeKind, class: &[u8], name: &[u8], descriptor: &[u8]) -> &mut Self {
        self.invoke_entry(kind, tag::METHOD_REF, [class, name, descriptor])
    }

    /// Invokes a method of an interface.
    pub fn invoke_interface(&mut self, kind: InvokeKind, class: &[u8], name: &[u8], descriptor: &[u8]) -> &mut Self {
        self.invoke_entry(kind, tag::INTERFACE_METHOD_REF, [class, name, descriptor])
    }

    fn invoke_entry(&mut self, kind: InvokeKind, tag: u8, [class, name, descriptor]: [&[u8]; 3]) -> &mut Self {
        let index = self.class.member(tag, class, name, descriptor);
        match kind {
            InvokeKind::Virtual => self.indexed(opcode!("invokevirtual"), index),
            InvokeKind::Special => self.indexed(opcode!("invokespecial"), index),
            InvokeKind::Static => self.indexed(opcode!("invokestatic"), index),
            InvokeKind::Interface => {
                let slots =
                    crate::MethodDescriptor::parse(crate::Utf8(descriptor)).map_or(0, |it| it.parameter_slots());
                self.indexed(opcode!("invokeinterface"), index).op(slots as u8 + 1).op(0)
            }
        }
    }

    pub fn branch(&mut self, opcode: u8) -> Branch {
        let branch = Branch(self.code.len());
        self.indexed(opcode, 0);
        branch
    }

    /// Makes the next instruction the target.
    pub fn bind(&mut self, Branch(from): Branch) {
        let distance = i16::try_from(self.code.len() - from);
        self.class.is_too_large |= distance.is_err();
        self.code[from + 1..][..2].copy_from_slice(&distance.unwrap_or(0).to_be_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ClassFile, Condition, Instruction, Names};

    #[test]
    fn a_written_class_is_well_formed_and_its_branches_land() {
        let mut writer = ClassWriter::new(b"Sign");
        writer.method(AccessFlags::STATIC, b"of", b"(I)I", 1, |code| {
            let is_negative = code.load(BasicType::Int, 0).branch(opcode!("iflt"));
            code.int(1 << 20).return_value(BasicType::Int).bind(is_negative);
            code.int(-1).return_value(BasicType::Int);
        });
        let bytes = writer.finish().unwrap();
        let file = ClassFile::parse(&bytes).unwrap();
        file.check_format(file.name(), Names::Checked).unwrap();
        let code = file.methods()[0].code(&file).unwrap();
        let at = |bci| Instruction::decode(code.bytecode, bci).unwrap().0;
        assert_eq!((at(2), at(9)), (Instruction::If(Condition::Lt, 9), Instruction::Iconst(-1)));
    }

    #[test]
    fn a_name_that_is_too_long_is_refused() {
        assert!(ClassWriter::new(&[b'x'; 1 << 16]).finish().is_none());
    }
}
