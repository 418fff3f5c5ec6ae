//! Turns a method's bytecode and profile into optimised SSA.
//!
//! ```text
//! parse      one pass that inlines, prunes, folds, numbers values and removes checks and loads
//! simplify   redundant phis and dead code
//! escape     objects and boxes that never leave the method become values, and their locks go
//! locks      a monitor that would be entered again at once is kept
//! selects    branches that only choose a value become selections
//! loops      invariant code and range checks move ahead of their loops, and small ones are vectorised or unrolled
//! ```
//!
//! Whatever the profile never saw is left out, behind a guard that hands the frame back to the interpreter.
//!
//! This crate knows no address and no machine. It learns about the program only through [`Program`].

#![forbid(unsafe_code)]

mod bit_set;
mod body;
mod graph;
mod intrinsic;
mod ops;
mod oracle;
mod parse;
pub mod passes;
mod print;

pub use bit_set::BitSet;
pub use body::Body;
pub use graph::{Block, BlockId, Exit, Graph, Inst, List, State, StateId, Value, Virtual};
pub use intrinsic::Intrinsic;
pub use ops::*;
pub use oracle::*;
pub use parse::parse;
pub use siphon_classfile::{Bci, BinaryOp};

/// The bit that marks an `Unsafe` offset as the address of a class variable.
pub const VARIABLE_OFFSET_BIT: u32 = 40;

/// What to compile, and how.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub method: MethodId,
    /// The loop at which an interpreted frame enters. The only argument is then the address of its locals and
    /// operands, eight bytes each.
    pub osr: Option<Bci>,
    /// Whether to leave out what the profile never saw.
    pub prune: bool,
    /// Whether the method is hot enough to repay inlining outside its loops.
    pub thorough: bool,
    /// Whether each guard must resume in its own method. From a caller, the interpreter may call other compiled code
    /// instead, and never see what the guard did.
    pub precise: bool,
    /// Whether to deoptimise now and then for no reason.
    pub stress: bool,
    /// Whether a debugger must find every object, and hear of every throw and catch.
    pub is_debugged: bool,
    /// The size of the vectors that the processor has, or zero.
    pub vector_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Bailout {
    #[error("the bytecode has subroutines, unbalanced locking or a huge frame")]
    Unsupported,
    #[error("the method is too large")]
    TooLarge,
}

pub fn optimize(program: &mut impl Program, request: Request) -> Result<Graph, Bailout> {
    let mut graph = parse(program, request)?;
    passes::simplify(&mut graph);
    passes::replace_objects(&mut graph, |class| !request.is_debugged && !program.class(class).is_reference);
    passes::coarsen_locks(&mut graph);
    if passes::remove_branches(&mut graph, true) {
        passes::simplify(&mut graph);
    }
    if passes::optimize_loops(&mut graph, request, |site| !program.hoisting_failed(site)) {
        // Hoisting may have emptied both sides of one.
        passes::remove_branches(&mut graph, false);
        passes::simplify(&mut graph);
    }
    Ok(graph)
}
