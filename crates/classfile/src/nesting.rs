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
        *self.has_sound_nesting.get_or_init(|| {
            let links = self.attributes().rows(INNER_CLASSES).map(|[inner, outer, _, _]| (inner, outer));
            is_forest(&mut links.collect::<SmallVec<[_; 32]>>())
        })
    }

    /// It counts only beside an `InnerClasses` attribute.
    pub fn enclosing_method(&self) -> Option<EnclosingMethod<'a>> {
        let attributes = self.attributes_since(version::JAVA_5)?;
        let mut reader = attributes.open("EnclosingMethod").filter(|_| attributes.get(INNER_CLASSES).is_some())?;
        Some(EnclosingMethod { class_index: reader.u16().ok()?, method: self.pool.name_and_type(reader.u16().ok()?) })
    }
}

/// Whether links from children to parents name each child once, and form no cycle.
fn is_forest(links: &mut [(u16, u16)]) -> bool {
    links.sort_unstable();
    // For each link, the start of the first climb to have taken it.
    let mut climbs = SmallVec::<[Option<usize>; 32]>::from_elem(None, links.len());
    links.is_sorted_by(|a, b| a.0 < b.0)
        && (0..links.len()).all(|start| {
            let mut next = Some(start);
            while let Some(link) = next {
                if let Some(earlier) = climbs[link] {
                    return earlier != start;
                }
                climbs[link] = Some(start);
                next = links.binary_search_by_key(&links[link].1, |&(child, _)| child).ok();
            }
            true
        })
}
