//! Describes a frame at a safepoint, for the collector, for stack walkers and for deoptimisation.

use siphon_optimizer::{Op, Reason, StateId, Type, Value};
use smallvec::SmallVec;

use crate::arch::Register;
use crate::buffer::Label;
use crate::code::{FrameEntry, Location, ObjectEntry, Resume, Safepoint, Span};
use crate::lower::Lowering;

/// A word of the stack that holds a value during a safepoint. An `int` or `float` fills only its lower half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Where a stub has saved the register of this number: that many words below the first in the stub's frame.
    Register(u8),
    /// That many words below the first in the method's own frame.
    Frame(u16),
}

impl Slot {
    /// The slot that tables name with `number`.
    #[inline]
    pub fn numbered(number: u16) -> Slot {
        number.checked_sub(Register::COUNT as u16).map_or(Slot::Register(number as u8), Slot::Frame)
    }

    fn number(self) -> u16 {
        match self {
            Slot::Register(register) => register.into(),
            Slot::Frame(index) => index + Register::COUNT as u16,
        }
    }

    /// The offset from the frame pointer of whichever frame holds the slot.
    #[inline]
    pub fn offset(self) -> isize {
        let index = match self {
            Slot::Register(register) => register.into(),
            Slot::Frame(index) => index,
        };
        -8 * (index as isize + 1)
    }
}

fn intern<T: PartialEq>(table: &mut Vec<T>, item: T) -> u16 {
    let index = table.iter().position(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    });
    index as u16
}

/// The run of `table` that holds `items`: its end if that will do, and otherwise a new one.
fn share<T: Copy + PartialEq>(table: &mut Vec<T>, items: &[T]) -> Span {
    if !table.ends_with(items) {
        table.extend_from_slice(items);
    }
    Span { start: (table.len() - items.len()) as u32, len: items.len() as u32 }
}

impl Lowering<'_> {
    /// Describes the frame as it is now, for a call that returns.
    pub fn safepoint(&mut self, state: StateId, resume: Resume) -> Safepoint {
        let (graph, mut references) = (self.graph, SmallVec::<[u16; 32]>::new());
        let in_registers = self.homes.occupants().filter(|&(_, value)| graph[value].ty == Type::Ref);
        references.extend(in_registers.map(|(register, _)| Slot::Register(register.0).number()));
        for at in 0..self.homes.saved.len() {
            let value = self.homes.saved[at];
            if graph[value].ty == Type::Ref {
                references.push(self.slot(value).number());
            }
        }
        self.describe(state, resume, &references)
    }

    /// Where to go to give the frame, as it is now, to the interpreter.
    pub fn exit(&mut self, state: StateId, reason: Reason) -> Label {
        if let Some((.., label)) = self.homes.exit.filter(|exit| (exit.0, exit.1) == (state, reason)) {
            return label;
        }
        // The references are those that the frames and objects mention.
        let safepoint = self.describe(state, Resume::Trap(reason), &[]);
        let is_same = |other: &Safepoint| {
            (other.frame, other.resume, other.objects.len) == (safepoint.frame, safepoint.resume, 0)
        };
        let label = match self.exits.last() {
            Some((label, last)) if is_same(last) => *label,
            _ => {
                let label = self.code.label(0.0);
                self.exits.push((label, safepoint));
                label
            }
        };
        self.homes.exit = Some((state, reason, label));
        label
    }

    fn describe(&mut self, state: StateId, resume: Resume, references: &[u16]) -> Safepoint {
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
        let references = share(&mut self.tables.references, references);
        Safepoint { offset: 0, landing_pad: 0, resume, frame, references, objects }
    }

    /// Shares the entry that the frame last had, if nothing in it has moved since.
    fn describe_frame(&mut self, id: StateId, virtuals: &[Value]) -> u32 {
        let (graph, state) = (self.graph, self.graph[id]);
        let caller = state.caller.is_some().then(|| self.describe_frame(state.caller, virtuals));
        let locations: SmallVec<[_; 32]> = graph[state.slots].iter().map(|&slot| self.locate(slot, virtuals)).collect();
        let last = self.frame_entries[id.index()].map(|index| (index, self.tables.frames[index as usize]));
        let slots = match last.filter(|(_, entry)| entry.slots.of(&self.tables.locations) == &locations[..]) {
            Some((index, entry)) if entry.caller == caller => return index,
            Some((_, entry)) => entry.slots,
            None => Span::append(&mut self.tables.locations, locations),
        };
        let entry = FrameEntry { caller, method: state.method, bci: state.bci as u16, locals: state.locals, slots };
        self.tables.frames.push(entry);
        *self.frame_entries[id.index()].insert(self.tables.frames.len() as u32 - 1)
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
            _ if self.homes.is_saved(value) => Location::Slot(inst.ty, self.slot(value).number()),
            _ => {
                let register = self.homes.register(value).expect("a live value has a home");
                Location::Slot(inst.ty, Slot::Register(register.0).number())
            }
        }
    }
}
