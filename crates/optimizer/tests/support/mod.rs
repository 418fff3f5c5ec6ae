//! A program without a VM: the classes of `fixtures/Cases.java`, all linked, and a made-up profile.

use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use siphon_classfile::{BasicType, ClassFile, Instruction, InvokeKind, Member, MethodDescriptor, Utf8};
use siphon_harness::javac;
use siphon_harness::jdk::Jdk;
use siphon_optimizer::*;
use siphon_verifier::SlotTypes;

/// Class 0 is `Object`, which has no file here; these follow it, and then comes `int[]`.
const NAMES: [&str; 4] = ["Cases", "Cases$Point", "Cases$Shape", "Cases$Square"];
const INT_ARRAY: ClassId = ClassId(5);
const SHAPE: ClassId = ClassId(3);
const SQUARE: ClassId = ClassId(4);
/// Stands for the constructor of `Object`.
const EMPTY: MethodId = MethodId(0);

static FILES: LazyLock<[ClassFile<'static>; 4]> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/Cases.java");
    let classes = javac::compile(&Jdk::find(25).unwrap(), &[source], &[], &[]).unwrap();
    NAMES.map(|name| ClassFile::parse(std::fs::read(classes.join(format!("{name}.class"))).unwrap().leak()).unwrap())
});

fn file(class: ClassId) -> &'static ClassFile<'static> {
    &FILES[class.0 as usize - 1]
}

fn class_named(name: Utf8<'_>) -> ClassId {
    ClassId(NAMES.iter().position(|&known| name == known).map_or(0, |index| index as u32 + 1))
}

fn method_named(class: ClassId, name: Utf8<'_>) -> MethodId {
    let index = file(class).methods().iter().position(|method| method.name(file(class)) == name).unwrap();
    MethodId(class.0 * 100 + index as u32)
}

fn member(method: MethodId) -> (&'static ClassFile<'static>, Member) {
    let file = file(ClassId(method.0 / 100));
    (file, file.methods()[method.0 as usize % 100])
}

fn instruction(site: Site) -> (&'static ClassFile<'static>, Instruction<'static>, Bci) {
    let (file, method) = member(site.method);
    let (instruction, next) = Instruction::decode(method.code(file).unwrap().bytecode, site.bci).unwrap();
    (file, instruction, next)
}

#[derive(Default)]
pub struct Fake {
    /// Whether virtual calls have met other receivers than `Square`s.
    pub megamorphic: bool,
    pub hoisting_failed: bool,
    /// How often in a thousand times a branch is taken, if not a hundred.
    pub taken: Option<u32>,
    pub vector_bytes: u32,
    pub is_debugged: bool,
}

impl Fake {
    pub fn taking(taken: u32) -> Fake {
        Fake { taken: Some(taken), ..Fake::default() }
    }

    pub fn optimize(mut self, name: &str) -> Graph {
        let method = method_named(ClassId(1), name.into());
        let vector_bytes = self.vector_bytes;
        let request = Request {
            method,
            osr: None,
            prune: true,
            thorough: true,
            precise: false,
            stress: false,
            is_debugged: self.is_debugged,
            vector_bytes,
        };
        optimize(&mut self, request).unwrap()
    }
}

impl Oracle for Fake {
    fn class(&mut self, class: ClassId) -> ClassInfo {
        ClassInfo {
            is_interface: false,
            is_leaf: class == INT_ARRAY,
            is_primitive: false,
            depth: u8::from(class.0 > 0) + u8::from(class == SQUARE),
            instance_bytes: Some(24),
            is_reference: false,
            element: (class == INT_ARRAY).then_some(BasicType::Int),
        }
    }

    fn method(&mut self, id: MethodId) -> MethodInfo {
        // The constructor of `Shape` has the same signature.
        let (file, method) = member(if id == EMPTY { method_named(SHAPE, "<init>".into()) } else { id });
        let (descriptor, is_static) =
            (MethodDescriptor::parse(method.descriptor(file)).unwrap(), method.flags.is_static());
        MethodInfo {
            class: ClassId(id.0 / 100),
            is_static,
            is_synchronized: false,
            dispatch: if method.name(file) == "sides" { Dispatch::Virtual(0) } else { Dispatch::Direct },
            inlining: Inlining::IfWorthwhile,
            is_shared: false,
            is_intermediary: false,
            intrinsic: (id == EMPTY)
                .then_some(Intrinsic::Nothing)
                .or((method.name(file) == "valueOf").then_some(Intrinsic::Box(BasicType::Int))),
            code_bytes: method.code(file).map_or(0, |code| code.bytecode.len() as u32),
            argument_slots: descriptor.parameter_slots() as u16 + u16::from(!is_static),
            result: descriptor.return_type().basic,
        }
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool {
        class == of || of.0 == 0 || (class, of) == (SQUARE, SHAPE)
    }

    fn initialized(&mut self, _: ClassId) -> Option<()> {
        Some(())
    }

    fn class_at(&mut self, site: Site) -> Option<ClassId> {
        use Instruction::*;
        let (file, New(index) | CheckCast(index) | InstanceOf(index), _) = instruction(site) else {
            return Some(INT_ARRAY);
        };
        file.pool.class_name(index).map(class_named)
    }

    fn field_at(&mut self, site: Site) -> Option<FieldInfo> {
        let (user, Instruction::GetField(index) | Instruction::PutField(index), _) = instruction(site) else {
            return None;
        };
        let reference = user.pool.member_ref(index)?;
        let class = class_named(user.pool.class_name(reference.class_index)?);
        let position = file(class).fields().iter().position(|field| field.name(file(class)) == reference.name)?;
        let (location, basic) =
            (FieldLocation::Instance(8 + 4 * position as u32), BasicType::from_descriptor(reference.descriptor)?);
        Some(FieldInfo {
            class,
            location,
            basic,
            declared: None,
            is_volatile: reference.name == "published",
            is_session_state: false,
            is_final: false,
            stable_depth: 0,
        })
    }

    fn linkage_at(&mut self, site: Site) -> Option<Linkage> {
        let (file, Instruction::Invoke(kind, index), _) = instruction(site) else { return None };
        let reference = file.pool.member_ref(index)?;
        let class = class_named(file.pool.class_name(reference.class_index)?);
        let method = if class.0 == 0 { EMPTY } else { method_named(class, reference.name) };
        Some(Linkage { method, is_dispatched: kind == InvokeKind::Virtual, receiver: None, appendix: None })
    }

    fn select(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let (file, method) = member(method);
        Some(method_named(receiver, method.name(file)))
    }

    fn unique_target(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        self.select(receiver, method).filter(|_| receiver != SHAPE)
    }

    fn class_of(&mut self, _: ObjectId) -> ClassId {
        unreachable!("there are no constant objects")
    }
}

impl Profile for Fake {
    fn invocations(&mut self, _: MethodId) -> u32 {
        1000
    }

    fn branch(&mut self, site: Site) -> [u32; 2] {
        let after = |site: Site| Site { bci: instruction(site).2, ..site };
        let (_, first, _) = instruction(after(site));
        let callee = first.falls_through().then(|| self.linkage_at(after(after(site)))).flatten();
        if callee.is_some_and(|callee| callee.method == method_named(ClassId(1), "never".into())) {
            [1000, 0]
        } else {
            self.taken.map_or([100, 900], |taken| [taken, 1000 - taken])
        }
    }

    fn switch(&mut self, _: Site) -> Vec<u32> {
        Vec::new()
    }

    fn types(&mut self, _: Site) -> TypeProfile {
        TypeProfile {
            classes: [(SQUARE, 100)].into_iter().collect(),
            others: if self.megamorphic { 900 } else { 0 },
            null_seen: false,
        }
    }

    fn threw(&mut self, _: Site) -> bool {
        false
    }

    fn caught(&mut self, _: Site) -> bool {
        false
    }

    fn hoisting_failed(&mut self, _: Site) -> bool {
        self.hoisting_failed
    }

    fn may_have_finalizer(&mut self, _: ClassId) -> bool {
        false
    }

    fn compiled_bytes(&mut self, _: MethodId) -> Option<u32> {
        None
    }
}

impl Program for Fake {
    fn body(&mut self, method: MethodId) -> Option<Rc<Body>> {
        let (file, method) = member(method);
        Body::new(file, method, Box::leak(Box::new(SlotTypes::analyze(file, &method).ok()?))).map(Rc::new)
    }
}
