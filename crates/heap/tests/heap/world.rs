//! Fake classes and a single mutator. A process has one heap, so tests take turns with it.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard};
use siphon_heap::{Buffer, Collected, Config, Heap, Kind, ReferenceLayout, Request, barrier};
use siphon_layout::class::{ClassHeader, DISPLAY_DEPTH, Shape};
use siphon_layout::object::{CLASS_OFFSET, LENGTH_OFFSET, array_base, array_bytes, compress, decompress, new_header};
use siphon_layout::space::METASPACE;

pub const MB: usize = 1 << 20;
pub const MAX_BYTES: usize = 48 * MB;

pub const WORKERS: usize = 7;

pub const REFERENT: usize = 8;
pub const NEXT: usize = 16;
pub const TIMESTAMP: usize = 24;
/// A node has references at 8 and 12, and a number here.
pub const NODE_VALUE: usize = 16;
/// A wide instance has references at 8 and here.
pub const FAR_FIELD: usize = 600;

pub struct Classes {
    pub empty: u32,
    pub node: u32,
    pub wide: u32,
    pub bytes: u32,
    pub references: u32,
    pub soft: u32,
    pub weak: u32,
    pub finalizer: u32,
    pub phantom: u32,
}

pub fn define(shape: Shape, instance_bytes: u32, reference_bits: u64, far_references: &'static [u32]) -> u32 {
    static NEXT: AtomicUsize = AtomicUsize::new(METASPACE.start);
    let address = NEXT.fetch_add(size_of::<ClassHeader>(), Ordering::Relaxed);
    let header = ClassHeader {
        instance_bytes,
        shape,
        element_shift: if shape == Shape::ReferenceArray { 2 } else { 0 },
        depth: 0,
        state: Default::default(),
        group: 0,
        group_field: 0,
        reference_bits,
        far_references,
        display: [0; DISPLAY_DEPTH],
        interface_multiplier: 0,
        interface_shift: 0,
        interface_table: 0,
        component: 0,
        mirror_slot: 0,
        array_class: AtomicU32::new(0),
    };
    write(address, header);
    address as u32
}

pub static CLASSES: LazyLock<Classes> = LazyLock::new(|| {
    siphon_os::reserve_fixed(METASPACE, false).unwrap();
    Classes {
        empty: define(Shape::Instance, 8, 0, &[]),
        node: define(Shape::Instance, 24, 0b11, &[]),
        wide: define(Shape::Instance, 608, 0b1, &[FAR_FIELD as u32]),
        bytes: define(Shape::PrimitiveArray, 0, 0, &[]),
        references: define(Shape::ReferenceArray, 0, 0, &[]),
        soft: define(Shape::SoftReference, 32, 0b1111, &[]),
        weak: define(Shape::WeakReference, 24, 0b1111, &[]),
        finalizer: define(Shape::FinalReference, 24, 0b1111, &[]),
        phantom: define(Shape::PhantomReference, 24, 0b1111, &[]),
    }
});

pub static HEAP: LazyLock<Heap> = LazyLock::new(|| {
    let heap = Heap::new(Config { initial_bytes: 0, max_bytes: MAX_BYTES }).unwrap();
    heap.set_reference_layout(ReferenceLayout {
        referent: REFERENT,
        discovered: 20,
        next: NEXT,
        soft_timestamp: TIMESTAMP,
    });
    heap
});

pub fn read<T: Copy>(address: usize) -> T {
    // SAFETY: tests pass addresses in the heap or the metaspace, which stay mapped.
    unsafe { *(address as *const T) }
}

pub fn write<T>(address: usize, value: T) {
    // SAFETY: as for `read`.
    unsafe { (address as *mut T).write(value) }
}

pub fn load(slot: usize) -> usize {
    decompress(read(slot))
}

pub fn store(slot: usize, object: usize) {
    write(slot, compress(object));
    barrier::mark_card(slot);
}

pub fn element(array: usize, index: usize) -> usize {
    array + array_base(2) + 4 * index
}

/// Advances a seeded generator.
pub fn below(random: &mut u64, bound: usize) -> usize {
    *random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    (*random >> 33) as usize % bound
}

pub fn class_of(object: usize) -> u32 {
    read(object + CLASS_OFFSET)
}

pub struct World {
    pub roots: Vec<usize>,
    /// Every reference that a collection has asked to have enqueued. These are roots too.
    pub notified: Vec<usize>,
    buffer: Buffer,
    _turn: MutexGuard<'static, ()>,
}

impl World {
    /// Waits for the heap and empties it.
    pub fn new() -> World {
        static TURN: Mutex<()> = Mutex::new(());
        let mut world =
            World { _turn: TURN.lock(), roots: Vec::new(), notified: Vec::new(), buffer: Buffer::default() };
        HEAP.set_stress(false);
        HEAP.set_soft_clock(0);
        HEAP.set_workers(1);
        HEAP.set_eager_sharing(false);
        world.collect(Kind::LastDitch);
        assert_eq!(HEAP.usage().used(), 0, "an earlier test left objects behind");
        world
    }

    /// As [`World::new`], with more workers than most machines have cores, and all of them in every collection.
    pub fn parallel() -> World {
        let world = World::new();
        HEAP.set_workers(WORKERS);
        HEAP.set_eager_sharing(true);
        world
    }

    fn run(&mut self, request: Request) -> Collected {
        HEAP.retire(&mut self.buffer);
        let own = self.roots.len();
        self.roots.append(&mut self.notified);
        // SAFETY: this is the only mutator.
        let collected = unsafe { HEAP.collect(request, &mut self.roots) };
        self.notified = self.roots.split_off(own);
        self.notified.extend(&collected.cleared);
        collected
    }

    pub fn collect(&mut self, kind: Kind) -> Collected {
        let collected = self.run(Request { kind, needed_bytes: 0 });
        self.verify().unwrap();
        collected
    }

    pub fn verify(&mut self) -> Result<(), siphon_heap::Corruption> {
        // SAFETY: this is the only mutator.
        unsafe { HEAP.verify(&mut self.roots) }
    }

    fn allocate(&mut self, class: u32, bytes: usize) -> Option<usize> {
        let address = HEAP.allocate(&mut self.buffer, bytes).or_else(|| {
            [Kind::Young, Kind::LastDitch].into_iter().find_map(|kind| {
                let collected = self.run(Request { kind, needed_bytes: bytes });
                let address = HEAP.allocate(&mut self.buffer, bytes);
                assert_eq!(collected.satisfied, address.is_some());
                address
            })
        })?;
        assert!((0..bytes).step_by(8).all(|offset| read::<u64>(address + offset) == 0), "new memory is zeroed");
        write(address, new_header(class));
        Some(address)
    }

    pub fn instance(&mut self, class: u32) -> Option<usize> {
        self.allocate(class, read::<u32>(class as usize) as usize)
    }

    pub fn array(&mut self, class: u32, length: usize) -> Option<usize> {
        let shift = if class == CLASSES.references { 2 } else { 0 };
        let array = self.allocate(class, array_bytes(shift, length as u32))?;
        write(array + LENGTH_OFFSET, length as u32);
        Some(array)
    }

    pub fn node(&mut self, value: u64) -> usize {
        let node = self.instance(CLASSES.node).unwrap();
        write(node + NODE_VALUE, value);
        node
    }

    /// Adds a root and returns its index.
    pub fn keep(&mut self, object: usize) -> usize {
        self.roots.push(object);
        self.roots.len() - 1
    }
}
