//! The compact stack trace that a `Throwable` carries until someone asks for its elements.
//!
//! It is a `long[]` of methods and bytecode indices. If some of their classes could be unloaded, that is the first
//! element of an `Object[]` whose others keep them alive.

use siphon_classfile::BasicType;
use siphon_heap::Group;
use siphon_method_area::{Class, Method};
use smallvec::SmallVec;

use crate::jdk::{OBJECT, THROWABLE};
use crate::{Cx, Handle, KnownField, Raw, Reference, Thrown};

/// The most frames a trace records, as on HotSpot.
pub const MAX_DEPTH: usize = 1024;

pub static BACKTRACE: KnownField<Reference> = KnownField::new(&THROWABLE, "backtrace");
static DEPTH: KnownField<i32> = KnownField::new(&THROWABLE, "depth");

/// The methods and bytecode indices in the `backtrace` of a `Throwable`, youngest first.
///
/// # Safety
/// `backtrace` must have been made by [`Cx::fill_in_backtrace`].
pub unsafe fn entries(backtrace: Raw<'_>) -> impl Iterator<Item = (&'static Method, u32)> {
    let is_wrapped = backtrace.class().element_type() == Some(BasicType::Reference);
    let backtrace = is_wrapped.then(|| backtrace.element(0)).flatten().unwrap_or(backtrace);
    // SAFETY: the upper half of each entry is a method's address.
    backtrace.elements::<i64>().iter().map(|&entry| (unsafe { Method::at((entry >> 32) as u32) }, entry as u32))
}

/// Gives one `Throwable` the trace of another.
pub(crate) fn copy(from: Raw<'_>, to: Raw<'_>) {
    to.set_reference(&BACKTRACE, from.reference(&BACKTRACE));
    to.set(&DEPTH, from.get(&DEPTH));
}

impl Cx<'_> {
    /// Records the current stack in `throwable`, leaving out hidden frames and those that are constructing it.
    pub fn fill_in_backtrace(&mut self, throwable: Handle<'_>) -> Result<(), Thrown> {
        let class: &Class = self.class_of(throwable);
        let (mut entries, mut unloadable) = (SmallVec::<[i64; 64]>::new(), Vec::<&Class>::new());
        let mut own_frames: &[&str] = &["fillInStackTrace", "<init>"];
        for frame in self.own_frames() {
            frame.visit_positions(|method, bci| {
                let owner = method.class();
                while let [name, later @ ..] = own_frames {
                    if class.is_subtype_of(owner) && method.name() == *name {
                        return;
                    }
                    own_frames = later;
                }
                if method.is_hidden() {
                    return;
                }
                entries.push(i64::from(method.address()) << 32 | i64::from(bci));
                let group = owner.header().group;
                if group != Group::PERMANENT.number() && unloadable.iter().all(|kept| kept.header().group != group) {
                    unloadable.push(owner);
                }
            });
            if entries.len() >= MAX_DEPTH {
                entries.truncate(MAX_DEPTH);
                break;
            }
        }
        let mut backtrace = self.new_array_from(&entries)?;
        if !unloadable.is_empty() {
            let wrapper = self.new_array_of(OBJECT.get(), 1 + unloadable.len())?;
            let elements =
                [self.get(backtrace)].into_iter().chain(unloadable.into_iter().map(|class| self.raw_mirror(class)));
            elements.enumerate().for_each(|(index, element)| self.get(wrapper).set_element(index, Some(element)));
            backtrace = wrapper;
        }
        self.get(throwable).set_reference(&BACKTRACE, Some(self.get(backtrace)));
        self.get(throwable).set(&DEPTH, entries.len() as i32);
        Ok(())
    }
}
