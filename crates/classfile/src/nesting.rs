//! Where a class stood in its source: the `InnerClasses` and `EnclosingMethod` attributes (JVMS 4.7.6, 4.7.7).
//!
//! Obfuscators leave these in disarray, and programs rely on what HotSpot then ignores.

use smallvec::SmallVec;

use crate::{AccessFlags, ClassFile, NameAndType, Utf8, version};

const INNER_CLASSES: &str = "InnerClasses";

/// A row of the `InnerClasses` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass<'a> {
    /// The index of a `Class` entry.
    pub inner_class: u16,
    /// The `Class` entry of the class that it is a member of, or 0.
    pub outer_class: u16,
    /// The simple name, unless the class is anonymous.
    pub name: Option<Utf8<'a>>,
    pub flags: AccessFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    pub class_index: u16,
    /// Absent for a class declared in an initialiser.
    pub method: Option<NameAndType<'a>>,
}

impl<'a> ClassFile<'a> {
    /// There are none if the attribute describes a class twice, or if classes in it enclose each other.
    pub fn inner_classes(&self) -> impl Iterator<Item = InnerClass<'a>> {
        self.attributes().rows(INNER_CLASSES).take_while(|_| self.has_sound_nesting()).map(|row| self.inner_class(row))
    }

    /// The one of [`Self::inner_classes`] that describes this class.
    pub fn own_inner_class(&self) -> Option<InnerClass<'a>> {
        let name = Some(self.name());
        let row = self.attributes().rows(INNER_CLASSES).find(|&[inner, _, _, _]| self.pool.class_name(inner) == name);
        row.filter(|_| self.has_sound_nesting()).map(|row| self.inner_class(row))
    }

    fn inner_class(&self, [inner_class, outer_class, name, flags]: [u16; 4]) -> InnerClass<'a> {
        let mut flags = AccessFlags::from_bits_retain(flags) & (AccessFlags::OF_NESTED_CLASS | AccessFlags::MODULE);
        // Old compilers did not mark an interface as abstract.
        if flags.is_interface() && self.major_version < version::JAVA_6 {
            flags |= AccessFlags::ABSTRACT;
        }
        InnerClass { inner_class, outer_class, name: self.pool.utf8(name), flags }
    }

    fn has_sound_nesting(&self) -> bool {
        *self.has_sound_nesting.get_or_init(|| first_disorder(self.attributes().rows(INNER_CLASSES)).is_none())
    }

    /// It counts only beside an `InnerClasses` attribute.
    pub fn enclosing_method(&self) -> Option<EnclosingMethod<'a>> {
        let attributes = self.attributes_since(version::JAVA_5)?;
        let mut reader = attributes.open("EnclosingMethod").filter(|_| attributes.get(INNER_CLASSES).is_some())?;
        Some(EnclosingMethod { class_index: reader.u16().ok()?, method: self.pool.name_and_type(reader.u16().ok()?) })
    }
}

#[derive(PartialEq, Eq)]
pub(crate) enum Disorder {
    /// The classes around a row's class enclose each other.
    Cycle,
    /// The next row for a row's class differs from it.
    Contradiction,
    /// The next row for a row's class is the same.
    Repetition,
}

/// What is wrong with the first faulty row of an `InnerClasses` attribute. HotSpot looks no further.
pub(crate) fn first_disorder(rows: impl Iterator<Item = [u16; 4]>) -> Option<Disorder> {
    let rows: SmallVec<[_; 32]> = rows.collect();
    let mut by_class: SmallVec<[(u16, u16); 32]> =
        rows.iter().enumerate().map(|(at, row)| (row[0], at as u16)).collect();
    by_class.sort_unstable();
    let find = |class: u16, from: usize| {
        let &(found, row) = by_class.get(by_class.partition_point(|&it| it < (class, from as u16)))?;
        (found == class).then_some(usize::from(row))
    };
    // For each row, the start of the first outward climb to have passed it.
    let mut climbs = SmallVec::<[Option<usize>; 32]>::from_elem(None, rows.len());
    (0..rows.len()).find_map(|start| {
        let mut next = Some(start);
        while let Some(row) = next.filter(|&row| climbs[row].is_none()) {
            climbs[row] = Some(start);
            next = find(rows[row][1], 0);
        }
        if next.is_some_and(|row| climbs[row] == Some(start)) {
            return Some(Disorder::Cycle);
        }
        let twin = find(rows[start][0], start + 1)?;
        Some(if rows[twin] == rows[start] { Disorder::Repetition } else { Disorder::Contradiction })
    })
}
