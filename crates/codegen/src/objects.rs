//! The fast paths of allocation, locking, polling and subtype tests.

use std::mem::offset_of;

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use siphon_layout::class::{ClassHeader, DISPLAY_DEPTH, InterfaceEntry};
use siphon_layout::object::{ALIGNMENT, CLASS_OFFSET, CONTENDED, LENGTH_OFFSET, LOCKED, array_base, array_bytes};
use siphon_layout::thread::{RECURSIVE, ThreadHeader};
use siphon_optimizer::{BarrierId, LinkId, Op, StateId, Storage, Subtyping, Symbol, Type, Value};

use crate::code::Stub;
use crate::lower::{FLAGS, Lowering};

const TOP: i32 = offset_of!(ThreadHeader, allocation_top) as i32;
const END: i32 = offset_of!(ThreadHeader, allocation_end) as i32;
const LOCK_TOP: i32 = offset_of!(ThreadHeader, lock_top) as i32;
const DISPLAY: i32 = offset_of!(ClassHeader, display) as i32;

impl Lowering<'_> {
    pub fn class_of(&mut self, object: ir::Value) -> ir::Value {
        self.ins().uload32(FLAGS, object, CLASS_OFFSET as i32)
    }

    /// Takes `bytes` from the allocation buffer, which is already zeroed, or goes to `slow`.
    fn bump(&mut self, class: Value, bytes: ir::Value, slow: ir::Block) -> ir::Value {
        let thread = self.thread();
        let object = self.ins().load(types::I64, FLAGS, thread, TOP);
        let top = self.ins().iadd(object, bytes);
        let end = self.ins().load(types::I64, FLAGS, thread, END);
        let is_full = self.ins().icmp(IntCC::UnsignedGreaterThan, top, end);
        self.leave_if(is_full, slow);
        self.ins().store(FLAGS, top, thread, TOP);
        let class = self.get(class);
        self.ins().istore32(FLAGS, class, object, CLASS_OFFSET as i32);
        object
    }

    /// A value for the slow path of the current instruction. A constant is made there, to spare a register.
    fn for_slow_path(&mut self, value: Value, slow: ir::Block) -> ir::Value {
        let here = self.current_block();
        if self.graph[value].op.is_constant() {
            self.cursor.goto_bottom(slow);
        }
        let register = self.get(value);
        self.cursor.goto_bottom(here);
        register
    }

    pub fn new_instance(&mut self, bytes: u32, class: Value, state: StateId) -> ir::Value {
        let slow = self.new_block(true);
        let args = [self.for_slow_path(class, slow)];
        let bytes = self.integer(types::I64, bytes.into());
        let object = self.bump(class, bytes, slow);
        self.rejoin(Some(object), slow, (Stub::New, &args), state).unwrap_or(object)
    }

    pub fn new_array(&mut self, element: Storage, class: Value, length: Value, state: StateId) -> ir::Value {
        let (slow, shift) = (self.new_block(true), element.shift());
        let args = [class, length].map(|value| self.for_slow_path(value, slow));
        // A negative length counts as 2^31 or more, which no buffer has room for.
        let count = self.get(length);
        let bytes = match self.graph.as_number(length) {
            Some(length) => self.integer(types::I64, array_bytes(shift, length as u32) as i64),
            None => {
                let count = self.ins().uextend(types::I64, count);
                let elements = self.ins().ishl_imm_u(count, i64::from(shift));
                let padded = self.ins().iadd_imm_s(elements, (array_base(shift) + ALIGNMENT - 1) as i64);
                self.ins().band_imm_s(padded, -(ALIGNMENT as i64))
            }
        };
        let array = self.bump(class, bytes, slow);
        self.ins().store(FLAGS, count, array, LENGTH_OFFSET as i32);
        self.rejoin(Some(array), slow, (Stub::NewArray, &args), state).unwrap_or(array)
    }

    pub fn poll(&mut self, state: StateId) {
        let (slow, thread) = (self.new_block(true), self.thread());
        let stack_pointer = self.ins().get_stack_pointer(types::I64);
        let limit = self.ins().load(types::I64, FLAGS, thread, offset_of!(ThreadHeader, stack_limit) as i32);
        let is_due = self.ins().icmp(IntCC::UnsignedLessThan, stack_pointer, limit);
        self.leave_if(is_due, slow);
        self.rejoin(None, slow, (Stub::Poll, &[]), state);
    }

    pub fn barrier(&mut self, link: LinkId, barrier: BarrierId, state: StateId) {
        let (slow, here) = (self.new_block(true), self.current_block());
        self.cursor.goto_bottom(slow);
        let barrier = self.constant(Op::Symbol(Symbol::Barrier(barrier)), Type::Long);
        self.cursor.goto_bottom(here);
        let flag = self.constant(Op::Symbol(Symbol::Link(link)), Type::Long);
        let holds = self.ins().load(types::I8, FLAGS, flag, 0);
        let is_due = self.ins().icmp_imm_u(IntCC::Equal, holds, 0);
        self.leave_if(is_due, slow);
        self.rejoin(None, slow, (Stub::Barrier, &[barrier]), state);
    }

    /// The lock stack's top, and its newest entry.
    fn last_lock(&mut self) -> (ir::Value, ir::Value) {
        let thread = self.thread();
        let top = self.ins().load(types::I64, FLAGS, thread, LOCK_TOP);
        (top, self.ins().load(types::I64, FLAGS, top, -8))
    }

    fn set_lock_top(&mut self, top: ir::Value, change: i64) {
        let (thread, top) = (self.thread(), self.ins().iadd_imm_s(top, change));
        self.ins().store(FLAGS, top, thread, LOCK_TOP);
    }

    pub fn differs_from_last_lock(&mut self, object: Value) -> ir::Value {
        let (object, (_, entry)) = (self.get(object), self.last_lock());
        let locked = self.ins().band_imm_s(entry, !RECURSIVE as i64);
        self.ins().icmp(IntCC::NotEqual, locked, object)
    }

    /// Goes to `slow` unless the mark of `object` can be changed from `old` to `new`.
    fn swap_mark(&mut self, object: ir::Value, old: ir::Value, new: ir::Value, slow: ir::Block) {
        let seen = self.ins().atomic_cas(FLAGS, object, old, new);
        let failed = self.ins().icmp(IntCC::NotEqual, seen, old);
        self.leave_if(failed, slow);
    }

    pub fn lock(&mut self, value: Value, state: StateId) {
        let object = self.get(value);
        let (slow, held, push) = (self.new_block(true), self.new_block(false), self.new_block(false));
        let entry = self.cursor.func.dfg.append_block_param(push, types::I64);
        let mark = self.ins().load(types::I32, FLAGS, object, 0);
        let is_locked = self.ins().band_imm_u(mark, i64::from(LOCKED));
        self.leave_if(is_locked, held);
        let locked = self.ins().bor_imm_u(mark, i64::from(LOCKED));
        self.swap_mark(object, mark, locked, slow);
        self.jump(push, &[object]);

        self.cursor.goto_bottom(held);
        let (_, last) = self.last_lock();
        let [last, again] = [last, object].map(|entry| self.ins().bor_imm_u(entry, RECURSIVE as i64));
        let is_other = self.ins().icmp(IntCC::NotEqual, last, again);
        self.leave_if(is_other, slow);
        self.jump(push, &[again]);

        self.cursor.goto_bottom(push);
        let thread = self.thread();
        let top = self.ins().load(types::I64, FLAGS, thread, LOCK_TOP);
        self.ins().store(FLAGS, entry, top, 0);
        self.set_lock_top(top, 8);
        self.rejoin(None, slow, (Stub::Lock, &[object]), state);
    }

    pub fn unlock(&mut self) {
        let (slow, pop, done) = (self.new_block(true), self.new_block(false), self.new_block(false));
        let (top, object) = self.last_lock();
        let is_recursive = self.ins().band_imm_u(object, RECURSIVE as i64);
        self.leave_if(is_recursive, pop);
        let mark = self.ins().load(types::I32, FLAGS, object, 0);
        let uncontended = self.ins().band_imm_s(mark, !i64::from(CONTENDED));
        let unlocked = self.ins().band_imm_s(uncontended, !i64::from(LOCKED));
        self.swap_mark(object, uncontended, unlocked, slow);
        self.jump(pop, &[]);
        self.cursor.goto_bottom(pop);
        self.set_lock_top(top, -8);
        self.jump(done, &[]);
        self.cursor.goto_bottom(slow);
        self.call_preserving(Stub::Unlock, &[], ir::SourceLoc::default());
        self.jump(done, &[]);
        self.cursor.goto_bottom(done);
    }

    /// Ends the current block, going to the first target if `class` is a subtype of `of`.
    pub fn test_subclass(&mut self, how: Subtyping, class: ir::Value, of: ir::Value, to: [ir::Block; 2], likely: bool) {
        let [yes, no] = to;
        let found = match how {
            Subtyping::Exact => class,
            Subtyping::Display(depth) => self.ins().uload32(FLAGS, class, DISPLAY + 4 * i32::from(depth)),
            Subtyping::Interface => {
                let mut field = |offset: usize| self.ins().load(types::I32, FLAGS, class, offset as i32);
                let multiplier = field(offset_of!(ClassHeader, interface_multiplier));
                let shift = field(offset_of!(ClassHeader, interface_shift));
                let key = self.ins().ireduce(types::I32, of);
                let hash = self.ins().imul(key, multiplier);
                let index = self.ins().ushr(hash, shift);
                let index = self.ins().uextend(types::I64, index);
                let offset = self.ins().ishl_imm_u(index, i64::from(size_of::<InterfaceEntry>().ilog2()));
                let table = self.ins().uload32(FLAGS, class, offset_of!(ClassHeader, interface_table) as i32);
                let entry = self.ins().iadd(table, offset);
                self.ins().uload32(FLAGS, entry, offset_of!(InterfaceEntry, interface) as i32)
            }
            Subtyping::General => {
                let is_same = self.ins().icmp(IntCC::Equal, class, of);
                self.leave_if(is_same, yes);
                let (here, slow) = (self.current_block(), self.new_block(true));
                self.cursor.goto_bottom(slow);
                self.call_preserving(Stub::IsSubclass, &[class, of], ir::SourceLoc::default());
                let answer = self.stub_result();
                self.branch(answer, yes, no);
                self.cursor.goto_bottom(here);
                let depth = self.ins().uload8(types::I64, FLAGS, of, offset_of!(ClassHeader, depth) as i32);
                let is_deep = self.ins().icmp_imm_u(IntCC::Equal, depth, DISPLAY_DEPTH as i64);
                self.leave_if(is_deep, slow);
                let offset = self.ins().ishl_imm_u(depth, 2);
                let entry = self.ins().iadd(class, offset);
                self.ins().uload32(FLAGS, entry, DISPLAY)
            }
        };
        let (code, unlikely, likely) = if likely { (IntCC::NotEqual, no, yes) } else { (IntCC::Equal, yes, no) };
        let condition = self.ins().icmp(code, found, of);
        self.branch(condition, unlikely, likely);
    }
}
