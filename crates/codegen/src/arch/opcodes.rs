//! The opcodes in use, by the names of Intel's manual.

use siphon_optimizer::Type;

/// A mandatory prefix, an opcode map (none, `0F`, `0F38` or `0F3A`) and the opcode, a byte each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode(pub u32);

/// An opcode that takes its further bits in place of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extended(pub Opcode, pub u8);

macro_rules! opcodes {
    ($($name:ident = $bytes:literal $(/ $digit:literal)?),* $(,)?) => {$(opcodes!(@one $name $bytes $($digit)?);)*};
    (@one $name:ident $bytes:literal) => { pub const $name: Opcode = Opcode($bytes); };
    (@one $name:ident $bytes:literal $digit:literal) => { pub const $name: Extended = Extended(Opcode($bytes), $digit); };
}

opcodes! {
    MOV = 0x8b, MOV_TO = 0x89, MOV_IMMEDIATE = 0xc7 / 0, LEA = 0x8d, XCHG = 0x87, TEST = 0x85, TEST_IMMEDIATE = 0xf7 / 0,
    MOVSXD = 0x63, MOVZX8 = 0x01_b6, MOVZX16 = 0x01_b7, MOVSX8 = 0x01_be, MOVSX16 = 0x01_bf,
    IMUL = 0x01_af, IMUL_IMMEDIATE = 0x69, NEG = 0xf7 / 3, MUL_WIDE = 0xf7 / 4, IMUL_WIDE = 0xf7 / 5, IDIV = 0xf7 / 7,
    ROL = 0xc1 / 0, SHL = 0xc1 / 4, SHR = 0xc1 / 5, SAR = 0xc1 / 7,
    SHLX = 0x66_02_f7, SHRX = 0xf2_02_f7, SARX = 0xf3_02_f7, RORX = 0xf2_03_f0,
    BSF = 0x01_bc, BSR = 0x01_bd, TZCNT = 0xf3_01_bc, LZCNT = 0xf3_01_bd, POPCNT = 0xf3_01_b8,
    CMOV = 0x01_40, SET = 0x01_90, CMPXCHG = 0x01_b1, XADD = 0x01_c1, CALL = 0xff / 2, JMP = 0xff / 4,

    MOVAPS = 0x01_28, MOVD = 0x66_01_6e, MOVD_TO = 0x66_01_7e, ANDPS = 0x01_54, ORPS = 0x01_56, XORPS = 0x01_57,
    ROUNDSS = 0x66_03_0a, ROUNDSD = 0x66_03_0b, VFMADD231S = 0x66_02_b9,
    // These take their prefix from `scalar` or `packed`.
    FMOV = 0x01_10, FMOV_TO = 0x01_11, FSQRT = 0x01_51, FADD = 0x01_58, FMUL = 0x01_59, FSUB = 0x01_5c, FMIN = 0x01_5d,
    FDIV = 0x01_5e, FMAX = 0x01_5f, FCMP = 0x01_c2, UCOMI = 0x01_2e, CVTSI2F = 0x01_2a, CVTTF2SI = 0x01_2c, CVTF2F = 0x01_5a,

    PADDB = 0x66_01_fc, PADDW = 0x66_01_fd, PADDD = 0x66_01_fe, PADDQ = 0x66_01_d4,
    PSUBB = 0x66_01_f8, PSUBW = 0x66_01_f9, PSUBD = 0x66_01_fa, PSUBQ = 0x66_01_fb,
    PCMPEQB = 0x66_01_74, PCMPEQW = 0x66_01_75, PCMPEQD = 0x66_01_76, PCMPEQQ = 0x66_02_29,
    PCMPGTB = 0x66_0164, PCMPGTW = 0x66_01_65, PCMPGTD = 0x66_01_66, PCMPGTQ = 0x66_02_37,
    VPBROADCASTB = 0x66_02_78, VPBROADCASTW = 0x66_02_79, VPBROADCASTD = 0x66_02_58, VPBROADCASTQ = 0x66_02_59,
    PMULLW = 0x66_01_d5, PMULLD = 0x66_02_40, PMINSD = 0x66_02_39, PMAXSD = 0x66_02_3d, PABSD = 0x66_02_1e,
    PAND = 0x66_01_db, POR = 0x66_01_eb, PXOR = 0x66_01_ef, VPBLENDVB = 0x66_03_4c, PMOVMSKB = 0x66_01_d7,
    PACKUSWB = 0x66_01_67, PACKUSDW = 0x66_02_2b, PSHUFD = 0x66_01_70, VEXTRACTI128 = 0x66_03_39,
    CVTDQ2PS = 0x01_5b, VFMADD231P = 0x66_02_b8,
    // The kind of shift goes in place of a register.
    PSHIFTW = 0x66_01_71, PSHIFTD = 0x66_01_72, PSHIFTQ = 0x66_01_73,
    // The forms BD, BQ, WD, WQ and DQ follow each of these.
    PMOVSXBW = 0x66_02_20, PMOVZXBW = 0x66_02_30,
}

impl Opcode {
    /// The form for one `float` or `double`.
    pub fn scalar(self, ty: Type) -> Opcode {
        Opcode(self.0 | if ty == Type::Float { 0xf3_00_00 } else { 0xf2_00_00 })
    }

    /// The form for several.
    pub fn packed(self, ty: Type) -> Opcode {
        Opcode(self.0 | if ty == Type::Float { 0 } else { 0x66_00_00 })
    }
}

/// The operations that share their forms, in the processor's numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}
