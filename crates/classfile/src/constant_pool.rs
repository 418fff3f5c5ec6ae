//! The constant pool (JVMS 4.4), kept as the offset of each entry.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::reader::Reader;
use crate::{BasicType, FormatError, InvokeKind, Kind, Utf8};

pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD_REF: u8 = 9;
    pub const METHOD_REF: u8 = 10;
    pub const INTERFACE_METHOD_REF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// A constant pool entry, with the strings that it refers to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(Utf8<'a>),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(Utf8<'a>),
    String(Utf8<'a>),
    FieldRef(MemberRef<'a>),
    /// A method of a class or, if [`MemberRef::is_interface`], of an interface.
    MethodRef(MemberRef<'a>),
    NameAndType(NameAndType<'a>),
    MethodHandle(MethodHandleRef),
    MethodType(Utf8<'a>),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(Utf8<'a>),
    Package(Utf8<'a>),
}

impl Constant<'_> {
    /// What `ldc` pushes for this entry, if it is loadable.
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Integer(_) => Some(Kind::Int),
            Self::Float(_) => Some(Kind::Float),
            Self::Long(_) => Some(Kind::Long),
            Self::Double(_) => Some(Kind::Double),
            Self::Class(_) | Self::String(_) | Self::MethodHandle(_) | Self::MethodType(_) => Some(Kind::Reference),
            Self::Dynamic(dynamic) => BasicType::from_descriptor(dynamic.descriptor)?.kind(),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NameAndType<'a> {
    pub name: Utf8<'a>,
    pub descriptor: Utf8<'a>,
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub name: Utf8<'a>,
    pub descriptor: Utf8<'a>,
    pub is_interface: bool,
}

/// A dynamically computed constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index for [`ClassFile::bootstrap_method`](crate::ClassFile::bootstrap_method).
    pub bootstrap_index: u16,
    pub name: Utf8<'a>,
    pub descriptor: Utf8<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodHandleRef {
    pub kind: ReferenceKind,
    /// An index for [`ConstantPool::member_ref`].
    pub member_index: u16,
}

/// The bytecode behaviour of a method handle (JVMS 5.4.3.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_u8(kind: u8) -> Option<Self> {
        use ReferenceKind::*;
        [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ]
        .into_iter()
        .find(|&candidate| candidate as u8 == kind)
    }

    pub fn is_field(self) -> bool {
        matches!(self, Self::GetField | Self::GetStatic | Self::PutField | Self::PutStatic)
    }

    /// The instruction that calls the member, unless that is a field (JVMS 5.4.3.5).
    pub fn invoke_kind(self) -> Option<InvokeKind> {
        match self {
            Self::InvokeVirtual => Some(InvokeKind::Virtual),
            Self::InvokeStatic => Some(InvokeKind::Static),
            Self::InvokeSpecial | Self::NewInvokeSpecial => Some(InvokeKind::Special),
            Self::InvokeInterface => Some(InvokeKind::Interface),
            Self::GetField | Self::GetStatic | Self::PutField | Self::PutStatic => None,
        }
    }
}

/// Every accessor returns `None` unless the index is that of an entry of the kind it asks for.
#[derive(Clone)]
pub struct ConstantPool<'a> {
    /// The whole class file.
    pub(crate) bytes: &'a [u8],
    /// Where each entry's tag is. Unusable indices hold 0, where the magic number is no tag.
    pub(crate) offsets: Cow<'a, [u32]>,
}

impl<'a> ConstantPool<'a> {
    pub(crate) fn parse(bytes: &'a [u8], reader: &mut Reader<'a>, major_version: u16) -> Result<Self, FormatError> {
        let count = reader.u16()?;
        if count == 0 {
            return Err(FormatError::PoolSize(count));
        }
        let mut offsets = vec![0; count.into()];
        let mut index = 1;
        while index < count {
            offsets[usize::from(index)] = reader.offset_in(bytes);
            let tag = reader.u8()?;
            let (length, since) = match tag {
                tag::UTF8 => (reader.u16()?, 0),
                tag::CLASS | tag::STRING => (2, 0),
                tag::INTEGER | tag::FLOAT | tag::FIELD_REF..=tag::NAME_AND_TYPE => (4, 0),
                tag::LONG | tag::DOUBLE if index + 1 == count => return Err(FormatError::PoolEntry(index)),
                tag::LONG | tag::DOUBLE => {
                    index += 1;
                    (8, 0)
                }
                tag::METHOD_HANDLE => (3, 51),
                tag::METHOD_TYPE => (2, 51),
                tag::INVOKE_DYNAMIC => (4, 51),
                tag::MODULE | tag::PACKAGE => (2, 53),
                tag::DYNAMIC => (4, 55),
                _ => return Err(FormatError::UnknownTag(tag)),
            };
            if major_version < since {
                return Err(FormatError::TagTooNew(tag));
            }
            reader.take(length.into())?;
            index += 1;
        }
        let pool = Self { bytes, offsets: offsets.into() };
        (1..count).try_for_each(|index| pool.check_references(index, major_version))?;
        Ok(pool)
    }

    fn check_references(&self, index: u16, major_version: u16) -> Result<(), FormatError> {
        let Some((tag, mut body)) = self.entry(index) else { return Ok(()) };
        match tag {
            tag::CLASS | tag::STRING | tag::METHOD_TYPE | tag::MODULE | tag::PACKAGE => {
                self.expect(body.u16()?, &[tag::UTF8])
            }
            tag::FIELD_REF | tag::METHOD_REF | tag::INTERFACE_METHOD_REF => {
                self.expect(body.u16()?, &[tag::CLASS])?;
                self.expect(body.u16()?, &[tag::NAME_AND_TYPE])
            }
            tag::NAME_AND_TYPE => {
                self.expect(body.u16()?, &[tag::UTF8])?;
                self.expect(body.u16()?, &[tag::UTF8])
            }
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                body.u16()?;
                self.expect(body.u16()?, &[tag::NAME_AND_TYPE])
            }
            tag::METHOD_HANDLE => {
                let handle = self.method_handle(index).ok_or(FormatError::MethodHandleKind(index))?;
                let (tags, wanted): (&[u8], _) = match handle.kind {
                    _ if !(1..self.count()).contains(&handle.member_index) => {
                        return Err(FormatError::PoolIndex(handle.member_index));
                    }
                    kind if kind.is_field() => (&[tag::FIELD_REF], "a field"),
                    ReferenceKind::InvokeInterface => (&[tag::INTERFACE_METHOD_REF], "an interface method"),
                    ReferenceKind::InvokeStatic | ReferenceKind::InvokeSpecial if major_version >= 52 => {
                        (&[tag::METHOD_REF, tag::INTERFACE_METHOD_REF], "a method")
                    }
                    _ => (&[tag::METHOD_REF], "a method"),
                };
                self.expect(handle.member_index, tags)
                    .map_err(|_| FormatError::HandleTarget(handle.member_index, wanted))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn expect(&self, index: u16, tags: &[u8]) -> Result<(), FormatError> {
        self.body(index, tags).map(drop).ok_or(FormatError::PoolIndex(index))
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let mut reader = Reader::at(self.bytes, *self.offsets.get(usize::from(index))?);
        Some((reader.u8().ok()?, reader))
    }

    #[inline]
    fn body(&self, index: u16, tags: &[u8]) -> Option<Reader<'a>> {
        self.entry(index).filter(|(tag, _)| tags.iter().any(|wanted| wanted == tag)).map(|(_, body)| body)
    }

    /// The string of an entry that holds nothing but the index of one.
    #[inline]
    fn indirect(&self, index: u16, tag: u8) -> Option<Utf8<'a>> {
        self.utf8(self.body(index, &[tag])?.u16().ok()?)
    }

    /// The two indices in a member reference or a `NameAndType` entry.
    pub(crate) fn operands(&self, index: u16) -> [u16; 2] {
        self.entry(index).and_then(|(_, mut body)| body.rows(1).ok()?.next()).unwrap_or_default()
    }

    /// The `constant_pool_count`: one more than the highest index.
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    pub fn get(&self, index: u16) -> Option<Constant<'a>> {
        let (tag, mut body) = self.entry(index)?;
        Some(match tag {
            tag::UTF8 => Constant::Utf8(self.utf8(index)?),
            tag::INTEGER => Constant::Integer(body.u32().ok()? as i32),
            tag::FLOAT => Constant::Float(f32::from_bits(body.u32().ok()?)),
            tag::LONG => Constant::Long(body.u64().ok()? as i64),
            tag::DOUBLE => Constant::Double(f64::from_bits(body.u64().ok()?)),
            tag::CLASS => Constant::Class(self.indirect(index, tag)?),
            tag::STRING => Constant::String(self.indirect(index, tag)?),
            tag::FIELD_REF => Constant::FieldRef(self.member_ref(index)?),
            tag::METHOD_REF | tag::INTERFACE_METHOD_REF => Constant::MethodRef(self.member_ref(index)?),
            tag::NAME_AND_TYPE => Constant::NameAndType(self.name_and_type(index)?),
            tag::METHOD_HANDLE => Constant::MethodHandle(self.method_handle(index)?),
            tag::METHOD_TYPE => Constant::MethodType(self.indirect(index, tag)?),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic(index)?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.dynamic(index)?),
            tag::MODULE => Constant::Module(self.indirect(index, tag)?),
            tag::PACKAGE => Constant::Package(self.indirect(index, tag)?),
            _ => return None,
        })
    }

    /// Every entry, with its index.
    pub fn iter(&self) -> impl Iterator<Item = (u16, Constant<'a>)> {
        (1..self.count()).filter_map(|index| Some((index, self.get(index)?)))
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Option<Utf8<'a>> {
        let mut body = self.body(index, &[tag::UTF8])?;
        let length = body.u16().ok()?;
        body.take(length.into()).ok().map(Utf8)
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> Option<Utf8<'a>> {
        self.indirect(index, tag::CLASS)
    }

    /// The `name_index` of a `Class` entry.
    pub fn class_name_index(&self, index: u16) -> Option<u16> {
        self.body(index, &[tag::CLASS])?.u16().ok()
    }

    pub fn string(&self, index: u16) -> Option<Utf8<'a>> {
        self.indirect(index, tag::STRING)
    }

    /// The descriptor of a `MethodType` entry.
    pub fn method_type(&self, index: u16) -> Option<Utf8<'a>> {
        self.indirect(index, tag::METHOD_TYPE)
    }

    pub fn name_and_type(&self, index: u16) -> Option<NameAndType<'a>> {
        let mut body = self.body(index, &[tag::NAME_AND_TYPE])?;
        Some(NameAndType { name: self.utf8(body.u16().ok()?)?, descriptor: self.utf8(body.u16().ok()?)? })
    }

    /// A `Fieldref`, `Methodref` or `InterfaceMethodref` entry.
    pub fn member_ref(&self, index: u16) -> Option<MemberRef<'a>> {
        let (tag @ tag::FIELD_REF..=tag::INTERFACE_METHOD_REF, mut body) = self.entry(index)? else { return None };
        let class_index = body.u16().ok()?;
        let NameAndType { name, descriptor } = self.name_and_type(body.u16().ok()?)?;
        Some(MemberRef { class_index, name, descriptor, is_interface: tag == tag::INTERFACE_METHOD_REF })
    }

    /// A `Dynamic` or `InvokeDynamic` entry.
    pub fn dynamic(&self, index: u16) -> Option<DynamicRef<'a>> {
        let mut body = self.body(index, &[tag::DYNAMIC, tag::INVOKE_DYNAMIC])?;
        let bootstrap_index = body.u16().ok()?;
        let NameAndType { name, descriptor } = self.name_and_type(body.u16().ok()?)?;
        Some(DynamicRef { bootstrap_index, name, descriptor })
    }

    pub fn method_handle(&self, index: u16) -> Option<MethodHandleRef> {
        let mut body = self.body(index, &[tag::METHOD_HANDLE])?;
        Some(MethodHandleRef { kind: ReferenceKind::from_u8(body.u8().ok()?)?, member_index: body.u16().ok()? })
    }
}
