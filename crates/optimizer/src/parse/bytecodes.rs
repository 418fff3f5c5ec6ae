//! What each instruction of JVMS 6.5 does to the current path.

use siphon_classfile::{BasicType, Instruction};

use super::*;

impl<P: Program> Parser<'_, P> {
    pub(super) fn execute(&mut self, instruction: Instruction<'_>, next: Bci) -> Step {
        use Instruction::*;
        self.frame.top = self.path.top;
        let result = match instruction {
            Nop => Value::NONE,
            AconstNull => self.graph.number(Type::Ref, 0),
            Iconst(value) => self.int(value),
            Lconst(value) => self.long(value),
            Fconst(value) => self.graph.number(Type::Float, value.to_bits().into()),
            Dconst(value) => self.graph.number(Type::Double, value.to_bits() as i64),
            Ldc(_) => self.linked(P::constant_at).map(|constant| self.constant(constant))?,
            Load(_, local) => self.path.slots[usize::from(local)],
            Store(kind, local) => {
                self.path.top -= kind.slots();
                self.path.slots.copy_within(self.path.top..self.path.top + kind.slots(), local.into());
                Value::NONE
            }
            Iinc(local, by) => {
                let local = usize::from(local);
                self.path.slots[local] = self.with_number(BinaryOp::Add, self.path.slots[local], by.into());
                Value::NONE
            }
            ArrayLoad(element) => self.array_load(element)?,
            ArrayStore(element) => return self.array_store(element),
            Pop => self.shuffle(1, &[]),
            Pop2 => self.shuffle(2, &[]),
            Dup => self.shuffle(1, &[0, 0]),
            DupX1 => self.shuffle(2, &[1, 0, 1]),
            DupX2 => self.shuffle(3, &[2, 0, 1, 2]),
            Dup2 => self.shuffle(2, &[0, 1, 0, 1]),
            Dup2X1 => self.shuffle(3, &[1, 2, 0, 1, 2]),
            Dup2X2 => self.shuffle(4, &[2, 3, 0, 1, 2, 3]),
            Swap => self.shuffle(2, &[1, 0]),
            Binary(_, op) => {
                let [a, b] = self.operands();
                if instruction.can_throw() {
                    let is_zero = self.is_zero(b);
                    self.check(!is_zero, Fault::DivisionByZero, &[])?;
                }
                self.java(op, a, b)
            }
            Neg(kind) => {
                let x = self.pop();
                self.unary(Unary::Neg, kind.into(), x)
            }
            Convert(_, to) => {
                let x = self.pop();
                self.convert(x, to)
            }
            Lcmp | FloatCmp(..) => {
                // A guard on the result would otherwise need it in its state, and so have it computed.
                self.checkpoint();
                let [a, b] = self.operands();
                self.binary(crate::Binary::Compare(if let FloatCmp(_, nan) = instruction { nan } else { 0 }), a, b)
            }
            If(_, target) | IfNull(_, target) | IfIcmp(_, target) | IfAcmp(_, target) => {
                let condition = self.branch_condition(instruction)?;
                return self.branch(condition, target, next);
            }
            Goto(target) => return self.goto(target),
            Jsr(_) | Ret(_) => unreachable!("a body has no subroutines"),
            Switch(switch) => return self.switch(switch),
            Return(kind) => {
                let value = kind.map(|_| self.pop()).map(|value| self.convert(value, self.frame.info.result));
                return self.leave(value.unwrap_or(Value::NONE));
            }
            GetStatic(_) | GetField(_) => self.get_field()?,
            PutStatic(_) | PutField(_) => return self.put_field(),
            Invoke(..) | InvokeDynamic(_) => return self.invoke(),
            New(_) => self.linked(P::class_at).and_then(|class| self.new_instance(class))?,
            NewArray(_) | ANewArray(_) => {
                let element = if let NewArray(element) = instruction { element } else { BasicType::Reference };
                let (class, length) = (self.linked(P::class_at)?, self.pop());
                self.new_array(class, element, length)
            }
            MultiANewArray(_, dimensions) => self.new_multi_array(dimensions)?,
            ArrayLength => {
                let array = self.pop();
                self.null_check(array)?;
                self.length_of(array)
            }
            Athrow => {
                // This instruction always throws, so the profile cannot tell whether null is to be expected.
                let exception = self.pop();
                self.expect_non_null(exception)?;
                return self.raise(exception);
            }
            CheckCast(_) => return self.check_cast(),
            InstanceOf(_) => return self.instance_of(next),
            MonitorEnter => {
                let object = self.pop();
                self.null_check(object)?;
                self.lock(object, next);
                Value::NONE
            }
            MonitorExit => {
                let object = self.pop();
                let is_last = self.condition(Relation::LockedLast, object, object);
                self.expect(is_last)?;
                self.unlock();
                Value::NONE
            }
        };
        self.produce(result)
    }

    /// Replaces the top `count` slots with those of them that `order` lists.
    fn shuffle(&mut self, count: usize, order: &[usize]) -> Value {
        let Path { slots, top, .. } = &mut self.path;
        *top -= count;
        let old: SmallVec<[Value; 4]> = slots[*top..][..count].into();
        for &from in order {
            slots[*top] = old[from];
            *top += 1;
        }
        Value::NONE
    }

    fn leave(&mut self, result: Value) -> Step {
        if self.frame.info.is_synchronized {
            self.unlock();
        }
        if !self.frame.caller.is_some() {
            return self.end_path(Exit::Return(result));
        }
        let path = self.take_path()?;
        self.frame.returns.push(Path { slots: smallvec![result], top: 1, ..path });
        None
    }
}
