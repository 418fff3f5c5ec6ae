#[path = "../../classfile/tests/support/mod.rs"]
mod support;

use siphon_classfile::{Bci, ClassFile};
use siphon_verifier::{AnalysisError, SlotType, SlotTypes, State};
use support::{Assembly, Builder, assemble, mutants};

/// A class whose one method is `static void m(int)`. Constant 6 is a method `(JLa;)D`.
fn class_with(assembly: &Assembly) -> Vec<u8> {
    let mut builder = Builder::default();
    builder.member_ref(10, "callee", "(JLa;)D");
    let code = builder.code(assembly, &[]);
    builder.methods = vec![builder.member(8, "m", "(I)V", &[code])];
    builder.finish(49)
}

struct Method {
    assembly: Assembly,
    class: ClassFile<'static>,
    types: SlotTypes,
}

fn analyze(source: &str) -> Result<Method, AnalysisError> {
    let assembly = assemble(source);
    let class = ClassFile::parse(class_with(&assembly).leak()).unwrap();
    let types = SlotTypes::analyze(&class, &class.methods()[0])?;
    Ok(Method { assembly, class, types })
}

impl Method {
    fn bci(&self, label: &str) -> Bci {
        self.assembly.labels[label]
    }

    /// The state at `label`, in a frame where the given slots hold the addresses of labels.
    fn state(&self, label: &str, frame: &[(usize, &str)]) -> Option<State> {
        let read = |slot| frame.iter().find(|held| held.0 == slot).map_or(0, |held| self.bci(held.1));
        self.types.at(&self.class, self.bci(label), read)
    }

    /// The same as `locals|stack`, a letter to a slot.
    fn slots(&self, label: &str, frame: &[(usize, &str)]) -> String {
        let letter = |held: &SlotType| match held {
            SlotType::Top => '.',
            SlotType::Int => 'I',
            SlotType::Float => 'F',
            SlotType::Long => 'J',
            SlotType::Double => 'D',
            SlotType::Reference => 'A',
            SlotType::ReturnAddress(_) => 'R',
        };
        let state = self.state(label, frame).unwrap();
        [state.locals(), state.stack()].map(|slots| slots.iter().map(letter).collect::<String>()).join("|")
    }

    fn live(&self, label: &str) -> Vec<usize> {
        let (graph, code) = (self.types.control_flow(), self.class.methods()[0].code(&self.class).unwrap());
        let block = &graph[graph.blocks_at(self.bci(label))[0]];
        self.types.liveness(&self.class).live_at(block, &code, self.bci(label)).iter().collect()
    }
}

const CALL: &str =
    "aconst_null lconst_0 aconst_null a: invokevirtual 0 6 b: dstore_1 c: iconst_0 istore_2 d: return e: nop";

#[test]
fn pairs_have_their_type_first_and_die_with_either_half() {
    let m = analyze(CALL).unwrap();
    assert_eq!(["a", "b", "c", "d"].map(|at| m.slots(at, &[])), ["I...|AJ.A", "I...|D.", "ID..|", "I.I.|"]);
    assert_eq!(m.state("e", &[]), None);
}

#[test]
fn stack_shuffles_move_types() {
    for (source, expected) in [
        ("iconst_0 aconst_null swap", "AI"),
        ("iconst_0 aconst_null dup_x1", "AIA"),
        ("lconst_0 aconst_null dup_x2", "AJ.A"),
        ("fconst_0 aconst_null dup2", "FAFA"),
        ("aconst_null lconst_0 pop2", "A"),
        ("lconst_0 iconst_0 lshl l2f", "F"),
    ] {
        let m = analyze(&format!("{source} end: return")).unwrap();
        assert_eq!(m.slots("end", &[]), format!("I...|{expected}"));
    }
}

const LOOP: &str = "aconst_null astore_1 aconst_null astore_2
    head: iload_0 ifeq @exit body: iconst_0 istore_1 aconst_null astore_3 goto @head
    exit: aload_2 athrow";

#[test]
fn a_reference_is_one_on_every_path() {
    let m = analyze(LOOP).unwrap();
    assert_eq!(m.slots("body", &[]), "I.A.|");
    assert_eq!(m.live("body"), [0, 2]);
    assert_eq!(m.live("exit"), [2]);
    let blocks = m.types.control_flow().blocks();
    let shape: Vec<_> =
        blocks.iter().map(|block| (block.start, block.predecessor_count, block.is_loop_header)).collect();
    assert_eq!(shape, [(0, 0, false), (m.bci("head"), 2, true), (m.bci("body"), 1, false), (m.bci("exit"), 1, false)]);
}

#[test]
fn a_handler_sees_the_locals_before_each_instruction_of_its_range() {
    let m = analyze(
        "aconst_null astore_1 aconst_null astore_2 aconst_null astore_3
        try: iconst_0 istore_1 aconst_null astore_1 iconst_0 last: istore_2 end: return
        handler: aload_2 athrow catch try end handler 0",
    )
    .unwrap();
    assert_eq!(m.slots("handler", &[]), "I.AA|A");
    assert_eq!((m.live("last"), m.live("end")), (vec![2], vec![]));
}

const SYNCHRONIZED: &str = "outer: aconst_null dup astore_1 enter: monitorenter
    try: iinc 0 1 aload_1 exit: monitorexit end: return
    handler: astore_2 aload_1 monitorexit rethrow: aload_2 athrow
    other: return catch try end handler 0 catch handler rethrow handler 0 catch outer other other 4";

#[test]
fn monitors_are_counted() {
    let m = analyze(SYNCHRONIZED).unwrap();
    assert!(m.types.has_balanced_locking());
    let counts = ["enter", "exit", "end", "handler", "rethrow", "other"].map(|at| m.state(at, &[]).unwrap().monitors());
    assert_eq!(counts, [0, 1, 0, 1, 0, 0]);
}

#[test]
fn unbalanced_locking_is_noticed() {
    for source in [
        "aconst_null monitorenter return",
        "aconst_null monitorexit return",
        "again: aconst_null monitorenter goto @again",
        "aconst_null dup monitorenter dup arraylength pop monitorexit return",
    ] {
        assert!(!analyze(source).unwrap().types.has_balanced_locking(), "{source}");
    }
}

const FINALLY: &str = "aconst_null astore_1 jsr @sub first: aload_1 pop
    iconst_0 istore_1 jsr @sub second: iload_1 pop return
    sub: astore_2 inside: nop ret 2";

#[test]
fn a_local_that_a_subroutine_leaves_alone_keeps_each_callers_type() {
    let m = analyze(FINALLY).unwrap();
    assert_eq!(m.slots("sub", &[(4, "first")]), ".A..|R");
    assert_eq!(m.slots("inside", &[(2, "first")]), ".AR.|");
    assert_eq!(m.slots("inside", &[(2, "second")]), ".IR.|");
    assert_eq!(m.slots("first", &[]), ".A..|");
    assert_eq!(m.types.control_flow().blocks_at(m.bci("inside")).len(), 2);
}

const NESTED: &str = "aconst_null astore_1 jsr @outer first: aload_1 pop
    fconst_0 fstore_1 jsr @outer second: fload_1 pop return
    outer: astore_2 jsr @inner back: ret 2
    inner: astore_3 inside: iload_0 ifeq @both ret 3 both: ret 2";

#[test]
fn subroutines_nest_and_may_return_through_several_levels() {
    let m = analyze(NESTED).unwrap();
    assert_eq!(m.slots("inside", &[(2, "first"), (3, "back")]), "IARR|");
    assert_eq!(m.slots("inside", &[(2, "second"), (3, "back")]), "IFRR|");
    assert_eq!(m.slots("both", &[(2, "second")]), ".FR.|");
}

#[test]
fn leaving_a_subroutine_without_ret_ends_its_context() {
    let m = analyze(
        "top: jsr @sub jsr @sub return
        sub: astore_2 iload_0 ifeq @top try: nop end: ret 2
        handler: pop goto @top catch try end handler 0",
    )
    .unwrap();
    let copies = ["top", "handler", "try"].map(|at| m.types.control_flow().blocks_at(m.bci(at)).len());
    assert_eq!(copies, [1, 1, 2]);
}

#[test]
fn unverifiable_code_is_an_error() {
    use AnalysisError::*;
    for (source, expected) in [
        ("nop", FallsOffEnd),
        ("goto @call sub: astore_1 ret 1 call: jsr @sub", FallsOffEnd),
        ("goto 0 1", MisalignedTarget(1)),
        ("a: return catch a a a 0", HandlerRange),
        ("pop return", StackUnderflow(0)),
        ("lconst_0 dup2 dup2 return", StackOverflow(2)),
        ("again: iconst_0 goto @again", StackHeight(0)),
        ("iconst_0 athrow", OperandType(1)),
        ("lconst_0 pop return", OperandType(1)),
        ("lconst_0 lstore_3 return", LocalIndex(1)),
        ("aload_0 athrow", LocalType(0)),
        ("ret 0", LocalType(0)),
        ("getstatic 0 6 return", Constant(6)),
    ] {
        assert_eq!(analyze(source).err(), Some(expected), "{source}");
    }
}

#[test]
fn mutated_methods_are_rejected_or_have_a_state_at_every_instruction() {
    let mut accepted = 0;
    for source in [CALL, LOOP, SYNCHRONIZED, FINALLY, NESTED] {
        for bytes in mutants(&class_with(&assemble(source)), 20_000) {
            let Ok(class) = ClassFile::parse(&bytes) else { continue };
            let Some(method) = class.methods().first() else { continue };
            let Ok(types) = SlotTypes::analyze(&class, method) else { continue };
            accepted += 1;
            let (graph, code) = (types.control_flow(), method.code(&class).unwrap());
            for id in graph.ids() {
                for (bci, ..) in graph[id].instructions(&code) {
                    let exact = types.in_block(&class, id, bci).unwrap();
                    let read = |slot| {
                        if let Some(&SlotType::ReturnAddress(to)) = exact.slots().get(slot) { to.into() } else { 0 }
                    };
                    assert_eq!(types.at(&class, bci, read).unwrap().slots(), exact.slots());
                    let live = types.liveness(&class).live_at(&graph[id], &code, bci);
                    assert!(live.iter().all(|local| exact.locals()[local] != SlotType::Top));
                }
            }
        }
    }
    assert!(accepted > 5000, "{accepted}");
}
