//! What each instruction demands of the frame, and what it leaves there (JVMS 4.10.1.9).

use siphon_classfile::{BasicType, Instruction, Kind};

use super::frame::BAD_OPERAND;
use super::types::{Element, Reference};
use super::{Fault, Result, Type, Verifier};

impl Verifier<'_, '_> {
    /// Moves the frame past the current instruction. Where control goes next is for the caller to check.
    pub(super) fn apply(&mut self, instruction: &Instruction<'_>) -> Result {
        use Instruction::*;
        use Kind::{Int, Long, Reference};
        match *instruction {
            Nop | Goto(_) => Ok(()),
            AconstNull => self.push(Type::Null),
            Iconst(_) => self.push(Type::Int),
            Lconst(_) => self.push(Type::Long),
            Fconst(_) => self.push(Type::Float),
            Dconst(_) => self.push(Type::Double),
            Ldc(index) => self.constant_operand(index).and_then(|ty| self.push(ty)),
            Load(kind, local) => self.push(self.local(local, kind)?),
            Store(Reference, local) => {
                let address = self.frame.stack.pop_if(|top| matches!(top, Type::ReturnAddress(_)));
                let stored = address.map_or_else(|| self.pop_any_reference(), Ok)?;
                self.store(local, stored)
            }
            Store(kind, local) => self.pop(kind).and_then(|_| self.store(local, Type::of(kind))),
            Iinc(local, _) => self.local(local, Int).map(drop),
            ArrayLoad(of) => self.pop_component(of).and_then(|component| self.push(component)),
            ArrayStore(of) => {
                self.pop(of.kind().unwrap_or(Reference))?;
                self.pop_component(of).map(drop)
            }
            Pop => self.top(1).map(|first| self.frame.stack.truncate(first)),
            Pop2 => self.top(2).map(|first| self.frame.stack.truncate(first)),
            Dup => self.duplicate(1, 0),
            DupX1 => self.duplicate(1, 1),
            DupX2 => self.duplicate(1, 2),
            Dup2 => self.duplicate(2, 0),
            Dup2X1 => self.duplicate(2, 1),
            Dup2X2 => self.duplicate(2, 2),
            Swap => {
                let (upper, lower) = (self.top(1)?, self.top(2)?);
                self.frame.stack.swap(upper, lower);
                Ok(())
            }
            Binary(kind, op) => self.operate(&[kind, if op.is_shift() { Int } else { kind }], Some(kind)),
            Neg(kind) => self.operate(&[kind], Some(kind)),
            Convert(from, to) => self.operate(&[from], to.kind()),
            Lcmp => self.operate(&[Long, Long], Some(Int)),
            FloatCmp(kind, _) => self.operate(&[kind, kind], Some(Int)),
            If(..) => self.operate(&[Int], None),
            IfIcmp(..) => self.operate(&[Int, Int], None),
            IfAcmp(..) => self.pop_object().and_then(|_| self.pop_object()).map(drop),
            IfNull(..) => self.pop_any_reference().map(drop),
            MonitorEnter | MonitorExit => self.pop_object().map(drop),
            Switch(_) => self.check_switch_padding().and_then(|()| self.operate(&[Int], None)),
            Jsr(_) | Ret(_) if !self.is_inferring => {
                Err(Fault::verify(format_args!("Bad instruction: {:02x}", self.byte(0))))
            }
            Jsr(_) => self.call_subroutine(),
            Ret(local) => self.return_from_subroutine(local),
            Return(kind) => self.leave(kind),
            Athrow => self.pop_as(Type::THROWABLE, "Can only throw Throwable objects").map(drop),
            GetStatic(index) => self.field_operand(index).and_then(|(_, ty)| self.push(ty)),
            PutStatic(index) => self.field_operand(index).and_then(|(_, ty)| self.pop_field_value(ty)),
            GetField(index) => self.get_field(index),
            PutField(index) => self.put_field(index),
            Invoke(kind, index) => self.invoke(Some(kind), index),
            InvokeDynamic(index) => self.invoke(None, index),
            New(index) => {
                self.new_operand(index)?;
                // An object left over from an earlier pass must not be initialised by this one's constructor call.
                let made = Type::Uninitialized(self.bci as u16);
                let is_fresh = !self.frame.stack.contains(&made);
                self.require(is_fresh, BAD_OPERAND, "Uninitialized object on stack at creating point")?;
                self.forget_made_here();
                self.push(made)
            }
            NewArray(of) => self.convert(Int, Type::array(1, Element::primitive(of))),
            ANewArray(index) => self.array_operand(index).and_then(|array| self.convert(Int, array)),
            MultiANewArray(index, dimensions) => {
                let array = self.multi_array_operand(index, dimensions)?;
                self.operate(&[Int; 255][..dimensions.into()], None)?;
                self.push(array)
            }
            ArrayLength => match self.pop_object()? {
                array if array == Type::Null || array.is_array() => self.push(Type::Int),
                _ => Err(self.bad_array("")),
            },
            CheckCast(index) => self.class_operand(index).and_then(|class| self.convert(Reference, class)),
            InstanceOf(index) => self.class_operand(index).and_then(|_| self.convert(Reference, Type::Int)),
        }
    }

    fn operate(&mut self, operands: &[Kind], result: Option<Kind>) -> Result {
        operands.iter().rev().try_for_each(|&kind| self.pop(kind).map(drop))?;
        result.map_or(Ok(()), |kind| self.push(Type::of(kind)))
    }

    fn convert(&mut self, from: Kind, to: Type) -> Result {
        self.pop(from)?;
        self.push(to)
    }

    /// Pops a reference. Only type checking lets an uninitialised one be compared or locked.
    fn pop_object(&mut self) -> Result<Type> {
        if self.is_inferring { self.pop(Kind::Reference) } else { self.pop_any_reference() }
    }

    /// Pops an index and an array of `of`, and gives the type of its components.
    fn pop_component(&mut self, of: BasicType) -> Result<Type> {
        self.pop(Kind::Int)?;
        let holds = |element: Element| {
            element == Element::primitive(of)
                || of == BasicType::Byte && element == Element::primitive(BasicType::Boolean)
        };
        match (self.pop_object()?, of.kind().unwrap_or(Kind::Reference)) {
            (Type::Null, Kind::Reference) => Ok(Type::Null),
            (Type::Null, kind) => Ok(Type::of(kind)),
            (Type::Reference(Reference { dimensions, element }), Kind::Reference)
                if dimensions > element.is_primitive().into() =>
            {
                Ok(Type::array(dimensions - 1, element))
            }
            (Type::Reference(Reference { dimensions: 1, element }), kind)
                if element.is_primitive() && holds(element) =>
            {
                Ok(Type::of(kind))
            }
            _ => Err(self.bad_array(&match of {
                BasicType::Reference => " of objects or arrays".into(),
                BasicType::Byte => " of bytes or Booleans".into(),
                _ => format!(" of {}s", of.java_name()),
            })),
        }
    }

    #[cold]
    fn bad_array(&self, contents: &str) -> Box<Fault> {
        let inferred = format_args!("Expecting to find array{contents} on stack");
        self.fault(format_args!("{BAD_OPERAND} in {}", self.mnemonic()), inferred)
    }

    fn leave(&mut self, kind: Option<Kind>) -> Result {
        const WRONG_TYPE: &str = "Wrong return type in function";
        let Some(kind) = kind else {
            self.require(self.result.is_none(), "Method expects a return value", WRONG_TYPE)?;
            return self.require(
                !self.frame.is_this_uninitialized,
                "Constructor must call super() or this() before return",
                "Constructor must call super() or this()",
            );
        };
        let value = match kind {
            Kind::Reference => self.pop_object()?,
            _ => self.pop(kind).map(|_| Type::of(kind))?,
        };
        let result = self.result.ok_or_else(|| self.fault("Method does not expect a return value", WRONG_TYPE))?;
        let is_apt = self.is_assignable(value, result)?;
        self.require(is_apt, "Bad return type", WRONG_TYPE)
    }
}
