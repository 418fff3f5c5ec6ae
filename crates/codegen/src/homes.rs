//! Register allocation within a block: whether each live value is in a register, in its frame slot or in both.
//!
//! A value is stored when it first has to leave its register, and loaded when it is next used. When the registers run
//! out, the value whose next use is furthest gives way.
//!
//! An instruction first asks for its operands, which pins their registers, and then for its result.

use siphon_optimizer::{BlockId, Graph, Op, Reason, StateId, Type, Value};
use smallvec::SmallVec;

use crate::arch::{self, Address, Operand, Register, Registers};
use crate::buffer::Label;
use crate::frames::Slot;
use crate::liveness::{CALL, DEAD};
use crate::lower::Lowering;

#[derive(Clone)]
pub struct Homes {
    pub registers: [Value; Register::COUNT],
    /// The values whose slots are up to date, in order.
    pub saved: SmallVec<[Value; 16]>,
    /// The way out that the last guard made, good for as long as no value leaves its register.
    pub exit: Option<(StateId, Reason, Label)>,
}

impl Homes {
    pub fn new() -> Homes {
        Homes { registers: [Value::NONE; Register::COUNT], saved: SmallVec::new(), exit: None }
    }

    pub fn register(&self, value: Value) -> Option<Register> {
        let holders = self.holding(value);
        (holders != 0).then(|| Register(holders.trailing_zeros() as u8))
    }

    fn holding(&self, value: Value) -> Registers {
        self.registers.iter().enumerate().fold(0, |set, (index, &held)| set | u32::from(held == value) << index)
    }

    pub fn free(&self) -> Registers {
        self.holding(Value::NONE)
    }

    pub fn occupants(&self) -> impl Iterator<Item = (Register, Value)> + use<> {
        (0..).map(Register).zip(self.registers).filter(|(_, value)| value.is_some())
    }

    pub fn is_saved(&self, value: Value) -> bool {
        self.saved.binary_search(&value).is_ok()
    }

    pub fn forget(&mut self, value: Value) {
        if let Some(register) = self.register(value) {
            self.registers[register.index()] = Value::NONE;
        }
        if let Ok(at) = self.saved.binary_search(&value) {
            self.saved.remove(at);
        }
    }
}

/// The register that would spare each value a move.
pub struct Hints {
    registers: Vec<Option<Register>>,
    /// The phi that each value flows into.
    phis: Vec<Value>,
}

impl Hints {
    pub fn new(graph: &Graph, order: &[BlockId]) -> Hints {
        let mut hints = Hints { registers: vec![None; graph.insts.len()], phis: vec![Value::NONE; graph.insts.len()] };
        for &value in order.iter().flat_map(|&block| &graph[block].insts) {
            let args = graph.args(value);
            match graph[value].op {
                Op::Phi => {
                    for input in args.iter().filter(|&&input| !graph[input].op.is_constant()) {
                        let frequency = |phi: Value| graph[graph[phi].block].frequency;
                        let known = &mut hints.phis[input.index()];
                        if !known.is_some() || frequency(*known) < frequency(value) {
                            *known = value;
                        }
                    }
                }
                Op::Call | Op::Service(_) | Op::Leaf(_) => {
                    for (arg, register) in args.iter().zip(arch::ARGUMENTS).filter(|(arg, _)| arg.is_some()) {
                        hints.registers[arg.index()].get_or_insert(register);
                    }
                }
                _ => {}
            }
        }
        hints
    }

    pub fn of(&self, value: Value) -> Option<Register> {
        let flow = std::iter::successors(Some(value), |at| Some(self.phis[at.index()]).filter(|phi| phi.is_some()));
        flow.take(4).find_map(|value| self.registers[value.index()])
    }

    pub fn note(&mut self, value: Value, register: Register) {
        self.registers[value.index()] = Some(register);
        if let Some(shared) = self.registers.get_mut(self.phis[value.index()].index()) {
            shared.get_or_insert(register);
        }
    }
}

/// Gives each value one slot for its whole life, sharing slots between values whose lives do not overlap.
pub struct Slots {
    of_value: Vec<Option<u16>>,
    busy_until: Vec<u32>,
}

impl Slots {
    pub fn new(values: usize) -> Slots {
        Slots { of_value: vec![None; values], busy_until: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.busy_until.len()
    }
}

impl Lowering<'_> {
    pub fn slot(&mut self, value: Value) -> Slot {
        let Slots { of_value, busy_until } = &mut self.slots;
        Slot::Frame(*of_value[value.index()].get_or_insert_with(|| {
            let (first, last) = self.liveness.extent(value);
            if self.graph[value].ty == Type::Vector {
                busy_until.extend([u32::MAX; arch::VECTOR_BYTES as usize / 8]);
                return busy_until.len() as u16 - 1;
            }
            let slot = busy_until.iter().position(|&busy| busy < first).unwrap_or_else(|| {
                busy_until.push(0);
                busy_until.len() - 1
            });
            busy_until[slot] = last;
            slot as u16
        }))
    }

    pub fn slot_address(&mut self, value: Value) -> Address {
        arch::address_of(self.slot(value))
    }

    /// Where a value is now, unless it is a constant in no register.
    pub fn home(&mut self, value: Value) -> Option<Operand> {
        match self.homes.register(value) {
            Some(register) => Some(register.into()),
            None if self.graph[value].op.is_constant() => None,
            None => {
                assert!(self.homes.is_saved(value), "a live value has a home");
                Some(self.slot_address(value).into())
            }
        }
    }

    /// Puts `value` in its slot.
    pub fn save(&mut self, value: Value) {
        if let (Err(at), false) = (self.homes.saved.binary_search(&value), self.graph[value].op.is_constant()) {
            let (register, slot) = (self.homes.register(value), self.slot_address(value));
            self.code.transfer(self.graph[value].ty, slot, register.expect("a live value has a home"));
            self.homes.saved.insert(at, value);
        }
    }

    /// Empties a register, by moving its value to a free one among `refuges` or else to its slot.
    pub fn vacate(&mut self, register: Register, refuges: Registers) {
        let value = self.homes.registers[register.index()];
        if value.is_some() {
            let ty = self.graph[value].ty;
            match self.free_register(self.homes.free() & refuges & arch::registers_for(ty)) {
                Some(refuge) if self.is_used_soon(self.liveness.next_use(value)) || !self.homes.is_saved(value) => {
                    self.code.transfer(ty, refuge, register);
                    self.homes.registers[refuge.index()] = value;
                }
                _ => self.save(value),
            }
            (self.homes.registers[register.index()], self.homes.exit) = (Value::NONE, None);
        }
    }

    /// Whether a use comes before the next call.
    fn is_used_soon(&self, next_use: u32) -> bool {
        next_use < self.distance + CALL
    }

    /// The best of `free`. It leaves those that the loop's next iteration will want until last.
    pub fn free_register(&self, free: Registers) -> Option<Register> {
        arch::preferred(free & !self.reserved).or_else(|| arch::preferred(free))
    }

    fn allocate(&mut self, ty: Type, wanted: [Option<Register>; 2], avoid: Registers) -> Register {
        let allowed = arch::registers_for(ty) & !avoid;
        let free = allowed & self.homes.free();
        let found = wanted.into_iter().flatten().find(|register| free & register.bit() != 0);
        let register = found.or_else(|| self.free_register(free)).unwrap_or_else(|| {
            let benefit = |&(_, value): &(Register, Value)| {
                let is_cheap = self.graph[value].op.is_constant() || self.homes.is_saved(value);
                u64::from(self.liveness.next_use(value).saturating_sub(self.distance) + 1) << (2 * u8::from(is_cheap))
            };
            let candidates = self.homes.occupants().filter(|(register, _)| allowed & register.bit() != 0);
            let (victim, _) = candidates.max_by_key(benefit).expect("no instruction needs every register");
            self.vacate(victim, 0);
            victim
        });
        self.pinned |= register.bit();
        register
    }

    /// A register for the current instruction to use as it likes.
    pub fn temporary(&mut self, ty: Type) -> Register {
        self.allocate(ty, [None; 2], self.pinned)
    }

    /// Puts an operand in a register.
    pub fn register(&mut self, value: Value) -> Register {
        let ty = self.graph[value].ty;
        if self.graph[value].op == Op::Thread {
            return arch::THREAD;
        }
        if self.is_folded(value) {
            return self.unfold(value);
        }
        if let Some(register) = self.homes.register(value) {
            self.pinned |= register.bit();
            return register;
        }
        let register = self.allocate(ty, [self.hints.of(value), None], self.pinned);
        self.fetch(register.into(), value);
        self.homes.registers[register.index()] = value;
        register
    }

    /// Copies a value from its home, wherever that is.
    pub fn fetch(&mut self, to: Operand, value: Value) {
        match self.home(value) {
            Some(home) => self.code.transfer(self.graph[value].ty, to, home),
            None => self.load_constant(to, value),
        }
    }

    /// Puts an operand in a register, or leaves it in memory if it would not be wanted there again.
    pub fn register_or_memory(&mut self, value: Value) -> Operand {
        if let Some(address) = self.in_memory(value) {
            return address.into();
        }
        if self.homes.is_saved(value) && self.homes.register(value).is_none() {
            let has_room = self.homes.free() & !self.pinned & arch::registers_for(self.graph[value].ty) != 0;
            if !(has_room && self.is_used_soon(self.use_after_this(value))) {
                return self.slot_address(value).into();
            }
        }
        self.register(value).into()
    }

    /// The next use of an operand after the current instruction.
    fn use_after_this(&self, value: Value) -> u32 {
        let mut uses = self.liveness.uses.iter().rev().take_while(|next| next.time <= self.time);
        uses.find(|next| next.value == value).map_or(self.liveness.next_use(value), |next| next.next)
    }

    /// The register of an operand that nothing needs after the current instruction.
    pub fn dying_register(&self, value: Value) -> Option<Register> {
        self.homes.register(value).filter(|_| self.use_after_this(value) == DEAD)
    }

    /// Lets go of the values that nothing needs after `time`.
    pub fn pass(&mut self, time: u32) {
        while let Some(passed) = self.liveness.pass(time) {
            if passed.next == DEAD {
                self.homes.forget(passed.value);
            }
        }
    }

    /// A register for the result, which may be an operand's unless it is in `avoid`.
    pub fn define_in(&mut self, value: Value, wanted: [Option<Register>; 2], avoid: Registers) -> Register {
        self.pass(self.time);
        let register = self.allocate(self.graph[value].ty, wanted, avoid);
        self.assign(value, register);
        register
    }

    /// A register for a result that is written only after the operands have been read.
    pub fn define(&mut self, value: Value) -> Register {
        self.define_in(value, [self.hints.of(value), None], 0)
    }

    /// A register for a result that is written while the operands are still needed. It is not yet the value's home.
    pub fn reserve(&mut self, value: Value) -> Register {
        self.allocate(self.graph[value].ty, [self.hints.of(value), None], self.pinned)
    }

    pub fn assign(&mut self, value: Value, register: Register) {
        self.homes.registers[register.index()] = value;
        self.hints.note(value, register);
    }
}
