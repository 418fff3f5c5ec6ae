//! The `ClassFile` structure (JVMS 4.1) and its fields and methods (JVMS 4.5, 4.6).

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::attributes::{read_attribute, skip_attributes};
use crate::reader::Reader;
use crate::{AccessFlags, Attribute, Attributes, Code, ConstantPool, FormatError, Indices, Utf8};

const MAGIC: u32 = 0xcafe_babe;

/// A parsed class file: two tables of offsets into its bytes.
#[derive(Clone)]
pub struct ClassFile<'a> {
    pub minor_version: u16,
    pub major_version: u16,
    pub pool: ConstantPool<'a>,
    pub flags: AccessFlags,
    /// The index of this class's own `Class` entry.
    pub this_class: u16,
    /// The index of the superclass's `Class` entry, or 0.
    pub super_class: u16,
    interfaces: u32,
    fields: Cow<'a, [Member]>,
    methods: Cow<'a, [Member]>,
    attributes: u32,
    pub(crate) has_sound_nesting: OnceLock<bool>,
}

/// A field or method. Its accessors take the class file that it came from.
///
/// It has no padding, and any bits are one, so a table of them can be mapped from a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Member {
    pub flags: AccessFlags,
    pub name_index: u16,
    pub descriptor_index: u16,
    unused: u16,
    attributes: u32,
    /// Where the contents of the `Code` attribute are, or 0.
    code: u32,
}

/// What parsing finds out about a class file.
pub struct Tables<'a> {
    /// Where the interfaces and the attributes are.
    pub landmarks: [u32; 2],
    pub pool: &'a [u32],
    pub fields: &'a [Member],
    pub methods: &'a [Member],
}

impl<'a> ClassFile<'a> {
    /// Parses a class file of any version. Which versions to accept is for the caller to say.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        if u32::try_from(bytes.len()).is_err() {
            return Err(FormatError::ExtraBytes);
        }
        let reader = &mut Reader(bytes);
        let (major_version, _) = read_version(reader)?;
        let pool = ConstantPool::parse(bytes, reader, major_version)?;
        let flags = AccessFlags::from_bits_retain(reader.u16()?);
        let (this_class, super_class) = (reader.u16()?, reader.u16()?);
        let name = pool.class_name(this_class).ok_or(FormatError::ThisClass(this_class))?;
        let is_root = name == "java/lang/Object" || flags.contains(AccessFlags::MODULE);
        if pool.class_name(super_class).is_none() && !(is_root && super_class == 0) {
            return Err(FormatError::SuperClass(super_class));
        }
        let interfaces = reader.offset_in(bytes);
        if let Some(index) = Indices(reader.table()?).find(|&index| pool.class_name(index).is_none()) {
            return Err(FormatError::Interface(index));
        }
        let fields = parse_list(reader, |reader| Member::parse_field(reader, &pool))?;
        let methods = parse_list(reader, |reader| Member::parse_method(reader, &pool))?;
        let attributes = reader.offset_in(bytes);
        skip_attributes(reader, &pool, "class")?;
        if !reader.0.is_empty() {
            return Err(FormatError::ExtraBytes);
        }
        Ok(Self::assemble(pool, [interfaces, attributes], fields, methods))
    }

    /// The major and minor version, which can be read even if the rest is in some future format.
    pub fn version_of(bytes: &[u8]) -> Result<(u16, u16), FormatError> {
        read_version(&mut Reader(bytes))
    }

    pub fn tables(&self) -> Tables<'_> {
        let landmarks = [self.interfaces, self.attributes];
        Tables { landmarks, pool: &self.pool.offsets, fields: &self.fields, methods: &self.methods }
    }

    /// The class file that parsing `bytes` gave before, without a second pass.
    pub fn from_tables(bytes: &'a [u8], tables: Tables<'a>) -> Self {
        let pool = ConstantPool { bytes, offsets: tables.pool.into() };
        Self::assemble(pool, tables.landmarks, tables.fields.into(), tables.methods.into())
    }

    /// The same class file, read from `copy`, which has the same bytes.
    pub fn moved_to(self, copy: &[u8]) -> ClassFile<'_> {
        let pool = ConstantPool { bytes: copy, offsets: self.pool.offsets.into_owned().into() };
        let (fields, methods) = (self.fields.into_owned().into(), self.methods.into_owned().into());
        ClassFile::assemble(pool, [self.interfaces, self.attributes], fields, methods)
    }

    fn assemble(
        pool: ConstantPool<'a>,
        [interfaces, attributes]: [u32; 2],
        fields: Cow<'a, [Member]>,
        methods: Cow<'a, [Member]>,
    ) -> Self {
        let (major_version, minor_version) = Self::version_of(pool.bytes).unwrap_or_default();
        let mut header = Reader::at(pool.bytes, interfaces.saturating_sub(size_of::<[u16; 3]>() as u32));
        let [flags, this_class, super_class] = [(); 3].map(|()| header.u16().unwrap_or(0));
        let mut flags = AccessFlags::from_bits_retain(flags) & (AccessFlags::OF_CLASS | AccessFlags::MODULE);
        flags.extend(Attributes::new(&pool, Reader::at(pool.bytes, attributes)).map(Attribute::implied_flags));
        Self {
            minor_version,
            major_version,
            pool,
            flags,
            this_class,
            super_class,
            interfaces,
            fields,
            methods,
            attributes,
            has_sound_nesting: OnceLock::new(),
        }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.pool.bytes
    }

    /// The binary name in internal form, such as `java/lang/String`.
    pub fn name(&self) -> Utf8<'a> {
        self.pool.class_name(self.this_class).unwrap_or_default()
    }

    pub fn super_name(&self) -> Option<Utf8<'a>> {
        self.pool.class_name(self.super_class)
    }

    /// The `Class` entries of the direct superinterfaces.
    pub fn interfaces(&self) -> Indices<'a> {
        Indices(Reader::at(self.bytes(), self.interfaces).table().unwrap_or_default())
    }

    pub fn interface_names(&self) -> impl ExactSizeIterator<Item = Utf8<'a>> {
        self.interfaces().map(|index| self.pool.class_name(index).unwrap_or_default())
    }

    #[inline]
    pub fn fields(&self) -> &[Member] {
        &self.fields
    }

    #[inline]
    pub fn methods(&self) -> &[Member] {
        &self.methods
    }

    pub fn attributes(&self) -> Attributes<'_, 'a> {
        Attributes::new(&self.pool, Reader::at(self.bytes(), self.attributes))
    }
}

fn read_version(reader: &mut Reader<'_>) -> Result<(u16, u16), FormatError> {
    let (magic, minor, major) = (reader.u32()?, reader.u16()?, reader.u16()?);
    if magic == MAGIC { Ok((major, minor)) } else { Err(FormatError::Magic(magic)) }
}

fn parse_list<'a>(
    reader: &mut Reader<'a>,
    parse: impl Fn(&mut Reader<'a>) -> Result<Member, FormatError>,
) -> Result<Cow<'a, [Member]>, FormatError> {
    let count = reader.u16()?;
    let mut members = Vec::with_capacity(count.into());
    for _ in 0..count {
        members.push(parse(reader)?);
    }
    Ok(members.into())
}

impl Member {
    fn parse_header(
        reader: &mut Reader<'_>,
        pool: &ConstantPool<'_>,
        not_a_string: fn(u16, &'static str) -> FormatError,
    ) -> Result<Self, FormatError> {
        let flags = AccessFlags::from_bits_retain(reader.u16()?);
        let (name_index, descriptor_index) = (reader.u16()?, reader.u16()?);
        for (index, role) in [(name_index, "name"), (descriptor_index, "signature")] {
            pool.utf8(index).ok_or_else(|| not_a_string(index, role))?;
        }
        Ok(Self { flags, name_index, descriptor_index, unused: 0, attributes: reader.offset_in(pool.bytes), code: 0 })
    }

    fn parse_field<'a>(reader: &mut Reader<'a>, pool: &ConstantPool<'a>) -> Result<Self, FormatError> {
        let mut field = Self::parse_header(reader, pool, FormatError::FieldString)?;
        for _ in 0..reader.u16()? {
            field.flags |= read_attribute(reader, pool, "field")?.implied_flags();
        }
        Ok(field)
    }

    fn parse_method<'a>(reader: &mut Reader<'a>, pool: &ConstantPool<'a>) -> Result<Self, FormatError> {
        let mut method = Self::parse_header(reader, pool, FormatError::MethodString)?;
        for _ in 0..reader.u16()? {
            let attribute = read_attribute(reader, pool, "method")?;
            method.flags |= attribute.implied_flags();
            if attribute.name == "Code" {
                if method.code != 0 {
                    return Err(FormatError::MultipleCode);
                }
                Code::check(attribute.data, pool)?;
                method.code = reader.offset_in(pool.bytes) - attribute.data.len() as u32;
            }
        }
        // A class initialiser's other flags are ignored (JVMS 4.6).
        let is_bodiless = method.flags.intersects(AccessFlags::NATIVE | AccessFlags::ABSTRACT)
            && pool.utf8(method.name_index) != Some("<clinit>".into());
        match (is_bodiless, method.code) {
            (false, 0) => Err(FormatError::AbsentCode),
            (true, 1..) => Err(FormatError::UnexpectedCode),
            _ => Ok(method),
        }
    }

    #[inline]
    pub fn name<'a>(&self, class: &ClassFile<'a>) -> Utf8<'a> {
        class.pool.utf8(self.name_index).unwrap_or_default()
    }

    #[inline]
    pub fn descriptor<'a>(&self, class: &ClassFile<'a>) -> Utf8<'a> {
        class.pool.utf8(self.descriptor_index).unwrap_or_default()
    }

    pub fn attributes<'c, 'a>(&self, class: &'c ClassFile<'a>) -> Attributes<'c, 'a> {
        Attributes::new(&class.pool, Reader::at(class.bytes(), self.attributes))
    }

    /// The body of a method that is neither native nor abstract.
    pub fn code<'a>(&self, class: &ClassFile<'a>) -> Option<Code<'a>> {
        if self.code == 0 { None } else { Code::read(Reader::at(class.bytes(), self.code)).ok() }
    }
}
