//! The boot layer and the built-in loaders, remembered from the end of `System.initPhase2`.
//!
//! The library takes them from `ArchivedBootLayer` and `ArchivedClassLoaders` if a VM has filled those, as class data
//! sharing does. Only a layer of system modules is kept, so it follows from the image and the module options alone.

use std::sync::OnceLock;

use rkyv::rancor::Failure;
use rkyv::{Archive, Archived, Deserialize, Serialize};
use rustc_hash::FxHashMap;
use siphon_cache::{Cache, Keeper, Scope, cache};
use siphon_classfile::{BasicType, Utf8};
use siphon_method_area::{Class, Field, Module, Package};
use xxhash_rust::xxh3::xxh3_64;

use super::ModuleDefinition;
use super::object_graph::{ObjectGraph, Selection};
use crate::jdk::{CLASS_LOADER, MODULE};
use crate::objects::load_reference;
use crate::{Cx, Handle, KnownClass, KnownField, KnownMethod, Raw, Reference, Thrown, vm};

const KIND: &str = "modules";
const MOST_GRAPHS: usize = 8;

static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
static BOOT_LAYER: KnownField<Reference> = KnownField::new(&SYSTEM, "bootLayer");
static CLASS_LOADERS: KnownClass = KnownClass::new("jdk/internal/loader/ClassLoaders");
static ARCHIVED_LOADERS: KnownClass = KnownClass::new("jdk/internal/loader/ArchivedClassLoaders");
static LOADERS_HOOK: KnownField<Reference> = KnownField::new(&ARCHIVED_LOADERS, "archivedClassLoaders");
static ARCHIVED_LAYER: KnownClass = KnownClass::new("jdk/internal/module/ArchivedBootLayer");
static ARCHIVE_LAYER: KnownMethod = KnownMethod::named(&ARCHIVED_LAYER, "archive");
static BOOTSTRAP: KnownClass = KnownClass::new("jdk/internal/module/ModuleBootstrap");
static ADD_MODULES: KnownMethod = KnownMethod::named(&BOOTSTRAP, "addModules");
static ADJUSTMENTS: [KnownMethod; 3] = [
    KnownMethod::named(&BOOTSTRAP, "addExtraReads"),
    KnownMethod::named(&BOOTSTRAP, "addExtraExportsAndOpens"),
    KnownMethod::named(&BOOTSTRAP, "addEnableNativeAccess"),
];

/// The properties after `jdk.module.` that a remembered layer can answer for.
const KNOWN_OPTIONS: [&str; 7] =
    ["main", "addmods.", "addreads.", "addexports.", "addopens.", "enable.native.access.", "illegal.native.access"];

#[derive(Archive, Serialize, Deserialize, Clone)]
struct Graph {
    options: Vec<u8>,
    image: u64,
    /// The name and digest of every class that helped to make it, which vouch for an image that has another identity.
    makers: Vec<(Vec<u8>, u64)>,
    objects: ObjectGraph,
    /// Each of these, like each module below, is the number of an object.
    loaders: u32,
    layer: u32,
    modules: Vec<SavedModule>,
}

#[derive(Archive, Serialize, Deserialize, Clone)]
struct SavedModule {
    object: u32,
    is_open: bool,
    version: Option<String>,
    location: Option<String>,
    /// Zero is every unnamed module.
    reads: Vec<u32>,
    packages: Vec<SavedPackage>,
}

#[derive(Archive, Serialize, Deserialize, Clone)]
struct SavedPackage {
    name: Vec<u8>,
    to_all: bool,
    to_all_unnamed: bool,
    to: Vec<u32>,
}

static NEWS: OnceLock<Graph> = OnceLock::new();

fn read(cache: &Cache) -> &'static [ArchivedGraph] {
    // SAFETY: the cache vouches that this build wrote the file, and that it is whole.
    let access = |entry: siphon_cache::Entry| unsafe { rkyv::access_unchecked::<Archived<Vec<Graph>>>(entry.bytes) };
    cache.read(KIND, Scope::Jdk).map(access).map_or(&[], |graphs| graphs)
}

fn is_unsaved() -> bool {
    static IS_ASKED: OnceLock<()> = OnceLock::new();
    IS_ASKED.set(()).is_ok()
}

fn save(cache: &Cache) {
    let Some(new) = NEWS.get() else { return };
    let others = read(cache).iter().filter(|old| old.options != new.options);
    let others = others.filter_map(|old| rkyv::deserialize::<Graph, Failure>(old).ok());
    let graphs: Vec<Graph> = [new.clone()].into_iter().chain(others).take(MOST_GRAPHS).collect();
    rkyv::to_bytes::<Failure>(&graphs).into_iter().for_each(|bytes| cache.write(KIND, Scope::Jdk, &bytes));
}

/// One launch's use of the remembered graphs.
pub struct ModuleGraphs {
    cache: &'static Cache,
    options: Vec<u8>,
    /// Whether an option does more than name the main module.
    has_adjustments: bool,
    is_restored: bool,
}

impl ModuleGraphs {
    /// `None` unless a launch with these system properties has a layer that can be remembered.
    pub fn for_launch(properties: &[(Vec<u8>, Vec<u8>)]) -> Option<ModuleGraphs> {
        let cache = cache().filter(|_| !vm().boot_path.has_appended())?;
        let (mut options, mut has_adjustments) = (Vec::new(), false);
        for (key, value) in properties {
            (!key.starts_with(b"jdk.system.module.")).then_some(())?;
            if let Some(option) = key.strip_prefix(b"jdk.module.") {
                KNOWN_OPTIONS.iter().find(|known| option.starts_with(known.as_bytes()))?;
                options.extend([option, b"=", value, b"\0"].concat());
                has_adjustments |= option != b"main";
            }
        }
        Some(ModuleGraphs { cache, options, has_adjustments, is_restored: false })
    }

    /// Hands the library its layer, if there is one for this launch. Comes before `initPhase2`.
    pub fn restore(&mut self, cx: &mut Cx<'_>) -> Result<(), Thrown> {
        let image = &vm().boot_path.image;
        let Some(graph) = read(self.cache).iter().find(|graph| graph.options == self.options) else { return Ok(()) };
        let is_same = |name, digest| image.class(b"java.base", name).is_some_and(|bytes| xxh3_64(&bytes) == digest);
        if image.identity == Some(graph.image.into()) {
            self.is_restored = cx.scope(|cx| graph.restore(cx))?;
        } else if graph.makers.iter().all(|maker| is_same(&maker.0, maker.1.to_native())) {
            self.is_restored = cx.scope(|cx| graph.restore(cx))?;
            let copy = |image| Some(Graph { image, ..rkyv::deserialize::<Graph, Failure>(graph).ok()? });
            self.keep(|| copy(image.identity?));
        }
        Ok(())
    }

    /// Comes after `initPhase2` has succeeded.
    pub fn conclude(self, cx: &mut Cx<'_>) -> Result<(), Thrown> {
        if !self.is_restored {
            self.keep(|| Graph::capture(cx, self.options.clone()));
        } else if self.has_adjustments {
            // These take their properties away, warn of unknown modules, and change tables outside the graph.
            let layer = cx.get_field(None, BOOT_LAYER.field());
            cx.call(&ADD_MODULES, &[])?;
            ADJUSTMENTS.iter().try_for_each(|adjust| cx.call(adjust, &[layer]).map(drop))?;
        }
        Ok(())
    }

    fn keep(&self, graph: impl FnOnce() -> Option<Graph>) {
        if self.cache.directory.mode != siphon_cache::Mode::ReadOnly && graph().is_some_and(|it| NEWS.set(it).is_ok()) {
            self.cache.add_keeper(Keeper { has_news: is_unsaved, save });
        }
    }
}

/// The library gives each launch its own class path and values, and the VM its own records.
fn is_omitted(field: &Field) -> bool {
    let is_loader = CLASS_LOADER.is_supertype_of(field.class());
    field.member().is_none() || is_loader && (field.name() == "ucp" || field.name() == "classLoaderValueMap")
}

fn is_portable(class: &Class) -> bool {
    let packages = ["java/lang", "java/lang/module", "java/security", "java/util", "java/util/concurrent"];
    let own = ["jdk/internal/loader", "jdk/internal/module"];
    class.name() == "java/net/URI" || packages.iter().chain(&own).any(|&package| class.package_name() == package)
}

impl Graph {
    fn capture(cx: &Cx<'_>, options: Vec<u8>) -> Option<Graph> {
        let variable = |known: &KnownField<Reference>| cx.load(known.field().root_slot()?);
        let (loaders, layer) =
            (ARCHIVED_LOADERS.if_loaded().and_then(|_| variable(&LOADERS_HOOK))?, variable(&BOOT_LAYER)?);
        // The library will fill its class variables with these.
        let mut roots = vec![loaders, layer];
        for field in loaders.class().fields().iter().filter(|it| !it.is_static() && it.ty() == BasicType::Reference) {
            // SAFETY: the object has this field.
            let held = unsafe { Raw::from_address(load_reference(loaders.address() + field.offset())) }?;
            let length = if held.class().is_array() { held.length() } else { 0 };
            roots.extend((0..length).filter_map(|index| held.element(index)).chain([held]));
        }
        let (objects, numbers) = ObjectGraph::capture(cx, &Selection { roots: &roots, is_omitted, is_portable })?;

        // SAFETY: the numbers are by the addresses of live objects.
        let all = numbers.keys().filter_map(|&address| unsafe { Raw::from_address(address) });
        let is_named = |object: &Raw<'_>| object.class() == MODULE.get() && super::modules::is_defined(*object);
        let mut modules: Vec<&Module> = all.filter(is_named).map(|object| cx.module_of(object)).collect();
        modules.sort_by_key(|module| module.address());
        let makers = vm().method_area.classes().into_iter().filter(|class| !class.is_hidden());
        Some(Graph {
            options,
            image: vm().boot_path.image.identity?,
            makers: makers.filter_map(|class| Some((class.name().to_vec(), class.digest()?))).collect(),
            objects,
            loaders: numbers[&loaders.address()],
            layer: numbers[&layer.address()],
            modules: modules.into_iter().map(|module| SavedModule::of(module, &numbers)).collect::<Option<_>>()?,
        })
    }
}

impl SavedModule {
    fn of(module: &Module, numbers: &FxHashMap<usize, u32>) -> Option<SavedModule> {
        // Making a layer with one of these prints a warning.
        module.name().filter(|name| !name.starts_with(b"jdk.incubator."))?;
        let number = |module: &Module| numbers.get(&module.object.get()).copied();
        let package = |package: &Package| {
            let exports = package.exports.lock();
            let to = exports.to.iter().map(|other| number(other)).collect::<Option<_>>()?;
            Some(SavedPackage {
                name: package.name.to_vec(),
                to_all: exports.to_all,
                to_all_unnamed: exports.to_all_unnamed,
                to,
            })
        };
        let packages = module.loader().packages().into_iter().filter(|package| package.module == module);
        Some(SavedModule {
            object: number(module)?,
            is_open: module.is_open(),
            version: module.version.get().cloned(),
            location: module.location.get().cloned(),
            reads: module
                .added_reads()
                .into_iter()
                .map(|other| other.map_or(Some(0), number))
                .collect::<Option<_>>()?,
            packages: packages.map(package).collect::<Option<_>>()?,
        })
    }
}

impl ArchivedGraph {
    /// Says whether it could.
    fn restore<'s>(&self, cx: &mut Cx<'s>) -> Result<bool, Thrown> {
        let hook = ARCHIVED_LOADERS.load(cx)?;
        cx.initialize(hook)?;
        let restored = self.objects.restore(cx)?;
        let has_own_loaders = CLASS_LOADERS.if_loaded().is_some_and(Class::is_initialized);
        let Some(restored) = restored.filter(|_| !has_own_loaders) else { return Ok(false) };
        let object = |cx: &Cx<'s>, number: Archived<u32>| -> Handle<'s> {
            cx.root(cx.get(restored.objects).element(number.to_native() as usize).expect("the graph has this object"))
        };
        cx.set_field(None, LOADERS_HOOK.field(), object(cx, self.loaders).into());
        restored.classes.iter().try_for_each(|class| cx.initialize(class))?;
        cx.call(&ARCHIVE_LAYER, &[object(cx, self.layer).into()])?;

        for saved in self.modules.iter() {
            let [version, location] = [&saved.version, &saved.location].map(|text| text.as_deref().map(String::from));
            let packages = saved.packages.iter().map(|package| &package.name[..]).collect();
            cx.define_module(
                object(cx, saved.object),
                ModuleDefinition { is_open: saved.is_open, version, location, packages },
            )?;
        }
        let table = cx.get(restored.objects);
        let numbered = |number: &Archived<u32>| table.element(number.to_native() as usize).map(|it| cx.module_of(it));
        for (saved, module) in self.modules.iter().filter_map(|saved| Some((saved, numbered(&saved.object)?))) {
            saved.reads.iter().for_each(|other| module.add_reads(numbered(other)));
            for package in saved.packages.iter().filter(|it| it.to_all || it.to_all_unnamed || !it.to.is_empty()) {
                let mut exports = module.loader().package(Utf8(&package.name)).expect("it is defined").exports.lock();
                (exports.to_all, exports.to_all_unnamed) = (package.to_all, package.to_all_unnamed);
                exports.to.extend(package.to.iter().filter_map(numbered));
            }
        }
        Ok(true)
    }
}
