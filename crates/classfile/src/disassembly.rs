//! Instructions as text: each in its general form, so `iload_1` is `iload 1` and `bipush 9` is `iconst 9`.

use std::fmt;

use crate::{BasicType, Instruction};

/// The letter by which mnemonics name a type.
fn prefix(of: impl Into<BasicType>) -> char {
    match of.into() {
        BasicType::Reference => 'a',
        primitive => primitive.java_name().as_bytes()[0].into(),
    }
}

/// A variant's name, which is its part of a mnemonic apart from case.
fn word(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").split('(').next().unwrap_or_default().to_lowercase()
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Instruction::*;
        let name = word(self);
        match *self {
            Nop | Pop | Pop2 | Dup | Dup2 | Swap | Lcmp | Return(None) | ArrayLength | Athrow => f.write_str(&name),
            MonitorEnter | MonitorExit => f.write_str(&name),
            DupX1 | DupX2 | Dup2X1 | Dup2X2 => f.write_str(&name.replace('x', "_x")),
            AconstNull => f.write_str("aconst_null"),
            Iconst(value) => write!(f, "{name} {value}"),
            Lconst(value) => write!(f, "{name} {value}"),
            Fconst(value) => write!(f, "{name} {value}"),
            Dconst(value) => write!(f, "{name} {value}"),
            Load(kind, local) | Store(kind, local) => write!(f, "{}{name} {local}", prefix(kind)),
            Iinc(local, increment) => write!(f, "{name} {local}, {increment}"),
            ArrayLoad(element) => write!(f, "{}aload", prefix(element)),
            ArrayStore(element) => write!(f, "{}astore", prefix(element)),
            Binary(kind, op) => write!(f, "{}{}", prefix(kind), word(op)),
            Neg(kind) | Return(Some(kind)) => write!(f, "{}{name}", prefix(kind)),
            Convert(from, to) => write!(f, "{}2{}", prefix(from), prefix(to)),
            FloatCmp(kind, nan) => write!(f, "{}cmp{}", prefix(kind), if nan < 0 { 'l' } else { 'g' }),
            If(condition, target) => write!(f, "if{} {target}", word(condition)),
            IfIcmp(condition, target) => write!(f, "if_icmp{} {target}", word(condition)),
            IfAcmp(condition, target) => write!(f, "if_acmp{} {target}", word(condition)),
            IfNull(crate::Condition::Eq, target) => write!(f, "ifnull {target}"),
            IfNull(_, target) => write!(f, "ifnonnull {target}"),
            Goto(target) | Jsr(target) => write!(f, "{name} {target}"),
            Ret(local) => write!(f, "{name} {local}"),
            Switch(switch) => write!(f, "{}{name} {switch:?}", if switch.low().is_some() { "table" } else { "lookup" }),
            Ldc(index) | GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index)
            | InvokeDynamic(index) | New(index) | ANewArray(index) | CheckCast(index) | InstanceOf(index) => {
                write!(f, "{name} #{index}")
            }
            Invoke(kind, index) => write!(f, "{name}{} #{index}", word(kind)),
            NewArray(element) => write!(f, "{name} {}", element.java_name()),
            MultiANewArray(index, dimensions) => write!(f, "{name} #{index}, {dimensions}"),
        }
    }
}
