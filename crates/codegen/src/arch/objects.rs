//! The fast paths of allocation, locking, polling and subtype tests.
//!
//! Each takes all its registers before it branches, so that the homes are the same on every path.

use std::mem::offset_of;

use siphon_layout::class::{ClassHeader, DISPLAY_DEPTH, InterfaceEntry};
use siphon_layout::object::{ALIGNMENT, CLASS_OFFSET, CONTENDED, LENGTH_OFFSET, LOCKED, array_base};
use siphon_layout::thread::{RECURSIVE, ThreadHeader};
use siphon_optimizer::{BarrierId, LinkId, StateId, Storage, Subtyping, Symbol, Type, Value};

use super::Size::{Dword, Qword};
use super::calls::{SECOND_ARGUMENT, STACK_LIMIT};
use super::opcodes::*;
use super::*;
use crate::code::Stub;
use crate::lower::Lowering;

const TOP: Address = at(THREAD, offset_of!(ThreadHeader, allocation_top) as i32);
const END: Address = at(THREAD, offset_of!(ThreadHeader, allocation_end) as i32);
const LOCK_TOP: Address = at(THREAD, offset_of!(ThreadHeader, lock_top) as i32);
const DISPLAY: i32 = offset_of!(ClassHeader, display) as i32;

impl Lowering<'_> {
    /// Stores the low half of a value.
    fn store_dword(&mut self, to: Address, value: Value) {
        match (self.as_immediate(value), self.homes.register(value)) {
            (Some(immediate), _) => self.code.mov_immediate(Dword, to, immediate),
            (_, Some(register)) => self.code.op(MOV_TO, Dword, register, to),
            _ => {
                self.fetch(SCRATCH.into(), value);
                self.code.op(MOV_TO, Dword, SCRATCH, to);
            }
        }
    }

    /// Takes the memory from `object` up to the scratch register from the allocation buffer, which is already zeroed.
    fn bump(&mut self, value: Value, object: Register) {
        let (args, (slow, done)) = (self.graph.args(value), self.detour());
        self.code.alu(Alu::Cmp, Qword, SCRATCH, END);
        self.code.jump_if(Condition::ABOVE, slow);
        self.code.op(MOV_TO, Qword, SCRATCH, TOP);
        for (&arg, offset) in args.iter().zip([CLASS_OFFSET, LENGTH_OFFSET]) {
            self.store_dword(at(object, offset as i32), arg);
        }
        self.code.jump_then(done, slow);
        if let Some(&length) = args.get(1) {
            self.store_dword(SECOND_ARGUMENT, length);
        }
        self.fetch(SCRATCH.into(), args[0]);
        self.call_preserving(if args.len() == 1 { Stub::New } else { Stub::NewArray }, self.graph[value].state);
        self.code.mov(Qword, object, SCRATCH);
        self.code.bind(done);
        self.assign(value, object);
    }

    pub fn new_instance(&mut self, value: Value, bytes: u32) {
        let object = self.reserve(value);
        self.code.mov(Qword, object, TOP);
        self.code.op(LEA, Qword, SCRATCH, at(object, bytes as i32));
        self.bump(value, object);
    }

    pub fn new_array(&mut self, value: Value, element: Storage) {
        let (length, shift) = (self.graph.arg(value, 1), element.shift());
        let base = array_base(shift) as i32;
        if let Some(length @ 0..0x100_0000) = self.graph.as_number(length) {
            return self
                .new_instance(value, ((base + ((length as i32) << shift)) as u32).next_multiple_of(ALIGNMENT as u32));
        }
        // A negative length counts as 2^31 or more, which no buffer has room for.
        let (count, array) = (self.register(length), self.reserve(value));
        self.code.mov(Qword, array, TOP);
        self.code.op(LEA, Qword, SCRATCH, at(array, base + ALIGNMENT as i32 - 1).indexed(count, shift));
        self.code.alu_immediate(Alu::And, Qword, SCRATCH, -(ALIGNMENT as i32));
        self.bump(value, array);
    }

    pub fn poll(&mut self, state: StateId) {
        let (slow, done) = self.detour();
        self.code.alu(Alu::Cmp, Qword, RSP, STACK_LIMIT);
        self.code.jump_if(Condition::BELOW, slow);
        self.code.jump_then(done, slow);
        self.call_preserving(Stub::Poll, state);
        self.code.bind(done);
    }

    pub fn barrier(&mut self, link: LinkId, barrier: BarrierId, state: StateId) {
        let (slow, done) = self.detour();
        self.code.alu_immediate(Alu::Cmp, Size::Byte, Address::of(Base::Symbol(Symbol::Link(link))), 0);
        self.code.jump_if(Condition::EQUAL, slow);
        self.code.jump_then(done, slow);
        self.code.mov_immediate(Dword, SCRATCH, Immediate::Symbol(Symbol::Barrier(barrier)));
        self.call_preserving(Stub::Barrier, state);
        self.code.bind(done);
    }

    /// Reads the newest entry of the lock stack.
    fn last_lock(&mut self, to: Register) {
        self.code.mov(Qword, to, LOCK_TOP);
        self.code.mov(Qword, to, at(to, -8));
    }

    pub(super) fn test_last_lock(&mut self, object: Value) -> Condition {
        let object = self.register_or_memory(object);
        self.last_lock(SCRATCH);
        self.code.alu_immediate(Alu::And, Qword, SCRATCH, !RECURSIVE as i32);
        self.code.alu(Alu::Cmp, Qword, SCRATCH, object);
        Condition::EQUAL
    }

    pub fn lock(&mut self, object: Value, state: StateId) {
        let (object, spare) = (self.register(object), self.temporary(Type::Long));
        let ((held, push), (slow, done)) = (self.detour(), self.detour());
        self.code.mov(Dword, RAX, at(object, 0));
        self.code.test_mask(Dword, RAX, LOCKED as i32);
        self.code.jump_if(!Condition::EQUAL, held);
        self.code.op(LEA, Dword, spare, at(RAX, LOCKED as i32));
        self.code.locked().op(CMPXCHG, Dword, spare, at(object, 0));
        self.code.jump_if(!Condition::EQUAL, slow);
        self.code.mov(Qword, SCRATCH, object);

        self.code.jump_then(push, held);
        self.last_lock(spare);
        self.code.alu_immediate(Alu::Or, Qword, spare, RECURSIVE as i32);
        self.code.op(LEA, Qword, SCRATCH, at(object, RECURSIVE as i32));
        self.code.alu(Alu::Cmp, Qword, SCRATCH, spare);
        self.code.jump_if(!Condition::EQUAL, slow);

        self.code.bind(push);
        self.code.mov(Qword, spare, LOCK_TOP);
        self.code.op(MOV_TO, Qword, SCRATCH, at(spare, 0));
        self.code.alu_immediate(Alu::Add, Qword, spare, 8);
        self.code.op(MOV_TO, Qword, spare, LOCK_TOP);

        self.code.jump_then(done, slow);
        self.code.mov(Qword, SCRATCH, object);
        self.call_preserving(Stub::Lock, state);
        self.code.bind(done);
    }

    pub fn unlock(&mut self) {
        let (object, unlocked) = (self.temporary(Type::Long), self.temporary(Type::Long));
        let ((slow, pop), (_, done)) = (self.detour(), self.detour());
        self.last_lock(object);
        self.code.test_mask(Dword, object, RECURSIVE as i32);
        self.code.jump_if(!Condition::EQUAL, pop);
        self.code.mov(Dword, RAX, at(object, 0));
        self.code.alu_immediate(Alu::And, Dword, RAX, !CONTENDED as i32);
        self.code.op(LEA, Dword, unlocked, at(RAX, -(LOCKED as i32)));
        self.code.locked().op(CMPXCHG, Dword, unlocked, at(object, 0));
        self.code.jump_if(!Condition::EQUAL, slow);
        self.code.bind(pop);
        self.code.alu_immediate(Alu::Sub, Qword, LOCK_TOP, 8);
        self.code.jump_then(done, slow);
        self.code.call_stub(Stub::Unlock);
        self.code.bind(done);
    }

    /// Tests whether a class, or that of an object which may be null, is a subtype of `of`.
    pub(super) fn test_subclass(&mut self, how: Subtyping, subject: Value, of: Value, is_object: bool) -> Condition {
        let subject = self.register(subject);
        let of = self.as_immediate(of).ok_or_else(|| self.register(of));
        let spare = (how == Subtyping::Interface).then(|| self.temporary(Type::Long));
        let class = match how {
            _ if !is_object => subject,
            Subtyping::Exact | Subtyping::Display(_) => SCRATCH,
            _ => self.temporary(Type::Long),
        };
        let (slow, done) = self.detour();
        if is_object {
            self.code.test_zero(Qword, subject);
            self.code.jump_if(Condition::EQUAL, done);
            self.code.mov(Dword, class, at(subject, CLASS_OFFSET as i32));
        }
        let field = |offset: usize| at(class, offset as i32);
        let found: Operand = match (how, spare, of) {
            (Subtyping::Display(depth), ..) => at(class, DISPLAY + 4 * i32::from(depth)).into(),
            (Subtyping::Interface, Some(spare), _) => {
                match of {
                    Ok(of) => self.code.mov_immediate(Dword, SCRATCH, of),
                    Err(of) => self.code.mov(Dword, SCRATCH, of),
                }
                self.code.op(IMUL, Dword, SCRATCH, field(offset_of!(ClassHeader, interface_multiplier)));
                self.code.mov(Dword, spare, field(offset_of!(ClassHeader, interface_shift)));
                self.code.shift_by(SHR, Dword, [SCRATCH, SCRATCH, spare]);
                self.code.mov(Dword, spare, field(offset_of!(ClassHeader, interface_table)));
                let entry = at(spare, offset_of!(InterfaceEntry, interface) as i32);
                const { assert!(size_of::<InterfaceEntry>() == 8) };
                entry.indexed(SCRATCH, 3).into()
            }
            (Subtyping::General, _, Err(of)) => {
                self.code.widen(Storage::U8, SCRATCH, at(of, offset_of!(ClassHeader, depth) as i32));
                self.code.alu_immediate(Alu::Cmp, Dword, SCRATCH, DISPLAY_DEPTH as i32);
                self.code.jump_if(Condition::EQUAL, slow);
                at(class, DISPLAY).indexed(SCRATCH, 2).into()
            }
            _ => class.into(),
        };
        match of {
            Ok(of) => self.code.alu_immediate(Alu::Cmp, Dword, found, of),
            Err(of) => self.code.alu(Alu::Cmp, Dword, of, found),
        }
        if how == Subtyping::General {
            match of {
                Ok(of) => {
                    self.code.jump_if(!Condition::EQUAL, slow);
                    self.code.jump_then(done, slow);
                    self.code.mov_immediate(Qword, SECOND_ARGUMENT, of);
                }
                Err(of) => {
                    self.code.jump_then(done, slow);
                    self.code.alu(Alu::Cmp, Dword, class, of);
                    self.code.jump_if(Condition::EQUAL, done);
                    self.code.op(MOV_TO, Qword, of, SECOND_ARGUMENT);
                }
            }
            self.code.mov(Dword, SCRATCH, class);
            self.code.call_stub(Stub::IsSubclass);
            self.code.alu_immediate(Alu::Cmp, Dword, SCRATCH, 1);
        }
        if is_object || how == Subtyping::General {
            self.code.bind(done);
        }
        Condition::EQUAL
    }
}
