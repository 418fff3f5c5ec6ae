//! What the cache holds of a program's code.
//!
//! ```text
//! machine code, linked to lie at the start of the code space | Index | descriptions | profiles | Units | Contents
//! ```
//!
//! A [`Unit`] is symbolic, like an object file, and each save links them all anew. The code and the [`Index`] are all
//! that a run maps. It reads a frame's description or a profile when it needs one, since mapping a page costs the
//! memory of its neighbours too. A class keeps its number for as long as it is remembered.

use rkyv::{Archive, Deserialize, Serialize};

pub const KIND: &str = "code";
/// The first class numbers, by `BasicType`.
pub const PRIMITIVES: usize = 10;
/// The code starts with room for a jump to each stub.
pub const STUB_AREA_BYTES: usize = siphon_cache::ALIGNMENT;
pub const STUB_BYTES: usize = 16;
/// The bytes of code that each of [`Index::stretches`] stands for.
pub const STRETCH: usize = 512;

macro_rules! stored {
    ($($item:item)*) => { $(#[derive(Archive, Serialize, Deserialize, Clone)] $item)* };
}

/// Copies a small value out of the file.
pub fn native<T>(archived: &impl Deserialize<T, rkyv::rancor::Strategy<(), rkyv::rancor::Panic>>) -> T {
    rkyv::rancor::ResultExt::always_ok(rkyv::api::low::deserialize(archived))
}

impl KnownClass {
    pub fn is_hidden(&self) -> bool {
        matches!(self.origin, Origin::File { is_hidden: true, .. })
    }
}

impl Extent {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.bytes as usize
    }
}

stored! {
    /// A part of the file.
    #[derive(Copy, Default)]
    pub struct Extent {
        pub start: u32,
        pub bytes: u32,
    }

    pub struct Contents {
        pub code: Extent,
        pub index: Extent,
        pub units: Extent,
    }

    #[derive(Default)]
    pub struct Knowledge {
        /// How many saves have led to this one.
        pub generation: u32,
        /// How much the last run that saved had to tell, and how much of that every run seems to have.
        pub news: u32,
        pub noise: u32,
        pub domains: Vec<Domain>,
        pub classes: Vec<Option<KnownClass>>,
    }

    /// A run-time module. Those that shared a loader when they were saved must share one again.
    #[derive(Copy)]
    pub struct Domain {
        pub loader: u32,
        pub signature: u64,
    }

    pub struct KnownClass {
        pub origin: Origin,
        pub bytes: u32,
        pub roots: u32,
        pub class_offset: u32,
        pub is_permanent: bool,
        /// Whether it is the JDK's own, or was spun by the JDK for no class of a program.
        pub is_library: bool,
        /// The last generation whose run loaded it.
        pub last_seen: u32,
        /// The interface methods that have been called on its instances.
        pub selections: Vec<MethodRef>,
        /// The indices of its final variables that have been seen to differ between launches.
        pub varying: Vec<u32>,
    }

    #[derive(PartialEq)]
    pub enum Origin {
        Primitive,
        ArrayOf(u32),
        File {
            digest: u64,
            domain: u32,
            /// The superclass, the interfaces, and then the host of a hidden class's nest.
            relatives: Vec<u32>,
            is_hidden: bool,
            is_trusted: bool,
        },
    }

    #[derive(Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct MethodRef {
        pub class: u32,
        pub index: u16,
    }

    /// A signature polymorphic method, as one kind of call sees it.
    #[derive(Copy, PartialEq, Eq, Hash)]
    pub struct Form {
        pub declared: MethodRef,
        pub slots: u16,
        /// As a descriptor starts.
        pub result: u8,
    }

    /// Something that a process comes to know as it runs, and that stays true from then on.
    #[derive(Copy, PartialEq, Eq, Hash)]
    pub enum Link {
        /// The domain's loader has loaded this very class for its name, and the domain may access it.
        Resolved { domain: u32, class: u32 },
        /// The array class has been created.
        Exists { class: u32 },
        Initialized { class: u32 },
        /// A reference that depends on a nest or on loading constraints has been resolved.
        Member { class: u32, index: u16 },
        /// A final class variable has been given these bits.
        Value { class: u32, field: u32, bits: u64 },
        /// One of the roots of a unit's [`Constants`] is as they describe. The unit's number is set by linking.
        Constant { unit: u32, root: u32 },
    }

    /// Every instance of `receiver` selects `target` for `method`. It holds until a class contradicts it.
    #[derive(Copy, PartialEq, Eq, Hash)]
    pub struct Assumption {
        pub receiver: u32,
        pub method: MethodRef,
        pub target: MethodRef,
    }

    /// The objects that a unit folds: how each is found and what is assumed of it. Different ones are distinct.
    #[derive(Default)]
    pub struct Constants {
        /// The object is absent for a call site without an appendix.
        pub roots: Vec<(Source, Option<u32>)>,
        pub objects: Vec<Object>,
    }

    #[derive(Copy, PartialEq)]
    pub enum Source {
        Variable { class: u32, field: u32 },
        Loadable { class: u32, index: u16 },
        /// The appendix of the call at `bci`, which must be linked to `adapter`.
        CallSite { method: MethodRef, bci: u16, adapter: MethodRef },
    }

    pub struct Object {
        pub shape: Shape,
        pub traits: Vec<Trait>,
        /// The address of its root slot. It is set by linking.
        pub slot: u32,
    }

    #[derive(Copy, PartialEq)]
    pub enum Shape {
        /// Nothing refers to it.
        Unused,
        MirrorOf(u32),
        /// The holder's arena keeps it alive.
        Instance { class: u32, holder: u32 },
    }

    #[derive(Copy, PartialEq)]
    pub enum Trait {
        /// The reference at this offset is that object, or null.
        Refers { offset: u32, to: Option<u32> },
        Holds { offset: u32, bytes: u8, bits: u64 },
        Length(u32),
        /// What a method handle or a `MemberName` calls.
        Target(MethodRef),
    }

    /// What an address in code stands for.
    #[derive(Copy)]
    pub enum Address {
        Class(u32),
        Method(MethodRef),
        Form(Form),
        Metaspace { class: u32, offset: u32 },
        Root { class: u32, index: u32 },
        /// These three are numbered within the unit.
        Object(u32),
        Link(u32),
        Barrier(u32),
        /// The stub's serialised form.
        Stub([u8; 8]),
    }

    /// A place where code waits for a link, and the instruction whose linking brings that about.
    #[derive(Copy)]
    pub struct Barrier {
        pub link: u32,
        pub method: MethodRef,
        pub bci: u16,
    }

    /// A method or a loop, compiled so that it holds in any process that meets its conditions.
    pub struct Unit {
        pub method: MethodRef,
        pub osr: Option<u16>,
        pub is_thorough: bool,
        /// What the identifiers in its tables stand for.
        pub classes: Vec<u32>,
        pub methods: Vec<MethodRef>,
        pub addresses: Vec<Address>,
        /// Serialised, each with its index in `addresses`.
        pub relocations: Vec<u8>,
        pub links: Vec<Link>,
        /// The links that must hold before it is installed.
        pub preconditions: Vec<u32>,
        pub barriers: Vec<Barrier>,
        pub assumptions: Vec<Assumption>,
        pub constants: Constants,
    }

    #[derive(Default)]
    pub struct Index {
        pub knowledge: Knowledge,
        /// How many permanent root slots are reserved, and how many for classes that can be unloaded.
        pub roots: [u32; 2],
        /// In order.
        pub by_digest: Vec<(u64, u32)>,
        pub classes: Vec<PlacedClass>,
        /// These two are in the order of the units, which is that of their addresses.
        pub units: Vec<PlacedUnit>,
        pub constants: Vec<Constants>,
        /// For each stretch of code, the last unit that starts before it.
        pub stretches: Vec<u32>,
        /// The byte at this index from the start of the placed classes is set once the link holds.
        pub links: Vec<Link>,
        pub barriers: Vec<Barrier>,
        pub assumptions: Vec<Assumption>,
        pub stubs: Vec<[u8; 8]>,
        /// In order of method.
        pub profiles: Vec<(MethodRef, Extent)>,
    }

    #[derive(Default)]
    pub struct PlacedClass {
        pub start: u32,
        pub address: u32,
        pub first_root: u32,
        pub array: Option<u32>,
        /// The index of each method that has a unit, and the unit's number, in order.
        pub units: Vec<(u16, u32)>,
        /// The links that an event in its life may make hold.
        pub links: Vec<u32>,
        /// Those of which it is the receiver.
        pub assumptions: Vec<u32>,
        pub forms: Vec<(Form, u32)>,
    }

    pub struct PlacedUnit {
        pub start: u32,
        pub bytes: u32,
        pub method: MethodRef,
        pub osr: Option<u16>,
        pub is_thorough: bool,
        /// The addresses of its classes and of its methods, and then its tables, serialised.
        pub description: Extent,
        pub preconditions: Vec<u32>,
        pub assumptions: Vec<u32>,
        /// Its part of [`Index::barriers`].
        pub barriers: (u32, u32),
    }
}
