//! Lets the worker give up the program's heap, but for the objects that saved code may be told of.

use rustc_hash::FxHashSet;
use siphon_classfile::BasicType;
use siphon_heap::RootSlot;
use siphon_layout::space::HEAP;
use siphon_method_area::{Class, Field, Resolved};
use siphon_runtime::{Cx, Raw, vm};

use super::folding::is_open;

/// Enough of an object that is not open to tell its class and length, and all of a `Class` or an enum's own fields.
const HEAD_BYTES: usize = 256;

/// The slots from which the class's code can reach a constant.
fn roots(class: &'static Class) -> impl Iterator<Item = RootSlot> {
    let entries = (1..class.file().map_or(0, |file| file.pool.count())).filter_map(|index| class.resolved(index));
    let sites = class.methods().iter().flat_map(|method| method.details().call_sites.lock().clone().into_values());
    let linked = entries.chain(sites).filter_map(|outcome| match outcome {
        Resolved::Constant(slot) => Some(slot),
        Resolved::CallSite(site) => site.appendix,
        _ => None,
    });
    class.fields().iter().filter_map(Field::root_slot).chain(linked).chain([class.mirror_slot()])
}

fn references<'a>(cx: &'a Cx, object: Raw<'a>) -> Vec<Raw<'a>> {
    let class = object.class();
    if class.component().is_some_and(|component| !component.is_primitive()) {
        return (0..object.length()).filter_map(|index| object.element(index)).collect();
    }
    let (fields, holder) = (
        class.ancestry().flat_map(Class::fields).filter(|it| !it.is_static() && it.ty() == BasicType::Reference),
        cx.root(object),
    );
    fields.filter_map(|field| cx.get_field(Some(holder), field).reference()).map(|it| cx.get(it)).collect()
}

/// # Safety
/// This must be the worker, which reads no other object and never collects.
pub unsafe fn shed_heap(cx: &Cx) {
    let classes = vm().method_area.classes().into_iter();
    let held = |class| roots(class).filter_map(move |slot| Some((cx.load(slot)?, class)));
    let (mut pending, mut seen, mut copies) =
        (classes.flat_map(held).collect::<Vec<_>>(), FxHashSet::default(), Vec::new());
    while let Some((object, parent)) = pending.pop() {
        let is_open = is_open(object.class(), parent);
        if seen.insert((object.address(), is_open)) {
            let bytes = if is_open { object.size() } else { object.size().min(HEAD_BYTES) };
            // SAFETY: that much of the object exists.
            copies.push((
                object.address(),
                unsafe { std::slice::from_raw_parts(object.address() as *const u8, bytes) }.to_vec(),
            ));
            pending
                .extend(is_open.then(|| references(cx, object)).into_iter().flatten().map(|it| (it, object.class())));
        }
    }
    // SAFETY: the caller needs nothing else, and the heap stays mapped.
    unsafe {
        siphon_os::discard(HEAP);
        siphon_os::refuse_huge_pages();
        copies.iter().for_each(|(address, bytes)| (*address as *mut u8).copy_from(bytes.as_ptr(), bytes.len()));
    }
}
