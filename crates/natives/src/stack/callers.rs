//! Questions about the methods that led to the current one: who called, with what permissions, under which bindings.

use siphon_jni::native;
use siphon_method_area::{Annotations, Class, Method};
use siphon_runtime::exceptions::INTERNAL;
use siphon_runtime::jdk::{CLASS_PROTECTION_DOMAIN, THREAD};
use siphon_runtime::stack::Activation;
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Raw, Reference, Thrown};
use siphon_verifier::SlotType;

use crate::reflect::{fill, new_array_of_handles, new_blank, new_class_array};

static METHOD_ACCESSOR: KnownClass = KnownClass::new("jdk/internal/reflect/MethodAccessorImpl");
static CONSTRUCTOR_ACCESSOR: KnownClass = KnownClass::new("jdk/internal/reflect/ConstructorAccessorImpl");
static PROTECTION_DOMAIN: KnownClass = KnownClass::new("java/security/ProtectionDomain");
static CONTEXT: KnownClass = KnownClass::new("java/security/AccessControlContext");

fn is_named(method: &Method, class: &str, name: &str) -> bool {
    method.class().name() == class && method.name() == name && method.class().loader().is_boot()
}

fn reference_in<'a>(activation: Activation<'a>, local: usize) -> Option<Raw<'a>> {
    let slot = activation.values().locals.get(local).copied().filter(|slot| slot.ty == SlotType::Reference)?;
    // SAFETY: the frame's slot is a root, and the activation borrows the thread.
    unsafe { Raw::from_address(slot.bits as usize) }
}

#[native(static "jdk/internal/reflect/Reflection.getCallerClass", export = "JVM_GetCallerClass")]
fn caller_class(cx: &mut Cx) -> Result<Option<&'static Class>, Thrown> {
    let (mut depth, mut is_sensitive, mut caller) = (0, true, None);
    for frame in cx.own_frames() {
        frame.visit_positions(|method, _| {
            match depth {
                1 => is_sensitive = method.annotations().contains(Annotations::CALLER_SENSITIVE),
                2.. if caller.is_none() && !Activation::is_intermediary(method) => caller = Some(method.class()),
                _ => {}
            }
            depth += 1;
        });
        if caller.is_some() {
            break;
        }
    }
    if is_sensitive { Ok(caller) } else { Err(cx.throw(&INTERNAL, "CallerSensitive annotation expected at frame 1")) }
}

#[native("java/lang/SecurityManager.getClassContext")]
fn class_context<'s>(cx: &mut Cx<'s>, _: Handle<'s>) -> Result<Handle<'s>, Thrown> {
    calling_classes(cx)
}

#[native(export = "JVM_GetClassContext")]
fn calling_classes<'s>(cx: &mut Cx<'s>) -> Result<Handle<'s>, Thrown> {
    let methods = cx.activations().map(|activation| activation.method);
    let classes: Vec<&Class> =
        methods.filter(|m| !m.is_native() && !Activation::is_intermediary(m)).map(Method::class).collect();
    new_class_array(cx, &classes)
}

/// The youngest loader on the stack that is neither the boot nor the platform loader. Deserialisation uses it.
#[native(static "jdk/internal/misc/VM.latestUserDefinedLoader0", export = "JVM_LatestUserDefinedLoader")]
fn latest_user_defined_loader<'s>(cx: &mut Cx<'s>) -> Option<Handle<'s>> {
    let is_accessor = |class| METHOD_ACCESSOR.is_supertype_of(class) || CONSTRUCTOR_ACCESSOR.is_supertype_of(class);
    let mut classes = cx.activations().map(|activation| activation.method.class());
    let class = classes.find(|&class| !class.loader().is_trusted() && !is_accessor(class))?;
    cx.root_nullable(cx.loader_object(class.loader()))
}

/// The protection domains on the stack as far as the youngest `doPrivileged`. Null stands for all permissions.
#[native(
    static "java/security/AccessController.getStackAccessControlContext",
    export_with_class = "JVM_GetStackAccessControlContext"
)]
fn stack_access_control_context<'s>(cx: &mut Cx<'s>) -> Result<Option<Handle<'s>>, Thrown> {
    static DOMAINS: KnownField<Reference> = KnownField::new(&CONTEXT, "context");
    static PRIVILEGED_CONTEXT: KnownField<Reference> = KnownField::new(&CONTEXT, "privilegedContext");
    static IS_PRIVILEGED: KnownField<bool> = KnownField::new(&CONTEXT, "isPrivileged");
    static IS_AUTHORIZED: KnownField<bool> = KnownField::new(&CONTEXT, "isAuthorized");

    let (mut domains, mut is_privileged, mut given_context) = (Vec::<Handle>::new(), false, None);
    for activation in cx.activations() {
        // That is `executePrivileged(action, context, caller)`.
        is_privileged = is_named(activation.method, "java/security/AccessController", "executePrivileged");
        let class =
            if is_privileged { reference_in(activation, 2) } else { Some(cx.raw_mirror(activation.method.class())) };
        let domain = class.and_then(|class| class.reference(&CLASS_PROTECTION_DOMAIN));
        if domain != cx.get_nullable(domains.last().copied()) {
            domains.extend(cx.root_nullable(domain));
        }
        if is_privileged {
            given_context = cx.root_nullable(reference_in(activation, 1));
            break;
        }
    }
    if domains.is_empty() && is_privileged && given_context.is_none() {
        return Ok(None);
    }
    let domains =
        (!domains.is_empty()).then(|| new_array_of_handles(cx, PROTECTION_DOMAIN.get(), &domains)).transpose()?;
    let context = new_blank(cx, &CONTEXT)?;
    fill(cx, context, &[(&DOMAINS, domains), (&PRIVILEGED_CONTEXT, given_context)]);
    cx.get(context).set(&IS_PRIVILEGED, is_privileged);
    cx.get(context).set(&IS_AUTHORIZED, true);
    Ok(Some(context))
}

#[native(
    static "java/security/AccessController.getInheritedAccessControlContext",
    export_with_class = "JVM_GetInheritedAccessControlContext"
)]
fn inherited_access_control_context<'s>(cx: &mut Cx<'s>) -> Option<Handle<'s>> {
    static INHERITED: KnownField<Reference> = KnownField::new(&THREAD, "inheritedAccessControlContext");
    cx.root_nullable(cx.current_thread()?.reference(&INHERITED))
}

/// The bindings given to the youngest `runWith`. The library asks when an error has made it lose track.
#[native(static "java/lang/Thread.findScopedValueBindings", export_with_class = "JVM_FindScopedValueBindings")]
fn find_scoped_value_bindings<'s>(cx: &mut Cx<'s>) -> Option<Handle<'s>> {
    // Early updates of JDK 21 have one in `VirtualThread` too.
    let binders = ["java/lang/Thread", "java/lang/VirtualThread", "java/lang/ScopedValue$Carrier"];
    let binds = |activation: &Activation| binders.iter().any(|class| is_named(activation.method, class, "runWith"));
    cx.root_nullable(cx.activations().filter(binds).find_map(|activation| reference_in(activation, 1)))
}

/// Being an argument of a call is what keeps the object where a stack walk finds it.
#[native(
    static "java/lang/Thread.ensureMaterializedForStackWalk",
    "java/security/AccessController.ensureMaterializedForStackWalk",
    export = "JVM_EnsureMaterializedForStackWalk_func"
)]
fn ensure_materialized(_: &mut Cx, _: Option<Handle>) {}
