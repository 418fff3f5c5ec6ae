//! Fields, and where they lie.

use std::cmp::Reverse;
use std::fmt;

use siphon_classfile::{AccessFlags, Attributes, BasicType, ClassFile, Member, Utf8};
use siphon_heap::RootSlot;
use siphon_layout::object::ALIGNMENT;
use siphon_layout::space::CACHE_LINE_BYTES;

use crate::Class;
use crate::metaspace::resident;

/// The name and type of an instance field that the VM adds to a class, and that Java code cannot see.
pub type InjectedField = (&'static str, BasicType);

pub struct Field {
    pub(crate) name: Utf8<'static>,
    pub(crate) class: u32,
    pub(crate) offset: u32,
    pub(crate) index: u32,
    pub(crate) flags: AccessFlags,
    pub(crate) ty: BasicType,
}

resident!(Field);

impl Field {
    /// The bit that marks an `Unsafe` offset as a class variable's address. The base object is then ignored.
    pub const STATIC_OFFSET_TAG: i64 = 1 << 40;

    #[inline]
    pub fn class(&self) -> &'static Class {
        // SAFETY: a field is reachable only once its class is complete.
        unsafe { Class::at(self.class) }
    }

    #[inline]
    pub fn name(&self) -> Utf8<'static> {
        self.name
    }

    /// Its position in [`Class::fields`].
    pub fn index(&self) -> usize {
        self.index as usize
    }

    /// Its entry in the class file, unless it is injected.
    pub fn member(&self) -> Option<&'static Member> {
        self.class().class_file().fields().get(self.index())
    }

    /// Empty for an injected field.
    pub fn descriptor(&self) -> Utf8<'static> {
        self.member().map_or(Utf8(b""), |member| member.descriptor(self.class().class_file()))
    }

    #[inline]
    pub fn ty(&self) -> BasicType {
        self.ty
    }

    #[inline]
    pub fn flags(&self) -> AccessFlags {
        self.flags
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.flags.is_static()
    }

    #[inline]
    pub fn is_volatile(&self) -> bool {
        self.flags.is_volatile()
    }

    /// The offset in an instance; for a class variable, its address.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset as usize
    }

    /// The offset that `Unsafe` is given.
    pub fn unsafe_offset(&self) -> i64 {
        i64::from(self.offset) | if self.is_static() { Field::STATIC_OFFSET_TAG } else { 0 }
    }

    /// The slot of a class variable of reference type.
    pub fn root_slot(&self) -> Option<RootSlot> {
        // SAFETY: such a variable is a root slot that lasts as long as the class.
        (self.is_static() && self.ty == BasicType::Reference).then(|| unsafe { RootSlot::from_address(self.offset) })
    }

    /// Whether not even reflection may change this field.
    pub fn is_trusted_final(&self) -> bool {
        self.flags.is_final() && (self.is_static() || self.class().is_hidden() || self.class().is_record())
    }

    /// Whether the class library promises that a value other than the default is final.
    pub fn is_stable(&self) -> bool {
        let class = self.class();
        let mut annotations =
            self.member().into_iter().flat_map(|m| m.attributes(class.class_file()).annotation_types());
        class.trusted && annotations.any(|ty| ty == "Ljdk/internal/vm/annotation/Stable;")
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class(), self.name)
    }
}

/// Gives each instance field an offset from `start` on, and returns where the last one ends.
///
/// What the concurrency library marks as `@Contended`, be it a class or some of its fields, shares no cache line.
pub(crate) fn lay_out(fields: &mut [Field], file: &ClassFile, start: u32) -> u32 {
    const PADDING: u32 = (CACHE_LINE_BYTES - ALIGNMENT) as u32;
    if !file.name().0.starts_with(b"java/util/concurrent/") {
        return pack(fields, start);
    }
    let is_marked =
        |attributes: Attributes| attributes.annotation_types().any(|ty| ty == "Ljdk/internal/vm/annotation/Contended;");
    let (marked, others): (Vec<_>, Vec<_>) = (fields.iter_mut())
        .partition(|field| file.fields().get(field.index()).is_some_and(|member| is_marked(member.attributes(file))));
    let pack_apart = |fields: Vec<&mut Field>, start: u32| {
        let gap_after = |end: u32| end.next_multiple_of(ALIGNMENT as u32) + PADDING;
        gap_after(pack(fields, gap_after(start)))
    };
    let end = if is_marked(file.attributes()) { pack_apart(others, start) } else { pack(others, start) };
    if marked.is_empty() { end } else { pack_apart(marked, end) }
}

/// The widest field that is aligned goes next, so narrow fields fill the gap that a superclass leaves.
fn pack<'f>(fields: impl IntoIterator<Item = &'f mut Field>, start: u32) -> u32 {
    let size = |field: &Field| field.ty.size() as u32;
    let mut waiting: Vec<&mut Field> = fields.into_iter().filter(|field| !field.is_static()).collect();
    // Widest last, and among equals the first declared, since fields are taken from the end.
    waiting.sort_by_key(|field| (size(field), Reverse(field.index)));
    let mut offset = start;
    while !waiting.is_empty() {
        match waiting.partition_point(|field| offset.is_multiple_of(size(field))).checked_sub(1) {
            Some(widest) => {
                let field = waiting.remove(widest);
                field.offset = offset;
                offset += size(field);
            }
            None => offset += 1,
        }
    }
    offset
}

#[cfg(test)]
mod tests {
    use BasicType::*;

    use super::*;

    fn packed(types: &[BasicType], start: u32) -> (Vec<u32>, u32) {
        let field =
            |(index, &ty)| Field { name: "f".into(), class: 0, offset: 0, index, flags: AccessFlags::empty(), ty };
        let mut fields: Vec<Field> = (0..).zip(types).map(field).collect();
        let end = pack(&mut fields, start);
        (fields.iter().map(|field| field.offset).collect(), end)
    }

    #[test]
    fn wide_fields_come_first_and_leave_no_gap() {
        assert_eq!(packed(&[Boolean, Int, Long, Char, Reference], 8), (vec![26, 16, 8, 24, 20], 27));
    }

    #[test]
    fn narrow_fields_fill_the_gap_after_a_superclass() {
        assert_eq!(packed(&[Long, Byte, Short, Int], 9), (vec![16, 9, 10, 12], 24));
    }

    #[test]
    fn padding_aligns_a_field_when_nothing_fits() {
        assert_eq!(packed(&[Long], 9), (vec![16], 24));
    }
}
