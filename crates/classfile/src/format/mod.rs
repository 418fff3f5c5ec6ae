//! Format checking (JVMS 4.8): all that a class file must satisfy beyond being parsed, short of its bytecode.
//!
//! Verdicts and messages are HotSpot's, leniency towards old versions included.

mod attributes;
mod code;
mod modifiers;
mod names;
mod pool;

use std::fmt::Display;
use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{ClassFile, Member, Utf8, version};

const MAX_ARGUMENT_SLOTS: usize = 255;

/// An error is the message of a `ClassFormatError`.
type Result<T = ()> = std::result::Result<T, String>;

/// Whether names must be legal. Descriptors always must.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    Checked,
    Unchecked,
}

impl<'a> ClassFile<'a> {
    /// An error is the message of a `ClassFormatError`. Those about what precedes its name call the class `label`.
    pub fn check_format(&self, label: Utf8<'_>, names: Names) -> Result {
        let nameless = Checker { class: self, label, names };
        nameless.check_pool()?;
        nameless.check_class_flags(self.flags)?;
        Checker { class: self, label: self.name(), names }.check_class()
    }
}

struct Checker<'c, 'a> {
    class: &'c ClassFile<'a>,
    label: Utf8<'c>,
    names: Names,
}

/// Returns the given complaint unless a condition holds.
macro_rules! require {
    ($checker:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($checker.error(format_args!($($message)+)));
        }
    };
}
use require;

impl<'a> Checker<'_, 'a> {
    #[cold]
    fn error(&self, message: impl Display) -> String {
        format!("{message} in class file {}", self.label)
    }

    fn since(&self, major_version: u16) -> bool {
        self.class.major_version >= major_version
    }

    fn is_class(&self, index: u16) -> bool {
        self.class.pool.class_name(index).is_some()
    }

    fn check_class(&self) -> Result {
        let class = self.class;
        require!(self, !is_array(class.name()), "Bad class name");
        require!(self, !class.super_name().is_some_and(is_array), "Bad superclass name");
        require!(self, !class.interface_names().any(is_array), "Bad interface name");
        if let Some(name) = first_repeat(class.interface_names()) {
            return Err(self.error(format_args!("Duplicate interface name \"{name}\"")));
        }
        class.fields().iter().try_for_each(|field| self.check_field(field))?;
        self.check_distinct("field", class.fields())?;
        class.methods().iter().try_for_each(|method| self.check_method(method))?;
        self.check_distinct("method", class.methods())?;
        self.check_class_attributes()?;
        let extends_object = class.super_name() == Some("java/lang/Object".into());
        require!(
            self,
            extends_object || !class.flags.is_interface(),
            "Interfaces must have java.lang.Object as superclass"
        );
        Ok(())
    }

    fn check_distinct(&self, kind: &str, members: &[Member]) -> Result {
        let keys = members.iter().map(|member| (member.name(self.class), member.descriptor(self.class)));
        first_repeat(keys).map_or(Ok(()), |(name, descriptor)| {
            Err(self.error(format_args!("Duplicate {kind} name \"{name}\" with signature \"{descriptor}\"")))
        })
    }

    fn check_field(&self, field: &Member) -> Result {
        self.check_field_flags(field.flags)?;
        self.check_field_signature(field.name(self.class), field.descriptor(self.class))?;
        self.check_field_attributes(field)
    }

    fn check_method(&self, method: &Member) -> Result {
        let (name, descriptor) = (method.name(self.class), method.descriptor(self.class));
        self.check_method_name(name)?;
        let is_class_initializer = name == "<clinit>";
        if is_class_initializer {
            let is_static = method.flags.is_static() || !self.since(version::JAVA_7);
            require!(self, is_static, "Method <clinit> is not static");
        } else {
            self.check_method_flags(name, method.flags)?;
        }
        if name == "<init>" && self.class.flags.is_interface() {
            return Err(format!("Interface cannot have a method named <init>, class file {}", self.label));
        }
        let has_receiver = !method.flags.is_static() && !is_class_initializer;
        let slots = self.check_method_descriptor(name, descriptor)? + usize::from(has_receiver);
        self.check_initializer_descriptor(name, descriptor)?;
        require!(self, slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
        if let Some(code) = method.code(self.class) {
            require!(self, slots <= code.max_locals.into(), "Arguments can't fit into locals");
            self.check_code(&code)?;
        }
        self.check_method_attributes(method)
    }
}

fn is_array(name: Utf8<'_>) -> bool {
    name.starts_with(b"[")
}

fn first_repeat<T: Copy + Eq + Hash>(mut items: impl Iterator<Item = T>) -> Option<T> {
    if items.size_hint().1.is_some_and(|count| count < 2) {
        return None;
    }
    let mut seen = FxHashSet::with_capacity_and_hasher(items.size_hint().0, FxBuildHasher);
    items.find(|&item| !seen.insert(item))
}
