//! The rules for instructions that use fields and call methods.

use siphon_classfile::{Instruction, InvokeKind, Kind};

use super::frame::BAD_OPERAND;
use super::operands::Operand;
use super::{Fault, Result, Type, Verifier};

const WRONG_HOLDER: &str = "Incompatible type for getting or setting field";
const WRONG_CONSTRUCTOR: &str = "Call to wrong initialization method";
const PROTECTED: &str = "Bad access to protected data";

impl<'a> Verifier<'_, 'a> {
    fn instance_field(&mut self, index: u16) -> Result<(Operand<'a>, Type)> {
        let (field, ty) = self.field_operand(index)?;
        if field.class.is_array() && !self.is_inferring {
            let class = self.external_name();
            let message = format_args!("Expecting reference to class in class {class} at constant pool index {index}");
            return Err(Fault::verify(message));
        }
        Ok((field, ty))
    }

    pub(super) fn get_field(&mut self, index: u16) -> Result {
        let (field, ty) = self.instance_field(index)?;
        let holder = self.pop_as(field.class, WRONG_HOLDER)?;
        self.push(ty)?;
        self.check_protected(&field, holder)
    }

    pub(super) fn pop_field_value(&mut self, ty: Type) -> Result {
        self.pop_as(ty, "Bad type in putfield/putstatic").map(drop)
    }

    pub(super) fn put_field(&mut self, index: u16) -> Result {
        let (field, ty) = self.instance_field(index)?;
        self.pop_field_value(ty)?;
        // A constructor may assign the fields of its own class before it calls another.
        if self.frame.stack.last() == Some(&Type::UninitializedThis) && self.declares(&field) {
            return self.pop_slot().map(drop);
        }
        let holder = if self.is_inferring { self.pop(Kind::Reference) } else { self.pop_slot() }?;
        let is_apt = self.is_assignable(holder, field.class)?;
        self.require(is_apt, "Bad type on operand stack in putfield", WRONG_HOLDER)?;
        self.check_protected(&field, holder)
    }

    fn declares(&self, field: &Operand<'a>) -> bool {
        let mut declared = self.class.fields().iter();
        field.class == self.this
            && declared.any(|it| it.name(self.class) == field.name && it.descriptor(self.class) == field.descriptor)
    }

    /// JVMS 4.10.1.8: another package's protected member may be used only on an instance of this class.
    fn check_protected(&mut self, member: &Operand<'a>, object: Type) -> Result {
        let Type::Reference(class) = member.class else { return Ok(()) };
        if object == self.this
            || member.class == self.this
            || class.is_array()
            || !self.hierarchy.is_protected(self.names.name(class.element), member.name, member.descriptor)?
            || object.is_array() && member.class == Type::OBJECT && member.name == "clone"
            || object != Type::OBJECT && self.is_assignable(object, self.this)?
        {
            return Ok(());
        }
        Err(match member.name.0 {
            b"<init>" => self.fault("Bad access to protected <init> method", PROTECTED),
            _ => self.fault(format_args!("{PROTECTED} in {}", self.mnemonic()), PROTECTED),
        })
    }

    /// `invokedynamic` has no kind.
    pub(super) fn invoke(&mut self, kind: Option<InvokeKind>, index: u16) -> Result {
        const WRONG_RECEIVER: &str = "Incompatible object argument for function call";
        let method = self.method_operand(kind, index)?;
        for position in (0..method.signature.count.into()).rev() {
            self.pop_as(self.operands.parameters(method.signature)[position], "Incompatible argument to function")?;
        }
        match kind {
            None | Some(InvokeKind::Static) => {}
            Some(InvokeKind::Special) if method.name == "<init>" => self.initialize(&method)?,
            Some(InvokeKind::Special) => {
                _ = self.pop_as(self.this, "Incompatible object argument for invokespecial")?
            }
            Some(InvokeKind::Interface) => _ = self.pop_as(method.class, WRONG_RECEIVER)?,
            Some(InvokeKind::Virtual) => {
                let receiver = self.pop_as(method.class, WRONG_RECEIVER)?;
                self.check_protected(&method, receiver)?;
            }
        }
        method.signature.result.map_or(Ok(()), |result| self.push(result))
    }

    fn initialize(&mut self, constructor: &Operand<'a>) -> Result {
        const NOT_NEW: &str = "Expecting to find uninitialized object on stack";
        if constructor.signature.result.is_some() {
            return Err(Fault::verify("Return type must be void in <init> method"));
        }
        let object = self.pop_slot()?;
        let class = match object {
            Type::UninitializedThis => {
                let is_apt = constructor.class == self.this
                    || constructor.class == self.class_operand(self.class.super_class)?;
                self.require(is_apt, "Bad <init> method call", WRONG_CONSTRUCTOR)?;
                self.frame.is_this_uninitialized = false;
                self.this
            }
            Type::Uninitialized(bci) => {
                let Ok((Instruction::New(index), _)) = Instruction::decode(self.code.bytecode, bci.into()) else {
                    return Err(Fault::verify("Expecting new instruction"));
                };
                let class = self.class_operand(index)?;
                self.require(class == constructor.class, "Call to wrong <init> method", WRONG_CONSTRUCTOR)?;
                self.check_protected(constructor, class)?;
                class
            }
            _ if object.is_reference() => return Err(self.fault("Bad operand type when invoking <init>", NOT_NEW)),
            _ => return Err(self.fault(BAD_OPERAND, NOT_NEW)),
        };
        self.replace(object, class);
        Ok(())
    }
}
