//! The part of a class that machine code and the collector read. An object's header holds its address.
//!
//! ```text
//! ... | vtable[1] | vtable[0] | ClassHeader | the method area's own data
//!                             ^ class address
//! ```
//!
//! Classes, methods and tables are named by 32-bit addresses in [metaspace](crate::space::METASPACE).

use std::sync::atomic::{AtomicU8, AtomicU32};

use crate::object::{HEADER_BYTES, REFERENCE_BYTES};

/// How many superclasses a subtype test finds with one load.
pub const DISPLAY_DEPTH: usize = 8;

/// How the collector traces an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Shape {
    Instance,
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
    PrimitiveArray,
    ReferenceArray,
}

/// Where a class is in its life (JVMS 5.3 to 5.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum ClassState {
    Loaded,
    Linked,
    BeingInitialized,
    Erroneous,
    Initialized,
}

#[repr(C)]
pub struct ClassHeader {
    /// The size of an instance in bytes, padding included. Zero for arrays.
    pub instance_bytes: u32,
    pub shape: Shape,
    /// An array's elements take `1 << element_shift` bytes.
    pub element_shift: u8,
    /// The index in `display` at which this class's subclasses hold it, or [`DISPLAY_DEPTH`] where the display
    /// cannot answer: for interfaces, arrays and classes nested deeper.
    pub depth: u8,
    /// A [`ClassState`].
    pub state: AtomicU8,
    /// The number of the group of roots that each instance keeps alive, so that the class is not unloaded; or zero.
    pub group: u32,
    /// The offset of an `int` field that numbers one more such group, in `Class` objects and loaders; or zero.
    pub group_field: u32,
    /// Bit `i` is set when the field at [`reference_offset`]`(i)` is a reference. The `referent` and `discovered`
    /// fields of `java.lang.ref.Reference` are included like any others.
    pub reference_bits: u64,
    /// The offsets of the reference fields beyond the reach of `reference_bits`.
    pub far_references: &'static [u32],
    /// `Object`, then each superclass down to this class; zero after that.
    pub display: [u32; DISPLAY_DEPTH],
    /// A collision-free hash table of every superinterface: see [`interface_index`].
    pub interface_multiplier: u32,
    pub interface_shift: u32,
    /// The address of an array of [`InterfaceEntry`].
    pub interface_table: u32,
    /// An array's component class; otherwise zero.
    pub component: u32,
    /// The address of the root slot that holds the `Class` object.
    pub mirror_slot: u32,
    /// The class of arrays of this class; zero until it is first needed.
    pub array_class: AtomicU32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct InterfaceEntry {
    /// The interface, or zero in an empty entry.
    pub interface: u32,
    /// The address of the interface method table: method addresses by the interface method's table index. An entry
    /// is zero until the runtime has selected its method (JVMS 5.4.6), and stays zero if selection fails.
    pub methods: u32,
}

/// The only entry of a class's interface table that can hold `interface`.
#[inline]
pub const fn interface_index(interface: u32, multiplier: u32, shift: u32) -> usize {
    (interface.wrapping_mul(multiplier) >> shift) as usize
}

#[inline]
pub const fn reference_offset(bit: u32) -> usize {
    HEADER_BYTES + bit as usize * REFERENCE_BYTES
}

/// Where the method address for virtual method table entry `index` lies, relative to the class.
#[inline]
pub const fn vtable_offset(index: u32) -> isize {
    -4 * (index as isize + 1)
}
