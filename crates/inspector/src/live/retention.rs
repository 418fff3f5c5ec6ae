//! The shortest chain of strong references from a root to an object.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use siphon_classfile::BasicType;
use siphon_layout::object::compress;
use siphon_method_area::{Field, Method};
use siphon_runtime::jdk::REFERENCE;
use siphon_runtime::thread::{World, name_of};
use siphon_runtime::{Raw, vm};

use crate::state::names::{method_title, simple_name};
use crate::state::objects::layout;
use crate::state::threads::frame_data;
use crate::state::{Capture, Datum};

/// A longer chain is shown by its two ends.
const LINKS_SHOWN: usize = 40;

#[derive(Clone, Copy)]
enum Link<'a> {
    Frame(Option<Raw<'a>>, &'static Method),
    Static(&'static Field),
    /// A handle, a constant, a `Class` object or a JNI global reference.
    Vm,
    Field(&'static Field),
    Element(usize),
}

/// Each object reached, in order of distance, with its referrer's position and the reference between them.
#[derive(Default)]
struct Search<'a> {
    reached: Vec<(Raw<'a>, Option<u32>, Link<'a>)>,
    positions: FxHashMap<u32, u32>,
    followed: usize,
    strong_fields: FxHashMap<u32, Vec<&'static Field>>,
}

impl<'a> Search<'a> {
    fn reach(&mut self, object: Option<Raw<'a>>, from: Option<u32>, link: Link<'a>) {
        if let Some(object) = object
            && let Entry::Vacant(entry) = self.positions.entry(compress(object.address()))
        {
            entry.insert(self.reached.len() as u32);
            self.reached.push((object, from, link));
        }
    }

    /// Follows references until it reaches `target` or runs out.
    fn find(&mut self, target: Raw<'a>) -> Option<u32> {
        loop {
            if let Some(&position) = self.positions.get(&compress(target.address())) {
                return Some(position);
            }
            let (object, from) = (self.reached.get(self.followed)?.0, Some(self.followed as u32));
            self.followed += 1;
            let class = object.class();
            if class.element_type() == Some(BasicType::Reference) {
                (0..object.length()).for_each(|index| self.reach(object.element(index), from, Link::Element(index)));
            }
            let is_weak = |f: &Field| f.class() == REFERENCE.get() && matches!(f.name().0, b"referent" | b"discovered");
            let strong =
                || layout(class).into_iter().filter(|f| f.ty() == BasicType::Reference && !is_weak(f)).collect();
            let fields = std::mem::take(self.strong_fields.entry(class.address()).or_insert_with(strong));
            fields
                .iter()
                .for_each(|field| self.reach(Datum::of_field(object, field).object(), from, Link::Field(field)));
            self.strong_fields.insert(class.address(), fields);
        }
    }
}

/// Prefers the roots that a programmer can name. Empty if nothing keeps the object alive.
pub fn path<'a>(world: &'a World<'_>, target: Raw<'a>, capture: &mut Capture) -> Value {
    let mut search = Search::default();
    for thread in world.threads() {
        for activation in world.frames(thread).activations() {
            let link = Link::Frame(world.current_thread(thread), activation.method);
            frame_data(world, &activation).iter().flatten().for_each(|datum| search.reach(datum.object(), None, link));
        }
    }
    for field in vm().method_area.classes().into_iter().flat_map(|class| class.fields()) {
        search.reach(Datum::of_static(world, field).object(), None, Link::Static(field));
    }
    let found = search.find(target).or_else(|| {
        let mut roots: Vec<usize> = vm().heap.strong_roots().map(|slot| slot.get()).collect();
        world.visit_thread_roots(&mut |root| roots.push(*root));
        // SAFETY: these are the contents of roots, and the world is stopped.
        roots.into_iter().for_each(|root| search.reach(unsafe { Raw::from_address(root) }, None, Link::Vm));
        search.find(target)
    });

    let entry = |position: u32| search.reached[position as usize];
    let mut chain: Vec<_> = std::iter::successors(found.map(entry), |&(_, from, _)| from.map(entry)).collect();
    chain.reverse();
    let omitted = chain.len().saturating_sub(LINKS_SHOWN);
    if omitted > 0 {
        chain.drain(LINKS_SHOWN / 2..LINKS_SHOWN / 2 + omitted);
    }
    let describe = |(object, _, link): (Raw, _, Link)| {
        let (kind, name) = match link {
            Link::Frame(thread, method) => {
                ("frame", format!("{} [{}]", method_title(method), thread.map(name_of).unwrap_or_default()))
            }
            Link::Static(field) => ("static", format!("{}.{}", simple_name(field.class()), field.name())),
            Link::Vm => ("vm", String::new()),
            Link::Field(field) => ("member", format!(".{}", field.name())),
            Link::Element(index) => ("member", format!("[{index}]")),
        };
        json!({ "kind": kind, "name": name, "to": capture.labelled( Datum::Reference(Some(object))) })
    };
    json!({ "links": chain.into_iter().map(describe).collect::<Value>(), "omitted": omitted })
}
