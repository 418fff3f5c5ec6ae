//! Building a class from its class file (JVMS 5.3.5) and preparing it (JVMS 5.4.2); array and primitive classes.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering};

use siphon_classfile::{AccessFlags, BasicType, ClassFile, FieldType, Utf8};
use siphon_layout::class::{ClassHeader, ClassState, DISPLAY_DEPTH, Shape, reference_offset, vtable_offset};
use siphon_layout::object::{ALIGNMENT, HEADER_BYTES, REFERENCE_BYTES};

use crate::class::{Origin, array_flags};
use crate::interface_table::InterfaceTable;
use crate::outline::illegal;
use crate::placement::{Allocator, Placement};
use crate::{
    Arena, Class, Field, InjectedField, Method, MethodArea, MethodOutline, Module, Resolved, field, metaspace, vtable,
};

/// The name of an injected `int` field that holds the number of a group which its object keeps alive.
pub const GROUP_FIELD: &str = "vmgroup";

/// A parsed class file whose supertypes have been loaded and checked.
pub struct Derivation<'a> {
    pub file: ClassFile<'static>,
    pub outlines: &'a [MethodOutline],
    /// Where the class goes. The file's bytes must last as long.
    pub arena: &'static Arena,
    pub module: &'static Module,
    pub superclass: Option<&'static Class>,
    pub interfaces: &'a [&'static Class],
    pub injected_fields: &'static [InjectedField],
    /// The methods that are to be native, whatever the file says, each as its name followed by its descriptor.
    pub substituted_methods: &'static [&'static str],
    /// What a hidden class's name starts with.
    pub hidden: Option<Utf8<'a>>,
    /// Heed the JDK's internal annotations, whatever the loader.
    pub trusted: bool,
    pub digest: Option<u64>,
    pub placement: Option<Placement>,
}

impl MethodArea {
    /// A new class that nothing refers to yet, or else the message of a `ClassFormatError`.
    pub fn derive(&self, derivation: Derivation<'_>) -> Result<&'static Class, String> {
        let Derivation {
            file,
            outlines,
            arena,
            module,
            superclass,
            interfaces,
            injected_fields,
            substituted_methods,
            hidden,
            trusted,
            digest,
            placement,
        } = derivation;
        let allocator = &mut Allocator { arena, placement };
        let methods =
            outlines.iter().enumerate().map(|(index, &it)| self.method_of(&file, index, it, substituted_methods));
        let methods = metaspace::fill(|bytes| allocator.allocate(bytes), methods);
        let fields = arena.store_all(self.fields_of(allocator, &file, injected_fields)?);
        let vtable = vtable::build(&file, module.loader(), superclass, methods, outlines);
        let fields_end =
            field::lay_out(fields, &file, superclass.map_or(HEADER_BYTES as u32, |class| class.fields_end));

        let address = Class::allocate(allocator, &vtable);
        methods.iter_mut().for_each(|method| method.class = address);
        fields.iter_mut().for_each(|field| field.class = address);
        let name = match hidden {
            Some(name) => arena.store_name(&[name.0, format!("+{address:#018x}").as_bytes()].concat()),
            None => file.name(),
        };
        let flags = if file.flags.is_interface() { file.flags | AccessFlags::ABSTRACT } else { file.flags };
        let mut class = self.outline(allocator, name, flags, module, superclass, interfaces);

        let header = &mut class.header;
        header.instance_bytes = fields_end.next_multiple_of(ALIGNMENT as u32);
        describe_references(arena, header, superclass, fields);
        header.shape = reference_shape(name).or(superclass.map(|class| class.header.shape)).unwrap_or(Shape::Instance);
        if let Some(field) = fields[file.fields().len()..].iter().find(|field| field.name == GROUP_FIELD) {
            header.group_field = field.offset;
        }
        let depth = superclass.map_or(0, |superclass| superclass.ancestry().count());
        if depth < DISPLAY_DEPTH && !flags.is_interface() {
            header.depth = depth as u8;
            header.display[depth] = address;
        }

        class.has_finalizer = finalizes(&file, outlines).unwrap_or(superclass.is_some_and(Class::has_finalizer));
        class.resolved = zeroed_words(arena, file.pool.count().into());
        class.trusted |= trusted;
        class.digest = digest;
        (class.fields, class.methods, class.fields_end, class.hidden) = (fields, methods, fields_end, hidden.is_some());
        let this_class = file.this_class;
        class.origin = Origin::File(file);
        // SAFETY: the address was allocated for this table.
        let class = unsafe { place(class, address, &vtable) };
        class.settle(this_class, Resolved::Class(class));
        Ok(class)
    }

    /// A new class of arrays of `component`, which is not `void`. Publish it with [`MethodArea::adopt_array`].
    pub fn derive_array(
        &self,
        component: &'static Class,
        object: &'static Class,
        interfaces: &[&'static Class],
        placement: Option<Placement>,
    ) -> &'static Class {
        let allocator = &mut Allocator { arena: component.arena, placement };
        let name = component.arena.store_name(&[b"[", &component.descriptor()[..]].concat());
        let ty = component.basic_type();
        let mut class =
            self.outline(allocator, name, array_flags(component.flags), component.module, Some(object), interfaces);
        class.header.shape = if component.is_primitive() { Shape::PrimitiveArray } else { Shape::ReferenceArray };
        class.header.element_shift = ty.size().ilog2() as u8;
        class.header.component = component.address();
        class.element_type = Some(ty);
        let vtable: Vec<u32> = object.vtable().map(Method::address).collect();
        // SAFETY: the address was allocated for this table.
        let class = unsafe { place(class, Class::allocate(allocator, &vtable), &vtable) };
        class.set_state(ClassState::Initialized);
        class
    }

    /// Makes `array` the array class of its component unless another thread was first, and returns the one that stands.
    pub fn adopt_array(&self, array: &'static Class) -> &'static Class {
        let component = array.component().expect("an array class has a component");
        if component
            .header
            .array_class
            .compare_exchange(0, array.address(), Ordering::AcqRel, Ordering::Acquire)
            .is_ok()
        {
            self.record(array);
        }
        component.array_class().unwrap_or(array)
    }

    pub(crate) fn derive_primitive(&self, ty: BasicType) -> &'static Class {
        let mut class = self.outline(
            &mut Allocator { arena: self.permanent_arena(), placement: None },
            ty.java_name().into(),
            array_flags(AccessFlags::PUBLIC),
            self.java_base,
            None,
            &[],
        );
        class.origin = Origin::Primitive(ty);
        class.set_state(ClassState::Initialized);
        metaspace::store(class)
    }

    /// A class with its place among the types, and no members.
    pub(crate) fn outline(
        &self,
        allocator: &mut Allocator,
        name: Utf8<'static>,
        flags: AccessFlags,
        module: &'static Module,
        superclass: Option<&'static Class>,
        interfaces: &[&'static Class],
    ) -> Class {
        let arena = allocator.arena;
        let inherited = superclass.map_or(&[][..], Class::all_interfaces);
        let mut all_interfaces = Cow::Borrowed(inherited);
        for &interface in interfaces.iter().flat_map(|direct| [direct].into_iter().chain(direct.all_interfaces())) {
            if !all_interfaces.contains(&interface) {
                all_interfaces.to_mut().push(interface);
            }
        }
        // A superclass lasts at least as long.
        let all_interfaces = match all_interfaces {
            Cow::Borrowed(inherited) => inherited,
            Cow::Owned(extended) => arena.store_all(extended),
        };
        let twin = superclass.filter(|_| all_interfaces.len() == inherited.len());
        let table = InterfaceTable::build(arena, all_interfaces, twin, !flags.is_abstract());
        Class {
            header: ClassHeader {
                instance_bytes: 0,
                shape: Shape::Instance,
                element_shift: 0,
                depth: DISPLAY_DEPTH as u8,
                state: AtomicU8::new(ClassState::Loaded as u8),
                group: arena.group().number(),
                group_field: superclass.map_or(0, |class| class.header.group_field),
                reference_bits: 0,
                far_references: &[],
                display: superclass.map(|class| class.header.display).unwrap_or_default(),
                interface_multiplier: table.multiplier,
                interface_shift: table.shift,
                interface_table: table.entries,
                component: 0,
                mirror_slot: allocator.new_root().address(),
                array_class: AtomicU32::new(0),
            },
            flags,
            element_type: None,
            hidden: false,
            trusted: module.loader().is_trusted(),
            has_finalizer: false,
            may_have_finalizer: false.into(),
            vtable_length: 0,
            fields_end: 0,
            concrete_subtypes: AtomicU32::new(0),
            placement_number: allocator.placement.as_ref().map(|placement| placement.number),
            digest: None,
            name,
            origin: Origin::Array,
            arena,
            module,
            superclass,
            interfaces: arena.store_all(interfaces.iter().copied()),
            all_interfaces,
            fields: &[],
            methods: &[],
            resolved: &[],
            original: None,
            next_version: AtomicU32::new(0),
            nest_host: OnceLock::new(),
            declaring_class: OnceLock::new(),
            notes: OnceLock::new(),
            initializer: AtomicUsize::new(0),
            initialization_error: OnceLock::new(),
        }
    }

    pub(crate) fn method_of(
        &self,
        file: &ClassFile<'_>,
        index: usize,
        outline: MethodOutline,
        substituted: &[&str],
    ) -> Method {
        let mut flags = outline.flags;
        let is_named_by = |substitute: &&str| {
            let method = &file.methods()[index];
            substitute.as_bytes().strip_prefix(&*method.name(file)) == Some(&method.descriptor(file))
        };
        if substituted.iter().any(is_named_by) {
            flags |= AccessFlags::NATIVE;
        }
        let slots = outline.argument_slots.into();
        let mut method = Method::new(self.entries, index as u16, flags, outline.key, slots, outline.result());
        method.has_handlers = outline.has_handlers();
        method.names_only_java_types = outline.names_only_java_types();
        method
    }

    /// The fields, with each class variable allocated and holding its default value.
    fn fields_of(
        &self,
        allocator: &mut Allocator,
        file: &ClassFile<'static>,
        injected: &[InjectedField],
    ) -> Result<Vec<Field>, String> {
        let declared = file.fields().iter().map(|member| {
            let (name, descriptor) = (member.name(file), member.descriptor(file));
            let ty = FieldType::parse(descriptor).ok_or_else(|| illegal("Field", file, name, descriptor))?;
            Ok((name, member.flags, ty.basic))
        });
        let injected = injected.iter().map(|&(name, ty)| Ok((name.into(), AccessFlags::PRIVATE, ty)));
        let field = |(index, described): (u32, Result<(Utf8<'static>, AccessFlags, BasicType), String>)| {
            let (name, flags, ty) = described?;
            let offset = match ty {
                _ if !flags.is_static() => 0,
                BasicType::Reference => allocator.new_root().address(),
                _ => allocator.allocate(ty.size()) as u32,
            };
            Ok(Field { name, class: 0, offset, index, flags, ty })
        };
        (0..).zip(declared.chain(injected)).map(field).collect()
    }
}

/// Pages of them that are never written cost no memory.
pub(crate) fn zeroed_words(arena: &Arena, count: usize) -> &'static [AtomicU32] {
    // SAFETY: the memory is new, zeroed and large enough.
    unsafe { std::slice::from_raw_parts(arena.allocate(count * size_of::<u32>()) as *const AtomicU32, count) }
}

/// # Safety
/// `address` must be new from [`Class::allocate`] for `vtable`.
pub(crate) unsafe fn place(mut class: Class, address: u32, vtable: &[u32]) -> &'static Class {
    class.vtable_length = vtable.len() as u32;
    let pointer = address as usize as *mut Class;
    // SAFETY: the allocation has room for the class, and for the table below it.
    unsafe {
        (0..)
            .zip(vtable)
            .for_each(|(index, &entry)| pointer.byte_offset(vtable_offset(index)).cast::<u32>().write(entry));
        pointer.write(class);
        (*pointer).arena.drop_at_end(std::slice::from_ref(&*pointer));
        &*pointer
    }
}

fn describe_references(arena: &Arena, header: &mut ClassHeader, superclass: Option<&Class>, fields: &[Field]) {
    let mut far = superclass.map_or(&[][..], |class| class.header.far_references).to_vec();
    header.reference_bits = superclass.map_or(0, |class| class.header.reference_bits);
    for field in fields.iter().filter(|field| !field.is_static() && field.ty() == BasicType::Reference) {
        match (field.offset() - reference_offset(0)) / REFERENCE_BYTES {
            bit @ ..64 => header.reference_bits |= 1 << bit,
            _ => far.push(field.offset),
        }
    }
    header.far_references = arena.store_all(far);
}

/// Only the boot loader may define classes in `java.lang.ref`, so the name is enough.
fn reference_shape(name: Utf8<'_>) -> Option<Shape> {
    match name.0 {
        b"java/lang/ref/SoftReference" => Some(Shape::SoftReference),
        b"java/lang/ref/WeakReference" => Some(Shape::WeakReference),
        b"java/lang/ref/FinalReference" => Some(Shape::FinalReference),
        b"java/lang/ref/PhantomReference" => Some(Shape::PhantomReference),
        _ => None,
    }
}

/// Whether the class's own `finalize`, if it has one, does more than return.
fn finalizes(file: &ClassFile<'_>, outlines: &[MethodOutline]) -> Option<bool> {
    let finalize = file.methods()[outlines.iter().position(|outline| outline.is_finalize())?];
    Some(finalize.code(file).is_none_or(|code| code.bytecode.len() > 1))
}
