//! A class file's checksum, and its class and members as source code would declare them.

use sha2::{Digest, Sha256};
use siphon_classfile::{AccessFlags, ClassFile, Member, Utf8};
use siphon_method_area::{Signature, TypeName};

use super::Flagged;
use super::structure::Part;

const SOURCE_MODIFIERS: [&str; 10] = [
    "public",
    "private",
    "protected",
    "static",
    "final",
    "synchronized",
    "volatile",
    "transient",
    "native",
    "abstract",
];

fn modifiers(of: Flagged, flags: AccessFlags) -> String {
    let names = of.names(flags.bits());
    names.split(' ').filter(|name| SOURCE_MODIFIERS.contains(name)).flat_map(|name| [name, " "]).collect()
}

/// `keyword` and the class names after it, or nothing if there are none.
fn clause<'a>(keyword: &str, names: impl IntoIterator<Item = Utf8<'a>>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| name.to_string().replace('/', ".")).collect();
    if names.is_empty() { String::new() } else { format!(" {keyword} {}", names.join(", ")) }
}

fn class(file: &ClassFile<'_>) -> String {
    let (flags, keyword, inherits) = match file.flags.is_interface() {
        true => (file.flags - AccessFlags::ABSTRACT, "interface", "extends"),
        false => (file.flags, "class", "implements"),
    };
    let superclass = file.super_name().filter(|name| *name != "java/lang/Object");
    let name = clause(keyword, [file.name()]);
    let supertypes = clause("extends", superclass) + &clause(inherits, file.interface_names());
    format!("{}{}{supertypes}", modifiers(Flagged::Class, flags), name.trim_start())
}

fn field(file: &ClassFile<'_>, field: &Member) -> String {
    format!("{}{} {}", modifiers(Flagged::Field, field.flags), TypeName(field.descriptor(file)), field.name(file))
}

fn method(file: &ClassFile<'_>, method: &Member) -> String {
    let signature = Signature { class: None, name: method.name(file), descriptor: method.descriptor(file) };
    let throws = clause("throws", method.exceptions(file).filter_map(|index| file.pool.class_name(index)));
    format!("{}{signature}{throws}", modifiers(Flagged::Method, method.flags))
}

/// A part that has no bytes of its own.
pub fn overview(file: &ClassFile<'_>) -> Part {
    let checksum: String = Sha256::digest(file.bytes()).iter().map(|byte| format!("{byte:02x}")).collect();
    let facts = [("size".into(), format!("{} B", file.bytes().len())), ("SHA-256".into(), checksum)];
    let fields = file.fields().iter().enumerate().map(|(index, it)| (format!("field {index}"), field(file, it)));
    let methods = file.methods().iter().enumerate().map(|(index, it)| (format!("method {index}"), method(file, it)));
    let parts =
        facts.into_iter().chain(fields).chain(methods).map(|(name, value)| Part::derived(name, value, Vec::new()));
    Part::derived("declaration".into(), class(file), parts.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_and_its_members_read_as_source_code() {
        let utf8 = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
        let names = [utf8("p/A"), vec![7, 0, 1], utf8("p/B"), vec![7, 0, 3], utf8("x"), utf8("[I"), utf8("(JLp/A;)V")];
        let members = [0, 1, 0, 0x4a, 0, 5, 0, 6, 0, 0, 0, 1, 4, 4, 0, 5, 0, 7, 0, 0];
        let header = [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 61, 0, 8];
        let bytes = [&header[..], &names.concat(), &[4, 0x21, 0, 2, 0, 4, 0, 0], &members, &[0, 0]].concat();
        let file = ClassFile::parse(&bytes).unwrap();
        assert_eq!(class(&file), "public abstract class p.A extends p.B");
        assert_eq!(field(&file, &file.fields()[0]), "private static volatile int[] x");
        assert_eq!(method(&file, &file.methods()[0]), "protected abstract void x(long, p.A)");
    }
}
