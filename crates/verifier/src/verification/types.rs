//! Verification types (JVMS 4.10.1.2).

use std::iter;

use rustc_hash::{FxBuildHasher, FxHashMap};
use siphon_classfile::{BasicType, FieldType, Kind, Utf8};

/// The type of one slot. A `long` or `double` is followed by its second half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    SecondHalf,
    /// Pushed by the `jsr` at this index.
    ReturnAddress(u16),
    Null,
    UninitializedThis,
    /// Made by the `new` at this index.
    Uninitialized(u16),
    /// An uninitialised object in a local, which is out of use until the `jsr` at index `call` is returned to.
    Withheld {
        made_at: u16,
        call: u16,
    },
    /// An uninitialised object that has passed into or out of a subroutine. It can only be shuffled or discarded.
    Spoilt,
    Reference(Reference),
}

/// A class or array type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reference {
    pub dimensions: u16,
    pub element: Element,
}

/// A primitive type, numbered as in [`BasicType`], or a class name in [`Names`]. Packed, it keeps a [`Type`]
/// to eight bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed(2))]
pub(super) struct Element(u32);

const WELL_KNOWN: [&str; 8] = [
    "java/lang/Object",
    "java/lang/Throwable",
    "java/lang/String",
    "java/lang/Class",
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/MethodType",
    "java/lang/Cloneable",
    "java/io/Serializable",
];

impl Element {
    const FIRST_CLASS: u32 = BasicType::PRIMITIVES.len() as u32;
    pub const OBJECT: Self = Self::class(0);

    const fn class(index: usize) -> Self {
        Self(Self::FIRST_CLASS + index as u32)
    }

    pub const fn primitive(ty: BasicType) -> Self {
        Self(ty as u32)
    }

    pub fn is_primitive(self) -> bool {
        self.0 < Self::FIRST_CLASS
    }

    /// Whether it is `Cloneable` or `Serializable`.
    pub fn is_implemented_by_arrays(self) -> bool {
        self == Self::class(6) || self == Self::class(7)
    }
}

impl Reference {
    pub fn is_array(self) -> bool {
        self.dimensions > 0
    }
}

impl Type {
    pub const OBJECT: Self = Self::array(0, Element::OBJECT);
    pub const THROWABLE: Self = Self::array(0, Element::class(1));
    pub const STRING: Self = Self::array(0, Element::class(2));
    pub const CLASS: Self = Self::array(0, Element::class(3));
    pub const METHOD_HANDLE: Self = Self::array(0, Element::class(4));
    pub const METHOD_TYPE: Self = Self::array(0, Element::class(5));

    pub const fn array(dimensions: u16, element: Element) -> Self {
        Self::Reference(Reference { dimensions, element })
    }

    /// The most general type of a kind.
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Float => Self::Float,
            Kind::Long => Self::Long,
            Kind::Double => Self::Double,
            Kind::Reference => Self::OBJECT,
        }
    }

    pub fn is_pair(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// The slots that a value of this type takes.
    pub fn slots(self) -> impl Iterator<Item = Self> {
        iter::once(self).chain(self.is_pair().then_some(Self::SecondHalf))
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Reference(reference) if reference.is_array())
    }

    pub fn is_initialized_reference(self) -> bool {
        matches!(self, Self::Null | Self::Reference(_))
    }

    pub fn is_reference(self) -> bool {
        self.is_initialized_reference() || matches!(self, Self::Uninitialized(_) | Self::UninitializedThis)
    }
}

/// The class names that verifying one class has met, so that types compare as numbers.
pub(super) struct Names<'a> {
    names: Vec<Utf8<'a>>,
    elements: FxHashMap<Utf8<'a>, Element>,
}

impl<'a> Names<'a> {
    pub fn new(pool_count: u16) -> Self {
        let capacity = 2 * WELL_KNOWN.len() + usize::from(pool_count) / 8;
        let elements = FxHashMap::with_capacity_and_hasher(capacity, FxBuildHasher);
        let mut names = Self { names: Vec::with_capacity(capacity), elements };
        for name in WELL_KNOWN {
            names.intern(name.into());
        }
        names
    }

    pub fn intern(&mut self, name: Utf8<'a>) -> Element {
        *self.elements.entry(name).or_insert_with(|| {
            self.names.push(name);
            Element::class(self.names.len() - 1)
        })
    }

    /// The name of an element that is not primitive.
    pub fn name(&self, element: Element) -> Utf8<'a> {
        self.names[(element.0 - Element::FIRST_CLASS) as usize]
    }

    pub fn class(&mut self, name: Utf8<'a>) -> Type {
        Type::array(0, self.intern(name))
    }

    /// The type of a value with this descriptor; `void` has none.
    pub fn described(&mut self, ty: FieldType<'a>) -> Option<Type> {
        if ty.basic != BasicType::Reference {
            return ty.basic.kind().map(Type::of);
        }
        let dimensions = ty.descriptor.iter().take_while(|&&byte| byte == b'[').count();
        let element = match &ty.descriptor.0[dimensions..] {
            [b'L', name @ .., b';'] => self.intern(Utf8(name)),
            primitive => Element::primitive(BasicType::from_descriptor(Utf8(primitive))?),
        };
        Some(Type::array(dimensions as u16, element))
    }
}
