//! The message of a `NullPointerException` that an instruction threw (JEP 358): what failed, and what was null.
//!
//! It is worked out from the bytecode when someone first asks, so throwing costs nothing extra.

mod origins;

use origins::Origins;
use siphon_classfile::{BasicType, Bci, Code, Instruction, InvokeKind, MemberRef, MethodDescriptor, Utf8};
use siphon_jni::native;
use siphon_method_area::{Class, Method, TypeName};
use siphon_runtime::backtrace::{self, BACKTRACE};
use siphon_runtime::exceptions::NULL_POINTER;
use siphon_runtime::{Cx, Handle, KnownField, Raw, Thrown, vm};

/// How many steps of an access path a message spells out.
const MAX_PATH_LENGTH: u32 = 5;

#[native("java/lang/NullPointerException.getExtendedNPEMessage", export = "JVM_GetExtendedNPEMessage")]
fn extended_message<'s>(cx: &mut Cx<'s>, exception: Handle<'s>) -> Result<Option<Handle<'s>>, Thrown> {
    if vm().options.terse_null_messages {
        return Ok(None);
    }
    // SAFETY: only the VM assigns `backtrace`.
    let site = cx.get(exception).reference(&BACKTRACE).and_then(|trace| unsafe { backtrace::entries(trace) }.next());
    let message = site.and_then(|(method, bci)| Source::of(method)?.describe_failure(bci));
    message.map(|message| cx.new_string(&message)).transpose()
}

/// Call this as a backtrace is made. One that leaves out the frame at fault would blame the wrong instruction.
pub(crate) fn withhold_message_if_site_is_hidden(cx: &Cx, throwable: Handle<'_>) {
    static STATE: KnownField<i32> = KnownField::new(&NULL_POINTER, "extendedMessageState");
    const MESSAGE_IS_FINAL: i32 = 2;

    let class = cx.class_of(throwable);
    if class.name() == NULL_POINTER.name() && NULL_POINTER.is_supertype_of(class) {
        let site = cx.activations().find(|activation| !class.is_subtype_of(activation.method.class()));
        if site.is_some_and(|site| site.method.is_hidden()) {
            cx.get(throwable).set(&STATE, MESSAGE_IS_FINAL);
        }
    }
}

/// The source launcher compiles without variables' names. The inspector has it add them, which must change no message.
fn is_launched_source(class: &Class) -> bool {
    // SAFETY: the slot is a root, and the thread reaches no safepoint here.
    let loader = class.loader().object().and_then(|slot| unsafe { Raw::from_address(slot.get()) });
    loader.is_some_and(|loader| loader.class().name().starts_with(b"com/sun/tools/javac/launcher/"))
}

fn element_name(ty: BasicType) -> &'static str {
    match ty {
        BasicType::Byte => "byte/boolean",
        BasicType::Reference => "object",
        _ => ty.java_name(),
    }
}

fn parameter_name(descriptor: Utf8<'_>) -> String {
    let name = TypeName(descriptor).to_string();
    let short = name.strip_prefix("java.lang.").filter(|rest| rest.starts_with("Object") || rest.starts_with("String"));
    short.unwrap_or(&name).into()
}

/// Spells a method's instructions as source code.
struct Source {
    method: &'static Method,
    code: Code<'static>,
    origins: Origins,
}

impl Source {
    fn of(method: &'static Method) -> Option<Source> {
        Some(Source { method, code: method.code()?, origins: Origins::of(method)? })
    }

    fn instruction(&self, bci: Bci) -> Option<Instruction<'static>> {
        Instruction::decode(self.code.bytecode, bci).ok().map(|(instruction, _)| instruction)
    }

    fn member(&self, index: u16) -> Option<MemberRef<'static>> {
        self.method.class().class_file().pool.member_ref(index)
    }

    fn qualified_name(&self, member: MemberRef<'_>) -> Option<String> {
        let class = self.method.class().class_file().pool.class_name(member.class_index)?.to_string().replace('/', ".");
        let short = class.strip_prefix("java.lang.").filter(|rest| matches!(*rest, "Object" | "String"));
        Some(format!("{}.{}", short.unwrap_or(&class), member.name))
    }

    fn call(&self, method: MemberRef<'_>) -> Option<String> {
        let parameters = MethodDescriptor::parse(method.descriptor)?.parameters();
        let parameters: Vec<String> = parameters.map(|parameter| parameter_name(parameter.descriptor)).collect();
        Some(format!("{}({})", self.qualified_name(method)?, parameters.join(", ")))
    }

    /// `None` if the instruction dereferences nothing, as when a program constructs the exception itself.
    fn describe_failure(&self, bci: Bci) -> Option<String> {
        use Instruction::*;
        let (action, above) = match self.instruction(bci)? {
            ArrayLoad(ty) => (format!("load from {} array", element_name(ty)), 1),
            ArrayStore(ty) => (format!("store to {} array", element_name(ty)), 1 + ty.slots()),
            ArrayLength => ("read the array length".into(), 0),
            Athrow => ("throw exception".into(), 0),
            MonitorEnter => ("enter synchronized block".into(), 0),
            MonitorExit => ("exit synchronized block".into(), 0),
            GetField(index) => (format!("read field \"{}\"", self.member(index)?.name), 0),
            PutField(index) => {
                let field = self.member(index)?;
                (format!("assign field \"{}\"", field.name), BasicType::from_descriptor(field.descriptor)?.slots())
            }
            Invoke(kind, index) if kind != InvokeKind::Static => {
                let method = self.member(index).filter(|method| method.name != "<init>")?;
                let above = MethodDescriptor::parse(method.descriptor)?.parameter_slots();
                (format!("invoke \"{}\"", self.call(method)?), above)
            }
            _ => return None,
        };
        let origin = self.origins.of_operand(bci, above).and_then(|origin| self.instruction(origin));
        let relation = if matches!(origin, Some(Invoke(..))) { "the return value of " } else { "" };
        let cause =
            self.operand(bci, above, MAX_PATH_LENGTH).map(|path| format!(" because {relation}\"{path}\" is null"));
        Some(format!("Cannot {action}{}", cause.unwrap_or_default()))
    }

    /// The expression that gave the instruction at `bci` the operand with `above` slots on it.
    fn operand(&self, bci: Bci, above: usize, steps: u32) -> Option<String> {
        use Instruction::*;
        let (origin, steps) = (self.origins.of_operand(bci, above)?, steps.checked_sub(1)?);
        Some(match self.instruction(origin)? {
            AconstNull => "null".into(),
            Iconst(value) => value.to_string(),
            Load(_, local) => self.local(origin, local, !self.origins.is_assigned(bci, local)),
            ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let [array, index] = [self.operand(origin, 1, steps), self.operand(origin, 0, steps + 1)];
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            GetStatic(index) => self.qualified_name(self.member(index)?)?,
            GetField(index) => {
                let object = self.operand(origin, 0, steps).map(|object| object + ".").unwrap_or_default();
                format!("{object}{}", self.member(index)?.name)
            }
            Invoke(_, index) => self.call(self.member(index)?)?,
            _ => return None,
        })
    }

    fn local(&self, bci: Bci, local: u16, is_as_passed: bool) -> String {
        let class = self.method.class();
        let mut variables = self.code.local_variables(class.class_file()).filter(|_| !is_launched_source(class));
        if let Some(variable) = variables.find(|each| each.slot == local && (each.start..=each.end).contains(&bci)) {
            return variable.name.to_string();
        }
        let mut end = usize::from(!self.method.is_static());
        if is_as_passed && usize::from(local) < end {
            return "this".into();
        }
        let parameter = self.method.parsed_descriptor().parameters().position(|parameter| {
            end += parameter.basic.slots();
            usize::from(local) < end
        });
        match parameter.filter(|_| is_as_passed) {
            Some(index) => format!("<parameter{}>", index + 1),
            None => format!("<local{local}>"),
        }
    }
}
