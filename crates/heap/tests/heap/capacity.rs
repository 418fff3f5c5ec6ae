use std::fs;

use siphon_heap::{Config, Heap, HeapError, Kind};
use siphon_layout::space;

use crate::world::*;

/// Grows a list until the heap is full, making as much garbage on the way, and returns its length.
fn fill_with_nodes(world: &mut World) -> usize {
    let head = world.keep(0);
    let mut length = 0;
    while let Some(node) = world.instance(CLASSES.node).and_then(|_| world.instance(CLASSES.node)) {
        store(node + 8, world.roots[head]);
        world.roots[head] = node;
        length += 1;
    }
    let links = std::iter::successors(Some(world.roots[head]), |node| Some(load(node + 8)).filter(|&next| next != 0));
    assert_eq!(links.count(), length);
    length
}

fn fill_with_arrays(world: &mut World, length: usize) -> usize {
    while let Some(array) = world.array(CLASSES.bytes, length) {
        world.keep(array);
    }
    world.roots.len()
}

/// The resident bytes of the mappings that end in the heap.
fn resident_bytes() -> usize {
    let (mut inside, mut kilobytes) = (false, 0);
    for line in fs::read_to_string("/proc/self/smaps").unwrap().lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        if let Some((_, end)) = words[0].split_once('-') {
            inside = space::HEAP.contains(&(usize::from_str_radix(end, 16).unwrap() - 1));
        } else if inside && words[0] == "Rss:" {
            kilobytes += words[1].parse::<usize>().unwrap();
        }
    }
    kilobytes << 10
}

#[test]
fn small_objects_fill_nearly_all_of_the_maximum_and_the_heap_recovers() {
    let mut world = World::new();
    assert!((MAX_BYTES / 100 * 98..=MAX_BYTES).contains(&(24 * fill_with_nodes(&mut world))));
    assert!(HEAP.usage().committed() <= MAX_BYTES);
    world.verify().unwrap();
    world.roots.clear();
    assert!(world.array(CLASSES.bytes, MAX_BYTES - MB).is_some());
}

#[test]
fn many_workers_fill_as_much() {
    let mut world = World::parallel();
    assert!((MAX_BYTES / 100 * 98..=MAX_BYTES).contains(&(24 * fill_with_nodes(&mut world))));
}

#[test]
fn arrays_of_any_size_fill_most_of_the_maximum() {
    for length in [1000, 29_200, 32_768, 300_000, 4 * MB - 16] {
        let mut world = World::new();
        let filled = length * fill_with_arrays(&mut world, length);
        assert!((MAX_BYTES / 100 * 87..=MAX_BYTES).contains(&filled), "{filled} bytes in arrays of {length}");
    }
}

#[test]
fn an_absurd_request_fails_cleanly() {
    let mut world = World::new();
    assert_eq!(world.array(CLASSES.references, i32::MAX as usize), None);
    assert!(world.instance(CLASSES.node).is_some());
}

#[test]
fn pages_go_back_to_the_system_when_the_live_set_shrinks() {
    for length in [1000, MB] {
        let mut world = World::new();
        fill_with_arrays(&mut world, length);
        world.roots.iter().for_each(|array| (16..length).step_by(512).for_each(|at| write(array + at, 1_u8)));
        assert!(resident_bytes() > MAX_BYTES / 10 * 9);
        world.roots.clear();
        world.collect(Kind::Full);
        assert!(resident_bytes() < MAX_BYTES / 3);
    }
}

#[test]
fn impossible_configurations_are_refused() {
    let _world = World::new();
    let refusal = |initial_bytes, max_bytes| Heap::new(Config { initial_bytes, max_bytes }).err().unwrap();
    assert!(matches!(refusal(0, usize::MAX), HeapError::TooLarge));
    assert!(matches!(refusal(0, 1), HeapError::TooSmall));
    assert!(matches!(refusal(9 * MB, 8 * MB), HeapError::InitialExceedsMax));
    assert!(matches!(refusal(0, 8 * MB), HeapError::Reserve(_)));
}
