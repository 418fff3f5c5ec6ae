//! Machine code from the optimiser's graph, by way of Cranelift.
//!
//! Cranelift can neither say where a value is at a call nor follow a moving object. So this crate keeps every value
//! that outlives a safepoint in a frame slot of its own choosing, and hands Cranelift only the short stretches in
//! between.
//!
//! # Invariants
//!
//! - **No register holds a reference across a safepoint.** References are read back from their slots afterwards.
//! - **Code holds no address of this process.** All of them are [`Relocation`]s.
//!
//! This is the only crate that knows Cranelift. It knows nothing of a running VM.

#![forbid(unsafe_code)]

mod arch;
mod arithmetic;
mod calls;
mod code;
mod control;
mod homes;
mod liveness;
mod lower;
mod memory;
mod objects;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, control::ControlPlane};
use siphon_optimizer::Graph;

pub use arch::{CALL_BYTES, call_instruction};
pub use code::{
    Code, FrameEntry, Location, ObjectEntry, Relocation, RelocationKind, Resume, Safepoint, Span, Stub, Tables, Target,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this processor is not supported: {0}")]
    Processor(String),
    #[error("the frame is too large")]
    FrameTooLarge,
    #[error("code generation failed: {0}")]
    Backend(String),
}

/// The largest frame. The stack check precedes a frame, so the stack's reserve must have room for one.
pub const MAX_FRAME_BYTES: u32 = 16 << 10;

/// How code is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// By a call. If the stack is full or a safepoint is due, the call goes to [`Stub::Interpret`] instead.
    /// With a `counter`, each call decrements the `i32` at that offset of the method, until [`Stub::StillHot`].
    Call { counter: Option<u8> },
    /// From a loop in the interpreter.
    Loop,
}

/// A code generator for this processor, with buffers that it reuses.
pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
}

impl Backend {
    /// With `verify`, Cranelift checks what it is given.
    pub fn new(verify: bool) -> Result<Backend, Error> {
        let unsupported = |error: &dyn std::fmt::Display| Error::Processor(error.to_string());
        let mut flags = settings::builder();
        // The optimiser has already done what Cranelift's middle end would.
        for (name, value) in [
            ("opt_level", "none"),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
            ("enable_verifier", if verify { "true" } else { "false" }),
        ] {
            flags.set(name, value).map_err(|error| unsupported(&error))?;
        }
        let builder = cranelift_native::builder().map_err(|error| unsupported(&error))?;
        let isa = builder.finish(settings::Flags::new(flags)).map_err(|error| unsupported(&error))?;
        Ok(Backend { isa, context: Context::new() })
    }

    /// Everything about the processor that the code depends on.
    pub fn features(&self) -> String {
        self.isa.isa_flags().iter().map(|flag| format!("{flag} ")).collect()
    }

    pub fn compile(&mut self, graph: &Graph, entry: Entry) -> Result<Code, Error> {
        self.context.clear();
        let lowered = lower::lower(graph, &mut self.context.func);
        match self.context.compile(&*self.isa, &mut ControlPlane::default()) {
            Ok(compiled) => lowered.finish(compiled, entry),
            Err(error) => Err(Error::Backend(format!("{:?}", error.inner))),
        }
    }
}
