//! `LambdaMetafactory`: a class that holds the captured values, and forwards an interface's method.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use siphon_classfile::BasicType::{Reference, Void};
use siphon_classfile::{AccessFlags, ClassWriter, CodeWriter, Constant, InvokeKind, ReferenceKind, opcode};
use siphon_method_area::{Annotations, CallSite, Class, Method};
use smallvec::SmallVec;

use super::conversion::{box_primitive, convert, is_adaptable};
use super::{ADAPTER, ADAPTER_FLAGS, MethodType, Refusal, Result, Site, linked_to, require, slots_of};
use crate::exceptions::LINKAGE;
use crate::jdk::SERIALIZABLE;
use crate::{Cx, KnownClass, KnownMethod, vm};

/// The flags of `altMetafactory`.
const FLAG_SERIALIZABLE: i32 = 1;
const FLAG_MARKERS: i32 = 2;
const FLAG_BRIDGES: i32 = 4;

/// Method handles have limits of their own near a descriptor's.
const MOST_PARAMETERS: usize = 100;
const PRIVATE_FINAL: AccessFlags = AccessFlags::PRIVATE.union(AccessFlags::FINAL);

static OBJECTS: KnownClass = KnownClass::new("java/util/Objects");
/// Returns its argument.
static IDENTITY: KnownMethod = KnownMethod::new(&OBJECTS, "requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;");

/// The method that does a lambda's work.
struct Implementation {
    kind: ReferenceKind,
    named: &'static Class,
    method: &'static Method,
    /// With any receiver as its first parameter, and a constructor's class as its result.
    ty: MethodType,
}

struct Lambda<'a> {
    site: &'a Site,
    name: Vec<u8>,
    /// The interface method's type, and then each bridge's.
    signatures: SmallVec<[MethodType; 1]>,
    implementation: Implementation,
    /// What the arguments and the result must be at run time.
    dynamic: MethodType,
    interfaces: SmallVec<[&'static Class; 2]>,
    is_serializable: bool,
}

pub(super) fn link_plain(cx: &mut Cx<'_>, site: &Site) -> Result<CallSite> {
    require(site.arguments.len() == 3)?;
    Lambda::resolve(cx, site)?.link(cx)
}

pub(super) fn link_with_options(cx: &mut Cx<'_>, site: &Site) -> Result<CallSite> {
    let mut lambda = Lambda::resolve(cx, site)?;
    let Some(Constant::Integer(flags)) = site.argument(3) else { return Err(Refusal::Unusual) };
    let mut next = 4;
    let mut list = |flag: i32| match site.argument(next) {
        _ if flags & flag == 0 => Ok(0..0),
        Some(Constant::Integer(count @ 0..)) => {
            next += 1 + count as usize;
            Ok(next - count as usize..next)
        }
        _ => Err(Refusal::Unusual),
    };
    let (markers, bridges) = (list(FLAG_MARKERS)?, list(FLAG_BRIDGES)?);
    require(next == site.arguments.len())?;
    for position in markers {
        require(matches!(site.argument(position), Some(Constant::Class(_))))?;
        let marker = cx.resolve_class(site.host, site.arguments[position])?;
        if !lambda.interfaces.contains(&marker) {
            lambda.interfaces.push(marker);
        }
    }
    for position in bridges {
        let bridge = type_argument(cx, site, position)?;
        require(lambda.signatures.iter().all(|other| other.descriptor != bridge.descriptor))?;
        lambda.signatures.push(bridge);
    }
    lambda.is_serializable = flags & FLAG_SERIALIZABLE != 0;
    if lambda.is_serializable && !lambda.extends_serializable() {
        lambda.interfaces.push(SERIALIZABLE.get());
    }
    lambda.link(cx)
}

fn type_argument(cx: &mut Cx<'_>, site: &Site, position: usize) -> Result<MethodType> {
    let Some(Constant::MethodType(descriptor)) = site.argument(position) else { return Err(Refusal::Unusual) };
    cx.load_method_type(site.host, descriptor)
}

impl Implementation {
    fn resolve(cx: &mut Cx<'_>, site: &Site) -> Result<Implementation> {
        use ReferenceKind::*;
        let (host, Some(Constant::MethodHandle(handle))) = (site.host, site.argument(1)) else {
            return Err(Refusal::Unusual);
        };
        let (kind, (member, named)) = (handle.kind, cx.resolve_member_class(host, handle.member_index)?);
        require(!kind.is_field() && !named.is_array() && named.is_interface() == member.is_interface)?;
        let mut ty = cx.load_method_type(host, member.descriptor)?;
        require(named.polymorphic_method(member.name).is_none())?;
        let method = match cx.link(named).and_then(|()| cx.lookup_method(Some(host), named, member.name, ty.descriptor))
        {
            Ok(method) => method,
            Err(thrown) => {
                return Err(cx.catch_only(thrown, &LINKAGE).map_or_else(Refusal::from, |_| Refusal::Unusual));
            }
        };
        let (flags, owner) = (method.flags(), method.class());
        require(method.is_static() == (kind == InvokeStatic))?;
        require(if kind == NewInvokeSpecial { method.is_constructor() } else { !member.name.starts_with(b"<") })?;
        // These need a handle that acts for the host.
        require(!method.annotations().contains(Annotations::CALLER_SENSITIVE))?;
        require(!flags.is_protected() || host.shares_package_with(owner))?;
        require(match kind {
            InvokeSpecial => flags.is_private() && named == host && owner == host,
            InvokeStatic | NewInvokeSpecial => named == owner,
            _ => true,
        })?;
        match kind {
            InvokeStatic => {}
            NewInvokeSpecial => ty.result = named,
            _ => ty.parameters.insert(0, named),
        }
        Ok(Implementation { kind, named, method, ty })
    }

    fn has_receiver(&self) -> bool {
        !matches!(self.kind, ReferenceKind::InvokeStatic | ReferenceKind::NewInvokeSpecial)
    }

    fn invoke(&self, code: &mut CodeWriter<'_>) {
        let kind = match self.kind {
            ReferenceKind::InvokeStatic => InvokeKind::Static,
            ReferenceKind::NewInvokeSpecial => InvokeKind::Special,
            _ if self.named.is_interface() => InvokeKind::Interface,
            _ => InvokeKind::Virtual,
        };
        let invoke = if self.named.is_interface() { CodeWriter::invoke_interface } else { CodeWriter::invoke };
        invoke(code, kind, &self.named.name(), &self.method.name(), &self.ty.descriptor);
    }
}

fn field_name(index: usize) -> Vec<u8> {
    format!("arg${}", index + 1).into_bytes()
}

impl<'a> Lambda<'a> {
    fn resolve(cx: &mut Cx<'_>, site: &'a Site) -> Result<Lambda<'a>> {
        Ok(Lambda {
            site,
            name: site.class_name("$$Lambda"),
            signatures: [type_argument(cx, site, 0)?].into(),
            implementation: Implementation::resolve(cx, site)?,
            dynamic: type_argument(cx, site, 2)?,
            interfaces: SmallVec::from_slice(&[site.ty.result]),
            is_serializable: false,
        })
    }

    fn captured(&self) -> &[&'static Class] {
        &self.site.ty.parameters
    }

    fn extends_serializable(&self) -> bool {
        self.interfaces.iter().any(|interface| interface.is_subtype_of(SERIALIZABLE.get()))
    }

    /// The linkage invariants that `LambdaMetafactory` specifies.
    fn is_valid(&self) -> bool {
        let (Lambda { site, implementation, dynamic, .. }, captured) = (self, self.captured());
        let wanted = &implementation.ty.parameters;
        let accepts = |(index, (given, wanted)): (usize, (&&Class, &&Class))| match index {
            0 if implementation.has_receiver() => !given.is_primitive() && given.is_subtype_of(wanted),
            _ if index < captured.len() => given == wanted,
            _ => is_adaptable(given, wanted, true),
        };
        let narrows = |(dynamic, declared): (&&Class, &&Class)| {
            dynamic == declared
                || !dynamic.is_primitive() && !declared.is_primitive() && dynamic.is_subtype_of(declared)
        };
        let admits = |signature: &MethodType| {
            signature.parameters.len() == dynamic.parameters.len()
                && dynamic.parameters.iter().zip(&signature.parameters).all(narrows)
                && is_adaptable(dynamic.result, signature.result, true)
        };
        !site.name.is_empty()
            && !site.name.iter().any(|byte| b".;[/<>".contains(byte))
            && self.interfaces.iter().all(|interface| interface.is_interface())
            && wanted.len() == captured.len() + dynamic.parameters.len()
            && captured.iter().chain(&dynamic.parameters).zip(wanted).enumerate().all(accepts)
            && (dynamic.result.basic_type() == Void || is_adaptable(implementation.ty.result, dynamic.result, false))
            && self.signatures.iter().all(admits)
    }

    fn link(&self, cx: &mut Cx<'_>) -> Result<CallSite> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let (site, Implementation { named, method, ty, .. }) = (self.site, &self.implementation);
        require(self.is_valid() && ty.parameters.len() <= MOST_PARAMETERS)?;
        require(self.interfaces.iter().all(|it| it.class_file().permitted_subclasses().is_none()))?;
        require(self.is_serializable == self.extends_serializable())?;
        require(!self.is_serializable || *named == method.class() && site.name != "writeReplace")?;
        // The library numbered its lambdas until 21.
        let number = (vm().jdk.version < 21).then(|| format!("${}", COUNT.fetch_add(1, Relaxed) + 1));
        let alias = number.map(|number| [&self.name, number.as_bytes()].concat());
        let class = cx.define_spun(site, site.host.loader(), self.write(), alias.as_deref())?;
        if !self.captured().is_empty() {
            return Ok(linked_to(class));
        }
        let (adapter, instance) = (IDENTITY.load(cx)?, cx.allocate_instance(class)?);
        cx.initialize(adapter.class())?;
        Ok(CallSite { adapter, appendix: Some(cx.new_root_of(site.host, Some(instance))) })
    }

    fn write(&self) -> ClassWriter {
        let (mut writer, captured) = (self.site.writer(&self.name), self.captured());
        self.interfaces.iter().for_each(|interface| writer.implement(&interface.name()));
        for (index, class) in captured.iter().enumerate() {
            writer.field(PRIVATE_FINAL, &field_name(index), &class.descriptor());
        }
        let parameters: Vec<u8> = captured.iter().flat_map(|class| class.descriptor()).collect();
        let (constructor, slots) = ([b"(", &parameters[..], b")V"].concat(), slots_of(captured, 1));
        let frame = slots[captured.len()] + 1;
        writer.method(AccessFlags::PRIVATE, b"<init>", &constructor, frame, |code| {
            for (index, class) in captured.iter().enumerate() {
                code.load(Reference, 0).load(class.basic_type(), slots[index]);
                code.field_op(opcode!("putfield"), &self.name, &field_name(index), &class.descriptor());
            }
            code.return_value(Void);
        });
        let marks_bridges = vm().jdk.version > 21;
        for (index, signature) in self.signatures.iter().enumerate() {
            let flags = AccessFlags::PUBLIC
                | if index > 0 && marks_bridges { AccessFlags::BRIDGE } else { AccessFlags::empty() };
            let slots = 2 * self.implementation.ty.parameters.len() + 2;
            writer.method(flags, &self.site.name, &signature.descriptor, slots, |code| self.forward(code, signature));
        }
        if self.is_serializable {
            writer.method(PRIVATE_FINAL, b"writeReplace", b"()Ljava/lang/Object;", 16, |code| self.describe(code));
        }
        if !captured.is_empty() {
            writer.method(ADAPTER_FLAGS, ADAPTER, &self.site.ty.descriptor, frame, |code| {
                code.class_op(opcode!("new"), &self.name).op(opcode!("dup"));
                captured.iter().zip(&slots).for_each(|(class, slot)| _ = code.load(class.basic_type(), slot - 1));
                code.invoke(InvokeKind::Special, &self.name, b"<init>", &constructor).return_value(Reference);
            });
        }
        writer
    }

    fn load_captured(&self, code: &mut CodeWriter<'_>, index: usize) {
        let descriptor = self.captured()[index].descriptor();
        code.load(Reference, 0).field_op(opcode!("getfield"), &self.name, &field_name(index), &descriptor);
    }

    fn forward(&self, code: &mut CodeWriter<'_>, signature: &MethodType) {
        let (implementation, captured) = (&self.implementation, self.captured().len());
        if implementation.kind == ReferenceKind::NewInvokeSpecial {
            code.class_op(opcode!("new"), &implementation.named.name()).op(opcode!("dup"));
        }
        (0..captured).for_each(|index| self.load_captured(code, index));
        for (index, (given, slot)) in signature.parameters.iter().zip(slots_of(&signature.parameters, 1)).enumerate() {
            code.load(given.basic_type(), slot);
            convert(code, given, self.dynamic.parameters[index], implementation.ty.parameters[captured + index]);
        }
        implementation.invoke(code);
        convert(code, implementation.ty.result, signature.result, signature.result);
        code.return_value(signature.result.basic_type());
    }

    /// Returns the `SerializedLambda`.
    fn describe(&self, code: &mut CodeWriter<'_>) {
        const FORM: &[u8] = b"java/lang/invoke/SerializedLambda";
        const CONSTRUCTOR: &[u8] = b"(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;I\
            Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V";
        let (site, Implementation { kind, named, method, .. }) = (self.site, &self.implementation);
        code.class_op(opcode!("new"), FORM).op(opcode!("dup")).class_op(opcode!("ldc_w"), &site.host.name());
        code.string(&site.ty.result.name()).string(&site.name).string(&self.signatures[0].descriptor);
        code.int(*kind as i32).string(&named.name()).string(&method.name()).string(&method.descriptor());
        code.string(&self.dynamic.descriptor);
        code.int(self.captured().len() as i32).class_op(opcode!("anewarray"), b"java/lang/Object");
        for (index, class) in self.captured().iter().enumerate() {
            self.load_captured(code.op(opcode!("dup")).int(index as i32), index);
            class.primitive_type().into_iter().for_each(|ty| box_primitive(code, ty));
            code.op(opcode!("aastore"));
        }
        code.invoke(InvokeKind::Special, FORM, b"<init>", CONSTRUCTOR).return_value(Reference);
    }
}
