//! Checking that this process's objects are like those that a unit folded, and putting them where it looks.

use parking_lot::Mutex;
use siphon_classfile::BasicType;
use siphon_heap::RootSlot;
use siphon_method_area::{Class, Field, Resolved};
use siphon_runtime::objects::load_reference;
use siphon_runtime::{Cx, Raw};
use smallvec::SmallVec;

use super::Remembered;
use super::format::*;
use crate::oracle::{call_site_at, target_of};

/// The bits of a primitive class variable. For a reference they tell only whether it is null.
pub fn bits_of(cx: &Cx, variable: &Field) -> u64 {
    match variable.root_slot() {
        Some(slot) => cx.load(slot).is_some().into(),
        None => cx.get_field(None, variable).to_bits(cx) & mask(variable.ty()),
    }
}

pub fn mask(ty: BasicType) -> u64 {
    u64::MAX >> (64 - 8 * ty.size())
}

/// One attempt to match the objects that a root leads to.
struct Matching<'a> {
    remembered: &'a Remembered,
    objects: &'a [ArchivedObject],
    /// Each slot, its object's address and its holder.
    matched: SmallVec<[(RootSlot, usize, &'static Class); 16]>,
}

fn slot_of(object: &ArchivedObject) -> RootSlot {
    // SAFETY: linking has reserved the slot, and it is freed only with a class that the unit's code cannot outlast.
    unsafe { RootSlot::from_address(object.slot.to_native()) }
}

impl Matching<'_> {
    fn matches(&mut self, expected: Option<u32>, actual: Option<Raw<'_>>) -> Option<()> {
        let (Some(number), Some(actual)) = (expected, actual) else {
            return (expected.is_none() && actual.is_none()).then_some(());
        };
        let (object, address) = (&self.objects[number as usize], actual.address());
        let (class, holder) = match native(&object.shape) {
            Shape::Instance { class, holder } => (self.remembered.class(class)?, self.remembered.class(holder)?),
            Shape::MirrorOf(class) => {
                return (self.remembered.class(class)?.mirror_slot().get() == address).then_some(());
            }
            Shape::Unused => return None,
        };
        let slot = slot_of(object);
        let earlier = self.matched.iter().map(|it| (it.0, it.1)).find(|&(other, at)| other == slot || at == address);
        if let Some((other, at)) = earlier.or((slot.get() != 0).then(|| (slot, slot.get()))) {
            return (other == slot && at == address).then_some(());
        }
        let is_twin = |other: &ArchivedObject| other.slot != 0 && slot_of(other).get() == address;
        (actual.class() == class && !self.objects.iter().any(is_twin)).then_some(())?;
        self.matched.push((slot, address, holder));
        object.traits.iter().try_for_each(|expected| self.has_trait(actual, holder, native(expected)))
    }

    fn has_trait(&mut self, object: Raw<'_>, holder: &Class, expected: Trait) -> Option<()> {
        let inside = |offset: u32| ((offset as usize) < object.size()).then_some(object.address() + offset as usize);
        let holds = match expected {
            Trait::Refers { offset, to } => {
                // SAFETY: the object has the class of one that had a reference there, and is long enough.
                return self.matches(to, unsafe { Raw::from_address(load_reference(inside(offset)?)) });
            }
            Trait::Holds { offset, bytes, bits } => {
                // SAFETY: likewise, for a primitive that no longer changes.
                let actual = unsafe { std::slice::from_raw_parts(inside(offset)? as *const u8, bytes.into()) };
                bits.to_le_bytes().starts_with(actual)
            }
            Trait::Length(length) => object.length() == length as usize,
            Trait::Target(method) => {
                let target = target_of(object).filter(|&target| Some(target) == self.remembered.method(method))?;
                // A handle may change its form, and the code goes on with the one that it has inlined.
                holder.arena().keep_alive(target.class().arena(), target.class().mirror_slot());
                true
            }
        };
        holds.then_some(())
    }
}

impl Remembered {
    /// The slot that a root is in, once it has been linked. A call site without an appendix has none.
    fn find_root(&self, source: Source) -> Option<Option<RootSlot>> {
        match source {
            Source::Variable { class, field } => {
                Some(self.class(class).filter(|class| class.is_initialized())?.fields()[field as usize].root_slot())
            }
            Source::Loadable { class, index } => {
                if let Resolved::Constant(slot) = self.class(class)?.resolved(index)? {
                    Some(Some(slot))
                } else {
                    None
                }
            }
            Source::CallSite { method, bci, adapter } => {
                let site = call_site_at(self.method(method)?, bci.into())?;
                (Some(site.adapter) == self.method(adapter)).then_some(site.appendix)
            }
        }
    }

    /// Fills the slots of all that the root leads to, if everything is as the unit assumed.
    pub(super) fn admit_constants(&self, cx: &Cx, unit: u32, root: u32) -> Option<()> {
        static FILLING: Mutex<()> = Mutex::new(());
        let constants = &self.index.constants[unit as usize];
        let (source, expected) = native(&constants.roots[root as usize]);
        let slot = self.find_root(source)?;
        let _filling = FILLING.lock();
        let mut matching = Matching { remembered: self, objects: &constants.objects, matched: SmallVec::new() };
        matching.matches(expected, slot.and_then(|slot| cx.load(slot)))?;
        for (slot, address, holder) in matching.matched {
            holder.arena().adopt_root(slot);
            slot.set(address);
        }
        Some(())
    }
}
