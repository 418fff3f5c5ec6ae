//! Calls from Rust into Java.

use siphon_method_area::{Class, Method};

use crate::{Cx, Handle, KnownMethod, Thrown, Value, arch};

impl<'s> Cx<'s> {
    /// Invokes exactly `method`, initialising its class first if it is static. The receiver, if any, is the first
    /// argument. The caller answers for the arguments' classes, as the verifier would.
    pub fn invoke(&mut self, method: &'static Method, arguments: &[Value<'_>]) -> Result<Value<'s>, Thrown> {
        if method.is_static() {
            self.initialize(method.class())?;
        }
        debug_assert!(!self.has_exception(), "calling {method} with an exception pending");
        let header = self.thread().header();
        let mut slots = 0;
        for argument in arguments {
            header.arguments[slots].set(argument.to_bits(self));
            slots += if matches!(argument, Value::Long(_) | Value::Double(_)) { 2 } else { 1 };
        }
        assert_eq!(slots, method.argument_slots(), "the arguments of {method}");
        // SAFETY: a `Cx` is the current, running thread, and the arguments are in place.
        let bits = unsafe { arch::call_java(method.header(), header) };
        self.check_exception()?;
        // SAFETY: the method has just returned this value.
        Ok(unsafe { Value::from_bits(self, method.return_type(), bits) })
    }

    /// Invokes the method that the receiver's class selects for `method` (JVMS 5.4.6); a static one, as it is.
    pub fn invoke_virtual(&mut self, method: &'static Method, arguments: &[Value<'_>]) -> Result<Value<'s>, Thrown> {
        if method.is_static() {
            return self.invoke(method, arguments);
        }
        let Some(receiver) = arguments[0].reference() else { return Err(self.throw_null_pointer()) };
        let selected = self.select_method(self.class_of(receiver), method)?;
        self.invoke(selected, arguments)
    }

    /// Invokes a method of the class library, virtually unless it is static.
    pub fn call(&mut self, method: &KnownMethod, arguments: &[Value<'_>]) -> Result<Value<'s>, Thrown> {
        let method = method.load(self)?;
        self.invoke_virtual(method, arguments)
    }

    /// Allocates an instance of `class` and runs its constructor of that descriptor.
    pub fn construct(
        &mut self,
        class: &'static Class,
        descriptor: &str,
        arguments: &[Value<'_>],
    ) -> Result<Handle<'s>, Thrown> {
        let Some(constructor) = class.declared_method("<init>".into(), descriptor.into()) else {
            return Err(self.throw_no_such_method(class, "<init>".into(), descriptor.into()));
        };
        let object = self.new_instance(class)?;
        let arguments: Vec<Value> = [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.invoke(constructor, &arguments)?;
        Ok(object)
    }
}
