//! What the differential programs cannot write, chiefly stack maps, and the promise made to `SlotTypes`.

mod library;
#[path = "../../classfile/tests/support/mod.rs"]
mod support;

use library::Library;
use siphon_classfile::ClassFile;
use support::{Builder, assemble, mutants};

/// A class whose one method is `static void m(int)`. Constant 6 is `Sample.<init>()V`, and 4 is `Sample`.
fn class_with(version: u16, source: &str, stack_maps: &[&[u8]]) -> Vec<u8> {
    let mut builder = Builder::default();
    builder.member_ref(10, "<init>", "()V");
    let frames: Vec<_> = stack_maps.iter().map(|frame| frame.to_vec()).collect();
    let table = builder.attribute("StackMapTable", &support::counted(&frames));
    let code = builder.code(&assemble(source), &[table]);
    builder.methods = vec![builder.member(8, "m", "(I)V", &[code])];
    builder.finish(version)
}

/// The first line of the error, or nothing.
fn verdict(version: u16, source: &str, stack_maps: &[&[u8]]) -> String {
    let bytes = class_with(version, source, stack_maps);
    let error = Library::default().verify(&ClassFile::parse(&bytes).unwrap()).err();
    error.map(|error| error.to_string().lines().next().unwrap().into()).unwrap_or_default()
}

const LOOP: &str = "lconst_0 lstore_1 a: lload_1 lstore_1 iload_0 ifne @a return";
const APPEND_LONG: &[u8] = &[252, 0, 2, 4];
const CHOICE: &str = "new 0 4 iload_0 ifeq @a a: invokespecial 0 6 return";
const UNINITIALIZED_ON_STACK: &[u8] = &[64 + 7, 8, 0, 0];

#[test]
fn a_join_must_match_its_declared_frame() {
    assert_eq!(verdict(61, LOOP, &[APPEND_LONG]), "");
    assert_eq!(verdict(61, LOOP, &[]), "Expecting a stackmap frame at branch target 2");
    assert_eq!(verdict(61, LOOP, &[&[2]]), "Bad local variable type");
    assert_eq!(verdict(61, LOOP, &[&[252, 0, 2, 3]]), "Instruction type does not match stack map");
    let clobbering = "lconst_0 lstore_1 a: iconst_0 istore_2 goto @a";
    assert_eq!(verdict(61, clobbering, &[APPEND_LONG]), "Inconsistent stackmap frames at branch target 2");
}

#[test]
fn chopping_removes_both_halves_of_a_pair() {
    let source = |load: &str| format!("lconst_0 lstore_1 nop {load} return");
    assert_eq!(verdict(61, &source("iload_0"), &[APPEND_LONG, &[250, 0, 0]]), "");
    assert_eq!(verdict(61, &source("lload_1"), &[APPEND_LONG, &[250, 0, 0]]), "Bad local variable type");
    assert_eq!(verdict(61, &source("iload_0"), &[APPEND_LONG, &[249, 0, 0]]), "Bad local variable type");
}

#[test]
fn an_uninitialized_type_names_its_new() {
    assert_eq!(verdict(61, CHOICE, &[UNINITIALIZED_ON_STACK]), "");
    assert!(verdict(61, CHOICE, &[&[64 + 7, 8, 0, 3]]).contains("bad offset for Uninitialized"));
    assert_eq!(verdict(61, CHOICE, &[&[64 + 7, 7, 0, 4]]), "Inconsistent stackmap frames at branch target 7");
}

#[test]
fn a_handler_sees_the_locals_of_every_instruction_it_covers() {
    let caught: &[u8] = &[64 + 3, 7, 0, 4];
    let mismatch = "Stack map does not match the one at exception handler 3";
    let source = |end: &str| format!("a: fconst_0 fstore_0 b: return c: return catch a {end} c 0");
    let unusable: &[u8] = &[64 + 3, 0];
    assert_eq!(verdict(61, &source("b"), &[unusable]), "");
    assert_eq!(verdict(61, &source("c"), &[unusable]), mismatch);
    assert_eq!(verdict(61, &source("b"), &[caught]), "a class could not be loaded");
}

#[test]
fn only_version_50_falls_back_and_only_from_a_readable_table() {
    assert_eq!(verdict(50, LOOP, &[&[2]]), "");
    assert_eq!(verdict(51, LOOP, &[&[2]]), "Bad local variable type");
    assert_eq!(verdict(50, LOOP, &[&[252, 0, 2, 9]]), "StackMapTable format error: bad verification type");
    assert_eq!(verdict(49, LOOP, &[&[252, 0, 2, 9]]), "");
}

#[test]
fn a_handler_cannot_return_through_an_address_that_changes_in_its_range() {
    let source = "jsr @s return s: astore_1 jsr @a return a: astore_1 nop b: ret 1 c: pop ret 1 catch a b c 0";
    assert!(verdict(49, source, &[]).ends_with("Register 1 does not contain return address"));
}

#[test]
fn whatever_is_admitted_can_be_analysed() {
    let subroutine = "a: jsr @s new 0 4 dup invokespecial 0 6 astore_1 jsr @s b: return \
                      c: astore_2 jsr @s aload_2 athrow s: astore_3 iinc 0 1 lconst_0 lneg pop2 ret 3 \
                      catch a b c 0";
    let samples = [
        class_with(61, LOOP, &[APPEND_LONG]),
        class_with(61, CHOICE, &[UNINITIALIZED_ON_STACK]),
        class_with(50, LOOP, &[]),
        class_with(49, subroutine, &[]),
    ];
    let library = Library::default();
    for sample in samples {
        assert!(library.admits(&sample));
        let admitted = mutants(&sample, 50_000).filter(|bytes| library.admits(bytes)).count();
        assert!((1000..45_000).contains(&admitted), "{admitted}");
    }
}

#[test]
fn a_method_that_would_take_hours_is_refused() {
    let (stores, handlers) = ("iconst_0 istore_0 ".repeat(30_000), "catch a b b 2 ".repeat(500));
    let mut assembly = assemble(&format!("a: {stores} return b: return {handlers}"));
    assembly.extra_locals = 60_000;
    let mut builder = Builder::default();
    assert_eq!(builder.class("java/lang/Throwable"), 2);
    let frame = [255, 0xea, 0x61, 0, 0, 0, 1, 0];
    let table = builder.attribute("StackMapTable", &support::counted(&[frame.to_vec()]));
    let code = builder.code(&assembly, &[table]);
    builder.methods = vec![builder.member(8, "m", "(I)V", &[code])];
    let bytes = builder.finish(61);
    let error = Library::default().verify(&ClassFile::parse(&bytes).unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("Method is too complex"), "{error}");
}
