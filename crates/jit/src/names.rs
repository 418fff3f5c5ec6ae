//! What the identifiers of one piece of code stand for.

use siphon_heap::RootSlot;
use siphon_method_area::{Class, Field, Method};
use siphon_optimizer::{ClassId, MethodId, ObjectId, Symbol};

/// Classes and methods are held by address, since remembered code names some that may never exist.
#[derive(Default)]
pub struct Names {
    classes: Vec<u32>,
    methods: Vec<u32>,
    pub variables: Vec<&'static Field>,
    pub roots: Vec<RootSlot>,
}

impl Names {
    /// # Safety
    /// Each address must be that of a class, a method or a root slot by the time that it is looked up.
    pub unsafe fn at(classes: Vec<u32>, methods: Vec<u32>, roots: impl Iterator<Item = u32>) -> Names {
        // SAFETY: the caller's promise.
        let roots = roots.map(|address| unsafe { RootSlot::from_address(address) }).collect();
        Names { classes, methods, variables: Vec::new(), roots }
    }

    pub fn add_class(&mut self, class: &'static Class) -> u32 {
        self.classes.push(class.address());
        self.classes.len() as u32 - 1
    }

    pub fn add_method(&mut self, method: &'static Method) -> u32 {
        self.methods.push(method.address());
        self.methods.len() as u32 - 1
    }

    pub fn class(&self, id: ClassId) -> &'static Class {
        // SAFETY: the address came from a class, or with the promise of `at`.
        unsafe { Class::at(self.classes[id.0 as usize]) }
    }

    pub fn method(&self, id: MethodId) -> &'static Method {
        // SAFETY: as for a class.
        unsafe { Method::at(self.methods[id.0 as usize]) }
    }

    pub fn root(&self, id: ObjectId) -> RootSlot {
        self.roots[id.0 as usize]
    }

    pub fn all_classes(&self) -> impl Iterator<Item = &'static Class> {
        (0..self.classes.len() as u32).map(|id| self.class(ClassId(id)))
    }

    pub fn all_methods(&self) -> impl Iterator<Item = &'static Method> {
        (0..self.methods.len() as u32).map(|id| self.method(MethodId(id)))
    }

    /// The classes, and those of the members.
    pub fn classes(&self) -> impl Iterator<Item = &'static Class> {
        let owners = self.all_methods().map(Method::class).chain(self.variables.iter().map(|it| it.class()));
        self.all_classes().chain(owners)
    }

    pub fn address_of(&self, symbol: Symbol) -> usize {
        match symbol {
            Symbol::Class(id) => self.classes[id.0 as usize] as usize,
            Symbol::Method(id) => self.methods[id.0 as usize] as usize,
            Symbol::Variable(id) => self.variables[id.0 as usize].offset(),
            Symbol::Root(id) => self.root(id).address() as usize,
            Symbol::Link(_) | Symbol::Barrier(_) => unreachable!("only remembered code has barriers"),
        }
    }
}
