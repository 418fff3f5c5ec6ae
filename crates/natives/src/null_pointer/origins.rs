//! Which instruction pushed each slot of the operand stack.

use siphon_classfile::{BasicType, Bci, ConstantPool, Instruction, MethodDescriptor};
use siphon_method_area::Method;
use smallvec::SmallVec;

/// What is known just before an instruction.
#[derive(Clone, Default)]
struct Point {
    /// From the bottom. `None` where paths disagree, and for a caught exception.
    stack: SmallVec<[Option<Bci>; 8]>,
    /// A bit for each of the first locals that has been assigned on the way here.
    assigned: u64,
}

impl Point {
    fn merge(&mut self, other: &Point) {
        self.assigned |= other.assigned;
        for (origin, other) in self.stack.iter_mut().zip(&other.stack) {
            *origin = origin.filter(|origin| Some(*origin) == *other);
        }
    }

    /// Moves past the instruction at `bci`, which leaves `depth` slots on the stack.
    fn apply(&mut self, pool: &ConstantPool<'_>, bci: Bci, instruction: Instruction<'_>, depth: usize) {
        use Instruction::*;
        let top = self.stack.len();
        let mut duplicate = |count: usize, skipped: usize| {
            let copied = SmallVec::<[_; 2]>::from_slice(&self.stack[top - count..]);
            self.stack.insert_from_slice(top - count - skipped, &copied);
        };
        let is_void =
            |descriptor| MethodDescriptor::parse(descriptor).is_some_and(|d| d.return_type().basic == BasicType::Void);
        match instruction {
            Dup => duplicate(1, 0),
            DupX1 => duplicate(1, 1),
            DupX2 => duplicate(1, 2),
            Dup2 => duplicate(2, 0),
            Dup2X1 => duplicate(2, 1),
            Dup2X2 => duplicate(2, 2),
            Swap => self.stack.swap(top - 1, top - 2),
            Store(kind, local) => {
                let slots = (1u64 << kind.slots()) - 1;
                self.assigned |= slots.checked_shl(local.into()).unwrap_or(0);
            }
            Nop | Iinc(..) | CheckCast(_) | Pop | Pop2 | ArrayStore(_) | PutField(_) | PutStatic(_) => {}
            If(..) | IfIcmp(..) | IfAcmp(..) | IfNull(..) | Goto(_) | Ret(_) | Switch(_) => {}
            Return(_) | Athrow | MonitorEnter | MonitorExit => {}
            Invoke(_, index) if pool.member_ref(index).is_some_and(|method| is_void(method.descriptor)) => {}
            InvokeDynamic(index) if pool.dynamic(index).is_some_and(|site| is_void(site.descriptor)) => {}
            // Nobody asks where a `long` or `double` came from, so only a result's top slot has to be right.
            _ => {
                self.stack.resize(depth - 1, None);
                self.stack.push(Some(bci));
            }
        }
        self.stack.truncate(depth);
    }
}

/// The result of one forward pass, which ignores what loops carry back.
pub(super) struct Origins {
    by_bci: Vec<Option<Point>>,
}

impl Origins {
    /// `None` if the method has no code or malformed code.
    pub fn of(method: &Method) -> Option<Origins> {
        let (file, code, types) = (method.class().class_file(), method.code()?, method.slot_types()?);
        let flow = types.control_flow();
        let (mut by_bci, mut entries) = (vec![None; code.bytecode.len()], vec![None::<Point>; flow.blocks().len()]);
        for id in flow.ids() {
            let (mut state, mut point) = (types.entry_state(file, id), entries[id.index()].take().unwrap_or_default());
            point.stack.resize(state.stack().len(), None);
            for (bci, instruction, next) in flow[id].instructions(&code) {
                by_bci[bci as usize] = Some(point.clone());
                state.apply(&file.pool, bci, instruction, next).ok()?;
                point.apply(&file.pool, bci, instruction, state.stack().len());
            }
            for successor in &flow[id].successors {
                entries[successor.index()].get_or_insert_with(|| point.clone()).merge(&point);
            }
        }
        Some(Origins { by_bci })
    }

    /// The instruction that pushed the slot that has `above` others on it when the instruction at `bci` starts.
    pub fn of_operand(&self, bci: Bci, above: usize) -> Option<Bci> {
        *self.by_bci[bci as usize].as_ref()?.stack.iter().nth_back(above)?
    }

    /// Whether a local may no longer hold what the caller passed.
    pub fn is_assigned(&self, bci: Bci, local: u16) -> bool {
        let assigned = self.by_bci[bci as usize].as_ref().and_then(|point| point.assigned.checked_shr(local.into()));
        assigned.is_none_or(|bits| bits & 1 != 0)
    }
}
