//! Attribute tables (JVMS 4.7) and typed views of the attributes of classes and members.

use crate::reader::{Reader, Table};
use crate::{AccessFlags, ClassFile, Code, ConstantPool, FormatError, Indices, Member, Utf8, version};

/// An attribute, undecoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute<'a> {
    pub name: Utf8<'a>,
    pub data: &'a [u8],
}

impl Attribute<'_> {
    /// `Synthetic` says the same as the flag of that name (JVMS 4.7.8).
    #[inline]
    pub(crate) fn implied_flags(self) -> AccessFlags {
        if self.name == "Synthetic" { AccessFlags::SYNTHETIC } else { AccessFlags::empty() }
    }
}

#[inline]
pub(crate) fn read_attribute<'a>(
    reader: &mut Reader<'a>,
    pool: &ConstantPool<'a>,
    owner: &'static str,
) -> Result<Attribute<'a>, FormatError> {
    let (name_index, length) = (reader.u16()?, reader.u32()?);
    let name = pool.utf8(name_index).ok_or(FormatError::AttributeName(name_index, owner))?;
    let rest = *reader;
    Ok(Attribute { name, data: reader.take(length as usize).map_err(|_| overrun(name, rest, pool, owner))? })
}

/// Why an attribute that starts at `rest` runs past its end. Its length is to blame if its contents are all there.
#[cold]
fn overrun<'a>(name: Utf8<'_>, rest: Reader<'a>, pool: &ConstantPool<'a>, owner: &str) -> FormatError {
    let is_whole_code =
        || Code::read(rest).is_ok_and(|mut code| skip_attributes(&mut code.attributes, pool, "").is_ok());
    match (owner, name.0) {
        ("method", b"Code") if is_whole_code() => FormatError::CodeSegment,
        ("code", b"LineNumberTable") => FormatError::TableLength("LineNumberTable attribute"),
        ("code", b"LocalVariableTable") => FormatError::TableLength("LocalVariableTable"),
        ("code", b"LocalVariableTypeTable") => FormatError::TableLength("LocalVariableTypeTable"),
        ("class", b"SourceFile") if rest.0.len() >= 2 => FormatError::IndexLength("SourceFile"),
        ("class", b"NestHost") if rest.0.len() >= 2 => FormatError::IndexLength("NestHost"),
        _ => FormatError::Truncated,
    }
}

pub(crate) fn skip_attributes<'a>(
    reader: &mut Reader<'a>,
    pool: &ConstantPool<'a>,
    owner: &'static str,
) -> Result<(), FormatError> {
    (0..reader.u16()?).try_for_each(|_| read_attribute(reader, pool, owner).map(drop))
}

/// The attributes of a class, field, method, method body or record component.
#[derive(Clone)]
pub struct Attributes<'c, 'a> {
    pub(crate) pool: &'c ConstantPool<'a>,
    remaining: u16,
    reader: Reader<'a>,
}

impl<'a> Iterator for Attributes<'_, 'a> {
    type Item = Attribute<'a>;

    fn next(&mut self) -> Option<Attribute<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        read_attribute(&mut self.reader, self.pool, "").ok()
    }
}

impl<'c, 'a> Attributes<'c, 'a> {
    pub(crate) fn new(pool: &'c ConstantPool<'a>, mut reader: Reader<'a>) -> Self {
        Self { pool, remaining: reader.u16().unwrap_or(0), reader }
    }

    /// The contents of the first attribute called `name`.
    pub fn get(&self, name: &str) -> Option<&'a [u8]> {
        self.clone().find(|attribute| attribute.name == name).map(|attribute| attribute.data)
    }

    /// The generic signature.
    pub fn signature(&self) -> Option<Utf8<'a>> {
        self.pool.utf8(self.index("Signature")?)
    }

    pub(crate) fn open(&self, name: &str) -> Option<Reader<'a>> {
        self.get(name).map(Reader)
    }

    fn index(&self, name: &str) -> Option<u16> {
        self.open(name)?.u16().ok()
    }

    fn indices(&self, name: &str) -> Option<Indices<'a>> {
        self.open(name)?.table().ok().map(Indices)
    }

    /// The rows of all the tables called `name`.
    pub(crate) fn rows<const N: usize>(self, name: &'static str) -> impl Iterator<Item = [u16; N]> + use<'c, 'a, N> {
        self.filter(move |attribute| attribute.name == name)
            .flat_map(|attribute| Reader(attribute.data).table().unwrap_or_default())
    }

    /// The items of an attribute that holds a count and then that many items of varying length.
    pub(crate) fn items<T, F>(&self, name: &str, mut read: F) -> Option<impl Iterator<Item = T> + use<'a, T, F>>
    where
        F: FnMut(&mut Reader<'a>) -> Option<T>,
    {
        let mut reader = self.open(name)?;
        Some((0..reader.u16().ok()?).map_while(move |_| read(&mut reader)))
    }
}

#[derive(Clone, Debug)]
pub struct BootstrapMethod<'a> {
    /// The index of a `MethodHandle` entry.
    pub method_handle: u16,
    pub arguments: Indices<'a>,
}

#[derive(Clone)]
pub struct RecordComponent<'c, 'a> {
    pub name: Utf8<'a>,
    pub descriptor: Utf8<'a>,
    pub attributes: Attributes<'c, 'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter<'a> {
    /// The index of a `Utf8` entry, or 0. Reflection reports any other value as malformed.
    pub name_index: u16,
    pub name: Option<Utf8<'a>>,
    pub flags: AccessFlags,
}

impl<'a> ClassFile<'a> {
    pub fn source_file(&self) -> Option<Utf8<'a>> {
        self.pool.utf8(self.attributes().index("SourceFile")?)
    }

    pub fn bootstrap_methods(&self) -> impl Iterator<Item = BootstrapMethod<'a>> + use<'a> {
        let read = |reader: &mut Reader<'a>| {
            Some(BootstrapMethod { method_handle: reader.u16().ok()?, arguments: Indices(reader.table().ok()?) })
        };
        self.attributes().items("BootstrapMethods", read).into_iter().flatten()
    }

    pub fn bootstrap_method(&self, index: u16) -> Option<BootstrapMethod<'a>> {
        self.bootstrap_methods().nth(index.into())
    }

    /// The `Class` entry of the nest host that this class claims.
    pub fn nest_host(&self) -> Option<u16> {
        self.attributes_since(version::JAVA_11)?.index("NestHost")
    }

    /// The `Class` entries of the other members of the nest that this class hosts.
    pub fn nest_members(&self) -> Indices<'a> {
        self.attributes_since(version::JAVA_11)
            .and_then(|attributes| attributes.indices("NestMembers"))
            .unwrap_or_default()
    }

    /// The `Class` entries of the permitted subclasses, if this class is sealed.
    pub fn permitted_subclasses(&self) -> Option<Indices<'a>> {
        self.attributes_since(version::JAVA_17)?.indices("PermittedSubclasses")
    }

    /// The components, if this class has a `Record` attribute.
    pub fn record_components(&self) -> Option<impl Iterator<Item = RecordComponent<'_, 'a>>> {
        self.attributes_since(version::JAVA_16)?.items("Record", |reader| {
            let (name, descriptor) = (self.pool.utf8(reader.u16().ok()?)?, self.pool.utf8(reader.u16().ok()?)?);
            let attributes = Attributes::new(&self.pool, *reader);
            skip_attributes(reader, &self.pool, "Record").ok()?;
            Some(RecordComponent { name, descriptor, attributes })
        })
    }

    /// An attribute means nothing in a class file older than itself (JVMS 4.7).
    pub(crate) fn attributes_since(&self, major_version: u16) -> Option<Attributes<'_, 'a>> {
        (self.major_version >= major_version).then(|| self.attributes())
    }
}

impl Member {
    /// The index of a static field's initial value.
    pub fn constant_value_index(&self, class: &ClassFile<'_>) -> Option<u16> {
        if self.flags.is_static() { self.attributes(class).index("ConstantValue") } else { None }
    }

    /// The `Class` entries of a method's `throws` clause.
    pub fn exceptions<'a>(&self, class: &ClassFile<'a>) -> Indices<'a> {
        self.attributes(class).indices("Exceptions").unwrap_or_default()
    }

    /// The rows of a method's `MethodParameters` attribute, if it has one.
    pub fn parameters<'c, 'a>(
        &self,
        class: &'c ClassFile<'a>,
    ) -> Option<impl ExactSizeIterator<Item = MethodParameter<'a>> + use<'c, 'a>> {
        let mut reader = self.attributes(class).open("MethodParameters")?;
        let count = reader.u8().ok()?;
        let rows: Table<'a, 2> = reader.rows(count.into()).ok()?;
        Some(rows.map(|[name_index, flags]| MethodParameter {
            name_index,
            name: class.pool.utf8(name_index),
            flags: AccessFlags::from_bits_retain(flags),
        }))
    }
}
