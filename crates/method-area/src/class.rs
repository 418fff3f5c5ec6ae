//! A class, an interface, an array class or a primitive type.

use std::any::Any;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use siphon_classfile::{AccessFlags, BasicType, ClassFile, Utf8};
use siphon_heap::RootSlot;
use siphon_layout::class::{ClassHeader, ClassState};

use crate::metaspace::resident;
use crate::{Arena, Field, Loader, Method, Module};

pub(crate) enum Origin {
    File(ClassFile<'static>),
    Array,
    Primitive(BasicType),
}

/// Its virtual method table lies just below it: see [`siphon_layout::class`].
#[repr(C)]
pub struct Class {
    pub(crate) header: ClassHeader,
    pub(crate) flags: AccessFlags,
    pub(crate) element_type: Option<BasicType>,
    pub(crate) hidden: bool,
    /// Whether the VM heeds the JDK's internal annotations here.
    pub(crate) trusted: bool,
    pub(crate) has_finalizer: bool,
    /// Whether it or a subclass that has been linked has one.
    pub(crate) may_have_finalizer: AtomicBool,
    pub(crate) vtable_length: u32,
    /// Where a subclass's fields may start.
    pub(crate) fields_end: u32,
    pub(crate) concrete_subtypes: AtomicU32,
    pub(crate) placement_number: Option<u32>,
    pub(crate) digest: Option<u64>,
    pub(crate) name: Utf8<'static>,
    pub(crate) origin: Origin,
    pub(crate) arena: &'static Arena,
    pub(crate) module: &'static Module,
    pub(crate) superclass: Option<&'static Class>,
    pub(crate) interfaces: &'static [&'static Class],
    pub(crate) all_interfaces: &'static [&'static Class],
    pub(crate) fields: &'static [Field],
    pub(crate) methods: &'static [Method],
    pub(crate) resolved: &'static [AtomicU32],
    /// The class that this is a [later version](crate::redefinition) of.
    pub(crate) original: Option<&'static Class>,
    /// The address of an original's newest version, or of the version before this one; or zero.
    pub(crate) next_version: AtomicU32,
    pub nest_host: OnceLock<&'static Class>,
    /// The class that it is a member of, if any.
    pub declaring_class: OnceLock<Option<&'static Class>>,
    /// What the runtime is to remember of the class.
    pub notes: OnceLock<&'static (dyn Any + Send + Sync)>,
    /// The address of the thread that is initialising the class.
    pub initializer: AtomicUsize,
    /// Holds the error that describes why initialisation failed.
    pub initialization_error: OnceLock<RootSlot>,
}

resident!(Class);

impl Class {
    /// For compiled code.
    pub const FLAGS_OFFSET: usize = std::mem::offset_of!(Class, flags);
    pub const FINALIZER_OFFSET: usize = std::mem::offset_of!(Class, has_finalizer);
    pub const HIDDEN_OFFSET: usize = std::mem::offset_of!(Class, hidden);
    pub const SUPERCLASS_OFFSET: usize = std::mem::offset_of!(Class, superclass);

    #[inline(always)]
    pub fn header(&self) -> &ClassHeader {
        &self.header
    }

    /// The name in internal form: `java/lang/String`, `[I` or `int`. A hidden class's ends in `+0x` and its address.
    #[inline]
    pub fn name(&self) -> Utf8<'static> {
        self.name
    }

    /// The package in internal form, empty if unnamed. An array class has that of its element.
    pub fn package_name(&self) -> Utf8<'static> {
        package_of(self.element().name)
    }

    /// The field descriptor of this type.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.origin {
            Origin::File(_) => [b"L", self.name.0, b";"].concat(),
            Origin::Array => self.name.to_vec(),
            Origin::Primitive(ty) => vec![ty.descriptor_char()],
        }
    }

    /// The flags of the class file, or those that an array or primitive class reports.
    #[inline]
    pub fn flags(&self) -> AccessFlags {
        self.flags
    }

    /// What `Class.getModifiers` reports: a nested class's flags as its source declared them.
    pub fn modifiers(&self) -> AccessFlags {
        if self.is_array() {
            return array_flags(self.element().modifiers());
        }
        let declared = self.file().and_then(ClassFile::own_inner_class).map(|inner| inner.flags);
        declared.unwrap_or(self.flags) - AccessFlags::SUPER - AccessFlags::MODULE
    }

    /// The class file, unless this is an array or primitive class.
    #[inline]
    pub fn file(&self) -> Option<&ClassFile<'static>> {
        if let Origin::File(file) = &self.origin { Some(file) } else { None }
    }

    /// The class file of a class that has members or a constant pool. Panics for any other.
    #[inline]
    pub fn class_file(&self) -> &ClassFile<'static> {
        self.file().expect("the class came from a class file")
    }

    /// Whether the VM heeds the JDK's internal annotations here.
    pub fn is_trusted(&self) -> bool {
        self.trusted
    }

    #[inline]
    pub fn loader(&self) -> &'static Loader {
        self.module.loader()
    }

    /// Where it lies, and with what it is unloaded.
    #[inline]
    pub fn arena(&self) -> &'static Arena {
        self.arena
    }

    pub fn module(&self) -> &'static Module {
        self.module
    }

    /// As the class file has it: `Object` for an interface or an array class.
    #[inline]
    pub fn superclass(&self) -> Option<&'static Class> {
        self.superclass
    }

    /// This class, then each superclass up to `Object`.
    pub fn ancestry(&'static self) -> impl Iterator<Item = &'static Class> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> &'static [&'static Class] {
        self.interfaces
    }

    /// Every superinterface, once.
    pub fn all_interfaces(&self) -> &'static [&'static Class] {
        self.all_interfaces
    }

    /// The declared fields in class file order, then any injected ones.
    #[inline]
    pub fn fields(&self) -> &'static [Field] {
        self.fields
    }

    /// The declared methods in class file order.
    #[inline]
    pub fn methods(&self) -> &'static [Method] {
        self.methods
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.is_interface()
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.element_type.is_some()
    }

    pub fn is_primitive(&self) -> bool {
        self.primitive_type().is_some()
    }

    pub fn primitive_type(&self) -> Option<BasicType> {
        if let Origin::Primitive(ty) = self.origin { Some(ty) } else { None }
    }

    /// The type of a variable of this class.
    pub fn basic_type(&self) -> BasicType {
        self.primitive_type().unwrap_or(BasicType::Reference)
    }

    /// The type of an array's components.
    #[inline]
    pub fn element_type(&self) -> Option<BasicType> {
        self.element_type
    }

    #[inline]
    pub fn component(&self) -> Option<&'static Class> {
        // SAFETY: the header holds zero or a class's address.
        (self.header.component != 0).then(|| unsafe { Class::at(self.header.component) })
    }

    /// This class without any array dimensions.
    pub fn element(&self) -> &'static Class {
        // SAFETY: every class lies in metaspace.
        self.component().map_or_else(|| unsafe { Class::at(self.address()) }, Class::element)
    }

    /// The class of arrays of this class, if it has been created.
    #[inline]
    pub fn array_class(&self) -> Option<&'static Class> {
        let address = self.header.array_class.load(Ordering::Acquire);
        // SAFETY: the header holds zero or a class's address.
        (address != 0).then(|| unsafe { Class::at(address) })
    }

    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.hidden
    }

    pub fn is_record(&self) -> bool {
        self.superclass.is_some_and(|superclass| superclass.name == "java/lang/Record")
            && self.flags.is_final()
            && self.file().is_some_and(|file| file.record_components().is_some())
    }

    /// Whether `new` can make one.
    #[inline]
    pub fn is_instantiable(&self) -> bool {
        !self.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE)
    }

    /// Whether each instance must be registered for finalisation, which no fast allocation path does.
    #[inline]
    pub fn has_finalizer(&self) -> bool {
        self.has_finalizer
    }

    /// The root slot that holds the `Class` object.
    #[inline]
    pub fn mirror_slot(&self) -> RootSlot {
        // SAFETY: the header holds the address of a slot that lasts as long as the class.
        unsafe { RootSlot::from_address(self.header.mirror_slot) }
    }

    #[inline]
    pub fn state(&self) -> ClassState {
        // SAFETY: only `ClassState`s are stored.
        unsafe { std::mem::transmute::<u8, ClassState>(self.header.state.load(Ordering::Acquire)) }
    }

    pub fn set_state(&self, state: ClassState) {
        self.header.state.store(state as u8, Ordering::Release);
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state() == ClassState::Initialized
    }

    /// Whether both are in one run-time package (JVMS 5.3).
    pub fn shares_package_with(&self, other: &Class) -> bool {
        self.loader() == other.loader() && self.package_name() == other.package_name()
    }

    /// Whether a value of this class may be assigned to `target`, by the rules of `checkcast`.
    #[inline(always)]
    pub fn is_subtype_of(&self, target: &Class) -> bool {
        match self.header.display.get(usize::from(target.header.depth)) {
            Some(&ancestor) => ancestor == target.address(),
            None if self == target => true,
            None if target.is_interface() => self.interface_entry(target.address()).is_some(),
            None => self.is_distant_subtype_of(target),
        }
    }

    #[inline(never)]
    fn is_distant_subtype_of(&self, target: &Class) -> bool {
        if self.original.or(target.original).is_some() {
            return self.original().is_subtype_of(target.original());
        }
        match (self.component(), target.component()) {
            (Some(component), Some(target)) => component.is_subtype_of(target),
            (None, None) => self.superclass.is_some_and(|superclass| superclass.ancestry().any(|c| c == target)),
            _ => false,
        }
    }

    /// The number of the [`Placement`](crate::Placement) that it took, if any.
    #[inline]
    pub fn placement_number(&self) -> Option<u32> {
        self.placement_number
    }

    /// A hash of its class file, in a process that has a cache.
    pub fn digest(&self) -> Option<u64> {
        self.digest
    }
}

pub(crate) fn array_flags(element: AccessFlags) -> AccessFlags {
    element & (AccessFlags::PUBLIC | AccessFlags::PRIVATE | AccessFlags::PROTECTED)
        | AccessFlags::ABSTRACT
        | AccessFlags::FINAL
}

/// The package part of a class name in internal form.
pub fn package_of(name: Utf8<'_>) -> Utf8<'_> {
    Utf8(&name.0[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)])
}

impl Class {
    /// What error messages call it.
    pub fn kind_name(&self) -> &'static str {
        match () {
            () if self.is_interface() => "interface",
            () if self.flags.is_abstract() => "abstract class",
            () => "class",
        }
    }

    /// The name as `Class.getName` gives it, in modified UTF-8.
    pub fn external_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if let Some(plus) = name.iter_mut().rfind(|byte| **byte == b'+').filter(|_| self.element().hidden) {
            *plus = b'/';
        }
        name
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Utf8(&self.external_name()).fmt(f)
    }
}
