//! Whether a class's bytecode is safe ([`verify`]), and what a method's bytecode implies about its frame
//! ([`SlotTypes`]): control flow, slot types, liveness and locking.
//!
//! ```text
//! bytecode -> blocks -> subroutines copied -> slot types, monitors -> liveness, on demand
//! ```
//!
//! The analysis tracks computational types only. It loads no class, ignores `StackMapTable`, and
//! cannot tell one reference type from another, so it serves trusted classes as well as verified ones.

#![forbid(unsafe_code)]

mod blocks;
mod control_flow;
mod error;
mod liveness;
mod monitors;
mod slot_types;
mod state;
mod subroutines;
mod verification;

pub use control_flow::{Block, BlockId, ControlFlow, HandlerEdge};
pub use error::AnalysisError;
pub use liveness::{Liveness, LocalSet};
pub use slot_types::SlotTypes;
pub use state::{SlotType, State};
pub use verification::{Hierarchy, LoadFailed, VerifyError, verify};
