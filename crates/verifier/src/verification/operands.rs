//! The static constraints on operands (JVMS 4.9.1). Each constant pool entry is turned into types once for the class.

use siphon_classfile::{Constant, FieldType, InvokeKind, MemberRef, MethodDescriptor, Utf8, version};

use super::types::Reference;
use super::{Fault, Result, Type, Verifier};

const MAX_DIMENSIONS: u16 = 255;
const LDC2_W: u8 = 0x14;

/// The types in a descriptor. That of a field is its result.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    first: u32,
    pub count: u16,
    slots: u16,
    pub result: Option<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Field,
    Method,
    InterfaceMethod,
    CallSite,
}

/// A field, method or call site.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    sort: Sort,
    pub class: Type,
    pub name: Utf8<'a>,
    pub descriptor: Utf8<'a>,
    pub signature: Signature,
}

#[derive(Clone, Copy)]
enum Entry {
    Unseen,
    Class(Reference),
    /// An index into [`Operands::members`].
    Member(u16),
}

pub(super) struct Operands<'a> {
    entries: Vec<Entry>,
    members: Vec<Operand<'a>>,
    /// The parameters of every signature, end to end.
    parameters: Vec<Type>,
}

impl Operands<'_> {
    pub fn new(pool_count: u16) -> Self {
        let count = usize::from(pool_count);
        Self {
            entries: vec![Entry::Unseen; count],
            members: Vec::with_capacity(count / 4),
            parameters: Vec::with_capacity(count / 2),
        }
    }

    pub fn parameters(&self, signature: Signature) -> &[Type] {
        &self.parameters[signature.first as usize..][..signature.count.into()]
    }
}

impl<'a> Verifier<'_, 'a> {
    #[cold]
    fn illegal_entry(&self, index: u16) -> Box<Fault> {
        let class = self.external_name();
        if (1..self.class.pool.count()).contains(&index) {
            let checked = format_args!("Illegal type at constant pool entry {index} in class {class}");
            self.fault(checked, "Illegal type in constant pool")
        } else {
            let checked = format_args!("Illegal constant pool index {index} in class {class}");
            self.fault(checked, "Illegal constant pool index")
        }
    }

    pub(super) fn method_signature(&mut self, descriptor: Utf8<'a>) -> Result<Signature> {
        let parsed = MethodDescriptor::parse(descriptor).ok_or_else(|| illegal_descriptor(descriptor))?;
        let (parameters, names) = (&mut self.operands.parameters, &mut self.names);
        let first = parameters.len();
        parameters.extend(parsed.parameters().filter_map(|parameter| names.described(parameter)));
        Ok(Signature {
            first: first as u32,
            count: (parameters.len() - first) as u16,
            slots: parsed.parameter_slots().try_into().unwrap_or(u16::MAX),
            result: names.described(parsed.return_type()),
        })
    }

    fn field_type(&mut self, descriptor: Utf8<'a>) -> Result<Type> {
        let ty = FieldType::parse(descriptor).and_then(|ty| self.names.described(ty));
        ty.ok_or_else(|| illegal_descriptor(descriptor))
    }

    pub(super) fn class_operand(&mut self, index: u16) -> Result<Type> {
        if let Some(&Entry::Class(known)) = self.operands.entries.get(usize::from(index)) {
            return Ok(Type::Reference(known));
        }
        let ty = match self.class.pool.class_name(index).ok_or_else(|| self.illegal_entry(index))? {
            _ if index == self.class.this_class => self.this,
            name @ Utf8([b'[', ..]) => self.field_type(name)?,
            name => self.names.class(name),
        };
        if let Type::Reference(reference) = ty {
            self.operands.entries[usize::from(index)] = Entry::Class(reference);
        }
        Ok(ty)
    }

    /// The entry at `index`, which must be of one of the given sorts.
    #[inline]
    fn member_operand(&mut self, index: u16, sorts: &[Sort]) -> Result<Operand<'a>> {
        let operand = match self.operands.entries.get(usize::from(index)) {
            Some(&Entry::Member(known)) => self.operands.members[usize::from(known)],
            _ => self.read_member(index)?,
        };
        if sorts.contains(&operand.sort) { Ok(operand) } else { Err(self.illegal_entry(index)) }
    }

    fn read_member(&mut self, index: u16) -> Result<Operand<'a>> {
        let (sort, MemberRef { class_index, name, descriptor, .. }) = match self.class.pool.get(index) {
            Some(Constant::FieldRef(field)) => (Sort::Field, field),
            Some(Constant::MethodRef(method)) if method.is_interface => (Sort::InterfaceMethod, method),
            Some(Constant::MethodRef(method)) => (Sort::Method, method),
            Some(Constant::InvokeDynamic(site)) => {
                let (class_index, name, descriptor) = (self.class.this_class, site.name, site.descriptor);
                (Sort::CallSite, MemberRef { class_index, name, descriptor, is_interface: false })
            }
            _ => return Err(self.illegal_entry(index)),
        };
        let signature = match sort {
            Sort::Field => Signature { first: 0, count: 0, slots: 0, result: Some(self.field_type(descriptor)?) },
            _ => self.method_signature(descriptor)?,
        };
        let operand = Operand { sort, class: self.class_operand(class_index)?, name, descriptor, signature };
        self.operands.entries[usize::from(index)] = Entry::Member(self.operands.members.len() as u16);
        self.operands.members.push(operand);
        Ok(operand)
    }

    /// A field and its type.
    pub(super) fn field_operand(&mut self, index: u16) -> Result<(Operand<'a>, Type)> {
        let field = self.member_operand(index, &[Sort::Field])?;
        Ok((field, field.signature.result.expect("a field has a type")))
    }

    /// What an invoke instruction calls. `invokedynamic` has no kind.
    pub(super) fn method_operand(&mut self, kind: Option<InvokeKind>, index: u16) -> Result<Operand<'a>> {
        let sorts: &[Sort] = match kind {
            None => &[Sort::CallSite],
            Some(InvokeKind::Interface) => &[Sort::InterfaceMethod],
            Some(InvokeKind::Static | InvokeKind::Special) if self.class.major_version >= version::JAVA_8 => {
                &[Sort::Method, Sort::InterfaceMethod]
            }
            Some(_) => &[Sort::Method],
        };
        let method = self.member_operand(index, sorts)?;
        if kind.is_none() && (self.byte(3), self.byte(4)) != (0, 0) {
            return Err(Fault::verify("Third and fourth operand bytes of invokedynamic must be zero"));
        }
        if kind == Some(InvokeKind::Interface) {
            self.require(
                u16::from(self.byte(3)).checked_sub(1) == Some(method.signature.slots),
                "Inconsistent args count operand in invokeinterface",
                "Inconsistent args_size for invokeinterface",
            )?;
            if self.byte(4) != 0 {
                return Err(Fault::verify("Fourth operand byte of invokeinterface must be zero"));
            }
        }
        const INTERNAL: &str = "Illegal call to internal method";
        if method.name == "<init>" {
            self.require(kind == Some(InvokeKind::Special), INTERNAL, "Must call initializers using invokespecial")?;
        } else if method.name.starts_with(b"<") {
            return Err(Fault::verify(INTERNAL));
        } else if kind == Some(InvokeKind::Special) {
            self.check_special_class(&method)?;
        }
        Ok(method)
    }

    /// `invokespecial` may name this class, a superclass or, unless types are inferred, a direct superinterface.
    fn check_special_class(&mut self, method: &Operand<'a>) -> Result {
        let (class, is_inferring) = (self.class, self.is_inferring);
        let interfaces = class.interfaces().filter(|_| !is_inferring);
        for index in [class.this_class, class.super_class].into_iter().chain(interfaces) {
            if index != 0 && self.class_operand(index)? == method.class {
                return Ok(());
            }
        }
        let complaint = match method.class {
            _ if !self.is_assignable(self.this, method.class)? => "current class isn't assignable to reference class",
            Type::Reference(named) if is_inferring || self.hierarchy.checks_special_targets() => {
                if method.class == Type::OBJECT || !self.hierarchy.is_interface(self.names.name(named.element))? {
                    return Ok(());
                }
                "interface method to invoke is not in a direct superinterface"
            }
            _ if method.sort == Sort::InterfaceMethod => "interface method reference is in an indirect superinterface",
            _ => return Ok(()),
        };
        let checked = format_args!("Bad invokespecial instruction: {complaint}.");
        Err(self.fault(checked, "Illegal use of nonvirtual function call"))
    }

    /// What `ldc`, `ldc_w` or `ldc2_w` pushes.
    pub(super) fn constant_operand(&mut self, index: u16) -> Result<Type> {
        let ty = match self.class.pool.get(index) {
            Some(Constant::Integer(_)) => Type::Int,
            Some(Constant::Float(_)) => Type::Float,
            Some(Constant::Long(_)) => Type::Long,
            Some(Constant::Double(_)) => Type::Double,
            Some(Constant::String(_)) => Type::STRING,
            Some(Constant::Class(_)) if self.class.major_version >= version::JAVA_5 => Type::CLASS,
            Some(Constant::MethodHandle(_)) => Type::METHOD_HANDLE,
            Some(Constant::MethodType(_)) => Type::METHOD_TYPE,
            Some(Constant::Dynamic(dynamic)) => self.field_type(dynamic.descriptor)?,
            _ => return Err(self.illegal_entry(index)),
        };
        if ty.is_pair() == (self.byte(0) == LDC2_W) { Ok(ty) } else { Err(self.illegal_entry(index)) }
    }

    /// The class of which `new` makes an instance.
    pub(super) fn new_operand(&mut self, index: u16) -> Result<Type> {
        let class = self.class_operand(index)?;
        self.require(!class.is_array(), "Illegal new instruction", "Illegal creation of multi-dimensional array")?;
        Ok(class)
    }

    /// The type of the array that `anewarray` makes.
    pub(super) fn array_operand(&mut self, index: u16) -> Result<Type> {
        match self.class_operand(index)? {
            Type::Reference(Reference { dimensions: dimensions @ ..MAX_DIMENSIONS, element }) => {
                Ok(Type::array(dimensions + 1, element))
            }
            _ => Err(self.fault(
                "Illegal anewarray instruction, array has more than 255 dimensions",
                "Array with too many dimensions",
            )),
        }
    }

    /// The type of the array that `multianewarray` makes.
    pub(super) fn multi_array_operand(&mut self, index: u16, dimensions: u8) -> Result<Type> {
        match self.class_operand(index)? {
            ty @ Type::Reference(array) if array.dimensions >= dimensions.into() => Ok(ty),
            ty if ty.is_array() || self.is_inferring => Err(self.illegal_dimensions(dimensions)),
            _ => Err(Fault::verify("Illegal constant pool index in multianewarray instruction")),
        }
    }

    pub(super) fn check_switch_padding(&self) -> Result {
        let is_clean = (1..4 - self.bci as usize % 4).all(|offset| self.byte(offset) == 0);
        self.require(
            is_clean || self.class.major_version >= version::JAVA_7,
            "Nonzero padding byte in lookupswitch or tableswitch",
            "Non zero padding bytes in switch",
        )
    }
}

fn illegal_descriptor(descriptor: Utf8<'_>) -> Box<Fault> {
    Fault::verify(format_args!("Illegal signature {descriptor}"))
}
