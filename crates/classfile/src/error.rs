//! What can be wrong with a class file. The messages are HotSpot's, since programs print them.

use thiserror::Error;

use crate::Bci;

/// The cause of a `ClassFormatError`.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum FormatError {
    #[error("Truncated class file")]
    Truncated,
    #[error("Incompatible magic value {0}")]
    Magic(u32),
    #[error("Extra bytes at the end")]
    ExtraBytes,
    #[error("Illegal constant pool size {0}")]
    PoolSize(u16),
    #[error("Unknown constant tag {0}")]
    UnknownTag(u8),
    #[error("Class file version does not support constant tag {0}")]
    TagTooNew(u8),
    #[error("Invalid constant pool entry {0}")]
    PoolEntry(u16),
    #[error("Invalid constant pool index {0}")]
    PoolIndex(u16),
    #[error("Invalid constant pool index {0}")]
    HandleTarget(u16, &'static str),
    #[error("Invalid constant pool index {0} for field {1}")]
    FieldString(u16, &'static str),
    #[error("Illegal constant pool index {0} for method {1}")]
    MethodString(u16, &'static str),
    /// With what has the attribute.
    #[error("Invalid {1} attribute name index {0}")]
    AttributeName(u16, &'static str),
    #[error("Bad method handle kind at constant pool index {0}")]
    MethodHandleKind(u16),
    #[error("Invalid this class index {0} in constant pool")]
    ThisClass(u16),
    #[error("Invalid superclass index {0}")]
    SuperClass(u16),
    #[error("Interface name has bad constant pool index {0}")]
    Interface(u16),
    #[error("Invalid method Code length {0}")]
    CodeLength(u32),
    #[error("Code segment has wrong length")]
    CodeSegment,
    #[error("{0} has wrong length")]
    TableLength(&'static str),
    #[error("Wrong {0} attribute length")]
    IndexLength(&'static str),
    #[error("Multiple Code attributes")]
    MultipleCode,
    #[error("Absent Code attribute in method that is not native or abstract")]
    AbsentCode,
    #[error("Code attribute in native or abstract methods")]
    UnexpectedCode,
}

impl FormatError {
    /// The exception's detail message, for the class that was to be defined as `class_name`.
    pub fn message(&self, class_name: impl std::fmt::Display) -> String {
        match self {
            Self::Truncated => self.to_string(),
            Self::ExtraBytes => format!("{self} of class file {class_name}"),
            Self::HandleTarget(_, wanted) => format!("{self} in class file {class_name} (not {wanted})"),
            Self::AttributeName(index, "class") => {
                format!("Attribute name has bad constant pool index {index} in class file {class_name}")
            }
            Self::AttributeName(index, "field") => {
                format!("Invalid field attribute index {index} in class file {class_name}")
            }
            _ => format!("{self} in class file {class_name}"),
        }
    }
}

/// Why the bytes at some index are no instruction: the cause of a `VerifyError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum DecodeError {
    #[error("Bad instruction at bytecode index {0}")]
    BadInstruction(Bci),
    #[error("Illegal target of jump or branch at bytecode index {0}")]
    BadTarget(Bci, i32),
    #[error("Code ends within the instruction at bytecode index {0}")]
    Truncated(Bci),
}
