//! Access control (JVMS 5.4.4).

use siphon_classfile::{AccessFlags, ClassFile};
use siphon_method_area::{Class, Field, Method, Module, Resolved};

use crate::classes::is_policed;
use crate::classes::verification::MAGIC_ACCESSOR;
use crate::exceptions::ILLEGAL_ACCESS;
use crate::{Cx, Thrown};

/// The boot loader's named modules are taken on trust, as they are by verification.
fn is_trusted(module: &Module) -> bool {
    module.loader().is_boot() && module.name().is_some()
}

fn is_exempt(accessor: &Class) -> bool {
    is_trusted(accessor.module()) || MAGIC_ACCESSOR.is_supertype_of(accessor)
}

enum Denial {
    Private,
    Unread,
    Unexported,
}

fn module_denial(from: &Module, class: &Class) -> Option<Denial> {
    let to = class.module();
    match () {
        () if from == to || class.is_primitive() => None,
        () if !from.reads(to) => Some(Denial::Unread),
        () => (!to.exports(class.package_name(), from)).then_some(Denial::Unexported),
    }
}

fn class_denial(accessor: &Class, class: &Class) -> Option<Denial> {
    match () {
        () if is_trusted(accessor.module()) => None,
        () if class.flags().is_public() => module_denial(accessor.module(), class),
        () => (!accessor.shares_package_with(class)).then_some(Denial::Private),
    }
    .filter(|_| !is_exempt(accessor))
}

/// Whether modules and a security manager stop no class in `from` that would otherwise have access to `class`.
pub fn is_accessible_from(from: &Module, class: &Class) -> bool {
    is_trusted(from) || !is_policed(from.loader()) && module_denial(from, class).is_none()
}

/// Whether access is allowed, with no need to ask a security manager.
pub(super) fn may_access_class(accessor: &Class, class: &Class) -> bool {
    !is_policed(accessor.loader()) && class_denial(accessor, class.element()).is_none()
}

/// Whether access to a member is allowed. `None` means that it is just if the two classes are nestmates.
pub(super) fn member_access(accessor: &Class, named: &Class, owner: &Class, flags: AccessFlags) -> Option<bool> {
    if flags.is_public() || accessor == owner {
        return Some(true);
    }
    let is_related =
        flags.is_static() || named == owner || accessor.is_subtype_of(named) || named.is_subtype_of(accessor);
    // An interface is a subtype of `Object`, but no subclass of it.
    let is_allowed = flags.is_protected() && !accessor.is_interface() && accessor.is_subtype_of(owner) && is_related
        || !flags.is_private() && accessor.shares_package_with(owner)
        || is_exempt(accessor);
    (is_allowed || !flags.is_private()).then_some(is_allowed)
}

/// An array's `clone` is public (JLS 10.7).
pub(super) fn flags_through(named: &Class, method: &Method) -> AccessFlags {
    if named.is_array() && method.name() == "clone" { AccessFlags::PUBLIC } else { method.flags() }
}

/// Why `class` may not join the nest of `host`, if it may not.
fn nest_refusal(class: &Class, host: &Class) -> Option<&'static str> {
    let lists = |file: &ClassFile| file.nest_members().any(|index| file.pool.class_name(index) == Some(class.name()));
    match host.file() {
        _ if !host.shares_package_with(class) => Some("types are in different packages"),
        None => Some("host is not an instance class"),
        Some(file) => (!lists(file)).then_some("current type is not listed as a nest member"),
    }
}

/// Settles the class's nest, given what its claim to one has resolved to. A class whose claim does not hold is its own.
pub(super) fn join_nest(class: &'static Class, claimed: Option<&'static Class>) -> &'static Class {
    class.nest_host.get_or_init(|| claimed.filter(|host| nest_refusal(class, host).is_none()).unwrap_or(class))
}

/// Where the pool keeps what resolving a class's nest host has thrown. The host's own entry may remember only a
/// `LinkageError`, and that of its name is never resolved.
fn claim_error_index(file: &ClassFile) -> Option<u16> {
    file.pool.class_name_index(file.nest_host()?)
}

fn visibility(flags: AccessFlags) -> &'static str {
    match () {
        () if flags.is_protected() => "protected ",
        () if flags.is_private() => "private ",
        () => "",
    }
}

impl Cx<'_> {
    pub fn check_class_access(&mut self, accessor: &Class, class: &Class) -> Result<(), Thrown> {
        self.check_package_access(accessor, accessor.loader(), class)?;
        let class = class.element();
        let Some(denial) = class_denial(accessor, class) else { return Ok(()) };
        let message = self.describe_module_denial(accessor, class, denial).unwrap_or_else(|| {
            format!("failed to access class {class} from class {accessor} ({})", self.describe_places(class, accessor))
        });
        Err(self.throw(&ILLEGAL_ACCESS, message))
    }

    pub(crate) fn check_supertype_access(&mut self, class: &Class, supertype: &Class) -> Result<(), Thrown> {
        let Some(denial) = class_denial(class, supertype) else { return Ok(()) };
        let (relation, check) = match () {
            () if supertype.is_interface() => ("superinterface", "superinterface"),
            () if supertype.flags().is_abstract() => ("abstract superclass", "superclass access"),
            () => ("superclass", "superclass access"),
        };
        let message = match self.describe_module_denial(class, supertype, denial) {
            Some(reason) => format!("{check} check failed: {reason}"),
            None => format!(
                "class {class} cannot access its {relation} {supertype} ({})",
                self.describe_places(class, supertype)
            ),
        };
        Err(self.throw(&ILLEGAL_ACCESS, message))
    }

    fn describe_module_denial(&self, accessor: &Class, class: &Class, denial: Denial) -> Option<String> {
        let [from, to] =
            [accessor, class].map(|class| match (class.module().name(), self.load(class.module().object)) {
                (None, Some(object)) => format!("unnamed module @{:#010x}", self.identity_hash(object)),
                _ => class.module().to_string(),
            });
        let reason = match denial {
            Denial::Private => return None,
            Denial::Unread => format!("{from} does not read {to}"),
            Denial::Unexported => {
                format!("{to} does not export {} to {from}", class.package_name().to_string().replace('/', "."))
            }
        };
        Some(format!("class {accessor} (in {from}) cannot access class {class} (in {to}) because {reason}"))
    }

    /// Checks a reference through the class `named` to `method`.
    pub fn check_method_access(
        &mut self,
        accessor: &'static Class,
        named: &Class,
        method: &Method,
    ) -> Result<(), Thrown> {
        if self.may_access_member(accessor, named, method.class(), flags_through(named, method))? {
            return Ok(());
        }
        let kind =
            format!("{}{}", if method.flags().is_abstract() { "abstract " } else { "" }, visibility(method.flags()));
        let context = self.describe_member_denial(accessor, method.class(), method.flags());
        let message = format!("class {accessor} tried to access {kind}method '{}' {context}", method.signature());
        Err(self.throw(&ILLEGAL_ACCESS, message))
    }

    /// Checks a reference through the class `named` to `field`.
    pub fn check_field_access(&mut self, accessor: &'static Class, named: &Class, field: &Field) -> Result<(), Thrown> {
        if self.may_access_member(accessor, named, field.class(), field.flags())? {
            return Ok(());
        }
        let (kind, context) =
            (visibility(field.flags()), self.describe_member_denial(accessor, field.class(), field.flags()));
        Err(self.throw(&ILLEGAL_ACCESS, format_args!("class {accessor} tried to access {kind}field {field} {context}")))
    }

    /// Where the two classes are and, for a private member, why either is not in the nest that it claims.
    fn describe_member_denial(
        &mut self,
        accessor: &'static Class,
        owner: &'static Class,
        flags: AccessFlags,
    ) -> String {
        let places = self.describe_places(accessor, owner);
        let claimants = [accessor, owner].into_iter().filter(|_| flags.is_private());
        let failures: Vec<String> = claimants.filter_map(|class| self.describe_failed_claim(class)).collect();
        if failures.is_empty() { format!("({places})") } else { format!("({places}), ({})", failures.join(", ")) }
    }

    fn describe_failed_claim(&mut self, class: &'static Class) -> Option<String> {
        let file = class.file().filter(|_| !class.is_hidden())?;
        let index = file.nest_host()?;
        let Some(Resolved::Failed(error)) = class.resolved(claim_error_index(file)?) else {
            let Resolved::Class(host) = class.resolved(index)? else { return None };
            let reason = nest_refusal(class, host)?;
            let [class, host] = [class, host].map(|it| format!("{it} (loader: {})", self.describe_loader(it.loader())));
            return Some(format!("Type {class} is not a nest member of type {host}: {reason}"));
        };
        let error = self.load_handle(error)?;
        let (host, kind) = (file.pool.class_name(index)?, self.class_of(error));
        let detail = self.exception_message(error).map(|message| format!(": {message}")).unwrap_or_default();
        Some(format!("Nest host resolution of {class} with host {host} failed: {kind}{detail}"))
    }

    fn may_access_member(
        &mut self,
        accessor: &'static Class,
        named: &Class,
        owner: &'static Class,
        flags: AccessFlags,
    ) -> Result<bool, Thrown> {
        match member_access(accessor, named, owner, flags) {
            Some(is_allowed) => Ok(is_allowed),
            None => Ok(self.nest_host(accessor)? == self.nest_host(owner)?),
        }
    }

    /// The host of the class's nest.
    pub fn nest_host(&mut self, class: &'static Class) -> Result<&'static Class, Thrown> {
        if let Some(host) = class.nest_host.get() {
            return Ok(host);
        }
        let Some(index) = class.file().and_then(|file| file.nest_host()) else { return Ok(join_nest(class, None)) };
        self.scope(|cx| {
            let claimed = cx.try_resolve_class(class, index)?;
            if let Err(error) = claimed
                && let Some(index) = claim_error_index(class.class_file())
            {
                class.settle(index, Resolved::Failed(cx.new_root_of(class, Some(error))));
            }
            Ok(join_nest(class, claimed.ok()))
        })
    }
}
