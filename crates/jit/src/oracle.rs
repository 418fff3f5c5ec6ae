//! Answers the optimiser's questions from the running VM, without loading, linking or initialising anything.

use std::mem::offset_of;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use siphon_classfile::{self as classfile, BasicType, Instruction, InvokeKind, Kind, Utf8};
use siphon_heap::RootSlot;
use siphon_layout::class::Shape;
use siphon_method_area::{self as area, Annotations, CallSite, Class, ConcreteSubtypes, Field, Method, Resolved};
use siphon_optimizer::*;
use siphon_runtime::exceptions::{ARITHMETIC, ARRAY_INDEX_OUT_OF_BOUNDS, ARRAY_STORE, CLASS_CAST, NULL_POINTER};
use siphon_runtime::jdk::{
    CLASS, CLASS_VMCLASS, LAMBDA_FORM, LAMBDA_FORM_VMENTRY, MEMBER_NAME, MEMBER_NAME_VMTARGET, METHOD_HANDLE,
    METHOD_HANDLE_FORM, REFERENCE, REFERENCE_REFERENT,
};
use siphon_runtime::linking::resolve_quietly;
use siphon_runtime::{Cx, Handle, KnownClass, Raw, Thread, Value, vm};

use crate::commands::Command;
use crate::home::Home;
use crate::jit;
use crate::names::Names;
use crate::profiles::Profiles;

/// Packages whose final fields nothing changes after construction: reflection cannot reach them.
const TRUSTED_PACKAGES: &[&str] = &[
    "java/lang",
    "java/lang/invoke",
    "sun/invoke/util",
    "jdk/internal/reflect",
    "jdk/internal/foreign",
    "jdk/internal/foreign/layout",
    "java/util/concurrent/atomic",
];

pub struct LiveOracle {
    thread: &'static Thread,
    pub names: Names,
    /// The identifier of each class, method and class variable, by address.
    ids: FxHashMap<u32, u32>,
    method_infos: Vec<Option<MethodInfo>>,
    pub assumptions: Vec<Assumption>,
    pub profiles: Rc<Profiles>,
}

impl Drop for LiveOracle {
    fn drop(&mut self) {
        if !self.names.roots.is_empty() {
            self.thread.enter(|_| self.names.roots.iter().for_each(|&slot| vm().heap.free_root(slot)));
        }
    }
}

pub fn is_reference(class: &Class) -> bool {
    !matches!(class.header().shape, Shape::Instance | Shape::PrimitiveArray | Shape::ReferenceArray)
}

pub fn class_of(fault: Fault) -> &'static KnownClass {
    match fault {
        Fault::NullPointer => &NULL_POINTER,
        Fault::DivisionByZero => &ARITHMETIC,
        Fault::IndexOutOfBounds => &ARRAY_INDEX_OUT_OF_BOUNDS,
        Fault::ClassCast => &CLASS_CAST,
        Fault::ArrayStore => &ARRAY_STORE,
    }
}

/// Every instance of `receiver` selects `target` for `method`.
#[derive(Clone, Copy, PartialEq)]
pub struct Assumption {
    pub receiver: &'static Class,
    pub method: &'static Method,
    pub target: &'static Method,
}

impl Assumption {
    pub fn holds(self) -> bool {
        unique_target(self.receiver, self.method) == Some(self.target)
    }
}

/// The method that all instances of `receiver` so far select.
pub fn unique_target(receiver: &'static Class, method: &'static Method) -> Option<&'static Method> {
    if let ConcreteSubtypes::One(only) = receiver.concrete_subtypes() {
        return only.select(method).ok();
    }
    let target = receiver.select(method).ok()?;
    (receiver.is_array() || !target.class().is_interface() && !target.is_overridden()).then_some(target)
}

/// The class that a field descriptor names, if it has been loaded and is neither an interface nor an array of one.
fn declared_class(owner: &Class, descriptor: &[u8]) -> Option<&'static Class> {
    match descriptor {
        [b'[', component @ ..] => declared_class(owner, component)?.array_class(),
        [b'L', name @ .., b';'] => {
            let loader = if name.starts_with(b"java/lang/") { vm().method_area.boot_loader() } else { owner.loader() };
            loader.find(Utf8(name)).filter(|class| !class.is_interface())
        }
        _ => BasicType::from_descriptor(Utf8(descriptor)).map(|ty| vm().method_area.primitive(ty)),
    }
}

pub fn is_call_site_target(field: &Field) -> bool {
    field.name() == "target" && field.class().name() == "java/lang/invoke/CallSite"
}

/// Whether a field keeps whatever value it has once it is initialised.
fn is_constant(field: &Field) -> bool {
    let class = field.class();
    // The library has the VM assign these.
    let is_reassigned = class.name() == "java/lang/System" && field.descriptor().starts_with(b"Ljava/io/")
        || is_call_site_target(field);
    let is_trusted = || class.loader().is_boot() && TRUSTED_PACKAGES.iter().any(|&name| class.package_name() == name);
    field.flags().is_final()
        && !is_reassigned
        && (field.is_trusted_final() || is_trusted())
        && !may_be_assigned_late(field)
}

/// Before version 53, any method of its class may assign a final class variable. Looking at bytes in place of
/// instructions errs only on the safe side.
fn may_be_assigned_late(field: &Field) -> bool {
    const PUTSTATIC: u8 = 0xb3;
    let (class, file) = (field.class(), field.class().class_file());
    let names_field = |index| file.pool.member_ref(index).is_some_and(|member| member.name == field.name());
    let assigns = |&[opcode, high, low]: &[u8; 3]| opcode == PUTSTATIC && names_field(u16::from_be_bytes([high, low]));
    let mut bodies = class.methods().iter().filter(|method| method.name() != "<clinit>").filter_map(Method::code);
    field.is_static() && file.major_version < 53 && bodies.any(|code| code.bytecode.array_windows().any(assigns))
}

impl LiveOracle {
    /// `root` becomes method 0.
    pub fn new(root: &'static Method, thread: &'static Thread, profiles: Rc<Profiles>) -> LiveOracle {
        let (names, ids, method_infos, assumptions) = Default::default();
        let mut oracle = LiveOracle { thread, names, ids, method_infos, assumptions, profiles };
        oracle.ids.insert(root.address(), oracle.names.add_method(root));
        oracle
    }

    /// Gives up the names, and lets go of the objects that are not `kept`.
    pub fn take_names(&mut self, kept: impl Fn(ObjectId) -> bool) -> (Names, Home) {
        let mut names = std::mem::take(&mut self.names);
        let home = self.thread.enter(|cx| {
            let unused = (0..).zip(&names.roots).filter(|&(id, _)| !kept(ObjectId(id)));
            unused.for_each(|(_, &slot)| vm().heap.free_root(slot));
            Home::settle(cx, &mut names, kept)
        });
        (names, home)
    }

    pub fn class_id(&mut self, class: &'static Class) -> ClassId {
        let class = class.original();
        ClassId(*self.ids.entry(class.address()).or_insert_with(|| self.names.add_class(class)))
    }

    /// The compiler sees the version that a call would run.
    fn method_id(&mut self, method: &'static Method) -> MethodId {
        let method = method.current();
        MethodId(*self.ids.entry(method.address()).or_insert_with(|| self.names.add_method(method)))
    }

    fn variable_id(&mut self, field: &'static Field) -> VariableId {
        VariableId(*self.ids.entry(field.address()).or_insert_with(|| {
            self.names.variables.push(field);
            self.names.variables.len() as u32 - 1
        }))
    }

    pub fn class_of_object(&self, object: ObjectId) -> &'static Class {
        self.inspect(object, |cx, object| cx.class_of(object))
    }

    /// The class that a `Class` object stands for, or else the object's own.
    pub fn subject_of(&self, object: ObjectId) -> &'static Class {
        self.inspect(object, |cx, object| mirrored(cx.get(object)).unwrap_or(cx.class_of(object)))
    }

    pub fn field_of(&self, object: ObjectId, offset: u32) -> Option<&'static Field> {
        let mut fields = self.class_of_object(object).ancestry().flat_map(Class::fields);
        fields.find(|field| !field.is_static() && field.offset() == offset as usize)
    }

    /// Runs `body` with collection held off.
    fn inspect<R>(&self, object: ObjectId, body: impl FnOnce(&Cx<'_>, Handle<'_>) -> R) -> R {
        let root = self.names.root(object);
        self.thread.enter(|cx| cx.scope(|cx| body(cx, cx.load_handle(root).expect("a constant object is not null"))))
    }

    /// What `read` finds in the heap.
    fn constant(&mut self, read: impl for<'s> FnOnce(&Cx<'s>) -> Option<Value<'s>>) -> Option<Constant> {
        let roots = &mut self.names.roots;
        self.thread.enter(|cx| {
            cx.scope(|cx| {
                let value = read(cx)?;
                let ty = match value {
                    Value::Reference(Some(object)) => {
                        let known = roots.iter().position(|root| root.get() == cx.get(object).address());
                        let id = known.unwrap_or_else(|| {
                            roots.push(cx.new_root(Some(object)));
                            roots.len() - 1
                        });
                        return Some(Constant::Object(ObjectId(id as u32)));
                    }
                    Value::Int(_) => Type::Int,
                    Value::Long(_) => Type::Long,
                    Value::Float(_) => Type::Float,
                    Value::Double(_) => Type::Double,
                    _ => Type::Ref,
                };
                Some(Constant::Bits(ty, value.to_bits(cx) as i64))
            })
        })
    }

    fn held_by(&mut self, slot: RootSlot) -> Option<Constant> {
        self.constant(|cx| Some(Value::Reference(cx.load_handle(slot))))
    }

    pub fn value_of(&mut self, field: &'static Field, holder: Option<RootSlot>) -> Option<Constant> {
        let is_constant = is_constant(field) && (!field.is_static() || field.class().is_initialized());
        if !is_constant && !field.is_stable() {
            return None;
        }
        self.constant(|cx| {
            Some(cx.get_field(holder.and_then(|slot| cx.load_handle(slot)), field))
                .filter(|value| is_constant || value.to_bits(cx) != 0)
        })
    }

    /// The instruction at `site` and its class, if some process has linked it. This one may have yet to, and the classes
    /// that it names may have changed, so the checks of linking are made again.
    fn linked(&self, site: Site) -> Option<(Instruction<'static>, &'static Class)> {
        let method = self.names.method(site.method);
        let (instruction, _) = Instruction::decode(method.code()?.bytecode, site.bci).ok()?;
        self.profiles.site(method, site.bci)?.is_linked.then_some((instruction, method.class()))
    }

    fn call_site(&mut self, site: &CallSite) -> Option<Linkage> {
        let appendix = site.appendix.and_then(|slot| self.held_by(slot));
        Some(Linkage { method: self.method_id(site.adapter), is_dispatched: false, receiver: None, appendix })
    }

    fn describe(&mut self, method: &'static Method) -> MethodInfo {
        let (class, annotations) = (method.class(), method.annotations());
        let inlining = match () {
            () if annotations.contains(Annotations::DONT_INLINE)
                || jit().commands.says(Command::DontInline, method) =>
            {
                Inlining::Never
            }
            () if jit().commands.excludes(method) => Inlining::Never,
            () if annotations.intersects(Annotations::FORCE_INLINE | Annotations::LAMBDA_FORM) => Inlining::Always,
            () if jit().commands.says(Command::Inline, method) => Inlining::Always,
            () => Inlining::IfWorthwhile,
        };
        let intrinsic = || Intrinsic::of(class.name().0, method.name().0, method.descriptor().0);
        MethodInfo {
            class: self.class_id(class),
            is_static: method.is_static(),
            is_synchronized: method.flags().is_synchronized(),
            dispatch: match method.dispatch() {
                area::Dispatch::Exact => Dispatch::Direct,
                area::Dispatch::Virtual(index) => Dispatch::Virtual(index),
                area::Dispatch::Interface(index) => Dispatch::Interface(index),
            },
            inlining,
            is_shared: annotations.contains(Annotations::LAMBDA_FORM),
            is_intermediary: siphon_runtime::stack::Activation::is_intermediary(method),
            intrinsic: class.loader().is_boot().then(intrinsic).flatten(),
            code_bytes: method.code().map_or(0, |code| code.bytecode.len() as u32),
            argument_slots: method.argument_slots() as u16,
            result: method.return_type(),
        }
    }
}

fn resolved_class(class: &'static Class, index: u16) -> Option<&'static Class> {
    if let Resolved::Class(resolved) = resolve_quietly(class, index)? { Some(resolved) } else { None }
}

fn mirrored(object: Raw<'_>) -> Option<&'static Class> {
    (object.class() == CLASS.get()).then(|| object.as_class())
}

/// What the class library has linked the instruction at `bci` to.
pub fn call_site_at(method: &'static Method, bci: Bci) -> Option<&'static CallSite> {
    let outcome = match Instruction::decode(method.code()?.bytecode, bci).ok()?.0 {
        Instruction::Invoke(_, index) => method.class().resolved(index),
        _ => method.details().call_sites.lock().get(&bci).copied(),
    };
    if let Resolved::CallSite(site) = outcome? { Some(site) } else { None }
}

/// The entry point of a method handle's form, or the method that a `MemberName` names.
pub fn target_of(mut object: Raw<'_>) -> Option<&'static Method> {
    if METHOD_HANDLE.is_supertype_of(object.class()) {
        object = object.reference(&METHOD_HANDLE_FORM)?.reference(&LAMBDA_FORM_VMENTRY)?;
    }
    let address = MEMBER_NAME.is_supertype_of(object.class()).then(|| object.get(&MEMBER_NAME_VMTARGET) as u32)?;
    // SAFETY: the library links only to resolved `MemberName`s of methods.
    (address != 0).then(|| unsafe { Method::at(address) })
}

impl Oracle for LiveOracle {
    fn class(&mut self, class: ClassId) -> ClassInfo {
        let class = self.names.class(class);
        let is_plain = class.header().instance_bytes > 0 && class.is_instantiable() && !class.has_finalizer();
        ClassInfo {
            is_interface: class.is_interface(),
            is_leaf: class.element().flags().is_final(),
            is_primitive: class.is_primitive(),
            depth: class.header().depth,
            instance_bytes: is_plain.then_some(class.header().instance_bytes),
            is_reference: is_reference(class),
            element: class.element_type(),
        }
    }

    fn method(&mut self, id: MethodId) -> MethodInfo {
        self.method_infos.resize(self.method_infos.len().max(id.0 as usize + 1), None);
        let info = self.method_infos[id.0 as usize].unwrap_or_else(|| self.describe(self.names.method(id)));
        *self.method_infos[id.0 as usize].insert(info)
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool {
        self.names.class(class).is_subtype_of(self.names.class(of))
    }

    fn initialized(&mut self, class: ClassId) -> Option<()> {
        self.names.class(class).is_initialized().then_some(())
    }

    fn component(&mut self, array: ClassId) -> Option<ClassId> {
        self.names.class(array).component().map(|class| self.class_id(class))
    }

    fn array_class(&mut self, component: ClassId) -> Option<ClassId> {
        self.names.class(component).array_class().map(|class| self.class_id(class))
    }

    fn boolean_array(&mut self) -> Option<ClassId> {
        vm().method_area.primitive(BasicType::Boolean).array_class().map(|class| self.class_id(class))
    }

    fn fault_class(&mut self, fault: Fault) -> Option<ClassId> {
        class_of(fault).if_loaded().map(|class| self.class_id(class))
    }

    fn class_at(&mut self, site: Site) -> Option<ClassId> {
        use Instruction::*;
        let class = match self.linked(site)? {
            (New(index), class) => resolved_class(class, index).filter(|class| class.is_instantiable()),
            (CheckCast(index) | InstanceOf(index) | MultiANewArray(index, _), class) => resolved_class(class, index),
            (ANewArray(index), class) => resolved_class(class, index)?.array_class(),
            (NewArray(element), _) => vm().method_area.primitive(element).array_class(),
            _ => None,
        };
        class.map(|class| self.class_id(class))
    }

    fn field_at(&mut self, site: Site) -> Option<FieldInfo> {
        use Instruction::*;
        let (access @ (GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index)), class) =
            self.linked(site)?
        else {
            return None;
        };
        let Resolved::Field(field) = resolve_quietly(class, index)? else { return None };
        let is_forbidden = matches!(access, PutField(_) | PutStatic(_))
            && field.flags().is_final()
            && field.class() != class.original();
        (field.is_static() == matches!(access, GetStatic(_) | PutStatic(_)) && !is_forbidden).then_some(())?;
        let location = match field.is_static() {
            true => FieldLocation::Static(self.variable_id(field)),
            false => FieldLocation::Instance(field.offset() as u32),
        };
        let descriptor = field.descriptor();
        let declared = declared_class(field.class(), descriptor.0).filter(|class| class.superclass().is_some());
        let dimensions = descriptor.iter().take_while(|&&byte| byte == b'[').count() as u8;
        Some(FieldInfo {
            class: self.class_id(field.class()),
            location,
            basic: field.ty(),
            declared: declared.filter(|_| field.ty() == BasicType::Reference).map(|class| self.class_id(class)),
            // `MutableCallSite.syncAll` counts on every thread reading the target again.
            is_volatile: field.is_volatile() || is_call_site_target(field),
            is_session_state: field.name() == "state" && field.class().package_name() == "jdk/internal/foreign",
            is_final: field.flags().is_final(),
            stable_depth: if field.is_stable() { dimensions.saturating_add(1) } else { 0 },
        })
    }

    fn linkage_at(&mut self, site: Site) -> Option<Linkage> {
        let (instruction, class) = self.linked(site)?;
        if let Some(site) = call_site_at(self.names.method(site.method), site.bci) {
            return self.call_site(site);
        }
        let Instruction::Invoke(kind, index) = instruction else { return None };
        let Resolved::Method(method) = resolve_quietly(class, index)? else { return None };
        (method.is_static() == (kind == InvokeKind::Static)).then_some(())?;
        let named = resolved_class(class, class.class_file().pool.member_ref(index)?.class_index)?;
        let is_dispatched = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface);
        let method = match kind {
            InvokeKind::Special if !method.is_signature_polymorphic() => named.select_special(class, method).ok()?,
            _ => method,
        };
        let checks_caller = kind == InvokeKind::Special && class.is_interface() && !method.is_constructor();
        let receiver = is_dispatched.then_some(named).or(checks_caller.then_some(class)).map(|it| self.class_id(it));
        Some(Linkage { method: self.method_id(method), is_dispatched, receiver, appendix: None })
    }

    fn constant_at(&mut self, site: Site) -> Option<Constant> {
        let method = self.names.method(site.method);
        let (Instruction::Ldc(index), _) = Instruction::decode(method.code()?.bytecode, site.bci).ok()? else {
            return None;
        };
        let entry = method.class().class_file().pool.get(index)?;
        let is_linked = matches!(entry, classfile::Constant::Class(_)) && self.linked(site).is_some();
        match (entry, if is_linked { resolve_quietly(method.class(), index) } else { method.class().resolved(index) }) {
            (classfile::Constant::Integer(value), _) => Some(Constant::Bits(Type::Int, value.into())),
            (classfile::Constant::Long(value), _) => Some(Constant::Bits(Type::Long, value)),
            (classfile::Constant::Float(value), _) => Some(Constant::Bits(Type::Float, value.to_bits().into())),
            (classfile::Constant::Double(value), _) => Some(Constant::Bits(Type::Double, value.to_bits() as i64)),
            (_, Some(Resolved::Class(class))) => self.held_by(class.mirror_slot()),
            (_, Some(Resolved::Constant(slot))) if entry.kind() == Some(Kind::Reference) => self.held_by(slot),
            (_, Some(Resolved::Constant(slot))) => self.constant(|cx| Some(cx.unbox(cx.load_handle(slot)?)?.1)),
            _ => None,
        }
    }

    fn catch_type(&mut self, method: MethodId, index: u16) -> Option<ClassId> {
        resolved_class(self.names.method(method).class(), index).map(|class| self.class_id(class))
    }

    fn select(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        self.names.class(receiver).select(self.names.method(method).original()).ok().map(|it| self.method_id(it))
    }

    fn unique_target(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let (receiver, method) = (self.names.class(receiver), self.names.method(method).original());
        let assumption = Assumption { receiver, method, target: unique_target(receiver, method)? };
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
        Some(self.method_id(assumption.target))
    }

    fn class_of(&mut self, object: ObjectId) -> ClassId {
        self.class_id(self.class_of_object(object))
    }

    fn mirror(&mut self, class: ClassId) -> Option<ObjectId> {
        if let Constant::Object(mirror) = self.held_by(self.names.class(class).mirror_slot())? {
            Some(mirror)
        } else {
            None
        }
    }

    fn mirrored(&mut self, object: ObjectId) -> Option<ClassId> {
        self.inspect(object, |cx, object| mirrored(cx.get(object))).map(|class| self.class_id(class))
    }

    fn length(&mut self, array: ObjectId) -> Option<u32> {
        self.inspect(array, |cx, array| cx.class_of(array).is_array().then(|| cx.get(array).length() as u32))
    }

    fn variable_value(&mut self, variable: VariableId) -> Option<Constant> {
        self.value_of(self.names.variables[variable.0 as usize], None)
    }

    fn field_value(&mut self, object: ObjectId, offset: u32) -> Option<Constant> {
        self.value_of(self.field_of(object, offset)?, Some(self.names.root(object)))
    }

    fn call_site_target(&mut self, object: ObjectId, offset: u32) -> Option<Constant> {
        let field = self.field_of(object, offset).filter(|field| is_call_site_target(field))?;
        let root = self.names.root(object);
        self.constant(|cx| Some(cx.get_field(cx.load_handle(root), field)))
    }

    fn element_value(&mut self, array: ObjectId, index: u32) -> Option<Constant> {
        self.length(array).filter(|&length| index < length)?;
        let root = self.names.root(array);
        self.constant(|cx| {
            Some(cx.get_element(cx.load_handle(root)?, index as usize)).filter(|value| value.to_bits(cx) != 0)
        })
    }

    fn target(&mut self, object: ObjectId) -> Option<MethodId> {
        self.inspect(object, |cx, object| target_of(cx.get(object))).map(|method| self.method_id(method))
    }

    fn offset(&mut self, field: KnownField) -> Option<u32> {
        let offset = match field {
            KnownField::ClassInitializer => offset_of!(Class, initializer),
            KnownField::ClassFlags => Class::FLAGS_OFFSET,
            KnownField::ClassHasFinalizer => Class::FINALIZER_OFFSET,
            KnownField::ClassIsHidden => Class::HIDDEN_OFFSET,
            KnownField::Superclass => Class::SUPERCLASS_OFFSET,
            KnownField::MirrorClass => CLASS_VMCLASS.field().offset(),
            KnownField::Referent => REFERENCE.if_loaded().map(|_| REFERENCE_REFERENT.field().offset())?,
            KnownField::MethodHandleForm => METHOD_HANDLE.if_loaded().map(|_| METHOD_HANDLE_FORM.field().offset())?,
            KnownField::LambdaFormEntry => LAMBDA_FORM.if_loaded().map(|_| LAMBDA_FORM_VMENTRY.field().offset())?,
            KnownField::MemberNameTarget => MEMBER_NAME.if_loaded().map(|_| MEMBER_NAME_VMTARGET.field().offset())?,
        };
        Some(offset as u32)
    }
}
