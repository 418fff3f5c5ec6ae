//! Gives the variables of `siphon Hello.java` their names.
//!
//! The JDK's source launcher passes no `-g` to its compiler, and has no option that would. So this adds it to the
//! compiler's option table as that is constructed. The bytecode is the same either way.

use siphon_classfile::Instruction;
use siphon_method_area::Method;
use siphon_runtime::{Cx, Raw};

use crate::selection::is_application;

pub fn is_part(method: &Method) -> bool {
    method.class().name().starts_with(b"com/sun/tools/javac/launcher/")
}

pub fn makes_compiler_options(method: &Method) -> bool {
    method.class().name() == "com/sun/tools/javac/util/Options" && method.is_constructor()
}

/// The youngest frame is one that [`makes_compiler_options`]. A compiler that the program itself runs is left alone.
pub fn ask_for_names(cx: &mut Cx) -> Option<()> {
    let youngest = cx.activations().next()?;
    let (instruction, _) = Instruction::decode(youngest.method.code()?.bytecode, youngest.bci).ok()?;
    let mut callers = cx.activations().map(|activation| activation.method);
    if instruction != Instruction::Return(None) || !is_part(callers.find(|m| is_part(m) || is_application(m.class()))?)
    {
        return None;
    }
    drop(callers);
    let put =
        youngest.method.class().declared_method("put".into(), "(Ljava/lang/String;Ljava/lang/String;)V".into())?;
    // SAFETY: local 0 of a constructor is `this`, and it has just been read.
    let options = cx.root(unsafe { Raw::from_address(youngest.values().locals.first()?.bits as usize) }?);
    let option = cx.new_string("-g").ok()?;
    cx.invoke(put, &[options.into(), option.into(), option.into()]).ok().map(drop)
}
