//! An instruction as the class file spells it, with what the page needs to explain it.

use serde::Serialize;
use siphon_classfile::{Bci, ClassFile, Instruction, mnemonic};

use super::constant_text;

const WIDE: u8 = 0xc4;

#[derive(Default, Serialize)]
pub struct Listed {
    pub bci: Bci,
    #[serde(skip)]
    pub next: Bci,
    pub op: &'static str,
    pub operands: String,
    /// The instructions that one sentence explains share a form.
    form: &'static str,
    /// The constant that it names or pushes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    slot: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Bci>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cases: Vec<(i32, Bci)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u16>,
}

impl Listed {
    /// Every instruction, up to the first that is malformed.
    pub fn all<'a>(file: &'a ClassFile<'_>, code: &'a [u8]) -> impl Iterator<Item = Listed> + 'a {
        std::iter::successors(Listed::at(file, code, 0), |last| Listed::at(file, code, last.next))
    }

    pub fn at(file: &ClassFile<'_>, code: &[u8], bci: Bci) -> Option<Listed> {
        use Instruction::*;
        let (instruction, next) = Instruction::decode(code, bci).ok()?;
        let op = mnemonic(*code[bci as usize..].iter().find(|&&opcode| opcode != WIDE)?)?;
        let general = instruction.to_string();
        let operand = general.split_once(' ').map_or("", |(_, operand)| operand);
        let operands = if next == bci + 1 { "" } else { operand }.into();
        let mut listed = Listed { bci, next, op, operands, form: form(instruction, op), ..Listed::default() };
        match instruction {
            Iconst(_) | Lconst(_) | Fconst(_) | Dconst(_) => listed.constant = Some(operand.into()),
            AconstNull => listed.constant = Some("null".into()),
            NewArray(element) => listed.constant = Some(element.java_name().into()),
            Load(_, slot) | Store(_, slot) | Ret(slot) => listed.slot = Some(slot),
            Iinc(slot, by) => (listed.slot, listed.constant) = (Some(slot), Some(by.to_string())),
            Switch(switch) => (listed.cases, listed.target) = (switch.cases().collect(), Some(switch.default())),
            Ldc(index)
            | GetStatic(index)
            | PutStatic(index)
            | GetField(index)
            | PutField(index)
            | Invoke(_, index)
            | InvokeDynamic(index)
            | New(index)
            | ANewArray(index)
            | MultiANewArray(index, _)
            | CheckCast(index)
            | InstanceOf(index) => (listed.pool, listed.constant) = (Some(index), Some(constant_text(file, index))),
            _ => instruction.for_each_target(|target| listed.target = Some(target)),
        }
        Some(listed)
    }
}

/// An instruction that is alone in its form gives it its name.
fn form(instruction: Instruction<'_>, op: &'static str) -> &'static str {
    use Instruction::*;
    match instruction {
        AconstNull | Iconst(_) | Lconst(_) | Fconst(_) | Dconst(_) => "const",
        Ldc(_) => "ldc",
        Load(..) => "load",
        Store(..) => "store",
        ArrayLoad(_) => "arrayLoad",
        ArrayStore(_) => "arrayStore",
        Binary(..) => "binary",
        Neg(_) => "neg",
        Convert(..) => "convert",
        Lcmp | FloatCmp(..) => "compare",
        If(..) | IfIcmp(..) | IfAcmp(..) | IfNull(..) => "branch",
        Goto(_) => "goto",
        Jsr(_) => "jsr",
        Switch(_) => "switch",
        Return(Some(_)) => "returnValue",
        Invoke(..) => "invoke",
        NewArray(_) | ANewArray(_) => "newarray",
        _ => op,
    }
}
