//! Graphs that are built to make workers race. Each test holds however the threads are scheduled.

use siphon_heap::Kind;

use crate::world::*;

/// Makes a rooted array of `length` objects, and returns the index of the root.
fn table(world: &mut World, length: usize, mut make: impl FnMut(&mut World, usize) -> usize) -> usize {
    let array = world.array(CLASSES.references, length).unwrap();
    let root = world.keep(array);
    for index in 0..length {
        let object = make(world, index);
        store(element(world.roots[root], index), object);
    }
    root
}

fn entry(world: &World, table: usize, index: usize) -> usize {
    load(element(world.roots[table], index))
}

#[test]
fn an_object_that_every_worker_reaches_is_copied_once() {
    const SHARED: usize = 3000;
    let mut world = World::parallel();
    for round in 0..40 {
        world.roots.clear();
        // Nodes move, a pinned one's block does not, and large objects are aged or tenured where they are.
        let shared = table(&mut world, SHARED, |world, index| match index % 500 {
            1 => world.array(CLASSES.bytes, 40_000).unwrap(),
            2 => world.array(CLASSES.references, 10_000).unwrap(),
            _ => world.node(index as u64),
        });
        let tables: Vec<_> =
            (0..2 * WORKERS).map(|_| table(&mut world, SHARED, |world, index| entry(world, shared, index))).collect();
        let pinned = (round % 4 == 3).then(|| entry(&world, shared, 0)).inspect(|&node| HEAP.pin(node));
        for kind in [Kind::Young, if round % 2 == 0 { Kind::Young } else { Kind::Full }] {
            world.collect(kind);
            for index in 0..SHARED {
                let object = entry(&world, shared, index);
                assert!(tables.iter().all(|&table| entry(&world, table, index) == object));
                assert!(class_of(object) != CLASSES.node || read::<u64>(object + NODE_VALUE) == index as u64);
            }
        }
        pinned.inspect(|&node| HEAP.unpin(node));
    }
    assert!(HEAP.statistics().helpers > 0);
}

#[test]
fn blocks_slide_by_less_and_by_more_than_a_block() {
    const NODES: usize = 300_000;
    let (mut world, mut random) = (World::parallel(), 1);
    let nodes = table(&mut world, NODES, |world, index| world.node(index as u64));
    for one_in in [5000, 500, 30, 3, 2] {
        let mut partners = vec![None; NODES];
        (0..NODES / one_in).for_each(|_| store(element(world.roots[nodes], below(&mut random, NODES)), 0));
        for (index, partner) in partners.iter_mut().enumerate().filter(|&(index, _)| entry(&world, nodes, index) != 0) {
            let other = *partner.insert(below(&mut random, NODES));
            store(entry(&world, nodes, index) + 8, entry(&world, nodes, other));
        }
        world.collect(Kind::LastDitch);
        for (index, partner) in partners.into_iter().enumerate() {
            let node = entry(&world, nodes, index);
            let found = (node != 0).then(|| (read::<u64>(node + NODE_VALUE), load(node + 8)));
            assert_eq!(found, partner.map(|other| (index as u64, entry(&world, nodes, other))));
        }
    }
}

#[test]
fn references_are_settled_once_whichever_worker_finds_them() {
    const COUNT: usize = 12_000;
    for kind in [Kind::Young, Kind::Full] {
        let mut world = World::parallel();
        let referents = table(&mut world, COUNT, |world, index| world.node(index as u64));
        let references = table(&mut world, COUNT, |world, index| {
            let reference = world.instance([CLASSES.weak, CLASSES.phantom, CLASSES.finalizer][index % 3]).unwrap();
            store(reference + REFERENT, entry(world, referents, index));
            reference
        });
        (0..COUNT).step_by(2).for_each(|index| store(element(world.roots[referents], index), 0));
        world.collect(kind);

        let mut expected: Vec<_> = (0..COUNT).step_by(2).map(|index| entry(&world, references, index)).collect();
        expected.sort();
        world.notified.sort();
        assert_eq!(world.notified, expected);
        for index in 0..COUNT {
            let referent = load(entry(&world, references, index) + REFERENT);
            let is_kept = index % 2 == 1 || index % 3 == 2;
            assert_eq!((referent != 0).then(|| read::<u64>(referent + NODE_VALUE)), is_kept.then_some(index as u64));
        }
    }
}
