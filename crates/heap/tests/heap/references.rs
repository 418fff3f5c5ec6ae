use siphon_heap::Kind;

use crate::world::*;

const KINDS: [Kind; 2] = [Kind::Young, Kind::Full];

/// A rooted reference to `referent`, by root index.
fn reference(world: &mut World, class: u32, referent: usize) -> usize {
    let reference = world.instance(class).unwrap();
    store(reference + REFERENT, referent);
    world.keep(reference)
}

fn referent(world: &World, root: usize) -> usize {
    load(world.roots[root] + REFERENT)
}

#[test]
fn a_weak_reference_is_cleared_and_reported_once_when_its_referent_dies() {
    for kind in KINDS {
        let mut world = World::new();
        let (live, dead, large) = (world.node(1), world.node(2), world.array(CLASSES.bytes, MB).unwrap());
        let root = world.keep(live);
        let [to_live, to_dead, to_large] = [live, dead, large].map(|to| reference(&mut world, CLASSES.weak, to));
        let mut cleared = world.collect(kind).cleared;
        cleared.sort_by_key(|&reference| reference != world.roots[to_dead]);
        assert_eq!(cleared, [world.roots[to_dead], world.roots[to_large]]);
        assert_eq!([to_live, to_dead, to_large].map(|root| referent(&world, root)), [world.roots[root], 0, 0]);
        assert_eq!(world.collect(kind).cleared, []);
    }
}

#[test]
fn an_unreachable_reference_is_not_reported() {
    for kind in KINDS {
        let mut world = World::new();
        let dead = world.node(1);
        reference(&mut world, CLASSES.phantom, dead);
        world.roots.clear();
        assert_eq!(world.collect(kind).cleared, []);
    }
}

#[test]
fn soft_references_go_when_long_unused_or_at_the_last_ditch() {
    for kind in KINDS {
        let mut world = World::new();
        let [stale, recent] = [0_i64, 999_000].map(|timestamp| {
            let node = world.node(7);
            let root = reference(&mut world, CLASSES.soft, node);
            write(world.roots[root] + TIMESTAMP, timestamp);
            root
        });
        let softly_reachable = referent(&world, recent);
        let weak = reference(&mut world, CLASSES.weak, softly_reachable);
        HEAP.set_soft_clock(1_000_000);
        assert_eq!(world.collect(kind).cleared, [world.roots[stale]]);
        assert_eq!(read::<u64>(referent(&world, recent) + NODE_VALUE), 7);
        assert_eq!(referent(&world, weak), referent(&world, recent));
        assert_eq!(world.collect(Kind::LastDitch).cleared.len(), 2);
        assert_eq!((referent(&world, recent), referent(&world, weak)), (0, 0));
    }
}

#[test]
fn finalization_comes_after_weak_references_and_before_phantoms_and_weak_roots() {
    for kind in KINDS {
        let mut world = World::new();
        let (object, child) = (world.node(1), world.node(2));
        store(object + 8, child);
        store(child + 8, object);
        let [weak, first, phantom] =
            [CLASSES.weak, CLASSES.finalizer, CLASSES.phantom].map(|class| reference(&mut world, class, object));
        let second = reference(&mut world, CLASSES.finalizer, child);
        let weak_root = HEAP.new_weak_root();
        weak_root.set(child);

        assert_eq!(world.collect(kind).cleared.len(), 3);
        assert_eq!(referent(&world, weak), 0);
        assert_eq!(referent(&world, phantom), referent(&world, first));
        assert_eq!([load(referent(&world, first) + 8), weak_root.get()], [referent(&world, second); 2]);
        assert_eq!(load(world.roots[first] + NEXT), world.roots[first]);
        assert_eq!(world.collect(Kind::Full).cleared, [], "an inactive final reference is strong");

        [first, second].into_iter().for_each(|root| store(world.roots[root] + REFERENT, 0));
        let collected = world.collect(Kind::Full);
        assert_eq!((collected.cleared, collected.weak_roots_cleared), (vec![world.roots[phantom]], 1));
        assert_eq!((referent(&world, phantom), weak_root.get()), (0, 0));
        HEAP.free_root(weak_root);
    }
}

#[test]
fn references_cleared_before_an_escalation_are_reported_at_their_final_addresses() {
    let mut world = World::new();
    let dead = world.node(1);
    let weak = reference(&mut world, CLASSES.weak, dead);
    assert_eq!(world.array(CLASSES.bytes, MAX_BYTES), None);
    assert_eq!(world.notified, [world.roots[weak]]);
}
