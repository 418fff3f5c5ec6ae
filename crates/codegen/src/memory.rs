//! Loads, stores, atomic updates and the card barrier.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, types};
use siphon_layout::object::REFERENCE_SHIFT;
use siphon_layout::space::{CARD_SHIFT, CARDS, DIRTY_CARD};
use siphon_optimizer::{Access, Atomic, Place, Storage, Type, VARIABLE_OFFSET_BIT, Value};

use crate::lower::{FLAGS, Lowering, machine_type};

impl Lowering<'_> {
    /// A register and a displacement.
    fn address(&mut self, access: Access, base: Value, index: Value) -> (ir::Value, i32) {
        let base = self.get(base);
        if !index.is_some() {
            return (base, access.offset);
        }
        let displacement = self.graph.as_number(index).and_then(|index| {
            i32::try_from(index.checked_mul(1 << access.shift)?.checked_add(access.offset.into())?).ok()
        });
        if let Some(displacement) = displacement {
            return (base, displacement);
        }
        let mut scaled = self.get(index);
        if self.graph[index].ty == Type::Int {
            scaled = self.ins().uextend(types::I64, scaled);
        }
        if access.shift != 0 {
            scaled = self.ins().ishl_imm_u(scaled, i64::from(access.shift));
        }
        if access.place != Place::RawOrVariable {
            return (self.ins().iadd(base, scaled), access.offset);
        }
        // A class variable's offset is its address and a tag. Adding it to minus the tag removes the tag.
        let tag = self.ins().ushr_imm_u(scaled, i64::from(VARIABLE_OFFSET_BIT));
        let (has_base, untag) = (self.ins().icmp_imm_u(IntCC::NotEqual, base, 0), -1 << VARIABLE_OFFSET_BIT);
        let untag = self.integer(types::I64, untag);
        let if_tagged = self.ins().select(has_base, untag, base);
        let base = self.ins().select(tag, if_tagged, base);
        (self.ins().iadd(base, scaled), access.offset)
    }

    fn decompress(&mut self, compressed: ir::Value) -> ir::Value {
        self.ins().ishl_imm_u(compressed, i64::from(REFERENCE_SHIFT))
    }

    pub fn load(&mut self, access: Access, base: Value, index: Value) -> ir::Value {
        let (address, offset) = self.address(access, base, index);
        match access.storage {
            Storage::I8 => self.ins().sload8(types::I32, FLAGS, address, offset),
            Storage::U8 => self.ins().uload8(types::I32, FLAGS, address, offset),
            Storage::I16 => self.ins().sload16(types::I32, FLAGS, address, offset),
            Storage::U16 => self.ins().uload16(types::I32, FLAGS, address, offset),
            Storage::Address => self.ins().uload32(FLAGS, address, offset),
            Storage::Ref => {
                let compressed = self.ins().uload32(FLAGS, address, offset);
                self.decompress(compressed)
            }
            storage => self.ins().load(machine_type(storage.ty()), FLAGS, address, offset),
        }
    }

    /// The value as `storage` holds it.
    fn stored(&mut self, storage: Storage, value: Value) -> ir::Value {
        if storage == Storage::Ref && self.graph.as_number(value).is_some() {
            return self.integer(types::I32, 0);
        }
        let register = self.get(value);
        match storage {
            Storage::I8 | Storage::U8 => self.ins().ireduce(types::I8, register),
            Storage::I16 | Storage::U16 => self.ins().ireduce(types::I16, register),
            Storage::Address => self.ins().ireduce(types::I32, register),
            Storage::Ref => {
                let compressed = self.ins().ushr_imm_u(register, i64::from(REFERENCE_SHIFT));
                self.ins().ireduce(types::I32, compressed)
            }
            _ => register,
        }
    }

    fn displace(&mut self, (address, offset): (ir::Value, i32)) -> ir::Value {
        if offset == 0 { address } else { self.ins().iadd_imm_s(address, i64::from(offset)) }
    }

    fn mark_card(&mut self, slot: ir::Value) {
        let card = self.ins().ushr_imm_u(slot, i64::from(CARD_SHIFT));
        let dirty = self.integer(types::I8, DIRTY_CARD.into());
        self.ins().store(FLAGS, dirty, card, CARDS.start as i32);
    }

    pub fn store(&mut self, access: Access, barrier: bool, args: &[Value]) {
        let value = self.stored(access.storage, args[2]);
        let (address, offset) = self.address(access, args[0], args[1]);
        self.ins().store(FLAGS, value, address, offset);
        if barrier {
            let slot = self.displace((address, offset));
            self.mark_card(slot);
        }
    }

    pub fn atomic(&mut self, op: Atomic, access: Access, args: &[Value]) -> ir::Value {
        let address = self.address(access, args[0], args[1]);
        let (slot, value) = (self.displace(address), self.stored(access.storage, args[2]));
        let ty = self.type_of(value);
        let old = match op {
            Atomic::CompareAndExchange => {
                let expected = self.stored(access.storage, args[3]);
                self.ins().atomic_cas(FLAGS, slot, expected, value)
            }
            Atomic::Exchange => self.ins().atomic_rmw(ty, FLAGS, AtomicRmwOp::Xchg, slot, value),
            Atomic::Add => self.ins().atomic_rmw(ty, FLAGS, AtomicRmwOp::Add, slot, value),
        };
        match access.storage {
            Storage::I8 | Storage::I16 => self.ins().sextend(types::I32, old),
            Storage::U8 | Storage::U16 => self.ins().uextend(types::I32, old),
            Storage::Ref => {
                self.mark_card(slot);
                let compressed = self.ins().uextend(types::I64, old);
                self.decompress(compressed)
            }
            _ => old,
        }
    }

    /// Without its middle end Cranelift keeps accesses in order, and so does x86 but for a store before a load.
    pub fn fence(&mut self, full: bool) {
        if full {
            // A locked update of a word that the thread owns is several times cheaper than `mfence`.
            let (thread, zero) = (self.thread(), self.integer(types::I32, 0));
            self.ins().atomic_rmw(types::I32, FLAGS, AtomicRmwOp::Add, thread, zero);
        }
    }
}
