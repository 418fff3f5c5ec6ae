//! The types of the locals and of the operand stack, and the moves that instructions make among them.

use siphon_classfile::Kind;

use super::{Fault, Result, Type, Verifier};

pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";
const LOCALS_OVERFLOW: &str = "Local variable table overflow";
const EXPECTED_REFERENCE: &str = "Expecting to find object/array on stack";

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// Always `max_locals` of them.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// Whether this is a constructor that may not yet have called another.
    pub is_this_uninitialized: bool,
}

impl Frame {
    /// All ways to an instruction must bring equally many operands.
    pub fn check_same_depth(&self, known: &Frame) -> Result {
        let (depth, known) = (self.stack.len(), known.stack.len());
        if depth == known {
            Ok(())
        } else {
            Err(Fault::verify(format_args!("Inconsistent stack height {depth} != {known}")))
        }
    }
}

impl Verifier<'_, '_> {
    #[inline]
    pub(super) fn push(&mut self, ty: Type) -> Result {
        self.frame.stack.push(ty);
        if ty.is_pair() {
            self.frame.stack.push(Type::SecondHalf);
        }
        self.check_depth()
    }

    #[inline]
    fn check_depth(&self) -> Result {
        let fits = self.frame.stack.len() <= self.code.max_stack.into();
        self.require(fits, "Operand stack overflow", "Stack size too large")
    }

    #[cold]
    fn underflow(&self) -> Box<Fault> {
        self.fault("Operand stack underflow", "Unable to pop operand off an empty stack")
    }

    #[inline]
    pub(super) fn pop_slot(&mut self) -> Result<Type> {
        self.frame.stack.pop().ok_or_else(|| self.underflow())
    }

    /// Pops an initialised value of a kind.
    #[inline]
    pub(super) fn pop(&mut self, kind: Kind) -> Result<Type> {
        let top = self.pop_slot()?;
        let (is_apt, complaint) = match kind {
            Kind::Int => (top == Type::Int, "Expecting to find integer on stack"),
            Kind::Float => (top == Type::Float, "Expecting to find float on stack"),
            Kind::Long => (self.pop_first_half(top) == Some(Type::Long), "Expecting to find long on stack"),
            Kind::Double => (self.pop_first_half(top) == Some(Type::Double), "Expecting to find double on stack"),
            Kind::Reference => (top.is_initialized_reference(), EXPECTED_REFERENCE),
        };
        self.require(is_apt, BAD_OPERAND, complaint).map(|()| top)
    }

    fn pop_first_half(&mut self, top: Type) -> Option<Type> {
        self.frame.stack.pop().filter(|_| top == Type::SecondHalf)
    }

    /// Pops a value that can be assigned to `wanted`. Inference says `complaint` of a reference that cannot.
    #[inline]
    pub(super) fn pop_as(&mut self, wanted: Type, complaint: &str) -> Result<Type> {
        match wanted {
            Type::Int => self.pop(Kind::Int),
            Type::Float => self.pop(Kind::Float),
            Type::Long => self.pop(Kind::Long),
            Type::Double => self.pop(Kind::Double),
            _ => {
                let top = self.pop(Kind::Reference)?;
                let is_apt = self.is_assignable(top, wanted)?;
                self.require(is_apt, BAD_OPERAND, complaint).map(|()| top)
            }
        }
    }

    /// Pops a reference, initialised or not.
    #[inline]
    pub(super) fn pop_any_reference(&mut self) -> Result<Type> {
        let top = self.pop_slot()?;
        self.require(top.is_reference(), BAD_OPERAND, EXPECTED_REFERENCE).map(|()| top)
    }

    /// The position of the first of the top `count` slots, which must hold whole values.
    pub(super) fn top(&self, count: usize) -> Result<usize> {
        let stack = &self.frame.stack;
        let first = stack.len().saturating_sub(count);
        let is_whole = stack.get(first) != Some(&Type::SecondHalf) && !stack[first..].contains(&Type::Top);
        self.require(is_whole, BAD_OPERAND, "Attempt to split long or double on the stack")?;
        if stack.len() < count { Err(self.underflow()) } else { Ok(first) }
    }

    /// Copies the top `count` slots to below the `skipped` slots under them.
    pub(super) fn duplicate(&mut self, count: usize, skipped: usize) -> Result {
        let source = self.top(count)?;
        self.frame.stack.extend_from_within(source..);
        if skipped > 0 {
            let destination = self.top(2 * count + skipped)?;
            self.frame.stack[destination..].rotate_right(count);
        }
        self.check_depth()
    }

    #[inline]
    pub(super) fn check_local(&self, local: u16, slots: usize, complaint: &str) -> Result<usize> {
        let fits = usize::from(local) + slots <= self.frame.locals.len();
        self.require(fits, complaint, "Illegal local variable number").map(|()| local.into())
    }

    /// The type in a local, which must be of the given kind.
    #[inline]
    pub(super) fn local(&self, local: u16, kind: Kind) -> Result<Type> {
        let is_pair = kind.slots() == 2;
        let complaint = if is_pair { "get long/double overflows locals" } else { LOCALS_OVERFLOW };
        let local = self.check_local(local, kind.slots(), complaint)?;
        let held = self.frame.locals[local];
        let is_apt = if kind == Kind::Reference { held.is_reference() } else { held == Type::of(kind) };
        if is_apt && (!is_pair || self.frame.locals[local + 1] == Type::SecondHalf) {
            Ok(held)
        } else {
            Err(self.bad_local(local, is_pair))
        }
    }

    #[cold]
    fn bad_local(&self, local: usize, is_pair: bool) -> Box<Fault> {
        let place = if is_pair { format!("pair {local}/{}", local + 1) } else { local.to_string() };
        let complaint = match self.frame.locals[local] {
            Type::ReturnAddress(_) if !is_pair => format!("Cannot load return address from register {place}"),
            _ if self.frame.locals[local + usize::from(is_pair)..].iter().all(|&held| held == Type::Top) => {
                format!("Accessing value from uninitialized register {place}")
            }
            _ => format!("Register {place} contains wrong type"),
        };
        self.fault("Bad local variable type", complaint)
    }

    #[inline]
    pub(super) fn store(&mut self, local: u16, ty: Type) -> Result {
        let slots = 1 + usize::from(ty.is_pair());
        let local = self.check_local(local, slots, LOCALS_OVERFLOW)?;
        let locals = &mut self.frame.locals;
        // Overwriting either half of a pair ruins the other.
        if local > 0 && locals[local - 1].is_pair() {
            locals[local - 1] = Type::Top;
        }
        if let Some(half @ Type::SecondHalf) = locals.get_mut(local + slots) {
            *half = Type::Top;
        }
        locals[local + slots - 1] = Type::SecondHalf;
        locals[local] = ty;
        self.has_new_locals = true;
        Ok(())
    }

    /// Ruins the locals that hold an object from an earlier pass through the current `new`.
    pub(super) fn forget_made_here(&mut self) {
        let here = self.bci as u16;
        for held in &mut self.frame.locals {
            if matches!(*held, Type::Uninitialized(made_at) | Type::Withheld { made_at, .. } if made_at == here) {
                *held = Type::Top;
                self.has_new_locals = true;
            }
        }
    }

    /// Changes a type wherever the frame has it.
    pub(super) fn replace(&mut self, old: Type, new: Type) {
        for held in self.frame.locals.iter_mut().filter(|held| **held == old) {
            *held = new;
            self.has_new_locals = true;
        }
        self.frame.stack.iter_mut().filter(|held| **held == old).for_each(|held| *held = new);
    }
}
