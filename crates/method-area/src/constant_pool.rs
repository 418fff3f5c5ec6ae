//! The run-time constant pool (JVMS 2.5.5): beside each entry of the class file's pool, the outcome of resolving it.

use std::sync::atomic::Ordering;

use siphon_heap::RootSlot;
use siphon_layout::space::ROOTS;

use crate::{Class, Field, Method, metaspace};

/// A call that the class library has linked: an `invokedynamic`, or one of a signature polymorphic method.
pub struct CallSite {
    /// The static method to call.
    pub adapter: &'static Method,
    /// Holds an extra, last argument.
    pub appendix: Option<RootSlot>,
}

#[derive(Clone, Copy)]
pub enum Resolved {
    Class(&'static Class),
    Field(&'static Field),
    Method(&'static Method),
    CallSite(&'static CallSite),
    /// Holds a string, method type, method handle or dynamic constant, which is boxed if it is primitive.
    Constant(RootSlot),
    /// Holds the `LinkageError` that every later attempt must repeat (JVMS 5.4.3).
    Failed(RootSlot),
}

/// Metaspace addresses and root slots are aligned, so their low bits can say which kind of outcome they are.
const TAG_MASK: u32 = 3;

impl Resolved {
    fn encode(self) -> u32 {
        match self {
            Resolved::Class(class) => class.address(),
            Resolved::Field(field) => field.address() + 1,
            Resolved::Method(method) => method.address() + 2,
            Resolved::CallSite(site) => metaspace::address_of(site) + 3,
            Resolved::Constant(slot) => slot.address(),
            Resolved::Failed(slot) => slot.address() + 1,
        }
    }

    /// # Safety
    /// `word` must be zero or come from [`Resolved::encode`].
    #[inline]
    unsafe fn decode(word: u32) -> Option<Resolved> {
        let address = word & !TAG_MASK;
        // SAFETY: this undoes `encode`.
        (word != 0).then(|| unsafe {
            match (ROOTS.contains(&(address as usize)), word & TAG_MASK) {
                (true, 0) => Resolved::Constant(RootSlot::from_address(address)),
                (true, _) => Resolved::Failed(RootSlot::from_address(address)),
                (false, 0) => Resolved::Class(Class::at(address)),
                (false, 1) => Resolved::Field(Field::at(address)),
                (false, 2) => Resolved::Method(Method::at(address)),
                (false, _) => Resolved::CallSite(metaspace::at(address)),
            }
        })
    }
}

impl Class {
    /// The outcome for the entry at `index`, or `None` while it is still symbolic.
    #[inline]
    pub fn resolved(&self, index: u16) -> Option<Resolved> {
        // SAFETY: only `settle` writes the pool.
        unsafe { Resolved::decode(self.resolved.get(usize::from(index))?.load(Ordering::Acquire)) }
    }

    /// Records an outcome unless another thread was first, and returns the one that stands.
    pub fn settle(&self, index: u16, outcome: Resolved) -> Resolved {
        let entry = &self.resolved[usize::from(index)];
        _ = entry.compare_exchange(0, outcome.encode(), Ordering::AcqRel, Ordering::Acquire);
        self.resolved(index).unwrap_or(outcome)
    }
}
