//! Tracks whether each live value is in a register, in its frame slot or in both, and describes frames from that.
//!
//! "In a register" means that a Cranelift value stands for it. A value is stored at the first safepoint that it
//! outlives and loaded at its first use after that, so a run of calls costs one store and no loads.

use cranelift_codegen::ir::{self, InstBuilder};
use siphon_optimizer::{Op, StateId, Type, Value};
use smallvec::SmallVec;

use crate::code::{FrameEntry, Location, ObjectEntry, Resume, Safepoint, Span};
use crate::lower::{FLAGS, Lowering, machine_type};

#[derive(Clone, Copy, Debug)]
pub struct Home {
    pub value: Value,
    pub register: Option<ir::Value>,
    pub in_slot: bool,
}

/// The homes of the live values, and perhaps of some dead ones, in order of value.
#[derive(Clone, Default)]
pub struct Homes(pub Vec<Home>);

impl Homes {
    fn position(&self, value: Value) -> usize {
        self.0.binary_search_by_key(&value, |home| home.value).expect("a live value has a home")
    }

    pub fn get(&self, value: Value) -> Home {
        self.0[self.position(value)]
    }

    pub fn define(&mut self, value: Value, register: ir::Value) {
        let at = self.0.partition_point(|home| home.value < value);
        self.0.insert(at, Home { value, register: Some(register), in_slot: false });
    }
}

/// Gives each value one slot for its whole life, sharing slots between values whose lives do not overlap.
pub struct Slots {
    of_value: Vec<u16>,
    busy_until: Vec<u32>,
}

impl Slots {
    const NONE: u16 = u16::MAX;

    pub fn new(values: usize) -> Slots {
        Slots { of_value: vec![Self::NONE; values], busy_until: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.busy_until.len()
    }
}

fn intern<T: PartialEq>(table: &mut Vec<T>, item: T) -> u16 {
    let index = table.iter().position(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    });
    index as u16
}

impl Lowering<'_> {
    fn slot(&mut self, value: Value) -> u16 {
        let Slots { of_value, busy_until } = &mut self.slots;
        if of_value[value.index()] == Slots::NONE {
            let (first, last) = self.liveness.extent(value);
            let slot = busy_until.iter().position(|&busy| busy < first).unwrap_or_else(|| {
                busy_until.push(0);
                busy_until.len() - 1
            });
            busy_until[slot] = last;
            of_value[value.index()] = slot as u16;
        }
        of_value[value.index()]
    }

    /// Made afresh for each access, so that no frame holds an address in the stack: a continuation moves frames.
    fn slot_address(&mut self, value: Value) -> ir::Value {
        let (area, offset) = (self.slot_area, 8 * i32::from(self.slot(value)));
        self.ins().stack_addr(ir::types::I64, area, offset)
    }

    /// Puts `value` in a register.
    pub fn get(&mut self, value: Value) -> ir::Value {
        let inst = self.graph[value];
        if inst.op.is_constant() {
            return self.constant(inst.op, inst.ty);
        }
        let at = self.homes.position(value);
        self.homes.0[at].register.unwrap_or_else(|| {
            let address = self.slot_address(value);
            let register = self.ins().load(machine_type(inst.ty), FLAGS, address, 0);
            self.homes.0[at].register = Some(register);
            register
        })
    }

    /// Puts `value` in its slot.
    pub fn save(&mut self, value: Value) {
        if !self.graph[value].op.is_constant() {
            self.save_at(self.homes.position(value));
        }
    }

    fn save_at(&mut self, at: usize) {
        if let Home { value, register: Some(register), in_slot: false } = self.homes.0[at] {
            let address = self.slot_address(value);
            self.ins().store(FLAGS, register, address, 0);
            self.homes.0[at].in_slot = true;
        }
    }

    /// Forgets the values that nothing after the current instruction uses, other than those in `state`.
    pub fn forget_dead(&mut self, state: StateId) {
        let (block, index) = self.position;
        let mut kept = SmallVec::<[Value; 32]>::new();
        self.graph.visit_state(state, |value| kept.push(value));
        self.homes.0.retain(|&Home { value, .. }| {
            let (user, last) = self.last_use[value.index()];
            (user == block && last as usize > index) || self.liveness.is_live_out(block, value) || kept.contains(&value)
        });
    }

    /// Saves what the collector and deoptimisation need, and describes the frame for the next call instruction.
    /// Unless `everything` is set, primitives outside `state` stay in their registers.
    pub fn prepare_safepoint(&mut self, state: StateId, resume: Resume, everything: bool) -> ir::SourceLoc {
        let graph = self.graph;
        graph.visit_state(state, |value| self.save(value));
        let mut references = SmallVec::<[u16; 32]>::new();
        for at in 0..self.homes.0.len() {
            let value = self.homes.0[at].value;
            if graph[value].ty == Type::Ref {
                self.save_at(at);
                references.push(self.slot(value));
            } else if everything {
                self.save_at(at);
            }
        }
        self.describe(state, resume, &references)
    }

    /// Like [`Self::prepare_safepoint`], for a call that never returns.
    pub fn prepare_exit(&mut self, state: StateId, resume: Resume) -> ir::SourceLoc {
        let graph = self.graph;
        let mut references = SmallVec::<[u16; 32]>::new();
        graph.visit_state(state, |value| {
            self.save(value);
            if graph[value].ty == Type::Ref && !graph[value].op.is_constant() {
                references.push(self.slot(value));
            }
        });
        references.sort_unstable();
        references.dedup();
        self.describe(state, resume, &references)
    }

    fn describe(&mut self, state: StateId, resume: Resume, references: &[u16]) -> ir::SourceLoc {
        let graph = self.graph;
        let mut virtuals = SmallVec::<[Value; 4]>::new();
        let mut described = SmallVec::<[&[Value]; 4]>::new();
        let mut rest = &graph[graph[state].objects];
        while let [object, tail @ ..] = rest {
            let fields;
            (fields, rest) = tail.split_at(graph.virtuals[object].fields.len());
            virtuals.push(*object);
            described.push(fields);
        }
        let start = self.tables.objects.len() as u32;
        for (object, values) in virtuals.iter().zip(described) {
            let shape = &graph.virtuals[object];
            let locate = |(&(offset, storage), &value)| (offset, storage, self.locate(value, &virtuals));
            let fields = shape.fields.iter().zip(values).map(locate).collect();
            self.tables.objects.push(ObjectEntry { class: shape.class, length: shape.length, fields });
        }
        let objects = Span { start, len: virtuals.len() as u32 };
        let frame = self.describe_frame(state, &virtuals);
        let references = Span::append(&mut self.tables.references, references.iter().copied());
        self.tables.safepoints.push(Safepoint { offset: 0, landing_pad: 0, resume, frame, references, objects });
        ir::SourceLoc::new(self.tables.safepoints.len() as u32)
    }

    /// A value keeps its slot for life, so safepoints can share the entries of frames without virtual objects.
    fn describe_frame(&mut self, id: StateId, virtuals: &[Value]) -> u32 {
        if let Some(known) = self.frame_entries[id.index()].filter(|_| virtuals.is_empty()) {
            return known;
        }
        let (graph, state) = (self.graph, self.graph[id]);
        let caller = state.caller.is_some().then(|| self.describe_frame(state.caller, virtuals));
        let locations: SmallVec<[_; 32]> = graph[state.slots].iter().map(|&slot| self.locate(slot, virtuals)).collect();
        let slots = Span::append(&mut self.tables.locations, locations);
        let entry = FrameEntry { caller, method: state.method, bci: state.bci as u16, locals: state.locals, slots };
        self.tables.frames.push(entry);
        let index = self.tables.frames.len() as u32 - 1;
        if virtuals.is_empty() {
            self.frame_entries[id.index()] = Some(index);
        }
        index
    }

    fn locate(&mut self, value: Value, virtuals: &[Value]) -> Location {
        let Some(inst) = self.graph.insts.get(value.index()) else { return Location::Dead };
        match inst.op {
            Op::Const(bits) => Location::Bits(inst.ty, intern(&mut self.tables.constants, bits)),
            Op::Object(object) => Location::Root(intern(&mut self.tables.roots, object)),
            Op::Nop => {
                let index = virtuals.iter().position(|&object| object == value);
                Location::Virtual(index.expect("a state describes the removed objects that it mentions") as u16)
            }
            _ => Location::Slot(inst.ty, self.slot(value)),
        }
    }
}
