//! Finding a class by name through a loader (JVMS 5.3.1 to 5.3.3).

use parking_lot::Mutex;
use siphon_classfile::{BasicType, FieldType, Utf8};
use siphon_method_area::{Class, GROUP_FIELD, Loader, Module, package_of};
use smallvec::SmallVec;

use super::{Definition, shortcuts};
use crate::exceptions::{CLASS_NOT_FOUND, ILLEGAL_ARGUMENT, NO_CLASS_DEF_FOUND};
use crate::jdk::{self, CLASS_LOADER, CLONEABLE, OBJECT, SERIALIZABLE};
use crate::{ClassEvent, Cx, Handle, Identity, KnownField, KnownMethod, Raw, Reference, Thrown, objects, vm};

const MAX_DIMENSIONS: usize = 255;

static VMLOADER: KnownField<i64> = KnownField::new(&CLASS_LOADER, "vmloader");
static GROUP: KnownField<i32> = KnownField::new(&CLASS_LOADER, GROUP_FIELD);
static UNNAMED_MODULE: KnownField<Reference> = KnownField::new(&CLASS_LOADER, "unnamedModule");
static PARALLEL_LOCK_MAP: KnownField<Reference> = KnownField::new(&CLASS_LOADER, "parallelLockMap");
static LOAD_CLASS: KnownMethod = KnownMethod::new(&CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");

fn dimensions(name: Utf8<'_>) -> usize {
    name.iter().take_while(|&&byte| byte == b'[').count()
}

impl<'s> Cx<'s> {
    /// Loads the classes that the VM itself needs, and gives them their `Class` objects. The first step of boot.
    pub fn load_core_classes(&mut self) -> Result<(), Thrown> {
        use jdk::*;
        for class in [&OBJECT, &CLASS, &STRING, &CLONEABLE, &SERIALIZABLE, &REFERENCE, &SOFT_REFERENCE] {
            class.load(self)?;
        }
        objects::describe_references();
        self.create_first_mirrors()?;
        [&CLASS_LOADER, &MODULE, &THREAD, &THROWABLE].into_iter().try_for_each(|class| class.load(self).map(drop))
    }

    /// The VM's record of a `ClassLoader`; null is the boot loader.
    pub fn loader_of(&self, object: Option<Raw<'_>>) -> &'static Loader {
        static CREATING: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return vm().method_area.boot_loader() };
        if object.get(&VMLOADER) == 0 {
            let _creating = CREATING.lock();
            if object.get(&VMLOADER) == 0 {
                let built_in = object.class().name().0.strip_prefix(b"jdk/internal/loader/ClassLoaders$");
                let built_in = built_in.filter(|_| object.class().loader().is_boot());
                let area = &vm().method_area;
                let arena = if built_in.is_some() { area.permanent_arena() } else { area.new_arena() };
                let loader = area.new_loader(arena, object.address(), built_in == Some(b"PlatformClassLoader"));
                object.set(&GROUP, arena.group().number() as i32);
                arena.unpin();
                built_in.into_iter().for_each(|kind| shortcuts::note_built_in(kind, loader));
                loader.unnamed_module().object.set(Raw::address_of(object.reference(&UNNAMED_MODULE)));
                object.set(&VMLOADER, loader.address().into());
            }
        }
        // SAFETY: only a loader's address is stored there.
        unsafe { Loader::at(object.get(&VMLOADER) as u32) }
    }

    /// The `ClassLoader`, or null for the boot loader.
    pub fn loader_object(&self, loader: &Loader) -> Option<Raw<'_>> {
        self.load(loader.object()?)
    }

    /// Loads a class as resolution does: one that is missing is a `NoClassDefFoundError`.
    pub fn load_class(&mut self, loader: &'static Loader, name: Utf8<'_>) -> Result<&'static Class, Thrown> {
        self.scope(|cx| {
            let cause = match cx.find_class(loader, name) {
                Ok(Some(class)) => return Ok(class),
                Ok(None) => None,
                Err(thrown) => Some(cx.catch_only(thrown, &CLASS_NOT_FOUND)?),
            };
            Err(cx.throw_caused(&NO_CLASS_DEF_FOUND, Some(&name.to_string()), cause))
        })
    }

    /// Loads the class of a type in a descriptor.
    pub fn load_type(&mut self, loader: &'static Loader, ty: FieldType<'_>) -> Result<&'static Class, Thrown> {
        match ty.class_name() {
            Some(name) => self.load_class(loader, name),
            None => Ok(vm().method_area.primitive(ty.basic)),
        }
    }

    /// Loads a class or array class by its name in internal form.
    ///
    /// What a user-defined loader throws is passed on. `None` means that the name is malformed, that the boot loader
    /// lacks the class, or that a user-defined loader returned null or some other class.
    pub fn find_class(&mut self, loader: &'static Loader, name: Utf8<'_>) -> Result<Option<&'static Class>, Thrown> {
        if let Some(class) = loader.find(name) {
            return Ok(Some(class));
        }
        match name.0 {
            [b'[', component @ ..] => {
                let Some(ty) = FieldType::parse(Utf8(component)).filter(|_| dimensions(name) <= MAX_DIMENSIONS) else {
                    return Ok(None);
                };
                let component = match ty.class_name() {
                    Some(name) => self.find_class(loader, name)?,
                    None => Some(vm().method_area.primitive(ty.basic)),
                };
                component.map(|component| self.array_class_of(component)).transpose()
            }
            _ if loader.is_boot() => self.find_boot_class(name),
            _ => self.scope(|cx| cx.ask_loader(loader, name)),
        }
    }

    fn find_boot_class(&mut self, name: Utf8<'_>) -> Result<Option<&'static Class>, Thrown> {
        let (area, path) = (&vm().method_area, &vm().boot_path);
        let loader = area.boot_loader();
        let in_module = |module: &'static Module| Some((path.find_in_module(module.name()?, name)?, Some(module)));
        let found = match loader.package(package_of(name)) {
            Some(package) => in_module(package.module),
            // Until the library has defined it, only `java.base` has classes, and it has no packages.
            None if area.java_base().object.get() == 0 => in_module(area.java_base()),
            None => path.find_appended(name).map(|found| (found, None)),
        };
        let Some((found, module)) = found else { return Ok(None) };
        let definition = Definition { module, ..found.definition(loader, name) };
        let source = definition.source;
        // Threads may race to load a boot class. The first to finish wins.
        self.derive_class(definition).and_then(|class| self.publish_class(class, source)).map(Some)
    }

    fn ask_loader(&mut self, loader: &'static Loader, name: Utf8<'_>) -> Result<Option<&'static Class>, Thrown> {
        if let Some(class) = self.take_shortcut(loader, name)? {
            return if class.loader() == loader { Ok(Some(class)) } else { self.record_class(loader, class).map(Some) };
        }
        let object = self.root(self.loader_object(loader).expect("only the boot loader has no object"));
        let binary_name = self.new_binary_name(name)?;
        let ask = |cx: &mut Self| match loader.find(name) {
            Some(class) => Ok(Some(class)),
            None => {
                let mirror = cx.call(&LOAD_CLASS, &[object.into(), binary_name.into()])?.reference();
                let class = mirror.map(|mirror| cx.get(mirror).as_class());
                let class = class.filter(|class| class.name() == name && class.file().is_some());
                class.map(|class| cx.record_class(loader, class)).transpose()
            }
        };
        let is_parallel_capable = self.get(object).reference(&PARALLEL_LOCK_MAP).is_some();
        if is_parallel_capable { ask(self) } else { self.synchronized(object, ask) }
    }

    pub(super) fn new_binary_name(&mut self, name: Utf8<'_>) -> Result<Handle<'s>, Thrown> {
        let dotted: SmallVec<[u8; 128]> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        self.new_string_from_utf8(Utf8(&dotted))
    }

    /// The class of arrays of `component`.
    #[inline]
    pub fn array_class_of(&mut self, component: &'static Class) -> Result<&'static Class, Thrown> {
        component.array_class().map_or_else(|| self.create_array_class(component), Ok)
    }

    fn create_array_class(&mut self, component: &'static Class) -> Result<&'static Class, Thrown> {
        if component.basic_type() == BasicType::Void || dimensions(component.name()) >= MAX_DIMENSIONS {
            return Err(self.throw_without_message(&ILLEGAL_ARGUMENT));
        }
        let area = &vm().method_area;
        let placement = vm().place(&Identity::ArrayOf(component));
        let class = area.derive_array(component, OBJECT.get(), &[CLONEABLE.get(), SERIALIZABLE.get()], placement);
        self.create_mirror(class, None, None)?;
        let standing = area.adopt_array(class);
        if standing == class {
            vm().announce(class, ClassEvent::Derived);
        }
        Ok(standing)
    }
}
