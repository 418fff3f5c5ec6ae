//! Stubs that are called as methods are, and call C: one for each signature of a JNI function or a downcall.
//!
//! Nothing here is saved, so these do hold addresses of the process.

use std::mem::offset_of;

use siphon_classfile::BasicType;
use siphon_layout::frame::{Anchor, FrameHeader, HEADER_BYTES, NativeFrames, SLOT_BYTES};
use siphon_layout::method::REGISTER_SLOTS;
use siphon_layout::thread::ThreadHeader;
use siphon_optimizer::Type;

use super::Size::{Byte, Dword, Qword};
use super::calls::{STACK_LIMIT, argument, argument_in_memory};
use super::opcodes::*;
use super::*;
use crate::Code;
use crate::buffer::{Ending, Label};

const TEMPORARY: Register = Register(10);
const FUNCTION: Register = Register(11);
// These survive the call.
const HANDLE_MARK: Register = RBX;
const RESULT: Register = Register(12);
const RETURN_BUFFER: Register = Register(13);
const CAPTURED_STATE: Register = Register(14);

const ANCHOR: Address = at(THREAD, offset_of!(ThreadHeader, anchor) as i32);
const EXCEPTION: Address = at(THREAD, offset_of!(ThreadHeader, exception) as i32);
const FLOAT_ARGUMENTS: usize = 8;

/// A register of the C calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CRegister {
    /// An index among `rdi`, `rsi`, `rdx`, `rcx`, `r8`, `r9` and `rax`.
    Integer(usize),
    Float(usize),
}

/// Where a value goes in a call of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Register(CRegister),
    /// The index of a word among the stack arguments.
    Stack(usize),
    /// The address of the function to call.
    Target,
    /// The address of a buffer for a result that takes two registers.
    ReturnBuffer,
    /// The address at which to save `errno`.
    CapturedState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    pub slot: usize,
    pub ty: BasicType,
    pub to: Storage,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Downcall {
    /// A reference stands for a memory segment: it is the array, or null, and the offset follows.
    pub moves: Vec<Move>,
    /// Java sees one as a value, and two through the buffer, each at this index among its words.
    pub results: Vec<(CRegister, usize)>,
    /// The thread keeps running during a critical call, so no collection moves the arrays that it was passed.
    pub is_critical: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JniCall {
    pub is_static: bool,
    pub parameters: Vec<BasicType>,
    pub result: BasicType,
}

/// How a thread becomes safe, and running again.
pub struct Safety {
    /// The offset in a thread of the `bool` that says it is safe.
    pub is_safe: usize,
    /// The offset of the top of its handles, among which C may leave local references.
    pub handle_top: usize,
    /// The address of the `bool` that lets it do without a fence.
    pub has_remote_fence: usize,
    /// A C function of the thread, which waits out any pause.
    pub wait: usize,
}

/// What a JNI stub needs of the VM.
pub struct JniHost {
    pub frames: NativeFrames,
    /// The offsets of the 32-bit addresses that lead from a method to its binding.
    pub path_to_binding: [usize; 2],
    /// In the binding, the offsets of the C function, which may be zero, and of the address of the class's root slot.
    pub function: usize,
    pub mirror_slot: usize,
    /// Offsets in a thread.
    pub env: usize,
    pub handle_end: usize,
    /// An entry that does the same without a stub.
    pub fallback: usize,
    /// A C function of the thread, the result and whether that is a `jobject`. It returns Java's result, or throws.
    pub finish: usize,
    pub unwind: usize,
}

impl CRegister {
    fn register(self) -> Register {
        match self {
            CRegister::Integer(index) => ARGUMENTS.get(index).copied().unwrap_or(RAX),
            CRegister::Float(index) => Register(XMM0.0 + index as u8),
        }
    }
}

fn field(base: Register, offset: usize) -> Address {
    at(base, offset as i32)
}

fn stack_bytes(moves: &[Move]) -> usize {
    let ends = moves.iter().map(|each| if let Storage::Stack(word) = each.to { word + 1 } else { 0 });
    ends.max().unwrap_or(0) * SLOT_BYTES
}

fn assemble(body: impl FnOnce(&mut Assembler)) -> Vec<u8> {
    let (mut assembler, mut code) = (Assembler::new(Level::of_host(), true), Code::default());
    let entry = assembler.label(1.0);
    assembler.begin(entry);
    body(&mut assembler);
    assembler.end(Ending::Stop);
    assembler.into_buffer().expect("a stub needs no extension").finish(entry, &mut code);
    code.bytes
}

/// The entry of a `linkToNative` with so many `slots`, the last of which holds its stub's address at `offset`.
pub fn downcall_entry(slots: usize, offset: usize, adapter: usize) -> Vec<u8> {
    assemble(|code| {
        let must_poll = code.if_limited();
        code.mov(Qword, SCRATCH, argument(slots - 1));
        code.unary(JMP, Dword, field(SCRATCH, offset));
        code.end_then(must_poll);
        code.transfer_to(JMP, adapter);
    })
}

impl Downcall {
    /// `errno_location` is the C function of that name.
    pub fn stub(&self, safety: &Safety, errno_location: usize) -> Vec<u8> {
        assemble(|code| {
            code.make_frame(stack_bytes(&self.moves).next_multiple_of(16) as u32);
            let slots = self.moves.iter().map(|each| each.slot + 1 + usize::from(each.ty == BasicType::Reference));
            // From memory, C's registers can be filled in any order.
            for slot in 0..slots.max().unwrap_or(0).min(REGISTER_SLOTS) {
                code.transfer(Type::Long, argument_in_memory(slot), argument(slot));
            }
            for &each in &self.moves {
                code.pass(each, argument_in_memory(each.slot).into(), |code, to| {
                    code.mov(Qword, to, argument_in_memory(each.slot));
                    code.alu(Alu::Add, Qword, to, argument_in_memory(each.slot + 1));
                });
            }
            if !self.is_critical {
                code.op(MOV_TO, Qword, RBP, ANCHOR);
                code.mov(Qword, HANDLE_MARK, field(THREAD, safety.handle_top));
                code.mov_immediate(Byte, field(THREAD, safety.is_safe), 1);
            }
            code.unary(CALL, Dword, FUNCTION);
            for &(register, word) in &self.results {
                let in_buffer = field(RETURN_BUFFER, word * SLOT_BYTES).into();
                let to: Operand = if self.results.len() == 1 { RESULT.into() } else { in_buffer };
                code.transfer(Type::Long, to, register.register());
            }
            if self.moves.iter().any(|each| each.to == Storage::CapturedState) {
                code.transfer_to(CALL, errno_location);
                code.mov(Dword, SCRATCH, at(SCRATCH, 0));
                code.op(MOV_TO, Dword, SCRATCH, at(CAPTURED_STATE, 0));
            }
            if !self.is_critical {
                let (wait, done) = (code.become_running(safety), code.label(1.0));
                code.jump_then(done, wait);
                code.wait(safety);
                code.bind(done);
                code.op(MOV_TO, Qword, HANDLE_MARK, field(THREAD, safety.handle_top));
            }
            code.mov(Qword, RAX, RESULT);
            code.leave_and_return();
        })
    }
}

impl Move {
    /// Orders a JNI call's moves so that none overwrites a register that another has yet to read. The arguments keep
    /// their order, so those that go to earlier registers can go first to last, and then the others last to first.
    fn turn(&self) -> (u8, isize) {
        match self.to {
            _ if self.ty == BasicType::Reference || self.slot >= REGISTER_SLOTS => (3, 0),
            Storage::Register(CRegister::Integer(to)) if to > 1 + self.slot => (2, -(self.slot as isize)),
            Storage::Register(CRegister::Integer(_)) => (1, self.slot as isize),
            _ => (0, 0),
        }
    }
}

impl JniCall {
    /// The receiver or class is the second argument, and each parameter takes the next free place.
    fn moves(&self) -> Vec<Move> {
        let (mut integers, mut floats, mut words) = (1..ARGUMENTS.len(), 0..FLOAT_ARGUMENTS, 0..);
        let receiver = (!self.is_static).then_some(BasicType::Reference);
        integers.start += usize::from(self.is_static);
        let types = receiver.into_iter().chain(self.parameters.iter().copied());
        let moves = types.scan(0, |next, ty| {
            let register = match Type::from(ty).is_float() {
                true => floats.next().map(CRegister::Float),
                false => integers.next().map(CRegister::Integer),
            };
            let to = register.map(Storage::Register).or_else(|| words.next().map(Storage::Stack))?;
            Some(Move { slot: std::mem::replace(next, *next + ty.slots()), ty, to })
        });
        moves.collect()
    }

    pub fn stub(&self, safety: &Safety, host: &JniHost) -> Vec<u8> {
        let (mut moves, frames) = (self.moves(), &host.frames);
        let in_frame = |slot: usize| at(RBP, -((HEADER_BYTES + (slot + 1) * SLOT_BYTES) as i32));
        assemble(|code| {
            let fallback = code.if_limited();
            code.mov(Dword, TEMPORARY, field(ARGUMENTS[0], host.path_to_binding[0]));
            code.mov(Dword, TEMPORARY, field(TEMPORARY, host.path_to_binding[1]));
            code.mov(Qword, FUNCTION, field(TEMPORARY, host.function));
            code.test_zero(Qword, FUNCTION);
            code.jump_if(Condition::EQUAL, fallback);
            code.push_class(1 + usize::from(self.is_static), safety, host, fallback);

            let bytes = frames.distance + frames.native.extent as usize + stack_bytes(&moves);
            code.make_frame(bytes.next_multiple_of(16) as u32);
            for each in moves.iter().filter(|each| each.ty == BasicType::Reference) {
                code.transfer(Type::Ref, in_frame(each.slot), argument(each.slot));
            }
            code.write_headers(frames.distance);
            moves.sort_by_key(Move::turn);
            for &each in &moves {
                // A reference's `jobject` is its own slot.
                code.pass(each, argument(each.slot), |code, to| {
                    code.op(LEA, Qword, to, in_frame(each.slot));
                    code.alu_immediate(Alu::Cmp, Qword, in_frame(each.slot), 0);
                    code.conditional_move(Condition::EQUAL, Qword, to, in_frame(each.slot));
                });
            }
            if self.is_static {
                code.op(LEA, Qword, ARGUMENTS[1], field(HANDLE_MARK, SLOT_BYTES));
            }
            code.op(LEA, Qword, ARGUMENTS[0], field(THREAD, host.env));
            code.mov_immediate(Byte, field(THREAD, safety.is_safe), 1);
            code.unary(CALL, Dword, FUNCTION);
            code.take_result(self.result);

            let (wait, finish, throw) = (code.become_running(safety), code.label(0.0), code.label(0.0));
            let is_reference = self.result == BasicType::Reference;
            if !is_reference {
                code.alu_immediate(Alu::Cmp, Qword, EXCEPTION, 0);
                code.jump_if(!Condition::EQUAL, finish);
                code.mov(Qword, RAX, RESULT);
                code.op(MOV_TO, Qword, HANDLE_MARK, field(THREAD, safety.handle_top));
                code.leave_and_return();
                code.end_then(finish);
            } else {
                code.bind(finish);
            }
            code.mov(Qword, ARGUMENTS[0], THREAD);
            code.mov(Qword, ARGUMENTS[1], RESULT);
            code.mov_immediate(Dword, ARGUMENTS[2], i32::from(is_reference));
            code.transfer_to(CALL, host.finish);
            code.op(MOV_TO, Qword, HANDLE_MARK, field(THREAD, safety.handle_top));
            code.alu_immediate(Alu::Cmp, Qword, EXCEPTION, 0);
            code.jump_if(!Condition::EQUAL, throw);
            code.leave_and_return();

            code.end_then(wait);
            code.wait(safety);
            code.jump_then(finish, throw);
            code.op(MOV_TO, Qword, RBP, ANCHOR);
            code.transfer_to(JMP, host.unwind);
            code.end_then(fallback);
            code.transfer_to(JMP, host.fallback);
        })
    }
}

impl Assembler {
    /// Starts another fragment after one that nothing runs off.
    fn end_then(&mut self, next: Label) {
        self.end(Ending::Stop);
        self.begin(next);
    }

    fn transfer_to(&mut self, how: Extended, address: usize) {
        self.mov_number(Qword, SCRATCH.into(), address as i64);
        self.unary(how, Dword, SCRATCH);
    }

    /// Goes to the returned label if the stack is full or the thread must poll.
    fn if_limited(&mut self) -> Label {
        let label = self.label(0.0);
        self.alu(Alu::Cmp, Qword, RSP, STACK_LIMIT);
        self.jump_if(Condition::BELOW, label);
        label
    }

    /// `reference` computes what a reference becomes, in the given register.
    fn pass(&mut self, Move { ty, to, .. }: Move, from: Operand, reference: impl FnOnce(&mut Self, Register)) {
        let register = match to {
            Storage::Register(register) => register.register(),
            Storage::Stack(_) => TEMPORARY,
            Storage::Target => FUNCTION,
            Storage::ReturnBuffer => RETURN_BUFFER,
            Storage::CapturedState => CAPTURED_STATE,
        };
        match Type::from(ty) {
            Type::Ref => reference(self, register),
            Type::Int if !register.is_vector() => self.op(MOVSXD, Qword, register, from),
            ty => self.transfer(ty, register, from),
        }
        if let Storage::Stack(word) = to {
            self.op(MOV_TO, Qword, register, field(RSP, word * SLOT_BYTES));
        }
    }

    /// Goes to the returned label if the thread may have to [`wait`](Self::wait).
    fn become_running(&mut self, safety: &Safety) -> Label {
        let (fence, fenced) = (self.label(0.1), self.label(1.0));
        self.mov_immediate(Byte, field(THREAD, safety.is_safe), 0);
        self.mov_number(Qword, SCRATCH.into(), safety.has_remote_fence as i64);
        self.alu_immediate(Alu::Cmp, Byte, at(SCRATCH, 0), 0);
        self.end(Ending::Branch(Condition::EQUAL, fence, fenced));
        self.begin(fence);
        self.locked().alu_immediate(Alu::Or, Dword, at(RSP, -64), 0);
        self.bind(fenced);
        self.if_limited()
    }

    fn wait(&mut self, safety: &Safety) {
        self.mov(Qword, ARGUMENTS[0], THREAD);
        self.transfer_to(CALL, safety.wait);
    }

    /// The first handle is one that C cannot delete, and the second a static method's class.
    fn push_class(&mut self, count: usize, safety: &Safety, host: &JniHost, if_full: Label) {
        self.mov(Qword, HANDLE_MARK, field(THREAD, safety.handle_top));
        self.op(LEA, Qword, SCRATCH, field(HANDLE_MARK, count * SLOT_BYTES));
        self.alu(Alu::Cmp, Qword, SCRATCH, field(THREAD, host.handle_end));
        self.jump_if(Condition::ABOVE, if_full);
        self.op(MOV_TO, Qword, SCRATCH, field(THREAD, safety.handle_top));
        self.mov(Dword, SCRATCH, field(TEMPORARY, host.mirror_slot));
        self.mov(Dword, SCRATCH, at(SCRATCH, 0));
        self.decompress(SCRATCH);
        (0..count).for_each(|index| self.op(MOV_TO, Qword, SCRATCH, field(HANDLE_MARK, index * SLOT_BYTES)));
    }

    /// Writes what a walker reads of the adapter frame and of the method's own, which becomes the anchor. Nothing
    /// resumes either.
    fn write_headers(&mut self, distance: usize) {
        let of = |distance: usize, offset: usize| at(RBP, offset as i32 - (distance + HEADER_BYTES) as i32);
        self.mov_immediate(Dword, of(0, offset_of!(FrameHeader, method)), 0);
        self.mov_immediate(Dword, of(distance, offset_of!(FrameHeader, pc)), FrameHeader::IN_STUB as i32);
        self.op(MOV_TO, Dword, ARGUMENTS[0], of(distance, offset_of!(FrameHeader, method)));
        self.op(MOV_TO, Qword, RBP, of(distance, offset_of!(FrameHeader, caller)));
        self.op(LEA, Qword, SCRATCH, at(RBP, Anchor::Interpreted(0).to_word() as i32 - distance as i32));
        self.op(MOV_TO, Qword, SCRATCH, ANCHOR);
    }

    /// C leaves undefined the bits above a narrow result, and a `jboolean` may be any byte.
    fn take_result(&mut self, ty: BasicType) {
        match ty {
            BasicType::Boolean => {
                self.op(TEST, Byte, RAX, RAX);
                self.set(!Condition::EQUAL, RAX);
                self.op(MOVZX8, Dword, RESULT, RAX);
            }
            BasicType::Byte => self.op(MOVSX8, Dword, RESULT, RAX),
            BasicType::Char => self.op(MOVZX16, Dword, RESULT, RAX),
            BasicType::Short => self.op(MOVSX16, Dword, RESULT, RAX),
            BasicType::Void => {}
            _ => self.transfer(ty.into(), RESULT, if Type::from(ty).is_float() { XMM0 } else { RAX }),
        }
    }
}
