//! Why verification fails, in HotSpot's words. Its type checker and its older verifier each have their own.

use std::fmt::Display;

use siphon_classfile::{DecodeError, Member, mnemonic};
use thiserror::Error;

use super::Verifier;
use crate::AnalysisError;

pub(super) type Result<T = (), E = Box<Fault>> = std::result::Result<T, E>;

/// A class could not be loaded. The [`Hierarchy`](super::Hierarchy) knows why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoadFailed;

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum VerifyError {
    /// The message of a `VerifyError`.
    #[error("{0}")]
    Unverifiable(String),
    /// The message of a `ClassFormatError`, for a table that makes no sense beside the code.
    #[error("{0}")]
    Malformed(String),
    #[error("a class could not be loaded")]
    LoadFailed,
}

/// An error that has yet to be told where it happened.
pub(super) enum Fault {
    Verify(String),
    Format(String),
    StackMapFormat(&'static str),
    LoadFailed,
}

impl Fault {
    #[cold]
    pub fn verify(message: impl Display) -> Box<Self> {
        Box::new(Self::Verify(message.to_string()))
    }

    #[cold]
    pub fn format(message: impl Display) -> Box<Self> {
        Box::new(Self::Format(message.to_string()))
    }
}

impl From<LoadFailed> for Box<Fault> {
    fn from(_: LoadFailed) -> Self {
        Box::new(Fault::LoadFailed)
    }
}

impl Verifier<'_, '_> {
    /// A fault as type checking words it, and as type inference does.
    #[cold]
    pub(super) fn fault(&self, checked: impl Display, inferred: impl Display) -> Box<Fault> {
        if self.is_inferring { Fault::verify(inferred) } else { Fault::verify(checked) }
    }

    #[inline]
    pub(super) fn require(&self, condition: bool, checked: &str, inferred: &str) -> Result {
        if condition { Ok(()) } else { Err(self.fault(checked, inferred)) }
    }

    pub(super) fn mnemonic(&self) -> &'static str {
        mnemonic(self.byte(0)).unwrap_or("<illegal>")
    }

    /// The name of the class as `Class.getName` spells it.
    pub(super) fn external_name(&self) -> String {
        self.name.to_string().replace('/', ".")
    }

    #[cold]
    pub(super) fn report(&self, method: &Member, fault: Fault) -> VerifyError {
        let (class, name, descriptor) = (self.name, method.name(self.class), method.descriptor(self.class));
        let place = format_args!("(class: {class}, method: {name} signature: {descriptor})");
        match fault {
            Fault::Verify(message) if self.is_inferring => VerifyError::Unverifiable(format!("{place} {message}")),
            Fault::Format(message) if self.is_inferring => VerifyError::Malformed(format!("{place} {message}")),
            Fault::Verify(message) => VerifyError::Unverifiable(format!(
                "{message}\nException Details:\n  Location:\n    {class}.{name}{descriptor} @{}: {}\n",
                self.bci,
                self.mnemonic()
            )),
            Fault::Format(message) => {
                VerifyError::Malformed(format!("{message} in method '{}'", self.hierarchy.describe(name, descriptor)))
            }
            Fault::StackMapFormat(message) => VerifyError::Malformed(format!("StackMapTable format error: {message}")),
            Fault::LoadFailed => VerifyError::LoadFailed,
        }
    }

    #[cold]
    pub(super) fn decode_fault(&mut self, error: DecodeError) -> Box<Fault> {
        let (DecodeError::BadInstruction(bci) | DecodeError::BadTarget(bci, _) | DecodeError::Truncated(bci)) = error;
        self.bci = bci;
        match (error, self.mnemonic()) {
            (DecodeError::BadTarget(..), "tableswitch") if self.is_inferring => {
                Fault::verify("Illegal branch in tableswitch")
            }
            (DecodeError::BadTarget(_, target), _) => self.missing_target(target),
            (DecodeError::Truncated(_), _) => self.fault(
                "Bad instruction",
                format_args!("Code stops in the middle of instruction  starting at offset {bci}"),
            ),
            (_, "newarray") => self.fault("Illegal newarray instruction", "Bad type passed to newarray"),
            (_, "multianewarray") => self.illegal_dimensions(0),
            (_, "lookupswitch") => self.fault("Bad lookupswitch instruction", "Unsorted lookup switch"),
            (_, mnemonic) => self.fault(
                match self.byte(0) {
                    _ if mnemonic == "wide" => "Bad wide instruction".into(),
                    // HotSpot has a use of its own for these.
                    opcode @ 0xca..=0xee => format!("Bad instruction: {opcode:02x}"),
                    _ => "Bad instruction".into(),
                },
                format_args!("Illegal instruction found at offset {bci}"),
            ),
        }
    }

    #[cold]
    pub(super) fn missing_target(&self, target: impl Display) -> Box<Fault> {
        self.fault(
            format_args!("Expecting a stackmap frame at branch target {target}"),
            "Illegal target of jump or branch",
        )
    }

    #[cold]
    pub(super) fn illegal_dimensions(&self, dimensions: u8) -> Box<Fault> {
        self.fault(
            format_args!("Illegal dimension in multianewarray instruction: {dimensions}"),
            "Illegal dimension argument",
        )
    }

    #[cold]
    pub(super) fn analysis_fault(&self, error: AnalysisError) -> Box<Fault> {
        match error {
            AnalysisError::MisalignedTarget(target) => self.missing_target(target),
            AnalysisError::FallsOffEnd => self.fault(error, "Falling off the end of the code"),
            _ => Fault::verify(error),
        }
    }
}
