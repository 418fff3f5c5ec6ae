mod support;

use siphon_classfile::{DecodeError, Instruction, Instructions, mnemonic};
use support::assemble;

fn listing(source: &str) -> Result<String, DecodeError> {
    let code = assemble(source).code;
    let lines = Instructions::new(&code).map(|item| item.map(|(bci, instruction)| format!("{bci}: {instruction}")));
    Ok(lines.collect::<Result<Vec<_>, _>>()?.join("; "))
}

#[test]
fn each_opcode_decodes_to_what_its_mnemonic_says() {
    for opcode in 0..=255 {
        let mut code = [0; 32];
        code[0] = opcode;
        let Some(name) = mnemonic(opcode) else {
            assert_eq!(Instruction::decode(&code, 0), Err(DecodeError::BadInstruction(0)));
            continue;
        };
        let general = match name {
            "wide" | "newarray" | "multianewarray" => continue,
            "bipush" | "sipush" => "iconst".into(),
            "iconst_m1" => "iconst -1".into(),
            "ldc2_w" => "ldc".into(),
            _ => name.trim_end_matches("_w").replace('_', " "),
        };
        let text = Instruction::decode(&code, 0).unwrap().0.to_string().replace('_', " ");
        assert!(format!("{text} ").starts_with(&format!("{general} ")), "{name} is {text}");
    }
}

#[test]
fn operands_are_extended_and_targets_absolute() {
    let source = "bipush -2 top: wide iinc 1 0 -1 0 wide aload 1 1 iinc 255 -1 invokeinterface 0 9 1 0
        newarray 11 multianewarray 0 3 2 ifnull @top goto_w -1 -1 @top";
    let expected = "0: iconst -2; 2: iinc 256, -256; 8: aload 257; 12: iinc 255, -1; 15: invokeinterface #9; \
        20: newarray long; 22: multianewarray #3, 2; 26: ifnull 2; 29: goto 2";
    assert_eq!(listing(source).unwrap(), expected);
}

#[test]
fn switches_skip_their_padding() {
    let table = "nop tableswitch 0 0  0 0 @b  127 -1 -1 -2  127 -1 -1 -1  0 0 @a  0 0 @b  a: nop b: nop";
    let expected = "0: nop; 1: tableswitch {2147483646: 24, 2147483647: 25, default: 25}; 24: nop; 25: nop";
    assert_eq!(listing(table).unwrap(), expected);
    let lookup = "a: sipush 0 0 lookupswitch  0 0 @b  0 0 0 1  -1 -1 -1 -7  -1 -1 @a  b: nop";
    assert_eq!(listing(lookup).unwrap(), "0: iconst 0; 3: lookupswitch {-7: 0, default: 20}; 20: nop");
}

#[test]
fn malformed_instructions_are_errors() {
    assert_eq!(listing("nop sipush 1"), Err(DecodeError::Truncated(1)));
    assert_eq!(listing("goto -1 -1"), Err(DecodeError::BadTarget(0, -1)));
    assert_eq!(listing("goto 0 3"), Err(DecodeError::BadTarget(0, 3)));
    assert_eq!(listing("tableswitch 0 0 0  0 0 0 0  128 0 0 0  127 -1 -1 -1"), Err(DecodeError::Truncated(0)));
    let unsorted = "lookupswitch 0 0 0  0 0 0 0  0 0 0 2  0 0 0 1  0 0 0 0  0 0 0 1  0 0 0 0";
    for source in ["wide wide iload 0 0", "wide nop", "newarray 3", "multianewarray 0 1 0", unsorted] {
        assert_eq!(listing(source), Err(DecodeError::BadInstruction(0)), "{source}");
    }
}
