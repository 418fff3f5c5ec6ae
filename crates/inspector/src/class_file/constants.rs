//! Constant pool entries, spelled much as `javap` spells them.

use siphon_classfile::{ClassFile, Constant};

/// The entry's name in JVMS table 4.4-A, without `CONSTANT_`.
pub fn constant_kind(constant: &Constant<'_>) -> &'static str {
    match constant {
        Constant::Utf8(_) => "Utf8",
        Constant::Integer(_) => "Integer",
        Constant::Float(_) => "Float",
        Constant::Long(_) => "Long",
        Constant::Double(_) => "Double",
        Constant::Class(_) => "Class",
        Constant::String(_) => "String",
        Constant::FieldRef(_) => "Fieldref",
        Constant::MethodRef(member) if member.is_interface => "InterfaceMethodref",
        Constant::MethodRef(_) => "Methodref",
        Constant::NameAndType(_) => "NameAndType",
        Constant::MethodHandle(_) => "MethodHandle",
        Constant::MethodType(_) => "MethodType",
        Constant::Dynamic(_) => "Dynamic",
        Constant::InvokeDynamic(_) => "InvokeDynamic",
        Constant::Module(_) => "Module",
        Constant::Package(_) => "Package",
    }
}

/// The entry with every index in it followed. Empty if there is no such entry.
pub fn constant_text(file: &ClassFile<'_>, index: u16) -> String {
    use Constant::*;
    match file.pool.get(index) {
        None => std::string::String::new(),
        Some(Utf8(text) | Class(text) | MethodType(text) | Module(text) | Package(text)) => text.to_string(),
        Some(String(text)) => format!("\"{text}\""),
        Some(Integer(value)) => value.to_string(),
        Some(Long(value)) => format!("{value}L"),
        Some(Float(value)) => format!("{value:?}f"),
        Some(Double(value)) => format!("{value:?}"),
        Some(FieldRef(member) | MethodRef(member)) => {
            let class = file.pool.class_name(member.class_index).unwrap_or_default();
            format!("{class}.{}:{}", member.name, member.descriptor)
        }
        Some(NameAndType(both)) => format!("{}:{}", both.name, both.descriptor),
        Some(MethodHandle(handle)) => {
            let member = file.pool.member_ref(handle.member_index).map(|_| constant_text(file, handle.member_index));
            format!("{:?} {}", handle.kind, member.unwrap_or_default())
        }
        Some(Dynamic(site) | InvokeDynamic(site)) => format!("{}:{}", site.name, site.descriptor),
    }
}
