//! A seeded random mutator whose heap must always match a graph kept outside it.

use std::collections::HashMap;

use siphon_heap::{Kind, RootSlot};
use siphon_layout::object::{HASH_SHIFT, LOCKED, array_base};

use crate::world::*;

const REGISTERS: usize = 48;
const STATICS: usize = 160;

/// An object's identity is its hash, which is its index in the model. Zero is null.
type Id = usize;

#[derive(Default)]
struct Modelled {
    class: u32,
    length: usize,
    /// The references that have been stored, by offset.
    fields: HashMap<usize, Id>,
}

struct Mutator {
    world: World,
    random: u64,
    objects: Vec<Modelled>,
    registers: [Id; REGISTERS],
    statics: Vec<(RootSlot, Id)>,
    weak_roots: Vec<(RootSlot, Id)>,
    /// Each is also a root, after the registers.
    pins: Vec<(usize, Id)>,
}

fn id_of(object: usize) -> Id {
    if object == 0 { 0 } else { read::<u32>(object) as usize >> HASH_SHIFT }
}

impl Mutator {
    fn below(&mut self, bound: usize) -> usize {
        below(&mut self.random, bound)
    }

    fn register(&mut self) -> (usize, Id) {
        let index = self.below(REGISTERS);
        (self.world.roots[index], self.registers[index])
    }

    fn set_register(&mut self, object: usize, id: Id) {
        let index = self.below(REGISTERS);
        (self.world.roots[index], self.registers[index]) = (object, id);
    }

    fn allocate(&mut self) {
        let (class, length) = match self.below(400) {
            0 => (CLASSES.references, 8000 + self.below(20_000)),
            1 => (CLASSES.bytes, 30_000 + self.below(200_000)),
            2..6 => (CLASSES.references, self.below(8000)),
            6..10 => (CLASSES.bytes, self.below(32_000)),
            10..60 => (CLASSES.references, self.below(40)),
            60..100 => (CLASSES.bytes, self.below(100)),
            100..120 => (CLASSES.wide, 0),
            120..140 => (CLASSES.empty, 0),
            140..170 => (CLASSES.weak, 0),
            _ => (CLASSES.node, 0),
        };
        let is_array = [CLASSES.references, CLASSES.bytes].contains(&class);
        let object = if is_array { self.world.array(class, length) } else { self.world.instance(class) }.unwrap();
        let id = self.objects.len();
        write(object, (id as u32) << HASH_SHIFT | id as u32 & LOCKED);
        let mut fields = HashMap::new();
        if class == CLASSES.bytes {
            (0..length).for_each(|index| write(object + array_base(0) + index, (id + index) as u8));
        } else if class == CLASSES.weak {
            let (referent, referent_id) = self.register();
            store(object + REFERENT, referent);
            fields.insert(REFERENT, referent_id);
        }
        self.objects.push(Modelled { class, length, fields });
        self.set_register(object, id);
    }

    /// The offset of one of the object's strong references.
    fn some_field(&mut self, id: Id) -> Option<usize> {
        let Modelled { class, length, .. } = self.objects[id];
        match class {
            _ if class == CLASSES.node => Some([8, 12][self.below(2)]),
            _ if class == CLASSES.wide => Some([8, FAR_FIELD][self.below(2)]),
            _ if class == CLASSES.weak => Some(12),
            _ if class == CLASSES.references && length > 0 => Some(element(0, self.below(length))),
            _ => None,
        }
    }

    fn step(&mut self) {
        let (object, id) = self.register();
        match self.below(1000) {
            0..350 => self.allocate(),
            350..750 => {
                let (target, target_id) = self.register();
                if let Some(offset) = self.some_field(id) {
                    store(object + offset, target);
                    self.objects[id].fields.insert(offset, target_id);
                }
            }
            750..850 => {
                if let Some(offset) = self.some_field(id) {
                    self.set_register(load(object + offset), *self.objects[id].fields.get(&offset).unwrap_or(&0));
                }
            }
            850..880 => {
                let index = self.below(STATICS);
                self.statics[index].0.set(object);
                self.statics[index].1 = id;
            }
            880..980 => {
                let index = self.below(STATICS);
                self.set_register(self.statics[index].0.get(), self.statics[index].1);
            }
            980..996 => {
                let index = self.below(STATICS);
                self.weak_roots[index].0.set(object);
                self.weak_roots[index].1 = id;
            }
            996 if object != 0 => {
                HEAP.pin(object);
                self.pins.push((object, id));
                self.world.keep(object);
            }
            _ => self.unpin(),
        }
    }

    fn unpin(&mut self) {
        if let Some((address, _)) = self.pins.pop() {
            assert_eq!(self.world.roots.pop(), Some(address), "a pinned object moved");
            HEAP.unpin(address);
        }
    }

    /// Compares all that is strongly reachable with the model. After a full collection nothing else may be left.
    fn check(&mut self, full: bool) {
        let ids = self.registers.iter().copied().chain(self.pins.iter().map(|pin| pin.1));
        let mut pending: Vec<_> = self.world.roots.iter().copied().zip(ids).collect();
        pending.extend(self.statics.iter().map(|&(slot, id)| (slot.get(), id)));
        pending.extend(self.world.notified.iter().map(|&reference| (reference, id_of(reference))));
        let mut weak: Vec<_> = self.weak_roots.iter().map(|&(slot, id)| (slot.get(), id)).collect();
        let mut addresses = HashMap::from([(0, 0)]);
        while let Some((object, id)) = pending.pop() {
            assert_eq!(id_of(object), id);
            if let Some(earlier) = addresses.insert(id, object) {
                assert_eq!(earlier, object, "an object was duplicated");
                continue;
            }
            let model = &self.objects[id];
            assert_eq!((class_of(object), read::<u32>(object) & LOCKED), (model.class, id as u32 & LOCKED));
            if model.class == CLASSES.bytes {
                let intact = |index| read::<u8>(object + array_base(0) + index) == (id + index) as u8;
                assert!((0..model.length).all(intact));
            }
            for (&offset, &target) in &model.fields {
                let list = if model.class == CLASSES.weak && offset == REFERENT { &mut weak } else { &mut pending };
                list.push((load(object + offset), target));
            }
        }
        for (object, id) in weak {
            match addresses.get(&id) {
                Some(&address) => assert_eq!(object, address, "a weak reference lost a live object"),
                None => assert!(object == 0 || (!full && id_of(object) == id)),
            }
        }
        if full {
            let mut count = 1;
            // SAFETY: this is the only mutator.
            unsafe { HEAP.for_each_object(|_, _| count += 1) };
            assert_eq!(count, addresses.len());
        }
        self.world.notified.clear();
    }
}

fn run(mut world: World, seed: u64, stress: bool, rounds: usize, longest_round: usize) {
    world.roots = vec![0; REGISTERS];
    HEAP.set_stress(stress);
    let mut mutator = Mutator {
        world,
        random: seed,
        objects: vec![Modelled::default()],
        registers: [0; REGISTERS],
        statics: (0..STATICS).map(|_| (HEAP.new_root(), 0)).collect(),
        weak_roots: (0..STATICS).map(|_| (HEAP.new_weak_root(), 0)).collect(),
        pins: Vec::new(),
    };
    for _ in 0..rounds {
        (0..mutator.below(longest_round)).for_each(|_| mutator.step());
        let kind = if mutator.below(12) == 0 { Kind::Full } else { Kind::Young };
        let collected = mutator.world.collect(kind);
        mutator.check(collected.full);
    }
    (0..mutator.pins.len()).for_each(|_| mutator.unpin());
    mutator.statics.iter().chain(&mutator.weak_roots).for_each(|&(slot, _)| HEAP.free_root(slot));
}

#[test]
fn the_heap_matches_the_model() {
    run(World::new(), 1, false, 150, 3000);
}

#[test]
fn the_heap_matches_the_model_when_eden_fills() {
    run(World::new(), 2, false, 12, 150_000);
}

#[test]
fn the_heap_matches_the_model_under_stress() {
    run(World::new(), 3, true, 400, 400);
}

#[test]
fn the_heap_matches_the_model_with_many_workers() {
    run(World::parallel(), 4, false, 150, 3000);
    run(World::parallel(), 5, false, 6, 150_000);
    run(World::parallel(), 6, true, 200, 400);
}

#[test]
#[ignore = "takes minutes"]
fn the_heap_matches_the_model_with_many_workers_and_many_seeds() {
    for seed in 100..400 {
        run(World::parallel(), seed, seed % 3 == 0, 60, [400, 3000, 20_000][seed as usize / 3 % 3]);
    }
}
