//! Loads and stores. Each path remembers what it last read or wrote, and does not read that again.

use super::facts::{Known, storage_range};
use super::*;

/// How many locations a path remembers.
const CAPACITY: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Holds {
        access: Access,
        base: Value,
        index: Value,
        value: Value,
    },
    /// The object's fields are still zero, but for those at the offsets in the bit set, counted in fours.
    Fresh {
        object: Value,
        written: u64,
    },
}

#[derive(Clone, Default)]
pub struct Memory(Vec<Entry>);

/// The bit for a field in [`Entry::Fresh`], or all of them if it is out of reach.
fn field_bit(access: Access) -> u64 {
    1u64.checked_shl(access.offset as u32 / 4).unwrap_or(u64::MAX)
}

impl Memory {
    pub fn intersect(&mut self, other: &Memory) {
        self.0.retain(|entry| other.0.contains(entry));
    }

    fn add(&mut self, entry: Entry) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push(entry);
    }

    fn is_untouched(&self, access: Access, base: Value) -> bool {
        let is_zero = |entry: &Entry| matches!(*entry, Entry::Fresh { object, written } if object == base && written & field_bit(access) == 0);
        access.is_field() && field_bit(access) != u64::MAX && self.0.iter().any(is_zero)
    }
}

impl<P: Program> Parser<'_, P> {
    fn has_escaped(&self, object: Value) -> bool {
        self.known(Graph::ENTRY, object).any(|known| matches!(known, Known::Escaped))
    }

    fn escape(&mut self, value: Value) {
        if value.is_some() && self.is_allocation(value) && !self.has_escaped(value) {
            self.record(Graph::ENTRY, value, Known::Escaped);
        }
    }

    /// Forgets what other code, which was given `args`, may change. That leaves the final fields of objects made here:
    /// even reflection, which JLS 17.5.3 allows us to miss, must be handed the object first.
    pub(super) fn forget_memory(&mut self, args: &[Value]) {
        args.iter().for_each(|&arg| self.escape(arg));
        let mut memory = std::mem::take(&mut self.path.memory);
        memory.0.retain(|entry| match *entry {
            Entry::Holds { access: Access { place: Place::FinalField, .. }, base, .. } => {
                self.is_allocation(base) && !self.has_escaped(base)
            }
            _ => false,
        });
        self.path.memory = memory;
    }

    pub(super) fn note_fresh(&mut self, object: Value) {
        self.path.memory.add(Entry::Fresh { object, written: 0 });
    }

    pub(super) fn load(&mut self, access: Access, base: Value, index: Value) -> Value {
        let (op, ty) = (Op::Load(access), access.storage.ty());
        if access.place == Place::Immutable {
            return self.pure(op, ty, &[base, index]);
        }
        if access.is_raw() {
            return self.append(op, ty, &[base, index]);
        }
        if let (Op::Box(_), Place::FinalField) = (self.graph[base].op, access.place) {
            return self.graph.arg(base, 1);
        }
        for entry in &self.path.memory.0 {
            if let Entry::Holds { access: known, base: b, index: i, value } = *entry
                && (b, i, known) == (base, index, access)
            {
                return value;
            }
        }
        if self.path.memory.is_untouched(access, base) {
            return self.graph.number(ty, 0);
        }
        let value = self.append(op, ty, &[base, index]);
        self.path.memory.add(Entry::Holds { access, base, index, value });
        value
    }

    pub(super) fn store(&mut self, access: Access, base: Value, index: Value, value: Value) {
        if self.graph.as_number(value) == Some(0) && self.path.memory.is_untouched(access, base) {
            return;
        }
        let mut memory = std::mem::take(&mut self.path.memory);
        let is_apart = |other: Value| other != base && self.are_distinct(base, other);
        let is_other_index =
            |a: Value| a != index && [a, index].iter().all(|&i| i.is_some() && self.graph[i].op.is_constant());
        memory.0.retain_mut(|entry| match entry {
            _ if access.is_raw() => access.place == Place::Native,
            Entry::Holds { access: known, base, index, .. } => {
                !access.may_alias(*known) || is_apart(*base) || is_other_index(*index)
            }
            Entry::Fresh { object, written } => {
                if access.is_field() && !is_apart(*object) {
                    *written |= field_bit(access);
                }
                true
            }
        });
        let (low, high) = storage_range(access.storage);
        let reads_back = access.storage.shift() >= 2 || matches!(self.range(value), (a, b) if a >= low && b <= high);
        if reads_back && !access.is_raw() {
            memory.add(Entry::Holds { access, base, index, value });
        }
        self.path.memory = memory;
        if !self.is_allocation(base) {
            self.escape(value);
        }

        let barrier = access.storage == Storage::Ref && self.graph.as_number(value).is_none();
        let stored = self.without_narrowing(value, access.storage);
        self.append(Op::Store { access, barrier }, Type::Void, &[base, index, stored]);
        // From a checkpoint before the object existed, the interpreter would just make another.
        if !self.is_unpublished(base) {
            self.path.checkpoint = StateId::NONE;
        }
    }

    /// A value with the same low bits, as many as `storage` keeps.
    fn without_narrowing(&self, value: Value, storage: Storage) -> Value {
        let kept = match self.graph[value].op {
            Op::Unary(Unary::ToByte) => 8,
            Op::Unary(Unary::ToShort) => 16,
            Op::Binary(Binary::Java(BinaryOp::And)) => {
                self.graph.as_number(self.graph.arg(value, 1)).map_or(0, i64::trailing_ones)
            }
            _ => 0,
        };
        if kept >= 8 << storage.shift() { self.without_narrowing(self.graph.arg(value, 0), storage) } else { value }
    }

    /// Whether the object is newer than anything that this thread has done which another could see.
    fn is_unpublished(&self, object: Value) -> bool {
        self.path.checkpoint.is_some() && self.is_allocation(object) && object >= self.path.since_checkpoint
    }

    /// A load that nothing later may precede.
    pub(super) fn load_acquire(&mut self, access: Access, base: Value, index: Value) -> Value {
        let value = self.load(access, base, index);
        self.forget_memory(&[]);
        self.append(Op::Fence { full: false }, Type::Void, &[]);
        value
    }

    pub(super) fn store_volatile(&mut self, access: Access, base: Value, index: Value, value: Value) {
        if !index.is_some() && self.is_unpublished(base) {
            // No other thread can read the field yet, so nothing later need wait for the store.
            self.store(Access { place: Place::Field, ..access }, base, index, value);
        } else {
            self.store(access, base, index, value);
            self.effect(Op::Fence { full: true }, Type::Void, &[], StateId::NONE);
        }
    }

    /// The class of an object that is not null.
    pub(super) fn class_of(&mut self, object: Value) -> Value {
        match self.exact_class(object) {
            Some(class) => self.class(class),
            None => self.load(Access::CLASS, object, Value::NONE),
        }
    }

    pub(super) fn length_of(&mut self, array: Value) -> Value {
        if let Op::NewArray(_) = self.graph[array].op {
            return self.graph.arg(array, 1);
        }
        match self.as_object(array).and_then(|array| self.program.length(array)) {
            Some(length) => self.int(length as i32),
            None => self.load(Access::LENGTH, array, Value::NONE),
        }
    }

    /// An unchanging word at `offset` from `base`.
    pub(super) fn metadata(&mut self, storage: Storage, base: Value, offset: usize) -> Value {
        self.load(Access::new(Place::Immutable, storage, offset), base, Value::NONE)
    }

    /// The word at `offset` from `base`, read afresh.
    pub(super) fn raw(&mut self, storage: Storage, base: Value, offset: usize) -> Value {
        self.load(Access::new(Place::Raw, storage, offset), base, Value::NONE)
    }
}
