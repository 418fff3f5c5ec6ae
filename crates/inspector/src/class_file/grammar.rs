//! The regular structures of JVMS chapter 4, as data. Names are the specification's.

use Item::*;

use super::Flagged;

#[derive(Clone, Copy)]
pub enum Item {
    /// An unsigned number of this many bytes.
    Number(&'static str, usize),
    /// A two-byte index into the constant pool.
    Pool(&'static str),
    Flags(&'static str, Flagged),
    /// A count of this many bytes, then that many rows.
    Table(&'static str, usize, &'static [Item]),
    Attributes,
    Bytecode,
    /// Whatever is left, as text.
    Text(&'static str),
    StackMapFrame,
    ElementValue,
    TypeTarget,
}

const fn u2(name: &'static str) -> Item {
    Number(name, 2)
}

const NAME: Item = Pool("name_index");
const DESCRIPTOR: Item = Pool("descriptor_index");

pub const AFTER_CONSTANT_POOL: &[Item] = &[
    Flags("access_flags", Flagged::Class),
    Pool("this_class"),
    Pool("super_class"),
    Table("interfaces", 2, &[Pool("interface")]),
    Table("fields", 2, &[Flags("access_flags", Flagged::Field), NAME, DESCRIPTOR, Attributes]),
    Table("methods", 2, &[Flags("access_flags", Flagged::Method), NAME, DESCRIPTOR, Attributes]),
    Attributes,
];

/// What follows the tag of a constant pool entry other than `Utf8`.
pub fn constant(kind: &str) -> &'static [Item] {
    match kind {
        "Integer" | "Float" => &[Number("bytes", 4)],
        "Long" | "Double" => &[Number("high_bytes", 4), Number("low_bytes", 4)],
        "String" => &[Pool("string_index")],
        "Fieldref" | "Methodref" | "InterfaceMethodref" => &[Pool("class_index"), Pool("name_and_type_index")],
        "NameAndType" => &[NAME, DESCRIPTOR],
        "MethodHandle" => &[Number("reference_kind", 1), Pool("reference_index")],
        "MethodType" => &[DESCRIPTOR],
        "Dynamic" | "InvokeDynamic" => &[Number("bootstrap_method_attr_index", 2), Pool("name_and_type_index")],
        _ => &[NAME],
    }
}

const PAIRS: Item = Table("element_value_pairs", 2, &[Pool("element_name_index"), ElementValue]);
pub const ANNOTATION: &[Item] = &[Pool("type_index"), PAIRS];
const ANNOTATIONS: Item = Table("annotations", 2, ANNOTATION);
const TYPE_PATH: Item = Table("type_path", 1, &[Number("type_path_kind", 1), Number("type_argument_index", 1)]);
const START: Item = u2("start_pc");
const LENGTH: Item = u2("length");
const INDEX: Item = u2("index");

const CODE: &[Item] = &[
    u2("max_stack"),
    u2("max_locals"),
    Bytecode,
    Table("exception_table", 2, &[START, u2("end_pc"), u2("handler_pc"), Pool("catch_type")]),
    Attributes,
];

const INNER_CLASS: &[Item] = &[
    Pool("inner_class_info_index"),
    Pool("outer_class_info_index"),
    Pool("inner_name_index"),
    Flags("inner_class_access_flags", Flagged::Class),
];

const TO: Item = Table("to", 2, &[Pool("module")]);
const MODULE: &[Item] = &[
    Pool("module_name_index"),
    Flags("module_flags", Flagged::Module),
    Pool("module_version_index"),
    Table(
        "requires",
        2,
        &[Pool("requires_index"), Flags("requires_flags", Flagged::Requires), Pool("requires_version_index")],
    ),
    Table("exports", 2, &[Pool("exports_index"), Flags("exports_flags", Flagged::Parameter), TO]),
    Table("opens", 2, &[Pool("opens_index"), Flags("opens_flags", Flagged::Parameter), TO]),
    Table("uses", 2, &[Pool("uses_index")]),
    Table("provides", 2, &[Pool("provides_index"), Table("with", 2, &[Pool("provides_with_index")])]),
];

/// The contents of each attribute of JVMS 4.7. Those of any other are shown as bytes.
pub fn attribute(name: &str) -> &'static [Item] {
    match name {
        "ConstantValue" => &[Pool("constantvalue_index")],
        "Code" => CODE,
        "StackMapTable" => &[Table("entries", 2, &[StackMapFrame])],
        "Exceptions" => &[Table("exception_index_table", 2, &[Pool("exception")])],
        "InnerClasses" => &[Table("classes", 2, INNER_CLASS)],
        "EnclosingMethod" => &[Pool("class_index"), Pool("method_index")],
        "Signature" => &[Pool("signature_index")],
        "SourceFile" => &[Pool("sourcefile_index")],
        "SourceDebugExtension" => &[Text("debug_extension")],
        "LineNumberTable" => &[Table("line_number_table", 2, &[START, Number("line_number", 2)])],
        "LocalVariableTable" => &[Table("local_variable_table", 2, &[START, LENGTH, NAME, DESCRIPTOR, INDEX])],
        "LocalVariableTypeTable" => {
            &[Table("local_variable_type_table", 2, &[START, LENGTH, NAME, Pool("signature_index"), INDEX])]
        }
        "RuntimeVisibleAnnotations" | "RuntimeInvisibleAnnotations" => &[ANNOTATIONS],
        "RuntimeVisibleParameterAnnotations" | "RuntimeInvisibleParameterAnnotations" => {
            &[Table("parameter_annotations", 1, &[ANNOTATIONS])]
        }
        "RuntimeVisibleTypeAnnotations" | "RuntimeInvisibleTypeAnnotations" => {
            &[Table("annotations", 2, &[TypeTarget, TYPE_PATH, Pool("type_index"), PAIRS])]
        }
        "AnnotationDefault" => &[ElementValue],
        "BootstrapMethods" => &[Table(
            "bootstrap_methods",
            2,
            &[Pool("bootstrap_method_ref"), Table("bootstrap_arguments", 2, &[Pool("argument")])],
        )],
        "MethodParameters" => &[Table("parameters", 1, &[NAME, Flags("access_flags", Flagged::Parameter)])],
        "Module" => MODULE,
        "ModulePackages" => &[Table("packages", 2, &[Pool("package_index")])],
        "ModuleMainClass" => &[Pool("main_class_index")],
        "NestHost" => &[Pool("host_class_index")],
        "NestMembers" | "PermittedSubclasses" => &[Table("classes", 2, &[Pool("class")])],
        "Record" => &[Table("components", 2, &[NAME, DESCRIPTOR, Attributes])],
        _ => &[],
    }
}

/// What follows the tag of an `element_value` (JVMS 4.7.16.1).
pub fn element_value(tag: u8) -> Option<&'static [Item]> {
    Some(match tag {
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' => &[Pool("const_value_index")],
        b'e' => &[Pool("type_name_index"), Pool("const_name_index")],
        b'c' => &[Pool("class_info_index")],
        b'@' => ANNOTATION,
        b'[' => &[Table("values", 2, &[ElementValue])],
        _ => return None,
    })
}

/// What follows the `target_type` of a type annotation (JVMS 4.7.20.1).
pub fn type_target(target_type: u8) -> Option<&'static [Item]> {
    Some(match target_type {
        0x00 | 0x01 => &[Number("type_parameter_index", 1)],
        0x10 => &[Number("supertype_index", 2)],
        0x11 | 0x12 => &[Number("type_parameter_index", 1), Number("bound_index", 1)],
        0x13..=0x15 => &[],
        0x16 => &[Number("formal_parameter_index", 1)],
        0x17 => &[Number("throws_type_index", 2)],
        0x40 | 0x41 => &[Table("table", 2, &[START, LENGTH, INDEX])],
        0x42 => &[Number("exception_table_index", 2)],
        0x43..=0x46 => &[Number("offset", 2)],
        0x47..=0x4b => &[Number("offset", 2), Number("type_argument_index", 1)],
        _ => return None,
    })
}

/// The names of `verification_type_info`'s tags (JVMS 4.7.4).
pub const VERIFICATION_TYPES: [&str; 9] =
    ["top", "int", "float", "double", "long", "null", "uninitializedThis", "object", "uninitialized"];
