//! Names for the class library's classes, fields and methods, looked up on first use.
//!
//! Declare one as a `static` beside the code that uses it. A name that the JDK lacks is a fatal error when used, so
//! code for one JDK version may declare members that the others do not have.

use std::marker::PhantomData;
use std::sync::OnceLock;

use siphon_method_area::{Class, Field, Method};

use crate::{Cx, Thrown, fatal, vm};

/// A class of the boot loader.
pub struct KnownClass {
    name: &'static str,
    class: OnceLock<&'static Class>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> KnownClass {
        KnownClass { name, class: OnceLock::new() }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Loads the class if need be, without initialising it.
    #[inline]
    pub fn load(&self, cx: &mut Cx) -> Result<&'static Class, Thrown> {
        match self.if_loaded() {
            Some(class) => Ok(class),
            None => cx.load_class(vm().method_area.boot_loader(), self.name.into()),
        }
    }

    #[inline]
    pub fn if_loaded(&self) -> Option<&'static Class> {
        self.class.get().copied().or_else(|| {
            let class = vm().method_area.boot_loader().find(self.name.into())?;
            Some(*self.class.get_or_init(|| class))
        })
    }

    /// The class, which must be loaded already: it is a core class, or an instance is at hand.
    #[inline]
    pub fn get(&self) -> &'static Class {
        self.if_loaded().unwrap_or_else(|| fatal(format_args!("{} is not loaded", self.name)))
    }

    /// Whether `class` is this class or a subtype. Loads nothing.
    pub fn is_supertype_of(&self, class: &Class) -> bool {
        self.if_loaded().is_some_and(|known| class.is_subtype_of(known))
    }
}

/// The type of a [`KnownField`] that holds a reference.
pub enum Reference {}

/// A field of type `T`, which is a [`Primitive`](crate::Primitive) or [`Reference`]. It may be an injected one.
pub struct KnownField<T> {
    class: &'static KnownClass,
    name: &'static str,
    field: OnceLock<&'static Field>,
    ty: PhantomData<fn() -> T>,
}

impl<T> KnownField<T> {
    /// Where the updates of a JDK differ, `name` is `first|second`, and means the first that the class has.
    pub const fn new(class: &'static KnownClass, name: &'static str) -> KnownField<T> {
        KnownField { class, name, field: OnceLock::new(), ty: PhantomData }
    }

    /// The field, whose class must be loaded already.
    #[inline]
    pub fn field(&self) -> &'static Field {
        self.field.get_or_init(|| {
            let named = |name| self.class.get().fields().iter().find(|field| field.name() == name);
            let field = named(self.name).or_else(|| self.name.split('|').find_map(named));
            field.unwrap_or_else(|| fatal(format_args!("{} has no field {}", self.class.name, self.name)))
        })
    }
}

pub struct KnownMethod {
    class: &'static KnownClass,
    name: &'static str,
    descriptor: Option<&'static str>,
    method: OnceLock<&'static Method>,
}

impl KnownMethod {
    pub const fn new(class: &'static KnownClass, name: &'static str, descriptor: &'static str) -> KnownMethod {
        KnownMethod { class, name, descriptor: Some(descriptor), method: OnceLock::new() }
    }

    /// A method that is not overloaded.
    pub const fn named(class: &'static KnownClass, name: &'static str) -> KnownMethod {
        KnownMethod { class, name, descriptor: None, method: OnceLock::new() }
    }

    /// The method, with its class loaded.
    pub fn load(&self, cx: &mut Cx) -> Result<&'static Method, Thrown> {
        let class = self.class.load(cx)?;
        Ok(self.method.get_or_init(|| {
            let method = class.methods().iter().find(|method| {
                method.name() == self.name && self.descriptor.is_none_or(|descriptor| method.descriptor() == descriptor)
            });
            method.unwrap_or_else(|| fatal(format_args!("{} has no method {}", self.class.name, self.name)))
        }))
    }
}
