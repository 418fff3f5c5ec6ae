//! Frames (JVMS 2.6). All kinds share the thread's one stack, chained by frame pointers.
//!
//! ```text
//!             interpreted or native      adapter              compiled, or a stub
//!             local 0
//!             ...
//!   fp + 8    local n-1                  return address       return address
//!   fp        caller's fp                caller's fp          caller's fp
//!   fp - 8    method, extent             0, extent            spill slots, described
//!   fp - 16   pc, depth                  pc, depth            by the compiler's tables
//!   fp - 24   operand stack slot 0       argument slot 0
//!             ...                        ...
//! ```
//!
//! The top of a caller's operand stack becomes the first locals of an interpreted callee, so the caller of an
//! interpreted frame is always interpreted or an adapter. An adapter stands in for a compiled or Rust caller. Below
//! any other frame, the return address tells the caller's kind.
//!
//! # Invariants
//!
//! - **The chain is the only pointer into the stack**, so a continuation moves frames by copying and relinking them.
//! - **No Rust frame lies between Java frames**, except above an entry frame, where unwinding stops.

pub const SLOT_BYTES: usize = 8;

/// The fixed words of an interpreted, native or adapter frame. `caller` is at the frame pointer.
#[repr(C)]
pub struct FrameHeader {
    /// The address of the current decoded instruction, saved whenever control leaves the frame.
    pub pc: u32,
    /// The bytes from the frame pointer down to the top slot of the operand stack, saved with `pc`. During a call it
    /// leaves out the arguments, which belong to the callee.
    pub depth: u32,
    /// The method's address; zero in an adapter.
    pub method: u32,
    /// The bytes from the frame pointer down to the end of the fullest operand stack.
    pub extent: u32,
    pub caller: usize,
}

impl FrameHeader {
    /// The `pc` of a native frame that a stub made, which keeps only the references among its arguments.
    pub const IN_STUB: u32 = 0;
}

/// The bytes of a [`FrameHeader`] below the frame pointer, and so the `depth` of an empty operand stack.
pub const HEADER_BYTES: usize = std::mem::offset_of!(FrameHeader, caller);

/// The adapter frame and the native frame that a compiled caller's call makes in one go.
pub struct NativeFrames {
    /// Both lack their `caller`, and the second its `method`.
    pub adapter: FrameHeader,
    pub native: FrameHeader,
    /// The bytes from the adapter's frame pointer down to the other.
    pub distance: usize,
}

/// The offset from the frame pointer of local variable `index` in a frame with `locals` of them.
#[inline]
pub const fn local_offset(locals: usize, index: usize) -> usize {
    (locals - index) * SLOT_BYTES
}

/// The size of a decoded instruction. A method's lie in one array. Below it are their count, then their [`Note`]s.
pub const INSTRUCTION_BYTES: usize = 16;

/// What is rarely needed of a decoded instruction.
#[repr(C)]
pub struct Note {
    pub bci: u16,
    /// The interpreter's own.
    pub flags: std::sync::atomic::AtomicU16,
}

/// The address of the note for the instruction at `pc`, in the array that starts at `code`.
#[inline]
pub const fn note_address(code: u32, pc: u32) -> u32 {
    code - ((pc - code) / INSTRUCTION_BYTES as u32 + 2) * size_of::<Note>() as u32
}

/// Where a stack walk starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The thread has no Java frame.
    Empty,
    /// The frame pointer of a stub that Java code called: it points at the caller's frame pointer and the return
    /// address. Machine code stores it as it is.
    Stub(usize),
    /// The frame pointer of an interpreted, native or adapter frame.
    Interpreted(usize),
}

impl Anchor {
    const INTERPRETED: usize = 1;

    #[inline]
    pub const fn to_word(self) -> usize {
        match self {
            Anchor::Empty => 0,
            Anchor::Stub(fp) => fp,
            Anchor::Interpreted(fp) => fp + Self::INTERPRETED,
        }
    }

    #[inline]
    pub const fn from_word(word: usize) -> Anchor {
        match word {
            0 => Anchor::Empty,
            _ if word & Self::INTERPRETED != 0 => Anchor::Interpreted(word - Self::INTERPRETED),
            _ => Anchor::Stub(word),
        }
    }
}
