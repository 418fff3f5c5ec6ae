//! Chooses an address for every class, object and unit, and binds the code to them.

use std::borrow::Cow;

use rkyv::rancor::Error;
use rustc_hash::FxHashMap;
use siphon_classfile::BasicType;
use siphon_codegen::RelocationKind;
use siphon_heap::first_reserved_root;
use siphon_layout::space::{CODE, PLACED_CLASSES};
use siphon_method_area::Footprint;
use siphon_runtime::vm;

use super::numbering::Numbering;
use crate::code_space::GRANULE;
use crate::installation::relocate;
use crate::remembered::format::*;

/// Code that is not hot starts at a multiple of this.
const ALIGNMENT: usize = 16;
/// What is left of the code space is for each process's own compiler.
const MAX_CODE_BYTES: usize = 96 << 20;
const MAX_ROOTS: u32 = 1 << 20;
const ROOT_BYTES: u32 = 4;

/// The offset in a unit's code, the kind, the index in its addresses, and the addend.
pub type Relocation = (u32, RelocationKind, u32, i32);

/// A unit with its bytes, ready to be linked.
pub struct Stored {
    pub unit: Unit,
    pub code: Cow<'static, [u8]>,
    pub tables: Cow<'static, [u8]>,
    /// When this run first needed it.
    pub time: Option<u32>,
}

struct Linker<'a> {
    classes: &'a [Option<KnownClass>],
    index: Index,
    code: Vec<u8>,
    /// What follows the index. Its extents are relative to its own start until the end.
    rest: Vec<u8>,
    /// The next free address among the placed classes.
    top: usize,
    links: Numbering<Link>,
    assumptions: Numbering<Assumption>,
    stubs: Numbering<[u8; 8]>,
    forms: FxHashMap<Form, u32>,
}

fn append(file: &mut Vec<u8>, parts: &[&[u8]]) -> Extent {
    let start = file.len();
    parts.iter().for_each(|part| file.extend_from_slice(part));
    Extent { start: start as u32, bytes: (file.len() - start) as u32 }
}

fn in_unit(link: Link, unit: u32) -> Link {
    if let Link::Constant { root, .. } = link { Link::Constant { unit, root } } else { link }
}

impl Linker<'_> {
    fn take(&mut self, bytes: u32) -> u32 {
        let start = self.top.next_multiple_of(align_of::<u64>());
        self.top = start + bytes as usize;
        start as u32
    }

    fn take_roots(&mut self, is_permanent: bool, count: u32) -> u32 {
        let taken = &mut self.index.roots[usize::from(!is_permanent)];
        *taken += count;
        first_reserved_root(!is_permanent) + ROOT_BYTES * (*taken - count)
    }

    fn place_classes(&mut self) {
        self.index.classes = vec![PlacedClass::default(); self.classes.len()];
        for ty in BasicType::PRIMITIVES_AND_VOID {
            let (class, placed) = (vm().method_area.primitive(ty), &mut self.index.classes[ty as usize]);
            (placed.address, placed.first_root) = (class.address(), class.mirror_slot().address());
        }
        for (number, known) in self.classes.iter().enumerate().skip(PRIMITIVES) {
            let Some(known) = known else { continue };
            let (start, first_root) = (self.take(known.bytes), self.take_roots(known.is_permanent, known.roots));
            let placed = &mut self.index.classes[number];
            (placed.start, placed.address, placed.first_root) = (start, start + known.class_offset, first_root);
            match known.origin {
                Origin::ArrayOf(component) => self.index.classes[component as usize].array = Some(number as u32),
                Origin::File { digest, .. } => self.index.by_digest.push((digest, number as u32)),
                Origin::Primitive => {}
            }
        }
        self.index.by_digest.sort_unstable();
    }

    fn place_constants(&mut self, mut constants: Constants) -> Option<Constants> {
        let known = |number: u32| self.classes[number as usize].as_ref();
        for object in &mut constants.objects {
            object.slot = match object.shape {
                Shape::Unused => 0,
                Shape::MirrorOf(it) => self.index.classes[it as usize].first_root + ROOT_BYTES * (known(it)?.roots - 1),
                Shape::Instance { holder, .. } => self.take_roots(known(holder)?.is_permanent, 1),
            };
        }
        Some(constants)
    }

    /// `links` are the unit's own, numbered.
    fn resolve(&mut self, address: Address, links: &[u32], first_barrier: u32, constants: &Constants) -> u32 {
        let class = |number: u32| &self.index.classes[number as usize];
        match address {
            Address::Class(number) => class(number).address,
            Address::Method(it) => class(it.class).start + u32::from(it.index) * Footprint::METHOD_BYTES,
            Address::Metaspace { class: number, offset } => class(number).start + offset,
            Address::Root { class: number, index } => class(number).first_root + ROOT_BYTES * index,
            Address::Object(object) => constants.objects[object as usize].slot,
            Address::Link(link) => PLACED_CLASSES.start as u32 + links[link as usize],
            Address::Barrier(barrier) => first_barrier + barrier,
            Address::Stub(stub) => (CODE.start + self.stubs.of(stub) as usize * STUB_BYTES) as u32,
            Address::Form(form) => self.forms.get(&form).copied().unwrap_or_else(|| {
                let address = self.take(Footprint::METHOD_BYTES);
                self.index.classes[form.declared.class as usize].forms.push((form, address));
                *self.forms.entry(form).or_insert(address)
            }),
        }
    }

    fn add_unit(&mut self, Stored { unit, code: bytes, tables, .. }: &Stored) -> Option<()> {
        let number = self.index.units.len() as u32;
        let links: Vec<_> = unit.links.iter().map(|&link| self.links.of(in_unit(link, number))).collect();
        let (constants, first_barrier) =
            (self.place_constants(unit.constants.clone())?, self.index.barriers.len() as u32);
        self.index.barriers.extend(unit.barriers.iter().map(|&it| Barrier { link: links[it.link as usize], ..it }));

        let offset = self.code.len().next_multiple_of(if unit.is_thorough { GRANULE } else { ALIGNMENT });
        self.code.resize(offset, 0);
        self.code.extend_from_slice(bytes);
        let targets: Vec<_> =
            unit.addresses.iter().map(|&it| self.resolve(it, &links, first_barrier, &constants)).collect();
        for (at, kind, target, addend) in postcard::from_bytes::<Vec<Relocation>>(&unit.relocations).ok()? {
            let target = (targets[target as usize] as usize).wrapping_add_signed(addend as isize);
            relocate(&mut self.code[offset..], CODE.start + offset, at as usize, kind, target);
        }

        self.index.stretches.resize(offset.div_ceil(STRETCH), number.saturating_sub(1));
        self.index.classes[unit.method.class as usize].units.push((unit.method.index, number));
        let classes: Vec<_> =
            unit.classes.iter().map(|&it| self.resolve(Address::Class(it), &[], 0, &constants)).collect();
        let methods: Vec<_> =
            unit.methods.iter().map(|&it| self.resolve(Address::Method(it), &[], 0, &constants)).collect();
        let description = append(&mut self.rest, &[&postcard::to_stdvec(&(classes, methods)).ok()?, tables]);
        self.index.constants.push(constants);
        self.index.units.push(PlacedUnit {
            start: (CODE.start + offset) as u32,
            bytes: bytes.len() as u32,
            method: unit.method,
            description,
            osr: unit.osr,
            is_thorough: unit.is_thorough,
            preconditions: unit.preconditions.iter().map(|&link| links[link as usize]).collect(),
            assumptions: unit.assumptions.iter().map(|&it| self.assumptions.of(it)).collect(),
            barriers: (first_barrier, self.index.barriers.len() as u32),
        });
        Some(())
    }

    fn finish(self) -> Option<(Vec<u8>, Index, Vec<u8>)> {
        let Linker { mut index, mut code, rest, top, links, assumptions, stubs, .. } = self;
        code.resize(code.len().next_multiple_of(siphon_cache::ALIGNMENT), 0);
        index.stretches.resize(code.len() / STRETCH, index.units.len().saturating_sub(1) as u32);
        index.classes.iter_mut().for_each(|class| class.units.sort_unstable());
        for (number, link) in (0..).zip(&links.items) {
            if let Link::Resolved { class, .. } | Link::Exists { class } | Link::Initialized { class } = *link {
                index.classes[class as usize].links.push(number);
            }
        }
        for (number, assumption) in (0..).zip(&assumptions.items) {
            index.classes[assumption.receiver as usize].assumptions.push(number);
        }
        let fits = top <= PLACED_CLASSES.end
            && index.roots.iter().all(|&count| count <= MAX_ROOTS)
            && stubs.items.len() * STUB_BYTES <= STUB_AREA_BYTES
            && code.len() <= MAX_CODE_BYTES;
        let index = Index { links: links.items, assumptions: assumptions.items, stubs: stubs.items, ..index };
        fits.then_some((code, index, rest))
    }
}

/// The contents of the file. `None` if they do not fit the address map.
pub fn link<'a>(
    knowledge: Knowledge,
    units: &[&Stored],
    profiles: impl Iterator<Item = (MethodRef, &'a [u8])>,
) -> Option<Vec<u8>> {
    let (index, rest, links, assumptions, stubs, forms) = Default::default();
    let (classes, code) = (&knowledge.classes, vec![0; STUB_AREA_BYTES]);
    let mut linker = Linker { classes, index, code, rest, top: PLACED_CLASSES.start, links, assumptions, stubs, forms };
    for (number, stored) in (0..).zip(units) {
        stored.unit.links.iter().for_each(|&link| _ = linker.links.of(in_unit(link, number)));
    }
    linker.take(linker.links.items.len() as u32);
    linker.place_classes();
    units.iter().try_for_each(|stored| linker.add_unit(stored))?;
    let (mut file, mut index, mut rest) = linker.finish()?;
    index.profiles = profiles.map(|(method, profile)| (method, append(&mut rest, &[profile]))).collect();
    index.knowledge = knowledge;

    // The index is as long whatever its extents say.
    let code = Extent { start: 0, bytes: file.len() as u32 };
    let offset = (file.len() + rkyv::to_bytes::<Error>(&index).ok()?.len()) as u32;
    let extents = index.units.iter_mut().map(|unit| &mut unit.description);
    extents.chain(index.profiles.iter_mut().map(|entry| &mut entry.1)).for_each(|extent| extent.start += offset);
    let index = append(&mut file, &[&rkyv::to_bytes::<Error>(&index).ok()?]);
    file.extend(rest);
    file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
    let units: Vec<_> = units.iter().map(|stored| stored.unit.clone()).collect();
    let units = append(&mut file, &[&rkyv::to_bytes::<Error>(&units).ok()?]);
    file.extend_from_slice(&rkyv::to_bytes::<Error>(&Contents { code, index, units }).ok()?);
    u32::try_from(file.len()).is_ok().then_some(file)
}
