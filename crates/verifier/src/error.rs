//! Why a method cannot be analysed.

use siphon_classfile::{Bci, DecodeError};
use thiserror::Error;

/// Apart from `NoCode` and `TooComplex`, each of these proves that the method is unverifiable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum AnalysisError {
    #[error("Method has no code")]
    NoCode,
    #[error("Method is too complex to analyse")]
    TooComplex,
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("Arguments can't fit into locals")]
    Arguments,
    #[error("Illegal exception table range")]
    HandlerRange,
    #[error("Bytecode index {0} is a target but starts no instruction")]
    MisalignedTarget(Bci),
    #[error("Control flow falls through code end")]
    FallsOffEnd,
    #[error("Inconsistent stack height at bytecode index {0}")]
    StackHeight(Bci),
    #[error("Operand stack overflow at bytecode index {0}")]
    StackOverflow(Bci),
    #[error("Operand stack underflow at bytecode index {0}")]
    StackUnderflow(Bci),
    #[error("Bad type on operand stack at bytecode index {0}")]
    OperandType(Bci),
    #[error("Illegal local variable number at bytecode index {0}")]
    LocalIndex(Bci),
    #[error("Bad local variable type at bytecode index {0}")]
    LocalType(Bci),
    #[error("Illegal type at constant pool entry {0}")]
    Constant(u16),
}

/// Bounds the time and memory that one method can claim.
pub(crate) fn check_size(blocks: usize, items_per_block: usize) -> Result<(), AnalysisError> {
    if blocks > 1 << 17 || blocks * items_per_block > 1 << 26 { Err(AnalysisError::TooComplex) } else { Ok(()) }
}
