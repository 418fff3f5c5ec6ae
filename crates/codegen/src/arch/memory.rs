//! Constants, addresses, loads, stores, atomic updates and the card barrier.

use siphon_layout::space::{CARD_SHIFT, CARDS, DIRTY_CARD};
use siphon_optimizer::{Access, Atomic, Op, Place, Storage, Symbol, Type, VARIABLE_OFFSET_BIT, Value};

use super::opcodes::*;
use super::*;
use crate::folding::{self, ADD};
use crate::lower::Lowering;

impl Assembler {
    /// Widens a value from how it lies in memory to how it lies in a register.
    pub(super) fn widen(&mut self, storage: Storage, to: Register, from: impl Into<Operand>) {
        match storage {
            Storage::I8 => self.op(MOVSX8, Size::Dword, to, from),
            Storage::U8 => self.op(MOVZX8, Size::Dword, to, from),
            Storage::I16 => self.op(MOVSX16, Size::Dword, to, from),
            Storage::U16 => self.op(MOVZX16, Size::Dword, to, from),
            Storage::Address => self.op(MOV, Size::Dword, to, from),
            Storage::Ref => {
                self.op(MOV, Size::Dword, to, from);
                self.decompress(to);
            }
            _ => self.transfer(storage.ty(), to, from),
        }
    }
}

impl Lowering<'_> {
    /// A cache line of cards covers 32 KB, so threads that marked them blindly would contend for unrelated objects.
    fn mark_card(&mut self, slot: Address) {
        let (card, dirty) = (at(SCRATCH, CARDS.start as i32), i32::from(DIRTY_CARD));
        self.code.op(LEA, Size::Qword, SCRATCH, slot);
        self.code.shift(SHR, Size::Qword, SCRATCH, CARD_SHIFT as u8);
        if !self.synchronizes {
            return self.code.mov_immediate(Size::Byte, card, dirty);
        }
        let (clean, done) = self.detour();
        self.code.alu_immediate(Alu::Cmp, Size::Byte, card, dirty);
        self.code.jump_if(!Condition::EQUAL, clean);
        self.code.jump_then(done, clean);
        self.code.mov_immediate(Size::Byte, card, dirty);
        self.code.bind(done);
    }

    /// A constant that an instruction can hold.
    pub(super) fn as_immediate(&self, value: Value) -> Option<Immediate> {
        match self.graph[value].op {
            Op::Const(bits) => i32::try_from(bits).ok().map(Immediate::Number),
            Op::Symbol(symbol) => Some(Immediate::Symbol(symbol)),
            _ => None,
        }
    }

    pub fn load_constant(&mut self, to: Operand, value: Value) {
        let (ty, vector) = (self.graph[value].ty, to.register().filter(|register| register.is_vector()));
        match (self.graph[value].op, vector) {
            (Op::Const(0), Some(to)) => self.code.float(XORPS, to, to, to),
            (Op::Const(bits), Some(_)) => {
                let entry = Address::of(Base::Constant(self.code.constant(bits)));
                self.code.transfer(ty, to, entry);
            }
            (Op::Const(bits), _) => self.code.mov_number(Size::of(ty), to, bits),
            (Op::Symbol(symbol), _) => self.code.mov_immediate(Size::Qword, to, Immediate::Symbol(symbol)),
            (Op::Object(object), _) => {
                let register = to.register().unwrap_or(SCRATCH);
                self.code.widen(Storage::Ref, register, Address::of(Base::Symbol(Symbol::Root(object))));
                self.code.transfer(ty, to, register);
            }
            _ => self.code.transfer(ty, to, THREAD),
        }
    }

    /// The storage and address of a folded load.
    pub(super) fn folded_load(&mut self, value: Value) -> Option<(Storage, Address)> {
        let (Op::Load(access), true) = (self.graph[value].op, self.is_folded(value)) else { return None };
        Some((access.storage, self.address(access, self.graph.args(value))))
    }

    /// Where an operand without a home already lies in memory, just as a register would hold it.
    pub fn in_memory(&mut self, value: Value) -> Option<Address> {
        use Storage::*;
        match self.graph[value].op {
            Op::Const(bits) if self.homes.register(value).is_none() => {
                Some(super::Address::of(Base::Constant(self.code.constant(bits))))
            }
            Op::Load(Access { storage: I32 | I64 | F32 | F64 | WideRef, .. }) => {
                self.folded_load(value).map(|load| load.1)
            }
            _ => None,
        }
    }

    /// Makes a folded load after all, for a user that needs it in a register.
    pub fn unfold(&mut self, value: Value) -> Register {
        let (storage, address) =
            self.folded_load(value).expect("the users of other folded instructions take them apart");
        let register = self.temporary(self.graph[value].ty);
        self.code.widen(storage, register, address);
        register
    }

    /// The operands of `value`, if it is a folded `op` with a number.
    pub(super) fn folded_with_number(&self, op: Op, value: Value) -> Option<(Value, i64)> {
        (self.graph[value].op == op && self.is_folded(value)).then_some(())?;
        Some((self.graph.arg(value, 0), self.graph.as_number(self.graph.arg(value, 1))?))
    }

    pub(super) fn address(&mut self, access: Access, args: &[Value]) -> Address {
        let (mut index, mut shift) = (args[1], access.shift);
        let base = match self.graph[args[0]].op {
            Op::Symbol(symbol) => Base::Symbol(symbol),
            Op::Const(0) if access.place != Place::RawOrVariable => Base::Zero,
            _ => Base::Register(self.register(args[0])),
        };
        let mut address = Address { base, index: None, displacement: access.offset };
        if !index.is_some() {
            return address;
        }
        let displaced =
            |by: i64| i32::try_from(by.checked_mul(1 << access.shift)?.checked_add(access.offset.into())?).ok();
        if let Some(displacement) = self.graph.as_number(index).and_then(displaced) {
            return Address { displacement, ..address };
        }
        if let Some((rest, number)) = self.folded_with_number(ADD, index) {
            (index, address.displacement) = (rest, displaced(number).expect("only small numbers are folded"));
        }
        if let Some((rest, distance)) = self.folded_with_number(folding::SHL, index) {
            (index, shift) = (rest, distance as u8);
        }
        let mut index = self.register(index);
        if shift > 3 {
            let scaled = self.temporary(Type::Long);
            self.code.op(IMUL_IMMEDIATE, Size::Qword, scaled, index);
            self.code.immediate(Size::Dword, (1 << shift).into());
            (index, shift) = (scaled, 0);
        }
        match (access.place, base) {
            // A class variable's offset is its address and a tag. Adding it to minus the tag removes the tag.
            (Place::RawOrVariable, Base::Register(base)) => {
                let chosen = self.temporary(Type::Long);
                self.code.mov_number(Size::Qword, chosen.into(), -1 << VARIABLE_OFFSET_BIT);
                self.code.mov(Size::Qword, SCRATCH, index);
                self.code.shift(SHR, Size::Qword, SCRATCH, VARIABLE_OFFSET_BIT as u8);
                self.code.conditional_move(Condition::EQUAL, Size::Qword, chosen, base);
                self.code.test_zero(Size::Qword, base);
                self.code.conditional_move(Condition::EQUAL, Size::Qword, chosen, base);
                at(chosen, address.displacement).indexed(index, shift)
            }
            (_, Base::Zero) if shift == 0 => at(index, address.displacement),
            _ => address.indexed(index, shift),
        }
    }

    pub fn load(&mut self, value: Value, access: Access) {
        let address = self.address(access, self.graph.args(value));
        let register = self.define(value);
        self.code.widen(access.storage, register, address);
    }

    pub(super) fn compress_to_scratch(&mut self, reference: Value) {
        if let Some((Storage::Ref, address)) = self.folded_load(reference) {
            return self.code.mov(Size::Dword, SCRATCH, address);
        }
        let register = self.register(reference);
        self.code.compress(SCRATCH, register);
    }

    pub fn store(&mut self, access: Access, barrier: bool, args: &[Value]) {
        let (address, size) = (self.address(access, args), Size::of_shift(access.storage.shift()));
        if let Some(immediate) = self.as_immediate(args[2]) {
            return self.code.mov_immediate(size, address, immediate);
        }
        let mut register = SCRATCH;
        match (access.storage, self.graph[args[2]].op) {
            (Storage::Ref, Op::Object(object)) => {
                self.code.mov(Size::Dword, SCRATCH, Address::of(Base::Symbol(Symbol::Root(object))))
            }
            (Storage::Ref, _) => self.compress_to_scratch(args[2]),
            _ => register = self.register(args[2]),
        }
        if register.is_vector() {
            self.code.transfer(self.graph[args[2]].ty, address, register);
        } else {
            self.code.op(MOV_TO, size, register, address);
        }
        if barrier {
            self.mark_card(address);
        }
    }

    pub fn atomic(&mut self, value: Value, op: Atomic, access: Access, args: &[Value]) {
        let (address, size) = (self.address(access, args), Size::of_shift(access.storage.shift()));
        let new = self.temporary(Type::Long);
        if access.storage == Storage::Ref && self.graph.as_number(args[2]).is_none() {
            self.mark_card(address);
        }
        let targets = if op == Atomic::CompareAndExchange { &[new, RAX][..] } else { &[RAX] };
        for (&register, &operand) in targets.iter().zip(&args[2..]) {
            self.fetch(register.into(), operand);
            if access.storage == Storage::Ref {
                self.code.compress(register, register);
            }
        }
        match op {
            Atomic::CompareAndExchange => self.code.locked().op(CMPXCHG, size, new, address),
            Atomic::Exchange => self.code.op(XCHG, size, RAX, address),
            Atomic::Add => self.code.locked().op(XADD, size, RAX, address),
        }
        let old = self.define(value);
        self.code.widen(access.storage, old, RAX);
    }

    pub fn pause(&mut self) {
        self.code.bytes.extend([0xf3, 0x90]);
    }

    /// Accesses are written in order, and x86 keeps them so but for a store before a load.
    pub fn fence(&mut self, full: bool) {
        if full {
            // A locked update of a word that the thread owns is several times cheaper than `mfence`.
            self.code.locked().alu_immediate(Alu::Add, Size::Dword, at(RSP, -64), 0);
        }
    }
}
