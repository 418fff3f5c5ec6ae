//! The `class` file format (JVMS chapter 4) and the instruction set (chapter 6).
//!
//! [`ClassFile::parse`] makes one pass over the bytes and keeps only offsets into them. Everything
//! else is a view, decoded when asked for. [`ClassFile::check_format`] makes the further checks
//! that a class from an untrusted source must pass.
//!
//! # Invariants
//!
//! - **No input causes a panic.**
//! - **A parsed class is well-formed in outline.** Its constant pool entries refer to entries of
//!   the right kinds, so do its header and members, and every attribute lies within its parent.
//! - **Views are total.** An attribute or table row whose contents are malformed reads as absent.
//!
//! This crate knows nothing of class loaders, resolution or objects.

#![forbid(unsafe_code)]

mod annotations;
mod attributes;
mod class;
mod code;
mod constant_pool;
mod descriptor;
mod disassembly;
mod error;
mod flags;
mod format;
mod instruction;
mod nesting;
mod opcodes;
mod operands;
mod reader;
mod utf8;
pub mod version;
mod writer;

pub use attributes::{Attribute, Attributes, BootstrapMethod, MethodParameter, RecordComponent};
pub use class::{ClassFile, Member, Tables};
pub use code::{Code, ExceptionHandler, LineNumber, LocalVariable};
pub use constant_pool::{Constant, ConstantPool, DynamicRef, MemberRef, MethodHandleRef, NameAndType, ReferenceKind};
pub use descriptor::{BasicType, FieldType, Kind, MethodDescriptor, Parameters};
pub use error::{DecodeError, FormatError};
pub use flags::AccessFlags;
pub use format::Names;
pub use instruction::{BinaryOp, Condition, Instruction, Instructions, InvokeKind, Switch};
pub use nesting::{EnclosingMethod, InnerClass};
pub use opcodes::mnemonic;
pub use reader::{Indices, Reader, Truncated};
pub use utf8::{Utf8, Utf16Units, encode_modified_utf8};
pub use writer::{Branch, ClassWriter, CodeWriter, opcode_of};

/// A bytecode index: an offset into a method's code, always below 65536.
pub type Bci = u32;
