use siphon_heap::{Buffer, Corruption, Kind, barrier};
use siphon_layout::object::{AGE_SHIFT, MAX_AGE, compress, new_header};

use crate::world::*;

#[test]
fn a_survivor_ages_and_is_then_tenured() {
    let mut world = World::new();
    let node = world.node(1);
    world.keep(node);
    assert!(!world.collect(Kind::Young).full);
    assert_eq!(read::<u32>(world.roots[0]) >> AGE_SHIFT, 1);
    assert_eq!(HEAP.usage().old.used, 0);
    (0..MAX_AGE).for_each(|_| drop(world.collect(Kind::Young)));
    assert_eq!((HEAP.usage().survivor.used, HEAP.usage().old.used), (0, 24));
}

#[test]
fn young_collections_free_large_objects_and_never_move_them() {
    let mut world = World::new();
    let [_, kept] = [CLASSES.references, CLASSES.bytes].map(|class| world.array(class, 100_000).unwrap());
    world.keep(kept);
    assert!(!world.collect(Kind::Young).full);
    assert_eq!(world.roots, [kept]);
    assert!((100_000..200_000).contains(&HEAP.usage().used()));
}

#[test]
fn a_pinned_object_stays_put_until_unpinned() {
    let mut world = World::new();
    HEAP.set_stress(true);
    world.node(0);
    let pinned = world.node(1);
    world.keep(pinned);
    HEAP.pin(pinned);
    for kind in [Kind::Young, Kind::Young, Kind::Full, Kind::Young, Kind::LastDitch] {
        let child = world.node(2);
        store(pinned + 8, child);
        world.collect(kind);
        assert_eq!((world.roots[0], read::<u64>(load(pinned + 8) + NODE_VALUE)), (pinned, 2));
    }
    HEAP.unpin(pinned);
    world.collect(Kind::Full);
    assert_ne!(world.roots[0], pinned);
}

#[test]
fn stress_leaves_nothing_usable_at_a_stale_address() {
    let mut world = World::new();
    HEAP.set_stress(true);
    let node = world.node(1);
    world.keep(node);
    for kind in [Kind::Young, Kind::Full, Kind::Full] {
        let stale = world.roots[0];
        world.collect(kind);
        assert_eq!([stale, world.roots[0]].map(|object| class_of(object) == CLASSES.node), [false, true]);
    }
}

#[test]
fn the_verifier_finds_a_missed_barrier_and_a_wild_reference() {
    let mut world = World::new();
    let array = world.array(CLASSES.references, 1000).unwrap();
    world.keep(array);
    world.collect(Kind::Full);
    let (slot, target) = (element(world.roots[0], 500), world.node(1));
    write(slot, compress(target));
    assert_eq!(world.verify(), Err(Corruption::MissedBarrier { slot, target }));
    barrier::mark_cards(slot - 4..slot + 4);
    assert_eq!(world.verify(), Ok(()));
    store(slot, target + 8);
    assert_eq!(world.verify(), Err(Corruption::BadReference { slot, target: target + 8 }));
}

#[test]
fn root_slots_follow_their_objects_and_are_reused_empty() {
    let mut world = World::new();
    let (slot, node) = (HEAP.new_root(), world.node(5));
    assert!(!slot.is_weak() && slot.compare_and_set(0, node) && !slot.compare_and_set(0, node));
    world.collect(Kind::Young);
    assert_eq!(read::<u64>(slot.get() + NODE_VALUE), 5);
    HEAP.free_root(slot);
    assert_eq!((HEAP.new_root(), slot.get()), (slot, 0));
}

#[test]
fn threads_allocate_disjoint_memory_until_eden_is_full() {
    let mut world = World::new();
    let fill = || {
        let mut buffer = Buffer::default();
        let nodes = std::iter::from_fn(|| HEAP.allocate(&mut buffer, 24));
        nodes.map(|node| write(node, new_header(CLASSES.node))).count()
    };
    let allocated: usize = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(fill)).into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    let mut found = 0;
    // SAFETY: the threads have ended.
    unsafe { HEAP.for_each_object(|_, bytes| found += bytes) };
    assert_eq!(found, 24 * allocated);
    assert!(found > HEAP.usage().eden.committed / 10 * 9);
    assert!(!world.collect(Kind::Young).full);
}

#[test]
fn a_thousand_idle_buffers_take_little_of_eden() {
    let _world = World::new();
    (0..1000).for_each(|_| write(HEAP.allocate(&mut Buffer::default(), 8).unwrap(), new_header(CLASSES.empty)));
    assert!(HEAP.usage().eden.used <= MB);
}
