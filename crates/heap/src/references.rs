//! Soft, weak, final and phantom references, as the `java.lang.ref` package specifies them.
//!
//! Tracing sets aside the active references it meets instead of following their referents. A young collection meets
//! only young references; an old one holds its referent strongly until a full collection.

use siphon_layout::class::Shape;

use crate::object::{Object, Slot};

/// The offsets of the fields of `java.lang.ref.Reference`, and of `SoftReference.timestamp`.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceLayout {
    pub referent: usize,
    /// Belongs to the runtime, and is traced like any other field.
    pub discovered: usize,
    pub next: usize,
    pub soft_timestamp: usize,
}

/// What reference processing needs of a collection.
pub trait Tracer {
    fn references(&mut self) -> &mut References;
    /// Whether the target of `slot`, which is not null, has been reached. If so the slot is brought up to date.
    fn retain(&mut self, slot: Slot) -> bool;
    /// Traces everything reachable from `slot`.
    fn resurrect(&mut self, slot: Slot);
}

#[derive(Clone)]
pub struct References {
    /// `None` when references are not being discovered.
    layout: Option<ReferenceLayout>,
    /// A soft reference last used before this time may be cleared. `None` lets all be cleared.
    soft_deadline: Option<i64>,
    soft_and_weak: Vec<Discovered>,
    finals: Vec<Discovered>,
    phantoms: Vec<Discovered>,
}

#[derive(Clone)]
struct Discovered {
    reference: Object,
    referent: Slot,
    next: Slot,
}

impl References {
    pub fn new(layout: Option<ReferenceLayout>, soft_deadline: Option<i64>) -> References {
        References { layout, soft_deadline, soft_and_weak: Vec::new(), finals: Vec::new(), phantoms: Vec::new() }
    }

    /// Takes over what another worker has discovered.
    pub fn absorb(&mut self, other: References) {
        self.soft_and_weak.extend(other.soft_and_weak);
        self.finals.extend(other.finals);
        self.phantoms.extend(other.phantoms);
    }

    /// Sets aside a reached `reference` if it is active, and then returns the slot that tracing must not follow.
    pub fn discover(&mut self, reference: Object) -> Option<Slot> {
        let layout = self.layout?;
        // SAFETY: the layout describes every class of a reference shape.
        let (referent, next) = unsafe { (reference.field(layout.referent), reference.field(layout.next)) };
        referent.target()?;
        let list = match reference.class().shape {
            Shape::SoftReference => {
                // SAFETY: the layout describes soft references.
                let last_used = unsafe { *((reference.address() + layout.soft_timestamp) as *const i64) };
                if self.soft_deadline.is_some_and(|deadline| last_used >= deadline) {
                    return None;
                }
                &mut self.soft_and_weak
            }
            Shape::WeakReference => &mut self.soft_and_weak,
            Shape::FinalReference if next.target().is_none() => &mut self.finals,
            Shape::PhantomReference => &mut self.phantoms,
            _ => return None,
        };
        list.push(Discovered { reference, referent, next });
        Some(referent)
    }
}

/// Settles the discovered references once all that is strongly reachable has been traced, and returns those to enqueue.
pub fn process(tracer: &mut impl Tracer) -> Vec<Object> {
    // References that only finalizers can reach are not discovered; they wait for a later collection.
    let References { soft_and_weak, mut finals, phantoms, .. } =
        std::mem::replace(tracer.references(), References::new(None, None));
    let mut notified = Vec::new();
    clear_unreached(tracer, soft_and_weak, &mut notified);

    // All are judged before any is resurrected, so objects that die together are finalized together.
    finals.retain(|found| !tracer.retain(found.referent));
    for found in finals {
        tracer.resurrect(found.referent);
        // A final reference keeps its referent, so this is what makes it inactive. A slot that refers to its own
        // object crosses no generations and needs no card.
        found.next.set(Some(found.reference));
        notified.push(found.reference);
    }

    clear_unreached(tracer, phantoms, &mut notified);
    notified
}

fn clear_unreached(tracer: &mut impl Tracer, list: Vec<Discovered>, notified: &mut Vec<Object>) {
    for found in list {
        if !tracer.retain(found.referent) {
            found.referent.set(None);
            notified.push(found.reference);
        }
    }
}

/// Clears the weak root `slots` whose objects have not been reached, and counts them.
pub fn clear_weak_roots(tracer: &mut impl Tracer, slots: impl Iterator<Item = Slot>) -> usize {
    let mut cleared = 0;
    for slot in slots {
        if slot.target().is_some() && !tracer.retain(slot) {
            slot.set(None);
            cleared += 1;
        }
    }
    cleared
}
