//! Verification (JVMS 4.10), by type checking or, for class files without stack maps, by type inference.
//!
//! ```text
//! checking --- stack_maps
//!          \
//!           rules, members -- operands, frame -- subtyping -- Hierarchy
//!          /
//! inference -- subroutines -- ControlFlow
//! ```
//!
//! # Invariants
//!
//! - **One set of rules.** The two procedures differ only in where the frame at a join comes from.
//! - **A class is loaded only where HotSpot loads it**, to compare two types whose names differ. Programs with
//!   optional dependencies rely on that.
//! - **[`SlotTypes`] can analyse whatever is accepted.**

mod checking;
mod fault;
mod frame;
mod inference;
mod members;
mod operands;
mod rules;
mod stack_maps;
mod subroutines;
mod subtyping;
mod types;

use siphon_classfile::{Bci, ClassFile, Code, Member, Utf8, version};

use self::fault::{Fault, Result};
pub use self::fault::{LoadFailed, VerifyError};
use self::frame::Frame;
use self::operands::Operands;
use self::stack_maps::StackMaps;
use self::types::{Names, Type};
use crate::error::check_size;
use crate::{AnalysisError, SlotTypes};

/// How many slots may be compared for one method. Handlers, locals and stores multiply, so without a bound a small
/// file could take hours.
const BUDGET: usize = 1 << 28;

/// What verification asks about other classes, each named as the loader of the class being verified knows it.
/// None of them is an array class.
pub trait Hierarchy<'a> {
    /// Loads `class`.
    fn is_interface(&mut self, class: Utf8<'a>) -> Result<bool, LoadFailed>;

    /// Loads both, and says whether `ancestor` is `class` or one of its superclasses.
    fn is_subclass(&mut self, class: Utf8<'a>, ancestor: Utf8<'a>) -> Result<bool, LoadFailed>;

    /// Loads both, and names the nearest superclass that they share.
    fn common_superclass(&mut self, first: Utf8<'a>, second: Utf8<'a>) -> Result<Utf8<'a>, LoadFailed>;

    /// Whether `class` names a superclass of the class being verified, in which this field or method resolves to a
    /// protected member from another run-time package (JVMS 4.10.1.8). Loads nothing but that superclass.
    fn is_protected(&mut self, class: Utf8<'a>, name: Utf8<'a>, descriptor: Utf8<'a>) -> Result<bool, LoadFailed>;

    /// Whether `invokespecial` is held to direct superinterfaces by what it names, rather than by its constant's tag.
    fn checks_special_targets(&self) -> bool;

    /// A method of the class being verified, as error messages spell it.
    fn describe(&self, name: Utf8<'a>, descriptor: Utf8<'a>) -> String;
}

/// Verifies every method of `class`, which goes by `name`: a hidden class is not known by the name in its file.
pub fn verify<'a>(class: &ClassFile<'a>, name: Utf8<'a>, hierarchy: &mut dyn Hierarchy<'a>) -> Result<(), VerifyError> {
    let mut verifier = Verifier::new(class, name, hierarchy);
    let Err(error) = verifier.verify_methods() else { return Ok(()) };
    if class.major_version != version::JAVA_6 || !verifier.may_fall_back {
        return Err(error);
    }
    verifier.is_inferring = true;
    verifier.verify_methods().map_err(|second| if second == VerifyError::LoadFailed { second } else { error })
}

/// The state of verifying one class. Its buffers serve each method in turn.
struct Verifier<'v, 'a> {
    class: &'v ClassFile<'a>,
    hierarchy: &'v mut dyn Hierarchy<'a>,
    name: Utf8<'a>,
    this: Type,
    is_inferring: bool,
    /// Whether type checking failed in a way that inference may overrule.
    may_fall_back: bool,
    names: Names<'a>,
    operands: Operands<'a>,

    code: Code<'a>,
    /// What the method returns, unless that is nothing.
    result: Option<Type>,
    /// For each byte of the code and one more, whether an instruction starts there.
    is_boundary: Vec<bool>,
    stack_maps: StackMaps,
    bci: Bci,
    frame: Frame,
    /// Whether the exception handlers have yet to see the locals as they now are.
    has_new_locals: bool,
    /// What is left of [`BUDGET`].
    budget: usize,
}

impl<'v, 'a> Verifier<'v, 'a> {
    fn new(class: &'v ClassFile<'a>, name: Utf8<'a>, hierarchy: &'v mut dyn Hierarchy<'a>) -> Self {
        let mut names = Names::new(class.pool.count());
        Self {
            class,
            hierarchy,
            name,
            this: names.class(name),
            is_inferring: class.major_version < version::JAVA_6,
            may_fall_back: false,
            names,
            operands: Operands::new(class.pool.count()),
            code: Code::default(),
            result: None,
            is_boundary: Vec::new(),
            stack_maps: StackMaps::default(),
            bci: 0,
            frame: Frame::default(),
            has_new_locals: false,
            budget: 0,
        }
    }

    fn verify_methods(&mut self) -> Result<(), VerifyError> {
        self.class.methods().iter().try_for_each(|method| {
            let Some(code) = method.code(self.class) else { return Ok(()) };
            (self.code, self.bci) = (code, 0);
            self.verify_method(method).map_err(|fault| {
                self.may_fall_back = matches!(*fault, Fault::Verify(_) | Fault::Format(_));
                self.report(method, *fault)
            })
        })
    }

    fn verify_method(&mut self, method: &Member) -> Result {
        let argument_slots = self.enter(method)?;
        self.find_boundaries()?;
        self.budget = BUDGET;
        if self.is_inferring { self.infer(method) } else { self.type_check(argument_slots) }?;
        // Only a method that is huge in two ways at once can exceed the limits of the analysis.
        let items = self.frame.locals.len() + usize::from(self.code.max_stack) + self.code.exception_table().len();
        if check_size(self.is_boundary.len(), items).is_err() {
            SlotTypes::analyze(self.class, method).map_err(|error| self.analysis_fault(error))?;
        }
        Ok(())
    }

    /// Accounts for comparing the frame with another.
    fn charge(&mut self) -> Result {
        let left = self.budget.checked_sub(self.frame.locals.len() + self.frame.stack.len() + 1);
        self.budget = left.ok_or_else(|| Fault::verify(AnalysisError::TooComplex))?;
        Ok(())
    }

    /// Sets up the frame in which `method` starts, and gives the number of slots that its arguments take.
    fn enter(&mut self, method: &Member) -> Result<usize> {
        let name = method.name(self.class);
        let signature = self.method_signature(method.descriptor(self.class))?;
        let Frame { locals, stack, is_this_uninitialized } = &mut self.frame;
        *is_this_uninitialized = name == "<init>" && self.this != Type::OBJECT;
        stack.clear();
        locals.clear();
        if !method.flags.is_static() && name != "<clinit>" {
            locals.push(if *is_this_uninitialized { Type::UninitializedThis } else { self.this });
        }
        locals.extend(self.operands.parameters(signature).iter().flat_map(|parameter| parameter.slots()));
        let argument_slots = locals.len();
        if argument_slots > self.code.max_locals.into() {
            return Err(Fault::format("Arguments can't fit into locals"));
        }
        locals.resize(self.code.max_locals.into(), Type::Top);
        self.result = signature.result;
        Ok(argument_slots)
    }

    fn find_boundaries(&mut self) -> Result {
        self.is_boundary.clear();
        self.is_boundary.resize(self.code.bytecode.len(), false);
        self.is_boundary.push(true);
        for decoded in self.code.instructions() {
            let (bci, _) = decoded.map_err(|error| self.decode_fault(error))?;
            self.is_boundary[bci as usize] = true;
        }
        Ok(())
    }

    /// Whether an instruction starts at `bci`, or the code ends there.
    fn is_boundary(&self, bci: Bci) -> bool {
        self.is_boundary.get(bci as usize) == Some(&true)
    }

    /// The byte at `offset` within the current instruction.
    fn byte(&self, offset: usize) -> u8 {
        self.code.bytecode.get(self.bci as usize + offset).copied().unwrap_or(0)
    }

    /// Checks the exception table, and gives what each row catches.
    fn catch_types(&mut self) -> Result<Vec<Type>> {
        let mut types = Vec::new();
        for row in self.code.exception_table() {
            for (role, bci) in [("start_pc", row.start), ("end_pc", row.end), ("handler_pc", row.handler)] {
                if self.is_boundary(bci) {
                    continue;
                }
                return Err(match role {
                    _ if !self.is_inferring => Fault::format(format_args!("Illegal exception table {role} {bci}")),
                    "handler_pc" => Fault::format("Illegal exception table handler"),
                    _ => Fault::format("Illegal exception table range"),
                });
            }
            let caught = self.catch_type(row.catch_type)?;
            if !self.is_assignable(caught, Type::THROWABLE)? {
                return Err(self.fault(
                    format_args!("Catch type is not a subclass of Throwable in exception handler {}", row.handler),
                    "catch_type not a subclass of Throwable",
                ));
            }
            types.push(caught);
        }
        Ok(types)
    }

    fn catch_type(&mut self, index: u16) -> Result<Type> {
        if index == 0 { Ok(Type::THROWABLE) } else { self.class_operand(index) }
    }
}
