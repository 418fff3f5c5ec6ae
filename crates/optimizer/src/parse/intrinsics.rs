//! Expands calls of [`Intrinsic`] methods.

use std::mem::offset_of;

use siphon_classfile::BasicType;
use siphon_layout::class::{ClassHeader, Shape};
use siphon_layout::object::{HASH_SHIFT, MARK_OFFSET, array_base};

use super::facts::Known;
use super::*;
use crate::Intrinsic as I;
use crate::intrinsic::Ordering;

/// The share of executions assumed to need the real method, where an intrinsic falls back on it.
const SLOW: f32 = 0.01;
const SHORT_ARRAY: i64 = 4;
/// The most bytes that two words cover.
const SHORT_COPY: i64 = 16;

fn thread_word(offset: u16) -> Access {
    Access::new(Place::Variable, Storage::WideRef, offset.into())
}

impl<P: Program> Parser<'_, P> {
    /// Pushes the result. Gives `None`, with nothing done, if the call had better stay a call.
    pub(super) fn intrinsic(&mut self, which: I, method: MethodId, result: BasicType, slots: &[Value]) -> Option<Step> {
        let args: Slots = slots.iter().copied().filter(|arg| arg.is_some()).collect();
        let ty = Type::from(result);
        let result = match (which, &args[..]) {
            (I::Unary(op), &[x]) => self.unary(op, ty, x),
            (I::Binary(op), &[a, b]) => self.binary(op, a, b),
            (I::RotateRight, &[x, distance]) => {
                let left = self.unary(Unary::Neg, Type::Int, distance);
                self.binary(Binary::RotateLeft, x, left)
            }
            (I::FusedMultiplyAdd, _) => self.pure(Op::FusedMultiplyAdd, ty, &args),
            (I::Power, &[x, exponent]) if self.as_float(exponent) == Some(2.0) => self.java(BinaryOp::Mul, x, x),
            (I::Box(basic), _) => return self.value_of(method, basic, slots),
            (I::Nothing, _) => Value::NONE,
            (I::ProfileBoolean, &[outcome, counts]) => return Some(self.profiled(outcome, self.as_object(counts)?)),
            (I::IsCompileConstant, &[x]) => self.int(self.graph[x].op.is_constant().into()),
            (I::GetClass, &[object]) => {
                let class = self.class_of(object);
                self.mirror_of(class)
            }
            (I::ThreadWord(offset), _) => {
                let thread = self.thread();
                self.load(thread_word(offset), thread, Value::NONE)
            }
            (I::SetThreadWord(offset), &[.., value]) => {
                let thread = self.thread();
                self.store(thread_word(offset), thread, Value::NONE, value);
                Value::NONE
            }
            (I::CallerClass, _) => self.caller_class()?,
            (I::KeepAlive, _) => self.append(Op::KeepAlive, ty, &args),
            (I::NanoTime, _) => self.append(Op::Leaf(Leaf::NanoTime), ty, &[]),
            (I::CurrentTimeMillis, _) => self.append(Op::Leaf(Leaf::CurrentTimeMillis), ty, &[]),
            (I::Fence { full }, _) => self.effect(Op::Fence { full }, ty, &[], StateId::NONE),
            (I::SpinWait, _) => self.effect(Op::Pause, ty, &[], StateId::NONE),
            (I::RefersTo, &[reference, object]) => {
                let offset = self.program.offset(KnownField::Referent)?;
                let referent = self.raw(Storage::Ref, reference, offset as usize);
                let is_same = self.condition(Relation::Eq, referent, object);
                self.boolean(is_same)
            }
            (I::GetReferent, &[reference]) => {
                let offset = self.program.offset(KnownField::Referent)?;
                self.raw(Storage::Ref, reference, offset as usize)
            }
            (I::ClearReferent, &[reference]) => {
                let offset = self.program.offset(KnownField::Referent)?;
                let null = self.graph.number(Type::Ref, 0);
                self.store(Access::new(Place::Raw, Storage::Ref, offset as usize), reference, Value::NONE, null);
                Value::NONE
            }
            (I::CopyMemory, &[_, from, from_offset, to, to_offset, bytes]) => {
                self.effect(Op::Leaf(Leaf::CopyBytes), ty, &[from, from_offset, to, to_offset, bytes], StateId::NONE)
            }
            (I::Mismatch, &[a, a_offset, b, b_offset, length, shift]) => {
                let length = self.convert(length, BasicType::Long);
                let bytes = self.java(BinaryOp::Shl, length, shift);
                let byte = self.append(Op::Leaf(Leaf::Mismatch), Type::Long, &[a, a_offset, b, b_offset, bytes]);
                let index = self.java(BinaryOp::Shr, byte, shift);
                self.convert(index, BasicType::Int)
            }
            (
                I::Get(basic, _) | I::Put(basic, _) | I::Atomic(_, basic) | I::CompareAndSet(basic),
                &[_, base, offset, ..],
            ) => self.unsafe_access(which, basic, [base, offset], &args[3..]),
            (I::IsArray | I::IsInterface | I::IsPrimitive | I::IsHidden, &[mirror]) => {
                self.class_query(which, mirror)?
            }
            (I::Construct, &[object]) => return self.construct(object),
            (I::GetSuperclass, &[mirror]) => return self.superclass(mirror),
            (I::InvokeBasic | I::LinkTo { .. }, _) => return self.invoke_handle(which, result, slots),
            (I::HashCode, &[object]) => return Some(self.hash_code(object, method)),
            (I::Clone, &[object]) => return Some(self.clone_object(object, method)),
            _ if self.program.threw(self.site()) => return None,
            _ => return self.checked_intrinsic(which, method, &args),
        };
        Some(self.produce(result))
    }

    /// The intrinsics that leave it to the interpreter to throw.
    fn checked_intrinsic(&mut self, which: I, method: MethodId, args: &[Value]) -> Option<Step> {
        let result = match (which, args) {
            (I::IsInstance, &[mirror, object]) => {
                let class = self.mirrored_class(mirror)?;
                return Some(self.produce_is_instance(object, class, [0, 0]));
            }
            (I::IsAssignableFrom, &[mirror, other]) => {
                let class = self.mirrored_class(mirror)?;
                return Some(self.expect_non_null(other).and_then(|()| {
                    let other = self.mirrored_class(other).or_else(|| self.unexpected())?;
                    self.produce_is_subclass(other, class)
                }));
            }
            (I::Cast, &[mirror, object]) => {
                let class = self.mirrored_class(mirror)?;
                let fits = self.is_null_or_instance(object, class);
                self.expect(fits).map(|()| object)
            }
            (I::AllocateInstance, &[_, mirror]) => {
                let class = self.constant_class(mirror)?;
                self.program.class(class).instance_bytes?;
                self.new_instance(class)
            }
            (I::NewArray, &[mirror, length]) if self.constant_class(mirror).is_none() => {
                self.program.offset(KnownField::MirrorClass)?;
                return Some(self.new_array_of(mirror, length, method));
            }
            (I::NewArray, &[mirror, length]) => {
                let class = self.constant_class(mirror).and_then(|component| self.program.array_class(component))?;
                let element = self.program.class(class).element?;
                Some(self.new_array(class, element, length))
            }
            (I::GetLength, &[array]) => self.expect_non_null(array).and_then(|()| {
                let class = self.class_of(array);
                let is_array = self.is_array(class);
                self.expect(is_array).map(|()| self.length_of(array))
            }),
            (I::CheckIndex, &[index, length, _]) => {
                let (is_negative, is_inside) =
                    (self.is_negative(length), self.condition(Relation::Below, index, length));
                self.expect(!is_negative).and_then(|()| self.expect(is_inside)).map(|()| index)
            }
            (I::ArrayCopy, &[from, from_index, to, to_index, length]) => {
                self.array_copy([from, to], [from_index, to_index], length).map(|()| Value::NONE)
            }
            (I::BytesEqual, &[a, b]) => return Some(self.bytes_equal(a, b)),
            (I::CompareBytes, &[a, b]) => (self.expect_non_null(a).and_then(|()| self.expect_non_null(b)))
                .map(|()| self.append(Op::Leaf(Leaf::CompareBytes), Type::Int, args)),
            (I::Find(coders), &[text, _, pattern, ..]) => {
                (self.expect_non_null(text).and_then(|()| self.expect_non_null(pattern)))
                    .map(|()| self.append(Op::Leaf(Leaf::Find(coders)), Type::Int, args))
            }
            (I::CountPositives, &[bytes, start, length]) => self
                .check_range(bytes, start, length)
                .map(|()| self.append(Op::Leaf(Leaf::CountPositives), Type::Int, args)),
            // The library vouches for the index.
            (I::GetChar | I::PutChar, &[bytes, index, ..]) => self.expect_non_null(bytes).map(|()| {
                let access = Access { shift: 1, ..Access::new(Place::Raw, Storage::U16, array_base(0)) };
                let Some(&value) = args.get(2) else { return self.load(access, bytes, index) };
                self.store(access, bytes, index, value);
                Value::NONE
            }),
            _ => return None,
        };
        Some(result.map(|result| self.push(result)))
    }

    /// All guarded method handles of one shape share their bytecode, so each has `counts` of its own for a profile.
    fn profiled(&mut self, outcome: Value, counts: ObjectId) -> Step {
        let outcomes = [0, 1].map(|index| match self.program.element_value(counts, index) {
            Some(Constant::Bits(_, count)) => count as u32,
            _ => 0,
        });
        let is_false = self.is_zero(outcome);
        self.produce_profiled(!is_false, outcomes, self.request.prune)
    }

    /// Inlines `valueOf`, and marks its result so that nothing need read it, or perhaps make it.
    fn value_of(&mut self, method: MethodId, basic: BasicType, slots: &[Value]) -> Option<Step> {
        let info = self.program.method(method);
        let (body, others) = (self.inlinable(method, &info, self.frequency(), slots)?, std::mem::take(&mut self.forks));
        self.inline(method, body, slots);
        let paths = self.take_paths();
        self.forks = others;
        Some(self.join(paths).map(|()| {
            let args = [self.class(info.class), slots[0], self.pop()];
            let marked = self.append(Op::Box(Storage::of(basic)), Type::Ref, &args);
            self.record(self.path.block, marked, Known::NonNull);
            self.record(self.path.block, marked, Known::Class(info.class, true));
            self.push(marked);
        }))
    }

    /// Allocates an array of references whose class has been needed before, and calls `method` for any other.
    fn new_array_of(&mut self, mirror: Value, length: Value, method: MethodId) -> Step {
        let call = |parser: &mut Self| parser.call_directly(method, BasicType::Reference, &[mirror, length]);
        self.expect_non_null(mirror)?;
        let component = self.mirrored_class(mirror).or_else(|| self.unexpected())?;
        let class = self.raw(Storage::Address, component, offset_of!(ClassHeader, array_class));
        let is_unmade = self.is_zero(class);
        self.when(is_unmade, SLOW, call)?;
        let (shape, wanted) =
            (self.raw(Storage::U8, class, offset_of!(ClassHeader, shape)), self.int(Shape::ReferenceArray as i32));
        let holds_references = self.condition(Relation::Eq, shape, wanted);
        self.when(!holds_references, SLOW, call)?;
        let state = self.checkpoint();
        let array = self.graph.append(self.path.block, Op::NewArray(Storage::Ref), Type::Ref, &[class, length], state);
        self.produce(array)
    }

    /// The class that called the method being parsed, if that call has been inlined.
    fn caller_class(&mut self) -> Option<Value> {
        let mut callers = self.graph.frames(self.frame.caller).map(|frame| self.program.method(frame.method));
        let caller = callers.find(|caller| !caller.is_intermediary)?;
        drop(callers);
        let class = self.class(caller.class);
        Some(self.mirror_of(class))
    }

    fn hash_code(&mut self, object: Value, method: MethodId) -> Step {
        let is_null = self.is_zero(object);
        self.when(is_null, SLOW, |parser| parser.produce_int(0))?;
        let mark = self.raw(Storage::I32, object, MARK_OFFSET);
        let hash = self.with_number(BinaryOp::Ushr, mark, HASH_SHIFT.into());
        let is_unassigned = self.is_zero(hash);
        self.when(is_unassigned, SLOW, |parser| parser.call_directly(method, BasicType::Int, &[object]))?;
        self.produce(hash)
    }

    fn clone_object(&mut self, object: Value, method: MethodId) -> Step {
        if let Some(copy) = self.copy_of_short_array(object) {
            return self.produce(copy);
        }
        let args = [object, self.thread()];
        let copy = self.append(Op::Leaf(Leaf::TryClone), Type::Ref, &args);
        let failed = self.is_zero(copy);
        self.when(failed, SLOW, |parser| parser.call_directly(method, BasicType::Reference, &[object]))?;
        self.produce(copy)
    }

    /// Copies a new array element by element, so that it does not escape.
    fn copy_of_short_array(&mut self, array: Value) -> Option<Value> {
        let Op::NewArray(storage) = self.graph[array].op else { return None };
        let length = self.graph.arg(array, 1);
        let count = self.graph.as_number(length).filter(|count| (0..=SHORT_ARRAY).contains(count))?;
        let (args, state) = ([self.graph.arg(array, 0), length], self.checkpoint());
        let copy = self.graph.append(self.path.block, Op::NewArray(storage), Type::Ref, &args, state);
        for index in 0..count as i32 {
            let (access, index) = (Access::element(Place::Element, storage), self.int(index));
            let element = self.load(access, array, index);
            self.store(access, copy, index, element);
        }
        Some(copy)
    }

    /// Expects `array` to have `length` elements from `start` on.
    fn check_range(&mut self, array: Value, start: Value, length: Value) -> Step {
        self.expect_non_null(array)?;
        let either = self.java(BinaryOp::Or, start, length);
        let is_negative = self.is_negative(either);
        self.expect(!is_negative)?;
        let (end, size) = (self.java(BinaryOp::Add, start, length), self.length_of(array));
        let overruns = self.condition(Relation::Below, size, end);
        self.expect(!overruns)
    }

    /// The size of a primitive array's elements as a shift, and its class, if they are known.
    fn primitive_array(&mut self, array: Value) -> Option<(u8, ClassId)> {
        let class = self.exact_class(array)?;
        let element = self.program.class(class).element.filter(|&element| element != BasicType::Reference)?;
        Some((Storage::of(element).shift(), class))
    }

    fn array_copy(&mut self, arrays: [Value; 2], starts: [Value; 2], length: Value) -> Step {
        let Some((shift, class)) = self.primitive_array(arrays[0]).or_else(|| self.primitive_array(arrays[1])) else {
            // A failed copy has done nothing, so the interpreter can start before it.
            let (state, args) = (self.checkpoint(), [arrays[0], starts[0], arrays[1], starts[1], length]);
            let copied = self.effect(Op::Leaf(Leaf::TryArrayCopy), Type::Int, &args, StateId::NONE);
            let failed = self.is_zero(copied);
            self.graph.append(
                self.path.block,
                Op::Guard(!failed.test, Reason::Unexpected),
                Type::Void,
                &failed.args,
                state,
            );
            return Some(());
        };
        for (array, start) in arrays.into_iter().zip(starts) {
            self.expect_non_null(array)?;
            let has_class = self.has_class(array, class);
            self.expect(has_class)?;
            self.check_range(array, start, length)?;
        }
        let [from, to, bytes] = [starts[0], starts[1], length].map(|count| {
            let count = self.unary(Unary::ZeroExtend, Type::Long, count);
            self.with_number(BinaryOp::Shl, count, shift.into())
        });
        let [from, to] = [from, to].map(|offset| self.with_number(BinaryOp::Add, offset, array_base(shift) as i64));
        match self.graph.as_number(bytes) {
            Some(0) => {}
            Some(bytes @ 1..=SHORT_COPY) => self.copy_few_bytes(arrays, [from, to], bytes as usize),
            _ => {
                let args = [arrays[0], from, arrays[1], to, bytes];
                self.effect(Op::Leaf(Leaf::CopyBytes), Type::Void, &args, StateId::NONE);
            }
        }
        Some(())
    }

    /// Moves the first and the last word, which may overlap. Both are read first, since the ranges may too.
    fn copy_few_bytes(&mut self, arrays: [Value; 2], offsets: [Value; 2], bytes: usize) {
        let storage = [Storage::U8, Storage::U16, Storage::I32, Storage::I64][bytes.min(8).ilog2() as usize];
        let last = bytes - (1 << storage.shift());
        let accesses = [0].into_iter().chain((last > 0).then_some(last)).map(|at| Access::new(Place::Raw, storage, at));
        let words: Slots = accesses.clone().map(|access| self.load(access, arrays[0], offsets[0])).collect();
        accesses.zip(words).for_each(|(access, word)| self.store(access, arrays[1], offsets[1], word));
    }

    fn bytes_equal(&mut self, a: Value, b: Value) -> Step {
        self.expect_non_null(a)?;
        self.expect_non_null(b)?;
        let (length, other) = (self.length_of(a), self.length_of(b));
        let same_length = self.condition(Relation::Eq, length, other);
        self.when(!same_length, 0.5, |parser| parser.produce_int(0))?;
        let equal = self.append(Op::Leaf(Leaf::BytesEqual), Type::Int, &[a, b]);
        self.record(self.path.block, equal, Known::Range(0, 1));
        self.produce(equal)
    }

    fn unsafe_access(&mut self, which: I, basic: BasicType, [base, offset]: [Value; 2], values: &[Value]) -> Value {
        let is_array = self.classes(base).into_iter().any(|(class, _)| self.program.class(class).element.is_some());
        let place = match () {
            () if self.graph.as_number(base).is_some() => Place::Native,
            () if is_array || self.range(offset).1 < 1 << VARIABLE_OFFSET_BIT => Place::Raw,
            () => Place::RawOrVariable,
        };
        let access = Access::new(place, Storage::of(basic), 0);
        let mut atomic = |op| {
            let args: Slots = [base, offset].into_iter().chain(values.iter().rev().copied()).collect();
            self.effect(Op::Atomic(op, access), basic.into(), &args, StateId::NONE)
        };
        match which {
            I::Atomic(op, _) => return atomic(op),
            I::CompareAndSet(_) => {
                let old = atomic(Atomic::CompareAndExchange);
                let was_expected = self.condition(Relation::Eq, old, values[0]);
                return self.boolean(was_expected);
            }
            I::Get(_, ordering) => {
                let load = if ordering == Ordering::Plain { Self::load } else { Self::load_acquire };
                let value = load(self, access, base, offset);
                if basic != BasicType::Boolean {
                    return value;
                }
                let is_false = self.is_zero(value);
                return self.boolean(!is_false);
            }
            I::Put(_, Ordering::Volatile) => self.store_volatile(access, base, offset, values[0]),
            _ => self.store(access, base, offset, values[0]),
        }
        Value::NONE
    }

    /// `invokeBasic` calls the entry of its receiver's form. `linkTo*` calls what its last argument names.
    fn invoke_handle(&mut self, which: I, result: BasicType, slots: &[Value]) -> Option<Step> {
        let is_basic = which == I::InvokeBasic;
        let (&last, others) = slots.split_last()?;
        let (object, args) = if is_basic { (slots[0], slots) } else { (last, others) };
        let is_dispatched = which == I::LinkTo { is_dispatched: true };
        if let Some(target) = self.as_object(object).and_then(|object| self.program.target(object)) {
            let info = self.program.method(target);
            // A form may ignore a result, which a real call allows and an inlined one does not.
            if Type::from(info.result) != Type::from(result) {
                return None;
            }
            if !info.is_static && self.null_check(args[0]).is_none() {
                return Some(None);
            }
            let selects = is_dispatched && info.dispatch != Dispatch::Direct;
            return Some(if selects { self.dispatch(target, info.class, args) } else { self.call(target, args) });
        }
        if is_dispatched && self.program.threw(self.site()) {
            return None;
        }
        let path = [KnownField::MethodHandleForm, KnownField::LambdaFormEntry, KnownField::MemberNameTarget];
        let [Some(form), Some(entry), Some(target)] = path.map(|field| self.program.offset(field)) else { return None };
        let steps = if is_basic { &[form, entry][..] } else { &[] };
        let member = steps.iter().fold(object, |base, &offset| self.raw(Storage::Ref, base, offset as usize));
        let method = self.raw(Storage::Address, member, target as usize);
        Some(if is_dispatched {
            self.call_selected(method, result, args)
        } else {
            self.call_address(method, result, args)
        })
    }

    /// Calls what the receiver has for a method that is known only at run time, and leaves errors to the interpreter.
    fn call_selected(&mut self, resolved: Value, result: BasicType, args: &[Value]) -> Step {
        self.expect_non_null(args[0])?;
        let selected = self.append(Op::Leaf(Leaf::Select), Type::Long, &[args[0], resolved]);
        let failed = self.is_zero(selected);
        self.expect(!failed)?;
        self.call_address(selected, result, args)
    }
}
