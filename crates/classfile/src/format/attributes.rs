//! The attributes of classes, fields, methods and record components (JVMS 4.7).
//!
//! An attribute that is unknown, misplaced or newer than its class file is ignored. The contents of annotations are
//! left to reflection.

use smallvec::SmallVec;

use super::code::exact_table;
use super::{Checker, Result, first_repeat, is_array, require};
use crate::attributes::skip_attributes;
use crate::nesting::{Disorder, first_disorder};
use crate::reader::{Reader, Truncated};
use crate::{AccessFlags, Attribute, Attributes, Constant, FormatError, Member, Utf8, version};

/// What has the attributes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Class,
    Field,
    Method,
    Component,
}

impl From<Truncated> for String {
    fn from(truncated: Truncated) -> Self {
        FormatError::from(truncated).to_string()
    }
}

/// The contents of an attribute that is one constant pool index.
fn sole_index(data: &[u8]) -> Option<u16> {
    data.try_into().ok().map(u16::from_be_bytes)
}

impl<'a> Checker<'_, 'a> {
    /// Whether the VM heeds an attribute here, and allows at most one of it.
    fn is_unique(&self, owner: Owner, name: Utf8<'_>) -> bool {
        let since = match (owner, name.0) {
            (Owner::Class, b"SourceFile" | b"SourceDebugExtension" | b"InnerClasses") => 0,
            (Owner::Method, b"Exceptions" | b"MethodParameters") => 0,
            (_, b"Signature" | b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations")
            | (_, b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations")
            | (Owner::Method, b"RuntimeVisibleParameterAnnotations" | b"RuntimeInvisibleParameterAnnotations")
            | (Owner::Method, b"AnnotationDefault")
            | (Owner::Class, b"EnclosingMethod") => version::JAVA_5,
            (Owner::Class, b"BootstrapMethods") => version::JAVA_7,
            (Owner::Class, b"NestHost" | b"NestMembers") => version::JAVA_11,
            (Owner::Class, b"Record") => version::JAVA_16,
            (Owner::Class, b"PermittedSubclasses") => version::JAVA_17,
            _ => return false,
        };
        self.since(since)
    }

    /// Checks what all owners have in common, and passes each unique attribute on to `check`.
    fn check_attributes(
        &self,
        owner: Owner,
        attributes: Attributes<'_, 'a>,
        mut check: impl FnMut(Attribute<'a>) -> Result,
    ) -> Result {
        let noun = match owner {
            Owner::Class => "classfile",
            Owner::Field => "field",
            Owner::Method => "method",
            Owner::Component => "Record component",
        };
        let mut seen = SmallVec::<[Utf8; 8]>::new();
        for attribute @ Attribute { name, data } in attributes {
            if (name == "Synthetic" || name == "Deprecated") && owner != Owner::Component {
                require!(self, data.is_empty(), "Invalid {name} {noun} attribute length {}", data.len());
            } else if self.is_unique(owner, name) {
                if seen.contains(&name) {
                    require!(self, owner != Owner::Class, "Multiple {name} attributes");
                    require!(self, name != "Exceptions" && name != "MethodParameters", "Multiple {name} attributes");
                    return Err(self.error(format_args!("Multiple {name} attributes for {noun}")));
                }
                seen.push(name);
                if name == "Signature" { self.check_signature(owner, data) } else { check(attribute) }?;
            }
        }
        Ok(())
    }

    fn check_signature(&self, owner: Owner, data: &[u8]) -> Result {
        let length = data.len();
        let index = sole_index(data).ok_or_else(|| match owner {
            Owner::Class => self.error(format_args!("Wrong Signature attribute length {length}")),
            Owner::Field => self.error(format_args!("Wrong size {length} for field's Signature attribute")),
            Owner::Method => self.error(format_args!("Invalid Signature attribute length {length}")),
            Owner::Component => {
                self.error(format_args!("Invalid Signature attribute length {length} in Record component"))
            }
        })?;
        let is_string = self.class.pool.utf8(index).is_some();
        require!(
            self,
            is_string || owner != Owner::Class,
            "Invalid constant pool index {index} in Signature attribute"
        );
        require!(self, is_string, "Invalid Signature attribute at constant pool index {index}");
        Ok(())
    }

    pub(super) fn check_field_attributes(&self, field: &Member) -> Result {
        let attributes = field.attributes(self.class);
        let mut values = attributes.clone().filter(|it| it.name == "ConstantValue" && field.flags.is_static());
        if let Some(Attribute { data, .. }) = values.next() {
            self.check_constant_value(field.descriptor(self.class), data)?;
            require!(self, values.next().is_none(), "Duplicate ConstantValue attribute");
        }
        self.check_attributes(Owner::Field, attributes, |_| Ok(()))
    }

    fn check_constant_value(&self, descriptor: Utf8<'_>, data: &[u8]) -> Result {
        let wrong_length = || self.error(format_args!("Invalid ConstantValue field attribute length {}", data.len()));
        let (pool, index) = (&self.class.pool, sole_index(data).ok_or_else(wrong_length)?);
        require!(
            self,
            (1..pool.count()).contains(&index),
            "Bad initial value index {index} in ConstantValue attribute"
        );
        match (descriptor.0, pool.get(index)) {
            (b"Z" | b"B" | b"C" | b"S" | b"I", Some(Constant::Integer(_)))
            | (b"F", Some(Constant::Float(_)))
            | (b"J", Some(Constant::Long(_)))
            | (b"D", Some(Constant::Double(_)))
            | (b"Ljava/lang/String;", Some(Constant::String(_))) => Ok(()),
            ([b'L', ..], _) => Err(self.error("Bad string initial value")),
            ([b'[', ..], _) => Err(self.error(format_args!("Unable to set initial value {index}"))),
            _ => Err(self.error("Inconsistent constant value type")),
        }
    }

    pub(super) fn check_method_attributes(&self, method: &Member) -> Result {
        self.check_attributes(Owner::Method, method.attributes(self.class), |Attribute { name, data }| {
            if name == "Exceptions" {
                for [index] in exact_table(data).ok_or_else(|| self.error("Exceptions attribute has wrong length"))? {
                    require!(self, self.is_class(index), "Exception name has bad type at constant pool {index}");
                }
            } else if name == "MethodParameters" && data.first().is_none_or(|&n| data.len() != 1 + 4 * usize::from(n)) {
                return Err(format!("Invalid MethodParameters method attribute length {} in class file", data.len()));
            }
            Ok(())
        })
    }

    pub(super) fn check_class_attributes(&self) -> Result {
        let (mut bootstrap_count, mut nest_attribute) = (None, None);
        self.check_attributes(Owner::Class, self.class.attributes(), |Attribute { name, data }| {
            if name.starts_with(b"Nest")
                && let Some(earlier) = nest_attribute.replace(name)
            {
                return Err(self.error(format_args!("Conflicting {earlier} and {name} attributes")));
            }
            let index = || sole_index(data).ok_or_else(|| self.wrong_length(name));
            match name.0 {
                b"SourceFile" => {
                    let index = index()?;
                    let is_string = self.class.pool.utf8(index).is_some();
                    require!(self, is_string, "Invalid SourceFile attribute at constant pool index {index}");
                }
                b"NestHost" => self.check_class_index("Nest-host ", index()?)?,
                b"NestMembers" => self.check_class_list(name, "Nest member ", data)?,
                b"PermittedSubclasses" => {
                    if self.class.flags.is_final() {
                        return Err(format!("PermittedSubclasses attribute in final class file {}", self.label));
                    }
                    self.check_class_list(name, "Permitted subclass ", data)?;
                }
                b"InnerClasses" => self.check_inner_classes(name, data)?,
                b"EnclosingMethod" => self.check_enclosing_method(data)?,
                b"BootstrapMethods" => bootstrap_count = Some(self.check_bootstrap_methods(data)?),
                b"Record" => self.check_record(data)?,
                _ => {}
            }
            Ok(())
        })?;
        let pool = &self.class.pool;
        if let Some(last) = (1..pool.count()).filter_map(|index| pool.dynamic(index)).map(|it| it.bootstrap_index).max()
        {
            let count = bootstrap_count.ok_or_else(|| self.error("Missing BootstrapMethods attribute"))?;
            require!(self, last < count, "Short length on BootstrapMethods");
        }
        Ok(())
    }

    fn wrong_length(&self, attribute: Utf8<'_>) -> String {
        self.error(format_args!("Wrong {attribute} attribute length"))
    }

    fn check_class_index(&self, role: &str, index: u16) -> Result {
        require!(self, self.is_class(index), "{role}class_info_index {index} has bad constant type");
        Ok(())
    }

    fn check_class_list(&self, attribute: Utf8<'_>, role: &str, data: &[u8]) -> Result {
        let mut rows = exact_table(data).ok_or_else(|| self.wrong_length(attribute))?;
        rows.try_for_each(|[index]| self.check_class_index(role, index))
    }

    fn check_inner_classes(&self, attribute: Utf8<'_>, data: &[u8]) -> Result {
        let (pool, is_strict) = (&self.class.pool, self.since(version::JAVA_5));
        let rows = if is_strict { exact_table(data) } else { Reader(data).table().ok() };
        let rows = rows.ok_or_else(|| self.wrong_length(attribute))?;
        for [inner, outer, name, flags] in rows {
            self.check_class_index("inner_", inner)?;
            if outer != 0 {
                self.check_class_index("outer_", outer)?;
                require!(self, !pool.class_name(outer).is_some_and(is_array), "Outer class is an array class");
            }
            require!(self, name == 0 || pool.utf8(name).is_some(), "inner_name_index {name} has bad constant type");
            require!(self, inner != outer, "Class is both outer and inner class");
            self.check_nested_class_flags(AccessFlags::from_bits_retain(flags))?;
        }
        let repeats = is_strict && first_repeat(rows).is_some() && first_disorder(rows) == Some(Disorder::Repetition);
        require!(self, !repeats, "Duplicate entry in InnerClasses attribute");
        Ok(())
    }

    fn check_enclosing_method(&self, data: &[u8]) -> Result {
        require!(self, data.len() == 4, "Wrong EnclosingMethod attribute length {}", data.len());
        let mut reader = Reader(data);
        let (class, method) = (reader.u16()?, reader.u16()?);
        require!(self, class != 0, "Invalid class index in EnclosingMethod attribute");
        require!(self, self.is_class(class), "Invalid or out-of-bounds class index in EnclosingMethod attribute");
        let is_method = method == 0 || self.class.pool.name_and_type(method).is_some();
        require!(self, is_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
        Ok(())
    }

    /// Gives their number.
    fn check_bootstrap_methods(&self, data: &[u8]) -> Result<u16> {
        let (pool, mut reader) = (&self.class.pool, Reader(data));
        require!(self, data.len() >= 2, "Invalid BootstrapMethods attribute length {}", data.len());
        let count = reader.u16()?;
        for _ in 0..count {
            let (Ok(handle), Ok(arguments)) = (reader.u16(), reader.table()) else {
                return Err(
                    self.error("Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value")
                );
            };
            require!(
                self,
                pool.method_handle(handle).is_some(),
                "bootstrap_method_index {handle} has bad constant type"
            );
            for [index] in arguments {
                let is_loadable = pool.get(index).is_some_and(|constant| constant.kind().is_some());
                require!(self, is_loadable, "argument_index {index} has bad constant type");
            }
        }
        require!(self, reader.0.is_empty(), "Bad length on BootstrapMethods");
        Ok(count)
    }

    fn check_record(&self, data: &'a [u8]) -> Result {
        let (pool, mut reader) = (&self.class.pool, Reader(data));
        let string = |role: &str, index: u16| {
            let invalid = format_args!("Invalid constant pool index {index} for {role} in Record attribute");
            pool.utf8(index).ok_or_else(|| self.error(invalid))
        };
        for _ in 0..reader.u16()? {
            self.check_field_signature(string("name", reader.u16()?)?, string("descriptor", reader.u16()?)?)?;
            let attributes = Attributes::new(pool, reader);
            skip_attributes(&mut reader, pool, "Record").map_err(|error| error.message(self.label))?;
            self.check_attributes(Owner::Component, attributes, |_| Ok(()))?;
        }
        require!(self, reader.0.is_empty(), "Record attribute has wrong length");
        Ok(())
    }
}
