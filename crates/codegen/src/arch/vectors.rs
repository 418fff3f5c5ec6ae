//! Operations on the lanes of AVX2's vectors.

use siphon_optimizer::{Access, Binary, BinaryOp, Lanewise, Storage, Type, Value};

use super::opcodes::*;
use super::*;
use crate::lower::Lowering;

const HALF: [bool; 2] = [false, false];
pub(super) const WHOLE: [bool; 2] = [false, true];

/// One of four opcodes, for lanes of 8, 16, 32 and 64 bits.
fn by_width(lane: Storage, opcodes: [Opcode; 4]) -> Opcode {
    opcodes[usize::from(lane.shift())]
}

fn opcode_of(op: Binary, lane: Storage) -> Opcode {
    use BinaryOp::*;
    match (op, lane.ty().is_float()) {
        (Binary::Java(Add), true) => FADD.packed(lane.ty()),
        (Binary::Java(Sub), true) => FSUB.packed(lane.ty()),
        (Binary::Java(Mul), true) => FMUL.packed(lane.ty()),
        (Binary::Java(Div), true) => FDIV.packed(lane.ty()),
        (Binary::Java(Add), _) => by_width(lane, [PADDB, PADDW, PADDD, PADDQ]),
        (Binary::Java(Sub), _) => by_width(lane, [PSUBB, PSUBW, PSUBD, PSUBQ]),
        (Binary::Java(Mul), _) if lane == Storage::I16 => PMULLW,
        (Binary::Java(Mul), _) => PMULLD,
        (Binary::Java(And), _) => PAND,
        (Binary::Java(Or), _) => POR,
        (Binary::Java(Xor), _) => PXOR,
        (Binary::Min, _) => PMINSD,
        (Binary::Max, _) => PMAXSD,
        _ => unreachable!("{op:?} has no vector form"),
    }
}

impl Assembler {
    fn upper_half(&mut self, to: Register, from: Register) {
        self.vex(VEXTRACTI128, WHOLE, [from, RAX], to.into());
        self.bytes.push(1);
    }
}

impl Lowering<'_> {
    pub fn lanewise(&mut self, value: Value, op: Lanewise, lane: Storage) {
        let args = self.graph.args(value);
        let opcode = match op {
            Lanewise::Binary(op) => opcode_of(op, lane),
            Lanewise::Equal => by_width(lane, [PCMPEQB, PCMPEQW, PCMPEQD, PCMPEQQ]),
            Lanewise::Greater => by_width(lane, [PCMPGTB, PCMPGTW, PCMPGTD, PCMPGTQ]),
            Lanewise::Sqrt => FSQRT.packed(lane.ty()),
            Lanewise::Abs => PABSD,
            Lanewise::ToFloat => CVTDQ2PS,
            Lanewise::Signs => PMOVMSKB,
            Lanewise::Load(access) => return self.load_lanes(value, access, lane),
            Lanewise::Store(access) => return self.store_lanes(access, lane, args),
            Lanewise::Splat => return self.splat(value, lane),
            Lanewise::Reduce(op) => return self.reduce(value, opcode_of(op, lane), lane),
            Lanewise::Powers { last, ratio } => {
                let weight = |lane: u32| i64::from(last.wrapping_mul(ratio.wrapping_pow(7 - lane)) as u32);
                let words = [0, 2, 4, 6].map(|lane| weight(lane) | weight(lane + 1) << 32);
                let constant = Address::of(Base::Constant(self.code.constants(&words)));
                self.define_as(value, constant.into(), 0);
                return;
            }
            Lanewise::Shift(op, distance) => {
                let (x, to) = (self.register(args[0]), self.define(value));
                let digit =
                    [(BinaryOp::Ushr, 2), (BinaryOp::Shr, 4)].iter().find(|form| form.0 == op).map_or(6, |form| form.1);
                self.code.vex(
                    by_width(lane, [PSHIFTW, PSHIFTW, PSHIFTD, PSHIFTQ]),
                    WHOLE,
                    [Register(digit), to],
                    x.into(),
                );
                return self.code.bytes.push(distance);
            }
            Lanewise::Blend => {
                let [no, yes, mask] = [0, 1, 2].map(|index| self.register(args[index]));
                let to = self.define(value);
                self.code.vex(VPBLENDVB, WHOLE, [to, no], yes.into());
                return self.code.bytes.push(mask.0 << 4);
            }
            Lanewise::FusedMultiplyAdd => {
                let (x, y) = (self.register(args[0]), self.register(args[1]));
                let to = self.define_from(value, args[2], x.bit() | y.bit());
                return self.code.vex(VFMADD231P, [lane == Storage::F64, true], [to, x], y.into());
            }
            // vzeroupper, without which some processors slow down the runtime's older instructions.
            Lanewise::Finish => return self.code.bytes.extend([0xc5, 0xf8, 0x77]),
        };
        let first = if args.len() == 2 { self.register(args[0]) } else { RAX };
        let last = self.register(args[args.len() - 1]);
        let to = self.define_in(value, [self.hints.of(value), Some(first)], 0);
        self.code.vex(opcode, WHOLE, [to, first], last.into());
    }

    fn load_lanes(&mut self, value: Value, access: Access, lane: Storage) {
        let (address, to) = (self.address(access, self.graph.args(value)), self.define(value));
        let widths = match (access.storage.shift(), lane.shift()) {
            (narrow, wide) if narrow == wide => return self.code.transfer(Type::Vector, to, address),
            (0, wide) => wide - 1,
            (1, wide) => wide + 1,
            _ => 5,
        };
        let first = if matches!(access.storage, Storage::U8 | Storage::U16) { PMOVZXBW } else { PMOVSXBW };
        self.code.vex(Opcode(first.0 + u32::from(widths)), WHOLE, [to, RAX], address.into());
    }

    /// Lanes that are wider than the elements hold nothing above them, so saturation changes none.
    fn store_lanes(&mut self, access: Access, lane: Storage, args: &[Value]) {
        let (address, vector) = (self.address(access, args), self.register(args[2]));
        let halvings = lane.shift() - access.storage.shift();
        if halvings == 0 {
            return self.code.transfer(Type::Vector, address, vector);
        }
        self.code.upper_half(FLOAT_SCRATCH, vector);
        let pack = if lane == Storage::I32 { PACKUSDW } else { PACKUSWB };
        self.code.vex(pack, HALF, [FLOAT_SCRATCH, vector], FLOAT_SCRATCH.into());
        if halvings == 1 {
            self.code.vex(FMOV_TO, HALF, [FLOAT_SCRATCH, RAX], address.into());
        } else {
            self.code.vex(PACKUSWB, HALF, [FLOAT_SCRATCH; 2], FLOAT_SCRATCH.into());
            self.code.transfer(Type::Double, address, FLOAT_SCRATCH);
        }
    }

    fn splat(&mut self, value: Value, lane: Storage) {
        let scalar = self.graph.arg(value, 0);
        let (mut x, ty) = (self.register_or_memory(scalar), self.graph[scalar].ty);
        if (ty, lane) == (Type::Int, Storage::I64) {
            self.code.op(MOVSXD, Size::Qword, SCRATCH, x);
            x = SCRATCH.into();
        }
        if x.register().is_some_and(|register| !register.is_vector()) {
            self.code.transfer(Type::Long, FLOAT_SCRATCH, x);
            x = FLOAT_SCRATCH.into();
        }
        let to = self.define(value);
        self.code.vex(by_width(lane, [VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ]), WHOLE, [to, RAX], x);
    }

    fn reduce(&mut self, value: Value, opcode: Opcode, lane: Storage) {
        let (vector, rest) = (self.register(self.graph.arg(value, 0)), self.temporary(Type::Vector));
        self.code.upper_half(rest, vector);
        self.code.vex(opcode, HALF, [rest, rest], vector.into());
        // Swaps the halves of what is left, and then the halves of those.
        for &order in &[0b01_00_11_10, 0b10_11_00_01][..usize::from(4 - lane.shift())] {
            self.code.vex(PSHUFD, HALF, [FLOAT_SCRATCH, RAX], rest.into());
            self.code.bytes.push(order);
            self.code.vex(opcode, HALF, [rest, rest], FLOAT_SCRATCH.into());
        }
        self.define_as(value, rest.into(), 0);
    }
}
