//! Linking the call sites that compilers write for lambdas, string concatenation, records and pattern switches.
//!
//! The library's bootstrap methods for these build method handles and class files in Java, which takes longer than the
//! rest of a small program. The VM writes a hidden class with the same behaviour, and makes one of its methods the
//! site's adapter.
//!
//! # Invariants
//!
//! - **A site that is unusual or wrong is left to the library**, which then reports the error.
//! - **A loader is asked for the same classes in the same order** as it would be for the library's arguments.
//! - **A class's bytes depend on its site alone**, and no two sites share them, so remembered code can name it.

mod concatenation;
mod conversion;
mod lambda;
mod records;
pub(super) mod reflection;
mod switches;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use siphon_classfile::{AccessFlags, Bci, ClassWriter, Constant, DynamicRef, MethodDescriptor, ReferenceKind, Utf8};
use siphon_method_area::{CallSite, Class, Loader, Method};
use smallvec::SmallVec;

use crate::exceptions::INTERNAL;
use crate::{Cx, Thrown};

/// Reflection shows no method whose name starts so.
const ADAPTER: &[u8] = b"<site>";
const ADAPTER_FLAGS: AccessFlags = AccessFlags::PRIVATE.union(AccessFlags::STATIC);

static IS_LEFT_TO_LIBRARY: AtomicBool = AtomicBool::new(false);

/// Heeds a system property of this launch. Those that tune the library's own ways leave everything to it.
pub fn heed_property(key: &[u8]) {
    let prefixes = ["jdk.internal.lambda.", "jdk.invoke.", "java.lang.invoke."];
    IS_LEFT_TO_LIBRARY.fetch_or(prefixes.iter().any(|prefix| key.starts_with(prefix.as_bytes())), Relaxed);
}

/// Why the VM did not link a site.
enum Refusal {
    Unusual,
    Thrown(Thrown),
}

impl From<Thrown> for Refusal {
    fn from(thrown: Thrown) -> Refusal {
        Refusal::Thrown(thrown)
    }
}

type Result<T, E = Refusal> = std::result::Result<T, E>;

fn require(condition: bool) -> Result<()> {
    condition.then_some(()).ok_or(Refusal::Unusual)
}

/// A method descriptor, with its classes loaded.
struct MethodType {
    descriptor: Utf8<'static>,
    parameters: SmallVec<[&'static Class; 4]>,
    result: &'static Class,
}

/// The local variable of each parameter, and then the first that is free.
fn slots_of(parameters: &[&'static Class], first: usize) -> SmallVec<[usize; 8]> {
    let ends = parameters.iter().scan(first, |slot, class| {
        *slot += class.basic_type().slots();
        Some(*slot)
    });
    [first].into_iter().chain(ends).collect()
}

/// An `invokedynamic` instruction.
struct Site {
    host: &'static Class,
    /// The method's index and the instruction's.
    position: (usize, Bci),
    name: Utf8<'static>,
    ty: MethodType,
    /// The constant pool indices of the static arguments.
    arguments: SmallVec<[u16; 6]>,
}

impl Site {
    fn argument(&self, position: usize) -> Option<Constant<'static>> {
        self.host.class_file().pool.get(*self.arguments.get(position)?)
    }

    /// The name of a class in the host's package.
    fn class_name(&self, suffix: &str) -> Vec<u8> {
        [self.host.class_file().name().0, suffix.as_bytes()].concat()
    }

    fn writer(&self, name: &[u8]) -> ClassWriter {
        let mut writer = ClassWriter::new(name);
        writer.utf8(&self.host.class_file().name());
        writer.utf8(format!("{} {}", self.position.0, self.position.1).as_bytes());
        writer
    }
}

/// The adapter is a class's last method.
fn linked_to(class: &'static Class) -> CallSite {
    CallSite { adapter: class.methods().last().expect("a spun class has an adapter"), appendix: None }
}

type Linker = fn(&mut Cx<'_>, &Site) -> Result<CallSite>;

fn linker_of(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Linker> {
    let rest =
        descriptor.strip_prefix(b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/")?;
    const VARIADIC: &[u8] = b"MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
    Some(match (class.strip_prefix(b"java/lang/")?, name, rest) {
        (
            b"invoke/LambdaMetafactory",
            b"metafactory",
            b"MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;)\
              Ljava/lang/invoke/CallSite;",
        ) => lambda::link_plain,
        (b"invoke/LambdaMetafactory", b"altMetafactory", VARIADIC) => lambda::link_with_options,
        (
            b"invoke/StringConcatFactory",
            b"makeConcatWithConstants",
            b"MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
        ) => concatenation::link,
        (
            b"runtime/ObjectMethods",
            b"bootstrap",
            b"TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;",
        ) => records::link,
        (b"runtime/SwitchBootstraps", b"typeSwitch", VARIADIC) => switches::link,
        _ => return None,
    })
}

impl Cx<'_> {
    /// Links the `invokedynamic` at `bci`, unless that is for the library to do.
    pub(crate) fn spin_call_site(
        &mut self,
        method: &'static Method,
        bci: Bci,
        dynamic: DynamicRef<'static>,
    ) -> Result<Option<CallSite>, Thrown> {
        match self.try_spinning(method, bci, dynamic) {
            Ok(site) => Ok(Some(site)),
            Err(Refusal::Unusual) => Ok(None),
            Err(Refusal::Thrown(thrown)) => Err(thrown),
        }
    }

    fn try_spinning(&mut self, method: &'static Method, bci: Bci, dynamic: DynamicRef<'static>) -> Result<CallSite> {
        let (host, file) = (method.class(), method.class().class_file());
        // No other class can name a hidden one.
        require(!IS_LEFT_TO_LIBRARY.load(Relaxed) && !host.is_hidden() && host == host.original())?;
        let recognise = || {
            let bootstrap = file.bootstrap_method(dynamic.bootstrap_index)?;
            let handle = file.pool.method_handle(bootstrap.method_handle)?;
            let member = file.pool.member_ref(handle.member_index)?;
            (handle.kind == ReferenceKind::InvokeStatic && !member.is_interface).then_some(())?;
            let linker = linker_of(&file.pool.class_name(member.class_index)?, &member.name, &member.descriptor)?;
            Some((linker, member, bootstrap.arguments))
        };
        let (linker, bootstrap, arguments) = recognise().ok_or(Refusal::Unusual)?;
        // Only a user-defined loader could notice.
        if !host.arena().is_permanent() {
            self.resolve_class(host, bootstrap.class_index)?;
            self.load_method_type(host, bootstrap.descriptor)?;
        }
        let ty = self.load_method_type(host, dynamic.descriptor)?;
        let position = (method.index(), bci);
        linker(self, &Site { host, position, name: dynamic.name, ty, arguments: arguments.collect() })
    }

    fn load_method_type(&mut self, host: &'static Class, descriptor: Utf8<'static>) -> Result<MethodType> {
        let parsed = MethodDescriptor::parse(descriptor).ok_or(Refusal::Unusual)?;
        let parameters = parsed.parameters().map(|ty| self.resolve_type(host, ty)).collect::<Result<_, _>>()?;
        Ok(MethodType { descriptor, parameters, result: self.resolve_type(host, parsed.return_type())? })
    }

    /// Defines and initialises a class that lasts as long as the site's host. It goes by `alias`, if there is one.
    fn define_spun(
        &mut self,
        site: &Site,
        loader: &'static Loader,
        writer: ClassWriter,
        alias: Option<&[u8]>,
    ) -> Result<&'static Class> {
        let bytes = writer.finish().ok_or(Refusal::Unusual)?;
        let class = self.define_companion(site.host, loader, &bytes, alias.map(Utf8))?;
        if let Err(thrown) = self.link_unverified(class).and_then(|()| self.initialize(class)) {
            let cause = self.catch(thrown);
            let wrapper = INTERNAL.load(self)?;
            let wrapper = self.construct(wrapper, "(Ljava/lang/Throwable;)V", &[cause.into()])?;
            return Err(self.throw_object(wrapper).into());
        }
        Ok(class)
    }
}
