//! The objects of a stopped VM as the Java language sees them: its roots, and what each refers to and holds.

use std::cell::RefCell;
use std::ops::ControlFlow::{self, Continue};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use siphon_classfile::{BasicType, Kind};
use siphon_heap::RootSlot;
use siphon_method_area::{Class, Field, Resolved};
use siphon_runtime::jdk::{CLASS, CLASS_PROTECTION_DOMAIN, CLASS_VMCLASS, OBJECT};
use siphon_runtime::objects::load_bits;
use siphon_runtime::stack::Slot;
use siphon_runtime::thread::World;
use siphon_runtime::{Raw, vm};

use crate::jvmti::classes::declared_fields;
use crate::jvmti::versions::MethodId;

/// A `jvmtiHeapReferenceKind`.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Relation {
    Class = 1,
    Field = 2,
    Element = 3,
    Loader = 4,
    Signers = 5,
    ProtectionDomain = 6,
    Interface = 7,
    StaticField = 8,
    ConstantPool = 9,
    Superclass = 10,
    JniGlobal = 21,
    SystemClass = 22,
    StackLocal = 24,
    JniLocal = 25,
    Thread = 26,
    Other = 27,
}

/// Where in a thread a root is.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub thread: Raw<'a>,
    pub depth: i32,
    pub method: MethodId,
    pub location: i64,
}

#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub relation: Relation,
    /// Of the field, element, constant or local variable, or else -1.
    pub index: i32,
    pub place: Option<Place<'a>>,
    pub to: Raw<'a>,
}

fn edge(relation: Relation, to: Raw) -> Edge {
    Edge { relation, index: -1, place: None, to }
}

pub struct Variable {
    pub relation: Relation,
    pub index: i32,
    pub ty: BasicType,
    pub bits: u64,
}

/// A class's fields and those of its superclasses, with the indices that the specification gives them.
type Numbering = Rc<[(i32, &'static Field)]>;

pub struct Graph<'a> {
    pub world: &'a World<'a>,
    numberings: RefCell<FxHashMap<u32, Numbering>>,
}

/// The class that a `Class` object stands for.
fn mirrored(object: Raw) -> Option<&'static Class> {
    (object.class() == CLASS.get() && object.get(&CLASS_VMCLASS) != 0).then(|| object.as_class())
}

/// The resolved entries of a class's constant pools, with their indices.
fn constants(class: &'static Class) -> impl Iterator<Item = (u16, Resolved)> {
    class.versions().chain([class]).flat_map(|version| {
        let indices = 1..version.file().map_or(0, |file| file.pool.count());
        indices.filter_map(move |index| Some((index, version.resolved(index)?)))
    })
}

/// The slot in which an entry keeps an object of its own.
fn slot_of(entry: Resolved) -> Option<RootSlot> {
    match entry {
        Resolved::Constant(slot) | Resolved::Failed(slot) => Some(slot),
        Resolved::CallSite(site) => site.appendix,
        Resolved::Class(_) | Resolved::Field(_) | Resolved::Method(_) => None,
    }
}

impl<'a> Graph<'a> {
    pub fn new(world: &'a World<'a>) -> Graph<'a> {
        Graph { world, numberings: RefCell::default() }
    }

    fn object(&self, bits: u64) -> Option<Raw<'a>> {
        // SAFETY: each caller has read a reference during this pause.
        unsafe { Raw::from_address(bits as usize) }
    }

    pub fn mirror(&self, class: &Class) -> Option<Raw<'a>> {
        self.world.load(class.mirror_slot())
    }

    fn numbering(&self, class: &'static Class) -> Numbering {
        let number = || {
            let interfaces = class.all_interfaces().iter().filter(|&&interface| interface != class);
            let first = interfaces.flat_map(|&interface| declared_fields(interface)).count() as i32;
            (first..).zip(Vec::from_iter(class.ancestry()).into_iter().rev().flat_map(declared_fields)).collect()
        };
        self.numberings.borrow_mut().entry(class.address()).or_insert_with(number).clone()
    }

    /// The variables that a class declares, if the object stands for one, or else the object's fields.
    pub fn variables(&self, object: Raw) -> Vec<Variable> {
        let (class, relation, base) = match mirrored(object) {
            Some(class) => (class, Relation::StaticField, 0),
            None => (object.class(), Relation::Field, object.address()),
        };
        let belongs = |field: &Field| match relation {
            Relation::Field => !field.is_static(),
            _ => field.is_static() && field.class() == class,
        };
        let read = |&(index, field): &(i32, &Field)| {
            // SAFETY: the object has the field, or else its offset is its address.
            Variable { relation, index, ty: field.ty(), bits: unsafe { load_bits(base + field.offset(), field.ty()) } }
        };
        self.numbering(class).iter().filter(|entry| belongs(entry.1)).map(read).collect()
    }

    fn class_edges(&self, class: &'static Class, mirror: Raw<'a>) -> Vec<Edge<'a>> {
        let signers = CLASS.get().fields().iter().find(|field| field.name() == "signers");
        // SAFETY: a `Class` object has the field.
        let signers = signers.map(|field| unsafe { load_bits(mirror.address() + field.offset(), field.ty()) });
        let superclass = class.superclass().filter(|&it| it != OBJECT.get());
        let single = [
            (Relation::Superclass, superclass.and_then(|it| self.mirror(it))),
            (Relation::Loader, class.loader().object().and_then(|slot| self.world.load(slot))),
            (Relation::ProtectionDomain, mirror.reference(&CLASS_PROTECTION_DOMAIN)),
            (Relation::Signers, signers.and_then(|bits| self.object(bits))),
        ];
        let interfaces = class.interfaces().iter().map(|it| (Relation::Interface, self.mirror(it)));
        let constants = constants(class).filter_map(|(index, entry)| {
            let to =
                if let Resolved::Class(named) = entry { self.mirror(named) } else { self.world.load(slot_of(entry)?) };
            Some(Edge { index: index.into(), ..edge(Relation::ConstantPool, to?) })
        });
        let declared = single.into_iter().chain(interfaces).filter_map(|(relation, to)| Some(edge(relation, to?)));
        declared.chain(constants).collect()
    }

    fn edges(&self, object: Raw<'a>) -> impl Iterator<Item = Edge<'a>> {
        let of_class = match mirrored(object) {
            Some(class) if class.file().is_none() => Vec::new(),
            Some(class) => self.class_edges(class, object),
            None => Vec::from_iter(self.mirror(object.class()).map(|to| edge(Relation::Class, to))),
        };
        let length = if object.class().element_type() == Some(BasicType::Reference) { object.length() } else { 0 };
        let elements = (0..length)
            .filter_map(move |at| Some(Edge { index: at as i32, ..edge(Relation::Element, object.element(at)?) }));
        let references = self.variables(object).into_iter().filter(|it| it.ty == BasicType::Reference);
        let fields =
            references.filter_map(|it| Some(Edge { index: it.index, ..edge(it.relation, self.object(it.bits)?) }));
        of_class.into_iter().chain(elements).chain(fields)
    }

    fn thread_roots(&self, roots: &mut Vec<Edge<'a>>) {
        for &record in self.world.threads() {
            let Some(thread) = self.world.carrier_thread(record) else { continue };
            roots.push(edge(Relation::Thread, thread));
            let mut place = Place { thread, depth: 0, method: MethodId::NULL, location: -1 };
            let locals = self.world.local_references(record);
            roots.extend(locals.map(|to| Edge { place: Some(place), ..edge(Relation::JniLocal, to) }));
            for activation in self.world.frames(record).activations() {
                place.method = MethodId::running(activation.method);
                place.location = activation.pc().map_or(-1, i64::from);
                let values = activation.values();
                let is_reference = |entry: &(i32, Slot)| entry.1.ty.kind() == Some(Kind::Reference);
                for (index, slot) in (0..).zip(values.locals.into_iter().chain(values.stack)).filter(is_reference) {
                    let local = |to| Edge { relation: Relation::StackLocal, index, place: Some(place), to };
                    roots.extend(self.object(slot.bits).map(local));
                }
                place.depth += 1;
            }
        }
    }

    /// A class's variables and constants are root slots too, but are reached by way of their class.
    fn roots(&self) -> Vec<Edge<'a>> {
        let (mut roots, mut in_classes) = (Vec::new(), FxHashSet::default());
        for class in vm().method_area.classes() {
            let system = self.mirror(class).filter(|_| class.loader().is_boot());
            roots.extend(system.map(|to| edge(Relation::SystemClass, to)));
            let constants = constants(class).filter_map(|(_, entry)| slot_of(entry));
            in_classes.extend(class.fields().iter().filter_map(Field::root_slot).chain(constants));
        }
        for slot in vm().heap.strong_roots().filter(|slot| !in_classes.contains(slot)) {
            let relation = if vm().heap.is_external_root(slot) { Relation::JniGlobal } else { Relation::Other };
            roots.extend(self.world.load(slot).map(|to| edge(relation, to)));
        }
        self.thread_roots(&mut roots);
        roots
    }

    /// Starts at the roots if not at `start`. `meet` gets each reference and its referrer, and says whether to follow
    /// it. `visit` gets each object that is reached, once.
    pub fn traverse(
        &self,
        start: Option<Raw<'a>>,
        meet: impl Fn(Option<Raw<'a>>, Edge<'a>) -> ControlFlow<(), bool>,
        visit: impl Fn(Raw<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut pending, mut reached) = (Vec::from_iter(start), FxHashSet::from_iter(start.map(Raw::address)));
        let mut cross = |pending: &mut Vec<_>, from, edge: Edge<'a>| {
            if meet(from, edge)? && reached.insert(edge.to.address()) {
                pending.push(edge.to);
            }
            Continue(())
        };
        if start.is_none() {
            self.roots().into_iter().try_for_each(|root| cross(&mut pending, None, root))?;
        }
        while let Some(object) = pending.pop() {
            self.edges(object).try_for_each(|edge| cross(&mut pending, Some(object), edge))?;
            visit(object)?;
        }
        Continue(())
    }
}
