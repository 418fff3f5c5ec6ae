//! Checks the encodings against a decoder.

use iced_x86::{Decoder, DecoderOptions, FastFormatter};
use siphon_optimizer::Type;

use super::opcodes::*;
use super::*;
use crate::Code;
use crate::buffer::Ending;

/// Each instruction that `write` writes, with its offset.
fn decode(level: Level, write: impl FnOnce(&mut Assembler)) -> Vec<(u64, String)> {
    let (mut assembler, mut code) = (Assembler::new(level, true), Code::default());
    let entry = assembler.label(1.0);
    assembler.begin(entry);
    write(&mut assembler);
    assembler.end(Ending::Stop);
    assembler.into_buffer().unwrap().finish(entry, &mut code);
    let mut formatter = FastFormatter::new();
    let text = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip(), text)
    };
    Decoder::new(64, &code.bytes, DecoderOptions::NONE)
        .into_iter()
        .map(text)
        .take_while(|line| line.1 != "int3")
        .collect()
}

fn text(level: Level, write: impl FnOnce(&mut Assembler)) -> String {
    decode(level, write).into_iter().map(|line| line.1).collect::<Vec<_>>().join("; ")
}

#[test]
fn every_base_index_and_displacement_is_encoded() {
    let names = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split(' ').zip((0..).map(Register));
    for ((base_name, base), (name, index)) in
        names.clone().flat_map(|base| names.clone().map(move |index| (base, index)))
    {
        for (displacement, shown) in [(0, ""), (-128, "-80h"), (128, "+80h")] {
            let plain = text(Level::V1, |code| code.op(MOV, Size::Qword, index, at(base, displacement)));
            assert_eq!(plain, format!("mov {name},[{base_name}{shown}]"));
            if index != RSP {
                let address = at(base, displacement).indexed(index, 2);
                let indexed = text(Level::V3, |code| code.transfer(Type::Vector, Register(16 + index.0), address));
                assert_eq!(indexed, format!("vmovups ymm{},[{base_name}+{name}*4{shown}]", index.0));
            }
        }
    }
}

#[test]
fn the_low_bytes_of_registers_are_never_taken_for_high_ones() {
    let written = text(Level::V1, |code| {
        code.op(MOV_TO, Size::Byte, RSI, at(RAX, 0));
        code.op(MOVSX8, Size::Dword, RAX, RDI);
        code.alu_immediate(Alu::Cmp, Size::Byte, RSI, 1);
        code.set(Condition::LESS, RDI);
    });
    assert_eq!(written, "mov [rax],sil; movsx eax,dil; cmp sil,1h; setl dil");
}

#[test]
fn without_avx_a_result_may_take_either_operands_register() {
    let subtract = |code: &mut Assembler| code.float(FSUB.scalar(Type::Double), XMM0, Register(17), XMM0);
    assert_eq!(text(Level::V3, subtract), "vsubsd xmm0,xmm1,xmm0");
    assert_eq!(text(Level::V2, subtract), "movaps xmm15,xmm0; movaps xmm0,xmm1; subsd xmm0,xmm15");
}

#[test]
fn a_hot_loop_is_tested_at_its_bottom_and_lies_within_a_line() {
    let lines = decode(Level::V3, |code| {
        let [header, body, exit] = [100.0, 99.0, 1.0].map(|frequency| code.label(frequency));
        pad(&mut code.bytes, 56);
        code.bind(header);
        code.alu(Alu::Cmp, Size::Dword, RCX, RDX);
        code.end(Ending::Branch(Condition::LESS, body, exit));
        code.begin(body);
        code.alu_immediate(Alu::Add, Size::Dword, RCX, 1);
        code.jump_then(header, exit);
    });
    let [.., body, test, back] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!((body.0, &*body.1, &*test.1, &*back.1), (64, "add ecx,1h", "cmp ecx,edx", "jl 40h"));
}
