//! The interpreter's machine state, and the only code that touches a frame through it.

use siphon_layout::frame::{Anchor, FrameHeader, HEADER_BYTES, SLOT_BYTES};
use siphon_method_area::Method;
use siphon_runtime::{Cx, Raw, Thread, Thrown};

use crate::arch;
use crate::operation::{Decoded, Operation};
use crate::unwind::Throw;

/// The state that handlers pass to one another.
///
/// Its methods are safe on these terms: only handlers make one, it describes the youngest frame of the current
/// thread, and each step uses the operand stack and locals as its instruction does.
#[derive(Clone, Copy)]
pub struct Registers {
    pub thread: &'static Thread,
    /// The `pc` register (JVMS 2.5.1).
    pub pc: *const Operation,
    /// The top slot of the operand stack, which grows downwards.
    pub sp: *mut u64,
    pub fp: usize,
    /// The machine's stack pointer, below the whole frame.
    pub floor: usize,
    /// What the previous step passed with [`Registers::go_with`].
    pub operand: u64,
}

/// Some part of the interpreter's work. It returns the state for the next dispatch, or jumps away itself.
pub trait Step {
    fn run(r: Registers) -> Registers;
}

/// Declares steps, each as a type, so that they can be composed and turned into handlers at compile time.
macro_rules! steps {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis step $name:ident $(<$($parameter:ident: $bound:path),*>)? ($r:ident) $body:block
    )*) => {$(
        $(#[$attribute])*
        $visibility struct $name $(<$($parameter),*>(std::marker::PhantomData<($($parameter,)*)>))?;

        impl $(<$($parameter: $bound),*>)? $crate::registers::Step for $name $(<$($parameter),*>)? {
            #[inline(always)]
            fn run(#[allow(unused_mut)] mut $r: $crate::registers::Registers) -> $crate::registers::Registers $body
        }
    )*};
}
pub(crate) use steps;

steps! {
    /// One step after another, with no dispatch between.
    pub step Then<First: Step, Second: Step>(r) { Second::run(First::run(r)) }
}

/// # Safety
/// Only the jumps of [`arch`] may enter a handler.
pub unsafe extern "C" fn handler<S: Step>(
    thread: &'static Thread,
    pc: *const Operation,
    sp: *mut u64,
    fp: usize,
    floor: usize,
    operand: u64,
) -> ! {
    S::run(Registers { thread, pc, sp, fp, floor, operand }).dispatch()
}

#[inline(always)]
pub fn address_of<S: Step>() -> usize {
    handler::<S> as *const () as usize
}

impl Registers {
    /// The state of a frame that is in a call.
    ///
    /// # Safety
    /// `fp` must be an interpreted or adapter frame of `thread`, which is current, that is to become the youngest.
    #[inline(always)]
    pub unsafe fn restore(thread: &'static Thread, fp: usize) -> Registers {
        // SAFETY: the caller vouches for the frame.
        let header = unsafe { &*((fp - HEADER_BYTES) as *const FrameHeader) };
        let (pc, sp) = (header.pc as usize as *const Operation, (fp - header.depth as usize) as *mut u64);
        Registers { thread, pc, sp, fp, floor: arch::floor_below(fp - header.extent as usize), operand: 0 }
    }

    /// Pops the frame, which is not an adapter.
    #[inline(always)]
    pub fn caller(self) -> Registers {
        // SAFETY: an interpreted frame's caller is interpreted or an adapter, and saved its state for the call.
        unsafe { Registers::restore(self.thread, (*self.header()).caller) }
    }

    #[inline(always)]
    pub fn header(self) -> *mut FrameHeader {
        (self.fp - HEADER_BYTES) as *mut FrameHeader
    }

    /// The frame's method; `None` in an adapter.
    #[inline(always)]
    pub fn frame_method(self) -> Option<&'static Method> {
        // SAFETY: the header holds zero or a method's address.
        unsafe { Some((*self.header()).method).filter(|address| *address != 0).map(|address| Method::at(address)) }
    }

    #[inline(always)]
    pub fn method(self) -> &'static Method {
        self.frame_method().expect("an adapter runs no instructions")
    }

    /// The method that the previous step passed.
    #[inline(always)]
    pub fn callee(self) -> &'static Method {
        // SAFETY: a method's entry is only ever jumped to with that method.
        unsafe { Method::at(self.operand as u32) }
    }

    pub fn decoded(self) -> Option<Decoded> {
        Decoded::of(self.frame_method()?)
    }

    #[inline(always)]
    pub fn operation(self) -> &'static Operation {
        // SAFETY: `pc` points into decoded code, which the frame keeps loaded.
        unsafe { &*self.pc }
    }

    #[inline(always)]
    pub fn a(self) -> u32 {
        self.operation().a()
    }

    #[inline(always)]
    pub fn b(self) -> u32 {
        self.operation().b()
    }

    #[inline(always)]
    pub fn next(self) -> Registers {
        Registers { pc: self.pc.wrapping_add(1), ..self }
    }

    #[inline(always)]
    pub fn at(self, operation: u32) -> Registers {
        Registers { pc: operation as usize as *const Operation, ..self }
    }

    /// The slot `depth` below the top of the operand stack.
    #[inline(always)]
    pub fn peek(self, depth: usize) -> u64 {
        // SAFETY: see the type's terms.
        unsafe { self.sp.add(depth).read() }
    }

    #[inline(always)]
    pub fn poke(self, depth: usize, bits: u64) {
        // SAFETY: see the type's terms.
        unsafe { self.sp.add(depth).write(bits) }
    }

    /// The reference `depth` slots below the top. Do not keep it across [`Registers::runtime`].
    #[inline(always)]
    pub fn peek_reference(self, depth: usize) -> Option<Raw<'static>> {
        // SAFETY: the collector keeps the frame's references current.
        unsafe { Raw::from_address(self.peek(depth) as usize) }
    }

    #[inline(always)]
    pub fn drop_slots(&mut self, slots: usize) {
        self.sp = self.sp.wrapping_add(slots);
    }

    /// Pushes a value of one or two slots. It is whole in the first, and the whole slot is written so that later
    /// loads can be forwarded.
    #[inline(always)]
    pub fn push(&mut self, slots: usize, bits: u64) {
        self.sp = self.sp.wrapping_sub(slots);
        self.poke(slots.wrapping_sub(1), bits);
    }

    #[inline(always)]
    pub fn pop(&mut self, slots: usize) -> u64 {
        let bits = self.peek(slots - 1);
        self.drop_slots(slots);
        bits
    }

    /// Pushes a call's result. The first slot is written even for `void`; a frame has room for that.
    #[inline(always)]
    pub fn push_result(&mut self, bytes: usize, bits: u64) {
        Registers { sp: self.sp.wrapping_sub(1), ..*self }.poke(0, bits);
        self.sp = self.sp.wrapping_byte_sub(bytes);
    }

    #[inline(always)]
    pub fn clear_stack(&mut self) {
        self.sp = self.header().cast();
    }

    /// The local variable `offset` bytes above the frame pointer.
    #[inline(always)]
    pub fn local(self, offset: usize) -> u64 {
        // SAFETY: decoding checked the variable's index.
        unsafe { ((self.fp + offset) as *const u64).read() }
    }

    #[inline(always)]
    pub fn set_local(self, offset: usize, bits: u64) {
        // SAFETY: decoding checked the variable's index.
        unsafe { ((self.fp + offset) as *mut u64).write(bits) }
    }

    /// The offset of local 0.
    #[inline(always)]
    pub fn first_local(method: &Method) -> usize {
        let extra = method.interpreter.extra_local_bytes.load(std::sync::atomic::Ordering::Relaxed);
        method.argument_slots() * SLOT_BYTES + extra as usize
    }

    /// Saves the state, leaving out the top `argument_bytes` of the operand stack.
    #[inline(always)]
    pub fn save(self, argument_bytes: usize) {
        // SAFETY: the header is the frame's own.
        unsafe {
            (*self.header()).pc = self.pc.addr() as u32;
            (*self.header()).depth = (self.fp - self.sp.addr() - argument_bytes) as u32;
        }
    }

    /// Whether the stack is exhausted at `floor`, or a poll has been requested.
    #[inline(always)]
    pub fn must_poll(self, floor: usize) -> bool {
        floor < self.thread.header().stack_limit.load(std::sync::atomic::Ordering::Relaxed)
    }

    /// For the runtime's operations that cannot reach a safepoint, which are those that take `&Cx`.
    #[inline(always)]
    pub fn leaf<R>(self, body: impl FnOnce(&Cx<'_>) -> R) -> R {
        // SAFETY: the thread is current and running, and nothing can walk its stack meanwhile.
        body(&unsafe { Cx::new(self.thread) })
    }

    /// Calls the runtime, which may collect, block or run Java. If that throws, so does the current instruction.
    #[inline(always)]
    pub fn runtime<R>(self, body: impl FnOnce(&mut Cx<'_>) -> Result<R, Thrown>) -> R {
        self.save(0);
        self.thread.header().anchor.set(Anchor::Interpreted(self.fp).to_word());
        // SAFETY: the thread is current and running, its anchor is set, and any outer `Cx` is borrowed by its call.
        unsafe { Cx::new(self.thread) }.scope(body).unwrap_or_else(|_| self.go::<Throw>())
    }

    /// Throws the exception that `make` makes.
    #[inline(always)]
    pub fn raise(mut self, make: impl FnOnce(&mut Cx<'_>) -> Thrown) -> ! {
        self.clear_stack();
        match self.runtime(|cx| Err::<std::convert::Infallible, _>(make(cx))) {}
    }

    #[inline(always)]
    pub fn dispatch(self) -> ! {
        // SAFETY: see the type's terms.
        unsafe { arch::dispatch(self) }
    }

    /// Continues with another step. Slow paths are left this way, so that fast ones make no calls.
    #[inline(always)]
    pub fn go<S: Step>(self) -> ! {
        self.go_with::<S>(0)
    }

    #[inline(always)]
    pub fn go_with<S: Step>(self, operand: u64) -> ! {
        self.jump(address_of::<S>(), operand)
    }

    #[inline(always)]
    pub fn jump(self, handler: usize, operand: u64) -> ! {
        // SAFETY: see the type's terms.
        unsafe { arch::jump(self, handler, operand) }
    }

    /// Enters `method`, whose arguments are on the operand stack and left out of the saved state.
    #[inline(always)]
    pub fn enter(self, method: &Method) -> ! {
        self.jump(method.interpreter.entry.load(std::sync::atomic::Ordering::Acquire), method.address().into())
    }
}
